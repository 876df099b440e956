// CHECK(f) tests `double f(double *x, int n)`: its gradient against finite differences and against
// forward mode. CHECK_TWICE(f) also tests a Hessian-vector product. Failures are printed.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
extern int enzyme_dup, enzyme_const;
void __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);
#ifdef __cplusplus
}
#endif

#define OPAQUE __attribute__((noinline))
enum { N = 8 };
typedef double Primal(double *, int);
typedef void Reverse(double *, double *, int);
typedef double Forward(double *, double *, int);
typedef void Second(double *, double *, double *, double *, int);

static double *start(double *x, int i, double shift) {
  for (int k = 0; k < N; k++) x[k] = 0.31 + 0.113 * k + 0.021 * (k * k % 5) + (k == i) * shift;
  return x;
}

static void compare(const char *name, const char *what, int i, double got, double want, double by) {
  if (!(fabs(got - want) <= by * (1 + fabs(want))))
    printf("%s: %s %d is %.12g, not %.12g\n", name, what, i, got, want);
}

OPAQUE static void check(const char *name, Primal *f, Reverse *reverse, Forward *forward,
                         Second *second, double h) {
  double x[N], after[N], dx[N] = {0}, size = 0;
  f(start(after, 0, 0), N);
  reverse(start(x, 0, 0), dx, N);
  for (int i = 0; i < N; i++) compare(name, "side effect", i, x[i], after[i], h * h);
  for (int i = 0; i < N; i++) {
    double up = f(start(x, i, h), N), down = f(start(x, i, -h), N), seed[N] = {0};
    compare(name, "gradient", i, dx[i], (up - down) / (2 * h), h);
    seed[i] = 1;
    compare(name, "tangent", i, forward(start(x, 0, 0), seed, N), dx[i], h * h);
    size += fabs(dx[i]);
  }
  if (size == 0) printf("%s: the gradient is zero\n", name);
  for (int i = 0; second && i < N; i++) {
    double seed[N] = {0}, unused[N] = {0}, row[N] = {0}, up[N] = {0}, down[N] = {0};
    seed[i] = 1;
    second(start(x, 0, 0), seed, unused, row, N);
    reverse(start(x, i, h), up, N);
    reverse(start(x, i, -h), down, N);
    for (int k = 0; k < N; k++) compare(name, "Hessian", i, row[k], (up[k] - down[k]) / (2 * h), h);
  }
}

#define REQUESTS(f)                                                                  \
  static void f##_reverse(double *x, double *dx, int n) {                            \
    __enzyme_autodiff((void *)f, enzyme_dup, x, dx, enzyme_const, n);                \
  }                                                                                  \
  static double f##_forward(double *x, double *dx, int n) {                          \
    return __enzyme_fwddiff((void *)f, x, dx, n);                                    \
  }
#define RUN(f, second, h)                                                            \
  __attribute__((constructor)) static void f##_check(void) {                         \
    check(#f, f, f##_reverse, f##_forward, second, h);                               \
  }
#define CHECK_TWICE(f)                                                               \
  REQUESTS(f)                                                                        \
  static void f##_second(double *x, double *v, double *dx, double *row, int n) {     \
    __enzyme_fwddiff((void *)f##_reverse, x, v, dx, row, n);                         \
  }                                                                                  \
  RUN(f, f##_second, 1e-5)
#ifdef ALWAYS_TWICE
#define CHECK(f) CHECK_TWICE(f)
#else
#define CHECK(f) REQUESTS(f) RUN(f, 0, 1e-5)
#endif
// Differences through `float` need a long step.
#define CHECK_ROUGHLY(f) REQUESTS(f) RUN(f, 0, 4e-3)

int main(void) { puts("done"); }
