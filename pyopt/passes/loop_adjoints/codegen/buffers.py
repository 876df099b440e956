"""Moves seeds and gradients between the caller's shadows and the buffers that replace its own.

`analysis/replaced_buffers.py` finds those buffers. Reverse mode goes over them three times:

1. On entry, it saves the caller's shadow pointers. A vector is lent a new shadow with exactly the
   size and capacity of its primal, so that it can grow in step with it.
2. Between the sweeps, it adds the caller's seeds to the shadow of whatever buffer is there now.
3. On exit, it adds the gradients in the lent shadows to the caller's, and puts the pointers back.

Forward mode only has to give a shadow vector the size and capacity of its primal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyopt.ir import I8, PTR, VOID, ArrayType, Builder, Value, zero
from pyopt.passes.loop_adjoints.analysis.replaced_buffers import Buffer
from pyopt.passes.loop_adjoints.codegen.context import SIZE_HEADER
from pyopt.passes.loop_adjoints.codegen.runtime import counting, new_slot
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.routines.definition import Code, Field
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot

# C++'s `operator new` by the width of `size_t`, and its `operator delete`.
_NEW, _DELETE = {32: "_Znwj", 64: "_Znwm"}, "_ZdlPv"


class _Vector:
    """The three pointers of a `std::vector`."""

    START, END, CAPACITY = Field(0), Field(1), Field(2)
    FIELDS = (START, END, CAPACITY)


class _Record:
    """What is kept about one buffer. It starts with a copy of the caller's shadow vector."""

    LENT, CHILDREN = Field(3), Field(4)
    # The bytes in the primal on entry.
    LENGTH = Field(5, is_pointer=False)
    # The entry values of the integers beside a pointer: the primal's, then the shadow's.
    COUNTS = tuple(Field(position, is_pointer=False) for position in range(6, 10))
    WORDS = 10


class _Child(NamedTuple):
    """A buffer within another, at offset `base + buffer.offset`, and the record for it."""

    buffer: Buffer
    base: Value
    record: Value


class _Walker:
    """What all the walks over a tree of buffers share. Each method takes a `Code` to emit with."""

    def __init__(self, sweep: ShadowBuilder) -> None:
        self._sweep, self._runtime = sweep, sweep.runtime
        self._mem_intrinsics = sweep.context.mem_intrinsics
        self._record_bytes = _Record.WORDS * self._runtime.word_bytes

    def _roots(self, builder: Builder) -> Iterator[tuple[Buffer, Value, Value]]:
        """Each topmost buffer, with the primal and the shadow of the argument that holds it."""
        sweep = self._sweep
        roots = sweep.context.buffers.roots if sweep.function is sweep.context.program.root else {}
        for index, buffers in roots.items():
            argument = sweep.function.arguments[index]
            shadow = sweep.shadow_of(builder, argument, Slot(0, argument.type))
            yield from ((buffer, argument, shadow) for buffer in buffers)

    def _call(
        self,
        builder: Builder,
        step: Callable[..., None],
        buffer: Buffer,
        holder: Value,
        *rest: Value,
    ) -> None:
        """Run `step(code, buffer, holder, *rest)` in a new function, unless `holder` is null."""

        def build(builder: Builder, holder: Value, *rest: Value) -> None:
            code = Code(self._runtime, builder.block)
            with code.when(code.is_not_null(holder)):
                step(code, buffer, holder, *rest)
            builder.move_to(code.block)

        name, arguments = f"buffer.{step.__name__.strip('_')}", [holder, *rest]
        builder.call(self._runtime.helper(builder, name, arguments, build, (), buffer), arguments)

    def _at(self, code: Code, holder: Value, offset: int | Value) -> Value:
        return self._runtime.offset(code, holder, offset)

    def _length(self, code: Code, vector: Value, end: Field = _Vector.END) -> Value:
        return code.distance(code.get(vector, _Vector.START), code.get(vector, end))

    def _extent(self, code: Code, buffer: Buffer, owner: Value) -> Value:
        """The bytes in a vector. For a pointer, enough for its children, or 0 if it is null."""
        if buffer.is_vector:
            return self._length(code, owner)
        is_null = code.is_null(code.get(owner, _Vector.START))
        return code.select(is_null, 0, self._runtime.size(_span(buffer)))

    def _children(
        self, code: Code, buffer: Buffer, length: Value, records: Value
    ) -> Iterator[_Child]:
        """Emits a loop over the children in `length` bytes. The caller's code is its body."""
        if not buffer.children:
            return
        stride = buffer.stride or _span(buffer)
        end = (
            length if buffer.stride else self._runtime.minimum(code, length, self._runtime.size(1))
        )
        with counting(code, end, stride) as base:
            first = code.mul(code.udiv(base, stride), len(buffer.children) * self._record_bytes)
            for index, child in enumerate(buffer.children):
                record = self._at(code, records, code.add(first, index * self._record_bytes))
                with code.when(code.icmp("ult", code.add(base, child.offset), length)):
                    yield _Child(child, base, record)

    def _point_at(self, code: Code, shadow: Value, primal: Value, memory: Value) -> None:
        """Make a shadow vector as long and as roomy as its primal."""
        for field in _Vector.FIELDS:
            code.set(shadow, field, self._at(code, memory, self._length(code, primal, field)))


def _span(buffer: Buffer) -> int:
    return buffer.children[-1].offset + 1


class LentBuffers(_Walker):
    """The three walks of reverse mode, for one lane. Construction emits the first."""

    def __init__(self, sweep: ShadowBuilder, builder: Builder) -> None:
        super().__init__(sweep)
        self._walks: list[tuple[Buffer, Value, Value, Value]] = []
        for buffer, primal, shadow in self._roots(builder):
            record = new_slot(sweep.function, ArrayType(I8, self._record_bytes))
            record.align = self._runtime.word_bytes
            self._call(builder, self._lend, buffer, shadow, primal, record)
            self._walks.append((buffer, shadow, primal, record))

    def move_seeds(self, builder: Builder) -> None:
        for walk in self._walks:
            self._call(builder, self._seed, *walk)

    def give_back(self, builder: Builder) -> None:
        """In reverse order, in case two arguments are one object."""
        for buffer, shadow, _, record in reversed(self._walks):
            self._call(builder, self._restore, buffer, shadow, record)

    # On entry

    def _lend(
        self, code: Code, buffer: Buffer, shadows: Value, primals: Value, record: Value
    ) -> None:
        runtime = self._runtime
        shadow, primal = (self._at(code, each, buffer.offset) for each in (shadows, primals))
        for field in _saved_fields(buffer):
            code.set(record, field, code.get(shadow, field))
        counts = [_count(code, each, slot) for each in (primals, shadows) for slot in buffer.counts]
        for field, count in zip(_Record.COUNTS, counts, strict=False):
            code.set(record, field, count)
        if buffer.elements is not None and not buffer.is_vector:
            return
        if not buffer.is_read:
            empty = ArrayType(PTR, len(_Vector.FIELDS))
            primal = new_slot(code.block.function, empty, zero(empty))
        length = self._extent(code, buffer, primal)
        if buffer.elements is None:
            length = runtime.minimum(code, length, self._extent(code, buffer, shadow))
        else:
            room = code.maximum(self._length(code, primal, _Vector.CAPACITY), 1)
            lent = code.checked(runtime.allocate(code, room))
            shared = runtime.minimum(code, length, self._length(code, record))
            given = code.get(record, _Vector.START)
            self._mem_intrinsics.copy_pointers(code, buffer.elements, lent, given, shared, False)
            self._point_at(code, shadow, primal, lent)
            code.set(record, _Record.LENT, lent)
        code.set(record, _Record.LENGTH, length)
        if buffer.children:
            count = (
                code.add(code.udiv(length, buffer.stride), 1) if buffer.stride else runtime.size(1)
            )
            size = code.mul(count, len(buffer.children) * self._record_bytes)
            records = code.checked(runtime.allocate(code, size))
            code.set(record, _Record.CHILDREN, records)
            starts = [code.get(each, _Vector.START) for each in (shadow, primal)]
            for child in self._children(code, buffer, length, records):
                elements = [self._at(code, each, child.base) for each in starts]
                self._lend(code, child.buffer, elements[0], elements[1], child.record)

    # Between the sweeps

    def _seed(
        self, code: Code, buffer: Buffer, shadows: Value, primals: Value, record: Value
    ) -> None:
        """In a replaced vector, `record` is only the caller's shadow vector."""
        runtime = self._runtime
        shadow, primal = (self._at(code, each, buffer.offset) for each in (shadows, primals))
        seeds, now, memory = (code.get(each, _Vector.START) for each in (record, shadow, primal))
        if buffer.elements is None:
            length = runtime.minimum(
                code, code.get(record, _Record.LENGTH), self._extent(code, buffer, primal)
            )
            for child in self._children(code, buffer, length, code.get(record, _Record.CHILDREN)):
                elements = [self._at(code, each, child.base) for each in (now, memory)]
                self._seed(code, child.buffer, elements[0], elements[1], child.record)
            return
        # A buffer that is its own shadow has none.
        is_new = code.and_(code.icmp("ne", now, seeds), code.icmp("ne", now, memory))
        with code.when(
            code.and_(is_new, code.and_(code.is_not_null(seeds), code.is_not_null(memory)))
        ):
            if buffer.is_vector:
                length = runtime.minimum(
                    code, self._length(code, record), self._length(code, primal)
                )
            else:
                length = self._seeded_bytes(code, buffer, primals, now, record)
            self._mem_intrinsics.move_adjoints(code, buffer.elements, seeds, now, length, False)
            for child in self._children(code, buffer, length, record):
                given = self._at(code, self._at(code, seeds, child.base), child.buffer.offset)
                elements = [self._at(code, each, child.base) for each in (now, memory)]
                self._seed(code, child.buffer, elements[0], elements[1], given)

    def _seeded_bytes(
        self, code: Code, buffer: Buffer, primals: Value, now: Value, record: Value
    ) -> Value:
        """The size of the new allocation, unless the counts show that the seeds are fewer.

        An integer is the buffer's length, or two are its rows and columns, if they give its size.
        """
        assert buffer.elements is not None
        runtime, period, number = self._runtime, buffer.elements.period, len(buffer.counts)
        size: Value = runtime.as_integer(code.load(code.word, self._at(code, now, -SIZE_HEADER)))
        final = [_count(code, primals, slot) for slot in buffer.counts]
        saved = [code.get(record, field) for field in _Record.COUNTS[: 2 * number]]

        def bytes_for(counts: list[Value]) -> Value:
            total: Value = runtime.size(period)
            for count in counts:
                total = code.mul(total, count)
            return total

        length = size
        for chosen in ([0], [1], [0, 1])[: 2 * number - 1] if number else ():
            before = code.maximum(*(bytes_for([saved[s + e] for e in chosen]) for s in (0, number)))
            is_length = code.icmp("eq", bytes_for([final[each] for each in chosen]), size)
            length = code.select(is_length, runtime.minimum(code, size, before), length)
        return length

    # On exit

    def _restore(self, code: Code, buffer: Buffer, shadows: Value, record: Value) -> None:
        runtime, given = self._runtime, code.get(record, _Vector.START)
        is_lent = buffer.is_vector and buffer.elements is not None
        if buffer.children:
            records, length = code.get(record, _Record.CHILDREN), code.get(record, _Record.LENGTH)
            start = code.get(record, _Record.LENT) if is_lent else given
            for child in self._children(code, buffer, length, records):
                self._restore(code, child.buffer, self._at(code, start, child.base), child.record)
            runtime.free(code, records)
        if buffer.elements is None:
            return
        if is_lent:
            lent, length = code.get(record, _Record.LENT), code.get(record, _Record.LENGTH)
            shared = runtime.minimum(code, length, self._length(code, record))
            self._mem_intrinsics.move_adjoints(code, buffer.elements, lent, given, shared, False)
            runtime.free(code, lent)
        for field in _saved_fields(buffer):
            code.set(self._at(code, shadows, buffer.offset), field, code.get(record, field))


def _saved_fields(buffer: Buffer) -> tuple[Field, ...]:
    is_replaced_vector = buffer.is_vector and buffer.elements is not None
    return _Vector.FIELDS if is_replaced_vector else (_Vector.START,)


def _count(code: Code, holder: Value, slot: Slot) -> Value:
    count = code.load(slot.type, code.runtime.offset(code, holder, slot.offset), align=1)
    return code.zext_or_trunc(code.runtime.as_integer(count), code.word)


class _Capacities(_Walker):
    """The one walk of forward mode."""

    def match(self, builder: Builder) -> None:
        for buffer, primal, shadow in self._roots(builder):
            self._call(builder, self._match, buffer, shadow, primal)

    def _match(self, code: Code, buffer: Buffer, shadows: Value, primals: Value) -> None:
        shadow, primal = (self._at(code, each, buffer.offset) for each in (shadows, primals))
        if not buffer.is_read:
            return
        if buffer.is_vector and buffer.elements is not None:
            self._resize(code, shadow, primal)
        if buffer.children:
            lengths = [self._extent(code, buffer, each) for each in (shadow, primal)]
            starts = [code.get(each, _Vector.START) for each in (shadow, primal)]
            length = self._runtime.minimum(code, *lengths)
            for child in self._children(code, buffer, length, zero(PTR)):
                self._match(code, child.buffer, *(self._at(code, e, child.base) for e in starts))

    def _resize(self, code: Code, shadow: Value, primal: Value) -> None:
        runtime, old = self._runtime, code.get(shadow, _Vector.START)
        room, had = (self._length(code, each, _Vector.CAPACITY) for each in (primal, shadow))
        length, given = (self._length(code, each) for each in (primal, shadow))
        with code.when(code.or_(code.icmp("ult", had, room), code.icmp("ne", given, length))):
            memory = code.libc(_NEW[code.word.width], PTR, room)
            runtime.clear(code, memory, room)
            runtime.copy(code, memory, old, runtime.minimum(code, length, given))
            code.libc(_DELETE, VOID, old)
            self._point_at(code, shadow, primal, memory)


def match_capacities(sweep: ShadowBuilder, builder: Builder) -> None:
    """On entry in forward mode."""
    _Capacities(sweep).match(builder)
