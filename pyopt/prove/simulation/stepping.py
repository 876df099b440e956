"""Runs one side on its own, until it comes to something that needs the other."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pyopt.ir import I1, ConstantFloat, ConstantInt, zero
from pyopt.prove.semantics import calls, operations, promises
from pyopt.prove.semantics.attributes import IN_MEMORY, PASSING, meaningful, names
from pyopt.prove.semantics.integers import DIVISIONS
from pyopt.prove.semantics.intrinsics import PREDICATED
from pyopt.prove.semantics.promises import Promises
from pyopt.prove.simulation import signs
from pyopt.prove.simulation.accesses import Accesses, require_shared
from pyopt.prove.simulation.expressions import Expression, Mismatch, matching_operands
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.simulation.state import Effect, Pair, Path, Side
from pyopt.prove.snapshot import Node, Operand

_ON_MEMORY = (*calls.TRANSFERS, *calls.FILLS, *calls.LIFETIME_MARKERS)
_MAX_CHOICES_TRIED = 4
_MAX_PREVIEWED = 300


class Stop(NamedTuple):
    """Why a side has stopped. A "store" is one to the shared memory."""

    kind: Literal["branch", "store", "event", "header", "return", "unreachable", "block"]
    # For a branch: the condition whose value is not known.
    condition: Expression | None = None


class Stepper:
    """Gives each instruction its expression, and notes what it requires to be defined."""

    def __init__(self, pair: Pair) -> None:
        self._pair, self._expressions = pair, pair.expressions
        self.accesses = Accesses(pair)
        self._bare_calls: dict[Node, Node] = {}
        self._signed_form = functools.cache(signs.signed_form)

    def value(self, side: Side, operand: Operand) -> Expression:
        if isinstance(operand, Node):
            if operand in side.program.flow.scalar_slots:
                return self.accesses.slot_address(operand, 0)
            return side.values[operand]
        return self._expressions.constant(operand)

    def run(self, path: Path, side: Side, *, one_block: bool = False) -> Stop:
        while not side.is_parked:
            self._pair.world.deadline.check()
            node = side.node
            if node.opcode in ("br", "switch"):
                if (condition := self._branch(path, side, node)) is not None:
                    return Stop("branch", condition)
                if one_block:
                    return Stop("block")
            elif (stop := self._execute(path, side, node)) is not None:
                return stop
            else:
                side.position += 1
        return Stop("header")

    def jump(self, path: Path, side: Side, successor: int) -> None:
        block, flow = side.program.body.blocks[successor], side.program.flow
        values = [path.facts.resolved(self.value(side, p.incoming[side.block])) for p in block.phis]
        goes_back = successor <= side.block
        if (
            goes_back
            and side is path.source
            and flow.must_progress.isdisjoint(flow.nests[successor])
        ):
            path.has_endless_trip = True
        side.block, side.position, side.is_parked = successor, 0, successor in flow.loops
        path.has_joined |= len(block.predecessors) > 1
        for phi, value in zip(block.phis, values, strict=True):
            if phi.details.flags:
                # Fast-math flags act on the value of a phi as they do on that of a `select`.
                select = Node("select", phi.type, [ConstantInt(I1, 1), phi, phi], phi.details)
                value = self._compute(path, side, select, [self._expressions.true, value, value])
            side.values[phi] = value

    def promised(self, path: Path, side: Side, promised: Promises, value: Expression) -> Expression:
        """The value under some promises, after noting what they require."""
        if promised == Promises():
            return value
        if value.kind == "slot":
            return self._promised_of_slot(side, promised, value)
        value = self._expressions.promise(promised, value)
        if promised.requires_defined:
            path.require(side, PathFact("defined", value))
        if promised.dereferenceable:
            path.require(side, Effect("dereferenceable", value, promised.dereferenceable))
            if side is path.source:
                path.facts.add(PathFact("in bounds", value, promised.dereferenceable))
        if size := promised.dereferenceable_or_null:
            path.require(side, Effect("dereferenceable or null", value, size))
        return value

    def operands(self, path: Path, side: Side, node: Node) -> list[Expression]:
        """The values of the operands, with the promises that a call makes of its arguments."""
        values = [self.value(side, each) for each in node.operands]
        for index in range(len(node.arguments)) if node.is_call else ():
            promised = promises.read_promises(promises.argument_attributes(node, index))
            values[index] = self.promised(path, side, promised, values[index])
        return values

    def preview(self, path: Path, side: Side) -> Iterator[tuple[Node, Expression]]:
        """What the loop around a side would compute from its state, whichever way it branches.

        This only suggests invariants, so it may ignore stores. A branch gives its condition.
        """
        side = side.copy()
        nodes = (
            each for each in side.program.flow.loop_nodes(side.block) if each.block >= side.block
        )
        for node, _ in zip(nodes, range(_MAX_PREVIEWED), strict=False):
            try:
                value = self._previewed(side, node)
            except (KeyError, Mismatch):
                continue
            if value is not None:
                side.values[node] = value
                yield node, value

    def _previewed(self, side: Side, node: Node) -> Expression | None:
        if node.opcode == "phi" or (node.is_call and not operations.is_computation(node)):
            return None
        operands = [self.value(side, each) for each in operations.value_operands(node)]
        if node.opcode == "br":
            return operands[0] if operands else None
        if node.opcode == "load" and operands[0].kind == "slot":
            alloca, start = operands[0].detail
            return self._pair.contents.read(side.slots.get(alloca, {}), start, node.type)
        if any(each.is_private for each in operands):
            return None
        if node.opcode == "load":
            return self._pair.memories.load(side.memory, operands[0], node.type)
        if operations.is_computation(node) and not self._expressions.has_choice(node):
            return self._expressions.apply(self._bare(node), operands)
        return None

    def _branch(self, path: Path, side: Side, node: Node) -> Expression | None:
        """Jump if the facts say where to, and otherwise return the condition that is open."""
        successors = side.program.body.blocks[side.block].successors
        if not node.operands:
            self.jump(path, side, successors[0])
            return None
        value = path.facts.resolved(self.value(side, node.operands[0]))
        path.require(side, PathFact("defined", value))
        if node.opcode == "br":
            cases, default = [(value, successors[0])], successors[1]
        else:
            default, comparison = successors[0], self._expressions.comparison
            constants = (self.value(side, each) for each in node.operands[1:])
            cases = [
                (comparison("eq", value, constant), successor)
                for constant, successor in zip(constants, successors[1:], strict=True)
            ]
        outcomes = [(path.facts.value_of(case), case, to) for case, to in cases if to != default]
        taken = next((to for holds, _, to in outcomes if holds), None)
        undecided = next((case for holds, case, _ in outcomes if holds is None), None)
        if taken is None and undecided is not None:
            return undecided
        self.jump(path, side, default if taken is None else taken)
        return None

    def _execute(self, path: Path, side: Side, node: Node) -> Stop | None:
        opcode = node.opcode
        if opcode == "ret":
            return Stop("return")
        if opcode == "unreachable":
            return Stop("unreachable")
        if node in side.program.frame.sizes:
            value = self.accesses.allocate(side, node)
        elif opcode == "store" and not node.details.flags:
            stored, pointer = (self.value(side, each) for each in node.operands)
            if not pointer.is_private:
                return Stop("store")
            self.accesses.store(path, side, pointer, stored)
            return None
        elif opcode == "load" and not node.details.flags:
            pointer = path.facts.resolved(self.value(side, node.operands[0]))
            value = self.accesses.load(path, side, node, pointer)
        elif operations.is_computation(node) and not self._reads_moving_address(node):
            operands = self.operands(path, side, node)[: len(operations.value_operands(node))]
            value = self._compute(path, side, self._bare(node), operands)
        elif opcode != "call":
            return Stop("event")
        elif self._is_on_slot(side, node):
            self.accesses.intrinsic_on_slot(path, side, node, self.operands(path, side, node)[:-1])
            return None
        elif (use := calls.memory_use(node, side.program.body)) != "write":
            value = self._call_without_effects(path, side, node, reads=use == "read")
        else:
            return Stop("event")
        if opcode in ("load", "call"):
            value = self.promised(path, side, promises.result_promises(node), value)
        side.values[node] = value
        return None

    def _is_on_slot(self, side: Side, call: Node) -> bool:
        if call.intrinsic not in _ON_MEMORY:
            return False
        return any(self.value(side, each).is_private for each in call.arguments)

    def _reads_moving_address(self, node: Node) -> bool:
        """A collector may move what a non-integral pointer points to, so each cast is an event."""
        if node.opcode not in ("ptrtoint", "ptrtoaddr", "inttoptr"):
            return False
        pointer = node.type if node.opcode == "inttoptr" else node.operands[0].type
        return self._pair.layout.is_non_integral(getattr(pointer.scalar, "address_space", 0))

    def _promised_of_slot(self, side: Side, promised: Promises, pointer: Expression) -> Expression:
        (alloca, start), frame = pointer.detail, side.program.frame
        size = max(promised.dereferenceable, promised.dereferenceable_or_null)
        align = max(promised.align, 1)
        is_kept = align <= frame.aligns[alloca] and not start % align
        if side.program.is_target and not (is_kept and start + size <= frame.sizes[alloca]):
            raise Mismatch(f"a promise about {alloca.label} may be broken")
        return pointer

    def _bare(self, node: Node) -> Node:
        """A call without the promises about its values, which are applied apart from it."""
        if not node.is_call:
            return node
        if node not in self._bare_calls:
            bare = self._bare_calls[node] = copy.copy(node)
            parameters = [e.without(*promises.NAMES) for e in node.details.parameter_attributes]
            bare.details = node.details._replace(
                return_attributes=node.details.return_attributes.without(*promises.NAMES),
                parameter_attributes=tuple(parameters) if any(parameters) else (),
            )
            if any(names(each) & IN_MEMORY for each in parameters):
                bare.details = node.details
            bare.metadata = promises.access_tags(node)
        return self._bare_calls[node]

    def _compute(
        self, path: Path, side: Side, node: Node, operands: list[Expression]
    ) -> Expression:
        expressions = self._expressions
        is_plain_call = node.is_call and not _has_extras(node)
        if is_plain_call and node.intrinsic == promises.COPY:
            return operands[0]
        if is_plain_call and node.intrinsic == "llvm.assume":
            path.require(side, PathFact("true", operands[0]))
            return operands[0]
        is_on_slot = node.opcode == "getelementptr" and operands[0].kind == "slot"
        if is_on_slot and (inside := self.accesses.within_slot(side, node, operands)):
            return inside
        if self._pair.has_new_sign_flags:
            node = self._signed(path, node, operands)
        if expressions.has_choice(node):
            value = self._choose(path, side, node, expressions.ordered(node, operands))
        else:
            value = path.facts.resolved(expressions.apply(node, operands))
        if _has_metadata(node) or (node.is_call and not is_plain_call):
            path.require(side, Effect("run", value))
        elif node.name in (*DIVISIONS, *PREDICATED) and value.kind == "computation":
            path.require(side, PathFact("safe", value))
        return value

    def _signed(self, path: Path, node: Node, operands: list[Expression]) -> Node:
        """The signed form of an operation, if its operands are not negative, or else itself."""
        form, expressions = self._signed_form(node), self._expressions
        if form is None:
            return node
        for operand in operands[form[1]]:
            is_natural = expressions.comparison("sge", operand, expressions.number(operand.type, 0))
            if not self._pair.oracle.shows(PathFact("unless poison", is_natural), path.facts):
                return node
        return form[0]

    def _call_without_effects(
        self, path: Path, side: Side, call: Node, *, reads: bool
    ) -> Expression:
        operands = [require_shared(each) for each in self.operands(path, side, call)]
        if reads:
            operands.append(side.memory)
        value = self._choose(path, side, self._bare(call), tuple(operands))
        is_frame_shared = self._pair.target.frame.provenance.is_frame_shared
        if reads and is_frame_shared and call.details.tail == "tail":
            path.require(side, Effect("tail call", value))
        path.require(side, Effect("run", value))
        return value

    def _choose(
        self, path: Path, side: Side, node: Node, operands: tuple[Expression, ...]
    ) -> Expression:
        """Each run in the target is a new choice. The source follows one of those if it can."""
        path.clock += 1
        own = self._expressions.choice(node, operands, (side is path.target, path.clock))
        key = own.operator, operands
        if side is path.target:
            path.choices[key] = (*path.choices.get(key, ()), own)
            return own
        alike = path.choices.get(key, ())
        chosen = next((each for each in alike if each not in path.followed), None)
        chosen = chosen or (alike[-1] if alike else self._refining_choice(path, own))
        path.followed.add(chosen)
        return chosen

    def _refining_choice(self, path: Path, own: Expression) -> Expression:
        """A value of the target's that the source's run can give, or else the run itself."""
        oracle, facts = self._pair.oracle, path.facts
        offered = (each for runs in path.choices.values() for each in runs)
        spare = [each for each in offered if each not in path.followed and each.type is own.type]
        for each in spare[:_MAX_CHOICES_TRIED]:
            pairs = matching_operands(own, each)
            if pairs is not None and all(oracle.refines(*pair, facts) for pair in pairs):
                return each
        if not operations.is_computation(own.detail):
            return own
        # These are questions about floating point, which are slow, so they must be promising.
        inputs = {each for each in own.operands if each.kind != "constant"}
        candidates = [e for e in spare if e.name != own.name and inputs.intersection(e.operands)]
        if own.name == "freeze" and not inputs:
            candidates.append(self._expressions.constant(zero(own.type)))
        elif len(own.operands) == 2 and any(map(_may_be_neutral, own.operands)):
            candidates += inputs
        return next((each for each in candidates if oracle.can_choose(own, each, facts)), own)


def _may_be_neutral(operand: Expression) -> bool:
    return isinstance(operand.detail, ConstantFloat) and operand.detail.value in (0, 1)


def _has_extras(call: Node) -> bool:
    """Whether a call to an intrinsic that only computes may be undefined for other reasons."""
    details = call.details
    written = details.return_attributes, *details.parameter_attributes
    promised = names(meaningful(details.attributes)) - operations.HARMLESS_ON_INTRINSICS
    has_attributes = promised or any(names(meaningful(each)) - PASSING for each in written)
    return bool(
        has_attributes or details.calling_convention or details.bundles or _has_metadata(call)
    )


def _has_metadata(node: Node) -> bool:
    return any(kind != "fpmath" for kind, _ in node.metadata)
