"""Finds the place in the user's file of what LLVM complains about.

LLVM sees the module as pyopt prints it, so its line numbers are not the user's, and its verifier
gives none at all but quotes the values at fault. Either way the fault is first found in the
printed text. Reading that text again pairs each of its lines with a value of the module.
"""

from __future__ import annotations

import re
from bisect import bisect_right

from pyopt.diagnostics import Location, PyoptError
from pyopt.ir import Function, GlobalValue, Instruction, Module
from pyopt.text.files import read_text

# What LLVM may add to a statement or number differently.
_INCIDENTAL = re.compile(r", align \d+|, ![\w.]+ !\d+| #\d+|(?<=!)\d+")
_GLOBAL = re.compile(r'(?:ptr(?: addrspace\(\d+\))? |in function @?)@?("[^"]*"|[-\w$.]+)')


def locate_line(module: Module, text: str, line: int) -> Location | None:
    """The place of the instruction or global that starts on this line of the printed `text`."""
    try:
        copies = _values(read_text(text, module.name))
    except PyoptError:
        return None
    originals = _values(module)
    index = bisect_right(copies, line, key=_line_of) - 1
    if len(copies) != len(originals) or index < 0 or _line_of(copies[index]) != line:
        return None
    return originals[index].location


def locate_quoted(module: Module, text: str, quoted: list[str]) -> Location | None:
    """The place of the first of the values that LLVM has quoted which can be found."""
    lines = text.split("\n")
    indices: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        indices.setdefault(_essence(line), []).append(index)
    matches = [indices.get(_essence(quote), []) for quote in quoted if quote.strip()]
    for found in matches:
        if len(found) == 1 and (place := locate_line(module, text, _user_of(lines, found[0]) + 1)):
            return place
    for quote in quoted:
        named = _GLOBAL.fullmatch(quote.strip())
        if named and (value := module.get_global(named[1].strip('"'))):
            return value.location
    # A statement that is at fault by itself is so wherever it is repeated.
    if len(matches) == 1 and len({lines[index] for index in matches[0]}) == 1:
        return locate_line(module, text, matches[0][0] + 1)
    return None


def _user_of(lines: list[str], index: int) -> int:
    """For the definition of a metadata node, the first line that names the node."""
    node = re.match(r"!\d+", lines[index])
    if node is None:
        return index
    mention = re.compile(rf"{node[0]}\b")
    return next(each for each, line in enumerate(lines) if mention.search(line))


def _essence(line: str) -> str:
    return _INCIDENTAL.sub("", line.strip())


def _values(module: Module) -> list[GlobalValue | Instruction]:
    """The globals and instructions, in the order in which they are printed."""
    values: list[GlobalValue | Instruction] = [*module.variables, *module.aliases, *module.ifuncs]
    for function in filter(_is_printed_as_read, module.functions):
        values += [function, *function.instructions]
    return values


def _is_printed_as_read(function: Function) -> bool:
    # The printer declares the debug intrinsics that it needs.
    return not function.name.startswith("llvm.dbg.")


def _line_of(value: GlobalValue | Instruction) -> int:
    return value.location.line if value.location else 0
