"""The rules for linkage, initializers and aliases."""

from __future__ import annotations

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import (
    ArrayType,
    Constant,
    Function,
    FunctionType,
    GlobalAlias,
    GlobalValue,
    GlobalVariable,
    Module,
    Value,
)


def verify_global(value: GlobalValue) -> None:
    problem = _linkage_problem(value) or _contents_problem(value)
    if problem:
        raise PyoptError(f"'{shorten(value._summary())}' {problem}", value.location)


def _linkage_problem(value: GlobalValue) -> str | None:
    details = value._details
    if value.is_declaration:
        if details.linkage not in ("external", "extern_weak"):
            return f"is only declared, so it cannot have '{details.linkage}' linkage"
        if value.comdat is not None:
            return "is only declared, so it cannot be in a comdat"
    elif details.linkage == "extern_weak":
        return "is defined, so it cannot have 'extern_weak' linkage"
    if (details.visibility or details.dll_storage) and value.has_local_linkage:
        return f"has local linkage, so it cannot be '{details.visibility or details.dll_storage}'"
    if details.linkage in ("appending", "common") and not isinstance(value, GlobalVariable):
        return f"is not a variable, so it cannot have '{details.linkage}' linkage"
    if details.linkage == "appending" and not isinstance(value.value_type, ArrayType):
        return "is not an array, so it cannot have 'appending' linkage"
    return None


def _contents_problem(value: GlobalValue) -> str | None:
    for operand in value._operands:
        if not belongs_to(operand, value._module):
            return "mentions a global or block that was erased or is in another module"
    if isinstance(value, Function):
        has_body = value.name.startswith("llvm.") and not value.is_declaration
        return "is an intrinsic, so it cannot have a body" if has_body else None
    if isinstance(value, GlobalVariable):
        type = value.value_type
        if isinstance(type, FunctionType) or (value.initializer and not type.is_sized):
            return f"cannot have the type '{shorten(type)}', which has no size"
        return None
    if isinstance(value, GlobalAlias) and value in value.module.cached(_cyclic_aliases):
        return "is part of a cycle of aliases"
    return None


def _cyclic_aliases(module: Module) -> set[Value]:
    """One alias of each cycle."""
    found: set[Value] = set()
    reached_from: dict[Value, GlobalAlias] = {}
    for start in module.aliases:
        alias: Value = start
        while isinstance(alias, GlobalAlias) and alias not in reached_from and alias.operands:
            reached_from[alias], alias = start, alias.aliasee
        if reached_from.get(alias) is start:
            found.add(alias)
    return found


def belongs_to(constant: Value, module: object) -> bool:
    """Whether all that a constant mentions is still in `module`."""
    if isinstance(constant, GlobalValue):
        return constant._module is module
    pending, seen = [constant], set()
    while pending:
        value = pending.pop()
        if isinstance(value, GlobalValue):
            if value._module is not module:
                return False
        elif not isinstance(value, Constant):
            if getattr(value, "parent", module) is None:
                return False
        elif not value.is_literal and value not in seen:
            seen.add(value)
            pending += value._operands
    return True
