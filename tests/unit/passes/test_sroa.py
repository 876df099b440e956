"""sroa against a model of memory in which each byte is a number or poison."""

import random
import struct

import pytest
import support

import pyopt
from pyopt.ir import ConstantInt
from pyopt.passes.sroa import sroa

SIZE, SLOTS = 16, 3
# The type, its lane type, and the bytes in a lane and in all.
TYPES = [
    *((f"i{8 * size}", None, size, size) for size in (1, 2, 3, 4, 8)),
    ("float", None, 4, 4),
    ("<4 x i8>", "i8", 1, 4),
    ("<2 x i16>", "i16", 2, 4),
    ("<2 x i32>", "i32", 4, 8),
    ("[2 x i16]", "i16", 2, 4),
]


class Program:
    """Random accesses to some slots, and the bytes that they leave; None is poison."""

    def __init__(self, seed, order):
        self.random, self.order, self.lines = random.Random(seed), order, []
        self.source = [self.random.choice([None, 1, 2, 3, 4, 5, 6, 7]) for _ in range(SIZE)]
        self.memory = [[0] * SIZE for _ in range(SLOTS)]
        for slot in range(SLOTS):
            self.lines.append(f"%s{slot} = alloca [{SIZE} x i8]")
            self.intrinsic("memset.p0", f"%s{slot}", "i8 0", SIZE)
        if seed % 2:
            self.pass_through()
        for _ in range(self.random.randrange(1, 7)):
            self.random.choice([self.store, self.move, self.fill, self.copy, self.copy_in])()

    def place(self, size, slot=None):
        slot = self.random.randrange(SLOTS) if slot is None else slot
        start = self.random.randrange(0, SIZE - size + 1, self.random.choice([1, 4]))
        name = self.define(f"getelementptr i8, ptr %s{slot}, i64 {start}")
        return name, self.memory[slot], slice(start, start + size)

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def intrinsic(self, name, target, source, size):
        self.lines.append(f"call void @llvm.{name}.i64(ptr {target}, {source}, i64 {size}, i1 0)")

    def store(self):
        type, lane, stride, size = self.random.choice(TYPES)
        texts, data = [], []
        for _ in range(size // stride):
            chunk = bytes(self.random.randrange(1, 64) for _ in range(stride))
            number = int.from_bytes(chunk, self.order)
            if type == "float":
                (real,) = struct.unpack(">f", number.to_bytes(4))
                number = f"0x{struct.pack('>d', real).hex()}"
            is_poison = self.random.random() < 0.2
            texts.append(f"{lane or ''} {'poison' if is_poison else number}")
            data += [None] * stride if is_poison else chunk
        value = f"{type[0]}{', '.join(texts)}{type[-1]}" if lane else texts[0]
        pointer, memory, where = self.place(size)
        self.lines.append(f"store {type} {value}, ptr {pointer}")
        memory[where] = data

    def move(self):
        type, _, stride, size = self.random.choice(TYPES)
        pointer, memory, where = self.place(size)
        value = self.define(f"load {type}, ptr {pointer}")
        lanes = [memory[where][at : at + stride] for at in range(0, size, stride)]
        pointer, memory, where = self.place(size)
        self.lines.append(f"store {type} {value}, ptr {pointer}")
        memory[where] = [None if None in lane else byte for lane in lanes for byte in lane]

    def fill(self):
        size, byte = self.random.randrange(1, SIZE), self.random.randrange(1, 64)
        pointer, memory, where = self.place(size)
        self.intrinsic("memset.p0", pointer, f"i8 {byte}", size)
        memory[where] = [byte] * size

    def copy(self):
        size = self.random.randrange(1, SIZE + 1)
        places = [self.place(size, slot) for slot in self.random.sample(range(SLOTS), 2)]
        (target, into, where), (source, out_of, whence) = places
        self.intrinsic("memcpy.p0.p0", target, f"ptr {source}", size)
        into[where] = out_of[whence]

    def copy_in(self):
        size = self.random.randrange(1, SIZE + 1)
        pointer, memory, where = self.place(size)
        self.intrinsic("memcpy.p0.p0", pointer, "ptr @source", size)
        memory[where] = self.source[:size]

    def pass_through(self):
        """Bytes go from one slot to another, which both escape at first, by way of a third."""
        self.lines += [
            "call void (...) @escape(ptr %s0, ptr %s2)",
            f"store <{SIZE} x i8> <{self.source_bytes()}>, ptr %s0",
        ]
        size = self.random.randrange(2, SIZE + 1)
        self.intrinsic("memcpy.p0.p0", "%s1", "ptr %s0", size)
        self.intrinsic("memcpy.p0.p0", "%s2", "ptr %s1", size)
        self.memory[0][:] = self.source
        self.memory[1][:size] = self.memory[2][:size] = self.source[:size]

    def source_bytes(self):
        return ", ".join(f"i8 {byte or 'poison'}" for byte in self.source)

    def observe(self):
        """Pass on some bytes that are not poison, and give the numbers expected."""
        expected = []
        for _ in range(6):
            size = self.random.choice([1, 1, 2, 4])
            pointer, memory, where = self.place(size)
            if None not in memory[where]:
                value = self.define(f"load i{8 * size}, ptr {pointer}")
                self.lines.append(f"call void (...) @observe(i{8 * size} {value})")
                expected.append(int.from_bytes(bytes(memory[where]), self.order))
        return expected

    def text(self):
        body = "\n".join(self.lines)
        return f"""
            target datalayout = "{"E" if self.order == "big" else "e"}"
            @source = constant [{SIZE} x i8] [{self.source_bytes()}]
            declare void @observe(...)
            declare void @escape(...)
            declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
            declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
            define void @f() {{
                {body}
                ret void
            }}"""


@pytest.mark.parametrize("order", ["little", "big"])
def test_every_byte_survives(order):
    for seed in range(120):
        program = Program(seed, order)
        expected = program.observe()
        module = pyopt.parse(program.text())
        function = module.get_function("f")
        sroa(function)
        support.llvm_module(module)
        for call in module.get_function("escape").instruction_users:
            call.erase()
        sroa(function)
        assert not function.find("alloca"), seed
        pyopt.run_passes(module, "instsimplify")
        seen = [call.arguments[0] for call in function.find("call")]
        assert [each.value for each in seen if isinstance(each, ConstantInt)] == expected, seed
