"""The maintained dominator tree and loops must equal those computed afresh, after any edit."""

import random

import pytest
from graphs import flow_facts, function_of, random_edges

import pyopt
from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.natural_loops import LoopForest
from pyopt.analysis.tracking import tracker
from pyopt.ir import I32, Builder, ConstantInt


def set_successors(block, targets):
    if block.is_terminated:
        block.terminator.erase()
    if not targets:
        Builder(block).ret()
        return
    cases = [(ConstantInt(I32, index), each) for index, each in enumerate(targets[1:])]
    Builder(block).switch(block.function.arguments[0], targets[0], cases)


def insert_region(function, rng):
    """Send some edges of one block through a few new blocks, wired at random."""
    source = rng.choice(function.blocks)
    new = [function.add_block() for _ in range(rng.randint(1, 3))]
    old = source.successors
    for block in new:
        set_successors(block, [rng.choice(old + new) for _ in range(rng.randint(0, 3))])
    set_successors(source, [new[0], *(each for each in old if rng.random() < 0.7)])


def join_edges(function, rng):
    target = rng.choice(function.blocks[1:])
    sources = [each for each in target.predecessors if rng.random() < 0.7]
    middle = function.add_block()
    for source in sources:
        source.terminator.replace_operand(target, middle)
    set_successors(middle, [target])


def split(function, rng):
    block = rng.choice(function.blocks)
    block.split_before(block.terminator)


def add_edge(function, rng):
    source, target = rng.choice(function.blocks), rng.choice(function.blocks[1:])
    if rng.random() < 0.5:
        target, final = function.add_block(), target
        set_successors(target, [final])
    set_successors(source, [*source.successors, target])


def remove_edge(function, rng):
    source = rng.choice(function.blocks)
    set_successors(source, source.successors[1:])
    if not source.is_used and source is not function.entry and len(function.blocks) > 2:
        source.erase()


def check_random_edits(seed):
    """Returns how many of the batches of edits were followed without starting over."""
    rng, followed = random.Random(seed), 0
    function = function_of(random_edges(rng))
    tree, forest = pyopt.dominator_tree(function), pyopt.loops(function)
    for _ in range(6):
        before = tracker(function).loops
        for _ in range(rng.choice([1, 1, 2, 3])):
            edit = rng.choice([insert_region, join_edges, split, add_edge] * 2 + [remove_edge])
            edit(function, rng)
        fresh = flow_facts(DominatorTree(function), LoopForest(function), function)
        assert flow_facts(tree, forest, function) == fresh, seed
        if tracker(function).loops is before:
            followed += 1
    return followed


def test_random_edits():
    assert sum(map(check_random_edits, range(200))) > 500


def test_a_loop_takes_in_the_half_of_a_split_block():
    function = function_of([[1], [1, 2], []])
    forest, header = pyopt.loops(function), function.blocks[1]
    (loop,) = forest.preorder
    blocks, parents = loop.blocks, pyopt.dominator_tree(function).parent
    tail = header.split_before(header.terminator)
    assert forest.loop_of(tail) is loop
    assert (loop.blocks, loop.latches) == ([header, tail], [tail])
    assert blocks == [header]
    assert tail not in parents


def test_a_loop_that_is_cut_off_stays_as_it_was():
    function = function_of([[1], [2], [1, 3], []])
    entry, header, latch, end = function.blocks
    (loop,) = pyopt.loops(function).preorder
    entry.terminator.replace_operand(header, end)
    assert pyopt.loops(function).preorder == []
    assert (loop.blocks, loop.exits) == ([header, latch], [end])


def test_a_new_entry_block():
    function = function_of([[1], []])
    tree, old = pyopt.dominator_tree(function), function.entry
    assert tree.immediate_dominator(old) is None
    Builder(function.add_block(before=old)).br(old)
    assert tree.immediate_dominator(old) is function.entry


@pytest.mark.parametrize("seed", range(20))
def test_nearest_common_dominator(seed):
    function = function_of(random_edges(random.Random(seed)))
    for tree in (DominatorTree(function), pyopt.dominator_tree(function)):
        for a in tree.preorder:
            for b in tree.preorder:
                common = [c for c in tree.preorder if tree.dominates(c, a) and tree.dominates(c, b)]
                assert tree.nearest_common_dominator(a, b) is common[-1]
