"""Sleator and Tarjan's link-cut trees: a forest whose subtrees can move, with ancestor queries.

The forest is divided into paths. Each path is a splay tree ordered by depth, and the root of that
splay tree points to the parent of the path's top. Every operation takes amortized logarithmic time.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Generic, TypeVar

Item = TypeVar("Item")


class _Node(Generic[Item]):
    """An item's place in the splay tree of its path. `left` holds the items nearer the root."""

    __slots__ = ("item", "left", "right", "up")

    def __init__(self, item: Item) -> None:
        self.item = item
        self.left: _Node[Item] | None = None
        self.right: _Node[Item] | None = None
        self.up: _Node[Item] | None = None

    def splay_parent(self) -> _Node[Item] | None:
        up = self.up
        return up if up is not None and (up.left is self or up.right is self) else None

    def rotate_over(self, parent: _Node[Item]) -> None:
        grandparent = parent.splay_parent()
        if grandparent is not None and grandparent.left is parent:
            grandparent.left = self
        elif grandparent is not None:
            grandparent.right = self
        if parent.left is self:
            moved = parent.left = self.right
            self.right = parent
        else:
            moved = parent.right = self.left
            self.left = parent
        if moved is not None:
            moved.up = parent
        self.up, parent.up = parent.up, self

    def splay(self) -> None:
        while (parent := self.splay_parent()) is not None:
            grandparent = parent.splay_parent()
            if grandparent is None:
                self.rotate_over(parent)
            elif (grandparent.left is parent) == (parent.left is self):
                parent.rotate_over(grandparent)
                self.rotate_over(parent)
            else:
                self.rotate_over(parent)
                self.rotate_over(grandparent)

    def expose(self) -> _Node[Item]:
        """Make one path of all from the root down to this. Gives where it left the root's path."""
        self.splay()
        self.right, joint = None, self
        while (above := joint.up) is not None:
            above.splay()
            above.right, joint = joint, above
        self.splay()
        return joint


class LinkCutForest(Generic[Item]):
    """Rooted trees over hashable items."""

    def __init__(self, parents: Mapping[Item, Item | None]) -> None:
        self._nodes = {item: _Node(item) for item in parents}
        for item, parent in parents.items():
            if parent is not None:
                self._nodes[item].up = self._nodes[parent]

    def set_parent(self, item: Item, parent: Item | None) -> None:
        """Move an item with its subtree, or add a new one. `parent` must be outside the subtree."""
        node = self._nodes.setdefault(item, _Node(item))
        node.expose()
        if node.left is not None:
            node.left.up = None
            node.left = None
        node.up = None if parent is None else self._nodes[parent]

    def root(self, item: Item) -> Item:
        node = self._nodes[item]
        node.expose()
        while node.left is not None:
            node = node.left
        node.splay()
        return node.item

    def common_ancestor(self, first: Item, second: Item) -> Item:
        """The lowest one, for two items of one tree. An item is its own ancestor."""
        self._nodes[first].expose()
        return self._nodes[second].expose().item
