"""`-verify-diagnostics`: comments such as `; expected-error @+1 {{text}}` say what must be said."""

from __future__ import annotations

import re

from pyopt.cli.driver.pieces import lines_of
from pyopt.diagnostics import Diagnostic, Location

_START = re.compile(r"expected-(error|warning|remark|note)(-re)?(?=\s*(?:@|\{\{))")
_REST = re.compile(r"\s*(?:@([+-]\d{1,9}|above|below|unknown))?\s*\{\{(.*)\}\}\s*")
# A line up to the `;` that starts its comment. A test of errors may leave a string unclosed.
_COMMENT = re.compile(r'(?>(?:[^";]++|"[^"]*+"|")*);')
# Stands for the line of a diagnostic that is not at any line of this file.
_ELSEWHERE = 0


class _Expectation:
    """One `expected-...` comment. `text` is what it says, and `pattern` what that matches."""

    def __init__(self, severity: str, text: str, pattern: re.Pattern[str], place: Location) -> None:
        self.severity, self.text, self.pattern, self.place = severity, text, pattern, place
        self.is_met = False


class Expectations:
    """What one module's comments expect, and how its diagnostics have differed from that."""

    def __init__(self, text: str, name: str, first_line: int) -> None:
        self._name = name
        self._all: list[_Expectation] = []
        self._by_line: dict[int, list[_Expectation]] = {}
        self._problems: list[Diagnostic] = []
        self._read(lines_of(text), first_line)
        self.has_remarks = any(each.severity == "remark" for each in self._all)

    def take(self, diagnostic: Diagnostic) -> None:
        self._match(diagnostic)
        for note in diagnostic.notes:
            # Advice and a plugin's frames have no line here, so need not be expected.
            self._match(note, is_optional=self._line_of(note) == _ELSEWHERE)

    def problems(self) -> list[Diagnostic]:
        missing = [
            Diagnostic("error", f'expected {e.severity} "{e.text}" was not produced', e.place)
            for e in self._all
            if not e.is_met
        ]
        return [*self._problems, *missing]

    def _line_of(self, diagnostic: Diagnostic) -> int:
        place = diagnostic.location
        return place.line if place is not None and place.file == self._name else _ELSEWHERE

    def _match(self, diagnostic: Diagnostic, is_optional: bool = False) -> None:
        severity, message, place, _ = diagnostic
        fitting = [
            each
            for each in self._by_line.get(self._line_of(diagnostic), ())
            if each.severity == severity and each.pattern.search(message)
        ]
        if fitting:
            unmet = [each for each in fitting if not each.is_met]
            (unmet or fitting)[0].is_met = True
        elif not is_optional:
            self._problems.append(Diagnostic("error", f"unexpected {severity}: {message}", place))

    def _read(self, lines: list[str], first_line: int) -> None:
        # `@above` and `@below` mean the nearest line that holds more than an expectation.
        above, waiting = first_line - 1, list[_Expectation]()
        for number, line in enumerate(lines, first_line):
            start = _start_of_expectation(line)
            is_a_target = start is None or not line.lstrip().startswith(";")
            if is_a_target and waiting:
                self._by_line.setdefault(number, []).extend(waiting)
                waiting = []
            if start is not None:
                place = Location(self._name, number, start.start() + 1, line.rstrip("\r\n"))
                if parsed := self._parse(start, place):
                    expectation, where = parsed
                    self._all.append(expectation)
                    if where == "below":
                        waiting.append(expectation)
                    else:
                        target = _target_line(where, number, above)
                        self._by_line.setdefault(target, []).append(expectation)
            if is_a_target:
                above = number

    def _parse(self, start: re.Match[str], place: Location) -> tuple[_Expectation, str] | None:
        rest = _REST.fullmatch(start.string, start.end())
        if rest is None:
            problem = "write an expectation as 'expected-error @+1 {{text}}', at the end of a line"
        else:
            # With `-re`, every second part is a regular expression.
            parts = re.split(r"\{\{(.*?\}*)\}\}", rest[2]) if start[2] else [rest[2]]
            source = "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(parts))
            try:
                return _Expectation(start[1], rest[2], re.compile(source), place), rest[1] or ""
            except re.error as error:
                problem = f"bad regular expression: {error.msg}"
        self._problems.append(Diagnostic("error", problem, place))
        return None


def _start_of_expectation(line: str) -> re.Match[str] | None:
    comment = _COMMENT.match(line) if "expected-" in line else None
    return _START.search(line, comment.end()) if comment else None


def _target_line(where: str, own_line: int, line_above: int) -> int:
    """The line that `@WHERE` means; `where` is empty if the comment has no `@`."""
    if where == "unknown":
        return _ELSEWHERE
    if where == "above":
        return line_above
    return own_line + int(where or 0)
