"""The short way for a slot whose fields are each stored to once, and loaded as they were stored.

Most aggregates of unoptimized C++ and Rust are such: a wrapper around a pointer, or a pair that is
built and taken apart again. Their loads get the stored values, and no new slot is made.
"""

from __future__ import annotations

from pyopt.analysis.alloca_uses import AllocaUses, accessed_type
from pyopt.ir import Instruction, Type
from pyopt.transforms.store_forwarding import StoreForwarding


class _Field:
    """The loads and stores at one offset."""

    def __init__(self, end: int, type: Type) -> None:
        self.end, self.type = end, type
        self.loads: list[Instruction] = []
        self.stores: list[Instruction] = []


def forward_fields(uses: AllocaUses, forwarding: StoreForwarding) -> list[Type] | None:
    """Plan to promote a slot the short way, and give the types of its fields; None if it cannot."""
    fields: dict[int, _Field] = {}
    starts: list[Instruction] = []
    for access in uses.accesses:
        instruction, kind, start, end = access
        if kind == "load" or kind == "store":
            type = accessed_type(access)
            field = fields.get(start)
            if field is None:
                field = fields[start] = _Field(end, type)
            if field.type is not type:
                return None
            (field.loads if kind == "load" else field.stores).append(instruction)
        elif kind == "start":
            starts.append(instruction)
        elif kind != "end":
            return None
    covered = 0
    for start, field in sorted(fields.items()):
        if start < covered or field.type.is_aggregate:
            return None
        if not forwarding.can_forward(field.loads, field.stores, starts):
            return None
        covered = field.end
    if uses.pointers[0].debug_users:
        return None
    for field in fields.values():
        forwarding.forward(field.loads, field.stores)
    forwarding.erase([*uses.pointers, *[access.instruction for access in uses.accesses]])
    return [field.type for field in fields.values()]
