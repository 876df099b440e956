"""Looks for inputs on which a formula holds *whatever* the source chooses.

z3 is weak at such quantifiers, so the search goes by rounds. It assumes that the source chooses
as in a few guesses. If no input is then left, none exists. Otherwise it asks how the source could
have answered that input, and turns the answer into one more guess.
"""

from __future__ import annotations

import contextlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import z3

from pyopt.prove.choices import Choice
from pyopt.prove.samples import try_samples
from pyopt.prove.terms import (
    NO,
    Term,
    any_of,
    both,
    decide,
    negate,
    number,
    resize,
    substitute,
    subterms,
)
from pyopt.prove.verdict import Deadline, OutOfTime

Model: TypeAlias = Any
# A term for each of the source's choices.
Guess: TypeAlias = list[tuple[Term, Term]]

_ROUNDS_BEFORE_QUANTIFIERS = 12
_MAX_CANDIDATES = 24
_MAX_MEGABYTES = 2048
_SECONDS_FOR_CORE = 0.15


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
            return _solve(z3.SimpleSolver(), formula, min(deadline.remaining, _SECONDS_FOR_CORE))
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
        source: Sequence[Choice],
        target: Sequence[Choice],
        goals: Sequence[tuple[Term, Term]] = (),
        *,
        members_only: bool = False,
    ) -> None:
        self._formula, self._goals, self._members_only = formula, goals, members_only
        self._symbols: dict[int, Term] = {}
        if source:
            self._find_symbols()
        self.choices = [each for each in source if each.variable.get_id() in self._symbols]
        self._target = [each for each in target if each.variable.get_id() in self._symbols]
        self._alike: dict[Hashable, list[Choice]] = defaultdict(list)
        for choice in self._target:
            self._alike[choice.origin].append(choice)
        self.guesses = [self._first_guess()]
        # The places of the choices that are uses of inputs.
        self._inputs = [i for i, each in enumerate(self.choices) if each.member is not None]
        self._has_quantified = False
        self._candidates: list[list[Term]] = []

    def run(self, deadline: Deadline) -> Model | None:
        """A model that holds for every choice of the source, or None. Raises OutOfTime."""
        instances = []
        while True:
            instances.append(substitute(self._formula, self.guesses[-1]))
            model = satisfy(both(*instances), deadline)
            if model is None or (guess := self._answer(model, deadline)) is None:
                return model
            self.guesses.append(guess)
            if len(instances) == _ROUNDS_BEFORE_QUANTIFIERS and not self._members_only:
                whole = z3.ForAll([choice.variable for choice in self.choices], self._formula)
                try:
                    model = satisfy(both(whole, instances[0]), deadline.share(0.4))
                except OutOfTime:
                    continue
                if model is None or self._answer(model, deadline) is None:
                    self._has_quantified = True
                    return model

    @property
    def follows_inputs(self) -> bool:
        """Whether the source only ever took an input to be what the target took it to be."""
        first = self.guesses[0]
        is_same = (guess[i][1].eq(first[i][1]) for guess in self.guesses for i in self._inputs)
        return not self._inputs or (all(is_same) and not self._has_quantified)

    def accepts(self, model: Model, deadline: Deadline) -> bool:
        """Whether a model that was found for another formula also answers this question."""
        if not self.choices:
            return bool(z3.is_true(model.eval(self._formula, model_completion=True)))
        return self._answer(model, deadline) is None

    def _find_symbols(self) -> None:
        for term in subterms(self._formula):
            if term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
                self._symbols[term.get_id()] = term

    def _first_guess(self) -> Guess:
        """The source chooses as the target did, in the same order."""
        guess: Guess = []
        seen: Counter[Hashable] = Counter()
        for choice in self.choices:
            alike = [each for each in self._alike[choice.origin] if each.look == choice.look]
            place = seen[choice.origin, choice.look]
            seen[choice.origin, choice.look] += 1
            term = alike[min(place, len(alike) - 1)].variable if alike else choice.default
            guess.append((choice.variable, term))
        return guess

    def _answer(self, model: Model, deadline: Deadline) -> Guess | None:
        """Choices with which the source escapes this model, as terms that may suit others too."""
        if not self.choices:
            if not self.accepts(model, deadline):
                # z3 has contradicted itself, so nothing that it says here can be used.
                raise OutOfTime
            return None
        escape = negate(self._under(model))
        self._candidates = self._candidates or self._list_candidates()
        options = [
            [(term, model.eval(term, model_completion=True)) for term in terms]
            for terms in self._candidates
        ]
        limits = [
            any_of(choice.variable == value for _, value in pairs)
            for choice, pairs in zip(self.choices, options, strict=True)
        ]
        # An answer that leaves the uses of inputs as they were first guessed is the most general.
        first = {i: self.guesses[0][i] for i in self._inputs}
        same = [v == model.eval(term, model_completion=True) for v, term in first.values()]
        answer = None
        if 0 < len(same) < len(self.choices):
            answer = satisfy(both(escape, *limits, *same), deadline)
        if answer is None:
            first, answer = {}, satisfy(both(escape, *limits), deadline)
        if answer is None:
            needed = zip(self.choices, limits, strict=True)
            kept = [limit for choice, limit in needed if self._is_limited(choice)]
            answer = satisfy(both(escape, *kept), deadline)
        if answer is None:
            return None
        guess = []
        for choice, pairs in zip(self.choices, options, strict=True):
            value = answer.eval(choice.variable, model_completion=True)
            guess.append((choice.variable, next((t for t, v in pairs if v.eq(value)), value)))
        return [first.get(place, pair) for place, pair in enumerate(guess)]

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

    def _is_limited(self, choice: Choice) -> bool:
        return self._members_only and choice.member is not None

    def _list_candidates(self) -> list[list[Term]]:
        first = self.guesses[0]
        solved = _solve_for_variables(self._goals)
        found = []
        for choice, (variable, guessed) in zip(self.choices, first, strict=True):
            terms = [guessed, choice.default, *(c.variable for c in self._alike[choice.origin])]
            if not self._is_limited(choice):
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


def _solve_for_variables(goals: Sequence[tuple[Term, Term]]) -> dict[int, list[Term]]:
    """For variables inside the first term of each pair, values likely to make it the second."""
    solved: dict[int, list[Term]] = defaultdict(list)
    for goal in goals:
        pending = [goal]
        for term, wanted in pending:
            if term.num_args() == 0:
                solved[term.get_id()].append(wanted)
            elif len(pending) < 100:
                pending += _invert(term, wanted)
    return solved


def _invert(term: Term, wanted: Term) -> list[tuple[Term, Term]]:
    kind, parts = term.decl().kind(), term.children()
    if kind == z3.Z3_OP_ITE:
        return [(parts[1], wanted), (parts[2], wanted)]
    if kind in (z3.Z3_OP_ZERO_EXT, z3.Z3_OP_SIGN_EXT):
        return [(parts[0], resize(wanted, parts[0].size()))]
    if kind == z3.Z3_OP_EXTRACT:
        return [(parts[0], resize(wanted, parts[0].size()) << term.params()[1])]
    if kind == z3.Z3_OP_CONCAT:
        pieces, top = [], term.size()
        for part in parts:
            pieces.append((part, z3.Extract(top - 1, top - part.size(), wanted)))
            top -= part.size()
        return pieces
    if kind in (z3.Z3_OP_BNOT, z3.Z3_OP_BNEG):
        return [(parts[0], term.decl()(wanted))]
    if len(parts) != 2 or not z3.is_bv(parts[0]):
        return []
    left, right = parts
    if kind == z3.Z3_OP_BADD:
        return [(left, wanted - right), (right, wanted - left)]
    if kind == z3.Z3_OP_BSUB:
        return [(left, wanted + right), (right, left - wanted)]
    if kind == z3.Z3_OP_BXOR:
        return [(left, wanted ^ right), (right, wanted ^ left)]
    if kind in (z3.Z3_OP_BAND, z3.Z3_OP_BOR, z3.Z3_OP_BUREM, z3.Z3_OP_BSREM):
        return [(left, wanted), (right, wanted)]
    if kind == z3.Z3_OP_BSHL:
        return [(left, z3.LShR(wanted, right))]
    if kind in (z3.Z3_OP_BLSHR, z3.Z3_OP_BASHR):
        return [(left, wanted << right)]
    if kind in (z3.Z3_OP_BUDIV, z3.Z3_OP_BSDIV):
        return [(left, wanted * right)]
    return []
