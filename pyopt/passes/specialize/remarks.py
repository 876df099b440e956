"""The remarks of `specialize`: what was done, and for each call that stays, what was not known."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.objects import underlying_object
from pyopt.diagnostics import shorten
from pyopt.ir import Argument, Constant, Function, GlobalValue, Instruction, Module, Value
from pyopt.pass_api import report
from pyopt.passes.specialize.clones import Clones
from pyopt.passes.specialize.contexts import Binding, Context
from pyopt.passes.specialize.known import Option
from pyopt.passes.specialize.propagation import Propagation
from pyopt.passes.specialize.selection import Selection
from pyopt.passes.specialize.summaries import Summaries
from pyopt.passes.specialize.tables import is_indirect


class Remarks:
    """Missed remarks wait until the end, since a call may yet be specialized, or erased."""

    def __init__(self, summaries: Summaries, clones: Clones) -> None:
        self._summaries, self._clones = summaries, clones
        self._missed: dict[Instruction, str] = {}
        # For these, what was not known says more than the remark that they have.
        self._without_gain: set[Instruction] = set()

    def cloned(self, call: Instruction, clone: Function, selection: Selection) -> None:
        if report.wants_remarks():
            context, gains = selection
            parameters = context.function.arguments
            bindings = ", ".join(
                _spell_binding(self._label(parameters[each.parameter]), each, context)
                for each in context.bindings
            )
            names = f"'{context.function.name}' cloned as '{clone.name}'"
            _remark(call, f"{names} for {bindings}, which {' and '.join(gains)}")

    def reused(self, call: Instruction, clone: Function) -> None:
        if report.wants_remarks():
            _remark(call, f"this call of '{call.callee.name}' reuses '{clone.name}'")

    def versioned(self, call: Instruction, binding: Binding) -> None:
        if report.wants_remarks():
            choices = f"{len(binding.options)} values of argument {binding.parameter + 1}"
            _remark(call, f"this call of '{call.callee.name}' now branches on the {choices}")

    def made_direct(self, call: Instruction, targets: Sequence[Constant]) -> None:
        names = " or ".join(f"'{each.name}'" for each in targets)
        _remark(call, f"the call of {names} is now direct")

    def passed_over(self, call: Instruction, reason: str) -> None:
        self._missed[call] = f"'{call.callee.name}' not specialized: {reason}"

    def gains_nothing(self, call: Instruction) -> None:
        self.passed_over(call, "its constant arguments decide no call, size, branch or index")
        self._without_gain.add(call)

    def stays_indirect(self, call: Instruction, reason: str) -> None:
        self._missed[call] = f"this call stays indirect: {reason}"

    def report_missed(self, module: Module) -> None:
        """The module is final by now, so the analyses that explain it cannot affect it."""
        if not report.wants_remarks("missed"):
            return
        with_indirect_calls = {
            function
            for function in module.functions
            if any(map(is_indirect, function.find("call", "invoke")))
        }
        for function in module.functions:
            is_analysed = not function.is_declaration and "optnone" not in function.attributes
            if with_indirect_calls and is_analysed:
                self._explain(function, with_indirect_calls)
        for function in module.functions:
            for call in function.find("call", "invoke", "callbr"):
                if (message := self._missed.get(call)) is not None:
                    report.remark(message, report.in_source(call), "missed", function=function)

    def _explain(self, function: Function, with_indirect_calls: set[Function]) -> None:
        outer = self._summaries.analyse(self._clones.assumptions(function))
        for call in _unresolved(outer):
            origin = _origin(outer, call, call.callee)
            self.stays_indirect(call, f"its target {self._spell_origin(origin)}")
        for call, context in outer.calls.contexts.items():
            has_reason = call in self._missed and call not in self._without_gain
            if context.function in with_indirect_calls and not has_reason:
                self._explain_call(outer, call, context)

    def _explain_call(self, outer: Propagation, call: Instruction, context: Context) -> None:
        """Say what this caller does not know of the first indirect call that it could decide."""
        inner = self._summaries.analyse(context)
        for indirect in _unresolved(inner):
            parameter = _root(indirect.callee)
            if isinstance(parameter, Argument) and parameter.index < len(call.arguments):
                origin = _origin(inner, indirect, indirect.callee)
                if isinstance(origin, Argument):
                    origin = _origin(outer, call, call.operand(origin.index))
                obstacle = self._summaries.obstacle(context.function)
                target = f"the target of its call through {self._label(parameter)}"
                self.passed_over(call, obstacle or f"{target} {self._spell_origin(origin)}")
                return

    def _label(self, parameter: Argument) -> str:
        """As the input has it. A clone's unnamed parameters have no numbers yet."""
        return self._clones.original_parameter(parameter).label

    def _spell_origin(self, origin: str | Argument) -> str:
        if isinstance(origin, str):
            return origin
        return f"depends on the parameter {self._label(origin)} of '{origin.function.name}'"


def _remark(call: Instruction, message: str) -> None:
    report.remark(message, report.in_source(call), function=call.function)


def _unresolved(found: Propagation) -> list[Instruction]:
    return [call for call, targets in found.calls.targets.items() if not targets]


def _is_load(value: Value) -> bool:
    return isinstance(value, Instruction) and value.opcode == "load"


def _root(value: Value) -> Value:
    """The value that a chain of loads starts from."""
    value = underlying_object(value)
    while isinstance(value, Instruction) and _is_load(value):
        value = underlying_object(value.pointer)
    return value


def _origin(found: Propagation, user: Instruction, value: Value) -> str | Argument:
    """Go back from an unknown operand to the first thing on its way that was not known."""
    while True:
        known = found.values.whole(value)
        for pointer in known.pointers:
            if (escape := found.escapes.get((user, pointer.object))) is not None:
                return f"is in an object that may be changed after {_spell_place(escape)}"
        if _is_load(user) and None not in known.options:
            if user.flags:
                return f"is read by {_spell_place(user)}, which is volatile or atomic"
            if known.pointers:
                return "is in a field that may be overwritten, or is not set to a known function"
            return f"is in {_spell_options(known.options)}, whose contents are not known"
        value = underlying_object(value)
        if isinstance(value, Argument):
            return value
        if isinstance(value, GlobalValue):
            return f"is in @{value.name}, whose contents are not known"
        if not isinstance(value, Instruction):
            return f"comes from {shorten(value)}"
        if not _is_load(value):
            return f"comes from {_spell_place(value)}"
        user, value = value, value.pointer


def _spell_place(instruction: Instruction) -> str:
    callee = instruction.called_function
    what = f"the call of '{callee.name}'" if callee else f"the '{instruction.opcode}'"
    place = report.in_source(instruction)
    return f"{what} on line {place.line}" if place is not None and place.line else what


def _spell_options(options: Sequence[Option]) -> str:
    names = (underlying_object(each).name for each in options if isinstance(each, Constant))
    return " or ".join(f"@{name}" if name else "null" for name in dict.fromkeys(names))


def _spell_binding(label: str, binding: Binding, context: Context) -> str:
    parameter = label + "".join(f".{index}" for index in binding.path)
    if (constant := binding.constant) is not None:
        return f"{parameter} = {f'@{constant.name}' if constant.name else shorten(constant)}"
    if not binding.known.pointers:
        return f"{parameter} = {_spell_options(binding.options)}"
    held = [
        option
        for pointer in binding.known.pointers
        for number, contents in enumerate(context.objects)
        if number == pointer.object
        for cell in contents.cells
        for option in cell.known.constants
    ]
    return f"{parameter} holding {_spell_options(held)}" if held else f"the object at {parameter}"
