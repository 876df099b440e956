"""The syntax of a pipeline, which pyopt shares with LLVM: `a,function(b),c<x;k=v>`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyopt.diagnostics import PyoptError, shorten

_HEAD = re.compile(r"([^\s,()<>]+)(?:<[^<>]*>)*")
_DEEPEST_NESTING = 100


class Element(NamedTuple):
    """A pass, or a group that holds other elements. Its `head` is its name and its options."""

    name: str
    head: str
    children: tuple[Element, ...] = ()

    @property
    def options(self) -> str:
        return self.head[len(self.name) + 1 : -1]

    def walk(self) -> Iterator[Element]:
        """This element and all that it holds, in the order written."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def leaves(self) -> list[Element]:
        return [element for element in self.walk() if not element.children]

    def __str__(self) -> str:
        return f"{self.head}({','.join(map(str, self.children))})" if self.children else self.head


def parse_elements(text: str) -> tuple[Element, ...]:
    if not text:
        return ()
    elements, end = _sequence(text, 0, 0)
    if end < len(text):
        raise _invalid(text, end, "','")
    return elements


def _sequence(text: str, at: int, depth: int) -> tuple[tuple[Element, ...], int]:
    """The elements from `at` on that commas join, and the offset that follows them."""
    if depth > _DEEPEST_NESTING:
        raise PyoptError(f"a pipeline may be nested at most {_DEEPEST_NESTING} deep")
    elements = []
    while True:
        head = _HEAD.match(text, at)
        if head is None:
            raise _invalid(text, at, "a pass name")
        children: tuple[Element, ...] = ()
        at = head.end()
        if text.startswith("(", at):
            children, at = _sequence(text, at + 1, depth + 1)
            if not text.startswith(")", at):
                raise _invalid(text, at, "',' or ')'")
            at += 1
        elements.append(Element(head[1], head[0], children))
        if not text.startswith(",", at):
            return tuple(elements), at
        at += 1


def _invalid(text: str, at: int, wanted: str) -> PyoptError:
    return PyoptError(f"invalid pipeline '{shorten(text)}': expected {wanted} at column {at + 1}")
