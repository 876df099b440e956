"""A cache for questions about attribute sets and other immutable records that are slow to compare.

Instructions of one shape share their records, so the same objects are asked about again and again.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")
Result = TypeVar("Result")

_MOST_ENTRIES = 1 << 14


def cached_by_identity(
    function: Callable[[First, Second], Result],
) -> Callable[[First, Second], Result]:
    """Like `functools.cache` for a function of two arguments, which are compared with `is`."""
    # An entry holds on to its arguments, so that their ids are not given to other objects.
    entries: dict[tuple[int, int], tuple[Result, First, Second]] = {}

    @wraps(function)
    def cached(first: First, second: Second) -> Result:
        key = id(first), id(second)
        entry = entries.get(key)
        if entry is None:
            if len(entries) == _MOST_ENTRIES:
                entries.clear()
            entry = entries[key] = function(first, second), first, second
        return entry[0]

    return cached
