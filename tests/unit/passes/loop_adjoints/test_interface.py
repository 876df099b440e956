"""Enzyme's call convention, as clang compiles it."""

import pytest
import support

pytestmark = support.needs_clang
LEVELS = ["-O0", "-O2 -g"]

C_PROGRAM = r"""
#include <pthread.h>
#include <stdio.h>
extern int enzyme_dup, enzyme_dupnoneed, enzyme_primal_return;
int enzyme_const, enzyme_out;
typedef struct { double a, b; } Two;
typedef struct { double a, b, c; } Three;
typedef struct { float a, b; } Floats;
typedef struct { int n; double *w; } Model;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
Two __enzyme_autodiff2(void *, ...), __enzyme_fwddiff2(void *, ...);
Three my__enzyme_autodiff3(void *, ...), __enzyme_fwddiff3(void *, ...);
Floats __enzyme_autodiff_floats(void *, ...);
float __enzyme_autodiff_float(float (*)(float, float), float, float);
#define SHOW(label, ...) do { \
    double all[] = {__VA_ARGS__}; \
    printf(label); \
    for (int i = 0; i < sizeof all / sizeof *all; i++) printf(" %g", all[i]); \
    puts(""); \
  } while (0)

double aab(double a, double b) { return a * a * b; }
float aabf(float a, float b) { return a * a * b; }
double choose(_Bool square, char k, double x) { return square ? k * x * x : x; }
void scale(double *out, const double *in, int n) { while (n--) out[n] = in[n] * in[0]; }
void assign(double *out, const double *in, int n) { __builtin_memcpy(out, in, n * sizeof *in); }
double gather(const double *x, int *index, int *uses) { return ++*uses, x[index[0]] * x[index[1]]; }
double volume(Three t) { return t.a * t.b * t.c; }
Three powers(double x) { return (Three){x, x * x, x * x * x}; }
double norm(Model *m) { Model own = *m; return own.w[0] * own.w[own.n - 1]; }
double apply(double (*f)(double, double), double x) { return f(x, x); }
double logged(double x, double *log) { return *log = x * x; }
double slope(double x) { return __enzyme_autodiff(aab, x, enzyme_const, x); }
double cube(double x) { return x * x * x; }
double cube1(double x) { return __enzyme_autodiff(cube, x); }
double cube2(double x) { return __enzyme_fwddiff(cube1, x, 1.0); }
double orbit(double x) {
  for (int i = 0; i < 5000; i++) x = 0.9999 * x + 1e-4 * x * x;
  return x;
}
void *work(void *slot) {
  for (int i = 0; i < 200; i++) *(double *)slot += __enzyme_autodiff(orbit, 0.5) / 200;
  return 0;
}

int main(void) {
  SHOW("first", __enzyme_autodiff(aab, 3.0, 5.0),
       __enzyme_autodiff(aab, enzyme_const, 3.0, enzyme_out, 5.0));
  Two two = __enzyme_autodiff2(aab, 3.0, 5.0);
  Three three = my__enzyme_autodiff3(aab, enzyme_primal_return, 3.0, 5.0);
  SHOW("struct", two.a, two.b, three.a, three.b, three.c);
  two = __enzyme_fwddiff2(aab, enzyme_primal_return, 3.0, 1.0, enzyme_const, 5.0);
  SHOW("forward", two.a, two.b, __enzyme_fwddiff(aab, 3.0, 1.0, enzyme_dup, 5.0, 2.0));
  Floats floats = __enzyme_autodiff_floats(aabf, 3.0f, 5.0f);
  SHOW("float", floats.a, floats.b, __enzyme_autodiff_float(aabf, 3, 5),
       __enzyme_autodiff(aabf, 3.0f, 5.0f));
  void *indirect = choose;
  SHOW("narrow", __enzyme_autodiff(indirect, 1, -2, 3.0));

  double in[] = {2, 3}, din[] = {100, 200}, out[2], dout[] = {1, 10};
  __enzyme_autodiff(scale, enzyme_dupnoneed, out, dout, in, din, 2);
  SHOW("shadows", out[1], din[0], din[1], dout[0], dout[1]);
  dout[1] = 1;
  __enzyme_autodiff(assign, out, dout, in, din, 2);
  SHOW("copied", din[1], dout[1]);
  double both[] = {2, 3}, dboth[] = {0, 1};
  __enzyme_autodiff(scale, both, dboth, both, dboth, 2);
  SHOW("aliased", dboth[0], dboth[1]);
  int index[] = {1, 0}, uses = 0;
  din[0] = din[1] = 0;
  __enzyme_autodiff(gather, in, din, index, index, &uses, (int *)0);
  SHOW("integers", din[0], din[1], uses, index[0]);

  Three box = {2, 3, 5}, dbox = {0};
  __enzyme_autodiff(volume, &box, &dbox);
  three = my__enzyme_autodiff3(volume, box);
  SHOW("byval", dbox.a, dbox.c, three.a, three.c, __enzyme_fwddiff(volume, box, (Three){0, 1, 0}));
  three = __enzyme_fwddiff3(powers, 2.0, 1.0), dbox = (Three){0, 0, 1};
  SHOW("sret", three.a, three.b, three.c, __enzyme_autodiff(powers, &box, &dbox, 2.0));
  Model model = {2, in}, dmodel = {2, din};
  din[0] = din[1] = 0;
  __enzyme_autodiff(norm, &model, &dmodel);
  SHOW("nested", din[0], din[1], dmodel.n, dmodel.w == din);
  SHOW("callback", __enzyme_autodiff(apply, enzyme_const, aab, 2.0));
  SHOW("log", __enzyme_autodiff(logged, 3.0, enzyme_const, out), out[0]);
  SHOW("higher", __enzyme_fwddiff(slope, 3.0, 1.0), cube2(2),
       __enzyme_fwddiff(cube2, 2.0, 1.0), __enzyme_autodiff(cube1, 2.0));

  pthread_t threads[4];
  double slots[4] = {0}, alone = __enzyme_fwddiff(orbit, 0.5, 1.0);
  for (int i = 0; i < 4; i++) pthread_create(threads + i, 0, work, slots + i);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
  SHOW("threads", slots[0] / alone, slots[1] / alone, slots[2] / alone, slots[3] / alone);
}
"""
C_OUTPUT = """\
first 30 9
struct 30 9 45 30 9
forward 45 30 48
float 30 9 30 30
narrow -12
shadows 6 134 220 0 0
copied 221 0
aliased 3 2
integers 3 2 1 1
byval 15 6 15 6 10
sret 1 4 12 12
nested 3 2 2 1
callback 12
log 6 9
higher 12 12 6 12
threads 1 1 1 1
"""

CPP_PROGRAM = r"""
#include <cstdio>
#include <vector>
extern int enzyme_dup, enzyme_const;
template <typename R, typename... T> R __enzyme_autodiff(void *, T...);
template <typename R, typename... T> R __enzyme_fwddiff(void *, T...);
struct Noisy { ~Noisy() { puts("unwound"); } };

double checked(double x) {
  Noisy noisy;
  if (x < 0) throw 7;
  return x * x;
}
double energy(const std::vector<double> &v, const double &k) {
  std::vector<double> copy = v;
  double s = 0;
  for (double each : copy) s += k * each * each;
  return s;
}
int main() {
  std::vector<double> v{1, 2}, dv(2);
  double k = 3;
  __enzyme_autodiff<void>((void *)energy, enzyme_dup, &v, &dv, enzyme_const, &k);
  printf("%g %g %g\n", dv[0], dv[1], __enzyme_fwddiff<double>((void *)energy, &v, &dv, &k, &k));
  try {
    for (double x : {3, -1}) printf("%g\n", __enzyme_autodiff<double>((void *)checked, x));
  } catch (int code) {
    printf("caught %d\n", code);
  }
}
"""


def output_of(source, level, folder, language="c"):
    ir = support.emit_ir(source, *level.split(), language=language)
    return support.run_program(support.optimize(ir, "autodiff"), folder, "-pthread")


@pytest.mark.parametrize("level", LEVELS)
def test_markers_defaults_and_results(level, tmp_path):
    assert output_of(C_PROGRAM, level, tmp_path) == C_OUTPUT


@pytest.mark.parametrize("level", LEVELS)
def test_templates_and_exceptions(level, tmp_path):
    expected = "6 12 195\nunwound\n6\nunwound\ncaught 7\n"
    assert output_of(CPP_PROGRAM, level, tmp_path, "c++") == expected
