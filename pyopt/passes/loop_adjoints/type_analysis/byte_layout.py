"""Values as bytes: the scalars in a type, and the instructions that only move bytes around.

Seen this way, a `double` is followed alike through a struct, a vector lane or half of an `i128`.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import (
    I8,
    Constant,
    ConstantExpr,
    ConstantInt,
    Instruction,
    IntType,
    Module,
    StructType,
    Type,
    Value,
)
from pyopt.ir.data_layout import data_layout
from pyopt.ir.type_rules import struct_field
from pyopt.passes.loop_adjoints.analysis.offsets import (
    ANYWHERE,
    START,
    Offset,
    known_offset,
    spaced,
)
from pyopt.transforms import aggregates

_COPIES = ("freeze", "bitcast", "ptrtoint", "inttoptr", "addrspacecast")
_DEEPEST_PACKING = 18


class Slot(NamedTuple):
    """A part of a value or of memory."""

    offset: int
    type: Type


class Move(NamedTuple):
    """`size` bytes go from offset `source` of an operand to offset `target` of the result."""

    operand: Value
    source: int
    target: int
    size: int


def byte_mask(offset: int, size: int) -> int:
    """A set of bytes, as the bits of an integer."""
    return (1 << size) - 1 << offset


def carried_type(value: Value) -> Type:
    """A value's type, or for a store the type that it writes."""
    if isinstance(value, Instruction) and value.opcode == "store":
        return value.operand(0).type
    return value.type


class ByteLayout:
    """The sizes and offsets of one module's target, and how its instructions move bytes."""

    def __init__(self, module: Module) -> None:
        self.data_layout = data_layout(module)
        self.word = IntType(self.data_layout.pointer_width())
        self._leaves: dict[Type, tuple[Slot, ...]] = {}

    def size(self, type: Type) -> int:
        return self.data_layout.store_size(type) if self.data_layout.has_fixed_size(type) else 0

    def whole(self, type: Type) -> int:
        return byte_mask(0, self.size(type))

    def mask(self, slot: Slot) -> int:
        return byte_mask(slot.offset, self.size(slot.type))

    def members(self, type: Type) -> list[Slot]:
        """The fields, elements or lanes; none for a vector whose lanes are not whole bytes."""
        if not self.size(type):
            return []
        return [Slot(each.offset, each.type) for each in aggregates.members(type, self.data_layout)]

    def leaves(self, root: Type) -> tuple[Slot, ...]:
        """The scalars in a type, in order."""
        if root not in self._leaves:
            found = aggregates.leaves(root, self.data_layout, into_vectors=True) or ()
            self._leaves[root] = tuple(
                Slot(offset, I8 if type.is_vector else type)
                for offset, type, _ in found
                if self.size(type)
            )
        return self._leaves[root]

    def has_integers(self, type: Type) -> bool:
        """Whether the type leaves open what some of its bytes mean."""
        return any(leaf.type.is_integer for leaf in self.leaves(type))

    def has_pointers(self, type: Type) -> bool:
        return any(leaf.type.is_pointer for leaf in self.leaves(type))

    def gep_step(self, gep: Instruction | ConstantExpr) -> Offset:
        """What a `getelementptr` adds to its pointer, in any lane."""
        type, total = gep.details.source_type, START
        assert type is not None
        for position, index in enumerate(gep.operands[1:]):
            if position and isinstance(type, StructType):
                field = struct_field(index)
                total = total.plus(Offset(self.data_layout.field_offsets(type)[field]))
                type = type.elements[field]
                continue
            type = type.element_type(0) if position else type
            if not self.data_layout.has_fixed_size(type):
                return ANYWHERE
            scale, (start, stride) = self.data_layout.alloc_size(type), known_offset(index)
            total = total.plus(spaced(start * scale, stride * scale))
        return total

    def moves(self, instruction: Instruction) -> list[Move] | None:
        """Where each byte of the result may come from; None if the instruction computes."""
        opcode, size = instruction.opcode, self.size(instruction.type)
        if opcode in ("phi", "select"):
            return [
                Move(each, 0, 0, size)
                for each in instruction.operands[1 if opcode == "select" else 0 :]
            ]
        if opcode in _COPIES:
            first = instruction.operand(0)
            return [Move(first, 0, 0, size)] if self.size(first.type) == size else None
        if opcode in ("extractvalue", "extractelement", "insertvalue", "insertelement"):
            return self._member_moves(instruction, size)
        if opcode == "shufflevector":
            return self._lane_moves(instruction)
        if instruction.type.is_integer and not self.data_layout.is_big_endian:
            return self._integer_moves(instruction, size)
        return None

    def _member_moves(self, instruction: Instruction, size: int) -> list[Move] | None:
        container = instruction.operand(0)
        type, offset, path = container.type, 0, instruction.indices
        if type.is_vector:
            lane = instruction.operands[-1]
            if not isinstance(lane, ConstantInt) or lane.value >= len(self.members(type)):
                return None
            path = (lane.value,)
        for index in path:
            offset += self.data_layout.element_offset(type, index) or 0
            type = type.element_type(index)
        if instruction.opcode.startswith("extract"):
            return [Move(container, offset, 0, size)]
        end = offset + self.size(type)
        inserted = Move(instruction.operand(1), 0, offset, end - offset)
        return [Move(container, 0, 0, offset), inserted, Move(container, end, end, size - end)]

    def _lane_moves(self, shuffle: Instruction) -> list[Move] | None:
        *inputs, mask = shuffle.operands
        lanes, found = self.members(inputs[0].type), []
        if not lanes:
            return None
        assert isinstance(mask, Constant)
        for index, (target, type) in enumerate(self.members(shuffle.type)):
            choice = mask.element(index)
            if isinstance(choice, ConstantInt):
                side, lane = divmod(choice.value, len(lanes))
                found.append(Move(inputs[side], lanes[lane].offset, target, self.size(type)))
        return found

    def _integer_moves(self, instruction: Instruction, size: int) -> list[Move] | None:
        """Packing and unpacking, which is how small structs travel in integers."""
        opcode = instruction.opcode
        if opcode not in ("trunc", "zext", "shl", "lshr", "and", "or"):
            return None
        first, second = instruction.operand(0), instruction.operands[-1]
        if any(self.data_layout.size_in_bits(each.type) % 8 for each in (instruction, first)):
            return None
        if opcode in ("trunc", "zext"):
            return [Move(first, 0, 0, min(size, self.size(first.type)))]
        if opcode == "or":
            left, right = self._filled(first), self._filled(second)
            return None if left & right else _runs(first, left) + _runs(second, right)
        if not isinstance(second, ConstantInt):
            return None
        if opcode == "and":
            is_by_bytes = set(second.value.to_bytes(size, "little")) <= {0, 255}
            return _runs(first, self._filled(second)) if is_by_bytes else None
        shift, bits = divmod(second.value, 8)
        if bits or shift >= size:
            return None
        source, target = (0, shift) if opcode == "shl" else (shift, 0)
        return [Move(first, source, target, size - shift)]

    def _filled(self, number: Value, depth: int = _DEEPEST_PACKING) -> int:
        """The bytes of an integer that may not be zero."""
        size = self.size(number.type)
        if isinstance(number, ConstantInt):
            data = number.value.to_bytes(size, "little")
            return sum(1 << index for index, byte in enumerate(data) if byte)
        whole = byte_mask(0, size)
        if not isinstance(number, Instruction) or not depth:
            return whole
        if number.opcode == "zext":
            return self.whole(number.operand(0).type)
        if number.opcode not in ("and", "or", "shl", "lshr"):
            return whole
        first, second = number.operands
        if number.opcode in ("and", "or"):
            # Packing nests on one side, so the other needs little depth.
            left, right = self._filled(first, depth - 1), self._filled(second, min(depth - 1, 2))
            return left & right if number.opcode == "and" else left | right
        if not isinstance(second, ConstantInt) or second.value % 8 or second.value >= 8 * size:
            return whole
        filled, shift = self._filled(first, depth - 1), second.value // 8
        return whole & filled << shift if number.opcode == "shl" else filled >> shift


def _runs(operand: Value, mask: int) -> list[Move]:
    found = []
    while mask:
        start = (mask & -mask).bit_length() - 1
        size = (~(mask >> start) & (mask >> start) + 1).bit_length() - 1
        found.append(Move(operand, start, start, size))
        mask &= ~byte_mask(start, size)
    return found
