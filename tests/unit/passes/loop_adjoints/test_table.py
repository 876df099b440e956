"""Every row of the derivative table against mpmath, over the whole range of float and double."""

import ctypes
import math
import random

import llvmlite.binding as llvm
import mpmath
import pytest
import support
from mpmath import mp, mpf

from pyopt.ir.opcodes import OPCODES
from pyopt.passes.loop_adjoints.rules.table import BUILT_IN

# The C type, libm's suffix, the bits of precision and the largest exponent.
WIDTHS = {
    "float": (ctypes.c_float, "f", 24, 127),
    "double": (ctypes.c_double, "", 53, 1023),
}
SAMPLES = 150


def first_wins(is_first):
    return [lambda a, b: int(is_first(a, b)), lambda a, b: int(not is_first(a, b))]


# The exact slope by each operand. An operand named `k` is an integer.
SLOPES = {
    "fadd": [lambda a, b: 1, lambda a, b: 1],
    "fsub": [lambda a, b: 1, lambda a, b: -1],
    "fneg": [lambda a: -1],
    "fmul": [lambda a, b: b, lambda a, b: a],
    "fdiv": [lambda a, b: 1 / b, lambda a, b: -a / b**2],
    "fma": [lambda a, b, c: b, lambda a, b, c: a, lambda a, b, c: 1],
    "llvm.canonicalize": [lambda a: 1],
    "ldexp": [lambda a, k: 2**k],
    "sin": [mp.cos],
    "cos": [lambda a: -mp.sin(a)],
    "tan": [lambda a: mp.sec(a) ** 2],
    "asin": [lambda a: 1 / mp.sqrt(1 - a**2)],
    "acos": [lambda a: -1 / mp.sqrt(1 - a**2)],
    "atan": [lambda a: 1 / (1 + a**2)],
    "atan2": [lambda a, b: b / (a**2 + b**2), lambda a, b: -a / (a**2 + b**2)],
    "sinh": [mp.cosh],
    "cosh": [mp.sinh],
    "tanh": [lambda a: mp.sech(a) ** 2],
    "asinh": [lambda a: 1 / mp.sqrt(a**2 + 1)],
    "acosh": [lambda a: 1 / mp.sqrt(a**2 - 1)],
    "atanh": [lambda a: 1 / (1 - a**2)],
    "erf": [lambda a: 2 / mp.sqrt(mp.pi) * mp.exp(-(a**2))],
    "erfc": [lambda a: -2 / mp.sqrt(mp.pi) * mp.exp(-(a**2))],
    "lgamma": [mp.digamma],
    "tgamma": [lambda a: mp.gamma(a) * mp.digamma(a)],
    "fabs": [mp.sign],
    "copysign": [lambda a, b: mp.sign(a * b), lambda a, b: 0],
    "fmax": first_wins(lambda a, b: a >= b),
    "fmin": first_wins(lambda a, b: a < b),
    "fdim": [lambda a, b: int(a > b), lambda a, b: -int(a > b)],
    "floor": [lambda a: 0],
    "fmod": [lambda a, b: 1, lambda a, b: -int(a / b)],
    "remainder": [lambda a, b: 1, lambda a, b: -mp.nint(a / b)],
    "sqrt": [lambda a: 1 / (2 * mp.sqrt(a))],
    "cbrt": [lambda a: 1 / (3 * mp.cbrt(a**2))],
    "hypot": [lambda a, b: a / mp.hypot(a, b), lambda a, b: b / mp.hypot(a, b)],
    "exp": [mp.exp],
    "exp2": [lambda a: 2**a * mp.ln2],
    "exp10": [lambda a: 10**a * mp.ln10],
    "expm1": [mp.exp],
    "log": [lambda a: 1 / a],
    "log2": [lambda a: 1 / (a * mp.ln2)],
    "log10": [lambda a: 1 / (a * mp.ln10)],
    "log1p": [lambda a: 1 / (1 + a)],
    "pow": [lambda a, b: b * a ** (b - 1), lambda a, b: a**b * mp.log(a)],
    "llvm.powi": [lambda a, k: k * a ** (k - 1)],
    "frexp": [lambda a, out: mpf(2) ** -mp.frexp(a)[1]],
}
LAST_OPERAND = {"ldexp": "i32", "llvm.powi": "i32", "frexp": "ptr"}

# `llvm.powi` becomes a call of the compiler's runtime, which the JIT does not link.
POWI = {
    name: ctypes.CFUNCTYPE(number, number, ctypes.c_int)(lambda a, k: float(mpf(a) ** k))
    for name, number in (("__powisf2", ctypes.c_float), ("__powidf2", ctypes.c_double))
}
for name, callback in POWI.items():
    llvm.add_symbol(name, ctypes.cast(callback, ctypes.c_void_p).value)


def test_every_row_is_tested():
    tested = {BUILT_IN[name.removeprefix("llvm.")].formulas for name in SLOPES}
    assert [name for name, rule in BUILT_IN.items() if rule.formulas not in tested] == []


def module_for(name, type, index, types):
    """`f` stores the operation's result, so that its shadow can carry any seed."""
    listed = ", ".join(f"{each} %x{n}" for n, each in enumerate(types))
    if name in OPCODES:
        declaration, operation = "", f"{name} {type} " + ", ".join(["%x0", "%x1"][: len(types)])
    else:
        callee = name + WIDTHS[type][1]
        if name.startswith("llvm."):
            callee = f"{name}.f{32 if type == 'float' else 64}" + (".i32" if "i32" in types else "")
        declaration = f"declare {type} @{callee}({', '.join(types)})"
        operation = f"call {type} @{callee}({listed})"
    options = f"func=f;wrt=out+x{index}"
    return support.optimize(
        f"""{declaration}
        define void @f(ptr %out, {listed}) {{
          %r = {operation}
          store {type} %r, ptr %out
          ret void
        }}""",
        f"autodiff<{options}>,autodiff<{options};forward>",
    )


def draw(rng, kind, number, limit):
    if kind == "i32":
        return rng.randint(-9, 9)
    if kind == "ptr":
        return ctypes.pointer(ctypes.c_int())
    exponent = rng.choice([rng.randint(1 - limit, limit - 1), rng.randint(-2, limit.bit_length())])
    return number(math.ldexp(rng.choice([-1, 1]) * rng.uniform(1, 2), exponent)).value


def exact_slope(name, index, operands):
    """None where it is complex, at a pole, or so far out of range that mpmath would take long."""
    exact = [mpf(each) if isinstance(each, int | float) else each for each in operands]
    if name in ("tanh", "erf", "erfc", "expm1") and abs(exact[0]) > 1e4:
        return None
    try:
        slope = SLOPES[name][index](*exact)
    except ValueError:
        return None
    return None if isinstance(slope, mpmath.mpc) else mpf(slope)


@pytest.mark.parametrize("type", WIDTHS)
@pytest.mark.parametrize(
    ("name", "index"), [(name, index) for name in SLOPES for index in range(len(SLOPES[name]))]
)
def test_a_row_over_the_whole_range(name, index, type):
    number, _, bits, limit = WIDTHS[type]
    types = [type] * len(SLOPES[name]) + ([LAST_OPERAND[name]] if name in LAST_OPERAND else [])
    c_types = [{type: number, "i32": ctypes.c_int, "ptr": ctypes.c_void_p}[each] for each in types]
    text, places = module_for(name, type, index, types), [ctypes.POINTER(number)] * 2
    reverse = support.jit(text, "f.grad", number, *places, *c_types)
    forward = support.jit(text, "f.fwd", None, *places, *c_types[:index], number, *c_types[index:])

    def in_range(value):
        return math.ldexp(1, 8 - limit) < abs(value) < math.ldexp(1, limit - 8)

    rng, checked = random.Random(f"{name} {type}"), 0
    for _ in range(SAMPLES):
        operands = [draw(rng, each, number, limit) for each in types]
        result = number()
        reverse(result, number(0), *operands)
        if not in_range(result.value):
            continue
        with mp.workprec(200):
            slope = exact_slope(name, index, operands)
        if slope is None:
            continue
        # Beside 1, the seeds that an outer logarithm and an inner exponential would give.
        has_log_scale = name not in ("tanh", "erf", "expm1", "fmod", "remainder", "hypot")
        adjoints = [1, number(1 / result.value).value] if has_log_scale else [1]
        tangents = [1, operands[index]] if has_log_scale else [1]
        found = [(g, reverse(result, number(g), *operands)) for g in adjoints]
        for g in tangents:
            tangent = number()
            forward(result, tangent, *operands[: index + 1], g, *operands[index + 1 :])
            found.append((g, tangent.value))
        for g, got in found:
            if in_range(slope * g) or slope == 0:
                # Rounding an exponent costs as many ulps as the exponent is large.
                assert got == pytest.approx(
                    float(slope * g), rel=limit * 2.0 ** (4 - bits), abs=0
                ), (
                    operands,
                    g,
                )
                checked += 1
    assert checked >= 10
