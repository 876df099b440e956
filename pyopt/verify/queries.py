"""Questions about types and values that several groups of rules ask."""

from __future__ import annotations

from typing import TypeGuard

from pyopt.ir.constants import Constant, ConstantExpr, ConstantInt
from pyopt.ir.details import Details, GlobalDetails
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
# The types that are known to hold nothing but numbers, pointers and vectors of a fixed length.
_plain: set[Type] = set()


def is_scalable(type: Type) -> bool:
    """Whether the size of `type` depends on `vscale`."""
    return any(map(_is_scalable_leaf, _unusual_parts(type)))


def has_size(type: Type) -> bool:
    """Whether a value of `type` can be in memory."""
    return type.is_sized and (type in _plain or not any(map(_has_no_layout, _unusual_parts(type))))


def holds_amx(type: Type) -> bool:
    return AMX in _unusual_parts(type)


def _unusual_parts(type: Type) -> set[Type]:
    """The types that `type` holds by value, itself included, but for those known to be plain."""
    parts, pending = set(), [type]
    while pending:
        part = pending.pop()
        if part not in _plain and part not in parts:
            parts.add(part)
            pending += member_types(part)
    if any(isinstance(part, TargetType | SpecialType) or _is_scalable_leaf(part) for part in parts):
        return parts
    _plain.update(parts)
    return set()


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
    return not is_uniform and is_scalable(type)


def scalar_width(type: Type) -> int:
    """The bits of an integer or a float, or of one lane of them. It is 0 for any other type."""
    scalar = type.scalar
    return scalar.width if isinstance(scalar, IntType | ByteType | FloatType) else 0


def index_width(pointer: Type, module: Module) -> int | None:
    """The bits in the address of a pointer, or None if the target's layout is not known."""
    from pyopt.ir.data_layout import data_layout

    layout, scalar = data_layout(module), pointer.scalar
    assert isinstance(scalar, PointerType)
    return layout.index_width(scalar.address_space) if layout.is_known else None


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


def has_attributes(details: Details | GlobalDetails) -> bool:
    """Whether a call or a function has an attribute in any position."""
    if details.attributes._written or details.return_attributes._written:
        return True
    return any(each._written for each in details.parameter_attributes)


def bundle_operands(call: Instruction, tag: str) -> tuple[Value, ...] | None:
    """The operands of a call's first bundle with this tag, or None if it has no such bundle."""
    if call._details.bundles:
        for each, operands in call.bundles:
            if each == tag:
                return operands
    return None


def is_power_of_two(number: int) -> bool:
    return number.bit_count() == 1 and number > 0
