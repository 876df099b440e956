"""An order-maintenance structure that compares two keys in constant time, however long they are.

A `KeyNode` stands for all the values that have one key. The nodes are kept in key order in a
scapegoat tree, which is a binary search tree that rebuilds a subtree once it is too lopsided.
Inserting a node takes amortized O(log^2 n), and its operands must have been inserted before it.

The *gap* of two nodes is the first breadth-first level on which their keys differ. If their own
labels agree, it is one more than the smallest gap between corresponding operands, and the leftmost
such pair of operands decides the order.

Each node keeps its gap to all its ancestors in the tree, which is enough to find any gap: for
a < m < b in key order, gap(a, b) = min(gap(a, m), gap(m, b)), and a common ancestor is such an m.
"""

from __future__ import annotations

import sys

# Class, name and operand count.
Label = tuple[int, str, int]

_NO_GAP = sys.maxsize
# A rank holds the path from the root in its leading bits; no path is nearly this long.
_RANK_BITS = 96
_LOPSIDED = 0.7


class KeyNode:
    """A key, as a label and the keys of the operands, and its place in the tree."""

    __slots__ = ("gaps", "label", "left", "operands", "rank", "right", "size")

    def __init__(self, label: Label, operands: tuple[KeyNode, ...]) -> None:
        self.label, self.operands = label, operands
        # The gap to each ancestor from the root down, then to itself. Empty until indexed.
        self.gaps: list[int] = []
        self.left: KeyNode | None = None
        self.right: KeyNode | None = None
        self.rank, self.size = 0, 1


def _gap(first: KeyNode, second: KeyNode) -> int:
    """The gap between two nodes in the tree, by way of their lowest common ancestor."""
    ours, theirs = first.gaps, second.gaps
    if len(ours) > len(theirs):
        ours, theirs = theirs, ours
    # Their ranks may agree for longer than the shorter path is.
    ancestor = _RANK_BITS - (first.rank ^ second.rank).bit_length()
    if ancestor >= len(ours):
        ancestor = len(ours) - 1
    return ours[ancestor] if ours[ancestor] < theirs[ancestor] else theirs[ancestor]


def _measure(new: KeyNode, known: KeyNode) -> tuple[int, bool]:
    """The gap between a new node and one in the tree, and whether the new one goes first."""
    if new.label != known.label:
        return 0, new.label < known.label
    smallest, is_less = _NO_GAP, False
    for ours, theirs in zip(new.operands, known.operands, strict=False):
        if ours is not theirs and (gap := _gap(ours, theirs)) < smallest:
            smallest, is_less = gap, ours.rank < theirs.rank
    return smallest + 1, is_less


def _step(depth: int) -> int:
    """The difference in rank between a node at `depth` and its children."""
    return 1 << _RANK_BITS - 2 - depth


class KeyIndex:
    """A scapegoat tree of nodes in key order."""

    def __init__(self) -> None:
        self._root: KeyNode | None = None

    def compare(self, first: KeyNode, second: KeyNode) -> int:
        """Negative if the first key goes first, and positive if the second does."""
        stack = [first, second]
        while stack:
            missing = [] if stack[-1].gaps else [s for s in stack[-1].operands if not s.gaps]
            if missing:
                stack += missing
            elif not (node := stack.pop()).gaps:
                self._insert(node)
        return first.rank - second.rank

    def _insert(self, node: KeyNode) -> None:
        path: list[KeyNode] = []
        above, rank, is_less = self._root, 1 << _RANK_BITS - 1, False
        step = _step(0)
        while above is not None:
            gap, is_less = _measure(node, above)
            node.gaps.append(gap)
            rank += -step if is_less else step
            step >>= 1
            path.append(above)
            above.size += 1
            above = above.left if is_less else above.right
        node.rank = rank
        node.gaps.append(_NO_GAP)
        self._attach(node, path[-1] if path else None)
        if path and len(path) > 2 * path[0].size.bit_length():
            self._rebalance([*path, node])

    def _attach(self, node: KeyNode, parent: KeyNode | None) -> None:
        if parent is None:
            self._root = node
        elif node.rank < parent.rank:
            parent.left = node
        else:
            parent.right = node

    def _rebalance(self, path: list[KeyNode]) -> None:
        """Rebuild the highest lopsided subtree on the path to a new node.

        Keys often come in order, so they would soon make that one too deep anyway.
        """
        depths = range(len(path) - 1)
        depth = next(d for d in depths if path[d + 1].size > _LOPSIDED * path[d].size)
        nodes, rank = [path[depth]], path[depth].rank
        for node in nodes:
            nodes += filter(None, (node.left, node.right))
        nodes.sort(key=lambda node: node.rank)
        between = list(map(_gap, nodes, nodes[1:]))
        for node in nodes:
            del node.gaps[depth:]

        def build(low: int, high: int, rank: int, depth: int) -> KeyNode | None:
            if low == high:
                return None
            middle = (low + high) // 2
            gap = _NO_GAP
            for index in range(middle - 1, low - 1, -1):
                if between[index] < gap:
                    gap = between[index]
                nodes[index].gaps.append(gap)
            gap = _NO_GAP
            for index in range(middle + 1, high):
                if between[index - 1] < gap:
                    gap = between[index - 1]
                nodes[index].gaps.append(gap)
            top = nodes[middle]
            top.gaps.append(_NO_GAP)
            top.rank, top.size = rank, high - low
            step = _step(depth)
            top.left = build(low, middle, rank - step, depth + 1)
            top.right = build(middle + 1, high, rank + step, depth + 1)
            return top

        top = build(0, len(nodes), rank, depth)
        assert top is not None
        self._attach(top, path[depth - 1] if depth else None)
