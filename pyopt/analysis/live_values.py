"""Liveness in SSA form, by walking back from each use to the definition.

A value is live at a point if some path from there uses it. A phi uses a value at the end of the
block that it comes from. It defines its own at the start of its block, so that is not live-in.
"""

from __future__ import annotations

from pyopt.analysis.cfg import control_flow
from pyopt.ir import Argument, Block, Function, Instruction, Value


class Liveness:
    """The arguments and instructions that are live in the reachable blocks, in function order."""

    def __init__(self, function: Function) -> None:
        self._flow = flow = control_flow(function)
        self.live_in: dict[Block, list[Value]] = {block: [] for block in function.blocks}
        self.live_out: dict[Block, list[Value]] = {block: [] for block in function.blocks}
        for argument in function.arguments:
            self._mark(argument, None)
        for block in filter(flow.is_reachable, function.blocks):
            for instruction in block.instructions:
                self._mark(instruction, block)

    def __repr__(self) -> str:
        return f"<Liveness of {len(self.live_in)} blocks>"

    def live_after(self, instruction: Instruction) -> list[Value]:
        """The values that are live just after an instruction, its own included if it is used."""
        live = dict.fromkeys(self.live_out[instruction.block])
        for later in reversed(instruction.block.instructions):
            if later is instruction or later.opcode == "phi":
                break
            live.pop(later, None)
            live |= {
                each: None for each in later.operands if isinstance(each, Argument | Instruction)
            }
        return list(live)

    def _mark(self, value: Argument | Instruction, home: Block | None) -> None:
        # The blocks at whose end the value is live, and those at whose start it is.
        at_end: list[Block] = []
        at_start: list[Block] = []
        for user in value.instruction_users:
            if user.opcode == "phi":
                at_end += [source for each, source in user.incoming if each is value]
            else:
                at_start.append(user.block)
        while at_end or at_start:
            if at_end:
                block = at_end.pop()
                if self._add(value, block, self.live_out):
                    at_start.append(block)
            else:
                block = at_start.pop()
                if block is not home and self._add(value, block, self.live_in):
                    at_end += self._flow.predecessors[block]

    def _add(self, value: Value, block: Block, live: dict[Block, list[Value]]) -> bool:
        """True if this is news. Values are marked one at a time, so only the last can repeat."""
        if not self._flow.is_reachable(block) or live[block][-1:] == [value]:
            return False
        live[block].append(value)
        return True
