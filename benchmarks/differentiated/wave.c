// Leapfrog steps of a linear wave, with a new vector for each step. No value needs saving.
#include <stdlib.h>
#include <string.h>
double f(double *x, int n) {
  double *old = malloc(n * sizeof *x), *now = malloc(n * sizeof *x), energy = 0;
  memcpy(old, x, n * sizeof *x);
  memcpy(now, x, n * sizeof *x);
  for (int step = 0; step < 150; step++) {
    double *next = malloc(n * sizeof *x);
    next[0] = next[n - 1] = 0;
    for (int i = 1; i < n - 1; i++) next[i] = 1.8 * now[i] - old[i] + 0.1 * (now[i - 1] + now[i + 1]);
    free(old);
    old = now, now = next;
  }
  for (int i = 0; i < n; i++) energy += now[i] * now[i];
  free(old), free(now);
  return energy;
}
