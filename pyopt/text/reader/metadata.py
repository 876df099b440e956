"""The numbered metadata of a file, which is built lazily.

Debug info is two thirds of a module built with `-g`, and few passes read any of it. So a node is
only parsed when something looks inside it. `metadata_checks.py` finds the mistakes beforehand.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from pyopt.ir.metadata import MDNode, NodeOutline
from pyopt.ir.module import Module
from pyopt.ir.types import METADATA
from pyopt.text.source import ReadError, Source

# A subprogram, or a location, block, variable or label with its fields in LLVM's order.
_OUTLINE = (
    r"(?s)![0-9]+ = (distinct )?!(?:DISubprogram\(|(\w+)\("
    r'(?:name: "[^"]*", )?(?:arg: [0-9]+, )?(?:line: [0-9]+, )?(?:column: [0-9]+, )?'
    r"scope: (![0-9]+)(?:, inlinedAt: (![0-9]+)|(?![0-9]|.*inlinedAt)))"
)


class NodeTable(dict[str, MDNode]):
    """Nodes by the way they are referred to (`!12`). A node is made on first mention."""

    __slots__ = (
        *("_load", "_module", "_source", "first_free", "statements", "to_reprint"),
        "with_constants",
    )

    def __init__(self, source: Source, module: Module, load: Callable[[MDNode], None]) -> None:
        self._source, self._module, self._load = source, module, load
        # The statement that defines each number.
        self.statements: dict[int, int] = {}
        self.first_free = 0
        # The numbers whose text is not laid out as the printer would do it.
        self.to_reprint: set[int] = set()
        # These may mention globals, so they are built as soon as those exist.
        self.with_constants: list[int] = []

    def __missing__(self, token: str) -> MDNode:
        if token[0] != "!":
            raise ReadError("expected metadata", token)
        number = int(token[1:])
        if number not in self.statements:
            raise ReadError(f"use of undefined metadata '{token}'", token)
        if token < "!1" and token != "!0":
            self._source.has_usual_names = False
            return self.node(number)
        node = self[token] = object.__new__(MDNode)
        node._type, node._number = METADATA, number
        node._module, node._load = self._module, self._load
        return node

    def node(self, number: int) -> MDNode:
        return self[f"!{number}"]

    def outline(self, node: MDNode) -> NodeOutline | None:
        """The outline of a node that is not built yet, if its text is laid out as LLVM does it."""
        assert node._number is not None
        found = re.match(_OUTLINE, self._source.statements[self.statements[node._number]])
        if found is None:
            return None
        distinct, kind, scope, inlined_at = found.groups()
        if kind is None:
            return NodeOutline("DISubprogram", distinct is not None)
        call_site = self[inlined_at] if inlined_at else None
        return NodeOutline(kind, distinct is not None, self[scope], call_site)
