"""Runs a pipeline. A pass only transforms; skipping, verifying and watching are done here."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, NoReturn

from pyopt.diagnostics import Location, PyoptError
from pyopt.ir import Function, Module
from pyopt.llvm.nesting import LLVMStep
from pyopt.llvm.options import DEFAULT_OPTIONS, LLVMOptions
from pyopt.pass_api import report
from pyopt.pipeline.blame import Blame, InvalidIR, blame_alone
from pyopt.pipeline.call_locations import CallLocator
from pyopt.pipeline.listener import Listener
from pyopt.pipeline.observer import Observer, Unit, hooks_of
from pyopt.pipeline.optnone import OptnoneWatch, is_optnone
from pyopt.pipeline.steps import OwnStep, Pipeline, is_llvm_stage, is_own_stage, steps_of

if TYPE_CHECKING:
    from pyopt.pipeline.llvm_stages import LLVMRunner


class Runner:
    """Runs a pipeline, once, on a valid module.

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
        llvm_options: LLVMOptions = DEFAULT_OPTIONS,
    ) -> None:
        self._pipeline, self._observers = pipeline, observers
        self._verify, self._verify_each = verify, verify_each
        self._llvm_options = llvm_options
        self._listener = Listener(observers)
        self._allows = hooks_of(observers, "allows")
        self._before = hooks_of(observers, "before")
        self._timing = hooks_of(observers, "timing")
        self._after = hooks_of(observers, "after")[::-1]

    @property
    def files(self) -> dict[str, bytes]:
        """What the passes want written, should the run succeed."""
        return self._listener.files

    def run(self, unit: Unit) -> None:
        """Run the pipeline on a module, or a pipeline of function passes on one function."""
        if isinstance(unit, Function):
            _require_function_passes(self._pipeline)
        module = self._module = unit if isinstance(unit, Module) else unit.module
        self._blame, self._calls = Blame(), CallLocator(unit)
        self._optnone = OptnoneWatch(unit)
        for observer in self._observers:
            observer.start(module)
        token = report.listener.set(self._listener)
        try:
            self._run_stages(unit)
        finally:
            report.listener.reset(token)
        if self._verify:
            self._blame.check(module)
        if warning := self._optnone.warning(module):
            self._listener.warning(warning)
        for observer in self._observers:
            observer.finish(module)

    def _run_stages(self, unit: Unit) -> None:
        opens_with_llvm = bool(self._pipeline) and is_llvm_stage(self._pipeline[0])
        if self._llvm_options.input_flags and not opens_with_llvm:
            # Flags such as -strip-debug need a process of their own.
            self._run_llvm_stage([])
        for stage in self._pipeline:
            if is_llvm_stage(stage):
                self._run_llvm_stage(stage)
            elif is_own_stage(stage):
                self._run_own_stage(stage, unit)
                self._optnone.after_own_stage(stage)

    @cached_property
    def _llvm(self) -> LLVMRunner:
        from pyopt.pipeline.llvm_stages import LLVMRunner

        flags = []
        # A pass with a process of its own is verified at its end, which is far quicker.
        runs_apart = any(observer.reads_ir for observer in self._observers)
        if self._verify_each and not runs_apart:
            flags.append("-verify-each")
        elif not self._verify and not self._verify_each:
            flags.append("-disable-verify")
        return LLVMRunner(self._module, self._llvm_options, self._observers, flags)

    def _run_llvm_stage(self, stage: list[LLVMStep]) -> None:
        if self._verify:
            self._blame.check(self._module)
        self._llvm.looks_for_optnone = self._optnone.is_watching
        self._llvm.run(stage)
        self._optnone.after_llvm_stage(self._llvm.has_skipped_optnone)

    def _run_own_stage(self, stage: list[OwnStep], unit: Unit) -> None:
        module = self._module
        steps = [(step, self._is_checked(step)) for step in stage]
        has_checks = any(is_checked for _, is_checked in steps)
        if has_checks or (self._verify and stage[0].name == "verify"):
            self._blame.check(module)
        if not stage[0].is_local:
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

    def _is_checked(self, step: OwnStep) -> bool:
        """Whether the IR is verified just before and just after this step."""
        return self._verify_each or (self._verify and not step.definition.is_built_in)

    def _run_step(self, step: OwnStep, is_checked: bool, unit: Unit) -> None:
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
            hook(step.name, seconds)
        if edits:
            self._account_for_edits(step, is_checked, unit, edits != unit.revision - own_revision)
        for hook in self._after:
            hook(step, unit, bool(edits))

    def _may_run(self, step: OwnStep, unit: Unit) -> bool:
        # Every observer is asked, since one may count the questions.
        if self._allows and False in [ask(step, unit) for ask in self._allows]:
            return False
        if isinstance(unit, Function) and step.definition.is_optimization:
            return not is_optnone(unit)
        return True

    def _call_pass(self, step: OwnStep, unit: Unit) -> None:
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

    def _account_for_edits(
        self, step: OwnStep, is_checked: bool, unit: Unit, is_wide: bool
    ) -> None:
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


def _require_function_passes(pipeline: Pipeline) -> None:
    for step in steps_of(pipeline):
        if not isinstance(step, OwnStep):
            raise PyoptError(f"'{step.name}' is LLVM's pass, which needs the whole module")
        if not step.is_local and step.name != "verify":
            raise PyoptError(f"'{step.name}' works on a whole module, not on one function")


def _take_result(step: OwnStep, unit: Unit, result: object) -> None:
    """Put a module that a module pass has returned in the place of the one that it was given."""
    if result is unit or not isinstance(result, Module | Function):
        return
    if isinstance(result, Function) and _is_in_module_of(result, unit):
        return
    if isinstance(unit, Function) or isinstance(result, Function):
        raise PyoptError(
            f"pass '{step.name}' returned a {type(result).__name__.lower()}, which would be lost;"
            " only a module pass can return a module to replace its own"
        )
    from pyopt.text.reread import reread

    reread(unit, str(unit), str(result), f"{unit.name} after {step.name}")


def _is_in_module_of(function: Function, unit: Unit) -> bool:
    module = unit if isinstance(unit, Module) else unit.module
    return function.is_erased or function.module is module


def _fail(step: OwnStep, unit: Unit, error: BaseException) -> NoReturn:
    from pyopt.pass_api.places import noted_place

    location = unit.location if isinstance(unit, Function) else Location(unit.name)
    location = noted_place(error) or location
    if isinstance(error, PyoptError):
        error.diagnostic = error.diagnostic._replace(location=error.diagnostic.location or location)
        raise error
    from pyopt.pipeline.crashes import crash

    where = f" on function '{unit.name}'" if isinstance(unit, Function) else ""
    raise crash(f"pass '{step.name}' failed{where}", error, location) from error
