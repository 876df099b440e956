"""Withdraws what functions promise about memory, for a pass that makes them do more.

LLVM deletes an unused call of a `memory(none)` function, along with any counter or log in it.
"""

from __future__ import annotations

from pyopt.ir import Function

_PROMISES = (
    *("memory", "readnone", "readonly", "writeonly", "speculatable", "nosync", "nofree"),
    *("argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "nocallback"),
)


def drop_memory_promises(*functions: Function) -> None:
    """Let these functions touch any memory. Their calls and their callers lose the promise too."""
    pending, seen = list(functions), set(functions)
    for function in pending:
        function.attributes = function.attributes.without(*_PROMISES)
        for call in function.instruction_users:
            if call.opcode.is_call and call.callee is function:
                call.attributes = call.attributes.without(*_PROMISES)
                if call.function not in seen:
                    seen.add(call.function)
                    pending.append(call.function)
