"""The observers that the flags ask for. Each is imported only then, to keep start-up short."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.cli.flags import Settings
from pyopt.cli.output.reporter import Reporter
from pyopt.pipeline.observer import Observer


def watchers(settings: Settings, reporter: Reporter) -> list[Observer]:
    """The observers that write to the terminal."""
    found: list[Observer] = []
    if settings.opt_bisect_limit is not None:
        from pyopt.cli.observers.pass_log import Bisection

        found.append(Bisection(reporter, settings.opt_bisect_limit))
    if settings.logs_passes:
        from pyopt.cli.observers.pass_log import PassLog

        found.append(PassLog(reporter, settings.debug_pass_manager == "verbose"))
    if settings.print_changed:
        from pyopt.cli.observers.dumps import ChangeDumps

        found.append(ChangeDumps(reporter))
    prints_all = settings.print_before_all or settings.print_after_all
    if prints_all or settings.print_before or settings.print_after:
        from pyopt.cli.observers.dumps import PassDumps

        found.append(PassDumps(reporter))
    return found


def recorders(
    settings: Settings, reporter: Reporter
) -> dict[str, tuple[Observer, Callable[[], bytes]]]:
    """The observers that fill a file. For each path: the observer, and a function for the data."""
    found: dict[str, tuple[Observer, Callable[[], bytes]]] = {}
    if settings.report is not None:
        from pyopt.cli.observers.html_report.recorder import Recorder

        recorder = Recorder(reporter)
        found[settings.report] = recorder, recorder.page
    if settings.pass_remarks_output is not None:
        from pyopt.cli.observers.remarks_file import RemarksFile

        remarks = RemarksFile(settings.pass_remarks_filter)
        found[settings.pass_remarks_output] = remarks, remarks.data
    return found
