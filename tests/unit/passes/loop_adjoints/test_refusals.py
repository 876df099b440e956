"""What has no derivative is an error that names the instruction, its line and the reason."""

import subprocess

import pytest
import support

import pyopt

pytestmark = support.needs_clang

HEAD = """\
typedef unsigned long Bits; typedef struct { double a, b; } Two;
void *memcpy(void *, const void *, Bits), *malloc(Bits), *pool(void), *realloc(void *, Bits);
extern int enzyme_dup, enzyme_const, enzyme_out, enzyme_width, enzyme_strong_zero;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...), mystery(double), peek(void);
void touch(double *); __attribute__((const)) double pure(double); double shared, (*hook)(double);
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
        ("return mystery(*x);", "'mystery' has no body and no derivative rule"),
        ("return 2 * pure(*x);", "'pure' has no body and no derivative rule"),
        ("double t = *x; touch(&t); return t;", "can reach local memory, which is active"),
        ("shared = *x; return peek();", "can reach '@shared'"),
        ("return hook(*x);", "the function that it calls is not known"),
        ('double t = *x; __asm__("nop" : "+x"(t)); return t;', "inline assembly"),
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
        ("__atomic_fetch_add(x, x[1], 0); return *x;", "atomic"),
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


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("autodiff(f, enzyme_width, 2, p, p)", "the shadow for parameter 0 of 'f' is missing"),
        ("autodiff(f, enzyme_width, (int)x, p, p, x)", "followed by a constant from 1 to 256"),
        ("reverse(f, p, p, x, 1.0)", "the last argument must be the tape"),
        ("reverse(f, p, p, x, 1.0, 2.0, p)", "the adjoint of the result has 1 numbers, not 2"),
        ("autodiff(f, p, p, x, enzyme_strong_zero)", "'enzyme_strong_zero' is not supported"),
        ("autodiff(f, p, enzyme_const, x)", "the shadow for parameter 0 of 'f' is missing"),
        ("autodiff(f, p, p)", "the value for parameter 1 of 'f' is missing"),
        ("autodiff(f, p, p, x, x)", "too many arguments"),
        ("autodiff(f, p, p, 1)", "has type 'i32', not 'double'"),
        ("autodiff(f, enzyme_out, p, x)", "'enzyme_out' is for numbers"),
        ("autodiff(f, p, p, enzyme_dup, x, x)", "cannot receive a gradient"),
        ("autodiff(mystery, x)", "'mystery' has no body"),
        ("autodiff(p, x)", "must be a function"),
        ("autodiff(g, p, p, x)", "leads back to this call"),
        ("fwddiff(f, p, p, enzyme_out, x)", "'enzyme_out' is for reverse mode"),
        ("batch(f, p, p, x)", "'__enzyme_batch' is not supported"),
    ],
)
def test_requests(call, reason):
    found = refusal(
        "double f(double *p, double x) { return *p * x; } double area(Two t) { return t.a * t.b; }"
        "double __enzyme_batch(), __enzyme_reverse(void *, ...);"
        f"double g(double *p, double x) {{ return __enzyme_{call}; }}"
    )
    assert reason in found.message and found.location.line == LINE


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
