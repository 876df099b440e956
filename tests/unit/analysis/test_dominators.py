import random

import pytest

import pyopt
from pyopt.analysis.dominators import dominator_tree


def reachable(entry, without):
    seen, pending = set(), [entry]
    while pending:
        block = pending.pop()
        if block is not without and block not in seen:
            seen.add(block)
            pending += block.successors
    return seen


@pytest.mark.parametrize("seed", range(150))
def test_dominance_matches_its_definition(seed):
    rng = random.Random(seed)
    count = rng.randint(2, 25)

    def target(index):
        return rng.choice([min(index + 1, count - 1), rng.randrange(1, count)])

    lines = [f"b{n}: br i1 %c, label %b{target(n)}, label %b{target(n)}" for n in range(count)]
    function = pyopt.parse("define void @f(i1 %c) {\n" + "\n".join(lines) + "\n}").functions[0]
    tree = dominator_tree(function)
    for first in function.blocks:
        avoiding = reachable(function.entry, first)
        assert {b for b in function.blocks if not tree.dominates(first, b)} == avoiding


def test_the_tree_is_kept_until_an_edge_changes():
    text = "define i1 @f(i1 %c) { br i1 %c, label %a, label %b  a: br label %b  b: ret i1 %c }"
    function = pyopt.parse(text).functions[0]
    entry, a, b = function.blocks
    tree = dominator_tree(function)
    function.arguments[0].replace_all_uses_with(pyopt.ir.TRUE)
    assert dominator_tree(function) is tree
    entry.terminator.replace_operand(b, a)
    assert dominator_tree(function).parent[b] is a


def test_a_long_chain_of_blocks_does_not_recurse():
    chain = "".join(
        f"b{n}:\n%v{n + 1} = add i8 %v{n}, 1\nbr label %b{n + 1}\n" for n in range(5000)
    )
    function = pyopt.parse(f"define i8 @f(i8 %v0) {{\n{chain}b5000:\nret i8 %v5000\n}}").functions[
        0
    ]
    assert dominator_tree(function).preorder == function.blocks[:]
