"""Finds the floats that a loop computes from their own earlier values, as a time stepper does."""

from __future__ import annotations

from pyopt.analysis.natural_loops import Loop
from pyopt.analysis.scc import nodes_in_cycles
from pyopt.ir import Instruction, Value


def float_recurrences(loop: Loop) -> set[Value]:
    """The scalars on a cycle of float operations that stays out of the inner loops."""
    floats: dict[Value, Instruction] = {
        instruction: instruction
        for block in loop.own_blocks
        for instruction in block.instructions
        if instruction.type.is_float
    }
    edges = {
        value: [operand for operand in instruction.operands if operand in floats]
        for value, instruction in floats.items()
    }
    return nodes_in_cycles(edges)
