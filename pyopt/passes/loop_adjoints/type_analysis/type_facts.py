"""Evidence about what bytes hold, and how it is weighed.

A fact says that some offsets hold a float, a pointer or an integer. Facts may contradict each
other, since the points-to analysis is not exact. Each has a weight, and the strongest claim to a
byte wins.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import IntEnum
from math import gcd
from typing import NamedTuple

from pyopt.ir import I8, ArrayType, StructType, Type
from pyopt.passes.loop_adjoints.analysis.offsets import Offset
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout, Slot

# Up to this many places are listed one by one.
_FEW = 32
_DEEPEST_TYPE = 16
_WIDEST_SCALAR = 8
WIDEST_FLOAT = 16


class Weight(IntEnum):
    """The lowest wins. A variable index seems to reach every field of a struct, so it says less."""

    # A union holds a pointer at one time and a `double` at another, so both claims stand.
    UNION = -1
    # A typed access or a declaration, at a known offset.
    FIRM = 0
    # The same, for each element of an array.
    DECLARED = 1
    # A typed access at an offset that varies.
    LOOSE = 2
    # How a value is used, or what a `getelementptr` counts in.
    HINT = 3


class TypeFact(NamedTuple):
    """There is a `type` at `start` and every `stride` bytes up to `last`, or everywhere if None."""

    start: int
    stride: int
    last: int | None
    type: Type
    weight: Weight

    def places(self) -> range:
        assert self.last is not None
        return range(self.start, self.last + 1, self.stride or 1)


def single(offset: int, type: Type, weight: Weight = Weight.FIRM) -> TypeFact:
    return TypeFact(offset, 0, offset, type, weight)


def shifted(fact: TypeFact, by: Offset, least: Weight = Weight.LOOSE) -> Iterator[TypeFact]:
    """The fact at other offsets. If they vary, a firm fact drops to the weight `least`."""
    start, stride, last, type, weight = fact
    if not by.stride and last is not None:
        yield TypeFact(start + by.start, stride, last + by.start, type, weight)
        return
    if weight is Weight.UNION and 0 < by.stride <= _WIDEST_SCALAR:
        weight = Weight.LOOSE
    if by.stride and weight is Weight.FIRM:
        # What holds for each element of an array of structs still holds for any one of them.
        weight = Weight.DECLARED if stride == by.stride > _WIDEST_SCALAR else least
    if last is not None and len(fact.places()) <= _FEW:
        for each in fact.places():
            yield TypeFact((each + by.start) % by.stride, by.stride, None, type, weight)
    else:
        step = gcd(stride, by.stride)
        if step != stride or (last is not None and stride != by.stride):
            weight = max(weight, Weight.LOOSE)
        yield TypeFact((start + by.start) % step, step, None, type, weight)


def clipped(fact: TypeFact, size: int | None, layout: ByteLayout) -> TypeFact | None:
    """The part of a fact that lies wholly within the first `size` bytes."""
    start, stride, last, type, weight = fact
    width = layout.size(type)
    if 0 < stride < width:
        # Nothing is known about the offset, so trust the alignment.
        start, stride = start - start % width, layout.data_layout.alloc_size(type)
    if start < 0:
        start = start % stride if stride else start
    if size is not None:
        last = size - width if last is None else min(last, size - width)
    if last is None:
        return TypeFact(start, stride, None, type, weight)
    if not 0 <= start <= last:
        return None
    if not stride or last - start < stride:
        return single(start, type, weight)
    return TypeFact(start, stride, last - (last - start) % stride, type, weight)


class Evidence:
    """The facts about one region or value."""

    def __init__(self, layout: ByteLayout) -> None:
        self._layout = layout
        self.facts: dict[TypeFact, None] = {}
        self._single: dict[int, list[TypeFact]] = {}
        self._spread: list[TypeFact] = []
        self._views: dict[tuple[Offset, int | None], list[TypeFact]] = {}

    def add(self, facts: Iterable[TypeFact], at: Offset, least: Weight = Weight.LOOSE) -> bool:
        count = len(self.facts)
        for fact in (each for given in facts for each in shifted(given, at, least)):
            if fact not in self.facts:
                self.facts[fact] = None
                if fact.stride:
                    self._spread.append(fact)
                else:
                    self._single.setdefault(fact.start, []).append(fact)
                self._views = {}
        return len(self.facts) > count

    def view(self, at: Offset, size: int | None) -> list[TypeFact]:
        """The facts about `size` bytes, counted from `at`."""
        if (at, size) not in self._views:
            back = Offset(-at.start, at.stride)
            moved = (each for fact in self.near(at, size) for each in shifted(fact, back))
            found = (clipped(each, size, self._layout) for each in moved)
            self._views[at, size] = list(dict.fromkeys(filter(None, found)))
        return self._views[at, size]

    def near(self, at: Offset, size: int | None) -> Iterable[TypeFact]:
        """At least the facts that touch these bytes."""
        if at.stride or size is None or size >= len(self._single):
            return self.facts
        lists = (self._single.get(at.start + each, ()) for each in range(-WIDEST_FLOAT, size))
        return [*self._spread, *(fact for each in lists for fact in each)]

    def has_float_exactly(self, at: Offset) -> bool:
        return not at.stride and any(each.type.is_float for each in self._single.get(at.start, ()))


class InferredTypes(NamedTuple):
    """What some bytes hold. The masks are sets of bytes."""

    # The floats and pointers, in order.
    slots: list[Slot]
    floats: int
    firm_floats: int
    pointers: int
    integers: int
    # Two types that have equal claims to the same bytes.
    conflict: tuple[Type, Type] | None

    @property
    def either(self) -> int:
        """The bytes of a union that are a pointer or a float, as only their value can tell."""
        return self.floats & self.pointers


def weigh(facts: Iterable[TypeFact], layout: ByteLayout) -> InferredTypes:
    """For clipped facts. A float beats an integer, as adding two zero shadows does no harm."""
    claims = {(f.weight, Slot(at, f.type)): None for f in facts for at in f.places()}
    integers = firm_integers = floats = firm_floats = pointers = 0
    for weight, slot in claims:
        if slot.type.is_integer:
            integers |= layout.mask(slot)
            firm_integers |= layout.mask(slot) if weight < Weight.LOOSE else 0
    taken: dict[Slot, Weight] = {}
    conflict = None
    for weight, slot in sorted(claims, key=lambda claim: claim[0]):
        mask = layout.mask(slot)
        if slot.type.is_integer or slot in taken:
            continue
        shares = weight is Weight.UNION and all(
            other.offset == slot.offset for other in taken if mask & layout.mask(other)
        )
        if shares or not mask & (floats | pointers):
            taken[slot] = weight
            pointers |= mask if slot.type.is_pointer else 0
            floats |= mask if slot.type.is_float else 0
            firm_floats |= mask if slot.type.is_float and weight is Weight.FIRM else 0
        elif conflict is None and (weight < Weight.LOOSE or not mask & firm_integers):
            rivals = (
                [each for each in taken if mask & layout.mask(each)]
                if weight in taken.values()
                else []
            )
            if rivals and all(taken[each] is weight for each in rivals):
                conflict = rivals[0].type, slot.type
    slots = sorted(taken, key=lambda slot: slot.offset)
    return InferredTypes(slots, floats, firm_floats, pointers, integers, conflict)


def is_record(type: Type) -> bool:
    """Whether this is a struct of C or C++, whose integer fields really hold integers."""
    return isinstance(type, StructType) and type.name.startswith(("struct.", "class."))


def declared_facts(
    type: Type, layout: ByteLayout, in_record: bool = False, depth: int = 0
) -> list[TypeFact]:
    """What the type of a variable says. That of a union says nothing."""
    if not layout.size(type) or depth > _DEEPEST_TYPE:
        return []
    if isinstance(type, ArrayType):
        inner = declared_facts(
            type.element, layout, in_record and type.element is not I8, depth + 1
        )
        step = layout.data_layout.alloc_size(type.element)
        if in_record and type.element is I8:
            return [TypeFact(0, 1, type.count - 1, I8, Weight.HINT)]
        return [each for fact in inner for each in _repeated(fact, step, type.count)]
    if not isinstance(type, StructType):
        return [
            single(*leaf) for leaf in layout.leaves(type) if in_record or not leaf.type.is_integer
        ]
    if type.name.startswith("union."):
        return []
    found, members = [], layout.members(type)
    ends = [*(member.offset for member in members[1:]), layout.size(type)]
    for (offset, member), end in zip(members, ends, strict=True):
        inner = declared_facts(member, layout, is_record(type), depth + 1)
        found += [each for fact in inner for each in shifted(fact, Offset(offset))]
        if is_record(type):
            found += [
                single(at, I8, Weight.HINT)
                for at in range(offset + layout.size(member), end)[:_FEW]
            ]
    return found


def _repeated(fact: TypeFact, step: int, count: int) -> list[TypeFact]:
    assert fact.last is not None
    if fact.stride * len(fact.places()) == step:
        return [fact._replace(last=fact.last + step * (count - 1))]
    if len(fact.places()) <= _FEW:
        return [
            fact._replace(start=at, stride=step, last=at + step * (count - 1))
            for at in fact.places()
        ]
    copies = range(0, step * count, step) if count <= _FEW else ()
    return [each for at in copies for each in shifted(fact, Offset(at))]
