"""For a pass that runs other passes on private copies."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.pass_api import report


@contextmanager
def quietly() -> Iterator[None]:
    """Drop all warnings, remarks and statistics: they are no news to the user."""
    token = report.listener.set(None)
    try:
        yield
    finally:
        report.listener.reset(token)
