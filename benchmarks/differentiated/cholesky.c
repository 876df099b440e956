// The log-determinant of a kernel matrix, by a Cholesky factorization in place.
#include <math.h>
#include <stdlib.h>
double f(double *x, int n) {
  int m = n / 20 + 2;
  double *a = malloc(m * m * sizeof *a), total = 0;
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++) a[i * m + j] = x[i] * x[j] + (i == j ? 1 + x[i] : 0);
  for (int i = 0; i < m; i++)
    for (int j = 0; j <= i; j++) {
      double sum = a[i * m + j];
      for (int k = 0; k < j; k++) sum -= a[i * m + k] * a[j * m + k];
      a[i * m + j] = i == j ? sqrt(sum) : sum / a[j * m + j];
    }
  for (int i = 0; i < m; i++) total += log(a[i * m + i]);
  free(a);
  return total;
}
