"""The lines of a function's body as templates, and the names that fill their holes."""

from __future__ import annotations

import re

from pyopt.text.literals import read_label
from pyopt.text.reader.compose import Assembler
from pyopt.text.reader.instructions import make_template
from pyopt.text.reader.shapes import Shapes, parse_shape, split_names
from pyopt.text.reader.templates import Name, Template
from pyopt.text.reader.values import ValueReader
from pyopt.text.syntax.parser import NotOneStatement, blank_comments

# Guesses at comments. A wrong one takes a string's closing quote, and the grammar refuses the rest.
_LABEL_COMMENT = re.compile(r":   *+;.*+")
_OTHER_COMMENT = re.compile(r';(?:(?<![^\n];).*+| preds = .*+|[^\n";]*+$)', re.MULTILINE)
# Left in a comment's place, so that its line does not pass for one that can be copied as it is.
_COMMENT_MARK = "\t"
_USUAL_LABEL = re.compile(r"([0-9]{1,9}|[a-zA-Z_][-\w.]*):[ \t]*", re.ASCII)
# A guess: a line that starts like this continues a switch, an invoke or a landingpad.
_CONTINUED = re.compile(r"[ \t]*+(?:to |unwind |cleanup(?![^\s,])|catch |filter |i[0-9]+ |\])")


class _Continuations(dict[str, bool]):
    def __missing__(self, shape: str) -> bool:
        found = self[shape] = _CONTINUED.match(shape) is not None
        return found


class LineReader:
    def __init__(self, reader: ValueReader) -> None:
        self._reader, self._source = reader, reader.source
        self._templates = Shapes(self._make_template, reader.source.is_exact)
        self._assembler = Assembler(self._templates)
        self._continues = _Continuations()
        # Most lines need only be looked up here.
        self.known = self._templates.simple

    def split(self, start: int, end: int) -> tuple[list[str], list[str]]:
        """The shapes of the statements from `start` up to `end`, and all their names."""
        lines = self._source.statements[start:end]
        if self._source.is_exact:
            pairs = list(map(split_names, lines))
            shapes, names = [pair[0] for pair in pairs], [n for pair in pairs for n in pair[1]]
        else:
            shapes, names = _split_lines(lines)
        shapes.append("")
        self._shapes, self._names, self._start = shapes, names, start
        return shapes, names

    def template(self, index: int, at: int) -> Template:
        """For a statement that is not in `known`, and whose names start at `at`."""
        shapes, line = self._shapes, index - self._start
        shape = shapes[line]
        if self._continues[shapes[line + 1]] and not self._source.is_exact:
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
        if not self._source.is_exact and (template := self._assembler.assemble(shape, names)):
            return template
        statement, holes = parse_shape(shape, names)
        if statement.tree[0] == "label":
            return _label(self._reader.label_name(read_label(statement.tokens[0])), len(names))
        return make_template(self._reader, statement, holes)


def _label(name: Name, width: int) -> Template:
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
