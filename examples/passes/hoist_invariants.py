"""hoist-invariants: moves invariant arithmetic and loads out of loops.

entry:                                      entry:
  br label %loop                              %n = load i32, ptr @size
loop:                                         %last = sub i32 %n, 1
  %n = load i32, ptr @size          ==>       br label %loop
  %last = sub i32 %n, 1                     loop:
  ...                                         ...
"""

from pyopt import analysis, loop_pass, report, transforms


@loop_pass("hoist-invariants")
def hoist_invariants(loop):
    """Move what is the same on every trip of a loop to its preheader."""
    aliases = analysis.AliasAnalysis(loop.function)
    writers = [inst for inst in loop.instructions if analysis.may_write_memory(inst)]
    end_of_preheader = loop.preheader.terminator
    # Operands come before their users, so a whole expression moves in one sweep.
    for inst in loop.instructions:
        if not all(loop.is_invariant(operand) for operand in inst.operands):
            continue
        if inst.opcode == "load":
            if any(aliases.mod_ref(writer, inst).writes for writer in writers):
                report.remark("the loop may change what this loads", inst, "missed")
                continue
            may_move = is_movable_load(inst, loop)
        else:
            may_move = analysis.is_speculatable(inst)
        if may_move:
            transforms.drop_conditional_metadata(inst)
            inst.insert_before(end_of_preheader)
            report.count("instructions hoisted")


def is_movable_load(load, loop):
    """A load may run early if it cannot trap, or if it would have run anyway."""
    if load.flags or analysis.why_not_movable(load):
        return False
    return analysis.is_safe_to_load(load) or analysis.is_guaranteed_to_execute(load, loop)
