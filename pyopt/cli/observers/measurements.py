"""`-time-passes` and `-stats`: figures added up over all files, and their tables."""

from __future__ import annotations

import io
from collections import Counter, defaultdict
from time import perf_counter

from pyopt.cli.output.rendering import printable
from pyopt.pipeline.observer import Observer

# A title, the headings and the rows.
Table = tuple[str, list[str], list[list[str]]]
_TEXT_HEADINGS = ("Pass", "Phase", "Statistic")


class Measurements(Observer):
    """Seconds and runs by pass, seconds by phase, and what the passes counted."""

    def __init__(self) -> None:
        self.passes: dict[str, float] = defaultdict(float)
        self.phases: dict[str, float] = defaultdict(float)
        self.runs: Counter[str] = Counter()
        self.counts: Counter[tuple[str, str]] = Counter()
        self._phase_start = perf_counter()

    def timing(self, pass_name: str, seconds: float, runs: int = 1) -> None:
        self.passes[pass_name] += seconds
        self.runs[pass_name] += runs
        self.phases["passes"] += seconds
        self._phase_start += seconds

    def statistic(self, pass_name: str, what: str, amount: int) -> None:
        self.counts[pass_name, what] += amount

    def end_phase(self, name: str) -> None:
        """Charge `name` with the time since the last phase ended, less that spent in passes."""
        now = perf_counter()
        self.phases[name] += now - self._phase_start
        self._phase_start = now

    def add(self, other: Measurements) -> None:
        for mine, theirs in ((self.passes, other.passes), (self.phases, other.phases)):
            for name, seconds in theirs.items():
                mine[name] += seconds
        self.runs.update(other.runs)
        self.counts.update(other.counts)

    def time_tables(self) -> list[Table]:
        slowest = sorted(self.passes, key=self.passes.__getitem__, reverse=True)
        passes = _time_rows({name: self.passes[name] for name in slowest})
        run_counts = [*(self.runs[name] for name in slowest), self.runs.total()]
        for row, runs in zip(passes, run_counts, strict=True):
            row.insert(2, str(runs))
        return [
            ("Pass execution timing report", ["Seconds", "Share", "Runs", "Pass"], passes),
            ("Phase timing report", ["Seconds", "Share", "Phase"], _time_rows(self.phases)),
        ]

    def statistics_table(self) -> Table:
        rows = [[str(count), name, what] for (name, what), count in sorted(self.counts.items())]
        return "Statistics collected", ["Count", "Pass", "Statistic"], rows


def _time_rows(seconds: dict[str, float]) -> list[list[str]]:
    total = sum(seconds.values())
    named = [*seconds.items(), ("Total", total)]
    return [[f"{each:.4f}", f"{each / (total or 1):.1%}", name] for name, each in named]


def draw(table: Table, colour: bool) -> str:
    title, headings, rows = table
    rows = [[printable(cell) for cell in row] for row in rows]
    if colour:
        return _draw_for_terminal(title, headings, rows)
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [f"=== {title} ==="]
    for row in (headings, *rows):
        cells = (
            cell.ljust(width) if heading in _TEXT_HEADINGS else cell.rjust(width)
            for cell, heading, width in zip(row, headings, widths, strict=True)
        )
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines) + "\n\n"


def _draw_for_terminal(title: str, headings: list[str], rows: list[list[str]]) -> str:
    from rich import box, console, table, text

    drawn = table.Table(title=title, title_style="bold", box=box.ROUNDED, min_width=len(title))
    for heading in headings:
        if heading in _TEXT_HEADINGS:
            drawn.add_column(heading, justify="left", style="cyan")
        else:
            drawn.add_column(heading, justify="right")
    for row in rows:
        drawn.add_row(*map(text.Text, row))
    page = io.StringIO()
    console.Console(file=page, force_terminal=True).print(drawn)
    return page.getvalue()
