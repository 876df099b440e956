"""Integer arithmetic of any width, with the flags that turn a result into poison."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from pyopt.ir.constants import FALSE, TRUE, Constant, ConstantInt, Poison
from pyopt.ir.types import Type

_Binary = Callable[[int, int], int]
_WRAPPING: dict[str, _Binary] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_BITWISE: dict[str, _Binary] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_SHIFTS = ("shl", "lshr", "ashr")
BINARY = frozenset((*_WRAPPING, *_BITWISE, *_SHIFTS, "udiv", "sdiv", "urem", "srem"))
ORDERS: dict[str, Callable[..., bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")
}

WITH_OVERFLOW = frozenset(f"{sign}{name}.with.overflow" for sign in "su" for name in _WRAPPING)
WITH_POISON_FLAG = ("abs", "ctlz", "cttz")
# How many arguments each takes.
INTRINSICS = {
    **dict.fromkeys(("ctpop", "bswap", "bitreverse"), 1),
    **{sign + name: 2 for sign in "su" for name in ("min", "max", "add.sat", "sub.sat")},
    **dict.fromkeys(("fshl", "fshr"), 3),
}


def binary(
    opcode: str, flags: frozenset[str], left: ConstantInt, right: ConstantInt
) -> Constant | None:
    """None for a division that is undefined behaviour."""
    type, a, b = left.type, left.value, right.value
    if opcode in _BITWISE:
        overlaps = "disjoint" in flags and a & b
        return Poison(type) if overlaps else ConstantInt(type, _BITWISE[opcode](a, b))
    if opcode in _WRAPPING:
        apply = _WRAPPING[opcode]
        return _wrap(type, flags, apply(a, b), apply(left.signed, right.signed))
    if opcode in _SHIFTS:
        if b >= type.width or ("exact" in flags and a & (1 << b) - 1):
            return Poison(type)
        if opcode == "shl":
            return _wrap(type, flags, a << b, left.signed << b)
        return ConstantInt(type, (a if opcode == "lshr" else left.signed) >> b)
    if opcode[0] == "s":
        a, b = left.signed, right.signed
    if b == 0 or (b == -1 and a == -(1 << type.width - 1)):
        return None
    quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
    remainder = a - quotient * b
    if opcode.endswith("rem"):
        return ConstantInt(type, remainder)
    return Poison(type) if remainder and "exact" in flags else ConstantInt(type, quotient)


def _wrap(type: Type, flags: frozenset[str], unsigned: int, signed: int) -> Constant:
    """The result of an operation, given its true value on unsigned and on signed operands."""
    result = ConstantInt(type, unsigned)
    if ("nuw" in flags and result.value != unsigned) or (
        "nsw" in flags and result.signed != signed
    ):
        return Poison(type)
    return result


def compare(
    predicate: str, flags: frozenset[str], left: ConstantInt, right: ConstantInt
) -> Constant:
    if "samesign" in flags and (left.signed < 0) != (right.signed < 0):
        return Poison(TRUE.type)
    a, b = (left.signed, right.signed) if predicate[0] == "s" else (left.value, right.value)
    return TRUE if ORDERS[predicate[-2:]](a, b) else FALSE


def resize(opcode: str, flags: frozenset[str], number: ConstantInt, type: Type) -> Constant:
    if opcode == "trunc":
        return _wrap(type, flags, number.value, number.signed)
    if "nneg" in flags and number.signed < 0:
        return Poison(type)
    return ConstantInt(type, number.value if opcode == "zext" else number.signed)


def with_overflow(name: str, left: ConstantInt, right: ConstantInt) -> list[Constant]:
    apply, is_signed = _WRAPPING[name[1:4]], name[0] == "s"
    exact = apply(left.signed, right.signed) if is_signed else apply(left.value, right.value)
    result = ConstantInt(left.type, exact)
    wrapped = result.signed if is_signed else result.value
    return [result, FALSE if wrapped == exact else TRUE]


def intrinsic(name: str, type: Type, arguments: Sequence[ConstantInt]) -> Constant | None:
    first, last = arguments[0], arguments[-1]
    bits, width = first.value, first.type.width
    if name in WITH_POISON_FLAG and last.value:
        # The flag rules out the smallest number for abs, and zero for ctlz and cttz.
        excluded = 1 << (width - 1) if name == "abs" else 0
        if bits == excluded:
            return Poison(type)
    match name:
        case "abs":
            result = abs(first.signed)
        case "ctlz":
            result = width - bits.bit_length()
        case "cttz":
            result = (bits & -bits).bit_length() - 1 if bits else width
        case "ctpop":
            result = bits.bit_count()
        case "bitreverse":
            result = int(f"{bits:0{width}b}"[::-1], 2)
        case "bswap":
            if width % 16:
                return None
            result = int.from_bytes(bits.to_bytes(width // 8, "big"), "little")
        case "fshl" | "fshr":
            joined, amount = bits << width | arguments[1].value, last.value % width
            result = joined >> (width - amount if name == "fshl" else amount)
        case _:
            result = _ordered(name, first, last)
    return ConstantInt(type, result)


def _ordered(name: str, left: ConstantInt, right: ConstantInt) -> int:
    """The intrinsics that come in a signed and an unsigned form."""
    span = 1 << left.type.width
    a, b, least = left.value, right.value, 0
    if name[0] == "s":
        a, b, least = left.signed, right.signed, -span // 2
    match name[1:]:
        case "min":
            return min(a, b)
        case "max":
            return max(a, b)
        case "cmp":
            if a == b:
                return 0
            return 1 if a > b else -1
    return max(least, min(_WRAPPING[name[1:4]](a, b), least + span - 1))
