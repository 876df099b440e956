"""If-conversion of accesses whose address is a phi or select of stack slots.

    %p = select i1 %c, ptr %a, ptr %b          %old = load i32, ptr %a
    store i32 %v, ptr %p                 =>    %new = select i1 %c, i32 %v, i32 %old
                                               store i32 %new, ptr %a
                                               ; and likewise for %b

Such a phi or select is called a choice here. Every slot that a choice may give is accessed, and
selects keep the effect of the chosen one only, so no block is added. This is safe because none of
the slots escapes, and it leaves them with direct accesses only, which can be split and promoted.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from pyopt.analysis.alloca_uses import AllocaAccess, accessed_type, find_uses
from pyopt.analysis.pointer_uses import PointerUse, pointer_uses
from pyopt.ir import FALSE, I1, TRUE, Builder, Instruction, Poison, Type, Value, stack
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.data_layout import DataLayout
from pyopt.pass_api import report
from pyopt.transforms.local import erase_if_dead

# An access becomes one for each place that it may reach.
_MOST_PLACES = 8


class _Place(NamedTuple):
    """An address within a slot that a choice may give."""

    slot: Instruction
    offset: int


def resolve_choices(slots: list[Instruction], layout: DataLayout) -> bool:
    """Rewrite the accesses that reach these slots through a choice. True if there were any."""
    seen: set[Instruction] = set()
    has_changed = False
    for slot in slots:
        if slot not in seen and not any(map(_is_plain_call, slot.instruction_users)):
            web = _Web(slot, layout)
            seen.update(web.slots)
            if web.can_be_resolved():
                web.resolve()
                has_changed = True
    return has_changed


class _Web:
    """The slots and choices that are connected to one slot. They are rewritten all or none."""

    def __init__(self, first: Instruction, layout: DataLayout) -> None:
        self._layout = layout
        self.slots: list[Instruction] = []
        # For each choice, the places that it may give.
        self._places: dict[Instruction, dict[_Place, None]] = {}
        # What each pointer operand of a choice stands for: a place, or another choice.
        self._inputs: dict[Value, _Place | Instruction] = {}
        # The loads and stores through each choice.
        self._accesses: list[tuple[Instruction, PointerUse]] = []
        self._derived: list[Instruction] = []
        self._markers: list[Instruction] = []
        self._is_closed = True
        self._conditions: dict[tuple[Instruction, _Place], Instruction] = {}
        self._unfilled: list[tuple[Instruction, _Place]] = []
        pending, met = [first], {first}
        for member in pending:
            for neighbour in self._add(member):
                if neighbour not in met:
                    met.add(neighbour)
                    pending.append(neighbour)

    def _add(self, member: Instruction) -> list[Instruction]:
        """Take in a slot or a choice, and give the members next to it."""
        derived, uses = pointer_uses(member, self._layout)
        neighbours = [use.user for use in uses if _is_choice(use.user)]
        if not _is_choice(member):
            self.slots.append(member)
            return neighbours
        self._places[member] = {}
        self._derived += [each for each, _ in derived if isinstance(each, Instruction)]
        self._accesses += [(member, use) for use in uses if not _is_choice(use.user)]
        for pointer in _alternatives(member):
            base, offset = base_and_offset(pointer, self._layout)
            if isinstance(base, Instruction) and stack.is_static_alloca(base) and not base.flags:
                self._inputs[pointer] = _Place(base, offset)
                neighbours.append(base)
            elif isinstance(base, Instruction) and _is_choice(base) and offset == 0:
                self._inputs[pointer] = base
                neighbours.append(base)
            elif not isinstance(pointer, Poison):
                self._is_closed = False
        return neighbours

    def can_be_resolved(self) -> bool:
        if not self._places or not self._is_closed or not self._find_places():
            return False
        by_slot: dict[Instruction, list[AllocaAccess]] = {}
        for slot in self.slots:
            uses = find_uses(slot, self._layout, ignored=self._places)
            if uses is None:
                return False
            by_slot[slot] = uses.accesses
            self._markers += [a.instruction for a in uses.accesses if a.kind in ("start", "end")]
        rewritten: set[Instruction] = set()
        for choice, use in self._accesses:
            for place in self._places[choice]:
                access = self._access_at(place, use)
                if access is None:
                    return False
                by_slot[place.slot].append(access)
                if access.kind == "store":
                    rewritten.add(place.slot)
        return all(_survives_rewriting(by_slot[slot]) for slot in rewritten)

    def _find_places(self) -> bool:
        """Hand each place on from choice to choice. False if one has none, or too many."""
        takers: dict[Instruction, list[Instruction]] = {}
        pending: list[tuple[Instruction, _Place]] = []
        for choice in self._places:
            for source in map(self._inputs.get, _alternatives(choice)):
                if isinstance(source, _Place):
                    pending.append((choice, source))
                elif source is not None:
                    takers.setdefault(source, []).append(choice)
        for choice, place in pending:
            places = self._places[choice]
            if place not in places:
                if len(places) == _MOST_PLACES:
                    return False
                places[place] = None
                pending += [(taker, place) for taker in takers.get(choice, ())]
        return all(self._places.values())

    def _access_at(self, place: _Place, use: PointerUse) -> AllocaAccess | None:
        """What a use of a choice does at one place, if it is a plain access within the slot."""
        user, pointer, offset = use
        if user.opcode not in ("load", "store") or user.flags or offset is None:
            return None
        value = user if user.opcode == "load" else user.operand(0)
        type = value.type.scalar
        is_selectable = type.is_integer or type.is_float or type.is_pointer
        if value is pointer or not is_selectable or not self._layout.has_fixed_size(value.type):
            return None
        start = place.offset + offset
        end = start + self._layout.store_size(value.type)
        if start < 0 or end > (stack.allocated_bytes(place.slot) or 0):
            return None
        return AllocaAccess(user, "load" if value is user else "store", start, end)

    def resolve(self) -> None:
        # A slot that is not chosen may be outside its lifetime.
        for marker in self._markers:
            marker.erase()
        for choice, (access, _, offset) in self._accesses:
            assert offset is not None
            if access.opcode == "load":
                self._rewrite_load(access, choice, offset)
            else:
                self._rewrite_store(access, choice, offset)
        while self._unfilled:
            self._fill_condition(*self._unfilled.pop())
        for pointer in self._derived:
            pointer.replace_with(Poison(pointer.type))
        erase_if_dead(self._inputs)
        report.count("phis and selects of slots resolved", len(self._places))

    def _rewrite_load(self, load: Instruction, choice: Instruction, offset: int) -> None:
        builder, name = Builder(load), load.name
        *others, last = self._places[choice]
        result = builder.load(load.type, _address(builder, last, offset), align=1)
        for place in others:
            value = builder.load(load.type, _address(builder, place, offset), align=1)
            result = builder.select(self._gives(choice, place), value, result)
        load.replace_with(result)
        result.name = name

    def _rewrite_store(self, store: Instruction, choice: Instruction, offset: int) -> None:
        builder, value = Builder(store), store.operand(0)
        for place in self._places[choice]:
            address = _address(builder, place, offset)
            old = builder.load(value.type, address, align=1)
            builder.store(builder.select(self._gives(choice, place), value, old), address, align=1)
        store.erase()

    def _gives(self, source: _Place | Instruction | None, place: _Place) -> Value:
        """An `i1` that is true when a choice, or an input of one, is the address of `place`."""
        if not isinstance(source, Instruction):
            return TRUE if source == place else FALSE
        if place not in self._places[source]:
            return FALSE
        if source.opcode == "select":
            if_true, if_false = map(self._inputs.get, _alternatives(source))
            if if_true == place and isinstance(if_false, _Place) and if_false != place:
                return source.operand(0)
        if (source, place) not in self._conditions:
            # Its inputs are filled in later, since phis may form cycles.
            builder = Builder(source)
            if source.opcode == "phi":
                self._conditions[source, place] = builder.phi(I1)
            else:
                self._conditions[source, place] = builder.select(source.operand(0), FALSE, FALSE)
            self._unfilled.append((source, place))
        return self._conditions[source, place]

    def _fill_condition(self, choice: Instruction, place: _Place) -> None:
        condition = self._conditions[choice, place]
        inputs = [self._gives(self._inputs.get(each), place) for each in _alternatives(choice)]
        if choice.opcode == "phi":
            blocks = [block for _, block in choice.incoming]
            condition.incoming = list(zip(inputs, blocks, strict=True))
        else:
            condition.set_operand(1, inputs[0])
            condition.set_operand(2, inputs[1])


def _is_plain_call(user: Instruction) -> bool:
    return user.opcode.is_call and not user.intrinsic


def _is_choice(instruction: Instruction) -> bool:
    return instruction.opcode in ("phi", "select")


def _alternatives(choice: Instruction) -> tuple[Value, ...]:
    return choice.operands if choice.opcode == "phi" else choice.operands[1:]


def _address(builder: Builder, place: _Place, offset: int) -> Value:
    total = place.offset + offset
    return builder.ptr_add(place.slot, total) if total else place.slot


def _survives_rewriting(accesses: list[AllocaAccess]) -> bool:
    """Whether a slot is unchanged by loading any accessed part of it and storing that back.

    It need not be if the bytes are seen in two ways: a load spreads one poison byte over its whole
    value, and an integer does not carry a pointer's provenance.
    """
    if {"copy in", "copy out"} <= {access.kind for access in accesses}:
        return False
    views: set[tuple[int, int, Type]] = {
        (access.start, access.end, accessed_type(access))
        for access in accesses
        if access.kind in ("load", "store")
    }
    ranges = sorted((start, end) for start, end, _ in views)
    return all(end <= start for (_, end), (start, _) in pairwise(ranges))
