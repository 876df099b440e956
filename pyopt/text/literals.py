"""The spelling of names, strings and integers, in both directions.

Text is `str`; a byte that is not UTF-8 is a lone surrogate, as `surrogateescape` makes it.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable

from pyopt.diagnostics import IRError

MAX_LITERAL_LENGTH = 100_000
# Python refuses to convert much longer decimal numbers in one step.
_DIGITS_AT_ONCE = 600

_BARE_NAME = re.compile(r"[-a-zA-Z._][-a-zA-Z0-9._]*")
_ESCAPE = rb"\\(\\|[0-9A-Fa-f]{2})"
_ESCAPED = [chr(b) if 32 <= b < 127 and b != 34 else f"\\{b:02X}" for b in range(256)]
_ESCAPED[ord("\\")] = "\\\\"


def _unescape(text: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    try:
        # Python's own escapes, if every backslash has two digits after it.
        return data.replace(b"\\", b"\\x").decode("unicode_escape").encode("latin-1")
    except UnicodeDecodeError:
        return re.sub(_ESCAPE, lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), data)


def read_bytes(token: str) -> bytes:
    return _unescape(token[1:-1])


def _read_text(text: str) -> str:
    return _unescape(text).decode("utf-8", "surrogateescape") if "\\" in text else text


def read_string(token: str) -> str:
    return _read_text(token[1:-1])


def spell_bytes(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_ESCAPED) + '"'


def spell_string(text: str) -> str:
    if text.isascii() and text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return spell_bytes(text.encode("utf-8", "surrogateescape"))


def defined_name(token: str) -> str:
    """`%x =` without its equals sign."""
    return token[:-1].rstrip()


def read_name(token: str) -> str | int:
    """The name, or the number, in `%x`, `@"a b"` or `%5`."""
    if token[1] == '"':
        return _read_text(token[2:-1])
    return int(token[1:]) if token[1].isdigit() else token[1:]


def read_label(token: str) -> str | int:
    if token[0] == '"':
        return _read_text(token[1:-2])
    return read_integer(token[:-1]) if token[:-1].isdigit() else token[:-1]


@functools.lru_cache(maxsize=10_000)
def spell_name(name: str | int) -> str:
    """A name or number without its sigil."""
    if isinstance(name, int):
        return str(name)
    if name.isidentifier() and name.isascii():
        return name
    return name if _BARE_NAME.fullmatch(name) else spell_string(name)


def read_metadata_name(token: str) -> str:
    """The name in `!name`, `, !name` or `!name =`."""
    return _read_text(token.partition("!")[2].rstrip("= \t\r\n"))


@functools.lru_cache(maxsize=1000)
def spell_metadata_name(name: str) -> str:
    if not _BARE_NAME.fullmatch(name):
        raw = name.encode("utf-8", "surrogateescape").decode("latin-1")
        name = re.sub(r"^[0-9]|[^-a-zA-Z0-9$._]", lambda m: f"\\{ord(m[0]):02X}", raw)
    return "!" + name


def read_integer(token: str) -> int:
    if token[0] in "us":
        value = int(token[3:], 16)
        # LLVM takes the highest set bit of s0x... as the sign.
        return value - (1 << value.bit_length()) if token[0] == "s" and value else value
    if len(token) <= _DIGITS_AT_ONCE:
        return int(token)
    if len(token) > MAX_LITERAL_LENGTH:
        raise IRError(f"a number may have at most {MAX_LITERAL_LENGTH} digits")
    if token[0] == "-":
        return -read_integer(token[1:])
    half = len(token) // 2
    scale: int = 10**half
    return read_integer(token[:-half]) * scale + read_integer(token[-half:])


def spell_integer(value: int) -> str:
    if value.bit_length() <= 3 * _DIGITS_AT_ONCE:
        return str(value)
    if value < 0:
        return "-" + spell_integer(-value)
    half = value.bit_length() * 3 // 20
    high, low = divmod(value, 10**half)
    return spell_integer(high) + spell_integer(low).zfill(half)


def join_tokens(tokens: Iterable[str]) -> str:
    """Tokens with LLVM's usual spacing inside attributes, summaries and metadata."""
    pieces, previous = [], "("
    for token in tokens:
        opens = previous in ("(", "[", "{", "!")
        follows_name = token == "(" and previous[-1] not in ":,"
        if not opens and not follows_name and token not in (",", ")", "]", "}"):
            pieces.append(" ")
        pieces.append(token)
        previous = token
    return "".join(pieces)
