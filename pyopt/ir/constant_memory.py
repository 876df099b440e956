"""Constants seen as memory: where a pointer points, and what a load finds there."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from pyopt.ir.constants import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    ConstantSplat,
    ConstantString,
    ConstantZero,
    Poison,
    Undef,
    zero,
)
from pyopt.ir.data_layout import DataLayout, wrap_signed
from pyopt.ir.globals import GlobalAlias, GlobalVariable
from pyopt.ir.instructions import Instruction
from pyopt.ir.pointer_steps import is_step, step_offset
from pyopt.ir.types import FloatType, IntType, PointerType, StructType, TargetType, Type
from pyopt.ir.values import Value

# Keeps the cost of asking about each link of a chain linear, and ends the cycles that
# unreachable code may have.
_LONGEST_CHAIN = 64
# An aggregate that the initializer does not hold as such is put together only within these.
_LARGEST_REBUILT = 4096
_DEEPEST_REBUILT = 16


def is_same_address(step: Instruction | ConstantExpr) -> bool:
    """Whether this is a cast or an all-zero `getelementptr` of the pointer in its first operand."""
    if step.opcode == "getelementptr":
        return all(isinstance(index, Constant) and index.is_zero for index in step.operands[1:])
    if step.opcode == "bitcast":
        return step.operands[0].type.scalar is step.type.scalar  # Not to or from a byte type.
    return step.opcode == "addrspacecast"


def base_and_offset(pointer: Value, layout: DataLayout) -> tuple[Value, int]:
    """A pointer of the same type, and the signed distance in bytes from it to `pointer`.

    This looks through `bitcast` and constant `getelementptr`, but not through `addrspacecast`.
    It gives up on a very long chain, so the base may itself be derived from another pointer.
    """
    if not isinstance(pointer.type, PointerType):
        return pointer, 0
    offset, space = 0, pointer.type.address_space
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(pointer, (Instruction, ConstantExpr)) or not is_step(pointer):
            break
        step = step_offset(pointer, layout)
        if step is None:
            break
        pointer, offset = pointer.operands[0], offset + step
    return pointer, wrap_signed(offset, layout.index_width(space))


def load_constant(
    pointer: Value, type: Type, layout: DataLayout, offset: int = 0
) -> Constant | None:
    """What a load `offset` bytes from `pointer` gives, if it reads a final, constant global."""
    for _ in range(_LONGEST_CHAIN):
        base, step = base_and_offset(pointer, layout)
        offset += step
        if isinstance(base, GlobalVariable):
            if base.is_constant and base.has_final_initializer and base.initializer is not None:
                return read_constant(base.initializer, offset, type, layout)
            return None
        if isinstance(base, GlobalAlias) and not base.is_interposable:
            pointer = base.aliasee
        elif isinstance(base, Instruction | ConstantExpr) and base.opcode == "addrspacecast":
            pointer = base.operands[0]
        else:
            return None
    return None


def read_constant(
    constant: Constant, offset: int, type: Type, layout: DataLayout
) -> Constant | None:
    """The value of `type` at a byte offset into `constant`.

    None if that is out of bounds or not known, as part of an address is not. Padding and `undef`
    read as zero, except inside an aggregate or vector that is returned as it was written.
    """
    if not (layout.has_fixed_size(type) and layout.has_fixed_size(constant.type)):
        return None
    if not 0 <= offset <= layout.store_size(constant.type) - layout.store_size(type):
        return None
    return _read(constant, offset, type, layout, _DEEPEST_REBUILT)


def read_bytes(constant: Constant, offset: int, size: int, layout: DataLayout) -> bytes | None:
    """Part of the memory image of a constant of fixed size; None if a byte is not known.

    Padding, `undef` and `poison` read as zero.
    """
    image = bytearray(size)
    for start, piece in _pieces(constant, offset, offset + size, layout):
        if isinstance(piece, ConstantZero | Undef | Poison):
            continue
        data = _image(piece, layout)
        if data is None:
            return None
        first, last = max(start, offset), min(start + len(data), offset + size)
        if first < last:
            image[first - offset : last - offset] = data[first - start : last - start]
    return bytes(image)


def _read(
    constant: Constant, offset: int, type: Type, layout: DataLayout, depth: int
) -> Constant | None:
    size = layout.store_size(type)
    while offset or constant.type is not type:
        inner = _member_holding(constant, offset, size, layout)
        if inner is None:
            break
        offset, constant = offset - inner[0], inner[1]
    if constant.type is type and not isinstance(constant, Undef):
        return constant
    if isinstance(type.scalar, TargetType):
        return None
    if isinstance(constant, Poison) and size:
        return Poison(type)
    if isinstance(constant, ConstantZero | Undef) or not size:
        return zero(type)
    if type.is_aggregate or type.is_vector:
        return _rebuild(constant, offset, type, layout, depth)
    data = read_bytes(constant, offset, size, layout)
    return None if data is None else _from_image(data, type, layout)


def _rebuild(
    constant: Constant, offset: int, type: Type, layout: DataLayout, depth: int
) -> Constant | None:
    if not depth or max(layout.store_size(type), type.element_count) > _LARGEST_REBUILT:
        return None
    if not _has_byte_members(type, layout):
        return None
    members = []
    for index in range(type.element_count):
        start = offset + (layout.element_offset(type, index) or 0)
        member = _read(constant, start, type.element_type(index), layout, depth - 1)
        if member is None:
            return None
        members.append(member)
    rebuilt = ConstantAggregate(type, members)
    return zero(type) if all(member is zero(member.type) for member in members) else rebuilt


def _has_byte_members(type: Type, layout: DataLayout) -> bool:
    return not type.is_vector or layout.element_offset(type, 1) is not None


def _members(
    constant: Constant, start: int, end: int, layout: DataLayout
) -> Iterator[tuple[int, Constant]] | None:
    """The offsets and values of the members that may touch a range; None if it has no members."""
    type = constant.type
    if not isinstance(constant, ConstantAggregate | ConstantSplat):
        return None
    if isinstance(type, StructType):
        offsets = layout.field_offsets(type)
        fields = range(max(bisect_right(offsets, start) - 1, 0), bisect_right(offsets, end - 1))
        return ((offsets[index], constant.element(index)) for index in fields)
    stride = layout.element_offset(type, 1)
    if stride is None:
        return None
    if not stride:
        return iter(())
    indices = range(max(start // stride, 0), min(-(-end // stride), type.element_count))
    return ((index * stride, constant.element(index)) for index in indices)


def _member_holding(
    constant: Constant, offset: int, size: int, layout: DataLayout
) -> tuple[int, Constant] | None:
    for start, member in _members(constant, offset, offset + 1, layout) or ():
        if start <= offset and offset + size <= start + layout.store_size(member.type):
            return start, member
    return None


def _pieces(
    constant: Constant, start: int, end: int, layout: DataLayout
) -> Iterator[tuple[int, Constant]]:
    """The constants without members that touch a range of bytes, each with its offset."""
    pending = [(0, constant)]
    while pending:
        base, piece = pending.pop()
        if max(base, start) >= min(base + layout.store_size(piece.type), end):
            continue
        members = _members(piece, start - base, end - base, layout)
        if members is None:
            yield base, piece
        else:
            pending += ((base + offset, member) for offset, member in members)


def _is_plain_number(type: Type) -> bool:
    """An odd width leaves bits unspecified, and the halves of `ppc_fp128` have their own order."""
    if isinstance(type, FloatType):
        return type.name != "ppc_fp128"
    return isinstance(type, IntType) and type.width % 8 == 0


def _image(piece: Constant, layout: DataLayout) -> bytes | None:
    if isinstance(piece, ConstantString):
        return piece.data
    if isinstance(piece, ConstantInt | ConstantFloat) and _is_plain_number(piece.type):
        bits = piece.value if isinstance(piece, ConstantInt) else piece.bits
        return bits.to_bytes(piece.type.width // 8, "big" if layout.is_big_endian else "little")
    return None


def _from_image(data: bytes, type: Type, layout: DataLayout) -> Constant | None:
    bits = int.from_bytes(data, "big" if layout.is_big_endian else "little")
    if not bits and (type.is_integer or type.is_float or type.is_pointer):
        return zero(type)
    if not _is_plain_number(type):
        return None
    if isinstance(type, FloatType):
        return ConstantFloat.from_bits(type, bits)
    return ConstantInt(type, bits)
