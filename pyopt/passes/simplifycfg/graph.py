"""The control-flow graph, kept up to date while it is edited."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.ir import Block, Function, erase_blocks
from pyopt.pass_api import report


class Graph:
    """The reachable blocks and the edges between them. Building it erases the other blocks."""

    def __init__(self, function: Function) -> None:
        self.function, self.entry = function, function.entry
        # How many edges lead to each block from each of its predecessors.
        self.sources: dict[Block, dict[Block, int]] = {self.entry: {}}
        self.postorder: list[Block] = []
        # The loop headers: the targets of edges that close a cycle.
        self.headers: set[Block] = set()
        self._search()
        if len(self.postorder) < len(function.blocks):
            dead = [block for block in function.blocks if block not in self.sources]
            erase_blocks(dead)
            report.count("unreachable blocks erased", len(dead))

    def _search(self) -> None:
        sources, is_open = self.sources, {self.entry}
        stack = [(self.entry, iter(self.entry.successors))]
        while stack:
            block, rest = stack[-1]
            for successor in rest:
                edges = sources.get(successor)
                if edges is None:
                    sources[successor] = {block: 1}
                    is_open.add(successor)
                    stack.append((successor, iter(successor.successors)))
                    break
                edges[block] = edges.get(block, 0) + 1
                if successor in is_open:
                    self.headers.add(successor)
            else:
                self.postorder.append(block)
                is_open.remove(block)
                stack.pop()

    def link(self, source: Block, targets: Iterable[Block]) -> None:
        for target in targets:
            edges = self.sources[target]
            edges[source] = edges.get(source, 0) + 1

    def unlink(self, source: Block, targets: Iterable[Block]) -> None:
        for target in targets:
            edges = self.sources[target]
            edges[source] -= 1
            if not edges[source]:
                del edges[source]

    def merge(self, block: Block, successor: Block) -> None:
        """Note that `block` has taken in its only successor, and so has that one's edges."""
        self.sources[successor].clear()
        for target in block.successors:
            edges = self.sources[target]
            if successor in edges:
                edges[block] = edges.pop(successor)

    def erase_orphans(self, blocks: Iterable[Block]) -> None:
        """Erase those of the blocks that nothing goes to, and what only they went to."""
        pending, dead = list(blocks), dict[Block, None]()
        while pending:
            block = pending.pop()
            if not self.sources[block] and block not in dead and block.parent is not None:
                dead[block] = None
                self.unlink(block, block.successors)
                pending += block.successors
        if dead:
            erase_blocks(dead)
            report.count("unreachable blocks erased", len(dead))


def jump_target(block: Block) -> Block | None:
    """Where a block goes, if it ends in an unconditional branch."""
    last = block.instructions.last
    if last is not None and last.opcode == "br":
        target = last.operand(0)
        if isinstance(target, Block):
            return target
    return None
