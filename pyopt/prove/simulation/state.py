"""The state of both functions on one path through their product."""

from __future__ import annotations

import copy
from typing import Literal, NamedTuple

from pyopt.ir import Module
from pyopt.ir.data_layout import data_layout
from pyopt.prove.inferred import may_capture
from pyopt.prove.interface import value_attributes
from pyopt.prove.semantics import calls, promises
from pyopt.prove.semantics.machine import Machine, World
from pyopt.prove.simulation import signs
from pyopt.prove.simulation.expressions import Expression, Expressions
from pyopt.prove.simulation.facts import PathFact, PathFacts
from pyopt.prove.simulation.flow import Flow
from pyopt.prove.simulation.memory import Address, Memories
from pyopt.prove.simulation.queries import Oracle
from pyopt.prove.simulation.slots import Cells, Contents, Frame, shared_objects
from pyopt.prove.snapshot import Attachment, Node, Snapshot
from pyopt.prove.verdict import Deadline


class Program(NamedTuple):
    """One of the two functions, with what is known of it before it runs."""

    is_target: bool
    body: Snapshot
    frame: Frame
    flow: Flow


class Pair:
    """All that the paths of one check share."""

    def __init__(
        self, module: Module, source: Snapshot, target: Snapshot, deadline: Deadline
    ) -> None:
        self.layout, self.world = data_layout(module), World(module, deadline)
        machine = Machine(self.world, target, "shared")
        self.expressions = Expressions(machine)
        self.oracle = Oracle(machine, self._may_stand_for)

        frames = Frame(source, self.layout), Frame(target, self.layout)
        # After `longjmp`, a slot holds its latest value and a register does not.
        returns_twice = any(
            node.is_call and calls.has_attribute(node, "returns_twice") for node in source.nodes
        )
        self.objects = shared_objects(*frames, self.expressions, keeps_all=returns_twice)
        self.may_have_slots = not returns_twice
        self.source, self.target = (
            Program(is_target, body, frame, Flow(body, frame.scalars - self.objects.keys()))
            for is_target, body, frame in zip((False, True), (source, target), frames, strict=True)
        )
        self.is_same_shape = [b.successors for b in source.blocks] == [
            b.successors for b in target.blocks
        ]

        self.has_new_sign_flags = signs.has_new_flags(source, target)

        self.arguments: list[Expression] = []
        unaliased = {}
        for node, written in zip(source.arguments, value_attributes(source)[1:], strict=True):
            is_defined = promises.read_promises(written).requires_defined
            argument = self.expressions.variable(
                node.type, node, may_vary=not is_defined, never_poison=is_defined
            )
            self.arguments.append(argument)
            unaliased[argument] = "noalias" in written
        of_target = list(zip(target.arguments, value_attributes(target)[1:], strict=True))
        for argument, (_, written) in zip(self.arguments, of_target, strict=True):
            unaliased[argument] &= "noalias" in written
        self.memories = Memories(self.expressions, self.layout, unaliased)
        self.contents = Contents(self.expressions, self.memories, self.layout)

        provenance = self.target.frame.provenance
        leaked = provenance.captured | provenance.returned
        self._may_break_captures = any(
            node in leaked and may_capture(provenance, node, written) for node, written in of_target
        )
        self.has_initializes = any("initializes" in written for _, written in of_target)

    def _may_stand_for(self, old: Expression, new: Expression) -> bool:
        """To store poison captures nothing, so not every pointer may take its place."""
        if not self._may_break_captures or not old.type.is_pointer:
            return True
        return self.memories.address(old).root is self.memories.address(new).root


class Effect(NamedTuple):
    """Something whose safety can change at an event, since a callee may free memory.

    The target may have one only if the source has it too, between the same two events.
    """

    kind: Literal["read", "write", "dereferenceable", "dereferenceable or null", "run", "tail call"]
    # The pointer, or the call or assumption that is run.
    expression: Expression
    size: int | None = 0
    align: int = 1
    tags: frozenset[Attachment] = frozenset()
    # The memory at that moment, where the order of accesses matters too.
    memory: Expression | None = None


class Load(NamedTuple):
    """A load that the other side has not matched yet."""

    memory: Expression
    pointer: Expression


class Side:
    """Where one function is, and what its registers and stack slots hold."""

    def __init__(self, program: Program, memory: Expression) -> None:
        self.program, self.memory = program, memory
        self.block = self.position = 0
        # Whether it has just entered a loop header, and waits there for the other side.
        self.is_parked = False
        self.values: dict[Node, Expression] = {}
        self.slots: dict[Node, Cells] = {}
        # The slots with lifetime markers that are known to be alive.
        self.alive: frozenset[Node] = frozenset()
        self.unmatched_loads: dict[Expression, Load] = {}
        # The loop headers that it has gone past without the other side, since the last cut point.
        self.passed: tuple[int, ...] = ()

    @property
    def node(self) -> Node:
        """The node that runs next."""
        return self.program.body.blocks[self.block].nodes[self.position]

    def copy(self) -> Side:
        copied = copy.copy(self)
        copied.values, copied.slots = self.values.copy(), self.slots.copy()
        copied.unmatched_loads = self.unmatched_loads.copy()
        return copied


class Path:
    """Both sides, after they have had the same events."""

    def __init__(self, pair: Pair) -> None:
        self.source = Side(pair.source, pair.memories.initial)
        self.target = Side(pair.target, pair.memories.initial)
        self.facts = PathFacts(pair.expressions)
        # What the source has done since the last event.
        self.effects: dict[Effect, None] = {}
        # What has still to be shown, for the target to be free of undefined behaviour so far.
        self.obligations: dict[PathFact | Effect, Node] = {}
        # The target's choices, by operator and operands, and those that the source has followed.
        self.choices: dict[object, tuple[Expression, ...]] = {}
        self.followed: set[Expression] = set()
        # For an address of the source, the target's pointer that was shown to refine it.
        self.pointers: dict[Address, Expression] = {}
        # Tells apart the runs of an operation that has a choice.
        self.clock = 0
        # Whether other paths may have come to the same place, since this one was last queued.
        self.has_joined = False
        # The block of the target's last cut point, if there was one.
        self.cut_block: int | None = None
        # Whether the source has since gone round a loop that may run for ever.
        self.has_endless_trip = False

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target

    def other(self, side: Side) -> Side:
        return self.source if side is self.target else self.target

    def copy(self) -> Path:
        copied = copy.copy(self)
        copied.source, copied.target = self.source.copy(), self.target.copy()
        copied.facts, copied.effects = self.facts.copy(), self.effects.copy()
        copied.obligations, copied.pointers = self.obligations.copy(), self.pointers.copy()
        copied.choices, copied.followed = self.choices.copy(), self.followed.copy()
        return copied

    def require(self, side: Side, condition: PathFact | Effect) -> None:
        """Note that the side is undefined unless the condition holds."""
        if side is self.target:
            if isinstance(condition, Effect) or not self.facts.shows(condition):
                self.obligations.setdefault(condition, side.node)
        elif isinstance(condition, Effect):
            self.effects[condition] = None
        else:
            self.facts.add(condition)
