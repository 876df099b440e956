"""What the fields of a variable that is not `constant` can hold, if all its writes can be seen.

    @codec = internal global { ptr, i64 } { ptr @encode, i64 0 }

If nothing writes the first field, a load from it gives `@encode`, whatever happens to the second.
If constants are stored there, it gives one of those or the initial value.

This is a flow-insensitive points-to analysis from one variable outwards. The variable's address is
followed through offsets, phis, arguments and results, and into any stack slot, allocation or local
variable that it is stored in, whose address is then followed too. If one of these addresses goes
where it cannot be followed, nothing is known.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from pyopt.analysis.mod_ref import argument_mod_ref, may_capture_argument
from pyopt.analysis.object_pointers import ObjectPointer, advance
from pyopt.analysis.objects import is_local_object, underlying_object
from pyopt.ir import (
    Argument,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    Function,
    GlobalVariable,
    Instruction,
    Module,
    Type,
    Value,
)
from pyopt.ir.constant_memory import base_and_offset, load_constant, read_constant
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.ir.fold import has_undef
from pyopt.ir.intrinsics import LIFETIME_MARKERS, MEM_INTRINSICS, MEM_TRANSFERS
from pyopt.ir.pointer_steps import is_step

# The steps that one variable may cost, and the offsets that one value is followed with.
_MOST_STEPS, _MOST_OFFSETS = 4000, 8


class GlobalContents:
    """Answers stay true while the module is edited in ways that keep its meaning."""

    def __init__(self, module: Module) -> None:
        self._layout = data_layout(module)
        # Assembly can name a variable without being among its users.
        self._has_assembly = any(line.strip() for line in module.assembly)
        self._flows: dict[GlobalVariable, _AddressFlow | None] = {}

    def values_at(self, variable: GlobalVariable, offset: int, type: Type) -> list[Constant] | None:
        """Every value that a load at this offset can give, or None if that is not known."""
        if variable not in self._flows:
            self._flows[variable] = self._follow(variable)
        flow = self._flows[variable]
        return None if flow is None else flow.values_at(ObjectPointer(variable, offset), type)

    def _follow(self, variable: GlobalVariable) -> _AddressFlow | None:
        if self._has_assembly or not self._layout.is_known:
            return None
        try:
            return _AddressFlow(variable, self._layout)
        except _LostTrack:
            return None


class _LostTrack(Exception):
    """An address has gone where it cannot be followed."""


class _Use(NamedTuple):
    """A read or write of `size` bytes, or of any number if that is None."""

    place: ObjectPointer
    size: int | None
    # None where the bytes are used by code that cannot be seen.
    instruction: Instruction | None


class _AddressFlow:
    """All reads and writes of one variable, and of the objects that its address is kept in."""

    def __init__(self, variable: GlobalVariable, layout: DataLayout) -> None:
        self._layout, self._steps = layout, 0
        self._reads: dict[Hashable, list[_Use]] = {}
        self._writes: dict[Hashable, list[_Use]] = {}
        # For each object, where it holds a followed address, and which.
        self._held: dict[Hashable, list[tuple[int, ObjectPointer]]] = {}
        self._seen: dict[Value, set[ObjectPointer]] = {}
        self._pending: list[tuple[Value, ObjectPointer]] = []
        self._pending_stores: list[tuple[Value, int, ObjectPointer]] = []
        self._indirect_calls: list[tuple[Instruction, int, ObjectPointer]] = []
        self._add_object(variable)
        while self._pending:
            self._drain()
            # The stores found meanwhile may have given these calls more targets.
            for call, index, pointer in self._indirect_calls:
                for callee in self._targets(call, index, pointer):
                    self._enter(call, callee, index, pointer)

    def values_at(self, place: ObjectPointer, type: Type) -> list[Constant] | None:
        variable = place.object
        if not isinstance(variable, GlobalVariable) or not variable.has_final_initializer:
            return None
        assert variable.initializer is not None
        initial = read_constant(variable.initializer, place.offset, type, self._layout)
        if initial is None or not place.is_exact:
            return None
        values, end = {initial: None}, place.offset + self._layout.store_size(type)
        for target, size, store in self._writes.get(variable, ()):
            if target.may_touch(size, place.offset, end):
                stored = store.operand(0) if store is not None and target == place else None
                if not isinstance(stored, Constant) or stored.type is not type or has_undef(stored):
                    return None
                values[stored] = None
        return list(values)

    def _drain(self) -> None:
        while self._pending or self._pending_stores:
            if self._pending_stores:
                self._hold(*self._pending_stores.pop())
                continue
            value, pointer = self._pending.pop()
            for user in value.users:
                self._count_step()
                if isinstance(user, Instruction):
                    self._visit_instruction(user, value, pointer)
                else:
                    self._visit_constant(user, value, pointer)

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _LostTrack

    def _add_object(self, object: Value) -> None:
        if isinstance(object, GlobalVariable):
            # The linker gives the start of a section a name of its own.
            is_hidden = object.has_local_linkage and not object.section
        else:
            is_hidden = is_local_object(object) and not isinstance(object, Argument)
        if not is_hidden:
            raise _LostTrack
        self._flow_to(object, ObjectPointer(object))

    def _flow_to(self, value: Value, pointer: ObjectPointer) -> None:
        seen = self._seen.setdefault(value, set())
        if pointer not in seen and len(seen) >= _MOST_OFFSETS:
            pointer = pointer.anywhere()
        if pointer not in seen:
            seen.add(pointer)
            self._pending.append((value, pointer))

    def _visit_constant(self, user: Value, value: Value, pointer: ObjectPointer) -> None:
        if isinstance(user, ConstantExpr) and user.opcode == "getelementptr" and is_step(user):
            self._flow_to(user, advance(pointer, user, user.operands[1:], self._layout))
            return
        # The address is part of an initializer, perhaps deep inside it.
        enclosing = [(user, value, 0)]
        for whole, part, offset in enclosing:
            if isinstance(whole, GlobalVariable):
                self._pending_stores.append((whole, offset, pointer))
                continue
            if not isinstance(whole, ConstantAggregate):
                raise _LostTrack
            for index, element in enumerate(whole.elements):
                self._count_step()
                if element is part:
                    start = offset + (self._layout.element_offset(whole.type, index) or 0)
                    enclosing += [(outer, whole, start) for outer in whole.users]

    def _visit_instruction(self, user: Instruction, value: Value, pointer: ObjectPointer) -> None:
        opcode = user.opcode
        if opcode == "getelementptr" and is_step(user):
            self._flow_to(user, advance(pointer, user, user.operands[1:], self._layout))
        elif opcode in ("phi", "select"):
            self._flow_to(user, pointer)
        elif opcode == "load":
            self._read(_Use(pointer, self._size(user.type), user))
        elif opcode == "store":
            stored, target = user.operands
            if stored is value:
                self._pending_stores.append((target, 0, pointer))
            if target is value:
                self._write(_Use(pointer, self._size(stored.type), user))
        elif opcode == "ret":
            for call in _all_calls(user.function):
                self._flow_to(call, pointer)
        elif opcode.is_call and value not in user.operands[len(user.arguments) :]:
            for index, argument in enumerate(user.arguments):
                if argument is value:
                    self._pass(user, index, pointer)
        elif opcode != "icmp":
            raise _LostTrack

    def _size(self, type: Type) -> int | None:
        return self._layout.store_size(type) if self._layout.has_fixed_size(type) else None

    def _pass(self, call: Instruction, index: int, pointer: ObjectPointer) -> None:
        callee = call.callee
        if call.intrinsic in MEM_INTRINSICS:
            length = call.operand(2)
            size = length.value if isinstance(length, ConstantInt) else None
            if index == 0:
                self._write(_Use(pointer, size, None))
            else:
                self._read(_Use(pointer, size, call))
        elif not isinstance(callee, Constant):
            self._indirect_calls.append((call, index, pointer))
        elif call.intrinsic not in LIFETIME_MARKERS:
            self._enter(call, callee, index, pointer)

    def _enter(self, call: Instruction, callee: Value, index: int, pointer: ObjectPointer) -> None:
        """A `byval` copy is taken for its original, which can only add writes."""
        self._count_step()
        if isinstance(callee, Function) and _receives(callee, call, index):
            self._flow_to(callee.arguments[index], pointer)
            return
        if may_capture_argument(call, index):
            raise _LostTrack
        effect, anywhere = argument_mod_ref(call, index), _Use(pointer.anywhere(), None, None)
        if effect.reads:
            self._read(anywhere)
        if effect.writes:
            self._write(anywhere)

    def _targets(self, call: Instruction, index: int, pointer: ObjectPointer) -> list[Constant]:
        """What `p->f(p)` or `p->table->f(p)` calls when its argument `index` is `pointer`."""
        base, distance = base_and_offset(call.operand(index), self._layout)
        loads: list[tuple[int, Type]] = []
        source = call.callee
        while source is not base:
            self._count_step()
            if not isinstance(source, Instruction) or source.opcode != "load" or source.flags:
                raise _LostTrack
            type = source.type
            source, offset = base_and_offset(source.pointer, self._layout)
            loads.append((offset, type))
        offset, type = loads.pop()
        found = self.values_at(pointer.moved(offset - distance), type)
        if found is None:
            raise _LostTrack
        targets = [each for each in found if not each.is_zero]
        for offset, type in reversed(loads):
            targets = [self._load_from_table(each, offset, type) for each in targets]
        return targets

    def _load_from_table(self, table: Constant, offset: int, type: Type) -> Constant:
        entry = load_constant(table, type, self._layout, offset)
        if entry is None:
            raise _LostTrack
        return entry

    def _write(self, use: _Use) -> None:
        self._writes.setdefault(use.place.object, []).append(use)

    def _read(self, use: _Use) -> None:
        self._reads.setdefault(use.place.object, []).append(use)
        for offset, pointer in self._held.get(use.place.object, ()):
            self._hand_on(use, offset, pointer)

    def _hold(self, target: Value, distance: int, pointer: ObjectPointer) -> None:
        """Note that `pointer` is stored `distance` bytes after `target`."""
        holder, offset = base_and_offset(target, self._layout)
        if holder is not underlying_object(target):
            raise _LostTrack
        self._add_object(holder)
        held, entry = self._held.setdefault(holder, []), (offset + distance, pointer)
        if entry not in held:
            held.append(entry)
            for use in self._reads.get(holder, ()):
                self._hand_on(use, *entry)

    def _hand_on(self, read: _Use, offset: int, pointer: ObjectPointer) -> None:
        """Follow a `pointer` that is held at `offset` into a read of its holder."""
        self._count_step()
        place, size, reader = read
        assert isinstance(pointer.object, Value)
        if not place.may_touch(size, offset, offset + self._layout.store_size(pointer.object.type)):
            return
        if reader is None:
            raise _LostTrack
        if reader.opcode == "load" and reader.type is pointer.object.type:
            self._flow_to(reader, pointer)
        elif reader.intrinsic in MEM_TRANSFERS and place.is_exact:
            self._pending_stores.append((reader.operand(0), offset - place.offset, pointer))
        else:
            raise _LostTrack


def _receives(callee: Function, call: Instruction, index: int) -> bool:
    """Whether an argument arrives as a parameter of a body that shows all that is done with it."""
    if callee.is_declaration or callee.is_interposable or "naked" in callee.attributes:
        return False
    return call.function_type is callee.function_type and index < len(callee.arguments)


def _all_calls(function: Function) -> list[Instruction]:
    calls = [each for each in function.instruction_users if each.called_function is function]
    is_also_passed = any(function in call.operands[:-1] for call in calls)
    if not function.has_local_linkage or is_also_passed or len(calls) < len(function.users):
        raise _LostTrack
    return calls
