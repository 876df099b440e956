"""A dominator tree that follows insertions into the control-flow graph.

An insertion can change the immediate dominator of only a few blocks near it. Those are cut out of
the tree, with their subtrees, and hung back by the iterative algorithm: each goes under the nearest
common ancestor of its predecessors, until nothing moves. From the first update on, ancestors are
found in a link-cut forest, since the numbering of the tree would have to be done anew each time.
"""

from __future__ import annotations

from functools import cached_property, reduce

from pyopt.analysis.cfg import ControlFlow, block_of, depth_first_search
from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.insertions import Insertion
from pyopt.analysis.link_cut import LinkCutForest
from pyopt.ir import Block, Function, Instruction


class DynamicDominatorTree(DominatorTree):
    """The lists and dicts that it hands out stay as they were; later questions get new ones."""

    def __init__(self, function: Function, flow: ControlFlow) -> None:
        super().__init__(function, flow)
        self._parents = self._dominance.parents()
        self._children: dict[Block, dict[Block, None]] = {}
        self._forest: LinkCutForest[Block] | None = None

    @cached_property
    def parent(self) -> dict[Block, Block | None]:
        return self._parents.copy()

    def is_reachable(self, place: Block | Instruction) -> bool:
        return block_of(place) in self._parents

    def immediate_dominator(self, place: Block | Instruction) -> Block | None:
        return self._parents.get(block_of(place))

    def _block_dominates(self, first: Block, second: Block) -> bool:
        if self._forest is None:
            return super()._block_dominates(first, second)
        if first not in self._parents or second not in self._parents:
            return second not in self._parents
        return self._forest.common_ancestor(first, second) is first

    def _common_ancestor(self, first: Block, second: Block) -> Block:
        return self._links().common_ancestor(first, second)

    def _links(self) -> LinkCutForest[Block]:
        if self._forest is None:
            self._forest = LinkCutForest(self._parents)
            self._children = {block: {} for block in self._parents}
            for block, parent in self._parents.items():
                if parent is not None:
                    self._children[parent][block] = None
        return self._forest

    def _insert(self, insertions: list[Insertion]) -> None:
        """Catch up with insertions that the control-flow graph already has."""
        forest = self._links()
        loose = dict.fromkeys(block for each in insertions for block in self._affected(each))
        for block in loose:
            self._move(block, None)
        sources = {
            block: [each for each in self._flow.predecessors[block] if each in self._parents]
            for block in loose
        }
        order = self._top_down(sources)
        entry, has_moved = self._flow.entry, True
        while has_moved:
            has_moved = False
            for block in order:
                attached = [each for each in sources[block] if forest.root(each) is entry]
                if (current := self._parents[block]) is not None:
                    attached.append(current)
                parent = reduce(forest.common_ancestor, attached)
                if parent is not current:
                    self._move(block, parent)
                    has_moved = True
        self._entries = {}
        for name in ("parent", "children", "preorder"):
            vars(self).pop(name, None)

    def _affected(self, insertion: Insertion) -> list[Block]:
        """The blocks whose immediate dominator may be another than it was."""
        source, found = insertion.source, insertion.blocks.copy()
        if len(insertion.targets) > 1 or insertion.shortcuts:
            found += self._children[source]
        else:
            for target in insertion.targets:
                if insertion.is_shared or self._parents[target] is source:
                    found.append(target)
        # A shortcut goes round the dominators between its two ends.
        bypassed = {source}
        for target in insertion.shortcuts:
            above = self._parents[target]
            while above is not None and above not in bypassed:
                bypassed.add(above)
                found += self._children[above]
                above = self._parents[above]
        return found

    def _top_down(self, sources: dict[Block, list[Block]]) -> list[Block]:
        """The loose blocks in reverse post-order, with each subtree taken for one node."""
        assert self._flow.entry is not None
        successors: dict[Block, list[Block]] = {}
        for block, predecessors in sources.items():
            for each in predecessors:
                successors.setdefault(self._links().root(each), []).append(block)
        return depth_first_search(self._flow.entry, lambda each: successors.get(each, ()))[1][1:]

    def _move(self, block: Block, parent: Block | None) -> None:
        if (old := self._parents.get(block)) is not None:
            del self._children[old][block]
        self._children.setdefault(block, {})
        if parent is not None:
            self._children[parent][block] = None
        self._parents[block] = parent
        self._links().set_parent(block, parent)
