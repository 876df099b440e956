"""Finds the buffers of `enzyme_dup` arguments that the function may replace by others.

In `out = squares(in)`, the caller's seeds are in the shadow of the buffer that `out` had before the
call, but they are meant for the buffer that it has afterwards. Likewise, the gradient of a vector
that has grown belongs in the shadow that the caller gave. So a shadow goes with the *path* from an
argument to a buffer, not with the buffer. This module finds those paths as a tree, and
`codegen/buffers.py` moves the seeds and gradients along them.

That takes the buffer's length, which is known for two kinds of owner:

- a vector, which has three pointers: to its start, to its end and to the end of its capacity;
- any pointer whose old buffer is freed, and whose new buffer is allocated by the function.

For other replacements the seeds stay where they are, and the user is told so.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from math import gcd

from pyopt.ir import Instruction
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.missing_shadows import (
    Place,
    describe,
    places_accessed,
    writes_varied,
)
from pyopt.passes.loop_adjoints.analysis.offsets import START, Offset
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, Targets, reachable
from pyopt.passes.loop_adjoints.errors import refusal, spell
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot
from pyopt.passes.loop_adjoints.type_analysis.memory_layout import MemoryLayout
from pyopt.passes.loop_adjoints.type_analysis.type_facts import Weight

# How far from its pointer a buffer's length is looked for, in words.
_NEAR = 2
_DEEPEST_PATH = 4


@dataclass(eq=False)
class Buffer:
    """A pointer or vector in the caller's memory, which is replaced or leads to one that is."""

    offset: int
    is_vector: bool
    # The layout of its elements, if it may be replaced.
    elements: MemoryLayout | None = None
    # The integers beside a replaced pointer that the function writes. They may be its length.
    counts: list[Slot] = field(default_factory=list)
    # The buffers in its memory, which repeat every `stride` bytes unless that is 0.
    children: list[Buffer] = field(default_factory=list)
    stride: int = 0
    # False if the function constructs the vector, whose memory may then hold anything on entry.
    is_read: bool = True


def _flatten(buffers: list[Buffer]) -> Iterator[Buffer]:
    for buffer in buffers:
        yield buffer
        yield from _flatten(buffer.children)


def _is_in_linked_structure(region: Region) -> bool:
    """Nodes keep their values when they are linked anew, so their seeds are in the right place."""
    return any(each in each.pointees() for each in reachable([region]))


class _Cell:
    """The pointer at one offset in some regions, or in each element of them."""

    def __init__(self, activity: Activity, holders: list[Region], at: Offset) -> None:
        self.holders, self.at = holders, at
        # What it may point to at any time, and before the call.
        self.targets: Targets = {}
        self.old: list[Region] = []
        for holder in holders:
            for targets in activity.points_to.read(holder, at):
                self.targets.update(targets)
            opened = (each for cell, each in holder.opened.items() if cell.may_overlap(1, at, 1))
            self.old += filter(None, opened)

    def is_touched_by(self, place: Place) -> bool:
        return place.region in self.holders and place.at.may_overlap(place.size, self.at, 1)


class ReplacedBuffers:
    """The trees of replaced buffers, by the index of the parameter at their root."""

    def __init__(self, activity: Activity) -> None:
        self._activity, self._program = activity, activity.program
        self._points_to, self._word = activity.points_to, activity.layout.size(activity.layout.word)
        self.roots: dict[int, list[Buffer]] = {}
        # The regions that own replaced buffers, and the old buffers of those that are vectors.
        self.holders: set[Region] = set()
        self.of_vectors: set[Region] = set()
        # The allocations whose shadows the caller does not get after all, and those of them whose
        # size is needed at the end of the forward sweep.
        self.private: set[Region] = set()
        self.sized: set[Region] = set()
        self._handled: list[_Cell] = []
        # What the elements of replaced vectors point to, other than by being vectors themselves.
        self._unreached: list[Region] = []
        self._writes = self._accesses(is_write=True)
        if any(
            self._is_pointer_write(writer) for found in self._writes.values() for writer, _ in found
        ):
            self._find()

    def _accesses(self, *, is_write: bool) -> dict[Region, list[tuple[Instruction, Place]]]:
        """The stores or loads in each region of the caller's that has a shadow, and the copies."""
        found: dict[Region, list[tuple[Instruction, Place]]] = defaultdict(list)
        for access in self._program.instructions:
            if self._program.roles.get(access) is Role.COPY:
                pointer = access.operand(0 if is_write else 1)
            elif access.opcode == ("store" if is_write else "load"):
                pointer = access.pointer
            else:
                continue
            for place in places_accessed(self._activity, access, pointer):
                if place.region.is_dup:
                    found[place.region].append((access, place))
        return found

    def _is_pointer_write(self, writer: Instruction) -> bool:
        if writer.opcode == "store":
            return bool(self._points_to.held(writer.operand(0)))
        return self._activity.memory_layouts.may_hold_pointers(writer)

    def _find(self) -> None:
        program, goal = self._program, self._program.goal
        self._reads = self._accesses(is_write=False)
        frees = program.calls(Role.FREE)
        self._freed = {r for call in frees for r in self._points_to.targets(call.operand(0))}
        for argument in program.root.arguments if not goal.is_split else ():
            regions = [each for each in self._points_to.targets(argument) if each.is_dup]
            if argument.type.is_pointer and (found := self._buffers_in(regions, 0, _DEEPEST_PATH)):
                self.roots[argument.index] = found
        if goal.is_forward:
            self.sized.clear()
            return
        self.private = set(self._activity.outliving) - self._seen_by_caller()
        self._report_lost_seeds()

    # The tree

    def _buffers_in(
        self, holders: list[Region], stride: int, depth: int, *, is_replaced: bool = False
    ) -> list[Buffer]:
        """`is_replaced` says that the holders are a buffer that may itself be replaced."""
        cells = [at for holder in holders for at, _ in holder.all_cells()]
        if stride:
            offsets = {at.start % stride for at in cells if at.stride % stride == 0}
        else:
            offsets = {at.start for at in cells if not at.stride and at.start >= 0}
        found: list[Buffer] = []
        end = 0
        for offset in sorted(offsets) if depth else ():
            if offset < end:
                continue
            row = [offset + index * self._word for index in range(3)]
            triple = [_Cell(self._activity, holders, Offset(at, stride)) for at in row]
            if offsets.issuperset(row) and self._is_vector(*triple):
                buffer = self._vector(triple, depth, is_replaced)
                end = row[-1] + self._word
            elif not is_replaced:
                buffer = self._vector_prefix(triple, depth) or self._pointer(triple[0], depth)
            else:
                buffer = None
                self._unreached += [
                    each for each in triple[0].targets if self._may_hold_floats(each)
                ]
            if buffer is not None:
                found.append(buffer)
        return found

    def _is_vector(self, start: _Cell, end: _Cell, capacity: _Cell) -> bool:
        """Nothing frees the other two pointers of a vector, or reads through the last."""
        if not self._freed.isdisjoint(end.old + capacity.old):
            return False
        facts = (fact for each in capacity.old for fact in self._activity.types.about(each).facts)
        return all(fact.weight is Weight.HINT for fact in facts)

    def _vector(self, triple: list[_Cell], depth: int, is_in_replaced: bool) -> Buffer | None:
        start, end, capacity = triple
        own = start.old + end.old + capacity.old
        is_replaced = is_in_replaced or (
            self._gets_other(start, own) and self._gets_other(capacity, own)
        )
        memory = [each for each in start.targets if each.kind is not RegionKind.UNKNOWN]
        buffer = Buffer(start.at.start, is_vector=True)
        if is_replaced:
            buffer.elements = self._layout_of(start)
            if buffer.elements is None:
                return None
            buffer.is_read = is_in_replaced or self._may_be_read(triple)
            self._handled += triple
            self.of_vectors.update(start.old)
        self._add_children(
            buffer, [*memory, *end.old] if is_replaced else start.old + end.old, depth
        )
        return buffer if is_replaced or buffer.children else None

    def _vector_prefix(self, triple: list[_Cell], depth: int) -> Buffer | None:
        """Code that only goes through a vector never looks at its capacity."""
        start, end, _ = triple
        if not start.old or not end.old or self._gets_other(start, start.old):
            return None
        for each in self._program.instructions:
            if each.opcode in ("icmp", "sub"):
                first, second = (set(self._points_to.all_targets(e)) for e in each.operands)
                if any(
                    not one.isdisjoint(start.old) and not other.isdisjoint(end.old)
                    for one, other in ((first, second), (second, first))
                ):
                    buffer = Buffer(start.at.start, is_vector=True)
                    self._add_children(buffer, start.old + end.old, depth)
                    return buffer if buffer.children else None
        return None

    def _add_children(self, vector: Buffer, memory: list[Region], depth: int) -> None:
        strides = {at.stride for region in memory for at, _ in region.all_cells()} - {0}
        # A smaller stride than a word's only says that an offset is not known.
        vector.stride = gcd(*([each for each in strides if each > self._word] or strides))
        if vector.stride % self._word == 0:
            is_replaced = vector.elements is not None
            holders = list(dict.fromkeys(memory))
            vector.children = self._buffers_in(
                holders, vector.stride, depth - 1, is_replaced=is_replaced
            )

    def _pointer(self, cell: _Cell, depth: int) -> Buffer | None:
        buffer = Buffer(cell.at.start, is_vector=False)
        if not self._gets_other(cell, cell.old):
            buffer.children = self._buffers_in(cell.old, 0, depth - 1)
            return buffer if buffer.children else None
        new = {region: at for region, at in cell.targets.items() if region not in cell.old}
        are_allocated = all(r.kind is RegionKind.HEAP and at == START for r, at in new.items())
        holds_pointers = any(region.all_cells() for region in cell.targets)
        if not are_allocated or holds_pointers or not self._is_released(cell):
            return None
        buffer.elements = self._layout_of(cell)
        if buffer.elements is None:
            return None
        buffer.counts = self._counts_near(cell)
        self._handled.append(cell)
        self.holders.update(cell.holders)
        self.sized.update(new)
        return buffer

    def _writers(self, cell: _Cell) -> list[Instruction]:
        writes = (pair for holder in cell.holders for pair in self._writes.get(holder, ()))
        return [w for w, place in writes if cell.is_touched_by(place) and self._is_pointer_write(w)]

    def _gets_other(self, cell: _Cell, own: list[Region]) -> bool:
        return any(r not in own and r in self._activity.shadowed for r in cell.targets)

    def _is_read_first(self, cell: _Cell) -> bool:
        """Whether the pointer may be read before it is written, and so was valid on entry."""
        times = self._program.times
        reads = (pair for holder in cell.holders for pair in self._reads.get(holder, ()))
        read_times = [times[reader][0] for reader, place in reads if cell.is_touched_by(place)]
        write_times = [times[writer][1] for writer in self._writers(cell)]
        return bool(read_times and write_times) and min(read_times) <= min(write_times)

    def _may_be_read(self, triple: list[_Cell]) -> bool:
        """A result in memory is constructed there. So is a vector that nothing ever reads."""
        holder, start = triple[0].holders[0], triple[0]
        pairs = zip(
            self._program.root.arguments, self._program.goal.function.arguments, strict=True
        )
        results = [copy for copy, original in pairs if "sret" in original.attributes]
        if holder.root is holder and holder.origin in results:
            return False
        reads = [place for each in start.holders for _, place in self._reads.get(each, ())]
        return any(cell.is_touched_by(place) for cell in triple for place in reads)

    def _is_released(self, cell: _Cell) -> bool:
        return self._is_read_first(cell) and not self._freed.isdisjoint(cell.old)

    def _layout_of(self, cell: _Cell) -> MemoryLayout | None:
        """None if nothing tells what the elements are."""
        types, blamed = self._activity.types, self._program.root.entry.terminator
        facts = [f for r, at in cell.targets.items() for f in types.about(r).view(at, None)]
        if not facts:
            return None
        return self._activity.memory_layouts.of_array(
            facts, next(iter(self._writers(cell)), blamed)
        )

    def _counts_near(self, cell: _Cell) -> list[Slot]:
        found: dict[Slot, None] = {}
        for writer, place in (pair for each in cell.holders for pair in self._writes.get(each, ())):
            type = writer.operand(0).type
            if (
                writer.opcode != "store"
                or not type.scalar.is_integer
                or self._is_pointer_write(writer)
            ):
                continue
            start = place.at.start % cell.at.stride if cell.at.stride else place.at.start
            for offset, leaf in self._activity.layout.leaves(type):
                is_near = abs(start + offset - cell.at.start) <= _NEAR * self._word
                if is_near and self._activity.layout.size(leaf) in (4, self._word):
                    found[Slot(start + offset, leaf)] = None
        return sorted(found, key=lambda slot: abs(slot.offset - cell.at.start))[:2]

    # What is left

    def _is_handled(self, region: Region, at: Offset) -> bool:
        return any(
            region in each.holders and each.at.may_overlap(1, at, 1) for each in self._handled
        )

    def _seen_by_caller(self) -> set[Region]:
        """The regions that the caller's shadows lead to, once the replaced buffers are back."""
        pending = [region for region in self._points_to.all_regions if region.is_dup]
        seen = set(pending)
        for region in pending:
            for at, targets in region.all_cells():
                fresh = (
                    [] if self._is_handled(region, at) else [e for e in targets if e not in seen]
                )
                seen.update(fresh)
                pending += fresh
        return seen - self.sized

    def _report_lost_seeds(self) -> None:
        """It is an error if the seeds have no other way in, since the gradient would be zero."""
        activity = self._activity
        links = self._program.calls(Role.LINK)
        linked = {region for call in links for region in self._points_to.linked_nodes(call)}
        lost: dict[Region, tuple[Instruction, Region, bool]] = {}
        for holder, writes in self._writes.items():
            for writer, place in writes:
                if holder in linked or not self._is_pointer_write(writer):
                    continue
                for at, new in self._pointers_written(writer, place):
                    if self._is_handled(holder, at) or not self._may_hold_floats(new):
                        continue
                    if _is_in_linked_structure(new):
                        continue
                    cell = _Cell(activity, [holder], at)
                    had_seeds = self._is_released(cell) or self._is_exchanged(cell, new)
                    if had_seeds or (
                        new.kind is RegionKind.HEAP and not self._program.goal.is_split
                    ):
                        for region in (new, *cell.old) if had_seeds else (new,):
                            lost.setdefault(region, (writer, holder, had_seeds))
        is_dropped = any(each.is_dup for each in self._freed.intersection(self._unreached))
        for cell in self._handled[:1] if is_dropped else ():
            for writer, region in product(self._writers(cell)[:1], self._unreached):
                lost[region] = writer, cell.holders[0], True
        if not lost:
            return
        has_other_outputs = self._has_outputs_beside(set(reachable(lost)))
        for writer, holder, had_seeds in lost.values():
            reason = (
                f"it replaces a buffer in {describe(holder)}, and seeds cannot be moved to the new "
                "one because its length is not known; write into the old buffer instead"
            )
            if not has_other_outputs:
                raise refusal(writer, reason)
            if had_seeds:
                message = f"the shadows stay with their buffers at '{spell(writer)}': {reason}"
                report.warning(message, report.in_source(writer))
                return

    def _pointers_written(self, writer: Instruction, place: Place) -> list[tuple[Offset, Region]]:
        """The cells that a write may point at the start of some region, each with that region."""
        if writer.opcode == "store":
            held = self._points_to.held(writer.operand(0))
            cells = [(place.at.plus(Offset(offset)), targets) for offset, targets in held.items()]
        else:
            cells = [
                e for e in place.region.all_cells() if place.at.may_overlap(place.size, e[0], 1)
            ]
        return [(at, r) for at, targets in cells for r, start in targets.items() if start == START]

    def _may_hold_floats(self, region: Region) -> bool:
        facts = [f for r in reachable([region]) for f in self._activity.types.about(r).facts]
        is_active = region in self._activity.shadowed
        return is_active and (not facts or any(fact.type.is_float for fact in facts))

    def _is_exchanged(self, cell: _Cell, new: Region) -> bool:
        """Whether the old buffer moves to another cell of the caller's, as the new one has."""
        if not new.is_dup:
            return False
        if new in cell.old:
            return bool(cell.at.stride)
        return any(
            targets.get(old) == START and holder.opened.get(at) is not old
            for holder in self._writes
            for at, targets in holder.all_cells()
            for old in cell.old
        )

    def _has_outputs_beside(self, lost: set[Region]) -> bool:
        activity = self._activity
        if any(map(activity.active, self._program.bodies[self._program.root].results)):
            return True
        layouts = (each.elements for found in self.roots.values() for each in _flatten(found))
        return any(run.type.is_float for each in layouts if each for run in each.runs) or any(
            region not in lost and any(writes_varied(activity, writer) for writer, _ in writes)
            for region, writes in self._writes.items()
        )
