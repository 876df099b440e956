"""Replaces calls by the bodies of their callees, in a snapshot.

This is the prover's own inliner. It shares no code with the pass, so it can check that pass:

    %r = call i32 @twice(i32 %x)      =>      br label %twice.entry
                                            twice.entry:
                                              %d = add i32 %x, %x
                                              br label %rest
                                            rest:
                                              %r = phi i32 [ %d, %twice.entry ]

The result leaves out the callee's promises about memory and calls, so it may be more defined than
the original. That is safe in the source of a proof. For any other use, see `is_exact_callee`.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import TypeAlias

from pyopt.ir import PTR, VOID, Attribute, AttributeSet, Details, Function, Poison
from pyopt.ir.details import attributes_at
from pyopt.prove.inferred import without_obeyed
from pyopt.prove.interface import value_attributes
from pyopt.prove.provenance import Provenance
from pyopt.prove.semantics import attributes, calls, promises
from pyopt.prove.semantics.attributes import meaningful, names
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.snapshot import Attachment, BasicBlock, Node, Operand, Snapshot

# Gives the body that a function has on one side of a check.
Definitions: TypeAlias = Callable[[Function], "Snapshot | None"]

_MAX_DEPTH = 6
_MAX_ADDED_NODES = 3000
_SCOPES = ("alias.scope", "noalias", "llvm.access.group")
_MOVABLE_INTRINSICS = (*calls.TRANSFERS, *calls.FILLS, *calls.LIFETIME_MARKERS, *calls.TRAPS)
_MOVABLE_OPCODES = ("phi", "alloca", "load", "store", "br", "switch", "ret", "unreachable")
_ON_VALUES = promises.NAMES | attributes.PASSING
_IGNORABLE = attributes.ON_ARGUMENTS | {"sret", "writable", "dead_on_unwind", "dead_on_return"}


def expand_calls(body: Snapshot, body_for: Callable[[Node], Snapshot | None]) -> Snapshot:
    """`body_for` gives the body to put in place of a call, or None to leave the call."""
    if body.has_block_addresses or not any(n.is_call and body_for(n) for n in body.nodes):
        return body
    expansion = _Expansion(body_for)
    expansion.copy(body, {each: each for each in body.arguments}, None, 0)
    return body.replacing(blocks=_in_reverse_postorder(expansion.blocks))


def can_expand(call: Node, callee: Snapshot, caller: Snapshot) -> bool:
    """Whether the callee's instructions would mean the same in the caller."""
    details = call.details
    if call.opcode != "call" or details.bundles or details.flags or details.tail == "musttail":
        return False
    if callee.is_interposable or callee.has_block_addresses or callee.type.is_vararg:
        return False
    if details.calling_convention != callee.details.calling_convention or callee.details.gc:
        return False
    if _modes(callee) != _modes(caller) or callee.header_constants:
        return False
    if not _value_names(call, callee) <= _ON_VALUES | _IGNORABLE:
        return False
    return all(map(_is_movable, callee.nodes))


def is_exact_callee(call: Node, callee: Snapshot) -> bool:
    """Whether the expansion has no more and no fewer behaviours than the call."""
    if not callee.is_exact or any(kind not in promises.NAMES for kind, _ in call.metadata):
        return False
    plain, provenance = without_obeyed(callee), Provenance(callee)
    if names(meaningful([*plain.details.attributes, *call.details.attributes])) - {"nounwind"}:
        return False
    if not _value_names(call, plain) <= _ON_VALUES:
        return False
    for node in callee.nodes:
        # A pointer to one of its allocas would dangle after the call.
        if node.opcode == "alloca" and not provenance.is_private(node):
            return False
        if any(kind in _SCOPES for kind, _ in node.metadata):
            return False
    return call.details.tail != "tail" or not any(e.type.is_pointer for e in call.arguments)


def _modes(body: Snapshot) -> frozenset[Attribute]:
    """The attributes that bear on what the instructions of a function mean."""
    written = body.details.attributes
    modes = [each for each in meaningful(written) if each.name not in attributes.ON_FUNCTIONS]
    return frozenset([*modes, *(each for each in written if each.name.startswith("no-builtin"))])


def _value_names(call: Node, callee: Snapshot) -> frozenset[str]:
    sets = [*value_attributes(callee), call.details.return_attributes]
    sets += call.details.parameter_attributes
    return frozenset(each.name for written in sets for each in meaningful(written))


def _is_movable(node: Node) -> bool:
    if is_computation(node):
        return True
    if node.opcode == "call":
        if node.details.tail == "musttail" or node.details.bundles:
            return False
        is_known = not node.intrinsic or node.intrinsic in _MOVABLE_INTRINSICS
        return is_known and not calls.is_tied_to_control_flow(node)
    if node.opcode == "alloca":
        return node.block == 0 and not any(isinstance(each, Node) for each in node.operands)
    return node.opcode in _MOVABLE_OPCODES or bool(node.details.orderings)


class _Expansion:
    """Copies bodies into one list of blocks, whose order is put right afterwards."""

    def __init__(self, body_for: Callable[[Node], Snapshot | None]) -> None:
        self._body_for = body_for
        self.blocks: list[BasicBlock] = []
        self._room = _MAX_ADDED_NODES

    def copy(
        self, body: Snapshot, values: dict[Node, Operand], site: Node | None, depth: int
    ) -> tuple[BasicBlock, list[BasicBlock]]:
        """Copy a body for the call `site`. Returns its entry block and the blocks that return."""
        firsts = [self._new_block(block.label) for block in body.blocks]
        lasts = []
        for block, place in zip(body.blocks, firsts, strict=True):
            for phi in block.phis:
                place.phis.append(copy.copy(phi))
                values[phi] = place.phis[-1]
            for node in block.nodes:
                own = values[node] = self._copy_node(node, values, site, body)
                callee = self._callee(own, depth)
                if callee is None:
                    place.nodes.append(own)
                else:
                    place, values[node] = self._expand(own, callee, place, depth)
            place.successors = [firsts[each].index for each in block.successors]
            lasts.append(place)
        for place in firsts:
            for phi in place.phis:
                pairs = phi.incoming.items()
                phi.incoming = {lasts[b].index: _mapped(value, values) for b, value in pairs}
        return firsts[0], [place for place in lasts if place.nodes[-1].opcode == "ret"]

    def _callee(self, node: Node, depth: int) -> Snapshot | None:
        callee = self._body_for(node) if node.is_call and depth < _MAX_DEPTH else None
        if callee is None:
            return None
        self._room -= sum(1 for _ in callee.nodes)
        return callee if self._room > 0 else None

    def _copy_node(
        self, node: Node, values: dict[Node, Operand], site: Node | None, body: Snapshot
    ) -> Node:
        own = copy.copy(node)
        own.operands = [_mapped(each, values) for each in node.operands]
        if site is None:
            return own
        own.is_inlined = True
        own.metadata = frozenset(each for each in node.metadata if each[0] not in _SCOPES)
        if node.is_call and not is_computation(node):
            details = node.details
            # `tail` speaks of the allocas of the function that the call is in.
            if details.tail == "tail" and site.details.tail != "tail":
                details = details._replace(tail="")
            if calls.never_unwinds(site, body) and not node.intrinsic:
                details = details._replace(attributes=details.attributes.adding("nounwind"))
            own.details = details
        return own

    def _expand(
        self, call: Node, callee: Snapshot, place: BasicBlock, depth: int
    ) -> tuple[BasicBlock, Operand]:
        """Returns the block in which the caller goes on, and the result."""
        of_result, *of_parameters = value_attributes(callee)
        values: dict[Node, Operand] = {}
        for index, argument in enumerate(callee.arguments):
            at_call = attributes_at(call.details.parameter_attributes, index)
            value = _promised(call.arguments[index], of_parameters[index], place)
            values[argument] = _promised(value, at_call, place)
        entry, exits = self.copy(callee, values, call, depth + 1)
        _end_with_jump(place, entry)
        rest = self._new_block(place.label)
        result = Node("phi", call.type)
        for block in exits:
            returned = block.nodes.pop().operands
            if returned:
                result.incoming[block.index] = returned[0]
            _end_with_jump(block, rest)
        if call.type is VOID:
            return rest, result
        result.label = call.label
        rest.phis.append(result)
        value = _promised(result, of_result, rest)
        return rest, _promised(value, call.details.return_attributes, rest, call.metadata)

    def _new_block(self, label: str) -> BasicBlock:
        self.blocks.append(BasicBlock(len(self.blocks), label))
        return self.blocks[-1]


def _mapped(operand: Operand, values: dict[Node, Operand]) -> Operand:
    return values[operand] if isinstance(operand, Node) else operand


def _end_with_jump(block: BasicBlock, successor: BasicBlock) -> None:
    block.nodes.append(Node("br", VOID))
    block.successors = [successor.index]


def _promised(
    value: Operand,
    written: Iterable[Attribute],
    place: BasicBlock,
    metadata: Iterable[Attachment] = (),
) -> Operand:
    """The value after a copy that makes the promises which the call made."""
    kept = AttributeSet(each for each in written if each.name in promises.NAMES)
    attached = frozenset(each for each in metadata if each[0] in promises.NAMES)
    if not kept and not attached:
        return value
    node = Node("call", value.type, [value, Poison(PTR)], Details(return_attributes=kept))
    node.intrinsic, node.metadata = promises.COPY, attached
    place.nodes.append(node)
    return node


def _in_reverse_postorder(blocks: list[BasicBlock]) -> list[BasicBlock]:
    order, seen = [], {0}
    path = [(blocks[0], iter(blocks[0].successors))]
    while path:
        block, successors = path[-1]
        following = next((each for each in successors if each not in seen), None)
        if following is None:
            order.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((blocks[following], iter(blocks[following].successors)))
    order.reverse()
    places = {block.index: place for place, block in enumerate(order)}
    for place, block in enumerate(order):
        block.index = place
        block.successors = [places[each] for each in block.successors]
        for successor in block.successors:
            order[successor].predecessors.append(place)
        for phi in block.phis:
            phi.incoming = {places[b]: value for b, value in phi.incoming.items() if b in places}
            phi.operands = list(phi.incoming.values())
        for node in (*block.phis, *block.nodes):
            node.block = place
    return order
