"""Trip counters: each loop counts its trips from 0, and its reverse runs the count down.

The reverse sweep computes a loop's induction variables from the counter. If the number of trips is
known before the loop starts, not even the counter's last value has to be saved.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.induction import find_induction_variables, find_trip_count
from pyopt.analysis.natural_loops import Loop
from pyopt.analysis.value_ranges import integer_width
from pyopt.ir import Block, Builder, ConstantInt, Instruction, Value, zero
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
        """The phi's value, from what stands for these three where it is needed."""
        distance = builder.zext_or_trunc(index, step.type)
        if not isinstance(step, ConstantInt) or step.value != 1:
            distance = builder.mul(distance, step)
        if start.type.is_pointer:
            return builder.ptr_add(start, distance)
        return distance if start is zero(start.type) else builder.add(start, distance)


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
        # If they are known on entry: the index of the last trip, and where the loop then goes.
        self.last: Value | None = None
        self.exit: Block | None = None

    def count_trips(self, exiting: Block, target: Block, tree: DominatorTree) -> None:
        """Work out the last trip before the loop starts, if possible, given its only way out."""
        # A loop that never ends has no derivative to get wrong.
        count = find_trip_count(self.loop, exiting, tree, is_finite=True)
        if count is None or integer_width(count.variable.step) > self._layout.word.width:
            return
        # The further out it is computed, the less often it is saved.
        outermost = outermost_invariant(self.loop, [count.variable.start, count.bound])
        assert outermost is not None and outermost.preheader is not None
        builder = Builder(outermost.preheader.terminator)
        self.last = self._runtime.to_word(builder, expand_backedge_taken_count(count, builder))
        self.exit = target
