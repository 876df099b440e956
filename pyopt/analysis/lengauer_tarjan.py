"""Immediate dominators in any rooted graph, by Lengauer and Tarjan's algorithm.

Nodes are numbered in the pre-order of a depth-first search from the root. The semidominator of a
node is the lowest-numbered node with a path to it through higher-numbered nodes alone. It is found
for each node, last first, and the immediate dominator follows from it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Generic, TypeVar

Node = TypeVar("Node")


class Dominance(Generic[Node]):
    """The dominator tree of the nodes that a search has reached, in terms of their numbers."""

    def __init__(
        self,
        search_parents: Mapping[Node, Node | None],
        predecessors: Mapping[Node, Sequence[Node]],
    ) -> None:
        self.nodes = nodes = list(search_parents)
        self.numbers = numbers = dict(zip(nodes, range(len(nodes)), strict=True))
        parents: list[int] = list(map(numbers.get, search_parents.values(), repeat(0)))  # type: ignore[arg-type]
        sources = list(map(predecessors.__getitem__, nodes))
        self.immediate = immediate = _immediate_dominators(parents, sources, numbers)
        # Each node gets an interval that holds the starts of all the nodes that it dominates.
        sizes = [1] * len(nodes)
        for node in range(len(nodes) - 1, 0, -1):
            sizes[immediate[node]] += sizes[node]
        starts, free = [0] * len(nodes), [1] * len(nodes)
        for node in range(1, len(nodes)):
            above = immediate[node]
            start = starts[node] = free[above]
            free[above], free[node] = start + sizes[node], start + 1
        self._starts, self._ends = starts, free

    def dominates(self, first: Node, second: Node) -> bool:
        """A node dominates itself, and every node dominates one that was not reached."""
        inner, outer, starts = self.numbers.get(second), self.numbers.get(first), self._starts
        if inner is None or outer is None:
            return inner is None
        return starts[outer] <= starts[inner] < self._ends[outer]

    def parents(self) -> dict[Node, Node | None]:
        """Each node's immediate dominator, which is None for the root."""
        above = [None, *map(self.nodes.__getitem__, self.immediate[1:])]
        return dict(zip(self.nodes, above, strict=False))


def _immediate_dominators(
    parents: list[int], predecessors: list[Sequence[Node]], number: dict[Node, int]
) -> list[int]:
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
            for each in predecessors[node]:
                source = number.get(each, least)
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
