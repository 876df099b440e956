"""The memory that both functions can see, as a chain of stores and events.

A memory is an expression: the one on entry, a variable at a cut point, or another memory after a
store or an event such as a call. A load looks back along the chain past what cannot overlap it, so
it is the same expression wherever a pass has moved it:

    load(store(m, p + 4, x), p)  is  load(m, p)
    load(store(m, p, x), p)      is  x
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from pyopt.ir import (
    I8,
    VOID,
    ArrayType,
    Constant,
    GlobalVariable,
    IntType,
    PointerType,
    StructType,
    Type,
)
from pyopt.ir.data_layout import DataLayout, wrap_signed
from pyopt.prove.simulation.expressions import Expression, Expressions

# How far to look back along a chain of stores.
_MAX_STEPS = 256


class StackObject(NamedTuple):
    """An alloca that both functions have."""

    size: int
    align: int
    # Whether anything but a pointer derived from it in a register may reach it.
    escapes: bool


class Address(NamedTuple):
    """A pointer as `root + offset + index * stride + ...`. It means nothing if that is poison."""

    root: Expression
    strides: frozenset[tuple[Expression, int]]
    offset: int

    def distance_from(self, other: Address) -> int | None:
        is_related = self.root is other.root and self.strides == other.strides
        return self.offset - other.offset if is_related else None


class Memories:
    """Builds memories and loads. `arguments` tells for each argument whether it is `noalias`."""

    def __init__(
        self, expressions: Expressions, layout: DataLayout, arguments: dict[Expression, bool]
    ) -> None:
        self._expressions, self._layout, self._arguments = expressions, layout, arguments
        self._addresses: dict[Expression, Address] = {}
        self.initial = expressions.variable(VOID, "memory")

    def size(self, type: Type) -> int | None:
        return self._layout.store_size(type) if self._layout.has_fixed_size(type) else None

    def address(self, pointer: Expression) -> Address:
        pending = []
        while pointer not in self._addresses:
            step = self._step(pointer)
            if step is None:
                self._addresses[pointer] = Address(pointer, frozenset(), 0)
            else:
                pending.append((pointer, step))
                pointer = pointer.operands[0]
        address = self._addresses[pointer]
        for pointer, (strides, offset) in reversed(pending):
            strides.update(dict(address.strides))
            offset = wrap_signed(address.offset + offset, self._index_width(pointer))
            address = Address(address.root, frozenset(strides.items()), offset)
            self._addresses[pointer] = address
        return address

    def advanced(self, pointer: Expression, offset: int) -> Expression:
        index = self._expressions.number(IntType(self._index_width(pointer)), offset)
        operation = self._expressions.operation
        return operation("getelementptr", pointer.type, pointer, index, source_type=I8)

    def load(self, memory: Expression, pointer: Expression, type: Type) -> Expression:
        address, size = self.address(pointer), self.size(type)
        if _is_constant(address.root):
            memory = self.initial
            if (value := self._initializer(address, type)) is not None:
                return self._expressions.constant(value)
        for _ in range(_MAX_STEPS):
            if memory.kind in ("store", "known"):
                _, written, stored = memory.operands
                if stored.type is type and self.address(written) == address:
                    return stored
            if not self._spares(memory, pointer, size):
                break
            memory = memory.operands[0]
        key = memory, address, type
        return self._expressions.make(
            "load", type, key, (memory, pointer), operator=type, may_vary=True
        )

    def store(self, memory: Expression, pointer: Expression, value: Expression) -> Expression:
        operands = memory, pointer, value
        return self._expressions.make("store", VOID, operands, operands, may_vary=False)

    def knowing(self, memory: Expression, pointer: Expression, value: Expression) -> Expression:
        """The same memory, with a note of what it holds at one address."""
        operands = memory, pointer, value
        return self._expressions.make("known", VOID, operands, operands, may_vary=False)

    def after_event(
        self, memory: Expression, event: object, touched: tuple[Expression, ...] | None
    ) -> Expression:
        """`touched` has the pointers to the only objects that the event may write, if known."""
        key = memory, event, touched
        return self._expressions.make("event", VOID, key, (memory,), detail=touched, may_vary=False)

    def refines(
        self,
        old: Expression,
        new: Expression,
        is_same_place: Callable[[Expression, Expression], bool],
        refines: Callable[[Expression, Expression], bool],
        *,
        is_final: bool = False,
    ) -> bool:
        """Whether the target's memory holds what the source's does, given tests for the parts.

        The two may differ in stores that are overwritten, and in the order of stores that cannot
        overlap. When the function returns, which `is_final` says, its allocas no longer matter.
        """
        if old is new:
            return True
        common = set(_stores_and_base(old)).intersection(_stores_and_base(new))
        if not common:
            return False
        before, after = (self._lasting_stores(each, common, is_final) for each in (old, new))
        if len(before) != len(after):
            return False
        for store in after:
            for place, candidate in enumerate(before):
                (_, old_pointer, old), (_, pointer, new) = candidate.operands, store.operands
                if is_same_place(old_pointer, pointer) and refines(old, new):
                    del before[place]
                    break
                if not self._spares(candidate, pointer, self._stored_size(store)):
                    return False
            else:
                return False
        return True

    def are_distinct(self, first: Expression, second: Expression) -> bool:
        """Whether two roots are into different objects, unless a write through one is undefined."""
        if first is second:
            return False
        return self._is_apart_from(first, second) or self._is_apart_from(second, first)

    def _is_apart_from(self, root: Expression, other: Expression) -> bool:
        is_named = other.kind == "object" or _global_variable(other) is not None
        if root.kind == "object":
            is_foreign = other.kind == "load" and not root.detail.escapes
            return is_named or is_foreign or other in self._arguments
        if self._arguments.get(root):
            return is_named or other in self._arguments
        return is_named and _global_variable(root) is not None

    def _spares(self, memory: Expression, pointer: Expression, size: int | None) -> bool:
        """Whether the last step of a memory leaves these bytes as they were."""
        address = self.address(pointer)
        if memory.kind == "event":
            if memory.detail is None:
                return address.root.kind == "object" and not address.root.detail.escapes
            roots = (self.address(each).root for each in memory.detail)
            return all(self.are_distinct(root, address.root) for root in roots)
        if memory.kind != "store":
            return memory.kind == "known"
        written, extent = self.address(memory.operands[1]), self._stored_size(memory)
        if self.are_distinct(written.root, address.root):
            return True
        distance = address.distance_from(written)
        if distance is None or size is None or extent is None:
            return False
        # Far apart, the two could meet again by wrapping around the address space.
        is_near = abs(distance) + size + extent < 1 << self._index_width(pointer) - 1
        return is_near and (distance >= extent or -distance >= size)

    def _lasting_stores(
        self, memory: Expression, common: set[Expression], is_final: bool
    ) -> list[Expression]:
        """The stores since the two memories parted that nothing overwrites, the oldest first."""
        stores: list[Expression] = []
        overwritten: dict[Address, int] = {}
        while memory not in common:
            address, size = self.address(memory.operands[1]), self._stored_size(memory)
            is_dead = size is not None and overwritten.get(address, -1) >= size
            if not is_dead and not (is_final and address.root.kind == "object"):
                stores.append(memory)
                overwritten[address] = size or 0
            memory = memory.operands[0]
        return stores[::-1]

    def _stored_size(self, store: Expression) -> int | None:
        return self.size(store.operands[2].type)

    def _index_width(self, pointer: Expression) -> int:
        assert isinstance(pointer.type, PointerType)
        return self._layout.index_width(pointer.type.address_space)

    def _step(self, pointer: Expression) -> tuple[Counter[Expression], int] | None:
        """The strides and the offset that a pointer adds to its first operand."""
        if pointer.kind == "promise":
            return Counter(), 0
        if pointer.kind != "computation" or pointer.name != "getelementptr":
            return None
        type = pointer.detail.details.source_type
        if not pointer.type.is_pointer or not self._layout.has_fixed_size(type):
            return None
        strides: Counter[Expression] = Counter()
        offset = 0
        for place, index in enumerate(pointer.operands[1:]):
            if place and isinstance(type, StructType) and index.integer is not None:
                offset += self._layout.field_offsets(type)[index.integer.value]
                type = type.elements[index.integer.value]
                continue
            if place and not isinstance(type, ArrayType):
                return None
            type = type.element if place else type
            if index.integer is not None:
                offset += index.integer.signed * self._layout.alloc_size(type)
            else:
                strides[index] += self._layout.alloc_size(type)
        return strides, offset

    def _initializer(self, address: Address, type: Type) -> Constant | None:
        """The member of a constant global that has this type and is at this address."""
        variable, offset = address.root.detail, address.offset
        if address.strides or not variable.has_final_initializer:
            return None
        value: Constant | None = variable.initializer
        if not self._layout.has_fixed_size(variable.value_type):
            return None
        while value is not None and (offset or value.type is not type):
            whole = value.type
            if not whole.is_aggregate or not 0 <= offset < self._layout.alloc_size(whole):
                return None
            if isinstance(whole, StructType):
                starts = self._layout.field_offsets(whole)
                index = max(i for i, start in enumerate(starts) if start <= offset)
                offset -= starts[index]
            else:
                index, offset = divmod(offset, self._layout.alloc_size(whole.element_type(0)))
            value = value.element(index)
        return value


def may_be_equal(first: Address, second: Address) -> bool:
    """Whether it is worth asking the solver if two addresses are the same."""
    if first.distance_from(second) is not None:
        return first == second
    return first.root is second.root or "computation" in (first.root.kind, second.root.kind)


def _stores_and_base(memory: Expression) -> list[Expression]:
    chain = [memory]
    while chain[-1].kind == "store" and len(chain) < _MAX_STEPS:
        chain.append(chain[-1].operands[0])
    return chain


def _global_variable(root: Expression) -> GlobalVariable | None:
    is_variable = root.kind == "constant" and isinstance(root.detail, GlobalVariable)
    return root.detail if is_variable else None


def _is_constant(root: Expression) -> bool:
    variable = _global_variable(root)
    return variable is not None and variable.is_constant
