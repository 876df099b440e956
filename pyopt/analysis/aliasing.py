"""Whether two memory accesses can touch the same bytes."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from pyopt.analysis.pointer_uses import PointerUse, pointer_uses
from pyopt.ir import ConstantExpr, Function, GlobalVariable, Instruction, PointerType, Type, Value
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.ir.intrinsics import LIFETIME_MARKERS, MEM_INTRINSICS
from pyopt.ir.pointer_steps import is_step, step_offset

_OPERATIONS = (Instruction, ConstantExpr)


class Address(NamedTuple):
    """`base` plus `offset` bytes, which lies in whatever `root` points into."""

    root: Value
    base: Value
    offset: int


class MemoryLocation(NamedTuple):
    address: Address
    # None if it may be any part of the object.
    size: int | None


class Aliasing:
    """Answers stay true while instructions are only erased or replaced by equal ones."""

    def __init__(self, function: Function) -> None:
        self._layout = data_layout(function.module)
        self._addresses: dict[Value, Address] = {}
        self._is_non_escaping: dict[Value, bool] = {}

    def access(self, pointer: Value, type: Type | None = None) -> MemoryLocation:
        """The bytes of a `type` at a pointer of reachable code."""
        address = self._addresses.get(pointer) or self.address(pointer)
        return MemoryLocation(address, None if type is None else _size(type, self._layout))

    def address(self, pointer: Value) -> Address:
        known, steps = self._addresses, []
        while pointer not in known:
            if isinstance(pointer, _OPERATIONS) and is_step(pointer):
                steps.append(pointer)
                pointer = pointer.operands[0]
            else:
                known[pointer] = Address(pointer, pointer, 0)
        address = known[pointer]
        for step in reversed(steps):
            address = known[step] = self._after(step, address)
        return address

    def _after(self, step: Instruction | ConstantExpr, address: Address) -> Address:
        type, distance = step.type, step_offset(step, self._layout)
        assert isinstance(type, PointerType)
        if distance is None:
            return Address(address.root, step, 0)
        span = 1 << self._layout.index_width(type.address_space)
        return Address(address.root, address.base, (address.offset + distance) % span)

    def may_overlap(self, first: MemoryLocation, second: MemoryLocation) -> bool:
        """For accesses with no loop's back edge between them."""
        a, b = first.address, second.address
        if a.root is not b.root:
            if _is_object(a.root) and _is_object(b.root):
                return False
            return not (self.is_non_escaping(a.root) or self.is_non_escaping(b.root))
        if a.base is not b.base or first.size is None or second.size is None:
            return True
        assert isinstance(a.base.type, PointerType)
        span = 1 << self._layout.index_width(a.base.type.address_space)
        return (b.offset - a.offset) % span < first.size or (
            a.offset - b.offset
        ) % span < second.size

    def is_non_escaping(self, root: Value) -> bool:
        """Whether this is an alloca that can be reached only through pointers whose root it is."""
        if not isinstance(root, Instruction) or root.opcode != "alloca":
            return False
        if root not in self._is_non_escaping:
            self._is_non_escaping[root] = not any(
                map(_lets_escape, pointer_uses(root, self._layout).uses)
            )
        return self._is_non_escaping[root]


@lru_cache(maxsize=256)
def _size(type: Type, layout: DataLayout) -> int | None:
    return layout.store_size(type) if layout.has_fixed_size(type) else None


def _is_object(root: Value) -> bool:
    if isinstance(root, GlobalVariable):
        # GPUs lay all external arrays of their shared address space over one another.
        return not (root.is_declaration and root.type.address_space)
    return isinstance(root, Instruction) and root.opcode == "alloca"


def _lets_escape(use: PointerUse) -> bool:
    user = use.user
    if user.opcode == "store":
        return user.operand(0) is use.pointer or bool(user.details.flags)
    if user.opcode == "call":
        is_known = user.intrinsic in LIFETIME_MARKERS or user.intrinsic in MEM_INTRINSICS
        return not is_known or bool(user.details.bundles)
    return user.opcode != "load" or bool(user.details.flags)
