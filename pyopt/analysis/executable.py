"""The blocks and edges that can run, given that a branch on a constant takes only one edge."""

from __future__ import annotations

from pyopt.analysis.cfg import control_flow
from pyopt.ir import Block, ConstantInt, Function, Instruction


class Executable:
    """The `blocks` and `edges` of one function that control can reach."""

    def __init__(self, function: Function) -> None:
        self.edges: set[tuple[Block, Block]] = set()
        found, pending = {function.entry}, [function.entry]
        while pending:
            block = pending.pop()
            for target in _targets(block.terminator):
                self.edges.add((block, target))
                if target not in found:
                    found.add(target)
                    pending.append(target)
        order = control_flow(function).reverse_postorder
        # In reverse post-order.
        self.blocks = dict.fromkeys(block for block in order if block in found)


def executable(function: Function) -> Executable:
    return function.cached(Executable)


def target_for(terminator: Instruction, condition: ConstantInt) -> Block:
    """Where a conditional `br` or a `switch` goes when it tests `condition`."""
    successors = terminator.successors
    if terminator.opcode == "br":
        return successors[1] if condition.is_zero else successors[0]
    return next((block for case, block in terminator.cases if case is condition), successors[0])


def _targets(terminator: Instruction) -> list[Block]:
    condition = terminator.operand(0) if terminator.opcode in ("br", "switch") else None
    if isinstance(condition, ConstantInt):
        return [target_for(terminator, condition)]
    return terminator.successors
