"""How much a function's stack frame may grow: the one rule for inlining and specialization.

Stack memory that a callee took, or that a variable-length array took, is given back when the call
or the array's scope ends. Once it is part of a fixed frame, it is held for as long as the function
runs, on every path, and in every level of a recursion. So:

- a frame grows by at most 64 KiB in one run of a pass;
- the frame of a function that may be re-entered grows by at most 1 KiB, and takes no
  variable-length array at all.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from pyopt.analysis.scc import nodes_in_cycles
from pyopt.ir import Function, InlineAsm, Instruction, Module

_MOST_BYTES = 1 << 16
_MOST_BYTES_IF_RECURSIVE = 1 << 10


class FrameBudget:
    """What each function's frame may still take, over one run of a pass."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._spent = Counter[Function]()
        self._originals: dict[Function, Function] = {}

    def why_no_room(self, function: Function, size: int, *, is_variable: bool) -> str | None:
        """Why a frame may not take `size` more bytes. `is_variable` is for a dynamic alloca."""
        if not size and not is_variable:
            return None
        total = self._spent[function] + size
        if total > _MOST_BYTES:
            return f"the stack frame would grow by {total} bytes"
        if not is_variable and total <= _MOST_BYTES_IF_RECURSIVE:
            return None
        if not self._may_recurse(function):
            return None
        growth = "a variable-length array" if is_variable else f"{total} more bytes"
        return f"each stack frame of a recursion would hold {growth}"

    def spend(self, function: Function, size: int) -> None:
        self._spent[function] += size

    def inherit(self, clone: Function, original: Function) -> None:
        """A clone has the frame of its original, and may take its place in a recursion."""
        self._spent[clone] = self._spent[original]
        self._originals[clone] = original

    def _may_recurse(self, function: Function) -> bool:
        while function not in self._is_recursive:
            function = self._originals[function]
        return self._is_recursive[function]

    @cached_property
    def _is_recursive(self) -> dict[Function, bool]:
        """Whether each function is on a cycle of calls. None stands for all unknown code."""
        defined = [function for function in self._module.functions if not function.is_declaration]
        callees: dict[Function | None, list[Function | None]] = {
            function: _possible_callees(function) for function in defined
        }
        callees[None] = [function for function in defined if _has_address_taken(function)]
        in_cycles = nodes_in_cycles(callees)
        return {each: each in in_cycles and "norecurse" not in each.attributes for each in defined}


def _possible_callees(function: Function) -> list[Function | None]:
    found: list[Function | None] = []
    for call in function.find("call", "invoke", "callbr"):
        callee = call.callee
        if isinstance(callee, Function) and not callee.is_declaration:
            found.append(callee)
        elif _may_call_back(call):
            found.append(None)
    return found


def _may_call_back(call: Instruction) -> bool:
    if isinstance(call.callee, InlineAsm) or call.intrinsic:
        return False
    return not call.has_attribute("nocallback")


def _has_address_taken(function: Function) -> bool:
    for user in function.users:
        if not isinstance(user, Instruction) or not user.opcode.is_call:
            return True
        if function in user.operands[:-1]:
            return True
    return False
