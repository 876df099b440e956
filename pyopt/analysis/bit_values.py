"""Known bits: those of an integer that are certainly zero, and those that are certainly one.

    %wide = shl i8 %x, 2                  ??????00
    %odd = or i8 %wide, 1                 ??????01
    %sum = add i8 %odd, 2                 ??????11

They hold for every lane that is not poison.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from pyopt.analysis.value_ranges import filled, integer_width, range_of
from pyopt.ir import Instruction, Value
from pyopt.ir.data_layout import wrap_signed
from pyopt.ir.fold.aggregates import uniform_integer

_DEPTH = 6
_WIDEST_PHI = 4


class KnownBits(NamedTuple):
    """Two masks of `width` bits. As text it has a `0`, `1` or `?` for each, the highest first."""

    width: int
    zero: int = 0
    one: int = 0

    def __str__(self) -> str:
        digits = {(0, 0): "?", (1, 0): "0", (0, 1): "1", (1, 1): "!"}
        places = reversed(range(self.width))
        return "".join(digits[self.zero >> at & 1, self.one >> at & 1] for at in places)

    @property
    def constant(self) -> int | None:
        """The unsigned value, if every bit is known."""
        return self.one if self.zero | self.one == _mask(self.width) else None

    @property
    def trailing_zeros(self) -> int:
        """How many of the lowest bits are known to be zero."""
        return (self.zero ^ (self.zero + 1)).bit_length() - 1

    @property
    def is_non_negative(self) -> bool:
        return bool(self.zero >> self.width - 1)


def known_bits(value: Value) -> KnownBits:
    """The bits that are the same in every value that an integer, or any of its lanes, can have."""
    return _bits_of(value, _DEPTH)


def _bits_of(value: Value, depth: int) -> KnownBits:
    width = integer_width(value)
    # The bits above the first in which the two ends of the range differ are those of both.
    least, most = range_of(value, min(depth, 2)).unsigned
    settled = ~filled(least ^ most)
    zero, one = ~least & settled, least & settled
    if depth and isinstance(value, Instruction):
        more_zero, more_one = _computed(value, width, depth - 1)
        # The two can disagree only about poison.
        zero, one = zero | (more_zero & ~one), one | (more_one & ~zero)
    return KnownBits(width, zero & _mask(width), one & _mask(width))


def _computed(instruction: Instruction, width: int, depth: int) -> tuple[int, int]:
    """The known zeros and ones of an instruction. Bits beyond its width do not matter."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in ("zext", "sext", "trunc"):
        source = _bits_of(operands[0], depth)
        if opcode == "sext":
            return wrap_signed(source.zero, source.width), wrap_signed(source.one, source.width)
        return source.zero | ~_mask(source.width), source.one
    if opcode == "select":
        return _in_common([_bits_of(each, depth) for each in operands[1:]])
    if opcode == "phi" and 0 < len(operands) <= _WIDEST_PHI:
        return _in_common([_bits_of(each, min(depth, 1)) for each in operands])
    if opcode in ("shl", "lshr", "ashr"):
        return _shifted(opcode, _bits_of(operands[0], depth), operands[1])
    if opcode not in ("and", "or", "xor", "add", "sub", "mul"):
        return 0, 0
    a, b = _bits_of(operands[0], depth), _bits_of(operands[1], depth)
    match opcode:
        case "and":
            return a.zero | b.zero, a.one & b.one
        case "or":
            return a.zero & b.zero, a.one | b.one
        case "xor":
            return a.zero & b.zero | a.one & b.one, a.zero & b.one | a.one & b.zero
        case "add":
            return _sum(a, b, carry=0)
        case "sub":
            return _sum(a, KnownBits(width, b.one, b.zero), carry=1)
    return _mask(a.trailing_zeros + b.trailing_zeros), 0


def _in_common(choices: list[KnownBits]) -> tuple[int, int]:
    zeros, ones = (each.zero for each in choices), (each.one for each in choices)
    return reduce(int.__and__, zeros), reduce(int.__and__, ones)


def _shifted(opcode: str, bits: KnownBits, amount: Value) -> tuple[int, int]:
    constant, width = uniform_integer(amount), bits.width
    if constant is None or constant.value >= width:
        return _mask(bits.trailing_zeros) if opcode == "shl" else 0, 0
    count = constant.value
    if opcode == "shl":
        return bits.zero << count | _mask(count), bits.one << count
    if opcode == "lshr":
        return (bits.zero | ~_mask(width)) >> count, bits.one >> count
    return wrap_signed(bits.zero, width) >> count, wrap_signed(bits.one, width) >> count


def _sum(a: KnownBits, b: KnownBits, carry: int) -> tuple[int, int]:
    """A bit of a sum is known where both inputs and the carry into it are."""
    smallest, largest = a.one + b.one + carry, ~a.zero + ~b.zero + carry
    always_carries, may_carry = smallest ^ a.one ^ b.one, largest ^ a.zero ^ b.zero
    known = (a.zero | a.one) & (b.zero | b.one) & (always_carries | ~may_carry)
    return ~smallest & known, smallest & known


def _mask(width: int) -> int:
    return (1 << width) - 1
