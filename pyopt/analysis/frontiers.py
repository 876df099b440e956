"""Dominance frontiers. The frontier of a block is where its dominance ends, and the iterated
frontier of a variable's definitions is where it needs phis.

Written out, the frontiers of nested loops take quadratic space, so iterating does without. Number
the blocks in the dominator tree's pre-order. An edge leads to the frontier of block `x` exactly
when its source is in `x`'s subtree and its target's immediate dominator comes before `x`. Both
conditions are ranges, which a range tree answers in logarithmic time.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Block, Function


class Frontiers:
    """An index of a function's edges. Blocks are given and returned as their pre-order numbers."""

    def __init__(self, function: Function) -> None:
        tree, successors = dominator_tree(function), control_flow(function).successors
        self.blocks: list[Block] = tree.preorder
        self.number = number = {block: index for index, block in enumerate(self.blocks)}
        count = len(self.blocks)
        # Each block's immediate dominator, and the end of the range of blocks that it dominates.
        self.parent = [number[tree.parent[block] or block] for block in self.blocks]
        self.end = list(range(1, count + 1))
        for index in range(count - 1, 0, -1):
            parent = self.parent[index]
            self.end[parent] = max(self.end[parent], self.end[index])
        # Edges in the order of their sources, each as a key that sorts by the target's dominator.
        self._keys: list[int] = []
        self._first_edge = [0]
        for index, block in enumerate(self.blocks):
            for successor in successors[block]:
                target = number[successor]
                if self.parent[target] != index:
                    self._keys.append(self.parent[target] * count + target)
            self._first_edge.append(len(self._keys))
        self._sorted: dict[tuple[int, int], list[int]] = {}

    def iterated(self, definitions: Iterable[int], floor: int = 0) -> Iterator[int]:
        """The iterated frontier, less the blocks whose immediate dominator is below `floor`."""
        count, pending = len(self.blocks), list(definitions)
        found: set[int] = set()
        # How far each node of the range tree has been read, so that none is read twice.
        read: dict[tuple[int, int], int] = {}
        while pending:
            block = pending.pop()
            if block <= floor:
                continue
            for span in _aligned(self._first_edge[block], self._first_edge[self.end[block]]):
                keys = self._sorted.get(span)
                if keys is None:
                    keys = self._sorted[span] = sorted(set(self._keys[span[0] : span[1]]))
                start = read.get(span) or bisect_left(keys, floor * count)
                stop = read[span] = bisect_left(keys, block * count, start)
                for key in keys[start:stop]:
                    target = key % count
                    if target not in found:
                        found.add(target)
                        pending.append(target)
                        yield target


def frontiers(function: Function) -> Frontiers:
    return function.cached(Frontiers, flow_only=True)


def _aligned(start: int, stop: int) -> Iterator[tuple[int, int]]:
    """A range as a few spans, each of which starts at a multiple of its length, a power of two."""
    while start < stop:
        size = 1 << (stop - start).bit_length() - 1
        if start:
            size = min(size, start & -start)
        yield start, start + size
        start += size


def iterated_dominance_frontier(blocks: Iterable[Block]) -> list[Block]:
    """The blocks that need a phi for a variable that is defined in these, in dominator order."""
    given = list(blocks)
    if not given:
        return []
    index = frontiers(given[0].function)
    found = index.iterated(index.number[block] for block in given if block in index.number)
    return [index.blocks[number] for number in sorted(found)]


def dominance_frontiers(function: Function) -> dict[Block, list[Block]]:
    """For each reachable block, those that it does not strictly dominate but has an edge towards.

    That is, it dominates one of their predecessors. The result does not follow later edits.
    """
    flow, parent = control_flow(function), dominator_tree(function).parent
    reachable = [block for block in flow.successors if block in parent]
    found: dict[Block, list[Block]] = {block: [] for block in reachable}
    for join in reachable:
        sources = [block for block in flow.predecessors[join] if block in parent]
        for block in climb_from(sources, parent[join], parent):
            found[block].append(join)
    return found


def climb_from(
    starts: list[Block], stop: Block | None, parent: Mapping[Block, Block | None]
) -> list[Block]:
    """The blocks on the way up a tree from each of `starts` to just below `stop`."""
    passed: dict[Block, None] = {}
    for start in starts:
        block: Block | None = start
        while block is not None and block is not stop and block not in passed:
            passed[block] = None
            block = parent[block]
    return list(passed)
