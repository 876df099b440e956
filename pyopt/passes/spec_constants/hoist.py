"""hoist-spec-constants: computes each expression of spec constants once, in the entry block.

left:                                           entry:
  %n = call i32 @..SpecConstant(i32 0, i32 4)     %n = call i32 @..SpecConstant(i32 0, i32 4)
  %x = mul i32 %n, 2                              %x = mul i32 %n, 2
  %a = alloca float, i32 %x                     left:
right:                                            %a = alloca float, i32 %x
  %m = call i32 @..SpecConstant(i32 0, i32 4)   right:
  %y = mul i32 %m, 2                              %b = alloca float, i32 %x
  %b = alloca float, i32 %y
"""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.effects import is_speculatable
from pyopt.analysis.permissions import why_not_mergeable
from pyopt.ir import Constant, Function, Instruction, Value
from pyopt.ir.stack import is_static_alloca
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.passes.spec_constants import spirv
from pyopt.transforms.merging import drop_conditional_metadata, merge_instructions


@function_pass("hoist-spec-constants")
def hoist_spec_constants(function: Function) -> None:
    """Move expressions of spec constants that cannot trap to the entry block, and share them."""
    kept: dict[Hashable, Instruction] = {}
    # Each expression, and the first of its kind that was met.
    leaders: dict[Value, Instruction] = {}
    for block in control_flow(function).reverse_postorder:
        for instruction in block.instructions:
            key = _key(instruction, leaders)
            if key is None:
                continue
            if key in kept and why_not_mergeable(kept[key], instruction):
                key = instruction
            leaders[instruction] = kept.setdefault(key, instruction)
    if not leaders:
        return
    # Of equal expressions, the one that is written first survives, with its name.
    survivors: dict[Instruction, Instruction] = {}
    for instruction in function.instructions:
        if instruction in leaders:
            survivor = survivors.setdefault(leaders[instruction], instruction)
            if survivor is not instruction:
                merge_instructions(survivor, instruction)
    report.count("expressions shared", len(leaders) - len(kept))
    _move_to_entry(function, [survivors[leader] for leader in kept.values()])


def _key(instruction: Instruction, leaders: dict[Value, Instruction]) -> Hashable | None:
    """What equal expressions have in common; None if this is not one to hoist."""
    opcode, details = instruction.opcode, instruction.details
    if not leaders and opcode != "call":
        return None
    operands = instruction.operands
    if not all(isinstance(each, Constant) or each in leaders for each in operands):
        return None
    inputs = tuple(leaders.get(each, each) for each in operands)
    is_plain_call = opcode == "call" and details.tail != "musttail" and not details.bundles
    if is_plain_call and (spirv.read_scalar(instruction) or spirv.is_composite(instruction)):
        return details.flags, details.return_attributes, inputs
    if not any(each in leaders for each in operands) or not is_speculatable(instruction):
        return None
    return opcode, instruction.type, details, frozenset(inputs) if opcode.is_commutative else inputs


def _move_to_entry(function: Function, expressions: list[Instruction]) -> None:
    anchor = function.entry.instructions.first
    while anchor is not None and is_static_alloca(anchor):
        anchor = anchor.next
    for expression in expressions:
        assert anchor is not None
        if expression is anchor:
            anchor = anchor.next
            continue
        if expression.block is not function.entry:
            drop_conditional_metadata(expression)
            report.count("expressions hoisted")
        expression.insert_before(anchor)
