"""Promotion of variables that are stored to once, which needs no phi.

    store i32 %n, ptr %slot
    ...                             =>      ret i32 %n
    %value = load i32, ptr %slot
    ret i32 %value

Most stack slots of unoptimized code are of this kind: parameters, temporaries and results. If the
one store dominates every load, each load is replaced by the stored value.
"""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Block, Function, Instruction, Undef, Value
from pyopt.ir.block import erase_instructions


class StoreForwarding:
    """Gathers the loads to replace and the instructions to erase, and then edits all at once."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._stores: dict[Value, Instruction] = {}
        self._doomed: list[Instruction] = []

    def can_forward(
        self, loads: list[Instruction], stores: list[Instruction], starts: list[Instruction]
    ) -> bool:
        """Whether all loads of one variable see the same store. `starts` begin its lifetime."""
        if not loads:
            return True
        if len(stores) != 1 or isinstance(stores[0].operand(0), Undef):
            # Forwarding a stored undef would write a new one at each use.
            return False
        store = stores[0]
        # If the store follows each start, no path leads from a start to a load without passing it.
        for start in starts:
            if not self._comes_first(start, store):
                return False
        return all(self._comes_first(store, load) for load in loads)

    def forward(self, loads: list[Instruction], stores: list[Instruction]) -> None:
        """Plan to replace the loads of a variable that `can_forward` has accepted."""
        for load in loads:
            self._stores[load] = stores[0]

    def erase(self, instructions: list[Instruction]) -> None:
        """Plan to erase a slot, with its addresses and all its accesses."""
        self._doomed += instructions

    def apply(self) -> None:
        final: dict[Value, Value] = {}
        for load in self._stores:
            # A value may be copied from slot to slot. Going to the end of that chain first keeps
            # its users from being moved at every link.
            chain, value = [], load
            while value in self._stores and value not in final:
                chain.append(value)
                value = self._stores[value].operand(0)
            value = final.get(value, value)
            for link in chain:
                final[link] = value
        for load, value in final.items():
            load.replace_all_uses_with(value)
        erase_instructions(self._doomed)

    @cached_property
    def _reachable(self) -> Container[Block]:
        return control_flow(self._function).search_parents

    def _comes_first(self, first: Instruction, second: Instruction) -> bool:
        """Whether `second` is reachable, and only by way of `first`."""
        source, target, entry = first.block, second.block, self._function.blocks.first
        if target is not entry and target not in self._reachable:
            return False
        if source is target:
            return first.comes_before(second)
        return source is entry or dominator_tree(self._function).dominates(source, target)
