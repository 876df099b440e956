"""Vector loads that overlap, whose adjoints are summed in registers before they go to memory.

A vectorized stencil loads `u[i-1 : i+1]`, `u[i : i+2]` and `u[i+1 : i+3]`. Adding to each of these
shadows in turn would load bytes from two recent stores, which the processor cannot forward: that
costs ten times the arithmetic. So the adjoints are shifted to one grid, and each vector of the grid
is updated once. Additions to shadows commute, so they can wait until something else touches one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pyopt.analysis.addresses import Addresses
from pyopt.ir import Block, Builder, Instruction, Value, zero
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.rules.library import Role


class Run(NamedTuple):
    """Loads of one vector type from a contiguous range, with no write between them."""

    # The first lane of each, counted from the start of the range. The lowest comes first.
    starts: dict[Instruction, int]
    # The one that the reverse sweep reaches last.
    last: Instruction


def overlapping_loads(sweep: Augmented) -> dict[Instruction, Run]:
    """The run of each load that is in one."""
    addresses, found = Addresses(sweep.layout.data_layout), {}
    for block in sweep.body.blocks:
        for loads in _stretches(sweep, block):
            groups: dict[object, dict[Instruction, int]] = defaultdict(dict)
            for load in loads:
                base, terms, offset = addresses.of(load.pointer)
                size = sweep.layout.size(load.type.scalar)
                signed = sweep.runtime.size(offset).signed
                groups[base, terms, load.type, signed % size][load] = signed // size
            for run in (run for group in groups.values() for run in _runs(group)):
                found.update(dict.fromkeys(run.starts, run))
    return found


def _stretches(sweep: Augmented, block: Block) -> Iterator[list[Instruction]]:
    """The active vector loads between one other use of shadow memory and the next."""
    loads: list[Instruction] = []
    for instruction in block.instructions:
        role = sweep.context.program.roles.get(instruction)
        if instruction.opcode == "load":
            if _is_candidate(sweep, instruction):
                loads.append(instruction)
        elif instruction.opcode in ("store", "alloca") or role not in (None, Role.RULE):
            yield loads
            loads = []
    yield loads


def _is_candidate(sweep: Augmented, load: Instruction) -> bool:
    type, shadows = load.type, sweep.access_shadows.get(load)
    if not type.is_vector or not type.scalar.is_float or not shadows or shadows[0] is None:
        return False
    is_packed = sweep.layout.size(type.scalar) == sweep.layout.data_layout.alloc_size(type.scalar)
    return is_packed and shadows[0].is_absent is None and bool(sweep.activity.active(load))


def _runs(group: dict[Instruction, int]) -> Iterator[Run]:
    """`group` has the loads in the order of the program, each with its first lane."""
    order = {load: index for index, load in enumerate(group)}
    width = next(iter(group)).type.element_count
    ranges: list[list[Instruction]] = []
    for load in sorted(group, key=group.__getitem__):
        if ranges and group[load] <= group[ranges[-1][-1]] + width:
            ranges[-1].append(load)
        else:
            ranges.append([load])
    for loads in ranges:
        starts = {load: group[load] - group[loads[0]] for load in loads}
        if any(start % width for start in starts.values()):
            yield Run(starts, min(loads, key=order.__getitem__))


def on_grid(builder: Builder, adjoints: dict[int, Value], end: int) -> Iterator[tuple[int, Value]]:
    """Vectors that start at any lane, as terms that start at multiples of their width.

    The terms stop at lane `end`, so those at the last start may be shorter, or scalars.
    """
    type = next(iter(adjoints.values())).type
    width = type.element_count
    for start in range(0, end, width):
        length = min(width, end - start)
        for shift in range(width):
            before, after = adjoints.get(start + shift - width), adjoints.get(start + shift)
            if after is None and (before is None or not shift):
                continue
            lanes = range(width - shift, width - shift + length)
            term = builder.shuffle_vector(before or zero(type), after or zero(type), lanes)
            yield start, term if length > 1 else builder.extract_element(term, 0)
