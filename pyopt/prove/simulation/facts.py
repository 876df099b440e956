"""What is known on one path, and the questions about it that need no solver.

Facts come from the source alone: it has branched a certain way, or has done something that would
be undefined unless the fact held. Nothing is assumed because the target has done it. A fact about
a value that depends on undef holds for every value that a use may see.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from pyopt.ir import I1, ConstantFloat, ConstantInt, ConstantZero, GlobalValue
from pyopt.prove.simulation.expressions import Expression, Expressions

_MAX_DEPTH = 8
_WELL_DEFINED = (ConstantInt, ConstantFloat, ConstantZero, GlobalValue)


class PathFact(NamedTuple):
    """One thing that is known of an expression, or that has to be shown."""

    kind: Literal[
        # The condition is well defined and has this value.
        "true",
        "false",
        # The condition is true or poison.
        "unless poison",
        # The value is not poison, and all uses see the same bits.
        "defined",
        # Running the computation is not undefined behaviour.
        "safe",
        # The pointer is well defined and aligned, and its object has `size` bytes from there on.
        "in bounds",
    ]
    expression: Expression
    size: int = 0
    align: int = 1


class PathFacts:
    """An ordered set of facts, the oldest first."""

    def __init__(self, expressions: Expressions, facts: Iterable[PathFact] = ()) -> None:
        self._expressions = expressions
        self._facts = dict.fromkeys(facts)

    def __contains__(self, fact: PathFact) -> bool:
        return fact in self._facts

    def __iter__(self) -> Iterator[PathFact]:
        return iter(self._facts)

    def __reversed__(self) -> Iterator[PathFact]:
        return reversed(self._facts)

    def copy(self) -> PathFacts:
        copied = PathFacts(self._expressions)
        copied._facts = self._facts.copy()
        return copied

    def add(self, fact: PathFact) -> None:
        if fact.kind in ("true", "false"):
            self.assume(fact.expression, fact.kind == "true")
        elif not self.shows(fact):
            self._facts[fact] = None

    def assume(self, condition: Expression, value: bool) -> None:
        """Note that a condition is well defined and has this value."""
        pending = [(condition, value)]
        while pending:
            condition, value = pending.pop()
            condition, is_positive = self._expressions.literal(condition)
            value = value == is_positive
            self._facts[PathFact("true" if value else "false", condition)] = None
            pending += [(part, value) for part in self._parts(condition, value)]

    def value_of(self, condition: Expression, depth: int = _MAX_DEPTH) -> bool | None:
        """The value of a condition, if it is plain to see that it is well defined and has one."""
        condition, is_positive = self._expressions.literal(condition)
        value = self._value_of_literal(condition, depth)
        return None if value is None else value == is_positive

    def resolved(self, value: Expression, depth: int = _MAX_DEPTH) -> Expression:
        """The operand that a `select` is known to give, or else the value itself."""
        while _is_plain_select(value) and depth:
            depth -= 1
            choice = self.value_of(value.operands[0], depth)
            if choice is None:
                break
            value = value.operands[1 if choice else 2]
        return value

    def shows(self, fact: PathFact) -> bool:
        """Whether it is plain to see that the fact holds."""
        kind, expression = fact.kind, fact.expression
        if fact in self._facts:
            return True
        if kind in ("true", "false", "unless poison"):
            return self.value_of(expression) == (kind != "false")
        if kind != "defined":
            return False
        if expression.type is I1:
            condition, _ = self._expressions.literal(expression)
            if self.value_of(condition) is not None or PathFact(kind, condition) in self._facts:
                return True
        if expression.kind == "constant":
            return isinstance(expression.detail, _WELL_DEFINED)
        return expression.never_poison and not expression.may_vary

    def _value_of_literal(self, condition: Expression, depth: int) -> bool | None:
        if condition.integer is not None:
            return bool(condition.integer.value)
        if PathFact("true", condition) in self._facts:
            return True
        if PathFact("false", condition) in self._facts:
            return False
        if not depth or condition.kind != "computation":
            return None
        if condition.name in ("and", "or"):
            values = [self.value_of(each, depth - 1) for each in condition.operands]
            if None in values:
                return None
            return all(values) if condition.name == "and" else any(values)
        chosen = self.resolved(condition, depth)
        return None if chosen is condition else self.value_of(chosen, depth - 1)

    def _parts(self, condition: Expression, value: bool) -> tuple[Expression, ...]:
        """The operands of a conjunction that is true, or of a disjunction that is false."""
        if condition.kind != "computation":
            return ()
        if condition.name == ("and" if value else "or"):
            return condition.operands
        if _is_plain_select(condition):
            first, chosen, other = condition.operands
            if value and other is self._expressions.false:
                return first, chosen
            if not value and chosen is self._expressions.true:
                return first, other
        return ()


def _is_plain_select(value: Expression) -> bool:
    if value.kind != "computation" or value.name != "select":
        return False
    return value.operands[0].type is I1 and not value.detail.details.flags
