"""Follows a pointer back to the objects that it may come from, in the user's own code."""

from __future__ import annotations

from pyopt.ir import Argument, ConstantExpr, Instruction, Value
from pyopt.ir.constant_memory import base_and_offset
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.passes.mem2reg import is_promotable

# How many values are looked at for one pointer.
_MOST_STEPS = 256
# A value that a pointer may be derived from, and its distance from that value if it is known.
Origin = tuple[Value, int | None]


def origins(pointer: Value, layout: ByteLayout) -> list[Origin]:
    """Where a pointer may come from, through local variables and the callers of its function."""
    found: list[Origin] = []
    pending: list[Origin] = [(pointer, 0)]
    for value, offset in pending:
        base, step = base_and_offset(value, layout.data_layout)
        offset = None if offset is None else offset + step
        earlier = _earlier(base) if len(pending) < _MOST_STEPS else []
        if isinstance(base, Instruction | ConstantExpr) and base.opcode == "getelementptr":
            offset = None
        pending += [(each, offset) for each in earlier if (each, offset) not in pending]
        # Other modules may call the function too.
        if not earlier or (isinstance(base, Argument) and not base.parent.has_local_linkage):
            found.append((base, offset))
    return found


def _earlier(value: Value) -> list[Value]:
    if isinstance(value, Argument):
        calls = value.parent.instruction_users
        return [each.operand(value.index) for each in calls if each.called_function is value.parent]
    if not isinstance(value, Instruction | ConstantExpr):
        return []
    if value.opcode in ("getelementptr", "addrspacecast"):
        return [value.operands[0]]
    if value.opcode in ("phi", "select"):
        return [each for each in value.operands if each.type is value.type]
    if isinstance(value, Instruction) and value.opcode == "load" and _is_variable(value.pointer):
        return [
            each.operand(0) for each in value.pointer.instruction_users if each.opcode == "store"
        ]
    return []


def _is_variable(pointer: Value) -> bool:
    """Whether this is an alloca that is only loaded and stored."""
    return (
        isinstance(pointer, Instruction) and pointer.opcode == "alloca" and is_promotable(pointer)
    )
