"""Store-to-load forwarding for stack slots that are written once.

Unoptimized code keeps parameters, and the fields of small structs, in such slots. This finds them
without looking at control flow, so it also serves for numbers, which `memory.py` does not track.
"""

from __future__ import annotations

from pyopt.analysis.alloca_uses import AllocaAccess, find_uses
from pyopt.ir import Function, Instruction, Value
from pyopt.ir.data_layout import data_layout


def forwarded_loads(function: Function) -> dict[Instruction, Value]:
    """For each load of bytes that only one store ever writes, the value of that store.

    If the load comes first it reads uninitialized memory, for which that value will do as well.
    """
    found: dict[Instruction, Value] = {}
    for slot in function.find("alloca"):
        uses = find_uses(slot, data_layout(function.module))
        if uses is not None:
            stored = _sole_stores(uses.accesses)
            for load, kind, start, _ in uses.accesses:
                if kind == "load" and start in stored and stored[start].type is load.type:
                    found[load] = stored[start]
    return found


def _sole_stores(accesses: list[AllocaAccess]) -> dict[int, Value]:
    """By offset, the values of the stores that overlap no other write."""
    writes = [each for each in accesses if each.kind in ("store", "copy in", "fill")]
    writes.sort(key=lambda write: write.start)
    found, covered = {}, 0
    for index, (store, kind, start, end) in enumerate(writes):
        following = writes[index + 1].start if index + 1 < len(writes) else end
        if kind == "store" and covered <= start and end <= following:
            found[start] = store.operand(0)
        covered = max(covered, end)
    return found
