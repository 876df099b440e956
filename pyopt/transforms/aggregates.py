"""Taking values apart by byte offset, and putting them together, as a store and a load would.

    extract_bytes(builder, %pair, 4, float)       %high = lshr i64 %pair, 32
                                           ==>    %bits = trunc i64 %high to i32
                                                  %part = bitcast i32 %bits to float

Offsets are those of memory, so the shifts follow the module's byte order. Operations on constants
are folded.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pyopt.ir import Builder, Constant, ConstantInt, Instruction, IntType, Type, Value, zero
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.ir.fold import fold


class Member(NamedTuple):
    """A field, element or lane, at a byte offset, with the indices that lead to it."""

    offset: int
    type: Type
    path: tuple[int, ...]


def members(type: Type, layout: DataLayout) -> list[Member]:
    """The direct members of a type; none for a vector whose lanes are not whole bytes."""
    if not layout.has_fixed_size(type):
        return []
    if type.is_vector and layout.size_in_bits(type.scalar) % 8:
        return []
    return [
        Member(layout.element_offset(type, index) or 0, type.element_type(index), (index,))
        for index in range(type.element_count)
    ]


def leaves(
    root: Type, layout: DataLayout, *, into_vectors: bool = False, limit: float = float("inf")
) -> list[Member] | None:
    """The innermost members of a type, in order. None if more than `limit` members are met."""
    found, pending = [], [Member(0, root, ())]
    while pending:
        outer = pending.pop()
        if outer.type.is_aggregate or into_vectors:
            limit -= outer.type.element_count
            if limit < 0:
                return None
            inner = members(outer.type, layout)
            for offset, type, path in reversed(inner):
                pending.append(Member(outer.offset + offset, type, outer.path + path))
            if inner or outer.type.is_aggregate:
                continue
        found.append(outer)
    return found


def reinterpret(builder: Builder, value: Value, type: Type) -> Value:
    """What a load of `type` gives after a store of `value`, which is as large."""
    if value.type is type:
        return value
    if isinstance(value, Constant) and value.is_zero:
        return zero(type)
    if not value.type.is_pointer and not type.is_pointer:
        return emit_folded(builder, "bitcast", value, type=type)
    integer = IntType(_layout(builder).size_in_bits(type))
    if value.type.is_pointer:
        return reinterpret(builder, emit_folded(builder, "ptrtoint", value, type=integer), type)
    return emit_folded(builder, "inttoptr", reinterpret(builder, value, integer), type=type)


def extract_bytes(builder: Builder, value: Value, offset: int, type: Type) -> Value:
    """The `type` that is `offset` bytes into `value`."""
    layout = _layout(builder)
    while value.type is not type and (member := _holding(value.type, offset, type, layout)):
        value, offset = _extract(builder, value, member), offset - member.offset
    if value.type is type:
        return value
    whole, part = _as_integer(value.type, layout), _as_integer(type, layout)
    if whole is not part:
        value = reinterpret(builder, value, whole)
        if shift := _shift(whole, offset, part, layout):
            value = emit_folded(builder, "lshr", value, ConstantInt(whole, shift))
        value = emit_folded(builder, "trunc", value, type=part)
    return reinterpret(builder, value, type)


def insert_bytes(builder: Builder, whole: Value, offset: int, part: Value) -> Value:
    """`whole`, with `part` in place of the bytes at `offset`."""
    if whole.type is part.type:
        return part
    layout = _layout(builder)
    member = _holding(whole.type, offset, part.type, layout)
    if member is None:
        wide, narrow = _as_integer(whole.type, layout), _as_integer(part.type, layout)
        replaced = ((1 << narrow.width) - 1) << _shift(wide, offset, narrow, layout)
        bits = reinterpret(builder, whole, wide)
        rest = emit_folded(builder, "and", bits, ConstantInt(wide, ~replaced))
        joined = emit_folded(builder, "or", rest, _widened(builder, part, offset, wide))
        return reinterpret(builder, joined, whole.type)
    if member.type is not part.type:
        inner = _extract(builder, whole, member)
        part = insert_bytes(builder, inner, offset - member.offset, part)
    if whole.type.is_vector:
        return builder.insert_element(whole, part, member.path[0])
    return builder.insert_value(whole, part, member.path)


def join_bytes(builder: Builder, parts: Iterable[tuple[int, Value]], type: Type) -> Value:
    """The scalar or vector that consists of these (offset, value) parts, which do not overlap."""
    whole = _as_integer(type, _layout(builder))
    joined: Value | None = None
    for offset, part in parts:
        bits = _widened(builder, part, offset, whole)
        joined = bits if joined is None else emit_folded(builder, "or", joined, bits)
    return zero(type) if joined is None else reinterpret(builder, joined, type)


def emit_folded(builder: Builder, opcode: str, *operands: Value, type: Type | None = None) -> Value:
    """Insert an operation, or give its result if that is a constant."""
    instruction = Instruction(opcode, operands, type=type)
    folded = fold(instruction) if isinstance(operands[0], Constant) else None
    if folded is None:
        return builder.insert(instruction)
    instruction.erase()
    return folded


def _widened(builder: Builder, part: Value, offset: int, whole: IntType) -> Value:
    """An integer that has `part` at `offset`, and zero elsewhere."""
    layout = _layout(builder)
    narrow = _as_integer(part.type, layout)
    bits = reinterpret(builder, part, narrow)
    if narrow is not whole:
        bits = emit_folded(builder, "zext", bits, type=whole)
    if shift := _shift(whole, offset, narrow, layout):
        bits = emit_folded(builder, "shl", bits, ConstantInt(whole, shift))
    return bits


def _shift(whole: IntType, offset: int, part: IntType, layout: DataLayout) -> int:
    """The number of bits in `whole` that are less significant than the `part` at `offset`."""
    return whole.width - part.width - 8 * offset if layout.is_big_endian else 8 * offset


def _holding(outer: Type, offset: int, part: Type, layout: DataLayout) -> Member | None:
    """The member of `outer` that holds all of the `part` at `offset`."""
    end = offset + layout.store_size(part)
    for member in members(outer, layout):
        if member.offset <= offset and end <= member.offset + layout.store_size(member.type):
            return member
    return None


def _extract(builder: Builder, value: Value, member: Member) -> Value:
    if value.type.is_vector:
        return builder.extract_element(value, member.path[0])
    return builder.extract_value(value, member.path)


def _as_integer(type: Type, layout: DataLayout) -> IntType:
    return IntType(8 * layout.store_size(type))


def _layout(builder: Builder) -> DataLayout:
    return data_layout(builder.block.function.module)
