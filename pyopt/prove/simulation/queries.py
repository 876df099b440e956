"""Answers questions about expressions, with as little of the solver as will do.

A question is first tried by structure: `add nsw` is refined by `add` on the same operands. What is
left goes to the solver as a small query, which has the tops of the two expressions and the facts
that bear on them. Whatever the two share is left unencoded, so equal code cancels.

The first query takes no value to be undef. If the target's expression uses each value that may be
undef only once, that settles it, since the source can see the same at all of its own uses.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from pyopt.ir import VOID, Poison, Undef
from pyopt.prove.refinement import Look, Refinement, lanes_mismatch
from pyopt.prove.semantics import operations
from pyopt.prove.semantics.integers import DIVISIONS
from pyopt.prove.semantics.machine import Machine, leeway_for_proof
from pyopt.prove.simulation.encoding import Opened, SharedEncoder, SideEncoder, violation
from pyopt.prove.simulation.expressions import Expression, matching_operands
from pyopt.prove.simulation.facts import PathFact, PathFacts
from pyopt.prove.solver import satisfy
from pyopt.prove.terms import NO, YES, Lanes, Term, both, negate
from pyopt.prove.verdict import Deadline, NotModelled, OutOfTime

_MAX_OPENED = 100
_FACT_DEPTH = 4
_MAX_FACTS_SEARCHED, _MAX_FACTS = 120, 24
# How far above a difference the solver is asked, before it is asked about the whole.
_MAX_HEIGHT = 2
_SHARE_OF_ONE_QUERY = 0.3


class _Question(NamedTuple):
    """Does `new` refine `old`? Does `goal` hold? With neither: do the facts contradict?"""

    old: Expression | None = None
    new: Expression | None = None
    goal: PathFact | None = None
    # The source is about to run `old`, so it can still make that choice as it likes.
    is_running: bool = False


class Oracle:
    """Each answer is "yes" or "not known". Answers are remembered."""

    def __init__(
        self,
        machine: Machine,
        may_stand_for: Callable[[Expression, Expression], bool],
    ) -> None:
        """`may_stand_for` can veto a refinement, for reasons that the values do not show."""
        self._shared, self._may_stand_for = SharedEncoder(machine), may_stand_for
        # Without the solver, a question that needs it gets the answer "not known".
        self.uses_solver = True
        # For each query, the sets of facts that have sufficed.
        self._proofs: dict[Hashable, list[tuple[PathFact, ...]]] = defaultdict(list)
        # The queries that have failed, each with the seconds that were not enough for it.
        self._failures: dict[Hashable, float] = {}
        self._near: dict[Expression, frozenset[Expression]] = {}

    def refines(self, old: Expression, new: Expression, facts: PathFacts) -> bool:
        """Whether every value that a use of `new` may see is one that `old` allows."""
        if old is new:
            return True
        root = facts.resolved(old), facts.resolved(new)
        if old.type is not new.type or old.type is VOID or not self._may_stand_for(*root):
            return False
        # For each pair that is not shown yet, how far below it the nearest failure is.
        heights: dict[tuple[Expression, Expression], int | None] = {}
        pending = [root]
        while pending:
            pair = pending[-1]
            parts = _congruent_parts(*pair, facts)
            waiting = [each for each in parts or () if each not in heights]
            if waiting:
                pending += waiting
                continue
            pending.pop()
            if pair in heights:
                continue
            failures = [h for each in parts or () if (h := heights[each]) is not None]
            height = heights[pair] = min(failures, default=-1) + 1
            is_worth_asking = height <= _MAX_HEIGHT or pair == root
            is_congruent = parts is not None and not failures
            if is_congruent or (is_worth_asking and self._ask(_Question(*pair), facts)):
                heights[pair] = None
        return heights[root] is None

    def can_choose(self, old: Expression, new: Expression, facts: PathFacts) -> bool:
        """Whether the source, which is running the choice `old`, can make it give `new`."""
        return old.type is new.type and self._ask(_Question(old, new, is_running=True), facts)

    def shows(self, goal: PathFact, facts: PathFacts) -> bool:
        if goal.expression.integer is not None and goal.kind != "safe":
            return facts.shows(goal)
        return facts.shows(goal) or self._ask(_Question(goal=goal), facts)

    def value_of(self, condition: Expression, facts: PathFacts) -> bool | None:
        """The value of a condition, if it is sure to be well defined and to have one."""
        known = facts.value_of(condition)
        if known is not None:
            return known
        if self._ask(_Question(goal=PathFact("true", condition)), facts):
            return True
        return False if self._ask(_Question(goal=PathFact("false", condition)), facts) else None

    def contradict(self, facts: PathFacts) -> bool:
        """Whether the source cannot take this path without undefined behaviour."""
        return self._ask(_Question(), facts)

    def _ask(self, question: _Question, facts: PathFacts) -> bool:
        deadline = self._shared.machine.world.deadline
        deadline.check()
        if not self.uses_solver:
            return False
        tried = []
        for is_detailed in (False, True):
            opened, seen = _open(question, facts, is_detailed)
            relevant = self._relevant(question, facts, seen, is_detailed)
            if (opened, relevant) in tried:
                break
            tried.append((dict(opened), relevant))
            key = question, frozenset(opened.items())
            if any(all(fact in facts for fact in used) for used in self._proofs[key]):
                return True
            _open_facts(relevant, opened, set() if is_detailed else seen)
            share = deadline.share(_SHARE_OF_ONE_QUERY)
            if (seconds := share.remaining) < 2 * self._failures.get((key, relevant), 0):
                continue
            self._failures[key, relevant] = math.inf
            try:
                if self._solve(question, relevant, opened, share):
                    self._proofs[key].append(relevant)
                    return True
            except OutOfTime:
                self._failures[key, relevant] = seconds
            except NotModelled:
                continue
        return False

    def _relevant(
        self, question: _Question, facts: PathFacts, seen: set[Expression], is_detailed: bool
    ) -> tuple[PathFact, ...]:
        """The recent facts that share an expression with the question, or with such a fact."""
        recent = list(itertools.islice(reversed(facts), _MAX_FACTS_SEARCHED))
        found: dict[PathFact, None] = {}
        # Facts about pointers make large formulas, so only those about the question's own count.
        for fact in recent:
            is_wanted = fact.kind != "in bounds" or is_detailed
            if (
                fact.expression.type.is_pointer
                and is_wanted
                and self._is_about(fact, question, seen)
            ):
                found[fact] = None
        recent = [fact for fact in recent if not fact.expression.type.is_pointer]
        if not seen:
            return tuple(recent[: 2 * _MAX_FACTS])
        for _ in range(2):
            found |= {fact: None for fact in recent if self._near_to(fact.expression) & seen}
            seen = seen.union(*(self._near_to(fact.expression) for fact in found))
        return tuple(itertools.islice(found, _MAX_FACTS))

    def _is_about(self, fact: PathFact, question: _Question, seen: set[Expression]) -> bool:
        if fact.expression in seen:
            return True
        # The target's pointer may be safe because a pointer of the source's is.
        is_open_ended = question.goal is not None and question.goal.expression.type.is_pointer
        return is_open_ended and not self._near_to(fact.expression).isdisjoint(seen)

    def _near_to(self, root: Expression) -> frozenset[Expression]:
        if root not in self._near:
            near = _explore([root], _FACT_DEPTH, lambda each: each, _can_open)[1]
            self._near[root] = frozenset(each for each in near if each.integer is None)
        return self._near[root]

    def _solve(
        self, question: _Question, facts: tuple[PathFact, ...], opened: Opened, deadline: Deadline
    ) -> bool:
        shared = self._shared
        shared.begin(opened)
        old, new, goal, is_running = question
        has_undef = old is not None and any(
            each.kind == "constant" and each.may_vary
            for each in (old, *itertools.chain(*opened.values()))
        )
        if not is_running:
            failure = YES
            if old is not None and new is not None:
                failure = lanes_mismatch(shared.use(old), shared.use(new))
            elif goal is not None:
                failure = violation(shared, goal)
            given = _assumptions(shared, facts)
            if satisfy(both(failure, *given, *shared.axioms), deadline) is None:
                if _holds_with_undef(question, opened):
                    return True
            elif not has_undef:
                return False
        return self._solve_with_choices(question, facts, opened, deadline)

    def _solve_with_choices(
        self, question: _Question, facts: tuple[PathFact, ...], opened: Opened, deadline: Deadline
    ) -> bool:
        shared, (old, new, goal, is_running) = self._shared, question
        world, body = shared.machine.world, shared.machine.body
        source = SideEncoder(Machine(world, body, "source"), shared, opened)
        target = SideEncoder(Machine(world, body, "target"), shared, opened)
        given = _assumptions(source, facts)
        before: Lanes = []
        after: Lanes = []
        if old is not None and new is not None:
            before = source.run(old)[0] if is_running else source.use(old)
            after = target.use(new)
        failure = violation(target, goal) if goal is not None else NO
        choices = source.machine.choices, target.machine.choices

        def look() -> Look:
            seen = before, after
            if choices[1].look:
                seen = choices[0].renew(before), choices[1].renew(after)
            return Look(lanes_mismatch(*seen), *seen)

        refinement = Refinement(*choices, look, members_only=True)
        given += [*shared.axioms, leeway_for_proof(source.machine, target.machine)]
        return refinement.violation(both(*given), failure, deadline) is None


def _assumptions(encoder: SharedEncoder | SideEncoder, facts: Iterable[PathFact]) -> list[Term]:
    terms = []
    for fact in facts:
        try:
            terms.append(negate(violation(encoder, fact)))
        except NotModelled:
            continue
    return terms


def _congruent_parts(
    old: Expression, new: Expression, facts: PathFacts
) -> list[tuple[Expression, Expression]] | None:
    """Pairs of operands whose refinement shows that of the whole, or None if there are none."""
    if old is new or (old.kind == "constant" and isinstance(old.detail, Poison)):
        return []
    if old.kind == "constant" and isinstance(old.detail, Undef) and new.integer is not None:
        return []
    if old.kind == "promise" and old.operator != new.operator and new.kind != "promise":
        return [(facts.resolved(old.operands[0]), new)]
    if old.kind != new.kind or old.kind not in ("computation", "promise"):
        return None
    pairs = matching_operands(old, new)
    if pairs is None:
        return None
    return [(facts.resolved(before), facts.resolved(after)) for before, after in pairs]


def _can_open(expression: Expression) -> bool:
    if expression.kind == "choice":
        # The choice is made anew for each value of the operands, which one term cannot say.
        is_fixed = not any(each.may_vary for each in expression.operands)
        return is_fixed and operations.is_computation(expression.detail)
    return expression.kind in ("computation", "promise")


def _is_cheap(expression: Expression) -> bool:
    """Whether it can be opened without giving the solver a multiplier or floating point."""
    if not _can_open(expression) or expression.kind == "promise":
        return _can_open(expression)
    if expression.name in ("mul", *DIVISIONS):
        return any(each.integer is not None for each in expression.operands)
    return not operations.uses_floats(expression.detail)


def _explore(
    roots: Iterable[Expression],
    depth: int,
    resolved: Callable[[Expression], Expression],
    may_open: Callable[[Expression], bool],
) -> tuple[Opened, set[Expression]]:
    """Open expressions breadth first. Returns those that are opened, and all that were met."""
    opened: Opened = {}
    level = list(dict.fromkeys(roots))
    seen = set(level)
    for _ in range(depth):
        following = []
        for expression in level:
            if len(opened) < _MAX_OPENED and may_open(expression):
                opened[expression] = tuple(map(resolved, expression.operands))
                following += [each for each in opened[expression] if each not in seen]
                seen.update(opened[expression])
        level = following
    return opened, seen


def _open(
    question: _Question, facts: PathFacts, opens_shared: bool
) -> tuple[Opened, set[Expression]]:
    old, new, goal, is_running = question
    if old is None or new is None:
        roots = [goal.expression] if goal else []
        is_safety = goal is not None and goal.kind == "safe"
        return _explore(
            roots,
            12 if opens_shared else 3,
            facts.resolved,
            lambda each: _is_cheap(each) or (is_safety and each in roots and _can_open(each)),
        )
    before, after = (_explore([each], 12, facts.resolved, _can_open)[1] for each in (old, new))
    shared = before & after

    def may_open(expression: Expression) -> bool:
        if expression in shared:
            return opens_shared and _is_cheap(expression)
        return _can_open(expression)

    return _explore([*(old.operands if is_running else [old]), new], 12, facts.resolved, may_open)


def _open_facts(relevant: tuple[PathFact, ...], opened: Opened, closed: set[Expression]) -> None:
    """Open the tops of the facts too, but leave closed what the question has left closed."""
    running = {fact.expression for fact in relevant if fact.kind == "safe"}

    def may_open(expression: Expression) -> bool:
        if expression in closed and expression not in opened:
            return False
        return _is_cheap(expression) or (expression in running and _can_open(expression))

    roots = [fact.expression for fact in relevant]
    for expression, operands in _explore(roots, _FACT_DEPTH, lambda each: each, may_open)[
        0
    ].items():
        opened.setdefault(expression, operands)


def _holds_with_undef(question: _Question, opened: Opened) -> bool:
    """Whether an answer for values that are not undef carries over to those that are."""
    root = question.goal.expression if question.goal else question.new
    if root is None or not root.may_vary:
        return True
    if question.goal is not None and question.goal.kind in ("defined", "in bounds"):
        return False
    uses: Counter[Expression] = Counter()
    pending = [root]
    while pending:
        expression = pending.pop()
        uses[expression] += 1
        if uses[expression] > 1 or _uses_lanes_twice(expression, opened):
            return False
        pending += [each for each in opened.get(expression, ()) if each.may_vary]
    return True


def _uses_lanes_twice(expression: Expression, opened: Opened) -> bool:
    """A lane may be copied to several by a shuffle, or as a scalar operand among vectors."""
    if expression not in opened:
        return False
    is_mixed = expression.type.is_vector and expression.name in ("select", "getelementptr")
    return is_mixed or expression.name == "shufflevector"
