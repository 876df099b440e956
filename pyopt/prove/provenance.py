"""Which arguments, allocas and globals each pointer may be derived from, and which escape."""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from pyopt.ir import Constant, GlobalValue
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.prove.semantics.attributes import meaningful
from pyopt.prove.semantics.promises import argument_attributes
from pyopt.prove.snapshot import Node, Operand, Snapshot, mentioned_globals

# None stands for a pointer that was loaded, returned by a call or made from an integer.
Root: TypeAlias = "Node | GlobalValue | None"

TRANSFERS = ("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove")
FILLS = ("llvm.memset", "llvm.memset.inline")
_DERIVATIONS = ("getelementptr", "phi", "select", "bitcast", "freeze")


class Provenance:
    def __init__(self, body: Snapshot) -> None:
        self._roots: dict[Node, dict[Root, None]] = {}
        self._trace(body)
        # Roots whose pointers are stored or passed on, only compared, and only returned.
        self.escaping: set[Root] = set()
        # Those that escape other than to a callee which promises not to keep them.
        self.captured: set[Root] = set()
        self.compared: set[Root] = set()
        self.returned: set[Root] = set()
        self.born_dead: set[Root] = set()
        for node in body.nodes:
            for position, operand in enumerate(node.operands):
                if operand.type.scalar.is_pointer:
                    self._note_use(node, position, operand)

    def roots(self, pointer: Operand) -> list[Root]:
        if isinstance(pointer, Node):
            if pointer in self._roots:
                return list(self._roots[pointer])
            return [pointer if pointer.opcode in ("argument", "alloca") else None]
        if isinstance(pointer, GlobalValue):
            return [pointer]
        return [*mentioned_globals([pointer] if isinstance(pointer, Constant) else []), None]

    def is_private(self, root: Root) -> bool:
        """Whether this is an alloca that only pointers derived from it can reach."""
        is_alloca = isinstance(root, Node) and root.opcode == "alloca"
        return is_alloca and root not in self.escaping and root not in self.returned

    def may_be_private(self, operand: Operand) -> bool:
        return operand.type.scalar.is_pointer and any(map(self.is_private, self.roots(operand)))

    def _trace(self, body: Snapshot) -> None:
        derived = [n for n in body.nodes if n.opcode in _DERIVATIONS and n.type.scalar.is_pointer]
        self._roots = {node: {} for node in derived}
        users: dict[Operand, list[Node]] = defaultdict(list)
        pending: list[tuple[Node, Root]] = []
        for node in derived:
            for operand in node.operands:
                if operand in self._roots:
                    users[operand].append(node)
                elif operand.type.scalar.is_pointer:
                    pending += [(node, root) for root in self.roots(operand)]
        for node, root in pending:
            if root not in self._roots[node]:
                self._roots[node][root] = None
                pending += [(user, root) for user in users[node]]

    def _note_use(self, node: Node, position: int, operand: Operand) -> None:
        is_address = node.opcode == "load" or (node.opcode == "store" and position == 1)
        is_access = is_address and not node.details.flags
        if node.intrinsic == "llvm.lifetime.start":
            self.born_dead.update(self.roots(operand))
        elif node.opcode == "icmp":
            self.compared.update(self.roots(operand))
        elif node.opcode == "ret":
            self.returned.update(self.roots(operand))
        elif not (
            is_access
            or node in self._roots
            or node.intrinsic in (*TRANSFERS, *FILLS, *LIFETIME_MARKERS)
        ):
            self.escaping.update(self.roots(operand))
            if not _is_lent(node, position):
                self.captured.update(self.roots(operand))


def _is_lent(node: Node, position: int) -> bool:
    if not node.is_call or position >= len(node.arguments):
        return False
    written = [each[:2] for each in meaningful(argument_attributes(node, position))]
    return any(
        name == "nocapture" or (name, value) == ("captures", "none") for name, value in written
    )
