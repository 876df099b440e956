"""How a pass talks to the user: errors, warnings, remarks, statistics and printed results."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Literal, Protocol

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.ir import Argument, Block, Function, Instruction, Module

RemarkKind = Literal["passed", "missed", "analysis"]


class _Located(Protocol):
    """Anything that has a place in the IR file."""

    @property
    def location(self) -> Location | None: ...


# An instruction, block, global or debug record stands for its place in the IR file.
Where = _Located | Module | Location | None


class Listener(Protocol):
    """The runner, while a pass runs."""

    def warning(self, diagnostic: Diagnostic) -> None: ...
    def remark(self, diagnostic: Diagnostic, kind: RemarkKind, about: Function | None) -> None: ...
    def wants_remarks(self, kind: RemarkKind) -> bool: ...
    def statistic(self, what: str, amount: int) -> None: ...
    def output(self, text: str) -> None: ...
    def file(self, path: str, data: bytes) -> None: ...


listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def in_source(where: _Located) -> Location | None:
    """The place in the user's source if there is debug info, or else in the IR file."""
    return getattr(where, "source_location", None) or where.location


def error(message: str, where: Where = None, notes: Iterable[Diagnostic] = ()) -> PyoptError:
    """An exception to raise when the input must be refused."""
    return PyoptError(_text(message), _location(where), notes)


def note(message: str, where: Where = None) -> Diagnostic:
    """A note to attach to an error or a warning."""
    return Diagnostic("note", _text(message), _location(where))


def warning(message: str, where: Where = None, notes: Iterable[Diagnostic] = ()) -> None:
    """Tell the user of a problem and go on. `-Werror` makes the run fail."""
    diagnostic = Diagnostic("warning", _text(message), _location(where), tuple(notes))
    current = listener.get()
    if current is not None:
        current.warning(diagnostic)


def wants_remarks(kind: RemarkKind = "passed") -> bool:
    """Whether anyone listens, for a remark that is costly to put into words."""
    if kind not in ("passed", "missed", "analysis"):
        raise ValueError(f"a remark is 'passed', 'missed' or 'analysis', not {kind!r}")
    current = listener.get()
    return current is not None and current.wants_remarks(kind)


def remark(
    message: str,
    where: Where = None,
    kind: RemarkKind = "passed",
    *,
    function: Function | None = None,
) -> None:
    """Say what was done ("passed"), what was passed over ("missed") or what was found.

    A module pass gives `function` when `where` does not tell which function this is about.
    """
    current = listener.get()
    if wants_remarks(kind) and current is not None:
        diagnostic = Diagnostic("remark", _text(message), _location(where))
        current.remark(diagnostic, kind, function or _function_of(where))


def count(what: str, amount: int = 1) -> None:
    """Add to a statistic, such as "instructions erased"."""
    if not isinstance(amount, int):
        raise TypeError(f"a statistic grows by an int, not by {amount!r}")
    current = listener.get()
    if current is not None and amount:
        current.statistic(_text(what), amount)


def output(text: str) -> None:
    """Show the result of a `print<...>` pass. It goes to stderr, as with `opt`."""
    current = listener.get()
    if current is not None:
        current.output(_text(text))


def write_file(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Have a file written, atomically and only once the whole run has succeeded.

    Text is written as UTF-8. The last data given for a path wins.
    """
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogateescape")
    if not isinstance(data, bytes):
        raise TypeError(f"a file's data must be str or bytes, not {type(data).__name__}")
    current = listener.get()
    if current is None:
        raise RuntimeError("report.write_file needs a running pipeline; use pyopt.run_passes")
    current.file(os.fspath(path), data)


def _text(message: object) -> str:
    if not isinstance(message, str):
        raise TypeError(f"expected the text first, not {message!r}")
    return message


def _location(where: Where) -> Location | None:
    if where is None or isinstance(where, Location):
        return where
    if isinstance(where, Module):
        return Location(where.name)
    if not hasattr(type(where), "location"):
        raise TypeError(f"{where!r} has no place; give an instruction, block, global or Location")
    return where.location


def _function_of(where: object) -> Function | None:
    while isinstance(where, Instruction | Block | Argument):
        where = where.parent
    return where if isinstance(where, Function) else None
