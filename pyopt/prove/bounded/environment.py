"""All that comes from outside a function: arguments, memory, and what each call does.

The environment answers the n-th call of both sides alike. That is right as long as the two make
the same calls, which is part of what is checked.
"""

from __future__ import annotations

import enum
from collections.abc import Hashable
from typing import NamedTuple

import z3

from pyopt.ir import Type, Value
from pyopt.prove.bounded.sampling import Sampler
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import (
    BLOCK_BITS,
    FIRST_ESCAPING,
    FIRST_HEAP,
    address_of,
    block_of,
    is_internal,
    is_local,
    pointer,
    visible,
)
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    both,
    choose,
    known_value,
    number,
    resize,
    scalars,
)
from pyopt.prove.verdict import NotModelled

TAG_BITS = BLOCK_BITS + 1
_ESCAPED = "which pointers a callee has kept is not modelled"
_INTERNAL = "whether the address of an internal variable is known outside is not modelled"
_PLAIN_TAG_BITS = 5


class Byte(NamedTuple):
    """One byte of memory."""

    bits: Term
    poison: Term
    # The block of the pointer that this is a part of, or 0.
    tag: Term


class Input(NamedTuple):
    """One lane of an argument."""

    bits: Term
    poison: Term
    is_undef: Term
    # Which bits are undef, if any are. None stands for all.
    mask: Term | None = None


class Undefs(enum.Enum):
    """How much of an input may be undef."""

    # No input is undef or poison, and each pointer argument is to an object of its own.
    PLAIN = enum.auto()
    NONE = enum.auto()
    WHOLE = enum.auto()
    SOME_BITS = enum.auto()


class Environment:
    """The inputs of one attempt, which both sides share."""

    def __init__(self, undefs: Undefs, sampler: Sampler | None = None) -> None:
        """With a sampler, plain inputs get concrete values as they are first looked at."""
        self._undefs, self._sampler = undefs, sampler
        # The values that memory has been given so, by block and address, and facts that say so.
        self._sampled: dict[tuple[int | None, int | None], Byte] = {}
        self._answers: dict[Hashable, Term] = {}
        self.facts: list[Term] = []
        # Whether anything was asked for that depends on `undefs`.
        self.could_have_undef = False
        self.arguments: dict[int, list[Input]] = {}
        self._objects = 0
        self._symbols: dict[Value, int] = {}
        # Whether an input is undef or poison, for each that was asked for.
        self.oddities: list[Term] = []
        # Whether an input is undef in only some of its bits, for each that can be.
        self.partly_undef: list[Term] = []
        # How far each pointer is from the start of its block.
        self.offsets: list[Term] = []
        # Whether a byte of memory is poison, for each that was asked for.
        self.poison_bytes: list[Term] = []
        # The integers among the arguments and results.
        self.numbers: list[Term] = []

    def argument(self, machine: Machine, index: int, type: Type, is_defined: bool) -> Lanes:
        """The first side to ask decides whether the argument is known to be well defined."""
        if index not in self.arguments:
            self.arguments[index] = [
                self._input(f"argument {index}.{place}", (), machine, scalar, is_defined)
                for place, scalar in enumerate(scalars(type))
            ]
        inputs = enumerate(self.arguments[index])
        return [self._use(machine, ("argument", index, place), each) for place, each in inputs]

    def result(self, machine: Machine, count: Term, type: Type, name: str = "result") -> Lanes:
        lanes = []
        for place, scalar in enumerate(scalars(type)):
            given = self._input(f"{name} {place}: {scalar}", (count,), machine, scalar, False)
            if scalar.is_pointer:
                machine.approximate(_ESCAPED, is_local(block_of(given.bits)))
            lanes.append(self._use(machine, (name, place, count.hash()), given))
        return lanes

    @property
    def is_concrete(self) -> bool:
        return self._sampler is not None

    def returns(self, count: Term) -> Term:
        return YES if self.is_concrete else _unknown("returns", (count,))

    def unwinds(self, count: Term) -> Term:
        """Whether a call that does not return goes to its landing pad."""
        return _unknown("unwinds", (count,))

    def symbol(self, machine: Machine, pointer: Value) -> Lanes:
        """A constant pointer of which nothing is known, but that it is the same on both sides."""
        name = f"symbol {self._symbols.setdefault(pointer, len(self._symbols))}"
        return [self._use(machine, name, self._input(name, (), machine, pointer.type, False))]

    def overwrites(self, count: Term, block: Term) -> Term:
        return NO if self.is_concrete else _unknown("overwrites", (count, block))

    def prepare(self, machine: Machine, block: Term, address: Term, type: Type) -> None:
        """A scalar is about to be read. If its bytes have no values yet, they get a likely one."""
        known, start = known_value(block), known_value(address)
        if self._sampler is None or known is None or start is None or known >= FIRST_ESCAPING:
            return
        offsets = range(machine.world.layout.store_size(type))
        if any((known, start + offset) in self._sampled for offset in offsets):
            return
        tag = number(0, BLOCK_BITS)
        if not type.is_pointer:
            value = self._sampler.number(type)
        elif self._sampler.is_null() or self._objects + 1 >> _PLAIN_TAG_BITS:
            value = 0
        else:
            tag = self._new_block()
            value = known_value(machine.world.objects.base(tag)) or 0
        for offset in offsets:
            place = offsets[-1 - offset] if machine.world.layout.is_big_endian else offset
            byte = Byte(number(value >> 8 * place, 8), NO, resize(tag, TAG_BITS))
            unknown = self.byte(machine, block, z3.simplify(address + offset), None)
            self.facts += [unknown.bits == byte.bits, unknown.tag == byte.tag]
            self._sampled[known, start + offset] = Byte(byte.bits, NO, z3.simplify(byte.tag))

    def byte(self, machine: Machine, block: Term, address: Term, count: Term | None) -> Byte:
        """What memory holds on entry, or what the call numbered `count` wrote there."""
        if self._sampled and count is None:
            sampled = self._sampled.get((known_value(block), known_value(address)))
            if sampled is not None:
                return sampled
        name, where = "memory", (block, address)
        if count is None and self._undefs is Undefs.PLAIN:
            own = _unknown("tag", where, _PLAIN_TAG_BITS)
            tag = choose(own == 0, number(0, BLOCK_BITS), _plain_block(own))
        elif count is None:
            tag = resize(_unknown("tag", where, BLOCK_BITS - 1), BLOCK_BITS)
        else:
            name, where = "written", (block, address, count)  # type: ignore[assignment]
            tag = visible(_unknown("written tag", where, BLOCK_BITS))
            machine.approximate(_ESCAPED, z3.UGE(tag, FIRST_ESCAPING))
        machine.approximate(_INTERNAL, is_internal(tag))
        given = self._flagged(name, where, _unknown(name, where, 8))
        self.poison_bytes.append(given.poison)
        origin = name, *(z3.simplify(each).hash() for each in where)
        return Byte(*self._use(machine, origin, given), resize(tag, TAG_BITS))

    def _input(
        self, name: str, where: tuple[Term, ...], machine: Machine, scalar: Type, is_defined: bool
    ) -> Input:
        width = machine.world.width(scalar)
        if scalar.is_pointer and self._undefs is Undefs.PLAIN and not where:
            block = self._new_block()
            if (
                width != BLOCK_BITS + machine.world.objects.width
                or self._objects >> _PLAIN_TAG_BITS
            ):
                raise NotModelled("the pointers do not fit a plain layout")
            bits = pointer(block, machine.world.objects.base(block))
        elif scalar.is_pointer:
            # An argument cannot point to an alloca of this call; a result can.
            block = _unknown(f"{name} block", where, BLOCK_BITS if where else BLOCK_BITS - 1)
            block = visible(block) if where else z3.ZeroExt(1, block)
            bits = pointer(block, _unknown(name, where, width - BLOCK_BITS))
            objects, address = machine.world.objects, address_of(bits)
            objects.realism.append((block == 0) == (address == 0))
            machine.approximate(_INTERNAL, is_internal(block))
            if address.size() == objects.width:
                self.offsets.append(address - objects.base(block))
        else:
            bits = _unknown(name, where, width)
            if self._sampler is not None and all(known_value(each) is not None for each in where):
                key = name, *map(known_value, where)
                value = self._answers.setdefault(key, number(self._sampler.number(scalar), width))
                self.facts.append(bits == value)
                bits = value
            if scalar.is_integer:
                self.numbers.append(bits)
        if is_defined:
            return Input(bits, NO, NO)
        return self._flagged(name, where, bits, is_divisible=not scalar.is_pointer)

    def _new_block(self) -> Term:
        self._objects += 1
        return _plain_block(number(self._objects, _PLAIN_TAG_BITS))

    def _flagged(
        self, name: str, where: tuple[Term, ...], bits: Term, *, is_divisible: bool = True
    ) -> Input:
        self.could_have_undef = True
        if self._undefs is Undefs.PLAIN:
            return Input(bits, NO, NO)
        is_undef = NO if self._undefs is Undefs.NONE else _unknown(f"{name} is undef", where)
        mask = None
        if self._undefs is Undefs.SOME_BITS and is_divisible:
            mask = _unknown(f"{name} mask", where, bits.size())
            self.partly_undef.append(both(is_undef, ~mask != 0))
        given = Input(bits, _unknown(f"{name} is poison", where), is_undef, mask)
        self.oddities += [given.poison, is_undef]
        return given

    def _use(self, machine: Machine, origin: Hashable, given: Input) -> Lane:
        if given.is_undef is NO:
            return Lane(given.bits, given.poison)
        anything = machine.choices.make(
            "undef", origin, given.bits.size(), given.bits, given.is_undef
        )
        if given.mask is not None:
            anything = anything & given.mask | given.bits & ~given.mask
        return Lane(choose(given.is_undef, anything, given.bits), given.poison)


def _plain_block(place: Term) -> Term:
    """One of the few objects that the caller has in a plain layout."""
    high = number(FIRST_HEAP >> _PLAIN_TAG_BITS, BLOCK_BITS - _PLAIN_TAG_BITS)
    return z3.simplify(z3.Concat(high, place))


def _unknown(name: str, where: tuple[Term, ...], width: int = 0) -> Term:
    """A bit vector, or with no width a truth value, that depends only on `where`."""
    sort = z3.BitVecSort(width) if width else z3.BoolSort()
    return z3.Function(name, *(each.sort() for each in where), sort)(*where)
