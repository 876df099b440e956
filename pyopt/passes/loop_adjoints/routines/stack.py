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


class _Link:
    """In the plain bodies, chunks have no headers, so that they hold nothing but saved values.

    Each has a link instead, with the state as it was before. The links are a list from `FIRST`.
    """

    NEXT, MEMORY, TOP = Field(0), Field(1), Field(2)
    SAVED = ((State.BASE, Field(3)), (State.LIMIT, Field(4)), (State.CHUNK, Field(5)))
    WORDS = 6


def _grow_plainly(code: Code, state: Value, top: Value, size: Value) -> Value:
    room = code.distance(code.get(state, State.BASE), code.get(state, State.LIMIT))
    needed = code.maximum(code.maximum(size, code.add(room, room)), _SMALLEST_PLAIN)
    memory = code.checked(code.libc("malloc", PTR, needed))
    link_size = code.runtime.size(_Link.WORDS * code.runtime.word_bytes)
    link = code.checked(code.libc("malloc", PTR, link_size))
    for field, saved in _Link.SAVED:
        code.set(link, saved, code.get(state, field))
    code.set(link, _Link.NEXT, code.get(state, State.FIRST))
    code.set(link, _Link.MEMORY, memory)
    code.set(link, _Link.TOP, top)
    code.set(state, State.FIRST, link)
    code.set(state, State.CHUNK, link)
    code.set(state, State.BASE, memory)
    code.set(state, State.LIMIT, code.ptr_add(memory, needed))
    return memory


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


def _step_back_plainly(code: Code, state: Value, top: Value) -> Value:
    link = code.get(state, State.CHUNK)
    code.return_if(code.is_null(link), top)
    for field, saved in _Link.SAVED:
        code.set(state, field, code.get(link, saved))
    return code.get(link, _Link.TOP)


@routine("tape.step_back", PTR, plain=_step_back_plainly, cold=True)
def step_back(code: Code, state: Value, top: Value) -> Value:
    """Leave an empty chunk for the one before it, if there is one, and give the new top."""
    current = code.get(state, State.CHUNK)
    code.return_if(code.is_null(current), top)
    previous = code.get(current, Chunk.PREVIOUS)
    code.return_if(code.is_null(previous), top)
    enter(code, state, previous)
    return code.get(previous, Chunk.RESUME)


def _release_plainly(code: Code, state: Value) -> None:
    with code.each_node(code.get(state, State.FIRST), _Link.NEXT) as link:
        code.runtime.free(code, code.get(link, _Link.MEMORY))
        code.runtime.free(code, link)


@routine("tape.release", plain=_release_plainly)
def release(code: Code, state: Value) -> None:
    """Give up all that a state owns, apart from its workers."""
    for field in (State.FIRST, State.POOL_CHUNKS):
        chunks.release(code.runtime, code, code.get(state, field))
