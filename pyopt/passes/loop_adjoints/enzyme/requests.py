"""Enzyme's call convention: which calls are requests, and what their operands ask for."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from pyopt.diagnostics import PyoptError
from pyopt.ir import (
    PTR,
    Argument,
    ConstantInt,
    Function,
    Instruction,
    IntType,
    Type,
    Value,
)
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.enzyme.markers import function_of, marker_of, sources
from pyopt.passes.loop_adjoints.enzyme.passed_pointers import (
    element_type,
    is_own_object,
    passed_globals,
    whole_global,
)
from pyopt.passes.loop_adjoints.enzyme.split_structs import Evidence, struct_evidence
from pyopt.passes.loop_adjoints.program import Goal, Parameter, Passing
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout


class Mode(Enum):
    """What a request asks for, by the part of its callee's name that says so."""

    REVERSE = "__enzyme_autodiff"
    FORWARD = "__enzyme_fwddiff"
    # Split mode: the forward sweep, the reverse sweep, and the room that the tape's handle takes.
    FORWARD_SWEEP = "__enzyme_augmentfwd"
    REVERSE_SWEEP = "__enzyme_reverse"
    TAPE_SIZE = "__enzyme_augmentsize"


_PASSINGS = {
    "enzyme_const": Passing.CONST,
    "enzyme_out": Passing.OUT,
    "enzyme_dup": Passing.DUP,
    "enzyme_dupnoneed": Passing.DUP,
}
# These take the distance in bytes from one lane's shadow to the next, and only the first shadow.
_STRIDED = ("enzyme_dupv", "enzyme_dupnoneedv")
_WIDTH, _BY_REFERENCE = "enzyme_width", "enzyme_byref"
_SPLIT_OPTIONS = ("enzyme_tape", "enzyme_allocated", "enzyme_nofree")
_OPTIONS = (
    *("enzyme_primal_return", "enzyme_const_return", "enzyme_noret", _WIDTH, *_SPLIT_OPTIONS),
    # These ask for what is done anyway, or only promise something.
    *("enzyme_active_return", "enzyme_dup_return", "enzyme_not_overwritten"),
)
MARKERS = (*_PASSINGS, *_STRIDED, _BY_REFERENCE, *_OPTIONS)
_WIDEST = 256


class Operand(NamedTuple):
    """A value or shadow in a request, and how it is passed."""

    value: Value
    # What it points to, if it stands for a struct that is passed by value.
    byval: Type | None
    # The type of the operand proper, if `value` is only its address.
    referenced: Type | None = None
    # For `enzyme_dupv`, the distance from this shadow to the next lane's.
    stride: Value | None = None


@dataclass
class Options:
    """What the markers that belong to no parameter ask for."""

    width: int = 1
    returns_primal: bool = False
    has_active_result: bool = True
    # The rest is for split mode. The buffer, if there is one, takes the tape's handle.
    returns_value: bool = True
    tape_buffer: Value | None = None
    keeps_tape: bool = False


class Request(NamedTuple):
    """One call that asks for a derivative."""

    call: Instruction
    mode: Mode
    options: Options
    goal: Goal
    # For each parameter its value and any shadows. None for an `sret` that the request leaves out.
    operands: list[list[Operand] | None]
    # Where the call wants its result, if not in registers.
    result: Value | None
    # For the reverse sweep of split mode: the pieces of the result's adjoint, and the tape.
    seeds: list[Operand]
    handle: Value | None


def mode_of(call: Instruction) -> Mode | None:
    callee = call.callee
    if not isinstance(callee, Function) or not callee.is_declaration:
        return None
    return next((mode for mode in Mode if mode.value in callee.name), None)


def is_request(call: Instruction) -> bool:
    return mode_of(call) is not None


def request_error(call: Instruction, message: str) -> PyoptError:
    mode = mode_of(call)
    assert mode is not None
    return report.error(f"in the call of '{mode.value}': {message}", report.in_source(call))


def default_passing(type: Type, is_forward: bool, layout: ByteLayout) -> Passing:
    leaves = [leaf.type for leaf in layout.leaves(type)] if not type.is_vector else [type.scalar]
    if any(each.is_pointer for each in leaves):
        return Passing.DUP
    if any(each.is_float for each in leaves):
        return Passing.DUP if is_forward else Passing.OUT
    return Passing.CONST


class RequestReader:
    """Takes the operands of a request from left to right."""

    def __init__(self, call: Instruction, layout: ByteLayout, required: Evidence) -> None:
        """Two parameters are read as one struct if the evidence for that is at least `required`."""
        self._required = required
        # The passing of the struct whose second piece comes next.
        self._second_piece: Passing | None = None
        # The parameters that would have been read as one struct with less evidence.
        self.doubts: list[int] = []
        mode = mode_of(call)
        assert mode is not None
        self._call, self._layout, self._mode, self._options = call, layout, mode, Options()
        self._is_forward = mode is Mode.FORWARD
        self._is_split = mode not in (Mode.FORWARD, Mode.REVERSE)
        self._rest = list(range(len(call.arguments)))[::-1]
        # What the markers before the next argument have said about it.
        self._stride: Value | None = None
        self._is_by_reference = False

    def read(self) -> Request:
        call, result = self._call, None
        if self._rest and call.argument_has_attribute(0, "sret"):
            result = call.operand(self._rest.pop())
        function = function_of(call.operand(self._rest.pop()), self._layout) if self._rest else None
        if function is None:
            raise request_error(call, "the first argument must be a function that is known here")
        if function.is_declaration:
            raise request_error(call, f"'{function.name}' has no body in this module")
        if self._mode is Mode.TAPE_SIZE:
            goal = Goal(function, False, ())
            return Request(call, self._mode, self._options, goal, [], result, [], None)
        self._read_width()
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
        seeds, handle = self._seeds_and_handle(function)
        if self._marker() is not None or self._rest:
            raise request_error(call, f"there are too many arguments for '{function.name}'")
        self._describe_memory(parameters, operands)
        options = self._options
        goal = Goal(function, self._is_forward, tuple(parameters), width=options.width)
        if self._is_split:
            goal = goal._replace(is_split=True)
        else:
            goal = goal._replace(
                returns_primal=options.returns_primal, has_active_result=options.has_active_result
            )
        return Request(call, self._mode, options, goal, operands, result, seeds, handle)

    def _seeds_and_handle(self, function: Function) -> tuple[list[Operand], Value | None]:
        """What follows the arguments in `__enzyme_reverse`."""
        if self._mode is not Mode.REVERSE_SWEEP:
            return [], None
        seeds = []
        while self._marker() is None and self._rest:
            index = self._rest.pop()
            type = self._call.argument_attributes(index).get("byval")
            if self._is_by_reference:
                type, self._is_by_reference = function.return_type, False
            referenced = type if isinstance(type, Type) else None
            seeds.append(Operand(self._call.operand(index), None, referenced))
        if self._options.tape_buffer is not None:
            return seeds, None
        if not seeds or seeds[-1].referenced or seeds[-1].value.type is not PTR:
            raise request_error(self._call, "the last argument must be the tape")
        return seeds[:-1], seeds[-1].value

    def _read_width(self) -> None:
        """The width may stand anywhere, and it holds for the arguments before it too."""
        operands = [self._call.operand(index) for index in reversed(self._rest)]
        given = [b for a, b in pairwise(operands) if marker_of(a, self._layout) == _WIDTH]
        if len(given) > 1:
            raise request_error(self._call, f"'{_WIDTH}' is given twice")
        for value in given:
            width = self._constant(value)
            if width is None or not 1 <= width <= _WIDEST:
                message = f"'{_WIDTH}' must be followed by a constant from 1 to {_WIDEST}"
                raise request_error(self._call, message)
            self._options.width = width

    def _constant(self, value: Value) -> int | None:
        found = sources(value, self._layout)
        return found[0].signed if len(found) == 1 and isinstance(found[0], ConstantInt) else None

    def _marker(self) -> Passing | None:
        """Take the markers that come next."""
        passing = None
        while self._rest and (name := marker_of(self._call.operand(self._rest[-1]), self._layout)):
            self._rest.pop()
            if " or " in name:
                raise request_error(self._call, f"a marker cannot be chosen at run time ({name})")
            if name not in MARKERS:
                raise request_error(self._call, f"the marker '{name}' is not supported")
            if name in _OPTIONS:
                self._option(name)
            elif name == _BY_REFERENCE:
                self._integer_after(name)
                self._is_by_reference = True
            elif passing is not None:
                raise request_error(
                    self._call, f"'{name}' follows another marker, with no argument between"
                )
            elif name in _STRIDED:
                passing, self._stride = Passing.DUP, self._integer_after(name)
            else:
                passing = _PASSINGS[name]
        return passing

    def _integer_after(self, marker: str) -> Value:
        value = self._call.operand(self._rest.pop()) if self._rest else None
        if value is None or not value.type.is_integer or marker_of(value, self._layout):
            raise request_error(self._call, f"'{marker}' must be followed by an integer")
        return value

    def _option(self, name: str) -> None:
        call, options = self._call, self._options
        if name in _SPLIT_OPTIONS and not self._is_split:
            raise request_error(call, f"'{name}' is only for split mode")
        if name == "enzyme_primal_return":
            if self._is_split:
                raise request_error(call, f"'{name}' is not for split mode")
            options.returns_primal = True
        elif name == "enzyme_const_return":
            options.has_active_result = False
        elif name == "enzyme_noret":
            options.returns_value = False
        elif name == "enzyme_nofree":
            options.keeps_tape = True
        elif name == _WIDTH:
            self._integer_after(name)
        elif name == "enzyme_allocated":
            room, needed = self._constant(self._integer_after(name)), self._layout.size(PTR)
            if room is not None and room < needed:
                raise request_error(call, f"the tape needs {needed} bytes, but has only {room}")
        elif name == "enzyme_tape":
            options.tape_buffer = call.operand(self._rest.pop()) if self._rest else None
            if options.tape_buffer is None or not options.tape_buffer.type.is_pointer:
                raise request_error(call, f"'{name}' must be followed by a pointer")

    def _operand(self, argument: Argument, what: str) -> Operand:
        call, whose = self._call, f"parameter {argument.index} of '{argument.parent.name}'"
        if not self._rest or marker_of(call.operand(self._rest[-1]), self._layout):
            raise request_error(call, f"the {what} for {whose} is missing")
        index = self._rest.pop()
        value, attributes = call.operand(index), call.argument_attributes(index)
        if self._is_by_reference and value.type.is_pointer:
            return Operand(value, None, argument.type)
        if not _converts(value.type, argument.type):
            raise request_error(
                call, f"the {what} for {whose} has type '{value.type}', not '{argument.type}'"
            )
        byval = attributes.get("byval")
        if isinstance(byval, Type) and "byval" not in argument.attributes:
            raise request_error(call, f"the {what} for {whose} is a struct, not a pointer")
        return Operand(value, byval if isinstance(byval, Type) else None)

    def _parameter(self, argument: Argument) -> tuple[Parameter, list[Operand]]:
        marked, whose = self._marker(), f"parameter {argument.index} of '{argument.parent.name}'"
        if self._second_piece is not None:
            marked, self._second_piece = self._second_piece, None
        else:
            marked = self._join_pieces(argument, marked)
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
            given += self._shadows(argument)
            has_floats = any(
                leaf.type.is_float for leaf in self._layout.leaves(given[1].byval or argument.type)
            )
            if has_floats and not self._is_forward:
                raise request_error(
                    self._call,
                    f"the shadow for {whose} is passed by value, so it cannot receive a "
                    "gradient; pass a pointer, or use 'enzyme_out'",
                )
        value, self._is_by_reference = given[0].value, False
        if self._is_split and passing is Passing.OUT and argument.type.is_pointer:
            raise request_error(self._call, f"in split mode, {whose} needs a pointer and a shadow")
        if not argument.type.is_pointer or given[0].referenced:
            return Parameter(passing), given
        if passing is Passing.OUT:
            return Parameter(Passing.DUP), given
        function = function_of(value, self._layout)
        pointee = element_type(value, self._layout) if passing is Passing.DUP else None
        return Parameter(
            passing, pointee, function if function and function.type is argument.type else None
        ), given

    def _shadows(self, argument: Argument) -> list[Operand]:
        stride, self._stride = self._stride, None
        if stride is None:
            return [self._operand(argument, "shadow") for _ in range(self._options.width)]
        if not argument.type.is_pointer:
            raise request_error(self._call, "'enzyme_dupv' is only for pointers")
        return [self._operand(argument, "shadow")._replace(stride=stride)]

    def _join_pieces(self, first: Argument, marked: Passing | None) -> Passing | None:
        """If a struct in two registers comes next, arrange to read it as two parameters.

        Its marker holds for both. Its operands are (v.x, v.y, dv.x, dv.y), and are put in the order
        (v.x, dv.x, v.y, dv.y). Gives the passing of the first piece.
        """
        call, indices = self._call, self._rest[:-3:-1]
        if len(indices) < 2 or marker_of(call.operand(indices[1]), self._layout):
            return marked
        evidence = struct_evidence(first, call, indices[0], self._layout)
        if evidence is Evidence.NONE or (
            evidence is Evidence.POSSIBLE and marked is not Passing.CONST
        ):
            return marked
        if evidence < self._required:
            self.doubts.append(first.index)
            return marked
        pieces = first.parent.arguments[first.index : first.index + 2]
        defaults = [default_passing(each.type, self._is_forward, self._layout) for each in pieces]
        if marked is Passing.CONST:
            passings: list[Passing] = [marked, marked]
        elif marked is Passing.DUP or Passing.DUP in defaults:
            count = 2 * (1 + self._options.width)
            given = [self._rest.pop() for _ in self._rest[-count:]]
            # An integer has no use for its shadow, unless it may hold a float's tangent.
            has_shadow = [each is not Passing.CONST or self._is_forward for each in defaults]
            for piece in (1, 0):
                self._rest += reversed(
                    given[piece::2] if has_shadow[piece] else given[piece : piece + 1]
                )
            passings = [Passing.DUP if each else Passing.CONST for each in has_shadow]
        else:
            passings = defaults
        self._second_piece = passings[1]
        return passings[0]

    def _describe_memory(
        self, parameters: list[Parameter], operands: list[list[Operand] | None]
    ) -> None:
        """Add what the request shows about the objects that its pointers lead to."""
        layout = self._layout
        pointers = {
            index: given
            for index, given in enumerate(operands)
            if given
            and given[0].value.type.is_pointer
            and not (given[0].byval or given[0].referenced)
        }
        constants = {i: given[0].value for i, given in pointers.items() if len(given) == 1}
        for index, (pointer, *shadows) in pointers.items():
            parameter = parameters[index]._replace(globals=passed_globals(pointer.value, layout))
            if not shadows:
                others = [value for other, value in constants.items() if other != index]
                is_own = bool(others) and is_own_object(pointer.value, others, layout)
                parameter = parameter._replace(is_own_object=is_own)
            elif len(shadows) == self._options.width == 1:
                variable = whole_global(pointer.value, shadows[0].value, layout)
                parameter = parameter._replace(variable=variable)
            parameters[index] = parameter


def _converts(given: Type, wanted: Type) -> bool:
    """C passes a `float` as a `double`, and a small integer as an `int`."""
    if isinstance(given, IntType) and isinstance(wanted, IntType):
        return True
    return (
        given is wanted
        or (given.is_float and wanted.is_float)
        or (given.is_pointer and wanted.is_pointer)
    )
