"""Checkpointing with undo logs: the code that cuts a loop into segments, and runs them again.

    forward, at the loop's header           reverse, at the back edge
    if a checkpoint is due:                 if this trip began a segment:
      drop the tape of the last segment       undo that segment's writes, and the previous one's
      save the phis, and start a new log      run a copy of the loop over the previous segment

The last segment keeps its tape, and each other one runs twice. When the reverse sweep is over,
memory gets back what it held as the function returned.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pyopt.analysis.addresses import Addresses
from pyopt.analysis.natural_loops import Loop, loops
from pyopt.ir import TRUE, Attribute, Block, Builder, Function, Instruction, Value, stack, zero
from pyopt.passes.loop_adjoints.checkpoints.plan import Plan
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot
from pyopt.passes.loop_adjoints.reverse.strides import Strides
from pyopt.passes.loop_adjoints.reverse.sweeps import Sweeps
from pyopt.passes.loop_adjoints.reverse.trip_counts import TripCounter
from pyopt.passes.loop_adjoints.routines import segments, undo_log
from pyopt.passes.loop_adjoints.routines.definition import Code
from pyopt.passes.loop_adjoints.rules.library import REPLAYS
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import carried_type

# Stores that are further apart than this are logged one by one, and not with the bytes between.
_WIDEST_STRIDE = 256


class Replay:
    """Carries out a plan. `add_logging` comes before the sweeps finish, `add_replays` after."""

    def __init__(self, plan: Plan, functions: Mapping[Function, Sweeps]) -> None:
        self._plan, self._functions = plan, functions
        self._root = next(iter(functions.values()))
        self._context = self._root.reverse_cfg.context
        self._runtime, self._layout = self._context.runtime, self._context.layout
        self._tape = self._root.forward_tape
        self._addresses = Addresses(self._layout.data_layout)
        # What the copy of a loop leaves out.
        self._first_time_only = set(plan.skipped)

    # Logging

    def add_logging(self) -> None:
        # Strided stores by loop, base and indices, each with its constant offset.
        strided: dict[tuple[TripCounter, object], dict[Instruction, int]] = defaultdict(dict)
        for write, pointer in self._plan.logged.items():
            counter = self._strided_in(write)
            if counter is not None:
                base, terms, offset = self._addresses.of(pointer)
                key = base, terms, write.block
                strided[counter, key][write] = self._runtime.size(offset).signed
            else:
                self._log_write(write, pointer)
            self._log_shadows(write)
        for (counter, _), offsets in strided.items():
            self._log_range(counter, offsets)
        # A variable-length array must last until the reverse sweep, as the others do.
        body = self._root.reverse_cfg.body
        for restore in (each for each in body.stack_restores if each.block not in body.cyclic):
            restore.erase()
        self._root.must_postpone.update(self._plan.postponed)
        self._root.has_checkpoints = True

    def _save(self, builder: Builder, start: Value, size: Value) -> None:
        state = self._functions[builder.block.function].forward_tape.state
        self._first_time_only.add(undo_log.save(self._runtime, builder, state, start, size))

    def _log_write(self, write: Instruction, pointer: Value) -> None:
        builder = Builder(write)
        if write.opcode.is_call:
            size = self._runtime.to_word(builder, write.operand(2))
        else:
            value = write.operand(0 if write.opcode == "store" else 1)
            size = self._runtime.size(self._layout.size(value.type))
        self._save(builder, pointer, size)

    def _log_shadows(self, write: Instruction) -> None:
        """The forward sweep stores the shadows of pointers, and loads them again."""
        for sweep in self._functions[write.function].lanes:
            for store in sweep.shadow_stores.get(write, ()):
                self._log_write(store, store.pointer)

    def _strided_in(self, write: Instruction) -> TripCounter | None:
        """The counter of the loop around a store, if all its trips can be logged before it."""
        reverse_cfg = self._functions[write.function].reverse_cfg
        loop = reverse_cfg.forest.loop_of(write.block)
        if write.opcode != "store" or loop is None or loop in self._plan.loops:
            return None
        counter = reverse_cfg.counter(loop)
        strides = Strides(counter, self._runtime, self._layout)
        stride = strides.of(write.pointer) if strides.runs_on_each_trip(write) else None
        return counter if stride is not None and abs(stride) <= _WIDEST_STRIDE else None

    def _log_range(self, counter: TripCounter, offsets: dict[Instruction, int]) -> None:
        strides = Strides(counter, self._runtime, self._layout)
        builder = Builder(counter.preheader.terminator)
        for first, size in self._neighbours(offsets):
            start, stride = strides.at_first_trip(builder, first.pointer), strides.of(first.pointer)
            assert stride is not None
            self._save(builder, *strides.extent(builder, first, start, stride, size))

    def _neighbours(self, offsets: dict[Instruction, int]) -> Iterator[tuple[Instruction, int]]:
        """The stores that lie side by side, as the lowest of them and their total size."""
        first, *others = sorted(offsets, key=offsets.__getitem__)
        end = offsets[first] + self._layout.size(carried_type(first))
        for store in others:
            if offsets[store] > end:
                yield first, end - offsets[first]
                first = store
            end = max(end, offsets[store] + self._layout.size(carried_type(store)))
        yield first, end - offsets[first]

    # Segments

    def add_replays(self) -> None:
        reverse_cfg = self._root.reverse_cfg
        gradient = self._context.halves[self._root.function].forward
        gradient.attributes = gradient.attributes.adding(Attribute(REPLAYS, None, is_string=True))
        by_header = {loop.header: loop for loop in loops(self._root.function).top_level}
        # The loops have gained the tape's slow paths since the plan was made.
        blocks = {loop: by_header[loop.header].blocks for loop in self._plan.loops}
        preheaders = {loop: by_header[loop.header].preheader for loop in self._plan.loops}
        for loop, preheader in preheaders.items():
            assert preheader is not None
            counter = reverse_cfg.counters[loop]
            self._replay(blocks[loop], preheader, counter)
            self._add_checkpoints(counter)
            leaving = reverse_cfg.loop_edges[counter.loop].to_preheader
            segments.end(self._runtime, Builder(leaving.terminator), self._tape.state)

    def _phi_addresses(self, code: Code, loop: Loop) -> dict[Instruction, Value]:
        place, found = segments.values(code, self._tape.state), {}
        for phi in loop.header.phis:
            found[phi] = place
            place = self._runtime.offset(code, place, self._layout.size(phi.type))
        return found

    def _add_checkpoints(self, counter: TripCounter) -> None:
        runtime, tape, header = self._runtime, self._tape, counter.loop.header
        assert header.first_non_phi is not None
        builder = Builder(header.first_non_phi)
        is_due = segments.is_due(runtime, builder, tape.state, tape.top(builder), counter.index)
        size = runtime.size(sum(self._layout.size(phi.type) for phi in header.phis))
        with runtime.rarely_if(is_due) as slow:
            code = Code(runtime, slow.block)
            top = segments.begin(runtime, code, tape.state, tape.top(code), counter.index, size)
            tape.take_over(code, top)
            for phi, address in self._phi_addresses(code, counter.loop).items():
                code.store(phi, address, align=1)

    def _replay(self, blocks: list[Block], preheader: Block, counter: TripCounter) -> None:
        """Where the reverse sweep runs out of tape, have it run the segment before once more."""
        runtime, state, reverse_cfg = self._runtime, self._tape.state, self._root.reverse_cfg
        function, header = self._root.function, counter.loop.header
        back_edge = reverse_cfg.loop_edges[counter.loop].to_latch
        builder = Builder(back_edge.terminator)
        last = builder.load(runtime.word, reverse_cfg.indices[counter.index])
        with runtime.rarely_if(segments.starts_after(runtime, builder, state, last)) as slow:
            code = Code(runtime, slow.block)
            segments.end(runtime, code, state)
            segments.rewind(runtime, code, state)
            copies = self._copy(code, blocks, preheader)
            again, done = function.add_block(), function.add_block()
            (latch,) = (each for each in header.predecessors if each is not preheader)
            first, latch_copy = copies[header], copies[latch]
            assert isinstance(first, Block) and isinstance(latch_copy, Block)
            latch_copy.terminator.replace_operand(first, again)
            builder = Builder(again)
            builder.cond_br(builder.icmp("eq", copies[counter.index], last), done, first)
            for phi, address in self._phi_addresses(code, counter.loop).items():
                following = phi.incoming_value(latch)
                copy = copies[phi]
                assert isinstance(copy, Instruction)
                copy.incoming = [
                    (code.load(phi.type, address, align=1), code.block),
                    (copies.get(following, following), again),
                ]
            code.br(first)
            slow.move_to(done)

    def _copy(self, code: Code, blocks: list[Block], preheader: Block) -> dict[Value, Value]:
        """A copy of a loop's blocks. What they use from before the loop is loaded by `code`."""
        function = self._root.function
        new_blocks = {block: function.add_block() for block in blocks}
        copies: dict[Value, Value] = dict(new_blocks.items())
        made = []
        for block, target in new_blocks.items():
            for each in block.instructions:
                if each not in self._first_time_only:
                    made.append(Builder(target).insert(each.copy()))
                    self._context.scopes.note_copy(made[-1], each)
                elif each.is_used:
                    made.append(Builder(target).freeze(each.operand(0)))
                else:
                    continue
                copies[each] = made[-1]
        astray = Builder(function.add_block())
        self._runtime.stop_if(astray, TRUE, "a checkpointed loop took another path the second time")
        astray.unreachable()
        for copy in made:
            for index, operand in enumerate(copy.operands):
                if isinstance(operand, Instruction) and operand not in copies:
                    copies[operand] = self._carry(code, preheader, operand)
                if operand in copies:
                    copy.set_operand(index, copies[operand])
                elif isinstance(operand, Block):
                    copy.set_operand(index, astray.block)
            if copy.opcode == "phi":
                copy.incoming = [(v, new_blocks.get(block, block)) for v, block in copy.incoming]
        return copies

    def _carry(self, code: Code, preheader: Block, value: Instruction) -> Value:
        if stack.is_static_alloca(value):
            return value
        slot = new_slot(self._root.function, value.type, zero(value.type))
        self._root.variables.append(slot)
        Builder(preheader.terminator).store(value, slot)
        return code.load(value.type, slot)
