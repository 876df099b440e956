"""The order of operands.

A value's key lists labels breadth-first: its own, its operands', then theirs. A value reached
twice is listed twice, so a key can be exponentially long, and none is ever built whole.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from pyopt.passes.sort_commutative.key_index import KeyIndex, KeyNode, Label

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
        self._nodes: dict[Value, KeyNode] = {}
        self._interned: dict[tuple[Label, tuple[KeyNode, ...]], KeyNode] = {}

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
        if here == there:
            return 0
        return -1 if here < there else 1

    def _compare_keys(self, first: Value, second: Value) -> int:
        """Compare the first few labels directly, and turn to the index only if they all agree."""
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
        our_node, their_node = self._node(first), self._node(second)
        return 0 if our_node is their_node else self._index.compare(our_node, their_node)

    @cached_property
    def _index(self) -> KeyIndex:
        from pyopt.passes.sort_commutative.key_index import KeyIndex

        return KeyIndex()

    def _node(self, root: Value) -> KeyNode:
        """The interned node of a value's key. Those of its operands are made first."""
        from pyopt.passes.sort_commutative.key_index import KeyNode

        nodes, stack, entered = self._nodes, [root], set()
        while stack:
            value = stack[-1]
            if value in nodes:
                stack.pop()
                continue
            label, operands = _describe(value)
            if value not in entered:
                entered.add(value)
                stack += [each for each in operands if each not in entered and each not in nodes]
                continue
            # An operand is missing only on a cycle, which unverified input may have.
            key = label, tuple([nodes[each] for each in operands if each in nodes])
            if key not in self._interned:
                self._interned[key] = KeyNode(*key)
            nodes[value] = self._interned[key]
        return nodes[root]

    @cached_property
    def _definitions(self) -> dict[Value, int]:
        return {value: index for index, value in enumerate(self._function.instructions)}

    def _position(self, value: Value) -> tuple[int, float, str]:
        """What orders values with equal keys, under `ties=position`."""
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
