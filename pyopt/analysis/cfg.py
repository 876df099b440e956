"""The control-flow graph of a function, and depth-first search."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from pyopt.diagnostics import IRError, shorten
from pyopt.ir import Block, Function, Instruction

Node = TypeVar("Node")


class ControlFlow:
    """Edges between blocks, and the reachable blocks in reverse post-order.

    `successors` and `predecessors` cover every block, with one entry for each edge.
    """

    def __init__(self, function: Function) -> None:
        blocks = function.blocks[:]
        predecessors: dict[Block, list[Block]] = {block: [] for block in blocks}
        self.entry, self.predecessors = function.blocks.first, predecessors
        self.successors: dict[Block, list[Block]] = {}
        for block in blocks:
            last = block.instructions.last
            successors = self.successors[block] = [] if last is None else last.successors
            for successor in successors:
                predecessors[successor].append(block)

    def __repr__(self) -> str:
        return f"<ControlFlow {len(self.successors)} blocks, {len(self.search_parents)} reachable>"

    @cached_property
    def _search(self) -> tuple[dict[Block, Block | None], list[Block]]:
        if self.entry is None:
            return {}, []
        return depth_first_search(self.entry, self.successors.__getitem__)

    @property
    def search_parents(self) -> dict[Block, Block | None]:
        """The tree of a depth-first search from the entry, with the blocks in pre-order."""
        return self._search[0]

    @property
    def reverse_postorder(self) -> list[Block]:
        """The reachable blocks, each before its successors unless the edge closes a cycle."""
        return self._search[1]

    def is_reachable(self, place: Block | Instruction) -> bool:
        return block_of(place) in self._search[0]

    def _reread(self, block: Block) -> None:
        """Catch up with the edges of one block. Only `FlowTracker` does this, to its own graph."""
        vars(self).pop("_search", None)
        before = Counter(self.successors.get(block, ()))
        self.successors[block] = block.successors
        after = Counter(self.successors[block])
        self.predecessors.setdefault(block, [])
        for successor in (before - after).elements():
            self.predecessors[successor].remove(block)
        for successor in (after - before).elements():
            self.predecessors.setdefault(successor, []).append(block)


def control_flow(function: Function) -> ControlFlow:
    """The graph as it is now. The result does not follow later edits."""
    return function.cached(ControlFlow, flow_only=True)


def block_of(place: Block | Instruction) -> Block:
    """For a question that may be asked about a block, or about an instruction in one."""
    if isinstance(place, Block):
        return place
    if isinstance(place, Instruction):
        return place.block
    raise IRError(f"expected a block or an instruction, not {shorten(repr(place))}")


def depth_first_search(
    root: Node, successors: Callable[[Node], Iterable[Node]]
) -> tuple[dict[Node, Node | None], list[Node]]:
    """Each reached node's parent, in pre-order, and the same nodes in reverse post-order."""
    parents: dict[Node, Node | None] = {root: None}
    order: list[Node] = []
    node: Node | None = root
    rest = iter(successors(root))
    # The successors still to visit of the nodes above. Nothing is above the root.
    suspended: list[Iterator[Node]] = [iter(())]
    while node is not None:
        for successor in rest:
            if successor not in parents:
                parents[successor] = node
                suspended.append(rest)
                node, rest = successor, iter(successors(successor))
                break
        else:
            order.append(node)
            node, rest = parents[node], suspended.pop()
    order.reverse()
    return parents, order
