"""Runs a pipeline. A pass only transforms; skipping, verifying and watching are done here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NoReturn

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.ir import Function, Module
from pyopt.pass_api import report
from pyopt.pipeline.blame import Blame, blame_alone
from pyopt.pipeline.observer import Observer, Remark, Unit
from pyopt.pipeline.syntax import Pipeline, Step


class _Listener:
    """Hands on what the running pass reports."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        self._observers = observers
        self._listening: dict[tuple[str, str], list[Observer]] = {}
        self.pass_name = ""
        self.function: Function | None = None
        self.files: dict[str, bytes] = {}

    def _remark_listeners(self, kind: str) -> list[Observer]:
        key = self.pass_name, kind
        if key not in self._listening:
            self._listening[key] = [each for each in self._observers if each.wants_remarks(*key)]
        return self._listening[key]

    def wants_remarks(self, kind: str) -> bool:
        return bool(self._remark_listeners(kind))

    def remark(self, diagnostic: Diagnostic, kind: str, about: Function | None) -> None:
        about = about or self.function
        remark = Remark(_placed(diagnostic, about), kind, self.pass_name, about)
        for observer in self._remark_listeners(kind):
            observer.remark(remark)

    def warning(self, diagnostic: Diagnostic) -> None:
        for observer in self._observers:
            observer.diagnostic(_placed(diagnostic, self.function))

    def statistic(self, what: str, amount: int) -> None:
        for observer in self._observers:
            observer.statistic(self.pass_name, what, amount)

    def output(self, text: str) -> None:
        for observer in self._observers:
            observer.output(text)

    def file(self, path: str, data: bytes) -> None:
        self.files[path] = data


class Runner:
    """Runs a pipeline on a valid module.

    With `verify`, the result is verified, and so is each edit by a pass that is not built in.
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
        self._listener = _Listener(observers)
        self._allows, self._before = _hooks(observers, "allows"), _hooks(observers, "before")
        self._timing, self._after = _hooks(observers, "timing"), _hooks(observers, "after")[::-1]

    @property
    def files(self) -> dict[str, bytes]:
        """What the passes want written, should the run succeed."""
        return self._listener.files

    def run(self, module: Module) -> None:
        self._module, self._blame = module, Blame()
        for observer in self._observers:
            observer.start(module)
        token = report.listener.set(self._listener)
        try:
            for stage in self._pipeline:
                self._run_stage(stage)
        finally:
            report.listener.reset(token)
        if self._verify:
            self._blame.check(module)
        self._mention_optnone(module)
        for observer in self._observers:
            observer.finish(module)

    def _run_stage(self, stage: list[Step]) -> None:
        module = self._module
        steps = [(step, self._is_checked(step)) for step in stage]
        has_checks = any(is_checked for _, is_checked in steps)
        if has_checks or (self._verify and stage[0].name == "verify"):
            self._blame.check(module)
        if stage[0].definition.level == "module":
            self._run_step(*steps[0], module, None)
            return
        for function in module.functions:
            for step, is_checked in steps:
                if not function.is_declaration and not function.is_erased:
                    self._run_step(step, is_checked, function, function)
        if has_checks and self._blame.has_wide_edits:
            self._blame.check(module)

    def _is_checked(self, step: Step) -> bool:
        return self._verify_each or (self._verify and not step.definition.is_built_in)

    def _run_step(self, step: Step, checked: bool, unit: Unit, function: Function | None) -> None:
        definition, module, listener = step.definition, self._module, self._listener
        is_allowed = not self._allows or all([ask(step, unit) for ask in self._allows])  # noqa: C419
        if not is_allowed or (function and definition.is_optimization and _is_optnone(function)):
            for observer in self._observers:
                observer.skipped(step, unit)
            return
        if checked:
            self._blame.check(unit)
        for hook in self._before:
            hook(step, unit)
        listener.pass_name, listener.function = definition.name, function
        revision, own_revision, start = module.revision, unit.revision, perf_counter()
        try:
            definition.run(unit, **step.options)
        except BrokenPipeError:
            raise
        except (Exception, SystemExit) as error:
            if self._verify and module.revision == revision:
                # What an earlier pass left may be the cause.
                self._blame.check(unit)
            _fail(step, unit, error)
        seconds, edits = perf_counter() - start, module.revision - revision
        for hook in self._timing:
            hook(step, seconds)
        if edits:
            if checked and function:
                blame_alone(definition.name, function)
            else:
                self._blame.record(definition.name, function)
            if edits != unit.revision - own_revision:
                self._blame.record(definition.name, None)
            if checked and not function:
                self._blame.check(module)
        for hook in self._after:
            hook(step, unit, bool(edits))

    def _mention_optnone(self, module: Module) -> None:
        steps = [step for stage in self._pipeline for step in stage]
        if not any(step.definition.is_optimization for step in steps):
            return
        defined = [function for function in module.functions if not function.is_declaration]
        if defined and all(map(_is_optnone, defined)):
            message = "every function is 'optnone', so the optimizations skipped them all"
            advice = Diagnostic("note", "at -O0, give clang '-Xclang -disable-O0-optnone'")
            for observer in self._observers:
                observer.diagnostic(Diagnostic("warning", message, defined[0].location, (advice,)))


def _hooks(observers: Sequence[Observer], name: str) -> list[Callable[..., Any]]:
    """The overridden methods of this name. The rest would cost a call for each function."""
    unused = getattr(Observer, name)
    return [getattr(each, name) for each in observers if getattr(type(each), name) is not unused]


def _fail(step: Step, unit: Unit, error: BaseException) -> NoReturn:
    location = unit.location if isinstance(unit, Function) else Location(unit.name)
    if isinstance(error, PyoptError):
        error.diagnostic = error.diagnostic._replace(location=error.diagnostic.location or location)
        raise error
    from pyopt.pipeline.crashes import crash

    where = f" on function '{unit.name}'" if isinstance(unit, Function) else ""
    raise crash(f"pass '{step.name}' failed{where}", error, location) from error


def _placed(diagnostic: Diagnostic, function: Function | None) -> Diagnostic:
    """A message with no place, as about an erased instruction, is given its function's."""
    if diagnostic.location is None and function is not None:
        return diagnostic._replace(location=function.location)
    return diagnostic


def _is_optnone(function: Function) -> bool:
    return "optnone" in function.attributes
