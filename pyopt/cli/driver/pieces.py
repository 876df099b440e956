"""`-split-input-file`: one file that holds many modules, with a marker line between them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyopt.diagnostics import Diagnostic, Location

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Longer rows of dashes are decoration.
_NEARLY_A_MARKER = re.compile(r"(?:;+|//)\s*-{4,6}")


class Piece(NamedTuple):
    """The text of one module, and where it starts in the file."""

    text: str
    first_line: int
    # The marker line that follows, as it was written; empty after the last piece.
    marker: str


def lines_of(text: str) -> list[str]:
    """The lines with their ends. `str.splitlines` would also break them where LLVM does not."""
    return _LINE.findall(text)


def split(text: str, name: str, marker: str, warn: Callable[[Diagnostic], None]) -> Iterator[Piece]:
    lines, start = lines_of(text), 0
    for index, line in enumerate(lines):
        if line.strip() == marker:
            yield Piece("".join(lines[start:index]), start + 1, line)
            start = index + 1
        elif _NEARLY_A_MARKER.fullmatch(line.strip()):
            place = Location(name, index + 1, 1, line.rstrip("\r\n"))
            warn(Diagnostic("warning", f"this is nearly the marker '{marker}', but is not", place))
    yield Piece("".join(lines[start:]), start + 1, "")
