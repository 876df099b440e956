"""Takes a variable's statement apart, so that little of it need be parsed.

    @table = constant [2 x [2 x i8]] [[2 x i8] [i8 1, i8 2], [2 x i8] [i8 2, i8 1]], align 1

The *frame* is the statement without its name, and with `zeroinitializer` in place of a string or an
array. Most strings of a module share a few frames. An array is split at its commas, and the grammar
reads each distinct element once, unless that is a plain integer.

As in `compose.py`, the result is the one that parsing would give. If a part is refused, the whole
statement is parsed instead, and after grammar splitting it always is.
"""

from __future__ import annotations

import re

from pyopt.ir.constants import ConstantAggregate, ConstantInt, ConstantString
from pyopt.ir.types import ArrayType, Type
from pyopt.ir.values import Value
from pyopt.text.literals import defined_name, read_bytes
from pyopt.text.printer.values import spell_type
from pyopt.text.reader.frames import REFUSALS, split_list
from pyopt.text.reader.headers import Header
from pyopt.text.reader.shapes import HOLE, parse_shape, split_names
from pyopt.text.reader.values import ValueReader
from pyopt.text.syntax.parser import MAX_NESTING, NotOneStatement, Statement

# The end of an array type, a string or a list, and what may follow those.
_ARRAY_INITIALIZER = re.compile(r'\] (c"[^"]*+"|\[[^"]*\])(?:, [^"\]]*+)?')
_LONGEST_PLAIN_INTEGER = 20


class VariableReader:
    """Reads the statements of one module's variables, aliases and ifuncs."""

    def __init__(self, reader: ValueReader) -> None:
        self._reader = reader
        self._frames: dict[str, Header] = {}
        # By their text, which includes the type.
        self._elements: dict[str, Value] = {}

    def header(self, text: str) -> tuple[str, Header, str]:
        """The name, the header, and the text of the initializer if the header lacks it."""
        name, _, rest = text.partition(" = ")
        if not self._reader.source.is_split_by_grammar and split_names(name)[0] == HOLE:
            start, end = _array_initializer(rest)
            try:
                if not start:
                    return name, self._frame(rest), ""
                frame = self._frame(f"{rest[:start]}zeroinitializer{rest[end:]}")
                if frame.constant_trees == [("zeroinitializer",)]:
                    return name, frame, rest[start:end]
            except REFUSALS:
                pass
        header = Header(self._reader, _parsed(text), None)
        return defined_name(header.tokens[0]), header, ""

    def initializer(self, type: Type, text: str) -> Value:
        """The string or array that `header` left out of the current statement."""
        reader = self._reader
        try:
            return self._array(type, text, 1)
        except REFUSALS:
            whole = Header(reader, _parsed(reader.source.statements[reader.statement]), None)
            return reader.constant(type, whole.constant_trees[0])

    def _frame(self, text: str) -> Header:
        if text not in self._frames:
            self._frames[text] = Header(self._reader, _parsed(f"@x = {text}"), None)
        return self._frames[text]

    def _array(self, type: Type, text: str, depth: int) -> Value:
        if not isinstance(type, ArrayType):
            raise NotOneStatement
        if text[0] == "c":
            string = ConstantString(read_bytes(text[1:]), type.element)
            if string.type is not type:
                raise NotOneStatement
            return string
        known = self._elements
        pieces = split_list(text[1:-1])
        return ConstantAggregate(
            type,
            [known.get(piece) or self._element(type.element, piece, depth) for piece in pieces],
        )

    def _element(self, type: Type, text: str, depth: int) -> Value:
        prefix = f"{spell_type(type)} "
        value = text[len(prefix) :] if text.startswith(prefix) else ""
        if type.is_integer and _is_plain_integer(value):
            found: Value = ConstantInt(type, int(value))
        elif value.startswith("[") and value.endswith("]"):
            found = self._array(type, value, depth + 1)
        else:
            self._reader.tokens, tree = _parsed(f"!0 = !{{{text}}}")
            may_be_too_deep = depth + sum(map(text.count, "([{<")) > MAX_NESTING
            if may_be_too_deep or len(tree[-1]) != 2 or tree[-1][1][0] != "typed":
                raise NotOneStatement
            found = self._reader.typed_constant(tree[-1][1])
        self._elements[text] = found
        return found


def _parsed(text: str) -> Statement:
    return parse_shape(*split_names(text))[0]


def _array_initializer(text: str) -> tuple[int, int]:
    """Where a string or an array seems to start and end, or zeros if there is neither."""
    starts = [at for at in (text.find("] ["), text.find('] c"')) if at >= 0]
    found = _ARRAY_INITIALIZER.fullmatch(text, min(starts)) if starts else None
    return found.span(1) if found else (0, 0)


def _is_plain_integer(text: str) -> bool:
    digits = text.removeprefix("-")
    return digits.isdigit() and digits.isascii() and len(digits) <= _LONGEST_PLAIN_INTEGER
