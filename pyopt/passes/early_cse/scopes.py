"""A table whose latest entries can be taken back, as a walk leaves part of the dominator tree."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any


class ScopedTable:
    """A dictionary with a log of what each entry replaced, so that it can go back to a mark."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, Any] = {}
        self._replaced: list[tuple[Hashable, Any]] = []
        self.get = self._entries.get

    def set(self, key: Hashable, value: object) -> None:
        self._replaced.append((key, self._entries.get(key)))
        self._entries[key] = value

    def mark(self) -> int:
        return len(self._replaced)

    def rewind(self, mark: int) -> None:
        self._entries.update(reversed(self._replaced[mark:]))
        del self._replaced[mark:]
