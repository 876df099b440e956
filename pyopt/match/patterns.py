"""The kinds of pattern, and how each is matched.

A pattern is a tree, matched from the root down. Each node is given a value and the captures so
far, and returns every way in which it can match, as a list of extended captures. Keeping all the
ways is what lets `sub(add("x", "y"), "x")` undo a wrong first guess at the order of the sum.
Captures are never changed once made, so the ways can share them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from pyopt.diagnostics import IRError, did_you_mean, shorten
from pyopt.ir import (
    Constant,
    ConstantFloat,
    ConstantInt,
    ConstantZero,
    Instruction,
    Opcode,
    Value,
)
from pyopt.ir.fold.aggregates import uniform_lane
from pyopt.ir.opcodes import FAST_MATH_FLAGS, swapped_predicate

# A string captures any value, a number matches that constant, and a value matches only itself.
PatternLike: TypeAlias = "Pattern | str | int | float | Value"
_Captures = dict[str, Value]


class Match:
    """What a pattern captured. `found["x"]` is the value that was captured as "x"."""

    __slots__ = ("_captures",)

    def __init__(self, captures: _Captures) -> None:
        self._captures = captures

    def __getitem__(self, name: str) -> Value:
        if name not in self._captures:
            raise IRError(f"nothing was captured as {name!r}{did_you_mean(name, self._captures)}")
        return self._captures[name]

    def __contains__(self, name: str) -> bool:
        return name in self._captures

    def __repr__(self) -> str:
        return f"<Match {self._captures}>"

    def signed(self, name: str) -> int:
        """The captured integer constant or splat, as a signed number."""
        return self._integer(name).signed

    def unsigned(self, name: str) -> int:
        """The captured integer constant or splat, as an unsigned number."""
        return self._integer(name).value

    def _integer(self, name: str) -> ConstantInt:
        lane = uniform_lane(self[name])
        if not isinstance(lane, ConstantInt):
            raise IRError(f"{name!r} is {self[name]!r}, not an integer; capture it with integer()")
        return lane


class Pattern:
    """Describes a value. Patterns are immutable: make one once and match it many times."""

    __slots__ = ()

    def match(self, value: Value) -> Match | None:
        """The first way in which `value` matches, trying operands in their written order first."""
        ways = self._ways(value, {})
        return Match(ways[0]) if ways else None

    def match_all(self, value: Value) -> list[Match]:
        """Every distinct way in which `value` matches."""
        distinct = {frozenset(way.items()): way for way in self._ways(value, {})}
        return [Match(way) for way in distinct.values()]

    def named(self, name: str) -> Pattern:
        """This pattern, which also captures the value that it matches."""
        return _Both(self, _Capture(name))

    def where(self, test: Callable[[Value], object]) -> Pattern:
        """This pattern, for the values that also pass `test`."""
        return _Both(self, Test(test))

    def one_use(self) -> Pattern:
        """This pattern, for a value that has exactly one use."""
        return self.where(lambda value: value.has_one_use)

    def __or__(self, other: PatternLike) -> Pattern:
        return _Either(self, as_pattern(other))

    def __ror__(self, other: PatternLike) -> Pattern:
        return _Either(as_pattern(other), self)

    def _ways(self, value: Value, captures: _Captures) -> list[_Captures]:
        raise NotImplementedError


class Test(Pattern):
    """Any value that passes a test."""

    __slots__ = ("_test",)

    def __init__(self, test: Callable[[Value], object]) -> None:
        self._test = test

    def _ways(self, value: Value, captures: _Captures) -> list[_Captures]:
        return [captures] if self._test(value) else []


class _Capture(Pattern):
    """Any value the first time that a name is met, and after that only the same value."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def _ways(self, value: Value, captures: _Captures) -> list[_Captures]:
        earlier = captures.get(self._name)
        if earlier is None:
            return [{**captures, self._name: value}]
        return [captures] if _is_same(earlier, value) else []


class _Both(Pattern):
    """A value that matches both patterns."""

    __slots__ = ("_first", "_second")

    def __init__(self, first: Pattern, second: Pattern) -> None:
        self._first, self._second = first, second

    def _ways(self, value: Value, captures: _Captures) -> list[_Captures]:
        return _match_each((self._first, self._second), (value, value), captures)


class _Either(Pattern):
    """`first | second`: a value that matches either pattern."""

    __slots__ = ("_first", "_second")

    def __init__(self, first: Pattern, second: Pattern) -> None:
        self._first, self._second = first, second

    def _ways(self, value: Value, captures: _Captures) -> list[_Captures]:
        return self._first._ways(value, captures) + self._second._ways(value, captures)


class Operation(Pattern):
    """An instruction of one opcode, or a call to one intrinsic, with a pattern for each operand."""

    __slots__ = ("_commutes", "_flags", "_intrinsic", "_opcode", "_operands", "_predicate")

    def __init__(
        self,
        opcode: Opcode,
        operands: Iterable[PatternLike],
        flags: frozenset[str],
        *,
        commutes: bool,
        predicate: str | None = None,
        intrinsic: str | None = None,
    ) -> None:
        self._opcode, self._operands = opcode, tuple(map(as_pattern, operands))
        self._flags, self._commutes = flags, commutes
        self._predicate, self._intrinsic = predicate, intrinsic

    def _ways(self, value: Value, captures: _Captures) -> list[_Captures]:
        if not isinstance(value, Instruction) or value.opcode is not self._opcode:
            return []
        if self._flags and not self._flags <= _implied_flags(value):
            return []
        if self._intrinsic is not None and value.intrinsic != self._intrinsic:
            return []
        operands = value.operands if self._intrinsic is None else value.arguments
        if len(operands) != len(self._operands):
            return []
        as_written, swapped = self._orders(value)
        ways = _match_each(self._operands, operands, captures) if as_written else []
        if swapped:
            first, second, *rest = operands
            ways = ways + _match_each(self._operands, (second, first, *rest), captures)
        return ways

    def _orders(self, instruction: Instruction) -> tuple[bool, bool]:
        """Whether to try the operands as they are written, and with the first two exchanged."""
        if self._opcode.form != "compare":
            return True, self._commutes
        wanted = self._predicate or instruction.predicate
        return instruction.predicate == wanted, swapped_predicate(instruction.predicate) == wanted


def as_pattern(operand: PatternLike) -> Pattern:
    if isinstance(operand, Pattern):
        return operand
    if isinstance(operand, str):
        return _Capture(operand)
    if isinstance(operand, Value):
        return Test(lambda value: _is_same(operand, value))
    if isinstance(operand, int | float):
        return Test(lambda value: _is_number(uniform_lane(value), operand))
    kinds = "a pattern, a name to capture, a number or a value"
    raise IRError(f"an operand of a pattern is {kinds}, not {shorten(repr(operand))}")


def _match_each(
    patterns: Sequence[Pattern], values: Sequence[Value], captures: _Captures
) -> list[_Captures]:
    ways = [captures]
    for pattern, value in zip(patterns, values, strict=True):
        extended = []
        for way in ways:
            extended += pattern._ways(value, way)
        ways = extended
    return ways


def _is_same(first: Value, second: Value) -> bool:
    """Whether two values are one, or are two spellings of one splat."""
    if first is second:
        return True
    if not first.type.is_vector or first.type is not second.type:
        return False
    lane = uniform_lane(first)
    return lane is not None and lane is uniform_lane(second)


def _is_number(constant: Constant | None, number: float) -> bool:
    if isinstance(constant, ConstantInt):
        return isinstance(number, int) and number in (constant.value, constant.signed)
    if isinstance(constant, ConstantFloat):
        # Comparing constants tells the two zeros apart, and comparing values rules out rounding.
        is_nearest = constant is ConstantFloat(constant.type, number)
        return is_nearest and (constant.type.width > 64 or constant.value == number)
    return isinstance(constant, ConstantZero) and constant.type.is_pointer and number == 0


def _implied_flags(instruction: Instruction) -> frozenset[str]:
    flags = instruction.flags
    if "fast" in flags:
        return flags.union(FAST_MATH_FLAGS)
    if "inbounds" in flags:
        return flags | {"nusw"}
    return flags
