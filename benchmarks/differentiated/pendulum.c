// A driven pendulum over many steps: a kernel whose few numbers stay in registers.
#include <math.h>
double f(double *x, int n) {
  double angle = 0.1, speed = 0;
  for (int i = 0; i < 8 * n; i++) {
    speed += 0.01 * (x[i / 8] - sin(angle) - 0.3 * speed);
    angle += 0.01 * speed;
  }
  return angle * speed;
}
