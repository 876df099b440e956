// What the source can tell Enzyme: custom rules, inactive functions and globals, allocators.
#include "check.h"
#include <stdarg.h>

// Bisection has derivative 0, so these are right only if the rules are used.
OPAQUE double root(double a) {
  double low = 0, high = 100;
  for (int i = 0; i < 70; i++) *((low + high) * (low + high) < 4 * a ? &low : &high) = (low + high) / 2;
  return low;
}
typedef struct { double *tape; double value; } Taped;
typedef struct { double value, tangent; } Dual;
Taped root_there(double a) { double *r = malloc(8); *r = root(a); return (Taped){r, *r}; }
double root_back(double a, double seed, double *r) { double d = seed / (2 * *r); free(r); return d; }
Dual root_tangent(double a, double da) { return (Dual){root(a), da / (2 * root(a))}; }
void *__enzyme_register_gradient_root[] = {root, root_there, root_back};
void *__enzyme_register_derivative_root[] = {root, root_tangent};
double by_value(double *x, int n) {
  double s = 1;
  for (int i = 0; i < n; i++) s = root(s + x[i]) * x[0];
  return s;
}
CHECK_TWICE(by_value)

OPAQUE void roots(const double *a, double *r, int n) { for (int i = 0; i < n; i++) r[i] = root(a[i]); }
void roots_there(const double *a, double *da, double *r, double *dr, int n) { roots(a, r, n); }
void roots_back(const double *a, double *da, double *r, double *dr, int n) {
  for (int i = 0; i < n; i++) da[i] += dr[i] / (2 * r[i]), dr[i] = 0;
}
void roots_tangent(const double *a, const double *da, double *r, double *dr, int n) {
  roots(a, r, n);
  for (int i = 0; i < n; i++) dr[i] = da[i] / (2 * r[i]);
}
void *__enzyme_register_gradient_roots[] = {roots, roots_there, roots_back};
void *__enzyme_register_derivative_roots[] = {roots, roots_tangent};
double through_pointers(double *x, int n) {
  double s = 0, r[2];
  for (int i = 0; i + 1 < n; i++) roots(x + i, r, 2), s += r[0] * r[1];
  return s;
}
CHECK_TWICE(through_pointers)

OPAQUE double sine_table(double a) { return sin(round(a * 1e13) / 1e13); }
void *__enzyme_function_like[] = {sine_table, "sin"};
double like_libm(double *x, int n) { return sine_table(x[0] * x[1]); }
CHECK(like_libm)

static char arena[256];
static int used;
OPAQUE void *take(int *top, int size) { return arena + (*top += size) - size; }
OPAQUE void give(void *memory, int *top) { *top = (char *)memory - arena; }
void *__enzyme_allocation_like[] = {take, (void *)1, "-1,0", give};
double own_allocator(double *x, int n) {
  double s = 1;
  for (int i = 0; i < n; i++) {
    double *pair = take(&used, 16);
    pair[i % 2] = s * x[i], pair[1 - i % 2] = x[0];
    s = sin(pair[0]) * pair[1] + 1;
    give(pair, &used);
  }
  return s;
}
CHECK(own_allocator)

static int lines;
OPAQUE static void note(const char *format, ...) {
  char text[64];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  lines += text[0] != 0;
}
double printing(double *x, int n) {
  for (int i = 1; i < n; i++) note("%d: %g at %p", i, x[i] *= x[i - 1], x);
  return x[n - 1];
}
CHECK(printing)

double last_seen;
void *__enzyme_inactive_global_last_seen = &last_seen;
__attribute__((annotate("enzyme_inactive"))) OPAQUE void clamp(double *a) { a[0] = fmin(a[0] * a[1], 9); }
OPAQUE double get_last_seen(void) { return last_seen; }
double frozen(double v) {
  double a[2] = {v, v};
  clamp(a);
  last_seen = v;
  return a[0] * a[1] * get_last_seen();
}
long __enzyme_iter(long, long);
double series(double v) {
  double s = 0;
  for (long i = 0, n = __enzyme_iter(2, 1); i < n; i++) s += v;
  return s;
}
// The reverse sweep must not read the sign again, once a later call has changed it.
double signed_gamma(double *x, int n) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    double size = lgamma(-x[i] - (i % 2 ? 0.02 : 1.02));
    s += signgam * size;
  }
  return s;
}
CHECK(signed_gamma)

double __enzyme_autodiff_value(void *, ...);
extern int enzyme_out;
typedef struct { float a, b, c; } Three;
typedef struct { const double *data; long n; } Span;
double with_three(Three p, double v) { return (p.a + p.b + p.c) * v * v; }
double with_complex(_Complex double z, double v) { return __real z * v * v + __imag z * v; }
double with_span(Span s) { return s.data[0] * s.data[s.n - 1]; }
double weights[2] = {2, 3};
double by_both_names(double *w) { return w[0] + weights[0] * weights[1]; }
OPAQUE double either(int which, double v) {
  if (which) return __enzyme_autodiff_value(frozen, v);
  return __enzyme_autodiff_value(series, v);
}
OPAQUE double either_marker(int which, double a, double b) {
  return __enzyme_autodiff_value(with_three, enzyme_const, (Three){a}, which ? enzyme_out : enzyme_const, b);
}
__attribute__((constructor)) static void exact_values(void) {
  compare("inactive", "slope", 0, either(1, 2), 8, 0);
  compare("iterations", "slope", 0, either(0, 2), 3, 0);
  compare("iterations", "value", 0, series(2), 4, 0);
  compare("marker", "slope", 0, either_marker(1, 2, 3), 12, 0);
  compare("rule at the root", "slope", 0, __enzyme_autodiff_value(root, 4.0), 0.25, 1e-9);
  _Complex double z = 2 + 5i;
  compare("complex", "slope", 0, __enzyme_autodiff_value(with_complex, enzyme_const, z, enzyme_out, 3.0), 17, 0);
  compare("struct", "slope", 0, __enzyme_autodiff_value(with_three, enzyme_const, (Three){1, 2, 3}, 3.0), 36, 0);
  compare("struct", "tangent", 0, __enzyme_fwddiff(with_three, (Three){1, 2, 3}, (Three){0, 1, 1}, 3.0, 0.0), 18, 0);
  double data[2] = {2, 3}, gradient[2] = {0}, by_name[2] = {0};
  __enzyme_autodiff(with_span, enzyme_dup, (Span){data, 2}, (Span){gradient, 2});
  compare("span", "gradient", 0, gradient[0], 3, 0);
  __enzyme_autodiff(by_both_names, weights, by_name);
  compare("global", "gradient", 0, by_name[0], 4, 0);
}
