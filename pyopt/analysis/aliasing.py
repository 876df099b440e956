"""Alias analysis: whether two accesses can touch the same bytes, and what may read or write them.

It follows LLVM's basic alias analysis. Accesses to different objects never overlap, nor do accesses
at a known distance that is larger than they are. Type-based and scoped metadata are not used.

An answer is about one moment: a value that both pointers are computed from is taken to be the same
in both. So `a[i]` and `a[i + 1]` do not alias, though they do on successive trips of a loop.
"""

from __future__ import annotations

import enum
from typing import NamedTuple

from pyopt.analysis.addresses import Address, Addresses
from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.analysis.mod_ref import ModRef, argument_mod_ref, memory_effects
from pyopt.analysis.objects import (
    is_identified_object,
    is_local_object,
    may_escape,
    underlying_objects,
)
from pyopt.diagnostics import IRError
from pyopt.ir import (
    Argument,
    ConstantInt,
    Function,
    GlobalVariable,
    Instruction,
    PointerType,
    Value,
)
from pyopt.ir.data_layout import data_layout
from pyopt.ir.intrinsics import ASSUME_LIKE, MEM_INTRINSICS

_ACCESSES = ("load", "store", "atomicrmw", "cmpxchg")


class AliasResult(enum.Enum):
    """How two locations lie to each other. Only NO_ALIAS is false."""

    NO_ALIAS = "NoAlias"
    MAY_ALIAS = "MayAlias"
    # They certainly overlap, but start at different addresses.
    PARTIAL_ALIAS = "PartialAlias"
    # They start at the same address.
    MUST_ALIAS = "MustAlias"

    def __bool__(self) -> bool:
        return self is not AliasResult.NO_ALIAS


class MemoryLocation(NamedTuple):
    """`size` bytes from `pointer` on. Without a size, it is any part of the object."""

    pointer: Value
    size: int | None = None

    @staticmethod
    def of(access: Instruction) -> MemoryLocation:
        """What a load, store, atomicrmw or cmpxchg touches."""
        if access.opcode not in _ACCESSES:
            raise IRError(f"{access!r} is not a load, a store or an atomic operation")
        if access.opcode == "load":
            type = access.type
        else:
            type = access.operand(0 if access.opcode == "store" else 1).type
        layout = data_layout(access.function.module)
        size = layout.store_size(type) if layout.has_fixed_size(type) else None
        return MemoryLocation(access.pointer, size)


class AliasAnalysis:
    """Answers questions about one function, and remembers what it has worked out.

    Its answers stay true while instructions are only moved, erased or replaced by equal ones.
    Where a location is asked for, a load, store or atomic operation stands for what it touches.
    """

    def __init__(self, function: Function) -> None:
        self._layout = data_layout(function.module)
        self._addresses = Addresses(self._layout)
        self._objects: dict[Value, list[Value]] = {}
        self._escapes: dict[Value, bool] = {}

    def __repr__(self) -> str:
        return "<AliasAnalysis>"

    def address(self, pointer: Value) -> Address:
        """A key that is equal for pointers that are known to be equal."""
        return self._addresses.of(pointer)

    def alias(
        self, first: MemoryLocation | Instruction, second: MemoryLocation | Instruction
    ) -> AliasResult:
        """Whether two locations overlap. The result is false if they certainly do not."""
        first, second = _location(first), _location(second)
        a, b = self.address(first.pointer), self.address(second.pointer)
        if a.base is b.base:
            if a.terms != b.terms:
                return AliasResult.MAY_ALIAS
            return self._at_distance(b.offset - a.offset, first, second)
        for one in self._objects_of(a.base):
            for other in self._objects_of(b.base):
                if not self._are_apart(one, other):
                    return AliasResult.MAY_ALIAS
        return AliasResult.NO_ALIAS

    def mod_ref(self, instruction: Instruction, location: MemoryLocation | Instruction) -> ModRef:
        """What any instruction may do to a location.

        An instruction that orders memory, such as a fence, counts as reading and writing all that
        another thread can reach.
        """
        opcode = instruction.opcode
        if not opcode.reads_memory and not opcode.writes_memory:
            return ModRef.NO_MOD_REF
        location = _location(location)
        if opcode.is_call:
            result = self._of_call(instruction, location)
        elif opcode in _ACCESSES and self.alias(instruction, location):
            result = _own_effect(instruction)
        elif (opcode in ("load", "store") and not instruction.flags) or self.is_non_escaping(
            location.pointer
        ):
            return ModRef.NO_MOD_REF
        else:
            result = _own_effect(instruction)
        if result.writes and all(map(_is_constant, self._objects_of(location.pointer))):
            return result & ModRef.REF
        return result

    def is_non_escaping(self, pointer: Value) -> bool:
        """Whether it points into a local object that only this function's own pointers reach."""
        return all(map(self._is_unshared, self._objects_of(pointer)))

    def _objects_of(self, pointer: Value) -> list[Value]:
        base = self.address(pointer).base
        if base not in self._objects:
            self._objects[base] = underlying_objects(base)
        return self._objects[base]

    def _is_unshared(self, value: Value) -> bool:
        if not isinstance(value, Instruction | Argument) or not is_local_object(value):
            return False
        if value not in self._escapes:
            self._escapes[value] = may_escape(value)
        return not self._escapes[value]

    def _are_apart(self, one: Value, other: Value) -> bool:
        if one is other:
            return False
        if is_identified_object(one) and is_identified_object(other):
            return True
        return self._is_hidden_from(one, other) or self._is_hidden_from(other, one)

    def _is_hidden_from(self, local: Value, other: Value) -> bool:
        """Whether `local` is a local object, and `other` cannot have come to point into it."""
        if isinstance(other, Argument):
            return is_local_object(local)
        # The search for objects gave up here, so this may still be a choice of `local`.
        if isinstance(other, Instruction) and other.opcode in ("phi", "select"):
            return False
        return self._is_unshared(local)

    def _at_distance(
        self, distance: int, first: MemoryLocation, second: MemoryLocation
    ) -> AliasResult:
        if first.size is None or second.size is None:
            return AliasResult.MAY_ALIAS if distance else AliasResult.MUST_ALIAS
        assert isinstance(first.pointer.type, PointerType)
        span = 1 << self._layout.index_width(first.pointer.type.address_space)
        if distance % span >= first.size and -distance % span >= second.size:
            return AliasResult.NO_ALIAS
        return AliasResult.PARTIAL_ALIAS if distance else AliasResult.MUST_ALIAS

    def _of_call(self, call: Instruction, location: MemoryLocation) -> ModRef:
        name = call.intrinsic
        if name in ASSUME_LIKE:
            return ModRef.NO_MOD_REF
        # The first comes back after later code has run, and the second frees stack memory.
        if call.has_attribute("returns_twice") or name == "llvm.stackrestore":
            return ModRef.MOD_REF
        result = memory_effects(call).other
        if result and self.is_non_escaping(location.pointer):
            result = ModRef.NO_MOD_REF
        if call in self._objects_of(location.pointer) and is_local_object(call):
            return ModRef.MOD_REF
        for index, argument in enumerate(call.arguments):
            if result is ModRef.MOD_REF:
                break
            if argument.type.scalar.is_pointer and self.alias(_passed(call, argument), location):
                result |= argument_mod_ref(call, index)
        return result


def _location(given: MemoryLocation | Instruction) -> MemoryLocation:
    if isinstance(given, MemoryLocation) and given.pointer.type.scalar.is_pointer:
        return given
    if not isinstance(given, Instruction) or given.opcode not in _ACCESSES:
        advice = "give a load, a store or MemoryLocation(pointer, size)"
        raise IRError(f"{given!r} is not a location in memory; {advice}")
    return MemoryLocation.of(given)


def _passed(call: Instruction, argument: Value) -> MemoryLocation:
    """What a call can reach through one of its arguments."""
    if call.intrinsic in MEM_INTRINSICS and isinstance(length := call.operand(2), ConstantInt):
        return MemoryLocation(argument, length.value)
    return MemoryLocation(argument)


def _own_effect(instruction: Instruction) -> ModRef:
    reads = ModRef.REF if may_read_memory(instruction) else ModRef.NO_MOD_REF
    return reads | ModRef.MOD if may_write_memory(instruction) else reads


def _is_constant(value: Value) -> bool:
    return isinstance(value, GlobalVariable) and value.is_constant
