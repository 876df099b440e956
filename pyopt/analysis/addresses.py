"""Pointers as linear expressions, so that the distance between two of them can be told.

    %next = add nsw i64 %i, 1
    %p = getelementptr { i32, i32 }, ptr %a, i64 %next, i32 1          %p = %a + 8 * %i + 12

Two addresses that differ only in their constant are that many bytes apart. The arithmetic wraps at
the pointer's index width, as that of `getelementptr` does.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import Constant, ConstantExpr, ConstantInt, Instruction, IntType, PointerType, Value
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.pointer_steps import is_step, step_offset

# A step with more variable indices starts a new expression, which keeps long chains linear.
_MOST_TERMS = 4


class Address(NamedTuple):
    """`base`, plus the sum of the (index, scale) `terms`, plus `offset` bytes."""

    base: Value
    terms: tuple[tuple[Value, int], ...]
    offset: int


class Addresses:
    """Works out the address of each pointer once."""

    def __init__(self, layout: DataLayout) -> None:
        self._layout = layout
        self._known: dict[Value, Address] = {}

    def of(self, pointer: Value) -> Address:
        known, steps = self._known, []
        while pointer not in known:
            # Entering the pointer at once also ends the cycles that unreachable code may have.
            known[pointer] = Address(pointer, (), 0)
            if isinstance(pointer, (Instruction, ConstantExpr)) and is_step(pointer):
                steps.append(pointer)
                pointer = pointer.operands[0]
        address = known[pointer]
        for step in reversed(steps):
            address = known[step] = self._after(step, address) or known[step]
        return address

    def _after(self, step: Instruction | ConstantExpr, start: Address) -> Address | None:
        assert isinstance(step.type, PointerType)
        width = self._layout.index_width(step.type.address_space)
        terms, distance = start.terms, step_offset(step, self._layout)
        if distance is None:
            added = self._linear_step(step, width)
            if added is None or len(terms) + len(added.terms) > _MOST_TERMS:
                return None
            terms, distance = terms + added.terms, added.offset
        return Address(start.base, terms, (start.offset + distance) % (1 << width))

    def _linear_step(self, gep: Instruction | ConstantExpr, width: int) -> Address | None:
        """A `getelementptr` with variable indices, as an expression in its own operands."""
        layout, type = self._layout, gep.details.source_type
        if type is None or not layout.has_fixed_size(type):
            return None
        terms, offset = [], 0
        for position, index in enumerate(gep.operands[1:]):
            variable, constant = _split_index(index, width)
            if position == 0:
                scale: int | None = layout.alloc_size(type)
            elif variable is None:
                # A field has an offset of its own, which counts once.
                scale, type = layout.element_offset(type, constant), type.element_type(constant)
                constant = 1
            else:
                scale, type = layout.element_offset(type, 1), type.element_type(0)
            # An `undef` index may be another number at each use.
            if scale is None or isinstance(variable, Constant):
                return None
            offset += constant * scale
            if variable is not None:
                terms.append((variable, scale))
        return Address(gep.operands[0], tuple(terms), offset)


def _split_index(index: Value, width: int) -> tuple[Value | None, int]:
    """An index as a variable, which `getelementptr` would sign-extend, plus a constant."""
    if isinstance(index, ConstantInt):
        return None, index.signed
    if isinstance(index, Instruction) and index.opcode == "sext":
        index = index.operand(0)
    if isinstance(index, Instruction) and index.opcode == "add":
        variable, addend = index.operands
        assert isinstance(index.type, IntType)
        if isinstance(addend, ConstantInt) and (index.type.width >= width or "nsw" in index.flags):
            return variable, addend.signed
    if isinstance(index, Instruction) and index.opcode == "or" and "disjoint" in index.flags:
        variable, addend = index.operands
        if isinstance(addend, ConstantInt):
            return variable, addend.signed
    return index, 0
