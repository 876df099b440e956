#include "check.h"
#include <algorithm>
#include <array>
#include <complex>
#include <functional>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

double containers(double *x, int n) {
  std::vector<double> now(x, x + n), history;
  for (int step = 0; step < 3; step++) {
    std::vector<double> next(n);
    for (int i = 0; i < n; i++) next.at(i) = now[i] * now[(i + 1) % n] + 0.2;
    std::swap(now, next);
    history.push_back(std::inner_product(now.begin(), now.end(), next.begin(), 0.0));
  }
  return std::accumulate(history.begin(), history.end(), 1.0, std::multiplies<>());
}
CHECK(containers)

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};
struct Square : Shape {
  double side;
  Square(double side) : side(side) {}
  double area() const override { return side * side; }
};
struct Box : Shape {
  double width, height;
  Box(double width, double height) : width(width), height(height) {}
  double area() const override {
    if (width < 0) throw std::domain_error("negative");
    return width * height;
  }
};
double virtual_calls(double *x, int n) {
  double s = 0;
  for (int i = 0; i + 1 < n; i++) {
    std::unique_ptr<Shape> shape;
    if (i % 2) shape = std::make_unique<Square>(x[i]);
    else shape = std::make_unique<Box>(x[i], x[i + 1]);
    s += shape->area() * (1 + s);
  }
  return s;
}
CHECK(virtual_calls)

struct Vec {
  std::array<double, 3> at;
  Vec operator*(const Vec &o) const { return {{at[1] * o.at[2], at[2] * o.at[0], at[0] + o.at[1]}}; }
};
double values_and_lambdas(double *x, int n) {
  Vec v{{x[0], x[1], x[2]}};
  double *scratch = new double[n];
  auto step = [&](int i) { v = v * Vec{{x[i], std::max(x[i], x[3]), std::min(1.0, x[0])}}; };
  for (int i = 4; i < n; i++) step(i), scratch[i] = std::pow(v.at[0], 2) + std::abs(v.at[2]);
  std::complex<double> z(scratch[5], scratch[7]);
  delete[] scratch;
  return std::norm(z * z + x[1]);
}
CHECK(values_and_lambdas)
