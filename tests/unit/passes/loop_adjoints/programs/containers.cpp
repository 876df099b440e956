// The standard containers, and text beside numbers.
#include "check.h"
#include <algorithm>
#include <deque>
#include <forward_list>
#include <iostream>
#include <list>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

double ordered(double *x, int n) {
  std::map<int, double> bins;
  for (int i = 0; i < 3 * n; i++) bins[i * 7 % 11] += x[i % n] * x[(i + 1) % n];
  bins.erase(3);
  std::map<int, double> copy = bins;
  copy[20] = x[0];
  double s = 0;
  for (auto it = copy.rbegin(); it != copy.rend(); ++it) s = 0.5 * s + it->first * sin(it->second);
  return s * bins.at(7) / bins.size();
}
CHECK(ordered)

double sorted_by_value(double *x, int n) {
  std::set<double> values;
  for (int i = 0; i < n; i++) values.insert(sin(5 * x[i]));
  values.erase(values.begin());
  double s = 0;
  for (double value : values) s = s * 0.7 + value * value;
  return s / values.size();
}
CHECK(sorted_by_value)

double hashed(double *x, int n) {
  std::unordered_map<long, double> bins;
  for (int i = 0; i < 5 * n; i++) bins[i * i % 29] += sin(x[i % n] * i);
  bins.erase(4);
  double s = 0;
  for (auto &[key, value] : bins) s += key * value * value;
  return s / bins.size();
}
CHECK(hashed)

double linked(double *x, int n) {
  std::list<double> terms, more;
  for (int i = 0; i < n; i++) i % 2 ? terms.push_back(x[i] * x[0]) : more.push_front(sin(x[i]));
  terms.splice(std::next(terms.begin()), more);
  terms.pop_back();
  terms.reverse();
  terms.sort();
  double s = 0;
  for (double term : terms) s = s * term + 1;
  return s / terms.size();
}
CHECK(linked)

double queues(double *x, int n) {
  std::deque<double> window;
  std::forward_list<double> sums;
  for (int i = 0; i < 20 * n; i++) {
    window.push_back(x[i % n] * x[i / n % n]);
    if (window.size() > 3) sums.push_front(window.front() * window[2]), window.pop_front();
  }
  double s = 0;
  for (double sum : sums) s += sum;
  return s;
}
CHECK(queues)

double by_name(double *x, int n) {
  std::map<std::string, double> gains{{"a name too long for the short buffer", x[0]}};
  std::unordered_map<std::string, std::vector<double>> series;
  for (int i = 0; i < n; i++) {
    gains["g" + std::to_string(i % 3)] += x[i] * x[i];
    series[i % 2 ? "odd" : "even"].push_back(x[i]);
  }
  double s = 1;
  for (auto &[name, gain] : gains) s *= gain + name.size();
  return s * series["odd"].back() * series.at("even")[1];
}
CHECK(by_name)

struct Part {
  double mass;
  std::string name;
  double gain;
};
double named_parts(double *x, int n) {
  std::vector<Part> parts;
  for (int i = 0; i < n; i++) parts.push_back({x[i], std::string(5 * i + 1, 'a' + i), x[0] * x[i]});
  std::sort(parts.begin(), parts.end(), [](auto &a, auto &b) { return a.name > b.name; });
  Part last = parts.back();
  last.name += " and more than fits in the short buffer";
  std::ostringstream log;
  double s = last.gain;
  for (const Part &part : parts) {
    log << part.name << ' ' << part.gain << '\n';
    s = s * part.mass + (part.name[0] == 'c' ? part.gain : part.name.size());
  }
  return log.str().empty() ? 0 : s;
}
CHECK(named_parts)

double parsed_over_active(double *x, int n) {
  double a[3] = {x[0], x[1], x[2]};
  std::istringstream("2.5") >> a[0];
  sscanf("7 1.5", "%*d %lf", &a[1]);
  return a[0] * a[1] * a[2] * x[0] * x[1] * std::stod("0.5");
}
CHECK(parsed_over_active)
