"""Parses each shape of statement once, rather than each statement.

The *shape* of a statement is its text with every name and string replaced by a *hole*:

    %sum = add i32 %a, %b, !dbg !7      has the shape      _ = add i32 _, _, !dbg _

Real IR has few shapes. The first statement of a shape is parsed and type-checked into a *template*,
which says what the statement is and where each hole's name goes. Every later one costs a lookup.

Some names are part of what a statement is: a string, the name of a type, or a global inside a
constant. Their holes are *fixed*, and each set of names in them gets a template of its own.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from operator import itemgetter
from typing import Generic, TypeVar

from pyopt.text.syntax.parser import NotOneStatement, Statement, parse_tokens, tokenize

# Valid text has this character only in strings and comments, which are not part of a shape.
HOLE = "\x02"

_NUMBER, _WORD, _STRING = "[0-9]{1,10}+", "[-a-zA-Z0-9_$.]++", '"[^"]*+"'
# The regular expression engine searches fastest if each alternative starts with one character.
_NAME = re.compile(
    f"(%{_NUMBER}|!{_NUMBER}|%{_WORD}|@{_NUMBER}|@{_WORD}|%{_STRING}|@{_STRING}|{_STRING})"
)
# Only a token with one of these characters can have a space in it, as `, !dbg` and `$name =` do.
_MAY_SPAN_WORDS = re.compile('[!$^"%@]')
_USED = {"%": "LOCAL", "@": "GLOBAL", "!": "METADATA_ID", '"': "STRING"}


def split_names(text: str) -> tuple[str, list[str]]:
    """The shape of a text without comments, and the names that fill its holes."""
    parts = _NAME.split(text)
    shape, names = HOLE.join(parts[::2]), parts[1::2]
    if HOLE in text and shape.count(HOLE) != len(names):
        raise NotOneStatement
    return shape, names


class Shaped:
    """The base class of templates: what the statements of one shape have in common."""

    __slots__ = ("fixed", "parts", "width")
    # How many holes there are, and which of them are fixed.
    width: int
    fixed: list[int]
    # If this was composed, and its text joins the parts just as the printer would, the parsed
    # templates that it consists of. It then prints as written exactly if all of those do.
    parts: tuple[object, ...]

    def spelling_parts(self) -> tuple[object, ...]:
        return self.parts or (self,)


class Holes:
    """The holes of one statement, while its template is being made."""

    __slots__ = ("numbers", "variable", "width")

    def __init__(self, width: int) -> None:
        self.width = width
        # The hole of each token that is a name.
        self.numbers: dict[int, int] = {}
        # The holes that are not fixed. A hole that is never taken is fixed.
        self.variable: set[int] = set()

    def take(self, token: int, fixed: bool = False) -> int:
        """The hole of the token at this index. Unless `fixed`, any name may fill it."""
        hole = self.numbers[token]
        if not fixed:
            self.variable.add(hole)
        return hole

    def describe(self, template: Shaped) -> None:
        """Tell a finished template which holes it has."""
        template.width = self.width
        is_simple = len(self.variable) == self.width
        template.fixed = [] if is_simple else sorted({*range(self.width)} - self.variable)


T = TypeVar("T", bound=Shaped)
_Getter = Callable[[list[str]], object]


class Shapes(Generic[T]):
    """A table of templates by shape. Each is made when it is first needed.

    A shape does not show whether a hole held `%x`, `@x`, `!1` or a string, so whoever fills a hole
    must refuse a name of the wrong kind. That may refuse a valid statement, which is harmless when
    reading by lines, since the file is then read again. With `by_grammar` an error is final, so
    the kinds of the names become part of the key.
    """

    def __init__(self, make_template: Callable[[str, list[str]], T], by_grammar: bool) -> None:
        self._make_template, self._by_grammar = make_template, by_grammar
        # The shapes that have no fixed hole.
        self.simple: dict[str, T] = {}
        # For each other shape: its first template, a function that picks the names in its fixed
        # holes, and its templates by those names.
        self._families: dict[str, tuple[T, _Getter, dict[object, T]]] = {}

    def template(self, shape: str, names: list[str], at: int = 0) -> T:
        """The template of a statement whose names start at `names[at]`."""
        key = shape
        if self._by_grammar:
            key += "".join([name[0] for name in names[at : at + shape.count(HOLE)]])
        family = self._families.get(key)
        if family is None:
            return self.simple.get(key) or self._first(key, shape, names, at)
        first, fixed_names, templates = family
        own = names[at : at + first.width]
        template = templates.get(fixed_names(own))
        if template is None:
            template = self._make_template(shape, own)
            if template.fixed == first.fixed:
                templates[fixed_names(own)] = template
        return template

    def first_of_family(self, shape: str) -> T | None:
        """The first template that was made for a shape with fixed holes, if there is one."""
        family = self._families.get(shape)
        return family[0] if family else None

    def _first(self, key: str, shape: str, names: list[str], at: int) -> T:
        own = names[at : at + shape.count(HOLE)]
        template = self._make_template(shape, own)
        if template.fixed:
            fixed_names = itemgetter(*template.fixed)
            self._families[key] = template, fixed_names, {fixed_names(own): template}
        else:
            self.simple[key] = template
        return template


def parse_shape(shape: str, names: list[str]) -> tuple[Statement, Holes]:
    """The statement that has this shape and these names."""
    tokens: list[str] = []
    kinds: list[str] = []
    holes = Holes(len(names))
    text, *following = shape.split(HOLE)
    for hole, name in enumerate(names):
        if name[0] == '"' and (text[-1:] == "$" or following[hole][:1] == ":"):
            # The string is part of a comdat's name or of a label.
            text += name + following[hole]
            continue
        _add_tokens(text, tokens, kinds)
        holes.numbers[len(tokens)] = hole
        tokens.append(name)
        kinds.append(_USED[name[0]])
        text = following[hole]
    _add_tokens(text, tokens, kinds)
    return parse_tokens(tokens, kinds), holes


def _tokenize_by_word(text: str) -> tuple[list[str], list[str]]:
    """The same as `tokenize`, but faster, since most words have been seen before."""
    if _MAY_SPAN_WORDS.search(text):
        return tokenize(text)
    tokens, kinds = [], []
    for word_tokens, word_kinds in map(_tokenize_word, text.split(" ")):
        tokens += word_tokens
        kinds += word_kinds
    return tokens, kinds


_tokenize_word = functools.lru_cache(maxsize=20_000)(tokenize)
# The text between two names repeats far more often than a whole shape does.
_tokenize_between = functools.lru_cache(maxsize=20_000)(_tokenize_by_word)


def _add_tokens(text: str, tokens: list[str], kinds: list[str]) -> None:
    """Add the tokens between two holes. An `=` joins the name before it, as in the lexer."""
    more_tokens, more_kinds = (
        _tokenize_between(text) if len(text) < 200 else _tokenize_by_word(text)
    )
    if tokens and more_tokens and more_tokens[0] == "=" and kinds[-1] != "STRING":
        tokens[-1] += " ="
        kinds[-1] += "_DEFINITION"
        more_tokens, more_kinds = more_tokens[1:], more_kinds[1:]
    tokens += more_tokens
    kinds += more_kinds
