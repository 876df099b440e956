"""Declares flags to click, and lets click read the spellings that `opt` takes.

click would misread `-pases=x` as `-p ases=x`, and refuses `-stats=false`. So it is told only of
names with two dashes that all take a value, and the arguments are first put in that form:

    -passes dce -stats -j4 @more    =>    --passes=dce --stats=true --j=4 ...
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import click

from pyopt.diagnostics import Location, PyoptError, did_you_mean, shorten

T = TypeVar("T")

_MOST_RESPONSE_FILES = 100


class Flag(Generic[T]):
    """A flag, declared as an attribute of a class. `print_after` stands for `-print-after`.

    On an instance of that class, the attribute is the flag's value, or else its default. A flag
    with an `implied` value may stand alone, and takes another value only after `=`.
    """

    def __init__(
        self,
        help: str,
        default: T,
        *,
        metavar: str = "",
        alias: str = "",
        implied: str | None = None,
        **click_settings: Any,
    ) -> None:
        self.help, self.default, self.metavar, self.implied = help, default, metavar, implied
        self._alias, self._click_settings = alias, click_settings

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.spellings = [name.replace("_", "-")]
        if self._alias:
            self.spellings.append(self._alias)

    def __get__(self, instance: object, owner: type) -> T:
        return self.default

    def as_option(self) -> click.Option:
        declarations = [self.name, *(f"--{spelling}" for spelling in self.spellings)]
        return click.Option(declarations, **self._click_settings)


def switch(help: str, *, alias: str = "") -> Flag[bool]:
    """A flag that is on if it is given, unless as `-flag=false`."""
    return Flag(help, False, alias=alias, implied="true", type=click.BOOL)


def text(metavar: str, help: str, **settings: Any) -> Flag[str | None]:
    """A flag that keeps the last value given to it, and is None without one."""
    return Flag(help, None, metavar=metavar, **settings)


def repeated(metavar: str, help: str) -> Flag[tuple[str, ...]]:
    """A flag that keeps every value given to it."""
    return Flag(help, (), metavar=metavar, multiple=True)


def declared_flags(group: type) -> list[Flag[Any]]:
    """The flags that this class itself declares, in order."""
    return [each for each in vars(group).values() if isinstance(each, Flag)]


def parse_flags(
    flags: Sequence[Flag[Any]], arguments: list[str], *, interspersed: bool = True
) -> tuple[dict[str, Any], list[str]]:
    """The values of the flags that were given, by attribute, and the other arguments.

    Without `interspersed`, the first word that is not a flag ends the flags.
    """
    by_name = {name: flag for flag in flags for name in flag.spellings}
    words, given = _in_click_form(arguments, by_name, interspersed)
    # click takes time over each flag that it knows, so it is shown only those that were given.
    command = click.Command(
        "pyopt", params=[flag.as_option() for flag in given], add_help_option=False
    )
    try:
        context = command.make_context("pyopt", words, allow_extra_args=True)
    except click.BadParameter as error:
        assert error.param is not None
        spelling = error.param.opts[0].removeprefix("-")
        raise PyoptError(f"bad value for '{spelling}': {error.message}") from None
    return context.params, context.args


def _in_click_form(
    arguments: list[str], flags: Mapping[str, Flag[Any]], interspersed: bool
) -> tuple[list[str], Iterable[Flag[Any]]]:
    """The arguments as `--name=value ... -- operand ...`, and the flags among them."""
    options: list[str] = []
    operands: list[str] = []
    given: dict[Flag[Any], None] = {}
    words = _Words(arguments)
    for word in words:
        if word == "--":
            break
        if word == "-" or not word.startswith("-"):
            operands.append(word)
            if not interspersed:
                break
        else:
            name, value = _name_and_value(word, words, flags)
            options.append(f"--{name}={value}")
            given[flags[name]] = None
    return [*options, "--", *operands, *words.rest()], given


def _name_and_value(
    word: str, following: Iterator[str], flags: Mapping[str, Flag[Any]]
) -> tuple[str, str]:
    name, equals, value = word.removeprefix("-").removeprefix("-").partition("=")
    if name.startswith("j") and name[1:].isdecimal():
        return "j", name[1:]
    if name not in flags:
        raise _unknown_flag(name, flags)
    flag = flags[name]
    if flag.implied is not None:
        return name, value or flag.implied
    if equals:
        return name, value
    next_word = next(following, None)
    if next_word is None:
        raise PyoptError(f"'-{name}' needs a value: -{name}={flag.metavar}")
    return name, next_word


def _unknown_flag(name: str, known: Iterable[str]) -> PyoptError:
    from pyopt.llvm.options import DEFAULT_OPTIONS
    from pyopt.llvm.toolchain import Toolchain
    from pyopt.pipeline.registry import pass_names

    if name in pass_names() or name in Toolchain(DEFAULT_OPTIONS).catalog.levels:
        hint = f"; to run that pass, write '-passes={name}'"
    else:
        other = f"; -help lists the flags, and one of LLVM's is written -Xopt=-{shorten(name)}"
        hint = did_you_mean(name, known, "-") or other
    return PyoptError(f"unknown flag '-{shorten(name)}'{hint}")


class _Words(Iterator[str]):
    """The arguments one by one, with each `@FILE` replaced by the words in that file."""

    def __init__(self, arguments: list[str]) -> None:
        self._stack = arguments[::-1]
        self._files_read = 0

    def __next__(self) -> str:
        while self._stack:
            word = self._stack.pop()
            if word == "@" or not word.startswith("@"):
                return word
            self._stack += reversed(self._read(word[1:]))
        raise StopIteration

    def rest(self) -> list[str]:
        """The words that are left, as they were written."""
        return self._stack[::-1]

    def _read(self, path: str) -> list[str]:
        import shlex

        self._files_read += 1
        if self._files_read > _MOST_RESPONSE_FILES:
            raise PyoptError("response files include each other", Location(path))
        try:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                return shlex.split(file.read())
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise PyoptError(f"cannot read arguments: {reason}", Location(path)) from None
