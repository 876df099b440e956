// Divide and conquer, with both halves on the heap at each level.
#include <stdlib.h>
static double roughness(const double *u, int n) {
  if (n < 2) return u[0] * u[0];
  int half = n / 2;
  double *sums = malloc(half * sizeof *u), *steps = malloc(half * sizeof *u);
  for (int i = 0; i < half; i++) {
    sums[i] = 0.5 * (u[2 * i] + u[2 * i + 1]);
    steps[i] = u[2 * i] * (u[2 * i] - u[2 * i + 1]);
  }
  double result = roughness(sums, half) + 0.5 * roughness(steps, half);
  free(sums), free(steps);
  return result;
}
double f(double *x, int n) { return roughness(x, n); }
