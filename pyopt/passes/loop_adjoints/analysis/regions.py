"""Regions: the abstract pieces of memory that the points-to analysis tells apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from pyopt.ir import Value
from pyopt.passes.loop_adjoints.analysis.offsets import Offset


class RegionKind(Enum):
    """Where the memory of a region comes from."""

    STACK = auto()
    HEAP = auto()
    GLOBAL = auto()
    FUNCTION = auto()
    # The caller's memory, reached from a parameter or from a global that holds a pointer.
    CALLER = auto()
    # Whatever an unknown function hands out.
    UNKNOWN = auto()


class Region:
    """All the memory that comes from one alloca, allocation, global or outside pointer."""

    def __init__(self, kind: RegionKind, origin: Value, parent: Region | None = None) -> None:
        self.kind, self.origin = kind, origin
        # The parameter's or global's region that this was reached from.
        self.root: Region = parent.root if parent else self
        # The caller provides a shadow.
        self.is_dup: bool = parent is not None and parent.is_dup
        # The source says that nothing in it has a derivative.
        self.is_inactive: bool = parent is not None and parent.is_inactive
        # It may hold pointers that were stored before the call.
        self.has_history = kind is RegionKind.CALLER
        # Memory of the caller's may be this, under another name.
        self.is_shared = kind in (RegionKind.CALLER, RegionKind.GLOBAL, RegionKind.UNKNOWN)
        # The pointers in it, at known and at varying offsets.
        self.cells: dict[int, Targets] = {}
        self.spread_cells: dict[Offset, Targets] = {}
        # For each cell that has been opened, the region that it pointed to before the call. It is
        # None if the program sets the cell before it reads it.
        self.opened: dict[Offset, Region | None] = {}

    @property
    def is_constant(self) -> bool:
        """Whether this is a global that nothing writes to."""
        return self.kind is RegionKind.GLOBAL and not self.has_history

    def all_cells(self) -> list[tuple[Offset, Targets]]:
        return [
            *((Offset(at), each) for at, each in self.cells.items()),
            *self.spread_cells.items(),
        ]

    def pointees(self) -> Iterator[Region]:
        return (region for _, targets in self.all_cells() for region in targets)


Targets = dict[Region, Offset]


def reachable(regions: Iterable[Region]) -> list[Region]:
    found = list(dict.fromkeys(regions))
    seen = set(found)
    for region in found:
        for pointee in region.pointees():
            if pointee not in seen:
                seen.add(pointee)
                found.append(pointee)
    return found
