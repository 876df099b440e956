"""A private copy of a function's body, which later edits do not reach.

The copy is plain data. It points to types, constants and globals but is not among their users,
so the module cannot tell that it exists. Metadata is copied by its contents, so that two snapshots
can be compared even if the module was printed and read again between them.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeAlias

from pyopt.analysis.cfg import control_flow
from pyopt.diagnostics import shorten
from pyopt.ir import (
    I1,
    LABEL,
    VOID,
    Block,
    Constant,
    ConstantExpr,
    ConstantInt,
    Details,
    Function,
    GlobalValue,
    Instruction,
    MDNode,
    MDString,
    Type,
    Value,
)
from pyopt.ir.details import GlobalDetails

# Attachments that say nothing about what a program does.
_HINTS = frozenset(
    {"dbg", "DIAssignID", "prof", "annotation", "srcloc", "unpredictable", "nosanitize"}
    | {"heapallocsite", "nontemporal", "make.implicit", "irr_loop", "memprof", "callsite"}
    | {"inline_history", "section_prefix", "PGOFuncName", "guid"}
)
# Stands among the attachments of a call for a metadata node that is one of its arguments.
METADATA_ARGUMENT = "argument"
_MAX_METADATA_DEPTH = 100
_NO_DETAILS, _BLANK_HEADER = Details(), GlobalDetails()

Operand: TypeAlias = "Node | Value"
Attachment: TypeAlias = tuple[str, tuple[object, ...]]


class Node:
    """An instruction, an argument (with the opcode "argument") or a constant expression."""

    __slots__ = (
        *("block", "declaration", "details", "incoming", "intrinsic", "is_inlined", "label"),
        *("metadata", "opcode", "operands", "origin", "type"),
    )

    def __init__(
        self,
        opcode: str,
        type: Type,
        operands: Iterable[Operand] = (),
        details: Details = _NO_DETAILS,
    ) -> None:
        self.opcode, self.type, self.details = opcode, type, details
        # Blocks are left out; `BasicBlock.successors` has those of a terminator.
        self.operands = list(operands)
        # A phi's values, by the index of the predecessor.
        self.incoming: dict[int, Operand] = {}
        self.block = 0
        self.label = self.intrinsic = ""
        self.metadata: frozenset[Attachment] = frozenset()
        # The value that this is a copy of. Only its identity may be used, since it has moved on.
        self.origin: object = self
        # Whether it comes from a callee that the prover has expanded.
        self.is_inlined = False
        # What a call takes its callee's header to be, if not what the module says now.
        self.declaration: GlobalDetails | None = None

    @classmethod
    def of_constant(cls, value: ConstantExpr) -> Node:
        return cls(str(value.opcode), value.type, value.operands, value.details)

    @property
    def name(self) -> str:
        """What to call the operation in a message."""
        return self.intrinsic or self.opcode

    @property
    def description(self) -> str:
        """What to call this very instruction in a message."""
        if self.is_call and self.callee is not None:
            return f"call to '@{shorten(self.intrinsic or self.callee.name)}'"
        return f"'{self.opcode}'" if self.type is VOID else f"'{self.opcode}' {self.label}"

    @property
    def is_call(self) -> bool:
        return self.opcode in ("call", "invoke", "callbr")

    @property
    def arguments(self) -> list[Operand]:
        """A call's arguments, or else all the operands."""
        if not self.is_call:
            return self.operands
        return self.operands[: -1 - sum(count for _, count in self.details.bundles)]

    @property
    def callee(self) -> Function | None:
        """The function that a call names, if the call has its signature."""
        last = self.operands[-1]
        if isinstance(last, Function) and last.function_type is self.details.source_type:
            return last
        return None

    @property
    def declared(self) -> GlobalDetails:
        """The header of the callee. LLVM ignores that of an intrinsic, so it is blank."""
        callee = self.callee if self.is_call and not self.intrinsic else None
        return _BLANK_HEADER if callee is None else self.declaration or callee.details


class BasicBlock:
    """A reachable block. Blocks are numbered in reverse post-order."""

    __slots__ = ("index", "label", "nodes", "origin", "phis", "predecessors", "successors")

    def __init__(self, index: int, label: str, origin: object = None) -> None:
        self.index, self.label, self.origin = index, label, origin
        self.phis: list[Node] = []
        # All but the phis; the terminator is last.
        self.nodes: list[Node] = []
        # One entry for each edge.
        self.successors: list[int] = []
        self.predecessors: list[int] = []


class Snapshot:
    """A valid function definition as it was at one moment."""

    def __init__(self, function: Function) -> None:
        self.name, self.type, self.details = function.name, function.function_type, function.details
        self.header_constants = function.header_constants
        self.is_interposable = function.is_interposable
        self.has_block_addresses = any(block.has_address_taken for block in function.blocks)
        metadata = _MetadataCopier()
        self.metadata = metadata.attachments(function)
        self.arguments = [Node("argument", argument.type) for argument in function.arguments]
        for node, argument in zip(self.arguments, function.arguments, strict=True):
            node.label = argument.label
        order = control_flow(function).reverse_postorder
        self.blocks = [BasicBlock(index, block.label, block) for index, block in enumerate(order)]
        self._copy_instructions(function, dict(zip(order, self.blocks, strict=True)), metadata)

    @property
    def nodes(self) -> Iterator[Node]:
        for block in self.blocks:
            yield from block.phis
            yield from block.nodes

    @property
    def has_loops(self) -> bool:
        return any(to <= block.index for block in self.blocks for to in block.successors)

    @property
    def is_exact(self) -> bool:
        """Whether this very body runs. The linker may pick another copy of an `_odr` function."""
        linkage = self.details.linkage
        return linkage in ("external", "internal", "private") and not self.is_interposable

    def is_used(self, result: Node) -> bool:
        return any(result in node.operands for node in self.nodes)

    def globals(self) -> list[GlobalValue]:
        """The globals that the instructions mention, directly or inside constants."""
        pending = [
            operand
            for node in self.nodes
            for operand in node.operands
            if isinstance(operand, Constant) and not operand.is_literal
        ]
        return mentioned_globals(pending)

    def replacing(self, **fields: object) -> Snapshot:
        """A copy with other `details` or `blocks`."""
        changed = copy.copy(self)
        vars(changed).update(fields)
        return changed

    def _copy_instructions(
        self, function: Function, places: dict[Block, BasicBlock], metadata: _MetadataCopier
    ) -> None:
        copies: dict[Value, Node] = dict(zip(function.arguments, self.arguments, strict=True))
        phis = []
        for block, place in places.items():
            for instruction in block.instructions:
                node = Node(str(instruction.opcode), instruction.type, (), instruction.details)
                node.origin, node.label, node.block = instruction, instruction.label, place.index
                node.intrinsic = instruction.intrinsic
                node.metadata = metadata.attachments(instruction)
                copies[instruction] = node
                if node.opcode == "phi":
                    place.phis.append(node)
                    phis.append((instruction, node))
                else:
                    place.nodes.append(node)
                    operands = instruction.operands
                    node.operands = [copies.get(v, v) for v in operands if v.type is not LABEL]
                    metadata.move_arguments(node)
            for successor in block.successors:
                place.successors.append(places[successor].index)
                places[successor].predecessors.append(place.index)
        for phi, node in phis:
            pairs = phi.incoming
            node.incoming = {places[b].index: copies.get(v, v) for v, b in pairs if b in places}
            node.operands = list(node.incoming.values())


def mentioned_globals(constants: list[Constant]) -> list[GlobalValue]:
    seen = dict.fromkeys(constants)
    pending = list(seen)
    while pending:
        constant = pending.pop()
        for operand in () if isinstance(constant, GlobalValue) else constant.operands:
            if isinstance(operand, Constant) and not operand.is_literal and operand not in seen:
                seen[operand] = None
                pending.append(operand)
    return [constant for constant in seen if isinstance(constant, GlobalValue)]


class _MetadataCopier:
    """Turns the metadata of one function into tuples.

    A distinct node, such as an alias scope, is known by the names in it and by how many others
    with those names the function has mentioned before it.
    """

    def __init__(self) -> None:
        self._copies: dict[MDNode, tuple[object, ...]] = {}
        self._counts: Counter[Hashable] = Counter()

    def attachments(self, owner: Instruction | Function) -> frozenset[Attachment]:
        pairs = (pair for pair in owner.metadata.pairs() if pair[0] not in _HINTS)
        return frozenset((kind, self._attachment(kind, node)) for kind, node in pairs)

    def move_arguments(self, call: Node) -> None:
        for position, operand in enumerate(call.operands):
            if isinstance(operand, MDNode):
                call.metadata |= {(METADATA_ARGUMENT, (position, self._copy(operand, 0)))}
                call.operands[position] = ConstantInt(I1, 0)

    def _attachment(self, kind: str, node: MDNode) -> tuple[object, ...]:
        if kind != "llvm.loop":
            return self._copy(node, 0)
        # A loop's node names itself and its source lines, and then lists its properties.
        properties = (e for e in node.elements if isinstance(e, MDNode) and e is not node)
        return tuple(self._copy(each, 0) for each in properties if not each.kind)

    def _copy(self, node: MDNode, depth: int) -> tuple[object, ...]:
        if node in self._copies:
            return self._copies[node]
        if node.kind or depth == _MAX_METADATA_DEPTH:
            return (node,)
        name: tuple[object, ...] = ()
        if node.is_distinct:
            texts = tuple(each for each in node.elements if isinstance(each, MDString))
            self._counts[texts] += 1
            name = ("distinct", texts, self._counts[texts])
        # This is what the node is called inside itself, if it is part of a cycle.
        self._copies[node] = name or (node,)
        parts = [self._copy(e, depth + 1) if isinstance(e, MDNode) else e for e in node.elements]
        self._copies[node] = (*name, *parts)
        return self._copies[node]
