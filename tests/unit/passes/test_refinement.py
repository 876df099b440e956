"""The prover finds no counterexample on random functions full of flags, undef and poison."""

import random

import pytest
import support

from pyopt.ir import Opcode
from pyopt.ir.opcodes import PREDICATES

pytest.importorskip("z3")

WIDTHS = {"i1": 1, "i3": 3, "i5": 5}
BINARY = [
    *("add", "sub", "and", "or", "xor") * 3,
    *("mul", "shl", "lshr", "ashr") * 2,
    *("udiv", "sdiv", "urem", "srem"),
]


class Maker:
    """Few values and narrow types, so that operands often coincide and rules often apply."""

    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.values = {"i1": ["%c"], "i3": ["%x", "%y"], "i5": []}

    def operand(self, type):
        rng, known = self.rng, self.values[type]
        if known and rng.random() < 0.72:
            return rng.choice((known[-1], rng.choice(known[-3:]), rng.choice(known)))
        if rng.random() < 0.1:
            return rng.choice(("undef", "poison"))
        return rng.choice((0, 1, -1, rng.getrandbits(WIDTHS[type])))

    def flagged(self, opcode):
        return " ".join(
            (opcode, *(f for f in Opcode(opcode).allowed_flags if self.rng.random() < 0.3))
        )

    def define(self, type, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        self.values[type].append(name)

    def instruction(self):
        rng, kind = self.rng, self.rng.randrange(12)
        type = rng.choice([each for each in ("i1", "i3", "i3", "i3", "i5") if self.values[each]])
        a, b = self.operand(type), self.operand(type)
        if kind < 6:
            self.define(type, f"{self.flagged(rng.choice(BINARY))} {type} {a}, {b}")
        elif kind < 8:
            predicate = rng.choice(PREDICATES["icmp"])
            self.define("i1", f"{self.flagged('icmp')} {predicate} {type} {a}, {b}")
        elif kind < 10:
            other = rng.choice([each for each in WIDTHS if each != type])
            opcode = "trunc" if WIDTHS[other] < WIDTHS[type] else rng.choice(("zext", "sext"))
            self.define(other, f"{self.flagged(opcode)} {type} {a} to {other}")
        elif kind == 10 or rng.random() < 0.6:
            self.define(type, f"select i1 {self.operand('i1')}, {type} {a}, {type} {b}")
        else:
            self.define(type, f"freeze {type} {a}")

    def diamond(self):
        self.lines.append(f"br i1 {self.operand('i1')}, label %then, label %else")
        type, handed = self.rng.choice(("i1", "i3")), []
        for side in ("then", "else"):
            before = {each: names.copy() for each, names in self.values.items()}
            self.lines.append(f"{side}:")
            for _ in range(self.rng.randrange(3)):
                self.instruction()
            handed.append(f"[{self.operand(type)}, %{side}]")
            self.lines.append("br label %join")
            self.values = before
        self.lines.append("join:")
        self.define(type, f"phi {type} {', '.join(handed)}")

    def function(self, name):
        steps = [self.instruction] * self.rng.randrange(2, 6)
        if self.rng.random() < 0.3:
            steps.insert(self.rng.randrange(len(steps)), self.diamond)
        for step in steps:
            step()
        result = self.lines[-1].split()[0]
        type = next(each for each, names in self.values.items() if result in names)
        defined = self.rng.choice(("", "noundef"))
        body = "\n".join((*self.lines, f"ret {type} {result}"))
        return f"define {type} @{name}(i3 {defined} %x, i3 %y, i1 %c) {{\n{body}\n}}"


def random_module(seed, count):
    rng = random.Random(seed)
    return "\n".join(Maker(rng).function(f"f{index}") for index in range(count))


@pytest.mark.parametrize("name", ["instsimplify", "sccp", "early-cse", "simplifycfg"])
def test_no_counterexample(name):
    done = support.run_pyopt("-prove", f"-passes={name}", stdin=random_module(name, 60))
    assert done.returncode == 0, done.stderr
    assert "proved" in done.stderr
