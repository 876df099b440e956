import random

from graphs import function_of

import pyopt
from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.natural_loops import loops


def names(blocks):
    return [block.name for block in blocks]


def test_a_nest():
    forest = loops(function_of([[1], [2], [2, 3, 5], [1, 4], [], []]))
    outer, inner = forest.preorder
    assert forest.top_level == [outer] and outer.children == [inner] and inner.parent is outer
    assert (outer.depth, inner.depth) == (1, 2)
    assert names(outer.blocks) == ["b1", "b2", "b3"]
    assert names(outer.latches) == ["b3"]
    assert names(outer.exits) == ["b5", "b4"]
    assert names(outer.exiting) == ["b2", "b3"]
    assert outer.preheader.name == "b0"
    assert inner in outer and outer not in inner


def test_an_irreducible_cycle_is_no_loop():
    assert loops(function_of([[1, 2], [2], [1]])).preorder == []


def test_a_deep_nest():
    depth = 3000
    down = [[number + 1] for number in range(depth + 1)]
    up = [[depth - number, depth + number + 2] for number in range(depth)]
    assert loops(function_of([*down, *up, []])).preorder[-1].depth == depth


def test_random_graphs_against_the_definition():
    rng = random.Random(1)
    for _ in range(200):
        size = rng.randint(2, 10)
        edges = [[rng.randrange(1, size) for _ in range(rng.randint(1, 3))] for _ in range(size)]
        function = function_of(edges)
        flow, tree, expected = control_flow(function), dominator_tree(function), {}
        for latch in flow.reverse_postorder:
            for header in latch.successors:
                pending = [latch] if tree.dominates(header, latch) else []
                while pending:
                    block, body = pending.pop(), expected.setdefault(header, {header})
                    if block not in body and flow.is_reachable(block):
                        body.add(block)
                        pending += block.predecessors
        found = loops(function).preorder
        assert {loop.header: set(loop.blocks) for loop in found} == expected
        for loop in found:
            assert {block for block in function.blocks if block in loop} == expected[loop.header]


def test_instructions_are_in_the_loop_of_their_block():
    function = function_of([[1], [1, 2], []])
    forest = pyopt.loops(function)
    (loop,) = forest.preorder
    outside, inside = function.entry.terminator, loop.header.terminator
    assert (forest.loop_of(inside), forest.loop_of(outside)) == (loop, None)
    assert forest.loop_of(function.arguments[0]) is None
    assert inside in loop and outside not in loop and function.arguments[0] not in loop
    assert pyopt.control_flow(function).is_reachable(inside)
