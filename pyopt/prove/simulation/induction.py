"""Translation validation by simulation: runs both functions side by side between cut points.

The claim is that whenever the target is at a loop header, the source can be at a matching place,
after the same events, in a state that the invariant of that *cut point* describes. Each path from
the entry or from a cut point is followed to the next cut point or to the return, and is shown to
keep the claim. Both sides move on every such path, so the claim holds for any trip count, and the
target runs for ever only where the source does.

The source leads at branches, since it is undefined to branch on undef or poison, and the target
follows as far as the facts decide. Where a pass has rotated a loop or hoisted code, the target is
ahead. The source then *looks ahead* from its header, for what it is sure to do next.
"""

from __future__ import annotations

import heapq
from collections import defaultdict

from pyopt.ir import Module
from pyopt.prove.interface import value_attributes
from pyopt.prove.semantics import attributes
from pyopt.prove.semantics.attributes import meaningful
from pyopt.prove.simulation.events import Events
from pyopt.prove.simulation.expressions import Expression, Mismatch
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.simulation.flow import loop_properties
from pyopt.prove.simulation.invariants import Failures, Invariant
from pyopt.prove.simulation.merging import merge_paths
from pyopt.prove.simulation.state import Pair, Path, Side
from pyopt.prove.simulation.stepping import Stepper, Stop
from pyopt.prove.snapshot import Node, Snapshot
from pyopt.prove.verdict import Deadline, NotModelled

_MAX_ROUNDS = 40
# How often one side may go past one loop header without the other.
_MAX_PASSES = 3
# So many paths may go on apart from one place, in a quick and in a thorough attempt.
_MAX_APART = {False: 3, True: 24}

# The target's rank, block and position, the source's block and position, and if it is a cut point.
_Place = tuple[tuple[int, ...], int, int, int, bool]


class Simulation:
    """One pair of functions. A quick attempt and a thorough one share what the solver has shown."""

    def __init__(
        self, module: Module, source: Snapshot, target: Snapshot, *, uses_solver: bool = True
    ) -> None:
        self._module, self._source, self._target = module, source, target
        self._uses_solver = uses_solver
        self._pair: Pair | None = None

    def attempt(self, deadline: Deadline, *, is_thorough: bool) -> str:
        """The reason why there is no proof, or else the empty string. Raises OutOfTime."""
        try:
            if self._pair is None:
                self._pair = Pair(self._module, self._source, self._target, deadline)
            self._pair.world.deadline, self._pair.oracle.uses_solver = deadline, self._uses_solver
            _check_promises(self._pair)
            failures: dict[_Place, Failures] = defaultdict(Failures)
            for _ in range(_MAX_ROUNDS):
                count = sum(each.count for each in failures.values())
                reason = _Round(self._pair, failures, is_thorough).run()
                if count == sum(each.count for each in failures.values()):
                    return reason
        except (Mismatch, NotModelled) as error:
            return str(error)
        return "the loops have too many values to find invariants for"


def _check_promises(pair: Pair) -> None:
    """The paths do not check these, so the target may make only those that the source makes."""
    source, target = pair.source.body, pair.target.body
    new = set(meaningful(target.details.attributes) - meaningful(source.details.attributes))
    for before, after in zip(value_attributes(source), value_attributes(target), strict=True):
        added = {*after} - {*before}
        new |= {each for each in added if each.name in attributes.ON_ARGUMENTS - {"returned"}}
    if new:
        raise Mismatch(
            f"the target was not shown to obey its attribute '{min(e.name for e in new)}'"
        )
    has_handlers = any(node.opcode.endswith("pad") for node in target.nodes)
    if has_handlers and source.header_constants != target.header_constants:
        raise Mismatch("the personality functions differ")
    has_addresses = source.has_block_addresses or target.has_block_addresses
    is_same_blocks = [b.origin for b in source.blocks] == [b.origin for b in target.blocks]
    if has_addresses and not (pair.is_same_shape and is_same_blocks):
        raise Mismatch("blocks whose addresses are taken have changed")
    for block in target.blocks:
        node = block.nodes[-1]
        if not _has_unknown_metadata(node):
            continue
        if not pair.is_same_shape or node.metadata - source.blocks[block.index].nodes[-1].metadata:
            raise Mismatch(f"the metadata on a '{node.opcode}' is not modelled")


def _has_unknown_metadata(terminator: Node) -> bool:
    """The metadata of a terminator that is an event is compared when the event happens."""
    if terminator.opcode not in ("br", "switch", "ret", "unreachable"):
        return False
    is_plain = all(kind == "llvm.loop" for kind, _ in terminator.metadata)
    return not is_plain or "llvm.loop.parallel_accesses" in loop_properties(terminator)


class _Round:
    """Follows every path once, under the guesses that have not failed yet."""

    def __init__(self, pair: Pair, failures: dict[_Place, Failures], is_thorough: bool) -> None:
        self._pair, self._failures, self._is_thorough = pair, failures, is_thorough
        self._stepper = Stepper(pair)
        self._events = Events(pair, self._stepper)
        self._invariants: dict[_Place, Invariant] = {}
        # The paths that wait for others to come to the same place, in the target's order.
        self._waiting: dict[_Place, list[Path]] = {}
        self._queue: list[_Place] = []
        self._merges = 0
        self._reason = ""

    def run(self) -> str:
        """The reason for the first path that fails, or else the empty string."""
        self._follow([self._events.enter()])
        while self._queue:
            place = heapq.heappop(self._queue)
            paths = self._waiting.pop(place)
            self._follow([self._cut(place, paths)] if place[-1] else self._merged(paths))
        return self._reason

    def _cut(self, place: _Place, paths: list[Path]) -> Path:
        failures, is_thorough = self._failures[place], self._is_thorough
        invariant = Invariant(self._pair, self._stepper, paths, failures, is_thorough=is_thorough)
        self._invariants[place] = invariant
        return invariant.start.copy()

    def _merged(self, paths: list[Path]) -> list[Path]:
        if len(paths) <= _MAX_APART[self._is_thorough]:
            return paths
        groups: dict[int | None, list[Path]] = defaultdict(list)
        apart: list[Path] = []
        for path in paths:
            is_settled = self._events.obligations.discharge(path) and self._events.unify_memories(
                path
            )
            (groups[path.cut_block] if is_settled else apart).append(path)
        for group in groups.values():
            self._merges += 1
            try:
                apart.append(merge_paths(self._pair, group, self._merges))
            except Mismatch:
                apart += group
        return apart

    def _follow(self, paths: list[Path]) -> None:
        while paths:
            path = paths.pop()
            try:
                paths += self._step(path)
            except Mismatch as error:
                if not self._reason and not self._pair.oracle.contradict(path.facts):
                    self._fail(path, str(error))

    def _fail(self, path: Path, reason: str) -> None:
        if path.cut_block is None:
            raise Mismatch(reason)
        # The other paths may yet show that a guess was to blame.
        header = self._pair.target.body.blocks[path.cut_block].label
        self._reason = f"no invariant was found for the loop at {header}: {reason}"

    def _step(self, path: Path) -> list[Path]:
        """Run both sides until they stop, and get them past that. Returns the paths that go on."""
        source, target = path.sides
        new = self._stepper.run(path, target)
        if new.kind == "header" and self._is_inside_passed_loop(source):
            # A rotated loop has done the effects of the source's header, so the cut comes after it.
            has_jumped = self._stepper.run(path, source, one_block=True).kind == "block"
            if has_jumped and not source.is_parked:
                return self._arrive(path)
        old = self._stepper.run(path, source)
        if old.kind == "unreachable" or (old.kind == "return" and _never_returns(source)):
            return []
        if path.has_joined and "header" not in (old.kind, new.kind):
            path.has_joined = False
            self._wait(path, is_cut=False)
            return []
        if old.condition is not None:
            return self._branch_of_source(path, old.condition, new.condition)
        if new.condition is not None:
            return self._branch_of_target(path, new.condition)
        if "header" in (old.kind, new.kind):
            return self._at_header(path)
        if "store" in (old.kind, new.kind):
            self._store(path, old, new)
            return [path]
        if old.kind == new.kind == "event":
            return self._events.happen(path)
        if old.kind == new.kind == "return":
            self._events.leave(path)
            return []
        raise Mismatch(
            f"the source's {source.node.description} meets the target's {target.node.description}"
        )

    def _store(self, path: Path, old: Stop, new: Stop) -> None:
        if old.kind == new.kind and self._events.store_together(path):
            return
        # A source that stores alone has a dead store, more often than not.
        self._events.store_alone(path, path.source if old.kind == "store" else path.target)
        if path.source.memory.kind == path.target.memory.kind == "store":
            self._events.unify_memories(path)

    def _branch_of_source(
        self, path: Path, condition: Expression, other: Expression | None
    ) -> list[Path]:
        if other is not None and (paths := self._split_together(path, condition, other)):
            return paths
        if self._decide(path, condition):
            return [path]
        paths = self._split(path, condition)
        for each in paths:
            # The target goes first, so that the source can follow its choices.
            pending = self._stepper.run(each, each.target).condition
            if pending is not None and pending is other:
                self._decide(each, pending)
        return paths

    def _branch_of_target(self, path: Path, condition: Expression) -> list[Path]:
        ahead, block = self._look_ahead(path)
        if ahead.kind == "unreachable":
            return []
        if self._skips_loop(path.source, block):
            return self._pass(path, path.source)
        if ahead.condition and (paths := self._split_together(path, ahead.condition, condition)):
            return paths
        if self._decide(path, condition):
            return [path]
        if ahead.condition is not None:
            return self._split(path, ahead.condition)
        if not self._pair.oracle.shows(PathFact("defined", condition), path.facts):
            label = path.target.program.body.blocks[path.target.block].label
            raise Mismatch(f"the target's branch in {label} was not shown to be safe")
        return self._split(path, condition)

    def _split_together(self, path: Path, old: Expression, new: Expression) -> list[Path]:
        """The two cases, if the target's condition is the source's or its negation."""
        literal = self._pair.expressions.literal
        old, new = literal(old)[0], literal(new)[0]
        if old.name != new.name or not self._pair.oracle.refines(old, new, path.facts):
            return []
        when_false, when_true = paths = self._split(path, old)
        when_false.facts.assume(new, False)
        when_true.facts.assume(new, True)
        return paths

    def _skips_loop(self, side: Side, block: int) -> bool:
        """Whether a side that waits at a header makes no trip, given a block that it comes to."""
        return side.is_parked and block not in side.program.flow.loops[side.block]

    def _decide(self, path: Path, condition: Expression) -> bool:
        value = self._pair.oracle.value_of(condition, path.facts)
        if value is not None:
            path.facts.assume(condition, value)
        return value is not None

    def _split(self, path: Path, condition: Expression) -> list[Path]:
        """The false and the true case of a condition that is known to be well defined."""
        self._events.obligations.discharge_plain(path)
        other = path.copy()
        path.facts.assume(condition, True)
        other.facts.assume(condition, False)
        return [other, path]

    def _look_ahead(self, path: Path) -> tuple[Stop, int]:
        """Learn from what the source does before its next event. Returns where it would stop."""
        trial = path.copy()
        source = trial.source
        source.is_parked = False
        while (stop := self._stepper.run(trial, source)).kind == "store":
            self._events.store_alone(trial, source)
        path.facts, path.effects, path.clock = trial.facts, trial.effects, trial.clock
        return stop, source.block

    def _at_header(self, path: Path) -> list[Path]:
        source, target = path.sides
        if not (source.is_parked and target.is_parked):
            return self._pass(path, source if source.is_parked else target)
        if not (self._pair.is_same_shape and source.block == target.block):
            stop, block = self._look_ahead(path)
            if stop.kind == "unreachable":
                return []
            if self._skips_loop(source, block):
                return self._pass(path, source)
            if self._leaves_at_once(path):
                return self._pass(path, target)
        return self._arrive(path)

    def _leaves_at_once(self, path: Path) -> bool:
        """Whether the target is known to make no trip of the loop that it waits at."""
        trial = path.copy()
        trial.target.is_parked = False
        self._stepper.run(trial, trial.target)
        return self._skips_loop(path.target, trial.target.block)

    def _pass(self, path: Path, side: Side) -> list[Path]:
        if side.passed.count(side.block) == _MAX_PASSES:
            name = "target" if side is path.target else "source"
            label = side.program.body.blocks[side.block].label
            raise Mismatch(f"the {name}'s loop at {label} has no counterpart")
        side.is_parked, side.passed = False, (*side.passed, side.block)
        return [path]

    def _is_inside_passed_loop(self, source: Side) -> bool:
        nest = source.program.flow.nests[source.block]
        return not source.is_parked and bool(nest) and source.passed[-1:] == nest[-1:]

    def _arrive(self, path: Path) -> list[Path]:
        """The path has come to a cut point."""
        is_safe = self._events.obligations.discharge_plain(path)
        if not is_safe and self._look_ahead(path)[0].kind == "unreachable":
            return []
        self._events.settle(path)
        self._check_progress(path)
        invariant = self._invariants.get(_place(path, is_cut=True))
        if invariant is None:
            self._wait(path, is_cut=True)
        else:
            invariant.check(path)
        return []

    def _check_progress(self, path: Path) -> None:
        """The target may be undefined for looping for ever only where the source is."""
        if not path.has_endless_trip or path.cut_block is None:
            return
        flow = self._pair.target.flow
        around = {*flow.nests[path.cut_block]} & {*flow.nests[path.target.block]}
        if (
            around & flow.must_progress
            and "mustprogress" not in self._pair.source.body.details.attributes
        ):
            raise Mismatch("only the target's loop must make progress")

    def _wait(self, path: Path, *, is_cut: bool) -> None:
        place = _place(path, is_cut=is_cut)
        if place not in self._waiting:
            heapq.heappush(self._queue, place)
        self._waiting.setdefault(place, []).append(path)


def _place(path: Path, *, is_cut: bool) -> _Place:
    source, target = path.sides
    position = -1 if is_cut else target.position
    return target.program.flow.rank(target.block), position, source.block, source.position, is_cut


def _never_returns(side: Side) -> bool:
    return "noreturn" in side.program.body.details.attributes
