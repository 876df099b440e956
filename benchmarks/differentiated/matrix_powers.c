// The trace of a high power of a matrix, with each product on the heap.
#include <stdlib.h>
static double *product(const double *a, const double *b, int m) {
  double *c = calloc(m * m, sizeof *c);
  for (int i = 0; i < m; i++)
    for (int k = 0; k < m; k++)
      for (int j = 0; j < m; j++) c[i * m + j] += a[i * m + k] * b[k * m + j];
  for (int i = 0; i < m * m; i++) c[i] *= 2.0 / m;
  return c;
}
double f(double *x, int n) {
  int m = n / 64 + 1;
  double *power = product(x, x, m), trace = 0;
  for (int step = 0; step < 12; step++) {
    double *next = product(x, power, m);
    free(power);
    power = next;
  }
  for (int i = 0; i < m; i++) trace += power[i * m + i];
  free(power);
  return trace;
}
