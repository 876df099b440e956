"""The tape as a segmented stack: a list of chunks, which grows without copying.

Generated code keeps the top in a register, and calls these routines only at the end of a chunk.
Whatever is pushed after one test for room lies in one chunk. The reverse sweep has a test for each
such test, which steps back to the previous chunk if the current one has become empty. Chunks stay
on the list until the gradient ends, so a tape can be read twice, or written again.
"""

from __future__ import annotations

from pyopt.ir import PTR, Value, zero
from pyopt.passes.loop_adjoints.routines import chunks
from pyopt.passes.loop_adjoints.routines.chunks import Chunk
from pyopt.passes.loop_adjoints.routines.definition import Code, Field, routine

_SMALLEST_PLAIN = 256


class State:
    """All that one thread of one call of a gradient keeps at run time. It starts as zeros."""

    # The current chunk and its data, and the first chunk.
    BASE, LIMIT, CHUNK, FIRST = Field(0), Field(1), Field(2), Field(3)
    # The top of the tape, while no function has it in a register.
    TOP = Field(4)
    # The bytes of tape in the chunks before the current one.
    PASSED = Field(5, is_pointer=False)
    # The pool of shadows, and the chunks that it takes memory from.
    POOL, POOL_CHUNKS = Field(6), Field(7)
    # The states of the threads that this one starts are a list.
    WORKERS, SIBLING = Field(8), Field(9)
    # The state of the thread that started this one, and the count of its team's ordered events.
    LEADER, EVENTS = Field(10), Field(11, is_pointer=False)
    # The latest checkpoint, the log that takes what is overwritten, and the bytes in all logs.
    CHECKPOINT, LOG, LOGGED = Field(12), Field(13), Field(14, is_pointer=False)
    WORDS = 15


class Handle:
    """In split mode, the state is on the heap, and these fields follow it."""

    REVERSE, FINGERPRINT = Field(State.WORDS), Field(State.WORDS + 1, is_pointer=False)
    SHADOWS = Field(State.WORDS + 2)


def enter(code: Code, state: Value, chunk: Value) -> Value:
    """Make a chunk the current one, and give its base."""
    base = chunks.data(code, chunk)
    code.set(state, State.CHUNK, chunk)
    code.set(state, State.BASE, base)
    code.set(state, State.LIMIT, code.get(chunk, Chunk.END))
    code.set(state, State.PASSED, code.get(chunk, Chunk.POSITION))
    return base


def _grow_plainly(code: Code, state: Value, top: Value, size: Value) -> Value:
    base = code.get(state, State.BASE)
    used, room = code.distance(base, top), code.distance(base, code.get(state, State.LIMIT))
    needed = code.maximum(code.add(used, size), size)
    needed = code.maximum(code.maximum(needed, code.add(room, room)), _SMALLEST_PLAIN)
    moved = code.checked(code.libc("realloc", PTR, base, needed))
    code.set(state, State.BASE, moved)
    code.set(state, State.LIMIT, code.ptr_add(moved, needed))
    return code.ptr_add(moved, used)


@routine("tape.grow", PTR, plain=_grow_plainly, cold=True)
def grow(code: Code, state: Value, top: Value, size: Value) -> Value:
    """Go on to a chunk with room for `size` bytes, and give the new top."""
    current = code.get(state, State.CHUNK)
    link = code.variable(code.address(state, State.FIRST))
    with code.when(code.is_not_null(current)):
        code.set(current, Chunk.RESUME, top)
        code.store(code.address(current, Chunk.NEXT), link)
    following = code.load(PTR, code.read(link))
    room = code.variable(zero(code.word))
    with code.when(code.is_not_null(following)):
        code.store(chunks.capacity(code, following), room)
    with code.when(code.icmp("ult", code.read(room), size)):
        fresh = chunks.acquire(code.runtime, code, size)
        code.set(fresh, Chunk.NEXT, following)
        code.store(fresh, code.read(link))
    chunk = code.load(PTR, code.read(link))
    used = code.distance(code.get(state, State.BASE), top)
    code.set(chunk, Chunk.PREVIOUS, current)
    code.set(chunk, Chunk.POSITION, code.add(code.get(state, State.PASSED), used))
    return enter(code, state, chunk)


@routine("tape.step_back", PTR, plain=lambda code, state, top: top, cold=True)
def step_back(code: Code, state: Value, top: Value) -> Value:
    """Leave an empty chunk for the one before it, if there is one, and give the new top."""
    current = code.get(state, State.CHUNK)
    code.return_if(code.is_null(current), top)
    previous = code.get(current, Chunk.PREVIOUS)
    code.return_if(code.is_null(previous), top)
    enter(code, state, previous)
    return code.get(previous, Chunk.RESUME)


def _release_plainly(code: Code, state: Value) -> None:
    code.runtime.free(code, code.get(state, State.BASE))


@routine("tape.release", plain=_release_plainly)
def release(code: Code, state: Value) -> None:
    """Give up all that a state owns, apart from its workers."""
    for field in (State.FIRST, State.POOL_CHUNKS):
        chunks.release(code.runtime, code, code.get(state, field))
