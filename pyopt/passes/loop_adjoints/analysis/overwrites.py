"""Finds the loads that the reverse sweep can repeat, because nothing overwrites what they read.

Each write is noted with the latest time at which it may run. A load can be repeated if no write at
or after its own earliest time may touch its bytes, under any name that the memory may have.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeVar

from pyopt.analysis.effects import may_write_memory
from pyopt.ir import Argument, ConstantInt, GlobalVariable, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.offsets import ANYWHERE, Offset
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.openmp.calls import is_library_call
from pyopt.passes.loop_adjoints.rules.barriers import EXTERNAL, RELEASE, is_barrier
from pyopt.passes.loop_adjoints.rules.library import (
    Role,
    changes_links,
    distinct_type_tag,
    is_custom_allocation,
    is_freed_unseen,
    link_offsets,
)

_OPAQUE_ROLES = (None, Role.RULE, Role.CUSTOM, Role.INACTIVE, Role.UNKNOWN)
K = TypeVar("K")


class Overwrites:
    """The last time that each place in memory may be written or freed."""

    def __init__(self, activity: Activity, postponed: Collection[Instruction]) -> None:
        """`postponed` are the calls of `free` that are moved behind the reverse sweep."""
        self._program, self._points_to = activity.program, activity.points_to
        self._layout, self._times = activity.layout, activity.program.times
        # The last time that each place may be written.
        self._places: dict[Region, dict[tuple[Offset, int], int]] = defaultdict(dict)
        # The same for regions that may have other names, by type tag. None is any of them.
        self._shared: dict[tuple[Region | None, str], int] = {}
        self._lasting = self._program.lasting_allocas
        # The regions that the reverse sweep does load from.
        self._reloaded: set[Region] = set()
        # The regions in which the library may change integers and pointers at any time.
        self._handed_out: set[Region] = set()
        # The memory that code without a body frees, which cannot wait for the reverse sweep.
        releases = (each for each in self._program.calls(Role.FREE) if each.callee.name == RELEASE)
        self._released = {r for each in releases for r in self._points_to.targets(each.operand(0))}
        # The last time that a library function may set a variable of its own, such as `signgam`.
        self._last_library_call = -1
        for instruction in self._program.instructions:
            if instruction.opcode.writes_memory and instruction not in postponed:
                self._note(instruction)

    def _note(self, writer: Instruction) -> None:
        points_to, role = self._points_to, self._program.roles.get(writer)
        if role in (Role.RULE, Role.INERT, Role.NON_NUMERIC) and may_write_memory(writer):
            self._last_library_call = max(self._last_library_call, self._times[writer][1])
        if role is Role.CUSTOM:
            given = (each for value in writer.arguments for each in points_to.all_targets(value))
            self._reloaded.update(reachable(given))
        if is_barrier(writer, EXTERNAL):
            self._handed_out.update(points_to.targets(writer.operand(0)))
        elif role is Role.LINK and changes_links(writer):
            links = link_offsets(writer)[-1] + self._layout.size(self._layout.word)
            self._write(writer, points_to.linked_nodes(writer).items(), links)
        elif writer.opcode in ("store", "atomicrmw", "cmpxchg"):
            value = writer.operand(0 if writer.opcode == "store" else 1)
            self._write(
                writer, points_to.targets(writer.pointer).items(), self._layout.size(value.type)
            )
        elif role in (Role.COPY, Role.FILL) and isinstance(size := writer.operand(2), ConstantInt):
            self._write(writer, points_to.targets(writer.operand(0)).items(), size.value)
        elif role in (Role.COPY, Role.FILL, Role.FREE, Role.REALLOCATE):
            self._write_anywhere(writer, points_to.targets(writer.operand(0)))
        elif role is Role.INERT and is_library_call(writer):
            # OpenMP's library gives a thread its loop bounds in this way.
            regions = (region for each in writer.arguments for region in points_to.targets(each))
            self._write_anywhere(writer, (each for each in regions if not each.is_constant))
        elif role is Role.INERT and writer.function_type.is_vararg:
            # `printf` writes through the pointer for a `%n`.
            extras = writer.arguments[len(writer.function_type.parameters) :]
            regions = (region for each in extras for region in points_to.all_targets(each))
            self._write_anywhere(writer, (each for each in regions if not each.is_constant))
        elif (role in _OPAQUE_ROLES or is_custom_allocation(writer)) and may_write_memory(writer):
            self._write_anywhere(
                writer,
                reachable(r for each in writer.operands for r in points_to.all_targets(each)),
            )
            if role is not Role.RULE:
                _keep_latest(self._shared, (None, ""), self._times[writer][1])

    def _write_anywhere(self, writer: Instruction, regions: Iterable[Region]) -> None:
        self._write(writer, ((region, ANYWHERE) for region in regions), 1)

    def _write(
        self, writer: Instruction, places: Iterable[tuple[Region, Offset]], size: int
    ) -> None:
        time = self._times[writer][1]
        for region, at in places:
            _keep_latest(self._places[region], (at, size), time)
            if self._has_other_names(region):
                _keep_latest(self._shared, (region, distinct_type_tag(writer)), time)

    def _has_other_names(self, region: Region) -> bool:
        origin = region.origin
        if (
            region.kind is RegionKind.CALLER
            and region.root is region
            and isinstance(origin, Argument)
        ):
            return "noalias" not in self._program.goal.function.arguments[origin.index].attributes
        return region.is_shared and region.kind is not RegionKind.FUNCTION

    def can_reload(self, load: Instruction) -> bool:
        if load.flags:
            return False
        time, size = self._times[load][0], self._layout.size(load.type)
        targets = self._points_to.targets(load.pointer)
        if not load.type.scalar.is_float and any(self._is_the_librarys(r, time) for r in targets):
            return False
        return bool(targets) and all(
            self._stays(region, at, size, time, distinct_type_tag(load))
            for region, at in targets.items()
        )

    def note_reload(self, load: Instruction) -> None:
        self._reloaded.update(self._points_to.targets(load.pointer))

    def is_reloaded(self, pointer: Value) -> bool:
        """Whether the reverse sweep may load from the memory that a pointer is into."""
        regions = self._points_to.targets(pointer)
        return any(region.is_shared or region in self._reloaded for region in regions)

    def _is_the_librarys(self, region: Region, time: int) -> bool:
        """Whether a library call may change an integer or pointer here, though no store does."""
        if region.is_constant:
            return False
        origin = region.root.origin
        is_declared = isinstance(origin, GlobalVariable) and origin.is_declaration
        return region in self._handed_out or (is_declared and self._last_library_call >= time)

    def _stays(self, region: Region, at: Offset, size: int, time: int, tag: str) -> bool:
        origin = region.origin
        if region.is_constant:
            return True
        if is_freed_unseen(origin) or region in self._released:
            return False
        # Between the sweeps of split mode, the caller may change anything.
        if self._program.goal.is_split:
            return False
        if region.kind is RegionKind.UNKNOWN or (
            region.kind is RegionKind.STACK and origin not in self._lasting
        ):
            return False
        for (place, length), latest in self._places[region].items():
            if latest >= time and at.may_overlap(size, place, length):
                return False
        others = self._shared.items() if self._has_other_names(region) else ()
        return not any(
            latest >= time
            and _may_be_one(region, other)
            and (tag == other_tag or not tag or not other_tag)
            for (other, other_tag), latest in others
        )


def _may_be_one(region: Region, other: Region | None) -> bool:
    if other is None:
        return True
    if other is region:
        # Two of the pointers that such a region stands for may point into one array.
        return region.kind is RegionKind.CALLER and region.root is not region
    return any(each.kind in (RegionKind.CALLER, RegionKind.UNKNOWN) for each in (region, other))


def _keep_latest(times: dict[K, int], key: K, time: int) -> None:
    times[key] = max(time, times.get(key, time))
