"""Makes `kill` unwind the stack as Ctrl-C does, so that it too leaves no temporary file."""

import signal
from typing import NoReturn


class Terminated(KeyboardInterrupt):
    """The process was sent SIGTERM."""


def unwind_on_termination() -> None:
    signal.signal(signal.SIGTERM, _raise_terminated)


def _raise_terminated(number: int, frame: object) -> NoReturn:
    raise Terminated
