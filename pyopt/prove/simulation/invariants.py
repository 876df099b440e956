"""Loop invariants, by the Houdini algorithm: guess many, and drop those that are not inductive.

The invariant of a cut point is a symbolic state. Whatever may change in the loop is a variable in
it, and the guesses say which locations share a variable, which are expressions of the others, and
what facts hold of them:

    source:  %i = v     %sum = w                 facts:  v >= 0 unless poison
    target:  %j = v     %total = w     %wide = sext v

Every guess is checked on the paths that enter the loop before it is made, and on each path that
comes back. One that fails there is remembered in `Failures`, and the proof starts again without it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from pyopt.prove.simulation import guesses
from pyopt.prove.simulation.expressions import Expression, Mismatch
from pyopt.prove.simulation.facts import PathFact, PathFacts
from pyopt.prove.simulation.merging import (
    Column,
    Location,
    Merge,
    align_cells,
    assign,
    live_locations,
    parts_with,
    substituted,
    value_at,
)
from pyopt.prove.simulation.state import Pair, Path
from pyopt.prove.simulation.stepping import Stepper

_MEMORY_CHANGES = "memory changes"
_MAX_FACTS_GUESSED = 60


class Failures:
    """The guesses that have failed at one cut point. It only grows, so the rounds end."""

    def __init__(self) -> None:
        self.dropped: set[Hashable] = set()
        # Two locations may share a variable only if they have the same colour.
        self.colours: dict[Location, tuple[int, ...]] = defaultdict(tuple)
        # The cells that the loop fills, and that hold nothing yet when it is entered.
        self.cells: dict[Location, None] = {}
        self.count = 0

    def drop(self, guess: Hashable) -> None:
        self.dropped.add(guess)
        self.count += 1


class Invariant:
    """The invariant of one cut point in one round. `start` is the path that goes on from it."""

    def __init__(
        self,
        pair: Pair,
        stepper: Stepper,
        entries: Sequence[Path],
        failures: Failures,
        *,
        is_thorough: bool,
    ) -> None:
        """Unless it `is_thorough`, it makes only the guesses that seldom need the solver."""
        self._pair, self._stepper, self._failures = pair, stepper, failures
        self._is_thorough, self._failures_before = is_thorough, failures.count
        self._stored = dict.fromkeys(guesses.stored_cells(pair, entries[0]))
        self._merge = merge = Merge(pair, entries, failures, [*self._stored, *failures.cells])
        self._values: dict[Location, Expression] = {}
        # The locations that hold each loop variable. The first gives the variable its value.
        self._classes: dict[Expression, list[Location]] = {}
        # The locations that are expressions of loop variables, each with the guess that says so.
        self._definitions: dict[Location, Hashable] = {}
        # What memory keeps although the loop writes to it: the guess, the pointer and the value.
        self._kept: list[tuple[Hashable, Expression, Expression]] = []
        self._guessed: dict[Hashable, PathFact] = {}

        memories = tuple(path.target.memory for path in entries)
        self._is_memory_variable = _MEMORY_CHANGES in failures.dropped or guesses.writes_memory(
            pair, entries[0].target
        )
        self._memory = (
            merge.variable(memories, "memory")
            if self._is_memory_variable
            else merge.joined(memories)
        )
        alone = self._guess_classes()
        self.start = self._first_path()
        self._guess_definitions(alone)
        self._inherited = list(self.start.facts)
        self._guess_facts()

    def check(self, path: Path) -> None:
        """Drop each guess that does not hold on a path that has come back."""
        failures = self._failures
        self._check_cells(path)
        actual = {location: value_at(path, location) for location in self._values}
        self._check_structure(path, actual)
        if failures.count > self._failures_before:
            # The other guesses are about variables that are going to change their meaning.
            return
        bindings = {variable: actual[members[0]] for variable, members in self._classes.items()}
        if self._is_memory_variable:
            bindings[self._memory] = path.target.memory
        for location, guess in self._definitions.items():
            expected = substituted(self._pair, self._values[location], bindings)
            if not self._holds(location, expected, actual[location], path.facts):
                failures.drop(guess)
        for guess, fact in self._guessed.items():
            if guess not in failures.dropped and not self._shows(fact, bindings, path.facts):
                failures.drop(guess)

    def _guess_classes(self) -> list[list[Location]]:
        """Give each location a value. Returns the classes that have members of one side only."""
        merge, failures = self._merge, self._failures
        sides = merge.paths[0].sides
        in_loop = {node for side in sides for node in side.program.flow.loop_nodes(side.block)}
        changing = [
            each
            for each in merge.columns
            if each.node in in_loop or each in self._stored or ("varies", each) in failures.dropped
        ]
        fixed = merge.columns.keys() - changing
        merge.narrow_all(each for each in merge.columns if each in fixed)
        for old in changing:
            if not old.is_target:
                colour = failures.colours[old]
                merge.narrow(
                    old, (e for e in changing if e.is_target and failures.colours[e] == colour)
                )
        self._values = {
            e: merge.joined(column) for e, column in merge.columns.items() if e in fixed
        }
        classes: dict[tuple[Column, Hashable], list[Location]] = defaultdict(list)
        for location in sorted(changing, key=lambda each: not each.is_target):
            classes[merge.columns[location], failures.colours[location]].append(location)
        alone = []
        for (column, _), members in classes.items():
            is_shared = members[0].is_target and not members[-1].is_target
            if not is_shared:
                alone.append(members)
            varying = [e for e in members if is_shared or ("varies", e) in failures.dropped]
            if varying:
                self._values |= dict.fromkeys(varying, self._variable(column, varying))
            for location in members:
                if location not in varying:
                    self._values[location] = merge.joined(column)
        return alone

    def _variable(self, column: Column, members: list[Location]) -> Expression:
        dropped, first = self._failures.dropped, members[0]
        variable = self._merge.variable(
            column,
            first,
            may_vary=("undef", first) in dropped,
            is_private=("private", first) in dropped,
        )
        self._classes[variable] = members
        return variable

    def _first_path(self) -> Path:
        dropped = self._failures.dropped
        path = self._merge.path(self._values, self._memory)
        path.facts = PathFacts(self._pair.expressions, (e for e in path.facts if e not in dropped))
        path.target.alive = frozenset(e for e in path.target.alive if ("alive", e) not in dropped)
        path.followed = {each for runs in path.choices.values() for each in runs}
        path.effects, path.cut_block = {}, path.target.block
        path.has_joined = path.has_endless_trip = False
        for side in path.sides:
            side.is_parked, side.passed = False, ()
        if self._is_thorough and self._is_memory_variable:
            # The second look finds the loads whose pointers are among those that the first kept.
            self._guess_kept_memory(path)
            self._guess_kept_memory(path)
        return path

    def _guess_kept_memory(self, path: Path) -> None:
        """Guess that a load of the source from a fixed address gives what it did on entry."""
        merge, memories = self._merge, self._pair.memories
        for node, load in list(self._stepper.preview(path, path.source)):
            if load.kind != "load" or load.operands[0] is not self._memory:
                continue
            pointer = load.operands[1]
            if ("kept", node) in self._failures.dropped or self._depends_on_loop(pointer):
                continue
            value = merge.joined(
                tuple(substituted(self._pair, load, each) for each in self._entry_bindings())
            )
            self._kept.append((("kept", node), pointer, value))
            path.source.memory = path.target.memory = memories.knowing(
                path.source.memory, pointer, value
            )

    def _guess_definitions(self, alone: list[list[Location]]) -> None:
        """What one side carries around the loop may be what the other computes in it."""
        path, used = self.start, set()
        for is_target in (True, False):
            wanted = [members for members in alone if members[0].is_target == is_target]
            other = path.source if is_target else path.target
            offered = list(self._stepper.preview(path, other)) if wanted else []
            for members in wanted:
                if self._values[members[0]] in used:
                    continue
                for node, expression in offered:
                    guess = "defined as", members[0], node
                    if guess not in self._failures.dropped and self._fits(members[0], expression):
                        self._define(members, expression, guess)
                        used.update(self._loop_variables_in(expression))
                        break

    def _fits(self, location: Location, expression: Expression) -> bool:
        if expression.type is not location.type or not self._depends_on_loop(expression):
            return False
        rows = zip(
            self._entry_bindings(), self._merge.columns[location], self._merge.paths, strict=True
        )
        for bindings, actual, path in rows:
            expected = substituted(self._pair, expression, bindings)
            is_plain = expected.integer is not None and actual.integer is not None
            if expected is not actual and (is_plain or not self._is_thorough):
                return False
            if not self._holds(location, expected, actual, path.facts):
                return False
        return True

    def _define(self, members: list[Location], expression: Expression, guess: Hashable) -> None:
        for location in members:
            self._classes.pop(self._values[location], None)
            self._values[location], self._definitions[location] = expression, guess
        assign(self.start, dict.fromkeys(members, expression))

    def _guess_facts(self) -> None:
        if self._pair.is_same_shape and not self._is_thorough:
            return
        seen: set[PathFact] = set()
        entries = list(zip(self._entry_bindings(), self._merge.paths, strict=True))
        for guess, fact in self._candidate_facts():
            if guess in self._failures.dropped or len(self._guessed) == _MAX_FACTS_GUESSED:
                seen.add(fact)
            if fact in seen or not self._depends_on_loop(fact.expression):
                continue
            seen.add(fact)
            if all(self._shows(fact, bindings, path.facts) for bindings, path in entries):
                self._guessed[guess] = fact
        for fact in self._guessed.values():
            self.start.facts.add(fact)

    def _candidate_facts(self) -> Iterator[tuple[Hashable, PathFact]]:
        path, merge = self.start, self._merge
        previews = [list(self._stepper.preview(path, side)) for side in path.sides]
        yield from guesses.next_test(path.source, previews[0])
        if self._is_thorough:
            tests = [each for preview in previews for each in preview if each[0].opcode == "icmp"]
            for variable, (location, *_) in self._classes.items():
                first = merge.joined(merge.variables[variable])
                for name, fact in guesses.bounds(self._pair.expressions, variable, first, tests):
                    yield (name, location), fact

    def _check_cells(self, path: Path) -> None:
        align_cells(self._pair, path, [each for each in self._values if not each.type.is_aggregate])
        for location in live_locations(path, self._merge.live):
            if location not in self._values:
                if location in self._failures.cells or location.type.is_aggregate:
                    raise Mismatch(
                        f"{location.node.label} holds different kinds of values on different trips"
                    )
                self._failures.cells[location] = None
                self._failures.drop(("varies", location))

    def _check_structure(self, path: Path, actual: dict[Location, Expression]) -> None:
        """Check which locations change, and which of those stay equal."""
        failures, facts = self._failures, path.facts
        if not self._is_memory_variable and path.target.memory is not self._memory:
            failures.drop(_MEMORY_CHANGES)
        lapsed = []
        for location, value in self._values.items():
            is_fixed = value not in self._classes and location not in self._definitions
            if is_fixed and not self._holds(location, value, actual[location], facts):
                failures.drop(("varies", location))
                lapsed.append(location)
        for variable, members in self._classes.items():
            self._split(members, actual, facts)
            if actual[members[0]].may_vary and not variable.may_vary:
                failures.drop(("undef", members[0]))
            if any(actual[each].is_private for each in members) and not variable.is_private:
                failures.drop(("private", members[0]))
        for location in lapsed:
            self._adopt_colour(location, actual)
        for guess, pointer, value in self._kept:
            if self._pair.memories.load(path.target.memory, pointer, value.type) is not value:
                failures.drop(guess)
        for fact in self._inherited:
            if not facts.shows(fact):
                failures.drop(fact)
        for alloca in self.start.target.alive - path.target.alive:
            failures.drop(("alive", alloca))

    def _adopt_colour(self, location: Location, actual: dict[Location, Expression]) -> None:
        """Let a location that has turned out to change join a class that has changed alike."""
        colours = self._failures.colours
        for members in self._classes.values():
            for other in members:
                if actual[other] is actual[location] and other.is_target != location.is_target:
                    colours[location] = colours[other]

    def _split(
        self, members: list[Location], actual: dict[Location, Expression], facts: PathFacts
    ) -> None:
        """Give different colours to the members of a class that have come to differ."""
        offered = list(dict.fromkeys(actual[each] for each in members if each.is_target))
        values = {}
        for location in members:
            own = actual[location]
            refining = (each for each in offered if self._pair.oracle.refines(own, each, facts))
            values[location] = own if own in offered else next(refining, own)
        distinct = list(dict.fromkeys(values.values()))
        if len(distinct) > 1:
            self._failures.count += 1
            for location, value in values.items():
                self._failures.colours[location] += (distinct.index(value),)

    def _holds(
        self, location: Location, expected: Expression, actual: Expression, facts: PathFacts
    ) -> bool:
        """The invariant may narrow what the source holds, and must cover what the target holds."""
        if actual.is_private or expected.is_private or actual.type.is_aggregate:
            return actual is expected
        old, new = (expected, actual) if location.is_target else (actual, expected)
        return self._pair.oracle.refines(old, new, facts)

    def _shows(
        self, fact: PathFact, bindings: dict[Expression, Expression], facts: PathFacts
    ) -> bool:
        instance = fact._replace(expression=substituted(self._pair, fact.expression, bindings))
        if not self._is_thorough or instance.expression.kind == "constant":
            return facts.shows(instance)
        return self._pair.oracle.shows(instance, facts)

    def _entry_bindings(self) -> list[dict[Expression, Expression]]:
        variables = self._merge.variables.items()
        places = range(len(self._merge.paths))
        return [{variable: column[place] for variable, column in variables} for place in places]

    def _depends_on_loop(self, expression: Expression) -> bool:
        return bool(self._loop_variables_in(expression))

    def _loop_variables_in(self, root: Expression) -> list[Expression]:
        variables = {*self._classes, *([self._memory] if self._is_memory_variable else [])}
        return [each for each in parts_with(root, variables) if each in variables]
