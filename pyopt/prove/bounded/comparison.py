"""Compares all that can be seen of two executions: results, calls and memory.

Memory is compared at one symbolic address, which stands for all, at each call and at the return.
"""

from __future__ import annotations

import z3

from pyopt.ir import Type
from pyopt.prove.bounded.calls import Call, Callee, may_replace
from pyopt.prove.bounded.environment import Byte
from pyopt.prove.bounded.execution import Execution
from pyopt.prove.bounded.footprint import Probe
from pyopt.prove.bounded.memory import STRAY_TAG, Write
from pyopt.prove.refinement import Look
from pyopt.prove.semantics import pointers
from pyopt.prove.semantics.machine import Doubt
from pyopt.prove.semantics.objects import (
    BLOCK_BITS,
    COUNT_BITS,
    address_of,
    block_of,
    is_internal,
    is_local,
    is_mergeable,
    is_private,
    pointer,
)
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    any_of,
    both,
    decide,
    differ,
    either,
    negate,
    resize,
    scalars,
)

_PROVENANCE = "two pointers differ only in their provenance, or in which alloca they are into"
_REMOVABLE = "the calls differ, but an optimizer may drop or move one of them"


class Comparison:
    """Differences are of two kinds: those that a caller is sure to be able to see, and doubts.

    Each look at memory sees `window` bytes in a row, at any address.
    """

    def __init__(self, source: Execution, target: Execution, window: int) -> None:
        self._source, self._target, self._window = source, target, window
        self.certain: list[Term] = []
        self.doubts: list[Doubt] = []
        # The doubts under which the environment may not answer both sides alike.
        self.confusions: list[Doubt] = []
        # For each call of the source: whether it gets there, and the target makes no such call.
        self.strays: list[Term] = []
        # For each byte that was compared: whether it differs, a pointer to it, and both values.
        self.bytes: list[tuple[Term, Term, Lane, Lane]] = []
        self._old: Lanes = []
        self._new: Lanes = []
        self._looks = 0
        self._has_writes = any(
            isinstance(entry, Write)
            for side in (source, target)
            for entry in side.accesses.memory.shared()
        )
        # The byte that the current look is at.
        self._block = self._address = NO
        # For each look: whether the target's accesses may break a promise that the source's keep.
        self.excesses: list[Term] = []

    def look(self) -> Look:
        source, target = self._source, self._target
        firsts = len(self.certain), len(self.doubts)
        self._old, self._new, self._looks = [], [], self._looks + 1
        self._block = z3.BitVec(f"seen block {self._looks}", BLOCK_BITS)
        self._address = z3.BitVec(f"seen address {self._looks}", source.machine.world.objects.width)
        probe = Probe(self._block, self._address, z3.BitVec(f"seen time {self._looks}", COUNT_BITS))
        self._compare_values(
            source.returns, source.result, target.result, source.machine.body.type.result
        )
        self.certain += [
            differ(source.returns, target.returns),
            differ(source.calling.final_count, target.calling.final_count),
        ]
        removable = (
            each
            for each in (*source.calling.made, *target.calling.made)
            if each.callee >= Callee.PRINTF
        )
        is_any_removable = any_of(each.guard for each in removable)
        self.confusions.append(Doubt(both(is_any_removable, any_of(self.certain[-2:])), _REMOVABLE))
        self._compare_lifetimes()
        for old in source.calling.made:
            self._match_call(old)
        if self._has_writes:
            self._compare_final_memory()
        self._compare_footprints(probe)
        for (size, align), (other, other_align) in zip(
            source.accesses.escaping, target.accesses.escaping, strict=False
        ):
            is_changed = YES if other_align < align else differ(size, other)
            self._confusion(is_changed, "an alloca that escapes has changed")
        place = tuple(probe) if self._has_writes or self.excesses else ()
        return Look(self._found_since(*firsts), self._old, self._new, place)

    def _found_since(self, certain: int, doubts: int) -> Term:
        return either(*self.certain[certain:], *(each.condition for each in self.doubts[doubts:]))

    def _match_call(self, old: Call) -> None:
        machine, firsts = self._source.machine, (len(self.certain), len(self.doubts))
        # The likeliest partner comes first, because the first guess follows the order of values.
        for new in sorted(self._target.calling.made, key=old.unlikeness):
            machine.world.deadline.check()
            if (is_same := decide(old.number == new.number)) is not NO:
                self._compare_calls(both(old.guard, new.guard, is_same), old, new)
        if machine.choices.has_frozen:
            is_missing = both(old.guard, z3.ULE(self._target.calling.final_count, old.number))
            is_defined = negate(any_of(machine.undefined[: old.undefined]))
            self.strays.append(both(is_defined, either(is_missing, self._found_since(*firsts))))

    def _doubt(self, condition: Term, reason: str) -> None:
        if condition is not NO:
            self.doubts.append(Doubt(condition, reason))

    def _confusion(self, condition: Term, reason: str) -> None:
        self._doubt(condition, reason)
        self.confusions.append(Doubt(condition, reason))

    def _compare_values(self, guard: Term, old: Lanes, new: Lanes, type: Type) -> None:
        if self._looks > 1:
            old, new = (
                self._source.machine.choices.renew(old),
                self._target.machine.choices.renew(new),
            )
        self._old += old
        self._new += new
        for before, after, scalar in zip(old, new, scalars(type), strict=True):
            matters, differs = both(guard, negate(before.poison)), differ(before.bits, after.bits)
            if scalar.is_pointer and differs is not NO:
                differs = self._compare_pointers(matters, before, after)
            self.certain.append(both(matters, either(after.poison, differs)))

    def _compare_pointers(self, matters: Term, before: Lane, after: Lane) -> Term:
        """Note the doubts about two pointers, and return when they are sure to differ."""
        old, new = block_of(before.bits), block_of(after.bits)
        is_elsewhere = differ(address_of(before.bits), address_of(after.bits))
        is_any_local = either(is_local(old), is_local(new))
        # A pointer into no object may gain provenance.
        has_other_block = both(differ(old, new), either(old != 0, is_any_local))
        differs = both(matters, either(is_elsewhere, has_other_block))
        self._doubt(both(differs, is_mergeable(old), is_mergeable(new)), pointers.MERGED)
        self._doubt(differs, _PROVENANCE)
        self._confusion(both(differs, negate(after.poison), is_any_local), _PROVENANCE)
        may_be_merged = both(is_mergeable(old), is_mergeable(new), differ(old, new))
        self._confusion(both(matters, may_be_merged), pointers.MERGED)
        return both(is_elsewhere, negate(is_any_local))

    def _compare_calls(self, guard: Term, old: Call, new: Call) -> None:
        *arguments, (callee, _) = old.operands
        *others, (other, _) = new.operands
        is_same = NO
        if callee[0].bits.size() == other[0].bits.size():
            # A callee is known by its address alone, as it is to the promotion of indirect calls.
            is_same = negate(differ(address_of(callee[0].bits), address_of(other[0].bits)))
        first = len(self.certain)
        self.certain.append(both(guard, negate(is_same)))
        bodies = self._source.machine.body, self._target.machine.body
        if [type for _, type in arguments] != [type for _, type in others]:
            self._confusion(
                both(guard, is_same), "the arguments of a call have changed their types"
            )
        else:
            if not may_replace(old.node, new.node, bodies, self._target.is_frame_shared):
                self._confusion(both(guard, is_same), "the attributes of a call have changed")
            for (before, type), (after, _) in zip(arguments, others, strict=True):
                self._compare_values(guard, before, after, type)
        if max(old.callee, new.callee) >= Callee.PRINTF:
            # Of `printf`, only the callee and the format may be changed.
            is_printf = old.callee is new.callee is Callee.PRINTF
            differences = self.certain[first : first + 2] if is_printf else self.certain[first:]
            self.confusions.append(Doubt(any_of(differences), _REMOVABLE))
        if not self._has_writes:
            return
        block = self._block
        is_seen = both(guard, negate(is_private(block)), negate(pointers.is_dead(old.lives, block)))
        self._doubt(
            both(is_seen, pointers.is_dead(new.lives, block)),
            "the lifetime of an alloca has changed",
        )
        is_reached = NO
        if old.callee is new.callee is Callee.ANY:
            is_public = negate(either(is_local(block), is_internal(block)))
            is_reached = either(is_public, *(block == each for each in old.given))
        self._compare_memory(is_seen, is_reached, old.moment, new.moment)

    def _compare_lifetimes(self) -> None:
        """Allocas whose lifetimes do not overlap may share an address."""
        old, new = self._source.accesses.lifetime_markers, self._target.accesses.lifetime_markers
        is_changed = YES
        if [each[:2] for each in old] == [each[:2] for each in new]:
            is_changed = any_of(differ(a[2], b[2]) for a, b in zip(old, new, strict=True))
        if len(self._target.accesses.escaping) > 1 and new:
            self._doubt(is_changed, "allocas with new lifetimes may come to share an address")

    def _compare_final_memory(self) -> None:
        old, new = self._source.accesses.memory, self._target.accesses.memory
        is_seen = both(self._source.returns, negate(is_local(self._block)))
        self._compare_memory(is_seen, YES, len(old.history), len(new.history))

    def _compare_footprints(self, probe: Probe) -> None:
        old, accesses = self._source.accesses.footprint, self._target.accesses
        new, tagged_only = accesses.footprint, not accesses.contract.is_about_all_accesses
        self._doubt(new.adds_store(old, probe), "a new store could race with another thread")
        if self._target.machine.inherited_risks:
            self.excesses.append(new.exceeds(old, probe, tagged_only=tagged_only))

    def _compare_memory(self, guard: Term, is_reached: Term, *moments: int) -> None:
        addresses = [self._address, *(self._address + n for n in range(1, self._window))]
        old = self._read(self._source, addresses, moments[0])
        new = self._read(self._target, addresses, moments[1])
        for address, before, after in zip(addresses, old, new, strict=True):
            self._compare_bytes(guard, is_reached, address, before, after)

    def _read(self, side: Execution, addresses: list[Term], moment: int) -> list[Byte]:
        """What one load of these bytes could see."""
        memory, choices = side.accesses.memory, side.machine.choices
        # These choices are a byte's own, so a stored value of several bytes cannot imitate them.
        with choices.set_apart("byte"):
            history = memory.shared(moment)
            found = [memory.byte(self._block, address, history) for address in addresses]
        values = [Lane(each.bits, each.poison) for each in found]
        lanes = choices.renew([*values, *(Lane(each.tag) for each in found)])
        pairs = zip(lanes, lanes[len(found) :], strict=False)
        return [Byte(*value, tag.bits) for value, tag in pairs]

    def _compare_bytes(
        self, guard: Term, is_reached: Term, address: Term, old: Byte, new: Byte
    ) -> None:
        before, after = Lane(old.bits, old.poison), Lane(new.bits, new.poison)
        self._old.append(before)
        self._new.append(after)
        matters, differs = both(guard, negate(before.poison)), differ(before.bits, after.bits)
        # Read as a pointer, an integer may access whatever is at its address.
        self._doubt(both(matters, old.tag != STRAY_TAG, differ(old.tag, new.tag)), _PROVENANCE)
        self._doubt(
            both(matters, either(after.poison, differs)), "memory differs that a callee may not see"
        )
        blocks = [resize(each.tag, BLOCK_BITS) for each in (old, new)]
        is_plain = negate(either(*map(is_local, blocks), both(*map(is_mergeable, blocks))))
        self.certain.append(
            both(matters, is_reached, either(after.poison, both(differs, is_plain)))
        )
        self.bytes.append((self.certain[-1], pointer(self._block, address), before, after))
