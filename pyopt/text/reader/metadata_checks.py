"""Checks the definitions of numbered metadata in bulk, without building their nodes.

- Syntax. With its strings emptied and its digits set to zero, a definition has one of a few hundred
  shapes, such as `!0 = !DILocation(line: 00, column: 0, scope: !0)`. Each is parsed once.
- References. If every number up to the highest is defined, one search for a higher number is
  enough. Otherwise each reference is looked up.

A node that holds a constant other than an integer is built at once, since it may use a global.
"""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from pyopt.diagnostics import shorten
from pyopt.text.literals import join_tokens
from pyopt.text.reader.metadata import NodeTable
from pyopt.text.source import ReadError, Source, bare_statement
from pyopt.text.syntax.parser import NotOneStatement, Tree, parse_statement

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_DEFINITION = re.compile(r"!([0-9]{1,10}+)(?![0-9])")
_LONG_NUMBER, _LONG_LIST = re.compile(rb"00+"), re.compile(rb", !0(?:, !0)+")
_REFERENCE = re.compile(r"!([0-9]+)")
# With its digits zeroed, a type such as `fp128` passes for a word, and `u7x1` for a number.
_DIGITS_MATTER = re.compile(r"fp0|x0_|0x")
# Enough to spread the cost of a call, and few enough to stay in the processor's cache.
_NODES_AT_A_TIME = 1000
# The treatment of the nodes of one shape: none, printing from the object, or building it at once.
_NOTHING, _REPRINT, _BUILD = range(3)


class NodeChecker:
    """Checks a file's definitions, and enters in its table of nodes where each of them is."""

    def __init__(self, source: Source, nodes: NodeTable) -> None:
        self._source, self._nodes = source, nodes
        # The shapes that are known to need no treatment.
        self._plain_shapes: set[bytes] = set()

    def check(self, indices: list[int]) -> None:
        """Check the syntax and references of these definitions, many at a time."""
        starts = range(0, len(indices), _NODES_AT_A_TIME)
        batches = [indices[start : start + _NODES_AT_A_TIME] for start in starts]
        texts = list(map(self._check_syntax, batches))
        self._nodes.first_free = max(self._nodes.statements, default=-1) + 1
        # In LLVM's output, every number up to the highest is defined.
        is_dense = len(self._nodes.statements) == self._nodes.first_free > _NODES_AT_A_TIME
        too_high = (
            re.compile(_reference_above(str(self._nodes.first_free - 1))) if is_dense else None
        )
        for bare, batch in zip(texts, batches, strict=True):
            if too_high is None or too_high.search(bare):
                self._check_references(bare, batch)

    def _check_syntax(self, indices: list[int]) -> str:
        """Returns the text of these statements, a line each, with their strings emptied."""
        lines = list(map(self._source.statements.__getitem__, indices))
        text = "\n".join(lines)
        if self._source.is_split_by_grammar and text.count("\n") >= len(lines):
            bare = "\n".join(_without_strings(line).replace("\n", "\t") for line in lines)
        else:
            if ";" in text:
                lines = list(map(bare_statement, lines))
                text = "\n".join(lines)
                for index, line in zip(indices, lines, strict=True):
                    self._source.statements[index] = line
            bare = _without_strings(text)
        numbers = _defined_numbers(lines)
        known = len(self._nodes.statements)
        self._nodes.statements.update(zip(numbers, indices, strict=True))
        if len(self._nodes.statements) != known + len(numbers):
            counts = Counter([*islice(self._nodes.statements, known), *numbers])
            twice = counts.most_common(1)[0][0]
            raise ReadError(f"'!{twice}' is defined twice", None, self._nodes.statements[twice])
        self._check_shapes(bare, numbers)
        if "\\" in text or not text.isascii():
            pairs = zip(numbers, lines, strict=True)
            self._nodes.to_reprint.update(
                n for n, line in pairs if "\\" in line or not line.isascii()
            )
        return bare

    def _check_references(self, bare: str, indices: list[int]) -> None:
        for digits in dict.fromkeys(_REFERENCE.findall(bare)):
            if len(digits) > 10 or int(digits) not in self._nodes.statements:
                first = next(match for match in _REFERENCE.finditer(bare) if match[1] == digits)
                statement = indices[bare.count("\n", 0, first.start())]
                message = f"use of undefined metadata '{shorten(first[0])}'"
                raise ReadError(message, first[0], statement)

    def _check_shapes(self, bare: str, numbers: Sequence[int]) -> None:
        shapes = bare.encode("utf-8", "surrogatepass").translate(_DIGITS_TO_ZERO).split(b"\n")
        if len(shapes) != len(numbers):
            raise NotOneStatement  # A string goes on past the end of its line.
        if self._plain_shapes.issuperset(shapes):
            return
        treatments = {shape: _treatment(shape) for shape in set(shapes) - self._plain_shapes}
        self._plain_shapes.update(shape for shape in treatments if treatments[shape] == _NOTHING)
        if any(treatments.values()):
            for number, shape in zip(numbers, shapes, strict=True):
                if treatments.get(shape):
                    self._nodes.to_reprint.add(number)
                    if treatments[shape] == _BUILD:
                        self._nodes.with_constants.append(number)


def _defined_numbers(lines: list[str]) -> Sequence[int]:
    first = _defined_number(lines[0])
    in_order = range(first, first + len(lines))
    # Formatting all the numbers in one step takes half the time.
    starts = ("!%d \n" * len(lines) % tuple(in_order)).split("\n")
    if all(map(str.startswith, lines, starts)):
        return in_order
    return list(map(_defined_number, lines))


def _defined_number(line: str) -> int:
    match = _DEFINITION.match(line)
    if match is None:
        raise NotOneStatement
    return int(match[1])


def _reference_above(digits: str) -> str:
    """A pattern for the references to numbers above `digits`, such as `![2-9][0-9]` for 19."""
    higher = [
        f"{digits[:at]}[{int(digit) + 1}-9][0-9]{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if digit != "9"
    ]
    return f"!(?=[0-9]{{{len(digits)}}})(?:{'|'.join([f'[0-9]{{{len(digits) + 1}}}', *higher])})"


def _without_strings(text: str) -> str:
    parts = text.split('"')
    emptied = '""'.join(parts[::2])
    has_open_string = len(parts) % 2 == 0
    return emptied + '"' if has_open_string else emptied


def _treatment(shape: bytes) -> int:
    # Shapes that differ in the length of a number or of a list parse alike.
    return _short_treatment(_LONG_LIST.sub(b", !0", _LONG_NUMBER.sub(b"0", shape)))


@functools.lru_cache(maxsize=10_000)
def _short_treatment(shape: bytes) -> int:
    text = shape.decode("latin-1")
    try:
        tokens, tree = parse_statement(text)
    except NotOneStatement:
        # The real text may differ (`x86_fp80`), and otherwise gives the error its place.
        return _BUILD
    if _has_constants(tree) or _DIGITS_MATTER.search(text):
        return _BUILD
    # The first token is the name with its `=`, and with whatever space is between the two.
    return _NOTHING if join_tokens(["!0 =", *tokens[1:]]) == text else _REPRINT


def _has_constants(tree: Tree) -> bool:
    """Whether a node holds any constant but plain integers."""
    pending = [tree]
    while pending:
        tree = pending.pop()
        if tree[0] != "typed":
            pending += [child for child in tree[1:] if not isinstance(child, int)]
        elif tree[1][0] != "integer_type" or tree[2][0] not in ("integer", "boolean"):
            return True
    return False
