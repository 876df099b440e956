"""The decorators that make a Python function a pass. Built-in passes and plugins both use them."""

import re
from collections.abc import Callable
from types import FunctionType
from typing import Literal, NamedTuple, TypeVar

from pyopt.pass_api.names import ALIASES, BUILT_IN

Run = TypeVar("Run", bound=Callable[..., object])
Level = Literal["module", "function"]


class Pass(NamedTuple):
    name: str
    level: Level
    # Takes the module or function, then the pass's options by keyword.
    run: Callable[..., object]
    # An optimization leaves `optnone` functions alone; a lowering or a lint does not.
    is_optimization: bool

    @property
    def help(self) -> str:
        return (self.run.__doc__ or "").strip()

    @property
    def is_built_in(self) -> bool:
        return self.name in BUILT_IN


DEFINED: dict[str, Pass] = {}
# Each pass and derivative rule in the order of definition, which tells what a plugin has added.
Registration = tuple[Literal["pass", "derivative"], str]
REGISTERED: list[Registration] = []
# The code flags of generators and coroutines.
_SUSPENDS = 0x20 | 0x80 | 0x200
_TAKES_ANY_KEYWORD = 0x08


def function_pass(name: str, *, optimization: bool = True) -> Callable[[Run], Run]:
    """Make `run(function, *, option=...)` a pass over each function that has a body.

    An optimization is not given `optnone` functions.
    """
    return _definer(name, "function", optimization)


def module_pass(name: str, *, optimization: bool = True) -> Callable[[Run], Run]:
    """Make `run(module, *, option=...)` a pass.

    An optimization must itself leave `optnone` functions alone.
    """
    return _definer(name, "module", optimization)


def unwrapped(run: object) -> FunctionType:
    """The function that states a pass's parameters, under any decorators."""
    while hasattr(run, "__wrapped__"):
        run = run.__wrapped__
    if not isinstance(run, FunctionType):
        raise TypeError(f"a pass must be a plain function, not {run!r}")
    return run


def option_names(run: object) -> tuple[str, ...]:
    """The named parameters of a pass or a peephole rule, after the first."""
    code = unwrapped(run).__code__
    return code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]


def takes_any_keyword(run: object) -> bool:
    return bool(unwrapped(run).__code__.co_flags & _TAKES_ANY_KEYWORD)


def _definer(name: str, level: Level, optimization: bool) -> Callable[[Run], Run]:
    if not isinstance(name, str):
        raise TypeError(f'a pass needs a name: write @{level}_pass("my-pass")')

    def define(run: Run) -> Run:
        code = unwrapped(run).__code__
        if not code.co_argcount:
            raise TypeError(f"the pass '{name}' must take the {level} as its first parameter")
        if code.co_flags & _SUSPENDS:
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
