"""What loads, stores and copies give, and what they do to the tracked objects."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from pyopt.analysis.aliasing import MemoryLocation
from pyopt.analysis.mod_ref import is_volatile_intrinsic
from pyopt.analysis.object_pointers import ObjectPointer
from pyopt.analysis.objects import object_size
from pyopt.analysis.type_based_aliasing import access_type
from pyopt.ir import Constant, ConstantInt, Function, Instruction, Type, Value
from pyopt.ir.intrinsics import MEM_TRANSFERS
from pyopt.passes.specialize.constants import MOST_FIELDS, is_complete
from pyopt.passes.specialize.evaluation import Values, constant_member, is_null_invalid
from pyopt.passes.specialize.known import ANYTHING, MOST_OPTIONS, Fields, Known, Option, one_of
from pyopt.passes.specialize.memory import Memory, is_within
from pyopt.passes.specialize.store_forwarding import forwarded_loads
from pyopt.passes.specialize.tables import Tables
from pyopt.transforms.aggregates import Member, leaves


class Accesses:
    """The transfer functions for instructions that touch memory."""

    def __init__(self, function: Function, values: Values, tables: Tables) -> None:
        self._function, self._values, self._tables = function, values, tables
        self._layout = tables.layout
        self._forwarded = function.cached(forwarded_loads)

    def load(self, load: Instruction, memory: Memory) -> None:
        source = self.dereferenced(load.operand(0))
        members = self._members(load)
        if members is None:
            memory.escape(source.pointers, load)
            return
        result: Fields = {}
        if source != ANYTHING:
            result = {m.path: self._read(source, m.offset, m.type, load, memory) for m in members}
        self._values.learn(load, result)
        if load in self._forwarded and not self._values.pointers([load]):
            # A pointer to an object is left to `memory`, which knows when it has been replaced.
            stored = self._values.fields(self._forwarded[load])
            self._values.learn(load, {at: k for at, k in stored.items() if not k.pointers})

    def store(self, store: Instruction, memory: Memory) -> None:
        value, pointer = store.operands
        target = self.dereferenced(pointer)
        members = self._members(store) if target.pointers else None
        if members is None:
            memory.escape(self._values.pointers(store.operands), store)
            return
        type = access_type(store)
        is_certain = len(target.options) == 1 and target.pointers[0].is_exact
        if type is not None and not is_certain and not value.type.scalar.is_pointer:
            memory.add_hazard(target, self._layout.store_size(value.type), type)
            memory.escape(self._values.pointers([value]), store)
            return
        if members[0].path:
            # The padding between the members is overwritten too.
            memory.clobber(target, self._layout.store_size(value.type), store)
        for each in members:
            part = self._member(value, each.path)
            self._write(target, each.offset, each.type, part, store, memory)

    def atomic(self, access: Instruction, memory: Memory) -> None:
        """An atomic access, as to a reference count. No other thread can see a tracked object."""
        pointer = access.pointer
        target, size = self._values.whole(pointer), MemoryLocation.of(access).size
        values = list(access.operands)
        values.remove(pointer)
        memory.escape(self._values.pointers(values), access)
        if "volatile" in access.flags:
            memory.escape(target.pointers, access)
        memory.read_blindly(target, size, access)
        if access.opcode != "load":
            memory.clobber(Known((*target.options, None)), size, access)

    def mem_intrinsic(self, call: Instruction, memory: Memory) -> None:
        """A call of `llvm.memcpy`, `llvm.memset` or their kin."""
        if is_volatile_intrinsic(call) or call.details.bundles:
            memory.escape(self._values.pointers(call.operands), call)
            return
        target, length = self._values.whole(call.operand(0)), self._values.whole(call.operand(2))
        size = length.constant.value if isinstance(length.constant, ConstantInt) else None
        if call.intrinsic in MEM_TRANSFERS:
            self._copy(target, self._values.whole(call.operand(1)), size, call, memory)
        else:
            memory.clobber(target, size, call)

    def copy_by_value(self, call: Instruction, index: int, type: Type, memory: Memory) -> Known:
        """The copy that a callee gets of a `byval` argument."""
        source = self.dereferenced(call.operand(index))
        size = self._layout.alloc_size(type) if self._layout.has_fixed_size(type) else None
        copy = memory.allocate((call, index), size)
        self._copy(copy, source, size, call, memory)
        return copy

    def load_relative(self, call: Instruction) -> None:
        """LLVM turns a table of addresses into one of distances for position-independent code."""
        tables, offset = (self._values.whole(each) for each in call.arguments)
        options: list[Option] = []
        for table in tables.constants:
            if isinstance(offset.constant, ConstantInt):
                offsets: Sequence[int] = [offset.constant.signed]
            else:
                offsets = _entry_offsets(table, call.operand(1))
            options += [self._tables.load_relative(table, each) for each in offsets] or [None]
        self._values.learn(call, {(): one_of(options, tables.mask | offset.mask)})

    def dereferenced(self, pointer: Value) -> Known:
        """What a pointer can be where it is accessed or called, which null cannot be."""
        known = self._values.whole(pointer)
        if len(known.options) == 1 or not is_null_invalid(self._function, pointer.type):
            return known
        valid = [o for o in known.options if not (isinstance(o, Constant) and o.is_zero)]
        return one_of(valid, known.mask)

    def _members(self, access: Instruction) -> list[Member] | None:
        """The scalars that a plain load or store moves. None for any other kind."""
        type = access.type if access.opcode == "load" else access.operand(0).type
        if access.flags or not self._layout.has_fixed_size(type):
            return None
        if not type.is_aggregate and not (type.is_vector and type.scalar.is_pointer):
            return [Member(0, type, ())]
        return leaves(type, self._layout, into_vectors=type.is_vector, limit=MOST_FIELDS) or None

    def _member(self, value: Value, path: tuple[int, ...]) -> Known:
        fields = self._values.fields(value)
        for depth in range(len(path)):
            whole = fields.get(path[:depth], ANYTHING)
            if whole.constant is not None:
                return one_of([constant_member(whole.constant, path[depth:])], whole.mask)
        return fields.get(path, ANYTHING)

    def _read(
        self, source: Known, offset: int, type: Type, at: Instruction, memory: Memory
    ) -> Known:
        size, mask = self._layout.store_size(type), source.mask
        options: list[Option] = []
        for place in source.options:
            if isinstance(place, Constant) and is_complete(place):
                options += self._tables.load(place, offset, type)
            elif not isinstance(place, ObjectPointer):
                options.append(None)
            elif not _is_past_the_end(place.moved(offset), memory):
                held = memory.read(place.moved(offset), size, type, at)
                options += held.options
                mask |= held.mask
        return one_of(options, mask)

    def _write(
        self, target: Known, offset: int, type: Type, value: Known, at: Instruction, memory: Memory
    ) -> None:
        places = [o.moved(offset) if isinstance(o, ObjectPointer) else o for o in target.options]
        if not value.pointers and not any(map(self._tables.leads_to_code, value.constants)):
            value = ANYTHING
        memory.write(Known(tuple(places)), self._layout.store_size(type), type, value, at)

    def _copy(
        self, target: Known, source: Known, size: int | None, at: Instruction, memory: Memory
    ) -> None:
        if size is None or not target.pointers:
            memory.read_blindly(source, size, at)
            memory.clobber(target, size, at)
            return
        fields: list[tuple[int, Type]] = []
        for place in source.options:
            if isinstance(place, Constant):
                fields += self._tables.pointer_fields(place, size)
        for place in source.pointers:
            for cell in memory.cells_at(place, size):
                if is_within(cell, place, size):
                    fields.append((cell.start - place.offset, cell.type))
                else:
                    memory.escape(cell.known.pointers, at)
        copied = {field: self._read(source, *field, at, memory) for field in fields}
        ranges = sorted((offset, offset + self._layout.store_size(type)) for offset, type in copied)
        if any(end > start for (_, end), (start, _) in pairwise(ranges)):
            # Fields from different paths may overlap, and then one write would hide another.
            memory.escape([p for known in copied.values() for p in known.pointers], at)
        memory.clobber(target, size, at)
        for (offset, type), value in copied.items():
            self._write(target, offset, type, value, at, memory)


def _is_past_the_end(place: ObjectPointer, memory: Memory) -> bool:
    """A variable index may give this address, but it cannot be loaded from."""
    contents = memory.objects.get(place.object)
    return contents is not None and contents.size is not None and place.offset >= contents.size


def _entry_offsets(table: Constant, offset: Value) -> range:
    """The offsets that `shl %index, 2` can select in a short table of 32-bit entries."""
    size = object_size(table) or 0
    if not isinstance(offset, Instruction) or offset.opcode != "shl" or size > 4 * MOST_OPTIONS:
        return range(0)
    return range(0, size, 4) if offset.operand(1) is ConstantInt(offset.type, 2) else range(0)
