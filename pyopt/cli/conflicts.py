"""Command lines that can be read but make no sense, or probably not the sense that was meant."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pyopt.cli.driver.job import Job
from pyopt.cli.flags import Settings, split_names
from pyopt.cli.remark_patterns import compile_pattern
from pyopt.diagnostics import Diagnostic, Location, PyoptError, did_you_mean, shorten
from pyopt.pass_api.names import ALIASES


def check_flags(settings: Settings) -> None:
    if settings.edits_files and settings.output is not None:
        raise PyoptError(f"{'-diff' if settings.diff else '-i'} and -o cannot be used together")
    if settings.diff and not settings.writes_ir:
        raise PyoptError("-diff needs IR to compare, so not -disable-output or -prove-pair")
    if settings.in_place and (not settings.inputs or "-" in settings.inputs):
        raise PyoptError("-i needs files or folders; it cannot rewrite stdin")
    if len(settings.levels) > 1 or (settings.levels and settings.passes):
        raise PyoptError("give one of -O1, -O2 and -passes; to combine: -passes='default<O2>,...'")
    if not settings.prove_timeout > 0:
        raise PyoptError("-prove-timeout needs a number of seconds above 0")
    if settings.jobs < 0:
        raise PyoptError("-j needs a number of jobs, or 0 for one a core")
    if settings.split_input_file is not None and not settings.split_input_file.strip():
        raise PyoptError("-split-input-file needs a marker that is not blank")
    for flag, path in {"-o": settings.output, **_record_files(settings)}.items():
        if path == "":
            raise PyoptError(f"{flag} needs a file name")
    for pattern in filter(None, (*settings.remark_patterns.values(), settings.pass_remarks_filter)):
        compile_pattern(pattern)


def check_paths(settings: Settings, paths: list[str]) -> None:
    takes_many = settings.edits_files or not settings.writes_ir
    if not takes_many and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise PyoptError("several files or a folder need -i, -diff or -disable-output")
    taken = [path for path in paths[:1] if path != "-"]
    if settings.writes_ir and not settings.in_place:
        taken.append(settings.output or "-")
    for flag, path in _record_files(settings).items():
        if len(paths) > 1:
            raise PyoptError(f"{flag} takes one input file at a time")
        # As when `-report in.ll` takes the input for its value.
        if path.endswith((".ll", ".ir", ".bc")):
            raise PyoptError(f"{flag} would overwrite IR; write {flag}=FILE", Location(path))
        if os.path.realpath(path) in map(os.path.realpath, taken):
            raise PyoptError(f"{flag} needs a file of its own", Location(path))
        taken.append(path)


def likely_mistakes(job: Job) -> Iterator[Diagnostic]:
    settings = job.settings
    if not settings.writes_ir and (settings.output or settings.in_place):
        flag = "-i" if settings.in_place else "-o"
        reason = "-disable-output" if settings.disable_output else "-prove-pair"
        yield Diagnostic("warning", f"{flag} is ignored because of {reason}")
    for path in job.idle_plugins:
        message = "this plugin defines no pass; see pyopt.function_pass"
        yield Diagnostic("warning", message, Location(path))
    for name in split_names((*settings.print_before, *settings.print_after)):
        if ALIASES.get(name, name) not in job.pass_names:
            hint = did_you_mean(name, job.pass_names)
            yield Diagnostic("warning", f"'{shorten(name)}' is not in the pipeline{hint}")


def _record_files(settings: Settings) -> dict[str, str]:
    given = {"-report": settings.report, "-pass-remarks-output": settings.pass_remarks_output}
    return {flag: path for flag, path in given.items() if path is not None}
