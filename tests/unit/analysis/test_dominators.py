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


INSTRUCTIONS = """
declare i32 @g()
define i32 @f(i32 %a) personality ptr @g {
entry:
  %first = add i32 %a, 1
  %second = add i32 %a, 2
  %call = invoke i32 @g() to label %loop unwind label %pad
loop:
  %phi = phi i32 [ %call, %entry ], [ %next, %loop ]
  %next = add i32 %phi, 1
  br label %loop
pad:
  %caught = landingpad i32 cleanup
  ret i32 0
nowhere:
  %dead = add i32 %a, 3
  ret i32 0
}"""


@pytest.mark.parametrize(
    ("first", "dominated"),
    [
        ("a", "entry first second call loop phi next pad caught nowhere dead"),
        ("first", "second call loop phi next pad caught nowhere dead"),
        ("call", "loop phi next nowhere dead"),
        ("loop", "loop phi next nowhere dead"),
        ("phi", "next nowhere dead"),
        ("next", "nowhere dead"),
        ("dead", "nowhere dead"),
    ],
)
def test_dominance_between_instructions_is_that_of_llvm(first, dominated):
    function = pyopt.parse(INSTRUCTIONS).get_function("f")
    places = {v.name: v for b in function.blocks for v in (b, *b.instructions) if v.name}
    value, tree = places.get(first, function.arguments[0]), pyopt.dominator_tree(function)
    assert [name for name, at in places.items() if tree.dominates(value, at)] == dominated.split()


def test_dominance_of_something_that_has_no_place_is_refused():
    function = pyopt.parse(INSTRUCTIONS).get_function("f")
    with pytest.raises(pyopt.IRError, match="expected a block or an instruction"):
        pyopt.dominator_tree(function).dominates(function.entry, function)
