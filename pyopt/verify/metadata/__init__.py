"""The rules for metadata other than debug info, and the questions about nodes that they share."""

from __future__ import annotations

from pyopt.ir import ConstantInt, MDNode, MDString
from pyopt.ir.metadata import Item


def element(node: MDNode, index: int) -> Item:
    """One item of a tuple, or None if the tuple is too short."""
    return node.elements[index] if index < len(node.elements) else None


def string_of(item: Item) -> str | None:
    return item.text if isinstance(item, MDString) else None


def are_integers(items: tuple[Item, ...]) -> bool:
    return all(isinstance(item, ConstantInt) for item in items)


def are_strings(items: tuple[Item, ...]) -> bool:
    return all(isinstance(item, MDString) for item in items)


def is_same_metadata(first: Item, second: Item) -> bool:
    """Whether LLVM takes two items for one. It merges equal nodes, unless they are distinct."""
    pending, seen = [(first, second)], set()
    while pending:
        left, right = pending.pop()
        if left == right or (left, right) in seen:
            continue
        seen.add((left, right))
        if not isinstance(left, MDNode) or not isinstance(right, MDNode):
            return False
        if left.is_distinct or right.is_distinct or left.kind != right.kind:
            return False
        if len(left.elements) != len(right.elements) or left.fields.keys() != right.fields.keys():
            return False
        pending += zip(left.elements, right.elements, strict=True)
        pending += [(item, right.fields[name]) for name, item in left.fields.items()]
    return True
