"""Dead code elimination by marking what is needed, and erasing the rest.

Everything is taken for dead until an instruction with an effect needs it, so cycles of phis go too.
"""

from __future__ import annotations

from pyopt.analysis.effects import is_removable
from pyopt.ir import Function, Instruction, Poison, Value
from pyopt.ir.intrinsics import LIFETIME_MARKERS


def erase_dead_code(function: Function) -> int:
    """Erase the instructions that have no effect and that nothing needs. Gives their number."""
    needed: set[Value] = set()
    dead: dict[Value, Instruction] = {}
    markers: list[tuple[Instruction, Value]] = []
    # Going backwards, most instructions are known to be needed before they are looked at.
    for block in function.blocks[::-1]:
        for instruction in block.instructions[::-1]:
            if instruction in needed or instruction.opcode.is_terminator:
                needed.update(instruction.operands)
            elif is_removable(instruction):
                dead[instruction] = instruction
            elif instruction.opcode == "call" and (slot := _marked_slot(instruction)):
                markers.append((instruction, slot))
            else:
                needed.update(instruction.operands)
    if not dead:
        return 0
    revived = [dead.pop(each) for each in needed.intersection(dead)]
    for instruction in revived:
        revived += [dead.pop(each) for each in set(instruction.operands) if each in dead]
    doomed = [marker for marker, slot in reversed(markers) if slot in dead]
    doomed += dead.values()
    for instruction in doomed:
        if instruction.is_used:
            instruction.replace_all_uses_with(Poison(instruction.type))
        instruction.erase()
    return len(doomed)


def _marked_slot(call: Instruction) -> Instruction | None:
    """The alloca of a lifetime marker. A marker alone does not keep its alloca alive."""
    if call.intrinsic in LIFETIME_MARKERS and call.arguments and not call.details.bundles:
        *size, slot = call.arguments
        is_plain = not any(isinstance(each, Instruction) for each in size)
        if is_plain and isinstance(slot, Instruction) and slot.opcode == "alloca":
            return slot
    return None
