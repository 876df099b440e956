"""Joins paths that have come to the same place, by anti-unification.

The joined state keeps what the paths have in common, and has a variable wherever they differ. Two
places that differ in the same way get the same variable, so equalities between the sides survive:

    path 1:  %a = x + 1   %b = x          joined:  %a = v + 1   %b = v
    path 2:  %a = y + 1   %b = y
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from pyopt.ir import Type
from pyopt.prove.simulation.expressions import Expression, Mismatch
from pyopt.prove.simulation.facts import PathFacts
from pyopt.prove.simulation.slots import is_raw
from pyopt.prove.simulation.state import Pair, Path, Side
from pyopt.prove.snapshot import Node

# The variables of a join occur only inside expressions of these kinds.
_TRANSPARENT = ("computation", "promise", "load")
_MAX_DEPTH = 8
_MAX_PARTNERS_TRIED = 6

# What one location holds on each of the paths.
Column = tuple[Expression, ...]


class Location(NamedTuple):
    """A register, or with an offset a cell of a stack slot."""

    is_target: bool
    node: Node
    offset: int | None
    type: Type

    def side(self, path: Path) -> Side:
        return path.target if self.is_target else path.source


class Merge:
    """One join of paths whose obligations are met and whose memories are unified."""

    def __init__(
        self, pair: Pair, paths: Sequence[Path], name: Hashable, cells: Iterable[Location] = ()
    ) -> None:
        """`name` is unique to this join. `cells` are to be locations even if nothing is in them."""
        self._pair, self.paths, self._name = pair, paths, name
        self._joined: dict[Column, Expression] = {}
        # What each variable that was made stands for.
        self.variables: dict[Expression, Column] = {}
        self.live = [
            side.program.flow.live_at(side.block, side.position) for side in paths[0].sides
        ]
        locations = dict.fromkeys(
            each for path in paths for each in live_locations(path, self.live)
        )
        locations.update(dict.fromkeys(cells))
        typed = [each for each in locations if each.offset is not None and not _is_bytes(each)]
        for path in paths:
            align_cells(pair, path, typed)
        locations = dict.fromkeys(
            each for path in paths for each in live_locations(path, self.live)
        )
        self.columns = {each: tuple(value_at(path, each) for path in paths) for each in locations}

    def is_uniform(self, location: Location) -> bool:
        return len(set(self.columns[location])) == 1

    def narrow(self, old: Location, candidates: Iterable[Location]) -> None:
        """Let a location of the source hold what one of the target's does, if that refines it."""
        column = self.columns[old]
        offered = [self.columns[each] for each in candidates if each.type is old.type]
        if column in offered:
            return
        partnered = {each for location, each in self.columns.items() if not location.is_target}
        offered = sorted(dict.fromkeys(offered), key=lambda each: each in partnered)
        refines = self._pair.oracle.refines
        for other in offered[:_MAX_PARTNERS_TRIED]:
            rows = zip(column, other, self.paths, strict=True)
            if all(refines(before, after, path.facts) for before, after, path in rows):
                self.columns[old] = other
                return

    def narrow_all(self, locations: Iterable[Location]) -> None:
        """Narrow those of the source, among these locations, that differ between the paths."""
        differing = [each for each in locations if not self.is_uniform(each)]
        offered = [each for each in differing if each.is_target]
        for old in differing:
            if not old.is_target:
                self.narrow(old, offered)

    def joined(self, column: Column, depth: int = _MAX_DEPTH) -> Expression:
        first = column[0]
        if all(each is first for each in column):
            return first
        if column not in self._joined:
            is_alike = depth > 0 and first.kind in _TRANSPARENT
            if is_alike and all(_has_same_top(first, each) for each in column):
                rows = zip(*(each.operands for each in column), strict=True)
                operands = [self.joined(each, depth - 1) for each in rows]
                self._joined[column] = _rebuilt(self._pair, first, operands)
            else:
                self._joined[column] = self.variable(column, column)
        return self._joined[column]

    def variable(
        self, column: Column, key: Hashable, *, may_vary: bool = False, is_private: bool = False
    ) -> Expression:
        if any(map(is_raw, column)):
            raise Mismatch("a stack slot holds different bytes without a type on different paths")
        variable = self._pair.expressions.variable(
            column[0].type,
            (self._name, key),
            may_vary=may_vary or any(each.may_vary for each in column),
            is_private=is_private or any(each.is_private for each in column),
        )
        self.variables[variable] = column
        return variable

    def path(self, values: dict[Location, Expression], memory: Expression) -> Path:
        """The path that has these values, and whatever else all of the paths have."""
        first, *others = self.paths
        path = first.copy()
        for place, side in enumerate(path.sides):
            side.values, side.slots, side.unmatched_loads, side.memory = {}, {}, {}, memory
            side.alive = side.alive.intersection(*(each.sides[place].alive for each in others))
            side.passed = max((each.sides[place].passed for each in self.paths), key=len)
        assign(path, values)
        shared = (fact for fact in first.facts if all(fact in each.facts for each in others))
        path.facts = PathFacts(self._pair.expressions, shared)
        path.pointers = {}
        for other in others:
            path.effects = {each: None for each in path.effects if each in other.effects}
            path.choices = {k: v for k, v in path.choices.items() if other.choices.get(k) == v}
            path.clock = max(path.clock, other.clock)
            path.has_endless_trip |= other.has_endless_trip
        return path


def merge_paths(pair: Pair, paths: Sequence[Path], name: Hashable) -> Path:
    merge = Merge(pair, paths, name)
    merge.narrow_all(merge.columns)
    values = {location: merge.joined(column) for location, column in merge.columns.items()}
    return merge.path(values, merge.joined(tuple(path.target.memory for path in paths)))


def live_locations(path: Path, live: Sequence[set[Node]]) -> list[Location]:
    found = []
    for side, nodes in zip(path.sides, live, strict=True):
        is_target, scalars = side.program.is_target, side.program.flow.scalar_slots
        for node, value in side.values.items():
            if node in nodes and node not in scalars:
                found.append(Location(is_target, node, None, value.type))
        for node, cells in side.slots.items():
            if node in nodes or node not in scalars:
                found += [Location(is_target, node, at, value.type) for at, value in cells.items()]
    return found


def align_cells(pair: Pair, path: Path, locations: Iterable[Location]) -> None:
    """Give the path these cells where it has undef or constant bytes, which lose nothing by it."""
    for location in locations:
        side, (_, node, start, type) = location.side(path), location
        cells = side.slots.get(node, {})
        if start is None or (start in cells and cells[start].type is type):
            continue
        size = pair.contents.size(type)
        covered = pair.contents.extract(cells, start, size).values()
        if not all(each.kind == "fill" or each.integer is not None for each in covered):
            raise Mismatch(f"{node.label} holds values of different types on different paths")
        value = pair.contents.read(cells, start, type)
        side.slots[node] = pair.contents.written(cells, start, size, {0: value})


def value_at(path: Path, location: Location) -> Expression:
    side = location.side(path)
    if location.offset is None:
        return path.facts.resolved(side.values[location.node])
    value = side.slots.get(location.node, {}).get(location.offset)
    if value is None or value.type is not location.type:
        raise Mismatch(f"{location.node.label} holds values of different types on different paths")
    return path.facts.resolved(value)


def assign(path: Path, values: dict[Location, Expression]) -> None:
    for location, value in values.items():
        side, node = location.side(path), location.node
        if location.offset is None:
            side.values[node] = value
        else:
            side.slots[node] = {**side.slots.get(node, {}), location.offset: value}


def _rebuilt(pair: Pair, like: Expression, operands: Sequence[Expression]) -> Expression:
    """The computation, promise or load `like`, on other operands."""
    if like.kind == "load":
        return pair.memories.load(operands[0], operands[1], like.type)
    if like.kind == "promise":
        return pair.expressions.promise(like.detail, operands[0])
    return pair.expressions.apply(like.detail, operands)


def substituted(pair: Pair, root: Expression, bindings: dict[Expression, Expression]) -> Expression:
    """The expression with values in place of the variables of a join."""
    results = dict(bindings)
    for expression in sorted(parts_with(root, bindings.keys()), key=lambda each: each.number):
        if expression.kind in _TRANSPARENT and expression not in results:
            operands = tuple(results.get(each, each) for each in expression.operands)
            if operands != expression.operands:
                results[expression] = _rebuilt(pair, expression, operands)
    return results.get(root, root)


def parts_with(root: Expression, variables: Collection[Expression]) -> set[Expression]:
    """The expressions inside the root that are new enough to have one of the variables in them."""
    oldest = min((each.number for each in variables), default=root.number + 1)
    found, pending = set(), [root]
    while pending:
        expression = pending.pop()
        if expression.number >= oldest and expression not in found:
            found.add(expression)
            pending += expression.operands if expression.kind in _TRANSPARENT else ()
    return found


def _has_same_top(first: Expression, second: Expression) -> bool:
    if (first.kind, first.operator) != (second.kind, second.operator):
        return False
    return [each.type for each in first.operands] == [each.type for each in second.operands]


def _is_bytes(location: Location) -> bool:
    return location.type.is_aggregate
