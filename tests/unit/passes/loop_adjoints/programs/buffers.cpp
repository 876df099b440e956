// Arguments whose buffers are replaced. Seeds and gradients go with the argument, not the buffer.
#include "check.h"
#include <vector>
using Vec = std::vector<double>;

static void expect(const char *name, const Vec &got, const Vec &want) {
  compare(name, "length", 0, got.size(), want.size(), 0);
  for (size_t i = 0; i < got.size() && i < want.size(); i++) compare(name, "entry", i, got[i], want[i], 1e-12);
}
#define TEST(name) __attribute__((constructor)) static void name##_test()

OPAQUE Vec squares(const Vec &in) {
  Vec r;
  for (double v : in) r.push_back(v * v);
  return r;
}
void assigned(const Vec &in, Vec &out) { out = squares(in); }
void swapped(const Vec &in, Vec &out) { squares(in).swap(out); }
void copied(const Vec &in, Vec &out) { const Vec r = squares(in); out = r; }
void pushed(const Vec &in, Vec &out) { out.clear(); for (double v : in) out.push_back(v * v); }
void resized(const Vec &in, Vec &out) {
  out.resize(in.size());
  for (size_t i = 0; i < in.size(); i++) out[i] = in[i] * in[i];
}
template <void f(const Vec &, Vec &)> void check_squares(const char *name) {
  for (int size : {0, 1, 3, 5}) {
    Vec in{2, 3, 4}, din(3), out(size), seed{1, 10, 100};
    __enzyme_autodiff((void *)f, &in, &din, &out, &seed);
    expect(name, din, {4, 60, 800});
    expect(name, out, {4, 9, 16});
    expect(name, seed, {0, 0, 0});
    Vec roomy(size), direction{1, 1, 2}, tangent;
    roomy.reserve(8);
    __enzyme_fwddiff((void *)f, &in, &direction, &roomy, &tangent);
    expect(name, tangent, {4, 6, 16});
  }
}
TEST(squares) {
  check_squares<assigned>("assigned");
  check_squares<swapped>("swapped");
  check_squares<copied>("copied");
  check_squares<pushed>("pushed");
  check_squares<resized>("resized");
}

TEST(returned) {
  Vec in{2, 3}, din(2), seed{1, 10};
  alignas(Vec) char out[sizeof(Vec)];
  memset(out, 0x55, sizeof out);
  __enzyme_autodiff((void *)squares, out, &seed, &in, &din);
  expect("returned", din, {4, 60});
  ((Vec *)out)->~Vec();
}

double grown(Vec &v) {
  for (int i = 0; i < 9; i++) v.push_back(v[0] * v[1]);
  return v.back() * v[1];
}
void grown_gradient(Vec &v, Vec &dv) { __enzyme_autodiff((void *)grown, &v, &dv); }
TEST(grown) {
  Vec v{2, 3}, dv{0, 0};
  grown_gradient(v, dv);
  expect("grown", dv, {9, 12});
  Vec w{2, 3}, direction{0, 1}, dw{0, 0}, row{0, 0};
  __enzyme_fwddiff((void *)grown_gradient, &w, &direction, &dw, &row);
  expect("grown twice", row, {6, 4});
}

struct State { int steps; Vec now, next; };
void step(State &s) {
  for (int t = 0; t < s.steps; t++) {
    for (int i = 0; i < 2; i++) s.next[i] = s.now[i] * s.now[0];
    s.now.swap(s.next);
  }
}
TEST(ping_pong) {
  State s{1, {2, 3}, {0, 0}}, ds{0, {1, 10}, {0, 0}};
  __enzyme_autodiff((void *)step, &s, &ds);
  expect("ping-pong", ds.now, {34, 20});
  expect("ping-pong", ds.next, {0, 0});
}

void rows(const Vec &in, std::vector<Vec> &out) { for (Vec &row : out) row = squares(in); }
void table(const Vec &in, std::vector<Vec> &out) { out = {squares(in), squares(in)}; }
template <void f(const Vec &, std::vector<Vec> &)> void check_rows(const char *name, int count) {
  Vec in{2, 3}, din(2);
  std::vector<Vec> out(count, Vec(1)), seed{{1, 2}, {10, 20}};
  __enzyme_autodiff((void *)f, &in, &din, &out, &seed);
  expect(name, din, {44, 132});
  expect(name, seed[1], {0, 0});
}
TEST(nested) { check_rows<rows>("rows", 2), check_rows<table>("table", 1); }

struct Array { double *data; int n; };
void renewed(Array *a) {
  double *fresh = (double *)malloc((a->n + 1) * sizeof(double));
  for (int i = 0; i <= a->n; i++) fresh[i] = a->data[i % a->n] * a->data[0];
  free(a->data);
  a->data = fresh, a->n++;
}
TEST(renewed) {
  for (int seeds : {2, 3}) {
    double *data = (double *)malloc(16);
    data[0] = 2, data[1] = 3;
    Vec seed{1, 10, 100};
    Array a{data, 2}, da{seed.data(), seeds};
    __enzyme_autodiff((void *)renewed, &a, &da);
    expect("renewed", {da.data[0], da.data[1]}, {seeds == 2 ? 34.0 : 434.0, 20});
    free(a.data);
  }
}
