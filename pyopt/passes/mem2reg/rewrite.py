"""Replaces the loads by the values that reach them, and erases the slots."""

from __future__ import annotations

from collections import Counter

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.frontiers import frontiers
from pyopt.ir import Block, Builder, DebugRecord, Instruction, Poison, Undef, Value
from pyopt.ir.block import erase_instructions
from pyopt.ir.stack import is_static_alloca
from pyopt.pass_api import report
from pyopt.passes.mem2reg.reaching import Reaching
from pyopt.transforms.debug_info import Variables, demote, prepend_records


def rewrite(reaching: Reaching) -> None:
    """Insert the phis, replace the loads, describe the variables anew, and erase the slots."""
    values = _Values(reaching)
    phis = values.needed_phis()
    _place_phis(reaching, phis, values)
    variables = {slot: Variables(slot) for slot in reaching.slots if slot.debug_users}
    demote([record for each in variables.values() for record in each.assignments])
    # The value records that take the place of each store.
    records: dict[Instruction, list[DebugRecord]] = {}
    for slot, accesses in reaching.slots.items():
        for access in accesses:
            if access.opcode == "load":
                is_reachable = access in reaching.position
                value = values.of(access) if is_reachable else Poison(access.type)
                access.replace_all_uses_with(value)
            elif variables.get(slot) and access.opcode == "store" and access in reaching.position:
                records[access] = variables[slot].at_store(access, values.of(access))
    _erase(reaching, records)
    values.drop_unused_freezes()
    at_start: dict[Block, list[DebugRecord]] = {}
    for phi in phis:
        if described := variables.get(reaching.merges[phi].slot):
            at_start.setdefault(phi.block, []).extend(described.holding(phi))
    for block, described_phis in at_start.items():
        # A catchswitch leaves no room for a record.
        if (first := block.first_insertion_point) is not None:
            prepend_records(described_phis, first)
    report.count("phis inserted", len(phis))


class _Values:
    """The SSA value that each load, store and new phi stands for."""

    def __init__(self, reaching: Reaching) -> None:
        self._reaching, self._merges, self._slots = reaching, reaching.merges, reaching.slots
        self._same: dict[Value, Value] = dict(reaching.definitions.items())
        for slot, accesses in reaching.slots.items():
            for access in accesses:
                if access.opcode == "store":
                    stored = access.operand(0)
                    # Forwarding a stored undef would write a new one at each use.
                    self._same[access] = slot if isinstance(stored, Undef) else stored
        self._freezes: dict[Value, Instruction] = {}

    def _root(self, value: Value) -> Value:
        """The end of the chain of values that this one stands for. The chain is then shortened."""
        same, root = self._same, value
        while root in same:
            root = same[root]
        while value is not root:
            same[value], value = root, same[value]
        return root

    def of(self, value: Value) -> Value:
        """What replaces a value. Where that is "nothing stored", it is the slot's one freeze."""
        root = self._root(value)
        if root not in self._slots or not isinstance(root, Instruction):
            return root
        if root not in self._freezes:
            freeze = Instruction("freeze", [Poison(root.source_type)])
            freeze.name = root.name and f"{root.name}.uninit"
            freeze.insert_after(root)
            self._freezes[root] = freeze
        return self._freezes[root]

    def entering(self, phi: Instruction, source: Block) -> Value:
        """A new phi's input. On an edge that is never taken, an unset slot may give poison."""
        _, block, inputs = self._merges[phi]
        if source not in inputs:
            return Poison(phi.type)
        is_unset = self._root(inputs[source]) in self._slots
        if is_unset and (source, block) not in self._reaching.running.edges:
            return Poison(phi.type)
        return self.of(inputs[source])

    def drop_unused_freezes(self) -> None:
        for freeze in self._freezes.values():
            if not freeze.is_used:
                freeze.erase()

    def needed_phis(self) -> list[Instruction]:
        """The phis that merge different values. Each of the others now stands for its input.

        Removing one trivial phi can make those that use it trivial, so they are looked at again.
        """
        inputs: dict[Instruction, list[Value]] = {}
        # For each value, the phis that are it or take it.
        watchers: dict[Value, list[Instruction]] = {}
        for phi, merge in self._merges.items():
            inputs[phi] = list(dict.fromkeys(map(self._root, merge.inputs.values())))
            for value in (phi, *inputs[phi]):
                watchers.setdefault(value, []).append(phi)
        pending = list(self._merges)
        while pending:
            phi = pending.pop()
            if phi not in self._same and (only := self._only_input(phi, inputs[phi])) is not None:
                self._same[phi] = only
                # A phi becomes simpler only if it watched both values, so the shorter list will do.
                fewer, more = sorted((watchers.pop(phi), watchers[only]), key=len)
                pending += fewer
                more += fewer
                watchers[only] = more
        return [phi for phi in self._merges if phi not in self._same]

    def _only_input(self, phi: Instruction, inputs: list[Value]) -> Value | None:
        """The one value that can stand for a phi. Repeats are dropped from `inputs`."""
        distinct: list[Value] = []
        while inputs and len(distinct) < 3:
            source = self._root(inputs.pop())
            if source is not phi and source not in distinct:
                distinct.append(source)
        inputs += distinct
        if len(distinct) == 1:
            return distinct[0]
        # An unset pointer may be taken for any address. Taking it for that of the other input's
        # slot keeps the address out of a phi, so that this slot can be promoted next.
        written = [source for source in distinct if source not in self._slots]
        if len(distinct) == 2 and len(written) == 1 and _is_fixed_slot(written[0]):
            return written[0]
        return None


def _is_fixed_slot(value: Value) -> bool:
    return isinstance(value, Instruction) and is_static_alloca(value)


def _place_phis(reaching: Reaching, phis: list[Instruction], values: _Values) -> None:
    if not phis:
        return
    predecessors = control_flow(reaching.function).predecessors
    order = {slot: index for index, slot in enumerate(reaching.slots)}
    versions = Counter[Instruction]()
    builders: dict[Block, Builder] = {}
    merges, numbers = reaching.merges, frontiers(reaching.function).number
    phis.sort(key=lambda phi: (order[merges[phi].slot], numbers[merges[phi].block]))
    for phi in phis:
        slot, block, _ = reaching.merges[phi]
        if slot.name:
            phi.name = f"{slot.name}.{versions[slot]}"
            versions[slot] += 1
        phi.incoming = [(values.entering(phi, source), source) for source in predecessors[block]]
        if block not in builders:
            builders[block] = Builder(block.instructions[0])
            builders[block].debug_loc = None
        builders[block].insert(phi)


def _erase(reaching: Reaching, records: dict[Instruction, list[DebugRecord]]) -> None:
    if records or reaching.function.subprogram is not None:
        doomed = {each: None for accesses in reaching.slots.values() for each in accesses}
        # Left to `erase`, the records of a long run of stores would be handed on at every step.
        for first in doomed:
            if first.previous not in doomed:
                moving: list[DebugRecord] = []
                after: Instruction | None = first
                while after is not None and after in doomed:
                    moving += *after.debug_records, *records.get(after, ())
                    after = after.next
                prepend_records(moving, after or first.block.terminator)
    erase_instructions([each for accesses in reaching.slots.values() for each in accesses])
