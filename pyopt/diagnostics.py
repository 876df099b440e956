"""Errors, warnings and remarks as data. Only the command line draws them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "remark", "note"]


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    source_line: str | None = None

    def __str__(self) -> str:
        if not self.line:
            return self.file
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


class Diagnostic(NamedTuple):
    """One message for the user, with the notes that belong to it."""

    severity: Severity
    message: str
    location: Location | None = None
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        head = f"{self.location or 'pyopt'}: {self.severity}: {self.message}"
        return "\n".join([head, *map(str, self.notes)])


class PyoptError(Exception):
    """Bad input: a file, a pipeline or a module that a pass must refuse."""

    def __init__(
        self, message: str, location: Location | None = None, notes: Iterable[Diagnostic] = ()
    ) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("error", message, location, tuple(notes))

    def __str__(self) -> str:
        return str(self.diagnostic)


class IRError(ValueError):
    """A call to the object model that would build invalid IR."""


def closest_word(word: str, known: Iterable[str]) -> str | None:
    """The known word that was most likely meant, if any is close."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word[:100], sorted(known), n=1)), None)


def did_you_mean(word: str, known: Iterable[str], prefix: str = "") -> str:
    """A suggestion to append to a message, or nothing when no known word is close."""
    close = closest_word(word, known)
    return f"; did you mean '{prefix}{close}'?" if close else ""


def shorten(text: object, width: int = 80) -> str:
    """User text cut to a length that fits in a message."""
    whole = str(text)
    return whole if len(whole) <= width else whole[: width - 3] + "..."
