"""The versions of one function's text, and how each differs from the one before."""

from __future__ import annotations

import re
from typing import Any

from pyopt.cli.output.line_diff import changes
from pyopt.ir import VOID, Function, Value

# A string, which is passed over, or the number of a value or of a label.
_NUMBER = re.compile(r'"[^"]*"|(%|^(?=\d+:$))(\d{1,9})\b', re.MULTILINE)
_LONGEST_LINE = 2000


class History:
    """A pass renumbers the unnamed values, which would make every line differ.

    So in these lines `%#7` is the value with the lasting identity 7, whatever its number. Each
    version lists the identities in the order of their numbers.
    """

    def __init__(self, name: str, line_table: dict[str, int]) -> None:
        self.names = [name]
        self.versions: list[dict[str, Any]] = []
        self.messages: list[dict[str, str]] = []
        # Of the function, when it was last recorded.
        self.revision = -1
        self._line_table = line_table
        self._identities: dict[Value, int] = {}
        self._lines: list[str] = []

    def record_function(self, function: Function, pass_name: str) -> None:
        self.revision = function.revision
        if function.is_erased:
            self.record("", pass_name)
            return
        if function.name and function.name not in self.names:
            self.names.append(function.name)
        values: list[Value] = [*function.arguments]
        for block in function.blocks:
            values += [block, *block.instructions]
        known = self._identities
        order = [
            known.setdefault(v, len(known)) for v in values if not v.name and v.type is not VOID
        ]

        def identify(match: re.Match[str]) -> str:
            is_value = match[2] is not None and int(match[2]) < len(order)
            return f"{match[1]}#{order[int(match[2])]}" if is_value else match[0]

        text = str(function)
        self.record(_NUMBER.sub(identify, text) if order else text, pass_name, order)

    def record(self, text: str, pass_name: str, order: list[int] | None = None) -> None:
        """Add a version if the text has changed. The input's has the pass name ""."""
        lines = text.split("\n") if text else []
        if lines == self._lines:
            return
        table = self._line_table
        self.versions.append(
            {
                "pass": pass_name,
                "lines": [table.setdefault(_shortened(line), len(table)) for line in lines],
                "order": order or [],
                "changes": changes(list(map(_key, self._lines)), list(map(_key, lines))),
            }
        )
        self._lines = lines


def _key(line: str) -> str:
    """Two definitions of one value are shown side by side, however much they differ."""
    return line.partition(" = ")[0] if line.startswith(("  %", "@")) else line


def _shortened(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    from zlib import crc32

    # The checksum makes a change show even if it is in the part that is left out.
    checksum = crc32(line.encode("utf-8", "replace"))
    return f"{line[:_LONGEST_LINE]} ... ({len(line)} characters, checksum {checksum:08x})"
