"""Keeps one dominator tree and one loop forest of a function up to date across edits.

The function itself records which blocks have had their edges changed, so neither a pass nor a
utility declares anything. If the edits are insertions (see `insertions.py`), the two analyses are
updated in place, at a cost that depends on the edit and not on the function. After any other edit
they are dropped, and computed again at the next question.
"""

from __future__ import annotations

from pyopt.analysis.cfg import ControlFlow
from pyopt.analysis.dynamic_dominators import DynamicDominatorTree
from pyopt.analysis.insertions import Insertion, find_insertions
from pyopt.analysis.natural_loops import Loop, LoopForest
from pyopt.diagnostics import IRError, shorten
from pyopt.ir import Block, Function


class FlowTracker:
    """The maintained analyses of one function. Each is first computed when it is asked for."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._tree: DynamicDominatorTree | None = None
        self._loops: LoopForest | None = None

    @property
    def dominator_tree(self) -> DynamicDominatorTree:
        if self._tree is None:
            self._flow = ControlFlow(self._function)
            self._tree = DynamicDominatorTree(self._function, self._flow)
        return self._tree

    @property
    def loops(self) -> LoopForest:
        if self._loops is None:
            tree = self.dominator_tree
            self._loops = LoopForest(self._function, self._flow, tree)
        return self._loops

    def update(self, edited: list[Block]) -> None:
        if self._tree is not None and not self._follow(edited, self._tree):
            self._tree = self._loops = None

    def _follow(self, edited: list[Block], tree: DynamicDominatorTree) -> bool:
        """False if the edits cannot be followed, and then nothing has been changed."""
        insertions = find_insertions(self._function, edited, self._flow, tree)
        if insertions is None:
            return False
        around = {} if self._loops is None else _enclosing_loops(insertions, self._loops)
        if around is None:
            return False
        for block in edited:
            self._flow._reread(block)
        tree._insert(insertions)
        if self._loops is not None:
            self._loops._insert(around, tree)
        return True


def tracker(function: Function) -> FlowTracker:
    """The function's tracker, which has caught up with all edits so far."""
    return function.maintained(FlowTracker)


def current_loop(loop: Loop) -> Loop:
    """The up-to-date loop with the same header, which is usually `loop` itself."""
    if not isinstance(loop, Loop):
        raise IRError(f"expected a loop, not {shorten(repr(loop))}")
    found = tracker(loop.function).loops.loop_of(loop.header)
    if found is None or found.header is not loop.header:
        raise IRError(f"{loop.header!r} is no longer the header of a loop")
    return found


def _enclosing_loops(
    insertions: list[Insertion], forest: LoopForest
) -> dict[Block, Loop | None] | None:
    """The innermost old loop around each new block, or None if the old loops have changed."""
    around: dict[Block, Loop | None] = {}
    for insertion in insertions:
        if any(_enters_by_the_side(insertion.source, each, forest) for each in insertion.shortcuts):
            return None
        found = _loops_along(insertion, forest)
        for block in insertion.blocks:
            # A block that joins a back edge with an edge from outside becomes the loop's header.
            if around.setdefault(block, found.get(block)) is not found.get(block):
                return None
    return around


def _enters_by_the_side(source: Block, target: Block, forest: LoopForest) -> bool:
    loop = forest.loop_of(target)
    if loop is not None and loop.header is target:
        loop = loop.parent
    return loop is not None and source not in loop


def _loops_along(insertion: Insertion, forest: LoopForest) -> dict[Block, Loop]:
    """A new block is in each loop that holds the source and a target that the block reaches."""
    common = {}
    for target in insertion.targets:
        loop = forest.loop_of(target)
        while loop is not None and insertion.source not in loop:
            loop = loop.parent
        if loop is not None:
            common[target] = loop
    predecessors: dict[Block, list[Block]] = {}
    for block in insertion.blocks:
        for successor in block.successors:
            predecessors.setdefault(successor, []).append(block)
    found: dict[Block, Loop] = {}
    for target, loop in sorted(common.items(), key=lambda pair: -pair[1].depth):
        pending = [target]
        for block in pending:
            for each in predecessors.get(block, ()):
                if each not in found:
                    found[each] = loop
                    pending.append(each)
    return found
