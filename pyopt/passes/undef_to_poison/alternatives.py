"""Where LLVM accepts zero, or a `freeze poison`, in place of an undef. Both are always sound."""

from __future__ import annotations

from pyopt.ir import TOKEN, GlobalVariable, InlineAsm, Instruction, TargetType, Type, intrinsics
from pyopt.ir.signatures import parse_signature
from pyopt.ir.types import SpecialType, member_types

_TARGET_TYPES_WITH_ZERO = ("spirv.", "aarch64.svcount", "riscv.vector.tuple")
_SPIRV_TYPES_WITHOUT_ZERO = frozenset(
    f"spirv.{name}"
    for name in ("Image", "SignedImage", "Type", "Padding", "Literal", "IntegralConstant")
)
_SHARED_MEMORY, _AMDGPU_REGION_MEMORY = 3, 2


def has_zero(type: Type) -> bool:
    pending, seen = [type], {type}
    while pending:
        type = pending.pop().scalar
        if isinstance(type, SpecialType):
            return False
        if isinstance(type, TargetType) and (
            type.name in _SPIRV_TYPES_WITHOUT_ZERO
            or not type.name.startswith(_TARGET_TYPES_WITH_ZERO)
        ):
            return False
        members = set(member_types(type)) - seen
        seen |= members
        pending += members
    return True


def can_be_initialized(variable: GlobalVariable) -> bool:
    """False for GPU memory that a program cannot give a first value."""
    space, triple = variable.type.address_space, variable.module.triple or ""
    is_region = space == _AMDGPU_REGION_MEMORY and triple.startswith(("amdgcn", "r600"))
    return space != _SHARED_MEMORY and not is_region


def accepts_zero(user: Instruction) -> bool:
    """After a musttail call, `ret` takes only the call's result, undef or poison."""
    if user.opcode != "ret":
        return True
    call = user.previous
    if call is not None and call.opcode == "bitcast":
        call = call.previous
    return call is None or call.tail != "musttail"


def accepts_freeze(user: Instruction, index: int) -> bool:
    """Whether an operand may be an instruction, and there is somewhere to put one."""
    # An alloca whose size is not a constant would no longer be part of the frame.
    if user.operand(index).type is TOKEN or user.opcode.is_pad or user.opcode == "alloca":
        return False
    if user.opcode.is_call:
        # Inline assembly has constraints such as "i" that only a constant meets.
        if isinstance(user.callee, InlineAsm) or user.argument_has_attribute(index, "immarg"):
            return False
        return not user.intrinsic or _takes_any_value(user.intrinsic, index)
    return accepts_zero(user)


def _takes_any_value(name: str, index: int) -> bool:
    """Whether an intrinsic's argument need not be a constant, whatever the declaration says."""
    intrinsic = intrinsics.describe(name)
    if not intrinsic.is_known or "constant operands" in intrinsic.traits:
        return False
    return (
        not intrinsic.signatures or index not in parse_signature(intrinsic.signatures[0]).immediates
    )
