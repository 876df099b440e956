"""dce: erase instructions whose results nothing needs.

    %sum = add i32 %a, %b
    %twice = mul i32 %sum, 2        ==>     ret i32 %a
    ret i32 %a

Everything is taken for dead until an instruction with an effect needs it, so cycles of phis go too.
"""

from __future__ import annotations

from pyopt.analysis.effects import has_side_effects, is_removable
from pyopt.analysis.permissions import spell_intrinsic
from pyopt.ir import Function, Instruction, Poison, Value, intrinsics
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass


@function_pass("dce")
def dce(function: Function) -> None:
    """Erase instructions that have no effect and whose results are not needed."""
    needed: set[Value] = set()
    dead: dict[Value, Instruction] = {}
    markers: list[tuple[Instruction, Value]] = []
    # Going backwards, most instructions are known to be needed before they are looked at.
    for block in reversed(function.blocks):
        for instruction in reversed(block.instructions):
            if instruction in needed or instruction.opcode.is_terminator:
                needed.update(instruction.operands)
            elif is_removable(instruction):
                dead[instruction] = instruction
            elif instruction.opcode == "call" and (slot := _marked_slot(instruction)):
                markers.append((instruction, slot))
            else:
                needed.update(instruction.operands)
    if report.wants_remarks("missed"):
        _remark_on_unknown_intrinsics(function)
    if not dead:
        return
    revived = [dead.pop(each) for each in needed.intersection(dead)]
    for instruction in revived:
        revived += [dead.pop(each) for each in set(instruction.operands) if each in dead]
    doomed = [marker for marker, slot in reversed(markers) if slot in dead]
    doomed += dead.values()
    for instruction in doomed:
        if instruction.is_used:
            instruction.replace_all_uses_with(Poison(instruction.type))
        instruction.erase()
    report.count("instructions erased", len(doomed))


def _marked_slot(call: Instruction) -> Instruction | None:
    """The alloca of a lifetime marker. A marker alone does not keep its alloca alive."""
    if call.intrinsic in LIFETIME_MARKERS and call.arguments and not call.details.bundles:
        *size, slot = call.arguments
        is_plain = not any(isinstance(each, Instruction) for each in size)
        if is_plain and isinstance(slot, Instruction) and slot.opcode == "alloca":
            return slot
    return None


def _remark_on_unknown_intrinsics(function: Function) -> None:
    for call in function.find("call"):
        is_unknown = call.intrinsic and not intrinsics.describe(call.intrinsic).is_known
        if is_unknown and not call.is_used and not has_side_effects(call):
            message = f"an unused call of {spell_intrinsic(call.intrinsic)} is not erased"
            report.remark(message, report.in_source(call), "missed", function=function)
