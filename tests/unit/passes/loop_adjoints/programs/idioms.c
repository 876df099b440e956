// Complex libm, tricks with the bits of floats, and arrays that fill the stack.
#include "check.h"
#include <complex.h>

static double mix(double complex z) { return creal(z) + 0.7 * cimag(z); }
static double all_functions(double complex z) {
  return mix(cexp(z) + clog(z) + csqrt(z) + cpow(z, z + 1) + csin(z) + 2 * ccos(z) + ctan(z)) +
         mix(csinh(z) + 3 * ccosh(z) + ctanh(z) + casin(z) + 2 * cacos(z) + catan(z)) +
         mix(casinh(z) + cacosh(z) + catanh(z)) + cabs(z) * carg(z);
}
double complex_libm(double *x, int n) {
  double s = 0;
  for (int i = 0; i < 4; i++) s += all_functions((i % 2 ? -2 : 1) * x[i] + (i / 2 ? -1 : 2) * x[i + 4] * I);
  return s;
}
CHECK_TWICE(complex_libm)
double complex_floats(double *x, int n) { return cabsf(cexpf(x[0] + x[1] * I) + csqrtf(x[2])); }
CHECK_ROUGHLY(complex_floats)

typedef unsigned long long Bits;
static Bits bits(double v) { Bits b; memcpy(&b, &v, 8); return b; }
static double number(Bits b) { double v; memcpy(&v, &b, 8); return v; }
double own_libm(double *x, int n) {
  double a = 40 * x[0] * x[1], b = x[2] - x[3];
  double fraction = number(bits(a) & ~(0x7ffull << 52) | 0x3feull << 52);
  double exponent = (long)(bits(a) >> 52 & 0x7ff) - 1022;
  double scaled = number(bits(b) + ((Bits)n << 52));
  double flipped = number(bits(x[4]) ^ bits(b) & 1ull << 63);
  double rounded = 7 * x[5] + 0x1.8p52 - 0x1.8p52;
  return fraction * exponent + scaled * flipped + rounded * x[5];
}
CHECK_TWICE(own_libm)

#ifdef __SSE2__
#include <immintrin.h>
double lanes(double *x, int n) {
  __m128d sum = _mm_setzero_pd(), sign = _mm_set1_pd(-0.0);
  for (int i = 0; i < n; i += 2) {
    __m128d v = _mm_sub_pd(_mm_loadu_pd(x + i), _mm_set1_pd(0.7));
    __m128d is_low = _mm_cmplt_pd(v, _mm_set1_pd(0.2)), size = _mm_andnot_pd(sign, v);
    __m128d blend = _mm_or_pd(_mm_and_pd(is_low, _mm_mul_pd(v, v)), _mm_andnot_pd(is_low, size));
    __asm__("" : "+x"(blend));
    sum = _mm_add_pd(_mm_min_pd(sum, size), _mm_xor_pd(blend, _mm_and_pd(sign, v)));
    _mm_storeu_pd(x + i, _mm_xor_pd(_mm_max_sd(sum, v), sign));
  }
  return sum[0] * sum[1] + x[1] * x[2];
}
CHECK_TWICE(lanes)
#endif

double absent_bounds(double *x, int n) {
  static volatile double bounds[3] = {1, INFINITY, 2};
  double scaled[3], s = 0;
  for (int i = 0; i < 3; i++) scaled[i] = x[i] * bounds[i];
  for (int i = 0; i < 3; i++) s += fmin(scaled[i], x[7]) + fmin(x[3] * bounds[i], x[6]);
  return s + 1 / (1 + exp(2000 * x[5]));
}
CHECK(absent_bounds)

enum { LARGE = 600000 };
OPAQUE static double mean_square(double *grid, int n, double v) {
  double s = 0;
  for (int i = 0; i < n; i += 1000) grid[i] = v * i / n;
  for (int i = 0; i < n; i += 1000) s += grid[i] * grid[i];
  return s / 600;
}
OPAQUE static double fixed(double v) { double grid[LARGE]; return mean_square(grid, LARGE, v); }
double large_arrays(double *x, int n) { return fixed(x[0]) * fixed(x[1]); }
CHECK(large_arrays)
double large_variable_array(double *x, int n) {
  double grid[LARGE + n];
  return mean_square(grid, LARGE, x[0]);
}
CHECK(large_variable_array)
OPAQUE static double deep(double v, int depth) {
  double grid[2000];
  return depth ? mean_square(grid, 2000, v) + deep(v, depth - 1) : v;
}
double many_frames(double *x, int n) { return deep(x[0], 400); }
CHECK(many_frames)
