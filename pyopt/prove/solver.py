"""Counterexample-guided quantifier instantiation (CEGQI).

A refutation is an input on which a formula holds for *all* of the source's undef and freeze
values. SMT solvers are weak at such quantifiers, so the search goes by rounds. Each round replaces
the source's choices by the terms of a few instantiations. If no input satisfies that, none
satisfies the quantified formula. Otherwise the search asks how the source could have answered the
input that was found, and turns the answer into one more instantiation.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import z3

from pyopt.prove.instantiation import (
    Goals,
    Instantiation,
    Likeness,
    odd_member,
    solve_for_variables,
)
from pyopt.prove.nondeterminism import NondetVariable
from pyopt.prove.samples import try_samples
from pyopt.prove.terms import (
    NO,
    Term,
    any_of,
    both,
    decide,
    negate,
    number,
    substitute,
)
from pyopt.prove.verdict import Deadline, OutOfTime

Model: TypeAlias = Any

_ROUNDS_BEFORE_QUANTIFIERS = 12
_MAX_CANDIDATES = 24
_MAX_MEGABYTES = 2048
_STEPS_FOR_CORE = 400_000


def satisfy(formula: Term, deadline: Deadline) -> Model | None:
    """A model of the formula, or None if there is none. Raises OutOfTime."""
    formula = decide(formula)
    if formula is NO:
        return None
    # z3's core answers easy questions on integers soonest, and its full strategy all others.
    goal = z3.Goal()
    goal.add(formula)
    if z3.Probe("is-qfaufbv")(goal):
        with contextlib.suppress(OutOfTime):
            core = z3.SimpleSolver()
            core.set(rlimit=_STEPS_FOR_CORE)
            return _solve(core, formula, deadline.remaining)
    model = try_samples(formula, deadline.share(0.05))
    return _solve(z3.Solver(), formula, deadline.remaining) if model is None else model


def _solve(solver: Any, formula: Term, seconds: float) -> Model | None:
    if seconds <= 0:
        raise OutOfTime
    solver.set(timeout=max(int(min(seconds, 1e6) * 1000), 1), max_memory=_MAX_MEGABYTES)
    solver.add(formula)
    answer = solver.check()
    if answer == z3.unknown:
        raise KeyboardInterrupt if "keyboard" in solver.reason_unknown() else OutOfTime
    return solver.model() if answer == z3.sat else None


class Search:
    """One question. `goals` pairs terms of the source with the target's that they should equal.

    With `members_only`, a use of an input that may be undef can only see what some use in the
    target saw. An input then stands for any set of values, and not only for one value or all.
    """

    def __init__(
        self,
        formula: Term,
        source: Sequence[NondetVariable],
        target: Sequence[NondetVariable],
        goals: Goals = (),
        *,
        members_only: bool = False,
    ) -> None:
        self._formula, self._goals, self._members_only = formula, goals, members_only
        likeness = Likeness(formula, source, target)
        self._symbols = likeness.symbols
        self.choices = [each for each in source if each.variable.get_id() in self._symbols]
        self._target = [each for each in target if each.variable.get_id() in self._symbols]
        self._alike: dict[Hashable, list[NondetVariable]] = defaultdict(list)
        for choice in self._target:
            self._alike[choice.origin].append(choice)
        self.instantiations = [likeness.first_instantiation(self.choices, self._alike, goals)]
        # Whether the source has only ever taken an input to be what some use in the target saw.
        self.follows_inputs = True
        self._has_inputs = any(each.member is not None for each in self.choices)
        self._candidates: dict[bool, list[list[Term]]] = {}

    def run(self, deadline: Deadline) -> Model | None:
        """A model that holds for every choice of the source, or None. Raises OutOfTime."""
        instances = []
        while True:
            instances.append(substitute(self._formula, self.instantiations[-1]))
            model = satisfy(both(*instances), deadline)
            if model is None or (instantiation := self._answer(model, deadline)) is None:
                return model
            self.instantiations.append(instantiation)
            if len(instances) == _ROUNDS_BEFORE_QUANTIFIERS and not self._members_only:
                whole = z3.ForAll([choice.variable for choice in self.choices], self._formula)
                try:
                    model = satisfy(both(whole, instances[0]), deadline.share(0.4))
                except OutOfTime:
                    continue
                if model is None or self._answer(model, deadline) is None:
                    self.follows_inputs = not self._has_inputs
                    return model

    def accepts(self, model: Model, deadline: Deadline) -> bool:
        """Whether a model that was found for another formula also answers this question."""
        if not self.choices:
            return bool(z3.is_true(model.eval(self._formula, model_completion=True)))
        return self._answer(model, deadline) is None

    def _answer(self, model: Model, deadline: Deadline) -> Instantiation | None:
        """Choices with which the source escapes this model, as terms that may suit others too."""
        if not self.choices:
            if not self.accepts(model, deadline):
                # z3 has contradicted itself, so nothing that it says here can be used.
                raise OutOfTime
            return None
        escape = negate(self._under(model))
        if self._has_inputs:
            odd = self._odd_instantiation()
            if z3.is_false(model.eval(substitute(self._formula, odd), model_completion=True)):
                return odd
            instantiation = self._escape(model, escape, deadline, members_only=True)
            if instantiation is not None or self._members_only:
                return instantiation
            self.follows_inputs = False
        return self._escape(model, escape, deadline, members_only=False)

    def _odd_instantiation(self) -> Instantiation:
        return [
            (variable, term if each.member is None else odd_member(each, self._alike[each.origin]))
            for each, (variable, term) in zip(self.choices, self.instantiations[0], strict=True)
        ]

    def _escape(
        self, model: Model, escape: Term, deadline: Deadline, *, members_only: bool
    ) -> Instantiation | None:
        if members_only not in self._candidates:
            self._candidates[members_only] = self._list_candidates(members_only)
        options = [
            [(term, model.eval(term, model_completion=True)) for term in terms]
            for terms in self._candidates[members_only]
        ]
        limits = [
            any_of(choice.variable == value for _, value in pairs)
            for choice, pairs in zip(self.choices, options, strict=True)
        ]
        answer = satisfy(both(escape, *limits), deadline)
        is_last_resort = self._members_only or not members_only
        if answer is None and is_last_resort:
            needed = zip(self.choices, limits, strict=True)
            kept = [limit for c, limit in needed if members_only and c.member is not None]
            answer = satisfy(both(escape, *kept), deadline)
        if answer is None:
            return None
        instantiation = []
        for choice, pairs in zip(self.choices, options, strict=True):
            value = answer.eval(choice.variable, model_completion=True)
            instantiation.append(
                (choice.variable, next((t for t, v in pairs if v.eq(value)), value))
            )
        return instantiation

    def _under(self, model: Model) -> Term:
        """The formula with all but the source's choices fixed as in the model."""
        own = {choice.variable.get_id() for choice in self.choices}
        constants, functions = [], {}
        for identity, symbol in self._symbols.items():
            if symbol.num_args():
                functions[symbol.decl().get_id()] = symbol.decl()
            elif identity not in own:
                constants.append((symbol, model.eval(symbol, model_completion=True)))
        formula = substitute(self._formula, constants)
        tables = [(function, _table(model, function)) for function in functions.values()]
        return z3.substitute_funs(formula, *tables) if tables else formula

    def _list_candidates(self, members_only: bool) -> list[list[Term]]:
        first = self.instantiations[0]
        solved = solve_for_variables(self._goals)
        found = []
        for choice, (variable, guessed) in zip(self.choices, first, strict=True):
            terms = [guessed, choice.default, *(c.variable for c in self._alike[choice.origin])]
            if not members_only or choice.member is None:
                width = variable.size()
                # What was solved for comes first: it suits the most inputs.
                terms[:0] = [substitute(term, first) for term in solved[variable.get_id()]]
                terms += [~choice.default, choice.default + 1]
                terms += [number(value, width) for value in (0, -1, 1, 1 << width - 1)]
                terms += [c.variable for c in self._target if c.variable.size() == width]
            found.append(list({term.get_id(): term for term in terms}.values())[:_MAX_CANDIDATES])
        return found


def _table(model: Model, function: Any) -> Term:
    """What the model makes of an uninterpreted function, as a term over its parameters."""
    sorts = [function.domain(place) for place in range(function.arity())]
    model.eval(function(*map(_blank, sorts)), model_completion=True)
    names = [z3.Const(f"parameter {place}", sort) for place, sort in enumerate(sorts)]
    parameters = [z3.Var(place, sort) for place, sort in enumerate(sorts)]
    return substitute(model.eval(function(*names)), list(zip(names, parameters, strict=True)))


def _blank(sort: Any) -> Term:
    return NO if sort == z3.BoolSort() else number(0, sort.size())
