"""The most things that can stay in order, as a diff and a splice both want."""

from bisect import bisect_left
from collections.abc import Sequence


def longest_rising(numbers: Sequence[int]) -> list[int]:
    """The indices of a longest subsequence that rises strictly."""
    ends: list[int] = []
    lengths = []
    for number in numbers:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        lengths.append(length)
    chain: list[int] = []
    for index in reversed(range(len(numbers))):
        if lengths[index] == len(ends) - len(chain) - 1:
            chain.append(index)
    return chain[::-1]
