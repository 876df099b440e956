"""What the `pyopt` command does with its arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from pyopt.cli.conflicts import check_flags, check_paths, check_text_is_kept, likely_mistakes
from pyopt.cli.driver.files import expand_folders
from pyopt.cli.driver.job import Job, Outcome
from pyopt.cli.flags import Settings, parse_arguments
from pyopt.cli.output.reporter import Reporter, stderr_reporter
from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.pipeline.files import write_files
from pyopt.pipeline.steps import spell_pipeline


def execute(arguments: list[str]) -> int:
    """Returns the exit status."""
    try:
        settings = parse_arguments(arguments)
    except PyoptError as error:
        stderr_reporter(Settings()).exception(error)
        return 1
    return 0 if carry_out(settings) else 1


def carry_out(settings: Settings) -> bool:
    """Do what the settings ask, and report any error. Returns whether all went well."""
    reporter = stderr_reporter(settings)
    try:
        answer = _information(settings, reporter)
        if answer is None:
            _process(settings, reporter)
        else:
            write_files({"-": answer.encode("utf-8", "surrogateescape")})
    except BrokenPipeError:
        raise
    except Exception as error:
        reporter.exception(error)
    return not reporter.failed


def _information(settings: Settings, reporter: Reporter) -> str | None:
    """The answer to a flag that only asks for information, if there is one."""
    if settings.help:
        from pyopt.cli.help import usage

        return usage()
    if settings.version:
        from pyopt.cli.help import version

        return version(settings.llvm_options)
    check_flags(settings)
    if settings.print_passes:
        from pyopt.cli.help import pass_list
        from pyopt.pipeline.plugins import load_file, load_installed

        for path in settings.python_plugins:
            load_file(path)
        for problem in load_installed():
            reporter.diagnostic(problem)
        return pass_list(settings.llvm_options)
    if settings.print_pipeline_passes:
        return spell_pipeline(Job(settings, reporter.colour).pipeline) + "\n"
    return None


def _process(settings: Settings, reporter: Reporter) -> None:
    job = Job(settings, reporter.colour)
    check_text_is_kept(job)
    for warning in likely_mistakes(job):
        reporter.diagnostic(warning)
    if reporter.failed:
        return
    paths = list(settings.inputs or ["-"])
    if settings.edits_files or not settings.writes_ir:
        paths, problems = expand_folders(paths)
        for problem in problems:
            reporter.exception(problem)
    check_paths(settings, paths)
    if settings.in_place or job.llvm_steps:
        from pyopt.cli.termination import unwind_on_termination

        unwind_on_termination()
    if len(paths) > 1:
        from pyopt.cli.driver.batch import process_all

        _conclude(process_all(job, paths), len(paths), reporter)
    elif paths:
        _conclude([job.process(paths[0], reporter.write)], 1, reporter)
    else:
        reporter.diagnostic(Diagnostic("warning", "found no .ll or .ir file"))


def _conclude(outcomes: Iterable[Outcome], count: int, reporter: Reporter) -> None:
    settings, failures, total = reporter.settings, 0, None
    writers = Counter[str]()
    for outcome in outcomes:
        writers.update(outcome.written)
        if outcome.failed:
            failures += 1
        reporter.failed |= outcome.failed or bool(outcome.diff)
        if outcome.diff:
            write_files({"-": outcome.diff})
        if total is None:
            total = outcome.measurements
        elif outcome.measurements is not None:
            total.add(outcome.measurements)
    for path, inputs in writers.items():
        if inputs > 1:
            message = f"this file was written for {inputs} inputs, and holds only one of them"
            reporter.diagnostic(Diagnostic("warning", message, Location(path)))
    if total is not None:
        from pyopt.cli.observers.measurements import draw

        tables = [total.statistics_table()] if settings.stats else []
        if settings.time_passes:
            tables += total.time_tables()
        for table in tables:
            reporter.write(draw(table, reporter.colour))
    if failures and count > 1:
        reporter.write(f"pyopt: {failures} of {count} files failed\n")
