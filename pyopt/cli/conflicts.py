"""Errors for flags that contradict each other, and warnings for those that seem mistaken."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pyopt.cli.driver.job import Job
from pyopt.cli.flags import Settings, split_names
from pyopt.diagnostics import Diagnostic, Location, PyoptError, did_you_mean, shorten
from pyopt.pass_api.names import ALIASES


def check_flags(settings: Settings) -> None:
    if settings.edits_files and settings.output is not None:
        raise PyoptError(f"{'-diff' if settings.diff else '-i'} and -o cannot be used together")
    if settings.diff and not settings.writes_ir:
        flag = settings.comparing_flag or "-prove-pair"
        raise PyoptError(f"-diff needs IR to compare, so not -disable-output or {flag}")
    if settings.in_place and (not settings.inputs or "-" in settings.inputs):
        raise PyoptError("-i needs files or folders; it cannot rewrite stdin")
    if len(settings.levels) > 1 or (settings.levels and settings.passes):
        raise PyoptError("give one -O level or -passes; to combine: -passes='default<O2>,...'")
    if settings.emit_bitcode:
        _check_bitcode_output(settings)
    if not settings.prove_timeout > 0:
        raise PyoptError("-prove-timeout needs a number of seconds above 0")
    if settings.jobs < 0:
        raise PyoptError("-j needs a number of jobs, or 0 for one a core")
    if settings.split_input_file is not None and not settings.split_input_file.strip():
        raise PyoptError("-split-input-file needs a marker that is not blank")
    paths = {"-o": settings.output, "-prove-against": settings.prove_against}
    for flag, path in (paths | _record_files(settings)).items():
        if path == "":
            raise PyoptError(f"{flag} needs a file name")
    for pattern in filter(None, (*settings.remark_patterns.values(), settings.pass_remarks_filter)):
        from pyopt.cli.remark_patterns import compile_pattern

        compile_pattern(pattern)


def _check_bitcode_output(settings: Settings) -> None:
    flags_for_text = {
        "-S": settings.S,
        "-i": settings.in_place,
        "-diff": settings.diff,
        "-preserve-text": settings.preserve_text,
        "-split-input-file": settings.split_input_file is not None,
    }
    for flag, is_given in flags_for_text.items():
        if is_given:
            raise PyoptError(f"{flag} works on text, so not with -emit-bitcode")
    if settings.writes_ir and _is_terminal(settings.output or "-"):
        raise PyoptError("bitcode is not written to a terminal; give -o FILE, or use a pipe")


def _is_terminal(path: str) -> bool:
    if path == "-":
        return os.isatty(1)
    from pathlib import Path

    if not Path(path).is_char_device():
        return False
    try:
        with open(path, "ab") as device:
            return device.isatty()
    except OSError:
        return False


def check_text_is_kept(job: Job) -> None:
    """LLVM drops comments and layout, so its work cannot be spliced into the user's text."""
    settings = job.settings
    if not settings.preserves_text or not settings.writes_ir:
        return
    editors = [flag.partition("=")[0] for flag in settings.llvm_options.input_flags]
    editors += [f"'{step.name}'" for step in job.llvm_steps if not step.is_read_only]
    if editors:
        raise PyoptError(
            f"{editors[0]} runs in LLVM, which would drop the comments that -i, -diff and"
            " -preserve-text keep; add -reprint to accept that"
        )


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
        # In `-report in.ll`, the flag has taken what was meant as the input for its value.
        if path.endswith((".ll", ".ir", ".bc")):
            raise PyoptError(f"{flag} would overwrite IR; write {flag}=FILE", Location(path))
        if os.path.realpath(path) in map(os.path.realpath, taken):
            raise PyoptError(f"{flag} needs a file of its own", Location(path))
        taken.append(path)


def likely_mistakes(job: Job) -> Iterator[Diagnostic]:
    settings = job.settings
    if not settings.writes_ir and (settings.output or settings.in_place):
        flag = "-i" if settings.in_place else "-o"
        reason = "-disable-output" if settings.disable_output else settings.comparing_flag
        yield Diagnostic("warning", f"{flag} is ignored because of {reason}")
    if settings.writes_ir and not settings.emit_bitcode and (settings.output or "").endswith(".bc"):
        message = "this file gets text, despite its name; for bitcode, add -emit-bitcode"
        yield Diagnostic("warning", message, Location(settings.output or ""))
    options = settings.llvm_options
    if not job.llvm_steps and not options.input_flags:
        if options.flags:
            yield Diagnostic("warning", "-Xopt is ignored, since no pass in the pipeline is LLVM's")
        for path in options.libraries:
            message = "this library is not loaded, since no pass in the pipeline is LLVM's"
            yield Diagnostic("warning", message, Location(path))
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
