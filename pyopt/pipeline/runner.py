"""Runs a pipeline. A pass only transforms; skipping, verifying and watching are done here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NoReturn

from pyopt.diagnostics import Location, PyoptError
from pyopt.ir import Function, Module
from pyopt.pass_api import report
from pyopt.pipeline.blame import Blame, InvalidIR, blame_alone
from pyopt.pipeline.call_locations import CallLocator
from pyopt.pipeline.listener import Listener
from pyopt.pipeline.observer import Observer, Unit
from pyopt.pipeline.optnone import OptnoneWatch, is_optnone
from pyopt.pipeline.syntax import Pipeline, Step


class Runner:
    """Runs a pipeline on a valid module.

    With `verify`, the result is verified, and so is each edit by a pass that is not built in.
    With `verify_each`, so is each edit by any pass.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        observers: Sequence[Observer] = (),
        *,
        verify: bool = True,
        verify_each: bool = False,
    ) -> None:
        self._pipeline, self._observers = pipeline, observers
        self._verify, self._verify_each = verify, verify_each
        self._listener = Listener(observers)
        self._allows, self._before = _hooks(observers, "allows"), _hooks(observers, "before")
        self._timing, self._after = _hooks(observers, "timing"), _hooks(observers, "after")[::-1]

    @property
    def files(self) -> dict[str, bytes]:
        """What the passes want written, should the run succeed."""
        return self._listener.files

    def run(self, unit: Unit) -> None:
        """Run the pipeline on a module, or a pipeline of function passes on one function."""
        if isinstance(unit, Function):
            _require_function_passes(self._pipeline)
        module = self._module = unit if isinstance(unit, Module) else unit.module
        self._blame, self._calls = Blame(), CallLocator(module)
        optnone = OptnoneWatch(module)
        for observer in self._observers:
            observer.start(module)
        token = report.listener.set(self._listener)
        try:
            for stage in self._pipeline:
                self._run_stage(stage, unit)
                optnone.after_stage(
                    has_optimization=any(step.definition.is_optimization for step in stage),
                    is_module_pass=stage[0].definition.level == "module",
                )
        finally:
            report.listener.reset(token)
        if self._verify:
            self._blame.check(module)
        if warning := optnone.warning(module):
            self._listener.warning(warning)
        for observer in self._observers:
            observer.finish(module)

    def _run_stage(self, stage: list[Step], unit: Unit) -> None:
        module = self._module
        steps = [(step, self._is_checked(step)) for step in stage]
        has_checks = any(is_checked for _, is_checked in steps)
        if has_checks or (self._verify and stage[0].name == "verify"):
            self._blame.check(module)
        if stage[0].definition.level == "module":
            self._run_step(*steps[0], module)
            return
        for function in [unit] if isinstance(unit, Function) else module.functions:
            for step, is_checked in steps:
                if not function.is_declaration and not function.is_erased:
                    self._run_step(step, is_checked, function)
        # A function pass may have edited other functions than its own.
        if self._blame.has_wide_edits:
            self._calls.update(module)
            if has_checks:
                self._blame.check(module)

    def _is_checked(self, step: Step) -> bool:
        """Whether the IR is verified just before and just after this step."""
        return self._verify_each or (self._verify and not step.definition.is_built_in)

    def _run_step(self, step: Step, is_checked: bool, unit: Unit) -> None:
        if not self._may_run(step, unit):
            for observer in self._observers:
                observer.skipped(step, unit)
            return
        if is_checked:
            self._calls.update(unit)
            self._blame.check(unit)
        for hook in self._before:
            hook(step, unit)
        module = self._module
        revision, own_revision, start = module.revision, unit.revision, perf_counter()
        self._call_pass(step, unit)
        seconds, edits = perf_counter() - start, module.revision - revision
        for hook in self._timing:
            hook(step, seconds)
        if edits:
            self._account_for_edits(step, is_checked, unit, edits != unit.revision - own_revision)
        for hook in self._after:
            hook(step, unit, bool(edits))

    def _may_run(self, step: Step, unit: Unit) -> bool:
        # Every observer is asked, since one may count the questions.
        if self._allows and False in [ask(step, unit) for ask in self._allows]:
            return False
        if isinstance(unit, Function) and step.definition.is_optimization:
            return not is_optnone(unit)
        return True

    def _call_pass(self, step: Step, unit: Unit) -> None:
        listener, revision = self._listener, self._module.revision
        listener.pass_name = step.definition.name
        listener.function = unit if isinstance(unit, Function) else None
        try:
            result = step.definition.run(unit, **step.options)
            if result is not None:
                _take_result(step, unit, result)
            if self._module.revision != revision:
                self._calls.update(unit)
        except BrokenPipeError:
            raise
        except (Exception, SystemExit) as error:
            if self._verify and self._module.revision == revision:
                # What an earlier pass left may be the cause.
                self._blame.check(unit)
            _fail(step, unit, error)

    def _account_for_edits(self, step: Step, is_checked: bool, unit: Unit, is_wide: bool) -> None:
        """Verify what a step has edited, or note whom to blame when it is verified later."""
        try:
            if isinstance(unit, Module):
                self._blame.record(step.name, None)
                if is_checked:
                    self._blame.check(unit)
            elif is_checked:
                blame_alone(step.name, unit)
            else:
                self._blame.record(step.name, unit)
        except InvalidIR:
            for observer in self._observers:
                observer.broke(step, unit)
            raise
        if is_wide:
            self._blame.record(step.name, None)


def _hooks(observers: Sequence[Observer], name: str) -> list[Callable[..., Any]]:
    """The overridden methods of this name. The rest would cost a call for each function."""
    unused = getattr(Observer, name)
    return [getattr(each, name) for each in observers if getattr(type(each), name) is not unused]


def _require_function_passes(pipeline: Pipeline) -> None:
    for first, *_ in pipeline:
        if first.definition.level == "module" and first.name != "verify":
            raise PyoptError(f"'{first.name}' works on a whole module, not on one function")


def _take_result(step: Step, unit: Unit, result: object) -> None:
    """A module that a module pass returns replaces the contents of the one that it was given."""
    if result is unit or not isinstance(result, Module | Function):
        return
    if isinstance(unit, Module) and isinstance(result, Module):
        from pyopt.text.reread import reread

        reread(unit, str(unit), str(result), f"{unit.name} after {step.name}")
    elif isinstance(result, Module) or not _is_in_module_of(result, unit):
        kind = type(result).__name__.lower()
        raise PyoptError(
            f"pass '{step.name}' returned a {kind}, which would be lost;"
            " only a module pass can return a module to replace its own"
        )


def _is_in_module_of(function: Function, unit: Unit) -> bool:
    module = unit if isinstance(unit, Module) else unit.module
    return function.is_erased or function.module is module


def _fail(step: Step, unit: Unit, error: BaseException) -> NoReturn:
    location = unit.location if isinstance(unit, Function) else Location(unit.name)
    if isinstance(error, PyoptError):
        error.diagnostic = error.diagnostic._replace(location=error.diagnostic.location or location)
        raise error
    from pyopt.pipeline.crashes import crash

    where = f" on function '{unit.name}'" if isinstance(unit, Function) else ""
    raise crash(f"pass '{step.name}' failed{where}", error, location) from error
