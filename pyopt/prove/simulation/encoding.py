"""Turns expressions into SMT terms. Only the *opened* ones are encoded; the rest are any value.

`SharedEncoder` gives each unopened expression one value, as if nothing were undef. `SideEncoder`
gives each use of one that may be undef a choice of its own, which is exact but needs quantifiers.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import z3

from pyopt.ir import PTR, Undef
from pyopt.prove.nondeterminism import Register
from pyopt.prove.semantics import operations, pointers, promises
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of, block_of, pointer
from pyopt.prove.simulation.expressions import Expression
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.terms import NO, YES, Lane, Lanes, Term, any_of, both, either, negate, poisoned
from pyopt.prove.verdict import NotModelled

# The expressions to encode, each with the operands to encode it from.
Opened = dict[Expression, tuple[Expression, ...]]


class _Encoded(NamedTuple):
    lanes: Lanes
    # When computing it is undefined behaviour. None if that is not known.
    undefined: Term | None = None
    # What always holds of the value.
    axiom: Term = YES


class SharedEncoder:
    """Serves all the queries of one check, and encodes nothing twice."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._cache: dict[Hashable, _Encoded] = {}
        self._opened: Opened = {}
        self._current: dict[Expression, _Encoded] = {}

    def begin(self, opened: Opened) -> None:
        """Start on a new query."""
        self._opened, self._current = opened, {}

    @property
    def axioms(self) -> list[Term]:
        return [*self.machine.world.objects.facts, *(each.axiom for each in self._current.values())]

    def use(self, expression: Expression) -> Lanes:
        return self._encode(expression).lanes

    def is_ill_defined(self, lanes: Lanes) -> Term:
        return poisoned(lanes)

    def is_undefined(self, expression: Expression) -> Term:
        undefined = self._encode(expression).undefined
        if undefined is None:
            raise NotModelled(f"'{expression.name}' is not modelled")
        return undefined

    def _encode(self, expression: Expression) -> _Encoded:
        if expression not in self._current:
            operands = [self.use(each) for each in self._operands(expression)]
            key = expression, *map(id, operands)
            if key not in self._cache:
                self._cache[key] = self._computed(expression, operands) or self._leaf(expression)
            self._current[expression] = self._cache[key]
        return self._current[expression]

    def _operands(self, expression: Expression) -> tuple[Expression, ...]:
        operands = self._opened.get(expression, ())
        try:
            for each in operands:
                self.machine.world.widths(each.type)
        except NotModelled:
            return ()
        return operands

    def _computed(self, expression: Expression, operands: list[Lanes]) -> _Encoded | None:
        if not operands and (expression.kind != "constant" or expression.may_vary):
            return None
        return _compute(self.machine, expression, operands)

    def _leaf(self, expression: Expression) -> _Encoded:
        machine, lanes = self.machine, []
        for place, width in enumerate(machine.world.widths(expression.type)):
            name = f"value {expression.number}.{place}"
            poison = NO if _is_never_poison(expression) else z3.Bool(f"{name} is poison")
            lanes.append(Lane(z3.BitVec(name, width), poison))
        if expression.type is PTR:
            # Counted from the start of its object, the address makes tests of bounds much simpler.
            block, offset = block_of(lanes[0].bits), address_of(lanes[0].bits)
            address = machine.world.objects.base(block) + offset
            lanes = [Lane(pointer(block, address), lanes[0].poison)]
        if expression.kind == "object":
            size, align = expression.detail.size, expression.detail.align
            return _Encoded(lanes, axiom=_is_in_bounds(machine, expression, lanes, size, align))
        return _Encoded(lanes)


class SideEncoder:
    """Encodes for the source or the target, in one query."""

    def __init__(self, machine: Machine, shared: SharedEncoder, opened: Opened) -> None:
        self.machine, self._shared, self._opened = machine, shared, opened
        self._registers: dict[Expression, Register] = {}

    def use(self, expression: Expression) -> Lanes:
        if not expression.may_vary:
            return self._shared.use(expression)
        if expression not in self._registers:
            self._registers[expression] = Register(self._encode(expression))
        return self._registers[expression].use(self.machine.choices)

    def is_ill_defined(self, lanes: Lanes) -> Term:
        return self.machine.is_ill_defined(lanes)

    def is_undefined(self, expression: Expression) -> Term:
        return self.run(expression)[1]

    def run(self, expression: Expression) -> tuple[Lanes, Term]:
        """The result of a new run of a computation, and when that run is undefined."""
        encoded = _compute(self.machine, expression, [self.use(e) for e in expression.operands])
        if encoded is None:
            raise NotModelled(f"'{expression.name}' is not modelled")
        return encoded.lanes, encoded.undefined

    def _encode(self, expression: Expression) -> Lanes:
        if expression.kind == "constant" or expression in self._opened:
            operands = [self.use(each) for each in self._opened.get(expression, ())]
            if encoded := _compute(self.machine, expression, operands):
                return encoded.lanes
            if expression in self._opened:
                raise NotModelled(f"'{expression.name}' is not modelled")
        make, lanes = self.machine.choices.make, []
        for place, (member, poison) in enumerate(self._shared.use(expression)):
            origin = expression.number, place
            lanes.append(Lane(make("undef", origin, member.size(), member), poison))
        return lanes


def violation(encoder: SharedEncoder | SideEncoder, fact: PathFact) -> Term:
    """When the fact does not hold."""
    if fact.kind == "safe":
        return encoder.is_undefined(fact.expression)
    lanes = encoder.use(fact.expression)
    if fact.kind == "unless poison":
        return both(negate(lanes[0].poison), lanes[0].bits == 0)
    if fact.kind in ("true", "false"):
        return either(lanes[0].poison, lanes[0].bits == (0 if fact.kind == "true" else 1))
    if fact.kind == "defined":
        return encoder.is_ill_defined(lanes)
    pointers.require_plain(encoder.machine, fact.expression.type)
    is_inside = _is_in_bounds(encoder.machine, fact.expression, lanes, fact.size, fact.align)
    return either(encoder.is_ill_defined(lanes), negate(is_inside))


def _compute(machine: Machine, expression: Expression, operands: list[Lanes]) -> _Encoded | None:
    """None if the operation is not modelled."""
    machine.undefined.clear()
    machine.risks.clear()
    try:
        if expression.kind == "constant":
            lanes = operations.constant(machine, expression.detail)
        elif expression.kind == "promise":
            lanes = promises.apply_promises(
                machine, expression.detail, operands[0], expression.type
            )
        else:
            lanes = operations.evaluate(machine, expression.detail, operands)
    except NotModelled:
        return None
    return None if machine.risks else _Encoded(lanes, any_of(machine.undefined))


def _is_never_poison(expression: Expression) -> bool:
    if expression.kind == "constant":
        return isinstance(expression.detail, Undef)
    return expression.never_poison


def _is_in_bounds(machine: Machine, value: Expression, lanes: Lanes, size: int, align: int) -> Term:
    try:
        pointers.require_plain(machine, value.type)
    except NotModelled:
        return YES
    bits = lanes[0].bits
    is_aligned = address_of(bits) & align - 1 == 0
    return both(is_aligned, pointers.holds(machine, bits, size) if size else YES)
