"""Byte-level memory, as the list of all writes so far.

A read looks back through the writes that may overlap it, and becomes a chain of if-then-else that
ends at the memory on entry. A scalar that is read as it was written is not split into bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import z3

from pyopt.ir import Type
from pyopt.prove.bounded.environment import TAG_BITS, Byte, Environment
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import (
    BLOCK_BITS,
    FIRST_PRIVATE,
    address_of,
    block_of,
    is_internal,
    is_local,
    is_private,
    pointer,
)
from pyopt.prove.semantics.pointers import LOCAL_ADDRESS
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Term,
    all_of,
    any_of,
    both,
    choose,
    choose_lane,
    decide,
    either,
    join,
    known_value,
    negate,
    number,
    numeral,
    resize,
)

_NO_TAG = number(0, TAG_BITS)
# Marks a stored pointer that is into no block, which is not the same as a stored integer.
STRAY_TAG = number(1 << BLOCK_BITS, TAG_BITS)


class Scalar(NamedTuple):
    """One stored lane, and its bits padded to whole bytes."""

    lane: Lane
    type: Type
    padded: Term
    tag: Term


class Fill(NamedTuple):
    """One byte, written again and again."""

    byte: Lane


class Copy(NamedTuple):
    """The bytes that another place held after the writes in `history`."""

    block: Term
    address: Term
    history: Sequence[Entry]


class Write(NamedTuple):
    """A store, a fill or a copy, which happens if `guard` holds."""

    guard: Term
    # The bit of the run of a block that did this; 0 for what was always there.
    visit: int
    block: Term
    address: Term
    size: Term
    content: Scalar | Fill | Copy
    # False if this is known to miss the allocas that do not escape, whatever `block` looks like.
    may_be_private: bool = False
    # The block, the address and the size, if all are known numbers.
    span: tuple[int, int, int] | None = None

    def with_span(self) -> Write:
        block, address, size = map(numeral, (self.block, self.address, self.size))
        if block is None or address is None or size is None:
            return self
        return self._replace(span=(block, address, size))

    @property
    def is_private(self) -> bool:
        if self.span is not None:
            return self.may_be_private and self.span[0] >= FIRST_PRIVATE
        return self.may_be_private and is_private(self.block) is YES


class Clobber(NamedTuple):
    """A call, which may write to any block that has escaped."""

    guard: Term
    number: Term
    # The allocas that it or an earlier call was handed, which it can surely reach.
    given: Sequence[Term]
    # Whether a counterexample must do without its writes.
    is_passive: bool


Entry: TypeAlias = "Write | Clobber"


class Memory:
    """The writes of one side, in the order in which they may happen."""

    def __init__(self, machine: Machine, environment: Environment) -> None:
        self._machine, self._environment = machine, environment
        self.history: list[Entry] = []

    def scalar(self, lane: Lane, type: Type) -> Scalar:
        bits = address_of(lane.bits) if type.is_pointer else lane.bits
        if spare := -bits.size() % 8:
            padding = self._machine.choices.make("frozen", "padding", spare)
            if self._machine.side == "target":
                reason = f"the padding of a stored '{type}' is unspecified"
                self._machine.approximate(reason, padding != 0)
            bits = z3.Concat(padding, bits)
        tag = _NO_TAG
        if type.is_pointer:
            block = resize(block_of(lane.bits), TAG_BITS)
            tag = choose(decide(both(block == 0, address_of(lane.bits) != 0)), STRAY_TAG, block)
        return Scalar(lane, type, bits, tag)

    def read(
        self, block: Term, address: Term, type: Type, history: Sequence[Entry], visits: int
    ) -> Lane:
        """One scalar. `visits` has the bits of the runs of blocks that are sure to be over."""
        size = self._machine.world.layout.store_size(type)
        self._environment.prepare(self._machine, block, address, type)
        history = self._overlapping(block, address, size, history)
        for entry in history:
            if isinstance(entry, Write) and _is_padded(entry.content, type):
                reason = "where the bits of an integer of odd width are stored is unspecified"
                self._machine.approximate(reason, both(entry.guard, entry.block == block))
        # The latest writes of this very scalar need not be taken apart into bytes.
        hits: list[tuple[Term, Lane]] = []
        while history and isinstance(write := history[-1], Write):
            content = write.content
            if not isinstance(content, Scalar) or content.type is not type:
                break
            if known_value(address - write.address) != 0:
                break
            is_over = write.visit & visits == write.visit
            hits.append(
                (both(YES if is_over else write.guard, decide(block == write.block)), content.lane)
            )
            history.pop()
            if hits[-1][0] is YES:
                break
        if hits and hits[-1][0] is YES:
            result = hits.pop()[1]
        else:
            pieces = [self.byte(block, address + place, history, visits) for place in range(size)]
            result = self._assemble(pieces, type, negate(any_of(hit for hit, _ in hits)))
        for hit, lane in reversed(hits):
            result = choose_lane(hit, lane, result)
        return result

    def byte(self, block: Term, address: Term, history: Sequence[Entry], visits: int = 0) -> Byte:
        self._machine.world.deadline.check()
        layers: list[tuple[Term, Byte]] = []
        is_hidden = is_private(block) is YES
        for entry in reversed(history):
            if isinstance(entry, Clobber):
                if (hit := self._is_clobbered(entry, block)) is not NO:
                    layers.append(
                        (hit, self._environment.byte(self._machine, block, address, entry.number))
                    )
                continue
            if is_hidden and not entry.may_be_private:
                continue
            if (hit := _covers(entry, block, address)) is NO:
                continue
            content = self._byte_of(entry, z3.simplify(address - entry.address), visits)
            layers.append(
                (hit if entry.visit & visits == entry.visit else both(entry.guard, hit), content)
            )
            if layers[-1][0] is YES:
                result = layers.pop()[1]
                break
        else:
            result = self._environment.byte(self._machine, block, address, None)
        for hit, content in reversed(layers):
            result = Byte(*(choose(hit, *pair) for pair in zip(content, result, strict=True)))
        return result

    def shared(self, moment: int | None = None) -> list[Entry]:
        """The history up to a moment, without the writes that only this function can see."""
        return [
            entry
            for entry in self.history[:moment]
            if isinstance(entry, Clobber) or not entry.is_private
        ]

    def is_written(self, block: Term, address: Term) -> Term:
        writes = (entry for entry in self.history if isinstance(entry, Write))
        return any_of(both(write.guard, _covers(write, block, address)) for write in writes)

    def _overlapping(
        self, block: Term, address: Term, size: int, history: Sequence[Entry]
    ) -> list[Entry]:
        kept: list[Entry] = []
        known, is_hidden = known_value(block), is_private(block) is YES
        start = numeral(address)
        for entry in history:
            self._machine.world.deadline.check()
            if isinstance(entry, Clobber):
                if not is_hidden:
                    kept.append(entry)
            elif entry.span is not None and known is not None and start is not None:
                if _meet(entry.span, (known, start, size), 1 << address.size()):
                    kept.append(entry)
            elif known is not None and z3.is_bv_value(entry.block) and not entry.block.eq(block):
                continue
            elif entry.may_be_private or not is_hidden:
                apart = both(
                    z3.UGE(address - entry.address, entry.size),
                    z3.UGE(entry.address - address, size),
                )
                if decide(either(block != entry.block, apart)) is not YES:
                    kept.append(entry)
        return kept

    def _is_clobbered(self, call: Clobber, block: Term) -> Term:
        is_open = either(is_local(block), self._machine.world.objects.is_writable(block))
        overwrites = self._environment.overwrites(call.number, block)
        hit = both(call.guard, negate(is_private(block)), is_open, overwrites)
        is_unseen = both(is_local(block), *(block != each for each in call.given))
        self._machine.approximate(
            "which allocas a call can reach is not modelled", both(hit, is_unseen)
        )
        is_barred = YES if call.is_passive else is_internal(block)
        self._machine.approximate("what a callee may write is not modelled", both(hit, is_barred))
        return hit

    def _byte_of(self, write: Write, offset: Term, visits: int) -> Byte:
        content = write.content
        if isinstance(content, Fill):
            return Byte(*self._machine.choices.renew([content.byte])[0], _NO_TAG)
        if isinstance(content, Copy):
            return self.byte(content.block, content.address + offset, content.history, visits)
        parts = [
            z3.Extract(low + 7, low, content.padded) for low in range(0, content.padded.size(), 8)
        ]
        if self._machine.world.layout.is_big_endian:
            parts.reverse()
        known = known_value(offset)
        bits = parts[min(known or 0, len(parts) - 1)]
        for place in range(1, len(parts)) if known is None else ():
            bits = choose(offset == place, parts[place], bits)
        return Byte(bits, content.lane.poison, content.tag)

    def _assemble(self, pieces: list[Byte], type: Type, is_used: Term) -> Lane:
        machine, tag = self._machine, pieces[0].tag
        ordered = pieces if machine.world.layout.is_big_endian else pieces[::-1]
        bits, poison = join([each.bits for each in ordered]), any_of(each.poison for each in pieces)
        if type.is_pointer:
            is_whole = both(tag != 0, all_of(each.tag == tag for each in pieces[1:]))
            is_forged = both(is_used, negate(is_whole), negate(poison), bits != 0)
            machine.approximate("reading an integer as a pointer is not modelled", is_forged)
            machine.world.objects.realism.append(either(negate(both(is_used, is_whole)), bits != 0))
            block = choose(is_whole, resize(tag, BLOCK_BITS), machine.world.objects.exposed(bits))
            return Lane(pointer(block, bits), poison)
        machine.approximate(
            LOCAL_ADDRESS, both(is_used, any_of(is_local(each.tag) for each in pieces))
        )
        width = machine.world.width(type)
        if width != bits.size():
            machine.risk(f"an '{type}' is loaded that may not have been stored as one", is_used)
        return Lane(resize(bits, width), poison)


def _meet(first: tuple[int, int, int], second: tuple[int, int, int], modulus: int) -> bool:
    """Whether two spans of bytes overlap, in an address space of this size."""
    gap = first[1] - second[1]
    return first[0] == second[0] and (gap % modulus < second[2] or -gap % modulus < first[2])


def _is_padded(content: Scalar | Fill | Copy, read_as: Type) -> bool:
    """Whether a scalar that does not fill its bytes is read back as another type."""
    if not isinstance(content, Scalar) or content.type is read_as:
        return False
    return content.type.is_integer and content.padded.size() != content.lane.bits.size()


def _covers(write: Write, block: Term, address: Term) -> Term:
    return decide(both(block == write.block, z3.ULT(address - write.address, write.size)))
