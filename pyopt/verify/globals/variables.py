"""The rules for variables, aliases and ifuncs, and for the lists such as `llvm.global_ctors`."""

from __future__ import annotations

from pyopt.analysis.scc import nodes_in_cycles
from pyopt.diagnostics import shorten
from pyopt.ir import (
    ArrayType,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    Function,
    FunctionType,
    GlobalAlias,
    GlobalIFunc,
    GlobalValue,
    GlobalVariable,
    Module,
    PointerType,
    StructType,
    Value,
)
from pyopt.ir.types import I32, SpecialType, TargetType
from pyopt.verify.errors import invalid, quoted_name, require
from pyopt.verify.globals import SPECIAL_VARIABLES, is_defined_elsewhere
from pyopt.verify.queries import has_size, holds_amx, is_scalable, strip_casts


def check_variable_or_alias(value: GlobalValue) -> None:
    if isinstance(value, GlobalVariable):
        _check_variable(value)
        if value.name.startswith("llvm."):
            _check_special_variable(value)
    elif isinstance(value, GlobalAlias):
        _check_alias(value)
    elif isinstance(value, GlobalIFunc):
        _check_ifunc(value)


def _check_variable(variable: GlobalVariable) -> None:
    type, initializer = variable.value_type, variable.initializer
    # Only a struct may be declared before its size is known.
    needs_size = initializer is not None or isinstance(
        type, FunctionType | SpecialType | TargetType
    )
    if holds_amx(type) or is_scalable(type) or (needs_size and not has_size(type)):
        raise invalid(f"a variable cannot have the type '{shorten(type)}', which has no fixed size")
    if variable.linkage == "appending":
        require(
            isinstance(type, ArrayType), "a variable that is not an array cannot be 'appending'"
        )
    elif variable.linkage == "common" and initializer is not None:
        require(initializer.is_zero, "a 'common' variable must start as zero")
        require(not variable.is_constant, "a 'common' variable cannot be constant")
        require(variable.comdat is None, "a 'common' variable cannot be in a comdat")


def _check_special_variable(variable: GlobalVariable) -> None:
    name, type = variable.name, variable.value_type
    if name not in SPECIAL_VARIABLES:
        # A name in use gets a number appended, and the back end refuses a list of that name.
        stem, _, number = name.rpartition(".")
        if stem in SPECIAL_VARIABLES and number.isdigit() and variable._statement is None:
            message = f"the module has '@{stem}' already; a new list must replace the old one"
            raise invalid(message, variable.module.get_global(stem))
        return
    if not variable.is_declaration:
        require(variable.linkage == "appending", f"'@{name}' must have 'appending' linkage")
    if not isinstance(type, ArrayType):
        return
    if name.endswith("used"):
        require(type.element.is_pointer, f"'@{name}' must be an array of pointers")
        _check_used_list(variable)
        return
    fields = type.element.elements if isinstance(type.element, StructType) else ()
    code_pointer = PointerType(variable.module._address_space("P"))
    is_entry = len(fields) == 3 and fields[:2] == (I32, code_pointer) and fields[2].is_pointer
    require(is_entry, f"'@{name}' must be an array of '{{ i32, ptr, ptr }}'")


def _check_used_list(variable: GlobalVariable) -> None:
    members = variable.initializer
    if members is None or members.type.element_count == 0:
        return
    message = f"'@{variable.name}' can only list named functions, variables and aliases"
    require(isinstance(members, ConstantAggregate), message)
    for member in map(strip_casts, members._operands):
        require(
            isinstance(member, Function | GlobalVariable | GlobalAlias) and member.name, message
        )


def _check_alias(alias: GlobalAlias) -> None:
    require(not alias.is_declaration, "an alias must stand for something")
    aliasee = alias.aliasee
    require(
        isinstance(aliasee, GlobalValue | ConstantExpr),
        "an alias must stand for a global or a constant expression",
    )
    require(alias not in alias.module.cached(_cyclic_aliases), "this is part of a cycle of aliases")
    if alias.linkage == "available_externally":
        target = strip_casts(aliasee)
        is_alike = isinstance(target, GlobalValue) and target.linkage == alias.linkage
        require(is_alike, "an 'available_externally' alias must stand for such a global")
        return
    for target in _mentioned_globals(aliasee):
        if is_defined_elsewhere(target):
            raise invalid(f"an alias needs a definition, and {quoted_name(target)} is not one")
    if isinstance(aliasee, GlobalAlias) and aliasee.is_interposable:
        raise invalid(f"an alias cannot stand for {quoted_name(aliasee)}, which may be replaced")


def _mentioned_globals(constant: Value) -> list[GlobalValue]:
    found, pending, seen = [], [constant], {constant}
    while pending:
        value = pending.pop()
        if isinstance(value, GlobalValue):
            found.append(value)
        elif isinstance(value, Constant):
            pending += [operand for operand in value._operands if operand not in seen]
            seen.update(value._operands)
    return found


def _cyclic_aliases(module: Module) -> set[GlobalValue]:
    edges: dict[GlobalValue, list[GlobalValue]] = {alias: [] for alias in module.aliases}
    for alias, targets in edges.items():
        for aliasee in alias._operands:
            targets += [each for each in _mentioned_globals(aliasee) if each in edges]
    return nodes_in_cycles(edges)


def _check_ifunc(ifunc: GlobalIFunc) -> None:
    require(ifunc.linkage != "available_externally", "an ifunc cannot be 'available_externally'")
    for kind in ("dbg", "prof"):
        require(kind not in ifunc.metadata, f"an ifunc cannot have '!{kind}'")
    resolver, seen = strip_casts(ifunc.resolver), set()
    while isinstance(resolver, GlobalAlias) and resolver not in seen:
        seen.add(resolver)
        resolver = strip_casts(resolver.aliasee)
    if not isinstance(resolver, Function) or is_defined_elsewhere(resolver):
        raise invalid("the resolver of an ifunc must be a function that is defined here")
    require(resolver.return_type.is_pointer, "the resolver of an ifunc must return a pointer")
