"""Keeps the header of a `std::list`, `std::map` or `std::unordered_map` apart from its nodes.

Such a container links its nodes to a sentinel: a node without a value, inside the container itself.
A pointer to a node may therefore be to the sentinel, and the address of the node's value then seems
to be that of the container's size, or of whatever follows it. No valid program reads a value there.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyopt.ir import Instruction
from pyopt.passes.loop_adjoints.analysis.offsets import START, Offset
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, Targets
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.rules.library import Role, link_offsets

if TYPE_CHECKING:
    from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo

_REHASH = "_Prime_rehash_policy"


def impossible_targets(program: Program, points_to: PointsTo) -> dict[Instruction, set[Region]]:
    """For each address of a node's value, the regions that it gets only from sentinels."""
    sentinels = set(_sentinels(program, points_to))
    found: dict[Instruction, set[Region]] = {}
    for gep in program.instructions if sentinels else ():
        targets = points_to.targets(gep.pointer) if gep.opcode == "getelementptr" else {}
        if len(targets) < 2 or not any(_is_node(*place) for place in targets.items()):
            continue
        step = program.layout.gep_step(gep)
        for region, at, link_bytes in sentinels:
            is_sentinel = region in targets and not _is_node(region, targets[region])
            is_past_links = not step.stride and step.start >= link_bytes
            if is_sentinel and is_past_links and targets[region].may_overlap(1, at, 1):
                found.setdefault(gep, set()).add(region)
    return found


def _is_node(region: Region, at: Offset) -> bool:
    is_allocated = region.kind is RegionKind.HEAP or region.root is not region
    return is_allocated and at == START


def _sentinels(program: Program, points_to: PointsTo) -> Iterator[tuple[Region, Offset, int]]:
    """The place of each sentinel, and the bytes that its links take."""
    word = program.layout.size(program.layout.word)
    for call in program.calls(Role.LINK):
        for region, at in points_to.linked_nodes(call).items():
            if not _is_node(region, at):
                yield region, at, link_offsets(call)[-1] + word


class HashTables:
    """The places of libstdc++'s hash tables, whose code is all inline.

    A table starts with a pointer to its buckets and their count, and then has the sentinel. It ends
    with one bucket of its own, which it points to while it is small. That is how it is recognized.
    """

    def __init__(self, program: Program) -> None:
        word = program.layout.size(program.layout.word)
        self._sentinel, self._own_bucket = Offset(2 * word), Offset(6 * word)
        self._are_used = any(
            _REHASH in call.callee.name for call in program.calls(Role.NON_NUMERIC)
        )
        self.places: set[tuple[Region, Offset]] = set()

    def note_store(self, region: Region, cell: Offset, stored: Targets) -> None:
        is_precise = not 0 < cell.stride <= self._own_bucket.start
        if self._are_used and is_precise and stored.get(region) == cell.plus(self._own_bucket):
            self.places.add((region, cell))

    def stepped(self, gep: Instruction, region: Region, at: Offset, step: Offset) -> Offset | None:
        """Where a `getelementptr` leads from one target. None if it cannot have that target."""
        if step.stride and (region, at.plus(Offset(-self._own_bucket.start))) in self.places:
            return at
        is_sentinel = (region, at.plus(Offset(-self._sentinel.start))) in self.places
        is_link = not isinstance(gep.pointer, Instruction) or gep.pointer.opcode != "getelementptr"
        return None if is_sentinel and is_link and step.start > 0 else at.plus(step)
