"""Splits a request that LLVM has made from several.

Two requests on the two sides of a branch may be sunk into one call, whose function or markers then
come from a phi or select. Such a call is copied once for each choice:

    %f = phi ptr [ @a, %left ], [ @b, %right ]    =>    switch on the edge that was taken:
    call @__enzyme_autodiff(ptr %f, ...)                  call @__enzyme_autodiff(ptr @a, ...)
                                                          call @__enzyme_autodiff(ptr @b, ...)
"""

from __future__ import annotations

from pyopt.ir import (
    I32,
    Block,
    Builder,
    Constant,
    ConstantInt,
    Function,
    GlobalVariable,
    Instruction,
    Value,
    erase_blocks,
)
from pyopt.passes.loop_adjoints.enzyme.markers import is_run_time_choice
from pyopt.passes.loop_adjoints.enzyme.requests import is_request
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.transforms.local import erase_if_dead
from pyopt.transforms.splitting import split_after_call
from pyopt.transforms.versioning import connect_copy

# Each split may reveal another choice. Beyond this many, the request is refused as it stands.
_MOST_SPLITS = 64


def split_merged_requests(function: Function, layout: ByteLayout) -> None:
    for request in filter(is_request, function.find("call", "invoke")):
        pending, splits = [request], 0
        while pending and splits < _MOST_SPLITS:
            call = pending.pop()
            choice = next((each for each in call.arguments if _is_choice(each, layout)), None)
            if isinstance(choice, Instruction):
                pending += _split(call, choice)
                splits += 1


def _is_choice(value: Value, layout: ByteLayout) -> bool:
    merge = _merge_behind(value)
    return merge is not None and is_run_time_choice(value, layout)


def _merge_behind(value: Value) -> Instruction | None:
    """The phi or select that a value is, or that gives the address of the marker it loads."""
    if isinstance(value, Instruction) and value.opcode == "load":
        value = value.pointer
    return value if isinstance(value, Instruction) and value.opcode in ("phi", "select") else None


def _split(call: Instruction, choice: Instruction) -> list[Instruction]:
    merge = _merge_behind(choice)
    assert merge is not None
    if merge.opcode == "phi":
        sources = list(dict.fromkeys(block for _, block in merge.incoming))
        numbered = [(ConstantInt(I32, sources.index(block)), block) for _, block in merge.incoming]
        selector = Builder(merge).phi(I32, numbered)
        alternatives: list[Block | int] = [*sources]
    else:
        selector = Builder(call).zext(merge.operand(0), I32)
        alternatives = [2, 1]
    head, function = call.block, call.function
    after = split_after_call(call)
    original = head.split_before(call)
    blocks = [function.add_block(before=after) for _ in alternatives]
    head.terminator.erase()
    cases = [(ConstantInt(I32, index), block) for index, block in enumerate(blocks)]
    Builder(head).switch(selector, blocks[0], cases[1:])
    copies = [
        _copy_for(call, merge, alternative, block, after)
        for alternative, block in zip(alternatives, blocks, strict=True)
    ]
    if call.is_used:
        incoming = list(zip(copies, blocks, strict=True))
        call.replace_all_uses_with(Builder(after.instructions[0]).phi(call.type, incoming))
    operands = call.operands
    erase_blocks([original])
    erase_if_dead(operands)
    return copies


def _copy_for(
    call: Instruction, merge: Instruction, alternative: Block | int, block: Block, after: Block
) -> Instruction:
    """The call as it is for one edge into the phi, or one operand of the select."""
    builder, operands = Builder(block), list(call.operands)
    for index, operand in enumerate(call.arguments):
        sibling = _merge_behind(operand)
        if sibling is None or not _is_chosen_alike(sibling, merge):
            continue
        if isinstance(alternative, int):
            chosen = sibling.operand(alternative)
        else:
            chosen = sibling.incoming_value(alternative)
        # A value from the other block is not available here. A function or marker always is.
        if (
            sibling is not operand
            and isinstance(chosen, GlobalVariable)
            and "enzyme_" in chosen.name
        ):
            operands[index] = builder.load(operand.type, chosen)
        elif sibling is operand and isinstance(chosen, Instruction) and _loads_marker(chosen):
            operands[index] = builder.load(chosen.type, chosen.pointer)
        elif sibling is operand and (isinstance(chosen, Constant) or merge.opcode == "select"):
            operands[index] = chosen
    copy = builder.insert(call.copy(operands))
    connect_copy(builder, call, after)
    return copy


def _loads_marker(load: Instruction) -> bool:
    is_global = load.opcode == "load" and isinstance(load.pointer, GlobalVariable)
    return is_global and "enzyme_" in load.pointer.name


def _is_chosen_alike(first: Instruction, second: Instruction) -> bool:
    if first.opcode != second.opcode:
        return False
    if first.opcode == "phi":
        return first.block is second.block
    return first.operand(0) is second.operand(0)
