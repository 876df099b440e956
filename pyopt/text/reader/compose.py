"""Composes the template of an instruction from those of simpler ones, to avoid parsing it.

    load i32, ptr _, !tbaa _        is  `load i32, ptr _` with an attachment;
    add i32 _, 5                    is  `add i32 _, _` with a constant for one operand;
    alloca %B                       is  `alloca %A` with another named type;
    call void _(ptr _, i64 8)       is  a frame and two arguments; see `frames.py`.

A composed template is the same as the one that parsing would give. Whenever that is in doubt,
nothing is composed and the statement is parsed. After grammar splitting nothing is ever composed,
which lets the tests compare the two ways.
"""

from __future__ import annotations

import re

from pyopt.ir.attributes import NO_ATTRIBUTES, AttributeSet
from pyopt.ir.constants import ConstantInt
from pyopt.ir.type_rules import result_type
from pyopt.ir.types import I1, FunctionType, Type
from pyopt.text.printer.values import spell_type
from pyopt.text.reader.frames import REFUSALS, Parts, has_arguments
from pyopt.text.reader.shapes import HOLE, Shapes
from pyopt.text.reader.templates import Template, trimmed
from pyopt.text.reader.types import TypeReader

_STAND_IN = "\ncall void "
_USUAL_ATTACHMENTS = re.compile(rf"(?:, ![a-zA-Z_][\w.]* {HOLE})+[ \t]*", re.ASCII)
# The integers that may be operands. For one that is not, the general shape will fail to parse.
_INTEGER = re.compile(r" (?<!align )(-?[0-9]{1,19}+)(?=[,)]|$)")
_NAMED_SOURCE = re.compile(f"  {HOLE} = (?:alloca|getelementptr[a-z ]*) {HOLE},")


class Composer:
    """Composes templates from others that it finds in, or adds to, a table."""

    def __init__(self, templates: Shapes[Template], types: TypeReader) -> None:
        self._templates, self._types = templates, types
        # The shapes in which a local could not stand for each integer.
        self._refused: set[str] = set()

    def compose(self, shape: str, names: list[str]) -> Template | None:
        """None if the statement has to be parsed, perhaps only to report its mistake."""
        # A call that takes metadata may be a debug record, which depends on the whole of it.
        if "metadata" in shape:
            return None
        try:
            end = shape.find(", !")
            if end >= 0:
                return self._with_attachments(shape[:end], shape[end:], names)
            if template := self._with_source_type(shape, names):
                return template
            pieces = _INTEGER.split(shape)
            if len(pieces) > 1 and (template := self._with_integers(pieces, names)):
                return template
            if has_arguments(shape, _STAND_IN):
                return _call(Parts(self._templates, shape, names, _STAND_IN), len(names))
        except REFUSALS:
            pass
        return None

    def _with_attachments(self, shape: str, rest: str, names: list[str]) -> Template | None:
        if not _USUAL_ATTACHMENTS.fullmatch(rest):
            return None
        bare = self._templates.template(shape, names)
        if bare.opcode is None or bare.attachments:
            return None
        template = bare.variant(len(names))
        kinds = enumerate(rest.split(", !")[1:], bare.width)
        template.attachments = [(kind.partition(" ")[0], hole) for hole, kind in kinds]
        template.fixed = bare.fixed
        if rest[-1] == HOLE:
            template.parts = bare.spelling_parts()
        return template

    def _with_source_type(self, shape: str, names: list[str]) -> Template | None:
        """An alloca or getelementptr that differs from an earlier one only in its named type."""
        earlier = self._templates.first_of_family(shape)
        if earlier is None or earlier.fixed != [1] or not _NAMED_SOURCE.match(shape):
            return None
        assert earlier.opcode is not None
        template = earlier.variant(earlier.width)
        template.fixed = earlier.fixed
        template.details = earlier.details._replace(source_type=self._types.named_type(names[1]))
        template.type = result_type(
            earlier.opcode, earlier.operands, template.details, earlier.type
        )
        if names[1] == spell_type(template.details.source_type):
            template.parts = earlier.spelling_parts()
        return template

    def _with_integers(self, pieces: list[str], names: list[str]) -> Template | None:
        """Where a local is valid, so is an integer. Every second piece is an integer."""
        shape = f" {HOLE}".join(pieces[::2])
        if shape in self._refused:
            return None
        # What fills each hole of that general shape: a hole of the statement, or an integer's text.
        sources: list[int | str] = []
        hole = 0
        for position, piece in enumerate(pieces):
            if position % 2:
                sources.append(piece)
            else:
                sources += range(hole, hole + piece.count(HOLE))
                hole += piece.count(HOLE)
        try:
            filled = [names[source] if isinstance(source, int) else "%0" for source in sources]
            template = _bind_integers(self._templates.template(shape, filled), sources, len(names))
        except REFUSALS:
            template = None
        if template is None:
            self._refused.add(shape)
        return template


def _bind_integers(general: Template, sources: list[int | str], width: int) -> Template | None:
    """The `general` template with constants in the holes whose `sources` are integers."""
    if general.opcode is None or general.attachments or general.wrapped:
        return None
    template = general.variant(width)
    template.operands, template.holes, template.fixed = general.operands.copy(), [], []
    template.parts = general.spelling_parts()
    for position, hole, type in general.holes:
        source = sources[hole]
        if isinstance(source, int):
            template.holes.append((position, source, type))
        else:
            number = template.operands[position] = ConstantInt(type, int(source))
            if type is I1 or str(number.signed) != source:
                template.parts = ()  # It is printed as `true`, or as `-1` where it says `255`.
    for hole in general.fixed:
        source = sources[hole]
        if not isinstance(source, int):
            return None
        template.fixed.append(source)
    return template


def _call(parts: Parts[Template], width: int) -> Template | None:
    """The template of a call: its frame, with the arguments put before the frame's operands."""
    frame, count = parts.frame, len(parts.arguments)
    if not frame.implies_signature or frame.attachments or not frame.holes:
        return None
    if frame.holes[-1][:2] != (len(frame.operands) - 1, parts.callee):
        return None
    template = frame.variant(width)
    template.operands, template.holes, template.symbolic = [], [], []
    operands, holes, symbolic = template.operands, template.holes, template.symbolic
    template.parts = frame.spelling_parts()
    types: list[Type] = []
    sets: list[AttributeSet] = []
    for argument, shift in parts.arguments:
        # Its operands are the argument and the stand-in's callee.
        if len(argument.operands) != 2 or not argument.implies_signature:
            return None
        if len(argument.holes) == 2:
            _, hole, type = argument.holes[0]
            holes.append((len(operands), hole + shift, type))
        operands.append(argument.operands[0])
        types.append(argument.operands[0].type)
        sets += argument.details.parameter_attributes or (NO_ATTRIBUTES,)
        symbolic += argument.symbolic
        template.parts += argument.spelling_parts()
    for position, hole, type in frame.holes:
        holes.append((position + count, parts.frame_hole(hole), type))
    operands += frame.operands
    symbolic += frame.symbolic
    signature = FunctionType(frame.type, types)
    template.details = frame.details._replace(
        source_type=signature, parameter_attributes=trimmed(sets)
    )
    template.fixed = parts.fixed
    return template
