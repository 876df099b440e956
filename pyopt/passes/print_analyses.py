"""The print<...> passes: each shows an analysis of every function, and changes nothing.

entry:  br label %loop                  DominatorTree for function: f
loop:   br i1 %c, label %loop,    =>      [1] %entry
                  label %exit               [2] %loop
exit:   ret void                              [3] %exit

Those that `opt` has too print the lines of its output that tests usually check.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import pyopt.analysis as analysis
from pyopt.ir import Argument, Block, ConstantInt, Function, Instruction, Type, Value
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass

# Deeper levels are told by their numbers alone, or the text would grow as the square of the depth.
_DEEPEST_INDENT = 32
_MOD_REF_WORDS = {
    analysis.ModRef.NO_MOD_REF: "NoModRef",
    analysis.ModRef.REF: "Just Ref",
    analysis.ModRef.MOD: "Just Mod",
    analysis.ModRef.MOD_REF: "Both ModRef",
}


@function_pass("print<domtree>", optimization=False)
def print_domtree(function: Function) -> None:
    """Print the dominator tree."""
    tree = _tree_lines([function.entry], analysis.dominator_tree(function).children, 1)
    _print(
        f"DominatorTree for function: {function.name}", *tree, f"Roots: {_label(function.entry)}"
    )


@function_pass("print<postdomtree>", optimization=False)
def print_postdomtree(function: Function) -> None:
    """Print the post-dominator tree."""
    tree = analysis.post_dominator_tree(function)
    tops = [block for block, parent in tree.parent.items() if parent is None]
    _print(
        f"PostDominatorTree for function: {function.name}",
        "  [1]  <<exit node>>",
        *_tree_lines(tops, tree.children, 2),
        f"Roots:{_labels(tree.roots)}",
    )


@function_pass("print<domfrontier>", optimization=False)
def print_domfrontier(function: Function) -> None:
    """Print the dominance frontier of each block."""
    frontiers = analysis.dominance_frontiers(function).items()
    lines = (f"  DomFrontier for BB {_label(b)} is:\t{_labels(found)}" for b, found in frontiers)
    _print(f"DominanceFrontier for function: {function.name}", *lines)


@function_pass("print<control-dependence>", optimization=False)
def print_control_dependence(function: Function) -> None:
    """Print the blocks whose branches decide whether each block runs."""
    controllers = analysis.control_dependence(function).controllers.items()
    lines = (f"  {_label(block)} depends on:{_labels(found)}" for block, found in controllers)
    _print(f"Control dependence for function: {function.name}", *lines)


@function_pass("print<loops>", optimization=False)
def print_loops(function: Function) -> None:
    """Print the natural loops and their blocks."""
    forest = analysis.loops(function)
    heights: dict[analysis.Loop, int] = {}
    for loop in forest.postorder:
        heights[loop] = 1 + max((heights[child] for child in loop.children), default=0)
    lines = [f"Loop info for function '{function.name}':"]
    for loop in forest.preorder:
        is_whole, latches = heights[loop] <= _DEEPEST_INDENT, set(loop.latches)
        blocks = loop.blocks if is_whole else loop.own_blocks
        listed = ",".join(_with_roles(block, loop, latches) for block in blocks)
        indent = "    " * min(loop.depth - 1, _DEEPEST_INDENT)
        rest = "" if is_whole else " and its inner loops"
        lines.append(f"{indent}Loop at depth {loop.depth} containing: {listed}{rest}")
    _print(*lines)


@function_pass("print<scalar-evolution>", optimization=False)
def print_scalar_evolution(function: Function) -> None:
    """Print each loop's induction variables, and how often it takes its back edge."""
    loops = analysis.loops(function).postorder
    lines = [f"Classifying expressions for: @{function.name}"]
    for loop in loops:
        for phi, start, step, _ in analysis.induction_variables(loop):
            recurrence = f"{{{_label(start)},+,{_label(step)}}}<{_label(loop.header)}>"
            lines += [f"  {str(phi).strip()}", f"  -->  {recurrence}"]
    lines.append(f"Determining loop execution counts for: @{function.name}")
    lines += [f"Loop {_label(loop.header)}: {_back_edges(loop)}" for loop in loops]
    _print(*lines)


@function_pass("print<liveness>", optimization=False)
def print_liveness(function: Function) -> None:
    """Print the values that are live at the start and the end of each block."""
    live = analysis.liveness(function)
    lines = [f"Liveness for function: {function.name}"]
    for block in function.blocks:
        lines.append(f"  {_label(block)} live-in:{_labels(live.live_in[block])}")
        lines.append(f"  {_label(block)} live-out:{_labels(live.live_out[block])}")
    _print(*lines)


@function_pass("print<known-bits>", optimization=False)
def print_known_bits(function: Function) -> None:
    """Print the known bits and the range of each integer instruction."""
    lines = [f"Known bits for function: {function.name}"]
    for each in function.instructions:
        if each.type.scalar.is_integer:
            bits, (_, unsigned, signed) = analysis.known_bits(each), analysis.constant_range(each)
            lines.append(f"  {_label(each)}: {bits} U: {list(unsigned)} S: {list(signed)}")
    _print(*lines)


@function_pass("aa-eval", optimization=False)
def aa_eval(function: Function) -> None:
    """Print whether each two accessed pointers alias, and what each call may do to each."""
    aliases, calls = analysis.AliasAnalysis(function), function.find("call", "invoke", "callbr")
    places: dict[tuple[Value, Type], Instruction] = {}
    for access in function.find("load", "store"):
        type = access.type if access.opcode == "load" else access.operand(0).type
        places.setdefault((access.pointer, type), access)
    named = [
        (_label(pointer), f"{type}* {_label(pointer)}", at)
        for (pointer, type), at in places.items()
    ]
    lines = [f"Function: {function.name}: {len(places)} pointers, {len(calls)} call sites"]
    for (_, one, first), (_, other, second) in combinations(
        sorted(named, key=lambda each: each[0]), 2
    ):
        lines.append(f"  {aliases.alias(first, second).value}:\t{one}, {other}")
    for call in calls:
        for _, name, access in named:
            answer = _MOD_REF_WORDS[aliases.mod_ref(call, access)]
            lines.append(f"  {answer}:  Ptr: {name}\t<->  {str(call).strip()}")
    _print(*lines)


def _tree_lines(
    tops: list[Block], children: Mapping[Block, list[Block]], depth: int
) -> Iterator[str]:
    stack = [(block, depth) for block in reversed(tops)]
    while stack:
        block, depth = stack.pop()
        yield f"{'  ' * min(depth, _DEEPEST_INDENT)}[{depth}] {_label(block)}"
        stack += [(child, depth + 1) for child in reversed(children[block])]


def _with_roles(block: Block, loop: analysis.Loop, latches: set[Block]) -> str:
    text = _label(block)
    if block is loop.header:
        text += "<header>"
    if block in latches:
        text += "<latch>"
    if any(target not in loop for target in block.successors):
        text += "<exiting>"
    return text


def _back_edges(loop: analysis.Loop) -> str:
    count = analysis.trip_count(loop)
    if count is None:
        return "Unpredictable backedge-taken count."
    variable = count.variable
    if count.constant is not None:
        return f"backedge-taken count is {ConstantInt(variable.step.type, count.constant - 1)}"
    tested = f"{_label(variable.phi)} + {count.ahead}" if count.ahead else _label(variable.phi)
    return f"backedge is taken while {tested} {count.predicate} {_label(count.bound)}"


def _label(value: Value) -> str:
    """A value as an operand without its type, as the function would be printed now."""
    if isinstance(value, Block):
        return "%" + str(value).partition(":\n")[0]
    if isinstance(value, Instruction):
        return str(value).strip().partition(" = ")[0]
    if value.name and not isinstance(value, Argument):
        return f"@{value.name}"
    return str(value).removeprefix(f"{value.type} ")


def _labels(values: Iterable[Value]) -> str:
    return "".join(f" {_label(each)}" for each in values)


def _print(*lines: str) -> None:
    report.output("\n".join(lines))
