"""Recognizes the edits to control flow that dominators and loops can follow without starting over.

They are those that lose no path: each edge that a block had is still there, or now leads through
new blocks. Splitting a block or an edge, guarding code and adding a loop are all of this kind.

    a -> b          ==>          a -> new -> b

An edit may also add a *shortcut*, which is a way to a block that its source dominated already. The
peeled trip of a loop makes one, from the preheader to the exit.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from pyopt.analysis.cfg import ControlFlow, depth_first_search
from pyopt.analysis.dominators import DominatorTree
from pyopt.ir import Block, Function


class Insertion(NamedTuple):
    """What has changed about the edges out of `source`. A block is new if it was not reachable."""

    source: Block
    # The new blocks that it now leads to, in reverse post-order.
    blocks: list[Block]
    # The old blocks that those go to.
    targets: list[Block]
    # The old blocks that it now leads to, directly or through new blocks, and did not before.
    shortcuts: list[Block]
    # Whether another source leads to some of the same new blocks.
    is_shared: bool = False


def find_insertions(
    function: Function, edited: list[Block], flow: ControlFlow, tree: DominatorTree
) -> list[Insertion] | None:
    """The edits since `flow` and `tree` were true, or None if one is of another kind."""
    if function.blocks.first is not flow.entry:
        return None
    insertions = []
    # Many sources that lead into one large new region would take longer than starting over.
    budget = 2 * len(function.blocks)
    for source in filter(tree.is_reachable, edited):
        insertion = _insertion_at(source, flow.successors[source], tree)
        if insertion is None or source.parent is not function:
            return None
        budget -= len(insertion.blocks)
        if budget < 0 or any(block.parent is not function for block in insertion.blocks):
            return None
        insertions.append(insertion)
    sources = Counter(block for each in insertions for block in each.blocks)
    for index, insertion in enumerate(insertions):
        if any(sources[block] > 1 for block in insertion.blocks):
            # Blocks that join several edges and then fork again could come to dominate anything.
            if len(insertion.targets) > 1:
                return None
            insertions[index] = insertion._replace(is_shared=True)
    return insertions


def _insertion_at(source: Block, before: list[Block], tree: DominatorTree) -> Insertion | None:
    def new_successors(block: Block) -> list[Block]:
        return [each for each in block.successors if not tree.is_reachable(each)]

    def old_successors(blocks: list[Block]) -> dict[Block, None]:
        successors = (each for block in blocks for each in block.successors)
        return dict.fromkeys(filter(tree.is_reachable, successors))

    blocks = depth_first_search(source, new_successors)[1][1:]
    targets = old_successors(blocks)
    reached, reached_before = old_successors([source]) | targets, set(before)
    if not reached_before <= reached.keys():
        return None
    shortcuts = [each for each in reached if each not in reached_before]
    if any(each is source or not tree.dominates(source, each) for each in shortcuts):
        return None
    return Insertion(source, blocks, list(targets), shortcuts)
