"""The numbers of unnamed values, such as `%5` and `@0`.

LLVM numbers them in order, so adding or erasing one shifts those after it. These functions give
only the numbers that differ from the source's, since any statement that mentions one must be
printed anew.
"""

from __future__ import annotations

from pyopt.ir.constants import Constant
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalValue
from pyopt.ir.locals import Local
from pyopt.ir.metadata import MDNode, ValueAsMetadata
from pyopt.ir.types import VOID
from pyopt.ir.values import Value


def renumber_locals(function: Function) -> dict[Value, int]:
    changed: dict[Value, int] = {}
    values: list[Local] = list(function.arguments)
    for block in function.blocks._list():
        values.append(block)
        values += block.instructions._list()
    number = 0
    for value in values:
        name = value._name
        if name.__class__ is not str and value.type is not VOID:
            if name != number:
                changed[value] = number
            number += 1
    return changed


def renumber_globals(in_printing_order: list[GlobalValue]) -> dict[Value, int]:
    unnamed = (value for value in in_printing_order if not value.name)
    return {value: number for number, value in enumerate(unnamed) if value._name != number}


def mentioning(renumbered: dict[Value, int]) -> set[Value]:
    """Everything whose source text mentions one of these values."""
    stale = set(renumbered)
    pending = list(renumbered)
    while pending:
        for user in pending.pop()._users:
            if user not in stale:
                stale.add(user)
                is_nested = isinstance(user, Constant) and not isinstance(user, GlobalValue)
                if is_nested or isinstance(user, ValueAsMetadata):
                    pending.append(user)
    return stale


def has_inline_node(values: list[Value]) -> bool:
    """Uses of inline nodes are not tracked, so any statement may spell such a node out."""
    return any(isinstance(v, MDNode) and v._number == MDNode.INLINE for v in values)
