"""Takes a value out of SSA form, and passes it through a stack slot instead.

    %x = add i32 %a, 1                    %x = add i32 %a, 1
    br label %next              ==>       store i32 %x, ptr %x.slot
    next:                                 br label %next
    ret i32 %x                            next:
                                          %x.reload = load i32, ptr %x.slot

Control flow can then be rearranged without regard to dominance, and `mem2reg` undoes it.
"""

from __future__ import annotations

from pyopt.ir import Block, Builder, Instruction
from pyopt.transforms.refusal import refuse
from pyopt.transforms.splitting import split_edge
from pyopt.transforms.ssa import why_not_in_phi


def why_not_demote(value: Instruction) -> str | None:
    """Why an instruction's result cannot go through memory."""
    if not value.type.is_sized:
        return "its type cannot be stored"
    if value.opcode == "callbr":
        return "it is a 'callbr'"
    if value.tail == "musttail" or value.intrinsic == "llvm.experimental.deoptimize":
        return "it must be followed by its 'ret'"
    if any(user.opcode.is_pad for user in value.instruction_users):
        return "an exception pad uses it"
    phis = [each for each in (value, *value.instruction_users) if each.opcode == "phi"]
    for block in (each for phi in phis for each in (phi.block, *phi.block.predecessors)):
        if block.terminator.opcode in ("catchswitch", "callbr"):
            return f"{block.label} ends in a '{block.terminator.opcode}'"
    return why_not_in_phi(value)


def demote_to_stack(value: Instruction) -> Instruction:
    """Store a value where it is defined, and load it for each use. Gives the new alloca.

    A phi is replaced: each predecessor stores its value, and one load takes the phi's place.
    """
    refuse("demote", value, why_not_demote(value))
    top = Builder(value.function.entry.instructions[0])
    top.debug_loc = None
    slot = top.alloca(value.type, name=value.name and f"{value.name}.slot")
    if value.opcode == "phi":
        _demote_phi(value, slot)
    else:
        _demote_result(value, slot)
    return slot


def _demote_phi(phi: Instruction, slot: Instruction) -> None:
    for source in phi.block.predecessors:
        incoming = phi.incoming_value(source)
        if incoming is source.terminator:
            source = split_edge(source, phi.block)
        Builder(source.terminator).store(incoming, slot)
    name, phi.name = phi.name, ""
    phi.replace_with(_at_start_of(phi.block).load(phi.type, slot, name))


def _demote_result(value: Instruction, slot: Instruction) -> None:
    if value.opcode == "invoke":
        after = _at_start_of(split_edge(value.block, value.successors[0]))
    else:
        assert value.next is not None
        after = Builder(value.next)
    users, name = value.instruction_users, value.name and f"{value.name}.reload"
    after.store(value, slot)
    for user in users:
        if user.opcode != "phi":
            user.replace_operand(value, Builder(user).load(value.type, slot, name))
            continue
        sources = dict.fromkeys(source for each, source in user.incoming if each is value)
        loads = {each: Builder(each.terminator).load(value.type, slot, name) for each in sources}
        user.incoming = [(loads.get(source, each), source) for each, source in user.incoming]


def _at_start_of(block: Block) -> Builder:
    return Builder(block.first_insertion_point or block.terminator)
