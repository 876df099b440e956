"""Which bytes one side reads and writes, and what its metadata promises about those accesses.

The prover does not know whether a promise such as `!tbaa` or `noalias` is kept: that depends on
callers and callees too. But a target that only makes accesses which the source makes, under no
further promises, can only break one where the source does.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import z3

from pyopt.prove.semantics.attributes import AccessKind
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import is_local, is_private
from pyopt.prove.semantics.promises import is_immutable
from pyopt.prove.snapshot import Attachment, Snapshot
from pyopt.prove.terms import NO, YES, Term, any_of, both, decide, either, negate

_SCOPED = ("alias.scope", "noalias")
TAGS = ("tbaa", "tbaa.struct", "invariant.load", *_SCOPED)


class MemoryAccess(NamedTuple):
    """One run of a load or a store, or one half of a copy."""

    kind: AccessKind
    guard: Term
    # How many calls came before. Each may have let another thread in, or have reused the memory.
    calls: Term
    block: Term
    address: Term
    size: Term
    # The metadata that says what this may overlap.
    tags: frozenset[Attachment]


class Probe(NamedTuple):
    """Any one byte, between any two calls."""

    block: Term
    address: Term
    calls: Term


class Footprint:
    """The accesses of one side."""

    def __init__(self, machine: Machine, other: Snapshot) -> None:
        self._machine = machine
        self._has_loops = machine.body.has_loops or other.has_loops
        self._visible: list[MemoryAccess] = []
        self._tagged: list[MemoryAccess] = []

    def add(self, access: MemoryAccess) -> None:
        if any(name == "tbaa.struct" for name, _ in access.tags):
            # Its fields are counted from the start of the access.
            start = "tbaa.struct", (access.address.get_id(),)
            access = access._replace(tags=access.tags | {start})
        if access.tags:
            self._note_tags(access)
        if is_private(access.block) is not YES:
            self._visible.append(access)

    def adds_store(self, source: Footprint, probe: Probe) -> Term:
        """Whether this writes a byte that another thread may see, when the source does not."""
        own, given = ([a for a in side._visible if a.kind == "write"] for side in (self, source))
        is_new = both(_touches(own, probe), negate(_touches(given, probe)))
        # No other thread can have an alloca before the first call.
        is_own = either(is_private(probe.block), both(is_local(probe.block), probe.calls == 0))
        return both(negate(is_own), is_new)

    def exceeds(self, source: Footprint, probe: Probe, *, tagged_only: bool) -> Term:
        """Whether this accesses the byte in a way, or under a promise, that the source does not."""
        groups: dict[tuple[AccessKind, frozenset[Attachment]], list[MemoryAccess]] = defaultdict(
            list
        )
        for access in self._visible:
            if access.tags or not tagged_only:
                groups[access.kind, access.tags].append(access)
        excess = []
        for (kind, tags), own in groups.items():
            self._machine.world.deadline.check()
            given = [a for a in source._visible if a.kind in (kind, "write") and tags <= a.tags]
            excess.append(both(_touches(own, probe), negate(_touches(given, probe))))
        return both(negate(is_private(probe.block)), any_of(excess))

    def _note_tags(self, new: MemoryAccess) -> None:
        machine, names = self._machine, sorted(name for name, _ in new.tags)
        reason, is_in_sight = f"the metadata '!{names[0]}' is not modelled", YES
        if machine.side == "target":
            # In a loop, the same scope may stand for one iteration or for all.
            is_unclear = self._has_loops and any(name in _SCOPED for name in names)
            machine.risk(reason, is_inherited=not is_unclear)
            is_in_sight = is_private(new.block)
        if is_in_sight is NO:
            return
        if any(map(is_immutable, new.tags)):
            machine.risk(reason, is_in_sight)
        # Other tags can only be wrong about accesses that overlap.
        for old in self._tagged:
            machine.world.deadline.check()
            if old.tags != new.tags or len(names) > 1:
                gap = new.address - old.address
                is_near = either(z3.ULT(gap, old.size), z3.ULT(-gap, new.size))
                overlaps = both(is_in_sight, old.guard, old.block == new.block, is_near)
                machine.risk(reason, decide(overlaps))
        self._tagged.append(new)


def _touches(accesses: list[MemoryAccess], probe: Probe) -> Term:
    return any_of(
        both(
            each.guard,
            probe.calls == each.calls,
            probe.block == each.block,
            z3.ULT(probe.address - each.address, each.size),
        )
        for each in accesses
    )
