"""The short way for slots that the entry block writes once, as it does with parameters.

Most unoptimized functions have no other kind, and then need neither dominators nor phis.
"""

from __future__ import annotations

from itertools import count

from pyopt.analysis.cfg import control_flow
from pyopt.ir import Function, Instruction, Undef


class Spills:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._order = dict(zip(function.entry.instructions, count()))

    def promote(self, slots: dict[Instruction, list[Instruction]]) -> bool:
        """Promote all the slots, which come with their accesses, or else none."""
        by_store = {}
        for slot, accesses in slots.items():
            store = None if slot.debug_users else self._sole_store(accesses)
            if store is None:
                return False
            by_store[store] = accesses
        # In this order a value copied from slot to slot is final when it gets its new users.
        for store in sorted(by_store, key=self._order.__getitem__):
            value, accesses = store.operand(0), by_store[store]
            for access in accesses:
                if access.opcode == "load":
                    access.replace_all_uses_with(value)
            for access in reversed(accesses):
                access.erase()
        return True

    def _sole_store(self, accesses: list[Instruction]) -> Instruction | None:
        """The store that every load sees, if it is in the entry block and there is no other."""
        order, store = self._order, None
        first_load = len(order)
        for access in accesses[1:]:
            if access.opcode == "load":
                if access in order:
                    first_load = min(first_load, order[access])
                elif not control_flow(self._function).is_reachable(access.block):
                    return None
            elif access.opcode == "store" and store is None:
                store = access
            else:
                return None
        if store is None or order.get(store, first_load) >= first_load:
            return None
        return None if isinstance(store.operand(0), Undef) else store
