"""Turns output into patterns that LLVM's FileCheck and PyPI's filecheck both read alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_NAME = r'(?:[-\w$.]+|"[^"]*")'
DEFINE = re.compile(rf'(\s*define\b(?:[^@"]++|"[^"]*+")*@({_NAME})\s*\()(.*)', re.ASCII)
_TYPE = re.compile(rf"^%({_NAME}) = type\b", re.ASCII | re.MULTILINE)
# A label, a local name, a string to pass over, or a blockaddress, whose block is not local.
_TOKEN = re.compile(rf'^({_NAME})(?=: *$)|%({_NAME})|"[^"]*"|blockaddress\([^)]*\)', re.ASCII)
# What a check cannot hold literally: the syntax of FileCheck or lit, a folder (which run_lines.py
# has marked with a NUL), a line number, or a byte that is not text.
_SPECIAL = re.compile(
    r"\[(?=\[|$)|\{(?=\{)|(?<=[A-Z]):|(?<=END)\.|\0|(?<=\.ll:)\d+|[\udc80-\udcff]+"
)
_LIT_KEYWORDS = ("RUN", "COM", "XFAIL", "REQUIRES", "UNSUPPORTED", "DEFINE", "ALLOW_RETRIES")


class Section(NamedTuple):
    """The checks for one function, or with no name for the output between functions."""

    function: str | None
    # Each is a directive's suffix and its pattern, such as "-NEXT:    ret void".
    checks: tuple[str, ...]


def sections(output: str, prefixes: Iterable[str]) -> Iterator[Section]:
    types, reserved = set(_TYPE.findall(output)), (*_LIT_KEYWORDS, *prefixes)
    lines = output.replace("\r\n", "\n").split("\n")
    start = 0
    header: re.Match[str] | None = None
    for index, line in enumerate(lines):
        if header is None and (header := DEFINE.match(line)):
            yield from _plain(lines[start:index])
            start = index
        elif header is not None and line == "}":
            variables = _Variables(types, reserved)
            yield Section(
                header[2], tuple(_function(header, lines[start + 1 : index + 1], variables))
            )
            header, start = None, index + 1
    yield from _plain(lines[start:])


def _plain(lines: list[str]) -> Iterator[Section]:
    if checks := tuple(_in_sequence(map(_literal, lines), follows=False)):
        yield Section(None, checks)


def _function(header: re.Match[str], body: list[str], variables: _Variables) -> Iterator[str]:
    # A label cannot hold variables, so the parameters have a line of their own.
    rest = variables.pattern(header[3])
    if variables.any:
        yield f"-LABEL: {_literal(header[1].strip())}"
        yield f"-SAME: {rest}"
    else:
        yield f"-LABEL: {_literal(header[0].strip())}"
    # `opt` adds comments such as `; preds = %a`.
    code = (re.sub(r'^((?:[^";]++|"[^"]*+")*);.*', r"\1 ", line) for line in body)
    yield from _in_sequence(map(variables.pattern, code), follows=True)


def _in_sequence(patterns: Iterable[str], follows: bool) -> Iterator[str]:
    for pattern in patterns:
        if pattern.strip():
            # Without `{{$}}`, a check for `ret i32 1` would match `ret i32 16` too.
            is_open = pattern == "}" or pattern.endswith(("{", "]]:")) or pattern[-1].isspace()
            end = "" if is_open else "{{$}}"
            yield f"{'-NEXT:' if follows else ':     '}  {pattern.rstrip()}{end}"
        follows = bool(pattern.strip())


def _literal(text: str) -> str:
    return _SPECIAL.sub(_stand_in, text)


def _stand_in(match: re.Match[str]) -> str:
    found = match[0]
    if found in "[{:.":
        return {"[": r"{{\[}}", "{": "{{[{]}}", ":": "{{:}}", ".": "{{[.]}}"}[found]
    return "{{[0-9]+}}" if found.isdigit() else "{{.*}}"


class _Variables:
    """The FileCheck variables that stand for one function's names."""

    def __init__(self, types: set[str], reserved: tuple[str, ...]) -> None:
        self._types, self._reserved = types, reserved
        # Each name's variable, and whether that includes the `%`, as it does except for a block.
        self._known: dict[str, tuple[str, bool]] = {}
        self._uses: dict[str, int] = {}

    @property
    def any(self) -> bool:
        return bool(self._known)

    def pattern(self, line: str) -> str:
        parts, at = [], 0
        for token in _TOKEN.finditer(line):
            name = token[1] or token[2]
            if name is not None and name not in self._types:
                before = line[at : token.start()]
                # The second half of a phi's pair is a block too.
                is_pair = before.endswith(", ") and line.startswith(" ]", token.end())
                is_block = token[1] is not None or before.endswith("label ") or is_pair
                parts += [_literal(before), self._mention(name, is_block, token[2] is not None)]
                at = token.end()
        # PyPI's filecheck would let an unanchored label capture nothing.
        anchor = "{{^}}" if line.rstrip().endswith(":") else ""
        return "".join([anchor, *parts, _literal(line[at:])])

    def _mention(self, name: str, is_block: bool, has_sigil: bool) -> str:
        is_new = name not in self._known
        if is_new:
            self._known[name] = self._fresh(name, is_block), not is_block
        variable, holds_sigil = self._known[name]
        if is_new:
            variable += ":%.*" if holds_sigil else ":.*"
        sigil = "%" if has_sigil and not holds_sigil else ""
        return f"{sigil}[[{variable}]]"

    def _fresh(self, name: str, is_block: bool) -> str:
        stem = re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")
        if not stem[:1].isalpha():
            stem = ("BB" if is_block else "TMP") + stem
        if stem.endswith(self._reserved):
            stem += "_"
        variable = stem
        while variable in self._uses:
            self._uses[stem] += 1
            variable = f"{stem}_{self._uses[stem]}"
        self._uses[variable] = 1
        return variable
