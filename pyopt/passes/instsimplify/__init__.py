"""instsimplify: replace an instruction by a constant, or by a value that already exists.

    %wide = zext i1 %c to i32
    %same = add i32 %wide, 0        ==>     ret i1 %c
    %test = icmp ne i32 %same, 0
    ret i1 %test

No rule builds an instruction. A rule may make a result less poisonous, and never more.
"""

from __future__ import annotations

from pyopt.ir import Function, Instruction, Value
from pyopt.pass_api.definition import function_pass
from pyopt.pass_api.peephole import rewrite
from pyopt.passes.instsimplify import arithmetic, choices, comparisons, conversions
from pyopt.passes.instsimplify.rules import RULES

__all__ = ["arithmetic", "choices", "comparisons", "conversions", "instsimplify", "simplify"]


@function_pass("instsimplify")
def instsimplify(function: Function) -> None:
    """Fold constants and apply identities such as x + 0 = x, without making new instructions."""
    rewrite(function, RULES, erase_dead=True)


def simplify(instruction: Instruction) -> Value | None:
    """A value that may replace a reachable instruction. Nothing is edited."""
    if instruction.opcode == "phi":
        return choices.common_input(instruction)
    for pattern in RULES.matching(instruction):
        result = pattern.rule(instruction)
        if result is not None:
            return result
    return None
