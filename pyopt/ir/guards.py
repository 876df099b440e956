"""Attributes such as `type` and `opcode`, which must be quick to read but unsafe to overwrite.

Each is stored in a private slot, and published as a property that checks assignments. Python reads
a property several times slower than a slot, which would cost `-O2` 7% of its time. So the `pyopt`
command calls `lift_guards`, which publishes the slots themselves, and loading a plugin calls
`restore_guards`. Code other than pyopt's own therefore always meets the checks.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

_guards: list[tuple[type, str, property]] = []


class Guarded(Generic[T]):
    """Declares an attribute `name` that reads the slot `_name`, and is assigned by `setter`."""

    def __init__(self, setter: Callable[[Any, Any], None]) -> None:
        self._setter = setter

    def __set_name__(self, owner: type, name: str) -> None:
        guard = property(attrgetter(f"_{name}"), self._setter, doc="")
        _guards.append((owner, name, guard))
        setattr(owner, name, guard)

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type | None = None) -> T: ...
        def __set__(self, instance: object, value: T) -> None: ...


def lift_guards() -> None:
    for owner, name, _ in _guards:
        setattr(owner, name, getattr(owner, f"_{name}"))


def restore_guards() -> None:
    for owner, name, guard in _guards:
        setattr(owner, name, guard)
