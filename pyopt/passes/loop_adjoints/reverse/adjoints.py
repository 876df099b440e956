"""The adjoint code of instructions, by the chain rule.

When the reverse sweep reaches a definition, it takes that value's adjoint, resets it to zero, and
hands out what it took to the operands. So a value that is defined in a loop starts each trip with
an adjoint of zero, whatever the shape of the loop. A store is a definition of memory in this sense.

    %r = fmul %a, %b          g = dr; dr = 0; da += g * b; db += g * a
    %v = load %p              g = dv; dv = 0; *dp += g
    store %v, %p              g = *dp; *dp = 0; dv += g

The code built here uses the forward sweep's values as if they were still there.
`rematerialization.py` and `caching.py` then make that true.
"""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.ir import (
    I1,
    Builder,
    ConstantAggregate,
    ConstantInt,
    Function,
    Instruction,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.reverse.overlapping_loads import Run, on_grid, overlapping_loads
from pyopt.passes.loop_adjoints.routines import pool
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot
from pyopt.transforms.aggregates import extract_bytes

# The order in which adjoints are summed means nothing, so LLVM may vectorize the sums.
_SUM_FLAGS = ("reassoc", "nsz")


class Adjoints:
    """Builds the adjoint code of one lane, and keeps the adjoints of its values."""

    def __init__(self, sweep: Augmented, function: Function) -> None:
        """`function` is where the reverse sweep's code goes."""
        self.sweep, self._function = sweep, function
        self._context, self._activity, self._layout = sweep.context, sweep.activity, sweep.layout
        # Between blocks, adjoints are in stack slots. Within one, their terms are summed here.
        self._sums: dict[Value, dict[Slot, Value]] = {}
        self.variables: dict[tuple[Value, Slot], Instruction] = {}
        self._runs = overlapping_loads(sweep)
        # The adjoints of the loads in runs, until the reverse sweep has passed all of a run.
        self._waiting: dict[Instruction, Value] = {}

    def add(self, builder: Builder, value: Value, slot: Slot, adjoint: Value) -> None:
        """Add to the adjoint of a float, or of a vector of floats, anywhere in a value."""
        if not self._activity.active(value) & self._layout.mask(slot):
            return
        if slot.type.is_vector and slot.type is not value.type:
            for index, (offset, type) in enumerate(self._layout.members(slot.type)):
                self.add(
                    builder,
                    value,
                    Slot(slot.offset + offset, type),
                    builder.extract_element(adjoint, index),
                )
            return
        sums = self._sums.setdefault(value, {})
        sums[slot] = _sum(builder, sums.get(slot), adjoint)

    def take(self, builder: Builder, value: Value, part: Slot) -> Value | None:
        """Give the adjoint of part of a value and reset it. None if it is sure to be zero."""
        adjoint = self._take_sum(builder, value, part)
        is_local = isinstance(value, Instruction) and all(
            user.parent is value.parent and user.opcode != "phi" for user in value.instruction_users
        )
        if is_local:
            return adjoint
        variable = self._variable(value, part)
        total = _sum(builder, adjoint, builder.load(part.type, variable))
        builder.store(zero(part.type), variable)
        return total

    def flush(self, builder: Builder) -> None:
        """Add the pending sums to their stack slots, as must be done at the end of a block."""
        for value in list(self._sums):
            for part in self._activity.float_parts(value):
                if (adjoint := self._take_sum(builder, value, part)) is not None:
                    variable = self._variable(value, part)
                    builder.store(
                        _sum(builder, builder.load(part.type, variable), adjoint), variable
                    )
        self._sums = {}

    def _take_sum(self, builder: Builder, value: Value, part: Slot) -> Value | None:
        sums = self._sums.get(value, {})
        whole, lanes = sums.pop(part, None), None
        for index, lane in enumerate(self._layout.members(part.type) if sums else ()):
            if lane in sums:
                lanes = builder.insert_element(lanes or zero(part.type), sums.pop(lane), index)
        return whole if lanes is None else _sum(builder, whole, lanes)

    def _variable(self, value: Value, part: Slot) -> Instruction:
        if (value, part) not in self.variables:
            self.variables[value, part] = new_slot(self._function, part.type, zero(part.type))
        return self.variables[value, part]

    def reverse(self, builder: Builder, instruction: Instruction) -> None:
        """Add the adjoint code of any instruction but a phi or a call of a derivative."""
        sweep, role = self.sweep, self._context.program.roles.get(instruction)
        if instruction in sweep.custom_calls:
            sweep.custom_calls[instruction].build_reverse(builder, self)
            return
        for part in self._activity.float_parts(instruction):
            if (adjoint := self.take(builder, instruction, part)) is not None:
                self._hand_out(builder, instruction, part, adjoint)
        if instruction in self._runs and self._runs[instruction].last is instruction:
            self._reverse_run(builder, self._runs[instruction])
        if instruction in sweep.access_shadows:
            if instruction.opcode == "store":
                self._reverse_store(builder, instruction)
            elif role is not None and not self._context.memory_layouts.holds_only_integers(
                instruction
            ):
                self._reverse_block_write(builder, instruction)
        if instruction in sweep.resizes:
            memory_layout = self._context.memory_layouts.of(instruction)
            self._context.mem_intrinsics.move_adjoints(
                builder, memory_layout, *sweep.resizes[instruction], False
            )
        if instruction in sweep.pooled:
            pool.wipe(sweep.runtime, builder, sweep.pooled[instruction])

    def _hand_out(
        self, builder: Builder, instruction: Instruction, part: Slot, adjoint: Value
    ) -> None:
        moves = self._context.program.moves.get(instruction)
        if instruction in self._runs:
            self._waiting[instruction] = adjoint
        elif instruction.opcode == "load":
            self._add_to_shadow(builder, instruction, part.offset, adjoint)
        elif instruction.opcode == "select":
            # Multiplying by a mask instead would let an infinity through.
            condition, nothing = self.sweep.condition(builder, instruction, part), zero(part.type)
            for index, arms in ((1, (adjoint, nothing)), (2, (nothing, adjoint))):
                if self._activity.active(instruction.operand(index)):
                    self.add(
                        builder, instruction.operand(index), part, builder.select(condition, *arms)
                    )
        elif moves is None:
            self._apply_rule(builder, instruction, adjoint)
        else:
            for operand, source, target, size in moves:
                is_whole = size >= self._layout.size(part.type)
                for piece in [Slot(0, part.type)] if is_whole else self._layout.leaves(part.type):
                    at = part.offset + piece.offset
                    if (
                        target <= at
                        and at + self._layout.size(piece.type) <= target + size
                        and self._activity.active(operand)
                    ):
                        moved = extract_bytes(builder, adjoint, *piece)
                        self.add(builder, operand, Slot(at - target + source, piece.type), moved)

    def _add_to_shadow(self, builder: Builder, load: Instruction, offset: int, term: Value) -> None:
        sweep = self.sweep
        address, align = sweep.address(builder, load, Slot(offset, term.type))
        if self._context.threads.is_contended(load, load.pointer):
            sweep.runtime.add_atomically(builder, address, term)
            return
        old = sweep.in_shadow(builder.load(term.type, address, align=align), load)
        sweep.in_shadow(builder.store(_sum(builder, old, term), address, align=align), load)

    def _reverse_run(self, builder: Builder, run: Run) -> None:
        adjoints: dict[int, Value] = {}
        for load, start in run.starts.items():
            if load in self._waiting:
                adjoints[start] = _sum(builder, adjoints.get(start), self._waiting.pop(load))
        lowest, totals = next(iter(run.starts)), dict[int, Value]()
        end = max(run.starts.values()) + lowest.type.element_count
        for start, term in on_grid(builder, adjoints, end) if adjoints else ():
            totals[start] = _sum(builder, totals.get(start), term)
        size = self._layout.size(lowest.type.scalar)
        for start, total in reversed(totals.items()):
            self._add_to_shadow(builder, lowest, start * size, total)

    def _apply_rule(self, builder: Builder, instruction: Instruction, adjoint: Value) -> None:
        useful = self._activity.useful[instruction]
        lanes = [
            bool(useful & self._layout.mask(each))
            for each in self._layout.members(instruction.type)
        ]
        for index, operand in enumerate(instruction.operands):
            if operand.type.scalar.is_float and self._activity.active(operand):
                term = self._context.contribution(builder, instruction, index, adjoint)
                if term is not None:
                    if not all(lanes):
                        # In a lane that nothing uses, the other operand may be poison.
                        mask = ConstantAggregate(
                            term.type.with_scalar(I1), [ConstantInt(I1, each) for each in lanes]
                        )
                        term = builder.select(mask, term, zero(term.type))
                    self.add(
                        builder,
                        operand,
                        Slot(0, operand.type),
                        Calculator(builder, operand.type).real(term),
                    )

    def _reverse_store(self, builder: Builder, store: Instruction) -> None:
        sweep, value = self.sweep, store.operand(0)
        for part in sweep.stored_pointers(store):
            # An earlier float must not take the pointer's bits for its adjoint.
            if self._context.types.is_reused(store, part):
                sweep.write(builder, store, part, zero(part.type))
        for part in sweep.stored_parts(store):
            address, align = sweep.address(builder, store, part)
            if not part.type.is_integer and self._activity.active(value) & self._layout.mask(part):
                adjoint: Value = sweep.in_shadow(
                    builder.load(part.type, address, align=align), store
                )
                if (is_absent := sweep.absence(builder, store, part)) is not None:
                    adjoint = builder.select(is_absent, zero(part.type), adjoint)
                self.add(builder, value, part, adjoint)
            # What an atomic sum adds to is not overwritten, so its adjoint stays.
            if store not in self._context.threads.atomic_sums:
                sweep.in_shadow(builder.store(zero(part.type), address, align=align), store)

    def _reverse_block_write(self, builder: Builder, call: Instruction) -> None:
        sweep, memory_layouts, mem_intrinsics = (
            self.sweep,
            self._context.memory_layouts,
            self._context.mem_intrinsics,
        )
        target, source = [*sweep.access_shadows[call], None][:2]
        assert target is not None
        size = sweep.length(builder, call, target)
        if source is not None:
            moved = sweep.length(builder, call, target, source)
            if self._context.threads.is_contended(call, call.operand(1)):
                mem_intrinsics = self._context.atomic_mem_intrinsics
            mem_intrinsics.move_adjoints(
                builder,
                memory_layouts.of(call),
                target.pointer,
                source.pointer,
                moved,
                sweep.may_overlap(call),
            )
            if source.is_absent is None:
                return
            size = builder.binary("sub", size, moved)
        if memory_layouts.can_clear_all(call):
            sweep.runtime.clear(builder, target.pointer, size)
        else:
            mem_intrinsics.clear(builder, memory_layouts.of(call), False, target.pointer, size)

    def seeds_of(self, builder: Builder, call: Instruction) -> list[Value]:
        """The adjoints that the reverse half of a callee takes."""
        parts_of, callee = self._activity.float_parts, self._context.program.callee(call)
        taken = {part: self.take(builder, call, part) for part in parts_of(call)}
        wanted = (part for result in callee.results for part in parts_of(result))
        return [taken.get(part) or zero(part.type) for part in wanted]

    def receive(self, builder: Builder, call: Instruction, gradients: Iterator[Value]) -> None:
        """Add this lane's share of what that half returns to the adjoints of the arguments."""
        parameters = self._context.program.callee(call).function.arguments
        for parameter, given in zip(parameters, call.arguments, strict=True):
            for part in self._activity.float_parts(parameter):
                self.add(builder, given, part, next(gradients))


def _sum(builder: Builder, first: Value | None, second: Value) -> Value:
    return second if first is None else builder.binary("fadd", first, second, flags=_SUM_FLAGS)
