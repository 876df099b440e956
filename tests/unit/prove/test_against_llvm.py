"""The prover's idea of IR, held against LLVM's JIT and optimizer on random input."""

import ctypes
import random
import re
import struct

import pytest
import support
from prove.pairs import joined, optimized

from pyopt.prove.check import check_refinement
from pyopt.prove.snapshot import Snapshot

FLOATS = {"half": (16, "e"), "float": (32, "f"), "double": (64, "d")}
INTEGER_OPERATIONS = [
    *(f"{op} T %a, T2 %b" for op in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr")),
    *(f"{op} T %a, T2 %b" for op in ("ashr", "add nsw", "sub nuw", "mul nsw", "mul nuw")),
    *(f"{op} T %a, T2 %b" for op in ("shl nsw", "shl nuw", "lshr exact", "or disjoint")),
    *(f"call T @llvm.{s}{op}(T %a, T %b)" for s in "su" for op in ("min", "max", "shl.sat")),
    *(f"call T @llvm.{s}{op}.sat(T %a, T %b)" for s in "su" for op in ("add", "sub")),
    *(f"call T @llvm.{op}(T %a, i1 {f})" for op in ("abs", "ctlz", "cttz") for f in (0, 1)),
    *(f"call T @llvm.{op}(T %a)" for op in ("ctpop", "bitreverse")),
    *(f"call T @llvm.{op}(T %a, T %b, T %c)" for op in ("fshl", "fshr")),
]
DIVISIONS = [f"{op} T %a, T2 %b" for op in ("udiv", "sdiv", "urem", "srem", "sdiv exact")]
FLOAT_OPERATIONS = [
    *(f"{op} T %a, T2 %b" for op in ("fadd", "fsub", "fmul", "fdiv")),
    "fneg T %a",
    *(f"call T @llvm.{op}(T %a)" for op in ("fabs", "sqrt", "floor", "ceil", "trunc", "round")),
    *(f"call T @llvm.{op}(T %a, T %b)" for op in ("copysign", "minimum", "maximum", "minnum")),
    "call T @llvm.maximumnum(T %a, T %b)",
    "call T @llvm.rint(T %a)",
    "call T @llvm.fma(T %a, T %b, T %c)",
]
INTEGER_PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
FLOAT_PREDICATES = ("ord", "uno", *(k + p for k in "ou" for p in ("eq", "ne", "lt", "ge", "gt")))


def judge(before, after, timeout=20):
    module, old, new = joined(before, after)
    return check_refinement(module, Snapshot(old), Snapshot(new), timeout)


def width_of(type):
    return FLOATS[type][0] if type in FLOATS else int(type[1:])


def edgy_bits(rng, type):
    width = width_of(type)
    top = 1 << width - 1
    if type in FLOATS and rng.random() < 0.7:
        values = [0.0, 0.5, 1.0, 1.5, 2.5, 3.0, 127.5, 128.0, 255.0, 256.0, 32768.0, 1e-5, 0.1]
        value = rng.choice([*values, float("inf"), float("nan")]) * rng.choice([1, -1])
        return int.from_bytes(struct.pack("<" + FLOATS[type][1], value), "little")
    edges = [0, 1, 2, 3, -1, -2, top, top - 1, top + 1, width, width - 1]
    return rng.choice([*edges, *(rng.getrandbits(width) for _ in range(5))]) % (1 << width)


def random_operation(rng):
    """An operation on %a, %b and %c, the type of those, and the type of the result."""
    whole, real = rng.choice(["i1", "i3", "i8", "i13", "i32", "i64"]), rng.choice(list(FLOATS))
    other, mask, scale = rng.choice(list(FLOATS)), rng.getrandbits(10), rng.randint(-160, 160)
    resize = "fpext" if width_of(other) > width_of(real) else "fptrunc"
    checked = f"{rng.choice('su')}{rng.choice(['add', 'sub', 'mul'])}.with.overflow"
    options = [
        *[(rng.choice(INTEGER_OPERATIONS), whole, whole)] * 5,
        *[(rng.choice(FLOAT_OPERATIONS), real, real)] * 5,
        (rng.choice(DIVISIONS), whole, whole),
        (f"icmp {rng.choice(INTEGER_PREDICATES)} T %a, %b", whole, "i1"),
        (f"fcmp {rng.choice(FLOAT_PREDICATES)} T %a, %b", real, "i1"),
        (f"{rng.choice('su')}itofp T %a to {real}", whole, real),
        (f"fpto{rng.choice('su')}i T %a to {whole}", real, whole),
        (f"call {whole} @llvm.fpto{rng.choice('su')}i.sat(T %a)", real, whole),
        (f"call i1 @llvm.is.fpclass(T %a, i32 {mask})", real, "i1"),
        (f"call i8 @llvm.{rng.choice('su')}cmp(T %a, T %b)", whole, "i8"),
        (f"call T @llvm.ldexp(T %a, i32 {scale})", real, real),
        ("frem T %a, %b", real, real),
        (
            f"call {{T, i1}} @llvm.{checked}(T %a, T %b)\n %r = extractvalue {{T, i1}} %p, 1",
            whole,
            "i1",
        ),
        ("call {T, i32} @llvm.frexp(T %a)\n %r = extractvalue {T, i32} %p, 0", real, real),
        *[(f"{resize} T %a to {other}", real, other)] * (other != real),
    ]
    text, given, result = rng.choice(options)
    text = text.replace("T2 ", "").replace("T", given)
    return f"{'%p' if '%r' in text else '%r'} = {text}", given, result


def wrapped(operation, given, result, inputs):
    """A function of three i64 that gives the bits of the operation on `inputs`."""
    lines = []
    for name, value in zip("abc", inputs, strict=True):
        cast = "trunc" if width_of(given) < 64 else "bitcast"
        lines.append(f"%{name}.bits = {cast} i64 {value} to i{width_of(given)}")
        lines.append(f"%{name} = bitcast i{width_of(given)} %{name}.bits to {given}")
    lines += [operation, f"%bits = bitcast {result} %r to i{width_of(result)}"]
    cast = "zext" if width_of(result) < 64 else "bitcast"
    lines += [f"%wide = {cast} i{width_of(result)} %bits to i64", "ret i64 %wide"]
    return "define i64 @f(i64 %x, i64 %y, i64 %z) {\n" + "\n".join(lines) + "\n}\n"


def returning(value):
    return f"define i64 @f(i64 %x, i64 %y, i64 %z) {{\nret i64 {value}\n}}"


def check_operation(seed):
    rng = random.Random(seed)
    operation, given, result = random_operation(rng)
    inputs = [edgy_bits(rng, given) for _ in range(3)]
    text = wrapped(operation, given, result, inputs)
    folded = re.search(r"ret i64 (-?\d+|poison)", optimized(text, "instruction_combine"))
    if folded is None:
        return
    assert judge(text, returning(folded[1])).status == "proved", text
    may_be_poison = re.search(r"ns|nu|exact|disjoint|i1 1|sh|div|rem |fpto.i |frexp", operation)
    if folded[1] != "poison" and not may_be_poison:
        assert judge(text, returning("poison")).status == "refuted", text
        # Some bit of the exponent, so that no choice of NaN can make up for it.
        wrong = int(folded[1]) ^ (1 << width_of(result) - 2 if result in FLOATS else 1)
        assert judge(text, returning(wrong)).status == "refuted", text


@pytest.mark.parametrize("start", range(0, 60, 20))
def test_operations_on_constants_agree_with_the_folder(start):
    for seed in range(start, start + 20):
        check_operation(seed)


class Program:
    """A random function on i8 with branches, a stack slot, a buffer and maybe a loop."""

    def __init__(self, seed, is_tame):
        """A tame program has no poison, undef or undefined behaviour, so the JIT can judge it."""
        self.rng, self.is_tame, self.lines = random.Random(seed), is_tame, []
        values = ["%x", "%y"]
        self.lines += ["entry:", "%slot = alloca i8"] + ["store i8 %y, ptr %slot"] * is_tame
        self.straight(values)
        shape = self.rng.choice(["line", "line", "diamond", "diamond", "loop"])
        if shape == "diamond":
            self.diamond(values)
        elif shape == "loop":
            self.loop(values)
        self.straight(values)
        self.lines.append(f"ret i8 {values[-1]}")

    def text(self):
        promise = "noundef " if self.is_tame else ""
        header = f"define i8 @f(i8 {promise}%x, i8 noundef %y, ptr noundef %p) {{"
        return "\n".join(["declare i8 @other(i8)", header, *self.lines, "}", ""])

    def emit(self, operation):
        self.lines.append(f"%v{len(self.lines)} = {operation}")
        return self.lines[-1].split()[0]

    def pick(self, values):
        odd = [] if self.is_tame else ["undef"]
        constants = ["0", "1", "2", "3", "7", "-1", "-128", "127", *odd]
        return self.rng.choice(values[-4:] if self.rng.random() < 0.7 else constants)

    def condition(self, values):
        predicate = self.rng.choice(INTEGER_PREDICATES)
        return self.emit(f"icmp {predicate} i8 {self.pick(values)}, {self.pick(values)}")

    def address(self):
        if self.rng.random() < 0.4:
            return "%slot"
        return self.emit(f"getelementptr inbounds i8, ptr %p, i64 {self.rng.randrange(3)}")

    def straight(self, values):
        for _ in range(self.rng.randint(1, 3)):
            kind, (a, b, c) = self.rng.random(), (self.pick(values) for _ in range(3))
            operations = INTEGER_OPERATIONS + DIVISIONS + ["freeze T %a", "call T @other(T %a)"] * 2
            if self.is_tame:
                operations = [
                    o for o in INTEGER_OPERATIONS if not re.search("ns|nu|sh|dis|i1 1", o)
                ]
            if kind < 0.15:
                # LLVM deletes a store of undef, which is wrong if the memory held poison.
                self.lines.append(f"store i8 {a.replace('undef', '5')}, ptr {self.address()}")
            elif kind < 0.3:
                values.append(self.emit(f"load i8, ptr {self.address()}"))
            elif kind < 0.42:
                values.append(self.emit(f"select i1 {self.condition(values)}, i8 {a}, i8 {b}"))
            else:
                operation = self.rng.choice(operations).replace("T2 ", "").replace("T", "i8")
                values.append(
                    self.emit(operation.replace("%a", a).replace("%b", b).replace("%c", c))
                )

    def diamond(self, values):
        self.lines.append(f"br i1 {self.condition(values)}, label %left, label %right")
        incoming = []
        for name in ("left", "right"):
            self.lines.append(f"{name}:")
            self.straight(inside := list(values))
            self.lines.append("br label %join")
            incoming.append(f"[{self.pick(inside)}, %{name}]")
        self.lines.append("join:")
        values.append(self.emit(f"phi i8 {', '.join(incoming)}"))

    def loop(self, values):
        self.lines += ["br label %loop", "loop:", "%i = phi i8 [0, %entry], [%next, %loop]"]
        self.lines.append(f"%sum = phi i8 [{self.pick(values)}, %entry], [%more, %loop]")
        values += ["%i", "%sum"]
        self.straight(values)
        self.lines += [f"%more = add i8 %sum, {values[-1]}", "%next = add i8 %i, 1"]
        self.lines += ["%again = icmp ult i8 %next, %y", "br i1 %again, label %loop, label %done"]
        self.lines.append("done:")
        values.append("%more")


def check_optimizer(seed, timeout=2):
    text = Program(seed, is_tame=False).text()
    passes = random.Random(seed).sample(["instruction_combine", "sroa", "simplify_cfg", "sccp"], 2)
    verdict = judge(text, optimized(text, *passes), timeout)
    assert verdict.status != "refuted", (text, passes, verdict)
    return verdict


def test_llvms_own_passes_are_not_refuted():
    verdicts = [check_optimizer(seed) for seed in range(15)]
    assert any(verdict.status == "proved" for verdict in verdicts)


def mutated(text, rng):
    swaps = [("add", "sub"), ("and", "or"), ("xor", "or"), ("%x", "%y"), ("i64 1", "i64 2")]
    swaps += [("ult", "ule"), ("sgt", "ugt"), ("min", "max"), (" 1", " 2"), (" 0", " 1")]
    # The header, flags that allow poison and the loop's counter stay, so the mutant runs and ends.
    kept = re.finditer(r"^(declare|define|%next|%again).*|i1 0", text, re.MULTILINE)
    fixed = {place for found in kept for place in range(*found.span())}
    places = [
        (found.start(), old, new)
        for old, new in swaps
        for found in re.finditer(re.escape(old) + r"(?=[ ,(\n])", text)
        if found.start() not in fixed
    ]
    if not places:
        return text
    place, old, new = rng.choice(places)
    return text[:place] + new + text[place + len(old) :]


def behaviour(text, samples):
    byte = ctypes.c_uint8
    function = support.jit(text, "f", byte, byte, byte, ctypes.c_void_p)
    seen = []
    for x, y, *memory in samples:
        buffer = (byte * 4)(*memory)
        seen.append((function(x, y, buffer), bytes(buffer)))
    return seen


def check_mutant(seed, timeout=2):
    rng, text = random.Random(seed), Program(seed, is_tame=True).text()
    mutant = mutated(text, rng)
    samples = [[edgy_bits(rng, "i8") for _ in range(6)] for _ in range(300)]
    verdict = judge(text, mutant, timeout)
    if behaviour(text, samples) != behaviour(mutant, samples):
        assert verdict.status != "proved", (text, mutant)
    return verdict


def test_mutants_that_run_differently_are_not_proved():
    verdicts = [check_mutant(seed) for seed in range(15)]
    assert {"proved", "refuted"} <= {verdict.status for verdict in verdicts}
