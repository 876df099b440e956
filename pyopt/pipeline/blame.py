"""Who edited what since it was last verified, so that invalid IR is blamed on the right pass."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.ir import Function, Module
from pyopt.verify import verify_function, verify_module

Checked = TypeVar("Checked", Function, Module)


class InvalidIR(PyoptError):
    """One of `suspects` made invalid IR."""

    suspects: list[str]


class Blame:
    def __init__(self) -> None:
        # The passes that edited each function while they ran on it.
        self._editors: dict[Function, dict[str, None]] = {}
        # Module passes, and function passes that edited something outside their function.
        self._wide_editors: dict[str, None] = {}

    @property
    def has_wide_edits(self) -> bool:
        return bool(self._wide_editors)

    def record(self, pass_name: str, function: Function | None) -> None:
        """Note an edit to a function, or with None one that may be anywhere."""
        editors = self._wide_editors if function is None else self._editors.setdefault(function, {})
        editors[pass_name] = None

    def check(self, unit: Function | Module) -> None:
        """Verify a function or the module, if a pass may have edited it since the last check."""
        if isinstance(unit, Function):
            suspects = {**self._wide_editors, **self._editors.pop(unit, {})}
            if suspects and not unit.is_erased:
                _verify(verify_function, unit, list(suspects))
            return
        for function in list(self._editors):
            self.check(function)
        if self._wide_editors:
            _verify(verify_module, unit, list(self._wide_editors))
            self._wide_editors = {}


def blame_alone(pass_name: str, function: Function) -> None:
    """Verify a function that was valid just before this pass edited it."""
    if not function.is_erased:
        _verify(verify_function, function, [pass_name])


def _verify(verify: Callable[[Checked], object], unit: Checked, suspects: list[str]) -> None:
    location: Location | None
    try:
        verify(unit)
    except PyoptError as error:
        _, message, location, notes = error.diagnostic
    except MemoryError:
        raise
    except Exception as error:
        # The pass has put something in the IR that is not IR at all.
        message, location, notes = f"{type(error).__name__}: {error}", None, ()
    else:
        return
    who = " or ".join(f"'{name}'" for name in suspects)
    where = f" in function '{unit.name}'" if isinstance(unit, Function) else ""
    if location is None:
        location = unit.location if isinstance(unit, Function) else Location(unit.name)
    if len(suspects) > 1:
        notes += (Diagnostic("note", "verifying after each pass narrows this down"),)
    invalid = InvalidIR(f"pass {who} made invalid IR{where}: {message}", location, notes)
    invalid.suspects = suspects
    raise invalid from None
