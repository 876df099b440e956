"""The lexer, and a shift-reduce driver for the LALR tables that Lark builds from the grammar.

The driver makes the same trees as Lark's own parser, which `test_tables.py` checks. A tree is a
tuple of a rule's name and its children. A leaf is the index of a token rather than its text, so all
statements with the same kinds of token share one tree:

    ret i32 %x      ("instruction", 0, ("typed", ("integer_type", 1), ("local", 2)))

Keywords are soft: where the tables have no action for a keyword, it is tried again as a WORD.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyopt.text.syntax.tables import load_tables

Tree = tuple[Any, ...]

# Reading and printing recurse this deep, a few frames a level, within Python's usual stack.
MAX_NESTING = 128
END, BAD = "$END", "$BAD"
_CACHE_SIZE = 50_000

TABLES = load_tables()
_fixed = TABLES.fixed
_TOKEN = re.compile(TABLES.token, re.ASCII)
_KINDS = [BAD, *TABLES.terminals]
_COMMENT_OR_STRING = rf'"[^"]*+"?|{TABLES.comment}|/\*[\s\S]*'
_trees: dict[tuple[str, ...], Tree] = {}


class ParseError(Exception):
    """Text that the grammar rejects, at an offset into it."""

    def __init__(self, message: str, offset: int) -> None:
        self.message, self.offset = message, offset


class NotOneStatement(Exception):
    """A piece of text is not exactly one whole statement."""


class Statement(NamedTuple):
    """A parsed statement. The leaves of `tree` are indices into `tokens`."""

    tokens: list[str]
    tree: Tree


def blank_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that offsets still hold."""
    if ";" not in text and "/*" not in text:
        return text
    return re.sub(_COMMENT_OR_STRING, _blanked, text)


def _blanked(match: re.Match[str]) -> str:
    text = match[0]
    is_open_comment = text[0] == "/" and not text.endswith("*/", 2)
    return text if text[0] == '"' or is_open_comment else " " * len(text)


def scan(text: str) -> Iterator[re.Match[str]]:
    """The tokens of a text without comments."""
    return _TOKEN.finditer(text)


def _kind(match: re.Match[str]) -> str:
    return _fixed.get(match[0]) or _KINDS[match.lastindex or 0]


def token_kind(text: str) -> str:
    """The terminal that `text` is, if it is exactly one token."""
    match = _TOKEN.match(text)
    return _kind(match) if match and match.end() == len(text) else BAD


def tokenize(text: str) -> tuple[list[str], list[str]]:
    """The tokens of a text without comments, and the terminal that each one is."""
    tokens, kinds, fixed = [], [], _fixed.get
    for match in _TOKEN.finditer(text):
        token = match[0]
        tokens.append(token)
        kinds.append(fixed(token) or _KINDS[match.lastindex or 0])
    return tokens, kinds


def parse_statement(text: str) -> Statement:
    """The one statement in a text without comments."""
    return parse_tokens(*tokenize(text))


def parse_tokens(tokens: list[str], terminals: list[str]) -> Statement:
    kinds = tuple(terminals)
    tree = _trees.get(kinds)
    if tree is None:
        try:
            statements = _run([*kinds, END], tokens)
        except Stuck:
            raise NotOneStatement from None
        if len(statements) != 1:
            raise NotOneStatement
        tree = statements[0]
        if len(kinds) < 200 and len(_trees) < _CACHE_SIZE:
            _trees[kinds] = tree
    return Statement(tokens, tree)


def statement_spans(text: str) -> list[tuple[int, int]]:
    """Where each statement of a text without comments starts and ends, whatever the layout."""
    tokens, kinds, starts = [], [], []
    for match in _TOKEN.finditer(text):
        tokens.append(match[0])
        kinds.append(_kind(match))
        starts.append(match.start())
    kinds.append(END)
    ends: list[int] = []
    try:
        _run(kinds, tokens, ends)
    except Stuck as stuck:
        from pyopt.text.syntax.mistakes import explain

        message, index = explain(stuck, kinds, tokens)
        offset = starts[index] if index < len(starts) else starts[-1] + len(tokens[-1])
        raise ParseError(message, offset) from None
    pairs = zip([0, *ends], ends, strict=False)
    return [(starts[first], starts[end - 1] + len(tokens[end - 1])) for first, end in pairs]


class Stuck(Exception):
    """The token at `index` cannot come next. `states` is None if it is nested too deep."""

    def __init__(self, index: int, states: list[int] | None) -> None:
        self.index, self.states = index, states


def _run(kinds: list[str], tokens: list[str], ends: list[int] | None = None) -> list[Tree]:
    """The trees of all statements; or, given `ends`, only the token index at which each ends."""
    actions, forced, rules, state = TABLES.actions, TABLES.forced, TABLES.rules, TABLES.start
    states = [state]
    values: list[Any] = []
    statements: list[Tree] = []
    depth = 0
    value: Any
    for index, kind in enumerate(kinds):
        while True:
            action = forced[state] or actions[state].get(kind)
            if action is None:
                # Keywords are soft.
                if kind in (END, BAD, "WORD") or not _is_keyword(tokens[index]):
                    raise Stuck(index, states)
                kind = "WORD"
                continue
            if action >= 0:
                break
            # Reduce: build the rule's tree from the top of the stack. See `tables.Rule`.
            made, name, count, kept, spliced = rules[~action]
            if kept.__class__ is int:
                value = values[kept]
                if name:
                    value = name, value
            else:
                value = [name] if name else []
                for position in kept:
                    if position not in spliced:
                        value.append(values[position])
                    elif value:
                        value += values[position]
                    else:
                        value = values[position]
                if name:
                    value = tuple(value)
            if made in _OUTERMOST:
                if made == "start":
                    return statements
                if ends is None:
                    statements.append(value[1])
                else:
                    ends.append(index)
                value, depth = None, 0
            if count == 1:
                values[-1] = value
                states[-1] = state = actions[states[-2]][made]
            else:
                if count:
                    del values[-count:], states[-count:]
                state = actions[states[-1]][made]
                values.append(value)
                states.append(state)
        # Shift the token.
        if kind in _BRACKETS:
            depth += _BRACKETS[kind]
            if depth > MAX_NESTING:
                raise Stuck(index, None)
        state = action
        states.append(state)
        values.append(index)
    return statements


def _is_keyword(token: str) -> bool:
    return token in _fixed and token[0].isalpha()


_OUTERMOST = frozenset(("statement", "start"))
_BRACKETS = {_fixed[mark]: 1 if mark in "([{<" else -1 for mark in "([{<)]}>"}
