"""The grammar's LALR tables: built by Lark once, then kept in the user's cache folder.

Importing Lark takes longer than all the rest of a small run. So its tables are converted to plain
data, which `parser.py` runs, and an ordinary run neither imports Lark nor unpickles anything.

The cache is keyed by the grammar, by the format of the data and by Python's version. Lark's version
is not part of the key: nothing in the data refers to Lark, so tables that one version built stay
right under another, and learning the version would mean importing it.
"""

import marshal
import os
import sys
import zlib
from typing import Any, NamedTuple

# Raise this whenever `from_lark.py` changes what it makes.
_FORMAT = 4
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
    # For a state that can only reduce by one rule, that action in place of a row; otherwise 0.
    forced: list[int]
    start: int
    rules: list[Rule]
    # The terminal of each keyword and punctuation mark.
    fixed: dict[str, str]
    # A regular expression for one token. The number of the group that matches last is the token's
    # place in `terminals`, counted from 1. Bad text is one token with all that follows it.
    token: str
    terminals: list[str]
    comment: str


def load_tables() -> Tables:
    with open(_GRAMMAR, "rb") as file:
        grammar = file.read()
    name = f"grammar-{_FORMAT}-{zlib.crc32(grammar):08x}-{len(grammar)}"
    path = os.path.join(_cache_folder(), f"{name}.{sys.implementation.cache_tag}")
    tables = _read_cache(path)
    if tables is None:
        from pyopt.text.syntax.from_lark import build_tables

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
