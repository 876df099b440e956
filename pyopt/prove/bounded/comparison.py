"""Compares all that can be seen of two executions: results, calls and memory."""

from __future__ import annotations

import z3

from pyopt.ir import Type
from pyopt.prove.bounded.calls import Call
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
    is_local,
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
    scalars,
)

_PROVENANCE = "two pointers differ only in their provenance, or in which alloca they are into"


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
            differ(source.final_count, target.final_count),
        ]
        for old in source.calls:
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
        for new in sorted(self._target.calls, key=old.unlikeness):
            machine.world.deadline.check()
            if (is_same := decide(old.number == new.number)) is not NO:
                self._compare_calls(both(old.guard, new.guard, is_same), old, new)
        if machine.choices.has_frozen:
            is_missing = both(old.guard, z3.ULE(self._target.final_count, old.number))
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
                self._doubt(both(matters, differs), _PROVENANCE)
                is_any_local = either(
                    is_local(block_of(before.bits)), is_local(block_of(after.bits))
                )
                self._confusion(
                    both(matters, negate(after.poison), differs, is_any_local), _PROVENANCE
                )
                differs = both(
                    address_of(before.bits) != address_of(after.bits), negate(is_any_local)
                )
            self.certain.append(both(matters, either(after.poison, differs)))

    def _compare_calls(self, guard: Term, old: Call, new: Call) -> None:
        is_same_callee = both(guard, old.operands[-1][0][0].bits == new.operands[-1][0][0].bits)
        if old.signature != new.signature or new.never_unwinds > old.never_unwinds:
            self._confusion(is_same_callee, "the attributes of a call have changed")
        if [type for _, type in old.operands] != [type for _, type in new.operands]:
            self._confusion(is_same_callee, "the arguments of a call have changed their types")
            self._compare_values(
                guard, old.operands[-1][0], new.operands[-1][0], old.operands[-1][1]
            )
            return
        for (before, type), (after, _) in zip(old.operands, new.operands, strict=True):
            self._compare_values(guard, before, after, type)
        if not self._has_writes:
            return
        block = self._block
        is_seen = both(guard, negate(is_private(block)), negate(pointers.is_dead(old.lives, block)))
        self._doubt(
            both(is_seen, pointers.is_dead(new.lives, block)),
            "the lifetime of an alloca has changed",
        )
        is_reached = either(negate(is_local(block)), *(block == each for each in old.given))
        self._compare_memory(is_seen, is_reached, old.moment, new.moment)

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
        self._doubt(
            both(matters, old.tag != 0, old.tag != STRAY_TAG, differ(old.tag, new.tag)), _PROVENANCE
        )
        self._doubt(
            both(matters, either(after.poison, differs)), "memory differs that a callee may not see"
        )
        is_plain = negate(either(is_local(old.tag), is_local(new.tag)))
        self.certain.append(
            both(matters, is_reached, either(after.poison, both(differs, is_plain)))
        )
        self.bytes.append((self.certain[-1], pointer(self._block, address), before, after))
