"""Identities of integer and floating-point arithmetic."""

from __future__ import annotations

import pyopt.match as m
from pyopt.analysis.value_ranges import filled, range_of
from pyopt.ir import Constant, ConstantFloat, Instruction, Poison, Value, zero
from pyopt.ir.fold import has_undef, uniform_lane
from pyopt.ir.fold.aggregates import uniform_integer
from pyopt.ir.fold.environment import keeps_denormals, rounds_by_default
from pyopt.passes.instsimplify.rules import RULES, integer, operands_of

_UNDONE_SUM = m.sub("a", m.sub("a", "x")) | m.sub(m.add("x", "b"), "b")
_DOUBLE_NEGATION = m.fneg(m.fneg("x"))


def _captured_x(pattern: m.Pattern, value: Value) -> Value | None:
    """What the pattern captures as "x", unless that holds undef, which may differ at each use."""
    found = pattern.match(value)
    return None if found is None or has_undef(found["x"]) else found["x"]


def _constant_last(instruction: Instruction) -> tuple[Value, Value]:
    a, b = instruction.operands
    return (b, a) if isinstance(a, Constant) and instruction.opcode.is_commutative else (a, b)


@RULES.on("add", "sub", "mul", "and", "or", "xor")
def neutral_or_absorbing(instruction: Instruction) -> Value | None:
    """x + 0, x * 1, x * 0, x & -1, x | -1, and a mask that keeps every bit that x can have."""
    x, given = _constant_last(instruction)
    opcode, constant = instruction.opcode, uniform_integer(given)
    if constant is None or has_undef(x):
        return None
    if constant.value == 0:
        return given if opcode in ("mul", "and") else x
    if opcode == "and":
        return x if filled(range_of(x).unsigned[1]) & ~constant.value == 0 else None
    if opcode == "or":
        return given if constant.signed == -1 else None
    return x if opcode == "mul" and constant.value == 1 else None


@RULES.on("sub", "and", "or", "xor", "udiv", "sdiv", "urem", "srem")
def same_operands(instruction: Instruction) -> Value | None:
    """x - x, x & x, x / x and the like."""
    a, b = instruction.operands
    if a is not b or isinstance(a, Constant):
        return None
    if instruction.opcode in ("and", "or"):
        return a
    return integer(a.type, 1 if instruction.opcode in ("udiv", "sdiv") else 0)


@RULES.on("add", "and", "or", "xor")
def related_operands(instruction: Instruction) -> Value | None:
    """(a - x) + x, (a ^ x) ^ x, (a | x) & x, (a & x) & x, ~x & x and their duals."""
    opcode, (a, b) = instruction.opcode, instruction.operands
    for inner, x in ((a, b), (b, a)):
        if not isinstance(inner, Instruction) or not inner.opcode.is_binary:
            continue
        left, right = inner.operands
        if x is not left and x is not right:
            continue
        other = right if x is left else left
        if has_undef(other) or has_undef(x):
            continue
        if inner.opcode == "xor":
            if opcode == "xor":
                return other
            if (mask := uniform_integer(other)) is not None and mask.signed == -1:
                return integer(x.type, 0 if opcode == "and" else -1)
        elif opcode == "add":
            if inner.opcode == "sub" and x is right:
                return left
        elif opcode != "xor" and inner.opcode in ("and", "or"):
            return inner if inner.opcode is opcode else x
    return None


@RULES.on("sub")
def undone_sum(instruction: Instruction) -> Value | None:
    return _captured_x(_UNDONE_SUM, instruction)


# The shifts that another shift undoes, and the flag that says no bit was lost.
_UNDOES = {
    "lshr": [("shl", "nuw")],
    "ashr": [("shl", "nsw")],
    "shl": [("lshr", "exact"), ("ashr", "exact")],
}


@RULES.on("shl", "lshr", "ashr")
def idle_shift(instruction: Instruction) -> Value | None:
    """A shift of zero, by zero, by the width or more, or that undoes one that lost no bit."""
    opcode, (x, amount) = instruction.opcode, instruction.operands
    if (shifted := uniform_integer(x)) is not None:
        return x if shifted.value == 0 or (opcode == "ashr" and shifted.signed == -1) else None
    if (count := uniform_integer(amount)) is not None:
        if count.value >= count.type.width:
            return Poison(x.type)
        if count.value == 0:
            return None if has_undef(x) else x
        if opcode == "lshr" and range_of(x).unsigned[1] >> count.value == 0:
            return zero(x.type)
    for inverse, flag in _UNDOES[opcode]:
        inner = operands_of(x, inverse, flag)
        if inner and inner[1] is amount and not has_undef(inner[0]):
            return inner[0]
    return None


@RULES.on("udiv", "sdiv", "urem", "srem")
def idle_division(instruction: Instruction) -> Value | None:
    """0 / y, x / 1, x % 1, (x * y) / y without overflow, and x / y for x < y."""
    opcode, (x, y) = instruction.opcode, instruction.operands
    is_quotient, is_signed = opcode.endswith("div"), opcode[0] == "s"
    divisor, nothing = uniform_integer(y), zero(x.type)
    if has_undef(x) or (isinstance(y, Constant) and (divisor is None or divisor.value == 0)):
        return None
    if isinstance(x, Constant) and x.is_zero:
        return nothing
    if divisor is not None:
        if divisor.value == 1:
            return x if is_quotient else nothing
        if opcode == "srem" and divisor.signed == -1:
            return nothing
        if range_of(x).unsigned[1] < (divisor.signed if is_signed else divisor.value):
            return nothing if is_quotient else x
    factor = _captured_x(m.mul("x", y, flags="nsw" if is_signed else "nuw"), x)
    if factor is None:
        return None
    return factor if is_quotient else nothing


@RULES.on("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax")
def extreme_of_equals(call: Instruction) -> Value | None:
    """min(x, x) and max(x, x)."""
    arguments, details = call.arguments, call.details
    if call.opcode != "call" or details.bundles or details.tail == "musttail":
        return None
    is_same = len(arguments) == 2 and arguments[0] is arguments[1]
    x = arguments[0] if is_same else None
    return x if x is not None and x.type is call.type and not has_undef(x) else None


def has_plain_floats(instruction: Instruction) -> bool:
    function = instruction.function
    return rounds_by_default(function) and keeps_denormals(function)


@RULES.on("fadd", "fsub", "fmul", "fdiv")
def neutral_float(instruction: Instruction) -> Value | None:
    """x + -0.0, x - 0.0, x * 1.0 and x / 1.0. The other zero needs `nsz`; x * 0.0 also `nnan`."""
    x, given = _constant_last(instruction)
    constant = uniform_lane(given)
    if not isinstance(constant, ConstantFloat) or constant.type.width > 64 or has_undef(x):
        return None
    if constant.value not in (0, 1) or not has_plain_floats(instruction):
        return None
    opcode, flags = instruction.opcode, instruction.flags
    if constant.value == 1:
        return x if opcode in ("fmul", "fdiv") else None
    ignores_sign = "nsz" in flags or "fast" in flags
    if opcode in ("fadd", "fsub"):
        # Subtracting +0.0 and adding -0.0 leave even the sign of a zero alone.
        is_neutral = constant.is_zero if opcode == "fsub" else not constant.is_zero
        return x if ignores_sign or is_neutral else None
    is_zero = opcode == "fmul" and ignores_sign and ("nnan" in flags or "fast" in flags)
    return zero(x.type) if is_zero else None


@RULES.on("fneg")
def double_negation(instruction: Instruction) -> Value | None:
    return _captured_x(_DOUBLE_NEGATION, instruction)
