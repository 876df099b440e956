"""Calls of `free` that move behind the reverse sweep, so that it can still read their memory."""

from __future__ import annotations

from collections.abc import Collection

from pyopt.ir import FALSE, I1, TRUE, Builder, Instruction, zero
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot, only_if
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.rules.library import Role


def postponable_frees(program: Program, invoked: Collection[Instruction]) -> list[Instruction]:
    """Those that run at most once, in a root that runs both sweeps."""
    if program.goal.is_forward or program.goal.is_split:
        return []
    cyclic = program.bodies[program.root].cyclic
    frees = (call for call in program.calls(Role.FREE) if call.function is program.root)
    return [c for c in frees if c.block not in cyclic and c not in invoked and not c.is_used]


def postpone(call: Instruction, end: Builder) -> list[Instruction]:
    """Make the call at `end` instead, if it was reached. Gives the variables that this takes."""
    function, builder = call.function, Builder(call)
    is_reached = new_slot(function, I1, FALSE)
    builder.store(TRUE, is_reached)
    slots = [new_slot(function, each.type, zero(each.type)) for each in call.arguments]
    for argument, slot in zip(call.arguments, slots, strict=True):
        builder.store(argument, slot)
    with only_if(end, end.load(I1, is_reached)):
        end.insert(call.copy([*(end.load(slot.source_type, slot) for slot in slots), call.callee]))
    call.erase()
    return [is_reached, *slots]
