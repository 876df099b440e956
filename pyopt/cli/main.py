"""The `pyopt` process: its streams, its garbage collector and its exit status."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn


def run() -> NoReturn:
    run_command(_unguarded_main)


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
        # A pipe was closed, or there is no room for messages. Unless the streams are redirected,
        # Python will fail again when it flushes them at exit.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        status = 1
    except KeyboardInterrupt as interruption:
        _end_by_signal(interruption)
    # This spares the collection that Python would run over every object on its way out.
    gc.freeze()
    sys.exit(status)


def _end_by_signal(interruption: KeyboardInterrupt) -> NoReturn:
    """Die of the signal that stopped the run. After a plain exit, a shell's loop would go on."""
    import signal

    from pyopt.cli.termination import Terminated

    number = signal.SIGTERM if isinstance(interruption, Terminated) else signal.SIGINT
    signal.signal(number, signal.SIG_DFL)
    with contextlib.suppress(OSError):
        print("pyopt: interrupted", file=sys.stderr, flush=True)
    signal.raise_signal(number)
    # The signal is blocked, so give the status that a shell would report for it.
    sys.exit(128 + number)


def _unguarded_main(arguments: list[str]) -> int:
    from pyopt.ir.guards import lift_guards

    lift_guards()
    return main(arguments)


def main(arguments: list[str]) -> int:
    # Imported here, where the collector is already paused and Ctrl-C is caught.
    from pyopt.cli.command import execute

    return execute(arguments)
