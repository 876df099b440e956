"""Which parts of a constant a parameter can be bound to, and when two constants are the same."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.ir import Constant, ConstantExpr, GlobalVariable, Poison, StructType, Undef
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.fold.aggregates import classes_in

# The indices that lead to a field of a struct; empty for a whole value.
Path = tuple[int, ...]
# Structs and arrays with more members than this are only ever known as a whole.
MOST_FIELDS = 64


def is_complete(constant: Constant) -> bool:
    """Whether no part of a constant, at any depth, is undef or poison."""
    return classes_in(constant).isdisjoint((Undef, Poison))


def complete_parts(constant: Constant, split: bool = False) -> dict[Path, Constant]:
    """The constant itself if it is complete; else the complete fields of a struct.

    With `split`, a complete struct is taken apart too. An array or vector is all or nothing.
    """
    found: dict[Path, Constant] = {}
    pending: list[tuple[Path, Constant | None]] = [((), constant)]
    budget = MOST_FIELDS
    for path, part in pending:
        if part is None:
            continue
        count = part.type.element_count
        can_split = isinstance(part.type, StructType) and count <= budget
        if not (split and can_split) and is_complete(part):
            found[path] = part
        elif can_split:
            budget -= count
            pending += [((*path, index), part.element(index)) for index in range(count)]
    return found


def identity(constant: Constant, layout: DataLayout) -> Hashable:
    """Equal for constants that differ only in spelling. Floats are interned by their bits."""
    found: list[Hashable] = []
    pending = [constant]
    while pending:
        if len(found) > MOST_FIELDS:
            return constant
        part = pending.pop()
        count = part.type.element_count
        is_flat = not isinstance(part, ConstantExpr) and not getattr(part.type, "scalable", False)
        if is_flat and 0 < count <= MOST_FIELDS and part.element(0) is not None:
            pending += filter(None, map(part.element, range(count)))
        else:
            found.append(_address(part, layout))
    return tuple(found)


def _address(constant: Constant, layout: DataLayout) -> Hashable:
    """Outside its global, or with `inrange`, the spelling of an address is part of its meaning."""
    if not isinstance(constant, ConstantExpr) or constant.details.inrange is not None:
        return constant
    base, offset = base_and_offset(constant, layout)
    if not isinstance(base, GlobalVariable) or not layout.has_fixed_size(base.value_type):
        return constant
    if not 0 <= offset <= layout.alloc_size(base.value_type):
        return constant
    return (base, offset) if offset else base
