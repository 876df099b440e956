// A recurrent network whose state is overwritten at each step.
#include <string.h>
enum { UNITS = 40 };
double f(double *x, int n) {
  double state[UNITS] = {0}, next[UNITS], total = 0;
  int m = n / 52 + 1;
  for (int step = 0; step < 200; step++) {
    for (int i = 0; i < m; i++) {
      double sum = x[n - 1 - step % 16];
      for (int j = 0; j < m; j++) sum += (x[i * m + j] - 0.5) * state[j];
      next[i] = sum / (2 + sum * sum);
    }
    memcpy(state, next, m * sizeof *x);
    total += state[step % m];
  }
  return total;
}
