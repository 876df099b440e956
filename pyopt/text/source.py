"""A file's text, split into statements, and the way back from one to its line and column."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.text.syntax.parser import ParseError, blank_comments, scan, statement_spans

if TYPE_CHECKING:
    from pyopt.ir.details import ModuleDetails
    from pyopt.ir.globals import GlobalValue
    from pyopt.ir.metadata import MDNode, NodeOutline
    from pyopt.ir.module import Module
    from pyopt.text.reader.metadata import NodeTable

_SPACE = " \t\r\n"


class Source:
    """The statements of a text, and what the reader learnt that the printers need.

    A statement is one instruction, label, function header, closing brace or top-level entity, and
    is known by its index in `statements`. There are two ways to find them:

    - Line splitting takes each line for a statement, indentation and comment included. When the
      reader finds that a statement goes on over further lines, it joins them into the first, and
      leaves empty statements behind so that an index is still a line number.
    - Grammar splitting parses the whole text to find where each statement ends. It is several times
      slower, and is used only when reading by lines has failed.
    """

    nodes: NodeTable
    details: ModuleDetails
    address_spaces: Mapping[str, int]

    def __init__(self, text: str, name: str, first_line: int, by_grammar: bool) -> None:
        self.text, self.name, self.is_split_by_grammar = text, name, by_grammar
        self._lines_before, self._last_line = first_line - 1, (0, "")
        if by_grammar:
            code = blank_comments(text)
            try:
                self._spans = statement_spans(code)
            except ParseError as error:
                raise PyoptError(error.message, self.location_at(error.offset)) from None
            self.statements = [code[start:end] for start, end in self._spans]
        else:
            self.statements = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
        # False once a name is seen that the printer would spell another way.
        self.has_usual_names = True
        # The globals that were read, each function's template, and the index of its closing brace.
        self.globals: list[GlobalValue] = []
        self.header_shapes: dict[GlobalValue, object] = {}
        self.body_ends: dict[GlobalValue, int] = {}
        # The kinds of debug record that were written as calls to `llvm.dbg.*`.
        self.debug_intrinsics: dict[str, None] = {}
        self.named_metadata: dict[str, tuple[MDNode, ...]] = {}
        # The statements that define other module-level things, by section and name.
        self.places: dict[tuple[str, object], list[int]] = {}

    @cached_property
    def _line_starts(self) -> list[int]:
        line_end = r"\n|\r(?!\n)" if "\r" in self.text else "\n"
        return [0, *map(re.Match.end, re.finditer(line_end, self.text))]

    def join(self, start: int, end: int) -> None:
        """Move the lines that continue a statement into it."""
        lines = self.statements
        lines[start:end] = ["\n".join(lines[start:end])] + [""] * (end - start - 1)

    def span(self, statement: int) -> tuple[int, int]:
        """The offsets of a statement's first character and of the one after its last."""
        if self.is_split_by_grammar:
            return self._spans[statement]
        starts = self._line_starts
        following = statement + self.statements[statement].count("\n") + 1
        start, end = starts[statement], starts[following] if following < len(starts) else None
        code = blank_comments(self.text[start:end])
        return start + len(code) - len(code.lstrip(_SPACE)), start + len(code.rstrip(_SPACE))

    def locate(self, statement: int, token: int | str | None = None) -> Location:
        """Where a statement is, or one of its tokens, given by index or by text."""
        start, end = self.span(statement)
        if token is not None:
            for index, match in enumerate(scan(blank_comments(self.text[start:end]))):
                if token in (index, match[0]):
                    return self.location_at(start + match.start())
        return self.location_at(start)

    def locate_all(self, statement: int, word: str) -> list[Location]:
        start, end = self.span(statement)
        tokens = scan(blank_comments(self.text[start:end]))
        return [self.location_at(start + match.start()) for match in tokens if match[0] == word]

    def node_statement(self, node: MDNode) -> int | None:
        return None if node._number is None else self.nodes.statements.get(node._number)

    def constant_nodes(self) -> list[MDNode]:
        return list(map(self.nodes.node, self.nodes.with_constants))

    def read_again(self) -> Module:
        """The module as it was before any edit."""
        from pyopt.text.reader.module import read_module

        return read_module(self.text, self.name, self._lines_before + 1)

    def statement_count(self) -> int:
        return len(self.statements)

    def outline(self, node: MDNode) -> NodeOutline | None:
        return self.nodes.outline(node)

    def locate_named_metadata(self, name: str) -> Location | None:
        statements = self.places.get(("named_metadata", name))
        return self.locate(statements[0]) if statements else None

    def with_version_note(self, error: Diagnostic) -> Diagnostic:
        from pyopt.text.producers import with_version_note

        return with_version_note(error, self.text)

    def error(self, error: ReadError, statement: int) -> PyoptError:
        """`error` with its place, which is in `statement` unless it names another."""
        at = statement if error.statement is None else error.statement
        return PyoptError(error.message, self.locate(at, error.token))

    def location_at(self, offset: int) -> Location:
        from bisect import bisect_right

        starts = self._line_starts
        line = bisect_right(starts, offset)
        end = starts[line] if line < len(starts) else len(self.text)
        # Many places on one long line share its text.
        if self._last_line[0] != line:
            self._last_line = line, self.text[starts[line - 1] : end].rstrip("\r\n")
        column = offset - starts[line - 1] + 1
        return Location(self.name, self._lines_before + line, column, self._last_line[1])


def bare_statement(line: str) -> str:
    """A statement without its comments and the space around it."""
    if ";" in line:
        line = blank_comments(line) if '"' in line or "\n" in line else line.partition(";")[0]
    return line.strip(_SPACE)


class ReadError(Exception):
    """A mistake in the statement being read, at a token given by index or by text."""

    def __init__(
        self, message: str, token: int | str | None = None, statement: int | None = None
    ) -> None:
        self.message, self.token, self.statement = message, token, statement
