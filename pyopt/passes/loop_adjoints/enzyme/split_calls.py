"""Split mode's calls: `__enzyme_augmentfwd` gives a handle, and `__enzyme_reverse` takes it.

The handle points to the tape's state. Behind that lies what the first call was made with: the
function and the shadows. The second call compares them with its own, since a tape that is read by
another derivative, or for other shadows, would give wrong numbers.
"""

from __future__ import annotations

from pyopt.ir import FALSE, PTR, TRUE, Builder, Function, Value
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.enzyme.requests import Request
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.routines.stack import State


def _identity(request: Request, forward: Function, arguments: list[Value]) -> list[Value]:
    """What both calls must agree on. `arguments` are those of the forward half."""
    found: list[Value] = [forward]
    position = 0
    for parameter in request.goal.parameters:
        count = request.goal.shadow_count(parameter)
        if parameter.passing is Passing.DUP and arguments[position].type is PTR:
            found += arguments[position + 1 : position + 1 + count]
        position += 1 + count
    return found


def _address(runtime: Runtime, builder: Builder, handle: Value, index: int) -> Value:
    return runtime.offset(builder, handle, (State.WORDS + index) * runtime.word_bytes)


def hand_out_tape(
    runtime: Runtime,
    builder: Builder,
    request: Request,
    forward: Function,
    arguments: list[Value],
    results: list[Value],
) -> list[Value]:
    """Complete the handle that the forward half has returned. Gives the request's results."""
    handle, *rest = results
    for index, value in enumerate(_identity(request, forward, arguments)):
        builder.store(value, _address(runtime, builder, handle, index))
    if not request.options.returns_value:
        rest = []
    if request.options.tape_buffer is None:
        return [handle, *rest]
    builder.store(handle, request.options.tape_buffer, align=1)
    return rest


def tape_arguments(
    runtime: Runtime, builder: Builder, request: Request, forward: Function, arguments: list[Value]
) -> list[Value]:
    """Check the handle of a reverse request, and give the last arguments of the reverse half."""
    options = request.options
    handle = request.handle
    if handle is None:
        assert options.tape_buffer is not None
        handle = builder.load(PTR, options.tape_buffer, align=1)
    message = (
        f"{report.in_source(request.call)}: error: the tape is not from a call of "
        f"'__enzyme_augmentfwd' in this module with the same function, markers and shadows"
    )
    runtime.stop_if(builder, builder.is_null(handle), message)
    # One test after the other, since the handle of another function may be shorter.
    for index, value in enumerate(_identity(request, forward, arguments)):
        recorded = builder.load(value.type, _address(runtime, builder, handle, index))
        runtime.stop_if(builder, builder.icmp("ne", recorded, value), message)
    return [handle, TRUE if options.keeps_tape else FALSE]
