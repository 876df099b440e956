"""The loads, stores, copies and lifetime markers of a stack slot, each with its range of bytes.

A result is complete: no other instruction can read or write the slot.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Literal, NamedTuple

from pyopt.analysis.pointer_uses import pointer_uses
from pyopt.ir import FALSE, ConstantInt, Instruction, Type, Value
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.intrinsics import LIFETIME_MARKERS, MEM_INTRINSICS, MEM_TRANSFERS
from pyopt.ir.pointer_steps import ACROSS_ADDRESS_SPACES
from pyopt.ir.stack import allocated_bytes

Kind = Literal["load", "store", "copy in", "copy out", "fill", "start", "end"]


class AllocaAccess(NamedTuple):
    """What one instruction does to the bytes of a slot from `start` up to `end`."""

    instruction: Instruction
    kind: Kind
    start: int
    end: int


class AllocaUses(NamedTuple):
    """All that is done with one slot."""

    accesses: list[AllocaAccess]
    # The slot and the addresses computed from it, each after its operand.
    pointers: list[Instruction]


def find_uses(
    slot: Instruction, layout: DataLayout, ignored: Container[Instruction] = ()
) -> AllocaUses | None:
    """An alloca's uses. None if it escapes, or an access is volatile, atomic or at no known place.

    The users in `ignored` are the caller's to account for.
    """
    # Most slots that stay are simply passed to a function.
    for user in slot.instruction_users:
        if user.opcode.is_call and not user.intrinsic:
            return None
    if (size := allocated_bytes(slot)) is None:
        return None
    derived, uses = pointer_uses(slot, layout, ACROSS_ADDRESS_SPACES)
    if any(offset is None for _, offset in derived):
        return None
    accesses: list[AllocaAccess] = []
    for user, pointer, offset in uses:
        if user in ignored:
            continue
        access = None if offset is None else _access(user, pointer, offset, size, layout)
        if access is None or access.start < 0 or access.end > size:
            return None
        accesses.append(access)
    # A copy within the slot is listed twice. Its two ranges could not be split independently.
    if len({access.instruction for access in accesses}) < len(accesses):
        return None
    return AllocaUses(accesses, [pointer for pointer, _ in derived])


def accessed_type(access: AllocaAccess) -> Type:
    instruction = access.instruction
    return instruction.type if access.kind == "load" else instruction.operand(0).type


def _access(
    user: Instruction, pointer: Value, offset: int, size: int, layout: DataLayout
) -> AllocaAccess | None:
    if user.opcode == "call":
        return _intrinsic_access(user, pointer, offset, size)
    if user.opcode not in ("load", "store") or user.flags:
        return None
    value = user if user.opcode == "load" else user.operand(0)
    if value is pointer or not layout.has_fixed_size(value.type):
        return None
    kind: Kind = "load" if value is user else "store"
    return AllocaAccess(user, kind, offset, offset + layout.store_size(value.type))


def _intrinsic_access(
    call: Instruction, pointer: Value, offset: int, size: int
) -> AllocaAccess | None:
    intrinsic = call.intrinsic
    if not intrinsic or call.details.bundles:
        return None
    arguments = call.arguments
    if intrinsic in LIFETIME_MARKERS:
        # Up to LLVM 21 a marker has a size, and so may be for a part of the slot.
        if offset or getattr(arguments[0], "value", size) < size:
            return None
        return AllocaAccess(call, "start" if intrinsic.endswith("start") else "end", 0, size)
    if intrinsic not in MEM_INTRINSICS or len(arguments) != 4:
        return None
    target, source, length, is_volatile = arguments
    if not isinstance(length, ConstantInt) or is_volatile is not FALSE or target is source:
        return None
    kind: Kind = "copy in" if intrinsic in MEM_TRANSFERS else "fill"
    return AllocaAccess(
        call, kind if target is pointer else "copy out", offset, offset + length.value
    )
