"""The versions of one function's text, and how each differs from the one before."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from pyopt.cli.observers.html_report.graphs import Graphs
from pyopt.cli.output.line_diff import changes
from pyopt.ir import VOID, Block, Function, Value
from pyopt.text.literals import spell_name

# A string, which is passed over, or the number or identity of a value or of a label.
_NUMBER = re.compile(r'"[^"]*"|(%|^(?=#?\d+:$))#?(\d{1,9})\b', re.MULTILINE)
_NODE_OR_GROUP_NUMBER = re.compile(r"(?<=[ (][!#])\d+")
_LONGEST_LINE = 2000
_NUMBER_LENGTH = len("%123")


class History:
    """The versions of a function, in the form that the page takes.

    A pass renumbers the unnamed values, which would make every line differ. So each such value
    gets an identity that lasts, and in these lines `%#7` is the value with the identity 7,
    whatever its number. Each version lists the identities in the order of their numbers.
    """

    def __init__(self, name: str, line_table: dict[str, int], graphs: Graphs) -> None:
        self.names = [name]
        self.versions: list[dict[str, Any]] = []
        self.messages: list[dict[str, str]] = []
        # The function's revision when it was last recorded.
        self.revision = -1
        self._line_table, self._graphs = line_table, graphs
        self._identities: dict[Value, int] = {}
        self._identity_count = 0
        self._lines: list[str] = []
        self._blocks: list[Block] = []
        # Whether the body has ever been read anew, as it is after one of LLVM's passes.
        self._was_reread = False

    def record_function(self, function: Function, pass_name: str) -> None:
        self.revision = function.revision
        if function.is_erased:
            self.record("", pass_name)
            return
        if function.name and function.name not in self.names:
            self.names.append(function.name)
        text, unnamed = str(function), _unnamed_values(function)
        if self._blocks and set(self._blocks).isdisjoint(function.blocks):
            self._was_reread = True
            self._inherit_identities(text.split("\n"), unnamed, function.blocks.first)
        self._blocks = function.blocks[:]
        order = list(map(self._identity_of, unnamed))

        def identify(match: re.Match[str]) -> str:
            is_value = match[2] is not None and int(match[2]) < len(order)
            return f"{match[1]}#{order[int(match[2])]}" if is_value else match[0]

        if self.record(_NUMBER.sub(identify, text) if order else text, pass_name, order):
            self._add_graph(function)

    def record(self, text: str, pass_name: str, order: list[int] | None = None) -> bool:
        """Add a version if the text has changed, and tell if so. The input's pass name is ""."""
        lines = text.split("\n") if text else []
        if self._was_reread:
            lines = _with_earlier_node_numbers(lines, self._lines)
        if lines == self._lines:
            return False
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
        return True

    def _identity_of(self, value: Value) -> int:
        if value not in self._identities:
            self._identities[value] = self._identity_count
            self._identity_count += 1
        return self._identities[value]

    def _inherit_identities(
        self, lines: list[str], unnamed: list[Value], entry: Block | None
    ) -> None:
        """Give new objects the identities of the values that stood in the same places."""
        old_entry = self._identities.get(self._blocks[0])
        self._identities, taken = {}, set[int]()
        # No line names an unnamed entry block.
        if old_entry is not None and entry is not None:
            self._identities[entry] = old_entry
            taken.add(old_entry)
        pairs = [(_numbers_in(old), _numbers_in(new)) for old, new in _alike(self._lines, lines)]
        # The first value of a line is most often the one that it defines, which is the better sign.
        candidates = [(old[0], new[0]) for old, new in pairs if old and new]
        candidates += [each for old, new in pairs for each in zip(old, new, strict=False)]
        for identity, number in candidates:
            is_free = identity not in taken and identity < self._identity_count
            if is_free and number < len(unnamed) and unnamed[number] not in self._identities:
                self._identities[unnamed[number]] = identity
                taken.add(identity)

    def _add_graph(self, function: Function) -> None:
        if function.is_declaration:
            return
        blocks = function.blocks[:]
        labels = [
            f"%{spell_name(b.name)}" if b.name else f"%#{self._identities[b]}" for b in blocks
        ]
        # One size for all numbers, so that renumbering gives no new graph.
        lengths = [
            len(label) if b.name else _NUMBER_LENGTH
            for b, label in zip(blocks, labels, strict=True)
        ]
        graph = self.versions[-1]["graph"] = self._graphs.add(function, lengths)
        if graph is not None:
            self.versions[-1]["blocks"] = labels


def _unnamed_values(function: Function) -> list[Value]:
    """The values that have numbers, in the order of those."""
    values: list[Value] = [*function.arguments]
    for block in function.blocks:
        values += [block, *block.instructions]
    return [value for value in values if not value.name and value.type is not VOID]


def _with_earlier_node_numbers(lines: list[str], earlier: list[str]) -> list[str]:
    """Undo LLVM's renumbering of metadata and attribute groups, which the page does not show."""
    spellings: dict[str, deque[str]] = defaultdict(deque)
    for line in earlier:
        spellings[_NODE_OR_GROUP_NUMBER.sub("", line)].append(line)
    result = []
    for line in lines:
        unused = spellings[_NODE_OR_GROUP_NUMBER.sub("", line)]
        result.append(unused.popleft() if unused else line)
    return result


def _numbers_in(line: str) -> list[int]:
    return [int(number) for _, number in _NUMBER.findall(line) if number]


def _alike(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of lines that stand in the same place, and differ at most in their numbers."""
    old_at = new_at = 0
    found = changes(list(map(_without_numbers, old)), list(map(_without_numbers, new)))
    for old_start, old_end, new_start, new_end in found:
        yield from zip(old[old_at:old_start], new[new_at:new_start], strict=True)
        old_at, new_at = old_end, new_end
    yield from zip(old[old_at:], new[new_at:], strict=True)


def _without_numbers(line: str) -> str:
    return _NUMBER.sub(
        lambda match: "%" if match[2] else match[0], _NODE_OR_GROUP_NUMBER.sub("", line)
    )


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
