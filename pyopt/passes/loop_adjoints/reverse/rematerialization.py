"""Rematerialization: the reverse sweep computes a value again if that takes less tape than saving.

A value's *recipe* is what it can be computed from: the operands of a cheap instruction, the address
of a load that nothing overwrites, or the start, step and trip counter of an induction variable. For
each value that a mirror uses, a greedy choice saves either the value or the inputs of its recipes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyopt.ir import Argument, Block, Builder, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.overwrites import Overwrites
from pyopt.passes.loop_adjoints.codegen.alias_scopes import Memory
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.reverse.retention import Retention
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG
from pyopt.passes.loop_adjoints.reverse.snapshots import Snapshots
from pyopt.passes.loop_adjoints.reverse.tape import ALIGN
from pyopt.passes.loop_adjoints.reverse.trip_counts import TripCounter
from pyopt.passes.loop_adjoints.rules.library import Role

# At most this many instructions are repeated to get one value.
_LONGEST_RECIPE = 32
# A loop is taken to run this many times, and a nest to be at most this deep.
_TRIPS, _DEEPEST = 16, 8
_CHEAP_CALLS = (
    *("llvm.fmuladd", "llvm.fabs", "llvm.copysign", "llvm.minnum", "llvm.maxnum"),
    "llvm.threadlocal.address",
)
_CHEAP = (
    "getelementptr",
    "icmp",
    "select",
    "fneg",
    "extractelement",
    "insertelement",
    "shufflevector",
)


class Reloads(NamedTuple):
    """The two analyses that may allow a load to be repeated."""

    overwrites: Overwrites
    retention: Retention


class Rematerialization:
    """Makes the choice for one function, and puts the repeated instructions in its mirrors."""

    def __init__(
        self,
        lanes: Sequence[Augmented],
        reverse_cfg: ReverseCFG,
        reloads: Reloads,
        snapshots: Snapshots,
        passed: Mapping[Value, Argument],
        *,
        always: bool,
    ) -> None:
        """With `always`, divisions and math functions are repeated too, though that is slower.

        `passed` has the forward sweep's parameters that the reverse half takes as well.
        """
        self._context, self._reverse_cfg = reverse_cfg.context, reverse_cfg
        self._reloads, self._passed, self._always = reloads, passed, always
        self._snapshots = snapshots
        self._body, self._forest = reverse_cfg.body, reverse_cfg.forest
        self._loaded_with = {
            shadow: load for sweep in lanes for shadow, load in sweep.loaded_with.items()
        }
        self.is_fused = reverse_cfg.function is self._body.function
        self._counters: dict[Value, TripCounter] = {
            counter.index: counter for counter in reverse_cfg.counters.values()
        }
        self._inductions = {
            phi: each for c in reverse_cfg.counters.values() for phi, each in c.inductions.items()
        }
        self._recipes: dict[Value, Sequence[Value] | None] = {}
        self._saved: set[Value] = set()
        self._repeated: set[Value] = set()

    def origin(self, value: Value) -> Block | None:
        """The block of the forward sweep that defines a value, if any does."""
        if isinstance(value, Instruction):
            return value.parent if value.parent in self._body.blocks else None
        is_forward = isinstance(value, Argument) and value.parent is not self._reverse_cfg.function
        return self._body.function.entry if is_forward and not self.is_fused else None

    def run(self) -> None:
        """Afterwards the mirrors use only those values of the forward sweep that must be kept."""
        mirrors = [
            pair for pair in self._reverse_cfg.mirrors.items() if not self._runs_once(pair[0])
        ]
        depths: dict[Value, int] = {}
        for block, mirror in reversed(mirrors):
            for instruction in reversed(mirror.instructions):
                for value in instruction.operands:
                    if not self._is_free(value):
                        depths[value] = max(self._depth(block), depths.get(value, 0))
        self._saved.update(value for value in depths if self.recipe(value) is None)
        for value, depth in depths.items():
            if value not in self._saved:
                self._choose(value, depth)
        for block, mirror in self._reverse_cfg.mirrors.items():
            built: dict[Value, Value] = {}
            for instruction in mirror.instructions:
                for value in dict.fromkeys(instruction.operands):
                    if self.origin(value) is not None:
                        instruction.replace_operand(
                            value, self._build(Builder(instruction), value, block, built)
                        )

    def _runs_once(self, block: Block) -> bool:
        """Whether the values of a block simply stay in their registers for the reverse sweep."""
        return self.is_fused and block not in self._body.cyclic

    def _is_free(self, value: Value) -> bool:
        block = self.origin(value)
        if block is None or self._runs_once(block):
            return True
        return value in self._counters or value in self._passed

    def _depth(self, block: Block) -> int:
        loop = self._forest.loop_of(block)
        if loop is not None:
            return loop.depth
        return 1 if block in self._body.cyclic else 0

    def _choose(self, value: Value, depth: int) -> None:
        """Save the value, or else what it is computed from, whichever takes less tape."""
        steps, inputs = [value], list[Value]()
        for step in steps:
            for each in self.recipe(step) or ():
                if self._is_free(each) or each in steps or each in inputs:
                    continue
                may_repeat = len(steps) < _LONGEST_RECIPE and each not in self._saved
                if may_repeat and self.recipe(each) is not None:
                    steps.append(each)
                else:
                    inputs.append(each)
        is_cheaper = sum(self._cost(each, depth) for each in inputs) <= self._cost(value, depth)
        if is_cheaper and len(steps) < _LONGEST_RECIPE:
            self._saved.update(inputs)
            self._repeated.update(steps)
        else:
            self._saved.add(value)

    def _cost(self, value: Value, depth: int) -> int:
        """The tape that it takes to have a value in a loop of this depth."""
        block = self.origin(value)
        assert block is not None
        outside = depth - self._depth(block)
        if value in self._saved and outside >= 0:
            return 0
        rarity = min(max(outside, 0), _DEEPEST)
        size = max(self._context.layout.size(value.type), ALIGN)
        return size * int(_TRIPS ** (_DEEPEST - rarity))

    def recipe(self, value: Value) -> Sequence[Value] | None:
        """What a value can be computed from, if it can be."""
        if value not in self._recipes:
            if value in self._inductions:
                self._recipes[value] = self._inductions[value]
            elif isinstance(value, Instruction) and self._can_repeat(value):
                self._recipes[value] = value.operands
            elif isinstance(value, Instruction) and (address := self._snapshots.address(value)):
                self._recipes[value] = (address,)
            else:
                self._recipes[value] = None
        return self._recipes[value]

    def _can_repeat(self, instruction: Instruction) -> bool:
        opcode, program = instruction.opcode, self._context.program
        if opcode == "load":
            load = self._loaded_with.get(instruction, instruction)
            if load not in program.times:
                return False
            # Only the primal is retained. Its shadow goes back to the pool.
            is_retained = load is instruction and self._reloads.retention.can_reload(load)
            return is_retained or self._reloads.overwrites.can_reload(load)
        if opcode in ("fcmp", "fptosi", "fptoui"):
            # LLVM may round a repeated product differently, and a branch must go the same way.
            computed = (each for each in instruction.operands if isinstance(each, Instruction))
            return all(each.opcode in ("load", "phi") or self._is_free(each) for each in computed)
        if opcode.is_call:
            role = program.roles.get(instruction)
            if role is Role.INTEGER or instruction.intrinsic in _CHEAP_CALLS:
                return not instruction.type.is_aggregate
            is_float = instruction.type.scalar.is_float
            return self._always and is_float and program.is_arithmetic(instruction)
        if opcode in ("fdiv", "frem"):
            return self._always
        # A second derivative must not find floats or addresses on the tape as integers.
        if opcode in ("bitcast", "inttoptr"):
            return False
        return opcode.is_binary or opcode.is_cast or opcode in _CHEAP

    def _build(
        self, builder: Builder, value: Value, block: Block, built: dict[Value, Value]
    ) -> Value:
        """What stands for a value in the mirror of `block`, where `built` is there already."""
        counter = self._counters.get(value)
        if counter is not None and counter.last is not None and block not in counter.loop:
            return self._build(builder, counter.last, block, built)
        if value in self._passed:
            return self._passed[value]
        if value not in self._repeated or value in self._saved or self._runs_once(block):
            return value
        if value not in built:
            assert isinstance(value, Instruction)
            inputs = [self._build(builder, each, block, built) for each in self.recipe(value) or ()]
            if value in self._inductions:
                built[value] = self._inductions[value].build(builder, *inputs)
            else:
                built[value] = self._repeat(builder, value, inputs)
        return built[value]

    def _repeat(self, builder: Builder, instruction: Instruction, operands: list[Value]) -> Value:
        copy = instruction.copy(operands)
        copy.metadata.clear()
        if instruction.opcode == "load" and self._recipes[instruction] != instruction.operands:
            # It is from a snapshot, which is less aligned than the array may be.
            copy.align = min(copy.align or 1, ALIGN)
            self._context.scopes.note(copy, Memory.TAPE)
        elif instruction.opcode == "load":
            load = self._loaded_with.get(instruction, instruction)
            overwrites, retention = self._reloads
            (overwrites if overwrites.can_reload(load) else retention).note_reload(load)
            self._context.scopes.note_copy(copy, instruction)
        return builder.insert(copy)
