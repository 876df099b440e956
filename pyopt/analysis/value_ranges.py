"""The least and greatest value of an integer, from a short look at how it was made."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import Instruction, IntType, Value
from pyopt.ir.fold.aggregates import uniform_integer

_DEPTH = 4
_NARROWING = frozenset(("zext", "sext", "trunc", "and", "or", "xor", "lshr", "urem", "select"))


class Bounds(NamedTuple):
    """Both ends are included. They hold for every lane that is not poison."""

    unsigned: tuple[int, int]
    signed: tuple[int, int]


def bounds(value: Value, depth: int = _DEPTH) -> Bounds:
    if (constant := uniform_integer(value)) is not None:
        return Bounds((constant.value, constant.value), (constant.signed, constant.signed))
    lane = value.type.scalar
    assert isinstance(lane, IntType)
    span = 1 << lane.width
    least, most = 0, span - 1
    if depth and isinstance(value, Instruction) and value.opcode in _NARROWING:
        given = [bounds(operand, depth - 1) for operand in value.operands[-2:]]
        (a_least, a_most), (b_least, b_most) = given[0].unsigned, given[-1].unsigned
        match value.opcode:
            case "sext":
                low, high = given[0].signed
                if low < 0 <= high:
                    return Bounds((least, most), (low, high))
                least, most = low % span, high % span
            case "zext" | "trunc" if a_most < span:
                least, most = a_least, a_most
            case "and":
                most = min(a_most, b_most)
            case "or":
                least, most = max(a_least, b_least), filled(a_most | b_most)
            case "xor":
                most = filled(a_most | b_most)
            case "lshr":
                most = a_most >> min(b_least, lane.width)
            case "urem":
                most = min(a_most, max(b_most - 1, 0))
            case "select":
                least, most = min(a_least, b_least), max(a_most, b_most)
    half = span // 2
    if least < half <= most:
        return Bounds((least, most), (-half, half - 1))
    shift = span if least >= half else 0
    return Bounds((least, most), (least - shift, most - shift))


def filled(bits: int) -> int:
    """`bits` with every bit below the highest one set."""
    return (1 << bits.bit_length()) - 1
