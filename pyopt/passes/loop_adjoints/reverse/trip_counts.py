"""Trip counters: each loop counts from 0, and its reverse runs the count down."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.induction import find_induction_variables, find_trip_count
from pyopt.analysis.natural_loops import Loop
from pyopt.analysis.value_ranges import integer_width
from pyopt.ir import Block, Builder, ConstantInt, Instruction, IntType, Value, zero
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.prepare.canonical import outermost_invariant
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.transforms.trip_counts import expand_backedge_taken_count


class Induction(NamedTuple):
    """A phi that is `start + step * trip`. A pointer's step is in bytes."""

    trip: Instruction
    start: Value
    step: Value

    def build(self, builder: Builder, index: Value, start: Value, step: Value) -> Value:
        assert isinstance(step.type, IntType) and isinstance(index.type, IntType)
        if step.type is not index.type:
            index = builder.cast(
                "trunc" if step.type.width < index.type.width else "zext", index, step.type
            )
        distance = (
            index if step is ConstantInt(step.type, 1) else builder.binary("mul", index, step)
        )
        if start.type.is_pointer:
            return builder.gep(IntType(8), start, [distance])
        return distance if start is zero(start.type) else builder.binary("add", start, distance)


class TripCounter:
    """Gives a loop an index that counts its trips, and states its other counters in terms of it."""

    def __init__(self, loop: Loop, runtime: Runtime, layout: ByteLayout) -> None:
        assert loop.preheader is not None
        self.loop, self.preheader, self.latch = loop, loop.preheader, loop.latches[0]
        self._runtime, self._layout = runtime, layout
        variables = find_induction_variables(loop)
        self.index = Builder(loop.header.instructions[0]).phi(layout.word, name="trip")
        following = Builder(self.latch.terminator).binary(
            "add", self.index, runtime.size(1), flags="nuw nsw"
        )
        self.index.incoming = [(runtime.size(0), self.preheader), (following, self.latch)]
        self.inductions: dict[Value, Induction] = {
            each.phi: Induction(self.index, each.start, each.step) for each in variables
        }
        # If it is known on entry: the index of the last trip, the block that the loop then goes
        # to, and the outermost loop before which that index is computed.
        self.last: Value | None = None
        self.exit: Block | None = None
        self.known_before: Loop | None = None

    def count_trips(self, exiting: Block, target: Block, tree: DominatorTree) -> None:
        """Work out the last trip before the loop starts, if possible, given its only way out."""
        # A loop that never ends has no derivative to get wrong.
        count = find_trip_count(self.loop, exiting, tree, is_finite=True)
        if count is None or integer_width(count.variable.step) > self._layout.word.width:
            return
        self.known_before = outermost_invariant(self.loop, [count.variable.start, count.bound])
        assert self.known_before is not None and self.known_before.preheader is not None
        builder = Builder(self.known_before.preheader.terminator)
        self.last = self._runtime.to_word(builder, expand_backedge_taken_count(count, builder))
        self.exit = target
