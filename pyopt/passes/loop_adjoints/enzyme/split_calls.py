"""Split mode's calls: `__enzyme_augmentfwd` gives a handle, and `__enzyme_reverse` takes it.

The handle points to the tape's state. Behind that lie the reverse half that can read this tape, a
fingerprint of the request, and its shadows. The second call goes through that function pointer, so
it may be in another module. It first compares the rest with its own, since a tape that is used for
another request would give wrong numbers.
"""

from __future__ import annotations

from zlib import crc32

from pyopt.ir import FALSE, PTR, TRUE, Function, Value
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.enzyme.requests import Request
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.routines.definition import Code, Field
from pyopt.passes.loop_adjoints.routines.stack import Handle


def _expected(runtime: Runtime, request: Request, arguments: list[Value]) -> dict[Field, Value]:
    """What both calls must agree on. `arguments` are those of the forward half."""
    goal = request.goal
    passings = [each.passing.value for each in goal.parameters]
    text = f"{goal.function.name} {goal.function.function_type} {passings} {goal.width}"
    shadows: list[Value] = []
    position = 0
    for parameter in goal.parameters:
        count = goal.shadow_count(parameter)
        if parameter.passing is Passing.DUP and arguments[position].type is PTR:
            shadows += arguments[position + 1 : position + 1 + count]
        position += 1 + count
    fingerprint = runtime.size(crc32(text.encode(errors="replace")))
    fields = (Field(Handle.SHADOWS.position + index) for index in range(len(shadows)))
    return {Handle.FINGERPRINT: fingerprint, **dict(zip(fields, shadows, strict=True))}


def hand_out_tape(
    code: Code, request: Request, reverse: Function, arguments: list[Value], results: list[Value]
) -> list[Value]:
    """Complete the handle that the forward half has returned. Gives the request's results."""
    handle, *rest = results
    code.set(handle, Handle.REVERSE, reverse)
    for field, value in _expected(code.runtime, request, arguments).items():
        code.set(handle, field, value)
    if not request.options.returns_value:
        rest = []
    if request.options.tape_buffer is None:
        return [handle, *rest]
    code.store(handle, request.options.tape_buffer, align=1)
    return rest


def take_tape(code: Code, request: Request, arguments: list[Value]) -> tuple[Value, list[Value]]:
    """Check the handle of a reverse request. Gives the reverse half, and its last arguments."""
    options, handle = request.options, request.handle
    if handle is None:
        assert options.tape_buffer is not None
        handle = code.load(PTR, options.tape_buffer, align=1)
    message = (
        f"{report.in_source(request.call)}: error: the tape is not from a call of "
        "'__enzyme_augmentfwd' with the same function, markers and shadows"
    )
    code.runtime.stop_if(code, code.is_null(handle), message)
    # One test after the other, since the handle of another function may be shorter.
    for field, value in _expected(code.runtime, request, arguments).items():
        code.runtime.stop_if(code, code.icmp("ne", code.get(handle, field), value), message)
    return code.get(handle, Handle.REVERSE), [handle, TRUE if options.keeps_tape else FALSE]
