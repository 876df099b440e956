"""Finds the pass that made invalid IR.

To verify after every built-in pass would take too long. So the runner records which passes have
edited each function since it was last verified, and those are the suspects if it is found invalid.
With more than one suspect, the command line runs the pipeline again and verifies after each pass.
"""

from __future__ import annotations

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.ir import Function, Module
from pyopt.verify import error_in_input, verify_function, verify_module


class InvalidIR(PyoptError):
    """One of the passes named in `suspects` made invalid IR."""

    suspects: list[str]


class Blame:
    """The passes whose edits have not been verified yet."""

    def __init__(self) -> None:
        # The passes that edited each function while they ran on it, in order.
        self._editors: dict[Function, dict[str, None]] = {}
        # Module passes, and function passes that edited something outside their function.
        self._wide_editors: dict[str, None] = {}

    @property
    def has_wide_edits(self) -> bool:
        return bool(self._wide_editors)

    def record(self, pass_name: str, function: Function | None) -> None:
        """Note an edit to a function, or with None an edit that may be anywhere."""
        editors = self._wide_editors if function is None else self._editors.setdefault(function, {})
        editors[pass_name] = None

    def check(self, unit: Function | Module) -> None:
        """Verify a function or the module, if a pass may have edited it since the last check."""
        if isinstance(unit, Function):
            suspects = {**self._wide_editors, **self._editors.pop(unit, {})}
            if suspects and not unit.is_erased:
                _verify(unit, list(suspects))
            return
        for function in list(self._editors):
            self.check(function)
        if self._wide_editors:
            _verify(unit, list(self._wide_editors))
            self._wide_editors = {}


def blame_alone(pass_name: str, function: Function) -> None:
    """Verify a function that was valid just before this pass edited it."""
    if not function.is_erased:
        _verify(function, [pass_name])


def _verify(unit: Function | Module, suspects: list[str]) -> None:
    try:
        if isinstance(unit, Function):
            verify_function(unit)
        else:
            verify_module(unit)
    except PyoptError as error:
        inherited = error_in_input(unit.module if isinstance(unit, Function) else unit)
        raise inherited or _accusation(error.diagnostic, unit, suspects) from None
    except MemoryError:
        raise
    except Exception as error:
        # The pass has put something in the IR that is not IR at all.
        fault = Diagnostic("error", f"{type(error).__name__}: {error}")
        raise _accusation(fault, unit, suspects) from None


def _accusation(fault: Diagnostic, unit: Function | Module, suspects: list[str]) -> InvalidIR:
    who = " or ".join(f"'{name}'" for name in suspects)
    if isinstance(unit, Function):
        where, location = f" in function '{unit.name}'", fault.location or unit.location
    else:
        where, location = "", fault.location or Location(unit.name)
    notes = list(fault.notes)
    if len(suspects) > 1:
        notes.append(Diagnostic("note", "verifying after each pass narrows this down"))
    error = InvalidIR(f"pass {who} made invalid IR{where}: {fault.message}", location, notes)
    error.suspects = suspects
    return error
