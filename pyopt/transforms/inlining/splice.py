"""Replaces one call by a copy of its callee's body."""

from __future__ import annotations

from typing import cast

from pyopt.analysis.copying import body_summary, byval_parameters
from pyopt.ir import (
    VOID,
    Argument,
    Attribute,
    AttributeSet,
    Block,
    Builder,
    Instruction,
    MDNode,
    Poison,
    Type,
    Value,
    stack,
)
from pyopt.ir.block import move_rest
from pyopt.ir.builder import line_zero
from pyopt.ir.clone import copy_body, move_body
from pyopt.ir.clone_metadata import InlinedAt
from pyopt.ir.data_layout import data_layout
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.transforms.call_locations import locate_calls
from pyopt.transforms.inlining.attributes import merge_attributes
from pyopt.transforms.inlining.legality import why_not_inlinable
from pyopt.transforms.inlining.unwinding import OuterPad
from pyopt.transforms.splitting import keep_allocas_in_entry


def inline_call(call: Instruction) -> bool:
    """Inline one call, whatever its cost and even if it is `noinline`. False if it cannot be."""
    if why_not_inlinable(call) is not None:
        return False
    caller = call.function
    splice(call)
    caller.update_analyses()
    return True


def splice(call: Instruction, *, takes_body: bool = False) -> list[Instruction]:
    """Inline a call that `why_not_inlinable` accepts, and give the calls that came with the body.

    This moves the instructions after the call, so inline a block's calls from last to first. With
    `takes_body`, which is quicker for its last call, the callee loses its body and must be erased.
    """
    caller, callee = call.function, call.called_function
    assert callee is not None
    summary = body_summary(callee)
    if (merged := merge_attributes(caller.attributes, callee.attributes)) is not caller.attributes:
        caller.attributes = merged
    if (personality := callee.personality) and not caller.personality:
        caller.personality = personality
    outer_pad = OuterPad(call) if call.opcode == "invoke" else None
    # What follows the call takes the place of a lone `ret`. Otherwise it needs a block of its own.
    after = None if len(summary.returns) == 1 else _continuation(call)
    if after is None and call.next is not None and len(callee.blocks) > 1:
        keep_allocas_in_entry(call.next)

    saved = stack.save_stack(Builder(call)) if summary.has_dynamic_alloca else None
    values: dict[Value, Value] = dict(zip(callee.arguments, call.arguments, strict=True))
    temporaries: list[Instruction] = []
    for index, _ in byval_parameters(callee):
        parameter = callee.arguments[index]
        temporaries.append(_copy_argument(call, parameter, values[parameter]))
        values[parameter] = temporaries[-1]
    site = _call_site(call)
    metadata = InlinedAt(site, site is not None and callee.subprogram is not None)
    body = (move_body if takes_body else copy_body)(callee, call, values, metadata, ".i")
    temporaries += _hoist_allocas(_counterparts(summary.slots, values))

    calls = [each for each in body if each.opcode.is_call]
    if call.tail != "tail":
        # A `tail` call promises to stay out of its caller's frame, which is now a larger one.
        for inner in calls:
            if inner.tail == "tail":
                inner.tail = ""
    returns = _counterparts(summary.returns, values)
    if returns and (temporaries or saved):
        # Several returns share one copy of the clean-up.
        builder = Builder(returns[0] if after is None else after.instructions[0])
        for temporary in temporaries:
            stack.mark_lifetime(builder, "end", temporary)
        if saved is not None:
            stack.restore_stack(builder, saved)
    # These may become direct calls, which need a location.
    users = [] if site is None else call.instruction_users
    _return_to(after, returns, call)
    if site is not None:
        locate_calls(caller, [each for each in calls + users if each is not call])
    if outer_pad is not None:
        outer_pad.receive(body)
    return [each for each in calls if each.parent is not None]


def _counterparts(originals: list[Instruction], values: dict[Value, Value]) -> list[Instruction]:
    """What some instructions of the callee have become. One that was moved is still itself."""
    return cast("list[Instruction]", [values.get(each, each) for each in originals])


def _call_site(call: Instruction) -> MDNode | None:
    scope = call.function.subprogram
    if scope is None:
        return None
    return call.debug_loc or line_zero(scope)


def _continuation(call: Instruction) -> Block:
    """A new block with what follows the call, which is left as the last of its own block."""
    block, function = call.block, call.function
    name = block.name and f"{call.callee.name}.exit"
    if call.next is None:
        normal = call.successors[0]
        after = function.add_block(name, after=block)
        builder = Builder(after)
        builder.debug_loc = call.debug_loc
        builder.br(normal)
        for phi in normal.phis:
            phi.replace_operand(block, after)
        return after
    after = block.split_before(keep_allocas_in_entry(call.next), name)
    block.terminator.erase()
    return after


def _copy_argument(call: Instruction, parameter: Argument, argument: Value) -> Instruction:
    """The callee works on a copy of a `byval` argument."""
    type, layout = parameter.attributes.get("byval"), data_layout(call.function.module)
    assert isinstance(type, Type)
    given = call.argument_attributes(parameter.index)
    stated = [each.get("align") for each in (parameter.attributes, given)]
    source_align = max(each if isinstance(each, int) else 1 for each in stated)
    align = max(source_align, layout.preferred_align(type))
    top = Builder(call.function.entry.instructions[0])
    top.debug_loc = None
    copy = top.alloca(type, name=parameter.name and f"{parameter.name}.i", align=align)
    builder = Builder(call)
    stack.mark_lifetime(builder, "start", copy)
    memcpy = stack.copy_memory(builder, copy, argument, layout.store_size(type))
    memcpy.set_argument_attributes(0, AttributeSet([Attribute("align", align)]))
    if source_align > 1:
        memcpy.set_argument_attributes(1, AttributeSet([Attribute("align", source_align)]))
    return copy


def _hoist_allocas(allocas: list[Instruction]) -> list[Instruction]:
    """Move the callee's fixed frame into the caller's. Gives the slots whose life was started."""
    started = []
    for alloca in reversed(allocas):
        assert alloca.next is not None
        if _can_mark_lifetime(alloca) and stack.allocated_bytes(alloca):
            stack.mark_lifetime(Builder(alloca.next), "start", alloca)
            started.append(alloca)
        alloca.insert_before(alloca.function.entry.instructions[0])
    return started


def _can_mark_lifetime(alloca: Instruction) -> bool:
    """Whether it lacks markers. Older ones may be on a cast of the alloca."""
    users = alloca.instruction_users
    for user in users[:]:
        if user.opcode.is_cast or user.opcode == "getelementptr":
            users += user.instruction_users
    is_marked = any(user.intrinsic in LIFETIME_MARKERS for user in users if user.opcode.is_call)
    return not is_marked and "swifterror" not in alloca.flags


def _return_to(after: Block | None, returns: list[Instruction], call: Instruction) -> None:
    """Turn the `ret`s into branches, and the call into the value returned."""
    if call.type is not VOID:
        result = returns[0].operand(0) if returns else call
        if after is not None and returns:
            results = [(each.operand(0), each.block) for each in returns]
            builder = Builder(after.instructions[0])
            builder.debug_loc = call.debug_loc
            name, call.name = call.name, ""
            result = builder.phi(call.type, results, name)
        # In unreachable code a call may be given, and return, its own result.
        call.replace_all_uses_with(Poison(call.type) if result is call else result)
    if after is not None:
        for leaving in returns:
            Builder(leaving).br(after)
    else:
        _continue_at(returns[0], call)
    call.erase()
    for leaving in returns:
        leaving.erase()


def _continue_at(only_return: Instruction, call: Instruction) -> None:
    """Make the block of a body's only `ret` go on as the call would have."""
    source, end = call.block, only_return.block
    if call.next is None:
        normal = call.successors[0]
        Builder(only_return).br(normal)
        for phi in normal.phis:
            phi.replace_operand(source, end)
    elif end is not source:
        move_rest(call.next, end)
