#include "check.h"

struct big { double at[4]; int count; };
static struct big descend(struct big b, const double *x, int depth) {
  if (!depth) return b;
  for (int i = 0; i < 4; i++) b.at[i] = sin(b.at[(i + 1) % 4] * x[depth]) + 0.3;
  b.count++;
  struct big inner = descend(b, x, depth - 1);
  inner.at[depth % 4] *= b.at[0] * inner.count;
  return inner;
}
double by_value_recursion(double *x, int n) {
  struct big b = descend((struct big){{x[0], x[1], x[2], x[3]}, 0}, x, n - 3);
  return b.at[0] * b.at[1] + b.at[2] + b.at[3];
}
CHECK_TWICE(by_value_recursion)

struct state { double at[3]; int steps; float spare; const double *source; };
OPAQUE static struct state advance(struct state s, double *out) {
  s.at[0] *= *s.source++, *out = s.at[1] * s.at[0], s.at[2] += *s.source, s.steps++;
  return s;
}
double by_value_in_a_loop(double *x, int n) {
  struct state s = {{x[0], x[1], x[2]}, 0, 1, x};
  for (int i = 0; i < n - 1; i++) s = advance(s, x + (i & 6));
  return s.at[0] + s.at[2] * s.steps;
}
CHECK(by_value_in_a_loop)

static void merge(double *x, int n) {
  if (n < 2) return;
  double scratch[n];
  for (int half = 0; half < 2; half++) merge(x + half * (n / 2), n / 2);
  for (int i = 0; i < n; i++) scratch[i] = x[i] * x[n - 1 - i] + 0.2;
  memcpy(x, scratch, sizeof scratch);
}
double recursion_in_a_loop(double *x, int n) {
  for (int i = 0; i < 2; i++) merge(x, n), x[i] *= x[5];
  return x[0] + x[3] * x[6];
}
CHECK_TWICE(recursion_in_a_loop)

struct tree { struct tree *left, *right; double value; };
static struct tree *grow(const double *x, int n) {
  if (!n) return 0;
  struct tree *t = malloc(sizeof *t);
  t->left = grow(x, n / 2), t->right = grow(x + n / 2 + 1, n - n / 2 - 1);
  t->value = x[n / 2] * x[0];
  return t;
}
static double harvest(struct tree *t) {
  if (!t) return 1;
  double v = t->value * harvest(t->left) + sin(harvest(t->right));
  free(t);
  return v;
}
double returned_pointers(double *x, int n) { return harvest(grow(x, n)); }
CHECK_TWICE(returned_pointers)

static double square(double v) { return v * v; }
static double soften(double v) { return v / (1 + v); }
static double (*const table[])(double) = {square, soften, cos};
static struct { int weight; double (*apply)(double); } named[] = {{2, soften}, {3, square}};
double tables(double *x, int n) {
  double s = table[1](x[0]);
  for (int i = 0; i < n; i++) s = table[i % 3](s) + named[i % 2].apply(x[i]) * named[i % 2].weight;
  return sin(s);
}
CHECK(tables)

static double integrate(double (*g)(double), double from, double to, int depth) {
  double middle = (from + to) / 2;
  if (!depth) return g(middle) * (to - from);
  return integrate(g, from, middle, depth - 1) + integrate(g, middle, to, depth - 1);
}
double callbacks(double *x, int n) {
  return integrate(square, x[0], x[5], n / 2) * integrate(soften, x[1], x[7], 2);
}
CHECK_TWICE(callbacks)

static int collatz(int k) { return k == 1 ? 0 : 1 + collatz(k % 2 ? 3 * k + 1 : k / 2); }
static double dot(const double *a, const double *b, int n) {
  return n ? dot(a + 1, b + 1, n - 1) * 0.9 + *a * *b : 0;
}
double two_activities(double *x, int n) {
  static const double weights[N] = {3, 1, 4, 1, 5, 9, 2, 6};
  return dot(x, weights, n) * dot(weights, x, 3) * dot(weights, weights, n) / collatz(n + 1);
}
CHECK_TWICE(two_activities)
