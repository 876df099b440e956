"""`-diff`: what `-i` would do to a file, in the form that `patch` takes."""

from __future__ import annotations

import os
import re

from pyopt.cli.output.line_diff import unified_hunks
from pyopt.cli.output.rendering import paint_diff

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def file_diff(name: str, old: str, new: str, colour: bool) -> bytes:
    if old == new:
        return b""
    label = os.fsencode(name).decode("utf-8", "surrogateescape")
    # A tab tells `patch` where a name with spaces ends.
    if " " in label:
        label += "\t"
    lines = [f"--- {label}\n", f"+++ {label}\n"]
    for line in unified_hunks(_LINE.findall(old), _LINE.findall(new)):
        lines += [line] if line.endswith("\n") else [f"{line}\n", "\\ No newline at end of file\n"]
    text = paint_diff([line.rstrip("\r\n") for line in lines], colour) if colour else "".join(lines)
    return text.encode("utf-8", "surrogateescape")
