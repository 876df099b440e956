"""The template of a line in a function's body: all that is known of it without its names."""

from __future__ import annotations

from typing import Any

from pyopt.ir.attributes import AttributeSet
from pyopt.ir.details import NO_DETAILS, Details
from pyopt.ir.metadata import MDNode
from pyopt.ir.opcodes import Opcode
from pyopt.ir.types import VOID, Type
from pyopt.ir.values import Value
from pyopt.text.reader.shapes import Shaped

# A local's name as an operand usually spells it (`%x`), and the name or number itself.
LocalName = tuple[str, Any]
# The "number" of an unnamed result or block that the text does not number.
NEXT = -1
UNNAMED: LocalName = "", NEXT

# The empty list that all templates start with. It is replaced, never added to.
_NONE: list[Any] = []


class Template(Shaped):
    """A line that is an instruction, a debug record, a label, a directive or blank.

    `opcode`, `record`, `label` and `is_directive` tell which: at most one of them is set.
    """

    __slots__ = (
        *("attachments", "details", "holes", "implies_signature", "is_directive", "is_named"),
        *("is_special", "label", "opcode", "operands", "record", "symbolic", "type", "wrapped"),
    )

    def __init__(self) -> None:
        self.opcode: Opcode | None = None
        self.record = ""
        self.label: LocalName | None = None
        self.is_directive = False
        self.type: Type = VOID
        self.details: Details = NO_DETAILS
        # Whether the first hole is the result's.
        self.is_named = False
        # The operands, with a placeholder for each that a name supplies.
        self.operands: list[Value] = _NONE
        # The position, hole and type of each named operand.
        self.holes: list[tuple[int, int, Type]] = _NONE
        # The operands that are constants with a use list.
        self.symbolic: list[Value] = _NONE
        # The kind of each metadata attachment, with its hole or with the node written in place.
        self.attachments: list[tuple[str, int | MDNode]] = _NONE
        # Arguments such as `metadata i32 %x`: each one's position, how many values it wraps, and
        # whether it is a list. The wrapped values follow the real operands.
        self.wrapped: list[tuple[int, int, bool]] = _NONE
        # Whether it is a terminator, a phi or a pad, or has wrapped arguments. One test of this
        # spares the reader three for an ordinary instruction.
        self.is_special = False
        # Whether it is a call whose signature follows from its arguments.
        self.implies_signature = False
        self.width, self.fixed, self.parts = 0, _NONE, ()

    def variant(self, width: int) -> Template:
        """The same instruction without its attachments, for a shape with `width` holes."""
        copy = Template()
        copy.opcode, copy.type, copy.details = self.opcode, self.type, self.details
        copy.is_named, copy.is_special, copy.wrapped = self.is_named, self.is_special, self.wrapped
        copy.operands, copy.holes, copy.symbolic = self.operands, self.holes, self.symbolic
        copy.width, copy.implies_signature = width, self.implies_signature
        return copy


def trimmed(sets: list[AttributeSet]) -> tuple[AttributeSet, ...]:
    """A call's argument attributes, up to the last argument that has any."""
    while sets and not sets[-1]._written:
        sets.pop()
    return tuple(sets)
