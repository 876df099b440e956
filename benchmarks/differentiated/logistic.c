// Logistic regression: a kernel that only reads its inputs.
#include <math.h>
double f(double *x, int n) {
  int m = n / 64 + 1;
  double loss = 0;
  for (int sample = 1; sample < n - m; sample += 2) {
    double score = 0;
    for (int j = 0; j < m; j++) score += x[j] * x[sample + j];
    loss += log(1 + exp(-0.1 * score));
  }
  return loss;
}
