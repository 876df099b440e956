"""The far end of `pyopt.report`: hands what the running pass reports to the observers."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.diagnostics import Diagnostic
from pyopt.ir import Function
from pyopt.pipeline.observer import Observer, Remark, hooks_of


class Listener:
    """The runner sets `pass_name` and `function` before each run of a pass."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        self._observers = observers
        self._counters = hooks_of(observers, "statistic")
        self._listening: dict[tuple[str, str], list[Observer]] = {}
        self.pass_name = ""
        self.function: Function | None = None
        # What the passes want written, should the run succeed.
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
        for hook in self._counters:
            hook(self.pass_name, what, amount)

    def output(self, text: str) -> None:
        for observer in self._observers:
            observer.output(text)

    def file(self, path: str, data: bytes) -> None:
        self.files[path] = data


def _placed(diagnostic: Diagnostic, function: Function | None) -> Diagnostic:
    """A message with no place, as about an erased instruction, is given its function's."""
    if diagnostic.location is None and function is not None:
        return diagnostic._replace(location=function.location)
    return diagnostic
