"""simplifycfg: make the control-flow graph smaller.

    entry:
      br i1 %c, label %then, label %join
    then:                                               entry:
      br label %join                            ==>       %x = select i1 %c, i32 1, i32 2
    join:                                                 ret i32 %x
      %x = phi i32 [ 1, %then ], [ 2, %entry ]
      ret i32 %x

Blocks are merged going forwards and bypassed going backwards. In those directions no instruction
or edge is moved twice in a sweep, so a sweep is linear.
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
from pyopt.passes.simplifycfg.terminators import end_blocks_at_noreturn, simplify_terminator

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
        # Cycles that nothing enters any more are only found by a new search.
        graph = Graph(function)


def _sweep_forwards(graph: Graph, selects: bool) -> None:
    for block in reversed(graph.postorder):
        if block.parent is not None:
            fold_lone_phis(graph, block)
        while block.parent is not None:
            if (target := _simplified_jump(graph, block)) is not None:
                if not absorb_successor(graph, block, target):
                    break
            elif block.parent is None or not selects or not branch_to_selects(graph, block):
                break


def _sweep_backwards(graph: Graph) -> None:
    for block in graph.postorder:
        if block.parent is None:
            continue
        if (target := _simplified_jump(graph, block)) is not None:
            bypass_empty(graph, block, target)
        elif block.parent is not None:
            thread_known_conditions(graph, block)


def _simplified_jump(graph: Graph, block: Block) -> Block | None:
    """Where a block jumps to, if it does so once its terminator is simplified. It may be erased."""
    target = jump_target(block)
    if target is None and simplify_terminator(graph, block):
        return jump_target(block)
    return target
