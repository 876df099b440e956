"""Merging the `!llvm.module.flags` of two modules that are linked.

Each flag is a tuple of a behaviour, a name and a value. The behaviour says what happens when both
modules have the flag.
"""

from __future__ import annotations

import enum

from pyopt.ir import ConstantInt, MDNode, MDString, Module
from pyopt.ir.clone_module import ModuleCopier
from pyopt.ir.metadata import Item

_FLAGS = "llvm.module.flags"


class Behaviour(enum.IntEnum):
    """LLVM's numbers for what to do with a flag that both modules have."""

    ERROR = 1
    WARNING = 2
    REQUIRE = 3
    OVERRIDE = 4
    APPEND = 5
    APPEND_UNIQUE = 6
    MAX = 7
    MIN = 8


def why_flags_conflict(destination: Module, source: Module) -> str | None:
    known = _by_name(destination)
    for name, new in _by_name(source).items():
        if name in known and _are_in_conflict(known[name], new):
            return f"they disagree on the module flag '{name}'"
    return None


def link_flags(destination: Module, source: Module, copier: ModuleCopier) -> None:
    flags, known = list(destination.named_metadata.get(_FLAGS, ())), _by_name(destination)
    for new in map(copier.node, source.named_metadata.get(_FLAGS, ())):
        old = None if _behaviour(new) == Behaviour.REQUIRE else known.get(_name(new))
        if old is None:
            flags.append(new)
        else:
            flags[flags.index(old)] = _merged(old, new)
    if flags:
        destination.named_metadata[_FLAGS] = tuple(flags)


def _are_in_conflict(old: MDNode, new: MDNode) -> bool:
    behaviours = {_behaviour(old), _behaviour(new)}
    if behaviours in ({Behaviour.ERROR}, {Behaviour.OVERRIDE}):
        return _content(old.elements[2]) != _content(new.elements[2])
    if len(behaviours) == 1 or Behaviour.OVERRIDE in behaviours:
        return False
    return behaviours not in (
        {Behaviour.WARNING, Behaviour.MAX},
        {Behaviour.WARNING, Behaviour.MIN},
    )


def _merged(old: MDNode, new: MDNode) -> MDNode:
    behaviours, values = (_behaviour(old), _behaviour(new)), (old.elements[2], new.elements[2])
    if Behaviour.OVERRIDE in behaviours:
        return old if behaviours[0] == Behaviour.OVERRIDE else new
    leader = new if behaviours[0] == Behaviour.WARNING else old
    if Behaviour.MAX in behaviours or Behaviour.MIN in behaviours:
        pick = max if Behaviour.MAX in behaviours else min
        return MDNode([*leader.elements[:2], pick(values, key=_number)])
    if behaviours[0] not in (Behaviour.APPEND, Behaviour.APPEND_UNIQUE):
        return old
    items = [item for value in values if isinstance(value, MDNode) for item in value.elements]
    if behaviours[0] == Behaviour.APPEND_UNIQUE:
        items = list({_content(item): item for item in items}.values())
    return MDNode([*old.elements[:2], MDNode(items)])


def _by_name(module: Module) -> dict[str, MDNode]:
    flags = module.named_metadata.get(_FLAGS, ())
    return {_name(flag): flag for flag in flags if _behaviour(flag) != Behaviour.REQUIRE}


def _behaviour(flag: MDNode) -> int:
    return _number(flag.elements[0])


def _name(flag: MDNode) -> str:
    name = flag.elements[1]
    return name.text if isinstance(name, MDString) else ""


def _number(item: Item) -> int:
    return item.value if isinstance(item, ConstantInt) else 0


def _content(item: Item) -> object:
    """Equal for equal values. Two modules never share a node, so a tuple goes by its elements."""
    return item.elements if isinstance(item, MDNode) else item
