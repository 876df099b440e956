"""Compares keys of any length in amortized O(log^2 n) a shape.

The *gap* of two shapes is the first breadth-first level on which their labels differ. If the
roots agree, it is one more than the smallest gap between corresponding operands, and the leftmost
such pair decides the order. Shapes live in a search tree, operands first, and each knows its gap
to all its ancestors. For sorted a < m < b, gap(a, b) = min(gap(a, m), gap(m, b)), and the common
ancestor is such an m.
"""

from __future__ import annotations

import sys

# Class, name and operand count.
Label = tuple[int, str, int]

_NO_GAP = sys.maxsize
# A rank holds the path from the root in its leading bits; no path is nearly this long.
_RANK_BITS = 96
_LOPSIDED = 0.7


class Shape:
    """All the values with one key."""

    __slots__ = ("gaps", "label", "left", "operands", "rank", "right", "size")

    def __init__(self, label: Label, operands: tuple[Shape, ...]) -> None:
        self.label, self.operands = label, operands
        # The gap to each ancestor from the root down, then to itself. Empty until indexed.
        self.gaps: list[int] = []
        self.left: Shape | None = None
        self.right: Shape | None = None
        self.rank, self.size = 0, 1


def _gap(first: Shape, second: Shape) -> int:
    ours, theirs = first.gaps, second.gaps
    if len(ours) > len(theirs):
        ours, theirs = theirs, ours
    # Their ranks may agree for longer than the shorter path is.
    ancestor = _RANK_BITS - (first.rank ^ second.rank).bit_length()
    if ancestor >= len(ours):
        ancestor = len(ours) - 1
    return ours[ancestor] if ours[ancestor] < theirs[ancestor] else theirs[ancestor]


def _measure(new: Shape, known: Shape) -> tuple[int, bool]:
    """The gap between a shape and an indexed one, and whether the new one goes first."""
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


class ShapeIndex:
    """A scapegoat tree of shapes in key order."""

    def __init__(self) -> None:
        self._root: Shape | None = None

    def compare(self, first: Shape, second: Shape) -> int:
        stack = [first, second]
        while stack:
            missing = [] if stack[-1].gaps else [s for s in stack[-1].operands if not s.gaps]
            if missing:
                stack += missing
            elif not (shape := stack.pop()).gaps:
                self._insert(shape)
        return first.rank - second.rank

    def _insert(self, shape: Shape) -> None:
        path: list[Shape] = []
        node, rank, is_less = self._root, 1 << _RANK_BITS - 1, False
        step = _step(0)
        while node is not None:
            gap, is_less = _measure(shape, node)
            shape.gaps.append(gap)
            rank += -step if is_less else step
            step >>= 1
            path.append(node)
            node.size += 1
            node = node.left if is_less else node.right
        shape.rank = rank
        shape.gaps.append(_NO_GAP)
        self._attach(shape, path[-1] if path else None)
        if path and len(path) > 2 * path[0].size.bit_length():
            self._rebalance([*path, shape])

    def _attach(self, shape: Shape, parent: Shape | None) -> None:
        if parent is None:
            self._root = shape
        elif shape.rank < parent.rank:
            parent.left = shape
        else:
            parent.right = shape

    def _rebalance(self, path: list[Shape]) -> None:
        # The highest lopsided subtree: keys often come in order, and would soon tip it anyway.
        depths = range(len(path) - 1)
        depth = next(d for d in depths if path[d + 1].size > _LOPSIDED * path[d].size)
        shapes, rank = [path[depth]], path[depth].rank
        for shape in shapes:
            shapes += filter(None, (shape.left, shape.right))
        shapes.sort(key=lambda shape: shape.rank)
        between = list(map(_gap, shapes, shapes[1:]))
        for shape in shapes:
            del shape.gaps[depth:]

        def build(low: int, high: int, rank: int, depth: int) -> Shape | None:
            if low == high:
                return None
            middle = (low + high) // 2
            gap = _NO_GAP
            for index in range(middle - 1, low - 1, -1):
                if between[index] < gap:
                    gap = between[index]
                shapes[index].gaps.append(gap)
            gap = _NO_GAP
            for index in range(middle + 1, high):
                if between[index - 1] < gap:
                    gap = between[index - 1]
                shapes[index].gaps.append(gap)
            top = shapes[middle]
            top.gaps.append(_NO_GAP)
            top.rank, top.size = rank, high - low
            step = _step(depth)
            top.left = build(low, middle, rank - step, depth + 1)
            top.right = build(middle + 1, high, rank + step, depth + 1)
            return top

        top = build(0, len(shapes), rank, depth)
        assert top is not None
        self._attach(top, path[depth - 1] if depth else None)
