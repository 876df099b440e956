// Exceptions, tagged unions, and virtual calls on objects that the caller made.
#include "check.h"
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

OPAQUE double checked_log(double v) {
  if (v < 0.6) throw std::domain_error("too small: " + std::to_string(v));
  return log(v);
}
double caught_in_a_loop(double *x, int n) {
  double s = 1;
  for (int i = 0; i < n; i++) {
    try {
      std::vector<double> scratch(2, s * x[i]);
      s = sin(scratch[1]) + 1;
      s *= checked_log(x[i]) + scratch[0];
    } catch (const std::out_of_range &) {
      s = 0;
    } catch (const std::exception &error) {
      s += x[i] * x[i] * (error.what()[0] == 't');
    }
  }
  return s;
}
CHECK(caught_in_a_loop)

OPAQUE void descend(double *x, int depth, double *out) {
  *out = *out * x[depth] + 1;
  if (depth == 5) throw 3;
  try {
    descend(x, depth + 1, out);
  } catch (int) {
    *out *= x[depth];
    if (depth > 2) throw;
  }
  *out = sin(*out);
}
double thrown_through_recursion(double *x, int n) {
  double out = x[7];
  descend(x, 0, &out);
  try {
    descend(x, 4, &out);
  } catch (...) {
    out *= x[6];
  }
  return out;
}
CHECK(thrown_through_recursion)

using Cell = std::variant<long, double, int>;
OPAQUE Cell cell(int i, double v) { return i % 3 == 0 ? Cell(i + 2L) : i % 3 == 1 ? Cell(v * v) : Cell(i); }
double visited(double *x, int n) {
  std::vector<Cell> cells;
  for (int i = 0; i < n; i++) cells.push_back(cell(i, x[i]));
  cells[0] = cells[4];
  if (long *count = std::get_if<long>(&cells[3])) *count += 2;
  double s = 1;
  for (const Cell &each : cells) s = std::visit([&](auto v) { return sin(s) * v + 1; }, each);
  return s;
}
CHECK(visited)

struct Value {
  enum { WHOLE, REAL } kind;
  union { long whole; double real; };
};
OPAQUE Value times(Value a, Value b) {
  Value r;
  r.kind = a.kind == Value::WHOLE && b.kind == Value::WHOLE ? Value::WHOLE : Value::REAL;
  if (r.kind == Value::WHOLE) r.whole = a.whole * b.whole;
  else r.real = (a.kind == Value::WHOLE ? a.whole : a.real) * (b.kind == Value::WHOLE ? b.whole : b.real);
  return r;
}
double interpreted(double *x, int n) {
  Value stack[N];
  for (int i = 0; i < n; i++) {
    stack[i].kind = i % 4 < 2 ? Value::WHOLE : Value::REAL;
    if (i % 4 < 2) stack[i].whole = i + 1;
    else stack[i].real = x[i];
  }
  for (int i = 1; i < n; i++) stack[i] = times(stack[i - 1], stack[i]);
  return stack[n - 1].real + stack[1].whole;
}
CHECK(interpreted)

OPAQUE std::optional<double> root(double v) { return v > 0.6 ? std::optional(sqrt(v)) : std::nullopt; }
OPAQUE std::variant<double, std::string> result(double v) {
  if (v < 0.6) return std::string("a message too long for the short buffer");
  return v * v;
}
double results(double *x, int n) {
  double s = 1;
  for (int i = 0; i < n; i++) {
    auto r = result(x[i]);
    s = s * root(x[i]).value_or(x[0]) + (r.index() ? std::get<1>(r).size() : std::get<0>(r));
  }
  return s;
}
CHECK(results)

using Field = std::variant<double, std::vector<double>>;
double number_or_array(double *x, int n) {
  std::vector<Field> fields;
  for (int i = 0; i < n; i++) i % 2 ? fields.push_back(x[i] * x[0]) : fields.push_back(std::vector(x, x + i + 1));
  double s = 1;
  for (Field field : fields) s = sin(s) + s * (field.index() ? std::get<1>(field).back() : std::get<0>(field));
  return s;
}
CHECK(number_or_array)

struct Term {
  virtual ~Term() = default;
  virtual double at(double v) const = 0;
  virtual void update(double *state) const { state[0] *= state[1]; }
};
struct Spring : Term {
  double k = 3;
  double at(double v) const override { return k * v * v; }
};
struct Sum : Term {
  std::vector<std::unique_ptr<Term>> terms;
  double at(double v) const override {
    double s = 0;
    for (auto &term : terms) s += sin(term->at(v + s));
    return s;
  }
  void update(double *state) const override { state[1] = at(state[0]); }
};
OPAQUE const Term &model() {
  static Sum *sum = [] {
    auto *outer = new Sum, *inner = new Sum;
    inner->terms.emplace_back(new Spring);
    outer->terms.emplace_back(new Spring);
    outer->terms.emplace_back(inner);
    return outer;
  }();
  return *sum;
}
const Term *the_model;
__attribute__((constructor(101))) static void set_model() { the_model = &model(); }
double callers_objects(double *x, int n) {
  the_model->update(x);
  auto *sum = dynamic_cast<const Sum *>(the_model);
  sum->terms[0]->update(x + 2);
  return the_model->at(x[1] * x[2]);
}
CHECK(callers_objects)

double casts(double *x, int n) {
  std::shared_ptr<Term> term = std::make_shared<Spring>();
  if (auto *spring = dynamic_cast<Spring *>(term.get())) spring->k = x[0];
  return term->at(x[1]);
}
CHECK(casts)
