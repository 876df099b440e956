"""duplicate-blocks: puts two copies of a block under a branch, and repairs SSA form.

                                        br i1 %odd, label %body, label %body.copy
    %y = mul i32 %x, 3                body:       %y = mul i32 %x, 3
    ret i32 %y               ==>      body.copy:  %y.copy = mul i32 %x, 3
                                      rest:       %y1 = phi i32 [ %y, %body ], [ %y.copy, ... ]
                                                  ret i32 %y1

Obfuscators do this. Both copies do the same, so any condition will do.
"""

from pyopt import Builder, analysis, function_pass, report, transforms
from pyopt.ir import I1, Poison


@function_pass("duplicate-blocks")
def duplicate_blocks(function):
    """Make each block choose between two copies of its instructions."""
    for block in function.blocks:
        first, last = block.first_insertion_point, block.terminator
        while first is not None and analysis.is_static_alloca(first):
            first = first.next
        if first is None or first is last:
            continue
        if reason := transforms.why_not_split_block(first) or transforms.why_not_split_block(last):
            report.remark(f"the block is not duplicated: {reason}", block, "missed")
            continue
        rest = transforms.split_block(last, "rest")
        body = transforms.split_block(first, "body")
        if reason := transforms.why_not_clone_blocks([body]):
            report.remark(f"the block is not duplicated: {reason}", block, "missed")
            transforms.merge_block_into_predecessor(body)
            transforms.merge_block_into_predecessor(rest)
            continue
        copies = transforms.clone_blocks([body])
        build = Builder(block.terminator)
        build.cond_br(any_condition(build, block), body, copies[body])
        block.terminator.erase()
        for inst in body.instructions:
            transforms.repair_ssa(inst, copies[inst])
        report.count("blocks duplicated")


def any_condition(build, block):
    """The lowest bit of some integer at hand. It is frozen, since poison may not be branched on."""
    integers = [each for each in (*block.phis, *block.function.arguments) if each.type.is_integer]
    return build.freeze(build.zext_or_trunc(integers[0], I1) if integers else Poison(I1), "odd")
