"""Erases the getter calls, and what only they needed."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.analysis.pointer_uses import pointer_uses
from pyopt.ir import ConstantExpr, GlobalVariable, Instruction, Value
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.ir.pointer_steps import THROUGH_INTEGERS
from pyopt.passes.spec_constants.calls import erase_call
from pyopt.passes.spec_constants.getters import Getter
from pyopt.transforms.local import erase_if_dead

# A wider load is taken to read the whole alloca.
_WIDEST_LOAD = 64


class Cleanup:
    """Erases getter calls one by one, and at the end the stores and globals that fed them."""

    def __init__(self, layout: DataLayout) -> None:
        self._layout = layout
        self._getters: list[Getter] = []
        self._released: list[Value] = []

    def erase(self, getter: Getter) -> None:
        self._getters.append(getter)
        self._released += getter.call.arguments
        erase_call(getter.call)

    def finish(self) -> None:
        variables = _erase_dead_code(self._released)
        spills = dict.fromkeys(getter.spill for getter in self._getters if getter.spill)
        reads = {each: self._bytes_read(each) for each in {spill.alloca for spill in spills}}
        released: list[Value] = []
        for alloca, offset, store in spills:
            read, size = reads[alloca], self._layout.store_size(store.operand(0).type)
            if (
                read is not None
                and not store.flags
                and read.isdisjoint(range(offset, offset + size))
            ):
                released += store.operands
                store.erase()
        for variable in variables | _erase_dead_code(released):
            if variable.has_local_linkage and not variable.comdat and not variable.is_used:
                variable.erase()

    def _bytes_read(self, alloca: Instruction) -> set[int] | None:
        """The offsets that anything still loads; None if the address escapes."""
        read: set[int] = set()
        for user, address, offset in pointer_uses(alloca, self._layout, THROUGH_INTEGERS).uses:
            if offset is not None and user.opcode == "load" and self._is_narrow(user):
                read.update(range(offset, offset + self._layout.store_size(user.type)))
            elif not _only_writes(user, address):
                return None
        return read

    def _is_narrow(self, load: Instruction) -> bool:
        layout = self._layout
        return layout.has_fixed_size(load.type) and layout.store_size(load.type) <= _WIDEST_LOAD


def _erase_dead_code(released: Iterable[Value]) -> dict[GlobalVariable, None]:
    """Erase the instructions that are now dead, and give the variables that lost a use."""
    variables: dict[GlobalVariable, None] = {}
    for value in erase_if_dead(released, keep=lambda instruction: instruction.opcode == "alloca"):
        while isinstance(value, ConstantExpr):
            value = value.operands[0]
        if isinstance(value, GlobalVariable):
            variables[value] = None
    return variables


def _only_writes(user: Instruction, address: Value) -> bool:
    if user.opcode == "store":
        return user.operand(0) is not address
    return user.intrinsic in LIFETIME_MARKERS
