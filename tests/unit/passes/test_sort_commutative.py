import ctypes
import random
from collections import deque
from functools import cmp_to_key

import pytest
import support

import pyopt
from pyopt.ir import Argument, Instruction
from pyopt.passes.sort_commutative import keys
from pyopt.passes.sort_commutative.key_index import KeyIndex, KeyNode


def literal_key(value):
    labels, queue = [], deque([value])
    while queue:
        value = queue.popleft()
        if isinstance(value, Instruction):
            labels.append((1, value.opcode, len(value.operands)))
            queue += value.operands
        else:
            labels.append((0 if isinstance(value, Argument) else 2, "", 0))
    return labels


def random_function(rng):
    pool, lines = ["%a", "%b", "3"], []
    for index in range(rng.randint(5, 16)):
        opcode = rng.choice(["add", "add", "mul", "sub", "freeze"])
        operands = rng.choices(pool[-6:], k=1 if opcode == "freeze" else 2)
        lines.append(f"%v{index} = {opcode} i32 {', '.join(operands)}")
        pool.append(f"%v{index}")
    return "\n".join(["define i32 @f(i32 %a, i32 %b) {", *lines, f"ret i32 {pool[-1]}", "}"])


@pytest.mark.parametrize("peek", [1, 24])
@pytest.mark.parametrize("seed", range(25))
def test_order_is_that_of_the_literal_keys(seed, peek, monkeypatch):
    monkeypatch.setattr(keys, "_PEEK", peek)
    text = random_function(random.Random(seed))
    expected = pyopt.parse(text)
    for instruction in expected.functions[0].find("add", "mul"):
        left, right = map(literal_key, instruction.operands)
        if left > right:
            instruction.swap_operands()
    once = support.optimize(text, "sort-commutative")
    assert once == str(expected) == support.optimize(once, "sort-commutative")


@pytest.mark.parametrize("seed", range(3))
def test_results_stay_the_same(seed):
    text = random_function(random.Random(seed))
    versions = [text, support.optimize(text, "sort-commutative<ties=position>")]
    assert len({support.jit(each, "f", *[ctypes.c_int] * 3)(1234, -77) for each in versions}) == 1


def test_the_index_stays_right_through_rebalancing():
    rng, nodes = random.Random(0), [KeyNode((2, "", 0), ()), KeyNode((0, "", 0), ())]
    spelt = {nodes[0]: "z", nodes[1]: "a"}
    chains = nodes.copy()
    while len(nodes) < 600:
        which = rng.randrange(2)
        name = "n" if rng.random() < 0.02 else "m"
        nodes.append(KeyNode((1, name, 1), (chains[which],)))
        spelt[nodes[-1]], chains[which] = name + spelt[chains[which]], nodes[-1]
    rng.shuffle(nodes)
    ordered = sorted(nodes, key=cmp_to_key(KeyIndex().compare))
    assert [spelt[node] for node in ordered] == sorted(spelt.values())


def test_keys_that_double_at_each_level():
    lines = ["%x0 = sub i32 %a, %a", "%y0 = add i32 %a, %a"]
    for n in range(1200):
        lines += [f"%{v}{n + 1} = mul i32 %{v}{n}, %{v}{n}" for v in "xy"]
    lines.append("%r = xor i32 %x1200, %y1200")
    text = "\n".join(["define i32 @f(i32 %a) {", *lines, "ret i32 %r }"])
    assert "xor i32 %y1200, %x1200" in support.optimize(text, "sort-commutative")


CPP = """
#include <cstdio>
#include <stdexcept>
#include <vector>
int main(int argc, char **) {
  std::vector<double> v;
  for (int i = 0; 40 > i; i++) v.push_back(3 * (i ^ argc) + 0.5 * i);
  double sum = 0;
  try { for (unsigned i = 0;; i += 3) sum = 2 * v.at(i) + sum; }
  catch (const std::out_of_range &) { printf("%g\\n", sum); }
}
"""


@support.needs_clang
@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-g"]])
def test_a_real_program_behaves_as_before(flags, tmp_path):
    before = support.emit_ir(CPP, *flags, language="c++")
    after = support.optimize(before, "sort-commutative")
    assert after != support.optimize(before, "verify")
    assert support.run_program(after, tmp_path) == support.run_program(before, tmp_path) != ""


@support.needs_rustc
def test_rust_output_reads_and_sorts():
    source = "pub fn f(v: &[u32]) -> u32 { v.iter().map(|&x| 3 * x).sum() }"
    before = support.emit_rust_ir(source, "-g")
    printed = pyopt.to_text(pyopt.parse(before), reprint=True)
    assert support.normal_form(printed) == support.normal_form(before)
    assert "(i32 3, i32 %" in before
    assert "(i32 3, i32 %" not in support.optimize(before, "sort-commutative")
