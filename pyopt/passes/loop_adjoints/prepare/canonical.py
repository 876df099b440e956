"""Puts a private copy in the form that both sweeps expect.

It has one return and no `invoke`. Each loop is in LLVM's loop-simplify form, with a preheader and
one latch, and a loop with a single exit has a block of its own there.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.effects import is_speculatable
from pyopt.analysis.natural_loops import Loop, LoopForest, loops
from pyopt.ir import (
    FALSE,
    I1,
    TRUE,
    Block,
    Builder,
    Function,
    FunctionType,
    Instruction,
    Type,
    Value,
    zero,
)
from pyopt.ir.data_layout import data_layout
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.program import ReturningBody
from pyopt.passes.loop_adjoints.rules.library import UNWINDING
from pyopt.transforms.calls import change_to_invoke, replace_invoke
from pyopt.transforms.cfg import erase_unreachable_blocks
from pyopt.transforms.splitting import split_predecessors

# Invariant code moves out of at most this many loops, which keeps deep nests linear.
_FARTHEST_HOIST = 8
_LARGEST_VALUE = 1 << 15


class Unwinding(NamedTuple):
    """An `invoke` that is a call and a branch for as long as it is differentiated.

    If its exception is not caught, the branch only seems able to reach the landing pad. Otherwise
    the branch is real, and two placeholder calls stand for what the unwinder will provide:

        %result = call @g()
        %threw = call i1 @pyopt.unwinding()
        %exception = call { ptr, i32 } @pyopt.unwinding()
        br i1 %threw, label %handler, label %next
    """

    call: Instruction
    branch: Instruction
    # Only for an exception that is caught: the two placeholders, and a copy of the `landingpad`.
    placeholders: tuple[Instruction, ...] = ()
    landing: Instruction | None = None


def builder_after(instruction: Instruction) -> Builder:
    """A builder for the first place where the result of any instruction but a phi can be used."""
    if instruction.opcode == "invoke":
        return Builder(
            split_predecessors(instruction.successors[0], [instruction.block]).terminator
        )
    assert instruction.next is not None
    return Builder(instruction.next)


def canonicalize(function: Function) -> list[Unwinding]:
    """Each loop gets a preheader and one latch, and a lone exit gets a block of its own."""
    erase_unreachable_blocks(function)
    _merge_returns(function)
    body = ReturningBody(function)
    check_types(body)
    unwindings = []
    for landing in [each for each in body.instructions if each.opcode == "landingpad"]:
        unwindings += _lower_handler(landing)
    unwindings += [_to_call(each) for each in function.find("invoke") if each.block in body.blocks]
    for loop in loops(function).preorder:
        entries = [block for block in loop.header.predecessors if block not in loop.latches]
        if loop.header.first_insertion_point is not loop.header.first_non_phi:
            continue  # A landing pad, on a path that never returns.
        if len(entries) > 1 or len(entries[0].successors) > 1:
            split_predecessors(loop.header, entries)
        if len(loop.latches) > 1 or loop.latches[0].successors.count(loop.header) > 1:
            split_predecessors(loop.header, loop.latches)
    body = ReturningBody(function)
    for source, target in lone_exits(body, loops(function)).values():
        if len(target.predecessors) > 1:
            split_predecessors(target, [source])
    _hoist_integers(ReturningBody(function), loops(function))
    return unwindings


def restore_invoke(unwinding: Unwinding, call: Instruction) -> None:
    """Undo the lowering of an `invoke`. `call` is what has become of the unwinding's own call."""
    if unwinding.landing is not None:
        _restore_caught(call, unwinding.landing, *unwinding.placeholders)
        return
    branch, block = unwinding.branch, call.block
    normal, pad = branch.successors
    change_to_invoke(call, pad)
    for phi in pad.phis:
        phi.replace_operand(branch.block, block)
    Builder(branch).br(normal)
    branch.erase()


def _restore_caught(
    call: Instruction, landing: Instruction, threw: Instruction, exception: Instruction
) -> None:
    """Both edges of the `invoke` join at once, so that the code added after the call still runs."""
    head, pad = call.block, call.function.add_block()
    builder = Builder(pad)
    builder.insert(landing)
    invoke = change_to_invoke(call, pad)
    rest = invoke.successors[0]
    builder.br(rest)
    builder = Builder(rest.instructions[0])
    if invoke.is_used:
        result = builder.phi(invoke.type)
        invoke.replace_all_uses_with(result)
        result.incoming = [(invoke, head), (zero(invoke.type), pad)]
    has_thrown = builder.phi(I1, [(FALSE, head), (TRUE, pad)])
    landed = builder.phi(landing.type, [(zero(landing.type), head), (landing, pad)])
    threw.replace_with(has_thrown)
    exception.replace_with(landed)


def lone_exits(body: ReturningBody, forest: LoopForest) -> dict[Loop, tuple[Block, Block]]:
    """The loops with only one edge that leaves for a return, from a block of their own."""
    edges: dict[Loop, list[tuple[Block, Block]]] = {}
    for block in body.blocks:
        for target in block.successors:
            loop = forest.loop_of(block)
            while loop is not None and target in body.blocks and target not in loop:
                edges.setdefault(loop, []).append((block, target))
                loop = loop.parent
    return {
        loop: each[0]
        for loop, each in edges.items()
        if len(each) == 1 and forest.loop_of(each[0][0]) is loop
    }


def outermost_invariant(loop: Loop, operands: list[Value]) -> Loop | None:
    """The outermost of a loop and its ancestors in which none of the operands is computed."""
    blocks = [each.block for each in operands if isinstance(each, Instruction)]
    found, outer = None, loop
    for _ in range(_FARTHEST_HOIST):
        if any(block in outer for block in blocks):
            break
        found = outer
        if outer.parent is None:
            break
        outer = outer.parent
    return found


def _merge_returns(function: Function) -> None:
    returns = function.find("ret")
    if len(returns) > 1:
        builder = Builder(function.add_block())
        results = [(each.operand(0), each.block) for each in returns if each.operands]
        builder.ret(builder.phi(function.return_type, results) if results else None)
        for leaving in returns:
            Builder(leaving).br(builder.block)
            leaving.erase()


def check_types(body: ReturningBody) -> None:
    layout = data_layout(body.function.module)
    checked: set[Type] = set()
    for instruction in body.instructions:
        for type in (instruction.type, *(each.type for each in instruction.operands)):
            if type.element_count and type not in checked:
                checked.add(type)
                if not layout.has_fixed_size(type):
                    raise refusal(instruction, "scalable vectors are not supported")
                if layout.store_size(type) > _LARGEST_VALUE or type.element_count > _LARGEST_VALUE:
                    raise refusal(
                        instruction, f"values over {_LARGEST_VALUE} bytes are not supported"
                    )


def _to_call(invoke: Instruction) -> Unwinding:
    branch = Instruction("br", [TRUE, *invoke.successors])
    return Unwinding(replace_invoke(invoke, branch), branch)


def _lower_handler(landing: Instruction) -> list[Unwinding]:
    """Turn a landing pad that leads to a return into an ordinary block."""
    handler, found = landing.block, []
    merged = Builder(landing).phi(landing.type)
    for source in handler.predecessors:
        invoke = source.terminator
        branch = Instruction("br", [TRUE, handler, invoke.successors[0]])
        call = replace_invoke(invoke, branch)
        threw, exception = (_placeholder(Builder(branch), type) for type in (I1, landing.type))
        branch.set_operand(0, threw)
        merged.add_incoming(exception, source)
        found.append(Unwinding(call, branch, (threw, exception), landing.copy()))
    landing.replace_with(merged)
    return found


def _placeholder(builder: Builder, type: Type) -> Instruction:
    module = builder.block.function.module
    name = overloaded_name(UNWINDING, [type])
    return builder.call(module.declare_function(name, FunctionType(type, ())))


def _hoist_integers(body: ReturningBody, forest: LoopForest) -> None:
    """Unoptimized code computes a loop's bound on every trip, which would hide the trip count."""
    for instruction in body.instructions:
        loop = forest.loop_of(instruction.block)
        if loop is not None and instruction.type.is_integer and is_speculatable(instruction):
            outer = outermost_invariant(loop, list(instruction.operands))
            if outer is not None and outer.preheader is not None and instruction.opcode != "freeze":
                instruction.insert_before(outer.preheader.terminator)
