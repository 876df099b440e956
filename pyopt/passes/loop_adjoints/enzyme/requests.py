"""Enzyme's call convention: which calls are requests, and what their operands ask for."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from pyopt.diagnostics import PyoptError
from pyopt.ir import (
    I8,
    Argument,
    ArrayType,
    ConstantExpr,
    Function,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    IntType,
    MDString,
    Type,
    Value,
)
from pyopt.ir.constant_memory import base_and_offset, read_constant
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.points_to import is_never_written
from pyopt.passes.loop_adjoints.program import Goal, Parameter, Passing
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

REVERSE, FORWARD = "__enzyme_autodiff", "__enzyme_fwddiff"
_PASSINGS = {
    "enzyme_const": Passing.CONST,
    "enzyme_out": Passing.OUT,
    "enzyme_dup": Passing.DUP,
    "enzyme_dupnoneed": Passing.DUP,
}
_PRIMAL_RETURN = "enzyme_primal_return"
MARKERS = (*_PASSINGS, _PRIMAL_RETURN)
_LONGEST_CHAIN = 32


class Operand(NamedTuple):
    value: Value
    # What it points to, if it stands for a struct that is passed by value.
    byval: Type | None
    # clang leaves `noundef` off the pieces of a struct that it passes in registers.
    is_piece: bool


class Request(NamedTuple):
    call: Instruction
    goal: Goal
    # For each parameter its value and any shadow. None for an `sret` that the request leaves out.
    operands: list[list[Operand] | None]
    # Where the call wants its result, if not in registers.
    result: Value | None


def is_request(call: Instruction) -> bool:
    callee = call.callee
    return (
        isinstance(callee, Function)
        and callee.is_declaration
        and (REVERSE in callee.name or FORWARD in callee.name)
    )


def request_error(call: Instruction, message: str) -> PyoptError:
    name = FORWARD if FORWARD in call.callee.name else REVERSE
    return report.error(f"in the call of '{name}': {message}", report.in_source(call))


def _sources(value: Value, layout: ByteLayout) -> list[Value]:
    """What a value is a copy of, through casts, phis, and variables that are set only once."""
    found, pending, seen = [], [value], {value}
    for each in pending:
        earlier: list[Value] = []
        if isinstance(each, GlobalAlias):
            earlier = [each.aliasee]
        elif isinstance(each, Instruction | ConstantExpr) and _symbol_marker(each) is None:
            if each.opcode.is_cast or each.opcode in ("phi", "select", "freeze"):
                earlier = list(each.operands[each.opcode == "select" :])
            elif isinstance(each, Instruction) and each.opcode == "load":
                earlier = _loaded(each, layout)
        found += [] if earlier else [each]
        pending += [
            one
            for one in dict.fromkeys(earlier)
            if one not in seen and len(pending) < _LONGEST_CHAIN
        ]
        seen.update(earlier)
    return found if len(pending) < _LONGEST_CHAIN else [value]


def _loaded(load: Instruction, layout: ByteLayout) -> list[Value]:
    base, offset = base_and_offset(load.pointer, layout.data_layout)
    if _symbol_marker(base) is not None:
        return [base]
    if isinstance(base, GlobalVariable) and base.initializer and is_never_written(base):
        return list(
            filter(None, [read_constant(base.initializer, offset, load.type, layout.data_layout)])
        )
    if isinstance(base, Instruction) and base.opcode == "alloca" and base is load.pointer:
        others = [
            u
            for u in base.instruction_users
            if u.opcode != "load" and not u.intrinsic.startswith("llvm.lifetime")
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
    return (
        (found + rest)[: int(digits)]
        if before.startswith(("_Z", "_R")) and digits.isdecimal()
        else None
    )


def marker_of(value: Value, layout: ByteLayout) -> str | None:
    names = list(dict.fromkeys(_symbol_marker(each) for each in _sources(value, layout)))
    return names[0] if len(names) == 1 else " or ".join(str(each) for each in names if each) or None


def function_of(value: Value, layout: ByteLayout) -> Function | None:
    found = _sources(value, layout)
    return found[0] if len(found) == 1 and isinstance(found[0], Function) else None


def default_passing(type: Type, is_forward: bool, layout: ByteLayout) -> Passing:
    leaves = [leaf.type for leaf in layout.leaves(type)] if not type.is_vector else [type.scalar]
    if any(each.is_pointer for each in leaves):
        return Passing.DUP
    if any(each.is_float for each in leaves):
        return Passing.DUP if is_forward else Passing.OUT
    return Passing.CONST


class RequestReader:
    def __init__(self, call: Instruction, layout: ByteLayout) -> None:
        self._call, self._layout = call, layout
        self._is_forward, self._returns_primal = FORWARD in call.callee.name, False
        self._rest = list(range(len(call.arguments)))[::-1]

    def read(self) -> Request:
        call, result = self._call, None
        if self._rest and call.argument_has_attribute(0, "sret"):
            result = call.operand(self._rest.pop())
        function = function_of(call.operand(self._rest.pop()), self._layout) if self._rest else None
        if function is None:
            raise request_error(call, "the first argument must be a function that is known here")
        if function.is_declaration:
            raise request_error(call, f"'{function.name}' has no body in this module")
        parameters, operands = [], []
        for argument in function.arguments:
            is_implicit = (
                "sret" in argument.attributes
                and self._is_forward
                and (result is not None or call.is_used)
            )
            parameter, given = (
                (Parameter(Passing.DUP), None) if is_implicit else self._parameter(argument)
            )
            parameters.append(parameter)
            operands.append(given)
        if self._marker() is not None or self._rest:
            raise request_error(call, f"there are too many arguments for '{function.name}'")
        self._check_pieces(function, operands)
        goal = Goal(function, self._is_forward, tuple(parameters), self._returns_primal)
        return Request(call, goal, operands, result)

    def _marker(self) -> Passing | None:
        """Take the markers that come next."""
        passing = None
        while self._rest and (name := marker_of(self._call.operand(self._rest[-1]), self._layout)):
            if name == _PRIMAL_RETURN:
                self._returns_primal = True
            elif " or " in name:
                raise request_error(self._call, f"a marker cannot be chosen at run time ({name})")
            elif name not in _PASSINGS:
                known = ", ".join(MARKERS)
                raise request_error(
                    self._call, f"the marker '{name}' is not supported (only {known} are)"
                )
            elif passing is not None:
                raise request_error(
                    self._call, f"'{name}' follows another marker, with no argument between"
                )
            else:
                passing = _PASSINGS[name]
            self._rest.pop()
        return passing

    def _operand(self, argument: Argument, what: str) -> Operand:
        call, whose = self._call, f"parameter {argument.index} of '{argument.parent.name}'"
        if not self._rest or marker_of(call.operand(self._rest[-1]), self._layout):
            raise request_error(call, f"the {what} for {whose} is missing")
        index = self._rest.pop()
        value, attributes = call.operand(index), call.argument_attributes(index)
        if not _converts(value.type, argument.type):
            raise request_error(
                call, f"the {what} for {whose} has type '{value.type}', not '{argument.type}'"
            )
        byval = attributes.get("byval")
        if isinstance(byval, Type) and "byval" not in argument.attributes:
            raise request_error(call, f"the {what} for {whose} is a struct, not a pointer")
        is_clang = any("noundef" in call.argument_attributes(each) for each in (0, 1))
        return Operand(
            value,
            byval if isinstance(byval, Type) else None,
            is_clang and "noundef" not in attributes,
        )

    def _parameter(self, argument: Argument) -> tuple[Parameter, list[Operand]]:
        marked, whose = self._marker(), f"parameter {argument.index} of '{argument.parent.name}'"
        given = [self._operand(argument, "value")]
        type = given[0].byval or argument.type
        passing = marked or default_passing(type, self._is_forward, self._layout)
        if passing is Passing.OUT and self._is_forward:
            raise request_error(self._call, "'enzyme_out' is for reverse mode; use 'enzyme_dup'")
        if passing is Passing.OUT and default_passing(type, False, self._layout) is not Passing.OUT:
            raise request_error(
                self._call, f"'enzyme_out' is for numbers, but {whose} has type '{type}'"
            )
        if passing is Passing.DUP:
            given.append(self._operand(argument, "shadow"))
            has_floats = any(
                leaf.type.is_float for leaf in self._layout.leaves(given[1].byval or argument.type)
            )
            if has_floats and not self._is_forward:
                raise request_error(
                    self._call,
                    f"the shadow for {whose} is passed by value, so it cannot receive a "
                    "gradient; pass a pointer, or use 'enzyme_out'",
                )
        value = given[0].value
        if not argument.type.is_pointer:
            return Parameter(passing), given
        if passing is Passing.OUT:
            return Parameter(Passing.DUP), given
        function = function_of(value, self._layout)
        pointee = self._pointee(value) if passing is Passing.DUP else None
        return Parameter(
            passing, pointee, function if function and function.type is argument.type else None
        ), given

    def _pointee(self, pointer: Value) -> Type | None:
        sources = _sources(pointer, self._layout)
        base, offset = (
            base_and_offset(sources[0], self._layout.data_layout)
            if len(sources) == 1
            else (pointer, 1)
        )
        if isinstance(base, GlobalVariable):
            type = base.value_type
        elif isinstance(base, Instruction) and base.opcode == "alloca":
            type = base.source_type
        else:
            return None
        while isinstance(type, ArrayType):
            type = type.element
        size = self._layout.size(type)
        return (
            type
            if size and type is not I8 and offset % self._layout.data_layout.alloc_size(type) == 0
            else None
        )

    def _check_pieces(self, function: Function, operands: list[list[Operand] | None]) -> None:
        """(v.x, v.y, dv.x, dv.y) would be read as two values, each with its shadow."""
        are_pieces = [
            each is not None
            and len(each) == 2
            and all(one.is_piece and not one.byval for one in each)
            for each in operands
        ]
        for index, pair in enumerate(pairwise(are_pieces)):
            if all(pair) and not any(
                "noundef" in each.attributes for each in function.arguments[index : index + 2]
            ):
                raise request_error(
                    self._call,
                    f"parameters {index} and {index + 1} of '{function.name}' look like one "
                    "struct in two registers; give each field with its own shadow",
                )


def _converts(given: Type, wanted: Type) -> bool:
    """C passes a `float` as a `double`, and a small integer as an `int`."""
    if isinstance(given, IntType) and isinstance(wanted, IntType):
        return True
    return (
        given is wanted
        or (given.is_float and wanted.is_float)
        or (given.is_pointer and wanted.is_pointer)
    )
