"""specialize on random programs that keep functions in objects, and overwrite and share them.

Each function mixes its number into a checksum, so the checksum shows any call of a wrong one.
"""

import ctypes
import random
import re

import support

FUNCTIONS = 5
# An object holds a function, another object, a table of two functions, and a second function.
FIELDS = {"function": (0, 24), "object": (8,), "table": (16,)}
VARIABLES = {"function": ("%f0", "%f1"), "object": ("%o0", "%o1", "%o2"), "table": ("%t0",)}
PRELUDE = """
@sum = internal global i64 0
@fuel = internal global i64 300
@constant = internal constant [2 x ptr] [ptr @f0, ptr @f1]
@mutable = internal global [2 x ptr] [ptr @f2, ptr @f3]
@static = internal global [4 x ptr] [ptr @f1, ptr @static, ptr @mutable, ptr @f4]
@spare = global [4 x ptr] [ptr @f3, ptr @spare, ptr @constant, ptr @f0]
@hook = internal global ptr @f0
@shared = global ptr @spare
declare noalias ptr @malloc(i64)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define weak void @overwrite_shared() {
  %object = load ptr, ptr @shared
  store ptr @f4, ptr %object
  ret void
}
define weak void @overwrite(ptr nocapture %object) {
  store ptr @f2, ptr %object
  ret void
}
define weak void @overwrite_next(ptr nocapture readonly %object) {
  %field = getelementptr i8, ptr %object, i64 8
  %next = load ptr, ptr %field
  store ptr @f3, ptr %next
  ret void
}
define internal void @by_value(ptr byval([4 x ptr]) %copy) {
  %function = load ptr, ptr %copy
  %field = getelementptr i8, ptr %copy, i64 8
  %next = load ptr, ptr %field
  store ptr @f0, ptr %copy
  call ptr %function(ptr %next, ptr %next, ptr %function)
  ret void
}
"""


class Body:
    """Random statements on variables in stack slots. Every pointer is valid at all times."""

    def __init__(self, generator, callees):
        self.random, self.callees, self.lines, self.count = generator, callees, [], 0
        self.lines += [f"{name} = alloca ptr" for names in VARIABLES.values() for name in names]

    def define(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def assign(self, kind, value):
        self.lines.append(f"store ptr {value}, ptr {self.random.choice(VARIABLES[kind])}")

    def value(self, kind):
        roll = self.random.random()
        if kind == "function" and roll < 0.6:
            return self.random.choice(self.callees)
        if kind == "table" and roll < 0.7:
            return self.random.choice(["@constant", "@mutable"])
        if kind == "object" and roll < 0.04:
            return "@static"
        return self.define(f"load ptr, ptr {self.random.choice(VARIABLES[kind])}")

    def bit(self):
        bits = self.define(f"lshr i64 {self.define('load i64, ptr @sum')}, 7")
        return self.define(f"and i64 {bits}, 1")

    def coin(self):
        return self.define(f"trunc i64 {self.bit()} to i1")

    def field(self, kind, object=None):
        object = object or self.value("object")
        if kind == "function" and self.random.random() < 0.1:
            return self.define(f"getelementptr inbounds [3 x ptr], ptr {object}, i64 {self.bit()}")
        offset = self.random.choice(FIELDS[kind])
        return self.define(f"getelementptr inbounds i8, ptr {object}, i64 {offset}")

    def table_entry(self):
        table = self.define(f"load ptr, ptr {self.field('table')}")
        index = self.random.choice(["0", "1", self.bit()])
        return self.define(f"getelementptr inbounds ptr, ptr {table}, i64 {index}")

    def fill(self, object, next):
        values = [self.value("function"), next, self.value("table"), self.value("function")]
        for index, value in enumerate(values):
            field = self.define(f"getelementptr inbounds ptr, ptr {object}, i64 {index}")
            self.lines.append(f"store ptr {value}, ptr {field}")

    def statements(self, count, depth=0):
        kinds = [self.call, self.read, self.write, self.choose, self.allocate, self.hook]
        kinds += [self.hazard, self.probe] * 2
        if depth < 2:
            kinds += [self.branch, self.loop]
        for _ in range(count):
            self.random.choice(kinds)(depth)

    def call(self, _):
        first, roll = self.value("object"), self.random.random()
        if roll < 0.35:
            callee = self.value("function")
        else:
            place = self.field("function", first) if roll < 0.8 else self.table_entry()
            callee = self.define(f"load ptr, ptr {place}")
        rest = f"ptr {self.value('object')}, ptr {self.value('function')}"
        result = self.define(f"call ptr {callee}(ptr {first}, {rest})")
        if self.random.random() < 0.3:
            self.assign("object", result)

    def call_through(self, place):
        function = self.define(f"load ptr, ptr {place}")
        self.lines.append(f"call ptr {function}(ptr @spare, ptr @spare, ptr @f0)")

    def probe(self, _):
        """Give an object to a function, and then call whatever the object holds."""
        object = self.value("object")
        arguments = f"ptr {object}, ptr {self.value('object')}, ptr {self.value('function')}"
        self.lines.append(f"call ptr {self.random.choice(self.callees)}({arguments})")
        self.call_through(object)

    def hook(self, _):
        if self.random.random() < 0.4:
            self.lines.append(f"store ptr {self.random.choice(self.callees)}, ptr @hook")
        self.call_through("@hook")

    def read(self, _):
        kind = self.random.choice(list(FIELDS))
        self.assign(kind, self.define(f"load ptr, ptr {self.field(kind)}"))

    def write(self, _):
        kind = self.random.choice(list(FIELDS))
        self.lines.append(f"store ptr {self.value(kind)}, ptr {self.field(kind)}")

    def choose(self, _):
        kind = self.random.choice(list(FIELDS))
        choices = f"ptr {self.value(kind)}, ptr {self.value(kind)}"
        self.assign(kind, self.define(f"select i1 {self.coin()}, {choices}"))

    def allocate(self, _):
        object = self.define("call ptr @malloc(i64 32)")
        self.fill(object, self.value("object"))
        self.assign("object", object)

    def hazard(self, _):
        object, other = self.value("object"), self.value("object")
        match self.random.randrange(11):
            case 0:
                self.lines.append(f"store ptr {object}, ptr @shared")
            case 1:
                self.assign("object", self.define("load ptr, ptr @shared"))
            case 2:
                callee = self.random.choice(["overwrite", "overwrite_next"])
                self.lines.append(f"call void @{callee}(ptr {object})")
            case 3:
                self.lines.append("call void @overwrite_shared()")
            case 4:
                number = self.define(f"ptrtoint ptr {object} to i64")
                self.assign("object", self.define(f"inttoptr i64 {number} to ptr"))
            case 5:
                size = self.random.choice([8, 16, 32, self.define(f"shl i64 16, {self.bit()}")])
                arguments = f"ptr {object}, ptr {other}, i64 {size}, i1 false"
                self.lines.append(f"call void @llvm.memmove.p0.p0.i64({arguments})")
            case 6:
                type = self.random.choice(["<2 x ptr>", "{ ptr, ptr }", "[4 x ptr]", "<2 x i64>"])
                value = self.define(f"load {type}, ptr {other}, align 8")
                self.lines.append(f"store {type} {value}, ptr {object}, align 8")
            case 7:
                self.define(f"atomicrmw xchg ptr {object}, ptr {self.value('function')} seq_cst")
            case 8:
                self.lines.append(f"store ptr {self.value('function')}, ptr @mutable")
            case _:
                self.lines.append(f"call void @by_value(ptr byval([4 x ptr]) {object})")
        self.call_through(object)

    def branch(self, depth):
        condition = self.coin()
        name = condition[1:]
        self.lines.append(f"br i1 {condition}, label %{name}.then, label %{name}.else")
        for side in ("then", "else"):
            self.lines.append(f"{name}.{side}:")
            self.statements(self.random.randrange(3), depth + 1)
            self.lines.append(f"br label %{name}.join")
        self.lines.append(f"{name}.join:")

    def loop(self, depth):
        name = self.bit()[1:]
        self.lines += [f"br label %{name}.before", f"{name}.before:", f"br label %{name}.loop"]
        trips = f"phi i32 [ 0, %{name}.before ], [ %{name}.next, %{name}.latch ]"
        self.lines += [f"{name}.loop:", f"%{name}.trip = {trips}"]
        self.statements(self.random.randrange(1, 5), depth + 1)
        self.lines += [f"br label %{name}.latch", f"{name}.latch:"]
        self.lines.append(f"%{name}.next = add i32 %{name}.trip, 1")
        again = self.define(f"icmp ult i32 %{name}.next, 3")
        self.lines += [f"br i1 {again}, label %{name}.loop, label %{name}.exit", f"{name}.exit:"]


def function(number, generator):
    body = Body(generator, [f"@f{n}" for n in range(generator.choice([number + 1, FUNCTIONS]))])
    given = {"%f0": "%f", "%f1": "@f0", "%o0": "%a", "%o1": "%b", "%o2": "%a", "%t0": "@constant"}
    body.lines += [f"store ptr {value}, ptr {slot}" for slot, value in given.items()]
    scaled = body.define(f"mul i64 {body.define('load i64, ptr @sum')}, 1000003")
    body.lines.append(f"store i64 {body.define(f'add i64 {scaled}, {number * 77 + 1}')}, ptr @sum")
    fuel = body.define(f"sub i64 {body.define('load i64, ptr @fuel')}, 1")
    is_spent = body.define(f"icmp slt i64 {fuel}, 0")
    body.lines += [f"store i64 {fuel}, ptr @fuel", f"br i1 {is_spent}, label %stop, label %go"]
    body.lines += ["stop:", "ret ptr %a", "go:"]
    body.statements(generator.randrange(number + 1))
    body.lines.append(f"ret ptr {body.value('object')}")
    return [f"define internal ptr @f{number}(ptr %a, ptr %b, ptr %f) {{", *body.lines, "}"]


def program(seed):
    generator = random.Random(seed)
    lines = [line for number in range(FUNCTIONS) for line in function(number, generator)]
    main = Body(generator, [f"@f{number}" for number in range(FUNCTIONS)])
    start = {"%f0": "@f1", "%f1": "@f2", "%t0": "@constant"}
    main.lines += [f"store ptr {value}, ptr {slot}" for slot, value in start.items()]
    objects = [main.define("alloca [4 x ptr]") for _ in VARIABLES["object"]]
    for object, slot in zip(objects, VARIABLES["object"], strict=True):
        main.fill(object, generator.choice(objects))
        main.lines.append(f"store ptr {object}, ptr {slot}")
    for _ in range(3):
        main.lines.append("store i64 40, ptr @fuel")
        main.statements(2)
    main.lines.append(f"ret i64 {main.define('load i64, ptr @sum')}")
    return "\n".join([PRELUDE, *lines, "define i64 @main() {", *main.lines, "}"])


def check(seed):
    """Returns how many clones were made."""
    before = program(seed)
    after = support.optimize(before, "specialize" if seed % 3 == 0 else "mem2reg,specialize")
    expected, result = (support.jit(each, "main", ctypes.c_int64)() for each in (before, after))
    assert result == expected, seed
    return len(re.findall(r"^define .*\.specialized\.", after, re.MULTILINE))


def test_random_programs_keep_their_checksums():
    assert sum(map(check, range(20))) > 10
