"""The derivative table, which serves both modes.

A rule has one formula for each operand: what is added to that operand's adjoint, given the adjoint
`g` of the result `r`. The operands are `a`, `b`, `c` and so on. Forward mode puts the operand's
tangent for `g`, and sums. `formulas.py` defines the notation.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import ConstantFloat, Function, Instruction, Value
from pyopt.ir.fold import uniform_lane
from pyopt.ir.opcodes import OPCODES
from pyopt.pass_api.definition import REGISTERED
from pyopt.passes.loop_adjoints.rules.formulas import OPERAND_NAMES, parse_formula


class Rule(NamedTuple):
    # None where an operand has no effect, or none but in steps.
    formulas: tuple[str | None, ...]
    # The result or its derivative can be infinite or NaN, even for harmless operands.
    is_singular: bool = False


_FIRST_IS_MAX = "a >= b or isnan(b)"
_FIRST_IS_MIN = "a < b or isnan(b)"


def _choice(condition: str) -> tuple[str, str]:
    return f"g if {condition} else 0", f"0 if {condition} else g"


# Each row has names of opcodes, of `llvm.NAME.*` and of libm's NAME, NAMEf and NAMEl.
_REGULAR: dict[str, tuple[str | None, ...]] = {
    "fadd": ("g", "g"),
    "fsub": ("g", "-g"),
    "fneg": ("-g",),
    "fmul": ("g * b", "g * a"),
    "fma fmuladd": ("g * b", "g * a", "g"),
    "fpext fptrunc canonicalize arithmetic.fence": ("g",),
    "ldexp scalbn scalbln": ("ldexp(g, b)",),
    "frexp": ("g if a == 0 else g * (r / a)",),
    "sin": ("g * cos(a)",),
    "cos": ("-g * sin(a)",),
    "atan": ("g / (1 + a * a)",),
    # 1 / cosh², which unlike 1 - r*r does not cancel for large arguments.
    "tanh": ("g * (squared(1 + fabs(r)) * exp(-2 * fabs(a)))",),
    "asinh": ("g / hypot(a, 1)",),
    "erf": ("g * (two_over_root_pi * exp(-a * a))",),
    "erfc": ("-g * (two_over_root_pi * exp(-a * a))",),
    "fabs": ("-g if a < 0 else g",),
    "copysign": ("(-g if a < 0 else g) * copysign(1, b)",),
    "fmax maxnum maximum maximumnum fmaximum fmaximum_num": _choice(_FIRST_IS_MAX),
    "fmin minnum minimum minimumnum fminimum fminimum_num": _choice(_FIRST_IS_MIN),
    "fdim": ("g if a > b else 0", "-g if a > b else 0"),
    "floor ceil trunc round roundeven rint nearbyint logb ilogb": (),
    "lround llround lrint llrint is.fpclass fptosi.sat fptoui.sat": (),
    "fcmp fptosi fptoui sitofp uitofp": (),
}
_SINGULAR: dict[str, tuple[str | None, ...]] = {
    "fdiv": ("g / b", "-g * (r / b)"),
    "frem fmod": ("g", "-g * round((a - r) / b)"),
    "remainder remquo": ("g", "-g * round((a - r) / b)"),
    "sqrt": ("0 if r == 0 else g * (0.5 / r)",),
    "cbrt": ("g / (3 * r * r)",),
    "hypot cabs": ("0 if r == 0 else g * (a / r)", "0 if r == 0 else g * (b / r)"),
    "exp": ("g * r",),
    "exp2": ("g * (r * log(2))",),
    "exp10": ("g * (r * log(10))",),
    "expm1": ("g * exp(a)",),
    "log": ("g / a",),
    "log2": ("g / (a * log(2))",),
    "log10": ("g / (a * log(10))",),
    "log1p": ("g / (1 + a)",),
    "pow": ("g * strong(b, pow(a, b - 1))", "0 if a == 0 else g * (r * log(a))"),
    "powi": ("0 if b == 0 else g * (b * powi(a, b - 1))",),
    "tan": ("g * (1 + r * r)",),
    "asin": ("g / sqrt((1 - a) * (1 + a))",),
    "acos": ("-g / sqrt((1 - a) * (1 + a))",),
    "atan2": ("g * (b / (a * a + b * b))", "-g * (a / (a * a + b * b))"),
    "sinh": ("g * cosh(a)",),
    "cosh": ("g * sinh(a)",),
    "acosh": ("g / (sqrt(a - 1) * sqrt(a + 1))",),
    "atanh": ("g / ((1 - a) * (1 + a))",),
    "lgamma lgamma_r lgammaf_r lgammal_r": ("g * digamma(a)",),
    "tgamma": ("g * (r * digamma(a))",),
}
BUILT_IN = {
    name: Rule(formulas, table is _SINGULAR)
    for table in (_REGULAR, _SINGULAR)
    for names, formulas in table.items()
    for name in names.split()
}
# 1/b needs no second division.
_RECIPROCAL = Rule((None, "-g * (r * r)"), is_singular=True)
# These are not functions of libm, so an external function of that name is someone else's.
_NOT_IN_LIBM = (
    *(name for name in OPCODES if name != "trunc"),
    "fmuladd",
    "powi",
    "minnum",
    "maxnum",
    "minimum",
    "maximum",
)
_ONE_MORE_OPERAND = (
    *("frexp", "ldexp", "scalbn", "scalbln", "copysign", "remquo"),
    *("lgamma_r", "lgammaf_r", "lgammal_r"),
)
_added: dict[str, Rule] = {}


def add_derivative(name: str, *formulas: str | None) -> None:
    """Tell `loop-adjoints` the derivative of the function `name`, with one formula a parameter.

        add_derivative("softplus", "g / (1 + exp(-a))")

    A parameter without a formula, or with None, gets no derivative. So with no formula at all,
    calls of the function are left alone. The rule is used even if the function has a body.
    """
    if not isinstance(name, str) or len(formulas) > len(OPERAND_NAMES):
        raise ValueError(f"a rule is a name and at most {len(OPERAND_NAMES)} formulas")
    for formula in formulas:
        if formula is not None and "g" not in parse_formula(formula).names:
            raise ValueError(f"the formula '{formula}' for '{name}' does not use 'g'")
    _added[name] = Rule(formulas, is_singular=True)
    REGISTERED.append(("derivative", name))


def added_rule(name: str) -> Rule | None:
    return _added.get(name)


def rule_for(instruction: Instruction) -> Rule | None:
    if not instruction.opcode.is_call:
        if instruction.opcode == "fdiv" and _is_one(instruction.operand(0)):
            return _RECIPROCAL
        return None if instruction.opcode == "trunc" else BUILT_IN.get(instruction.opcode)
    callee = instruction.called_function
    if callee is None:
        return None
    if rule := _added.get(callee.name) or _added.get(callee.intrinsic):
        return rule
    if callee.intrinsic == "llvm.frexp":
        # Only its exponent is used, once it is lowered.
        return Rule(())
    if callee.intrinsic:
        return BUILT_IN.get(callee.intrinsic.removeprefix("llvm."))
    name = callee.name.removeprefix("__").removesuffix("_finite")
    name = name if name in BUILT_IN or name[-1:] not in "fl" else name[:-1]
    if not is_defined_elsewhere(callee) or name not in BUILT_IN or name in _NOT_IN_LIBM:
        return None
    return BUILT_IN[name] if _is_like_libm(name, instruction) else None


def is_defined_elsewhere(function: Function) -> bool:
    """Only such a function can be the library's of the same name."""
    return function.is_declaration or function.linkage == "available_externally"


def _is_like_libm(name: str, call: Instruction) -> bool:
    """A function of the user's may share a name with libm's."""
    types, formulas = [each.type for each in call.arguments], BUILT_IN[name].formulas
    if not types or not types[0].is_float or len(types) < len(formulas):
        return False
    expected = max(len(formulas), 1) + (name in _ONE_MORE_OPERAND)
    is_uniform = all(each is types[0] is call.type for each in types[: len(formulas)])
    return is_uniform and len(types) == expected


def _is_one(value: Value) -> bool:
    lane = uniform_lane(value)
    return isinstance(lane, ConstantFloat) and lane.type.width <= 64 and lane.value == 1
