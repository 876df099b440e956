"""A private copy of a function's body, which later edits do not reach.

The copy is plain data. It points to types, constants and globals but is not among their users,
so the module cannot tell that it exists.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import (
    LABEL,
    Argument,
    Block,
    Constant,
    ConstantExpr,
    Details,
    Function,
    GlobalValue,
    Instruction,
    MDNode,
    Value,
)

# Attachments that say nothing about what a program does.
_HINTS = frozenset(
    {"dbg", "DIAssignID", "prof", "annotation", "srcloc", "unpredictable", "nosanitize"}
    | {"heapallocsite", "nontemporal", "make.implicit", "irr_loop", "memprof", "callsite"}
)
_NO_DETAILS = Details()

Operand: TypeAlias = "Node | Value"
Attachment: TypeAlias = tuple[str, tuple[object, ...]]


class Node:
    """An instruction, an argument (with the opcode "argument") or a constant expression."""

    __slots__ = (
        *("block", "details", "incoming", "intrinsic", "is_named", "label", "metadata"),
        *("opcode", "operands", "origin", "type"),
    )

    def __init__(self, origin: Instruction | Argument | ConstantExpr, block: int = 0) -> None:
        # Only the identity of `origin` may be used: the object itself has moved on.
        self.origin: object = origin
        self.type, self.block = origin.type, block
        self.label = "" if isinstance(origin, ConstantExpr) else origin.label
        self.is_named = bool(origin.name)
        self.opcode = "argument" if isinstance(origin, Argument) else str(origin.opcode)
        self.details = _NO_DETAILS if isinstance(origin, Argument) else origin.details
        self.intrinsic = origin.intrinsic if isinstance(origin, Instruction) else ""
        self.metadata = _attachments(origin) if isinstance(origin, Instruction) else frozenset()
        # Blocks are left out; `BasicBlock.successors` has those of a terminator.
        self.operands: list[Operand] = []
        # A phi's values, by the index of the predecessor.
        self.incoming: dict[int, Operand] = {}

    @property
    def name(self) -> str:
        """What to call the operation in a message."""
        return self.intrinsic or self.opcode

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


class BasicBlock:
    """A reachable block. Blocks are numbered in reverse post-order."""

    __slots__ = (
        *("dominator", "index", "nodes", "origin", "phis", "predecessors", "subtree"),
        "successors",
    )

    def __init__(self, origin: Block, index: int) -> None:
        self.origin: object = origin
        self.index = index
        self.phis: list[Node] = []
        # All but the phis; the terminator is last.
        self.nodes: list[Node] = []
        # One entry an edge.
        self.successors: list[int] = []
        self.predecessors: list[int] = []
        self.dominator = 0
        # The places, in a pre-order of the dominator tree, of the blocks that this dominates.
        self.subtree = range(0)


class Snapshot:
    """A valid function definition as it was at one moment."""

    def __init__(self, function: Function) -> None:
        self.name, self.type, self.details = function.name, function.function_type, function.details
        self.header_constants = function.header_constants
        self.arguments = [Node(argument) for argument in function.arguments]
        order = control_flow(function).reverse_postorder
        self.blocks = [BasicBlock(block, index) for index, block in enumerate(order)]
        self.has_block_addresses = any(block.has_address_taken for block in function.blocks)
        places = dict(zip(order, self.blocks, strict=True))
        self._copy_instructions(function, places)
        self._copy_dominators(function, places)

    @property
    def nodes(self) -> Iterator[Node]:
        for block in self.blocks:
            yield from block.phis
            yield from block.nodes

    @property
    def has_loops(self) -> bool:
        return any(to <= block.index for block in self.blocks for to in block.successors)

    def dominates(self, first: int, second: int) -> bool:
        return self.blocks[second].subtree.start in self.blocks[first].subtree

    def globals(self) -> list[GlobalValue]:
        """The globals that the instructions mention, directly or inside constants."""
        pending = [
            operand
            for node in self.nodes
            for operand in node.operands
            if isinstance(operand, Constant) and not operand.is_literal
        ]
        return mentioned_globals(pending)

    def _copy_instructions(self, function: Function, places: dict[Block, BasicBlock]) -> None:
        copies: dict[Value, Node] = dict(zip(function.arguments, self.arguments, strict=True))
        phis = []
        for block, copy in places.items():
            for instruction in block.instructions:
                node = copies[instruction] = Node(instruction, copy.index)
                if instruction.opcode == "phi":
                    copy.phis.append(node)
                    phis.append((instruction, node))
                else:
                    copy.nodes.append(node)
                    operands = instruction.operands
                    node.operands = [copies.get(v, v) for v in operands if v.type is not LABEL]
            for successor in block.successors:
                copy.successors.append(places[successor].index)
                places[successor].predecessors.append(copy.index)
        for phi, node in phis:
            pairs = phi.incoming
            node.incoming = {places[b].index: copies.get(v, v) for v, b in pairs if b in places}
            node.operands = list(node.incoming.values())

    def _copy_dominators(self, function: Function, places: dict[Block, BasicBlock]) -> None:
        tree = dominator_tree(function)
        for place, block in reversed(list(enumerate(tree.preorder))):
            children, copy = tree.children[block], places[block]
            copy.subtree = range(
                place, places[children[-1]].subtree.stop if children else place + 1
            )
            copy.dominator = places[tree.parent[block] or block].index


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


def _attachments(instruction: Instruction) -> frozenset[Attachment]:
    pairs = instruction.metadata.pairs()
    return frozenset((kind, _contents(kind, node)) for kind, node in pairs if kind not in _HINTS)


def _contents(kind: str, node: MDNode) -> tuple[object, ...]:
    if kind == "llvm.loop":
        # A loop's node names itself and its source lines, and then lists its properties.
        properties = (e for e in node.elements if isinstance(e, MDNode) and e is not node)
        return tuple(each.elements for each in properties if not each.kind)
    return (node, *node.elements) if node.is_distinct else node.elements
