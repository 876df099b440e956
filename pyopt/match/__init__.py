"""Patterns over instructions, as in LLVM's `PatternMatch.h`. See `docs/match.md`.

    from pyopt import match as m

    UNDONE_SUM = m.sub(m.add("x", "y"), "y")        # (x + y) - y, and (y + x) - y

    if found := UNDONE_SUM.match(instruction):
        return found["x"]

Commutative operations match in either order, and a constant also matches a vector that has it in
every lane.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Protocol

from pyopt.diagnostics import IRError
from pyopt.ir import DOUBLE, Constant, ConstantInt, Opcode, Value
from pyopt.ir.checks import expect_word
from pyopt.ir.details import flag_set
from pyopt.ir.fold.aggregates import uniform_lane
from pyopt.ir.intrinsics import COMMUTATIVE_INTRINSICS
from pyopt.ir.opcodes import PREDICATES
from pyopt.ir.type_rules import check_flags
from pyopt.match.patterns import Match, Operation, Pattern, PatternLike, Test

__all__ = [
    "Match",
    "Pattern",
    "PatternLike",
    "add",
    "and_",
    "ashr",
    "bitcast",
    "constant",
    "fadd",
    "fcmp",
    "fdiv",
    "fmul",
    "fneg",
    "fpext",
    "fptrunc",
    "frem",
    "fsub",
    "icmp",
    "instruction",
    "integer",
    "intrinsic",
    "lshr",
    "mul",
    "neg",
    "not_",
    "or_",
    "power_of_two",
    "sdiv",
    "select",
    "sext",
    "shl",
    "srem",
    "sub",
    "trunc",
    "udiv",
    "urem",
    "value",
    "xor",
    "zext",
]

# Leaves


def value(name: str | None = None) -> Pattern:
    """Any value."""
    return _leaf(name, lambda value: True)


def constant(name: str | None = None) -> Pattern:
    """Any constant, which may be `undef`, `poison`, a global or an expression."""
    return _leaf(name, lambda value: isinstance(value, Constant))


def integer(name: str | None = None) -> Pattern:
    """An integer constant, or a splat of one. `Match.signed` and `unsigned` give its number."""
    return _leaf(name, lambda value: isinstance(uniform_lane(value), ConstantInt))


def power_of_two(name: str | None = None) -> Pattern:
    """An integer constant or splat with exactly one bit set, which may be the sign bit."""
    return _leaf(name, _is_power_of_two)


def _is_power_of_two(value: Value) -> bool:
    lane = uniform_lane(value)
    return isinstance(lane, ConstantInt) and lane.value.bit_count() == 1


def _leaf(name: str | None, test: Callable[[Value], bool]) -> Pattern:
    return Test(test) if name is None else Test(test).named(name)


# Instructions


def instruction(opcode: str, *operands: PatternLike, flags: Iterable[str] = ()) -> Pattern:
    """An instruction that has just these operands, and at least these flags."""
    known = Opcode(opcode)
    if known.form in ("binary", "compare") and len(operands) != 2:
        raise IRError(f"'{opcode}' takes 2 operands, not {len(operands)}")
    return Operation(known, operands, _flags(known, flags), commutes=known.is_commutative)


def intrinsic(name: str, *arguments: PatternLike, flags: Iterable[str] = ()) -> Pattern:
    """A call to an intrinsic, which is named without its type suffixes: "llvm.smax"."""
    if not name.startswith("llvm."):
        raise IRError(f"the name of an intrinsic starts with 'llvm.', as in 'llvm.{name}'")
    call, commutes = Opcode("call"), name in COMMUTATIVE_INTRINSICS and len(arguments) >= 2
    return Operation(call, arguments, _flags(call, flags), commutes=commutes, intrinsic=name)


def icmp(
    predicate: str, left: PatternLike, right: PatternLike, *, flags: Iterable[str] = ()
) -> Pattern:
    """An integer comparison or its mirror image: "slt" on `a, b` also matches `sgt b, a`."""
    return _comparison(Opcode("icmp"), predicate, left, right, flags)


def fcmp(
    predicate: str, left: PatternLike, right: PatternLike, *, flags: Iterable[str] = ()
) -> Pattern:
    """A floating-point comparison or its mirror image."""
    return _comparison(Opcode("fcmp"), predicate, left, right, flags)


def select(
    condition: PatternLike,
    if_true: PatternLike,
    if_false: PatternLike,
    *,
    flags: Iterable[str] = (),
) -> Pattern:
    return instruction("select", condition, if_true, if_false, flags=flags)


def neg(operand: PatternLike, *, flags: Iterable[str] = ()) -> Pattern:
    """`sub 0, operand`."""
    return instruction("sub", 0, operand, flags=flags)


def not_(operand: PatternLike) -> Pattern:
    """`xor operand, -1`."""
    return instruction("xor", operand, -1)


def _comparison(
    opcode: Opcode, predicate: str, left: PatternLike, right: PatternLike, flags: Iterable[str]
) -> Pattern:
    expect_word(predicate, PREDICATES[opcode], f"a predicate of '{opcode}'")
    required = _flags(opcode, flags)
    return Operation(opcode, (left, right), required, commutes=False, predicate=predicate)


def _flags(opcode: Opcode, flags: Iterable[str]) -> frozenset[str]:
    """A misspelt flag is an error, since the pattern would silently never match."""
    required = flag_set(flags)
    check_flags(opcode, required, DOUBLE)
    return required


class _Unary(Protocol):
    """A function that makes the pattern of an instruction with one operand."""

    def __call__(self, operand: PatternLike, /, *, flags: Iterable[str] = ()) -> Pattern: ...


class _Binary(Protocol):
    """A function that makes the pattern of an instruction with two operands."""

    def __call__(
        self, left: PatternLike, right: PatternLike, /, *, flags: Iterable[str] = ()
    ) -> Pattern: ...


def _unary(opcode: str) -> _Unary:
    return lambda operand, *, flags=(): instruction(opcode, operand, flags=flags)


def _binary(opcode: str) -> _Binary:
    return lambda left, right, *, flags=(): instruction(opcode, left, right, flags=flags)


add, sub, mul = map(_binary, ["add", "sub", "mul"])
udiv, sdiv, urem, srem = map(_binary, ["udiv", "sdiv", "urem", "srem"])
shl, lshr, ashr = map(_binary, ["shl", "lshr", "ashr"])
and_, or_, xor = map(_binary, ["and", "or", "xor"])
fadd, fsub, fmul, fdiv, frem = map(_binary, ["fadd", "fsub", "fmul", "fdiv", "frem"])
trunc, zext, sext, bitcast = map(_unary, ["trunc", "zext", "sext", "bitcast"])
fneg, fptrunc, fpext = map(_unary, ["fneg", "fptrunc", "fpext"])
