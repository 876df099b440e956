"""Store-to-load forwarding and dead-store elimination along one path of the dominator tree.

The path's writes are kept in a list. What a place holds is recorded with the length that the list
then had, and is still true if none of the later writes may alias the place.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, NamedTuple

from pyopt.analysis.aliasing import AliasAnalysis, MemoryLocation
from pyopt.analysis.effects import CallEffects, may_write_memory
from pyopt.ir import Function, Instruction, Value
from pyopt.ir.fold import has_undef
from pyopt.ir.intrinsics import ASSUME_LIKE
from pyopt.pass_api import report
from pyopt.passes.early_cse.expressions import try_to_reuse
from pyopt.passes.early_cse.scopes import ScopedTable

# A value is given up once this many writes have followed it, which keeps the pass linear.
_MOST_WRITES_CHECKED = 64

# What a plain store wrote, another instruction that may write, or a join of paths.
_Write = MemoryLocation | Instruction | None
_JOIN: Final = None


class _Content(NamedTuple):
    """What one place in memory was last seen to hold."""

    value: Value
    # Whether `value` is a load of this very place, rather than what was stored there.
    is_loaded: bool
    # How many writes the path had when this was last known to be true.
    time: int


def _replace_load(load: Instruction, content: _Content) -> bool:
    value = content.value
    if content.is_loaded and isinstance(value, Instruction):
        return try_to_reuse(value, load)
    if has_undef(value):
        return False
    load.replace_with(value)
    return True


class Memory:
    """The contents of memory that are known at the current point of the walk."""

    def __init__(self, function: Function, table: ScopedTable) -> None:
        self._aliasing, self._table = AliasAnalysis(function), table
        self._writes: list[_Write] = []
        # The stores of this block that nothing can have seen yet.
        self._unseen: dict[Hashable, Instruction] = {}
        # This changes with every write, so a call that reads memory can have it in its key.
        self.version = 0

    @property
    def now(self) -> int:
        return len(self._writes)

    def rewind(self, time: int) -> None:
        if time < len(self._writes):
            del self._writes[time:]
            self.version += 1

    def forget_everything(self) -> None:
        self._write(_JOIN)

    def keep_stores(self) -> None:
        """The stores so far may be seen, so no later store makes them dead."""
        self._unseen.clear()

    def load(self, load: Instruction) -> None:
        if load.details.flags:
            self.step_over(load)
            return
        key = self._aliasing.address(load.operand(0)), load.type
        content = self._content(key, load)
        if content is None or not _replace_load(load, content):
            self._table.set(key, _Content(load, True, self.now))
            self.keep_stores()
            return
        self._table.set(key, _Content(content.value, content.is_loaded, self.now))
        report.count("loads erased")

    def store(self, store: Instruction) -> None:
        if store.details.flags:
            self.step_over(store)
            return
        value, pointer = store.operands
        key = self._aliasing.address(pointer), value.type
        content = self._content(key, store, value)
        if content is not None:
            store.erase()
            report.count("stores erased")
            return
        if (overwritten := self._unseen.get(key)) is not None:
            overwritten.erase()
            report.count("stores erased")
        self._unseen[key] = store
        self._write(MemoryLocation.of(store))
        self._table.set(key, _Content(value, False, self.now))

    def step_over(self, instruction: Instruction) -> None:
        """Allow for what touches memory and is not a call or a plain load or store."""
        self.keep_stores()
        if may_write_memory(instruction):
            self._write(instruction)

    def call(self, call: Instruction, effects: CallEffects) -> None:
        if any(effects):
            self.keep_stores()
        if effects.writes and call.intrinsic not in ASSUME_LIKE:
            self._write(call)

    def _write(self, write: _Write) -> None:
        self._writes.append(write)
        self.version += 1

    def _content(
        self, key: Hashable, access: Instruction, wanted: Value | None = None
    ) -> _Content | None:
        """What a place still holds; with `wanted`, only if it is that value."""
        content: _Content | None = self._table.get(key)
        if content is None or self.now - content.time > _MOST_WRITES_CHECKED:
            return None
        if wanted is not None and content.value is not wanted:
            return None
        writes = self._writes[content.time :]
        if not writes:
            return content
        if _JOIN in writes:
            return None
        location = MemoryLocation.of(access)
        return None if any(self._may_change(each, location) for each in writes) else content

    def _may_change(self, write: _Write, location: MemoryLocation) -> bool:
        if isinstance(write, Instruction):
            return self._aliasing.mod_ref(write, location).writes
        return write is _JOIN or bool(self._aliasing.alias(write, location))
