// Vector mode and split mode, against the plain gradient of the same functions.
#include "check.h"

extern int enzyme_width, enzyme_dupv, enzyme_tape, enzyme_allocated, enzyme_nofree;
extern int enzyme_primal_return, enzyme_const_return, enzyme_byref;
typedef struct { double at[3]; } Three;
typedef struct { double at[4]; } Four;
typedef struct { double first, second; } Pair;
typedef struct { void *tape; double value; } Taped;
Three __enzyme_fwddiff_three(void *, ...);
Four __enzyme_autodiff_four(void *, ...);
Pair __enzyme_autodiff_pair(void *, ...);
Taped __enzyme_augmentfwd(void *, ...);
void *__enzyme_augmentfwd_tape(void *, ...);
double __enzyme_augmentfwd_value(void *, ...);
double __enzyme_reverse(void *, ...);
long __enzyme_augmentsize(void *, ...);

static void expect(const char *what, double got, double want) { compare(what, "value", 0, got, want, 1e-12); }

// The lanes get different seeds through the adjoint of `x[0]`, which each function overwrites.
#define CHECK_MODES(f)                                                                         \
  REQUESTS(f)                                                                                  \
  __attribute__((constructor)) static void f##_modes(void) {                                   \
    double x[N], want[3][N] = {{0}, {1}, {-2}}, got[3][N] = {{0}, {1}, {-2}};                  \
    for (int lane = 0; lane < 3; lane++) f##_reverse(start(x, 0, 0), want[lane], N);           \
    __enzyme_autodiff((void *)f, enzyme_width, 3, start(x, 0, 0), got[0], got[1], got[2], N);  \
    for (int i = 0; i < 3 * N; i++) expect(#f " in lanes", got[i / N][i % N], want[i / N][i % N]); \
                                                                                               \
    double seeds[3][N] = {{0, 1}, {0, 0, 1}, {0, 0, 0, 1}};                                    \
    Three slopes = __enzyme_fwddiff_three((void *)f, enzyme_width, 3, enzyme_dupv,             \
                                          sizeof seeds[0], start(x, 0, 0), seeds, N);          \
    for (int i = 0; i < 3; i++) expect(#f " tangents", slopes.at[i], want[0][i + 1]);          \
                                                                                               \
    double value = f(start(x, 0, 0), N), dx[N] = {0}, y[N], dy[N] = {0};                       \
    Taped first = __enzyme_augmentfwd((void *)f, start(x, 0, 0), dx, N);                       \
    Taped second = __enzyme_augmentfwd((void *)f, start(y, 0, 0), dy, N);                      \
    expect(#f " value", first.value, value);                                                   \
    memset(x, 0, sizeof x); /* The caller may overwrite anything between the sweeps. */        \
    __enzyme_reverse((void *)f, x, dx, N, 2.0, enzyme_nofree, first.tape);                     \
    __enzyme_reverse((void *)f, y, dy, N, -1.0, second.tape);                                  \
    for (int i = 0; i < N; i++) expect(#f " split", dx[i], 2 * want[0][i]), dx[i] = 0;         \
    __enzyme_reverse((void *)f, x, dx, N, 3.0, first.tape);                                    \
    for (int i = 0; i < N; i++) expect(#f " again", dx[i], 3 * want[0][i]);                    \
    for (int i = 0; i < N; i++) expect(#f " second tape", dy[i], -want[0][i]);                 \
  }

static double loops(double *x, int n) {
  double s = 0.3;
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i && s < 9; j++) s += sin(x[i] * x[j]) * s / (1 + x[j]);
  return (x[0] *= s) + s;
}
CHECK_MODES(loops)

OPAQUE static double descend(const double *x, int n, double by) {
  double pair[2] = {x[n] * by, x[0]};
  return n ? pair[n & 1] * descend(x, n - 1, by * pair[0]) + pair[0] : by;
}
static double recursive(double *x, int n) { return x[0] = descend(x, n - 1, x[1]); }
CHECK_MODES(recursive)

static double scratch[N];
static double temporaries(double *x, int n) {
  double **rows = malloc(2 * sizeof *rows), s = 0;
  for (int step = 0; step < 3; step++) {
    for (int r = 0; r < 2; r++) memcpy(rows[r] = malloc(n * sizeof *x), x, n * sizeof *x);
    for (int i = 0; i < n; i++) scratch[i] = rows[0][i] * rows[1][(i + step) % n];
    for (int i = 0; i < n; i++) s += x[i] = cos(scratch[n - 1 - i]);
    free(rows[0]), free(rows[1]);
  }
  free(rows);
  return s;
}
CHECK_MODES(temporaries)

static double product(double a, double b) { return a * a * b; }
static Pair polar(double r, double angle) { return (Pair){r * r, r * angle}; }

__attribute__((constructor)) static void numbers_by_value(void) {
  Four both = __enzyme_autodiff_four((void *)product, enzyme_width, 2, 3.0, 5.0);
  double want[] = {30, 30, 9, 9};
  for (int i = 0; i < 4; i++) expect("each gradient in each lane", both.at[i], want[i]);
  Three along = __enzyme_fwddiff_three((void *)product, enzyme_primal_return, 3.0, 1.0, 0.0, 5.0,
                                       0.0, 1.0, enzyme_width, 2);
  expect("value first", along.at[0], 45), expect("by a", along.at[1], 30), expect("by b", along.at[2], 9);
  expect("no seed", __enzyme_autodiff_pair((void *)product, enzyme_const_return, 3.0, 5.0).first, 0);

  long size = __enzyme_augmentsize((void *)product, enzyme_dup);
  char buffer[size];
  double value = __enzyme_augmentfwd_value((void *)product, enzyme_allocated, size, enzyme_tape, buffer, 3.0, 5.0);
  expect("value beside a buffer", value, 45);
  expect("tape in a buffer", __enzyme_reverse((void *)product, enzyme_allocated, size, enzyme_tape, buffer, 3.0, 5.0), 30);

  Pair seed = {1, 10};
  void *tape = __enzyme_augmentfwd_tape((void *)polar, 3.0, 5.0);
  expect("struct seed", __enzyme_reverse((void *)polar, 3.0, 5.0, seed, enzyme_nofree, tape), 56);
  expect("seed by reference", __enzyme_reverse((void *)polar, 3.0, 5.0, enzyme_byref, sizeof seed, &seed, tape), 56);
}

static void square(double *x) { *x *= *x; }
static double *cubes(const double *x, double (*by)(double, double)) {
  double *out = malloc(sizeof *out);
  return *out = by(*x, *x), out;
}
static double split_slope(double x) {
  double shadow = 0;
  void *tape = __enzyme_augmentfwd_tape((void *)square, &x, &shadow);
  shadow = x; // The slope of half the square of the result, which makes 2 x^3 in all.
  __enzyme_reverse((void *)square, &x, &shadow, tape);
  return shadow;
}
typedef struct { void *tape; double *value, *shadow; } TapedPointer;
TapedPointer __enzyme_augmentfwd_pointer(void *, ...);

__attribute__((constructor)) static void more_of_split_mode(void) {
  expect("second derivative", __enzyme_fwddiff((void *)split_slope, 3.0, 1.0), 54);
  double x = 2, dx = 0;
  TapedPointer run = __enzyme_augmentfwd_pointer((void *)cubes, &x, &dx, enzyme_const, product);
  *run.shadow = *run.value;
  __enzyme_reverse((void *)cubes, &x, &dx, enzyme_const, product, run.tape);
  expect("returned memory", dx, 8 * 12);
  free(run.value), free(run.shadow);
}
