"""Random programs with tangled control flow and overlapping memory give the same results."""

import ctypes
import random

import pytest
import support

PASSES = ("instsimplify", "sccp", "early-cse", "simplifycfg", "dce")
VARIABLES = ("%u", "%v", "%w")
PRELUDE = """
@cells = global [16 x i8] zeroinitializer, align 4
define void @poke(ptr %p, i32 %x) {
  store i32 %x, ptr %p, align 1
  ret void
}
define i32 @peek(ptr %p) nounwind willreturn memory(argmem: read) {
  %x = load i32, ptr %p, align 1
  ret i32 %x
}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
"""


class Program:
    """A function without undefined behaviour. Each edge that goes back burns fuel, so it ends."""

    def __init__(self, rng, name):
        self.rng, self.lines, self.count = rng, [], 0
        self.size = rng.randrange(1, 14)
        self.lines.append(f"define i32 @{name}(i32 %a, i32 %b) {{\nentry:")
        for slot, start in zip((*VARIABLES, "%fuel"), ("%a", "%b", 1, 12), strict=True):
            self.lines += [f"{slot} = alloca i32", f"store i32 {start}, ptr {slot}"]
        self.lines += ["%flag = alloca i1", "store i1 false, ptr %flag"]
        self.lines += ["%own = alloca [16 x i8]", "%lent = alloca [16 x i8]"]
        for array in ("%own", "%lent", "@cells"):
            self.lines.append(f"call void @llvm.memset.p0.i64(ptr {array}, i8 1, i64 16, i1 0)")
        self.lines.append("%odd = trunc i32 %a to i1")
        self.lines += ["%either = select i1 %odd, ptr %lent, ptr @cells", "br label %b0"]
        for index in range(self.size):
            self.block(index)
        self.finish()

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%t{self.count} = {text}")
        return f"%t{self.count}"

    def address(self, arrays=("%own", "%lent", "@cells", "%either")):
        offset = self.rng.choice((0, 0, 0, 2, 4, 4, None))
        if offset is None:
            offset = self.emit("and i32 %b, 7")
        return self.emit(f"getelementptr i8, ptr {self.rng.choice(arrays)}, i32 {offset}")

    def value(self, depth=2):
        rng, kind = self.rng, self.rng.randrange(12 if depth else 5)
        if kind < 2:
            return rng.choice(("%a", "%b", 0, 0, 1, 1, 2, -1, 255))
        if kind < 5:
            return self.emit(f"load i32, ptr {rng.choice(VARIABLES)}")
        if kind < 7:
            return self.emit(f"load i32, ptr {self.address()}, align 1")
        if kind == 7:
            return self.emit(f"call i32 @peek(ptr {self.address(('%lent', '@cells'))})")
        if kind == 8:
            return self.emit(
                f"{rng.choice(('zext', 'sext'))} i1 {self.condition(depth - 1)} to i32"
            )
        opcode = rng.choice(("add", "sub", "mul", "and", "or", "xor"))
        return self.emit(f"{opcode} i32 {self.value(depth - 1)}, {self.value(depth - 1)}")

    def condition(self, depth=1):
        kind = self.rng.randrange(8)
        if kind < 2:
            return self.rng.choice(("true", "false", "%odd", "%odd"))
        if kind < 4:
            return self.emit("load i1, ptr %flag")
        predicate = self.rng.choice(("eq", "ne", "slt", "ugt", "sge"))
        return self.emit(f"icmp {predicate} i32 {self.value(depth)}, {self.value(0)}")

    def statement(self):
        rng, kind = self.rng, self.rng.randrange(10)
        if kind < 4:
            line = f"store i32 {self.value(rng.randrange(3))}, ptr {rng.choice(VARIABLES)}"
        elif kind < 6:
            line = f"store i1 {self.condition()}, ptr %flag"
        elif kind < 8:
            line = f"store i32 {self.value()}, ptr {self.address()}, align 1"
        elif kind == 8:
            line = f"store i8 {rng.randrange(3)}, ptr {self.address()}"
        else:
            line = f"call void @poke(ptr {self.address(('%lent', '%either'))}, i32 {self.value()})"
        self.lines.append(line)

    def block(self, index):
        rng = self.rng
        self.lines.append(f"b{index}:")
        for _ in range(rng.choice((0, 0, 1, 1, 2, 8))):
            self.statement()
        a, b, c = (f"label %b{min(index + rng.randrange(1, 4), self.size)}" for _ in range(3))
        kind = rng.randrange(10)
        if kind < 4:
            line = f"br {a}"
        elif kind < 8:
            line = f"br i1 {self.condition()}, {a}, {b}"
        elif kind == 8:
            line = f"switch i32 {self.value(1)}, {a} [i32 0, {b} i32 1, {c} i32 2, {b}]"
        else:
            left = self.emit(f"sub i32 {self.emit('load i32, ptr %fuel')}, 1")
            self.lines.append(f"store i32 {left}, ptr %fuel")
            more = self.emit(f"icmp sgt i32 {left}, 0")
            line = f"br i1 {more}, label %b{rng.randrange(index + 1)}, {a}"
        self.lines.append(line)

    def finish(self):
        self.lines.append(f"b{self.size}:")
        total = 0
        for place in (*VARIABLES, "%own", "%lent", "@cells", self.address()):
            value = self.emit(f"load i32, ptr {place}, align 1")
            total = self.emit(f"add i32 {self.emit(f'mul i32 {total}, 31')}, {value}")
        self.lines.append(f"ret i32 {total}\n}}")


def results(text, count):
    table = ", ".join(f"ptr @f{index}" for index in range(count))
    run = support.jit(
        f"""{text}
        @table = constant [{count} x ptr] [{table}]
        define i32 @run(i32 %which, i32 %a, i32 %b) {{
          %entry = getelementptr ptr, ptr @table, i32 %which
          %f = load ptr, ptr %entry
          %r = call i32 %f(i32 %a, i32 %b)
          ret i32 %r
        }}""",
        "run",
        *[ctypes.c_int32] * 4,
    )
    inputs = [(a, b) for a in (0, 1, 2, -7) for b in (0, 1, 2, 260)]
    return [[run(index, a, b) for a, b in inputs] for index in range(count)]


@pytest.mark.parametrize("seed", range(6))
def test_results_do_not_change(seed):
    rng, count = random.Random(seed), 25
    programs = ["\n".join(Program(rng, f"f{index}").lines) for index in range(count)]
    before = "\n".join((PRELUDE, *programs))
    steps = [*rng.sample(PASSES, len(PASSES)), *rng.sample(PASSES, len(PASSES))]
    steps.insert(rng.choice((0, 0, 0, 3)), "mem2reg")
    after = support.optimize(before, ",".join(steps))
    assert len(after.splitlines()) < 0.7 * len(before.splitlines())
    assert "undef" not in after
    assert results(after, count) == results(before, count)
