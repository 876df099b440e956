"""What `malloc`, `calloc` and `free` are known to do.

Each is still a call that the environment answers, so the two sides must make it alike, unless it
plainly has no effect. The model narrows what the answer can be.
"""

from __future__ import annotations

import z3

from pyopt.prove.bounded.accesses import Accesses
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of, block_of, is_heap
from pyopt.prove.terms import (
    Lane,
    Lanes,
    Term,
    all_of,
    both,
    decide,
    either,
    negate,
    number,
    resize,
)

# Every allocator aligns a block for the largest scalar that fits it, at least up to this.
_ALIGNMENT = 8


class Heap:
    """The allocations of one side."""

    def __init__(self, machine: Machine, accesses: Accesses) -> None:
        self._machine, self._accesses = machine, accesses
        # The blocks that a new one differs from, each with the condition that it exists.
        self.earlier: list[tuple[Term, Term]] = []

    def requested_size(self, arguments: list[Lanes]) -> tuple[Term, Term]:
        """The number of bytes, and whether that overflows."""
        counts = [self._machine.require_defined(each)[0].bits for each in arguments]
        if len(counts) == 1:
            return counts[0], decide(counts[0] < 0)
        width = counts[0].size()
        product = z3.simplify(resize(counts[0], 2 * width) * resize(counts[1], 2 * width))
        return z3.simplify(resize(product, width)), decide(z3.UGE(product, 1 << width - 1))

    def allocated(self, answer: Lane, size: Term, overflows: Term, *, is_zeroed: bool) -> Lanes:
        """The result of an allocation, given the environment's answer to the call."""
        machine, objects = self._machine, self._machine.world.objects
        (answer,) = machine.choices.pin([answer])
        block, address = block_of(answer.bits), address_of(answer.bits)
        is_null = answer.bits == 0
        is_fresh = both(
            is_heap(block),
            negate(overflows),
            address == objects.base(block),
            objects.size(block, {}) == size,
            objects.is_writable(block),
            negate(objects.is_freed(block, machine.call_count)),
            either(z3.ULT(size, _ALIGNMENT), address & _ALIGNMENT - 1 == 0),
            address != 0,
            all_of(either(negate(exists), block != other) for exists, other in self.earlier),
        )
        self._assume(either(is_null, is_fresh))
        machine.approximate("an optimizer may assume that an allocation succeeds", is_null)
        self.earlier.append((both(machine.reach, negate(is_null)), block))
        with machine.only_if(negate(is_null)):
            self._accesses.initialize(answer.bits, size, Lane(number(0, 8)) if is_zeroed else None)
        return [Lane(answer.bits)]

    def released(self, bits: Term) -> None:
        """The call to `free` has returned."""
        machine, objects, block = self._machine, self._machine.world.objects, block_of(bits)
        is_null = address_of(bits) == 0
        self._assume(
            either(is_null, negate(is_heap(block)), objects.is_freed(block, machine.call_count))
        )

    def _assume(self, condition: Term) -> None:
        """Rule out other answers. The target gets the same ones for the same calls."""
        if self._machine.side == "source":
            self._machine.undefined_if(negate(condition), "gets an impossible answer")
