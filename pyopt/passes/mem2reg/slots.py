"""Which stack slots can become SSA values."""

from __future__ import annotations

from pyopt.ir import Instruction, TargetType
from pyopt.ir.constant_memory import is_same_address
from pyopt.ir.intrinsics import LIFETIME_MARKERS


def is_promotable(alloca: Instruction) -> bool:
    """Whether a slot is only loaded and stored whole, as its own type, and never volatile."""
    return accesses(alloca) is not None


def accesses(alloca: Instruction) -> list[Instruction] | None:
    """A slot with its loads, stores and lifetime markers, or None if it cannot be promoted."""
    type = alloca.source_type
    # DirectX's handles are like tokens: a phi cannot hold one.
    if isinstance(type, TargetType) and type.name.startswith("dx."):
        return None
    found = [alloca, *alloca.instruction_users]
    for user in found[1:]:
        opcode = user.opcode
        if opcode == "load":
            if user.type is not type or "volatile" in user.flags:
                return None
        elif opcode == "store":
            value = user.operand(0)
            if value is alloca or value.type is not type or "volatile" in user.flags:
                return None
        elif is_same_address(user) and all(map(_is_marker, user.instruction_users)):
            found += user.instruction_users
        elif not _is_marker(user):
            return None
    return found


def _is_marker(user: Instruction) -> bool:
    return user.opcode == "call" and user.intrinsic in LIFETIME_MARKERS and not user.details.bundles
