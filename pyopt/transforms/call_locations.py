"""Keeps debug info valid when a call becomes direct.

An indirect call may lack a location. If a direct one does, and both functions have debug info, LLVM
discards the debug info of the whole module.
"""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.ir import Function, Instruction
from pyopt.ir.builder import line_zero


def locate_calls(function: Function, among: Iterable[Instruction] | None = None) -> None:
    """Put the calls that need a location, and have none, on line 0."""
    scope = function.subprogram
    if scope is None:
        return
    for call in function.find("call", "invoke") if among is None else among:
        if call.opcode.is_call and call.debug_loc is None:
            callee = call.called_function
            if callee is not None and callee.subprogram is not None:
                call.debug_loc = line_zero(scope)
