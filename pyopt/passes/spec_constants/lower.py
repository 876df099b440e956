"""lower-spec-constants: replaces SYCL's getters, as intel/llvm's `sycl-post-link` does.

before      %n = call i32 @_Z37__sycl_getScalar2020SpecConstantValue...(@name, @default, %buffer)

native      %0 = call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 42)

emulation   %gep = getelementptr i8, ptr %buffer, i32 0
            %bc = bitcast ptr %gep to ptr
            %load = load i32, ptr %bc, align 4

default     42
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from pyopt.diagnostics import shorten
from pyopt.ir import (
    I1,
    I8,
    I32,
    Builder,
    Constant,
    ConstantInt,
    Function,
    FunctionType,
    Module,
    PointerType,
    Type,
    Undef,
    Value,
    zero,
)
from pyopt.ir.data_layout import DataLayout
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.spec_constants.calls import erase_if_unused
from pyopt.passes.spec_constants.cleanup import Cleanup
from pyopt.passes.spec_constants.getters import (
    Getter,
    getter_calls,
    getter_declarations,
    is_alloca,
    read_getter,
)
from pyopt.passes.spec_constants.matching import Filler, converted_default, same_bytes, spell
from pyopt.passes.spec_constants.plan import PartCall, Planner
from pyopt.passes.spec_constants.properties import property_file
from pyopt.passes.spec_constants.records import DEFAULTS_MARKER, runtime_layout

# Builds one getter's value. It cannot fail, so a refused module is left as it was.
Recipe = Callable[[Builder], Value]


@module_pass("lower-spec-constants", optimization=False)
def lower_spec_constants(
    module: Module,
    *,
    mode: Literal["native", "emulation", "default", "default_values"] = "native",
    padding: Literal["zero", "undef"] = "zero",
    props: str | None = None,
) -> None:
    """Lower SYCL specialization constants to SPIR-V calls, buffer loads or their defaults."""
    if props == "":
        raise report.error("props= needs the name of a file")
    layout, calls = runtime_layout(module), getter_calls(module)
    if mode == "emulation" and re.match(r"spir(64)?([-_]|$)", module.triple or ""):
        calls = [call for call in calls if not is_alloca(call)]
    getters = [read_getter(call, layout) for call in calls]
    planner, filler = Planner(module, layout), zero if padding == "zero" else Undef
    recipes: list[Recipe]
    if mode == "native":
        recipes = [partial(_call_spirv, planner.native_steps(each), filler) for each in getters]
    elif mode == "emulation":
        recipes = [partial(_load, each, planner.slot(each), layout) for each in getters]
    else:
        recipes = _default_recipes(getters, layout, filler)
    is_marked = mode.startswith("default") or DEFAULTS_MARKER in module.named_metadata
    if props is not None:
        text = property_file(module, planner.records, layout, planner.first_visits, is_marked)
        report.write_file(props, text)
    _warn_of_second_defaults(getters, layout)

    cleanup = Cleanup(layout)
    for getter, recipe in zip(getters, recipes, strict=True):
        builder = Builder(getter.call)
        _deliver(getter, recipe(builder), builder, layout)
        cleanup.erase(getter)
    cleanup.finish()
    erase_if_unused(getter_declarations(module))
    planner.records.write()
    if is_marked:
        module.named_metadata.setdefault(DEFAULTS_MARKER, ())
    report.count("spec constant reads lowered", len(getters))


def _warn_of_second_defaults(getters: list[Getter], layout: DataLayout) -> None:
    firsts: dict[str, Getter] = {}
    compared: set[tuple[str, Constant]] = set()
    for getter in getters:
        first, key = firsts.setdefault(getter.symbol, getter), (getter.symbol, getter.default)
        if key not in compared and not same_bytes(first.default, getter.default, layout):
            name, function = shorten(getter.symbol, 200), shorten(getter.call.function.name, 200)
            report.warning(
                f"spec constant '{name}' has two different defaults; "
                f"in '@{function}' it is '{shorten(spell(getter.default))}'",
                getter.call,
                [report.note(f"the other is '{shorten(spell(first.default))}'", first.call)],
            )
        compared.add(key)


def _call_spirv(steps: list[PartCall], filler: Filler, builder: Builder) -> Value:
    module, stack = builder.block.function.module, list[Value]()
    for part, id, callee in steps:
        if callee is None:
            stack.append(part.value or filler(part.type))
            continue
        arguments: list[Value]
        if part.value is not None:
            arguments = [ConstantInt(I32, id), part.value]
        else:
            first = len(stack) - part.type.element_count
            arguments, stack[first:] = stack[first:], []
        value = builder.call(_declare(module, *callee), arguments)
        if value.type is not part.type:
            value = builder.cast("trunc", value, I1, "tobool")
        stack.append(value)
    return stack[0]


def _declare(module: Module, name: str, signature: FunctionType) -> Function:
    function = module.get_function(name)
    if function is None:
        function = module.add_function(name, signature)
        if (module.triple or "").startswith("spir"):
            function.calling_convention = "spir_func"
    return function


def _load(getter: Getter, offset: int, layout: DataLayout, builder: Builder) -> Value:
    address = builder.gep(I8, getter.buffer, [offset], "gep")
    value: Value
    if getter.type is I1:
        byte = builder.load(I8, address, "load", align=1)
        value = builder.cast("trunc", byte, I1, "tobool")
    else:
        # The cast does nothing, but tests written for intel/llvm look for it.
        address = builder.cast("bitcast", address, address.type, "bc")
        value = builder.load(getter.type, address, "load", align=layout.abi_align(getter.type))
    # Targets without spec constants have no arrays of run-time length either.
    return getter.default if is_alloca(getter.call) else value


def _default_recipes(getters: list[Getter], layout: DataLayout, filler: Filler) -> list[Recipe]:
    converted: dict[tuple[Type, Constant], Constant] = {}
    recipes: list[Recipe] = []
    for getter in getters:
        value, key = getter.default, (getter.type, getter.default)
        fits = layout.store_size(value.type) <= layout.store_size(getter.type)
        is_bool = getter.type is I1 and value.type is I8
        if not is_bool and not (getter.sret is not None and fits):
            if key not in converted:
                converted[key] = converted_default(getter, layout, filler)
            value = converted[key]
        recipes.append(partial(_use_default, value, is_bool))
    return recipes


def _use_default(default: Constant, is_bool: bool, builder: Builder) -> Value:
    return builder.cast("trunc", default, I1, "bool") if is_bool else default


def _deliver(getter: Getter, value: Value, builder: Builder, layout: DataLayout) -> None:
    call = getter.call
    if getter.sret is not None:
        align, stated = layout.abi_align(value.type), call.argument_attributes(getter.sret)
        promised = stated.get("align")
        align = min(align, promised) if isinstance(promised, int) else align
        builder.store(value, call.operand(getter.sret), align=align)
        return
    if is_alloca(call):
        hint, alignment = call.arguments[3:]
        assert isinstance(alignment, ConstantInt) and isinstance(call.type, PointerType)
        space = call.type.address_space
        value = builder.alloca(
            hint.type, value, "alloca", align=alignment.value, address_space=space
        )
    call.replace_all_uses_with(value)
