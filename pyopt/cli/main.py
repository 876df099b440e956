"""The `pyopt` process: its streams, its collector and its exit status."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn


def run() -> NoReturn:
    run_command(main)


def run_command(command: Callable[[list[str]], int]) -> NoReturn:
    """Run a command as this process, whatever the state of its streams."""
    # A module's objects all live until the run ends, so collecting only costs time.
    gc.disable()
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = command(sys.argv[1:])
    except OSError:
        # A closed pipe, or no room for messages. Python would complain on flushing at exit.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        status = 1
    except KeyboardInterrupt:
        sys.stderr.write("pyopt: interrupted\n")
        status = 1
    _exit(status)


def _exit(status: int) -> NoReturn:
    # Python's own shutdown is a twentieth of a small run. Only others' code has use for it.
    has_guests = "atexit" in sys.modules or "pyopt.pipeline.plugins" in sys.modules
    if not has_guests and sys.getprofile() is None and sys.gettrace() is None:
        with contextlib.suppress(OSError, ValueError):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)
    gc.freeze()
    sys.exit(status)


def main(arguments: list[str]) -> int:
    # Imported here, where the collector is already paused and Ctrl-C is caught.
    from pyopt.cli.command import execute

    return execute(arguments)
