"""Finds the words that are a pointer at one time and a `double` at another.

A variant of a number and an array has such a word, and so has a Rust enum with a `Box`. A copy of
it needs a shadow of each kind. The generated code tells from the bits which one applies, since a
pointer read as a `double` is subnormal.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from pyopt.ir import DOUBLE, PTR, Instruction, Type, Value
from pyopt.passes.loop_adjoints.analysis.offsets import Offset
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.analysis.regions import Region
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.rules.library import TAPE_INTEGER, type_tag
from pyopt.passes.loop_adjoints.type_analysis.type_facts import Evidence, TypeFact, Weight, single

_WORD = 8
# Up to this many places of a fact are taken one by one.
_FEW = 32


class PointerUnions:
    """The unions that type analysis has found so far."""

    def __init__(self, program: Program, points_to: PointsTo) -> None:
        self._program, self._points_to = program, points_to
        self.places: dict[tuple[Region | Value, Offset], None] = {}
        # The values that may hold such a word, whatever their own type says.
        self.carriers: set[Value] = set()

    def find(
        self, evidence: Mapping[Region | Value, Evidence], plain: Iterable[Instruction]
    ) -> bool:
        """False if none is new. `plain` are the accesses that are known to be of integers."""
        if self._program.layout.size(PTR) != _WORD:
            return False
        count = len(self.places)
        # A tape holds all kinds of value, but never copies one without knowing which.
        saved = (each.pointer for each in plain if type_tag(each)[0] == TAPE_INTEGER)
        tapes = {
            r for each in saved for r, at in self._points_to.targets(each).items() if at.stride
        }
        for node, known in evidence.items():
            if (isinstance(node, Region) and node not in tapes) or node in self._program.moves:
                self.places.update({(node, at): None for at in _union_places(known.facts)})
        if len(self.places) == count:
            return False
        self._find_carriers()
        return True

    def _find_carriers(self) -> None:
        """LLVM gives a copy of such a word any type of its size, so follow it to where it goes."""
        receivers: dict[Value, list[Value]] = defaultdict(list)
        pending = [node for node, _ in self.places if isinstance(node, Value)]
        for instruction in self._program.instructions:
            for receiver, move in self._program.flows(instruction):
                receivers[move.operand].append(receiver)
            if instruction.opcode == "store":
                receivers[instruction.operand(0)].append(instruction)
            elif instruction.opcode == "load" and self._reads_union(instruction):
                pending.append(instruction)
        self.carriers = set(pending)
        for value in pending:
            fresh = [each for each in receivers[value] if each not in self.carriers]
            self.carriers.update(fresh)
            pending += fresh
        self._points_to.union_loads = self.carriers

    def _reads_union(self, load: Instruction) -> bool:
        targets, size = self._points_to.targets(load.pointer), self._program.layout.size(load.type)
        return any(
            isinstance(node, Region) and node in targets and targets[node].may_overlap(size, at, 1)
            for node, at in self.places
        )


def _union_places(facts: Iterable[TypeFact]) -> list[Offset]:
    """Where a field holds both a pointer and a `double`. Plain arrays of either do not count."""
    places: dict[Type, set[Offset]] = {PTR: set(), DOUBLE: set()}
    for fact in facts:
        is_field = not fact.stride or fact.stride > _WORD
        if fact.type in places and is_field and Weight.UNION < fact.weight < Weight.HINT:
            is_exact = fact.last is not None and len(fact.places()) <= _FEW
            found = map(Offset, fact.places()) if is_exact else [Offset(fact.start, fact.stride)]
            places[fact.type].update(each for each in found if each.stride or each.start >= 0)
    return sorted(
        {
            first if first.stride else second
            for first in places[PTR]
            for second in places[DOUBLE]
            if first.may_overlap(1, second, 1)
            and (first.stride == second.stride or not first.stride or not second.stride)
        }
    )


def union_facts(offset: int = 0) -> list[TypeFact]:
    return [single(offset, PTR, Weight.UNION), single(offset, DOUBLE, Weight.UNION)]
