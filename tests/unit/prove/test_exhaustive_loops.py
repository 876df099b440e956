"""Proofs of functions with loops and memory, held against running both sides on every input.

A random function on two-bit values goes through LLVM's passes. Each step is offered to the
simulation as it is, backwards, and with a small fault, which gives many near misses.
"""

import random
import re
from collections import Counter

import pytest
from prove.interpreter import Unsupported, counterexample
from prove.pairs import joined, optimized

from pyopt import PyoptError
from pyopt.prove.simulation.induction import Simulation
from pyopt.prove.snapshot import Snapshot
from pyopt.prove.verdict import Deadline, OutOfTime

OPERATIONS = ["add", "add nsw", "add nuw", "sub", "sub nsw", "mul", "and", "or", "xor", "udiv"]
PASSES = ["instruction_combine", "simplify_cfg", "loop_rotate", "sccp", "new_gvn"]
PASSES += ["jump_threading", "dead_store_elimination", "sinking", "loop_rotate"]
FAULTS = [
    (r"= (add|sub|mul) i2", r"= \1 nsw i2"),
    (r"= (add|sub|mul) (nsw )?i2", r"= \1 nuw i2"),
    (r"= zext i2", "= zext nneg i2"),
    (r"icmp (s|u)lt", r"icmp \1le"),
    (r"icmp ult", "icmp slt"),
    (r"icmp eq", "icmp ne"),
    (r"\[ (0|1|%[\w.]+),", "[ undef,"),
    (r"\[ (0|undef),", "[ 1,"),
    (r"\[ undef,", "[ poison,"),
    (r"ptr %q(?!\))", "ptr %p"),
    (r"%y(?=\n|,(?! ptr %p,))", "%x"),
    (r"  store .*\n", ""),
    (r"(  store .*\n)(  store .*\n)", r"\2\1"),
    (r"(  store .*\n)(  .* = (load|call) .*\n)", r"\2\1"),
    (r"getelementptr i8", "getelementptr inbounds i8"),
    (r"= freeze i2 (.*)", r"= or i2 \1, 0"),
    (r"(br i1 [^,]*), (label [^,]*), (label [^,\n]*)", r"\1, \3, \2"),
    (r"(?m)^  br ", "  %early = load i8, ptr %q\n  br "),
    (r"(?m)^  br ", "  %early = udiv i2 1, %x\n  br "),
    (r"(?m)^  br ", "  store i8 1, ptr %p\n  br "),
]


class Function:
    """A random function as clang writes it without optimization, with its variables in slots."""

    def __init__(self, seed):
        self.rng, self.lines, self.names = random.Random(seed), [], 0
        self.lines += ["entry:", "%a = alloca i2", "%b = alloca i2", "%i = alloca i2"]
        self.lines += ["%j = alloca i2", "store i2 %x, ptr %a"]
        self.variables = ["%a", "%b"]
        if self.rng.random() < 0.8:
            self.lines.append(f"store i2 {self.rng.choice(['0', '1', '%y'])}, ptr %b")
        self.statements(self.rng.randint(0, 1), depth=2)
        self.loop(depth=0)
        self.statements(self.rng.randint(0, 1), depth=1)
        self.lines.append(f"ret i2 {self.expression()}")

    def text(self):
        promise = self.rng.choice(["", "noundef "])
        header = f"define i2 @f(i2 {promise}%x, i2 noundef %y, ptr noundef %p, ptr noundef %q) {{"
        return "\n".join(["declare i2 @callee(i2)", header, *self.lines, "}", ""])

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def emit(self, operation):
        self.lines.append(f"{(name := self.name())} = {operation}")
        return name

    def place(self, label):
        self.lines.append(f"{label[1:]}:")

    def address(self):
        if self.rng.random() < 0.6:
            return self.rng.choice(["%p", "%q"])
        index = self.emit(f"zext i2 {self.emit(f'and i2 {self.operand()}, 1')} to i64")
        return self.emit(
            f"getelementptr {self.rng.choice(['', 'inbounds '])}i8, ptr %p, i64 {index}"
        )

    def operand(self):
        kind = self.rng.random()
        if kind < 0.6:
            return self.emit(f"load i2, ptr {self.rng.choice(self.variables)}")
        if kind < 0.8:
            return self.emit(f"trunc i8 {self.emit(f'load i8, ptr {self.address()}')} to i2")
        return self.rng.choice(["1", "2", "%y", "%x"])

    def expression(self):
        kind = self.rng.random()
        if kind < 0.3:
            return self.operand()
        if kind < 0.38:
            return self.emit(f"freeze i2 {self.operand()}")
        if kind < 0.45:
            return self.emit(f"call i2 @callee(i2 {self.operand()})")
        return self.emit(f"{self.rng.choice(OPERATIONS)} i2 {self.operand()}, {self.operand()}")

    def condition(self, left=None):
        predicate = self.rng.choice(
            ["eq", "ne", "ult", "slt"] if left is None else ["ult", "slt", "ne"]
        )
        return self.emit(f"icmp {predicate} i2 {left or self.expression()}, {self.operand()}")

    def statements(self, count, depth):
        for _ in range(count):
            kind = self.rng.random()
            if kind < 0.4 or (kind > 0.65 and depth > 1):
                self.lines.append(
                    f"store i2 {self.expression()}, ptr {self.rng.choice(['%a', '%b'])}"
                )
            elif kind < 0.65:
                wide = self.emit(f"zext i2 {self.expression()} to i8")
                self.lines.append(f"store i8 {wide}, ptr {self.address()}")
            elif kind < 0.9:
                then, join = self.name(), self.name()
                self.lines.append(f"br i1 {self.condition()}, label {then}, label {join}")
                self.place(then)
                self.statements(1, depth + 1)
                self.lines.append(f"br label {join}")
                self.place(join)
            else:
                self.loop(depth)

    def loop(self, depth):
        counter, (test, body, done) = "%j" if depth else "%i", (self.name() for _ in range(3))
        self.lines += [f"store i2 0, ptr {counter}", f"br label {test}"]
        self.variables.append(counter)
        self.place(test)
        count = self.emit(f"load i2, ptr {counter}") if self.rng.random() < 0.7 else None
        self.lines.append(f"br i1 {self.condition(count)}, label {body}, label {done}")
        self.place(body)
        self.statements(self.rng.randint(1, 2), depth + 1)
        step = f"{self.rng.choice(OPERATIONS[:3])} i2 {self.emit(f'load i2, ptr {counter}')}, 1"
        self.lines += [f"store i2 {self.emit(step)}, ptr {counter}", f"br label {test}"]
        self.place(done)


def with_fault(text, rng):
    start = text.index("{\n")
    sites = [(m, new) for old, new in FAULTS for m in re.compile(old).finditer(text, start)]
    if not sites:
        return text
    site, new = rng.choice(sites)
    return text[: site.start()] + site.expand(new) + text[site.end() :]


def pairs_for(seed):
    rng, before = random.Random(seed), optimized(Function(seed).text())
    for name in ["sroa", *rng.sample(PASSES, 3)]:
        after = optimized(before, name)
        if after != before:
            yield from ((before, after), (after, before), (before, with_fault(after, rng)))
        before = after


def judge(before, after, timeout):
    """Whether the simulation gives a proof, which must then hold on every input."""
    try:
        module, source, target = joined(before, after)
    except PyoptError:
        # A fault has moved a use above its definition.
        return "invalid"
    simulation = Simulation(module, Snapshot(source), Snapshot(target))
    deadline = Deadline(timeout)
    try:
        if all(simulation.attempt(deadline, is_thorough=each) for each in (False, True)):
            return "not proved"
        inputs = counterexample(source, target)
    except (OutOfTime, Unsupported):
        return "not judged"
    assert inputs is None, (str(source), str(target), inputs)
    return "proved"


def check_seed(seed, timeout=5):
    return Counter(judge(*pair, timeout) for pair in pairs_for(seed))


# Among these are pairs that only the step of the induction rules out, and others that only the
# safety of the target does.
@pytest.mark.parametrize("seed", [16, 26, 28, 31, 45, 48, 71, 82])
def test_proofs_hold_on_every_input(seed):
    assert check_seed(seed)["proved"]


def test_the_interpreter_sees_an_endless_loop_and_a_late_difference():
    header = "define i2 @f(i2 noundef %x, i2 %y, ptr %p, ptr %q) {\n"
    counting = (
        header
        + """entry:
          br label %loop
        loop:
          %i = phi i2 [0, %entry], [%n, %loop]
          %n = add i2 %i, 1
          %c = icmp eq i2 %i, %x
          br i1 %c, label %out, label %loop
        out:
          ret i2 %i\n}"""
    )
    direct = header + "ret i2 %x\n}"
    assert counterexample(*joined(counting, direct)[1:]) is None
    assert counterexample(*joined(counting.replace("%i, 1", "%i, 2"), direct)[1:])
    assert counterexample(*joined(direct, counting.replace("add", "add nsw"))[1:])
