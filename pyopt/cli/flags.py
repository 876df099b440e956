"""The flags of `pyopt`.

To add a flag, add one attribute to the class of its section, and a row to docs/command-line.md.
The attribute gives the flag's name, its entry in `-help` and its typed value in `Settings`.
"""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

import click

from pyopt.cli.flag_syntax import Flag, declared_flags, parse_flags, repeated, switch, text
from pyopt.llvm.options import LLVMOptions, is_shared_library

_CHANGE_MODES = ("verbose", "quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet")


class _PassFlags:
    passes = Flag(
        "The passes to run: 'a,function(b),c<x;k=v>'. A name that pyopt lacks is LLVM's pass,"
        " and so is any in llvm(...).",
        "",
        metavar="PIPELINE",
        alias="p",
    )
    O0 = switch("Run LLVM's pipeline default<O0>.")
    O1 = switch("Run pyopt's own small pipeline default<O1>; LLVM's is llvm(default<O1>).")
    O2 = switch("Run pyopt's own small pipeline default<O2>; LLVM's is llvm(default<O2>).")
    O3 = switch("Run LLVM's pipeline default<O3>.")
    Os = switch("Run LLVM's pipeline default<Os>.")
    Oz = switch("Run LLVM's pipeline default<Oz>.")
    load_pass_plugin = repeated(
        "FILE", "Load the passes of a Python file or package, or give a shared library to LLVM."
    )
    print_passes = switch("List the passes and their options.")
    print_pipeline_passes = switch("Show the expanded pipeline, and do not run it.")


class _LLVMFlags:
    llvm_opt = text("PATH", "The opt that runs LLVM's passes; by default the newest on PATH.")
    Xopt = repeated("FLAG", "Give a flag to opt.")
    mtriple = text("TRIPLE", "Set the module's target.")
    mcpu = text("CPU", "Set the processor of the functions that name none.")
    mattr = repeated("FEATURES", "Add target features, such as +avx2,-sse4a.")
    strip_debug = switch("Remove the debug info before the passes run.")


class _FileFlags:
    output = text("FILE", "Write the result to FILE instead of stdout.", alias="o")
    S = switch("Accepted as in opt; the output is text unless -emit-bitcode is given.")
    emit_bitcode = switch("Write bitcode, by way of LLVM.")
    in_place = switch("Rewrite the files, and the .ll and .ir files under the folders.", alias="i")
    diff = switch("Show what -i would do, and exit with 1 if that is anything.")
    jobs = Flag(
        "Do N files or proofs at a time; 0 for one a core.", 1, metavar="N", type=int, alias="j"
    )
    disable_output = switch("Write no IR.")
    preserve_text = switch("Keep every byte that no pass touched. Implied by -i.")
    reprint = switch("Print everything from the objects, copying nothing from the source.")


class _CheckingFlags:
    verify_each = switch("Verify after every pass.")
    disable_verify = switch("Verify neither the input nor the result.")
    prove = switch("Prove that each pass refines every function that it changes.")
    prove_pair = text("SRC,TGT", "Prove that one function refines another.")
    prove_against = text("FILE", "Prove that each function refines the one of its name in FILE.")
    prove_passes = repeated("NAMES", "Prove only what these passes do. Implies -prove.")
    prove_functions = repeated("NAMES", "Prove only these functions. Implies -prove.")
    prove_timeout = Flag(
        "The limit for one proof; 10 by default.", 10.0, metavar="SECONDS", type=float
    )
    Werror = switch("Treat warnings as errors.")
    split_input_file = text(
        "MARKER", "Take the parts between '; -----' lines one by one.", implied="; -----"
    )
    verify_diagnostics = switch("Match diagnostics with 'expected-error' comments.")


class _WatchingFlags:
    print_before = repeated("PASSES", "Show the IR before these passes.")
    print_after = repeated("PASSES", "Show the IR after these passes.")
    print_before_all = switch("Show the IR before every pass.")
    print_after_all = switch("Show the IR after every pass.")
    print_changed = text(
        "MODE",
        f"Show the IR after each change: {', '.join(_CHANGE_MODES)}.",
        type=click.Choice(_CHANGE_MODES),
        implied="verbose",
    )
    filter_print_funcs = repeated("NAMES", "Show and report only these functions.")
    print_module_scope = switch("Show the whole module each time.")
    report = text("FILE.html", "Write a page that shows what each pass did.")
    time_passes = switch("Show where the time went.")
    stats = switch("Show what the passes counted.")
    debug_pass_manager = text(
        "MODE",
        "Log each pass that runs or is skipped: quiet, or verbose to log changes too.",
        type=click.Choice(("quiet", "verbose", "true", "false", "1", "0")),
        implied="quiet",
    )
    opt_bisect_limit = Flag[int | None](
        "Stop after N runs of a pass; -1 lists all.", None, metavar="N", type=int
    )
    pass_remarks = text("REGEX", "Show what the matching passes did.")
    pass_remarks_missed = text("REGEX", "Show what they passed over.")
    pass_remarks_analysis = text("REGEX", "Show what they found.")
    pass_remarks_output = text("FILE", "Write all remarks as YAML.")
    pass_remarks_filter = Flag("Write only the matching passes' remarks.", "", metavar="REGEX")


class _GeneralFlags:
    traceback = switch("Show Python's traceback for an internal error.")
    version = switch("Show the version.")
    help = switch("Show this help.", alias="h")


SECTIONS = {
    "Passes": declared_flags(_PassFlags),
    "LLVM": declared_flags(_LLVMFlags),
    "Files": declared_flags(_FileFlags),
    "Checking": declared_flags(_CheckingFlags),
    "Watching": declared_flags(_WatchingFlags),
    "General": declared_flags(_GeneralFlags),
}
FLAGS = [flag for section in SECTIONS.values() for flag in section]


class Settings(_PassFlags, _LLVMFlags, _FileFlags, _CheckingFlags, _WatchingFlags, _GeneralFlags):
    """What the command line says: the inputs, each flag's value, and what follows from them."""

    def __init__(self, inputs: tuple[str, ...] = (), input_name: str = "", **values: Any) -> None:
        self.inputs = inputs
        # What messages call the one input, if not by its path.
        self.input_name = input_name
        vars(self).update(values)

    @property
    def levels(self) -> list[str]:
        """The optimization levels that were given, such as "O2"."""
        return [level for level in ("O0", "O1", "O2", "O3", "Os", "Oz") if getattr(self, level)]

    @property
    def pipeline(self) -> str:
        return f"default<{self.levels[0]}>" if self.levels else self.passes

    @cached_property
    def llvm_options(self) -> LLVMOptions:
        target = {"mtriple": self.mtriple, "mcpu": self.mcpu, "mattr": ",".join(self.mattr)}
        input_flags = [f"-{name}={value}" for name, value in target.items() if value]
        if self.strip_debug:
            input_flags.append("-strip-debug")
        libraries = tuple(filter(is_shared_library, self.load_pass_plugin))
        return LLVMOptions(self.llvm_opt, self.Xopt, libraries, tuple(input_flags))

    @property
    def python_plugins(self) -> list[str]:
        return [path for path in self.load_pass_plugin if path not in self.llvm_options.libraries]

    @property
    def writes_ir(self) -> bool:
        return not self.disable_output and not self.comparing_flag

    @property
    def comparing_flag(self) -> str:
        """The flag that asks for verdicts in place of IR, if one is given."""
        if self.prove_pair is not None:
            return "-prove-pair"
        return "" if self.prove_against is None else "-prove-against"

    @property
    def proves_passes(self) -> bool:
        is_limited = self.prove_functions and self.prove_against is None
        return bool(self.prove or self.prove_passes or is_limited)

    @property
    def edits_files(self) -> bool:
        """Whether the result is to take its input's place, or be compared with it."""
        return self.in_place or self.diff

    @property
    def preserves_text(self) -> bool:
        return (self.preserve_text or self.edits_files) and not self.reprint

    @property
    def logs_passes(self) -> bool:
        return self.debug_pass_manager not in (None, "false", "0")

    @property
    def remark_patterns(self) -> dict[str, str]:
        """For each kind of remark that is to be shown, the pattern for the passes' names."""
        given = {
            "passed": self.pass_remarks,
            "missed": self.pass_remarks_missed,
            "analysis": self.pass_remarks_analysis,
        }
        return {kind: pattern for kind, pattern in given.items() if pattern is not None}


def parse_arguments(arguments: list[str]) -> Settings:
    values, inputs = parse_flags(FLAGS, arguments)
    return Settings(tuple(inputs), **values)


def split_names(values: tuple[str, ...]) -> list[str]:
    """The names given to a flag that may be repeated and may list several."""
    # Names in IR are UTF-8, whatever the locale.
    names = os.fsencode(",".join(values)).decode("utf-8", "surrogateescape")
    return [name for name in names.split(",") if name]
