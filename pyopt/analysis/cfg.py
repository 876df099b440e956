"""The control-flow graph of a function."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.ir import Block, Function


class ControlFlow:
    """Edges between blocks, and the reachable blocks in reverse post-order.

    `successors` and `predecessors` cover every block, with one entry an edge.
    """

    def __init__(self, function: Function) -> None:
        blocks = function.blocks[:]
        predecessors: dict[Block, list[Block]] = {block: [] for block in blocks}
        self.predecessors = predecessors
        self.successors: dict[Block, list[Block]] = {}
        for block in blocks:
            last = block.instructions.last
            successors = self.successors[block] = [] if last is None else last.successors
            for successor in successors:
                predecessors[successor].append(block)
        # A depth-first search from the entry: each reachable block's parent, in pre-order.
        self.search_parents: dict[Block, Block | None] = {}
        self.reverse_postorder: list[Block] = []
        if self.successors:
            self._search(function.entry)

    def _search(self, entry: Block) -> None:
        parents, successors, order = self.search_parents, self.successors, self.reverse_postorder
        parents[entry] = None
        block: Block | None = entry
        rest = iter(successors[entry])
        # The successors still to visit of the blocks above; nothing is above the entry.
        suspended: list[Iterator[Block]] = [iter(())]
        while block is not None:
            for successor in rest:
                if successor not in parents:
                    parents[successor] = block
                    suspended.append(rest)
                    block, rest = successor, iter(successors[successor])
                    break
            else:
                order.append(block)
                block, rest = parents[block], suspended.pop()
        order.reverse()

    def __repr__(self) -> str:
        return f"<ControlFlow {len(self.successors)} blocks, {len(self.search_parents)} reachable>"

    def is_reachable(self, block: Block) -> bool:
        return block in self.search_parents


def control_flow(function: Function) -> ControlFlow:
    return function.cached(ControlFlow, flow_only=True)
