"""What a function's own attributes forbid. Anything that might break one is a risk."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from pyopt.ir import Attribute, AttributeSet, GlobalVariable
from pyopt.ir.details import attributes_at
from pyopt.prove.provenance import Provenance, Root
from pyopt.prove.semantics import attributes, promises
from pyopt.prove.semantics.attributes import (
    ABOUT_CALLS,
    ABOUT_MEMORY,
    binding,
    meaningful,
    not_modelled,
)
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of, block_of, is_local
from pyopt.prove.snapshot import Node, Snapshot
from pyopt.prove.terms import YES, Lanes, Term, all_of, negate
from pyopt.prove.verdict import NotModelled

_MAX_INITIALIZED = 256
_FORBIDS = {"readonly": ("write",), "writeonly": ("read",), "readnone": ("read", "write")}
_ON_ARGUMENTS = frozenset(
    {*_FORBIDS, "nocapture", "captures", "noalias", "nofree", "returned", "initializes"}
)
_ON_FUNCTIONS = ABOUT_CALLS | ABOUT_MEMORY | {"noreturn"}
# Harmless as long as both sides have them.
_KEPT = frozenset({"convergent", "speculatable", "strictfp", "null_pointer_is_valid"})
# What the caller has set up, or will not look at. These never change, and bind no target.
_ABOUT_CALLERS = frozenset({"sret", "byval", "writable", "dead_on_unwind", "dead_on_return"})


def check_headers(source: Snapshot, target: Snapshot) -> None:
    """Raise NotModelled if the two differ in a way that running them would not show."""
    old, new = source.details, target.details
    if (old.calling_convention, old.gc) != (new.calling_convention, new.gc):
        raise NotModelled("the calling conventions differ")
    if _code_before(source) != _code_before(target):
        raise NotModelled("prefix and prologue data are not modelled")
    changed = binding(old.attributes) ^ binding(new.attributes)
    names = {each.name for each in changed} - _ON_FUNCTIONS
    for before, after in zip(_value_attributes(source), _value_attributes(target), strict=True):
        changed = binding(before) ^ binding(after)
        names |= {each.name for each in changed} - promises.NAMES - _ON_ARGUMENTS
    if names:
        raise NotModelled(f"a change to the attribute '{min(names)}' is not modelled")


def _code_before(body: Snapshot) -> dict[str, object]:
    return {role: value for role, value in body.header_constants.items() if role != "personality"}


def _value_attributes(body: Snapshot) -> list[AttributeSet]:
    details = body.details
    places = range(len(body.arguments))
    return [
        details.return_attributes,
        *(attributes_at(details.parameter_attributes, i) for i in places),
    ]


def _returned_bytes(body: Snapshot) -> int:
    promised = promises.read_promises(body.details.return_attributes)
    return max(promised.dereferenceable, promised.dereferenceable_or_null)


class Contract:
    def __init__(self, machine: Machine, provenance: Provenance, other: Snapshot) -> None:
        self._machine, self._provenance = machine, provenance
        body = machine.body
        self._attributes = body.details.attributes
        self._arguments = dict(zip(body.arguments, _value_attributes(body)[1:], strict=True))
        self._unaliased: dict[Node, Term] = {}
        # The arguments that `initializes` is on, and their values.
        self._initialized: dict[Node, Term] = {}
        self._writes = any(node.opcode == "store" or node.is_call for node in body.nodes)
        self._other = other
        self._others = dict(zip(body.arguments, _value_attributes(other)[1:], strict=True))
        # Whether the promises that both sides make bear on accesses without metadata.
        self.is_about_all_accesses = any(map(self._is_unaliased_in_both, body.arguments))
        self._about_callees = sorted(self._promises_about_callees())

    def enter(self, values: list[Lanes]) -> None:
        harmless = _ABOUT_CALLERS if self._machine.side == "target" else frozenset()
        keywords = [each for each in self._attributes if not each.is_string]
        self._risk_others(keywords, _ON_FUNCTIONS | _KEPT)
        known = promises.NAMES | attributes.PASSING
        self._risk_others(self._machine.body.details.return_attributes, known)
        for (argument, written), lanes in zip(self._arguments.items(), values, strict=True):
            self._risk_others(written, known | _ON_ARGUMENTS | harmless)
            if "noalias" in written and self._writes:
                self._unaliased[argument] = block_of(lanes[0].bits)
            if "initializes" in written:
                self._initialized[argument] = self._machine.choices.pin(lanes)[0].bits
                self._machine.risk(not_modelled("initializes"), self._machine.is_ill_defined(lanes))
            if self._may_capture(argument, written):
                self._machine.risk("a pointer may be captured against its attributes")

    def access(self, kind: str, roots: list[Root], block: Term) -> None:
        """A "read" or a "write" through a pointer with these roots."""
        if kind == "write" and roots and all(map(self._is_read_only, roots)):
            self._machine.undefined_if(YES)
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

    def call(self) -> None:
        for is_inherited, name in self._about_callees[:1]:
            reason = f"a call may go against the attribute '{name}'"
            self._machine.risk(reason, is_inherited=is_inherited)

    def _promises_about_callees(self) -> Iterator[tuple[bool, str]]:
        """What a callee could break, and whether the other side would then break it too."""
        for each in meaningful(self._attributes):
            if each not in meaningful(self._other.details.attributes):
                yield False, each.name
            elif each.name in ABOUT_MEMORY:
                # Equal pointers may differ in which argument they are derived from.
                yield "argmem" not in f"{each.name} {each.value}", each.name
        for argument, written in self._arguments.items():
            names = {"noalias", "nofree", "initializes"}
            names |= {*_FORBIDS} if argument in self._provenance.escaping else set()
            for name in (name for name in names if name in written):
                in_both = name in self._others[argument] and self._is_unaliased_in_both(argument)
                yield in_both and name != "initializes", name

    def _is_unaliased_in_both(self, argument: Node) -> bool:
        """Such an argument acts as if it had its own block, which tells what derives from it."""
        return "noalias" in self._arguments[argument] and "noalias" in self._others[argument]

    def _risk_others(self, written: Iterable[Attribute], known: frozenset[str]) -> None:
        if unknown := {each.name for each in meaningful(written)} - known:
            self._machine.risk(not_modelled(min(unknown)))

    def _may_capture(self, argument: Node, written: AttributeSet) -> bool:
        if "nocapture" not in written and "captures" not in written:
            return False
        provenance, allowed = self._provenance, str(written.get("captures"))
        anywhere, _, by_returning = allowed.partition("ret:")
        return (
            argument in provenance.captured
            or (
                argument in provenance.compared
                and "address" not in anywhere.replace(",", " ").split()
            )
            or (argument in provenance.returned and by_returning.strip() != "address, provenance")
        )

    def _is_read_only(self, root: Root) -> bool:
        """Whether this is an argument that it is undefined to write through."""
        if not isinstance(root, Node) or root not in self._arguments:
            return False
        is_own_copy = any(name in self._arguments[root] for name in attributes.COPIED)
        return not is_own_copy and not self._allows("write", root)

    def _allows(self, kind: str, root: Root) -> bool:
        if isinstance(root, Node) and root.opcode == "alloca":
            return True
        if isinstance(root, GlobalVariable) and root.is_constant:
            return True
        if isinstance(root, Node):
            return self._may(kind, "argmem") and not _forbids(self._arguments[root], kind)
        return self._may(kind, "") and self._may(kind, "errnomem")

    def _may(self, kind: str, place: str) -> bool:
        written = self._attributes
        if _forbids(written, kind) or "inaccessiblememonly" in written:
            return False
        if "argmemonly" in written or "inaccessiblemem_or_argmemonly" in written:
            return place == "argmem"
        if "memory" not in written:
            return True
        parts = (part.rpartition(":") for part in str(written.get("memory")).split(","))
        effects = {where.strip(): effect for where, _, effect in parts}
        return kind in effects.get(place, effects.get("", ""))


def _forbids(written: AttributeSet, kind: str) -> bool:
    return any(name in written and kind in kinds for name, kinds in _FORBIDS.items())
