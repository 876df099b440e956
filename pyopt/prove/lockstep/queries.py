"""Asks z3 about two expressions. Only their tops are encoded; what lies below is any value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import z3

from pyopt.ir import Module
from pyopt.prove.lockstep.expressions import Expression
from pyopt.prove.nondeterminism import Register
from pyopt.prove.refinement import Look, Refinement, lanes_mismatch
from pyopt.prove.semantics import operations, promises
from pyopt.prove.semantics.machine import Machine, World, leeway_for_proof
from pyopt.prove.snapshot import BasicBlock, Node, Snapshot
from pyopt.prove.terms import NO, YES, Lane, Lanes, Term, any_of, both, negate
from pyopt.prove.verdict import Deadline, NotModelled, OutOfTime

_MAX_NODES = 120


class Fact(NamedTuple):
    """The source has run `expression` without undefined behaviour, or has branched on it."""

    expression: Expression
    branch: tuple[BasicBlock, int] | None = None


class Question(NamedTuple):
    """Does `new` refine `old`? Without `old`: is it sure that running `new` is defined?"""

    old: Expression | None
    new: Expression
    # The source is running `old` now, so it still has its choices.
    is_running: bool = False
    # The source is undefined unless `old` is well defined.
    needs_defined: bool = False


class Oracle:
    def __init__(self, module: Module, body: Snapshot) -> None:
        self._module, self._body = module, body

    def proves(self, question: Question, facts: Sequence[Fact], deadline: Deadline) -> bool:
        """Tries the smallest encodings first."""
        tried = []
        for depth, opens_shared, known in ((3, False, ()), (3, True, facts), (12, True, facts)):
            sides = [question.old, *(fact.expression for fact in known)]
            old = _tops([each for each in sides if each], depth)
            new = _tops([question.new], depth)
            opened = {
                each
                for each in old | new
                if (opens_shared or each not in old or each not in new)
                and not (each.has_choice and each in old)
            }
            if question.old is None:
                opened.add(question.new)
            if (opened, known) in tried:
                continue
            tried.append((opened, known))
            try:
                if self._ask(question, known, opened, deadline):
                    return True
            except (NotModelled, OutOfTime):
                continue
        return False

    def _ask(
        self, question: Question, facts: Sequence[Fact], opened: set[Expression], deadline: Deadline
    ) -> bool:
        world = World(self._module, deadline)
        # The source has already made the choices of all but the computation that it is running.
        settled = {each for each in opened if not each.has_choice}
        source = _Encoder(Machine(world, self._body, "source"), settled)
        target = _Encoder(Machine(world, self._body, "target"), opened)
        old, new = source.machine, target.machine
        given = [source.assume(fact) for fact in facts]
        before: Lanes = []
        after: Lanes = []
        if question.old is None:
            target.run(question.new)
        else:
            before = source.run(question.old) if question.is_running else source.use(question.old)
            before = old.require_defined(before) if question.needs_defined else before
            after = target.use(question.new)

        def look() -> Look:
            seen = (
                (old.choices.renew(before), new.choices.renew(after))
                if new.choices.look
                else (before, after)
            )
            return Look(lanes_mismatch(*seen), *seen)

        refinement = Refinement(old.choices, new.choices, look, members_only=True)
        given += [*world.objects.facts, negate(any_of(old.undefined)), leeway_for_proof(old, new)]
        given += [*source.assumptions, *target.assumptions]
        failure = any_of([*new.undefined, *(risk.condition for risk in new.risks)])
        return refinement.violation(both(*given), failure, deadline) is None


def _tops(roots: Iterable[Expression], depth: int) -> set[Expression]:
    """The expressions within `depth` steps of the roots."""
    found = dict.fromkeys(roots)
    level = list(found)
    for _ in range(depth - 1):
        level = list(
            dict.fromkeys(e for each in level for e in each.operands or () if e not in found)
        )
        if len(found) + len(level) > _MAX_NODES:
            break
        found.update(dict.fromkeys(level))
    return set(found)


class _Encoder:
    def __init__(self, machine: Machine, opened: set[Expression]) -> None:
        self.machine, self._opened = machine, opened
        self.assumptions: list[Term] = []
        self._registers: dict[Expression, Register] = {}

    def assume(self, fact: Fact) -> Term:
        try:
            if fact.branch is None:
                # Its choices were made long ago, and may not be made anew to suit this question.
                if not fact.expression.has_choice:
                    self.run(fact.expression)
                return YES
            block, successor = fact.branch
            value = self.machine.require_defined(self.use(fact.expression))
            return operations.edge_conditions(block, value)[successor]
        except NotModelled:
            return YES

    def run(self, expression: Expression) -> Lanes:
        """The value of a computation, whose undefined behaviour counts."""
        assert isinstance(expression.value, Node) and expression.operands is not None
        operands = [self.use(each) for each in expression.operands]
        return operations.evaluate(self.machine, expression.value, operands)

    def use(self, expression: Expression) -> Lanes:
        if expression not in self._registers:
            self._registers[expression] = Register(self._encode(expression))
        return self._registers[expression].use(self.machine.choices)

    def _encode(self, expression: Expression) -> Lanes:
        machine, value = self.machine, expression.value
        # Whether a computation was defined is another question's business.
        undefined, risks = len(machine.undefined), len(machine.risks)
        try:
            if not isinstance(value, Node):
                return operations.constant(machine, value)
            if expression.operands is not None and expression in self._opened:
                lanes = self.run(expression)
                if len(machine.risks) == risks:
                    return lanes
        except NotModelled:
            pass
        finally:
            del machine.undefined[undefined:], machine.risks[risks:]
        return self._anything(expression)

    def _anything(self, expression: Expression) -> Lanes:
        """A value of which only its promises are known. Both sides name it alike."""
        machine, promised, value = self.machine, expression.promises, expression.value
        is_defined = promised.requires_defined or (
            isinstance(value, Node) and value.opcode == "freeze"
        )
        lanes = []
        for place, width in enumerate(machine.world.widths(value.type)):
            name = f"value {expression.number}.{place}"
            bits = z3.BitVec(name, width)
            if expression.may_vary:
                bits = machine.choices.make("undef", name, width, bits)
            lanes.append(Lane(bits, NO if is_defined else z3.Bool(f"{name} is poison")))
        # What was dereferenceable when the value was made may have been freed since.
        lasting = promised._replace(noundef=False, dereferenceable=0, dereferenceable_or_null=0)
        lanes = promises.apply_promises(machine, lasting, lanes, value.type)
        if is_defined:
            self.assumptions += [negate(lane.poison) for lane in lanes]
        return lanes
