"""The calls with which SYCL code asks for a constant, read and checked."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import (
    Constant,
    ConstantInt,
    Function,
    GlobalVariable,
    Instruction,
    Module,
    PointerType,
    Poison,
    Type,
    Undef,
    Value,
)
from pyopt.ir.data_layout import DataLayout
from pyopt.pass_api import report
from pyopt.passes.spec_constants.calls import calls_to, declarations
from pyopt.passes.spec_constants.symbols import Spill, SymbolError, find_symbol, strip

_ALLOCA = "llvm.sycl.alloca"
_PREFIXES = (
    "_Z37__sycl_getScalar2020SpecConstantValue",
    "_Z40__sycl_getComposite2020SpecConstantValue",
    _ALLOCA,
)


class Getter(NamedTuple):
    """One call. `type` is what the program wants; `default` has the same bytes in its own type."""

    call: Instruction
    symbol: str
    spill: Spill | None
    type: Type
    default: Constant
    wrapper: GlobalVariable
    buffer: Value
    # The position of the `sret` argument, if the result goes to memory.
    sret: int | None

    def error(self, reason: str) -> PyoptError:
        return _error(self.call, self.symbol, reason)


def getter_declarations(module: Module) -> list[Function]:
    return declarations(module, _PREFIXES)


def is_alloca(call: Instruction) -> bool:
    return call.callee.name.startswith(_ALLOCA)


def getter_calls(module: Module) -> list[Instruction]:
    """The calls in the order of LLVM's use lists for parsed text, which decides the ids."""
    calls = {function: calls_to(function) for function in getter_declarations(module)}
    ranks = {function: rank for rank, function in enumerate(module.functions)}
    callers = {call.function for found in calls.values() for call in found}
    instructions = (each for f in ranks if f in callers for each in f.instructions)
    places = {each: place for place, each in enumerate(instructions) if each.opcode.is_call}
    ordered: list[Instruction] = []
    for declaration, found in calls.items():
        found.sort(key=places.__getitem__)
        ordered += [call for call in reversed(found) if ranks[call.function] > ranks[declaration]]
        ordered += [call for call in found if ranks[call.function] < ranks[declaration]]
    return ordered


def read_getter(call: Instruction, layout: DataLayout) -> Getter:
    arguments = list(call.arguments)
    sret, type = _result(call)
    wanted = 3 if sret is None else 4
    if is_alloca(call):
        wanted = 5
    if len(arguments) != wanted:
        raise _error(call, None, f"the call has {len(arguments)} arguments, not {wanted}")
    if sret is not None:
        del arguments[sret]
    try:
        symbol, spill = find_symbol(arguments[0], layout)
    except SymbolError as problem:
        raise _error(call, problem.likely, str(problem)) from None
    wrapper = strip(arguments[1])
    default = _unwrapped(wrapper.initializer) if isinstance(wrapper, GlobalVariable) else None
    if default is None or not isinstance(wrapper, GlobalVariable):
        raise _error(call, symbol, "its default is not a global with an aggregate initializer")
    if is_alloca(call):
        type = default.type
    getter = Getter(call, symbol, spill, type, default, wrapper, arguments[2], sret)
    _check(getter, layout)
    return getter


def _result(call: Instruction) -> tuple[int | None, Type]:
    """The position of any `sret` argument, and the type that the call produces."""
    callee = call.callee
    declared = callee.arguments if isinstance(callee, Function) else ()
    for index in range(0 if is_alloca(call) else len(call.arguments)):
        type = declared[index].attributes.get("sret") if index < len(declared) else None
        type = type or call.argument_attributes(index).get("sret")
        if isinstance(type, Type):
            return index, type
    return None, call.type


def _unwrapped(initializer: Constant | None) -> Constant | None:
    if initializer is None or isinstance(initializer, Undef | Poison):
        return None
    type = initializer.type
    return initializer.element(0) if type.is_aggregate and type.element_count else None


def _check(getter: Getter, layout: DataLayout) -> None:
    call, default = getter.call, getter.default
    if not isinstance(getter.buffer.type, PointerType):
        raise getter.error("its buffer is not a pointer")
    if getter.sret is not None and (call.is_used or not call.operand(getter.sret).type.is_pointer):
        raise getter.error("with 'sret' it must take a pointer and give no result")
    for type in (getter.type, default.type):
        if not layout.has_fixed_size(type):
            raise getter.error(f"the type '{shorten(type)}' has no fixed size")
    is_scalar = not (default.type.element_count and getter.type.element_count)
    if is_scalar and isinstance(default, Undef | Poison):
        raise getter.error(f"its default is '{shorten(default)}'")
    if is_alloca(call):
        hint, align = call.arguments[3:]
        if not isinstance(default, ConstantInt):
            raise getter.error(f"the size of an array must be an integer, not '{shorten(default)}'")
        if not isinstance(align, ConstantInt) or align.value.bit_count() != 1 or align.value >> 33:
            raise getter.error("the alignment of an array must be a constant power of two")
        if not hint.type.is_sized or not call.type.is_pointer:
            raise getter.error(f"'{_ALLOCA}' must take a sized hint and give a pointer")


def _error(call: Instruction, symbol: str | None, reason: str) -> PyoptError:
    what = "a spec constant" if symbol is None else f"spec constant '{shorten(symbol, 200)}'"
    message = f"cannot lower {what} in '@{shorten(call.function.name, 200)}': {reason}"
    source = call.source_location
    return report.error(message, call, [report.note("it is read here", source)] if source else [])
