"""Merges an edit into a statement word by word, keeping the spelling of all that did not change.

    as written    %x   = add i8 u0x1,  %a  ; why
    as printed    %x = add i8 1, %b
    merged        %x   = add i8 u0x1,  %b  ; why

Words are compared by meaning, so `%"a"` equals `%a`. Some differences, such as `u0x1` and `1`, are
only the printer's way of spelling. They are told from real edits by printing the statement as it
was before any edit too. If the merged text does not mean what it should, the printed one is used.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from pyopt.text.float_literals import classic_double
from pyopt.text.literals import read_bytes, read_name, spell_bytes, spell_name
from pyopt.text.syntax.parser import blank_comments, scan, token_kind

# Matching takes quadratic time at worst.
_MOST_WORDS_TO_MATCH = 400

# A range of the old words, and the range of the new words that takes its place.
_Change = tuple[int, int, int, int]


class _Word(NamedTuple):
    """A token and its place. `meaning` is the same for all the ways to spell it."""

    meaning: str
    start: int
    end: int


def merge(old: str, new: str, printed_before: Callable[[], str]) -> str:
    """`new`, with the spacing, comments and spellings of `old` wherever the two agree.

    `printed_before` gives, at some cost, what the printer made of `old` before any edit.
    """
    before, after = _words(old), _words(new)
    a, b = [word.meaning for word in before], [word.meaning for word in after]
    changes = _changes(a, b)
    if not all(j == i + 1 and m == k + 1 and _is_operand(a[i]) for i, j, k, m in changes):
        # Some of these differences may be the printer's spelling, and no edit.
        edits = _operand_edits(a, [word.meaning for word in _words(printed_before())], b)
        if edits is not None:
            changes, b = edits, _applied(edits, a, b)
    numbers = {w.meaning: old[w.start : w.end] for w in before if w.meaning.startswith("0x")}
    pieces, done = list[str](), 0
    for i, j, k, m in changes:
        if i < j and k < m:
            start, end = before[i].start, before[j - 1].end
            text = new[after[k].start : after[m - 1].end]
            text = numbers.get(after[k].meaning, text) if m == k + 1 else text
        elif i and k:
            # Words come or go together with the space before them.
            start, end = before[i - 1].end, before[j - 1].end
            text = new[after[k - 1].end : after[m - 1].end]
        else:
            start, end, text = 0, before[j].start, new[: after[m].start]
        pieces += old[done:start], text
        done = end
    merged = "".join([*pieces, old[done:]])
    # Words that touched in the old text may have run together.
    return merged if [word.meaning for word in _words(merged)] == b else new


def _is_operand(word: str) -> bool:
    """Whether a word is a whole operand that has just one spelling."""
    return word[0] in "%@" or word in ("undef", "poison")


def _operand_edits(written: list[str], base: list[str], new: list[str]) -> list[_Change] | None:
    """The edits from `base` to `new` as changes to `written`, if they only replace operands."""
    places: dict[str, tuple[list[int], list[int]]] = {}
    for side, words in enumerate((base, written)):
        for index, word in enumerate(words):
            places.setdefault(word, ([], []))[side].append(index)
    edits = []
    for i, j, k, m in _changes(base, new):
        if j != i + 1 or k == m or not _is_operand(base[i]):
            return None
        in_base, in_written = places[base[i]]
        if len(in_base) != len(in_written):
            return None
        at = in_written[bisect_left(in_base, i)]
        edits.append((at, at + 1, k, m))
    return sorted(edits)


def _applied(changes: list[_Change], a: list[str], b: list[str]) -> list[str]:
    result, done = list[str](), 0
    for i, j, k, m in changes:
        result += a[done:i] + b[k:m]
        done = j
    return result + a[done:]


def _changes(a: list[str], b: list[str]) -> list[_Change]:
    """A diff of two lists of words."""
    if len(a) == len(b):
        return [(i, i + 1, i, i + 1) for i in range(len(a)) if a[i] != b[i]]
    shorter = range(min(len(a), len(b)))
    head = next((i for i in shorter if a[i] != b[i]), len(shorter))
    tail = next((i for i in shorter[: len(shorter) - head] if a[~i] != b[~i]), len(shorter) - head)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if len(a) + len(b) > _MOST_WORDS_TO_MATCH:
        return [(head, head + len(a), head, head + len(b))]
    steps = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    return [(head + i, head + j, head + k, head + m) for op, i, j, k, m in steps if op != "equal"]


def _words(text: str) -> list[_Word]:
    words: list[_Word] = []
    for match in scan(blank_comments(text)):
        token, (start, end) = match[0], match.span()
        if token == "*" and words and words[-1].meaning not in (")", "]", "}", ">"):
            words[-1] = _Word("ptr", words[-1].start, end)
        elif token[-1] == "=" and len(token) > 1:
            name = token[:-1].rstrip()
            words += _Word(_meaning(name), start, start + len(name)), _Word("=", end - 1, end)
        elif token[0] == "," and len(token) > 1:
            name = token[1:].lstrip()
            words += _Word(",", start, start + 1), _Word(name, end - len(name), end)
        else:
            words.append(_Word(_meaning(token), start, end))
    return words


def _meaning(token: str) -> str:
    if token[0] in "%@$" and token_kind(token) in ("LOCAL", "GLOBAL", "COMDAT_NAME"):
        return token[0] + spell_name(read_name(token))
    if token[0] == '"' == token[-1]:
        return spell_bytes(read_bytes(token))
    if token[0] in "+-0123456789" and token_kind(token) == "FLOAT":
        double = classic_double(token)
        # With an exponent of three digits, a decimal may be beyond the range of a double.
        if double is not None and not re.search(r"\..*[eE][-+]?\d{3}", token):
            return f"0x{double:X}"
    return token
