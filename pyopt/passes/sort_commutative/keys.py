"""The order of operands.

A value's key lists labels breadth-first: its own, its operands', then theirs. A value reached
twice is listed twice, so a key can be exponentially long, and none is ever built whole.
"""

from __future__ import annotations

from functools import cached_property

from pyopt.ir import (
    LABEL,
    METADATA,
    Argument,
    Constant,
    ConstantFloat,
    ConstantInt,
    Function,
    GlobalValue,
    Instruction,
    Value,
)
from pyopt.passes.sort_commutative.key_index import Label, Shape, ShapeIndex

_ARGUMENT: Label = (0, "", 0)
_OPERATION = 1
_CONSTANT: Label = (2, "", 0)
# Most keys differ within this many labels, which are cheap to compare literally.
_PEEK = 24


def _describe(value: Value) -> tuple[Label, tuple[Value, ...]]:
    """A value's label, and the operands that its key goes on with."""
    if not isinstance(value, Instruction):
        return _CONSTANT if isinstance(value, Constant) else _ARGUMENT, ()
    name: str = value.opcode
    if name == "phi":
        return _ARGUMENT, ()
    operands = value.operands
    if value.opcode.is_call:
        callee, operands = value.callee, value.arguments
        if isinstance(callee, GlobalValue):
            name = callee.name
        else:
            operands += (callee,)
        operands = tuple([each for each in operands if each.type not in (LABEL, METADATA)])
    elif value.opcode.is_terminator:
        operands = operands[:1]
    return (_OPERATION, name, len(operands)), operands


class OperandOrder:
    """Compares values whose own operands are already in their final order."""

    def __init__(self, function: Function, break_ties: bool) -> None:
        self._function, self._break_ties = function, break_ties
        self._shapes: dict[Value, Shape] = {}
        self._interned: dict[tuple[Label, tuple[Shape, ...]], Shape] = {}

    def compare(self, first: Value, second: Value) -> int:
        """Negative if `first` goes first, positive if `second` does, zero for a tie."""
        if first is second:
            return 0
        if isinstance(first, Constant) != isinstance(second, Constant):
            return 1 if isinstance(first, Constant) else -1
        result = self._compare_keys(first, second)
        if result or not self._break_ties:
            return result
        here, there = self._position(first), self._position(second)
        return (here > there) - (here < there)

    def _compare_keys(self, first: Value, second: Value) -> int:
        pairs, is_whole = [(first, second)], True
        for left, right in pairs:
            if left is not right:
                (ours, our_operands), (theirs, their_operands) = _describe(left), _describe(right)
                if ours != theirs:
                    return -1 if ours < theirs else 1
                is_whole = is_whole and len(pairs) + len(our_operands) <= _PEEK
                if is_whole and our_operands:
                    pairs += zip(our_operands, their_operands, strict=True)
        if is_whole:
            return 0
        our_shape, their_shape = self._shape(first), self._shape(second)
        return 0 if our_shape is their_shape else self._index.compare(our_shape, their_shape)

    @cached_property
    def _index(self) -> ShapeIndex:
        return ShapeIndex()

    def _shape(self, root: Value) -> Shape:
        shapes, stack, entered = self._shapes, [root], set()
        while stack:
            value = stack[-1]
            if value in shapes:
                stack.pop()
                continue
            label, operands = _describe(value)
            if value not in entered:
                entered.add(value)
                stack += [each for each in operands if each not in entered and each not in shapes]
                continue
            # An operand is missing only on a cycle, which unverified input may have.
            key = label, tuple([shapes[each] for each in operands if each in shapes])
            if key not in self._interned:
                self._interned[key] = Shape(*key)
            shapes[value] = self._interned[key]
        return shapes[root]

    @cached_property
    def _definitions(self) -> dict[Value, int]:
        return {value: index for index, value in enumerate(self._function.instructions)}

    def _position(self, value: Value) -> tuple[int, float, str]:
        if isinstance(value, Argument):
            return 0, value.index, ""
        if isinstance(value, Instruction):
            return 1, self._definitions[value], ""
        if isinstance(value, ConstantInt):
            return 2, value.signed, ""
        if isinstance(value, ConstantFloat):
            # Sign and magnitude order all floats by value, with the NaNs at the ends.
            negative, magnitude = divmod(value.bits, 1 << value.type.width - 1)
            return 2, ~magnitude if negative else magnitude, ""
        if isinstance(value, GlobalValue) and value.name:
            return 3, 0, value.name
        return 4, 0, str(value)
