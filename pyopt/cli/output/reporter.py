"""Everything that a run has to say to the user goes through a reporter."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from pyopt.cli.flags import Settings
from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.pipeline.observer import Observer

if TYPE_CHECKING:
    from pyopt.cli.output.expectations import Expectations


class Reporter(Observer):
    """Sends diagnostics and printed results to the user, and notes whether any was an error."""

    def __init__(self, settings: Settings, write: Callable[[str], object], colour: bool) -> None:
        self.settings, self.write, self.colour = settings, write, colour
        self.failed = False
        self.errors: list[Diagnostic] = []
        # The prover's results, for the HTML report: (status, function name, pass name, text).
        self.verdicts: list[tuple[str, str, str, str]] = []
        # Under -verify-diagnostics, these take the diagnostics in the user's place.
        self.expectations: Expectations | None = None

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        if self.expectations is not None:
            self.expectations.take(diagnostic)
            return
        if diagnostic.severity == "warning" and self.settings.Werror:
            message = f"{diagnostic.message} [-Werror]"
            diagnostic = diagnostic._replace(severity="error", message=message)
        if diagnostic.severity == "error":
            self.errors.append(diagnostic)
            self.failed = True
        from pyopt.cli.output.rendering import render

        self.write(render(diagnostic, self.colour))

    def wants_any_remarks(self) -> bool:
        is_expected = self.expectations is not None and self.expectations.has_remarks
        return is_expected or bool(self.settings.remark_patterns)

    def wants_remarks(self, pass_name: str, kind: str) -> bool:
        patterns = self.settings.remark_patterns
        if not patterns:
            return self.wants_any_remarks()
        from pyopt.cli.remark_patterns import compile_pattern

        return kind in patterns and compile_pattern(patterns[kind]).search(pass_name) is not None

    def output(self, text: str) -> None:
        from pyopt.cli.output.rendering import highlight

        self.write(highlight(text if text.endswith("\n") else text + "\n", self.colour))

    def exception(self, error: Exception, file: str | None = None) -> None:
        """Report any exception as an error. Only `-traceback` shows pyopt's own frames."""
        fault: BaseException | None = error
        place = Location(file) if file else None
        if isinstance(error, PyoptError):
            diagnostic, fault = error.diagnostic, error.__cause__
        elif isinstance(error, MemoryError):
            diagnostic, fault = Diagnostic("error", "out of memory", place), None
        else:
            message = f"internal error: {type(error).__name__}: {error}"
            diagnostic = Diagnostic("error", message, place)
        if fault is not None and not self.settings.traceback and not diagnostic.notes:
            diagnostic = diagnostic._replace(notes=(Diagnostic("note", "-traceback shows where"),))
        self.diagnostic(diagnostic)
        if fault is not None and self.settings.traceback:
            import traceback

            self.write("".join(traceback.format_exception(fault)))


def uses_colour(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream is not None and stream.isatty()


def stderr_reporter(settings: Settings) -> Reporter:
    return Reporter(settings, sys.stderr.write, uses_colour(sys.stderr))
