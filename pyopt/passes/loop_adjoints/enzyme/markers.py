"""Recognizes the operands of a request that are known at compile time: markers and functions."""

from __future__ import annotations

from pyopt.ir import (
    ConstantExpr,
    Function,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    MDString,
    Value,
)
from pyopt.ir.constant_memory import base_and_offset, read_constant
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.passes.loop_adjoints.analysis.global_uses import is_never_written
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_LONGEST_CHAIN = 32


def sources(value: Value, layout: ByteLayout) -> list[Value]:
    """What a value is a copy of, through casts, phis, and variables that are set only once."""
    found, pending = [], [value]
    for each in pending:
        earlier = _copied_from(each, layout)
        if not earlier:
            found.append(each)
        pending += [one for one in dict.fromkeys(earlier) if one not in pending]
        if len(pending) >= _LONGEST_CHAIN:
            return [value]
    return found


def _copied_from(value: Value, layout: ByteLayout) -> list[Value]:
    if isinstance(value, GlobalAlias):
        return [value.aliasee]
    if not isinstance(value, Instruction | ConstantExpr) or _symbol_marker(value) is not None:
        return []
    if value.opcode == "select":
        return list(value.operands[1:])
    if value.opcode.is_cast or value.opcode in ("phi", "freeze"):
        return list(value.operands)
    if isinstance(value, Instruction) and value.opcode == "load":
        return _loaded(value, layout)
    return []


def _loaded(load: Instruction, layout: ByteLayout) -> list[Value]:
    base, offset = base_and_offset(load.pointer, layout.data_layout)
    if _symbol_marker(base) is not None:
        return [base]
    if isinstance(base, Instruction) and base.opcode in ("phi", "select"):
        # LLVM turns a choice between two loads into a load from the chosen address.
        addresses = _copied_from(base, layout)
        return addresses if all(map(_symbol_marker, addresses)) else []
    if isinstance(base, GlobalVariable) and base.initializer and is_never_written(base):
        constant = read_constant(base.initializer, offset, load.type, layout.data_layout)
        return [] if constant is None else [constant]
    if isinstance(base, Instruction) and base.opcode == "alloca" and base is load.pointer:
        others = [
            user
            for user in base.instruction_users
            if user.opcode != "load" and user.intrinsic not in LIFETIME_MARKERS
        ]
        if len(others) == 1 and others[0].opcode == "store" and others[0].pointer is base:
            return [others[0].operand(0)]
    return []


def _symbol_marker(value: Value) -> str | None:
    """The marker that a global, an alloca or a metadata string is named after."""
    if isinstance(value, MDString):
        return value.text
    is_alloca = isinstance(value, Instruction) and value.opcode == "alloca"
    if not (is_alloca or isinstance(value, GlobalVariable)):
        return None
    before, found, rest = value.name.partition("enzyme_")
    if not found or not before or before.endswith("."):
        return (found + rest).partition(".")[0] or None
    # C++ and Rust put the length of a name before it.
    digits = before[-2:]
    if before.startswith(("_Z", "_R")) and digits.isdecimal():
        return (found + rest)[: int(digits)]
    return None


def marker_of(value: Value, layout: ByteLayout) -> str | None:
    names = list(dict.fromkeys(_symbol_marker(each) for each in sources(value, layout)))
    return names[0] if len(names) == 1 else " or ".join(str(each) for each in names if each) or None


def function_of(value: Value, layout: ByteLayout) -> Function | None:
    found = sources(value, layout)
    return found[0] if len(found) == 1 and isinstance(found[0], Function) else None


def is_run_time_choice(value: Value, layout: ByteLayout) -> bool:
    """Whether a value is one of several functions, or one of several markers."""
    found = sources(value, layout)
    are_functions = all(isinstance(each, Function) for each in found)
    markers = {_symbol_marker(each) for each in found}
    return (are_functions and len(found) > 1) or len(markers) > 1
