"""Adding to a module: strings, intrinsics, constructors, destructors and `llvm.used` entries."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.diagnostics import IRError, shorten
from pyopt.ir import (
    I32,
    PTR,
    VOID,
    ArrayType,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    Function,
    FunctionType,
    GlobalValue,
    GlobalVariable,
    Module,
    StructType,
    Type,
    intrinsics,
    zero,
)
from pyopt.ir.checks import expect
from pyopt.ir.signatures import overloaded_name, parse_signature

DEFAULT_PRIORITY = 65535


def add_global_string(module: Module, text: str | bytes, name: str = ".str") -> GlobalVariable:
    """A private constant that holds `text`, in UTF-8, and a closing zero byte."""
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    string = ConstantString(expect(data, bytes, "a string") + b"\0")
    variable = module.add_variable(name, string.type, string, linkage="private", is_constant=True)
    variable.unnamed_addr, variable.align = "unnamed_addr", 1
    return variable


def declare_intrinsic(module: Module, name: str, *types: Type) -> Function:
    """The intrinsic with this name and these overloaded types, declared now if need be.

    `declare_intrinsic(module, "llvm.smax", I32)` gives `llvm.smax.i32`. If the module has declared
    it with the signature of an older LLVM, that is the one returned.
    """
    description = intrinsics.describe(name)
    if not description.signatures:
        raise IRError(f"the signature of '{name}' is not known; use Module.declare_function")
    for type in types:
        expect(type, Type, "an intrinsic's overloaded type")
    signatures = [parse_signature(each).instantiate(types) for each in description.signatures]
    if signatures[0] is None:
        given = ", ".join(f"'{shorten(type)}'" for type in types) or "no types"
        wanted = len(parse_signature(description.signatures[0]).overloaded)
        raise IRError(f"'{name}' is overloaded on {wanted} of its types, and does not take {given}")
    full_name = overloaded_name(name, types)
    declared = module.get_function(full_name)
    if declared is not None and declared.function_type in signatures:
        return declared
    return module.declare_function(full_name, signatures[0])


def append_to_global_ctors(function: Function, priority: int = DEFAULT_PRIORITY) -> None:
    """Have a `void ()` function run before `main`. Lower priorities run first."""
    _append_hook("llvm.global_ctors", function, priority)


def append_to_global_dtors(function: Function, priority: int = DEFAULT_PRIORITY) -> None:
    """Have a `void ()` function run at exit. Lower priorities run last."""
    _append_hook("llvm.global_dtors", function, priority)


def append_to_used(*values: GlobalValue) -> None:
    """Keep the compiler and the linker from removing these globals."""
    _append_to_list("llvm.used", values)


def append_to_compiler_used(*values: GlobalValue) -> None:
    """Keep the compiler from removing these globals. The linker still may."""
    _append_to_list("llvm.compiler.used", values)


def _append_hook(name: str, function: Function, priority: int) -> None:
    if expect(function, Function, "what is to run").function_type is not FunctionType(VOID, ()):
        raise IRError(f"'@{name}' lists functions of type 'void ()', and {function!r} is not one")
    if not 0 <= priority <= DEFAULT_PRIORITY:
        raise IRError(f"a priority is between 0 and {DEFAULT_PRIORITY}, not {priority}")
    module = function.module
    entry = _entry_type(module, name) or StructType([I32, function.type, PTR])
    fields = [ConstantInt(I32, priority), _cast(function, entry.element_type(1))]
    fields += [zero(entry.element_type(index)) for index in range(2, entry.element_count)]
    set_array(module, name, [*array_entries(module, name), ConstantAggregate(entry, fields)])


def _append_to_list(name: str, values: Sequence[GlobalValue]) -> None:
    for value in values:
        if not expect(value, GlobalValue, f"an entry of '@{name}'").name:
            raise IRError(f"'@{name}' can only list globals that have a name")
    if values:
        module = values[0].module
        added = [_cast(value, _entry_type(module, name) or PTR) for value in values]
        entries = dict.fromkeys([*array_entries(module, name), *added])
        set_array(module, name, list(entries)).section = "llvm.metadata"


def _entry_type(module: Module, name: str) -> Type | None:
    array = module.get_global(name)
    return None if array is None else array.value_type.element_type(0)


def _cast(value: GlobalValue, type: Type) -> Constant:
    return value if value.type is type else ConstantExpr("addrspacecast", [value], type=type)


def array_entries(module: Module, name: str) -> list[Constant]:
    """The elements of an appending array such as `llvm.used`, if the module has it."""
    array = module.get_global(name)
    if not isinstance(array, GlobalVariable) or array.initializer is None:
        return []
    elements = map(array.initializer.element, range(array.value_type.element_count))
    return [element for element in elements if element is not None]


def set_array(module: Module, name: str, entries: list[Constant]) -> GlobalVariable:
    """Replace an appending array by one with these entries, of which there is at least one."""
    type, old = ArrayType(entries[0].type, len(entries)), module.get_global(name)
    space = 0 if old is None else old.type.address_space
    array = module.add_variable("", type, ConstantAggregate(type, entries), address_space=space)
    if old is not None:
        array.details = old.details
        old.replace_all_uses_with(array)
        old.erase()
    array.name, array.linkage = name, "appending"
    return array
