"""A pointer seen as an object and a byte offset into it, and how `getelementptr` moves one.

    %buffer = getelementptr inbounds i8, ptr %object, i64 16        ; offset 16
    %slot = getelementptr nuw i32, ptr %buffer, i64 %i              ; offset 16 or more
    %any = getelementptr i32, ptr %buffer, i64 %i                   ; any offset

The middle case is what shows that filling an array leaves the fields before it alone.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pyopt.analysis.value_ranges import range_of
from pyopt.ir import ConstantExpr, ConstantInt, Instruction, PointerType, Value
from pyopt.ir.data_layout import DataLayout, wrap_signed

# Less than every real offset.
_ANYWHERE = -(1 << 256)


class ObjectPointer(NamedTuple):
    """`offset` bytes into an object; unless `is_exact`, that many or more."""

    # Whatever the analysis calls the object, such as its alloca.
    object: Hashable
    offset: int = 0
    is_exact: bool = True

    def anywhere(self) -> ObjectPointer:
        """A pointer to any place in the same object."""
        return ObjectPointer(self.object, _ANYWHERE, is_exact=False)

    def moved(self, distance: int) -> ObjectPointer:
        if self.offset == _ANYWHERE:
            return self
        return ObjectPointer(self.object, self.offset + distance, self.is_exact)

    def may_touch(self, size: int | None, start: int, end: int) -> bool:
        """Whether an access of `size` bytes here may overlap a range. None is any size."""
        if self.offset >= end:
            return False
        return not self.is_exact or size is None or self.offset + size > start

    def covers(self, other: ObjectPointer) -> bool:
        """Whether this is an inexact pointer that includes every address that `other` may be."""
        return not self.is_exact and self.object == other.object and self.offset <= other.offset


def advance(
    pointer: ObjectPointer,
    gep: Instruction | ConstantExpr,
    indices: Sequence[Value],
    layout: DataLayout,
) -> ObjectPointer:
    """The result of a scalar `getelementptr` on `pointer`, with `indices` in place of its own."""
    details = gep.details
    assert isinstance(gep.type, PointerType) and details.source_type is not None
    space = gep.type.address_space
    least_indices = [each if isinstance(each, ConstantInt) else 0 for each in indices]
    distance = layout.gep_offset(details.source_type, least_indices, space)
    if distance is None:
        return pointer.anywhere()
    variables = [each for each in indices if not isinstance(each, ConstantInt)]
    if pointer.is_exact and not variables:
        offset = wrap_signed(pointer.offset + distance, layout.index_width(space))
        return ObjectPointer(pointer.object, offset)
    keeps_order = "nuw" in details.flags or (
        "inbounds" in details.flags and all(range_of(each).signed[0] >= 0 for each in variables)
    )
    return pointer.moved(distance)._replace(is_exact=False) if keeps_order else pointer.anywhere()
