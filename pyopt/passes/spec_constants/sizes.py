"""Array sizes that reach an `alloca` through stack slots or phis, as they do at -O0.

They are found by optimizing a copy of the function. The function itself keeps its slots and
branches, since it may be `optnone`.
"""

from __future__ import annotations

from pyopt.ir import (
    I32,
    PTR,
    Builder,
    Constant,
    ConstantAggregate,
    ConstantInt,
    Function,
    Instruction,
    Module,
    Poison,
    Value,
    zero,
)
from pyopt.ir.clone import clone_function
from pyopt.pass_api.quiet import quietly
from pyopt.passes.instsimplify import instsimplify
from pyopt.passes.sccp import sccp
from pyopt.passes.spec_constants import spirv
from pyopt.passes.spec_constants.calls import erase_call, erase_if_unused
from pyopt.passes.sroa import sroa


def settle_sizes(module: Module, arrays: dict[Function, list[Instruction]]) -> None:
    """Give each of these allocas a constant count, if it always has the same one."""
    present = set(module.functions)
    for function, allocas in arrays.items():
        if not any(block.has_address_taken for block in function.blocks):
            for array, count in _known_counts(function, allocas).items():
                array.set_operand(0, count)
    # Splitting a copy's slots may have declared intrinsics.
    erase_if_unused([each for each in module.functions if each not in present])


def _known_counts(function: Function, arrays: list[Instruction]) -> dict[Instruction, ConstantInt]:
    copies: dict[Value, Value] = {}
    copy = clone_function(function, "copy", value_map=copies)
    # An alloca may be optimized away, but a volatile store of its count will stay.
    probes = {}
    for array in arrays:
        copied_array = copies[array]
        assert isinstance(copied_array, Instruction)
        probes[array] = Builder(copied_array).store(
            copied_array.operand(0), zero(PTR), volatile=True
        )
    for call in filter(spirv.is_composite, copy.find("call", "invoke")):
        _expose_members(call)
    with quietly():
        for optimize in (sroa, instsimplify, sccp):
            optimize(copy)
    counts = {array: probe.operand(0) for array, probe in probes.items() if probe.parent}
    copy.erase()
    return {array: count for array, count in counts.items() if isinstance(count, ConstantInt)}


def _expose_members(call: Instruction) -> None:
    """Spell a partly symbolic composite with insertions, which the optimizations see through."""
    members, builder = call.arguments, Builder(call)
    known = [each if isinstance(each, Constant) else Poison(each.type) for each in members]
    value: Value = ConstantAggregate(call.type, known)
    for index, member in enumerate(members):
        if isinstance(member, Constant):
            continue
        if call.type.is_vector:
            value = builder.insert_element(value, member, ConstantInt(I32, index))
        else:
            value = builder.insert_value(value, member, [index])
    call.replace_all_uses_with(value)
    erase_call(call)
