"""The "find" of union-find, with path compression. A dict leads from each item to its parent."""

from __future__ import annotations

from typing import TypeVar

Item = TypeVar("Item")


def representative(item: Item, merged: dict[Item, Item]) -> Item:
    """Follow `merged` from an item to the end of its chain, and shorten the chain on the way."""
    root = item
    while root in merged:
        root = merged[root]
    while item is not root:
        merged[item], item = root, merged[item]
    return root
