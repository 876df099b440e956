"""The checkpoints that divide a loop's trips into segments; see `checkpoints/replay.py`.

A segment ends when its tape is as large as all the checkpoints so far. With n trips that each push
t bytes and overwrite the same s bytes, tape and checkpoints then both take about sqrt(2 n t s).
The trip count need not be known, and a loop with a short tape stays one segment.

In the plain bodies no checkpoint is ever due, which leaves the ordinary gradient.
"""

from __future__ import annotations

from pyopt.ir import FALSE, I1, PTR, TRUE, Value, zero
from pyopt.passes.loop_adjoints.routines import undo_log
from pyopt.passes.loop_adjoints.routines.definition import Code, Field, do_nothing, routine
from pyopt.passes.loop_adjoints.routines.stack import State
from pyopt.passes.loop_adjoints.routines.undo_log import Log

_SHORTEST_TAPE = 1 << 20
# The fields of the state that say, with the top, where the tape ends.
_TAPE_FIELDS = (State.BASE, State.LIMIT, State.CHUNK, State.PASSED)


class _Checkpoint:
    """It starts with the undo log of its segment, and ends with the values of the header's phis."""

    PREVIOUS, TRIP = Field(Log.WORDS), Field(Log.WORDS + 1, is_pointer=False)
    # Where the tape ended when the loop began.
    TOP, POSITION = Field(Log.WORDS + 2), Field(Log.WORDS + 3, is_pointer=False)
    TAPE = tuple(
        each._replace(position=index) for index, each in enumerate(_TAPE_FIELDS, Log.WORDS + 4)
    )
    VALUES = Field(TAPE[-1].position + 1)


def values(code: Code, state: Value) -> Value:
    """Where the latest checkpoint keeps the phis."""
    return code.address(code.get(state, State.CHECKPOINT), _Checkpoint.VALUES)


def _position(code: Code, state: Value, top: Value) -> Value:
    return code.add(code.get(state, State.PASSED), code.distance(code.get(state, State.BASE), top))


@routine("segment.is_due", I1, plain=lambda code, state, top, trip: FALSE)
def is_due(code: Code, state: Value, top: Value, trip: Value) -> Value:
    code.return_if(code.is_null(trip), TRUE)
    start = code.get(code.get(state, State.CHECKPOINT), _Checkpoint.POSITION)
    limit = code.maximum(code.get(state, State.LOGGED), _SHORTEST_TAPE)
    return code.icmp("uge", code.sub(_position(code, state, top), start), limit)


@routine("segment.begin", PTR, plain=lambda code, state, top, trip, size: top)
def begin(code: Code, state: Value, top: Value, trip: Value, size: Value) -> Value:
    """Drop the last segment's tape, and add a checkpoint with room for values. Gives the top."""
    previous, new_top = code.get(state, State.CHECKPOINT), code.variable(top)
    with code.when(code.is_not_null(trip)):
        for field, saved in zip(_TAPE_FIELDS, _Checkpoint.TAPE, strict=True):
            code.set(state, field, code.get(previous, saved))
        code.store(code.get(previous, _Checkpoint.TOP), new_top)
    total = code.add(size, _Checkpoint.VALUES.position * code.runtime.word_bytes)
    checkpoint, top = code.checked(code.runtime.allocate(code, total)), code.read(new_top)
    for field, saved in zip(_TAPE_FIELDS, _Checkpoint.TAPE, strict=True):
        code.set(checkpoint, saved, code.get(state, field))
    code.set(checkpoint, _Checkpoint.PREVIOUS, previous)
    code.set(checkpoint, _Checkpoint.TRIP, trip)
    code.set(checkpoint, _Checkpoint.TOP, top)
    code.set(checkpoint, _Checkpoint.POSITION, _position(code, state, top))
    code.set(state, State.CHECKPOINT, checkpoint)
    code.set(state, State.LOG, checkpoint)
    code.set(state, State.LOGGED, code.add(code.get(state, State.LOGGED), total))
    return top


@routine("segment.starts_after", I1, plain=lambda code, state, trip: FALSE)
def starts_after(code: Code, state: Value, trip: Value) -> Value:
    """Whether this trip is the last one before the latest checkpoint."""
    first = code.get(code.get(state, State.CHECKPOINT), _Checkpoint.TRIP)
    return code.icmp("eq", first, code.add(trip, 1))


@routine("segment.end", plain=do_nothing)
def end(code: Code, state: Value) -> None:
    """The latest segment has been reversed. Take memory back to its start, and drop it.

    From the first time on, the state's log keeps what memory held when the function returned.
    """
    runtime, checkpoint = code.runtime, code.get(state, State.CHECKPOINT)
    with code.when(code.icmp("eq", code.get(state, State.LOG), checkpoint)):
        log = runtime.allocate(code, runtime.size(Log.WORDS * runtime.word_bytes))
        code.set(state, State.LOG, code.checked(log))
    previous = code.get(checkpoint, _Checkpoint.PREVIOUS)
    with code.when(code.is_not_null(previous)):
        undo_log.undo(runtime, code, state, checkpoint, code.get(state, State.LOG))
    code.set(state, State.CHECKPOINT, previous)
    undo_log.free(runtime, code, checkpoint)


@routine("segment.rewind", plain=do_nothing)
def rewind(code: Code, state: Value) -> None:
    """Take memory back to the start of the latest segment, which is about to run again."""
    checkpoint = code.get(state, State.CHECKPOINT)
    undo_log.undo(code.runtime, code, state, checkpoint, code.get(state, State.LOG))


@routine("segment.restore", plain=do_nothing)
def restore(code: Code, state: Value) -> None:
    """Give memory what it held when the function returned."""
    log = code.get(state, State.LOG)
    code.return_if(code.is_null(log))
    undo_log.undo(code.runtime, code, state, log, zero(PTR))
    undo_log.free(code.runtime, code, log)
