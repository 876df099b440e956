"""Offsets into memory that are known up to a stride, as that of a field of `a[i]` is.

This is the congruence domain: an offset stands for `start + k * stride` for every integer `k`. A
stride of 0 is one exact offset, and a stride of 1 is any. Joining only ever shrinks a stride to one
of its divisors, so a fixed point is soon reached.
"""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from pyopt.ir import ConstantInt, Instruction, Value

_DEEPEST = 6


class Offset(NamedTuple):
    """`start` plus any multiple of `stride`."""

    start: int
    stride: int = 0

    def plus(self, other: Offset) -> Offset:
        return spaced(self.start + other.start, gcd(self.stride, other.stride))

    def join(self, other: Offset) -> Offset:
        return spaced(self.start, gcd(self.stride, other.stride, self.start - other.start))

    def may_overlap(self, size: int, other: Offset, other_size: int) -> bool:
        distance, stride = other.start - self.start, gcd(self.stride, other.stride)
        if not stride:
            return -other_size < distance < size
        return distance % stride < size or -distance % stride < other_size


def spaced(start: int, stride: int) -> Offset:
    return Offset(start % stride if stride else start, stride)


START, ANYWHERE = Offset(0), Offset(0, 1)


def known_offset(number: Value, depth: int = _DEEPEST) -> Offset:
    """What the arithmetic that makes an integer tells about it."""
    if isinstance(number, ConstantInt):
        return Offset(number.signed)
    if not isinstance(number, Instruction) or not depth:
        return ANYWHERE
    opcode = number.opcode
    if opcode in ("sext", "zext", "freeze"):
        return known_offset(number.operand(0), depth - 1)
    if not opcode.is_binary:
        return ANYWHERE
    left, right = (known_offset(each, depth - 1) for each in number.operands)
    if opcode == "add" or (opcode == "or" and "disjoint" in number.flags):
        return left.plus(right)
    if opcode == "sub":
        return left.plus(spaced(-right.start, right.stride))
    if opcode == "shl" and not right.stride and 0 <= right.start < 32:
        return spaced(left.start << right.start, left.stride << right.start)
    if opcode == "mul":
        cross = gcd(left.start * right.stride, left.stride * right.start)
        return spaced(left.start * right.start, gcd(cross, left.stride * right.stride))
    if opcode == "and" and not right.stride and right.start:
        return Offset(0, right.start & -right.start)
    return ANYWHERE
