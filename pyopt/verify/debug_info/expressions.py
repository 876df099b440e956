"""`!DIExpression`: a program for DWARF's stack machine, and the fragment that it describes."""

from __future__ import annotations

import re

from pyopt.diagnostics import shorten
from pyopt.ir import MDNode
from pyopt.ir.metadata import Item
from pyopt.verify.errors import broken_debug_info

_FRAGMENT, _ENTRY_VALUE = "LLVM_fragment", "LLVM_entry_value"
# The operations that LLVM allows, by how many arguments each takes.
_OPERATIONS = (
    "plus minus mul div mod neg abs not and or xor shl shr shra eq ne lt le gt ge lit0"
    " deref xderef dup over rot swap stack_value push_object_address LLVM_implicit_pointer",
    "constu consts plus_uconst deref_size regx LLVM_arg LLVM_tag_offset LLVM_entry_value",
    "bregx LLVM_convert LLVM_fragment LLVM_extract_bits_sext LLVM_extract_bits_zext",
)
_ARGUMENT_COUNTS = {name: n for n, names in enumerate(_OPERATIONS) for name in names.split()}

Operation = tuple[str, tuple[Item, ...]]


def _operations(expression: MDNode) -> list[Operation] | None:
    """None if an operation is a number or a register, or may be from a newer LLVM."""
    found, items, at = [], expression.elements, 0
    while at < len(items):
        name = str(items[at]).removeprefix("DW_OP_")
        if name not in _ARGUMENT_COUNTS:
            if re.fullmatch("[1-9][0-9]*|b?reg[0-9]+|LLVM_.*", name):
                return None
            raise broken_debug_info(f"an expression cannot have the operation {shorten(items[at])}")
        end = at + 1 + _ARGUMENT_COUNTS[name]
        if end > len(items):
            raise broken_debug_info(f"DW_OP_{name} lacks an argument")
        found.append((name, items[at + 1 : end]))
        at = end
    return found


def check_expression(expression: MDNode) -> None:
    operations = _operations(expression) or []
    names = [name for name, _ in operations]
    if _FRAGMENT in names[:-1]:
        raise broken_debug_info("DW_OP_LLVM_fragment must come last in an expression")
    if "stack_value" in [name for name in names if name != _FRAGMENT][:-1]:
        raise broken_debug_info("only a fragment can follow DW_OP_stack_value")
    if names == ["swap"]:
        raise broken_debug_info("DW_OP_swap needs two values")
    start = 1 if operations[:1] == [("LLVM_arg", (0,))] else 0
    for index, (name, arguments) in enumerate(operations):
        if name == _ENTRY_VALUE and (index != start or arguments != (1,)):
            raise broken_debug_info(
                "DW_OP_LLVM_entry_value must come first, and cover one operation"
            )


def is_entry_value(expression: MDNode) -> bool:
    return f"DW_OP_{_ENTRY_VALUE}" in expression.elements


def check_fragment(variable: MDNode, expression: MDNode) -> None:
    """A fragment is a proper part of its variable."""
    if expression.elements[-3:-2] != (f"DW_OP_{_FRAGMENT}",):
        return
    # clang describes the members of an anonymous union as artificial variables that overlap.
    if "DIFlagArtificial" in str(variable.fields.get("flags")):
        return
    offset, size = expression.elements[-2:]
    whole = _size_in_bits(variable)
    if whole is None or not isinstance(offset, int) or not isinstance(size, int):
        return
    if offset + size > whole:
        raise broken_debug_info(f"this fragment goes beyond its variable, which has {whole} bits")
    if size == whole:
        raise broken_debug_info("a fragment cannot be the whole of its variable")


def _size_in_bits(variable: MDNode) -> int | None:
    type, seen = variable.node_field("type"), set()
    while type is not None and type not in seen:
        seen.add(type)
        size = type.fields.get("size")
        if isinstance(size, int) and size:
            return size
        type = type.node_field("baseType") if type.kind == "DIDerivedType" else None
    return None
