#define _GNU_SOURCE
#include "check.h"
#include <complex.h>
#undef CMPLX
#define CMPLX __builtin_complex

double rest_of_libm(double *x, int n) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    double a = x[i], b = x[(i + 3) % n], sine, cosine, whole;
    int exponent;
    sincos(a * b, &sine, &cosine);
    s += sine * b + cosine + exp10(a) + remainder(7.3 * a, b) + scalbn(a, i) + __builtin_powi(a, i - 3);
    s += lgamma(a) + tgamma(b + i) + lgamma(-a - 0.013) + frexp(5 * a, &exponent) * exponent;
    s += modf(3.3 * b, &whole) * a + whole + round(2.1 * a) * b + trunc(b) + rint(a) + lround(a) * a;
    s += ceil(a) + nearbyint(b) + (isnan(a) || signbit(b) ? 0 : a);
  }
  return s;
}
CHECK_TWICE(rest_of_libm)

double in_float(double *x, int n) {
  float s = 0;
  for (int i = 0; i < n; i++) {
    float a = x[i], b = x[(i + 3) % n];
    s += tanhf(a) * expf(-b) + powf(a, b) + sqrtf(a) * logf(b) + erff(a) + atan2f(a, b) + sinhf(b);
    s += ldexpf(a, 1) + asinhf(a) + hypotf(a, b) + fmaxf(a, 0.5f) + lgammaf(b) + log2f(a);
  }
  return s;
}
CHECK_ROUGHLY(in_float)

double in_long_double(double *x, int n) {
  long double s = 1, kept[N], copy[N];
  for (int i = 0; i < n; i++) kept[i] = s = sinl(s * x[i]) + coshl(x[i]) * log10l(1 + s);
  memcpy(copy, kept, n * sizeof *kept);
  return s * copy[n / 2];
}
CHECK(in_long_double)

typedef double Four __attribute__((ext_vector_type(4)));
typedef float Floats __attribute__((ext_vector_type(4)));
OPAQUE static Four mix(Four a, Four b) { return a.yxxw * b + (a > b ? a : b.wzyx); }
double vectors(double *x, int n) {
  Four a, b;
  memcpy(&a, x, sizeof a), memcpy(&b, x + 4, sizeof b);
  for (int i = 0; i < n / 2; i++) {
    a = __builtin_elementwise_tanh(mix(a, b) * 0.4);
    b[i % 4] = __builtin_elementwise_sqrt(a)[(i + n / 8) % 4] / b.x;
  }
  return __builtin_reduce_max(a) * __builtin_reduce_min(b) + __builtin_reduce_maximum(b) * a.z;
}
CHECK_TWICE(vectors)

double vectorized(double *x, int n) {
  float a[64], b[64], s = 0;
  for (int i = 0; i < 8 * n; i++) a[i] = x[i % n];
  for (int i = 0; i < 8 * n; i++) b[i] = a[i] > 0.6f ? a[i] * a[63 - i] : fabsf(a[i] - 2) / 3;
  float product = 1;
  {
#pragma clang fp reassociate(on)
    for (int i = 0; i < 8 * n; i++) s += b[i] * (float)i / 64;
    for (int i = 0; i < 2 * n; i++) product *= b[i] + 0.3f;
  }
  return s + product;
}
CHECK_ROUGHLY(vectorized)

double complex_numbers(double *x, int n) {
  double complex z = CMPLX(x[0], x[1]);
  for (int i = 2; i + 1 < n; i += 2) z = z * z / CMPLX(x[i], x[i + 1]) + 0.1;
  return cabs(z) + cimag(z);
}
CHECK(complex_numbers)

double discarded(double *x, int n) {
  double s = 0, logs[N];
  for (int i = 0; i < n; i++) logs[i] = log(i * x[i]) + 1;
  for (int i = 0; i < n; i++) {
    double huge = exp(2000 * (i == 3) + x[i]) * x[0], wave = sin(logs[i]) * logs[i] * x[i];
    s += (i ? wave : 0) + (i != 3 ? huge : x[1]) + hypot(i * x[1], i * x[2]);
  }
  return s;
}
CHECK(discarded)

double samples[N] = {1, NAN, 2, INFINITY, 3, 4, NAN, 5};
int valid[N] = {1, 0, 1, 0, 1, 1, 0, 1};

double missing_samples(double *x, int n) {
  double s = 0, w = x[0];
  for (int i = 0; i < n; i++) {
    double y = samples[i], term = w * y;
    s = isfinite(y) ? s + term : s;
  }
  return s;
}
CHECK_TWICE(missing_samples)

double masked_by_branch(double *x, int n) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    double square = (x[i] - samples[i]) * (x[i] - samples[i]);
    if (valid[i]) s += square * x[0];
  }
  return s;
}
CHECK(masked_by_branch)

double masked_in_memory(double *x, int n) {
  double s = 0, terms[N];
  for (int i = 0; i < n; i++) terms[i] = x[i] * samples[i];
  for (int i = 0; i < n; i++)
    if (valid[i]) s += terms[i];
  return s;
}
CHECK(masked_in_memory)

double until_nan(double *x, int n) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    double term = x[i] * samples[i];
    if (isnan(term)) break;
    s += term * term;
  }
  return s;
}
CHECK(until_nan)
