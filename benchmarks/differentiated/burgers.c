// Burgers' equation in two buffers that swap roles: a long tape.
#include <stdlib.h>
double f(double *x, int n) {
  double *spare = calloc(n, sizeof *x), *u = x, *v = spare, energy = 0;
  for (int step = 0; step < 200; step++) {
    for (int i = 1; i < n - 1; i++)
      v[i] = u[i] - 0.05 * u[i] * (u[i + 1] - u[i - 1]) + 0.2 * (u[i + 1] - 2 * u[i] + u[i - 1]);
    double *held = u;
    u = v, v = held;
  }
  for (int i = 0; i < n; i++) energy += u[i] * u[i];
  free(spare);
  return energy;
}
