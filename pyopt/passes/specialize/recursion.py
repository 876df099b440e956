"""Finds the parameters that change from one level of a recursion to the next, as a counter does."""

from __future__ import annotations

from pyopt.analysis.direct_calls import direct_calls
from pyopt.ir import Argument, Function


def changed_by_recursion(function: Function) -> set[int]:
    """The parameters that some call of a function by itself does not hand on."""
    return {
        parameter.index
        for call, callee in direct_calls(function)
        if callee is function
        for parameter, argument in zip(function.arguments, call.arguments, strict=False)
        if argument is not parameter
    }


def changed_in_cycle(cycle: list[Function]) -> set[Argument]:
    """The parameters that functions which call one another do not merely hand round."""
    members = set(cycle)
    changed: list[Argument] = []
    handed_to: dict[Argument, list[Argument]] = {}
    for function in cycle:
        for call, callee in direct_calls(function):
            parameters = callee.arguments if callee in members else ()
            for parameter, argument in zip(parameters, call.arguments, strict=False):
                if isinstance(argument, Argument):
                    handed_to.setdefault(argument, []).append(parameter)
                else:
                    changed.append(parameter)
    for parameter in changed:
        changed += handed_to.pop(parameter, ())
    return set(changed)
