"""Carries the values that the reverse sweep still needs across from the forward sweep.

A value is kept in one of three ways:

- in a variable, if only its last instance is needed;
- in the tape frame of each block that needs it, if those are few and in no deeper loop;
- in a variable whose old content is pushed before each definition, and popped again when the
  reverse sweep passes that definition. This one is right for any control flow.
"""

from __future__ import annotations

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from pyopt.analysis.natural_loops import Loop
from pyopt.ir import I1, Block, Builder, Function, Instruction, Value, zero
from pyopt.ir.data_layout import align_up
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.codegen.runtime import after, new_slot
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.reverse.rematerialization import Rematerialization
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG
from pyopt.passes.loop_adjoints.reverse.tape import ALIGN, Tape

_MOST_COPIES = 2
# The size of a whole nest is only a guess, since an inner loop may be skipped.
_LARGEST_GUESS = 1 << 26


class _Why(Enum):
    # The block's mirror uses the value.
    USED = auto()
    # The block is about to overwrite the value's variable.
    OVERWRITTEN = auto()
    # The function returns, and its reverse half is another function.
    FINAL = auto()


class _Variable(NamedTuple):
    forward: Instruction
    reverse: Instruction


class Caching:
    def __init__(
        self,
        sweep: Augmented,
        reverse_cfg: ReverseCFG,
        rematerialization: Rematerialization,
        tapes: tuple[Tape, Tape],
    ) -> None:
        self._sweep, self._reverse_cfg, self._rematerialization = (
            sweep,
            reverse_cfg,
            rematerialization,
        )
        self._body, self._forest, self._runtime = sweep.body, reverse_cfg.forest, sweep.runtime
        self._forward_tape, self._reverse_tape = tapes
        self._frames: dict[Block, dict[tuple[Value, _Why], int]] = defaultdict(dict)
        self._sizes: dict[Block, int] = {}
        self._variables: dict[Value, _Variable] = {}
        # The loops that make room for all their trips on entry.
        self._reserved: set[Loop | None] = set()
        # Those, and the nests around them that do so too but still check on each trip.
        self._sized: set[Loop | None] = set()

    @property
    def variables(self) -> list[Instruction]:
        return [slot for pair in self._variables.values() for slot in pair]

    def run(self) -> None:
        uses: dict[Value, dict[Block, None]] = defaultdict(dict)
        for block, mirror in self._reverse_cfg.mirrors.items():
            for instruction in mirror.instructions:
                for value in filter(self._must_carry, instruction.operands):
                    uses[value][block] = None
        for counter in self._reverse_cfg.counters.values():
            if counter.last is None:
                self._keep(counter.index, counter.preheader)
        for value, blocks in uses.items():
            if value not in self._reverse_cfg.indices:
                self._place(value, list(blocks))
        for block, frame in self._frames.items():
            self._sizes[block] = self._lay_out(frame)
        self._reserve()
        for block in self._reverse_cfg.mirrors:
            self._push(block)
            self._pop(block)
        self._assign_variables()
        self._push_final_values()

    def _must_carry(self, value: Value) -> bool:
        block = self._rematerialization.origin(value)
        return block is not None and not (
            self._rematerialization.is_fused and block is self._body.function.entry
        )

    def _origin(self, value: Value) -> Block:
        block = self._rematerialization.origin(value)
        assert block is not None
        return block

    def _place(self, value: Value, users: list[Block]) -> None:
        origin, cyclic = self._origin(value), self._body.cyclic
        repeated = [block for block in users if block in cyclic and origin in cyclic]
        loops = [self._forest.loop_of(block) for block in repeated]
        if len(repeated) > _MOST_COPIES or any(
            loop is not None and origin not in loop for loop in loops
        ):
            self._keep(value, self._reverse_cfg.home(origin))
            return
        for block in repeated:
            self._frames[block][value, _Why.USED] = 0
        if len(repeated) < len(users):
            self._keep(value, None)

    def _keep(self, value: Value, overwriter: Block | None) -> None:
        """Give a value a variable, whose old content `overwriter` pushes."""
        reverse = self._reverse_cfg.indices.get(value) or new_slot(
            self._reverse_cfg.function, value.type, zero(value.type)
        )
        forward = reverse
        if not self._rematerialization.is_fused:
            forward = new_slot(self._body.function, value.type, zero(value.type))
            self._frames[self._body.returns[0].block][value, _Why.FINAL] = 0
        self._variables[value] = _Variable(forward, reverse)
        if overwriter is not None and overwriter in self._body.cyclic:
            self._frames[overwriter][value, _Why.OVERWRITTEN] = 0

    def _lay_out(self, frame: dict[tuple[Value, _Why], int]) -> int:
        layout, size = self._sweep.layout.data_layout, 0
        aligns = {item: min(layout.abi_align(item[0].type), 2 * ALIGN) for item in frame}
        for item in sorted(frame, key=lambda item: -aligns[item]):
            frame[item] = size
            size += align_up(layout.store_size(item[0].type), aligns[item])
        return align_up(size, max(ALIGN, *aligns.values()))

    # Making room

    def bytes_per_trip(self, loop: Loop) -> int:
        """At most, and without inner loops and calls."""
        return sum(self._sizes.get(block, 0) for block in loop.own_blocks)

    def _reserve(self) -> None:
        """An innermost loop makes room before it starts, and a nest guesses at its total."""
        counters, writing, countable = self._reverse_cfg.counters, set(), set()
        for loop in reversed(counters):
            inner = [child for child in loop.children if child in writing]
            has_calls = any(block in self._forward_tape.settled for block in loop.own_blocks)
            if inner or has_calls or self.bytes_per_trip(loop):
                writing.add(loop)
            is_known = all(
                child in countable and self._is_known_before(child, loop) for child in inner
            )
            if loop in writing and counters[loop].last is not None and is_known and not has_calls:
                countable.add(loop)
                if not inner and self._reverse_cfg.is_reducible:
                    self._reserved.add(loop)
        for loop, counter in counters.items():
            is_nest = loop in countable and any(child in writing for child in loop.children)
            if loop in self._reserved or (is_nest and loop.parent not in countable):
                builder = Builder(counter.preheader.terminator)
                total = self._total(builder, loop, writing)
                if is_nest:
                    total = self._runtime.minimum(
                        builder, builder.freeze(total), self._runtime.size(_LARGEST_GUESS)
                    )
                self._forward_tape.reserve(builder, total)
                self._sized.add(loop)
            elif loop in countable and loop.parent in self._sized:
                self._sized.add(loop)

    def _is_known_before(self, inner: Loop, outer: Loop) -> bool:
        """Whether all trip counts in `inner` are computed before `outer` starts."""
        counters = self._reverse_cfg.counters
        known = counters[inner].known_before
        nested = (
            child
            for child in inner.children
            if child in counters and counters[child].last is not None
        )
        return (
            known is not None
            and outer in known
            and all(self._is_known_before(each, outer) for each in nested)
        )

    def _total(self, builder: Builder, loop: Loop, writing: set[Loop]) -> Value:
        last, trip = (
            self._reverse_cfg.counters[loop].last,
            self._runtime.size(self.bytes_per_trip(loop)),
        )
        assert last is not None
        each: Value = trip
        for child in filter(writing.__contains__, loop.children):
            each = builder.binary("add", each, self._total(builder, child, writing))
        return builder.binary("mul", builder.binary("add", last, self._runtime.size(1)), each)

    # Tape traffic

    def _push(self, block: Block) -> None:
        items = [item for item in self._frames.get(block, ()) if item[1] is not _Why.FINAL]
        if not items:
            return
        tape, settled = self._forward_tape, self._forward_tape.settled.get(block)
        start = settled.next if settled else block.first_non_phi
        later, step = set(), start
        while step is not None:
            later.add(step)
            step = step.next
        assert start is not None
        builder = Builder(start)
        frame = self._open_frame(builder, block)
        for value, why in items:
            offset = self._frames[block][value, why]
            if why is _Why.OVERWRITTEN:
                tape.write(
                    builder, frame, offset, builder.load(value.type, self._variables[value].forward)
                )
            elif isinstance(value, Instruction) and value in later:
                tape.write(after(value), frame, offset, value)
            else:
                tape.write(builder, frame, offset, value)

    def _open_frame(self, builder: Builder, block: Block) -> Value:
        if self._forest.loop_of(block) not in self._reserved:
            self._forward_tape.reserve(builder, self._runtime.size(self._sizes[block]))
        return self._forward_tape.push(builder, self._sizes[block])

    def _assign_variables(self) -> None:
        for value, variable in self._variables.items():
            Builder(self._origin(value).terminator).store(value, variable.forward)

    def _push_final_values(self) -> None:
        leaving = self._body.returns[0]
        if leaving.block in self._frames:
            builder = Builder(leaving)
            frame = self._open_frame(builder, leaving.block)
            for (value, _), offset in self._frames[leaving.block].items():
                self._forward_tape.write(
                    builder, frame, offset, builder.load(value.type, self._variables[value].forward)
                )

    def _pop(self, block: Block) -> None:
        mirror, items, tape = (
            self._reverse_cfg.mirrors[block],
            self._frames.get(block, {}),
            self._reverse_tape,
        )
        instructions = list(mirror.instructions)
        builder = Builder(instructions[0])
        frame = tape.pop(builder, self._sizes[block]) if items else zero(self._body.function.type)
        fetched: dict[Value, Value] = {}
        for (value, why), offset in items.items():
            if why is _Why.FINAL:
                builder.store(
                    tape.read(builder, frame, offset, value.type), self._variables[value].reverse
                )
        for instruction in instructions:
            for value in filter(self._must_carry, dict.fromkeys(instruction.operands)):
                if value not in fetched:
                    builder = Builder(instruction)
                    if (value, _Why.USED) in items:
                        fetched[value] = tape.read(
                            builder, frame, items[value, _Why.USED], value.type
                        )
                    else:
                        variable = (
                            self._reverse_cfg.indices.get(value) or self._variables[value].reverse
                        )
                        fetched[value] = builder.load(value.type, variable)
                instruction.replace_operand(value, fetched[value])
        for (value, why), offset in items.items():
            if why is _Why.OVERWRITTEN:
                builder = Builder(mirror.terminator)
                builder.store(
                    tape.read(builder, frame, offset, value.type), self._variables[value].reverse
                )

    # Remarks

    def describe_loops(self, original: Function) -> None:
        for loop in self._forest.preorder if report.wants_remarks() else ():
            if loop.header in self._body.blocks:
                located = (each for each in loop.header.instructions if each.source_location)
                branch = loop.latches[0].terminator
                where = branch if branch.source_location else next(located, loop.header.terminator)
                report.remark(
                    f"loop in '{original.name}' {self._describe(loop)}",
                    report.in_source(where),
                    function=original,
                )

    def _describe(self, loop: Loop) -> str:
        if loop in self._reverse_cfg.idle:
            return "saves nothing: it is inactive, so the reverse sweep skips it"
        values = dict.fromkeys(
            v for block in loop.own_blocks for v, _ in self._frames.get(block, ())
        )
        if not values:
            return "saves nothing per trip"
        room = "is sized up front" if loop in self._sized else "grows as needed"
        names = ", ".join(map(self._name, values))
        return f"saves {self.bytes_per_trip(loop)} bytes per trip ({names}); the tape {room}"

    def _name(self, value: Value) -> str:
        assert isinstance(value, Instruction)
        if value in self._reverse_cfg.indices:
            return "the trip count of an inner loop"
        if value.type is I1 or value in self._reverse_cfg.selectors:
            return "a decision"
        callee = value.called_function
        name = (callee.intrinsic.removeprefix("llvm.") or callee.name) if callee else value.opcode
        what = f"{value.type} {name}"
        return f"{what} at line {value.source_location.line}" if value.source_location else what
