"""Caching: carries the values that the reverse sweep still needs across from the forward sweep.

Each block pushes at most one frame, which its mirror pops. A value is kept in one of three ways:

- in a variable, if only its last instance is needed;
- in the frame of each block that needs it, if those are few and in no deeper loop;
- in a variable whose old content is pushed before each definition, and popped again when the
  reverse sweep passes that definition. This one is right for any control flow.

A function with two halves pushes its variables as it returns, so there the frames are preferred.
"""

from __future__ import annotations

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from pyopt.analysis.natural_loops import Loop
from pyopt.ir import Block, Builder, Instruction, Value, zero
from pyopt.ir.data_layout import align_up
from pyopt.passes.loop_adjoints.codegen.runtime import after, new_slot
from pyopt.passes.loop_adjoints.reverse.recurrences import float_recurrences
from pyopt.passes.loop_adjoints.reverse.rematerialization import Rematerialization
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG
from pyopt.passes.loop_adjoints.reverse.tape import ALIGN, Tape

_MOST_COPIES = 2


class _Why(Enum):
    """Why a value is in a block's frame."""

    # The block's mirror uses the value.
    USED = auto()
    # The block is about to overwrite the value's variable.
    OVERWRITTEN = auto()
    # The function returns, and its reverse half is another function.
    FINAL = auto()


class _Variable(NamedTuple):
    """The stack slot of a value in each sweep. They are one slot in a fused function."""

    forward: Instruction
    reverse: Instruction


class Caching:
    """Lays out the frames of one function, and adds the code that writes and reads them."""

    def __init__(
        self,
        reverse_cfg: ReverseCFG,
        rematerialization: Rematerialization,
        tapes: tuple[Tape, Tape],
    ) -> None:
        self._reverse_cfg, self._rematerialization = reverse_cfg, rematerialization
        self._body, self._forest = reverse_cfg.body, reverse_cfg.forest
        self._runtime, self._layout = reverse_cfg.context.runtime, reverse_cfg.context.layout
        self._forward_tape, self._reverse_tape = tapes
        self._frames: dict[Block, dict[tuple[Value, _Why], int]] = defaultdict(dict)
        self._sizes: dict[Block, int] = {}
        self._variables: dict[Value, _Variable] = {}
        # The loops that make room for all their trips on entry.
        self.reserved: dict[Loop | None, None] = {}
        # The loops that may push anything, in inner loops and calls too.
        self.writing: set[Loop] = set()
        self._unpacked: set[Value] = set()

    @property
    def variables(self) -> list[Instruction]:
        return [slot for pair in self._variables.values() for slot in pair]

    def plan(self) -> None:
        """Decide where each value is kept."""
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
        self._choose_reserved()
        self._choose_unpacked()

    def emit(self) -> None:
        self._assign_variables()
        for block in self._reverse_cfg.mirrors:
            self._push(block)
            self._pop(block)
        self._reserve_for_loops()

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
        framed = repeated
        if not self._rematerialization.is_fused and len(users) <= _MOST_COPIES:
            framed = [block for block in users if block in repeated or block not in cyclic]
        for block in framed:
            self._frames[block][value, _Why.USED] = 0
        if len(framed) < len(users):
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
        layout, size = self._layout.data_layout, 0
        aligns = {item: min(layout.abi_align(item[0].type), 2 * ALIGN) for item in frame}
        for item in sorted(frame, key=lambda item: -aligns[item]):
            frame[item] = size
            size += align_up(layout.store_size(item[0].type), aligns[item])
        return align_up(size, max(ALIGN, *aligns.values()))

    def _choose_unpacked(self) -> None:
        """Keep LLVM from packing the state variables of a recurrence into a vector.

        Their stores to one frame would lead it to, and each trip would then wait for shuffles.
        Nothing is lost, since a loop that saves a recurrence cannot be vectorized across trips.
        """
        for loop in self._forest.preorder:
            saved = self.saved_in(loop)
            if len(saved) > 1 and len(state := float_recurrences(loop).intersection(saved)) > 1:
                self._unpacked |= state

    # Making room

    def bytes_per_trip(self, loop: Loop) -> int:
        """At most, and without inner loops and calls."""
        return sum(self._sizes.get(block, 0) for block in loop.own_blocks)

    def saved_in(self, loop: Loop) -> list[Value]:
        frames = (self._frames.get(block, ()) for block in loop.own_blocks)
        return list(dict.fromkeys(value for frame in frames for value, _ in frame))

    def _choose_reserved(self) -> None:
        """A loop with a known trip count can test for room once, unless others push inside it."""
        for loop, counter in reversed(self._reverse_cfg.counters.items()):
            has_calls = any(block in self._forward_tape.takeovers for block in loop.own_blocks)
            if has_calls or any(child in self.writing for child in loop.children):
                self.writing.add(loop)
            elif self.bytes_per_trip(loop):
                self.writing.add(loop)
                if counter.last is not None and self._body.is_reducible:
                    self.reserved[loop] = None

    def _reserve_for_loops(self) -> None:
        for loop, counter in self._reverse_cfg.counters.items():
            if loop in self.reserved:
                assert counter.last is not None
                entering = counter.preheader.terminator
                builder = Builder(entering)
                total = builder.mul(builder.add(counter.last, 1), self.bytes_per_trip(loop))
                self._forward_tape.reserve(entering, total)
                left = self._reverse_cfg.mirrors[counter.preheader].instructions[0]
                self._reverse_tape.unreserve(left)

    # Tape traffic

    def _push(self, block: Block) -> None:
        items = self._frames.get(block)
        if not items:
            return
        # The mirror pops the frame before it calls anything, so it is pushed after all calls.
        tape, last_call = self._forward_tape, self._forward_tape.takeovers.get(block)
        start = last_call.next if last_call else block.first_non_phi
        later, step = set(), start
        while step is not None:
            later.add(step)
            step = step.next
        assert start is not None
        builder = Builder(start)
        if self._tests_for_room(block):
            tape.reserve(start, self._runtime.size(self._sizes[block]))
        frame = tape.push(builder, self._sizes[block])
        for (value, why), offset in items.items():
            if why is _Why.FINAL:
                leaving = Builder(block.terminator)
                last = leaving.load(value.type, self._variables[value].forward)
                tape.write(leaving, frame, offset, last)
            elif why is _Why.OVERWRITTEN:
                tape.write(
                    builder, frame, offset, builder.load(value.type, self._variables[value].forward)
                )
            else:
                place = (
                    after(value) if isinstance(value, Instruction) and value in later else builder
                )
                tape.write(place, frame, offset, value, alone=value in self._unpacked)

    def _tests_for_room(self, block: Block) -> bool:
        return self._forest.loop_of(block) not in self.reserved

    def _assign_variables(self) -> None:
        for value, variable in self._variables.items():
            Builder(self._origin(value).terminator).store(value, variable.forward)

    def _pop(self, block: Block) -> None:
        mirror, items, tape = (
            self._reverse_cfg.mirrors[block],
            self._frames.get(block, {}),
            self._reverse_tape,
        )
        instructions = list(mirror.instructions)
        builder = Builder(instructions[0])
        frame = tape.pop(builder, self._sizes[block]) if items else zero(self._body.function.type)
        if items and self._tests_for_room(block):
            tape.unreserve(instructions[0])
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
