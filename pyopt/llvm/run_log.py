"""Reads what `opt` says of a run: which passes ran on what, and how long they took."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from pyopt.llvm.catalog import letters_of

_NUMBERED = re.compile(r"BISECT: (NOT )?running pass \(\d+\) (.+?) on (.*)")
_LOGGED = re.compile(r"(Running|Skipping) pass: (.+?) on (.*?)(?: \(\d+ \w+\))?")
_OPTNONE = " due to optnone attribute"
# The last of a row's times is by the wall clock.
_TIME_ROW = re.compile(r"^.* (\d+\.\d+) \( *[\d.]+%\) +(?:\d+ +)*(\S.*?)(?: #\d+)?$", re.MULTILINE)
# LLVM 15 has the analyses in the same table as the passes.
_ANALYSIS = re.compile(r"Analysis|AAManager|AA$")
# These are the program's own doing, not the pipeline's.
_HOUSEKEEPING = ("VerifierPass", "PrintModulePass", "Total")


class PassRun(NamedTuple):
    """One run of one of LLVM's passes, on the module or on a function, loop or call-graph cycle."""

    name: str
    unit: str
    # False for a pass that LLVM requires, which bisection neither counts nor skips.
    is_numbered: bool
    is_beyond_limit: bool = False
    is_optnone: bool = False

    @property
    def has_run(self) -> bool:
        return not self.is_beyond_limit and not self.is_optnone


class RunLog:
    """The runs that `-opt-bisect-limit` and `-debug-pass-manager` have logged.

    The first flag gives the name of each pass that may be skipped. The second follows it with the
    C++ class, by which the times are listed, and logs the required passes too:

        BISECT: running pass (4) gvn on f
        Running pass: GVNPass on f (12 instructions)
    """

    def __init__(self, name_of_class: Callable[[str], str]) -> None:
        self.runs: list[PassRun] = []
        self._name_of_class = name_of_class
        # The name of each pass that has run, by its class and by its letters.
        self._names: dict[str, str] = {}
        # Whether the last run has its number, and the line that gives its class may follow.
        self._is_open = False

    def take_from(self, lines: list[str]) -> list[str]:
        """Read the lines of the log among these, and return the others."""
        others = []
        for line in lines:
            if numbered := _NUMBERED.fullmatch(line):
                name = self._name_of_class(numbered[2])
                self.runs.append(PassRun(name, numbered[3], True, bool(numbered[1])))
                self._names[letters_of(name)] = name
                self._is_open = True
            elif logged := _LOGGED.fullmatch(line):
                self._add_logged(logged[1] == "Skipping", logged[2], logged[3])
            elif not line.endswith(_OPTNONE):
                others.append(line)
        return others

    def _add_logged(self, is_skipped: bool, class_name: str, unit: str) -> None:
        is_open, self._is_open = self._is_open, False
        if is_open and (is_skipped or not self.runs[-1].is_beyond_limit):
            run = self.runs[-1]
            self._names[class_name] = run.name
            self.runs[-1] = run._replace(is_optnone=is_skipped and not run.is_beyond_limit)
        elif not is_skipped and class_name not in _HOUSEKEEPING:
            self.runs.append(PassRun(self._name(class_name), unit, False))

    def _name(self, class_name: str) -> str:
        known = self._names.get(class_name) or self._names.get(letters_of(class_name))
        return known or self._name_of_class(class_name)

    def seconds_by_pass(self, report: str) -> dict[str, float]:
        """The times in the output of `-time-passes`, under the names that the runs have."""
        table = report.partition("Pass execution timing report")[2].partition("  Total\n")[0]
        # LLVM 15 numbers the rows of one pass, and llvmlite lists each row twice.
        rows = {row[0].rpartition("%)")[2]: row for row in _TIME_ROW.finditer(table + "  Total")}
        seconds: dict[str, float] = defaultdict(float)
        for row in rows.values():
            if row[2] not in _HOUSEKEEPING and not _ANALYSIS.search(row[2]):
                seconds[self._name(row[2])] += float(row[1])
        return seconds
