"""Reaching definitions in SSA form: which store or phi each load of a slot sees. Nothing is edited.

A definition is a store, a new phi, or the slot itself, which stands for "nothing is stored yet".
As in Cytron's algorithm, phis belong at the iterated dominance frontier of the stores, and a load
sees the definition in the nearest block that dominates it.

A phi is made only when a load or another phi asks for it, so none is dead. No step walks the blocks
through which a slot merely stays live, as that would cost the number of slots times that of blocks.
"""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.executable import Executable, executable
from pyopt.analysis.frontiers import Frontiers, frontiers
from pyopt.ir import Block, Function, Instruction

# The search for where a slot is live only saves time, so it gives up after this many blocks for
# each block that accesses the slot.
_EFFORT = 16


class Merge(NamedTuple):
    """The slot, the block and the inputs of a phi that has not been inserted yet."""

    slot: Instruction
    block: Block
    # The definition that comes from each reachable predecessor.
    inputs: dict[Block, Instruction]


class Reaching:
    """The definition of each load of some slots, and the phis that those definitions need."""

    def __init__(
        self,
        function: Function,
        slots: dict[Instruction, list[Instruction]],
        position: dict[Instruction, int],
        running: Executable | None,
    ) -> None:
        """`slots` has each slot's accesses, and `position` orders the reachable instructions."""
        self.function, self.slots, self.position = function, slots, position
        if running is not None:
            self.running = running
        # The definition of each reachable load.
        self.definitions: dict[Instruction, Instruction] = {}
        self.merges: dict[Instruction, Merge] = {}
        for slot, accesses in slots.items():
            reachable = [each for each in accesses if each in position]
            self._link(slot, sorted(reachable, key=position.__getitem__))

    @cached_property
    def running(self) -> Executable:
        """The edges that can be taken. On any other, it does not matter if a slot is unset."""
        return executable(self.function)

    def _link(self, slot: Instruction, accesses: list[Instruction]) -> None:
        """Link each load to a definition earlier in its block. Any other load is *exposed*."""
        last: dict[Block, Instruction] = {}
        exposed: list[Instruction] = []
        for access in accesses:
            opcode, block = access.opcode, access.block
            if opcode == "load":
                if block in last:
                    self.definitions[access] = last[block]
                else:
                    exposed.append(access)
            elif opcode == "store":
                last[block] = access
            elif access is slot or access.intrinsic == "llvm.lifetime.start":
                last[block] = slot
        if len(last) == 1:
            # That block holds the alloca, so it dominates every load.
            self.definitions.update(dict.fromkeys(exposed, last[slot.block]))
        elif exposed:
            self._link_across_blocks(slot, last, exposed)

    def _link_across_blocks(
        self, slot: Instruction, last: dict[Block, Instruction], exposed: list[Instruction]
    ) -> None:
        tree, predecessors = frontiers(self.function), control_flow(self.function).predecessors
        number = tree.number
        defined = {number[block]: definition for block, definition in last.items()}
        readers = [number[load.block] for load in exposed]
        joins = _joins(tree, predecessors, defined, readers)
        nearest = _NearestDominator(tree, sorted({*defined, *joins}))
        phis: dict[int, Instruction] = {}
        unfilled: list[Merge] = []

        def phi_at(block: int) -> Instruction:
            if block not in phis:
                phi = phis[block] = Instruction("phi", (), type=slot.source_type)
                merge = self.merges[phi] = Merge(slot, tree.blocks[block], {})
                unfilled.append(merge)
            return phis[block]

        def at_end(block: int) -> Instruction:
            source = nearest.of(block)
            return defined.get(source) or phi_at(source)

        for load, block in zip(exposed, readers, strict=True):
            self.definitions[load] = phi_at(block) if block in joins else at_end(tree.parent[block])
        while unfilled:
            merge = unfilled.pop()
            for predecessor in predecessors[merge.block]:
                if predecessor in number:
                    merge.inputs[predecessor] = at_end(number[predecessor])


def _joins(
    tree: Frontiers,
    predecessors: dict[Block, list[Block]],
    defined: dict[int, Instruction],
    readers: list[int],
) -> set[int]:
    """The blocks that need a phi if the slot is live there. `readers` is in order."""
    # The slot is dead above a definition that dominates every read.
    floor = max(b for b in defined if b < readers[0] and readers[-1] < tree.end[b])
    effort = _EFFORT * (len(defined) + len(readers))
    search = tree.iterated(defined, floor)
    joins = set(islice(search, effort))
    if len(joins) < effort:
        return joins
    # So many joins probably belong to enclosing loops, in which a short-lived slot is dead. If the
    # blocks where it is live are few, they give a higher floor for a second search.
    live, pending = set(readers), list(set(readers))
    while pending and effort > 0:
        sources = predecessors[tree.blocks[pending.pop()]]
        effort -= len(sources)
        for source in map(tree.number.get, sources):
            if source is not None and source not in live and source not in defined:
                live.add(source)
                pending.append(source)
    if pending:
        return joins.union(search)
    return set(tree.iterated(defined, min(tree.parent[block] for block in live)))


class _NearestDominator:
    """Finds the nearest of some blocks that dominates a given one, or is that one."""

    def __init__(self, tree: Frontiers, blocks: list[int]) -> None:
        # The answer changes only where the subtree of one of `blocks` starts or ends.
        self._starts: list[int] = []
        self._answers: list[int] = []
        enclosing: list[int] = []
        for block in (*blocks, len(tree.blocks)):
            while enclosing and tree.end[enclosing[-1]] <= block:
                self._starts.append(tree.end[enclosing.pop()])
                self._answers.append(enclosing[-1] if enclosing else -1)
            enclosing.append(block)
            self._starts.append(block)
            self._answers.append(block)

    def of(self, block: int) -> int:
        return self._answers[bisect_right(self._starts, block) - 1]
