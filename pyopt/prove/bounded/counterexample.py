"""Puts a counterexample into words."""

from __future__ import annotations

import math
from collections.abc import Iterator

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import I8, ConstantFloat, ConstantInt, FloatType, IntType, StructType, Type
from pyopt.prove.bounded.environment import Environment
from pyopt.prove.bounded.execution import Execution
from pyopt.prove.bounded.trace import TraceStep
from pyopt.prove.instantiation import Instantiation
from pyopt.prove.semantics import promises
from pyopt.prove.semantics.objects import BLOCK_BITS, FIRST_ESCAPING, block_of, is_private
from pyopt.prove.snapshot import Node
from pyopt.prove.solver import Model
from pyopt.prove.terms import (
    NO,
    Lane,
    Lanes,
    Term,
    any_of,
    both,
    known_value,
    negate,
    number,
    poisoned,
    substitute,
    subterms,
)

_MAX_STEPS = 8


class Counterexample:
    """`instantiation` has choices for the source. Any would do, since none of them helps it."""

    def __init__(self, model: Model, instantiation: Instantiation, source: Execution) -> None:
        self._model, self._instantiation, self._source = model, instantiation, source
        self._objects = source.machine.world.objects
        self._names = {block: f"@{value.name}" for value, block in self._objects.globals.items()}
        self._unnamed = 0

    def holds(self, condition: Term) -> bool:
        return bool(z3.is_true(self._evaluate(condition)))

    def inputs(self, environment: Environment) -> str:
        told = []
        for index, node in enumerate(self._source.machine.body.arguments):
            inputs = environment.arguments[index]
            lanes = iter([(Lane(each.bits, each.poison), each.is_undef) for each in inputs])
            told.append(f"{node.label} = {node.type} {self._format(lanes, node.type)}")
        for step in self._taken(self._source.trace.inputs):
            if step.node.is_call or not self._is_private(step.values[1][0]):
                verb = "returned" if step.node.is_call else "loaded"
                told.append(
                    f"{step.node.label} = {self._value(*step.values[0], self._source)} ({verb})"
                )
        return ", ".join(told) or "none"

    def outcome(self, side: Execution, results: list[Lanes]) -> str:
        """`results` has the returned value as each look saw it."""
        if self.holds(any_of(side.machine.undefined)):
            return "undefined behaviour"
        told = [self._action(step, side) for step in self._taken(side.trace.outputs)]
        type = side.machine.body.type.result
        if not self.holds(side.returns):
            told.append("does not return")
        elif not results[0]:
            told.append("returns")
        else:
            values = list(dict.fromkeys(self._value(lanes, type) for lanes in results))
            if len(values) > 1:
                told.append(f"returns {values[0]} at one use and {values[1]} at another")
            else:
                told.append(f"returns {self._value(results[0], type, side)}")
        return ", ".join(told)

    def cause(self, target: Execution, results: Lanes) -> str:
        """The rule that the target breaks, if it is undefined or has made poison that is seen."""
        machine = target.machine
        rule = next((reason for when, reason in machine.broken_rules if self.holds(when)), "")
        seen = machine.undefined if rule else [lane.poison for lane in results]
        inside = {term.get_id() for term in subterms(*filter(self.holds, seen))}
        for guard, node, result, operands in reversed(target.trace.computed):
            is_seen = any(lane.poison.get_id() in inside for lane in result)
            if is_seen and self.holds(both(guard, poisoned(result), negate(poisoned(operands)))):
                return "; ".join(filter(None, [rule, _why_poison(node)]))
        return rule

    def byte(self, place: Term, byte: Lane) -> str:
        where = self._pointer(self._number(place), self._objects.width)
        return f"the byte at {where} is {self._format(iter([(byte, NO)]), I8)}"

    def _taken(self, steps: list[TraceStep]) -> list[TraceStep]:
        shown = (
            s for s in steps if s.node.opcode != "store" or not self._is_private(s.values[1][0])
        )
        return [step for step in shown if self.holds(step.guard)][:_MAX_STEPS]

    def _is_private(self, pointer: Lanes) -> bool:
        return self.holds(is_private(block_of(pointer[0].bits)))

    def _action(self, step: TraceStep, side: Execution) -> str:
        values = [self._value(lanes, type, side) for lanes, type in step.values]
        if step.node.opcode == "store":
            return f"stores {values[0]} to {values[1].removeprefix('ptr ')}"
        is_direct = step.node.intrinsic.startswith("llvm.mem")
        callee = f"@{step.node.intrinsic}" if is_direct else values.pop().removeprefix("ptr ")
        return f"calls {callee}({', '.join(values)})"

    def _value(self, lanes: Lanes, type: Type, side: Execution | None = None) -> str:
        text = f"{shorten(type)} {self._format(iter([(lane, NO) for lane in lanes]), type)}"
        return f"{text} (one of several)" if side and self._varies(lanes, side) else text

    def _varies(self, lanes: Lanes, side: Execution) -> bool:
        """Whether other choices are seen to give another value."""
        is_free = ("undef", "frozen") if side is self._source else ("undef",)
        variables = [c.variable for c in side.machine.choices.made if c.kind in is_free]
        terms = [lane.bits for lane in lanes if not self.holds(lane.poison)]
        return any(
            not self._evaluate(term).eq(self._evaluate(substitute(term, pairs)))
            for pairs in ([(v, number(value, v.size())) for v in variables] for value in (0, 1, -1))
            for term in terms
        )

    def _format(self, lanes: Iterator[tuple[Lane, Term]], type: Type) -> str:
        if type.is_aggregate or type.is_vector:
            members = [self._format(lanes, type.element_type(i)) for i in range(type.element_count)]
            brackets = "<>" if type.is_vector else "{}" if isinstance(type, StructType) else "[]"
            return brackets[0] + shorten(", ".join(members), 400) + brackets[1]
        lane, is_undef = next(lanes)
        if self.holds(lane.poison):
            return "poison"
        if self.holds(is_undef):
            return "undef"
        bits = self._number(lane.bits)
        if isinstance(type, IntType):
            if type.width == 1:
                return "true" if bits else "false"
            return str(ConstantInt(type, bits).signed)
        if isinstance(type, FloatType):
            return _float(bits, type)
        return self._pointer(bits, lane.bits.size() - BLOCK_BITS)

    def _pointer(self, bits: int, width: int) -> str:
        block, address = bits >> width, bits & (1 << width) - 1
        if not block or width != self._objects.width:
            return f"address {address:#x}" if address else "null"
        if block not in self._names:
            self._unnamed += 1
            self._names[block] = (
                f"{'alloca' if block >= FIRST_ESCAPING else 'object'}{self._unnamed}"
            )
        base = self._number(self._objects.base(number(block, BLOCK_BITS)))
        offset = ConstantInt(IntType(width), address - base).signed
        return self._names[block] + (f"{offset:+}" if offset else "")

    def _number(self, term: Term) -> int:
        return known_value(self._evaluate(term)) or 0

    def _evaluate(self, term: Term) -> Term:
        return self._model.eval(substitute(term, self._instantiation), model_completion=True)


def _why_poison(node: Node) -> str:
    promised = [each.name for each in node.details.return_attributes if each.name != "noundef"]
    promised += [f"!{kind}" for kind, _ in node.metadata if kind in promises.NAMES]
    rules = " ".join(sorted([*node.details.flags, *promised]))
    if rules:
        return f"{node.label} is poison, since it breaks '{rules}'"
    return f"'{node.name}' makes {node.label} poison"


def _float(bits: int, type: FloatType) -> str:
    if type.width > 64:
        return f"{bits:#x}"
    value = ConstantFloat.from_bits(type, bits).value
    return f"nan ({bits:#x})" if math.isnan(value) else repr(value)
