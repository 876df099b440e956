"""What arguments, blocks and instructions share: a name that is unique in their function.

The reader leaves three private fields on what it makes. They are one contract between `ir/`,
`text/` and `verify/`, which lets the printers copy text and the verifier skip work:

- `_statement`, on locals, globals and debug records, is the index of the source statement. A copy
  has the complement (`~index`): it reports the same location, but has no text of its own. It is
  None on an object that was built from nothing.
- `_origin`, on instructions and debug records, is the reader's template. While it is set, the
  source text is still true, and the instruction is well typed. Two instructions with one origin
  have the same opcode, details, operand types and kinds of attachment.
- `_uses_to_verify`, on functions, lists each use whose definition is not earlier in the same block,
  in the entry block or an argument, and each phi and pad. It holds while `revision` is 0.

In return, every edit in `ir/` must call `_touch` on each object whose text it changes. That clears
`_origin` and raises the revisions of the function and the module.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError, Location
from pyopt.ir.checks import expect
from pyopt.ir.types import VOID
from pyopt.ir.values import User

if TYPE_CHECKING:
    from pyopt.ir.debug_records import DebugRecord
    from pyopt.ir.function import Function

# Shared by all arguments and blocks.
NO_OPERANDS: Any = ()


class Local(User):
    """A value that belongs to one function."""

    __slots__ = ("_name", "_statement")
    # A name, the number that an unnamed value had in the source, or None.
    _name: str | int | None
    _statement: int | None

    def _owner(self) -> Function | None:
        raise NotImplementedError

    @property
    def function(self) -> Function:
        """The function that this is in."""
        owner = self._owner()
        if owner is None:
            raise IRError(f"{self!r} is not in a function")
        return owner

    @property
    def name(self) -> str:
        """The name without its `%`; empty if unnamed. A name in use gets a number appended."""
        return self._name if isinstance(self._name, str) else ""

    @name.setter
    def name(self, name: str) -> None:
        if expect(name, str, "a name") == self.name:
            return
        if self.type is VOID:
            raise IRError(f"{self!r} has no result to name")
        owner = self._owner()
        if owner is not None:
            owner._release_name(self)
        self._name = name or None
        if owner is not None:
            owner._claim_name(self)
        self._respell()

    @property
    def label(self) -> str:
        """`%x`, or `%3` with the source's number: the name to use in a message."""
        return f"%{'<new>' if self._name is None else self._name}"

    def _respell(self) -> None:
        """Note that the name has changed, here and in every user."""
        self._touch()
        self._touch_users()

    @property
    def location(self) -> Location | None:
        """The place in the IR file. New code reports what it was made from, or its function."""
        owner = self._owner()
        if owner is None or owner._module is None:
            return None
        return owner._module._locate(self._statement) or owner.location

    @property
    def debug_users(self) -> list[DebugRecord]:
        """The debug records that mention this value."""
        return [user for user in dict.fromkeys(self._users) if user._is_record]  # type: ignore[misc]


def derived_statement(statement: int | None) -> int | None:
    """The `_statement` of something made from the object that has `statement`."""
    return ~statement if statement is not None and statement >= 0 else statement
