"""Gives calls the debug locations that they need after any pass, so that no pass has to."""

from __future__ import annotations

from pyopt.ir import Function, Module


class CallLocator:
    """Looks only at functions that have debug info and have been edited since it last looked."""

    def __init__(self, unit: Function | Module) -> None:
        self._revisions = {function: function.revision for function in _functions_of(unit)}

    def update(self, unit: Function | Module) -> None:
        for function in _functions_of(unit):
            if function.revision == self._revisions.get(function):
                continue
            if function.subprogram is not None:
                from pyopt.transforms.call_locations import locate_calls

                locate_calls(function)
            self._revisions[function] = function.revision


def _functions_of(unit: Function | Module) -> list[Function]:
    return unit.functions if isinstance(unit, Module) else [unit]
