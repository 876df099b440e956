"""The derivative table, which serves both modes.

A rule has one formula for each operand: what is added to that operand's adjoint, given the adjoint
`g` of the result `r`. The operands are `a`, `b`, `c` and so on. Forward mode puts the operand's
tangent for `g`, and sums. `formulas.py` defines the notation.

The order of the factors matters. In `log(1 / b)` with a huge `b`, the slope of the division
underflows, but `g` is huge, and their product is an ordinary number. So a formula applies `g`
before the factor that would take it out of range.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import ConstantFloat, Function, Instruction, Value
from pyopt.ir.fold import uniform_lane
from pyopt.ir.opcodes import OPCODES
from pyopt.pass_api.definition import REGISTERED
from pyopt.passes.loop_adjoints.rules.barriers import WITH_VALUE, is_barrier
from pyopt.passes.loop_adjoints.rules.formulas import OPERAND_NAMES, parse_formula


class Rule(NamedTuple):
    """The derivative of one operation by each of its operands."""

    # None where an operand has no effect, or none but in steps.
    formulas: tuple[str | None, ...]
    # The result or its derivative can be infinite or NaN, even for harmless operands.
    is_singular: bool = False
    # The result can be finite where an operand is infinite.
    can_saturate: bool = False

    @property
    def is_choice(self) -> bool:
        """Whether it returns one of its operands and drops the other, as `fmin` does."""
        return self.formulas in (_choice(_FIRST_IS_MAX), _choice(_FIRST_IS_MIN))


_FIRST_IS_MAX = "a >= b or isnan(b)"
_FIRST_IS_MIN = "a < b or isnan(b)"
_BY_EXPONENT = "0 if a == 0 else (g * r) * log(a)"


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
    "atan": ("over_square_sum(g, 1, a, 1)",),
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
    "fdiv": ("g / b", "-(g / b) * r"),
    "frem fmod": ("g", "-g * round((a - r) / b)"),
    "remainder remquo": ("g", "-g * round((a - r) / b)"),
    "sqrt": ("0 if r == 0 else g * (0.5 / r)",),
    "cbrt": ("g / (3 * r * r)",),
    "hypot cabs": ("0 if r == 0 else g * (a / r)", "0 if r == 0 else g * (b / r)"),
    "exp": ("g * r",),
    "exp2": ("(g * r) * log(2)",),
    "exp10": ("(g * r) * log(10)",),
    "expm1": ("g * exp(a)",),
    "log": ("g / a",),
    "log2": ("(g / a) * (1 / log(2))",),
    "log10": ("(g / a) * (1 / log(10))",),
    "log1p": ("g / (1 + a)",),
    "pow": ("power_slope(g, a, b, r, pow(a, b - 1))", _BY_EXPONENT),
    "powi": ("0 if b == 0 else power_slope(g, a, b, r, powi(a, b - 1))",),
    "tan": ("g * (1 + r * r)",),
    "asin": ("g / sqrt((1 - a) * (1 + a))",),
    "acos": ("-g / sqrt((1 - a) * (1 + a))",),
    "atan2": ("over_square_sum(g, b, a, b)", "-over_square_sum(g, a, a, b)"),
    "sinh": ("g * cosh(a)",),
    "cosh": ("g * sinh(a)",),
    "acosh": ("g / (sqrt(a - 1) * sqrt(a + 1))",),
    "atanh": ("g / ((1 - a) * (1 + a))",),
    "lgamma lgamma_r lgammaf_r lgammal_r": ("g * digamma(a)",),
    "tgamma": ("(g * r) * digamma(a)",),
}
_SATURATING = (
    *("fdiv", "exp", "exp2", "exp10", "expm1", "pow", "powi"),
    *("atan", "atan2", "tanh", "erf", "erfc"),
)
BUILT_IN = {
    name: Rule(formulas, table is _SINGULAR, name in _SATURATING)
    for table in (_REGULAR, _SINGULAR)
    for names, formulas in table.items()
    for name in names.split()
}
# 1/b needs no second division.
_RECIPROCAL = Rule((None, "-(g * r) * r"), is_singular=True, can_saturate=True)
# With an exponent of 1 or more, the slope leaves the range only where the power does.
_GROWING_POWER = Rule(("g * (b * pow(a, b - 1))",), is_singular=True)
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
# The string attribute of a function that has the derivative of the libm function that it names.
ACTS_LIKE = "enzyme_math"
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
    _added[name] = Rule(formulas, is_singular=True, can_saturate=True)
    REGISTERED.append(("derivative", name))


def added_rule(name: str) -> Rule | None:
    return _added.get(name)


def rule_for(instruction: Instruction) -> Rule | None:
    rule = _rule_by_name(instruction)
    if rule is BUILT_IN["fdiv"] and _number(instruction.operand(0)) == 1:
        return _RECIPROCAL
    if rule is BUILT_IN["pow"] and (_number(instruction.operand(1)) or 0) >= 1:
        return _GROWING_POWER
    return rule


def _rule_by_name(instruction: Instruction) -> Rule | None:
    if not instruction.opcode.is_call:
        # The opcode `trunc` has nothing to do with libm's function of that name.
        return None if instruction.opcode == "trunc" else BUILT_IN.get(instruction.opcode)
    callee = instruction.called_function
    if callee is None:
        return None
    if rule := _added.get(callee.name) or _added.get(callee.intrinsic):
        return rule
    if is_barrier(instruction, WITH_VALUE):
        return Rule(("g", None))
    if callee.intrinsic == "llvm.frexp":
        # Only its exponent is used, once it is lowered.
        return Rule(())
    if callee.intrinsic:
        return BUILT_IN.get(callee.intrinsic.removeprefix("llvm."))
    name = callee.attributes.get_string(ACTS_LIKE)
    if name is None and is_defined_elsewhere(callee):
        name = callee.name
    return None if name is None else _libm_rule(name, instruction)


def _libm_rule(name: str, call: Instruction) -> Rule | None:
    name = name.removeprefix("__").removesuffix("_finite")
    if name not in BUILT_IN and name.endswith(("f", "l")):
        name = name[:-1]
    if name in BUILT_IN and name not in _NOT_IN_LIBM and _is_like_libm(name, call):
        return BUILT_IN[name]
    return None


def is_defined_elsewhere(function: Function) -> bool:
    """Only such a function can be the library's of the same name."""
    return function.is_declaration or function.linkage == "available_externally"


def _is_like_libm(name: str, call: Instruction) -> bool:
    """A function of the user's may share a name with libm's."""
    types, formulas = [each.type for each in call.arguments], BUILT_IN[name].formulas
    if not types or not types[0].is_float or len(types) < len(formulas):
        return False
    expected = max(len(formulas), 1)
    if name in _ONE_MORE_OPERAND:
        expected += 1
    is_uniform = all(each is types[0] is call.type for each in types[: len(formulas)])
    return is_uniform and len(types) == expected


def _number(value: Value) -> float | None:
    """The constant that is in every lane, if there is one."""
    lane = uniform_lane(value)
    return lane.value if isinstance(lane, ConstantFloat) and lane.type.width <= 64 else None
