"""An active value that is parked in memory without a shadow would lose its derivative."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.ir import Argument, ConstantInt, GlobalVariable, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.offsets import ANYWHERE, Offset
from pyopt.passes.loop_adjoints.analysis.points_to import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.type_inference import Node

_ANY_SIZE = 1 << 62


class _Place(NamedTuple):
    region: Region
    at: Offset
    size: int


def describe(region: Region) -> str:
    origin = region.origin
    if region.kind is RegionKind.UNKNOWN:
        return "memory that an unknown function provides"
    if isinstance(origin, GlobalVariable):
        return (
            f"'@{origin.name}'"
            if region.kind is RegionKind.GLOBAL
            else f"the memory that '@{origin.name}' points to"
        )
    if isinstance(origin, Argument):
        return f"the memory of parameter {origin.index}"
    return "local memory"


class MissingShadowCheck:
    def __init__(self, activity: Activity, is_nested: bool) -> None:
        self._activity, self._program, self._is_nested = activity, activity.program, is_nested
        self._doubtful: dict[Instruction, str] = {}

    def check(self) -> dict[Instruction, str]:
        """Raise an error if such a value is sure to matter.

        Gives the writes that are right only if they go to memory with a shadow, which the code
        must test, each with its message.
        """
        writes: dict[Region, dict[_Place, list[Instruction]]] = defaultdict(dict)
        for instruction in self._program.instructions:
            for place in self._written(instruction):
                writes[place.region].setdefault(place, []).append(instruction)
        everything = (w for places in writes.values() for each in places.values() for w in each)
        if any(map(self._is_varied, everything)):
            self._trace(writes)
        return self._doubtful

    def _trace(self, writes: dict[Region, dict[_Place, list[Instruction]]]) -> None:
        """Go back from the outputs, this time through memory without a shadow as well."""
        times = self._program.times
        readers = {each: list(self._read(each)) for each in self._program.instructions}
        readers = {each: places for each, places in readers.items() if places}
        useful, traced = self._activity.useful, set[Instruction]()
        while fresh := [each for each in readers if each in traced or self._matters(each, useful)]:
            latest: dict[_Place, int] = {}
            for reader in fresh:
                for place in readers.pop(reader):
                    latest[place] = max(times[reader][1], latest.get(place, 0))
            seeds = dict(useful)
            for read, time in latest.items():
                for place, writers in writes[read.region].items():
                    overlaps = place.at.may_overlap(place.size, read.at, read.size)
                    for writer in writers if overlaps else ():
                        if times[writer][0] <= time:
                            self._complain_if_varied(writer, place.region)
                            seeds.update(self._sources(writer))
                            traced.add(writer)
            useful = self._activity.reaching(seeds)

    def _complain_if_varied(self, writer: Instruction, region: Region) -> None:
        if not self._is_varied(writer):
            return
        reason = (
            f"it puts an active value in {describe(region)}, which has no shadow, "
            "and the value is read again"
        )
        # Where a global points, and what is on an inner derivative's tape, is known only roughly.
        is_rough = self._is_nested or region.root.kind is RegionKind.GLOBAL
        if not is_rough or not self._activity.has_shadow(writer.operand(writer.opcode == "store")):
            is_parameter = isinstance(region.origin, Argument)
            raise refusal(writer, reason + "; pass that memory with 'enzyme_dup'" * is_parameter)
        self._doubtful[writer] = reason

    def _places(self, pointer: Value, size: int) -> Iterator[_Place]:
        for region, at in self._activity.points_to.targets(pointer).items():
            if (
                not self._activity.can_have_shadow(region)
                and region.kind is not RegionKind.FUNCTION
            ):
                yield _Place(region, at, size)

    def _size(self, copy: Instruction) -> int:
        length = copy.operand(2)
        return length.value if isinstance(length, ConstantInt) else _ANY_SIZE

    def _written(self, instruction: Instruction) -> Iterator[_Place]:
        if instruction.opcode == "store":
            size = self._activity.layout.size(instruction.operand(0).type)
            yield from self._places(instruction.pointer, size)
        elif self._program.roles.get(instruction) is Role.COPY:
            yield from self._places(instruction.operand(0), self._size(instruction))

    def _read(self, instruction: Instruction) -> Iterator[_Place]:
        role, points_to = self._program.roles.get(instruction), self._activity.points_to
        if instruction.opcode in ("load", "atomicrmw", "cmpxchg"):
            yield from self._places(
                instruction.pointer, self._activity.layout.size(instruction.type)
            )
        elif role is Role.COPY:
            yield from self._places(instruction.operand(1), self._size(instruction))
        elif role is Role.UNKNOWN and may_read_memory(instruction):
            given = [r for each in instruction.arguments for r in points_to.all_targets(each)]
            for region in reachable([points_to.unknown, *given]):
                yield _Place(region, ANYWHERE, 1)

    def _sources(self, writer: Instruction) -> dict[Node, int]:
        if writer.opcode == "store":
            return {writer.operand(0): self._activity.layout.whole(writer.operand(0).type)}
        return dict.fromkeys(self._activity.points_to.targets(writer.operand(1)), 1)

    def _is_varied(self, writer: Instruction) -> bool:
        varied = self._activity.varied
        if writer.opcode != "store":
            return any(varied[region] for region in self._sources(writer))
        value = writer.operand(0)
        return bool(varied[value] and varied[value] & self._activity.types.inferred(value).floats)

    def _matters(self, reader: Instruction, useful: defaultdict[Node, int]) -> bool:
        role = self._program.roles.get(reader)
        if role is Role.COPY:
            return any(useful[r] for r in self._activity.points_to.targets(reader.operand(0)))
        return bool(useful[reader]) or (role is Role.UNKNOWN and may_write_memory(reader))
