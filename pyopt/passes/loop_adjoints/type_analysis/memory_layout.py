"""The layout of the memory that a `memcpy`, `memset` or `realloc` works on.

A short copy of constant length is described byte by byte. Any other is taken to be of an array, and
gets the shortest period at which the known types repeat without contradicting each other.
"""

from __future__ import annotations

from math import gcd, lcm
from typing import NamedTuple

from pyopt.ir import PTR, ConstantInt, Instruction, Type
from pyopt.passes.loop_adjoints.analysis.offsets import START, Offset, known_offset
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import byte_mask
from pyopt.passes.loop_adjoints.type_analysis.type_facts import (
    WIDEST_FLOAT,
    InferredTypes,
    TypeFact,
    Weight,
    clipped,
    shifted,
    weigh,
)
from pyopt.passes.loop_adjoints.type_analysis.type_inference import TypeInference

# A longer copy is taken to be of an array.
_LONGEST_RECORD = 1 << 16
_MOST_RUNS = 64


class Run(NamedTuple):
    """`size` bytes of neighbouring floats of one type, or of pointers."""

    offset: int
    size: int
    type: Type
    # Each word is a pointer or a `double`. There is a run of each type for these bytes.
    is_union: bool = False


class MemoryLayout(NamedTuple):
    """The layout of a block of memory, which repeats every `period` bytes."""

    period: int
    runs: tuple[Run, ...]
    # Nothing tells what some of the bytes are.
    has_gaps: bool


class MemoryLayouts:
    """Finds and remembers the layout of each call's memory."""

    def __init__(self, program: Program, types: TypeInference) -> None:
        self._program, self._types, self._layout = program, types, program.layout
        self._known: dict[Instruction, MemoryLayout] = {}

    def of(self, call: Instruction) -> MemoryLayout:
        if call not in self._known:
            self._known[call] = self._find(call)
        return self._known[call]

    def _find(self, call: Instruction) -> MemoryLayout:
        length = self._types.length(call)
        size = length.value if isinstance(length, ConstantInt) else None
        if size is not None and size <= _LONGEST_RECORD:
            self._check_edges(call, size)
            inferred = weigh(self._types.about(call).view(START, size), self._layout)
            found = self._from_types(inferred, size)
            if inferred.conflict is None and len(found.runs) <= _MOST_RUNS:
                return found
        facts = self._types.about(call).view(START, None)
        return self.of_array(facts, call, gcd(*known_offset(length)) if size is None else 1)

    def may_hold_pointers(self, call: Instruction) -> bool:
        return any(fact.type.is_pointer for fact in self._types.about(call).facts)

    def can_clear_all(self, call: Instruction) -> bool:
        """Whether the shadow of a write can be zeroed without regard to the pointers in it."""
        # Only the caller's shadows hold anything before and after the two sweeps.
        is_local = not any(region.is_dup for region, _ in self._types.ends(call))
        is_fill = self._program.roles[call] is Role.FILL
        return (is_fill and is_local) or not self.may_hold_pointers(call)

    def holds_only_integers(self, call: Instruction) -> bool:
        facts = self._types.about(call).facts
        is_possible = bool(facts) and all(fact.type.is_integer for fact in facts)
        return is_possible and not self.of(call).has_gaps

    def _check_edges(self, call: Instruction, size: int) -> None:
        for region, at in self._types.ends(call):
            for edge in (0, size) if not at.stride else ():
                start = at.plus(Offset(edge - WIDEST_FLOAT))
                for fact in self._types.about(region).view(start, 2 * WIDEST_FLOAT):
                    cuts = (
                        each < WIDEST_FLOAT < each + self._layout.size(fact.type)
                        for each in fact.places()
                    )
                    if fact.type.is_float and fact.weight is Weight.FIRM and any(cuts):
                        raise refusal(call, f"it works on only part of a '{fact.type}'")

    def of_array(self, facts: list[TypeFact], call: Instruction, factor: int = 1) -> MemoryLayout:
        """The element's size is a multiple of `factor`. `call` is blamed for a contradiction."""
        typed = [fact for fact in facts if not fact.type.is_integer]
        kinds = list(dict.fromkeys(fact.type for fact in typed))
        sizes = [self._layout.data_layout.alloc_size(each) for each in kinds]
        is_array = len(kinds) == 1 and not any(gcd(f.start, f.stride) % sizes[0] for f in typed)
        if is_array and (kinds[0].is_float or len(typed) == len(facts)):
            return MemoryLayout(sizes[0], (Run(0, sizes[0], kinds[0]),), False)
        base = lcm(factor, *sizes, *(fact.stride for fact in facts if fact.stride))
        if not kinds:
            return MemoryLayout(1, (), not facts)
        floats = [each for each in typed if each.type.is_float and each.weight < Weight.HINT]
        for period in range(base, min(_MOST_RUNS * base, _LONGEST_RECORD) + 1, base):
            everywhere = (each for fact in facts for each in shifted(fact, Offset(0, period)))
            folded = (clipped(each, period, self._layout) for each in everywhere)
            inferred = weigh(filter(None, folded), self._layout)
            if inferred.conflict is None and (inferred.floats or not floats):
                return self._from_types(inferred, period)
            # Pointers that outweigh all the floats would lose their derivatives in silence.
            kinds = list(inferred.conflict or (PTR, floats[0].type))
        reason = f"the same bytes are used as '{kinds[0]}' and as '{kinds[-1]}'"
        raise refusal(call, f"{reason}; copy the fields one by one")

    def _from_types(self, inferred: InferredTypes, period: int) -> MemoryLayout:
        runs: list[Run] = []
        for offset, type in inferred.slots:
            size = self._layout.data_layout.alloc_size(type)
            if inferred.either & byte_mask(offset, size):
                runs.append(Run(offset, size, type, is_union=True))
            elif (
                runs
                and not runs[-1].is_union
                and runs[-1].type is type
                and runs[-1].offset + runs[-1].size == offset
            ):
                runs[-1] = runs[-1]._replace(size=runs[-1].size + size)
            else:
                runs.append(Run(offset, size, type))
        known = inferred.integers
        for run in runs:
            known |= byte_mask(run.offset, run.size)
        gaps = byte_mask(0, period) & ~known
        # Fewer than four bytes are padding.
        return MemoryLayout(period, tuple(runs), bool(gaps & gaps >> 1 & gaps >> 2 & gaps >> 3))
