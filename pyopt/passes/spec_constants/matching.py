"""Lines a constant's type up with its default, by byte offset.

The two describe the same bytes, but one nests base classes where the other flattens them, and
either may spell its padding out.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from pyopt.diagnostics import shorten
from pyopt.ir import (
    I1,
    I8,
    Constant,
    ConstantAggregate,
    ConstantInt,
    ConstantString,
    ConstantZero,
    GlobalValue,
    Poison,
    StructType,
    Type,
    Undef,
    zero,
)
from pyopt.ir.constant_memory import read_bytes, read_constant
from pyopt.ir.data_layout import DataLayout
from pyopt.passes.spec_constants.getters import Getter

# Each member costs a call or an operand, so a huge zeroed array must be refused.
MOST_MEMBERS = 1 << 18

Filler = Callable[[Type], Constant]


class Part(NamedTuple):
    """A member of the constant's type, at any depth. A composite comes after its members."""

    kind: Literal["scalar", "padding", "composite"]
    type: Type
    offset: int
    # The default of a scalar, which for an `i1` is usually an `i8`. Padding has a value only where
    # a second default for the symbol has data and the first had none.
    value: Constant | None = None


def spell(constant: Constant) -> str:
    """The constant with its type. `str` of a global would be its whole definition."""
    if isinstance(constant, GlobalValue):
        return f"{constant.type} @{constant.name}"
    return str(constant)


def has_members(type: Type) -> bool:
    return type.is_aggregate or type.is_vector


def leaves(
    constant: Constant, layout: DataLayout, *, with_zeros: bool = False
) -> Iterator[tuple[int, Constant]]:
    """The defined scalars in order of offset, lazily. `zeroinitializer` is skipped unless wanted.

    An expression counts as a scalar, as does a vector whose lanes are not whole bytes.
    """
    path = [iter([(0, constant)])]
    while path:
        offset, piece = next(path[-1], (0, None))
        if piece is None:
            path.pop()
        elif _is_blank(piece, with_zeros) or not layout.store_size(piece.type):
            continue
        elif _can_enter(piece.type, layout) and piece.element(0) is not None:
            path.append(_elements(piece, offset, layout))
        else:
            yield offset, piece


def same_bytes(first: Constant, second: Constant, layout: DataLayout) -> bool:
    return first is second or _content(first, layout) == _content(second, layout)


def match(getter: Getter, layout: DataLayout, first_default: Constant | None = None) -> list[Part]:
    """The parts of the getter's type. Those where the default has no data are padding.

    If the symbol was met before with another default, that `first_default` decides what is padding.
    """
    first_default = first_default or getter.default
    data = leaves(first_default, layout, with_zeros=True)
    leaf = next(data, None)
    parts: list[Part] = []
    pending, entered = [(getter.type, 0, False)], 0
    while pending:
        type, offset, is_finished = pending.pop()
        if is_finished:
            parts.append(Part("composite", type, offset))
            continue
        while leaf is not None and leaf[0] + layout.store_size(leaf[1].type) <= offset:
            leaf = next(data, None)
        has_data = leaf is not None and leaf[0] < offset + max(layout.store_size(type), 1)
        if not has_data and entered:
            own = None
            if first_default is not getter.default:
                own = read_constant(getter.default, offset, type, layout)
            parts.append(Part("padding", type, offset, None if own and own.is_zero else own))
        elif has_members(type):
            entered += type.element_count
            _check_entry(getter, type, entered, layout)
            pending.append((type, offset, True))
            for index in reversed(range(type.element_count)):
                start = offset + (layout.element_offset(type, index) or 0)
                pending.append((type.element_type(index), start, False))
        elif leaf is None or not has_data:
            raise getter.error("its default is undefined")
        else:
            is_exact = leaf[0] == offset and leaf[1].type is type
            stored = I8 if type is I1 and not is_exact else type
            is_at_hand = is_exact and first_default is getter.default
            value = leaf[1] if is_at_hand else _scalar_at(getter, offset, stored, layout)
            parts.append(Part("scalar", type, offset, value))
    check_nothing_is_lost(getter, layout)
    return parts


def converted_default(getter: Getter, layout: DataLayout, filler: Filler) -> Constant:
    """The default as a constant of the getter's own type."""
    if getter.default.type is getter.type:
        return getter.default
    if isinstance(getter.default, ConstantZero):
        return zero(getter.type)
    stack: list[Constant] = []
    for part in match(getter, layout):
        value = part.value or filler(part.type)
        if part.kind == "composite":
            first = len(stack) - part.type.element_count
            value = ConstantAggregate(part.type, stack[first:])
            del stack[first:]
        elif value.type is not part.type:
            if not isinstance(value, ConstantInt):
                raise getter.error(f"its default holds '{shorten(value)}' for a bool")
            value = ConstantInt(part.type, value.value)
        stack.append(value)
    return stack[0]


def check_nothing_is_lost(getter: Getter, layout: DataLayout) -> None:
    """A union may keep data where its type has a gap, which a value of that type cannot carry."""
    if getter.default.type is getter.type:
        return
    size, checked = layout.store_size(getter.type), 0
    for offset in _content(getter.default, layout):
        if checked <= offset < size:
            checked = _end_of_scalar(getter.type, offset, layout)
            if checked <= offset:
                gap = f"a gap in '{shorten(getter.type)}'"
                raise getter.error(f"its default has data at byte {offset}, which is {gap}")


def _is_blank(constant: Constant, with_zeros: bool) -> bool:
    if isinstance(constant, ConstantZero):
        return has_members(constant.type) and not with_zeros
    return isinstance(constant, Undef | Poison)


def _can_enter(type: Type, layout: DataLayout) -> bool:
    return type.is_aggregate or (type.is_vector and layout.element_offset(type, 1) is not None)


def _elements(constant: Constant, base: int, layout: DataLayout) -> Iterator[tuple[int, Constant]]:
    for index in range(constant.type.element_count):
        element = constant.element(index)
        assert element is not None
        yield base + (layout.element_offset(constant.type, index) or 0), element


def _content(constant: Constant, layout: DataLayout) -> dict[int, object]:
    """Each byte that is not zero, by offset. One that is not known is the scalar it belongs to."""
    content: dict[int, object] = {}
    for offset, leaf in leaves(constant, layout):
        if not leaf.is_zero:
            size = layout.store_size(leaf.type)
            image = read_bytes(leaf, 0, size, layout) or [leaf] * size
            content.update((offset + index, byte) for index, byte in enumerate(image) if byte)
    return content


def _check_entry(getter: Getter, type: Type, entered: int, layout: DataLayout) -> None:
    if entered > MOST_MEMBERS:
        raise getter.error(f"its type has more than {MOST_MEMBERS} members")
    if not _can_enter(type, layout):
        raise getter.error(f"the lanes of '{shorten(type)}' have no byte offsets")


def _scalar_at(getter: Getter, offset: int, type: Type, layout: DataLayout) -> Constant:
    value = read_constant(getter.default, offset, type, layout)
    if value is None or isinstance(value, Poison):
        # The default may end before this scalar does.
        data = read_bytes(getter.default, offset, layout.store_size(type), layout)
        value = None if data is None else read_constant(ConstantString(data), 0, type, layout)
    if value is None:
        raise getter.error(f"its default cannot be read as '{shorten(type)}' at byte {offset}")
    return value


def member_at(type: Type, offset: int, layout: DataLayout) -> tuple[int, int] | None:
    """The index and offset of the last direct member that starts at or before `offset`."""
    if not type.element_count or not _can_enter(type, layout):
        return None
    if isinstance(type, StructType):
        index = bisect_right(layout.field_offsets(type), offset) - 1
    else:
        index = min(offset // (layout.element_offset(type, 1) or 1), type.element_count - 1)
    return index, layout.element_offset(type, index) or 0


def _end_of_scalar(type: Type, offset: int, layout: DataLayout) -> int:
    base = 0
    while (member := member_at(type, offset - base, layout)) is not None:
        type, base = type.element_type(member[0]), base + member[1]
    return base + layout.store_size(type)
