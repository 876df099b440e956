"""Decides whether the results of a target are among those of its source.

A result that depends on undef is a set of values. The source must make its frozen choices once,
and then cover the target's whole set. One look at the results misses that (`freeze undef` would
cover `undef`), so where it can matter the results are looked at twice.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pyopt.prove.nondeterminism import Nondeterminism
from pyopt.prove.solver import Model, Search
from pyopt.prove.terms import (
    YES,
    Lanes,
    Term,
    any_of,
    both,
    choose,
    differ,
    either,
    negate,
    substitute,
)
from pyopt.prove.verdict import Deadline, NotModelled


class Look(NamedTuple):
    """One use of the results of both sides."""

    mismatch: Term
    source: Lanes
    target: Lanes
    # The variables that say where this looks, if it sees only a part, such as a byte of memory.
    place: tuple[Term, ...] = ()


def lanes_mismatch(source: Lanes, target: Lanes) -> Term:
    return any_of(
        both(negate(old.poison), either(new.poison, differ(old.bits, new.bits)))
        for old, new in zip(source, target, strict=True)
    )


class Refinement:
    """Whether some input breaks refinement. `look` makes one use of the results."""

    def __init__(
        self,
        source: Nondeterminism,
        target: Nondeterminism,
        look: Callable[[], Look],
        *,
        members_only: bool = False,
    ) -> None:
        self._source, self._target, self._members_only = source, target, members_only
        # The searches that make up the proof, if the last `violation` found one.
        self.proof: list[Search] = []
        self.looks = [look()]
        first = self.looks[0]
        is_set = bool(first.place) or target.varies(first.target)
        if is_set and source.has_frozen:
            source.look = target.look = 1
            self.looks.append(look())

    @property
    def mismatch(self) -> Term:
        return any_of(look.mismatch for look in self.looks)

    def search(self, formula: Term) -> Search:
        goals = [
            (old.bits, new.bits)
            for look in self.looks
            for old, new in zip(look.source, look.target, strict=True)
        ]
        choices = self._source.made, self._target.made
        return Search(formula, *choices, goals, members_only=self._members_only)

    def violation(self, given: Term, failure: Term, deadline: Deadline) -> Model | None:
        """Inputs that satisfy `given` on which `failure` holds or the results mismatch.

        None is a proof that there are none. Raises OutOfTime or NotModelled.
        """
        formula = both(given, either(failure, self.mismatch))
        search = self.search(formula)
        self.proof = [search]
        model = search.run(deadline)
        if model is None and len(self.looks) > 1:
            self._confirm(search, formula, deadline)
        return model

    def _confirm(self, search: Search, formula: Term, deadline: Deadline) -> None:
        """Any two results are covered. Show that one set of frozen choices covers them all."""
        frozen = {c.variable.get_id() for c in search.choices if c.kind == "frozen"}
        if not frozen:
            return
        first, second = self.looks
        pairs = zip(first.target, second.target, strict=True)
        changes = (differ(*terms) for old, new in pairs for terms in zip(old, new, strict=True))
        is_set = YES if first.place else any_of(changes)
        # The frozen choices must not depend on what the second look sees.
        blind = list(zip(second.place, first.place, strict=True))
        later = [choice for choice in self._target.made if choice.look]
        blind += [(choice.variable, substitute(choice.default, blind)) for choice in later]
        instantiations = [
            (
                substitute(substitute(formula, instantiation), blind),
                [substitute(term, blind) for v, term in instantiation if v.get_id() in frozen],
            )
            for instantiation in search.instantiations
        ]
        variables = [v for v, _ in search.instantiations[0] if v.get_id() in frozen]
        orders = [instantiations]
        if len(instantiations) > 1:
            orders.append(instantiations[::-1])
        for order in orders:
            # The source follows the first instantiation that answers what it is allowed to see.
            terms = order[-1][1]
            for fails, own in order[-2::-1]:
                terms = [choose(fails, *pair) for pair in zip(terms, own, strict=True)]
            fixed = substitute(formula, list(zip(variables, terms, strict=True)))
            rest = self.search(both(fixed, is_set))
            is_blind = all(choice.kind != "frozen" for choice in rest.choices)
            if is_blind and rest.run(deadline.share(0.5)) is None:
                self.proof.append(rest)
                return
        raise NotModelled("a result that may be undef depends on a frozen choice")
