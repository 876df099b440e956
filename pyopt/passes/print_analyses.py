"""print<domtree> and print<loops>: show an analysis of each function, and change nothing.

entry:  br label %loop                  DominatorTree for function: f
loop:   br i1 %c, label %loop,    =>      [1] %entry
                  label %exit               [2] %loop
exit:   ret void                              [3] %exit
"""

from __future__ import annotations

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.natural_loops import loops
from pyopt.ir import Block, Function
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass

# Deeper levels are told by their numbers alone, or the text would grow as the square of the depth.
_DEEPEST_INDENT = 32


@function_pass("print<domtree>", optimization=False)
def print_domtree(function: Function) -> None:
    """Print the dominator tree."""
    tree, labels = dominator_tree(function), _labels(function)
    depths: dict[Block | None, int] = {None: 0}
    lines = [f"DominatorTree for function: {function.name}"]
    for block in tree.preorder:
        depth = depths[block] = depths[tree.parent[block]] + 1
        lines.append(f"{'  ' * min(depth, _DEEPEST_INDENT)}[{depth}] {labels[block]}")
    report.output("\n".join([*lines, f"Roots: {labels[function.entry]}"]))


@function_pass("print<loops>", optimization=False)
def print_loops(function: Function) -> None:
    """Print the natural loops and their blocks."""
    forest, labels = loops(function), _labels(function)
    successors = control_flow(function).successors
    heights = dict.fromkeys(forest.preorder, 1)
    for loop in reversed(forest.preorder):
        if loop.parent is not None:
            heights[loop.parent] = max(heights[loop.parent], heights[loop] + 1)
    lines = [f"Loop info for function '{function.name}':"]
    for loop in forest.preorder:
        is_whole, latches = heights[loop] <= _DEEPEST_INDENT, set(loop.latches)
        blocks = [
            labels[block]
            + "<header>" * (block is loop.header)
            + "<latch>" * (block in latches)
            + "<exiting>" * any(target not in loop for target in successors[block])
            for block in (loop.blocks if is_whole else loop.own_blocks)
        ]
        indent = "    " * min(loop.depth - 1, _DEEPEST_INDENT)
        rest = "" if is_whole else " and its inner loops"
        lines.append(f"{indent}Loop at depth {loop.depth} containing: {','.join(blocks)}{rest}")
    report.output("\n".join(lines))


def _labels(function: Function) -> dict[Block, str]:
    """`%name`, or `%3`, as the function would be printed now."""
    return {block: "%" + str(block).partition(":\n")[0] for block in function.blocks}
