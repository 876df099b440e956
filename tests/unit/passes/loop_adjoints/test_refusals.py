"""Refusals of what clang makes of C, at -O0 and -O2, and the checks that are left for run time.

The refusals that a few lines of IR can show are in tests/lit/loop-adjoints.
"""

import subprocess

import pytest
import support

import pyopt

pytestmark = support.needs_clang

HEAD = """\
typedef unsigned long Bits;
void *memcpy(void *, const void *, Bits), *malloc(Bits), *pool(void), *realloc(void *, Bits);
extern int enzyme_const; double __enzyme_autodiff(void *, ...); void touch(double *);
static Bits bits(double x) { Bits b; memcpy(&b, &x, 8); return b; }
static double number(Bits b) { double x; memcpy(&x, &b, 8); return x; }
"""
LINE = HEAD.count("\n") + 1


def refusal(source, level="-O0"):
    module = pyopt.parse(support.emit_ir(HEAD + source, level, "-g"))
    with pytest.raises(pyopt.PyoptError) as caught:
        pyopt.run_passes(module, "loop-adjoints")
    assert caught.value.__cause__ is None
    support.llvm_module(module)
    return caught.value.diagnostic


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("double t = *x; touch(&t); return t;", "can reach local memory, which is active"),
        ("return number(0x5fe6eb50c7b537a9 - (bits(*x) >> 1));", "manipulates"),
        ("return bits(*x * 2) * 0x1p-52;", "manipulates"),
        ("((Bits *)x)[n] += 1ul << 52; return x[n / 2];", "manipulates"),
        (
            "double t; for (int i = 0; i < n; i += 3) ((char *)&t)[i] = ((char *)x)[i]; return t;",
            "nothing tells whether",
        ),
        ("w[n] = *x * *x; return w[n / 2];", "parameter 1, which has no shadow"),
        (
            "*(volatile double *)w = *x; w[1] = 2 * *w; return ((volatile double *)w)[1];",
            "no shadow",
        ),
        ("*w = *x; touch(w); return 0;", "parameter 1, which has no shadow"),
        ("double *p = pool(); p[n] = *x; return p[n / 2];", "an unknown function provides"),
        ("((double **)w)[n] = x; return *((double **)w)[n / 2];", "which has no shadow"),
        (
            "double *p; for (; n > 0; n -= 3) ((char *)&p)[n] = ((char *)&x)[n]; return *p;",
            "part of a pointer",
        ),
        ("double *p = realloc(x, 80); return *p;", "belongs to the caller"),
        ("memcpy((char *)x + n, x, n); return 0;", "nothing tells whether"),
    ],
)
def test_instructions(body, reason, level):
    found = refusal(
        f"double f(double *x, double *w, int n) {{ {body} }}\n"
        "void g(void *x, void *dx, double *w) { __enzyme_autodiff(f, x, dx, enzyme_const, w, 8); }",
        level,
    )
    assert found.message.startswith("cannot differentiate '") and reason in found.message
    assert found.location.line == LINE
    assert found.notes[-1].location.line == LINE + 1


def test_a_global_pointer_is_checked_at_run_time(tmp_path):
    source = """
    double own[1], *scratch = own;
    __attribute__((noinline)) double read(void) { return *scratch; }
    double f(double x) { *scratch = x * x; own[0] += x; return read(); }
    int main(void) {
      __builtin_printf("%g", __enzyme_autodiff(f, 3.0));
      int fflush(void *); fflush(0);
      void move_scratch(void); move_scratch();
      __enzyme_autodiff(f, 3.0);
    }"""
    ir = support.optimize(support.emit_ir(HEAD + source.replace("read", "get"), "-O1"), "autodiff")
    other = tmp_path / "other.c"
    other.write_text("extern double *scratch; double far; void move_scratch() { scratch = &far; }")
    with pytest.raises(subprocess.CalledProcessError) as caught:
        support.run_program(ir, tmp_path, "-xc", other)
    assert caught.value.stdout == "7"
    assert "the memory that '@scratch' points to, which has no shadow" in caught.value.stderr


def test_a_function_from_another_module_stops_the_program(tmp_path):
    source = """
    double square(double x) { return x * x; }
    double (*volatile chosen)(double) = square, (*elsewhere(void))(double);
    double f(double x) { return chosen(x); }
    int main(void) {
      __builtin_printf("%g", __enzyme_autodiff(f, 3.0));
      int fflush(void *); fflush(0);
      chosen = elsewhere();
      __enzyme_autodiff(f, 3.0);
    }"""
    ir = support.optimize(support.emit_ir(HEAD + source, "-O1"), "autodiff")
    other = tmp_path / "other.c"
    other.write_text("double id(double x) { return x; } void *elsewhere(void) { return id; }")
    with pytest.raises(subprocess.CalledProcessError) as caught:
        support.run_program(ir, tmp_path, "-xc", other)
    assert caught.value.stdout == "6"
    assert "the function that it calls is not in this module" in caught.value.stderr
