"""Turning a call into an invoke, and an invoke into a call.

%r = invoke i32 @g() to label %next unwind label %pad    <==>    %r = call i32 @g()
                                                                 br label %next
"""

from __future__ import annotations

from pyopt.diagnostics import IRError
from pyopt.ir import Block, Builder, Instruction, intrinsics
from pyopt.transforms.cfg import drop_edge
from pyopt.transforms.local import replace_instruction
from pyopt.transforms.splitting import keep_allocas_in_entry, pad_of

# A call's weight is a count, where an invoke has one for each edge. A loop ID belongs on a
# terminator, and an invoke takes neither an accuracy nor the tags of a memory access.
_NOT_CARRIED_OVER = ("prof", "llvm.loop", "fpmath", "tbaa", "noalias.addrspace")


def change_to_call(invoke: Instruction) -> Instruction:
    """Replace an invoke that cannot unwind by a call and a branch. Returns the call."""
    if invoke.opcode != "invoke":
        raise IRError(f"{invoke!r} is not an invoke")
    normal, unwind = invoke.successors
    drop_edge(invoke.block, unwind)
    return replace_invoke(invoke, Instruction("br", [normal]))


def replace_invoke(invoke: Instruction, branch: Instruction) -> Instruction:
    """Replace an invoke by a call and `branch`, leaving phis alone. Returns the call."""
    operands = (*invoke.operands[:-3], invoke.callee)
    call = Instruction("call", operands, invoke.details._replace(destinations=0))
    builder = Builder(invoke)
    builder.insert(call)
    builder.insert(branch)
    if (loop_id := invoke.metadata.get("llvm.loop")) is not None:
        branch.metadata["llvm.loop"] = loop_id
    replace_instruction(invoke, call, *_NOT_CARRIED_OVER)
    return call


def change_to_invoke(call: Instruction, unwind: Block, name: str = "") -> Instruction:
    """Replace a call by an invoke that unwinds to `unwind`. Returns the invoke.

    What followed the call moves to a new block called `name`. The caller must give each phi of
    `unwind` a value for the invoke's block.
    """
    if call.opcode != "call" or call.tail == "musttail" or call.next is None:
        raise IRError(f"{call!r} cannot become an invoke")
    if call.intrinsic and "may unwind" not in intrinsics.describe(call.intrinsic).traits:
        raise IRError(f"the intrinsic '{call.intrinsic}' cannot be invoked")
    if pad_of(unwind) is None:
        raise IRError(f"{unwind!r} is not an exception pad")
    block = call.block
    rest = block.split_before(keep_allocas_in_entry(call.next), name)
    block.terminator.erase()
    details = call.details._replace(destinations=2, tail="", flags=frozenset())
    invoke = Instruction("invoke", (*call.operands[:-1], rest, unwind, call.callee), details)
    replace_instruction(call, invoke, *_NOT_CARRIED_OVER)
    return invoke
