"""The control flow of the reverse sweep: the forward sweep's graph with its edges reversed.

Each block has a *mirror*, which holds its adjoint code. A mirror ends by going to the mirror of the
block that control came from. It knows that block in one of three ways: from the loop's trip
counter, from the condition of the branch above a diamond, or else from a phi that numbers the
predecessors. A loop without any adjoint code is *idle*, and has no mirrors.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.natural_loops import Loop, loops
from pyopt.ir import I1, I8, I32, Block, Builder, ConstantInt, Function, Instruction, Value, zero
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot, returned_values
from pyopt.passes.loop_adjoints.prepare.canonical import lone_exits
from pyopt.passes.loop_adjoints.reverse.adjoints import Adjoints
from pyopt.passes.loop_adjoints.reverse.tape import Tape
from pyopt.passes.loop_adjoints.reverse.trip_counts import TripCounter
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot


class Seed(NamedTuple):
    """An adjoint that is to be added to part of a value, in one lane."""

    lane: Adjoints
    value: Value
    part: Slot
    adjoint: Value


class LoopEdges(NamedTuple):
    """The blocks on the two ways out of the mirror of a loop's header."""

    to_preheader: Block
    to_latch: Block


class ReverseCFG:
    """Builds the mirrors in `function`. The entry's mirror is left without a terminator."""

    def __init__(self, lanes: list[Adjoints], function: Function, tapes: tuple[Tape, Tape]) -> None:
        self._lanes, self.function = lanes, function
        self._forward_tape, self._tape = tapes
        self.context = lanes[0].sweep.context
        self.body = body = lanes[0].sweep.body
        self.forest, self._tree = loops(body.function), dominator_tree(body.function)
        self._exits = lone_exits(body, self.forest)
        self.mirrors = {
            block: function.add_block(block.name and f"{block.name}.reverse")
            for block in reversed(body.blocks)
        }
        # For each idle loop, the preheader of the outermost idle loop that it is in.
        self.idle: dict[Loop | None, Block] = {}
        self.counters: dict[Loop, TripCounter] = {}
        self.loop_edges: dict[Loop, LoopEdges] = {}
        self._idle_counters: dict[Loop, TripCounter] = {}
        # The reverse sweep's copy of each counter's index.
        self.indices: dict[Value, Instruction] = {}
        # The phis that record where control came from.
        self.selectors: set[Value] = set()
        # The calls of reverse halves, and how many arguments each repeats from the forward call.
        self.calls: dict[Instruction, int] = {}
        # The same calls, by the call in the private copy that each is the reverse of.
        self.reversed_calls: dict[Instruction, Instruction] = {}

    def build(self, seeds: list[Seed]) -> None:
        """`seeds` are the adjoints of parts of the result."""
        taken = {block: self._fill(block, seeds) for block in self.mirrors}
        self._find_idle_loops(taken)
        for loop in self.forest.preorder:
            if loop.header in self.mirrors and loop not in self.idle:
                self._count(loop)
        for block in list(self.mirrors):
            if self.forest.loop_of(block) in self.idle:
                self.mirrors.pop(block).erase()
            elif block is not self.body.function.entry:
                self._link(block, taken[block])
        self._clear_on_entry()

    def _clear_on_entry(self) -> None:
        """Zero the adjoints of a loop's own values as the reverse sweep enters that loop.

        They are zero already, but saying so spares each of them a phi in every enclosing loop.
        """
        variables = (each for lane in self._lanes for each in lane.variables.items())
        for (value, part), variable in variables:
            loop = self.forest.loop_of(value.block) if isinstance(value, Instruction) else None
            blocks = (user.block for user in value.instruction_users)
            if loop in self._exits and all(b in loop or b not in self.body.blocks for b in blocks):
                mirror = self.mirrors[self._exits[loop][1]]
                Builder(mirror.terminator).store(zero(part.type), variable)

    def home(self, block: Block) -> Block:
        """The block whose mirror stands for this one."""
        return self.idle.get(self.forest.loop_of(block), block)

    def _fill(self, block: Block, seeds: list[Seed]) -> list[Seed]:
        """Add the adjoint code of a block, and give the adjoints of its phis."""
        builder, taken = Builder(self.mirrors[block]), []
        if block is self.body.returns[0].block:
            for lane, value, part, adjoint in seeds:
                lane.add(builder, value, part, adjoint)
        for instruction in list(reversed(block.instructions)):
            if self.function is self.body.function:
                builder.debug_loc = instruction.debug_loc
            if instruction in self.context.calls:
                self._reverse_call(builder, instruction)
            elif instruction.opcode == "phi":
                taken += self._take_phi(builder, instruction)
            else:
                for lane in self._lanes:
                    lane.reverse(builder, instruction)
                self._synchronize(builder, instruction)
        for lane in self._lanes:
            lane.flush(builder)
        return taken

    def _synchronize(self, builder: Builder, instruction: Instruction) -> None:
        mirror = self.context.threads.synchronize(instruction, lambda: self._forward_tape.state)
        if mirror is not None:
            mirror(builder, self._tape.state)

    def _take_phi(self, builder: Builder, phi: Instruction) -> list[Seed]:
        """The phis of a block act at once, so all are taken before any is handed out."""
        taken = []
        for part in self.context.activity.float_parts(phi):
            for lane in self._lanes:
                if (adjoint := lane.take(builder, phi, part)) is not None:
                    taken.append(Seed(lane, phi, part, adjoint))
        return taken

    def _reverse_call(self, builder: Builder, call: Instruction) -> None:
        half = self.context.halves[self.context.program.callee(call).function].reverse
        assert half is not None
        repeated = self.context.calls[call].call.arguments[:-2]
        seeds = [seed for lane in self._lanes for seed in lane.seeds_of(builder, call)]
        reverse_call = self._tape.call(builder, half, [*repeated, *seeds])
        self.calls[reverse_call] = len(repeated)
        self.reversed_calls[call] = reverse_call
        gradients = iter(returned_values(builder, reverse_call))
        for lane in self._lanes:
            lane.receive(builder, call, gradients)

    def _find_idle_loops(self, taken: dict[Block, list[Seed]]) -> None:
        busy: set[Loop | None] = set()
        for block, mirror in self.mirrors.items():
            if taken[block] or mirror.instructions:
                busy.add(self.forest.loop_of(block))
        for loop in reversed(self.forest.preorder):
            if loop in busy:
                busy.add(loop.parent)
        for loop in self.forest.preorder:
            if loop not in busy and loop.header in self.mirrors:
                assert loop.preheader is not None
                self.idle[loop] = self.idle.get(loop.parent, loop.preheader)

    def counter(self, loop: Loop) -> TripCounter:
        """The counter of any loop. An idle one gets it only now."""
        if loop not in self.counters and loop not in self._idle_counters:
            self._idle_counters[loop] = self._new_counter(loop)
        return self.counters.get(loop) or self._idle_counters[loop]

    def _new_counter(self, loop: Loop) -> TripCounter:
        counter = TripCounter(loop, self.context.runtime, self.context.layout)
        if loop in self._exits:
            counter.count_trips(*self._exits[loop], self._tree)
        return counter

    def _count(self, loop: Loop) -> None:
        counter = self.counters[loop] = self._new_counter(loop)
        type = counter.index.type
        index = self.indices[counter.index] = new_slot(self.function, type, zero(type))
        if counter.last is not None and counter.exit is not None:
            Builder(self.mirrors[counter.exit]).store(counter.last, index)

    def _link(self, block: Block, taken: list[Seed]) -> None:
        """End a mirror with a branch to the mirror of the block that control came from."""
        builder, loop = Builder(self.mirrors[block]), self.forest.loop_of(block)
        sources = list(dict.fromkeys(self.body.predecessors(block)))
        counter = self.counters[loop] if loop is not None and loop.header is block else None
        edges = {source: self._edge(source, block, taken, counter) for source in sources}
        targets = list(dict.fromkeys(edges.values()))
        if len(targets) == 1:
            builder.br(targets[0])
        elif counter is not None:
            ways = self.loop_edges[counter.loop] = LoopEdges(
                edges[counter.preheader], edges[counter.latch]
            )
            is_first = builder.icmp("eq", counter.index, zero(counter.index.type))
            builder.cond_br(is_first, *ways)
        elif decision := self._deciding_branch(block, sources):
            builder.cond_br(decision[0], edges[decision[1]], edges[decision[2]])
        else:
            type = next(each for each in (I1, I8, I32) if len(targets) <= 1 << each.width)
            numbers = {target: ConstantInt(type, index) for index, target in enumerate(targets)}
            pairs = [(numbers[edges[each]], each) for each in self.body.predecessors(block)]
            origin = Builder(block.instructions[0]).phi(type, pairs, "from")
            self.selectors.add(origin)
            if type is I1:
                builder.cond_br(origin, targets[1], targets[0])
            else:
                builder.switch(origin, targets[0], [(numbers[each], each) for each in targets[1:]])

    def _edge(
        self, source: Block, block: Block, taken: list[Seed], counter: TripCounter | None
    ) -> Block:
        """Where the reverse sweep goes if control came from `source`."""
        target, activity = self.mirrors[self.home(source)], self.context.activity
        given = []
        for seed in taken:
            assert isinstance(seed.value, Instruction)
            incoming = seed.value.incoming_value(source)
            if activity.active(incoming):
                given.append(seed._replace(value=incoming))
        if not given and counter is None:
            return target
        builder = Builder(self.function.add_block(after=self.mirrors[block]))
        for lane, value, part, adjoint in given:
            lane.add(builder, value, part, adjoint)
        for lane in self._lanes:
            lane.flush(builder)
        if counter is not None and source is counter.latch:
            variable = self.indices[counter.index]
            index = builder.load(counter.index.type, variable)
            builder.store(builder.sub(index, 1, flags="nuw nsw"), variable)
        builder.br(target)
        return builder.block

    def _deciding_branch(
        self, block: Block, sources: list[Block]
    ) -> tuple[Value, Block, Block] | None:
        """A condition that tells where control came from, with the source if true and if false."""
        fork = self._tree.parent[block]
        assert fork is not None
        branch = fork.terminator
        if len(sources) != 2 or branch.opcode != "br" or len(set(branch.successors)) != 2:
            return None

        def leads(arm: Block, source: Block) -> bool:
            if source is fork:
                return arm is block
            return self.body.predecessors(arm) == [fork] and self._tree.dominates(arm, source)

        for first, second in (sources, sources[::-1]):
            arms = branch.successors
            if (
                all(arm in self.body.blocks for arm in arms)
                and leads(arms[0], first)
                and leads(arms[1], second)
            ):
                return branch.operand(0), first, second
        return None
