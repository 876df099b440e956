"""Sends one operation on scalar constants to the code for integers, floats or pointers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.ir.constants import (
    FALSE,
    TRUE,
    Constant,
    ConstantFloat,
    ConstantInt,
    Poison,
    zero,
)
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.fold import integers, pointers
from pyopt.ir.fold.aggregates import assemble
from pyopt.ir.function import Function
from pyopt.ir.types import I1, IntType, StructType, Type

_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
# How many arguments each takes.
_FLOAT_INTRINSICS = {
    **dict.fromkeys(("fabs", "sqrt", "floor", "ceil", "round", "roundeven"), 1),
    **dict.fromkeys(("trunc", "rint", "nearbyint"), 1),
    **dict.fromkeys(("copysign", "minnum", "maxnum", "minimum", "maximum"), 2),
    **dict.fromkeys(("fma", "fmuladd"), 3),
}
LANEWISE_INTRINSICS = (
    *(*_FLOAT_INTRINSICS, *integers.INTRINSICS, *integers.WITH_POISON_FLAG),
    *(*sorted(integers.WITH_OVERFLOW), "scmp", "ucmp"),
)


class Operation(NamedTuple):
    """What is done to each lane, with the function and layout that may bear on its result."""

    # An opcode, or an intrinsic without `llvm.`.
    name: str
    type: Type
    flags: frozenset[str]
    predicate: str
    function: Function | None
    layout: DataLayout | None


def is_lanewise_intrinsic(name: str, type: Type, arguments: Sequence[Constant]) -> bool:
    """Whether `fold_scalars` knows this intrinsic, and the call has its proper signature."""
    given, first = [argument.type for argument in arguments], arguments[0].type
    if first.scalar.is_float:
        return given == [type] * _FLOAT_INTRINSICS.get(name, 0)
    if not isinstance(first.scalar, IntType):
        return False
    if name in integers.WITH_OVERFLOW:
        is_pair = isinstance(type, StructType) and type.elements == (first, I1)
        return is_pair and given == [first, first] and not first.is_vector
    if name in ("scmp", "ucmp"):
        is_alike = type.scalar.is_integer and first.with_scalar(type.scalar) is type
        return is_alike and given == [first, first]
    if name in integers.WITH_POISON_FLAG:
        return given == [type, I1]
    return given == [type] * integers.INTRINSICS.get(name, 0)


def fold_scalars(operation: Operation, operands: Sequence[Constant]) -> Constant | None:
    name, type = operation.name, operation.type
    numbers = [each for each in operands if isinstance(each, ConstantInt)]
    if len(numbers) == len(operands) and not type.is_float:
        return _fold_integers(operation, numbers)
    if any(isinstance(operand, Poison) for operand in operands):
        is_defined = isinstance(operands[-1], ConstantInt) and operands[-1].value != 0
        return Poison(type) if is_defined or name not in _DIVISIONS else None
    if operands[0].type.is_pointer:
        if name == "icmp":
            left, right = operands
            answer = pointers.compare(operation.predicate, left, right, operation.layout)
            if answer is None:
                return None
            return TRUE if answer else FALSE
        return zero(type) if name in ("ptrtoint", "ptrtoaddr") and operands[0].is_zero else None
    if not all(isinstance(operand, ConstantInt | ConstantFloat) for operand in operands):
        return None
    from pyopt.ir.fold.reals import fold_reals

    return fold_reals(operation, operands)


def _fold_integers(operation: Operation, operands: Sequence[ConstantInt]) -> Constant | None:
    name, type, flags = operation.name, operation.type, operation.flags
    if name in integers.BINARY:
        return integers.binary(name, flags, *operands)
    if name == "icmp":
        return integers.compare(operation.predicate, flags, *operands)
    if name in ("trunc", "zext", "sext"):
        return integers.resize(name, flags, operands[0], type)
    if name == "inttoptr":
        return zero(type) if operands[0].is_zero else None
    if name in integers.WITH_OVERFLOW:
        return assemble(type, integers.with_overflow(name, *operands))
    return integers.intrinsic(name, type, operands)
