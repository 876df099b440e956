"""instsimplify: replace an instruction by a constant, or by a value that already exists.

    %wide = zext i1 %c to i32
    %same = add i32 %wide, 0        ==>     ret i1 %c
    %test = icmp ne i32 %same, 0
    ret i1 %test

No rule builds an instruction. A rule may make a result less poisonous, and never more.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.effects import is_removable
from pyopt.ir import Function, Instruction, Value
from pyopt.pass_api.definition import function_pass
from pyopt.pass_api.peephole import rewrite
from pyopt.pass_api.peephole.patterns import Rule
from pyopt.passes.instsimplify import arithmetic, choices, comparisons, conversions
from pyopt.passes.instsimplify.rules import RULES
from pyopt.transforms.local import erase_if_dead

__all__ = ["arithmetic", "choices", "comparisons", "conversions", "instsimplify", "simplify"]


@function_pass("instsimplify")
def instsimplify(function: Function) -> None:
    """Fold constants and apply identities such as x + 0 = x, without making new instructions."""
    # After the other clean-up passes there is often nothing to simplify, and no need of a worklist.
    if not function.is_declaration and _has_simplifiable(function):
        rewrite(function, RULES, erase_dead=True)


def _has_simplifiable(function: Function) -> bool:
    """Whether a rule applies to some instruction. Unused ones are erased on the way to it."""
    for block in control_flow(function).reverse_postorder:
        for instruction in block.instructions[:-1]:
            if instruction.parent is None or instruction.opcode == "store":
                continue
            if not instruction.is_used and is_removable(instruction):
                erase_if_dead([instruction])
            elif simplify(instruction) is not None:
                return True
    return False


def simplify(instruction: Instruction) -> Value | None:
    """A value that may replace a reachable instruction. Nothing is edited."""
    opcode = instruction.opcode
    if opcode.is_call:
        rules = _RULES_BY_ROOT.get(instruction.intrinsic, ())
    else:
        rules = _RULES_BY_ROOT.get(opcode, ())
    for rule in rules:
        if (result := rule(instruction)) is not None:
            return result
    return None


def _rules_by_root() -> dict[str, Sequence[Rule]]:
    """The rules for each opcode and intrinsic. The one for phis is a form that edits nothing."""
    found: dict[str, list[Rule]] = {}
    for pattern in RULES.all:
        for root in pattern.roots:
            found.setdefault(root, []).append(pattern.rule)
    return {**found, "phi": [choices.common_input]}


_RULES_BY_ROOT = _rules_by_root()
