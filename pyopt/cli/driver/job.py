"""The work on one file: read it, hand its modules to `module_runs.py`, and write the result."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from pyopt.cli.driver.files import STDIN_NAME, read_input
from pyopt.cli.driver.module_runs import ModuleRuns
from pyopt.cli.flags import Settings
from pyopt.cli.output.reporter import Reporter, uses_colour
from pyopt.diagnostics import Location, PyoptError
from pyopt.llvm.bitcode import decode_input, is_bitcode
from pyopt.llvm.nesting import LLVMStep
from pyopt.pipeline.files import write_files
from pyopt.pipeline.steps import OwnStep, steps_of
from pyopt.pipeline.syntax import parse_pipeline
from pyopt.text.files import MAX_FILE_SIZE, Encoding

if TYPE_CHECKING:
    from pyopt.cli.observers.measurements import Measurements


class Outcome:
    """What came of one input file."""

    def __init__(
        self, failed: bool, diff: bytes, written: list[str], measurements: Measurements | None
    ) -> None:
        self.failed, self.measurements = failed, measurements
        # Under -diff, what is to go to stdout.
        self.diff = diff
        # The paths of the files that passes asked for, if those were written.
        self.written = written


class Job:
    """What the command line asks for, ready to be done to any number of files."""

    def __init__(self, settings: Settings, colour: bool) -> None:
        self.settings, self.colour = settings, colour
        # Plugins that defined no pass and no derivative, which is likely a mistake.
        self.idle_plugins: list[str] = []
        if settings.python_plugins:
            from pyopt.pipeline.plugins import run_file

            self.idle_plugins = [path for path in settings.python_plugins if not run_file(path)]
        self.pipeline = parse_pipeline(settings.pipeline, settings.llvm_options)
        steps = list(steps_of(self.pipeline))
        self.own_steps = [step for step in steps if isinstance(step, OwnStep)]
        self.llvm_steps = [step for step in steps if isinstance(step, LLVMStep)]

    @cached_property
    def pass_names(self) -> set[str]:
        """The names of the steps, and of the passes that LLVM's compound steps stand for."""
        names = {step.name for step in steps_of(self.pipeline)}
        if self.llvm_steps:
            from pyopt.llvm.toolchain import Toolchain

            toolchain = Toolchain(self.settings.llvm_options)
            names |= {part.name for step in self.llvm_steps for part in toolchain.expand(step)}
        return names

    def process(self, path: str, write: Callable[[str], object]) -> Outcome:
        """Do the job to one file, and give its messages to `write`."""
        return _FileRun(self, path, Reporter(self.settings, write, self.colour)).run()


class _FileRun:
    """The job, as it is done to one file."""

    def __init__(self, job: Job, path: str, reporter: Reporter) -> None:
        self.settings = job.settings
        self.job, self.path, self.reporter = job, path, reporter
        self.name = job.settings.input_name or (STDIN_NAME if path == "-" else path)
        self.modules = ModuleRuns(job.pipeline, self.name, reporter)
        self.diff = b""

    def run(self) -> Outcome:
        self._guarded(self._process)
        # The report and the file of remarks are written after a failure too, when they help most.
        if self.modules.has_run and self.reporter.failed and self.modules.recorders:
            self._guarded(lambda: write_files(self.modules.take_records()))
        written = [] if self.reporter.failed or self.settings.diff else list(self.modules.files)
        return Outcome(self.reporter.failed, self.diff, written, self.modules.measurements)

    def _guarded(self, work: Callable[[], str | None]) -> str | None:
        """The result of some work, or None after reporting the exception that it raised."""
        try:
            return work()
        except BrokenPipeError:
            raise
        except Exception as error:
            self.reporter.exception(error, self.name)
            return None

    def _process(self) -> None:
        settings = self.settings
        data = read_input(self.path, MAX_FILE_SIZE)
        if settings.edits_files and is_bitcode(data):
            raise PyoptError("bitcode cannot be edited in place; use -o", Location(self.name, 1, 1))
        source, encoding = decode_input(data, self.name, settings.llvm_options)
        if settings.split_input_file is None:
            text = self._module_text(source, 1)
        else:
            text = self._joined_text(source, settings.split_input_file)
        migrates = any(step.name == "undef-to-poison" for step in self.job.own_steps)
        if settings.in_place and migrates and text and text != source and not self.reporter.failed:
            from pyopt.cli.driver.stale_checks import stale_check_warning

            if warning := stale_check_warning(text, self.name):
                self.reporter.diagnostic(warning)
        if not self.reporter.failed:
            self._write(data, source, text, encoding)
        elif text and settings.output in (None, "-") and not settings.edits_files:
            # Under -split-input-file, the parts that went well are still printed.
            write_files({"-": Encoding().encode(text)})
        self.modules.end_phase("printing and writing")

    def _joined_text(self, source: str, marker: str) -> str | None:
        from pyopt.cli.driver.pieces import split

        reporter, preserves, texts = self.reporter, self.settings.preserves_text, []
        for piece in split(source, self.name, marker.strip(), reporter.diagnostic):
            failed_before, reporter.failed = reporter.failed, False
            text = self._module_text(piece.text, piece.first_line)
            reporter.failed |= failed_before
            if text is None:
                text = piece.text if self.settings.edits_files else ""
            texts += [text, piece.marker if preserves or not piece.marker else f"{marker}\n"]
            gc.collect(0)
        return "".join(texts) if self.settings.writes_ir else None

    def _module_text(self, source: str, first_line: int) -> str | None:
        """One module after the pipeline; None after an error, or if no IR is wanted."""
        reporter, expectations = self.reporter, None
        if self.settings.verify_diagnostics:
            from pyopt.cli.output.expectations import Expectations

            expectations = reporter.expectations = Expectations(source, self.name, first_line)
        text = self._guarded(lambda: self.modules.transform(source, first_line))
        reporter.expectations = None
        for problem in expectations.problems() if expectations else ():
            reporter.diagnostic(problem)
        return None if reporter.failed else text

    def _write(self, data: bytes, source: str, text: str | None, encoding: Encoding) -> None:
        settings = self.settings
        new_encoding = encoding if self.settings.preserves_text else Encoding()
        if settings.diff:
            if text is not None:
                from pyopt.cli.output.file_diff import file_diff

                old = _byte_order_mark(encoding) + source
                new = _byte_order_mark(new_encoding) + text
                self.diff = file_diff(self.name, old, new, uses_colour(sys.stdout))
            write_files(self.modules.take_records())
            return
        target = self.path if settings.in_place else settings.output or "-"
        for path in self.modules.files:
            _check_is_not_ir(path, (self.path, target))
        files = self.modules.take_records() | self.modules.files
        if text is not None:
            result = self.modules.bitcode if settings.emit_bitcode else new_encoding.encode(text)
            if not settings.in_place or result != data:
                files[target] = result
        write_files(files, as_read={self.path: data} if settings.in_place else {})


def _check_is_not_ir(path: str, taken: tuple[str, ...]) -> None:
    is_device = os.path.exists(path) and not os.path.isfile(path)
    others = (os.path.realpath(each) for each in taken if each != "-")
    if not is_device and os.path.realpath(path) in others:
        raise PyoptError("a pass would write this file, which holds the IR", Location(path))


def _byte_order_mark(encoding: Encoding) -> str:
    return "\ufeff" if encoding.mark else ""
