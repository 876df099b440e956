"""Block merging and jump threading: removes blocks that only continue another, or only jump."""

from __future__ import annotations

from pyopt.ir import Block, ConstantInt, Instruction, Poison, Value, intrinsics
from pyopt.pass_api import report
from pyopt.passes.simplifycfg.graph import Graph
from pyopt.transforms.cfg import decided_target, drop_edge
from pyopt.transforms.splitting import merge_blocks

_REDIRECTABLE = ("br", "switch", "invoke")
_STARTS_BLOCK = intrinsics.having("starts block")


def fold_lone_phis(graph: Graph, block: Block) -> None:
    """Replace the phis of a block that has one predecessor by their inputs."""
    sources, first = graph.sources[block], block.instructions.first
    if (
        first is not None
        and first.opcode.leads_block
        and len(sources) == 1
        and block not in sources
    ):
        for phi in block.phis:
            value = phi.operand(0)
            phi.replace_with(Poison(phi.type) if value is phi else value)


def absorb_successor(graph: Graph, block: Block, successor: Block) -> bool:
    """Merge into `block` the one that it jumps to, if nothing else goes there."""
    if successor is block or len(graph.sources[successor]) != 1 or successor.has_address_taken:
        return False
    for instruction in successor.instructions[:]:
        if instruction.opcode.is_call and instruction.intrinsic in _STARTS_BLOCK:
            return False
    merge_blocks(block, successor)
    graph.merge(block, successor)
    report.count("blocks merged")
    return True


def bypass_empty(graph: Graph, block: Block, target: Block) -> None:
    """Send the predecessors of a block that holds only phis and a jump straight on to `target`."""
    if block is graph.entry or block in graph.headers:
        return
    jump = block.terminator
    if jump.previous is not None and jump.previous.opcode != "phi":
        return
    if target is block or "llvm.loop" in jump.metadata or block.has_address_taken:
        return
    sources = graph.sources[block]
    # Loop passes need a loop's single preheader and single latch, so those stay.
    if target in graph.headers and len(sources) > 1:
        return
    for phi in block.phis:
        if not _is_only_handed_on(phi, target):
            return
    if all(_may_redirect(graph, source, block, target) for source in sources):
        for source in list(sources):
            _redirect(graph, source, block, target)
        _erase_bypassed(graph, block)
        report.count("empty blocks bypassed")


def _is_only_handed_on(phi: Instruction, target: Block) -> bool:
    """Whether the only uses of a phi are on the edge from its block to `target`."""
    for user in phi.instruction_users:
        if user.opcode != "phi" or user.parent is not target:
            return False
        if user.incoming_value(phi.block) is not phi:
            return False
        if not phi.has_one_use and user.operands.count(phi) > 1:
            return False
    return True


def thread_known_conditions(graph: Graph, block: Block) -> None:
    """Where a block only branches on a phi, a predecessor that hands it a constant skips it."""
    phi, branch = block.instructions.first, block.instructions.last
    if phi is None or phi.opcode != "phi" or branch is None or phi.next is not branch:
        return
    if branch.opcode != "br" or branch.operand(0) is not phi or not phi.has_one_use:
        return
    if block in graph.headers or "llvm.loop" in branch.metadata or block.has_address_taken:
        return
    # Threads that part before this block must still meet in it.
    if "convergent" in graph.function.attributes:
        return
    for source, value in {source: value for value, source in phi.incoming}.items():
        target = decided_target(branch, value) if isinstance(value, ConstantInt) else None
        if target is None or target is block or target in graph.headers:
            continue
        if _may_redirect(graph, source, block, target):
            _redirect(graph, source, block, target)
            report.count("branches threaded")
    graph.erase_orphans([block])


def _handed(phi: Instruction, source: Block, block: Block) -> Value:
    """What a phi receives when control comes from `source` by way of `block`."""
    value = phi.incoming_value(block)
    is_local = isinstance(value, Instruction) and value.parent is block
    return value.incoming_value(source) if isinstance(value, Instruction) and is_local else value


def _may_redirect(graph: Graph, source: Block, block: Block, target: Block) -> bool:
    """Whether `source` can go to `target` in place of `block`, without a conflict in a phi."""
    terminator = source.terminator
    if terminator.opcode not in _REDIRECTABLE:
        return False
    # The promises that the source makes about its loop would come to cover this one.
    if target in graph.headers and "llvm.loop" in terminator.metadata:
        return False
    if source not in graph.sources[target]:
        return True
    return all(phi.incoming_value(source) is _handed(phi, source, block) for phi in target.phis)


def _redirect(graph: Graph, source: Block, block: Block, target: Block) -> None:
    count = graph.sources[block][source]
    for phi in target.phis:
        value = _handed(phi, source, block)
        for _ in range(count):
            phi.add_incoming(value, source)
    for _ in range(count):
        drop_edge(source, block)
    source.terminator.replace_operand(block, target)
    graph.unlink(source, [block] * count)
    graph.link(source, [target] * count)


def _erase_bypassed(graph: Graph, block: Block) -> None:
    for target in block.successors:
        drop_edge(block, target)
        graph.unlink(block, [target])
    block.erase()
