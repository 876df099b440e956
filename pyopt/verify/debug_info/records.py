"""Debug records, which say where a source variable is from one instruction on."""

from __future__ import annotations

from pyopt.ir import Argument, MDNode, Poison, Undef
from pyopt.ir.debug_records import DebugRecord
from pyopt.verify.debug_info.expressions import check_fragment, is_entry_value
from pyopt.verify.debug_info.scopes import Scopes, kind_of
from pyopt.verify.errors import broken_debug_info
from pyopt.verify.metadata import is_same_metadata

# The kind of node in each role. Where a value belongs, an empty tuple says that there is none.
_KINDS = {
    "location": "",
    "address": "",
    "variable": "DILocalVariable",
    "label": "DILabel",
    "expression": "DIExpression",
    "address_expression": "DIExpression",
    "id": "DIAssignID",
    "dbg": "DILocation",
}


def check_record(record: DebugRecord, scopes: Scopes, parameters: dict[object, MDNode]) -> None:
    """`parameters` has the variables of the function's own parameters so far, by number."""
    if record.instruction is not None and record.instruction.opcode == "phi":
        raise broken_debug_info("a debug record cannot come before a phi")
    nodes = {role: node for role, node in record._attachments if role in _KINDS}
    for role, node in nodes.items():
        kind = scopes.outline(node).kind
        if kind != _KINDS[role] or (not kind and node.elements):
            name = "place" if role == "dbg" else role.replace("_", " ")
            raise broken_debug_info(f"the {name} of '#dbg_{record.kind}' cannot be {kind_of(node)}")
    role = "label" if record.kind == "label" else "variable"
    subject, place = nodes[role], nodes["dbg"]
    if scopes.subprogram_around(subject) is not scopes.subprogram_around(place):
        raise broken_debug_info(
            f"the {role} and the location of this record are in different functions"
        )
    if record.kind == "label":
        return
    _check_values(record)
    check_fragment(subject, nodes["expression"])
    # The parameters of an inlined function have numbers of their own.
    is_inlined = scopes.outline(place).inlined_at is not None
    if not is_inlined and record.instruction and record.instruction.function.subprogram:
        number = subject.fields.get("arg")
        if number and not is_same_metadata(parameters.setdefault(number, subject), subject):
            raise broken_debug_info(f"two variables describe parameter {number}")


def _check_values(record: DebugRecord) -> None:
    values = record.values
    if record.kind == "declare" and len(values) == 1:
        type = values[0].type
        if not type.is_pointer and not type.is_integer:
            raise broken_debug_info("'#dbg_declare' needs an address")
    if is_entry_value(record.expression):
        value = values[0] if len(values) == 1 else None
        is_async = isinstance(value, Argument) and "swiftasync" in value.attributes
        if not is_async and not isinstance(value, Undef | Poison):
            raise broken_debug_info("only a 'swiftasync' parameter can have an entry value")
