"""What a function's own attributes forbid it to do.

The checks are not exact, so whatever might break an attribute is a risk: in the target it rules out
a proof, and in the source a refutation. A risk that the target shares with the source is
*inherited*, and is harmless if the target makes no access that the source does not.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from pyopt.ir import Attribute, AttributeSet, Type
from pyopt.prove.bounded.calls import Callee
from pyopt.prove.inferred import allows, may_capture
from pyopt.prove.interface import value_attributes
from pyopt.prove.provenance import Provenance, Root
from pyopt.prove.semantics import attributes, pointers, promises
from pyopt.prove.semantics.attributes import (
    ABOUT_MEMORY,
    ON_ARGUMENTS,
    ON_FUNCTIONS,
    AccessKind,
    forbids,
    meaningful,
    names,
    not_modelled,
)
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of, block_of, is_local
from pyopt.prove.snapshot import Node, Snapshot
from pyopt.prove.terms import YES, Lanes, Term, all_of, both, negate
from pyopt.prove.verdict import NotModelled

_MAX_INITIALIZED = 256
# Harmless as long as both sides have them.
_KEPT = frozenset({"convergent", "speculatable", "strictfp", "null_pointer_is_valid"})
# What the caller has set up, or will not look at. These never change, and bind no target.
_ABOUT_CALLERS = frozenset({"sret", "byval", "writable", "dead_on_unwind", "dead_on_return"})
# Those that a counterexample keeps, if the argument points to a writable object of the right size.
_FOR_RESULTS = frozenset({"sret", "writable", "dead_on_unwind"})


def _returned_bytes(body: Snapshot) -> int:
    promised = promises.read_promises(body.details.return_attributes)
    return max(promised.dereferenceable, promised.dereferenceable_or_null)


class Contract:
    """The attributes of one side, and those of the other for comparison."""

    def __init__(self, machine: Machine, provenance: Provenance, other: Snapshot) -> None:
        self._machine, self._provenance = machine, provenance
        body = machine.body
        self._attributes = body.details.attributes
        self._arguments = dict(zip(body.arguments, value_attributes(body)[1:], strict=True))
        self._unaliased: dict[Node, Term] = {}
        # The arguments that `initializes` is on, and their values.
        self._initialized: dict[Node, Term] = {}
        self._writes = any(node.opcode == "store" or node.is_call for node in body.nodes)
        self._other = other
        self._others = dict(zip(body.arguments, value_attributes(other)[1:], strict=True))
        # Whether the promises that both sides make bear on accesses without metadata.
        self.is_about_all_accesses = any(map(self._is_unaliased_in_both, body.arguments))
        self._about_callees = sorted(self._promises_about_callees())

    def enter(self, values: list[Lanes]) -> None:
        harmless = _ABOUT_CALLERS if self._machine.side == "target" else _FOR_RESULTS
        keywords = [each for each in self._attributes if not each.is_string]
        self._risk_others(keywords, ON_FUNCTIONS | _KEPT)
        known = promises.NAMES | attributes.PASSING
        self._risk_others(self._machine.body.details.return_attributes, known)
        for (argument, written), lanes in zip(self._arguments.items(), values, strict=True):
            self._risk_others(written, known | ON_ARGUMENTS | harmless)
            if self._machine.side == "source" and names(written) & _FOR_RESULTS:
                self._risk_unless_room(written, lanes)
            if "noalias" in written and self._writes:
                self._unaliased[argument] = block_of(lanes[0].bits)
            if "initializes" in written:
                self._initialized[argument] = self._machine.choices.pin(lanes)[0].bits
                self._machine.risk(not_modelled("initializes"), self._machine.is_ill_defined(lanes))
            if may_capture(self._provenance, argument, written):
                self._machine.risk("a pointer may be captured against its attributes")

    def access(self, kind: AccessKind, roots: list[Root], block: Term) -> None:
        """A "read" or a "write" through a pointer with these roots."""
        if kind == "write" and roots and all(map(self._is_read_only, roots)):
            self._machine.undefined_if(YES, "writes through an argument that is read-only")
        if None in roots:
            roots = [
                *roots,
                *(each for each in self._arguments if each in self._provenance.escaping),
            ]
        if not all(self._allows(kind, root) for root in roots):
            self._machine.risk(f"a {kind} may go against the function's attributes")
        for argument, own_block in self._unaliased.items():
            if roots != [argument]:
                in_both = self._is_unaliased_in_both(argument)
                self._machine.risk(
                    not_modelled("noalias"), block == own_block, is_inherited=in_both
                )
        for argument, start in self._initialized.items():
            if kind == "read" or roots != [argument]:
                self._machine.risk(not_modelled("initializes"), block == block_of(start))

    def leave(self, result: Lanes, is_written: Callable[[Term, Term], Term]) -> None:
        """The function returns. `is_written` tells of a block and an address."""
        size, other = (_returned_bytes(body) for body in (self._machine.body, self._other))
        if size > (other if self._machine.side == "target" else 0):
            is_gone = is_local(block_of(result[0].bits))
            self._machine.risk("an alloca is returned as dereferenceable", is_gone)
        for argument, start in self._initialized.items():
            ends = [
                int(n)
                for n in re.findall(r"-?\d+", str(self._arguments[argument].get("initializes")))
            ]
            if ends[-1] - ends[0] > _MAX_INITIALIZED:
                raise NotModelled(not_modelled("initializes"))
            offsets = (n for span in zip(ends[::2], ends[1::2], strict=True) for n in range(*span))
            is_done = all_of(is_written(block_of(start), address_of(start) + n) for n in offsets)
            self._machine.risk(not_modelled("initializes"), negate(is_done))

    def call(self) -> Callee:
        """The function makes a call. Returns how far its promises restrict the callee."""
        if not self._about_callees:
            return Callee.ANY
        is_inherited, name = self._about_callees[0]
        promised = {name for _, name in self._about_callees}
        if self._machine.side == "target" or promised & {"speculatable", "initializes"}:
            reason = f"a call may go against the attribute '{name}'"
            self._machine.risk(reason, is_inherited=is_inherited)
        if promised.isdisjoint(ABOUT_MEMORY | ON_ARGUMENTS | _FOR_RESULTS):
            return Callee.ANY
        must_return = names(self._attributes) & {"willreturn", "mustprogress"}
        return Callee.REMOVABLE if must_return else Callee.PASSIVE

    def _promises_about_callees(self) -> Iterator[tuple[bool, str]]:
        """What a callee could break, and whether the other side would then break it too."""
        for each in meaningful(self._attributes):
            if each not in meaningful(self._other.details.attributes):
                yield False, each.name
            elif each.name in ABOUT_MEMORY:
                # Equal pointers may differ in which argument they are derived from.
                yield "argmem" not in f"{each.name} {each.value}", each.name
        for argument, written in self._arguments.items():
            promised = {"noalias", "nofree", "initializes", "dead_on_unwind"}
            if argument in self._provenance.escaping:
                promised |= ABOUT_MEMORY
            for name in promised & names(written):
                if name == "dead_on_unwind" and self._machine.side == "target":
                    continue
                in_both = name in self._others[argument] and self._is_unaliased_in_both(argument)
                yield in_both and name != "initializes", name

    def _is_unaliased_in_both(self, argument: Node) -> bool:
        """Such an argument acts as if it had its own block, which tells what derives from it."""
        return "noalias" in self._arguments[argument] and "noalias" in self._others[argument]

    def _risk_unless_room(self, written: AttributeSet, lanes: Lanes) -> None:
        machine, type = self._machine, written.get("sret")
        size = pointers.size_of(machine, type) if isinstance(type, Type) else 0
        align = machine.world.layout.abi_align(type) if isinstance(type, Type) else 1
        bits = lanes[0].bits
        has_room = both(
            negate(machine.is_ill_defined(lanes)),
            pointers.holds(machine, bits, size),
            address_of(bits) & align - 1 == 0,
            machine.world.objects.is_writable(block_of(bits)),
        )
        machine.risk(not_modelled(min(names(written) & _FOR_RESULTS)), negate(has_room))

    def _risk_others(self, written: Iterable[Attribute], known: frozenset[str]) -> None:
        if unknown := {each.name for each in meaningful(written)} - known:
            self._machine.risk(not_modelled(min(unknown)))

    def _is_read_only(self, root: Root) -> bool:
        """Whether this is an argument that it is undefined to write through."""
        if not isinstance(root, Node) or root not in self._arguments:
            return False
        is_own_copy = any(name in self._arguments[root] for name in attributes.COPIED)
        return not is_own_copy and not self._allows("write", root)

    def _allows(self, kind: AccessKind, root: Root) -> bool:
        if isinstance(root, Node) and forbids(self._arguments.get(root, ()), kind):
            return False
        return allows(self._attributes, kind, root)
