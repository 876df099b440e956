"""Retention: a temporary that is written once is kept whole, instead of being copied to the tape.

    t = malloc(n)
    for i: t[i] = a[i] + b[i]        the only writes, and they go to the newest `t`
    for i: s += t[i] * t[i - 1]      the reverse sweep loads these again
    free(t)                          left out

Points-to analysis has one region for all the objects from one allocation, so it sees the next
trip's writes overwrite this trip's `t`. The analysis here uses recency to tell them apart. If all
writes go to the newest object, and in the trip that allocates it, then an object is final once the
*window* from the allocation to the last write is over. A load can be repeated if it is outside the
window, or if its pointer is older than the allocation.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pyopt.analysis.natural_loops import Loop, loops
from pyopt.ir import Block, Instruction, Poison, Undef, Value, zero
from pyopt.passes.loop_adjoints.analysis.regions import Region
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.program import ReturningBody
from pyopt.passes.loop_adjoints.reverse.temporaries import Temporaries
from pyopt.passes.loop_adjoints.rules.library import Role

# How many values a pointer is followed through.
_LONGEST_CHAIN = 64


class _Window(NamedTuple):
    """The allocation, the innermost loop around it, and the position of the last write."""

    allocation: Instruction
    loop: Loop | None
    end: int


class Retention:
    """Tells which loads can be repeated if their memory is kept, and notes what must then be."""

    def __init__(self, context: Context, temporaries: Temporaries) -> None:
        self._program, self._points_to = context.program, context.points_to
        self._temporaries, self._has_checkpoints = temporaries, context.runtime.has_checkpoints
        self._windows: dict[Region, _Window | None] = {}
        self.retained: dict[Region, None] = {}
        # Whether any memory is retained, for a snapshot if not for a temporary.
        self.is_used = False

    def can_reload(self, load: Instruction) -> bool:
        if self._program.goal.is_split or self._has_checkpoints:
            return False
        regions = self._points_to.targets(load.pointer)
        if load.flags or not regions or not all(self._is_final(each, load) for each in regions):
            return False
        groups = dict.fromkeys(self._temporaries.group(region) for region in regions)
        return all(self._is_worth_keeping(each, load) for group in groups for each in group)

    def note_reload(self, load: Instruction) -> None:
        self.is_used = True
        for region in self._points_to.targets(load.pointer):
            if region not in self.retained:
                self.retained.update(dict.fromkeys(self._temporaries.group(region)))

    def _is_worth_keeping(self, region: Region, load: Instruction) -> bool:
        """The load must run in a loop of its own, and for each object rather than for the last."""
        allocation, reading = region.origin, loops(load.function).loop_of(load.block)
        assert isinstance(allocation, Instruction)
        if reading is None:
            return False
        if allocation.function is not load.function:
            return load.function is not self._program.root
        making = loops(load.function).loop_of(allocation.block)
        return making is None or (making is not reading and reading in making)

    def _is_final(self, region: Region, load: Instruction) -> bool:
        if region not in self._windows:
            can_move = bool(self._temporaries.group(region))
            self._windows[region] = self._find_window(region) if can_move else None
        window = self._windows[region]
        if window is None:
            return False
        if load.function is not window.allocation.function or not self._is_in(window, load):
            return True
        start = self._positions[window.allocation]
        sources = self._sources(load.pointer, start)
        return sources is not None and not any(
            self._positions.get(each, -1) >= start and region in self._points_to.all_targets(each)
            for each in sources
        )

    def _find_window(self, region: Region) -> _Window | None:
        allocation = region.origin
        assert isinstance(allocation, Instruction)
        body = self._program.bodies[allocation.function]
        loop, start = loops(body.function).loop_of(allocation.block), self._positions[allocation]
        if not body.is_reducible:
            return None
        end = start
        for write, pointer in self._writes[region]:
            if write.function is not body.function or (loop and write.block not in loop):
                return None
            sources = self._sources(pointer, start)
            if sources is None or any(e is not allocation and not _is_null(e) for e in sources):
                return None
            end = max(end, self._positions[write])
        window = _Window(allocation, loop, end)
        # A callee could read the object before it is complete.
        return None if any(self._is_in(window, call) for call in self._calls[body]) else window

    def _is_in(self, window: _Window, instruction: Instruction) -> bool:
        """Whether an instruction may run after the allocation and before one of the writes."""
        position = earliest = self._positions[instruction]
        loop = loops(instruction.function).loop_of(instruction.block)
        while loop is not None and window.allocation.block not in loop:
            earliest, loop = self._positions[loop.header.instructions[0]], loop.parent
        return position > self._positions[window.allocation] and earliest <= window.end

    def _sources(self, pointer: Value, start: int) -> list[Value] | None:
        """What a pointer is an offset from, looking through what is computed after `start`."""
        found, pending, seen = [], [pointer], {pointer}
        for value in pending:
            if not isinstance(value, Instruction) or self._positions.get(value, -1) <= start:
                earlier: tuple[Value, ...] = ()
            elif value.opcode == "getelementptr":
                earlier = (value.pointer,)
            elif value.opcode == "phi":
                earlier = tuple(each for each, _ in value.incoming)
            else:
                earlier = value.operands[1:] if value.opcode == "select" else ()
            if not earlier:
                found.append(value)
            pending += [each for each in dict.fromkeys(earlier) if each not in seen]
            seen.update(earlier)
            if len(pending) > _LONGEST_CHAIN:
                return None
        return found

    @cached_property
    def _positions(self) -> dict[Value, int]:
        """An order in which only a back edge leads to an earlier instruction."""
        blocks = (block for body in self._program.bodies.values() for block in _nested_order(body))
        instructions = (each for block in blocks for each in block.instructions)
        return {each: index for index, each in enumerate(instructions)}

    @cached_property
    def _calls(self) -> dict[ReturningBody, list[Instruction]]:
        calls = defaultdict(list)
        for call in self._program.calls(Role.PRIVATE_COPY):
            calls[self._program.bodies[call.function]].append(call)
        return calls

    @cached_property
    def _writes(self) -> dict[Region, list[tuple[Instruction, Value]]]:
        writes = defaultdict(list)
        for instruction in self._program.instructions:
            if (pointer := self._program.written_pointer(instruction)) is not None:
                for region in self._points_to.targets(pointer):
                    writes[region].append((instruction, pointer))
        return writes


def _nested_order(body: ReturningBody) -> Iterator[Block]:
    """Reverse post-order, but with all the blocks of a loop before those that it leads to."""
    forest = loops(body.function)
    members: dict[Loop | None, list[Block | Loop]] = defaultdict(list)
    for block in body.blocks:
        loop = forest.loop_of(block)
        if loop is not None and loop.header is block:
            members[loop.parent].append(loop)
        members[loop].append(block)
    pending = members[None][::-1]
    while pending:
        member = pending.pop()
        if isinstance(member, Loop):
            pending += members[member][::-1]
        else:
            yield member


def _is_null(pointer: Value) -> bool:
    return pointer is zero(pointer.type) or isinstance(pointer, Poison | Undef)
