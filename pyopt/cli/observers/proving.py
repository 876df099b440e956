"""`-prove`, `-prove-pair` and `-prove-against`: a line for each verdict, progress, and counts."""

from __future__ import annotations

import multiprocessing
import os
from collections import Counter
from time import monotonic

from pyopt.cli.driver.files import read_input
from pyopt.cli.flags import Settings, split_names
from pyopt.cli.output.rendering import paint, printable
from pyopt.cli.output.reporter import Reporter
from pyopt.diagnostics import Diagnostic, Location, PyoptError, did_you_mean
from pyopt.ir import Function, Module
from pyopt.llvm.bitcode import decode_input
from pyopt.pipeline.observer import Observer
from pyopt.pipeline.proving import Prover, Result
from pyopt.pipeline.steps import Pipeline, steps_of
from pyopt.prove.snapshot import Snapshot
from pyopt.prove.verdict import Verdict
from pyopt.prove.workers import Workers
from pyopt.text.files import MAX_FILE_SIZE, read_text
from pyopt.text.reread import reread
from pyopt.verify import verify_module

_STYLES = {"proved": "bold green", "refuted": "bold red", "unknown": "bold yellow"}
_SECONDS_BETWEEN_PROGRESS = 5.0


def proving_observer(settings: Settings, reporter: Reporter, pipeline: Pipeline) -> Observer:
    _require_z3("-prove")
    known = [step.name for step in steps_of(pipeline)]
    passes = split_names(settings.prove_passes)
    for name in passes:
        if name not in known:
            message = f"-prove-passes: the pipeline has no pass '{name}'{did_you_mean(name, known)}"
            raise PyoptError(message)
    return _ReportingProver(settings, reporter, passes)


def prove_against(module: Module, path: str, reporter: Reporter) -> None:
    """Check each function of the module against the one of the same name in another file."""
    _require_z3("-prove-against")
    settings = reporter.settings
    text, _ = decode_input(read_input(path, MAX_FILE_SIZE), path, settings.llvm_options)
    earlier = read_text(text, path)
    prover = _ReportingProver(settings, reporter, [], relation="against")
    prover.start(earlier)
    verify_module(module)
    # The two sides must share their globals, so the earlier module is given the later contents.
    reread(earlier, str(earlier), str(module), module.name)
    prover.compare_all(path)
    prover.finish(earlier)


def prove_pair(module: Module, settings: Settings, reporter: Reporter) -> None:
    names = [name.strip().removeprefix("@") for name in (settings.prove_pair or "").split(",")]
    if len(names) != 2 or not all(names):
        raise PyoptError("-prove-pair needs the names of two functions, as in -prove-pair=src,tgt")
    _require_z3("-prove-pair")
    from pyopt.prove.check import check_refinement

    verify_module(module)
    source, target = (_definition(module, name) for name in names)
    subject = f"@{target.name} against @{source.name} (-prove-pair)"
    timeout = settings.prove_timeout
    Workers(1, timeout).submit(
        lambda: check_refinement(module, Snapshot(source), Snapshot(target), timeout),
        lambda verdict: _show(reporter, verdict, subject, target.name, "prove-pair"),
    )


def _definition(module: Module, name: str) -> Function:
    function = module.get_function(name)
    if function is None or function.is_declaration:
        defined = [each.name for each in module.functions if not each.is_declaration]
        message = f"-prove-pair: no function '@{name}' is defined{did_you_mean(name, defined, '@')}"
        raise PyoptError(message, function.location if function else Location(module.name, 1, 1))
    return function


def _require_z3(flag: str) -> None:
    try:
        import z3  # noqa: F401
    except ImportError:
        advice = Diagnostic(
            "note", "run pip install '.[prove]' in pyopt's folder, or pip install z3-solver"
        )
        raise PyoptError(f"{flag} needs z3, from the 'prove' extra", None, [advice]) from None


def _show(
    reporter: Reporter, verdict: Verdict, subject: str, function: str, pass_name: str
) -> None:
    status, detail = verdict
    text = printable(f"{subject}: {detail}" if detail else subject)
    reporter.write(paint([(f"{status}:", _STYLES[status]), (f" {text}\n", "")], reporter.colour))
    reporter.verdicts.append((status, function, pass_name, text))
    reporter.failed |= status == "refuted" or (status == "unknown" and reporter.settings.Werror)


class _ReportingProver(Prover):
    """`relation` is the word between a function and the name of the pass or file."""

    def __init__(
        self, settings: Settings, reporter: Reporter, passes: list[str], relation: str = "after"
    ) -> None:
        functions = [name.removeprefix("@") for name in split_names(settings.prove_functions)]
        # The workers that share out several files have taken the cores already.
        is_worker = multiprocessing.parent_process() is not None
        jobs = 1 if is_worker else settings.jobs or os.cpu_count() or 1
        super().__init__(
            settings.prove_timeout,
            self._count,
            self._show_progress,
            jobs=jobs,
            passes=passes,
            functions=functions,
        )
        self._reporter, self._relation = reporter, relation
        self._missing = dict.fromkeys(functions)
        self._counts: Counter[str] = Counter()
        self._places: dict[Function, int] = {}
        self._last_progress = monotonic()

    def start(self, module: Module) -> None:
        super().start(module)
        defined = (function for function in module.functions if not function.is_declaration)
        self._places = {function: place for place, function in enumerate(defined, 1)}
        for function in self._places:
            self._missing.pop(function.name, None)

    def finish(self, module: Module) -> None:
        super().finish(module)
        defined = [function.name for function in self._places]
        for name in (each for each in self._missing if module.get_function(each) is None):
            advice = did_you_mean(name, defined, "@")
            message = f"-prove-functions: no function '@{name}' is defined{advice}"
            self._reporter.diagnostic(Diagnostic("warning", message, Location(module.name)))
        if self._counts.total() != 1:
            self._reporter.write(f"prover: {self._tally()}\n")

    def _count(self, result: Result) -> None:
        verdict, function, pass_name = result
        self._counts[verdict.status] += 1
        name = (function.name or str(self._places.get(function, ""))) if function else ""
        subject = f"@{name}" if function else "the module"
        _show(self._reporter, verdict, f"{subject} {self._relation} {pass_name}", name, pass_name)

    def _show_progress(self, function: Function) -> None:
        now = monotonic()
        if now - self._last_progress >= _SECONDS_BETWEEN_PROGRESS and function in self._places:
            self._last_progress = now
            place = f"function {self._places[function]} of {len(self._places)}"
            self._reporter.write(f"prover: at {place}; so far {self._tally()}\n")

    def _tally(self) -> str:
        return ", ".join(f"{self._counts[status]} {status}" for status in _STYLES)
