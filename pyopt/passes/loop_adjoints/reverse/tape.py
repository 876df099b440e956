"""The tape: one stack on the heap for each call of a gradient, so threads share nothing.

Each function keeps the top and the limit in registers. They go through a record in the root's
frame only around calls.
"""

from __future__ import annotations

from pyopt.ir import (
    PTR,
    ArrayType,
    Block,
    Builder,
    Function,
    Instruction,
    Type,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot

_BASE, _TOP, _LIMIT = range(3)
_RECORD = ArrayType(PTR, 3)
_SMALLEST = 4096
# Frames are multiples of this.
ALIGN = 4


class Tape:
    """One function's view of the tape. The root gives no `record`, and owns the tape."""

    def __init__(self, context: Context, function: Function, record: Value | None = None) -> None:
        self._context, self._runtime, self._function = context, context.runtime, function
        self._top, self._limit = (new_slot(function, PTR, zero(PTR)) for _ in range(2))
        self._record = record
        self._checks: list[tuple[Instruction, Value]] = []
        # In each block, the last instruction after which the top may have been moved by others.
        self.settled: dict[Block, Instruction] = {}
        self.variables = [self._top, self._limit]

    @property
    def record(self) -> Value:
        if self._record is None:
            self._record = new_slot(self._function, _RECORD, zero(_RECORD))
        return self._record

    def take_over(self, builder: Builder) -> None:
        for field, variable in ((_TOP, self._top), (_LIMIT, self._limit)):
            last = builder.store(builder.load(PTR, _field(builder, self.record, field)), variable)
        self.settled[builder.block] = last

    def hand_over(self, builder: Builder) -> None:
        builder.store(builder.load(PTR, self._top), _field(builder, self.record, _TOP))

    def call(self, builder: Builder, callee: Function, arguments: list[Value]) -> Instruction:
        self.hand_over(builder)
        call = builder.call(callee, [*arguments, self.record])
        self.take_over(builder)
        return call

    def release(self, builder: Builder) -> None:
        if self._record is not None:
            self._runtime.free(builder, builder.load(PTR, _field(builder, self._record, _BASE)))

    def reserve(self, builder: Builder, size: Value) -> None:
        """Make sure of room for `size` more bytes. The branch is added by `finish`."""
        limit, top = (
            builder.cast("ptrtoint", builder.load(PTR, each), size.type)
            for each in (self._limit, self._top)
        )
        self._checks.append((builder.icmp("ult", builder.binary("sub", limit, top), size), size))
        self._record = self.record

    def push(self, builder: Builder, size: int) -> Value:
        frame = builder.load(PTR, self._top)
        builder.store(self._runtime.offset(builder, frame, size), self._top)
        return frame

    def pop(self, builder: Builder, size: int) -> Value:
        frame = self._runtime.offset(builder, builder.load(PTR, self._top), -size)
        builder.store(frame, self._top)
        return frame

    def write(self, builder: Builder, frame: Value, offset: int, value: Value) -> None:
        address = self._runtime.offset(builder, frame, offset)
        self._mark(builder.store(value, address, align=self._align(value.type)), value.type)

    def read(self, builder: Builder, frame: Value, offset: int, type: Type) -> Value:
        address = self._runtime.offset(builder, frame, offset)
        return self._mark(builder.load(type, address, align=self._align(type)), type)

    def _align(self, type: Type) -> int:
        return min(ALIGN, self._context.layout.data_layout.abi_align(type))

    def _mark(self, access: Instruction, type: Type) -> Instruction:
        self._context.accesses.append((access, "tape"))
        if type.scalar.is_integer:
            access.metadata["tbaa"] = self._runtime.tape_integer
        return access

    def finish(self) -> None:
        for is_full, size in self._checks:
            block = is_full.block
            assert is_full.next is not None
            rest, slow = block.split_before(is_full.next), self._function.add_block()
            block.terminator.erase()
            builder = Builder(block)
            builder.debug_loc = is_full.debug_loc
            builder.cond_br(is_full, slow, rest).metadata["prof"] = self._runtime.rarely
            builder.move_to(slow)
            grow = self._runtime.helper(
                builder, "tape.grow", [size, self.record], self._build_grow, ("cold", "noinline")
            )
            self.call(builder, grow, [size])
            builder.br(rest)

    def _build_grow(self, builder: Builder, size: Value, record: Value) -> None:
        runtime, word = self._runtime, size.type
        base, top, limit = (builder.load(PTR, _field(builder, record, each)) for each in range(3))
        used, capacity = (
            builder.binary(
                "sub", builder.cast("ptrtoint", each, word), builder.cast("ptrtoint", base, word)
            )
            for each in (top, limit)
        )
        needed = builder.binary("add", used, size)
        needed = builder.select(builder.icmp("ult", needed, used), runtime.size(-1), needed)
        for least in (builder.binary("add", capacity, capacity), runtime.size(_SMALLEST)):
            needed = builder.select(builder.icmp("ult", needed, least), least, needed)
        base = runtime.call(builder, "realloc", PTR, base, needed)
        runtime.stop_if(
            builder, builder.icmp("eq", base, zero(PTR)), "out of memory for the tape of a gradient"
        )
        for field, offset in ((_BASE, 0), (_TOP, used), (_LIMIT, needed)):
            builder.store(runtime.offset(builder, base, offset), _field(builder, record, field))


def _field(builder: Builder, record: Value, field: int) -> Value:
    return builder.gep(PTR, record, [field]) if field else record
