"""The dataflow solver, and the analyses that can be checked with it or by their definitions."""

import operator
import random

import pytest
from graphs import function_of, random_edges, random_program

from pyopt import IRError, analysis
from pyopt.ir import Argument, Instruction


@pytest.mark.parametrize("seed", range(30))
def test_dominators_as_a_forward_problem(seed):
    function = function_of(random_edges(random.Random(seed)))
    result = analysis.solve_forward(
        function, lambda block, seen: seen | {block}, operator.and_, entry=frozenset()
    )
    tree = analysis.dominator_tree(function)
    assert result.after == {
        b: {a for a in tree.preorder if tree.dominates(a, b)} for b in tree.preorder
    }


def locals_among(values):
    return {each for each in values if isinstance(each, Argument | Instruction)}


@pytest.mark.parametrize("seed", range(15))
def test_liveness_as_a_backward_problem(seed):
    def transfer(block, live):
        for each in reversed(block.instructions):
            live = (live - {each}) | locals_among(each.operands if each.opcode != "phi" else ())
        return live

    def edge(source, target, live):
        return live | locals_among(phi.incoming_value(source) for phi in target.phis)

    function, nothing = random_program(random.Random(seed)).get_function("f"), frozenset()
    result = analysis.solve_backward(
        function, transfer, operator.or_, exit=nothing, initial=nothing, edge=edge
    )
    live = analysis.liveness(function)
    for block in result.before:
        assert set(live.live_in[block]) == result.before[block]
        assert set(live.live_out[block]) == result.after[block]
        last = block.terminator
        if last.previous is not None:
            assert set(live.live_after(last.previous)) == result.after[block] | locals_among(
                last.operands
            )


def test_a_problem_without_a_fixed_point_is_an_error():
    with pytest.raises(IRError, match="keeps changing"):
        analysis.solve_forward(function_of([[1], [1]]), lambda block, n: n + 1, max, entry=0)


@pytest.mark.parametrize("seed", range(30))
def test_control_dependence_matches_its_definition(seed):
    function = function_of(random_edges(random.Random(seed)))
    tree, found = analysis.post_dominator_tree(function), analysis.control_dependence(function)
    for branch in function.blocks:
        expected = {
            block
            for block in function.blocks
            if any(tree.post_dominates(block, each) for each in branch.successors)
            and (block is branch or not tree.post_dominates(block, branch))
        }
        assert set(found.dependents[branch]) == (
            expected if len(set(branch.successors)) > 1 else set()
        )


@pytest.mark.parametrize("seed", range(30))
def test_the_iterated_frontier_is_the_closure_of_the_frontiers(seed):
    rng = random.Random(seed)
    frontiers = analysis.dominance_frontiers(function_of(random_edges(rng)))
    start = [block for block in frontiers if rng.random() < 0.4]
    closure = [each for block in start for each in frontiers[block]]
    for block in closure:
        closure += set(frontiers[block]) - set(closure)
    assert set(analysis.iterated_dominance_frontier(start)) == set(closure)
