"""The free choices that one function makes as it runs.

A value that depends on undef is a term over *undef* choices, and each use of the value gets new
ones. `freeze` and the bits of a NaN are *frozen* choices, which all uses share.
"""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

import z3

from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    any_of,
    both,
    choose,
    differ,
    negate,
    number,
    substitute,
)
from pyopt.prove.verdict import NotModelled

Kind = Literal["undef", "frozen"]
_MAX_CHOICES = 4000
_NONE: frozenset[int] = frozenset()


class NondetVariable(NamedTuple):
    """One free choice, as an SMT variable."""

    variable: Term
    kind: Kind
    # Choices of the same origin in source and target are likely to correspond.
    origin: Hashable
    # For a use of an input that may be undef: one value that the input can have.
    member: Term | None
    # 0 while running, and then the number of the look at the results.
    look: int
    # Whether the input that this is a use of is undef at all.
    is_active: Term

    @property
    def default(self) -> Term:
        """Something that may always be chosen."""
        return number(0, self.variable.size()) if self.member is None else self.member


class Nondeterminism:
    """Makes and keeps the free choices of one side."""

    def __init__(self, prefix: str) -> None:
        self.made: list[NondetVariable] = []
        self.look = 0
        self.has_frozen = False
        self._prefix, self._has_undef = prefix, False
        self._is_pinned = YES
        # The undef choices in each term, by its id. The term is kept so that the id stays its own.
        self._undefs: dict[int, tuple[Term, frozenset[int]]] = {}

    def make(
        self,
        kind: Kind,
        origin: Hashable,
        width: int,
        member: Term | None = None,
        is_active: Term = YES,
    ) -> Term:
        place = len(self.made)
        if place == _MAX_CHOICES:
            raise NotModelled("there are too many uses of values that may be undef")
        variable = z3.BitVec(f"{self._prefix}.{kind}.{place}", width)
        self.made.append(
            NondetVariable(variable, kind, (origin, width), member, self.look, is_active)
        )
        if kind == "frozen":
            self.has_frozen = True
        else:
            self._has_undef = True
            self._undefs[variable.get_id()] = variable, frozenset([place])
        return variable

    @contextlib.contextmanager
    def operating_on(self, lanes: Lanes) -> Iterator[None]:
        """Tell `pick` what the operands are."""
        if self.varies(lanes):
            choices = (self.made[place] for place in self._places(lanes))
            moves = (both(each.is_active, each.variable != each.default) for each in choices)
            pairs = zip(lanes, self.pin(lanes), strict=True)
            # A choice can move and leave the operands as they were.
            changes = (differ(now.bits, pinned.bits) for now, pinned in pairs)
            self._is_pinned = negate(both(any_of(moves), any_of(changes)))
        try:
            yield
        finally:
            self._is_pinned = YES

    @contextlib.contextmanager
    def set_apart(self, label: str) -> Iterator[None]:
        """The choices made meanwhile correspond only to others with this label."""
        start = len(self.made)
        yield
        self.made[start:] = [c._replace(origin=(label, c.origin)) for c in self.made[start:]]

    def pick(self, origin: Hashable, width: int) -> Term:
        """A choice such as which NaN to give. It is made once for each value of the operands."""
        frozen = self.make("frozen", origin, width)
        if self._is_pinned is YES:
            return frozen
        return choose(self._is_pinned, frozen, self.make("undef", ("again", origin), width))

    def varies(self, lanes: Lanes) -> bool:
        """Whether two uses of the value may see different things."""
        return self._has_undef and any(self._undefs_in(term) for lane in lanes for term in lane)

    def renew(self, lanes: Lanes, kind: Kind = "undef") -> Lanes:
        """The value as one more use sees it."""
        if not self.varies(lanes):
            return lanes
        renewed, pairs = {}, []
        for place in self._places(lanes):
            old = self.made[place]
            renewed[place] = len(self.made)
            new = self.make(kind, None, old.variable.size(), old.member, old.is_active)
            self.made[-1] = self.made[-1]._replace(origin=old.origin)
            pairs.append((old.variable, new))

        def copy(term: Term) -> Term:
            places = self._undefs_in(term)
            if not places:
                return term
            result = substitute(term, pairs)
            inside = frozenset(renewed[place] for place in places) if kind == "undef" else _NONE
            self._undefs[result.get_id()] = result, inside
            return result

        return [Lane(copy(lane.bits), copy(lane.poison)) for lane in lanes]

    def pin(self, lanes: Lanes) -> Lanes:
        """One of the values that a use may see, without any undef choice left in it."""
        if not self.varies(lanes):
            return lanes
        choices = [self.made[place] for place in self._places(lanes)]
        pairs = [(choice.variable, choice.default) for choice in choices]
        return [Lane(*(z3.simplify(substitute(term, pairs)) for term in lane)) for lane in lanes]

    def _places(self, lanes: Lanes) -> list[int]:
        return sorted({place for lane in lanes for term in lane for place in self._undefs_in(term)})

    def _undefs_in(self, root: Term) -> frozenset[int]:
        if root is NO or root is YES:
            return _NONE
        known = self._undefs
        pending: list[tuple[Term, list[Term] | None]] = [(root, None)]
        while pending:
            term, children = pending.pop()
            identity = term.get_id()
            if children is not None:
                known[identity] = term, _NONE.union(*(known[c.get_id()][1] for c in children))
            elif identity not in known:
                children = term.children()
                pending += [(term, children), *((child, None) for child in children)]
        return known[root.get_id()][1]


class Register:
    """An SSA value. Its first use takes the choices that it was made with."""

    __slots__ = ("_is_used", "_lanes")

    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._is_used = lanes, False

    def use(self, choices: Nondeterminism) -> Lanes:
        was_used, self._is_used = self._is_used, True
        return choices.renew(self._lanes) if was_used else self._lanes
