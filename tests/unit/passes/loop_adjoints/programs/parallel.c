// OpenMP regions. Three threads share the work, however many cores there are.
#include <omp.h>

#include "check.h"

__attribute__((constructor)) static void three_threads(void) { omp_set_num_threads(3); }

static double shared_reads(double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 30000; i++) sum += 1e-4 * x[0] * x[i % n] * x[(i + 1) % n];
  return sum;
}
CHECK_TWICE(shared_reads)

static double in_place(double *x, int n) {
  double by = x[0];
  for (int round = 0; round < 3; round++) {
#pragma omp parallel for firstprivate(by) schedule(dynamic, 1) num_threads(2 + round)
    for (int i = 1; i < n; i++) x[i] *= sin(by + x[i]);
  }
  return x[1] * x[n - 1] + x[4];
}
CHECK_TWICE(in_place)

static double other_reductions(double *x, int n) {
  double product = x[0], most = 0, sums[2] = {0, 0};
#pragma omp parallel for reduction(* : product) reduction(max : most) reduction(+ : sums[:2]) if (n > 3)
  for (int i = 0; i < n; i++) product *= 1 + x[i], most = fmax(most, x[i] * x[1]), sums[i & 1] += x[i];
  double last = 0;
#pragma omp parallel for lastprivate(last) if (n < 3)
  for (int i = 0; i < n; i++) last = x[i] * product;
  return last * most + sums[0] * sums[1];
}
CHECK(other_reductions)

OPAQUE static void wait_for_all(int depth) {
  if (depth) wait_for_all(depth - 1);
#pragma omp barrier
}
static double phases(double *x, int n) {
  double next[N], total = 1;
#pragma omp parallel
  {
    for (int step = 0; step < 4; step++) {
#pragma omp for nowait
      for (int i = 0; i < n; i++) next[i] = x[i] * cos(x[n - 1 - i]);
      wait_for_all(n & 1);
#pragma omp for
      for (int i = 0; i < n; i++) x[i] = next[(i + 3) % n] + 0.1;
#pragma omp single
      total *= 1 + x[step];
    }
#pragma omp sections
    {
#pragma omp section
      x[0] *= x[2];
#pragma omp section
      x[1] *= x[2];
    }
  }
  return total + x[0] * x[1];
}
CHECK(phases)

static double exclusion(double *x, int n) {
  double chained = 0.5, product = 1, bins[2] = {x[0], 0};
#pragma omp parallel for ordered schedule(dynamic)
  for (int i = 0; i < 5 * n; i++) {
#pragma omp atomic
    bins[i & 1] -= x[i % n] * x[1];
#pragma omp critical
    product *= 0.4 + x[i % n];
#pragma omp ordered
    chained = sin(chained + x[i % n]);
  }
  return chained + product + bins[0] * bins[1];
}
CHECK(exclusion)

typedef struct { double at[N]; } Row;
static double private_memory(double *x, int n) {
  double *out = malloc(n * sizeof *x), sum = 0;
  Row row;
  memcpy(row.at, x, sizeof row);
#pragma omp parallel for firstprivate(row)
  for (int i = 0; i < n; i++) {
    double *squares = malloc(n * sizeof *x);
    for (int k = 0; k < n; k++) squares[k] = row.at[k] * row.at[(i + k) % n];
    out[i] = 0;
    for (int k = 0; k < n; k++) out[i] += squares[k] * squares[n - 1 - k];
    free(squares);
  }
#pragma omp parallel for collapse(2) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 2; k++) sum += out[i] * x[k];
  free(out);
  return sum;
}
CHECK(private_memory)

static double inactive_region(double *x, int n) {
  double weights[N], sum = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) weights[i] = 1.0 / (i + 1);
  for (int i = 0; i < n; i++) sum += weights[i] * x[i] * x[i];
  return sum;
}
CHECK(inactive_region)
