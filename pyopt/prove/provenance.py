"""Which arguments, allocas and globals each pointer may be derived from, and which escape.

This is a flow-insensitive points-to analysis that follows registers only. A pointer that has been
through memory, a call or an integer has an unknown root, and may be any pointer that has escaped.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from pyopt.ir import Constant, GlobalValue
from pyopt.prove.semantics import calls
from pyopt.prove.semantics.attributes import meaningful
from pyopt.prove.semantics.promises import argument_attributes
from pyopt.prove.snapshot import Node, Operand, Snapshot, mentioned_globals

# None stands for the unknown root.
Root: TypeAlias = "Node | GlobalValue | None"

_DERIVATIONS = (
    *("getelementptr", "phi", "select", "bitcast", "freeze", "llvm.ssa.copy", "llvm.ptrmask"),
)
_HARMLESS_CALLS = (*calls.TRANSFERS, *calls.FILLS, *calls.LIFETIME_MARKERS, "llvm.assume")


class Provenance:
    """The roots of the pointers of one function, and what the function does with each root."""

    def __init__(self, body: Snapshot) -> None:
        self._body = body
        self._roots: dict[Node, dict[Root, None]] = {}
        self._trace(body)
        # Roots whose pointers are stored or passed on.
        self.escaping: set[Root] = set()
        # Those that escape other than to a callee which promises not to keep them.
        self.captured: set[Root] = set()
        self.compared: set[Root] = set()
        self.returned: set[Root] = set()
        # Allocas that are dead until `llvm.lifetime.start`.
        self.born_dead: set[Root] = set()
        self.with_lifetimes: set[Root] = set()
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
        return is_alloca(root) and root not in self.escaping and root not in self.returned

    def may_be_private(self, operand: Operand) -> bool:
        return operand.type.scalar.is_pointer and any(map(self.is_private, self.roots(operand)))

    @property
    def is_frame_shared(self) -> bool:
        """Whether a callee could get at the function's stack."""
        if self._body.type.is_vararg or calls.has_copied_arguments(self._body):
            return True
        return any(map(is_alloca, self.escaping))

    def _trace(self, body: Snapshot) -> None:
        derived = [n for n in body.nodes if n.name in _DERIVATIONS and n.type.scalar.is_pointer]
        self._roots = {node: {} for node in derived}
        users: dict[Operand, list[Node]] = defaultdict(list)
        pending: list[tuple[Node, Root]] = []
        for node in derived:
            for operand in node.arguments:
                if operand in self._roots:
                    users[operand].append(node)
                elif operand.type.scalar.is_pointer:
                    pending += [(node, root) for root in self.roots(operand)]
                elif node.opcode == "bitcast":
                    pending.append((node, None))
        for node, root in pending:
            if root not in self._roots[node]:
                self._roots[node][root] = None
                pending += [(user, root) for user in users[node]]

    def _note_use(self, node: Node, position: int, operand: Operand) -> None:
        roots = self.roots(operand)
        if node.intrinsic in calls.LIFETIME_MARKERS:
            self.with_lifetimes.update(roots)
            if node.intrinsic == "llvm.lifetime.start":
                self.born_dead.update(roots)
        elif node.opcode == "icmp":
            self.compared.update(roots)
        elif node.opcode == "ret":
            self.returned.update(roots)
        elif node not in self._roots and not _only_accesses(node, position):
            self.escaping.update(roots)
            if not _is_lent(node, position):
                self.captured.update(roots)


def is_alloca(root: Root) -> bool:
    return isinstance(root, Node) and root.opcode == "alloca"


def _only_accesses(node: Node, position: int) -> bool:
    if node.opcode == "load" or (node.opcode == "store" and position == 1):
        return not node.details.flags
    return node.intrinsic in _HARMLESS_CALLS and not calls.is_volatile(node)


def _is_lent(node: Node, position: int) -> bool:
    if not node.is_call:
        return False
    if position >= len(node.arguments):
        # To call a pointer is not to capture it.
        return position == len(node.operands) - 1
    written = [each[:2] for each in meaningful(argument_attributes(node, position))]
    return any(
        name == "nocapture" or (name, value) == ("captures", "none") for name, value in written
    )
