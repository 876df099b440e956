"""Runs the commands of a plan, with pyopt in the middle of each compile."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable
from typing import BinaryIO

from pyopt.cli.cc.plan import Command, Plan

# Takes a source's name, the file of its IR and the file for the result. Tells if it succeeded.
Transform = Callable[[str, str, str], bool]


def build(plan: Plan, transform: Transform, temporary_folder: str) -> int:
    """Returns the status of the first command that fails, or 0.

    As in clang, the other sources are still compiled after a failure, but nothing is linked.
    """
    first_failure = 0
    missing: set[str | None] = set()
    for command in plan.commands:
        if missing.intersection(command.words):
            missing.add(command.value_of("-o"))
            continue
        if command.compiles_source:
            status = _compile(command, transform, temporary_folder)
        else:
            status = run(command.words)
        if status:
            first_failure = first_failure or status
            missing.add(command.value_of("-o"))
            _remove(command.value_of("-o"))
    return first_failure


def _compile(command: Command, transform: Transform, folder: str) -> int:
    before, after = os.path.join(folder, "before.ll"), os.path.join(folder, "after.ll")
    status = run(command.to_ir(before).words)
    if status:
        return status
    status = 1
    try:
        if transform(command.source, before, after):
            with open(after, "rb") as ir:
                status = run(command.from_ir().words, ir)
    finally:
        if status:
            _remove(command.value_of("-dependency-file"))
    return status


def run(words: list[str], stdin: BinaryIO | None = None) -> int:
    """Run a program on this process's streams. Returns its status as a shell would give it."""
    sys.stderr.flush()
    # make's job server passes descriptors down to the linker.
    with subprocess.Popen(words, stdin=stdin, close_fds=False) as process:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            # Asked to stop, and not killed, clang removes its unfinished output.
            process.terminate()
            process.wait()
            raise
    if status < 0:
        print(f"pyopt-cc: error: {words[0]} died of signal {-status}", file=sys.stderr)
        return 128 - status
    return status


def _remove(path: str | None) -> None:
    """Remove a result of a failed command, as clang does, so that no build takes it for new."""
    if path is not None and os.path.isfile(path) and not os.path.islink(path):
        with contextlib.suppress(OSError):
            os.unlink(path)
