"""The flags that log each run of a pass: `-opt-bisect-limit` and `-debug-pass-manager`."""

from __future__ import annotations

from pyopt.cli.output.rendering import paint, printable
from pyopt.cli.output.reporter import Reporter
from pyopt.ir import Function
from pyopt.pipeline.observer import Observer, Unit, unit_name
from pyopt.pipeline.syntax import Step


class Bisection(Observer):
    """Numbers each pair of pass and function, and lets only the first `limit` run."""

    def __init__(self, reporter: Reporter, limit: int) -> None:
        self._reporter, self._limit, self._count = reporter, limit, 0

    def allows(self, step: Step, unit: Unit) -> bool:
        if step.name in ("verify", "dot-cfg") or step.name.startswith("print<"):
            return True
        self._count += 1
        runs = self._limit < 0 or self._count <= self._limit
        verb = "running" if runs else "NOT running"
        line = f"BISECT: {verb} pass ({self._count}) {step.name} on {unit_name(unit)}"
        _log(self._reporter, line, runs)
        return runs


class PassLog(Observer):
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter

    def skipped(self, step: Step, unit: Unit) -> None:
        _log(self._reporter, f"Skipping pass: {step.name} on {unit_name(unit)}", False)

    def before(self, step: Step, unit: Unit) -> None:
        line = f"Running pass: {step.name} on {unit_name(unit)}"
        if isinstance(unit, Function):
            size = sum(len(block.instructions) for block in unit.blocks)
            line += f" ({size} instruction{'s' * (size != 1)})"
        _log(self._reporter, line, True)


def _log(reporter: Reporter, line: str, runs: bool) -> None:
    reporter.write(paint([(printable(line), "green" if runs else "red")], reporter.colour) + "\n")
