"""The least and greatest value of an integer, by interval arithmetic on how it was made.

    %byte = zext i8 %x to i32             0 to 255
    %sum = add i32 %byte, -10             -10 to 245, which as an unsigned number may be anything

A range holds for every lane that is not poison.
"""

from __future__ import annotations

from functools import lru_cache, reduce
from typing import NamedTuple

from pyopt.diagnostics import IRError, shorten
from pyopt.ir import Argument, Constant, ConstantInt, Instruction, IntType, Value
from pyopt.ir.fold.aggregates import uniform_integer

_DEPTH = 4
_WIDEST_PHI = 4
Interval = tuple[int, int]


class ConstantRange(NamedTuple):
    """The least and the greatest value under both readings of the bits. Both ends are included."""

    width: int
    unsigned: Interval
    signed: Interval

    @staticmethod
    def between(least: int, most: int, width: int) -> ConstantRange:
        """The range of these integers once they are wrapped to `width` bits."""
        span, half = 1 << width, 1 << width - 1
        # Under each reading, the interval is moved until its start is in range.
        start, length = least % span, most - least
        unsigned = (start, start + length) if start + length < span else (0, span - 1)
        start = (least + half) % span - half
        signed = (start, start + length) if start + length < half else (-half, half - 1)
        return ConstantRange(width, unsigned, signed)

    def contains(self, number: int) -> bool:
        """Whether the bits of `number` are possible."""
        single = ConstantRange.between(number, number, self.width)
        return self.may_equal(single)

    def may_equal(self, other: ConstantRange) -> bool:
        return _overlap(self.unsigned, other.unsigned) and _overlap(self.signed, other.signed)

    def union(self, other: ConstantRange) -> ConstantRange:
        unsigned, signed = _hull(self.unsigned, other.unsigned), _hull(self.signed, other.signed)
        return ConstantRange(self.width, unsigned, signed)

    def intersection(self, other: ConstantRange) -> ConstantRange:
        """If they have nothing in common no value is possible, and any answer is right."""
        if not self.may_equal(other):
            return self
        unsigned, signed = _clip(self.unsigned, other.unsigned), _clip(self.signed, other.signed)
        # What is known under one reading may tell something of the other.
        return ConstantRange(
            self.width,
            _clip(unsigned, ConstantRange.between(*signed, self.width).unsigned),
            _clip(signed, ConstantRange.between(*unsigned, self.width).signed),
        )


def integer_width(value: Value) -> int:
    """The bits in an integer, or in each lane of a vector of them."""
    lane = value.type if isinstance(value.type, IntType) else value.type.scalar
    if not isinstance(lane, IntType):
        raise IRError(f"expected an integer, not a value of type '{shorten(value.type)}'")
    return lane.width


def range_of(value: Value, depth: int = _DEPTH) -> ConstantRange:
    """The range of a value, from a look at its operands up to `depth` levels down."""
    if isinstance(value, Constant) and (constant := uniform_integer(value)) is not None:
        return _only(constant)
    width = integer_width(value)
    found = _stated(value, width)
    if found is None and depth and isinstance(value, Instruction):
        found = _computed(value, width, depth - 1)
    return found or _everything(width)


def filled(bits: int) -> int:
    """`bits` with every bit below the highest one set."""
    return (1 << bits.bit_length()) - 1


@lru_cache(maxsize=1024)
def _only(constant: ConstantInt) -> ConstantRange:
    return ConstantRange.between(constant.value, constant.value, constant.type.width)


@lru_cache(maxsize=64)
def _everything(width: int) -> ConstantRange:
    half = 1 << width - 1
    return ConstantRange(width, (0, 2 * half - 1), (-half, half - 1))


def _stated(value: Value, width: int) -> ConstantRange | None:
    """What a `range` attribute or `!range` metadata promises."""
    if isinstance(value, Argument):
        attribute, node = value.attributes.get("range"), None
    elif isinstance(value, Instruction) and value.opcode in ("load", "call", "invoke"):
        attribute, node = value.return_attributes.get("range"), value.metadata.get("range")
    else:
        return None
    if node is None and attribute is None:
        return None
    if node is not None:
        ends = [each.value for each in node.elements if isinstance(each, ConstantInt)]
    else:
        words = str(attribute).replace(",", " ").split()[1:]
        ends = [int(word) for word in words if word.removeprefix("-").isdecimal()]
    ranges = [
        ConstantRange.between(start, start + (stop - 1 - start) % (1 << width), width)
        for start, stop in zip(ends[::2], ends[1::2], strict=False)
    ]
    return reduce(ConstantRange.union, ranges) if ranges else None


def _computed(instruction: Instruction, width: int, depth: int) -> ConstantRange | None:
    opcode, operands = instruction.opcode, instruction.operands
    if opcode.is_binary:
        left = range_of(operands[0], depth)
        if opcode in ("add", "sub") and not instruction.flags and left == _everything(width):
            return left
        right = range_of(operands[1], depth)
        if opcode in ("add", "sub", "mul"):
            return _of_arithmetic(instruction, left, right)
        interval = _of_other_binary(opcode, left, right)
    elif opcode in ("zext", "sext", "trunc"):
        source = range_of(operands[0], depth)
        if opcode == "trunc":
            unsigned = ConstantRange.between(*source.unsigned, width)
            return unsigned.intersection(ConstantRange.between(*source.signed, width))
        interval = source.unsigned if opcode == "zext" else source.signed
    elif opcode == "select":
        return range_of(operands[1], depth).union(range_of(operands[2], depth))
    elif opcode == "phi" and 0 < len(operands) <= _WIDEST_PHI:
        return reduce(ConstantRange.union, (range_of(each, min(depth, 1)) for each in operands))
    else:
        interval = _of_intrinsic(instruction, width, depth) if opcode == "call" else None
    return None if interval is None else ConstantRange.between(*interval, width)


def _of_arithmetic(
    operation: Instruction, left: ConstantRange, right: ConstantRange
) -> ConstantRange:
    width, limits = left.width, _everything(left.width)
    unsigned = _exact(operation.opcode, left.unsigned, right.unsigned)
    signed = _exact(operation.opcode, left.signed, right.signed)
    if "nuw" in operation.flags:
        unsigned = _clip(unsigned, limits.unsigned)
    if "nsw" in operation.flags:
        signed = _clip(signed, limits.signed)
    return ConstantRange.between(*unsigned, width).intersection(
        ConstantRange.between(*signed, width)
    )


def _exact(opcode: str, left: Interval, right: Interval) -> Interval:
    """The results of `add`, `sub` or `mul`, before they wrap."""
    if opcode == "add":
        return left[0] + right[0], left[1] + right[1]
    if opcode == "sub":
        return left[0] - right[1], left[1] - right[0]
    products = [a * b for a in left for b in right]
    return min(products), max(products)


def _of_other_binary(opcode: str, left: ConstantRange, right: ConstantRange) -> Interval | None:
    (a_least, a_most), (b_least, b_most) = left.unsigned, right.unsigned
    # A longer shift gives poison.
    near, far = min(b_least, left.width - 1), min(b_most, left.width - 1)
    match opcode:
        case "and":
            return 0, min(a_most, b_most)
        case "or":
            return max(a_least, b_least), filled(a_most | b_most)
        case "xor":
            return 0, filled(a_most | b_most)
        case "shl":
            return a_least << near, a_most << far
        case "lshr":
            return a_least >> far, a_most >> near
        case "ashr":
            results = [end >> amount for end in left.signed for amount in (near, far)]
            return min(results), max(results)
        case "udiv":
            return a_least // max(b_most, 1), a_most // max(b_least, 1)
        case "urem":
            return 0, min(a_most, max(b_most - 1, 0))
        case "srem":
            largest = max(-right.signed[0], right.signed[1], 1) - 1
            return max(min(left.signed[0], 0), -largest), min(max(left.signed[1], 0), largest)
    return None


def _of_intrinsic(call: Instruction, width: int, depth: int) -> Interval | None:
    name = call.intrinsic.removeprefix("llvm.")
    if name in ("ctpop", "ctlz", "cttz"):
        return 0, width
    if name == "abs":
        least, most = range_of(call.operand(0), depth).signed
        return max(least, -most, 0), max(-least, most)
    if name not in ("smin", "smax", "umin", "umax"):
        return None
    ranges = [range_of(each, depth) for each in call.arguments]
    a, b = (each.signed if name[0] == "s" else each.unsigned for each in ranges)
    pick = min if name.endswith("min") else max
    return pick(a[0], b[0]), pick(a[1], b[1])


def _overlap(first: Interval, second: Interval) -> bool:
    return first[0] <= second[1] and second[0] <= first[1]


def _hull(first: Interval, second: Interval) -> Interval:
    return min(first[0], second[0]), max(first[1], second[1])


def _clip(interval: Interval, limits: Interval) -> Interval:
    """The part of `interval` within `limits`, or all of it if there is none."""
    if not _overlap(interval, limits):
        return interval
    return max(interval[0], limits[0]), min(interval[1], limits[1])
