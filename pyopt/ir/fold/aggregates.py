"""Folding that takes vectors, arrays and structs apart and puts them together."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set

from pyopt.ir.constants import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    ConstantSplat,
    ConstantZero,
    Poison,
    Undef,
    zero,
)
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.types import FloatType, IntType, Type, VectorType
from pyopt.ir.values import Value

MOVES = frozenset(
    ("extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector")
)
# Nothing longer is written out, so a huge `zeroinitializer` stays small.
MOST_ELEMENTS = 256
COMPOUND = (ConstantAggregate, ConstantSplat, ConstantExpr)
# A large table may be asked about at each of its uses. Literals never die, so none is kept alive.
_classes_in_literal: dict[Constant, set[type]] = {}


def classes_in(constant: Constant) -> Set[type]:
    """The classes of a constant and of its parts, at any depth."""
    if constant in _classes_in_literal:
        return _classes_in_literal[constant]
    parts: set[Value] = {constant}
    pending = list(parts)
    for part in pending:
        if isinstance(part, COMPOUND):
            fresh = set(part.operands) - parts
            parts |= fresh
            pending += fresh
    classes: set[type] = set(map(type, parts))
    if constant.is_literal and len(parts) > 1:
        _classes_in_literal[constant] = classes
    return classes


def has_undef(value: Value) -> bool:
    """Whether this is `undef`, or a constant with `undef` somewhere inside."""
    return Undef in classes_in(value) if isinstance(value, COMPOUND) else isinstance(value, Undef)


def is_well_defined(constant: Constant) -> bool:
    """Whether no part is undef or poison, or an expression that might be."""
    return classes_in(constant).isdisjoint((Undef, Poison, ConstantExpr))


def uniform_lane(value: Value) -> Constant | None:
    """A scalar constant itself, or the constant in every lane of a vector."""
    if not isinstance(value, Constant):
        return None
    if not value.type.is_vector:
        return value
    if isinstance(value, ConstantAggregate):
        first = value.element(0)
        return first if all(lane is first for lane in value.elements) else None
    return value.element(0)


def assemble(type: Type, elements: Sequence[Constant | None]) -> Constant | None:
    """The vector or aggregate of these elements, in its shortest spelling."""
    known = [element for element in elements if element is not None]
    if len(known) < len(elements):
        return None
    if all(isinstance(element, Poison) for element in known):
        return Poison(type)
    numbers = ConstantInt | ConstantFloat | ConstantZero
    if all(isinstance(element, numbers) and element.is_zero for element in known):
        return zero(type)
    return ConstantAggregate(type, known)


def map_lanes(
    type: Type,
    operands: Sequence[Constant],
    operation: Callable[[Sequence[Constant]], Constant | None],
) -> Constant | None:
    """Apply a scalar operation to each lane. A scalar operand goes to every lane."""
    if not isinstance(type, VectorType):
        return operation(operands)

    def lane(index: int) -> Constant | None:
        given = [each.element(index) if each.type.is_vector else each for each in operands]
        known = [each for each in given if each is not None]
        return operation(known) if len(known) == len(given) else None

    if any(isinstance(operand, ConstantAggregate) for operand in operands):
        return assemble(type, [lane(index) for index in range(type.count)])
    result = lane(0)
    if result is None:
        return None
    if isinstance(result, Poison) or result.is_zero:
        return assemble(type, [result])
    # Older versions of LLVM cannot read `splat`, so it is only written where it was read.
    if any(isinstance(operand, ConstantSplat) for operand in operands):
        return ConstantSplat(type, result)
    return ConstantAggregate(type, [result] * type.count) if _is_short(type) else None


def _is_short(type: Type) -> bool:
    is_scalable = isinstance(type, VectorType) and type.scalable
    return type.element_count <= MOST_ELEMENTS and not is_scalable


def move(
    opcode: str, type: Type, path: Sequence[int], operands: Sequence[Constant]
) -> Constant | None:
    """Fold one of `MOVES`."""
    if opcode == "shufflevector":
        return _shuffle(type, *operands)
    if opcode.endswith("element"):
        vector, index = operands[0].type, operands[-1]
        if isinstance(index, Poison):
            return Poison(type)
        if not isinstance(index, ConstantInt) or not isinstance(vector, VectorType):
            return None
        if index.value >= vector.count:
            return None if vector.scalable else Poison(type)
        path = (index.value,)
    nest = [operands[0]]
    for step in path:
        member = nest[-1].element(step)
        if member is None:
            return None
        nest.append(member)
    if opcode.startswith("extract"):
        return nest[-1]
    result: Constant | None = operands[1]
    for outer, step in zip(nest[-2::-1], path[::-1], strict=True):
        if not _is_short(outer.type):
            return None
        places = range(outer.type.element_count)
        result = assemble(outer.type, [result if i == step else outer.element(i) for i in places])
    return result


def _shuffle(type: Type, first: Constant, second: Constant, mask: Constant) -> Constant | None:
    count = first.type.element_count

    def pick(lanes: Sequence[Constant]) -> Constant | None:
        if not isinstance(lanes[0], ConstantInt):
            # An undef mask lane gave undef up to LLVM 16, so only poison is sure to give poison.
            return Poison(type.scalar) if isinstance(lanes[0], Poison) else None
        index = lanes[0].value
        if index >= 2 * count:
            return None
        return first.element(index) if index < count else second.element(index - count)

    return map_lanes(type, [mask], pick)


def reinterpret(constant: Constant, type: Type, layout: DataLayout | None) -> Constant | None:
    """Fold a `bitcast`."""
    source, old, new = constant.type, constant.type.scalar, type.scalar
    if source is type:
        return constant
    if not (isinstance(old, IntType | FloatType) and isinstance(new, IntType | FloatType)):
        return None
    if isinstance(constant, Poison):
        return Poison(type)
    if isinstance(constant, ConstantZero):
        return zero(type)
    # The order of this format's two halves depends on the target.
    if FloatType("ppc_fp128") in (old, new) or not (_is_short(source) and _is_short(type)):
        return None
    is_reversed = False
    if old.width != new.width:
        if layout is None:
            return None
        is_reversed = layout.is_big_endian
    lanes = [constant.element(index) for index in range(source.element_count)] or [constant]
    bits = 0
    for lane in lanes if is_reversed else reversed(lanes):
        if not isinstance(lane, ConstantInt | ConstantFloat):
            return None
        bits = bits << old.width | (lane.value if isinstance(lane, ConstantInt) else lane.bits)
    pieces = [bits >> index * new.width for index in range(type.element_count or 1)]
    if isinstance(new, IntType):
        made: list[Constant] = [ConstantInt(new, piece) for piece in pieces]
    elif new.name == "x86_fp80":
        # LLVM rewrites this format's invalid encodings as it reads them.
        return None
    else:
        made = [ConstantFloat.from_bits(new, piece) for piece in pieces]
    if not type.is_vector:
        return made[0]
    return assemble(type, made[::-1] if is_reversed else made)


def uniform_integer(value: Value) -> ConstantInt | None:
    """An integer constant, or the one in every lane of a vector."""
    if isinstance(value, ConstantInt):
        return value
    lane = uniform_lane(value) if value.type.is_vector else None
    return lane if isinstance(lane, ConstantInt) else None
