"""Reads the remarks that `opt -pass-remarks-output` writes, in the one layout that it uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyopt.diagnostics import Location

_DOCUMENT = re.compile(r"^--- !(\w+)\n(.*?)^\.\.\.$", re.MULTILINE | re.DOTALL)
_QUOTED = r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*\""""
_FIELD = re.compile(r"^(\w+): +(.*)", re.MULTILINE)
_PLACE = re.compile(
    rf"^DebugLoc: +\{{ File: ({_QUOTED}|.*?),\s+Line: (\d+),\s+Column: (\d+)", re.MULTILINE
)
# The message is the values of the arguments, joined. A value of several lines is indented.
_ARGUMENT = re.compile(rf"^  - [^:\n]+: +({_QUOTED}|\|.*(?:\n {{6}}.*)*|.*)", re.MULTILINE)
_KINDS = {"Passed": "passed", "Missed": "missed", "Failure": "missed"}


class LLVMRemark(NamedTuple):
    """`kind` is "passed", "missed" or "analysis", and `name` is LLVM's word for this remark."""

    kind: str
    pass_name: str
    name: str
    function: str
    location: Location | None
    message: str


def read_remarks(text: str) -> Iterator[LLVMRemark]:
    for tag, body in _DOCUMENT.findall(text):
        fields = {key: _scalar(value) for key, value in _FIELD.findall(body)}
        place = _PLACE.search(body)
        yield LLVMRemark(
            _KINDS.get(tag, "analysis"),
            fields.get("Pass", ""),
            fields.get("Name", ""),
            fields.get("Function", ""),
            Location(_scalar(place[1]), int(place[2]), int(place[3])) if place else None,
            "".join(map(_scalar, _ARGUMENT.findall(body))),
        )


def _scalar(text: str) -> str:
    if text.startswith("'"):
        return text[1:-1].replace("''", "'")
    if text.startswith('"'):
        return re.sub(r"\\(.)", lambda escape: {"n": "\n"}.get(escape[1], escape[1]), text[1:-1])
    if text.startswith("|"):
        return "\n".join(line.strip() for line in text.split("\n")[1:])
    return text
