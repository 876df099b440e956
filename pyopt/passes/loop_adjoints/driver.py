"""Finds the requests in a module, and makes each derivative once."""

from __future__ import annotations

from functools import cached_property
from typing import Self

from pyopt.diagnostics import Location, PyoptError, did_you_mean, shorten
from pyopt.ir import Function, GlobalValue, Instruction, Module, zero
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.codegen.context import Halves
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.derivative import Derivative
from pyopt.passes.loop_adjoints.enzyme.call_sites import CallSite
from pyopt.passes.loop_adjoints.enzyme.merged_requests import split_merged_requests
from pyopt.passes.loop_adjoints.enzyme.readings import read_request
from pyopt.passes.loop_adjoints.enzyme.registrations import (
    PREFIX,
    apply_registrations,
    finish_iterations,
)
from pyopt.passes.loop_adjoints.enzyme.requests import (
    MARKERS,
    Mode,
    default_passing,
    is_request,
    request_error,
)
from pyopt.passes.loop_adjoints.prepare.private_copies import Preparation, Preparer, why_opaque
from pyopt.passes.loop_adjoints.program import Goal, Parameter, Passing
from pyopt.passes.loop_adjoints.routines.chunks import add_destructor
from pyopt.passes.loop_adjoints.rules.barriers import remove_barriers
from pyopt.passes.loop_adjoints.rules.library import ITERATIONS
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

# Requests within differentiated functions nest, as for a second derivative, at most this deep.
_DEEPEST = 16


class Driver:
    """One run of the pass. As a context manager, it erases the private copies on the way out."""

    def __init__(self, module: Module, *, recompute: bool, checkpoint: bool) -> None:
        self._module, self._recompute, self._checkpoint = module, recompute, checkpoint
        self._existing = set(module.globals)
        self._derivatives: dict[Goal, Halves] = {}
        # The functions whose requests have yet to be replaced.
        self._requests: set[Function] = set()
        self._in_progress: list[Instruction] = []
        self._entry_points = [f for f in module.functions if f.is_declaration and PREFIX in f.name]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Erase whatever was added but is not used, which after an error may be half built."""
        remove_barriers(self._module)
        finish_iterations(self._module)
        unused = self._unused_additions()
        for value in unused:
            value.drop_definition()
        for value in (*unused, *(each for each in self._entry_points if not each.is_used)):
            value.erase()
        if self._derivatives:
            add_destructor(self._runtime)

    def _unused_additions(self) -> list[GlobalValue]:
        """Mark and sweep, from the globals that the module had before."""
        added = [each for each in self._module.globals if each not in self._existing]
        mentioned: dict[GlobalValue, list[GlobalValue]] = {}
        for value in added:
            for owner in _owners(value):
                mentioned.setdefault(owner, []).append(value)
        used, pending = set(self._existing), list(self._existing)
        while pending:
            fresh = [each for each in mentioned.get(pending.pop(), ()) if each not in used]
            used.update(fresh)
            pending += fresh
        return [each for each in added if each not in used]

    @cached_property
    def _preparer(self) -> Preparer:
        return Preparer(self._module, self._lower_requests_in, self._runtime)

    @cached_property
    def _runtime(self) -> Runtime:
        return Runtime(self._module, ByteLayout(self._module), has_checkpoints=self._checkpoint)

    def lower_all_requests(self) -> None:
        apply_registrations(self._module)
        for entry_point in self._entry_points:
            for user in entry_point.users:
                where = report.in_source(user if isinstance(user, Instruction) else entry_point)
                if (
                    not isinstance(user, Instruction)
                    or not user.opcode.is_call
                    or user.callee is not entry_point
                ):
                    raise report.error(f"'{entry_point.name}' can only be called directly", where)
                if not is_request(user) and ITERATIONS not in entry_point.name:
                    raise report.error(f"'{entry_point.name}' is not supported", where)
                self._requests.add(user.function)
        for function in [each for each in self._module.functions if each in self._requests]:
            self._lower_requests_in(function)
        for variable in self._module.variables if self._entry_points else ():
            # Unoptimized code may still mention a marker that nothing defines.
            if variable.name in MARKERS and variable.is_declaration and variable.is_used:
                variable.initializer, variable.linkage = zero(variable.value_type), "weak"

    def _lower_requests_in(self, function: Function) -> None:
        if function not in self._requests:
            return
        split_merged_requests(function, self._preparer.layout)
        for call in filter(is_request, function.find("call", "invoke")):
            if call in self._in_progress:
                raise request_error(call, "the function to differentiate leads back to this call")
            if len(self._in_progress) >= _DEEPEST:
                raise request_error(call, f"derivatives are nested more than {_DEEPEST} deep")
            request = read_request(call, self._preparer.layout)
            site = CallSite(request, self._runtime, self._preparer.layout)
            if request.mode is Mode.TAPE_SIZE:
                site.replace_by_tape_size()
                continue
            if request.mode is Mode.REVERSE_SWEEP:
                site.replace_by_reverse_sweep()
                continue
            self._in_progress.append(call)
            try:
                derivative = self._derivative(request.goal)
            except PyoptError as error:
                _, message, location, notes = error.diagnostic
                asked = report.note(
                    f"the derivative of '{request.goal.function.name}' is requested here",
                    report.in_source(call),
                )
                raise PyoptError(message, location, [*notes, asked]) from None
            self._in_progress.pop()
            site.replace(derivative)
            report.count("requests replaced")
        self._requests.remove(function)

    def _require_known_target(self, function: Function) -> None:
        """Without sizes no value would seem to hold a float, so each derivative would be zero."""
        if not self._preparer.layout.data_layout.is_known:
            raise report.error(
                f"cannot differentiate '{function.name}': the sizes of types are not known for "
                "this target; add a 'target datalayout'",
                report.in_source(function),
            )

    def _derivative(self, goal: Goal) -> Halves:
        self._require_known_target(goal.function)
        if goal not in self._derivatives:
            if reason := why_opaque(goal.function):
                raise report.error(
                    f"cannot differentiate '{goal.function.name}': it {reason}",
                    report.in_source(goal.function),
                )
            preparation = Preparation(self._preparer, goal)
            is_nested = any(
                half in preparation.visited for each in self._derivatives.values() for half in each
            )
            built = Derivative(
                goal,
                preparation,
                self._runtime,
                self._preparer.layout,
                is_nested=is_nested,
                recompute=self._recompute,
            )
            self._derivatives[goal] = built.halves
            report.count("derivatives built")
        return self._derivatives[goal]

    def add_named_derivative(self, name: str, wrt: str | None, is_forward: bool) -> None:
        module, new_name = self._module, f"{name}.{'fwd' if is_forward else 'grad'}"
        function = module.get_function(name)
        if function is None or function.is_declaration:
            hint = did_you_mean(
                name, [each.name for each in module.functions if not each.is_declaration]
            )
            raise PyoptError(
                f"there is no definition of '{shorten(name)}' to differentiate{hint}",
                Location(module.name),
            )
        self._require_known_target(function)
        layout = self._preparer.layout
        passings = [default_passing(each.type, is_forward, layout) for each in function.arguments]
        if wrt is not None:
            chosen = {
                _parameter_index(function, word, passings)
                for word in wrt.replace("+", ",").split(",")
            }
            chosen |= {each.index for each in function.arguments if "sret" in each.attributes}
            passings = [
                each if index in chosen else Passing.CONST for index, each in enumerate(passings)
            ]
        if all(each is Passing.CONST for each in passings):
            raise report.error(f"'{name}' has no parameter to differentiate by", function)
        goal = Goal(function, is_forward, tuple(map(Parameter, passings)))
        self._derivatives.pop(goal, None)
        derivative, declared = self._derivative(goal).forward, module.get_global(new_name)
        if declared is not None:
            if not declared.is_declaration or declared.value_type is not derivative.value_type:
                raise report.error(
                    f"'{new_name}' already exists, and is not a declaration of "
                    f"type '{derivative.value_type}'",
                    declared,
                )
            declared.replace_all_uses_with(derivative)
            declared.erase()
        derivative.name, derivative.linkage = new_name, "external"
        self._existing.add(derivative)


def _parameter_index(function: Function, word: str, passings: list[Passing]) -> int:
    known = {str(each.index): each for each in function.arguments}
    known |= {each.name: each for each in function.arguments if each.name}
    argument = known.get(word.strip().removeprefix("%"))
    if argument is None:
        listed = ", ".join(each.name or str(each.index) for each in function.arguments) or "none"
        raise report.error(
            f"'{function.name}' has no parameter '{shorten(word)}'; it has {shorten(listed)}",
            function,
        )
    if passings[argument.index] is Passing.CONST:
        raise report.error(
            f"parameter '{word}' of '{function.name}' has type '{argument.type}', "
            "which has no derivative",
            function,
        )
    return argument.index


def _owners(value: GlobalValue) -> list[GlobalValue]:
    """The functions and variables that mention a global."""
    found: list[GlobalValue] = []
    pending = value.users
    for user in pending:
        if isinstance(user, Instruction):
            if user.parent is not None and user.block.parent is not None:
                found.append(user.block.parent)
        elif isinstance(user, GlobalValue):
            found.append(user)
        else:
            pending += user.users
    return found
