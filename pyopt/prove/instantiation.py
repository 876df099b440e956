"""Heuristics that propose terms for the source's undef and freeze values.

The usual winner is to choose as the target did in the same place of the formula. The solver checks
each instantiation, so a poor one costs time and never changes a verdict.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import z3

from pyopt.prove.nondeterminism import NondetVariable
from pyopt.prove.terms import Term, choose, resize

# Terms of the source, each with the target's that it should equal.
Goals: TypeAlias = Sequence[tuple[Term, Term]]
# A term for each of the source's choices.
Instantiation: TypeAlias = list[tuple[Term, Term]]

_SOURCE, _TARGET = 1, 2


class _Form(NamedTuple):
    """A term, with each choice in it known only by its origin."""

    shape: int
    # Whose choices it has: _SOURCE, _TARGET, both or neither.
    sides: int
    height: int
    operation: int
    children: list[int]


class Likeness:
    """Finds, for each choice of the source, the target's that has the same place in a formula."""

    def __init__(
        self, formula: Term, source: Sequence[NondetVariable], target: Sequence[NondetVariable]
    ) -> None:
        self._choices = {
            choice.variable.get_id(): (side, choice)
            for side, choices in ((_SOURCE, source), (_TARGET, target))
            for choice in choices
        }
        self._forms: dict[int, _Form] = {}
        self._shapes: dict[Hashable, int] = {}
        self._partners: dict[int, NondetVariable] = {}
        # The formula's variables, and its uses of uninterpreted functions.
        self.symbols: dict[int, Term] = {}
        pending: list[tuple[Term, list[Term] | None]] = [(formula, None)] if source else []
        while pending:
            term, children = pending.pop()
            if children is not None:
                self._add(term, [child.get_id() for child in children])
            elif term.get_id() not in self._forms:
                children = term.children()
                pending += [(term, children), *((child, None) for child in reversed(children))]

    def first_instantiation(
        self,
        source: Sequence[NondetVariable],
        alike: dict[Hashable, list[NondetVariable]],
        goals: Goals,
    ) -> Instantiation:
        """The source chooses as the target did in the same place, or else in the same order."""
        pairs = [(old.get_id(), new.get_id()) for old, new in goals]
        self._pair(
            [*(pair for pair in pairs if all(map(self._forms.get, pair))), *self._counterparts()]
        )
        instantiation: Instantiation = []
        seen: Counter[Hashable] = Counter()
        for choice in source:
            others = [each for each in alike[choice.origin] if each.look == choice.look]
            place = min(seen[choice.origin, choice.look], len(others) - 1)
            seen[choice.origin, choice.look] += 1
            other = self._partners.get(choice.variable.get_id(), others[place] if others else None)
            instantiation.append((choice.variable, other.variable if other else choice.default))
        return instantiation

    def _add(self, term: Term, children: list[int]) -> None:
        identity, operation, sides, height = term.get_id(), term.decl(), 0, 0
        if operation.kind() == z3.Z3_OP_UNINTERPRETED:
            self.symbols[identity] = term
        parts = [self._forms[child] for child in children]
        for part in parts:
            sides, height = sides | part.sides, max(height, part.height + 1)
        key: Hashable = (operation.get_id(), *(part.shape for part in parts)) if sides else identity
        if identity in self._choices:
            sides, choice = self._choices[identity]
            key = "choice", choice.origin, choice.look
        shape = self._shapes.setdefault(key, len(self._shapes))
        self._forms[identity] = _Form(shape, sides, height, operation.get_id(), children)

    def _counterparts(self) -> list[tuple[int, int]]:
        """Terms of the two sides that have one shape, the largest first."""
        found: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for identity, form in sorted(self._forms.items(), key=lambda item: -item[1].height):
            if form.sides in (_SOURCE, _TARGET) and form.children:
                found[form.shape][form.sides].append(identity)
        return [p for by in found.values() for p in zip(by[_SOURCE], by[_TARGET], strict=False)]

    def _pair(self, pairs: list[tuple[int, int]]) -> None:
        """Walk down both terms of each pair for as long as they agree."""
        pending, seen = pairs[::-1], set()
        while pending:
            old, new = pending.pop()
            before, after = self._forms[old], self._forms[new]
            if old in seen or (before.sides, after.sides) != (_SOURCE, _TARGET):
                continue
            if before.shape == after.shape and not before.children:
                self._partners[old] = self._choices[new][1]
            elif before.operation == after.operation:
                pending += zip(before.children, after.children, strict=False)
            else:
                continue
            seen.add(old)


def odd_member(choice: NondetVariable, alike: Sequence[NondetVariable]) -> Term:
    """What some use of an input in the target saw other than its default, if any did.

    A source that needs the input to be well defined is undefined once it sees that.
    """
    term = choice.default
    for other in alike:
        term = choose(other.variable != choice.default, other.variable, term)
    return term


def solve_for_variables(goals: Goals) -> dict[int, list[Term]]:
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
