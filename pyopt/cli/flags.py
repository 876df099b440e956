"""The flags, read as `opt` reads them: one dash or two, `=` or a space, and `@file`.

click checks typed values and lays out the help. It is imported only then, since importing it
takes as long as the rest of a small run.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, Literal

from pyopt.diagnostics import Location, PyoptError, did_you_mean, shorten

_MOST_RESPONSE_FILES = 100


class Flag:
    """Sets the attribute of `Settings` that has its first name, with `_` for `-`.

    A "list" may be repeated; any other flag keeps its last value. One with an `implied` value may
    stand alone, and takes another only after `=`.
    """

    def __init__(
        self,
        names: tuple[str, ...],
        help: str,
        kind: Literal["switch", "text", "list", "integer", "number"] = "switch",
        metavar: str = "",
        choices: tuple[str, ...] = (),
        implied: str | None = None,
    ) -> None:
        self.names, self.help, self.kind = names, help, kind
        self.metavar, self.choices, self.implied = metavar, choices, implied


_CHANGE_MODES = ("verbose", "quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet")

# By section of the help.
FLAGS = {
    "Passes": (
        Flag(("passes", "p"), "The passes to run: 'a,function(b),c<x;k=v>'.", "text", "PIPELINE"),
        Flag(("O1",), "Short for -passes='default<O1>'."),
        Flag(("O2",), "Short for -passes='default<O2>'."),
        Flag(("load-pass-plugin",), "Load the passes of a Python file.", "list", "FILE.py"),
        Flag(("print-passes",), "List the passes and their options."),
        Flag(("print-pipeline-passes",), "Show the expanded pipeline, and do not run it."),
    ),
    "Files": (
        Flag(("output", "o"), "Write the result to FILE instead of stdout.", "text", "FILE"),
        Flag(("S",), "Accepted as in opt; the output is always text."),
        Flag(("in-place", "i"), "Rewrite the files, and the .ll and .ir files under the folders."),
        Flag(("diff",), "Show what -i would do, and exit with 1 if that is anything."),
        Flag(("jobs", "j"), "Work on N files at a time; 0 for one a core.", "integer", "N"),
        Flag(("disable-output",), "Write no IR."),
        Flag(("preserve-text",), "Keep every byte that no pass touched. Implied by -i."),
        Flag(("reprint",), "Print everything from the objects, copying nothing from the source."),
    ),
    "Checking": (
        Flag(("verify-each",), "Verify after every pass."),
        Flag(("disable-verify",), "Verify neither the input nor the result."),
        Flag(("prove",), "Prove that each pass refines every function that it changes."),
        Flag(("prove-pair",), "Prove that one function refines another.", "text", "SRC,TGT"),
        Flag(("prove-timeout",), "The limit for one proof; 10 by default.", "number", "SECONDS"),
        Flag(("Werror",), "Treat warnings as errors."),
        Flag(
            ("split-input-file",),
            "Take the parts between '; -----' lines one by one.",
            "text",
            "MARKER",
            implied="; -----",
        ),
        Flag(("verify-diagnostics",), "Match diagnostics with 'expected-error' comments."),
    ),
    "Watching": (
        Flag(("print-before",), "Show the IR before these passes.", "list", "PASSES"),
        Flag(("print-after",), "Show the IR after these passes.", "list", "PASSES"),
        Flag(("print-before-all",), "Show the IR before every pass."),
        Flag(("print-after-all",), "Show the IR after every pass."),
        Flag(
            ("print-changed",),
            f"Show the IR after each change: {', '.join(_CHANGE_MODES)}.",
            "text",
            "MODE",
            _CHANGE_MODES,
            implied="verbose",
        ),
        Flag(("filter-print-funcs",), "Show and report only these functions.", "list", "NAMES"),
        Flag(("print-module-scope",), "Show the whole module each time."),
        Flag(("report",), "Write a page that shows what each pass did.", "text", "FILE.html"),
        Flag(("time-passes",), "Show where the time went."),
        Flag(("stats",), "Show what the passes counted."),
        Flag(("debug-pass-manager",), "Log each pass that runs or is skipped."),
        Flag(("opt-bisect-limit",), "Stop after N runs of a pass; -1 lists all.", "integer", "N"),
        Flag(("pass-remarks",), "Show what the matching passes did.", "text", "REGEX"),
        Flag(("pass-remarks-missed",), "Show what they passed over.", "text", "REGEX"),
        Flag(("pass-remarks-analysis",), "Show what they found.", "text", "REGEX"),
        Flag(("pass-remarks-output",), "Write all remarks as YAML.", "text", "FILE"),
        Flag(("pass-remarks-filter",), "Write only the matching passes' remarks.", "text", "REGEX"),
    ),
    "General": (
        Flag(("traceback",), "Show Python's traceback for an internal error."),
        Flag(("version",), "Show the version."),
        Flag(("help", "h"), "Show this help."),
    ),
}
_BY_NAME = {name: flag for flags in FLAGS.values() for flag in flags for name in flag.names}


class Settings:
    """The command line, read."""

    inputs: tuple[str, ...] = ()

    passes = ""
    O1 = O2 = print_passes = print_pipeline_passes = False
    load_pass_plugin: tuple[str, ...] = ()

    output: str | None = None
    in_place = diff = disable_output = preserve_text = reprint = False
    jobs = 1

    verify_each = disable_verify = prove = Werror = verify_diagnostics = False
    prove_pair: str | None = None
    prove_timeout = 10.0
    split_input_file: str | None = None

    print_before: tuple[str, ...] = ()
    print_after: tuple[str, ...] = ()
    filter_print_funcs: tuple[str, ...] = ()
    print_before_all = print_after_all = print_module_scope = False
    print_changed: str | None = None
    report: str | None = None
    time_passes = stats = debug_pass_manager = False
    opt_bisect_limit: int | None = None
    pass_remarks: str | None = None
    pass_remarks_missed: str | None = None
    pass_remarks_analysis: str | None = None
    pass_remarks_output: str | None = None
    pass_remarks_filter = ""

    traceback = version = help = False

    @property
    def pipeline(self) -> str:
        return "default<O2>" if self.O2 else "default<O1>" if self.O1 else self.passes

    @property
    def writes_ir(self) -> bool:
        return not self.disable_output and self.prove_pair is None

    @property
    def edits_files(self) -> bool:
        """Whether the result is to take its input's place, or be compared with it."""
        return self.in_place or self.diff

    @property
    def preserves_text(self) -> bool:
        return (self.preserve_text or self.edits_files) and not self.reprint

    @property
    def remark_patterns(self) -> dict[str, str]:
        """For each kind of remark that is to be shown, the pattern for the passes' names."""
        given = self.pass_remarks, self.pass_remarks_missed, self.pass_remarks_analysis
        pairs = zip(("passed", "missed", "analysis"), given, strict=True)
        return {kind: pattern for kind, pattern in pairs if pattern is not None}


def split_names(values: tuple[str, ...]) -> list[str]:
    """The names given to a flag that may be repeated and may list several."""
    # Names in IR are UTF-8, whatever the locale.
    text = os.fsencode(",".join(values)).decode("utf-8", "surrogateescape")
    return [name for name in text.split(",") if name]


def parse_arguments(arguments: list[str]) -> Settings:
    settings, inputs = Settings(), list[str]()
    words = _expanded(arguments)
    for word in words:
        if word == "--":
            inputs += words
        elif word == "-" or not word.startswith("-"):
            inputs.append(word)
        else:
            flag, value = _flag_and_value(word, words)
            attribute = flag.names[0].replace("-", "_")
            if flag.kind == "list":
                setattr(settings, attribute, (*getattr(settings, attribute), value))
            else:
                setattr(settings, attribute, _convert(flag, value))
    settings.inputs = tuple(inputs)
    return settings


def _expanded(arguments: list[str]) -> Iterator[str]:
    pending, files_read = arguments[::-1], 0
    while pending:
        word = pending.pop()
        if word == "--":
            yield from [word, *reversed(pending)]
            return
        if not word.startswith("@") or word == "@":
            yield word
            continue
        import shlex

        files_read += 1
        if files_read > _MOST_RESPONSE_FILES:
            raise PyoptError("response files include each other", Location(word[1:]))
        try:
            with open(word[1:], encoding="utf-8-sig", errors="surrogateescape") as file:
                pending += reversed(shlex.split(file.read()))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise PyoptError(f"cannot read arguments: {reason}", Location(word[1:])) from None


def _flag_and_value(word: str, rest: Iterator[str]) -> tuple[Flag, str]:
    name, has_value, value = word.removeprefix("-").removeprefix("-").partition("=")
    if name[:1] == "j" and name[1:].isdecimal():
        return _BY_NAME["j"], name[1:]
    flag = _BY_NAME.get(name)
    if flag is None:
        raise _unknown_flag(name)
    if has_value:
        return flag, value or flag.implied or ""
    if flag.kind == "switch" or flag.implied is not None:
        return flag, flag.implied or "true"
    following = next(rest, None)
    if following is None:
        raise PyoptError(f"'-{name}' needs a value: -{name}={flag.metavar}")
    return flag, following


def _unknown_flag(name: str) -> PyoptError:
    from pyopt.pipeline.registry import pass_names

    hint = f"; to run that pass, write '-passes={name}'" if name in pass_names() else ""
    if name in ("O0", "O3", "Os", "Oz"):
        hint = "; pyopt has -O1 and -O2"
    hint = hint or did_you_mean(name, _BY_NAME, "-") or "; -help lists the flags"
    return PyoptError(f"unknown flag '-{shorten(name)}'{hint}")


def _convert(flag: Flag, value: str) -> object:
    if flag.kind == "text" and (value in flag.choices or not flag.choices):
        return value
    if flag.kind == "switch" and value in ("true", "false"):
        return value == "true"
    import click

    types: dict[str, Any] = {"switch": click.BOOL, "integer": click.INT, "number": click.FLOAT}
    try:
        return types.get(flag.kind, click.Choice(flag.choices)).convert(value, None, None)
    except click.BadParameter as error:
        raise PyoptError(f"bad value for '-{flag.names[0]}': {error.message}") from None
