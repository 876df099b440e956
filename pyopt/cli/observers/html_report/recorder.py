"""The observer that collects what the page shows."""

from __future__ import annotations

import json
from importlib.resources import files

from pyopt.cli.flags import split_names
from pyopt.cli.observers.html_report.graphs import Graphs
from pyopt.cli.observers.html_report.history import History
from pyopt.cli.observers.measurements import Measurements
from pyopt.cli.output.reporter import Reporter
from pyopt.diagnostics import Diagnostic
from pyopt.ir import Function, Module
from pyopt.pipeline.observer import Observer, Remark, Unit
from pyopt.pipeline.steps import Step

_GLOBALS = "(globals and declarations)"


class Recorder(Observer):
    """Keeps each version of each function, with the messages that are about it."""

    reads_ir = True

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._filter = set(split_names(reporter.settings.filter_print_funcs))
        self._line_table: dict[str, int] = {}
        self._graphs = Graphs()
        self._histories: list[History] = []
        self._measurements = Measurements()
        # The messages that are about no one function.
        self._messages: list[dict[str, str]] = []
        # Messages wait here until the run ends, since a new function may have no history yet.
        self._unfiled: list[tuple[Function | None, dict[str, str]]] = []
        self._verdicts_seen = 0
        self._module: Module | None = None
        self._name = ""
        self._current: dict[Function, History] = {}
        self._running: tuple[Step, Unit] | None = None
        self._revisions = 0, 0
        # Function passes that have edited something outside their function. Those edits are looked
        # for only now and then, since a search after each run would be quadratic.
        self._wide_editors: dict[str, None] = {}

    def start(self, module: Module) -> None:
        self._close()
        self._module, self._current = module, {}
        self._globals = History(_GLOBALS, self._line_table, self._graphs)
        self._histories.append(self._globals)
        self._record_all(module, "")

    def before(self, step: Step, unit: Unit) -> None:
        assert self._module is not None
        if self._wide_editors and isinstance(unit, Function):
            self._record(unit, " or ".join(self._wide_editors))
        elif self._wide_editors:
            self._record_all(self._module, " or ".join(self._wide_editors))
        self._running, self._revisions = (step, unit), (self._module.revision, unit.revision)

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        assert self._module is not None
        self._running = None
        if changed and isinstance(unit, Function):
            self._record(unit, step.text)
            if self._module.revision - self._revisions[0] != unit.revision - self._revisions[1]:
                self._wide_editors[step.text] = None
        elif changed:
            self._record_all(self._module, step.text)

    def reloaded(self, module: Module, reason: str) -> None:
        self._record_all(module, reason)

    def wants_any_remarks(self) -> bool:
        return True

    def remark(self, remark: Remark) -> None:
        self._add(remark.function, _message(remark.kind, remark.pass_name, remark.diagnostic))

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        step, unit = self._running or (None, None)
        function = unit if isinstance(unit, Function) else None
        self._add(function, _message(diagnostic.severity, step.name if step else "", diagnostic))

    def statistic(self, pass_name: str, what: str, amount: int) -> None:
        self._measurements.statistic(pass_name, what, amount)

    def timing(self, pass_name: str, seconds: float, runs: int = 1) -> None:
        self._measurements.timing(pass_name, seconds, runs)

    def page(self) -> bytes:
        self._close()
        errors = [_message("error", "", error) for error in self._reporter.errors]
        data = {
            "file": self._name,
            "pipeline": self._reporter.settings.pipeline,
            "lines": list(self._line_table),
            "functions": [
                {
                    "name": each.names[-1],
                    "isGlobals": each.revision < 0,
                    "versions": each.versions,
                    "messages": each.messages,
                }
                for each in self._histories
                if each.versions
            ],
            "graphs": self._graphs.layouts(self._graphs_shown()),
            "messages": [*errors, *self._messages],
            "tables": [self._measurements.time_tables()[0], self._measurements.statistics_table()],
        }
        # Without a `<`, nothing in the data can end its script element.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        page = _asset("page.html").replace("/* STYLE */", _asset("page.css"))
        page = page.replace("/* SCRIPT */", _asset("graph.js") + _asset("page.js"))
        return page.replace("/* DATA */", text).encode()

    def _graphs_shown(self) -> set[int]:
        """The graphs of the functions that some pass has made or changed."""
        changed = (each for each in self._histories if any(v["pass"] for v in each.versions))
        numbers = (version.get("graph") for each in changed for version in each.versions)
        return {number for number in numbers if number is not None}

    def _add(self, function: Function | None, message: dict[str, str]) -> None:
        if function is None or not self._filter or function.name in self._filter:
            self._unfiled.append((function, message))

    def _record(self, function: Function, pass_name: str) -> None:
        history = self._current.get(function)
        if history is None:
            if function.is_declaration or (self._filter and function.name not in self._filter):
                return
            history = History(function.name, self._line_table, self._graphs)
            self._current[function] = history
            self._histories.append(history)
        if history.revision != function.revision or function.is_erased:
            history.record_function(function, pass_name)

    def _record_all(self, module: Module, pass_name: str) -> None:
        self._wide_editors = {}
        for function in [*self._current, *module.functions]:
            self._record(function, pass_name)
        if not self._filter:
            others = (g for g in module.globals if not isinstance(g, Function) or g.is_declaration)
            self._globals.record("\n".join(map(str, others)), pass_name)

    def _close(self) -> None:
        """Catch up with the module that was last run, even if a pass failed on it."""
        module, self._module = self._module, None
        if module is None:
            return
        self._name = module.name
        if self._running is not None:
            self._wide_editors = {f"{self._running[0].text} (failed)": None}
            self._running = None
        try:
            if self._wide_editors:
                self._record_all(module, " or ".join(self._wide_editors))
        except Exception:
            # What a failed pass leaves may not even print.
            if not self._reporter.failed:
                raise
        self._file_messages()

    def _file_messages(self) -> None:
        for function, message in self._unfiled:
            history = self._current.get(function) if function else None
            (history.messages if history else self._messages).append(message)
        self._unfiled = []
        by_name = {name: history for history in self._current.values() for name in history.names}
        for status, name, pass_name, text in self._reporter.verdicts[self._verdicts_seen :]:
            messages = by_name[name].messages if name in by_name else self._messages
            messages.append({"kind": status, "pass": pass_name, "text": text})
        self._verdicts_seen = len(self._reporter.verdicts)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _message(kind: str, pass_name: str, diagnostic: Diagnostic) -> dict[str, str]:
    parts = (diagnostic, *diagnostic.notes)
    lines = (
        f"{each.location}: {each.message}" if each.location else each.message for each in parts
    )
    return {"kind": kind, "pass": pass_name, "text": "\n".join(lines)}
