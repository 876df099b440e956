"""Gives a module new contents from text, as if a pass had edited it into that state.

This is how the result of LLVM's passes comes back. The module remains the same object, and so does
each named struct and each global that kept its name and type. Arguments, blocks, instructions and
metadata nodes are all new. A function's revision grows only if its text has changed, leaving aside
the numbers of attribute groups and metadata nodes, which shift when something else changes.
"""

from __future__ import annotations

import re
from functools import cached_property

from pyopt.ir import Constant, Function, GlobalValue, Module, StructType
from pyopt.text.literals import read_name
from pyopt.text.reader.module import read_module
from pyopt.text.reader.objects import G, NewObjects

_NAME = r'(?:"[^"\n]*"|[-\w$.]+)'
_STRUCT = re.compile(rf"^(%{_NAME}) = type (.*)", re.MULTILINE)
_VARIABLE = re.compile(rf"^(@{_NAME}) = .*", re.MULTILINE)
# The rest of a header, and a body up to its closing brace.
_FUNCTION = re.compile(
    rf'^de(?:clare|(fine)) (?:[^@"\n]|"[^"\n]*")*(@{_NAME}).*(?(1)(?:\n(?!\}}).*)*)', re.MULTILINE
)
_NUMBERED = re.compile(r"^(?:attributes )?([!#]\d+) = (.*)", re.MULTILINE)
_REFERENCE = re.compile(r'("[^"\n]*")|[!#]\d+')
_COMMENT = re.compile(r'("[^"\n]*")| *;.*')
# How many references deep metadata is compared. That reaches the properties of a loop, the domain
# of an alias scope and the type in a TBAA tag, and it ends on cycles.
_METADATA_DEPTH = 3


def reread(module: Module, old_text: str, new_text: str, source_name: str) -> None:
    """Make `module`, which prints as `old_text`, hold `new_text`. Both are in LLVM's layout.

    Locations will name `source_name` as their file. If the text cannot be read, this raises
    PyoptError, and the module is of no further use.
    """
    old, new = _Definitions(old_text), _Definitions(new_text)
    name, revision, edits = module.name, module.revision, 0
    old_globals = module.globals
    revisions = {each: each.revision for each in module.functions}
    for function in revisions:
        for block in function.blocks[:]:
            block.parent = None
    read_module(new_text, source_name, objects=_EarlierObjects(module, old.has_structs_of(new)))
    module.name = name

    for value in old_globals:
        if value not in module._globals:
            value._module = None
            edits += 1
    for value in module.globals:
        is_changed = not old.has_global_of(new, value._name)
        if isinstance(value, Function):
            is_changed |= value not in revisions
            value.revision = revisions.get(value, 0) + (1 if is_changed else 0)
        if is_changed:
            edits += 1
    if not edits and not is_same_code(old_text, new_text):
        edits = 1
    module.revision = revision + edits


def was_read_from(module: Module, text: str) -> bool:
    """Whether this is the text that the module was last read from."""
    return getattr(module._source, "text", None) == text


def is_same_code(first: str, second: str) -> bool:
    """Whether two texts differ at most in their comments and empty lines."""
    return _code_lines(first) == _code_lines(second)


def _code_lines(text: str) -> list[str]:
    return [line for line in _without_comments(text).split("\n") if line]


def _without_comments(text: str) -> str:
    return _COMMENT.sub(r"\1", text)


class _EarlierObjects(NewObjects):
    """Hands the reader the objects of a module that it has read before, emptied."""

    def __init__(self, module: Module, keeps_structs: bool) -> None:
        self._module = module
        self._structs = dict(module._structs) if keeps_structs else {}
        self._globals = {value._name: value for value in module.globals}

    def module(self, name: str) -> Module:
        Module.__init__(self._module, name)
        for value in self._globals.values():
            _forget_users(value)
        return self._module

    def struct(self, name: str | int) -> StructType:
        return self._structs.get(name) or super().struct(name)

    def global_value(self, blank: G, name: str | int) -> G:
        earlier = self._globals.get(name)
        if not isinstance(earlier, type(blank)):
            return blank
        if earlier.value_type is not blank.value_type or earlier.type is not blank.type:
            return blank
        # The constants that are built on a global are interned in it, and keep their identity too.
        derived = earlier._derived
        type(blank).__init__(earlier, blank.value_type, blank.type)
        earlier._derived = derived
        return earlier


def _forget_users(value: GlobalValue) -> None:
    """Empty the use lists of a global and of the constants that are built on it."""
    pending: list[Constant] = [value]
    while pending:
        constant = pending.pop()
        constant._users = []
        pending += (constant._derived or {}).values()


class _Definitions:
    """The text of each thing that a module defines, for comparing it with another module."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._structs = dict(_STRUCT.findall(text))
        self._globals: dict[str | int | None, str] = {
            **{read_name(match[1]): match[0] for match in _VARIABLE.finditer(text)},
            **{read_name(match[2]): match[0] for match in _FUNCTION.finditer(text)},
        }
        self._digests: dict[tuple[str, int], str] = {}

    def has_structs_of(self, other: _Definitions) -> bool:
        """Whether each struct name that both modules have stands for the same type in both."""
        return all(other._structs.get(name, body) == body for name, body in self._structs.items())

    def has_global_of(self, other: _Definitions, name: str | int | None) -> bool:
        """Whether both modules define the global of this name, and in the same way."""
        if name not in self._globals or name not in other._globals:
            return False
        mine, theirs = (_without_comments(each._globals[name]) for each in (self, other))
        if self._resolved(mine, 0) != other._resolved(theirs, 0):
            return False
        return self._resolved(mine, _METADATA_DEPTH) == other._resolved(theirs, _METADATA_DEPTH)

    @cached_property
    def _numbered(self) -> dict[str, str]:
        return dict(_NUMBERED.findall(self._text))

    def _resolved(self, text: str, depth: int) -> str:
        """The text with each `#N` and `!N` replaced by a digest of what it stands for."""
        return _REFERENCE.sub(lambda match: match[1] or self._digest(match[0], depth), text)

    def _digest(self, reference: str, depth: int) -> str:
        if depth == 0:
            return "?"
        if (reference, depth) not in self._digests:
            definition = self._resolved(self._numbered.get(reference, ""), depth - 1)
            self._digests[reference, depth] = str(hash(definition))
        return self._digests[reference, depth]
