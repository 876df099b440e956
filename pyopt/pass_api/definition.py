"""The decorators that make a Python function a pass. Built-in passes and plugins both use them."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Literal, TypeVar

from pyopt.pass_api.names import ALIASES, BUILT_IN

Run = TypeVar("Run", bound=Callable[..., object])
Level = Literal["module", "function"]


class Pass:
    """A pass as its decorator has defined it."""

    def __init__(
        self, name: str, level: Level, run: Callable[..., object], is_optimization: bool
    ) -> None:
        self.name, self.level = name, level
        # Takes the module or function, then the pass's options by keyword.
        self.run = run
        # An optimization leaves `optnone` functions alone; a lowering or a lint does not.
        self.is_optimization = is_optimization
        self.is_built_in = name in BUILT_IN

    @property
    def help(self) -> str:
        return (self.run.__doc__ or "").strip()


DEFINED: dict[str, Pass] = {}
# Each pass and derivative rule in the order of definition, which tells what a plugin has added.
Registration = tuple[Literal["pass", "derivative"], str]
REGISTERED: list[Registration] = []
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
# A peephole rule's signature is asked for on each function.
_signature = cache(inspect.signature)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_SUSPENDING = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


def function_pass(name: str, *, optimization: bool = True) -> Callable[[Run], Run]:
    """Make `run(function, *, option=...)` a pass over each function that has a body.

    An optimization is not given `optnone` functions.
    """
    return _definer(name, "function", optimization)


def module_pass(name: str, *, optimization: bool = True) -> Callable[[Run], Run]:
    """Make `run(module, *, option=...)` a pass.

    It edits the module, or returns another whose contents replace it. An optimization must itself
    leave `optnone` functions alone.
    """
    return _definer(name, "module", optimization)


def unwrapped(run: object) -> FunctionType:
    """The function that states a pass's parameters, under any decorators."""
    if callable(run):
        run = inspect.unwrap(run)
    if not isinstance(run, FunctionType):
        raise TypeError(f"a pass must be a plain function, not {run!r}")
    return run


def option_parameters(run: object) -> list[inspect.Parameter]:
    """The named parameters of a pass or a peephole rule, after the first."""
    return [each for each in _parameters(run)[1:] if each.kind not in _VARIADIC]


def option_names(run: object) -> tuple[str, ...]:
    return tuple(each.name for each in option_parameters(run))


def takes_an_argument(run: object) -> bool:
    return any(each.kind in _POSITIONAL for each in _parameters(run))


def takes_any_keyword(run: object) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in _parameters(run))


def _parameters(run: object) -> list[inspect.Parameter]:
    return list(_signature(unwrapped(run)).parameters.values())


def _definer(name: str, level: Level, optimization: bool) -> Callable[[Run], Run]:
    if not isinstance(name, str):
        raise TypeError(f'a pass needs a name: write @{level}_pass("my-pass")')

    def define(run: Run) -> Run:
        if not takes_an_argument(run):
            raise TypeError(f"the pass '{name}' must take the {level} as its first parameter")
        if any(suspends(unwrapped(run)) for suspends in _SUSPENDING):
            raise TypeError(f"the pass '{name}' would never run: it yields or is async")
        if name in BUILT_IN or name in ALIASES:
            if not run.__module__.startswith("pyopt.passes."):
                raise ValueError(f"'{name}' is the name of a built-in pass; choose another")
        elif not re.fullmatch(r"[^\s,()<>]+(<[^<>]*>)?", name):
            raise ValueError(f"'{name}' cannot name a pass: a pipeline could not spell it")
        DEFINED[name] = Pass(name, level, run, optimization)
        REGISTERED.append(("pass", name))
        return run

    return define
