"""Whether an instruction is certain to run once its loop has been entered.

One that is may be hoisted to the preheader even if it can trap, since the program would have run it
anyway, with nothing in between that could have ended the program first.
"""

from __future__ import annotations

from pyopt.analysis.cfg import depth_first_search
from pyopt.analysis.effects import call_effects
from pyopt.analysis.natural_loops import Loop
from pyopt.ir import Block, Instruction


def is_guaranteed_to_execute(instruction: Instruction, loop: Loop) -> bool:
    """Whether the first trip of a loop always comes to this instruction."""
    goal = instruction.block
    earlier = instruction.previous
    while earlier is not None and _always_goes_on(earlier):
        earlier = earlier.previous
    if earlier is not None or goal not in loop:
        return False

    def onward(block: Block) -> list[Block]:
        return block.successors if block is not goal and block in loop else []

    # All paths from the header must end at the goal, and none may go round a cycle on the way.
    _, order = depth_first_search(loop.header, onward)
    rank = {block: index for index, block in enumerate(order)}
    for block in order:
        if block is goal:
            continue
        if block not in loop or any(rank[each] <= rank[block] for each in block.successors):
            return False
        if not all(map(_always_goes_on, block.instructions)):
            return False
    return True


def _always_goes_on(instruction: Instruction) -> bool:
    if instruction.opcode.is_call:
        return not call_effects(instruction).may_leave
    # A volatile access may trap, and an exception pad may run code of the program's.
    return "volatile" not in instruction.flags and not instruction.opcode.is_pad
