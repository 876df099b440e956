"""Natural loops, as a forest.

An edge to a block that dominates its source is a back edge. Its target is the *header* of a loop,
and its source a *latch*. The loop consists of the blocks that can reach a latch without passing the
header. A cycle with several ways in (an irreducible one) has no back edge, and is not a loop.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from pyopt.analysis.cfg import ControlFlow, control_flow, depth_first_search
from pyopt.analysis.dominators import DominatorTree, dominator_tree
from pyopt.analysis.union_find import representative
from pyopt.ir import Block, Function, Instruction, Value


class Loop:
    """A header, and the blocks that it dominates and that can go back to it."""

    def __init__(self, forest: LoopForest, header: Block) -> None:
        self._forest = forest
        self.header = header
        self.parent: Loop | None = None
        # 1 for an outermost loop.
        self.depth = 1
        # An ancestor, chosen so that any other is reached in logarithmically many steps.
        self._jump = self

    def __repr__(self) -> str:
        return f"<Loop at {self.header!r}, depth {self.depth}>"

    def __contains__(self, item: Loop | Value | None) -> bool:
        """Whether a loop, block or instruction is in this loop, at any depth."""
        inner = item if isinstance(item, Loop) else self._forest.loop_of(item)
        if inner is None:
            return False
        while inner.depth > self.depth and inner.parent is not None:
            inner = inner._jump if inner._jump.depth >= self.depth else inner.parent
        return inner is self

    def is_invariant(self, value: Value) -> bool:
        """Whether a value is defined outside the loop, and so is the same on every trip."""
        return not isinstance(value, Instruction) or value.block not in self

    @property
    def function(self) -> Function:
        return self.header.function

    @property
    def blocks(self) -> list[Block]:
        """All blocks, those of child loops too, in reverse post-order: the header is first."""
        known, successors = self._forest._blocks, self._forest._flow.successors
        if self not in known:
            _, known[self] = depth_first_search(
                self.header, lambda block: filter(self.__contains__, successors[block])
            )
        return known[self]

    @property
    def own_blocks(self) -> list[Block]:
        """The blocks that are in no child loop, in reverse post-order."""
        return self._forest._members(self)[0]

    @property
    def children(self) -> list[Loop]:
        return self._forest._members(self)[1]

    @property
    def instructions(self) -> list[Instruction]:
        """Those of all its blocks. Each comes after its operands, unless it is a phi."""
        return [each for block in self.blocks for each in block.instructions]

    @property
    def latches(self) -> list[Block]:
        """The blocks that go back to the header."""
        sources = self._forest._flow.predecessors[self.header]
        return [block for block in dict.fromkeys(sources) if block in self]

    @property
    def latch(self) -> Block | None:
        """The latch, if there is only one."""
        latches = self.latches
        return latches[0] if len(latches) == 1 else None

    @property
    def exit_edges(self) -> list[tuple[Block, Block]]:
        """The (inside, outside) pairs by which control leaves, each once."""
        successors, inside = self._forest._flow.successors, set(self.blocks)
        edges = ((block, target) for block in self.blocks for target in successors[block])
        return list(dict.fromkeys(edge for edge in edges if edge[1] not in inside))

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

    def _nest_in(self, parent: Loop | None) -> None:
        self.parent = parent
        if parent is not None:
            near, far = parent._jump, parent._jump._jump
            are_equal_strides = parent.depth - near.depth == near.depth - far.depth
            self.depth, self._jump = parent.depth + 1, far if are_equal_strides else parent


# The blocks that are directly in a loop, and its child loops.
_Members = tuple[list[Block], list[Loop]]


class LoopForest:
    """The loops among a function's reachable blocks. Siblings are in reverse post-order."""

    def __init__(
        self, function: Function, flow: ControlFlow | None = None, tree: DominatorTree | None = None
    ) -> None:
        self._flow = flow = flow or control_flow(function)
        self._innermost: dict[Block, Loop] = {}
        self._blocks: dict[Loop, list[Block]] = {}
        # None stands for the function as a whole.
        self._known_members: dict[Loop | None, _Members] = {}
        self._discover(flow.reverse_postorder, tree or dominator_tree(function), {})
        self._sort_members(None, flow.reverse_postorder)

    def __repr__(self) -> str:
        return f"<LoopForest of {len(self.preorder)} loops, {len(self.top_level)} outermost>"

    def loop_of(self, place: Value | None) -> Loop | None:
        """The innermost loop that holds a block or an instruction. Other values are in none."""
        block = place.block if isinstance(place, Instruction) else place
        return self._innermost.get(block) if isinstance(block, Block) else None

    @property
    def top_level(self) -> list[Loop]:
        """The outermost loops."""
        return self._members(None)[1]

    @cached_property
    def preorder(self) -> list[Loop]:
        """Every loop, each before its children."""
        order, stack = [], self.top_level[::-1]
        while stack:
            order.append(stack.pop())
            stack += order[-1].children[::-1]
        return order

    @property
    def postorder(self) -> list[Loop]:
        """Every loop, each after its children."""
        order, stack = [], self.top_level.copy()
        while stack:
            order.append(stack.pop())
            stack += order[-1].children
        return order[::-1]

    def _members(self, loop: Loop | None) -> _Members:
        if loop not in self._known_members:
            self._sort_members(loop, loop.blocks if loop else self._flow.reverse_postorder)
        return self._known_members[loop]

    def _sort_members(self, outermost: Loop | None, blocks: Iterable[Block]) -> None:
        """Find the members of a loop and of all within it, given its blocks in order."""
        members = self._known_members
        members[outermost] = [], []
        for block in blocks:
            loop = self._innermost.get(block)
            if loop is not None and loop.header is block and loop is not outermost:
                members[loop] = [], []
                members[loop.parent][1].append(loop)
            members[loop][0].append(block)

    def _discover(
        self, blocks: list[Block], tree: DominatorTree, around: dict[Block, Loop | None]
    ) -> None:
        """Find the loops that consist of some of these blocks, which are in reverse post-order.

        It walks back from the latches, inner loops first, and steps over those already found.
        `around` gives the loop, among those known before, that holds each block.
        """
        predecessors, innermost = self._flow.predecessors, self._innermost
        # A union-find forest from each block to the header of its outermost loop so far.
        merged: dict[Block, Block] = {}
        found = []
        for header in reversed(blocks):
            sources = filter(tree.is_reachable, predecessors[header])
            pending = [block for block in sources if tree.dominates(header, block)]
            if not pending:
                continue
            loop = innermost[header] = Loop(self, header)
            found.append(loop)
            while pending:
                block = representative(pending.pop(), merged)
                if block is header:
                    continue
                merged[block] = header
                inner = innermost.setdefault(block, loop)
                if inner is not loop:
                    inner.parent = loop
                pending += filter(tree.is_reachable, predecessors[block])
        for loop in reversed(found):
            loop._nest_in(loop.parent or around.get(loop.header))
        for block, outer in around.items():
            if outer is not None:
                innermost.setdefault(block, outer)

    def _insert(self, around: dict[Block, Loop | None], tree: DominatorTree) -> None:
        """Take in new blocks, given in reverse post-order with the known loop that holds each."""
        self._discover(list(around), tree, around)
        self._blocks, self._known_members = {}, {}
        vars(self).pop("preorder", None)


def loops(function: Function) -> LoopForest:
    """The loops as they are now. The result does not follow later edits."""
    return function.cached(LoopForest, flow_only=True)
