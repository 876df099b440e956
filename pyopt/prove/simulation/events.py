"""The steps that both sides take together: stores, calls and other events, and the return.

An *event* is an instruction whose effect the prover does not look into: a call that may write, an
atomic or volatile access, or a part of exception handling. Both sides must have the same events in
the same order, with the same memory and with operands that refine. They then get the same answers.
"""

from __future__ import annotations

from pyopt.ir import VOID
from pyopt.prove.interface import value_attributes
from pyopt.prove.semantics import calls, promises
from pyopt.prove.semantics.attributes import names
from pyopt.prove.simulation.accesses import require_shared
from pyopt.prove.simulation.expressions import Expression, Mismatch
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.simulation.memory import may_be_equal
from pyopt.prove.simulation.obligations import Obligations
from pyopt.prove.simulation.state import Effect, Pair, Path, Side
from pyopt.prove.simulation.stepping import Stepper
from pyopt.prove.snapshot import Node, Snapshot


class Events:
    """Takes a path past those steps, or raises Mismatch."""

    def __init__(self, pair: Pair, stepper: Stepper) -> None:
        self._pair, self._stepper = pair, stepper
        self.obligations = Obligations(pair)

    def enter(self) -> Path:
        """The path at the entry of both functions."""
        path = Path(self._pair)
        for side in path.sides:
            body = side.program.body
            given = zip(
                body.arguments, value_attributes(body)[1:], self._pair.arguments, strict=True
            )
            for node, written, value in given:
                promised = promises.read_promises(written)
                side.values[node] = self._stepper.promised(path, side, promised, value)
        return path

    def store_alone(self, path: Path, side: Side) -> None:
        value, pointer = self._stepper.operands(path, side, side.node)
        self._stepper.accesses.store(path, side, pointer, value)
        side.position += 1

    def store_together(self, path: Path) -> bool:
        """Both sides are at a store. Makes them one, if the target's refines the source's."""
        source, target = path.sides
        memories, oracle = self._pair.memories, self._pair.oracle
        if source.memory is not target.memory:
            return False
        old, old_pointer = self._stepper.operands(path, source, source.node)
        new, pointer = self._stepper.operands(path, target, target.node)
        self._stepper.accesses.check_store(path, source, old_pointer, old)
        if not may_be_equal(memories.address(old_pointer), memories.address(pointer)):
            return False
        if not (
            self._is_same_place(path, old_pointer, pointer) and oracle.refines(old, new, path.facts)
        ):
            return False
        self._stepper.accesses.check_store(path, target, pointer, new)
        path.pointers[memories.address(old_pointer)] = pointer
        source.memory = target.memory = memories.store(target.memory, pointer, new)
        source.position += 1
        target.position += 1
        return True

    def unify_memories(self, path: Path, *, is_final: bool = False) -> bool:
        """If the target's memory refines the source's, let the source go on with the target's."""
        oracle, (source, target) = self._pair.oracle, path.sides
        is_refined = self._pair.memories.refines(
            source.memory,
            target.memory,
            lambda old, new: self._is_same_place(path, old, new),
            lambda old, new: oracle.refines(old, new, path.facts),
            is_final=is_final,
        )
        if is_refined:
            source.memory = target.memory
        return is_refined

    def settle(self, path: Path, *, is_final: bool = False) -> None:
        """Raise Mismatch unless the target is safe so far, and the memories agree."""
        if not self.obligations.discharge(path):
            node = next(iter(path.obligations.values()))
            raise Mismatch(f"the target's {node.description} was not shown to be safe")
        if not self.unify_memories(path, is_final=is_final):
            raise Mismatch("the two sides were not shown to store the same")

    def leave(self, path: Path) -> None:
        """Both sides return."""
        results = []
        before, after = (
            promises.read_promises(e.program.body.details.return_attributes) for e in path.sides
        )
        has_allocas = any(node.opcode == "alloca" for node in self._pair.target.body.nodes)
        if not before.covers_bytes_of(after) and has_allocas:
            raise Mismatch("the result is newly 'dereferenceable', and may point to an alloca")
        for side, promised in zip(path.sides, (before, after), strict=True):
            values = self._stepper.operands(path, side, side.node)
            results += [self._stepper.promised(path, side, promised, each) for each in values]
        self.settle(path, is_final=True)
        if not results:
            return
        old, new = map(require_shared, results)
        if not self._pair.oracle.refines(old, new, path.facts):
            raise Mismatch("the two sides were not shown to return the same")
        attributes = (value_attributes(side.program.body)[1:] for side in path.sides)
        for argument, had, has in zip(self._pair.arguments, *attributes, strict=True):
            if "returned" not in has or ("returned" in had and old is new):
                continue
            if not self._pair.oracle.refines(argument, new, path.facts):
                raise Mismatch("the target was not shown to keep its promise 'returned'")

    def happen(self, path: Path) -> list[Path]:
        """Both sides are at an event. Returns the paths that go on from it."""
        source, target = path.sides
        old, new = source.node, target.node
        if not self._may_replace(old, new):
            raise Mismatch(f"the source's {old.description} meets the target's {new.description}")
        before = self._stepper.operands(path, source, old)
        self._note_bytes_of_intrinsic(path, old, before)
        after = self._stepper.operands(path, target, new)
        self.settle(path)
        for place, (given, passed) in enumerate(zip(before, after, strict=True), 1):
            if not self._pair.oracle.refines(
                require_shared(given), require_shared(passed), path.facts
            ):
                raise Mismatch(
                    f"operand {place} of the {new.description} was not shown to be the same"
                )
        memory = self._pair.memories.after_event(target.memory, new, _written_by(new, after))
        source.memory = target.memory = memory
        source.unmatched_loads, target.unmatched_loads = {}, {}
        if new.intrinsic not in (*calls.TRANSFERS, *calls.FILLS):
            path.effects = {}
        return self._go_on(path, self._result(old, memory, after))

    def _is_same_place(self, path: Path, old: Expression, new: Expression) -> bool:
        """That the target's pointer is not poison is an obligation of its access."""
        address = self._pair.memories.address
        return address(old) == address(new) or self._pair.oracle.refines(old, new, path.facts)

    def _may_replace(self, old: Node, new: Node) -> bool:
        pair = self._pair
        before, after = _ways_on(pair.source.body, old), _ways_on(pair.target.body, new)
        if len(before) != len(after) or (new.opcode == "indirectbr" and before != after):
            return False
        if old.is_call and new.is_call and (old.opcode == "callbr") == (new.opcode == "callbr"):
            if calls.is_tied_to_control_flow(new) and not (
                pair.is_same_shape and old.block == new.block
            ):
                return False
            provenance = pair.target.frame.provenance
            is_shared = provenance.is_frame_shared or any(
                map(provenance.may_be_private, new.arguments)
            )
            return calls.may_replace(old, new, pair.source.body, is_shared)
        is_alike = (old.opcode, old.type, old.details) == (new.opcode, new.type, new.details)
        return (
            is_alike
            and len(old.operands) == len(new.operands)
            and calls.has_no_new_metadata(old, new)
        )

    def _note_bytes_of_intrinsic(self, path: Path, call: Node, operands: list[Expression]) -> None:
        if call.intrinsic not in (*calls.TRANSFERS, *calls.FILLS) or calls.is_volatile(call):
            return
        length = operands[2].integer
        for pointer in operands[:2] if length is not None and length.value else ():
            if pointer.type.is_pointer and length is not None:
                path.effects[Effect("dereferenceable", pointer, length.value)] = None
                path.facts.add(PathFact("defined", pointer))
                path.facts.add(PathFact("in bounds", pointer, length.value))

    def _result(self, old: Node, memory: Expression, operands: list[Expression]) -> Expression:
        returned = calls.returned_argument(old) if old.is_call else None
        if returned is not None:
            return operands[returned]
        # If the source promises a well-defined result, it is undefined on any other.
        is_defined = old.opcode == "alloca" or promises.result_promises(old).requires_defined
        return self._pair.expressions.variable(
            old.type, ("result", memory), may_vary=not is_defined, never_poison=is_defined
        )

    def _go_on(self, path: Path, result: Expression) -> list[Path]:
        old = path.source.node
        ways = (_ways_on(side.program.body, side.node) for side in path.sides)
        following = []
        for way, successors in enumerate(zip(*ways, strict=True)):
            has_returned = way == 0 or old.opcode != "invoke"
            if has_returned and old.is_call and "noreturn" in names(calls.function_attributes(old)):
                continue
            own = path if successors == (None, None) else path.copy()
            for side, successor in zip(own.sides, successors, strict=True):
                if has_returned and side.node.type is not VOID:
                    promised = promises.result_promises(side.node)
                    side.values[side.node] = self._stepper.promised(own, side, promised, result)
                if successor is None:
                    side.position += 1
                else:
                    self._stepper.jump(own, side, successor)
            following.append(own)
        return following


def _ways_on(body: Snapshot, event: Node) -> list[int | None]:
    """The blocks that an event can lead to. None stands for the next instruction."""
    block = body.blocks[event.block]
    if event is not block.nodes[-1]:
        return [None]
    if event.opcode == "invoke" and "nounwind" in names(calls.function_attributes(event)):
        return [block.successors[0]]
    return list(block.successors)


def _written_by(event: Node, operands: list[Expression]) -> tuple[Expression, ...] | None:
    """Pointers into the only objects that an event may write, if that is known."""
    if not event.is_call:
        return None
    if event.intrinsic in calls.LIFETIME_MARKERS:
        return (operands[-2],)
    if event.intrinsic in (*calls.TRANSFERS, *calls.FILLS) and not calls.is_volatile(event):
        return (operands[0],)
    if event.intrinsic == calls.SCOPE_DECLARATION:
        return ()
    is_quiet = not calls.may_access(event, "write") and not calls.is_tied_to_control_flow(event)
    return () if is_quiet else None
