"""Natural loops, as a forest. A cycle with several ways in (an irreducible one) is not a loop."""

from __future__ import annotations

from functools import cached_property

from pyopt.analysis.cfg import ControlFlow, control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Block, Function


class Loop:
    """A header, and the blocks that it dominates and that can go back to it."""

    def __init__(self, forest: LoopForest, header: Block, latches: list[Block]) -> None:
        self._forest = forest
        self.header = header
        # The blocks that go back to the header.
        self.latches = latches
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        # 1 for an outermost loop.
        self.depth = 1
        # The blocks that are in no child loop, in reverse post-order.
        self.own_blocks: list[Block] = []
        # This loop and its descendants are `forest.preorder[_first:_end]`.
        self._first = self._end = 0

    def __repr__(self) -> str:
        return f"<Loop at {self.header!r}, depth {self.depth}>"

    def __contains__(self, item: Block | Loop | None) -> bool:
        """Whether a block or a loop is in this loop, at any depth. Takes constant time."""
        inner = self._forest.loop_of(item) if isinstance(item, Block) else item
        return inner is not None and self._first <= inner._first < self._end

    @cached_property
    def blocks(self) -> list[Block]:
        """All blocks, those of child loops too, in reverse post-order: the header is first."""
        nest = self._forest.preorder[self._first : self._end]
        found = [block for loop in nest for block in loop.own_blocks]
        return sorted(found, key=self._forest._rank.__getitem__)

    @cached_property
    def exit_edges(self) -> list[tuple[Block, Block]]:
        """The (inside, outside) pairs by which control leaves, each once."""
        successors = self._forest._flow.successors
        edges = ((block, target) for block in self.blocks for target in successors[block])
        return list(dict.fromkeys(edge for edge in edges if edge[1] not in self))

    @property
    def exits(self) -> list[Block]:
        """The blocks outside the loop that it can go to."""
        return list(dict.fromkeys(target for _, target in self.exit_edges))

    @property
    def exiting(self) -> list[Block]:
        """The blocks of the loop that can leave it."""
        return list(dict.fromkeys(source for source, _ in self.exit_edges))

    @property
    def preheader(self) -> Block | None:
        """The one block that enters the loop, if there is one and it goes nowhere else."""
        flow = self._forest._flow
        entries = [block for block in flow.predecessors[self.header] if block not in self]
        is_alone = len(entries) == 1 and len(flow.successors[entries[0]]) == 1
        return entries[0] if is_alone else None


class LoopForest:
    """The loops among a function's reachable blocks. Siblings are in reverse post-order."""

    def __init__(self, function: Function) -> None:
        self._flow = flow = control_flow(function)
        self._rank = {block: index for index, block in enumerate(flow.reverse_postorder)}
        self._innermost: dict[Block, Loop] = {}
        self._discover(function, flow)
        self.top_level: list[Loop] = []
        for block in flow.reverse_postorder:
            loop = self._innermost.get(block)
            if loop is not None:
                loop.own_blocks.append(block)
                if loop.header is block:
                    (loop.parent.children if loop.parent else self.top_level).append(loop)
        # Every loop, each before its children.
        self.preorder: list[Loop] = []
        stack = self.top_level[::-1]
        while stack:
            loop = stack.pop()
            loop._first = len(self.preorder)
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
            self.preorder.append(loop)
            stack += loop.children[::-1]
        for loop in reversed(self.preorder):
            loop._end = loop.children[-1]._end if loop.children else loop._first + 1

    def __repr__(self) -> str:
        return f"<LoopForest of {len(self.preorder)} loops, {len(self.top_level)} outermost>"

    def loop_of(self, block: Block) -> Loop | None:
        """The innermost loop that holds a block."""
        return self._innermost.get(block)

    def _discover(self, function: Function, flow: ControlFlow) -> None:
        """Walk back from the latches, inner loops first, stepping over those already found."""
        tree = dominator_tree(function)
        # A union-find forest from each block to the header of its outermost loop so far.
        merged: dict[Block, Block] = {}
        for header in reversed(flow.reverse_postorder):
            sources = dict.fromkeys(flow.predecessors[header])
            latches = [b for b in sources if b in self._rank and tree.dominates(header, b)]
            if not latches:
                continue
            loop = self._innermost[header] = Loop(self, header, latches)
            pending = latches.copy()
            while pending:
                block = _representative(merged, pending.pop())
                if block is header:
                    continue
                merged[block] = header
                inner = self._innermost.setdefault(block, loop)
                if inner is not loop:
                    inner.parent = loop
                pending += [each for each in flow.predecessors[block] if each in self._rank]


def _representative(merged: dict[Block, Block], block: Block) -> Block:
    root = block
    while root in merged:
        root = merged[root]
    while block is not root:
        merged[block], block = root, merged[block]
    return root


def loops(function: Function) -> LoopForest:
    return function.cached(LoopForest, flow_only=True)
