"""Stack slots: the allocas that one function has to itself.

An alloca that both functions keep in memory is one object of the shared memory. Any other is a
*slot*, whose contents are part of its function's state, as registers are. That makes promotion to
registers an ordinary change. A slot must be accessed at constant offsets, and its address may be
kept only in registers and other slots.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from pyopt.ir import I8, ArrayType, ConstantInt, IntType, Type, Undef, zero
from pyopt.ir.data_layout import DataLayout
from pyopt.prove.provenance import Provenance
from pyopt.prove.semantics import calls
from pyopt.prove.semantics.promises import access_tags, is_immutable
from pyopt.prove.simulation.expressions import Expression, Expressions, Mismatch
from pyopt.prove.simulation.memory import Memories, StackObject
from pyopt.prove.snapshot import Node, Operand, Snapshot

# What a slot holds, by offset. The values do not overlap, and a byte without one is undef.
Cells: TypeAlias = dict[int, Expression]

_MAX_INTEGER_BYTES = 16


class Frame:
    """The allocas of one function whose size is fixed and that run once for each call."""

    def __init__(self, body: Snapshot, layout: DataLayout) -> None:
        self.provenance = Provenance(body)
        self.sizes: dict[Node, int] = {}
        self.aligns: dict[Node, int] = {}
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in body.nodes:
            for operand in node.operands:
                if isinstance(operand, Node):
                    self._users[operand].append(node)
            if node.opcode == "alloca" and (node.block == 0 or node.is_inlined):
                self._measure(node, layout)
        # For each pointer that is an alloca plus a constant, those two.
        self.places: dict[Operand, tuple[Node, int]] = {}
        for alloca in self.sizes:
            self._find_places(alloca, layout)
        # Those that are only ever loaded and stored whole.
        self.scalars = {each for each in self.sizes if self._is_scalar(each)}
        # Those that are better left in memory, if the other function has them too.
        self.in_memory = [each for each in self.sizes if not self._is_split_by_offsets(each)]
        # Those whose accesses all have one `!tbaa` tag, which they cannot break.
        self.uniformly_tagged = {each for each in self.scalars if self._has_one_tag(each)}
        self.in_memory = [each for each in self.in_memory if each not in self.uniformly_tagged]

    def _measure(self, alloca: Node, layout: DataLayout) -> None:
        type, count = alloca.details.source_type, 1
        assert type is not None
        for operand in alloca.operands:
            if not isinstance(operand, ConstantInt):
                return
            count = operand.value
        if layout.has_fixed_size(type) and not alloca.details.flags and not alloca.metadata:
            self.sizes[alloca] = count * layout.alloc_size(type)
            self.aligns[alloca] = alloca.details.align or layout.abi_align(type)

    def _find_places(self, alloca: Node, layout: DataLayout) -> None:
        pending = [(alloca, 0)]
        for pointer, offset in pending:
            self.places[pointer] = alloca, offset
            for user in self._users[pointer]:
                indices = [each for each in user.operands[1:] if isinstance(each, ConstantInt)]
                type = user.details.source_type if user.opcode == "getelementptr" else None
                if type is not None and len(indices) == len(user.operands) - 1:
                    step = layout.gep_offset(type, indices)
                    if step is not None:
                        pending.append((user, offset + step))

    def _is_scalar(self, alloca: Node) -> bool:
        type = alloca.details.source_type
        for user in self._users[alloca]:
            is_load = user.opcode == "load" and user.type is type
            is_store = user.opcode == "store" and user.operands[0].type is type
            if is_store and user.operands[0] is alloca:
                return False
            is_access = (is_load or is_store) and not user.details.flags
            if not is_access and user.intrinsic not in calls.LIFETIME_MARKERS:
                return False
        return True

    def _has_one_tag(self, alloca: Node) -> bool:
        tags = {tag for user in self._users[alloca] for tag in access_tags(user)}
        return len(tags) == 1 and all(tag[0] == "tbaa" and not is_immutable(tag) for tag in tags)

    def _is_split_by_offsets(self, alloca: Node) -> bool:
        pointers = [alloca]
        for pointer in pointers:
            for user in self._users[pointer]:
                if user in self.places and user.opcode == "getelementptr":
                    pointers.append(user)
                elif user.opcode in ("load", "store"):
                    if user.details.flags or access_tags(user) or pointer in user.operands[:-1]:
                        return False
                elif user.intrinsic not in calls.LIFETIME_MARKERS:
                    return False
        return True


def shared_objects(
    source: Frame, target: Frame, expressions: Expressions, keeps_all: bool
) -> dict[Node, Expression]:
    """Pair the allocas that stay in memory, and give each pair one address."""
    spare = list(source.sizes if keeps_all else source.in_memory)
    wanted = list(target.sizes if keeps_all else target.in_memory)
    objects = {}
    for is_match in (_is_same_alloca, _has_same_type, lambda old, new: True):
        for new in (each for each in wanted if each not in objects):
            fitting = (
                old
                for old in spare
                if is_match(old, new)
                and (old.type, source.sizes[old]) == (new.type, target.sizes[new])
                and source.aligns[old] <= target.aligns[new]
            )
            if (old := next(fitting, None)) is None:
                continue
            spare.remove(old)
            sides = (source.provenance, old), (target.provenance, new)
            detail = StackObject(
                target.sizes[new],
                target.aligns[new],
                escapes=not all(provenance.is_private(each) for provenance, each in sides),
            )
            address = expressions.make("object", new.type, new, detail=detail, never_poison=True)
            objects[old] = objects[new] = address
    return objects


def _is_same_alloca(old: Node, new: Node) -> bool:
    is_named = not new.label.lstrip("%").isdigit()
    return old.origin is new.origin or (is_named and old.label == new.label)


def _has_same_type(old: Node, new: Node) -> bool:
    return old.details.source_type is new.details.source_type


class Contents:
    """Reads and writes the cells of slots. No result is less defined than its bytes are."""

    def __init__(self, expressions: Expressions, memories: Memories, layout: DataLayout) -> None:
        self._expressions, self._memories, self._layout = expressions, memories, layout

    def size(self, type: Type) -> int:
        size = self._memories.size(type)
        if size is None:
            raise Mismatch("a stack slot holds a value whose size is not fixed")
        return size

    def copied(self, memory: Expression, pointer: Expression, size: int) -> Expression:
        """The bytes that `memcpy` reads from the shared memory."""
        operands = memory, pointer
        return self._expressions.make("bytes", ArrayType(I8, size), (operands, size), operands)

    def filled(self, byte: Expression, size: int) -> Expression:
        if byte.integer is None:
            raise Mismatch("a stack slot is filled with a byte that is not a constant")
        return self._expressions.make("fill", ArrayType(I8, size), (byte, size), (byte,))

    def read(self, cells: Cells, start: int, type: Type) -> Expression:
        """What a load gives."""
        value = cells.get(start)
        if value is not None and value.type is type and not is_raw(value):
            return value
        size = self.size(type)
        pieces = self._overlapping(cells, start, size)
        if not pieces:
            return self._expressions.constant(Undef(type))
        offset, value = pieces[0]
        if offset <= start and start + size <= offset + self.size(value.type):
            return self._part(value, start - offset, type)
        return self._as_type(self._joined(self.extract(cells, start, size), size), type)

    def extract(self, cells: Cells, start: int, size: int) -> Cells:
        """The cells of some bytes, by their offsets from the first."""
        found = {}
        for offset, value in self._overlapping(cells, start, size):
            low, high = max(offset, start), min(offset + self.size(value.type), start + size)
            found[low - start] = self._fragment(value, low - offset, high - low)
        return found

    def written(self, cells: Cells, start: int, size: int, new: Cells) -> Cells:
        """The cells after some bytes are replaced by `new`, whose offsets count from the first."""
        result = dict(cells)
        for offset, value in self._overlapping(cells, start, size):
            del result[offset]
            before, after = start - offset, offset + self.size(value.type) - start - size
            if before > 0 and after > 0 and value.may_vary and not is_raw(value):
                raise Mismatch("a store splits a value that may be undef")
            if before > 0:
                result[offset] = self._fragment(value, 0, before)
            if after > 0:
                result[start + size] = self._fragment(value, before + size, after)
        result.update((start + offset, value) for offset, value in new.items())
        return result

    def _overlapping(self, cells: Cells, start: int, size: int) -> list[tuple[int, Expression]]:
        return [
            (offset, cells[offset])
            for offset in sorted(cells)
            if offset < start + size and start < offset + self.size(cells[offset].type)
        ]

    def _fragment(self, value: Expression, start: int, size: int) -> Expression:
        if size == self.size(value.type):
            return value
        if value.kind == "bytes":
            memory, pointer = value.operands
            return self.copied(memory, self._memories.advanced(pointer, start), size)
        if value.kind == "fill":
            return self.filled(value.operands[0], size)
        return self._part(value, start, IntType(8 * size))

    def _part(self, value: Expression, start: int, type: Type) -> Expression:
        """What a load gives of bytes that are all in one cell."""
        expressions, size = self._expressions, self.size(type)
        if value.kind == "bytes":
            memory, pointer = value.operands
            return self._memories.load(memory, self._memories.advanced(pointer, start), type)
        if value.kind == "fill":
            byte = value.operands[0].detail.value
            if byte == 0 and not type.is_aggregate:
                return expressions.constant(zero(type))
            bits = int.from_bytes([byte] * min(size, _MAX_INTEGER_BYTES))
            return self._as_type(expressions.number(self._integer_type(type), bits), type)
        whole = self._as_type(value, self._integer_type(value.type))
        shift = self._shift(start, size, self.size(value.type))
        if shift:
            whole = expressions.operation(
                "lshr", whole.type, whole, expressions.number(whole.type, shift)
            )
        if size < self.size(value.type):
            whole = expressions.operation("trunc", IntType(8 * size), whole)
        return self._as_type(whole, type)

    def _joined(self, cells: Cells, size: int) -> Expression:
        """An integer of several cells, which is poison if any is."""
        operation, type = self._expressions.operation, IntType(8 * size)
        result, offset = None, 0
        while offset < size:
            end = min((each for each in cells if each > offset), default=size)
            if offset in cells:
                end = offset + self.size(cells[offset].type)
            piece = operation("zext", type, self.read(cells, offset, IntType(8 * (end - offset))))
            if shift := self._shift(offset, end - offset, size):
                piece = operation("shl", type, piece, self._expressions.number(type, shift))
            result = piece if result is None else operation("or", type, result, piece)
            offset = end
        assert result is not None
        return result

    def _shift(self, start: int, size: int, whole: int) -> int:
        """How many bits of an integer of `whole` bytes are below these bytes."""
        return 8 * (whole - start - size if self._layout.is_big_endian else start)

    def _integer_type(self, type: Type) -> IntType:
        """The integer that has the same bytes, for a type whose bytes are poison all together."""
        size = self.size(type)
        is_number = type.is_integer or (type.is_float and str(type) != "ppc_fp128")
        if (
            not is_number
            or self._layout.size_in_bits(type) != 8 * size
            or size > _MAX_INTEGER_BYTES
        ):
            raise Mismatch(f"a stack slot is accessed as '{type}' and as another type")
        return IntType(8 * size)

    def _as_type(self, value: Expression, type: Type) -> Expression:
        if self._integer_type(type) is not self._integer_type(value.type):
            raise Mismatch(f"a stack slot is accessed as '{type}' and as another type")
        return self._expressions.operation("bitcast", type, value)


def is_raw(value: Expression) -> bool:
    """Whether a cell holds bytes that have no type yet."""
    return value.kind in ("bytes", "fill")
