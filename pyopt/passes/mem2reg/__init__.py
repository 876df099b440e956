"""mem2reg: turns stack slots that are only loaded and stored into SSA values.

    entry:                                      entry:
      %x = alloca i32                             %x.uninit = freeze i32 poison
      br i1 %c, label %then, label %join          br i1 %c, label %then, label %join
    then:                                       then:
      store i32 1, ptr %x                 =>      br label %join
      br label %join                            join:
    join:                                         %x.0 = phi i32 [ %x.uninit, %entry ], [ 1, %then ]
      %v = load i32, ptr %x                       ret i32 %x.0
      ret i32 %v

It also warns here that '%x' may be used uninitialized. It never makes undef.

This is the construction of pruned SSA form. `slots.py` says which slots qualify. Those with one
store need no phi, and are promoted at once. For the others, `reaching.py` finds the definition that
each load sees, `uninitialized.py` warns where there may be none, and `rewrite.py` edits the code.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import count

from pyopt.analysis.executable import executable
from pyopt.analysis.frontiers import frontiers
from pyopt.ir import Function, Instruction, Value
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.passes.mem2reg.reaching import Reaching
from pyopt.passes.mem2reg.rewrite import rewrite
from pyopt.passes.mem2reg.slots import accesses, is_promotable
from pyopt.passes.mem2reg.uninitialized import report_uninitialized
from pyopt.transforms.store_forwarding import StoreForwarding

__all__ = ["is_promotable", "mem2reg", "promote"]

# Promoting slots can make others promotable, and branches constant. After this many rounds the
# function is no longer searched again for such branches, which keeps a long chain of slots linear.
_FRESH_ROUNDS = 8


@function_pass("mem2reg")
def mem2reg(function: Function, *, warn: bool = True) -> None:
    """Promote stack slots to SSA values, and warn of reads of uninitialized ones.

    With no-warn, such reads are not reported.
    """
    promote(function, warn=warn)


def promote(
    function: Function, allocas: Iterable[Instruction] | None = None, *, warn: bool = True
) -> int:
    """Promote those of `allocas` (by default, all) that can be. Returns how many were.

    Each call walks the function once, so give it all the slots together.
    """
    waiting = dict.fromkeys(function.find("alloca") if allocas is None else allocas)
    candidates, total = list(waiting), len(waiting)
    position: dict[Instruction, int] = {}
    running, rounds = None, 0
    while slots := {slot: found for slot in candidates if (found := accesses(slot))}:
        for slot in slots:
            del waiting[slot]
        # A slot whose address was only ever kept in these may be promotable next.
        candidates = _stored_in(slots, waiting) if waiting else []
        slots = _forward_single_stores(function, slots)
        if slots:
            _number_blocks_of(function, slots, position)
            rounds += 1
            if rounds == _FRESH_ROUNDS:
                running = executable(function)
            reaching = Reaching(function, slots, position, running)
            if warn:
                report_uninitialized(reaching)
            rewrite(reaching)
    report.count("slots promoted", total - len(waiting))
    return total - len(waiting)


def _forward_single_stores(
    function: Function, slots: dict[Instruction, list[Instruction]]
) -> dict[Instruction, list[Instruction]]:
    """Promote the slots that need no phi and have no debug info, and give the others."""
    forwarding, others = StoreForwarding(function), {}
    for slot, found in slots.items():
        loads, stores, starts = [], [], []
        for access in found:
            if access.opcode == "load":
                loads.append(access)
            elif access.opcode == "store":
                stores.append(access)
            elif access.opcode == "call" and access.intrinsic == "llvm.lifetime.start":
                starts.append(access)
        if not slot.debug_users and forwarding.can_forward(loads, stores, starts):
            forwarding.forward(loads, stores)
            forwarding.erase(found)
        else:
            others[slot] = found
    forwarding.apply()
    return others


def _stored_in(
    slots: dict[Instruction, list[Instruction]], among: Container[Value]
) -> list[Instruction]:
    """Those of the slots `among` whose address is stored in one of `slots`."""
    stores = [each for found in slots.values() for each in found if each.opcode == "store"]
    stored = dict.fromkeys([store.operand(0) for store in stores])
    return [value for value in stored if value in among and isinstance(value, Instruction)]


def _number_blocks_of(
    function: Function,
    slots: dict[Instruction, list[Instruction]],
    position: dict[Instruction, int],
) -> None:
    """Give a position to each reachable access, after those of all that dominate it."""
    blocks = {each.parent for found in slots.values() for each in found if each not in position}
    numbers = frontiers(function).number if len(function.blocks) > 1 else {function.entry: 0}
    for block in blocks:
        if block is not None and block in numbers:
            position.update(zip(block.instructions[:], count(numbers[block] << 32)))
