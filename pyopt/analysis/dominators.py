"""The dominator tree, by Lengauer and Tarjan's algorithm."""

from __future__ import annotations

from functools import cached_property
from itertools import repeat

from pyopt.analysis.cfg import ControlFlow, control_flow
from pyopt.ir import Block, Function, Instruction, Value


class DominatorTree:
    """Over the reachable blocks. As in LLVM, everything dominates an unreachable block."""

    def __init__(self, function: Function) -> None:
        self._flow = flow = control_flow(function)
        blocks = self._blocks = list(flow.search_parents)
        number = self._numbers = dict(zip(blocks, range(len(blocks)), strict=True))
        immediate = self._immediate = _immediate_dominators(flow, number)
        # A block dominates those whose start lies in its own interval.
        sizes = [1] * len(blocks)
        for node in range(len(blocks) - 1, 0, -1):
            sizes[immediate[node]] += sizes[node]
        starts, free = [0] * len(blocks), [1] * len(blocks)
        for node in range(1, len(blocks)):
            above = immediate[node]
            start = starts[node] = free[above]
            free[above], free[node] = start + sizes[node], start + 1
        self._starts, self._ends = starts, free
        # The edges into a block that are not back edges.
        self._entries: dict[Block, list[Block]] = {}

    def __repr__(self) -> str:
        return f"<DominatorTree of {len(self._blocks)} blocks>"

    @cached_property
    def parent(self) -> dict[Block, Block | None]:
        """Each reachable block's immediate dominator; None for the entry."""
        above = [None, *map(self._blocks.__getitem__, self._immediate[1:])]
        return dict(zip(self._blocks, above, strict=False))

    @cached_property
    def children(self) -> dict[Block, list[Block]]:
        """The blocks that each immediately dominates, in reverse post-order."""
        children: dict[Block, list[Block]] = {block: [] for block in self.parent}
        for block in self._flow.reverse_postorder:
            if (parent := self.parent[block]) is not None:
                children[parent].append(block)
        return children

    @cached_property
    def preorder(self) -> list[Block]:
        """Parents come before children, and each subtree is contiguous."""
        order, stack = [], self._flow.reverse_postorder[:1]
        while stack:
            order.append(stack.pop())
            stack += self.children[order[-1]][::-1]
        return order

    def dominates(self, first: Block, second: Block) -> bool:
        """Whether every path from the entry to `second` passes `first`, or they are the same."""
        inner, outer, starts = self._numbers.get(second), self._numbers.get(first), self._starts
        if inner is None or outer is None:
            return inner is None
        return starts[outer] <= starts[inner] < self._ends[outer]

    def edge_dominates(self, source: Block, target: Block, block: Block) -> bool:
        """Whether every path to `block` takes the one edge from `source` to `target`."""
        if not self._flow.is_reachable(block):
            return True
        if not self.dominates(target, block):
            return False
        if target not in self._entries:
            sources = self._flow.predecessors[target]
            self._entries[target] = [each for each in sources if not self.dominates(target, each)]
        return self._entries[target] == [source]

    def is_available(self, value: Value, user: Instruction) -> bool:
        """Whether `value` is defined on every path to `user`, which is not a phi."""
        block = user.parent or user.block
        if not isinstance(value, Instruction) or block not in self._numbers:
            return True
        home = value.parent or value.block
        if value.next is None and value.opcode == "invoke":
            return self.edge_dominates(home, value.successors[0], block)
        if home is not block:
            return self.dominates(home, block)
        return value.comes_before(user)

    def is_available_on_edge(self, value: Value, source: Block, target: Block) -> bool:
        """Whether a phi in `target` may take `value` from `source`."""
        if not isinstance(value, Instruction):
            return True
        if value.opcode == "invoke":
            normal = value.successors[0]
            on_edge = value.parent is source and normal is target
            return on_edge or self.edge_dominates(value.block, normal, source)
        return self.dominates(value.block, source)


def dominator_tree(function: Function) -> DominatorTree:
    return function.cached(DominatorTree, flow_only=True)


def _immediate_dominators(flow: ControlFlow, number: dict[Block, int]) -> list[int]:
    """By number; the reachable blocks are numbered in depth-first pre-order."""
    parents: list[int] = list(map(number.get, flow.search_parents.values(), repeat(0)))  # type: ignore[arg-type]
    predecessors = list(map(flow.predecessors.__getitem__, number))
    count = len(parents)
    semi, best, ancestor = list(range(count)), list(range(count)), parents.copy()
    immediate = parents.copy()
    waiting: dict[int, list[int]] = {}

    def lowest_on_path(start: int, above: int) -> int:
        """The node with the least semidominator from `start` up to just below `above`."""
        path, top = [], start
        while ancestor[top] > above:
            path.append(top)
            top = ancestor[top]
        while path:
            step = path.pop()
            up = ancestor[step]
            if semi[best[up]] < semi[best[step]]:
                best[step] = best[up]
            ancestor[step] = ancestor[up]
        return best[start]

    for node in range(count - 1, -1, -1):
        if node in waiting:
            for below in waiting[node]:
                lowest = lowest_on_path(below, node)
                immediate[below] = node if semi[lowest] == node else lowest
        least = parents[node]
        if len(predecessors[node]) > 1:
            for block in predecessors[node]:
                source = number.get(block, least)
                if source > node:
                    source = semi[lowest_on_path(source, node)]
                if source < least:
                    least = source
            if least != parents[node]:
                waiting.setdefault(least, []).append(node)
        semi[node] = least
    for node in range(1, count):
        if immediate[node] != semi[node]:
            immediate[node] = immediate[immediate[node]]
    return immediate
