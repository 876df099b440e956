"""Turns the last words of an engine that failed into an error for the user."""

from __future__ import annotations

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.diagnostics import Diagnostic, Location, PyoptError, shorten
from pyopt.ir import Module
from pyopt.llvm.engine import Engine
from pyopt.llvm.locating import locate_line, locate_quoted
from pyopt.llvm.nesting import LLVMStep

_SYNTAX_ERROR = re.compile(r"^.*?<\w+>:(\d+):\d+: error: (.*)\n?(.*)", re.MULTILINE)
_REJECTED_INPUT = re.compile(r'input module is broken|Running pass "verify" on')
_RUNNING = re.compile(r'^\d+\.\s+Running pass "(.+)" on (\w+) "(.*)"', re.MULTILINE)
# The stack dump, the request for a bug report, and the line that sums up the verifier's findings.
_NOISE = re.compile(
    r"PLEASE submit|Stack dump|\d+\.\t| *#?\d+ +\S*\s*0x[0-9a-f]{8}|.*input module is broken"
    r"|BISECT: |(?:Running|Skipping) pass|LLVM ERROR: Broken module found"
)
# A quoted instruction, global or metadata node, as against the rule that it breaks.
_QUOTE = re.compile(r"\s|[!@%$]|ptr |label |in function ")
_PROGRAM_NAME = re.compile(r"^(?:\S*opt[-\w.]*: (?:-: )?|LLVM ERROR: )(?:error: )?")
_MOST_NOTES = 6


class Failure(NamedTuple):
    """An engine that did not succeed, and what it wrote to stderr."""

    engine: Engine
    status: int
    messages: str

    @property
    def is_syntax_error(self) -> bool:
        return _SYNTAX_ERROR.search(self.messages) is not None

    @property
    def lines(self) -> list[str]:
        """The messages that say what went wrong."""
        lines = (line for line in self.messages.splitlines() if line.strip())
        return [_PROGRAM_NAME.sub("", line) for line in lines if not _NOISE.match(line)]

    def error(self, steps: Sequence[LLVMStep], module: Module, text: str) -> PyoptError:
        """The error for a run of these steps on a module that was sent as `text`."""
        whole_file = Location(module.name)
        if syntax := _SYNTAX_ERROR.search(self.messages):
            place = locate_line(module, text, int(syntax[1]))
            message = f"{self.engine} cannot read the module: {syntax[2]}"
            return PyoptError(message, place or whole_file, [] if place else _notes([syntax[3]]))
        lines = self.lines
        if lines and _REJECTED_INPUT.search(self.messages):
            return rejection("LLVM's verifier rejects the module", lines, module, text)
        culprit, function = self._culprit(steps)
        value = module.get_function(function)
        message = f"{self.engine} {self._ending(has_reason=bool(lines))}{culprit}"
        if lines:
            message += f": {shorten(lines[0], 400)}"
        return PyoptError(message, value.location if value else whole_file, _notes(lines[1:]))

    def _ending(self, has_reason: bool) -> str:
        if self.status < 0 and -self.status in list(signal.Signals):
            return f"died of {signal.Signals(-self.status).name}"
        return "failed" if has_reason else f"failed with status {self.status}"

    def _culprit(self, steps: Sequence[LLVMStep]) -> tuple[str, str]:
        """Words that name the pass which was running, and its function if LLVM has told."""
        if running := _RUNNING.findall(self.messages):
            name, kind, unit = running[-1]
            if kind == "function":
                return f" in pass '{name.partition('<')[0]}' on function '{unit}'", unit
            return f" in pass '{shorten(name)}'", ""
        names = dict.fromkeys(f"'{shorten(step.name)}'" for step in steps)
        return (f" in pass {' or '.join(names)}" if names else ""), ""


def rejection(what: str, lines: list[str], module: Module, text: str) -> PyoptError:
    """The first finding of LLVM's verifier: one line for the rule, then the values at fault."""
    quoted = []
    for line in lines[1:]:
        if not _QUOTE.match(line):
            break
        quoted.append(line)
    place = locate_quoted(module, text, quoted) or Location(module.name)
    return PyoptError(f"{what}: {shorten(lines[0], 400)}", place, _notes(quoted))


def _notes(lines: Sequence[str]) -> list[Diagnostic]:
    return [Diagnostic("note", shorten(line.strip(), 400)) for line in lines[:_MOST_NOTES]]
