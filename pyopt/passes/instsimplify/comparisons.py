"""Comparisons whose answer is known, or is one of their inputs."""

from __future__ import annotations

from pyopt.analysis.value_ranges import range_of
from pyopt.ir import I1, PTR, Argument, Constant, ConstantFloat, Instruction, Value
from pyopt.ir.fold import has_undef, uniform_lane
from pyopt.ir.fold.aggregates import uniform_integer
from pyopt.ir.fold.environment import rounds_by_default
from pyopt.ir.fold.integers import ORDERS
from pyopt.ir.opcodes import swapped_predicate
from pyopt.passes.instsimplify.rules import RULES, operands_of, truth


def _constant_last(comparison: Instruction) -> tuple[str, Value, Value]:
    predicate, (a, b) = comparison.details.predicate, comparison.operands
    return (swapped_predicate(predicate), b, a) if isinstance(a, Constant) else (predicate, a, b)


@RULES.on("icmp")
def decided_by_bounds(comparison: Instruction) -> Value | None:
    """A comparison that gives one answer over the whole ranges of its operands."""
    predicate, (a, b) = comparison.details.predicate, comparison.operands
    holds = ORDERS[predicate[-2:]]
    if a is b:
        return truth(comparison.type, holds(0, 0))
    if not a.type.scalar.is_integer:
        return None
    left, right = range_of(a), range_of(b)
    if predicate in ("eq", "ne"):
        return None if left.may_equal(right) else truth(comparison.type, predicate == "ne")
    x, y = (left.signed, right.signed) if predicate[0] == "s" else (left.unsigned, right.unsigned)
    answer = holds(x[0], y[1])
    return truth(comparison.type, answer) if answer == holds(x[1], y[0]) else None


@RULES.on("icmp")
def compared_truth_value(comparison: Instruction) -> Value | None:
    """A test of `c`, `zext c` or `sext c` that is true exactly when `c` is."""
    predicate, x, given = _constant_last(comparison)
    constant = uniform_integer(given)
    if constant is None:
        return None
    when_true = -1
    if isinstance(x, Instruction) and x.opcode in ("zext", "sext"):
        when_true = 1 if x.opcode == "zext" else -1
        x = x.operand(0)
        # C widens a truth value in two steps.
        if x.type.scalar is not I1 and (inner := operands_of(x, "zext")):
            when_true, x = 1, inner[0]
    if x.type.scalar is not I1:
        return None
    holds, against = ORDERS[predicate[-2:]], constant.signed
    if predicate[0] != "s":
        when_true, against = when_true % (1 << constant.type.width), constant.value
    is_same = holds(when_true, against) and not holds(0, against)
    return x if is_same and not has_undef(x) else None


@RULES.on("icmp")
def never_null(comparison: Instruction) -> Value | None:
    """A comparison of an alloca, or of a `nonnull` argument, with null."""
    predicate, pointer, other = _constant_last(comparison)
    if pointer.type is not PTR or not (isinstance(other, Constant) and other.is_zero):
        return None
    if isinstance(pointer, Instruction) and pointer.opcode == "alloca":
        is_known = "null_pointer_is_valid" not in comparison.function.attributes
    else:
        is_known = isinstance(pointer, Argument) and "nonnull" in pointer.attributes
    return truth(I1, ORDERS[predicate[-2:]](1, 0)) if is_known and predicate[0] != "s" else None


# What comparing a float with itself gives, where that is the same for a NaN and a number.
_WITH_ITSELF = {"ueq": True, "uge": True, "ule": True, "one": False, "ogt": False, "olt": False}


@RULES.on("fcmp")
def decided_float_comparison(comparison: Instruction) -> Value | None:
    predicate, x, given = _constant_last(comparison)
    constant, answer = uniform_lane(given), None
    if predicate in ("true", "false"):
        answer = predicate == "true"
    elif x is given:
        answer = _WITH_ITSELF.get(predicate)
    elif isinstance(constant, ConstantFloat) and constant.type.width <= 64:
        answer = predicate[0] == "u" if constant.value != constant.value else None
    if answer is None or not rounds_by_default(comparison.function):
        return None
    return truth(comparison.type, answer)
