// Three dense layers over a batch. Each layer returns its activations on the heap.
#include <stdlib.h>
static double *layer(const double *weights, const double *in, int m) {
  double *out = malloc(m * sizeof *out);
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++) sum += weights[i * m + j] * in[j];
    out[i] = sum / (1 + sum * sum);
  }
  return out;
}
double f(double *x, int n) {
  int m = n / 86 + 1;
  double loss = 0;
  for (int sample = 0; sample < 200; sample++) {
    double *now = layer(x, x + 3 * m * m + sample % (n - 3 * m * m - m), m);
    for (int depth = 1; depth < 3; depth++) {
      double *next = layer(x + depth * m * m, now, m);
      free(now);
      now = next;
    }
    for (int i = 0; i < m; i++) loss += now[i] * now[i];
    free(now);
  }
  return loss;
}
