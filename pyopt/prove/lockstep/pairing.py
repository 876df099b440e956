"""Pairs the blocks, phis and effects of two bodies. An effect is what is no mere computation."""

from __future__ import annotations

from typing import Literal

from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.prove.semantics import promises
from pyopt.prove.semantics.attributes import COPIED, binding, meaningful
from pyopt.prove.semantics.integers import DIVISIONS
from pyopt.prove.semantics.intrinsics import PREDICATED
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.snapshot import BasicBlock, Node, Operand, Snapshot


class Mismatch(Exception):
    """Lock step does not show that the target refines the source. It may all the same."""


def may_trap(node: Node) -> bool:
    """Whether a computation can have undefined behaviour."""
    if not node.is_call:
        return node.opcode in DIVISIONS or bool(node.metadata)
    details = node.details
    written = details.attributes, details.return_attributes, *details.parameter_attributes
    has_extras = any(map(meaningful, written)) or node.metadata or details.calling_convention
    is_partial = node.intrinsic == "llvm.assume" or node.intrinsic in PREDICATED
    return is_partial or bool(has_extras or details.bundles)


def promises_live_memory(node: Node) -> bool:
    """Whether a computation calls a pointer dereferenceable, which an effect can make untrue."""
    details = node.details
    written = details.return_attributes, *details.parameter_attributes
    names = [each.name for one in written for each in one]
    names += [name for name, _ in (*details.bundles, *node.metadata)]
    return any("dereferenceable" in name for name in names)


def memory_use(node: Node) -> Literal["none", "read", "write"]:
    """How an effect uses memory. One that may not come back counts as writing."""
    if node.opcode == "load":
        return "write" if node.details.flags else "read"
    if node.opcode == "alloca":
        return "none"
    if node.opcode != "call" or node.details.bundles or node.details.tail == "musttail":
        return "write"
    written = meaningful(
        [*node.details.attributes, *(node.callee.attributes if node.callee else ())]
    )
    names = {each.name for each in written}
    if not names >= {"willreturn", "nounwind"} or "convergent" in names:
        return "write"
    effects = [str(each.value) for each in written if each.name == "memory"]
    if "readnone" in names or "none" in effects:
        # The copy of a `byval` argument is the caller's read, which the callee need not own up to.
        passed = (promises.argument_attributes(node, i) for i in range(len(node.arguments)))
        return "read" if any(each.name in COPIED for one in passed for each in one) else "none"
    return "read" if "readonly" in names or any("write" not in e for e in effects) else "write"


class Pairing:
    def __init__(self, source: Snapshot, target: Snapshot) -> None:
        _check_shapes(source, target)
        # The target's nodes that can matter.
        self.live = _live_nodes(target)
        # For each argument, phi and effect of the source, its own in the target.
        self.partners: dict[Node, Node] = dict(zip(source.arguments, target.arguments, strict=True))
        self._counterparts = _counterparts(
            source, [node for node in target.nodes if node in self.live]
        )
        for old, new in zip(source.blocks, target.blocks, strict=True):
            self._pair_phis(old, new)
            self._pair_effects(old, new)
        # For other nodes of the source, what seems to have taken their place.
        self.stand_ins: dict[Node, Operand] = {}
        self._find_stand_ins(source)

    def _pair_phis(self, old: BasicBlock, new: BasicBlock) -> None:
        wanted = dict.fromkeys(phi for phi in new.phis if phi in self.live)
        for phi in old.phis:
            if (twin := self._counterparts.get(phi)) in wanted and twin is not None:
                self.partners[phi] = twin
                del wanted[twin]
        spare = (phi for phi in old.phis if phi not in self.partners)
        for phi in wanted:
            partner = next((each for each in spare if each.type is phi.type), None)
            if partner is None:
                raise Mismatch
            self.partners[partner] = phi
        for phi in old.phis:
            if phi in self.partners and not _may_replace(phi, self.partners[phi]):
                raise Mismatch

    def _pair_effects(self, old: BasicBlock, new: BasicBlock) -> None:
        effects = [node for node in old.nodes if not is_computation(node)]
        wanted = [node for node in new.nodes if not is_computation(node)]
        # Twins only matter when some effects are gone, to tell which.
        twins = (
            {self._counterparts.get(node) for node in effects}
            if len(effects) > len(wanted)
            else set()
        )
        remaining = iter(effects)
        for node in wanted:
            for candidate in remaining:
                is_twin = node not in twins or self._counterparts.get(candidate) is node
                if is_twin and _may_replace(candidate, node):
                    self.partners[candidate] = node
                    break
                if not self._may_drop(candidate):
                    raise Mismatch
            else:
                raise Mismatch

    def _may_drop(self, node: Node) -> bool:
        if node.intrinsic in LIFETIME_MARKERS or (
            node.opcode == "store" and not node.details.flags
        ):
            slot = node.arguments[-1]
            return isinstance(slot, Node) and slot.opcode == "alloca" and slot not in self.partners
        return memory_use(node) != "write"

    def _find_stand_ins(self, source: Snapshot) -> None:
        """Where a user has survived, its operands tell what replaced those that have not."""
        stand_ins = self.stand_ins
        stand_ins.update(
            (old, new) for old, new in self._counterparts.items() if old not in self.partners
        )
        phis = [phi for block in source.blocks for phi in block.phis]
        for node in [*phis, *reversed(list(source.nodes))]:
            other = self.partners.get(node) or stand_ins.get(node)
            if not isinstance(other, Node) or other.name != node.name:
                continue
            if node.opcode == "phi":
                pairs = [
                    (value, other.incoming.get(b, value)) for b, value in node.incoming.items()
                ]
            else:
                pairs = list(zip(node.operands, other.operands, strict=False))
            for old, new in pairs:
                is_gone = isinstance(old, Node) and old not in self.partners and old is not new
                if is_gone and isinstance(old, Node) and old.type is new.type:
                    stand_ins.setdefault(old, new)


def _check_shapes(source: Snapshot, target: Snapshot) -> None:
    old, new = source.details, target.details
    if (
        _header(source) != _header(target)
        or binding(old.attributes) != binding(new.attributes)
        or [b.successors for b in source.blocks] != [b.successors for b in target.blocks]
    ):
        raise Mismatch
    if source.has_block_addresses and [b.origin for b in source.blocks] != [
        b.origin for b in target.blocks
    ]:
        raise Mismatch


def _header(body: Snapshot) -> object:
    details = body.details
    parameters = {i: each for i, each in enumerate(details.parameter_attributes) if len(each)}
    values = details.return_attributes, parameters
    return values, details.calling_convention, details.gc, body.header_constants


def _live_nodes(body: Snapshot) -> set[Node]:
    pending = [n for b in body.blocks for n in b.nodes if not is_computation(n) or may_trap(n)]
    live = set(pending)
    while pending:
        for operand in pending.pop().operands:
            if isinstance(operand, Node) and operand not in live:
                live.add(operand)
                pending.append(operand)
    return live


def _counterparts(source: Snapshot, nodes: list[Node]) -> dict[Node, Node]:
    """Nodes that are copies of one instruction or, failing that, have one name."""
    by_origin = {node.origin: node for node in nodes}
    by_name = {node.label: node for node in nodes if node.is_named}
    twins = {}
    for node in source.nodes:
        twin = by_origin.get(node.origin) or by_name.get(node.label)
        if twin is not None and twin.type is node.type:
            twins[node] = twin
    return twins


def _may_replace(old: Node, new: Node) -> bool:
    """Whether `new` does what `old` does when given the same operands, or promises less."""
    before, after = old.details, new.details
    if old.opcode == "phi" and after.flags <= before.flags:
        after = after._replace(flags=before.flags)
    if old.opcode in ("load", "store") and not after.flags:
        is_weaker = after.align is not None and after.align <= (before.align or 0)
        after = after._replace(align=before.align) if is_weaker else after
    return (
        (old.name, old.type, before) == (new.name, new.type, after)
        and new.metadata <= old.metadata
        and [each.type for each in old.operands] == [each.type for each in new.operands]
    )


def needs_defined(body: Snapshot, node: Node, position: int) -> bool:
    """Whether undef or poison in this operand of an effect is undefined behaviour."""
    if node.is_call and position < len(node.arguments):
        return promises.read_promises(promises.argument_attributes(node, position)).requires_defined
    if node.is_call:
        return position == len(node.operands) - 1
    if node.opcode == "ret":
        return promises.read_promises(body.details.return_attributes).requires_defined
    if node.opcode == "store":
        return position == 1
    return position == 0 and node.opcode in (
        "load",
        "br",
        "switch",
        "indirectbr",
        "atomicrmw",
        "cmpxchg",
    )
