"""Parse once a shape: statements that differ only in their names share one template.

One split takes the names and strings out of a text and leaves its shape, with a hole for each.
Some of the holes turn out to matter to the template, such as a string, a type's name or a global
inside a constant. Those are *fixed*, and each set of names in them gets a template of its own.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from operator import itemgetter
from typing import Generic, TypeVar

from pyopt.text.syntax.parser import NotOneStatement, Statement, parse_tokens, tokenize

# Valid text has this character only in strings and comments.
HOLE = "\x02"

_NUMBER, _WORD, _STRING = "[0-9]{1,10}+", "[-a-zA-Z0-9_$.]++", '"[^"]*+"'
# Choices that each start with one character are the quickest to search.
_NAME = re.compile(
    f"(%{_NUMBER}|!{_NUMBER}|%{_WORD}|@{_NUMBER}|@{_WORD}|%{_STRING}|@{_STRING}|{_STRING})"
)
# The text between two names repeats far more often than a whole shape does.
_tokenize_between = functools.lru_cache(maxsize=20_000)(tokenize)
_USED = {"%": "LOCAL", "@": "GLOBAL", "!": "METADATA_ID", '"': "STRING"}


def split_names(text: str) -> tuple[str, list[str]]:
    """The shape of a text without comments, and the names that fill its holes."""
    parts = _NAME.split(text)
    shape, names = HOLE.join(parts[::2]), parts[1::2]
    if HOLE in text and shape.count(HOLE) != len(names):
        raise NotOneStatement
    return shape, names


class Shaped:
    """What the statements of one shape have in common."""

    __slots__ = ("fixed", "width")
    # How many holes there are, and which of them are fixed.
    width: int
    fixed: list[int]


class Holes:
    """The holes of one statement, while its template is being made."""

    __slots__ = ("numbers", "variable", "width")

    def __init__(self, width: int) -> None:
        self.width = width
        # The hole of each token that is a name.
        self.numbers: dict[int, int] = {}
        self.variable: set[int] = set()

    def take(self, token: int, fixed: bool = False) -> int:
        """The hole of a name that each statement supplies itself."""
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
    """Templates, each made when it is first needed.

    A shape does not tell a string from a name, so a template must refuse a name of the wrong
    kind. With `exact`, such statements never share a template, and the refusal is final.
    """

    def __init__(self, make_template: Callable[[str, list[str]], T], exact: bool) -> None:
        self._make_template, self._exact = make_template, exact
        # The shapes that have no fixed hole.
        self.simple: dict[str, T] = {}
        # The others: the first template, how to get the fixed names, and the templates by those.
        self._families: dict[str, tuple[T, _Getter, dict[object, T]]] = {}

    def template(self, shape: str, names: list[str], at: int = 0) -> T:
        """For a statement whose names start at `at`."""
        key = shape
        if self._exact:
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


def _add_tokens(text: str, tokens: list[str], kinds: list[str]) -> None:
    more_tokens, more_kinds = _tokenize_between(text) if len(text) < 200 else tokenize(text)
    if tokens and more_tokens and more_tokens[0] == "=" and kinds[-1] != "STRING":
        tokens[-1] += " ="
        kinds[-1] += "_DEFINITION"
        more_tokens, more_kinds = more_tokens[1:], more_kinds[1:]
    tokens += more_tokens
    kinds += more_kinds
