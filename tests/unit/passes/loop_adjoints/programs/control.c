#include "check.h"

double early_return(double *x, int n) {
  double s = 1;
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      s = s * x[j] + x[i];
      if (i * j == 12) return s * s;
      if (j == i + 3) break;
    }
  return s;
}
CHECK_TWICE(early_return)

double zero_trips(double *x, int n) {
  double kept = x[0] * x[1], s = x[2];
  for (int i = 0; i < n - N; i++) s *= kept;
  for (int i = 0; i < 3; i++)
    for (int j = 1; j < i; j++) kept *= s;
  return s * kept;
}
CHECK(zero_trips)

double rotation(double *x, int n) {
  double a = x[0], b = x[1], c = x[2];
  for (int i = 0; i < n; i++) {
    double t = a;
    a = b, b = c, c = t * x[i];
  }
  return a + 2 * b + 3 * c;
}
CHECK(rotation)

double strides(double *x, int n) {
  double s = 1;
  for (int i = n - 1; i >= 0; i -= 3) s = sin(s * x[i]) + 1;
  for (unsigned i = 1; i <= (unsigned)n - 2; i += 2) s = sin(s * x[i]) + 1;
  for (double *p = x + n; p != x;) s = sin(s * *--p) + 1;
  for (double *p = x; p < x + n; p += 3) s = sin(s * *p) + 1;
  for (unsigned char c = 250; c != 3; c++) s = sin(s * x[c % n]) + 1;
  for (long i = n; i > 2; i--) s = sin(s * x[i - 1]) + 1;
  for (int i = 1; i < n; i *= 2) s = sin(s * x[i]) + 1;
  return s;
}
CHECK(strides)

double newton(double *x, int n) {
  double total = 0;
  for (int i = 0; i < n; i++) {
    double root = 1;
    while (fabs(root * root - x[i]) > 1e-14) root = (root + x[i] / root) / 2;
    for (int j = 0; j < 3; j++) total += root * x[j];
  }
  return total;
}
CHECK_TWICE(newton)

double tangle(double *x, int n) {
  double v = x[0];
  for (int round = 0; round < 3; round++) {
    int i = 0;
    switch (round) {
      while (i < n - 2) {
      case 0: v = sin(v * x[i++]) + 0.5;
      case 1:
        for (int j = 0; j < i; j++) v = v * 0.9 + v * x[j] * 0.1;
      case 2: v = cos(v + x[i++]);
      }
    }
  }
  return v;
}
CHECK_TWICE(tangle)

double search_then_use(double *x, int n) {
  double s = x[0];
  for (int round = 0; round < 4; round++) {
    int best = 0;
    for (int i = 1; i < n; i++)
      if (x[i] > x[best]) best = i;
    for (int i = 0; i < n; i++) s += 0.1 * s * x[best] * x[i];
    x[best] *= 0.2;
  }
  return s;
}
CHECK(search_then_use)

double long_tape(double *x, int n) {
  double s = x[0];
  for (int i = 0; i % 977 != 976 || i < 3000; i++) s = 0.999 * s + 0.001 * s * sin(x[i % n] * s);
  return s;
}
CHECK_TWICE(long_tape)

static void die(double why) {
  fprintf(stderr, "bad value %g\n", why);
  exit(1);
}
double guarded(double *x, int n) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] < 0) die(x[i]);
    if (x[i] > 99) printf("%g\n", s);
    s += x[i] * x[i];
  }
  return s;
}
CHECK(guarded)
