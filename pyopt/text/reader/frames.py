"""Takes a call or a function's header apart into a frame and its arguments.

    %r = call i32 @f(ptr nonnull %p, i64 8) #1

The *frame* is the statement without its arguments, here `%r = call i32 @f() #1`. A module has far
fewer frames and single arguments than combinations of them. The grammar still reads every part: an
argument is read as the only one of a *stand-in* statement, `call void @f(ptr nonnull %p)`. If the
grammar refuses a part, the caller parses the whole statement instead.
"""

from __future__ import annotations

import functools
from typing import Generic, TypeVar

from pyopt.diagnostics import IRError
from pyopt.text.reader.shapes import HOLE, Shaped, Shapes
from pyopt.text.source import ReadError
from pyopt.text.syntax.parser import NotOneStatement

T = TypeVar("T", bound=Shaped)

# What reading a part may raise.
REFUSALS = (NotOneStatement, ReadError, IRError)
_OPENING = HOLE + "("


def has_arguments(shape: str, stand_in: str) -> bool:
    """Whether a statement seems to have a fixed list of arguments, and is not itself a stand-in."""
    head, _, rest = shape.partition(_OPENING)
    return rest[:1] not in ")" and head != stand_in and "..." not in shape


class Parts(Generic[T]):
    """The templates of a statement's parts."""

    __slots__ = ("_inside", "arguments", "callee", "fixed", "frame")

    def __init__(self, shapes: Shapes[T], shape: str, names: list[str], stand_in: str) -> None:
        """`stand_in` is what comes before the function's name in an argument's statement.

        It starts with a line end, so that it is not the shape of any real line.
        """
        head, _, rest = shape.partition(_OPENING)
        end = _closing_parenthesis(rest)
        # The hole of the function's name, and how many holes the arguments have.
        self.callee, self._inside = head.count(HOLE), rest.count(HOLE, 0, end)
        shift = self.callee
        outer = names[: shift + 1] + names[shift + 1 + self._inside :]
        self.frame = shapes.template(head + _OPENING + rest[end:], outer)
        self.fixed = list(map(self.frame_hole, self.frame.fixed))
        # Each argument's template, and what to add to its holes to get those of the statement.
        self.arguments: list[tuple[T, int]] = []
        for text in split_list(rest[:end]):
            alone = f"{stand_in}{_OPENING}{text})"
            argument = shapes.simple.get(alone)
            if argument is None:
                own = names[shift + 1 : shift + 1 + text.count(HOLE)]
                argument = shapes.template(alone, ["@f", *own])
                self.fixed += [hole + shift for hole in argument.fixed]
            self.arguments.append((argument, shift))
            shift += argument.width - 1
        self.fixed.sort()

    def frame_hole(self, hole: int) -> int:
        """The hole of the whole statement that a hole of the frame stands for."""
        return hole if hole <= self.callee else hole + self._inside


def _closing_parenthesis(text: str) -> int:
    end, depth = -1, 1
    while depth:
        start, end = end + 1, text.find(")", end + 1)
        if end < 0:
            raise NotOneStatement
        depth += text.count("(", start, end) - 1
    return end


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    pieces = text.split(", ")
    if not any(map(_brackets_opened, pieces)):
        return pieces
    arguments, start, depth = [], 0, 0
    for end, piece in enumerate(pieces, 1):
        depth += _brackets_opened(piece)
        if not depth or end == len(pieces):
            arguments.append(", ".join(pieces[start:end]))
            start = end
    return arguments


@functools.lru_cache(maxsize=10_000)
def _brackets_opened(text: str) -> int:
    return sum(map(text.count, "([{<")) - sum(map(text.count, ")]}>"))
