"""Tells LLVM which accesses of a derivative cannot overlap, so that it can vectorize the loops.

Three things set accesses apart, and each is a domain of alias scopes:

- primal memory, shadows and the tape never overlap;
- nor do the shadows of two lanes;
- nor do objects that points-to analysis never finds behind one pointer. Where such objects take
  turns at one address, a call of the allocator lies between them.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from pyopt.ir import Instruction, MDNode, MDString, Value
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.analysis.regions import Region

# An access lists all the scopes that it is not in, so more classes than this have to share scopes.
_MOST_SCOPES = 12


class Memory(Enum):
    """What an access of a derivative is to."""

    PRIMAL = auto()
    SHADOW = auto()
    TAPE = auto()


class _Place(NamedTuple):
    """Where an access goes. `regions` are those of the primal access that it belongs to."""

    memory: Memory
    lane: int
    regions: tuple[Region, ...]


class AliasScopes:
    """Collects the accesses of one derivative, and gives them their metadata at the end."""

    def __init__(self, points_to: PointsTo, confined: set[Region]) -> None:
        """Any region that is not `confined` may be any other such region."""
        self._points_to, self._confined = points_to, confined
        self._places: dict[Instruction, _Place] = {}

    def note(
        self, access: Instruction, memory: Memory, pointer: Value | None = None, lane: int = 0
    ) -> Instruction:
        """`pointer` is the primal one, as points-to analysis knows it."""
        regions = self._points_to.targets(pointer) if pointer is not None else ()
        self._places[access] = _Place(memory, lane, tuple(regions))
        return access

    def note_copy(self, copy: Instruction, original: Instruction) -> None:
        if original in self._places:
            self._places[copy] = self._places[original]

    def attach(self) -> None:
        places = {each: place for each, place in self._places.items() if each.parent is not None}
        classes = self._classes(list(places.values()))
        memories = _scopes("memory", len(Memory))
        lanes = _scopes("lane", len({place.lane for place in places.values()}))
        objects = _scopes("object", len(set(classes.values())))
        made: dict[tuple[MDNode, ...], dict[str, MDNode]] = {}
        for access, (memory, lane, regions) in places.items():
            chosen = [(memories, list(Memory).index(memory))]
            if memory is Memory.SHADOW:
                chosen.append((lanes, lane))
            if regions:
                chosen.append((objects, classes[regions[0]]))
            domains = [(scopes, scopes[at % len(scopes)]) for scopes, at in chosen if scopes[1:]]
            own = tuple(scope for _, scope in domains)
            if own not in made:
                others = [each for scopes, scope in domains for each in scopes if each is not scope]
                made[own] = {"alias.scope": MDNode(own), "noalias": MDNode(others)}
            access.metadata.update(made[own])

    def _classes(self, places: list[_Place]) -> dict[Region, int]:
        """Number the regions, so that those which may be one object have one number."""
        outside = self._points_to.unknown
        neighbours: dict[Region, list[Region]] = {outside: []}
        for regions in dict.fromkeys(place.regions for place in places):
            for region in regions:
                others = [regions[0]] if region in self._confined else [regions[0], outside]
                for other in others:
                    neighbours.setdefault(region, []).append(other)
                    neighbours.setdefault(other, []).append(region)
        classes: dict[Region, int] = {}
        for count, start in enumerate(each for each in neighbours if each not in classes):
            pending = [start]
            while pending:
                region = pending.pop()
                if region not in classes:
                    classes[region] = count
                    pending += neighbours[region]
        return classes


def _scopes(name: str, count: int) -> list[MDNode]:
    domain = _unique_node(MDString(f"pyopt.{name}"))
    return [_unique_node(domain) for _ in range(min(count, _MOST_SCOPES))]


def _unique_node(*items: Value) -> MDNode:
    node = MDNode(distinct=True)
    node.elements = (node, *items)
    return node
