"""Trip counters: each loop counts from 0, and its reverse runs the count down."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.natural_loops import Loop
from pyopt.ir import Block, Builder, ConstantInt, Instruction, IntType, Value, zero
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.opcodes import swapped_predicate
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.prepare.canonical import outermost_invariant
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}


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
    def __init__(self, loop: Loop, runtime: Runtime, layout: ByteLayout) -> None:
        assert loop.preheader is not None
        self.loop, self.preheader, self.latch = loop, loop.preheader, loop.latches[0]
        self._runtime, self._layout = runtime, layout
        phis = loop.header.phis
        self.index = Builder(loop.header.instructions[0]).phi(layout.word, name="trip")
        following = Builder(self.latch.terminator).binary(
            "add", self.index, runtime.size(1), flags="nuw nsw"
        )
        self.index.incoming = [(runtime.size(0), self.preheader), (following, self.latch)]
        self.inductions: dict[Value, Induction] = {}
        for phi in phis:
            step = self._step(phi, phi.incoming_value(self.latch))
            if step is not None:
                self.inductions[phi] = Induction(
                    self.index, phi.incoming_value(self.preheader), step
                )
        # If it is known on entry: the index of the last trip, the block that the loop then goes
        # to, and the outermost loop before which that index is computed.
        self.last: Value | None = None
        self.exit: Block | None = None
        self.known_before: Loop | None = None

    def _is_invariant(self, value: Value) -> bool:
        return not isinstance(value, Instruction) or value.block not in self.loop

    def _step(self, phi: Instruction, later: Value) -> Value | None:
        """What is added to a phi to give another value."""
        if phi.type.is_pointer:
            base, offset = base_and_offset(later, self._layout.data_layout)
            return self._runtime.size(offset) if base is phi else None
        if not phi.type.is_integer or not isinstance(later, Instruction):
            return None
        if later is phi:
            return zero(phi.type)
        if later.opcode == "add" and phi in later.operands:
            step = later.operand(later.operand(0) is phi)
            return step if self._is_invariant(step) else None
        if later.opcode == "sub" and later.operand(0) is phi:
            step = later.operand(1)
            return ConstantInt(step.type, -step.value) if isinstance(step, ConstantInt) else None
        return None

    def count_trips(self, exiting: Block, target: Block, tree: DominatorTree) -> None:
        """Given the loop's only way out."""
        branch = exiting.terminator
        if branch.opcode != "br" or not tree.dominates(exiting, self.latch):
            return
        test = branch.operand(0)
        if not isinstance(test, Instruction) or test.opcode != "icmp":
            return
        (tested, bound), predicate = test.operands, test.predicate
        if self._is_invariant(tested):
            tested, bound, predicate = bound, tested, swapped_predicate(predicate)
        if branch.operand(1) is target:
            predicate = predicate[:-2] + _NEGATED[predicate[-2:]]
        for phi, (_, start, step) in self.inductions.items() if self._is_invariant(bound) else ():
            assert isinstance(phi, Instruction)
            ahead = self._step(phi, tested)
            if not isinstance(step, ConstantInt) or not isinstance(ahead, ConstantInt):
                continue
            moves = [each for each in (tested, phi.incoming_value(self.latch)) if each is not phi]
            if step.type.width <= self._layout.word.width and _ends_in_time(
                predicate, step.signed, moves
            ):
                self.known_before = outermost_invariant(self.loop, [start, bound])
                assert self.known_before is not None and self.known_before.preheader is not None
                builder = Builder(self.known_before.preheader.terminator)
                self.last, self.exit = (
                    self._last(builder, predicate, start, ahead, step, bound),
                    target,
                )
                return

    def _last(
        self,
        builder: Builder,
        predicate: str,
        start: Value,
        ahead: ConstantInt,
        step: ConstantInt,
        bound: Value,
    ) -> Value:
        """The least k for which `start + ahead + k * step` fails to be `predicate` to `bound`."""
        type = step.type
        if start.type.is_pointer:
            start, bound = (builder.cast("ptrtoint", each, type) for each in (start, bound))
        first = builder.binary("add", start, ahead)
        span = builder.binary("sub", *((bound, first) if step.signed > 0 else (first, bound)))
        if predicate[1:] in ("lt", "gt"):
            span = builder.binary("sub", span, ConstantInt(type, 1))
        last = (
            builder.binary("udiv", span, ConstantInt(type, abs(step.signed)))
            if abs(step.signed) > 1
            else span
        )
        if predicate != "ne":
            last = builder.binary("add", last, ConstantInt(type, 1))
            last = builder.select(builder.icmp(predicate, first, bound), last, zero(type))
        return self._runtime.to_word(builder, last)


def _ends_in_time(predicate: str, step: int, moves: list[Value]) -> bool:
    """Whether the test must fail before the tested value wraps around."""

    def have(*flags: str) -> bool:
        return all(isinstance(each, Instruction) and each.flags & set(flags) for each in moves)

    if predicate == "ne":
        return abs(step).bit_count() == 1 or (step != 0 and have("nsw", "inbounds"))
    if predicate[1:] not in (("lt", "le") if step > 0 else ("gt", "ge")) or not step:
        return False
    if abs(step) == 1 and predicate[1:] in ("lt", "gt"):
        return True
    return (
        have("nsw")
        if predicate[0] == "s"
        else have("inbounds")
        or (
            step > 0
            and have("nuw")
            and all(each.opcode == "add" for each in moves if isinstance(each, Instruction))
        )
    )
