"""Has Lark compile the grammar, and converts what it makes to the plain data of `tables.py`."""

import re
import sys
from typing import Any

import lark
from lark.parsers.lalr_analysis import Shift

from pyopt.text.syntax.tables import Rule, Tables

# What makes a name the definition of that name.
_EQUALS = r"\s*+="


def build_tables(grammar: str) -> Tables:
    parser: Any = lark.Lark(grammar, parser="lalr", lexer="basic", maybe_placeholders=False)
    table = parser.parser.parser.parser.parse_table
    numbers = {rule: number for number, rule in enumerate(parser.rules)}
    actions = [
        {
            sys.intern(str.__str__(symbol)): target if action is Shift else ~numbers[target]
            for symbol, (action, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    # Most states can only reduce by one rule. Listing all their tokens would triple the load time.
    forced = [0] * len(actions)
    no_row: dict[str, int] = {}
    for state, row in enumerate(actions):
        action = min(row.values(), default=0)
        is_forced = action < 0 and action == max(row.values())
        if is_forced and parser.rules[~action].origin.name != "start":
            actions[state], forced[state] = no_row, action
    fixed, patterns = {}, {}
    for terminal in sorted(parser.terminals, key=lambda terminal: -terminal.priority):
        name, pattern = sys.intern(str.__str__(terminal.name)), terminal.pattern
        if pattern.type == "str":
            fixed[str.__str__(pattern.value)] = name
        elif re.fullmatch(r"\(\?:[\w|]+\)", pattern.value):
            fixed.update(dict.fromkeys(pattern.value[3:-1].split("|"), name))
        else:
            patterns[name] = str.__str__(pattern.to_regexp())
    del patterns["SPACE"]
    comment = patterns.pop("COMMENT")
    token, terminals = _lexer(patterns, [text for text in fixed if not text[0].isalpha()])
    rules = [_describe(rule) for rule in parser.rules]
    start = table.start_states["start"]
    return Tables(actions, forced, start, rules, fixed, token, terminals, comment)


def _lexer(patterns: dict[str, str], punctuation: list[str]) -> tuple[str, list[str]]:
    """One regular expression for all tokens, and the terminal that each of its groups stands for.

    The groups are empty and come last, so that the engine can pass over a pattern by its first
    character. A name shares a pattern with its definition, since every run compiles this anew.
    """
    by_pattern = {pattern: name for name, pattern in patterns.items()}
    alternatives: list[str] = []
    terminals: list[str] = []
    for name, pattern in patterns.items():
        if definition := by_pattern.get(pattern + _EQUALS):
            alternatives.append(f"(?:{pattern})(?:{_EQUALS}()|())")
            terminals += definition, name
        elif not (pattern.endswith(_EQUALS) and pattern.removesuffix(_EQUALS) in by_pattern):
            alternatives.append(f"(?:{pattern})()")
            terminals.append(name)
    alternatives += map(re.escape, punctuation)
    return rf"(?=[^\s\0])(?:{'|'.join(alternatives)}|[\s\S]+)", terminals


def _describe(rule: Any) -> Rule:
    count, keeps_all = len(rule.expansion), rule.options.keep_all_tokens
    parts = list(enumerate(rule.expansion, -count))
    kept = tuple(at for at, s in parts if keeps_all or not (s.is_term and s.filter_out))
    spliced = tuple(at for at, s in parts if not s.is_term and s.name.startswith("_"))
    made = sys.intern(str.__str__(rule.origin.name))
    name = "" if made.startswith("_") else sys.intern(str.__str__(rule.alias or made))
    if len(kept) == 1 and bool(name) != bool(spliced):
        stands_alone = rule.options.expand1 and not rule.alias
        return made, "" if stands_alone else name, count, kept[0], ()
    return made, name, count, kept, spliced
