"""Questions about types and values that several groups of rules ask."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeGuard

from pyopt.ir.constants import Constant, ConstantExpr, ConstantInt
from pyopt.ir.data_layout import data_layout
from pyopt.ir.instructions import Instruction
from pyopt.ir.module import Module
from pyopt.ir.types import (
    ByteType,
    FloatType,
    IntType,
    PointerType,
    SpecialType,
    StructType,
    TargetType,
    Type,
    VectorType,
    member_types,
)
from pyopt.ir.values import Value

AMX = SpecialType("x86_amx")
# The target types of these families have a size, and some may stand in variables. LLVM gives any
# other name no properties.
_TARGET_FAMILIES = ("aarch64.", "amdgcn.", "dx.", "llvm.", "nvvm.", "riscv.", "spirv.")


def contains(type: Type, is_wanted: Callable[[Type], bool]) -> bool:
    """Whether `type`, or any type that it holds by value, is wanted."""
    pending, seen = [type], {type}
    while pending:
        current = pending.pop()
        if is_wanted(current):
            return True
        for member in member_types(current):
            if member not in seen:
                seen.add(member)
                pending.append(member)
    return False


def is_scalable(type: Type) -> bool:
    """Whether the size of `type` depends on `vscale`."""
    return _summarize(type)[0]


def has_size(type: Type) -> bool:
    """Whether a value of `type` can be in memory."""
    return _summarize(type)[1]


def holds_amx(type: Type) -> bool:
    return _summarize(type)[2]


@functools.lru_cache(maxsize=4096)
def _summarize(type: Type) -> tuple[bool, bool, bool]:
    if not contains(type, _is_unusual):
        return False, type.is_sized, False
    is_sized = type.is_sized and not contains(type, _has_no_layout)
    return contains(type, _is_scalable_leaf), is_sized, contains(type, lambda each: each is AMX)


def _is_unusual(type: Type) -> bool:
    return isinstance(type, TargetType | SpecialType) or _is_scalable_leaf(type)


def _is_scalable_leaf(type: Type) -> bool:
    if isinstance(type, TargetType):
        return type.name in ("aarch64.svcount", "riscv.vector.tuple")
    return isinstance(type, VectorType) and type.scalable


def _has_no_layout(type: Type) -> bool:
    if isinstance(type, TargetType):
        return not type.name.startswith(_TARGET_FAMILIES)
    if not isinstance(type, StructType):
        return False
    # A struct may hold scalable vectors only if it holds nothing else, and all are of one type.
    is_uniform = len(set(type.elements)) == 1 and isinstance(type.elements[0], VectorType)
    return not is_uniform and contains(type, _is_scalable_leaf)


def scalar_width(type: Type) -> int:
    """The bits of an integer or a float, or of one lane of them. It is 0 for any other type."""
    scalar = type.scalar
    return scalar.width if isinstance(scalar, IntType | ByteType | FloatType) else 0


def index_width(pointer: Type, module: Module) -> int | None:
    """The bits in the address of a pointer. None if only the target's triple could tell."""
    if module.triple and not module.data_layout:
        return None
    scalar = pointer.scalar
    assert isinstance(scalar, PointerType)
    return data_layout(module).index_width(scalar.address_space)


def have_same_lanes(first: Type, second: Type) -> bool:
    """Whether both are scalars, or both are vectors of one length."""
    return first.with_scalar(second.scalar) is second and first.is_vector == second.is_vector


def is_instruction(value: object, *opcodes: str) -> TypeGuard[Instruction]:
    return isinstance(value, Instruction) and value.opcode in opcodes


def is_call_of(value: object, *intrinsics: str) -> TypeGuard[Instruction]:
    return isinstance(value, Instruction) and value.intrinsic in intrinsics


def is_integer_constant(value: object, type: Type) -> bool:
    return isinstance(value, ConstantInt) and value.type is type


def strip_casts(pointer: Value, *, offsets: bool = False) -> Value:
    """The pointer under casts that keep its address, and with `offsets` under any indexing too."""
    seen = set()
    # Unreachable code may use its own result.
    while isinstance(pointer, Instruction | ConstantExpr) and pointer not in seen:
        seen.add(pointer)
        if pointer.opcode == "getelementptr":
            if not offsets and not all(map(_is_zero, pointer._operands[1:])):
                break
        elif pointer.opcode not in ("bitcast", "addrspacecast") or not pointer.type.is_pointer:
            break
        pointer = pointer._operands[0]
    return pointer


def _is_zero(value: Value) -> bool:
    return isinstance(value, Constant) and value.is_zero


def bundle_operands(call: Instruction, tag: str) -> tuple[Value, ...] | None:
    """The operands of a call's first bundle with this tag, or None if it has no such bundle."""
    if call._details.bundles:
        for each, operands in call.bundles:
            if each == tag:
                return operands
    return None


def is_power_of_two(number: int) -> bool:
    return number.bit_count() == 1 and number > 0
