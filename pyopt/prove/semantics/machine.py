"""The state that the meaning of an instruction reads and adds to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import FloatType, IntType, Module, PointerType, Type
from pyopt.ir.data_layout import data_layout
from pyopt.prove.nondeterminism import Nondeterminism
from pyopt.prove.semantics.objects import (
    BLOCK_BITS,
    COUNT_BITS,
    FIRST_PRIVATE,
    Objects,
    PlainObjects,
)
from pyopt.prove.snapshot import Snapshot
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    any_of,
    both,
    differ,
    number,
    poisoned,
    scalars,
)
from pyopt.prove.verdict import Deadline, NotModelled

_MAX_INTEGER_WIDTH = 4096
_PLAIN_NAN_TARGETS = ("x86", "i386", "i686", "arm", "thumb", "aarch64", "riscv", "powerpc", "ppc")


class Doubt(NamedTuple):
    """When `condition` holds, the model is not exact."""

    condition: Term
    reason: str


class World:
    """What the source and the target share."""

    def __init__(self, module: Module, deadline: Deadline, *, is_plain: bool = False) -> None:
        self.layout, self.deadline = data_layout(module), deadline
        self.objects = PlainObjects(self.layout) if is_plain else Objects(self.layout)
        self.has_extra_nans = not (module.triple or "x86").startswith(_PLAIN_NAN_TARGETS)

    def width(self, scalar: Type) -> int:
        if isinstance(scalar, PointerType):
            return BLOCK_BITS + self.layout.pointer_width(scalar.address_space)
        if not isinstance(scalar, IntType | FloatType) or scalar.width > _MAX_INTEGER_WIDTH:
            raise NotModelled(f"the type '{shorten(scalar)}' is not modelled")
        return scalar.width

    def widths(self, type: Type) -> list[int]:
        return [self.width(scalar) for scalar in scalars(type)]


class Machine:
    """One side of a check."""

    def __init__(self, world: World, body: Snapshot, side: str) -> None:
        self.world, self.body, self.side = world, body, side
        self.choices = Nondeterminism(side)
        # Whether the current instruction runs.
        self.reach: Term = YES
        self.undefined: list[Term] = []
        # What a counterexample calls the current instruction, and what it says of each of those.
        self.subject = ""
        self.broken_rules: list[Doubt] = []
        # Behaviour that may be undefined. In the source it rules out a refutation, and in the
        # target a proof.
        self.risks: list[Doubt] = []
        # The target's risks that are the source's too, if the target makes no further accesses.
        self.inherited_risks: list[Doubt] = []
        # Behaviour that is modelled with more possibilities than it has: no refutation.
        self.approximations: list[Doubt] = []
        # Behaviour that is not followed to its end: neither a proof nor a refutation.
        self.unfinished: list[Doubt] = []
        self.has_leeway = False
        # For this side's allocas, by block: the size, and whether its lifetime is under way.
        self.local_sizes: dict[int, Term] = {}
        self.local_lives: dict[int, Term] = {}
        # Whether the current instruction may have a pointer into an alloca that does not escape.
        self.sees_private = True
        self.call_count: Term = number(0, COUNT_BITS)

    def in_sight(self, by_block: dict[int, Term]) -> dict[int, Term]:
        """The entries for the allocas that the current instruction may have pointers into."""
        if self.sees_private:
            return by_block
        return {block: term for block, term in by_block.items() if block < FIRST_PRIVATE}

    def leeway(self) -> Term:
        """Whether a freedom applies that only some versions of LLVM, or some targets, give.

        A proof holds with and without it. A refutation grants it to the source alone.
        """
        self.has_leeway = True
        return z3.Bool(f"{self.side}.leeway")

    @contextlib.contextmanager
    def only_if(self, condition: Term) -> Iterator[None]:
        """For a part of an instruction that may be skipped."""
        reach, self.reach = self.reach, both(self.reach, condition)
        try:
            yield
        finally:
            self.reach = reach

    def undefined_if(self, condition: Term, rule: str) -> None:
        """`rule` says what the current instruction then does wrong, such as "divides by zero"."""
        if condition is not NO:
            self.undefined.append(both(self.reach, condition))
            if self.subject:
                self.broken_rules.append(Doubt(self.undefined[-1], f"{self.subject} {rule}"))

    def risk(self, reason: str, condition: Term = YES, *, is_inherited: bool = False) -> None:
        risks = self.inherited_risks if is_inherited and self.side == "target" else self.risks
        if condition is not NO:
            risks.append(Doubt(both(self.reach, condition), reason))

    def approximate(self, reason: str, condition: Term = YES) -> None:
        if condition is not NO:
            self.approximations.append(Doubt(both(self.reach, condition), reason))

    def give_up(self, condition: Term, reason: str) -> None:
        if condition is not NO:
            self.unfinished.append(Doubt(both(self.reach, condition), reason))

    def is_ill_defined(self, lanes: Lanes) -> Term:
        """Whether the value is poison, or can differ between two uses."""
        pairs = zip(lanes, self.choices.pin(lanes), strict=True)
        return any_of([poisoned(lanes), *(differ(a.bits, b.bits) for a, b in pairs)])

    def require_defined(self, lanes: Lanes) -> Lanes:
        """The value, for a use at which undef and poison are undefined behaviour."""
        self.undefined_if(self.is_ill_defined(lanes), "needs a value that is not undef or poison")
        return [Lane(lane.bits) for lane in self.choices.pin(lanes)]


def leeway_for_proof(source: Machine, target: Machine) -> Term:
    return source.leeway() == target.leeway() if source.has_leeway and target.has_leeway else YES


def leeway_for_refutation(source: Machine, target: Machine) -> Term:
    granted = source.leeway() if source.has_leeway else YES
    return both(granted, z3.Not(target.leeway()) if target.has_leeway else YES)
