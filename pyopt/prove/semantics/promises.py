"""What attributes and metadata promise about one value: `noundef`, `range`, `nonnull`..."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import z3

from pyopt.ir import Attribute, ConstantInt, Type
from pyopt.ir.details import attributes_at
from pyopt.prove.semantics import floats, pointers
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of
from pyopt.prove.snapshot import Attachment, Node
from pyopt.prove.terms import (
    Lane,
    Lanes,
    Term,
    any_of,
    both,
    decide,
    either,
    negate,
    number,
    scalars,
)
from pyopt.prove.verdict import NotModelled

_CLASSES = {
    "snan": 1,
    "qnan": 2,
    "ninf": 4,
    "nnorm": 8,
    "nsub": 16,
    "nzero": 32,
    "pzero": 64,
    "psub": 128,
    "pnorm": 256,
    "pinf": 512,
    "nan": 3,
    "inf": 516,
    "norm": 264,
    "sub": 144,
    "zero": 96,
    "all": 1023,
}
ALL_CLASSES = _CLASSES["all"]
_AMOUNTS = ("align", "dereferenceable", "dereferenceable_or_null")
NAMES = frozenset({"noundef", "nonnull", "range", "nofpclass", *_AMOUNTS})
# The intrinsic that returns its argument, which gives promises a place to stand.
COPY = "llvm.ssa.copy"

# Half-open intervals, which may wrap. The value is in one of them.
Ranges = tuple[tuple[int, int], ...]


class Promises(NamedTuple):
    """All that is promised of one value."""

    noundef: bool = False
    nonnull: bool = False
    ranges: tuple[Ranges, ...] = ()
    nofpclass: int = 0
    align: int = 0
    dereferenceable: int = 0
    dereferenceable_or_null: int = 0

    @property
    def requires_defined(self) -> bool:
        return self.noundef or bool(self.dereferenceable or self.dereferenceable_or_null)

    def covers_bytes_of(self, other: Promises) -> bool:
        """Whether this makes at least as many bytes dereferenceable as the other does."""
        if other.dereferenceable > self.dereferenceable:
            return False
        return other.dereferenceable_or_null <= max(
            self.dereferenceable, self.dereferenceable_or_null
        )

    def adding(self, name: str, numbers: list[int]) -> Promises:
        if name == "range":
            intervals = tuple(zip(numbers[::2], numbers[1::2], strict=True))
            return self._replace(ranges=(*self.ranges, intervals))
        if name == "nofpclass":
            return self._replace(nofpclass=self.nofpclass | numbers[0])
        amount = max(getattr(self, name), numbers[0]) if name in _AMOUNTS else True
        return self._replace(**{name: amount})  # type: ignore[arg-type]


def read_promises(attributes: Iterable[Attribute], metadata: Iterable[Attachment] = ()) -> Promises:
    promises = Promises()
    for name, value, is_string in attributes:
        if name in NAMES and not is_string:
            promises = promises.adding(name, _numbers(name, value))
    for kind, items in sorted(metadata, key=lambda attachment: attachment[0]):
        if kind in NAMES:
            numbers = [item.value for item in items if isinstance(item, ConstantInt)]
            promises = promises.adding(kind, numbers)
    return promises


def result_promises(node: Node) -> Promises:
    """Those on the result of a load or a call."""
    return read_promises(result_attributes(node), node.metadata)


def result_attributes(node: Node) -> list[Attribute]:
    return [*node.details.return_attributes, *node.declared.return_attributes]


def access_tags(node: Node) -> frozenset[Attachment]:
    """The metadata of an access that is not about its value, such as `!tbaa`."""
    return frozenset(each for each in node.metadata if each[0] not in NAMES)


def is_immutable(tag: Attachment) -> bool:
    """Whether it may say that the memory never changes, as `!tbaa` does with a last field of 1."""
    name, fields = tag
    has_flag = any(isinstance(each, ConstantInt) and each.value == 1 for each in fields[-1:])
    return name == "invariant.load" or (name == "tbaa" and has_flag)


def argument_attributes(call: Node, index: int) -> list[Attribute]:
    declared = attributes_at(call.declared.parameter_attributes, index)
    return [*attributes_at(call.details.parameter_attributes, index), *declared]


def _numbers(name: str, value: object) -> list[int]:
    if not isinstance(value, str):
        return [value] if isinstance(value, int) else []
    words = value.replace(",", " ").split()
    if name == "range":
        return [int(word) for word in words[1:]]
    if name != "nofpclass" or not all(word in _CLASSES for word in words):
        raise NotModelled(f"the attribute '{name}({value})' is not modelled")
    return [sum(1 << i for i in range(10) if any(_CLASSES[word] >> i & 1 for word in words))]


def apply_promises(machine: Machine, promises: Promises, lanes: Lanes, type: Type) -> Lanes:
    """The value, with poison where it breaks a promise, or else undefined behaviour."""
    if promises == Promises():
        return lanes
    lanes = [
        Lane(lane.bits, either(lane.poison, _is_broken(machine, promises, lane.bits, scalar)))
        for lane, scalar in zip(lanes, scalars(type), strict=True)
    ]
    if promises.requires_defined:
        lanes = machine.require_defined(lanes)
    for size, allows_null in (
        (promises.dereferenceable, False),
        (promises.dereferenceable_or_null, True),
    ):
        if size:
            pointers.require_plain(machine, type)
            fails = negate(pointers.can_access(machine, lanes[0].bits, size))
            if allows_null:
                fails = both(fails, address_of(lanes[0].bits) != 0)
            machine.undefined_if(fails, f"breaks 'dereferenceable({size})'")
    return lanes


def _is_broken(machine: Machine, promises: Promises, bits: Term, scalar: Type) -> Term:
    broken = []
    if scalar.is_integer:
        for intervals in promises.ranges:
            bounds = [[number(end, bits.size()) for end in ends] for ends in intervals]
            broken.append(negate(any_of(z3.ULT(bits - low, high - low) for low, high in bounds)))
    elif scalar.is_float and promises.nofpclass:
        value = floats.Float(bits, floats.float_type(scalar))
        broken.append(floats.in_classes(value, promises.nofpclass))
    elif scalar.is_pointer:
        if promises.nonnull:
            broken.append(address_of(bits) == 0)
        if promises.align > 1:
            broken.append(decide(address_of(bits) & promises.align - 1 != 0))
    return any_of(broken)
