"""Swapping one instruction for a new one."""

from __future__ import annotations

from pyopt.ir import Instruction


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
