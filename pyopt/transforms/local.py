"""Edits to single instructions: erasing dead ones, and replacing one by another."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.analysis.effects import is_trivially_dead
from pyopt.ir import Instruction, Value


def erase_if_dead(values: Iterable[Value]) -> list[Instruction]:
    """Erase those that are dead, and their operands in turn. Returns those that are still there."""
    pending, kept = list(values), []
    while pending:
        value = pending.pop()
        if isinstance(value, Instruction) and value.parent is not None:
            if is_trivially_dead(value):
                pending += value.operands
                value.erase()
            else:
                kept.append(value)
    return kept


def supplant(old: Instruction, new: Instruction, *dropped_metadata: str) -> None:
    """Erase `old`, and give `new` its users, name and metadata; its place too, if it has none."""
    for kind, node in old.metadata.pairs():
        if kind not in dropped_metadata:
            new.metadata[kind] = node
    if new.parent is None:
        new.insert_before(old)
    name = old.name
    old.replace_with(new)
    new.name = name
