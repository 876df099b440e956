"""The dominator tree. A block dominates another if all paths from the entry to that one pass it."""

from __future__ import annotations

from functools import cached_property

from pyopt.analysis.cfg import ControlFlow, block_of, control_flow
from pyopt.analysis.lengauer_tarjan import Dominance
from pyopt.diagnostics import IRError
from pyopt.ir import Argument, Block, Constant, Function, Instruction, Value


class DominatorTree:
    """Over the reachable blocks. As in LLVM, everything dominates an unreachable block."""

    def __init__(self, function: Function, flow: ControlFlow | None = None) -> None:
        self._flow = flow = flow or control_flow(function)
        self._dominance = Dominance(flow.search_parents, flow.predecessors)
        # The edges into a block that are not back edges.
        self._entries: dict[Block, list[Block]] = {}

    def __repr__(self) -> str:
        return f"<DominatorTree of {len(self.parent)} blocks>"

    @cached_property
    def parent(self) -> dict[Block, Block | None]:
        """Each reachable block's immediate dominator; None for the entry."""
        return self._dominance.parents()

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

    def is_reachable(self, place: Block | Instruction) -> bool:
        return block_of(place) in self._dominance.numbers

    def immediate_dominator(self, place: Block | Instruction) -> Block | None:
        """The parent of a block in the tree; None for the entry and for an unreachable block."""
        return self.parent.get(block_of(place))

    def nearest_common_dominator(
        self, first: Block | Instruction, second: Block | Instruction
    ) -> Block:
        """The lowest block in the tree that dominates the blocks of both."""
        for place in (first, second):
            if not self.is_reachable(place):
                raise IRError(f"{place!r} is unreachable, so it is not in the dominator tree")
        return self._common_ancestor(block_of(first), block_of(second))

    def dominates(self, first: Value, second: Block | Instruction) -> bool:
        """Whether every path from the entry to `second` passes `first`.

        A block dominates itself and its instructions. As in LLVM, an instruction dominates only
        where its result is there: after it, and for an `invoke` past its normal edge. A block and
        its phis count as one place, before the other instructions.
        """
        block = block_of(second)
        if isinstance(first, Block):
            return self._block_dominates(first, block)
        if isinstance(first, Argument | Constant):
            return True
        home = block_of(first)  # type: ignore[arg-type]
        if isinstance(second, Instruction) and second.opcode != "phi":
            return self.is_available(first, second)
        if home is block:
            return not self.is_reachable(block)
        return self.is_available(first, block.instructions[0])

    def edge_dominates(self, source: Block, target: Block, block: Block) -> bool:
        """Whether every path to `block` takes the one edge from `source` to `target`."""
        if not self.is_reachable(block):
            return True
        if not self._block_dominates(target, block):
            return False
        if target not in self._entries:
            sources = self._flow.predecessors[target]
            self._entries[target] = [b for b in sources if not self._block_dominates(target, b)]
        return self._entries[target] == [source]

    def is_available(self, value: Value, user: Instruction) -> bool:
        """Whether `value` is defined on every path to `user`, which is not a phi."""
        if not isinstance(value, Instruction):
            return True
        home, block = value.parent or value.block, user.parent or user.block
        if value.next is None and value.opcode == "invoke":
            return self.edge_dominates(home, value.successors[0], block)
        if home is not block:
            return self._block_dominates(home, block)
        return value.comes_before(user) or not self.is_reachable(block)

    def is_available_on_edge(self, value: Value, source: Block, target: Block) -> bool:
        """Whether a phi in `target` may take `value` from `source`."""
        if not isinstance(value, Instruction):
            return True
        if value.opcode == "invoke":
            normal = value.successors[0]
            on_edge = value.parent is source and normal is target
            return on_edge or self.edge_dominates(value.block, normal, source)
        return self._block_dominates(value.block, source)

    def _block_dominates(self, first: Block, second: Block) -> bool:
        return self._dominance.dominates(first, second)

    def _common_ancestor(self, first: Block, second: Block) -> Block:
        while not self._block_dominates(first, second):
            first = self.parent[first] or first
        return first


def dominator_tree(function: Function) -> DominatorTree:
    """The tree as it is now. The result does not follow later edits."""
    return function.cached(DominatorTree, flow_only=True)
