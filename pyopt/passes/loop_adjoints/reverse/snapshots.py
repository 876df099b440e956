"""Snapshots: an array that a loop nest reads again and again is copied once, as a whole.

    for i:                               for i:
      for j:                      =>       copy = the same as before, or else a copy of v[0 : n]
        s[i] += w[i][j] * v[j]             for j: s[i] += w[i][j] * v[j]

The reverse sweep loads `copy[j]`, so the tape takes one pointer for each `i` instead of a number
for each `i` and `j`. Nothing in the outer loop may write to the array. That the inner loop reads
the same range each time is only expected, and tested at run time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pyopt.analysis.addresses import Addresses
from pyopt.analysis.effects import may_write_memory
from pyopt.analysis.natural_loops import Loop
from pyopt.ir import FALSE, PTR, ArrayType, Builder, Instruction, Value, zero
from pyopt.passes.loop_adjoints.analysis.regions import Region
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG
from pyopt.passes.loop_adjoints.reverse.strides import Strides
from pyopt.passes.loop_adjoints.reverse.tape import Tape
from pyopt.passes.loop_adjoints.routines import pool
from pyopt.passes.loop_adjoints.routines.definition import Code, Field
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.transforms.local import erase_if_dead

# How many values an address is followed through.
_LONGEST_CHAIN = 32


class _Latest:
    """The latest copy that an inner loop has made since the outer loop began."""

    COPY, START, LENGTH = Field(0), Field(1), Field(2, is_pointer=False)
    TYPE = ArrayType(PTR, 3)


class Snapshots:
    """Adds snapshots to one function's forward sweep as they are asked for."""

    def __init__(self, reverse_cfg: ReverseCFG, tape: Tape) -> None:
        self._reverse_cfg, self._tape, context = reverse_cfg, tape, reverse_cfg.context
        self._program, self._points_to = context.program, context.points_to
        self._runtime, self._layout = context.runtime, context.layout
        self._visited: set[Loop] = set()
        self._written: dict[Loop, set[Region] | None] = {}
        # For each load that has a snapshot, its address in that.
        self._addresses: dict[Instruction, Instruction] = {}
        # For each snapshot: the call that takes it, and the load of its address.
        self._taken: list[tuple[Instruction, Instruction]] = []

    def address(self, load: Instruction) -> Value | None:
        """Where a load finds its value again, for as long as the gradient runs."""
        loop = self._reverse_cfg.forest.loop_of(load.block) if load.opcode == "load" else None
        # Copies would pile up where checkpoints are to bound the memory.
        if self._runtime.has_checkpoints:
            return None
        if loop in self._reverse_cfg.counters and loop not in self._visited:
            self._visited.add(loop)
            if loop.parent is not None and self._reverse_cfg.body.is_reducible:
                self._visit(loop, loop.parent)
        return self._addresses.get(load)

    def erase_unused(self) -> bool:
        """Gives whether any snapshot is left."""
        erase_if_dead(list(self._addresses.values()))
        for call, copy in self._taken:
            if copy.parent is None:
                call.erase()
        return any(copy.parent is not None for _, copy in self._taken)

    def _visit(self, loop: Loop, outer: Loop) -> None:
        strides = Strides(self._reverse_cfg.counters[loop], self._runtime, self._layout)
        for offsets in self._arrays(loop, strides):
            first = min(offsets, key=offsets.__getitem__)
            stride, size = strides.of(first.pointer), self._layout.size(first.type)
            # The loads of one trip must cover the array up to those of the next.
            if not stride or abs(stride) != len(set(offsets.values())) * size:
                continue
            if max(offsets.values()) - offsets[first] + size != abs(stride):
                continue
            if self._is_unchanged(first, outer) and self._recurs(first.pointer, outer):
                self._take(loop, strides, offsets, stride)

    def _arrays(self, loop: Loop, strides: Strides) -> Iterator[dict[Instruction, int]]:
        """The loads of numbers that are a constant apart, each with its offset."""
        addresses = Addresses(self._layout.data_layout)
        groups: dict[object, dict[Instruction, int]] = defaultdict(dict)
        for load in (each for block in loop.own_blocks for each in block.instructions):
            is_plain = load.opcode == "load" and not load.flags and load in self._program.times
            if is_plain and load.type.scalar.is_float and strides.runs_on_each_trip(load):
                base, terms, offset = addresses.of(load.pointer)
                groups[base, terms, load.type, load.block][load] = self._runtime.size(offset).signed
        return iter(groups.values())

    def _is_unchanged(self, load: Instruction, outer: Loop) -> bool:
        if outer not in self._written:
            self._written[outer] = self._find_written(outer)
        written, read = self._written[outer], self._points_to.targets(load.pointer)
        if written is None or not read or load.pointer.type is not PTR:
            return False
        writes_outside = any(region.is_shared for region in written)
        return not any(r in written or (r.is_shared and writes_outside) for r in read)

    def _find_written(self, loop: Loop) -> set[Region] | None:
        """The regions that a loop may write to or allocate. None if that is not known."""
        program, written = self._program, set[Region]()
        instructions = (each for block in loop.blocks for each in block.instructions)
        for instruction in filter(program.times.__contains__, instructions):
            role = program.roles.get(instruction)
            if (pointer := program.written_pointer(instruction)) is not None:
                written.update(self._points_to.targets(pointer))
            elif role is Role.ALLOCATE or instruction.opcode == "alloca":
                written.update(self._points_to.targets(instruction))
            elif role is Role.FREE or program.is_arithmetic(instruction):
                continue
            elif may_write_memory(instruction):
                return None
        return written

    def _recurs(self, pointer: Value, outer: Loop) -> bool:
        """Whether an address does not seem to depend on the trip of the outer loop."""
        pending = [pointer]
        for value in pending:
            if not isinstance(value, Instruction) or value.block not in outer:
                continue
            if value.opcode == "phi" and value.block is outer.header:
                return False
            pending += [each for each in value.operands if each not in pending]
            if len(pending) > _LONGEST_CHAIN:
                return False
        return True

    def _take(
        self, loop: Loop, strides: Strides, offsets: dict[Instruction, int], step: int
    ) -> None:
        counters, runtime = self._reverse_cfg.counters, self._runtime
        assert loop.parent is not None
        first = min(offsets, key=offsets.__getitem__)
        latest = new_slot(self._reverse_cfg.body.function, _Latest.TYPE)
        Builder(counters[loop.parent].preheader.terminator).store(zero(_Latest.TYPE), latest)
        code = Code(runtime, counters[loop].preheader.terminator)
        start = strides.at_first_trip(code, first.pointer)
        lowest, length = strides.extent(code, first, start, step, abs(step))
        arguments = [self._tape.state, latest, lowest, length]
        call = code.call(runtime.helper(code, "snapshot", arguments, self._build_copy), arguments)
        copy = code.get(latest, _Latest.COPY)
        self._taken.append((call, copy))
        origin = code.ptr_add(copy, code.add(length, step)) if step < 0 else copy
        for load, offset in offsets.items():
            builder = Builder(load)
            distance = builder.add(builder.mul(counters[loop].index, step), offset - offsets[first])
            self._addresses[load] = builder.ptr_add(origin, distance)

    def _build_copy(
        self, builder: Builder, state: Value, latest: Value, start: Value, length: Value
    ) -> None:
        code = Code(self._runtime, builder.block)
        has_moved = code.icmp("ne", start, code.get(latest, _Latest.START))
        has_grown = code.icmp("ugt", length, code.get(latest, _Latest.LENGTH))
        with code.when(code.or_(has_moved, has_grown)):
            copy = pool.retain(self._runtime, code, state, length, FALSE)
            self._runtime.copy(code, copy, start, length)
            code.set(latest, _Latest.COPY, copy)
            code.set(latest, _Latest.START, start)
            code.set(latest, _Latest.LENGTH, length)
        builder.move_to(code.block)
