"""Decides which loops can run twice, and what has to be logged for that.

Running a segment again needs memory as it was. So each write that may touch what the loops use is
logged, from the first loop until the function returns. Logged memory must stay allocated, and must
get the same address the second time, so the heap temporaries among it move to the pool.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.analysis.natural_loops import Loop
from pyopt.ir import Block, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.reverse.temporaries import Temporaries
from pyopt.passes.loop_adjoints.rules.library import Role

_REPEATABLE = (
    *(Role.PRIVATE_COPY, Role.INTEGER, Role.IDENTITY, Role.BARRIER),
    *(Role.COPY, Role.FILL, Role.ALLOCATE, Role.FREE),
)
# With these roles, an instruction can be repeated if it writes nothing.
_OPAQUE = (None, Role.UNKNOWN, Role.INERT, Role.INACTIVE)
_PRINTING = ("fprintf", "__fprintf_chk", "fwrite")
_RETURNING_THE_STREAM = (
    *("_ZNSolsE", "_ZNSo9_M_insert", "_ZNSo3putE", "_ZNSo5flushE"),
    *("_ZSt16__ostream_insert", "_ZStlsISt11char_traitsIcE"),
)
_STACK_SCOPES = ("llvm.stacksave", "llvm.stackrestore")


class Obstacle(Exception):
    """What keeps a loop from having checkpoints."""

    def __init__(self, instruction: Instruction, reason: str) -> None:
        super().__init__(reason)
        self.instruction, self.reason = instruction, reason


class Plan:
    """Construction raises an `Obstacle`, or else fills in the attributes."""

    def __init__(self, sweep: Augmented, temporaries: Temporaries, loops: Sequence[Loop]) -> None:
        """`sweep` is the root's, and `loops` are outermost loops in it."""
        self._sweep, self._context, self._temporaries = sweep, sweep.context, temporaries
        self._program, self._points_to = sweep.context.program, sweep.context.points_to
        self.loops = loops
        # The writes to log, each with its pointer.
        self.logged: dict[Instruction, Value] = {}
        self.moved: dict[Region, None] = {}
        # The calls of `free` that must wait for the reverse sweep.
        self.postponed: dict[Instruction, None] = {}
        # The calls that only print, and are left out the second time. One whose result is used
        # returns its first argument.
        self.skipped: set[Instruction] = set()
        self._needed: set[Region] = set()
        self._needs_shared = False
        repeated = self._with_callees(block for loop in loops for block in loop.blocks)
        for instruction in repeated:
            self._check_repeated(instruction)
        later = self._with_callees(self._blocks_from([loop.header for loop in loops]))
        known = -1
        while known != len(self._needed):
            known = len(self._needed)
            for instruction in later:
                self._visit(instruction)

    def _blocks_from(self, headers: list[Block]) -> Iterator[Block]:
        body, seen = self._sweep.body, set(headers)
        for block in body.blocks:
            if block in seen or any(each in seen for each in body.predecessors(block)):
                seen.add(block)
                yield block

    def _with_callees(self, blocks: Iterable[Block]) -> list[Instruction]:
        program, seen = self._program, set()
        found = [each for block in blocks for each in block.instructions if each in program.times]
        for instruction in found:
            if program.roles.get(instruction) is Role.PRIVATE_COPY:
                callee = program.callee(instruction)
                if callee not in seen:
                    seen.add(callee)
                    found += callee.instructions
        return found

    def _need(self, regions: Iterable[Region]) -> None:
        for region in regions:
            self._needed.add(region)
            self._needs_shared |= region.is_shared and not region.is_constant

    def _is_needed(self, regions: Iterable[Region]) -> bool:
        return any(r in self._needed or (r.is_shared and self._needs_shared) for r in regions)

    def _given(self, call: Instruction) -> list[Region]:
        return reachable(r for each in call.arguments for r in self._points_to.all_targets(each))

    def _check_repeated(self, instruction: Instruction) -> None:
        role = self._program.roles.get(instruction)
        if instruction.opcode in ("load", "store") and not instruction.flags:
            self._need(self._points_to.targets(instruction.pointer))
        elif role is Role.ALLOCATE or instruction.opcode == "alloca":
            self._check_allocation(instruction)
        elif role in (Role.COPY, Role.FILL):
            self._need(r for each in instruction.arguments for r in self._points_to.targets(each))
        elif self._is_repeatable(instruction):
            return
        elif self._can_skip(instruction):
            self.skipped.add(instruction)
        elif role not in _OPAQUE or may_write_memory(instruction) or instruction.opcode == "load":
            raise Obstacle(instruction, "it has an effect that must not be repeated")
        elif may_read_memory(instruction):
            self._need([self._points_to.unknown, *self._given(instruction)])

    def _is_repeatable(self, call: Instruction) -> bool:
        if self._program.roles.get(call) in _REPEATABLE or call.intrinsic in _STACK_SCOPES:
            return True
        return self._program.is_arithmetic(call)

    def _can_skip(self, call: Instruction) -> bool:
        if call.function is not self._program.root or not self._only_prints(call):
            return False
        return not call.is_used or call.callee.name.startswith(_RETURNING_THE_STREAM)

    def _only_prints(self, call: Instruction) -> bool:
        role = self._program.roles.get(call)
        if role is Role.NON_NUMERIC:
            return call.callee.name.startswith(_PRINTING + _RETURNING_THE_STREAM)
        return role is Role.INERT

    def _check_allocation(self, allocation: Instruction) -> None:
        region = self._points_to.regions[allocation]
        if region in self._sweep.activity.shadowed and self._sweep.is_written_forward(region):
            raise Obstacle(allocation, "it allocates memory for pointers to active memory")
        if region.kind is RegionKind.HEAP:
            self._need([region])
        elif allocation.function is self._program.root and not self._sweep.scope_ends(allocation):
            raise Obstacle(allocation, "it allocates on the stack for longer than a trip")

    def _visit(self, instruction: Instruction) -> None:
        """For anything that runs once the first loop has begun."""
        role, points_to = self._program.roles.get(instruction), self._points_to
        if (pointer := self._program.written_pointer(instruction)) is not None:
            if self._is_needed(points_to.targets(pointer)):
                self._log(instruction, pointer)
        elif role is Role.ALLOCATE:
            if self._is_needed(points_to.targets(instruction)):
                self._check_allocation(instruction)
                self._move(instruction, points_to.targets(instruction))
        elif role is Role.FREE:
            regions = points_to.targets(instruction.operand(0))
            if self._is_needed(regions) and instruction in self._context.postponed_frees:
                self.postponed[instruction] = None
            elif self._is_needed(regions):
                self._move(instruction, [r for r in regions if r.kind is not RegionKind.STACK])
        elif role is not None and not self._is_repeatable(instruction):
            if self._only_prints(instruction):
                return
            reached = [points_to.unknown, *self._given(instruction)]
            if may_write_memory(instruction) and self._is_needed(reached):
                raise Obstacle(instruction, "it may change memory that the loop uses")

    def _log(self, write: Instruction, pointer: Value) -> None:
        regions = self._points_to.targets(pointer)
        are_brief = [self._is_brief(region) for region in regions]
        if all(are_brief):
            return
        if any(are_brief) or pointer.type is not self._program.root.type:
            raise Obstacle(write, "what it writes to may be gone before it can be restored")
        if write.function not in self._context.halves:
            raise Obstacle(write, "it writes in a function that has no derivative")
        if self._mixes_shadows(write):
            raise Obstacle(write, "it overwrites pointers to active memory along with other data")
        self.logged[write] = pointer
        self._need(regions)

    def _is_brief(self, region: Region) -> bool:
        """Whether this is stack memory that no trip leaves to the next."""
        alloca = region.origin
        if region.kind is not RegionKind.STACK or not isinstance(alloca, Instruction):
            return False
        return alloca.function is not self._program.root or alloca.block in self._sweep.body.cyclic

    def _mixes_shadows(self, write: Instruction) -> bool:
        """Whether running it again may write to a shadow where adjoints are being summed."""
        context, sweep = self._context, self._sweep
        if not sweep.activity.has_shadow(self._program.written_pointer(write) or write):
            return False
        if write.opcode != "store":
            return write.opcode.is_call and context.memory_layouts.may_hold_pointers(write)
        parts = (*sweep.stored_pointers(write), *sweep.stored_parts(write))
        return any(context.types.is_reused(write, part) for part in parts)

    def _move(self, call: Instruction, regions: Iterable[Region]) -> None:
        for region in (each for each in regions if each not in self.moved):
            group = self._temporaries.group(region)
            if not group:
                raise Obstacle(call, "it allocates or frees memory that other code may see")
            self.moved.update(dict.fromkeys(group))
            self._need(group)
