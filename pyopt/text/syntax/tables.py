"""The grammar's LALR tables: built by Lark once, then kept in the user's cache folder.

Importing Lark takes longer than all the rest of a small run. So its tables are converted to plain
data, which `parser.py` runs, and an ordinary run neither imports Lark nor unpickles anything.

The cache is keyed by the grammar, by the format of the data and by Python's version. Lark's version
is not part of the key: nothing in the data refers to Lark, so tables that one version built stay
right under another, and learning the version would mean importing it.
"""

import marshal
import os
import re
import sys
import zlib
from typing import Any, NamedTuple

# Raise this whenever `build_tables` changes what it makes.
_FORMAT = 3
# Stands for any token, in a state that can only reduce by one rule.
ANY = ""
_GRAMMAR = os.path.join(os.path.dirname(__file__), "grammar.lark")

# How to reduce by a rule. This is a plain tuple so that `marshal` can store it. Its fields are:
#   1. the symbol that the rule makes;
#   2. the name of its tree, or "" if it makes a list that is spliced into its parent;
#   3. how many symbols it takes off the stack;
#   4. the stack positions of the children to keep, counted from the top. A lone child is given
#      without a tuple, and if the tree has no name, that child stands for it;
#   5. those of the positions that hold lists to splice.
Rule = tuple[str, str, int, Any, tuple[int, ...]]


class Tables(NamedTuple):
    """The LALR automaton, as plain data that can be cached."""

    # For each state and symbol: the next state, or the complement (~) of a rule to reduce by.
    actions: list[dict[str, int]]
    start: int
    rules: list[Rule]
    # The terminal of each keyword and punctuation mark.
    fixed: dict[str, str]
    # The other terminals, in the order to try them.
    patterns: dict[str, str]


def load_tables() -> Tables:
    with open(_GRAMMAR, "rb") as file:
        grammar = file.read()
    name = f"grammar-{_FORMAT}-{zlib.crc32(grammar):08x}-{len(grammar)}"
    path = os.path.join(_cache_folder(), f"{name}.{sys.implementation.cache_tag}")
    tables = _read_cache(path)
    if tables is None:
        tables = build_tables(grammar.decode())
        _write_cache(path, tables)
    return tables


def _cache_folder() -> str:
    if os.environ.get("PYOPT_CACHE_DIR"):
        return os.environ["PYOPT_CACHE_DIR"]
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "pyopt")


def _read_cache(path: str) -> Tables | None:
    try:
        with open(path, "rb") as file:
            checksum, data = file.read(4), file.read()
        if data and int.from_bytes(checksum, "big") == zlib.crc32(data):
            return Tables(*marshal.loads(data))
    except (OSError, ValueError, EOFError, TypeError):
        pass
    return None


def _write_cache(path: str, tables: Tables) -> None:
    import contextlib
    import tempfile

    if not os.path.isabs(path) and not os.environ.get("PYOPT_CACHE_DIR"):
        return  # There is no home folder.
    data = marshal.dumps(tuple(tables))
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path))
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(zlib.crc32(data).to_bytes(4, "big") + data)
            os.replace(temporary, path)
        except BaseException:
            os.unlink(temporary)
            raise


def build_tables(grammar: str) -> Tables:
    import lark
    from lark.parsers.lalr_analysis import Shift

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
    for state, row in enumerate(actions):
        action = min(row.values(), default=0)
        is_forced = action < 0 and action == max(row.values())
        if is_forced and parser.rules[~action].origin.name != "start":
            actions[state] = {ANY: action}
    fixed, patterns = {}, {}
    for terminal in sorted(parser.terminals, key=lambda terminal: -terminal.priority):
        name, pattern = sys.intern(str.__str__(terminal.name)), terminal.pattern
        if pattern.type == "str":
            fixed[str.__str__(pattern.value)] = name
        elif re.fullmatch(r"\(\?:[\w|]+\)", pattern.value):
            fixed.update(dict.fromkeys(pattern.value[3:-1].split("|"), name))
        else:
            patterns[name] = str.__str__(pattern.to_regexp())
    rules = [_describe(rule) for rule in parser.rules]
    return Tables(actions, table.start_states["start"], rules, fixed, patterns)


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
