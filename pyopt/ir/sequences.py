"""A view of a block's instructions or a function's blocks that tolerates edits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self, TypeVar, overload


class _Child(Protocol):
    """A member of a doubly linked list: a block or an instruction."""

    parent: Any
    previous: Self | None
    next: Self | None


C = TypeVar("C", bound=_Child)


class Children(Sequence[C]):
    """A doubly linked list, with a flat copy that is kept until the next edit.

    A loop over it visits what was there when the loop began, less anything that has been erased
    or moved to another parent since.
    """

    __slots__ = ("_count", "_flat", "_order", "_parent", "first", "last")

    def __init__(self, parent: object) -> None:
        self._parent = parent
        self._flat: list[C] | None = None
        self._order: dict[C, int] | None = None
        self._count = 0
        self.first: C | None = None
        self.last: C | None = None

    def _adopt(self, linked: list[C]) -> None:
        """Take over children whose links are already set."""
        self._flat, self._count = linked, len(linked)
        self.first, self.last = linked[0], linked[-1]

    def _list(self) -> list[C]:
        if self._flat is None:
            flat, child = [], self.first
            while child is not None:
                flat.append(child)
                child = child.next
            self._flat = flat
        return self._flat

    def _positions(self) -> dict[C, int]:
        if self._order is None:
            self._order = dict(zip(self._list(), range(self._count), strict=True))
        return self._order

    def _link(self, child: C, before: C | None) -> None:
        """Insert `child` before another, or at the end."""
        if before is None:
            previous, self.last = self.last, child
        else:
            previous, before.previous = before.previous, child
        if previous is None:
            self.first = child
        else:
            previous.next = child
        child.parent, child.previous, child.next = self._parent, previous, before
        self._flat = self._order = None
        self._count += 1

    def _unlink(self, child: C) -> None:
        previous, following = child.previous, child.next
        if previous is None:
            self.first = following
        else:
            previous.next = following
        if following is None:
            self.last = previous
        else:
            following.previous = previous
        child.parent = child.previous = child.next = None
        # The positions in `_order` are still in the right order, so they are kept.
        self._flat = None
        self._count -= 1

    def _take_from(self, other: Children[C], first: C) -> None:
        """Move `first` and all that follow it in `other` to the end of this."""
        last, other.last = other.last, first.previous
        if first.previous is None:
            other.first = None
        else:
            first.previous.next = None
        first.previous = self.last
        if self.last is None:
            self.first = first
        else:
            self.last.next = first
        self.last, moved = last, 0
        child: C | None = first
        while child is not None:
            child.parent, child = self._parent, child.next
            moved += 1
        self._count += moved
        other._count -= moved
        self._flat = self._order = other._flat = None

    def _unlink_all(self) -> None:
        for child in self._list():
            child.parent = child.previous = child.next = None
        self.first = self.last = self._flat = None
        self._count = 0

    def __iter__(self) -> Iterator[C]:
        parent = self._parent
        return (child for child in self._flat or self._list() if child.parent is parent)

    def __reversed__(self) -> Iterator[C]:
        parent = self._parent
        return (child for child in reversed(self._list()) if child.parent is parent)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, child: object) -> bool:
        return getattr(child, "parent", None) is self._parent and hasattr(child, "next")

    @overload
    def __getitem__(self, index: int) -> C: ...
    @overload
    def __getitem__(self, index: slice) -> list[C]: ...
    def __getitem__(self, index: int | slice) -> C | list[C]:
        if index.__class__ is slice:
            return (self._flat or self._list())[index]
        # The two ends need no flat copy, which an edit may just have thrown away.
        if index == 0 and self.first is not None:
            return self.first
        if index == -1 and self.last is not None:
            return self.last
        return self._list()[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._list() == list(other)

    def __repr__(self) -> str:
        return repr(self._list())
