"""The differences between two lists of lines, in near-linear time.

difflib is quadratic or worse on long, repetitive input, which IR is. So lines that are rare on both
sides are matched first, as in a patience diff, and difflib gets only the short gaps between them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pyopt.text.preserve.longest_increasing import longest_increasing

_SHORT_GAP = 2500
_MOST_ROUNDS = 6
_CONTEXT = 3


class Change(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    return list(_changes(old, new, Change(0, len(old), 0, len(new)), _MOST_ROUNDS))


def marked_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """Every line, after a space, `-` or `+`."""
    return _marked(old, new, changes(old, new), 0, len(old))


def unified_hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The `@@` lines and marked lines of a unified diff."""
    groups: list[list[Change]] = []
    for change in changes(old, new):
        if groups and change.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(change)
        else:
            groups.append([change])
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        start, end = first.old_start - lead, last.old_end + trail
        yield f"@@ -{_span(start, end)} +{_span(first.new_start - lead, last.new_end + trail)} @@\n"
        yield from _marked(old, new, group, start, end)


def _span(start: int, end: int) -> str:
    """A range of lines as a hunk's header gives it. An empty one names the line before it."""
    if start == end:
        return f"{start},0"
    return str(end) if end - start == 1 else f"{start + 1},{end - start}"


def _marked(
    old: Sequence[str], new: Sequence[str], found: list[Change], at: int, end: int
) -> Iterator[str]:
    for change in found:
        yield from (" " + line for line in old[at : change.old_start])
        yield from ("-" + line for line in old[change.old_start : change.old_end])
        yield from ("+" + line for line in new[change.new_start : change.new_end])
        at = change.old_end
    yield from (" " + line for line in old[at:end])


def _changes(old: Sequence[str], new: Sequence[str], gap: Change, rounds: int) -> Iterator[Change]:
    i, old_end, j, new_end = gap
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    left, right = old[i:old_end], new[j:new_end]
    if not rounds or set(left).isdisjoint(right):
        if left or right:
            yield Change(i, old_end, j, new_end)
    elif len(left) * len(right) <= _SHORT_GAP:
        for tag, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            if tag != "equal":
                yield Change(i + a, i + b, j + c, j + d)
    else:
        next_old = next_new = 0
        pairs = _candidates(left, right)
        in_order = [pairs[index] for index in longest_increasing([place for _, place in pairs])]
        for a, b in [*in_order, (len(left), len(right))]:
            if a > next_old or b > next_new:
                between = Change(i + next_old, i + a, j + next_new, j + b)
                yield from _changes(old, new, between, rounds - 1)
            next_old, next_new = a + 1, b + 1


def _candidates(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of places: the nth time that a line is on the left, and the nth on the right."""
    places: dict[str, list[int]] = {}
    for index in range(len(right) - 1, -1, -1):
        places.setdefault(right[index], []).append(index)
    counts = Counter(left)
    balanced = {line: each for line, each in places.items() if len(each) == counts[line]}
    places = {line: each for line, each in balanced.items() if len(each) == 1} or balanced or places
    return [(index, places[line].pop()) for index, line in enumerate(left) if places.get(line)]
