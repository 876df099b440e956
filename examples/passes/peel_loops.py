"""peel-loops: peels the first trip of innermost loops.

preheader -> header -> ... -> latch        preheader -> header.peel -> ... -> latch.peel
               ^                |    ==>                                         |
               +----------------+                       header <-> latch  <------+
"""

from pyopt import loop_pass, report, transforms


@loop_pass("peel-loops")
def peel_loops(loop, *, max_size: int = 200):
    """Put a copy of each innermost loop's body before it, to run the first trip."""
    if loop.children or len(loop.instructions) > max_size:
        return
    blocks, instructions = loop.blocks, loop.instructions
    if reason := transforms.why_not_clone_blocks(blocks):
        report.remark(f"the loop is not peeled: {reason}", loop.header, "missed")
        return
    preheader, header, latch = loop.preheader, loop.header, loop.latch
    copies = transforms.clone_blocks(blocks, ".peel")

    # The copy starts with the values that the loop started with.
    at_entry = transforms.incoming_values(header, preheader)
    transforms.redirect_edge(preheader, header, copies[header], at_entry)
    # Instead of going round again, it hands its results to the loop.
    after_one_trip = transforms.incoming_values(copies[header], copies[latch])
    transforms.redirect_edge(copies[latch], copies[header], header, after_one_trip)
    copies[latch].terminator.metadata.pop("llvm.loop", None)

    # Code after the loop may now get a value from the copy as well.
    for inst in instructions:
        transforms.repair_ssa(inst, copies[inst])
    report.count("loops peeled")
