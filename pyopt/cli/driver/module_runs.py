"""From a module's text to its new text: read, verify, run the pipeline, and print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.cli.observers.watching import recorders, watchers
from pyopt.cli.output.reporter import Reporter
from pyopt.diagnostics import Location, PyoptError
from pyopt.ir import Module
from pyopt.llvm.bitcode import to_bitcode
from pyopt.pipeline.blame import InvalidIR
from pyopt.pipeline.observer import Observer
from pyopt.pipeline.runner import Runner
from pyopt.pipeline.steps import OwnStep, Pipeline, steps_of
from pyopt.text.files import read_text, to_text
from pyopt.verify import verify_module

if TYPE_CHECKING:
    from pyopt.cli.observers.measurements import Measurements


class ModuleRuns:
    """Takes the modules of one file through the pipeline, with one set of observers.

    There is one module, or under -split-input-file several. This reads and writes no file itself.
    """

    def __init__(self, pipeline: Pipeline, name: str, reporter: Reporter) -> None:
        settings = self.settings = reporter.settings
        self.pipeline, self.name, self.reporter = pipeline, name, reporter
        self.recorders = recorders(settings, reporter)
        self.observers = watchers(settings, reporter)
        self.observers += [observer for observer, _ in self.recorders.values()]
        self.measurements: Measurements | None = None
        if settings.time_passes or settings.stats:
            from pyopt.cli.observers import measurements

            self.measurements = measurements.Measurements()
            self.observers.append(self.measurements)
        self.has_run = False
        # The files that the passes want written.
        self.files: dict[str, bytes] = {}
        # Under -emit-bitcode, the bitcode of the last module.
        self.bitcode = b""

    def take_records(self) -> dict[str, bytes]:
        """The report and the file of remarks, by path. A second call gives nothing."""
        records, self.recorders = self.recorders, {}
        return {path: data() for path, (_, data) in records.items()}

    def end_phase(self, name: str) -> None:
        if self.measurements is not None:
            self.measurements.end_phase(name)

    def transform(self, source: str, first_line: int) -> str | None:
        """One module after the pipeline; None if no IR is wanted, or an error was reported."""
        settings = self.settings
        module = read_text(source, self.name, first_line)
        self.end_phase("reading")
        if not settings.disable_verify or settings.verify_each or settings.proves_passes:
            for warning in verify_module(module, thorough=settings.verify_each):
                self.reporter.diagnostic(warning)
            self.end_phase("verifying and watching")
        try:
            self._run_passes(module)
        except InvalidIR as error:
            if len(error.suspects) > 1:
                self._name_the_culprit(read_text(source, self.name, first_line))
            raise
        self.end_phase("verifying and watching")
        if self.reporter.failed or not settings.writes_ir:
            return None
        text = self._printed(module, source)
        if settings.emit_bitcode:
            self.bitcode = to_bitcode(module, text, settings.llvm_options)
        return text

    def _printed(self, module: Module, source: str) -> str:
        settings = self.settings
        if settings.preserves_text:
            if not module.revision:
                return source
            self._require_same_source(module, source)
        try:
            text = to_text(module, preserve=settings.preserves_text, reprint=settings.reprint)
        except (AssertionError, AttributeError, LookupError, TypeError) as error:
            if not (plugins := self._plugin_passes()):
                raise
            message = f"pass {plugins} left something in the IR that cannot be printed: {error!r}"
            raise PyoptError(message, Location(self.name)) from error
        self.end_phase("printing and writing")
        return text

    def _require_same_source(self, module: Module, source: str) -> None:
        """A plugin's pass may have returned another module, or have run LLVM's passes itself."""
        if plugins := self._plugin_passes():
            from pyopt.text.reread import was_read_from

            if not was_read_from(module, source):
                message = f"pass {plugins} replaced the whole module, and its comments with it"
                raise PyoptError(f"{message}; add -reprint to accept that", Location(self.name))

    def _plugin_passes(self) -> str:
        """The passes that are not built in, as a message names them."""
        steps = (step for step in steps_of(self.pipeline) if isinstance(step, OwnStep))
        names = {step.name for step in steps if not step.definition.is_built_in}
        return " or ".join(f"'{name}'" for name in sorted(names))

    def _run_passes(self, module: Module) -> None:
        settings, reporter = self.settings, self.reporter
        observers: list[Observer] = [reporter]
        if settings.proves_passes:
            from pyopt.cli.observers.proving import proving_observer

            observers.append(proving_observer(settings, reporter, self.pipeline))
        runner = Runner(
            self.pipeline,
            [*observers, *self.observers],
            verify=not settings.disable_verify,
            # The prover must be given valid IR.
            verify_each=settings.verify_each or settings.proves_passes,
            llvm_options=settings.llvm_options,
        )
        self.has_run = True
        runner.run(module)
        self.files |= runner.files
        if settings.prove_pair is not None:
            from pyopt.cli.observers.proving import prove_pair

            prove_pair(module, settings, reporter)
        if settings.prove_against is not None:
            from pyopt.cli.observers.proving import prove_against

            prove_against(module, settings.prove_against, reporter)

    def _name_the_culprit(self, module: Module) -> None:
        """Built-in passes are verified together, so run them again quietly and verify each."""
        from pyopt.cli.observers.pass_log import Bisection

        limit = self.settings.opt_bisect_limit
        silent = Reporter(self.settings, lambda _: None, False)
        bisection = Bisection(silent, -1 if limit is None else limit)
        options = self.settings.llvm_options
        Runner(self.pipeline, [bisection], verify_each=True, llvm_options=options).run(module)
