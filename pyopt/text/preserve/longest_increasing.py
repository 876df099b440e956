"""Longest increasing subsequence, by patience sorting, in O(n log n) time.

The diff and the text-preserving printer use it to find what has not moved.
"""

from bisect import bisect_left
from collections.abc import Sequence


def longest_increasing(numbers: Sequence[int]) -> list[int]:
    """The indices of a longest subsequence that increases strictly."""
    # ends[k] is the smallest number that ends a subsequence of k + 1 numbers so far.
    ends: list[int] = []
    # For each number, how many come before it in the longest subsequence that it ends.
    predecessors = []
    for number in numbers:
        count = bisect_left(ends, number)
        if count == len(ends):
            ends.append(number)
        else:
            ends[count] = number
        predecessors.append(count)
    chain: list[int] = []
    for index in reversed(range(len(numbers))):
        if predecessors[index] == len(ends) - len(chain) - 1:
            chain.append(index)
    return chain[::-1]
