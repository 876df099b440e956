"""Edits to single instructions: erasing dead ones, and replacing one by another."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyopt.analysis.effects import is_trivially_dead
from pyopt.ir import Instruction, Value


def erase_if_dead(
    values: Iterable[Value], keep: Callable[[Instruction], bool] | None = None
) -> list[Value]:
    """Erase those of `values` that are dead instructions, and then their operands in turn.

    Instructions for which `keep` is true are spared. Returns the values that were looked at and
    are still there.
    """
    pending, survivors = list(values), []
    while pending:
        value = pending.pop()
        if not isinstance(value, Instruction):
            survivors.append(value)
        elif value.parent is None:
            continue
        elif is_trivially_dead(value) and not (keep and keep(value)):
            pending += value.operands
            value.erase()
        else:
            survivors.append(value)
    return survivors


def replace_instruction(old: Instruction, new: Instruction, *dropped_metadata: str) -> None:
    """Erase `old`, and give `new` its users, name and metadata, and its place if it has none."""
    for kind, node in old.metadata.pairs():
        if kind not in dropped_metadata:
            new.metadata[kind] = node
    if new.parent is None:
        new.insert_before(old)
    name = old.name
    old.replace_with(new)
    new.name = name
