// A determinant by Laplace expansion: recursion, with a small matrix on the heap in each call.
#include <stdlib.h>
static double determinant(const double *a, int m) {
  if (m == 1) return a[0];
  double *minor = malloc((m - 1) * (m - 1) * sizeof *a), sum = 0, sign = 1;
  for (int skipped = 0; skipped < m; skipped++, sign = -sign) {
    for (int i = 1, at = 0; i < m; i++)
      for (int j = 0; j < m; j++)
        if (j != skipped) minor[at++] = a[i * m + j];
    sum += sign * a[skipped] * determinant(minor, m - 1);
  }
  free(minor);
  return sum;
}
double f(double *x, int n) { return determinant(x, n > 64 ? 7 : 2); }
