"""The flags that log each run of a pass: `-opt-bisect-limit` and `-debug-pass-manager`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.cli.output.rendering import paint, printable
from pyopt.cli.output.reporter import Reporter
from pyopt.ir import Function
from pyopt.pipeline.observer import Observer, Unit, unit_name
from pyopt.pipeline.steps import Step

if TYPE_CHECKING:
    from pyopt.llvm.run_log import PassRun


class Bisection(Observer):
    """Numbers each pair of pass and function, and lets only the first `limit` run."""

    def __init__(self, reporter: Reporter, limit: int) -> None:
        self._reporter, self._limit, self._count = reporter, limit, 0

    def allows(self, step: Step, unit: Unit) -> bool:
        if step.name in ("verify", "dot-cfg") or step.name.startswith("print<"):
            return True
        return self._number(step.name, unit_name(unit))

    def runs_left(self) -> int:
        return -1 if self._limit < 0 else max(self._limit - self._count, 0)

    def llvm_ran(self, run: PassRun) -> None:
        if run.is_numbered:
            self._number(run.name, run.unit)

    def _number(self, pass_name: str, unit: str) -> bool:
        """Log the next run. Returns whether it is within the limit."""
        self._count += 1
        runs = self._limit < 0 or self._count <= self._limit
        verb = "running" if runs else "NOT running"
        _log(self._reporter, f"BISECT: {verb} pass ({self._count}) {pass_name} on {unit}", runs)
        return runs


class PassLog(Observer):
    """Logs each run of a pass, and if verbose also those of pyopt's that changed something."""

    def __init__(self, reporter: Reporter, is_verbose: bool) -> None:
        self._reporter, self._is_verbose = reporter, is_verbose

    def skipped(self, step: Step, unit: Unit) -> None:
        _log(self._reporter, f"Skipping pass: {step.name} on {unit_name(unit)}", False)

    def before(self, step: Step, unit: Unit) -> None:
        line = f"Running pass: {step.name} on {unit_name(unit)}"
        if isinstance(unit, Function):
            size = sum(len(block.instructions) for block in unit.blocks)
            line += " (1 instruction)" if size == 1 else f" ({size} instructions)"
        _log(self._reporter, line, True)

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        if self._is_verbose and changed:
            _log(self._reporter, f"Changed by pass: {step.name} on {unit_name(unit)}", True)

    def llvm_ran(self, run: PassRun) -> None:
        verb = "Running" if run.has_run else "Skipping"
        _log(self._reporter, f"{verb} pass: {run.name} on {run.unit}", run.has_run)


def _log(reporter: Reporter, line: str, runs: bool) -> None:
    reporter.write(paint([(printable(line), "green" if runs else "red")], reporter.colour) + "\n")
