"""Tells whether two parameters are one struct, which the ABI has split between two registers."""

from __future__ import annotations

from enum import IntEnum

from pyopt.ir import Argument, Instruction, Value
from pyopt.ir.constant_memory import base_and_offset
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout


class Evidence(IntEnum):
    """How sure it is that two parameters are one struct, and that the request passes it whole."""

    NONE = 0
    # Optimized code passes a `double complex` exactly as it does two doubles.
    POSSIBLE = 1
    # clang leaves `noundef` off the pieces of a struct. These might be two structs, though.
    LIKELY = 2
    # Unoptimized code stores both pieces in one variable.
    CERTAIN = 3


def struct_evidence(first: Argument, call: Instruction, index: int, layout: ByteLayout) -> Evidence:
    """For a parameter and the next, which get operand `index` of the request and the next."""
    pieces = first.parent.arguments[first.index : first.index + 2]
    operands = (index, index + 1)
    is_from_clang = any("noundef" in call.argument_attributes(each) for each in (0, 1))
    if len(pieces) < 2 or not is_from_clang or any(_is_in_memory(each) for each in pieces):
        return Evidence.NONE
    homes = {_variable_for(each, layout) for each in pieces}
    is_unoptimized = "optnone" in first.parent.attributes
    if is_unoptimized and (len(homes) > 1 or None in homes):
        return Evidence.NONE
    attributes = [*(each.attributes for each in pieces), *map(call.argument_attributes, operands)]
    if not any("noundef" in each for each in attributes):
        return Evidence.CERTAIN if is_unoptimized else Evidence.LIKELY
    if not all(each.type is first.type and "noundef" in each.attributes for each in pieces):
        return Evidence.NONE
    if not first.type.is_float or layout.size(first.type) != layout.size(layout.word):
        return Evidence.NONE
    if not is_unoptimized:
        return Evidence.POSSIBLE
    loaded = {_variable_behind(call.operand(each), layout) for each in operands}
    return Evidence.CERTAIN if len(loaded) == 1 and None not in loaded else Evidence.NONE


def _is_in_memory(parameter: Argument) -> bool:
    return "byval" in parameter.attributes or "sret" in parameter.attributes


def _variable_for(parameter: Argument, layout: ByteLayout) -> Value | None:
    users = parameter.instruction_users
    if len(users) != 1 or users[0].opcode != "store":
        return None
    return base_and_offset(users[0].pointer, layout.data_layout)[0]


def _variable_behind(value: Value, layout: ByteLayout) -> Value | None:
    if not isinstance(value, Instruction) or value.opcode != "load":
        return None
    return base_and_offset(value.pointer, layout.data_layout)[0]
