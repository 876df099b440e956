"""The utilities and the example passes on random control flow.

LLVM must accept the result, it must compute what it did before, and the maintained dominators and
loops must equal new ones.
"""

import random
from ctypes import c_int32

import pytest
import support
from graphs import flow_facts, random_program

import pyopt
from pyopt import Builder, analysis, transforms
from pyopt.analysis.tracking import tracker
from pyopt.ir import I1, I32, constant


def results(module):
    run = support.jit(str(module), "f", c_int32, c_int32)
    return [run(x) for x in range(-8, 16)]


def any_place(function, rng):
    return rng.choice([each for each in function.instructions if each.opcode != "phi"])


def any_condition(place):
    return Builder(place).trunc(place.function.arguments[0], I1)


def split_block(function, rng):
    transforms.split_block(any_place(function, rng))


def split_predecessors(function, rng):
    block = rng.choice([each for each in function.blocks if each.predecessors])
    # Joining a back edge with an edge from outside would give the loop another header.
    tree, first = analysis.dominator_tree(function), rng.choice(block.predecessors)
    alike = [
        each
        for each in block.predecessors
        if tree.is_reachable(each) and tree.dominates(block, each) == tree.dominates(block, first)
    ]
    transforms.split_predecessors(block, [first, *(each for each in alike if rng.random() < 0.5)])


def split_critical_edges(function, rng):
    transforms.split_critical_edges(function)
    for block in function.blocks:
        targets = set(block.successors)
        assert len(targets) < 2 or all(len(each.predecessors) == 1 for each in targets)


def insert_conditions(function, rng):
    place = any_place(function, rng)
    insert = rng.choice([transforms.insert_if_then, transforms.insert_if_then_else])
    if place.opcode != "alloca":
        insert(any_condition(place), place)


def insert_loop(function, rng):
    transforms.insert_counted_loop(constant(I32, rng.randrange(3)), any_place(function, rng))


def simplify_loops(function, rng):
    for loop in analysis.loops(function).postorder:
        transforms.simplify_loop(loop)
        assert loop.preheader.successors == [loop.header]
        assert loop.latch.successors.count(loop.header) == 1
        assert all(source in loop for exit in loop.exits for source in exit.predecessors)


def close_loops(function, rng):
    forest = analysis.loops(function)
    for loop in forest.top_level:
        transforms.form_lcssa(loop)
    for loop in forest.preorder:
        assert transforms.form_lcssa(loop) == []
        for value in loop.instructions:
            for user in value.instruction_users:
                pairs = user.incoming if user.opcode == "phi" else [(value, user.block)]
                assert all(block in loop for each, block in pairs if each is value)


def demote_values(function, rng):
    for each in list(function.instructions):
        if rng.random() < 0.3 and transforms.why_not_demote(each) is None:
            transforms.demote_to_stack(each)


def example(name):
    def run(function, rng):
        pyopt.load_plugin(support.ROOT / "examples/passes" / f"{name.replace('-', '_')}.py")
        pyopt.run_passes(function, name)

    return run


EDITS = [
    *(split_block, split_predecessors, split_critical_edges, insert_conditions, insert_loop),
    *(simplify_loops, close_loops, demote_values),
    *map(example, ("peel-loops", "hoist-invariants", "duplicate-blocks", "check-bounds")),
]


@pytest.mark.parametrize("seed", range(40))
def test_edits_keep_the_program_and_its_analyses(seed):
    rng = random.Random(seed)
    module = random_program(rng)
    function, expected = module.get_function("f"), results(module)
    maintained = tracker(function).loops
    for edit in rng.sample(EDITS, 4):
        edit(function, rng)
        pyopt.verify_module(module)
        assert tracker(function).loops is maintained, "the analyses had to start over"
    fresh = analysis.DominatorTree(function), analysis.LoopForest(function)
    kept = analysis.dominator_tree(function), analysis.loops(function)
    assert flow_facts(*kept, function) == flow_facts(*fresh, function)
    assert results(module) == expected


@pytest.mark.parametrize("seed", range(10))
def test_blocks_can_be_merged_again(seed):
    rng = random.Random(seed)
    module = random_program(rng)
    function, before = module.get_function("f"), str(module)
    for tail in [transforms.split_block(block.terminator) for block in function.blocks]:
        transforms.merge_block_into_predecessor(tail)
    assert str(module) == before


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_counted_loop_runs_that_often(count):
    module = pyopt.parse(
        "@sum = global i32 0\ndefine i32 @f(i32 %n) {\n%r = load i32, ptr @sum\nret i32 %r\n}"
    )
    function, total = module.get_function("f"), module.get_global("sum")
    body, index = transforms.insert_counted_loop(function.arguments[0], function.find("load")[0])
    body.store(body.add(body.load(I32, total), body.add(index, 10)), total)
    assert support.jit(module, "f", c_int32, c_int32)(count) == sum(range(10, 10 + count))
