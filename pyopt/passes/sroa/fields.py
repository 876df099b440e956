"""The short way for a slot whose fields are always loaded as they were stored.

Most aggregates of unoptimized C++ and Rust are such: a wrapper around a pointer, or a pair that is
built and taken apart again. They need no partition. A field that is stored to once does not even
need a slot of its own, since its loads can be given the stored value.
"""

from __future__ import annotations

from pyopt.analysis.alloca_uses import AllocaUses
from pyopt.ir import Instruction, TargetType, Type, Undef
from pyopt.transforms.store_forwarding import StoreForwarding

_MOST_RESTARTED_FIELDS = 8


class Field:
    """The loads and stores of one range of bytes."""

    def __init__(self, start: int, end: int, type: Type) -> None:
        self.start, self.end, self.type = start, end, type
        self.loads: list[Instruction] = []
        self.stores: list[Instruction] = []


def find_fields(uses: AllocaUses) -> list[Field] | None:
    """In order. None if the slot is copied, filled or given undef, or is seen in two ways."""
    fields: dict[int, Field] = {}
    start_count = 0
    for instruction, kind, start, end in uses.accesses:
        if kind == "load" or kind == "store":
            value = instruction if kind == "load" else instruction.operand(0)
            field = fields.get(start)
            if field is None:
                field = fields[start] = Field(start, end, value.type)
            if field.type is not value.type or isinstance(value, Undef):
                return None
            (field.loads if kind == "load" else field.stores).append(instruction)
        elif kind == "start":
            start_count += 1
        elif kind != "end":
            return None
    # Each field would get its own copy of every start.
    if start_count > 1 and len(fields) > _MOST_RESTARTED_FIELDS:
        return None
    ordered, covered = [fields[start] for start in sorted(fields)], 0
    for field in ordered:
        if field.start < covered or field.type.is_aggregate or isinstance(field.type, TargetType):
            return None
        covered = field.end
    slot = uses.pointers[0]
    if any(pointer.type is not slot.type for pointer in uses.pointers):
        return None
    # A variable in the slot would have to be described in fragments.
    return None if slot.debug_users else ordered


def forward_fields(
    uses: AllocaUses, fields: list[Field], forwarding: StoreForwarding
) -> list[Field]:
    """Plan to replace the loads that see a single store, and give the fields that are left."""
    starts = [access.instruction for access in uses.accesses if access.kind == "start"]
    left = []
    for field in fields:
        if forwarding.can_forward(field.loads, field.stores, starts):
            forwarding.forward(field.loads, field.stores)
            forwarding.erase(field.loads + field.stores)
        else:
            left.append(field)
    return left
