"""How a rule reports that it is broken.

Most rules raise an error that has no place yet. The loop that applies them to an instruction or a
global gives it that place, so that a rule is one condition and one sentence.
"""

from __future__ import annotations

from collections.abc import Callable

from pyopt.diagnostics import Diagnostic, Location, PyoptError, shorten
from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.globals import GlobalValue
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import Local
from pyopt.ir.metadata import MDNode
from pyopt.ir.module import Module

# A rule for instructions raises PyoptError if it is broken.
Rule = Callable[[Instruction], None]
Where = Local | GlobalValue | DebugRecord | Location | None


class BrokenDebugInfo(PyoptError):
    """A fault for which LLVM drops the module's debug info, but still compiles the module."""


def invalid(message: str, where: Where = None, *notes: Diagnostic) -> PyoptError:
    return placed(PyoptError(message, None, notes), where)


def broken_debug_info(message: str, where: Where = None, *notes: Diagnostic) -> PyoptError:
    return placed(BrokenDebugInfo(message, None, notes), where)


def require(holds: object, message: str, where: Where = None) -> None:
    if not holds:
        raise invalid(message, where)


def placed(error: PyoptError, where: Where) -> PyoptError:
    """The error, at `where` unless it has a place already."""
    _, _, location, notes = error.diagnostic
    if location is not None or where is None:
        return error
    # What a pass made or edited is not on the line that the message shows.
    if isinstance(where, Instruction) and where._origin is None:
        notes = (Diagnostic("note", f"the instruction is: {shorten(where, 200)}"), *notes)
    elif isinstance(where, GlobalValue) and where._statement is None:
        notes = (Diagnostic("note", f"the global is {quoted_name(where)}"), *notes)
    location = where if isinstance(where, Location) else where.location
    error.diagnostic = error.diagnostic._replace(location=location, notes=notes)
    return error


def quoted_name(value: Local | GlobalValue) -> str:
    """`'%x'` or `'@f'`, for a message."""
    return f"'{shorten(value.label if isinstance(value, Local) else value._summary())}'"


def node_location(node: MDNode) -> Location | None:
    """The line that defines a numbered node."""
    module = node._module
    if module is None or module._source is None:
        return None
    return module._locate(module._source.node_statement(node))


def named_metadata_location(module: Module, name: str) -> Location:
    found = module._source.locate_named_metadata(name) if module._source else None
    return found or Location(module.name)
