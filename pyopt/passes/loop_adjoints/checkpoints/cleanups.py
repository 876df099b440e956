"""Inlines the destructors in landing pads, which unoptimized C++ leaves as calls.

Temporaries can move to the pool only if every `free` that may get one is in sight, also on the
paths that an exception takes.
"""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir import Function, Instruction
from pyopt.passes.loop_adjoints.program import ReturningBody
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.transforms.inlining.splice import inline_call

_DEEPEST, _MOST_CALLS = 16, 2000


def inline_cleanups(function: Function, body_of: Callable[[Function], Function]) -> None:
    """`body_of` gives a tidy copy of a callee."""
    budget = _MOST_CALLS
    for _ in range(_DEEPEST):
        blocks = ReturningBody(function).other_blocks
        calls = [each for block in blocks for each in block.instructions if _is_cleanup(each)]
        budget -= len(calls)
        if not calls or budget < 0:
            return
        for call in reversed(calls):
            callee, convention = call.callee, call.calling_convention
            assert isinstance(callee, Function)
            body = body_of(callee)
            call.callee, call.calling_convention = body, body.calling_convention
            if not inline_call(call):
                call.callee, call.calling_convention = callee, convention


def _is_cleanup(call: Instruction) -> bool:
    callee = call.called_function if call.opcode.is_call else None
    if callee is None or callee.is_declaration or call.has_attribute("noreturn"):
        return False
    return library_role(call) is Role.UNKNOWN and any(a.type.is_pointer for a in call.arguments)
