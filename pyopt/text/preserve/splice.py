"""Edits to a source text that leave every other byte as it was."""

from __future__ import annotations

import re
from collections.abc import Callable

from pyopt.text.preserve.merge import merge
from pyopt.text.source import Source

# Spaces and comments up to the end of the line. Before 3.11.5, Python gets `(...)*+` wrong.
_REST_OF_LINE = re.compile(r"(?>(?:[ \t]|/\*[^\r\n]*?\*/)*)(?:;[^\r\n]*+)?(?:\r\n|\r|\n|\Z)")
_LINE_END = re.compile(r"\r\n|\r|\n")


class Splicer:
    """Collects edits by statement, then applies them all at once."""

    def __init__(self, source: Source, printed_as_read: Callable[[int], str]) -> None:
        self._printed_as_read = printed_as_read
        self._source, self._text = source, source.text
        first_end = _LINE_END.search(source.text)
        self._newline = first_end[0] if first_end else "\n"
        self._edits: list[tuple[int, int, str]] = []

    def result(self) -> str:
        pieces, done = list[str](), 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += self._text[done:start], text
            done = max(done, end)
        return "".join([*pieces, self._text[done:]])

    def indentation(self, statement: int) -> str | None:
        """What precedes a statement on its line, or None if that is more than white space."""
        start = at = self._source.span(statement)[0]
        while at and self._text[at - 1] in " \t":
            at -= 1
        return self._text[at:start] if not at or self._text[at - 1] in "\r\n" else None

    def replace(self, statement: int, printed: str) -> None:
        start, end = self._source.span(statement)
        self._edits.append((start, end, self.respelt(statement, printed)))

    def respelt(self, statement: int, printed: str | None) -> str:
        """The statement's text with the tokens of `printed`, and its own spacing and comments."""
        start, end = self._source.span(statement)
        old = self._text[start:end]
        if printed is None:
            return old
        new = printed.replace("\n", self._newline)
        return merge(old, new, lambda: self._printed_as_read(statement))

    def trailing_comment(self, statement: int) -> str:
        end = self._source.span(statement)[1]
        rest = _REST_OF_LINE.match(self._text, end)
        return rest[0].rstrip("\r\n") if rest else ""

    def delete(self, statement: int, keep_comment: bool = True) -> None:
        start, end = self._source.span(statement)
        indentation, rest = self.indentation(statement), _REST_OF_LINE.match(self._text, end)
        if indentation is None or rest is None:
            self._edits.append((start, end, ""))
        elif keep_comment and rest[0].strip():
            self._edits.append((start, rest.end() - len(rest[0].lstrip()), ""))
        else:
            self._edits.append((start - len(indentation), rest.end(), ""))

    def delete_range(self, first: int, last: int) -> None:
        """Delete from one statement to another, with the comments between them."""
        start, end = self._source.span(first)[0], self._source.span(last)[1]
        indentation, rest = self.indentation(first), _REST_OF_LINE.match(self._text, end)
        if indentation is not None and rest is not None and not rest[0].strip():
            start, end = start - len(indentation), rest.end()
            blank = _LINE_END.match(self._text, end)
            end = blank.end() if blank else end
        self._edits.append((start, end, ""))

    def insert_after(self, statement: int | None, lines: list[str]) -> None:
        """New lines after a statement's line, or at the top of the file for None."""
        if not lines:
            return
        text = _LINE_END.sub(self._newline, "\n".join(lines)) + self._newline
        at = 0
        if statement is not None:
            at = self._source.span(statement)[1]
            rest = _REST_OF_LINE.match(self._text, at)
            at = rest.end() if rest else at
            if not rest or not rest[0].endswith(("\n", "\r")):
                text = self._newline + text
        self._edits.append((at, at, text))
