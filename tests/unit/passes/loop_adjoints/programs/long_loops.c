// Loops whose tapes span many chunks, or with checkpoints many segments. The gradient must match
// forward mode, and leave memory as the function does.
#include "check.h"

#define CHECK_LONG(f)                                                                        \
  REQUESTS(f)                                                                                \
  __attribute__((constructor)) static void f##_check(void) {                                 \
    double x[N], after[N], dx[N] = {0}, seed[N], along = 0;                                  \
    f(start(after, 0, 0), N);                                                                \
    f##_reverse(start(x, 0, 0), dx, N);                                                      \
    for (int i = 0; i < N; i++) compare(#f, "side effect", i, x[i], after[i], 1e-12);        \
    for (int i = 0; i < N; i++) along += dx[i] * (seed[i] = 1 + i * i);                      \
    compare(#f, "slope", 0, along, f##_forward(start(x, 0, 0), seed, N), 1e-8);              \
    if (fabs(along) < 1e-3) printf(#f ": the gradient is zero\n");                           \
  }

enum { STEPS = 60000 };
static double drift(double u, double v) { return u + 1e-5 * u * (v - u * u); }

static double in_place(double *x, int n) {
  for (int step = 0; step < STEPS; step++)
    for (int i = n - 1; i > 0; i--) x[i] = drift(x[i], x[i - 1]);
  double result = x[1] * x[n - 1];
  x[0] = 7; // The loop reads this, so it must be undone before a segment runs again.
  return result;
}
CHECK_LONG(in_place)

static double unknown_trips(double *x, int n) {
  double u = x[0], time = 0;
  for (int i = 0; u < 100; i++) {
    if (i % 3 == 0) x[i * 5 % n] = drift(x[i * 5 % n], u);
    u = drift(u, x[i % n]);
    if ((time += 1e-5) > 3) break;
  }
  return u;
}
CHECK_LONG(unknown_trips)

static double *advance(const double *u, int n) {
  double *square = malloc(n * sizeof *u), *next = calloc(n, sizeof *u);
  for (int i = 0; i < n; i++) square[i] = u[i] * u[i];
  for (int i = 0; i < n; i++) next[i] += drift(u[i], square[(i + 1) % n]);
  free(square);
  return next;
}
static double temporaries(double *x, int n) {
  double *u = advance(x, n);
  for (int step = 0; step < STEPS; step++) {
    double *next = advance(u, n);
    free(u);
    u = next;
  }
  double *last = advance(u, n), result = last[0] * u[3];
  free(u), free(last);
  return result;
}
CHECK_LONG(temporaries)

typedef struct { double *now, *next; } Buffers;
static double two_phases(double *x, int n) {
  double spare[n];
  Buffers pairs[2] = {{x, spare}, {x, spare}}, *pair = &pairs[n & 1];
  for (int step = 0; step < STEPS; step++) {
    double *now = pair->now, *next = pair->next;
    for (int i = 0; i < n; i++) next[i] = drift(now[i], now[n - 1 - i]);
    pair->now = next, pair->next = now;
  }
  for (int step = 0; step < STEPS; step++)
    for (int i = 1; i < n; i++) pairs[0].now[i] = drift(pairs[0].now[i], x[i - 1]);
  return x[2] * x[5];
}
CHECK_LONG(two_phases)

OPAQUE static void relax(double *x, int n) {
  double local[2] = {x[n], x[0]};
  if (n) relax(x, n - 1), x[n] = drift(local[0], local[n & 1] * x[n - 1]);
}
static double recursive(double *x, int n) {
  for (int step = 0; step < STEPS; step++) relax(x, n - 1);
  return x[n - 1];
}
CHECK_LONG(recursive)

static double printing(double *x, int n) {
  for (int step = 0; step < STEPS; step++) {
    double old[n];
    memcpy(old, x, sizeof old);
    for (int i = 0; i < n; i++) x[i] = drift(old[i], old[(i + 1) % n]);
    if (step == 5) puts("step 5");
  }
  return x[0] * x[1];
}
CHECK_LONG(printing)
