"""simplifycfg: make the control-flow graph smaller.

    entry:
      br i1 %c, label %then, label %join
    then:                                               entry:
      br label %join                            ==>       %x = select i1 %c, i32 1, i32 2
    join:                                                 ret i32 %x
      %x = phi i32 [ 1, %then ], [ 2, %entry ]
      ret i32 %x

Each round sweeps over the blocks twice. The first sweep goes in reverse post-order and merges
blocks, and the second goes the other way and bypasses them. In those directions no instruction or
edge is moved twice, so a round takes linear time. Rounds repeat until one changes nothing.
"""

from __future__ import annotations

from pyopt.ir import Block, Function
from pyopt.pass_api.definition import function_pass
from pyopt.passes.simplifycfg.blocks import (
    absorb_successor,
    bypass_empty,
    fold_lone_phis,
    thread_known_conditions,
)
from pyopt.passes.simplifycfg.graph import Graph, jump_target
from pyopt.passes.simplifycfg.selects import branch_to_selects
from pyopt.passes.simplifycfg.terminators import (
    SIMPLIFIED_TERMINATORS,
    end_blocks_at_noreturn,
    simplify_terminator,
)

_MOST_ROUNDS = 8


@function_pass("simplifycfg")
def simplifycfg(function: Function, *, selects: bool = True) -> None:
    """Erase unreachable blocks, fold constant branches, and merge and bypass blocks.

    With `no-selects`, short branches are not turned into selects.
    """
    if function.is_declaration:
        return
    end_blocks_at_noreturn(function)
    if len(function.blocks) == 1:
        return
    graph = Graph(function)
    for _ in range(_MOST_ROUNDS):
        revision = function.revision
        _sweep_forwards(graph, selects)
        _sweep_backwards(graph)
        if function.revision == revision or len(function.blocks) == 1:
            break
        # A loop that nothing enters any more still has a predecessor, so it takes a new search.
        graph = Graph(function)


def _sweep_forwards(graph: Graph, selects: bool) -> None:
    """Simplify each block's terminator, and merge into the block whatever only it leads to."""
    for block in reversed(graph.postorder):
        if block.parent is not None and len(graph.sources[block]) == 1:
            fold_lone_phis(graph, block)
        while block.parent is not None:
            if (target := _simplified_jump(graph, block)) is not None:
                if len(graph.sources[target]) > 1 or not absorb_successor(graph, block, target):
                    break
            elif block.parent is None or not selects or not branch_to_selects(graph, block):
                break


def _sweep_backwards(graph: Graph) -> None:
    """Send predecessors past each block that does nothing for them."""
    for block in graph.postorder:
        if block.parent is None:
            continue
        target = _simplified_jump(graph, block)
        first = block.instructions.first
        if first is None or not (first.opcode.leads_block or first.opcode.is_terminator):
            continue
        if target is not None:
            bypass_empty(graph, block, target)
        else:
            thread_known_conditions(graph, block)


def _simplified_jump(graph: Graph, block: Block) -> Block | None:
    """Where a block jumps to, if it does so once its terminator is simplified. It may be erased."""
    terminator = block.instructions.last
    if terminator is None or terminator.opcode not in SIMPLIFIED_TERMINATORS:
        return None
    successors = terminator.successors
    if len(successors) == 1 and terminator.opcode == "br":
        return successors[0]
    return jump_target(block) if simplify_terminator(graph, terminator, successors) else None
