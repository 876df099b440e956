"""Generated derivatives, run through llvmlite's JIT."""

import math
from ctypes import POINTER, Structure, c_double, c_int64

import pytest
import support

import pyopt
from pyopt.passes.loop_adjoints import add_derivative
from pyopt.passes.loop_adjoints.rules import table as rules

POINTS = POINTER(c_double)


class Pair(Structure):
    _fields_ = (("first", c_double), ("second", c_double))


def derived(text, name="f"):
    return support.optimize(text, f"autodiff<func={name}>,autodiff<func={name};forward>")


def scalar(text, name, count=1, result=c_double):
    return support.jit(text, name, result, *[c_double] * count)


def repeat_while(start):
    return f"""
    define double @f(double %x) {{
    entry:
      %r = alloca double
      store double {start}, ptr %r
      br label %body
    body:
      %i = phi i32 [ 0, %entry ], [ %next, %body ]
      %old = load double, ptr %r
      %new = fmul double %old, %x
      store double %new, ptr %r
      %next = add i32 %i, 1
      %again = icmp slt i32 %next, 2
      br i1 %again, label %body, label %done
    done:
      %result = load double, ptr %r
      ret double %result
    }}"""


@pytest.mark.parametrize(("start", "expected"), [("%x", [12, 27]), ("1.0", [4, 6])])
def test_the_repeat_while_loop_that_swift_got_wrong(start, expected):
    gradient = scalar(derived(repeat_while(start)), "f.grad")
    assert [gradient(2), gradient(3)] == expected


def binary(name):
    call = f"call double @{name}(double %a, double %b)"
    return derived(f"""
    declare double @{name}(double, double)
    define double @f(double %a, double %b) {{
      %r = {f"{name} double %a, %b" if name in pyopt.ir.opcodes.OPCODES else call}
      ret double %r
    }}""")


def unary(name):
    return derived(f"""
    declare double @{name}(double)
    define double @f(double %a) {{
      %r = call double @{name}(double %a)
      ret double %r
    }}""")


def difference(function, at, step=1e-6):
    return (function(at + step) - function(at - step)) / (2 * step)


@pytest.mark.parametrize(
    "name",
    [
        *("sqrt", "cbrt", "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "sin"),
        *("cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
        *("erf", "erfc", "lgamma", "tgamma", "fabs", "floor", "llvm.sqrt.f64", "llvm.rint.f64"),
    ],
)
def test_rules_of_one_operand(name):
    text, at = unary(name), 1.7 if name == "acosh" else 0.7
    gradient = scalar(text, "f.grad")(at)
    assert gradient == pytest.approx(difference(scalar(text, "f"), at), rel=1e-7)
    assert scalar(text, "f.fwd", 2)(at, 2) == pytest.approx(2 * gradient, rel=1e-15)


def gradient_of(text, a, b):
    found = scalar(text, "f.grad", 2, Pair)(a, b)
    return found.first, found.second


@pytest.mark.parametrize(
    "name",
    [
        *("fadd", "fsub", "fmul", "fdiv", "frem", "fmod", "remainder", "hypot", "pow", "atan2"),
        *("copysign", "fmin", "fmax", "fdim", "llvm.minimum.f64", "llvm.maxnum.f64"),
    ],
)
def test_rules_of_two_operands(name):
    text, a, b = binary(name), 2.3, -0.6
    f, gradient = scalar(text, "f", 2), gradient_of(text, a, b)
    expected = difference(lambda x: f(x, b), a), difference(lambda x: f(a, x), b)
    assert gradient == pytest.approx(expected, rel=1e-7)
    assert scalar(text, "f.fwd", 4)(a, 1, b, 3) == pytest.approx(gradient[0] + 3 * gradient[1])


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("fmax", 1, 1, (1, 0)),
        ("fmin", 1, 1, (0, 1)),
        ("fmax", math.nan, 1, (0, 1)),
        ("fmin", 1, math.nan, (1, 0)),
        ("hypot", 0, 0, (0, 0)),
        ("pow", 0, 0, (0, 0)),
        ("pow", 0, 2, (0, 0)),
        ("pow", 0, 1, (1, 0)),
    ],
)
def test_ties_and_zeros(name, a, b, expected):
    assert gradient_of(binary(name), a, b) == expected


@pytest.mark.parametrize(
    ("name", "at", "expected"),
    [("sqrt", 0, 0), ("fabs", 0, 1), ("tanh", 30, math.cosh(30) ** -2), ("tanh", -999, 0)],
)
def test_kinks_and_tails(name, at, expected):
    assert scalar(unary(name), "f.grad")(at) == pytest.approx(expected, rel=1e-14, abs=0)


def test_a_discarded_infinity_does_not_spread():
    text = derived("""
    declare double @log(double)
    define double @f(double %a) {
      %l = call fast double @log(double %a)
      %p = fmul fast double %l, %a
      %positive = fcmp ogt double %a, 0.0
      %r = select i1 %positive, double %p, double 0.0
      ret double %r
    }""")
    assert scalar(text, "f.grad")(0) == 0 == scalar(text, "f.fwd", 2)(0, 1)


def test_a_second_derivative_where_an_adjoint_is_zero():
    """The guard against 0 * inf must not hide how fast the 0 changes."""
    text = """
    declare double @log(double)
    define double @f(double %a) {
      %l = call double @log(double %a)
      %r = fmul double %l, %l
      ret double %r
    }"""
    assert scalar(derived(derived(text), "f.grad"), "f.grad.fwd", 2)(1, 1) == 2


def test_a_poison_lane_stays_out_of_the_gradient():
    text = derived("""
    define double @f(double %a, double %b) {
      %half = insertelement <2 x double> poison, double %a, i32 0
      %v = insertelement <2 x double> %half, double %b, i32 1
      %high = shufflevector <2 x double> %v, <2 x double> poison, <2 x i32> <i32 1, i32 poison>
      %p = fmul <2 x double> %v, %high
      %r = extractelement <2 x double> %p, i32 0
      ret double %r
    }""")
    assert gradient_of(text, 3, 5) == (5, 3)


IN_PLACE = """
declare double @sin(double)
define double @f(ptr %x, i64 %n, double %t) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %here = getelementptr double, ptr %x, i64 %i
  %before = getelementptr double, ptr %here, i64 -1
  %a = load double, ptr %here
  %b = load double, ptr %before
  %p = fmul double %a, %b
  %q = fadd double %p, %t
  %s = call double @sin(double %q)
  store double %s, ptr %here
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret double %s
}"""


def test_an_array_overwritten_in_place():
    text, size = derived(IN_PLACE), 5
    f = support.jit(text, "f", c_double, POINTS, c_int64, c_double)
    reverse = support.jit(text, "f.grad", c_double, POINTS, POINTS, c_int64, c_double)
    forward = support.jit(text, "f.fwd", c_double, POINTS, POINTS, c_int64, c_double, c_double)

    def array(base, index=0, shift=0):
        return (c_double * size)(*(base * (1 + k / 9) + shift * (k == index) for k in range(size)))

    by_x = array(0)
    by_t = reverse(array(1), by_x, size, 0.3)
    assert by_t == pytest.approx(difference(lambda t: f(array(1), size, t), 0.3), rel=1e-6)
    for i in range(size):
        expected = difference(lambda shift, i=i: f(array(1, i, shift), size, 0.3), 0)
        assert by_x[i] == pytest.approx(expected, rel=1e-6)
        assert by_x[i] == pytest.approx(forward(array(1), array(0, i, 1), size, 0.3, 0), rel=1e-13)


@pytest.mark.parametrize("wrt", ["t", "2"])
def test_wrt_picks_parameters(wrt):
    reading = IN_PLACE.replace("store double %s, ptr %here", "")
    text = support.optimize(reading, f"loop-adjoints<func=f;wrt={wrt}>")
    gradient = support.jit(text, "f.grad", c_double, POINTS, c_int64, c_double)
    assert gradient((c_double * 2)(2, 3), 2, 1) == pytest.approx(math.cos(7))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("func=ff", "no definition of 'ff'.*did you mean 'f'"),
        ("func=f;wrt=y", "no parameter 'y'; it has x, n, t"),
        ("func=f;wrt=x,n", "'n' of 'f' has type 'i64'"),
        ("wrt=x", "need 'func=NAME'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pyopt.PyoptError, match=message):
        support.optimize(IN_PLACE, f"loop-adjoints<{options}>")


def test_the_original_stays_as_it_was():
    module = pyopt.parse(repeat_while("%x"))
    before = str(module.functions[0])
    pyopt.run_passes(module, "loop-adjoints<func=f>")
    assert [each.name for each in module.functions if "pyopt" not in each.name][:2] == [
        "f",
        "f.grad",
    ]
    assert str(module.functions[0]) == before


@pytest.fixture
def own_rules(monkeypatch):
    monkeypatch.setattr(rules, "_added", {})


def test_a_rule_for_an_external_function(own_rules):
    with pytest.raises(pyopt.PyoptError, match="'j0' has no body and no derivative rule"):
        unary("j0")
    add_derivative("j0", "-g * j1(a)")
    text = unary("j0")
    assert scalar(text, "f.grad")(0.7) == pytest.approx(difference(scalar(text, "f"), 0.7))


@pytest.mark.parametrize("formula", ["g *", "g * x", "cos(a)", "g ** 2", "g * a.b", "g * 'a'"])
def test_a_bad_formula(formula, own_rules):
    with pytest.raises(ValueError, match="formula"):
        add_derivative("j0", formula)


@pytest.mark.parametrize("formula", ["g * b", "g * cos(a, a)", "g if a else 0"])
def test_a_rule_that_does_not_fit(formula, own_rules):
    add_derivative("j0", formula)
    with pytest.raises(pyopt.PyoptError, match=r"cannot differentiate .*@j0"):
        unary("j0")


def test_masked_lanes():
    text = derived("""
    declare <2 x double> @llvm.masked.load.v2f64.p0(ptr, i32, <2 x i1>, <2 x double>)
    declare double @llvm.vector.reduce.fmul.v2f64(double, <2 x double>)
    define double @f(ptr %x, i64 %n) {
      %on = icmp ugt i64 %n, 1
      %mask = insertelement <2 x i1> <i1 true, i1 true>, i1 %on, i32 1
      %v = call <2 x double> @llvm.masked.load.v2f64.p0(
          ptr %x, i32 8, <2 x i1> %mask, <2 x double> <double 7.0, double 7.0>)
      %r = call double @llvm.vector.reduce.fmul.v2f64(double 1.0, <2 x double> %v)
      ret double %r
    }""")
    for count, expected in ((1, [7, 0]), (2, [3, 0])):
        shadow = (c_double * 2)()
        gradient = support.jit(text, "f.grad", None, POINTS, POINTS, c_int64)
        gradient((c_double * 2)(0, 3), shadow, count)
        assert list(shadow) == expected


def test_a_global_with_a_shadow_of_the_users():
    text = """
    @w = global double 3.0, !enzyme_shadow !0
    @dw = global double 100.0
    declare double @__enzyme_autodiff(...)
    define double @f(double %x) {
      %w = load double, ptr @w
      %r = fmul double %w, %x
      ret double %r
    }
    define double @by_w(double %x) {
      call double (...) @__enzyme_autodiff(ptr @f, double %x)
      %dw = load double, ptr @dw
      ret double %dw
    }
    !0 = !{ptr @dw}"""
    assert scalar(support.optimize(text, "autodiff"), "by_w")(5) == 105


@pytest.mark.parametrize("bound", [0, -1])
def test_a_step_size_is_trusted_only_where_its_divisor_is_not_zero(bound):
    text = support.optimize(
        f"""
    define double @f(double %x, i64 %n) {{
    entry:
      %count = sitofp i64 %n to double
      %step = fdiv double 1.0, %count
      %runs = icmp sgt i64 %n, {bound}
      br i1 %runs, label %run, label %skip
    run:
      %p = fmul double %x, %step
      %r = fmul double %p, %x
      ret double %r
    skip:
      ret double %x
    }}""",
        "autodiff<func=f>",
    )
    gradient = support.jit(text, "f.grad", c_double, c_double, c_int64)
    assert (gradient(1, 4), gradient(1, -1)) == (0.5, 1)
    assert ("fcmp une" in text) == (bound < 0)
