"""Post-dominators, and the control dependence that follows from them.

A block post-dominates another if all paths from that one to the function's end pass it. These are
the dominators of the reversed graph, from one imaginary exit that follows all the *roots*: the
blocks without successors and, as in LLVM, one block of each loop that cannot be left.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from pyopt.analysis.cfg import ControlFlow, block_of, control_flow, depth_first_search
from pyopt.analysis.frontiers import climb_from
from pyopt.analysis.lengauer_tarjan import Dominance
from pyopt.ir import Block, Function, Instruction


class PostDominatorTree:
    """Over all blocks, those that the entry does not reach too."""

    def __init__(self, function: Function) -> None:
        flow, exit = control_flow(function), Block()
        self.roots = _find_roots(flow)
        sources = {**flow.predecessors, exit: self.roots}
        targets = {**flow.successors, exit: []}
        for root in self.roots:
            targets[root] = [*targets[root], exit]
        self._dominance = Dominance(depth_first_search(exit, sources.__getitem__)[0], targets)
        parents = self._dominance.parents()
        # Each block's immediate post-dominator; None if that is the imaginary exit.
        self.parent = {
            block: None if parents[block] is exit else parents[block] for block in flow.successors
        }
        self.children: dict[Block, list[Block]] = {block: [] for block in self.parent}
        for block, parent in self.parent.items():
            if parent is not None:
                self.children[parent].append(block)

    def __repr__(self) -> str:
        return f"<PostDominatorTree of {len(self.parent)} blocks, {len(self.roots)} roots>"

    def post_dominates(self, first: Block | Instruction, second: Block | Instruction) -> bool:
        """Whether every path from `second` to the end passes `first`, or they are the same.

        Only edges count: a call that throws or never returns is not a way out.
        """
        home, block = block_of(first), block_of(second)
        if home is block and isinstance(first, Instruction) and isinstance(second, Instruction):
            return first is second or second.comes_before(first)
        return self._dominance.dominates(home, block)


def post_dominator_tree(function: Function) -> PostDominatorTree:
    return function.cached(PostDominatorTree, flow_only=True)


def _find_roots(flow: ControlFlow) -> list[Block]:
    position = {block: index for index, block in enumerate(flow.successors)}
    exits = [block for block, successors in flow.successors.items() if not successors]
    covered: set[Block] = set()
    for exit in exits:
        covered.update(_reached(exit, flow.predecessors, covered))
    # For a block that reaches no root so far, the farthest block that it does reach becomes one.
    last_first = {
        block: sorted(successors, key=position.__getitem__, reverse=True)
        for block, successors in flow.successors.items()
        if block not in covered
    }
    endless: dict[Block, None] = {}
    for block in last_first:
        if block not in covered:
            root = _reached(block, last_first, covered)[-1]
            endless[root] = None
            covered.update(_reached(root, flow.predecessors, covered))
    # A root that leads to another is not needed.
    for root in list(endless):
        if any(each in endless for each in _reached(root, flow.successors, ())[1:]):
            del endless[root]
    return [*exits, *endless]


def _reached(
    start: Block, edges: Mapping[Block, list[Block]], avoided: Container[Block]
) -> list[Block]:
    """The blocks that a depth-first search meets, in that order."""

    def onward(block: Block) -> list[Block]:
        return [each for each in edges[block] if each not in avoided]

    return list(depth_first_search(start, onward)[0])


class ControlDependence:
    """A block depends on a branch if one of its edges is sure to lead there, and another not."""

    def __init__(self, function: Function) -> None:
        successors, parent = control_flow(function).successors, post_dominator_tree(function).parent
        # The blocks whose terminators decide whether each block runs.
        self.controllers: dict[Block, list[Block]] = {block: [] for block in successors}
        # The blocks whose running each block's terminator decides.
        self.dependents: dict[Block, list[Block]] = {block: [] for block in successors}
        for branch, targets in successors.items():
            if len(set(targets)) > 1:
                self.dependents[branch] = climb_from(targets, parent[branch], parent)
                for block in self.dependents[branch]:
                    self.controllers[block].append(branch)

    def __repr__(self) -> str:
        return f"<ControlDependence of {len(self.controllers)} blocks>"


def control_dependence(function: Function) -> ControlDependence:
    return function.cached(ControlDependence, flow_only=True)
