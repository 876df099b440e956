"""Turns the lines of a function's body into templates, and the names that fill their holes.

Comments and names are taken out of a whole body at once, since a regular expression costs less for
each line that way. The patterns here are guesses at how LLVM lays out its text. A wrong guess
leaves something that the grammar refuses, and the file is then read again with grammar splitting.
"""

from __future__ import annotations

import re

from pyopt.text.literals import read_label
from pyopt.text.reader.compose import Composer
from pyopt.text.reader.instructions import make_template
from pyopt.text.reader.shapes import Shapes, parse_shape, split_names
from pyopt.text.reader.templates import LocalName, Template
from pyopt.text.reader.values import ValueReader
from pyopt.text.syntax.parser import NotOneStatement, blank_comments

# If one of these starts inside a string, it takes the closing quote, so the mistake is noticed.
_LABEL_COMMENT = re.compile(r":   *+;.*+")
_OTHER_COMMENT = re.compile(r';(?:(?<![^\n];).*+| preds = .*+|[^\n";]*+$)', re.MULTILINE)
# This is left in a comment's place. It gives the line another shape than the same line without a
# comment, so that the printer does not copy it.
_COMMENT_MARK = "\t"
_USUAL_LABEL = re.compile(r"([0-9]{1,9}|[a-zA-Z_][-\w.]*):[ \t]*", re.ASCII)
# A line that starts like this continues a switch, an invoke or a landingpad.
_CONTINUED = re.compile(r"[ \t]*+(?:to |unwind |cleanup(?![^\s,])|catch |filter |i[0-9]+ |\])")


class _Continuations(dict[str, bool]):
    """For each shape, whether its line continues the statement before it."""

    def __missing__(self, shape: str) -> bool:
        found = self[shape] = _CONTINUED.match(shape) is not None
        return found


class LineReader:
    """Finds the template of each line of one body after another."""

    def __init__(self, reader: ValueReader) -> None:
        self._reader, self._source = reader, reader.source
        self._templates = Shapes(self._make_template, reader.source.is_split_by_grammar)
        self._composer = Composer(self._templates, reader)
        self._continues = _Continuations()
        # Most lines need only be looked up here.
        self.known = self._templates.simple

    def split(self, start: int, end: int) -> tuple[list[str], list[str]]:
        """The shapes of the statements from `start` up to `end`, and all their names."""
        lines = self._source.statements[start:end]
        if self._source.is_split_by_grammar:
            pairs = list(map(split_names, lines))
            shapes, names = [pair[0] for pair in pairs], [n for pair in pairs for n in pair[1]]
        else:
            shapes, names = _split_lines(lines)
        shapes.append("")
        self._shapes, self._names, self._start = shapes, names, start
        return shapes, names

    def template(self, index: int, at: int) -> Template:
        """The template of a statement that is not in `known`, and whose names start at `at`.

        Any lines that continue the statement are joined to it first.
        """
        shapes, line = self._shapes, index - self._start
        shape = shapes[line]
        if self._continues[shapes[line + 1]] and not self._source.is_split_by_grammar:
            end = line + 2
            while self._continues[shapes[end]]:
                end += 1
            shape = "\n".join(shapes[line:end])
            shapes[line + 1 : end] = [""] * (end - line - 1)
            self._source.join(index, self._start + end)
            if shape in self.known:
                return self.known[shape]
        self._reader.statement = index
        return self._templates.template(shape, self._names, at)

    def _make_template(self, shape: str, names: list[str]) -> Template:
        if not names:
            if usual := _USUAL_LABEL.fullmatch(shape):
                return _label(self._reader.local_name("%" + usual[1]), 0)
            if not shape.strip(" \t"):
                return Template()
        if not self._source.is_split_by_grammar and (
            template := self._composer.compose(shape, names)
        ):
            return template
        statement, holes = parse_shape(shape, names)
        if statement.tree[0] == "label":
            return _label(self._reader.label_name(read_label(statement.tokens[0])), len(names))
        return make_template(self._reader, statement, holes)


def _label(name: LocalName, width: int) -> Template:
    template = Template()
    template.label, template.width, template.fixed = name, width, [0] * width
    return template


def _split_lines(lines: list[str]) -> tuple[list[str], list[str]]:
    text = _LABEL_COMMENT.sub(":" + _COMMENT_MARK, "\n".join(lines))
    if ";" in text:
        text = _OTHER_COMMENT.sub(_COMMENT_MARK, text)
    shape, names = split_names(text)
    if ";" in shape and "/*" not in text:
        shape, names = split_names(blank_comments("\n".join(lines)))
    shapes = shape.split("\n")
    if len(shapes) != len(lines):
        raise NotOneStatement  # A string goes on past the end of its line.
    return shapes, names
