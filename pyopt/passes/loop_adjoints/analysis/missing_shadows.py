"""Refuses code in which an active value may pass through memory that has no shadow.

Such memory is what an `enzyme_const` argument or a global points to, or what an unknown function
provides. A value that is stored there and read again would lose its derivative in silence. So the
check goes back from the outputs through that memory as well, and complains at the first varied
value that it meets. Two pointers count as leading to the same memory until it is shown that they
do not: by `restrict`, by their types, or by the request, which passes two different objects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.ir import Argument, ConstantInt, GlobalVariable, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.global_uses import holds_only_constants, is_address_kept
from pyopt.passes.loop_adjoints.analysis.offsets import ANYWHERE, Offset
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.rules.library import Role, distinct_type_tag
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import carried_type
from pyopt.passes.loop_adjoints.type_analysis.type_inference import Node

_ANY_SIZE = 1 << 62


class Place(NamedTuple):
    """Bytes that an instruction accesses, and the type that `!tbaa` gives them, if any."""

    region: Region
    at: Offset
    size: int
    tag: str = ""


def describe(region: Region) -> str:
    origin = region.origin
    if region.kind is RegionKind.UNKNOWN:
        return "memory that an unknown function provides"
    if isinstance(origin, GlobalVariable) and region.kind is RegionKind.GLOBAL:
        return f"'@{origin.name}'"
    if isinstance(origin, GlobalVariable):
        return f"the memory that '@{origin.name}' points to"
    if isinstance(origin, Argument):
        return f"the memory of parameter {origin.index}"
    return "local memory"


def places_accessed(activity: Activity, access: Instruction, pointer: Value) -> Iterator[Place]:
    """What a load, store or copy may touch through one of its pointers."""
    if access.opcode.is_call:
        length = access.operand(2)
        size = length.value if isinstance(length, ConstantInt) else _ANY_SIZE
    else:
        size = activity.layout.size(carried_type(access))
    for region, at in activity.points_to.targets(pointer).items():
        yield Place(region, at, size, distinct_type_tag(access))


def written_pointer(writer: Instruction) -> Value:
    return writer.pointer if writer.opcode == "store" else writer.operand(0)


def writes_varied(activity: Activity, writer: Instruction) -> bool:
    """Whether a store or copy may write a float that depends on an input."""
    if writer.opcode != "store":
        return any(activity.varied[r] for r in activity.points_to.targets(writer.operand(1)))
    return bool(activity.varied_floats(writer.operand(0)))


class MissingShadowCheck:
    """The search for a varied write that a useful read may see, with no shadow between them."""

    def __init__(self, activity: Activity, is_nested: bool) -> None:
        self._activity, self._program, self._is_nested = activity, activity.program, is_nested
        self._points_to = activity.points_to
        self._doubtful: dict[Instruction, str] = {}
        self._is_address_kept = cache(is_address_kept)
        self._holds_only_constants = cache(partial(holds_only_constants, layout=activity.layout))

    def check(self) -> dict[Instruction, str]:
        """Raise an error if such a value may matter.

        Gives the writes that are right only if they go to memory with a shadow, which the code
        must test, each with its message.
        """
        writes: dict[Place, list[Instruction]] = defaultdict(list)
        for instruction in self._program.instructions:
            if instruction.opcode == "store" or self._program.roles.get(instruction) is Role.COPY:
                for place in self._places(instruction, written_pointer(instruction)):
                    writes[place].append(instruction)
        if any(writes_varied(self._activity, each) for found in writes.values() for each in found):
            self._trace(writes)
        return self._doubtful

    def _trace(self, writes: dict[Place, list[Instruction]]) -> None:
        times = self._program.times
        readers = {each: list(self._read(each)) for each in self._program.instructions}
        readers = {each: places for each, places in readers.items() if places}
        useful, traced = self._activity.useful, set[Instruction]()
        while fresh := [each for each in readers if each in traced or self._matters(each, useful)]:
            latest: dict[tuple[Place, bool], int] = {}
            for reader in fresh:
                is_call = self._program.roles.get(reader) is Role.UNKNOWN
                for place in readers.pop(reader):
                    latest[place, is_call] = max(times[reader][1], latest.get((place, is_call), 0))
            seeds = dict(useful)
            for ((read, is_call), time), written in product(latest.items(), writes):
                # The places that an unknown function reads are already all that it can reach.
                if (is_call and read.region is not written.region) or not self._may_meet(
                    written, read
                ):
                    continue
                for writer in writes[written]:
                    if times[writer][0] <= time:
                        self._complain_if_varied(writer, written.region, read.region)
                        seeds.update(self._sources(writer))
                        traced.add(writer)
            useful = self._activity.reaching(seeds)

    def _may_meet(self, written: Place, read: Place) -> bool:
        """Whether the read may see the write, other than through a shadow."""
        first, second = written.region, read.region
        if first.kind is RegionKind.GLOBAL:
            return self._may_point_into(second, first)
        if second.kind is RegionKind.GLOBAL:
            return self._may_point_into(first, second)
        if first is second and first.root is first:
            return written.at.may_overlap(written.size, read.at, read.size)
        if first is not second and written.tag and read.tag and written.tag != read.tag:
            return False
        return first is second or not self._are_apart(first, second)

    def _are_apart(self, first: Region, second: Region) -> bool:
        for one, other in ((first, second), (second, first)):
            if self._points_to_known_globals(one):
                return True
            if one.root is not one or not isinstance(one.origin, Argument):
                continue
            index, goal = one.origin.index, self._program.goal
            is_parameter = other.root is other and isinstance(other.origin, Argument)
            if "noalias" in goal.function.arguments[index].attributes:
                return True
            if goal.parameters[index].is_own_object and is_parameter:
                return True
        return False

    def _points_to_known_globals(self, region: Region) -> bool:
        """Such a region only stands for what another module might assign to a global pointer."""
        variable = region.origin
        if not isinstance(variable, GlobalVariable):
            return False
        # An inner derivative sets the shadow of such a global from the global itself.
        is_shadow = self._is_nested and ".shadow" in variable.name
        if not is_shadow and not self._holds_only_constants(variable):
            return False
        # What such a global points to may hold any pointers.
        is_direct = region in region.root.opened.values()
        return is_direct and any(each.kind is RegionKind.GLOBAL for each in region.root.pointees())

    def _may_point_into(self, region: Region, named: Region) -> bool:
        """Whether memory without a shadow may be a global, which has one under its own name."""
        variable = named.origin
        assert isinstance(variable, GlobalVariable)
        if region.kind is not RegionKind.CALLER or self._points_to_known_globals(region):
            return False
        if isinstance(region.origin, Argument):
            parameter = self._program.goal.parameters[region.origin.index]
            if any(each.variable is variable for each in parameter.globals):
                return True
        return region.root is not region and self._is_address_kept(variable)

    def _complain_if_varied(self, writer: Instruction, written: Region, read: Region) -> None:
        if not writes_varied(self._activity, writer):
            return
        if written.kind is RegionKind.GLOBAL:
            reason = f"it puts an active value in {describe(written)}, which may also be "
            raise refusal(writer, f"{reason}{describe(read)}, and that has no shadow")
        reason = f"it puts an active value in {describe(written)}, which has no shadow, and the "
        if describe(read) == describe(written):
            reason += "value is read again"
        else:
            reason += f"value may be read again as {describe(read)}"
        # What is on an inner derivative's tape is known only roughly.
        is_rough = self._is_nested or self._points_to_known_globals(written)
        if is_rough and self._activity.has_shadow(written_pointer(writer)):
            self._doubtful[writer] = reason
        elif isinstance(written.origin, Argument):
            raise refusal(writer, f"{reason}; pass that memory with 'enzyme_dup'")
        else:
            raise refusal(writer, reason)

    def _places(self, access: Instruction, pointer: Value) -> Iterator[Place]:
        """The places without a shadow, and the globals that such a place may turn out to be."""
        for place in places_accessed(self._activity, access, pointer):
            region = place.region
            if region.is_inactive or region.is_dup or region is self._points_to.external:
                continue
            is_variable = region.kind is RegionKind.GLOBAL and not region.is_constant
            if is_variable or region.kind in (RegionKind.CALLER, RegionKind.UNKNOWN):
                yield place

    def _read(self, instruction: Instruction) -> Iterator[Place]:
        role = self._program.roles.get(instruction)
        if instruction.opcode in ("load", "atomicrmw", "cmpxchg"):
            if not instruction.type.is_pointer and instruction not in self._activity.types.plain:
                yield from self._places(instruction, instruction.pointer)
        elif role is Role.COPY:
            yield from self._places(instruction, instruction.operand(1))
        elif role is Role.UNKNOWN and may_read_memory(instruction):
            given = self._activity.memory_given(instruction)
            for region in reachable([self._points_to.unknown, *given]):
                yield Place(region, ANYWHERE, 1)

    def _sources(self, writer: Instruction) -> dict[Node, int]:
        if writer.opcode == "store":
            return {writer.operand(0): self._activity.layout.whole(writer.operand(0).type)}
        return dict.fromkeys(self._points_to.targets(writer.operand(1)), 1)

    def _matters(self, reader: Instruction, useful: defaultdict[Node, int]) -> bool:
        role = self._program.roles.get(reader)
        if role is Role.COPY:
            return any(useful[r] for r in self._points_to.targets(reader.operand(0)))
        return bool(useful[reader]) or (role is Role.UNKNOWN and may_write_memory(reader))
