"""`str()` for IR objects. The syntax belongs to `pyopt.text`, which `pyopt` plugs in here."""

from __future__ import annotations

from collections.abc import Callable

render: Callable[[object], str] = object.__repr__


class Printable:
    """Prints as LLVM's text."""

    __slots__ = ()

    def __str__(self) -> str:
        return render(self)

    def __repr__(self) -> str:
        text = " ".join(self._summary().split())
        return f"<{type(self).__name__} {text if len(text) <= 120 else text[:117] + '...'}>"

    def _summary(self) -> str:
        return str(self)
