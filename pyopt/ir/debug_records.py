"""Debug records: `#dbg_value` and its kin.

Calls to `llvm.dbg.*` are read as records too, and are printed back as calls, so a pass meets
only one form.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyopt.diagnostics import IRError, Location
from pyopt.ir.constants import Poison
from pyopt.ir.details import NO_DETAILS, Details
from pyopt.ir.locals import derived_statement
from pyopt.ir.metadata import AttachmentList, Attachments, MDNode
from pyopt.ir.types import VOID
from pyopt.ir.values import User, Value

if TYPE_CHECKING:
    from pyopt.ir.instructions import Instruction

# The arguments of each kind of record, before its debug location.
RECORD_ARGUMENTS = {
    "value": ("location", "variable", "expression"),
    "declare": ("location", "variable", "expression"),
    "declare_value": ("location", "variable", "expression"),
    "assign": ("location", "variable", "expression", "id", "address", "address_expression"),
    "label": ("label",),
}
# The flag of a record whose location is written as a `!DIArgList`.
ARGUMENT_LIST = "arglist"


class DebugRecordList(list["DebugRecord"]):
    """The debug records that come directly before one instruction.

    A record knows only its list, so a whole list passes to another instruction in constant time.
    """

    __slots__ = ("instruction",)
    instruction: Instruction | None


def join_records(
    earlier: DebugRecordList | None, later: DebugRecordList | None, owner: Instruction | None
) -> DebugRecordList | None:
    """One list for `owner` with the records of both, or None if there are none.

    The shorter list moves into the longer, so erasing a run of instructions is not quadratic.
    """
    joined = earlier or later
    if earlier and later:
        if len(earlier) >= len(later):
            joined, moved = earlier, later
            joined.extend(moved)
        else:
            joined, moved = later, earlier
            joined[:0] = moved
        for record in moved:
            record._list = joined
    if not joined:
        return None
    joined.instruction = owner
    return joined


class DebugRecord(User):
    """A note on a source variable or label, placed before an instruction.

    `operands` are the values of the location, then the address of an assign record. `metadata`
    holds the node arguments under the names in `RECORD_ARGUMENTS`, and the place under "dbg".
    When a value is erased, records that mention it get poison instead.
    """

    __slots__ = ("_attachments", "_details", "_list", "_origin", "_statement", "kind")
    _is_weak = _is_record = True
    kind: str
    _list: DebugRecordList | None
    _attachments: AttachmentList
    _details: Details
    _origin: object
    _statement: int | None

    def __init__(self, kind: str, values: Iterable[Value], **nodes: MDNode) -> None:
        """For example `DebugRecord("value", [x], variable=v, expression=e, dbg=place)`."""
        if kind not in RECORD_ARGUMENTS:
            raise IRError(f"there is no debug record '{kind}'")
        for role in (*RECORD_ARGUMENTS[kind], "dbg"):
            if role not in nodes and role not in ("location", "address"):
                raise IRError(f"a '{kind}' record needs the node '{role}'")
        super().__init__(VOID, values)
        self.kind, self._attachments, self._details = kind, tuple(nodes.items()), NO_DETAILS
        self._list = self._origin = self._statement = None

    @property
    def instruction(self) -> Instruction | None:
        """What this comes before."""
        return None if self._list is None else self._list.instruction

    @property
    def metadata(self) -> Attachments:
        return Attachments(self)

    @property
    def values(self) -> tuple[Value, ...]:
        """The values that make up the variable's location."""
        has_address = self.kind == "assign" and "address" not in self.metadata
        return tuple(self._operands[:-1] if has_address else self._operands)

    @property
    def variable(self) -> MDNode:
        return self.metadata["variable"]

    @property
    def expression(self) -> MDNode:
        return self.metadata["expression"]

    @property
    def debug_loc(self) -> MDNode:
        return self.metadata["dbg"]

    @property
    def location(self) -> Location | None:
        """The place in the IR file."""
        if self.instruction is None:
            return None
        module = self.instruction.function.module
        return module._locate(self._statement) or self.instruction.location

    def set_operand(self, index: int, value: Value) -> None:
        self._store(index, value)

    def copy(self, operands: Iterable[Value] | None = None) -> DebugRecord:
        """A record like this one that is not placed yet."""
        values = self._operands if operands is None else operands
        copy = DebugRecord(self.kind, values, **dict(self._attachments))
        copy._details, copy._statement = self._details, derived_statement(self._statement)
        return copy

    def insert_before(self, instruction: Instruction) -> None:
        """Place this directly before `instruction`, after the records already there."""
        if instruction.opcode.leads_block:
            raise IRError(f"a debug record cannot go before {instruction!r}")
        self._unlink()
        self._list = DebugRecordList([self])
        instruction._records = join_records(instruction._records, self._list, instruction)
        self._touch()

    def erase(self) -> None:
        self._unlink()
        self._assign(())

    def _unlink(self) -> None:
        if self._list is not None:
            self._touch()
            if self._list[-1] is self:
                self._list.pop()
            else:
                self._list.remove(self)
        self._list = None

    def _touch(self) -> None:
        self._origin = None
        owner = self.instruction._owner() if self.instruction else None
        if owner is not None:
            owner._touch_body()

    def _forget(self, value: Value) -> None:
        self._substitute(value, Poison(value.type))
