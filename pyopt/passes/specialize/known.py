"""The lattice of what is known of a value: the few things that it may be.

An option is a constant, a pointer into an object that `memory.py` tracks, or None, which stands for
any other value. Joining never drops a pointer into a tracked object, so a value without such an
option is sure not to point into one.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from pyopt.analysis.object_pointers import ObjectPointer
from pyopt.ir import Constant
from pyopt.passes.specialize.constants import Path, complete_parts

Option = Constant | ObjectPointer | None
# The elements of an array of sixteen, and the address just past them.
MOST_OPTIONS = 17
_PASSES_FOR_OFFSETS, PASSES_FOR_CONSTANTS = 3, 10


class Known(NamedTuple):
    """The options of one value, and the bindings that are needed to know them."""

    options: tuple[Option, ...]
    # One bit for each binding of the function under analysis.
    mask: int = 0

    @property
    def constant(self) -> Constant | None:
        """The only option, if there is just one and it is a constant."""
        first = self.options[0]
        return first if len(self.options) == 1 and isinstance(first, Constant) else None

    @property
    def constants(self) -> list[Constant]:
        """All the options if all are constants, and otherwise none."""
        found = [each for each in self.options if isinstance(each, Constant)]
        return found if len(found) == len(self.options) else []

    @property
    def pointers(self) -> list[ObjectPointer]:
        return [each for each in self.options if isinstance(each, ObjectPointer)]

    def needing(self, mask: int) -> Known:
        """The same options, known only if these bindings are made as well."""
        return Known(self.options, self.mask | mask)


ANYTHING = Known((None,))

# What is known of a whole value, under the empty path, or else of some of its fields.
Fields = dict[Path, Known]


def one_of(options: Iterable[Option], mask: int) -> Known:
    """A choice among addresses is kept. A choice among numbers decides no call, and is not."""
    distinct = list(dict.fromkeys(options))
    if len(distinct) > 1:
        pointers = [each for each in distinct if isinstance(each, ObjectPointer)]
        others: list[Option] = [each for each in distinct if not isinstance(each, ObjectPointer)]
        if len(others) > MOST_OPTIONS or not all(map(_is_address, others)):
            others = [None]
        if len(pointers) > MOST_OPTIONS:
            pointers = _one_for_each_object(pointers)
        distinct = [*_uncovered(pointers), *others]
    return ANYTHING if distinct in ([], [None]) else Known(tuple(distinct), mask)


def join(first: Known, second: Known) -> Known:
    if first.options == second.options:
        return first.needing(second.mask)
    return one_of(first.options + second.options, first.mask | second.mask)


def join_fields(first: Fields, second: Fields) -> Fields:
    if first.get((), ANYTHING).options != second.get((), ANYTHING).options:
        first, second = split(first), split(second)
    paths = dict.fromkeys([*first, *second])
    joined = {at: join(first.get(at, ANYTHING), second.get(at, ANYTHING)) for at in paths}
    return {path: known for path, known in joined.items() if known != ANYTHING}


def split(fields: Fields) -> Fields:
    """The same knowledge, with each constant struct taken apart."""
    result: Fields = {}
    for path, known in fields.items():
        if known.constant is None:
            result[path] = known
            continue
        for inner, part in complete_parts(known.constant, split=True).items():
            result[path + inner] = Known((part,), known.mask)
    return result


def widen(known: Known, passes: int) -> Known:
    """Generalize what has changed around a loop in this many passes, so that it stops changing.

    Several offsets into an object become the least of them "or more", and later any offset.
    Constants are given time to go through a short table, and then become any value.
    """
    pointers = _one_for_each_object(known.pointers)
    others: list[Option] = [each for each in known.options if not isinstance(each, ObjectPointer)]
    if passes > _PASSES_FOR_OFFSETS:
        pointers = [each if each.is_exact else each.anywhere() for each in pointers]
    if passes > PASSES_FOR_CONSTANTS and others:
        others = [None]
    return one_of([*pointers, *others], known.mask)


def renamed(known: Known, names: dict[Hashable, Hashable], mask: int) -> Known:
    """With other names for the objects. A pointer into one without a new name is unknown."""
    options: list[Option] = []
    for option in known.options:
        if not isinstance(option, ObjectPointer):
            options.append(option)
        elif option.object in names:
            options.append(option._replace(object=names[option.object]))
        else:
            options.append(None)
    return one_of(options, mask)


def _is_address(option: Option) -> bool:
    if not isinstance(option, Constant) or option.type.is_aggregate or option.type.is_vector:
        return False
    return not option.is_literal or (option.type.is_pointer and option.is_zero)


def _one_for_each_object(pointers: list[ObjectPointer]) -> list[ObjectPointer]:
    merged: dict[Hashable, ObjectPointer] = {}
    for pointer in pointers:
        earlier = merged.setdefault(pointer.object, pointer)
        if earlier != pointer:
            least = min(earlier.offset, pointer.offset)
            merged[pointer.object] = ObjectPointer(pointer.object, least, is_exact=False)
    return list(merged.values())


def _uncovered(pointers: list[ObjectPointer]) -> list[ObjectPointer]:
    inexact = [each for each in pointers if not each.is_exact]
    return [p for p in pointers if not any(each.covers(p) for each in inexact if each != p)]
