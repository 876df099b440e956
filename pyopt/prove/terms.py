"""Values as z3 terms. A value is a list of lanes: the scalars of its type, in order."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import VOID, ArrayType, StructType, Type, VectorType
from pyopt.prove.verdict import NotModelled

Term: TypeAlias = Any

YES: Term = z3.BoolVal(True)
NO: Term = z3.BoolVal(False)
_TRUTH_VALUES = {YES.get_id(): YES, NO.get_id(): NO}
MAX_LANES = 1024


class Lane(NamedTuple):
    """One scalar. Floats are held as their bits, and `bits` means nothing under `poison`."""

    bits: Term
    poison: Term = NO


Lanes: TypeAlias = list[Lane]


@functools.lru_cache(maxsize=4096)
def number(value: int, width: int) -> Term:
    # Python refuses to print a very long integer, which is how z3 would take it.
    if width > 4096:
        return z3.Concat(number(value >> 4096, width - 4096), number(value, 4096))
    return z3.BitVecVal(value & (1 << width) - 1, width)


def any_of(conditions: Iterable[Term]) -> Term:
    return _connective(z3.Z3_mk_or, conditions, neutral=NO, absorbing=YES)


def all_of(conditions: Iterable[Term]) -> Term:
    return _connective(z3.Z3_mk_and, conditions, neutral=YES, absorbing=NO)


def _connective(make: Any, conditions: Iterable[Term], *, neutral: Term, absorbing: Term) -> Term:
    kept = [each for each in conditions if each is not neutral]
    if any(each is absorbing for each in kept):
        return absorbing
    if len(kept) < 2:
        return kept[0] if kept else neutral
    # `z3.Or` and `z3.And` spend ten times as long on coercing their operands as on the term.
    operands = (z3.Ast * len(kept))(*(each.as_ast() for each in kept))
    return z3.BoolRef(make(YES.ctx_ref(), len(kept), operands), YES.ctx)


def either(*conditions: Term) -> Term:
    return any_of(conditions)


def both(*conditions: Term) -> Term:
    return all_of(conditions)


def negate(condition: Term) -> Term:
    if condition is YES or condition is NO:
        return YES if condition is NO else NO
    return z3.BoolRef(z3.Z3_mk_not(YES.ctx_ref(), condition.as_ast()), YES.ctx)


def differ(first: Term, second: Term) -> Term:
    return NO if first.eq(second) else z3.Not(first == second)


def choose(condition: Term, chosen: Term, other: Term) -> Term:
    if condition is YES or chosen.eq(other):
        return chosen
    return other if condition is NO else z3.If(condition, chosen, other)


def choose_lane(condition: Term, chosen: Lane, other: Lane) -> Lane:
    bits = choose(condition, chosen.bits, other.bits)
    return Lane(bits, choose(condition, chosen.poison, other.poison))


def choose_lanes(condition: Term, chosen: Lanes, other: Lanes) -> Lanes:
    return [choose_lane(condition, a, b) for a, b in zip(chosen, other, strict=True)]


def decide(condition: Term) -> Term:
    """The condition, simplified; YES or NO themselves if that settles it."""
    if condition is YES or condition is NO:
        return condition
    simpler = z3.simplify(condition)
    return _TRUTH_VALUES.get(simpler.get_id(), simpler)


def known_value(term: Term) -> int | None:
    return numeral(term if isinstance(term, z3.BitVecNumRef) else z3.simplify(term))


def numeral(term: Term) -> int | None:
    """The value of a term that is a number as it stands."""
    return int(term.as_binary_string(), 2) if isinstance(term, z3.BitVecNumRef) else None


def bit(condition: Term) -> Term:
    return choose(condition, number(1, 1), number(0, 1))


def is_set(bits: Term, place: int) -> Term:
    return z3.Extract(place, place, bits) == 1


def is_negative(bits: Term) -> Term:
    return is_set(bits, bits.size() - 1)


def resize(bits: Term, width: int, *, signed: bool = False) -> Term:
    extra = width - bits.size()
    if extra <= 0:
        return z3.Extract(width - 1, 0, bits) if extra else bits
    return z3.SignExt(extra, bits) if signed else z3.ZeroExt(extra, bits)


def join(parts: Sequence[Term]) -> Term:
    """The parts side by side, the most significant first."""
    return z3.Concat(*parts) if len(parts) > 1 else parts[0]


def poisoned(lanes: Iterable[Lane]) -> Term:
    return any_of(lane.poison for lane in lanes)


@functools.cache
def scalars(type: Type) -> tuple[Type, ...]:
    """The type of each lane."""
    if type is VOID:
        return ()
    if type.is_integer or type.is_float or type.is_pointer:
        return (type,)
    if isinstance(type, StructType) and not type.is_opaque:
        parts, count = [each for field in type.elements for each in scalars(field)], 1
    elif isinstance(type, ArrayType) or (isinstance(type, VectorType) and not type.scalable):
        parts, count = list(scalars(type.element)), type.count
    else:
        raise NotModelled(f"the type '{shorten(type)}' is not modelled")
    if max(len(parts), 1) * count > MAX_LANES:
        raise NotModelled(f"the type '{shorten(type)}' has too many elements")
    return tuple(parts * count)


def member_lanes(type: Type, indices: Iterable[int]) -> slice:
    """The lanes of one member of an aggregate."""
    start = 0
    for index in indices:
        start += sum(len(scalars(type.element_type(before))) for before in range(index))
        type = type.element_type(index)
    return slice(start, start + len(scalars(type)))


def subterms(*roots: Term) -> Iterator[Term]:
    """Each distinct term inside the roots."""
    seen, pending = set(), list(roots)
    while pending:
        term = pending.pop()
        identity = term.get_id()
        if identity not in seen:
            seen.add(identity)
            yield term
            pending += term.children()


def substitute(term: Term, pairs: Sequence[tuple[Term, Term]]) -> Term:
    return z3.substitute(term, *pairs) if pairs and term is not YES and term is not NO else term
