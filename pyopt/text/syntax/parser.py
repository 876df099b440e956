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

from pyopt.diagnostics import did_you_mean, shorten
from pyopt.ir.opcodes import OPCODES
from pyopt.text.syntax.tables import ANY, load_tables

Tree = tuple[Any, ...]

# Reading and printing recurse this deep, a few frames a level, within Python's usual stack.
MAX_NESTING = 128
_END, _BAD = "$END", "$BAD"
_CACHE_SIZE = 50_000

_actions, _start, _rules, _fixed, _patterns = load_tables()
del _patterns["SPACE"]
_COMMENT = _patterns.pop("COMMENT")
_PUNCTUATION = "|".join(re.escape(text) for text in _fixed if not text[0].isalpha())
# An empty group tells which pattern matched. It comes last, so that the regular expression engine
# can pass over a pattern by its first character. Bad text is one token with all that follows it.
_MARKED = "|".join(f"(?:{pattern})()" for pattern in _patterns.values())
_TOKEN = re.compile(rf"(?=[^\s\0])(?:{_MARKED}|{_PUNCTUATION}|[\s\S]+)", re.ASCII)
_KINDS = [_BAD, *_patterns]
_COMMENT_OR_STRING = rf'"[^"]*+"?|{_COMMENT}|/\*[\s\S]*'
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
    return _kind(match) if match and match.end() == len(text) else _BAD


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
            statements = _run([*kinds, _END], tokens)
        except _Stuck:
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
    kinds.append(_END)
    ends: list[int] = []
    try:
        _run(kinds, tokens, ends)
    except _Stuck as stuck:
        message, index = _explain(stuck, kinds, tokens)
        offset = starts[index] if index < len(starts) else starts[-1] + len(tokens[-1])
        raise ParseError(message, offset) from None
    pairs = zip([0, *ends], ends, strict=False)
    return [(starts[first], starts[end - 1] + len(tokens[end - 1])) for first, end in pairs]


class _Stuck(Exception):
    """The token at `index` cannot come next. `states` is None if it is nested too deep."""

    def __init__(self, index: int, states: list[int] | None) -> None:
        self.index, self.states = index, states


def _run(kinds: list[str], tokens: list[str], ends: list[int] | None = None) -> list[Tree]:
    """The trees of all statements; or, given `ends`, only the token index at which each ends."""
    actions, rules = _actions, _rules
    states, row = [_start], _actions[_start]
    values: list[Any] = []
    statements: list[Tree] = []
    depth = 0
    value: Any
    for index, kind in enumerate(kinds):
        while True:
            action = row.get(kind)
            if action is None and (action := row.get(ANY)) is None:
                # Keywords are soft.
                if kind in (_END, _BAD, "WORD") or not _is_keyword(tokens[index]):
                    raise _Stuck(index, states)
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
            if made == "statement":
                depth = 0
                if ends is None:
                    statements.append(value[1])
                else:
                    ends.append(index)
                value = None
            elif made == "start":
                return statements
            if count == 1:
                values[-1] = value
                states[-1] = action = actions[states[-2]][made]
            else:
                if count:
                    del values[-count:], states[-count:]
                action = actions[states[-1]][made]
                values.append(value)
                states.append(action)
            row = actions[action]
        # Shift the token.
        if kind in _BRACKETS:
            depth += _BRACKETS[kind]
            if depth > MAX_NESTING:
                raise _Stuck(index, None)
        row = actions[action]
        states.append(action)
        values.append(index)
    return statements


def _is_keyword(token: str) -> bool:
    return token in _fixed and token[0].isalpha()


_BRACKETS = {_fixed[mark]: 1 if mark in "([{<" else -1 for mark in "([{<)]}>"}


def _accepts(states: list[int], kind: str) -> bool:
    """Whether a token of this kind could be shifted next, after any reductions."""
    states = states.copy()
    while (action := _actions[states[-1]].get(kind, _actions[states[-1]].get(ANY))) is not None:
        if action >= 0 or _rules[~action][0] == "start":
            return True
        made, _, count, _, _ = _rules[~action]
        del states[len(states) - count :]
        states.append(_actions[states[-1]][made])
    return False


# A terminal that can start each thing that the user may have left out.
_EXPECTATIONS = {
    "RET": "an instruction",
    "BOOLEAN": "a value",
    "INTEGER_TYPE": "a type",
    "METADATA_ID": "metadata",
}
_TOKEN_NAMES = {
    "INTEGER": "an integer",
    "STRING": "a string",
    "GLOBAL": "a global name",
    "LOCAL": "a local name",
    "COMDAT_NAME": "a comdat name",
    "GROUP_ID": "an attribute group number",
    "ORDERING": "a memory ordering",
}


def _explain(stuck: _Stuck, kinds: list[str], tokens: list[str]) -> tuple[str, int]:
    """A message, and the index of the token to point at."""
    index, states = stuck.index, stuck.states
    if states is None:
        return f"brackets are nested more than {MAX_NESTING} deep", index
    token = tokens[index] if index < len(tokens) else ""
    if kinds[index] == _BAD:
        if token.startswith(('"', '%"', '@"', '$"')):
            return "this string has no closing quote", index
        if token.startswith("/*"):
            return "this comment has no closing '*/'", index
        return f"unexpected character {token[0]!a}", index
    found = f"'{shorten(token, 40)}'" if token else "the end of the file"
    accepted = [kind for kind in _actions[states[-1]] if kind.isupper() and _accepts(states, kind)]
    if "DEFINE" in accepted:
        # The statement could have ended here. If it ended in a word, that may be a bad opcode.
        ended_in_word = index > 0 and kinds[index - 1] == "WORD" and kinds[index] != "WORD"
        at = index - 1 if ended_in_word else index
        hint = did_you_mean(tokens[at], [*OPCODES, "define", "declare"])
        if hint and kinds[at] == "WORD":
            return f"unknown keyword '{shorten(tokens[at], 40)}'{hint}", at
        return f"expected an instruction or a top-level entity, found {found}", index
    wanted = [text for kind, text in _EXPECTATIONS.items() if kind in accepted][:1]
    if not wanted:
        marks = [f"'{text}'" for text, kind in _fixed.items() if kind in accepted]
        wanted = [text for kind, text in _TOKEN_NAMES.items() if kind in accepted] + marks
    hint = did_you_mean(token, [text for text, kind in _fixed.items() if kind in accepted])
    if not wanted or len(wanted) > 6:
        return f"unexpected {found}{hint}" if token else "unexpected end of the file", index
    return f"expected {' or '.join(wanted)}, found {found}{hint}", index
