"""A test's text, with new CHECK lines in place of the old."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from pyopt.cli.update_checks.patterns import DEFINE, sections
from pyopt.cli.update_checks.run_lines import Run
from pyopt.diagnostics import PyoptError

NOTE = "; NOTE: pyopt-update-checks wrote the assertions in this file."
_DIRECTIVES = r"LABEL|NEXT|SAME|NOT|DAG|EMPTY|COUNT-\d+"

# Checks go before the line with this index; the second number orders those that go to one line.
Place = tuple[int, int]
Checks = tuple[str, ...]


def rewritten(lines: list[str], runs: list[Run], check_globals: bool) -> str:
    """The test with checks for these runs. A note at its top remembers `check_globals`."""
    check_globals |= any(line.startswith(NOTE) and "-check-globals" in line for line in lines[:1])
    prefixes = list(dict.fromkeys(prefix for run in runs for prefix in run.prefixes))
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    kept = list(_without_checks(lines, prefixes))
    if not kept[-1].endswith(("\n", "\r")):
        kept[-1] += newline
    placed = [_placed(run, kept, prefixes, check_globals) for run in runs]
    new: dict[int, list[str]] = defaultdict(list)
    unused = dict.fromkeys(prefixes)
    for place in sorted({place for each in placed for place in each}):
        for prefix, checks in _shared(runs, [each.get(place, ()) for each in placed], prefixes):
            new[place[0]] += (f"; {prefix}{check}" for check in checks)
            unused.pop(prefix, None)
    # LLVM's FileCheck refuses a prefix that has no check at all.
    new[len(kept)] += (f"; {prefix}: {{{{.*}}}}" for prefix in unused)
    text = [f"{NOTE} Flags: -check-globals" if check_globals else NOTE, newline]
    for index, line in enumerate([*kept, ""]):
        text += [*(check + newline for check in new.get(index, ())), line]
    return "".join(text)


def _without_checks(lines: list[str], prefixes: list[str]) -> Iterator[str]:
    directive = (
        rf"(?:{'|'.join(map(re.escape, prefixes))})(?:-(?:{_DIRECTIVES}))?(?:\{{LITERAL\}})?:"
    )
    old = re.compile(rf'((?:[^";]++|"[^"]*+")*);+\s*{directive}[^\r\n]*')
    for line in lines:
        check = old.match(line)
        if check is None and not line.startswith(NOTE):
            yield line
        elif check is not None and check[1].strip():
            yield check[1].rstrip() + line[check.end() :]


def _placed(
    run: Run, lines: list[str], prefixes: list[str], everything: bool
) -> dict[Place, Checks]:
    """Where a run's checks go: above their function, or else above the next one in the test."""
    defined: dict[str | None, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        if header := DEFINE.match(line):
            # Lines put between them would break an `expected-error @+1`.
            while index and re.match(r"\s*;.*expected-\w+", lines[index - 1]):
                index -= 1
            defined[header[2]].append(index)
    found = list(sections(run.output, prefixes))
    if not everything and not run.has_stderr:
        found = [section for section in found if section.function is not None] or found
    placed: dict[Place, Checks] = {}
    waiting: list[Checks] = []
    earliest = 0
    for function, checks in found:
        waiting.append(checks)
        candidates = defined[function]
        if (position := bisect_left(candidates, earliest)) < len(candidates):
            line_index = candidates[position]
            placed |= {(line_index, i): each for i, each in enumerate(waiting, -len(waiting))}
            waiting, earliest = [], line_index + 1
    return placed | {(len(lines), i): each for i, each in enumerate(waiting)}


def _shared(runs: list[Run], wanted: list[Checks], prefixes: list[str]) -> list[tuple[str, Checks]]:
    """For one place, choose prefixes so that each run gets its checks once, sharing most."""
    readers = {p: {i for i, run in enumerate(runs) if p in run.prefixes} for p in prefixes}
    lacking = {index for index, checks in enumerate(wanted) if checks}
    chosen = []
    for prefix in sorted(prefixes, key=lambda each: -len(readers[each])):
        versions = {wanted[index] for index in readers[prefix]}
        if len(versions) == 1 and readers[prefix] <= lacking:
            chosen.append((prefix, versions.pop()))
            lacking -= readers[prefix]
    if lacking:
        message = "this RUN line's output differs from that of another with its prefix"
        advice = "give it a --check-prefix of its own"
        raise PyoptError(f"{message}; {advice}", runs[min(lacking)].location)
    return chosen
