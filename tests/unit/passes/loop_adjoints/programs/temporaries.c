// Memory that the reverse sweep reads again: retained temporaries and snapshots of arrays. Each
// function either qualifies or just fails to, so that a wrong analysis gives a wrong gradient.
#include "check.h"

static double *squares(const double *u, int n) {
  double *out = malloc(n * sizeof *u);
  for (int i = 0; i < n; i++) out[i] = u[i] * u[n - 1 - i] + 0.2;
  return out;
}

static double written_once(double *x, int n) {
  double *u = squares(x, n);
  for (int step = 0; step < 3; step++) {
    double *next = squares(u, n);
    free(u), u = next;
  }
  double result = u[0] + u[3];
  return free(u), result;
}
CHECK_TWICE(written_once)

static double written_again(double *x, int n) {
  double sum = 0;
  for (int step = 0; step < 3; step++) {
    double *t = squares(x, n);
    for (int i = 0; i < n; i++) sum += t[i] * t[(i + 1) % n];
    for (int i = 1; i < n; i++) t[i] *= t[i - 1];
    for (int i = 0; i < n; i++) x[i] = sin(t[i] * t[0]);
    free(t);
  }
  return sum;
}
CHECK_TWICE(written_again)

static double written_in_the_next_trip(double *x, int n) {
  double sum = 0, *old = squares(x, n);
  for (int step = 0; step < 3; step++) {
    double *t = squares(old, n);
    for (int i = 0; i < n; i++) old[i] = t[i] * t[0];
    for (int i = 0; i < n; i++) sum += old[i] * t[i];
    free(old), old = t;
  }
  return free(old), sum;
}
CHECK(written_in_the_next_trip)

// The callee reads its caller's buffer, which is filled again for the next call.
OPAQUE static double refilled(const double *u, int n) {
  double sum = 0, *t = malloc(n * sizeof *u);
  for (int i = 0; i < n; i++) sum += u[i] * u[0];
  for (int skip = 0; n > 5 && skip < 2; skip++) {
    for (int i = 0; i < n - 1; i++) t[i] = u[i + skip] * u[skip];
    sum += refilled(t, n - 1);
  }
  return free(t), sum;
}
static double recursive(double *x, int n) { return refilled(x, n); }
CHECK(recursive)

static double overwritten_state(double *x, int n) {
  double state[N], next[N];
  memcpy(state, x, sizeof state);
  for (int step = 0; step < 3; step++) {
    for (int i = 0; i < n; i++) {
      next[i] = 0;
      for (int j = 0; j < n - 1; j++) next[i] += 0.2 * x[i] * state[j] * state[n - 1 - j];
      for (int j = 0; j < i; j++) next[i] += 0.1 * state[j] * state[j];
    }
    memcpy(state, next, sizeof state);
  }
  return state[1] + state[n - 1];
}
CHECK_TWICE(overwritten_state)

static double changed_within_the_nest(double *x, int n) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += x[j] * x[j];
    x[i] = sum / n;
  }
  return x[n - 1];
}
CHECK(changed_within_the_nest)

// At -O2 the loads overlap as vectors.
static double stencil(double *x, int n) {
  double u[5 * N + 3], v[5 * N + 3], sum = 0;
  for (int i = 0; i < 5 * n + 3; i++) u[i] = x[i % n];
  for (int i = 2; i < 5 * n + 2; i++) v[i] = u[i - 2] * u[i] + 3 * u[i + 1];
  for (int i = 2; i < 5 * n + 1; i++) u[i] = v[i] * v[i + 1];
  for (int i = 0; i < 5 * n; i++) sum += i * u[i];
  return 0.01 * sum;
}
CHECK(stencil)

// Reverse over reverse, where the inner tape has both pointers and numbers, in several chunks.
static double chained(double *x, int n) {
  double sum = 0;
  for (int i = 0; i < 9 * n; i++) {
    double *t = malloc(n * sizeof *x);
    for (int k = 0; k < n; k++) t[k] = x[k] - 0.01 * i;
    sum = sin(sum + t[i % n] * t[(i + 1) % n]);
    free(t);
  }
  return sum;
}
static double squared_slope(double *x, int n) {
  double dx[N] = {0};
  __enzyme_autodiff((void *)chained, x, dx, n);
  return dx[0] * dx[0] + dx[n - 1];
}
CHECK(squared_slope)
