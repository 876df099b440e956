"""Where in the IR a pass was when it raised an exception, if that is finer than the function."""

from __future__ import annotations

from pyopt.diagnostics import Location

_KEY = "pyopt_location"


def note_place(error: BaseException, location: Location | None) -> None:
    """The first place noted for an exception, which is the innermost, is the one that counts."""
    if location is not None:
        vars(error).setdefault(_KEY, location)


def noted_place(error: BaseException) -> Location | None:
    location: Location | None = vars(error).get(_KEY)
    return location
