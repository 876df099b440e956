"""A pass's options: its parameters after the first, set by `name<flag;no-flag;key=value>`.

A parameter may be a bool, int, float, str or Literal of strings, or one of those or None. An
underscore in its name is written as a dash. `**rest: str` takes all other `key=value` pairs.
"""

import inspect
import types
import typing
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pyopt.diagnostics import Location, PyoptError, did_you_mean, shorten
from pyopt.pass_api.definition import Pass, option_parameters, takes_any_keyword, unwrapped

_SWITCH_VALUES = {"true": True, "1": True, "false": False, "0": False}


class Option(NamedTuple):
    """An option as a pipeline names it, and the parameter that receives it."""

    name: str
    parameter: str
    type: type
    choices: tuple[str, ...]
    is_required: bool

    def __str__(self) -> str:
        if self.type is bool:
            return self.name
        return f"{self.name}={'|'.join(self.choices) or self.type.__name__.upper()}"


def options_of(definition: Pass) -> dict[str, Option]:
    return {o.name: o for run in _takers(definition) for o in _options(run, definition.name)}


def spell_options(definition: Pass) -> list[str]:
    """What a pass takes, for its help."""
    spellings = [str(option) for option in options_of(definition).values()]
    if _takes_any(definition):
        spellings.append("KEY=VALUE")
    return spellings


def _takes_any(definition: Pass) -> bool:
    return any(map(takes_any_keyword, _takers(definition)))


def _takers(definition: Pass) -> list[types.FunctionType]:
    """The functions that take a pass's options: for a peephole pass, its rules."""
    return [unwrapped(each) for each in getattr(definition.run, "rules", [definition.run])]


def _options(run: types.FunctionType, pass_name: str) -> Iterator[Option]:
    for parameter in option_parameters(run):
        kind, choices = _read_hint(_hint_of(parameter), run)
        if kind is None:
            raise PyoptError(
                f"the option '{parameter.name}' of '{pass_name}' must be a bool, int, float, str"
                " or Literal of strings",
                Location(run.__code__.co_filename, run.__code__.co_firstlineno, 1),
            )
        is_required = parameter.default is parameter.empty
        yield Option(parameter.name.replace("_", "-"), parameter.name, kind, choices, is_required)


def _hint_of(parameter: inspect.Parameter) -> object:
    """A parameter's annotation, or else the type of its default, or else `str`."""
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    if parameter.default is parameter.empty or parameter.default is None:
        return str
    return type(parameter.default)


def _read_hint(hint: object, run: types.FunctionType) -> tuple[type | None, tuple[str, ...]]:
    """The type that an annotation stands for, if an option can have it, and any choices."""
    if isinstance(hint, str):
        try:
            # `inspect.get_annotations` would evaluate them all, and the first parameter's may name
            # a class that is imported only for type checking.
            hint = eval(hint, run.__globals__)
        except Exception:
            return None, ()
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        hint, *others = (each for each in typing.get_args(hint) if each is not type(None))
        if others:
            return None, ()
    if typing.get_origin(hint) is Literal:
        choices = typing.get_args(hint)
        return str if all(isinstance(each, str) for each in choices) else None, choices
    return next((kind for kind in (bool, int, float, str) if hint is kind), None), ()


def parse_options(definition: Pass, text: str) -> dict[str, object]:
    """The keyword arguments for `definition.run`."""
    options, given = options_of(definition), dict[str, object]()
    takes_any = _takes_any(definition)
    for item in filter(None, text.split(";")):
        key, has_value, value = item.partition("=")
        negated = options.get(key.removeprefix("no-"))
        if key in options:
            given[options[key].parameter] = _convert(options[key], value if has_value else None)
        elif negated is not None and negated.type is bool and not has_value:
            given[negated.parameter] = False
        elif takes_any and has_value and key.replace("_", "-") not in options:
            given[key] = value
        else:
            negations = [f"no-{each.name}" for each in options.values() if each.type is bool]
            listing = ", ".join(spell_options(definition)) or "none"
            hint = did_you_mean(key, [*options, *negations]) or f"; it takes {listing}"
            raise PyoptError(f"'{definition.name}' has no option '{shorten(key)}'{hint}")
    for option in options.values():
        if option.is_required and option.parameter not in given:
            raise PyoptError(f"'{definition.name}' needs the option <{option}>")
    return given


def _convert(option: Option, value: str | None) -> object:
    if option.type is bool:
        if value is None:
            return True
        if value in _SWITCH_VALUES:
            return _SWITCH_VALUES[value]
    elif value is None:
        raise PyoptError(f"the option <{option}> needs a value")
    elif value in option.choices or not option.choices:
        try:
            is_hexadecimal = option.type is int and "0x" in value
            return int(value, 16) if is_hexadecimal else option.type(value)
        except ValueError:
            pass
    hint = did_you_mean(value, option.choices)
    raise PyoptError(f"bad value '{shorten(value)}' for the option <{option}>{hint}")
