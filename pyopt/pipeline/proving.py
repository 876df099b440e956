"""Checks, after each pass, that every function it changed refines what it was before."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import NamedTuple

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import Function, GlobalValue, Module
from pyopt.pipeline.observer import Observer, Unit
from pyopt.pipeline.steps import Step
from pyopt.prove.changes import ACROSS_FUNCTIONS, ModuleChange, Record
from pyopt.prove.verdict import Verdict
from pyopt.prove.workers import Workers, guarded
from pyopt.verify import verify_module


class Result(NamedTuple):
    """The verdict on what one pass did to one function."""

    verdict: Verdict
    # None if the verdict is on a change outside the bodies of functions.
    function: Function | None
    pass_name: str


class Prover(Observer):
    """Keeps one copy of each function, and renews it whenever a pass has changed the function.

    `announce` hears of each check before it starts, and `report` of its result. Up to `jobs` checks
    run while the passes go on. `passes` and `functions`, unless they are empty, name the only ones
    to check.
    """

    reads_ir = True

    def __init__(
        self,
        timeout: float,
        report: Callable[[Result], None],
        announce: Callable[[Function], None] = lambda function: None,
        *,
        jobs: int = 1,
        passes: Collection[str] = (),
        functions: Collection[str] = (),
    ) -> None:
        self._timeout, self._report, self._announce = timeout, report, announce
        self._passes, self._functions = passes, functions
        self._workers = Workers(jobs, timeout)
        self._module = Module()
        self._records: dict[GlobalValue, Record] = {}
        self._revision = 0
        self._target: tuple[str | None, str | None] = None, None

    def start(self, module: Module) -> None:
        verify_module(module)
        self._module, self._revision = module, module.revision
        self._target = module.data_layout, module.triple
        self._records = {value: Record.of(value) for value in module.globals}

    def reloaded(self, module: Module, reason: str) -> None:
        self.start(module)

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        if not changed:
            return
        # Each edit raises the module's revision, and at most one function's.
        edits = self._module.revision - self._revision
        if isinstance(unit, Function) and self._edits_to(unit) == edits:
            self._compare([unit], step.name, is_alone=True)
            return
        _verify(self._module, step)
        values = self._all_globals()
        if isinstance(unit, Function):
            touched = (each for each in values if each in self._records and self._is_touched(each))
            is_alone = all(each is unit for each in touched)
        else:
            is_alone = step.is_local
        self._compare(values, step.name, is_alone=is_alone)

    def compare_all(self, name: str) -> None:
        """Check each function against what it was, be it changed or not, under this pass name."""
        self._compare(self._all_globals(), name, is_alone=False, skips_unchanged=False)

    def finish(self, module: Module) -> None:
        self._workers.finish()

    def _all_globals(self) -> list[GlobalValue]:
        return list(dict.fromkeys([*self._records, *self._module.globals]))

    def _edits_to(self, function: Function) -> int:
        record = self._records.get(function)
        return function.revision - (record.revision if record else 0)

    def _is_touched(self, value: GlobalValue) -> bool:
        return self._is_altered(value) or (
            isinstance(value, Function) and self._edits_to(value) > 0
        )

    def _is_altered(self, value: GlobalValue) -> bool:
        record = self._records.get(value)
        if record is None:
            return not value.is_declaration
        return value.is_erased or record.interface != Record.interface_of(value)

    def _compare(
        self, values: list[GlobalValue], name: str, *, is_alone: bool, skips_unchanged: bool = True
    ) -> None:
        module = self._module
        functions = [each for each in values if isinstance(each, Function)]
        edited = [each for each in functions if self._edits_to(each) or not skips_unchanged]
        altered = [each for each in values if self._is_altered(each)]
        has_other_edits = module.revision - self._revision > sum(map(self._edits_to, edited))
        # Two files nearly always differ in their names or their metadata.
        has_other_edits &= skips_unchanged
        target, self._target = self._target, (module.data_layout, module.triple)
        self._revision = module.revision

        before = {
            value: self._records.pop(value, None) for value in dict.fromkeys([*edited, *altered])
        }
        self._records.update((value, Record.of(value)) for value in before if not value.is_erased)
        if self._passes and name not in self._passes:
            return
        change = ModuleChange(module, before, self._records, altered, is_alone=is_alone)
        for function in edited:
            if not change.has_bodies(function) or (
                self._functions and function.name not in self._functions
            ):
                continue
            self._announce(function)
            report = functools.partial(self._tell, function, name)
            if target != self._target:
                self._workers.add(
                    Verdict("unknown", "the module's target or data layout changed too"), report
                )
            elif verdict := guarded(
                functools.partial(change.quick_verdict, function, self._timeout)
            ):
                self._workers.add(verdict, report)
            else:
                self._workers.submit(
                    functools.partial(change.verdict, function, self._timeout), report
                )
        unchecked = [each for each in altered if not change.is_covered_by_verdict(each)]
        if (unchecked or has_other_edits) and not self._functions:
            verdict = Verdict("unknown", _why_unchecked(unchecked))
            self._workers.add(verdict, functools.partial(self._tell, None, name))

    def _tell(self, function: Function | None, pass_name: str, verdict: Verdict) -> None:
        self._report(Result(verdict, function, pass_name))


def _why_unchecked(values: list[GlobalValue]) -> str:
    if not values:
        return "metadata or a module's setting changed, which is not modelled"
    more = f" and {len(values) - 1} more" if len(values) > 1 else ""
    return f"'@{shorten(values[0].name)}'{more} changed, and {ACROSS_FUNCTIONS}"


def _verify(module: Module, step: Step) -> None:
    try:
        verify_module(module)
    except PyoptError as error:
        _, message, location, notes = error.diagnostic
        raise PyoptError(
            f"pass '{step.name}' made invalid IR: {message}", location, notes
        ) from None
