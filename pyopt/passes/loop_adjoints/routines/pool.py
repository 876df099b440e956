"""The pool that the shadows of temporaries come from: segregated free lists over chunks.

The reverse sweep runs through the program's lifetimes backwards. So two allocations that are never
live together in the forward sweep are not in the reverse sweep either, and their shadows can have
one address:

    forward                                reverse
    p = malloc(n)   dp = take(n)           wipe(dp)       the next user finds zeros again
    ...                                    ...            only here is dp's memory touched
    free(p)         give_back(dp)

A block is all zeros whenever it has no user. Shadows thus take as much memory as the temporaries
that are live at one time, however long the program runs. Blocks go back to libc only at the end.

The pool also serves the program's own temporaries, if they are retained or under checkpoints. With
checkpoints it logs the changes to its lists, so a segment gets the same blocks the second time.
"""

from __future__ import annotations

from pyopt.ir import FALSE, I1, PTR, TRUE, Value, zero
from pyopt.ir.data_layout import align_up
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.routines import chunks, undo_log
from pyopt.passes.loop_adjoints.routines.chunks import Chunk
from pyopt.passes.loop_adjoints.routines.definition import Code, Field, do_nothing, routine
from pyopt.passes.loop_adjoints.routines.stack import State

# The alignment of blocks, which is also the size of their headers.
ALIGN = _HEADER = 16
# There are 2 ** _STEPS size classes between one power of two and the next.
_STEPS, _SMALLEST = 2, 64
# Large blocks are this much further apart, or the elements of one index would share a cache set.
_LARGE, _STAGGER = 4096, 304


class _Block:
    """The header before a block."""

    SIZE, NEXT_FREE = Field(0, is_pointer=False), Field(1)


class _Pool:
    """It lies at the start of its first chunk.

    In its chunks, `PREVIOUS` leads to the newer one, and `RESUME` is where unused memory starts.
    """

    TOP, CHUNK = Field(0), Field(1)
    # The heads of the free lists: for each size class, that of shadows and that of temporaries.
    LISTS = Field(2)


_SHADOWS, _TEMPORARIES = range(2)


def _pool_bytes(code: Code) -> int:
    words = _Pool.LISTS.position + 2 * (code.word.width << _STEPS)
    return align_up(words * code.runtime.word_bytes, ALIGN)


def _update(code: Code, state: Value, place: Value, pointer: Value) -> None:
    """A store that a checkpoint can undo."""
    if code.runtime.has_checkpoints:
        undo_log.save(code.runtime, code, state, place, code.runtime.size(code.runtime.word_bytes))
    code.store(pointer, place)


def _size_class(code: Code, size: Value) -> tuple[Value, Value]:
    """The number of the class that holds `size` bytes, and the size of its blocks."""
    last = code.sub(code.maximum(size, _SMALLEST + 1), 1)
    zeros = code.libc(overloaded_name("llvm.ctlz", [code.word]), code.word, last, FALSE)
    shift = code.sub(code.word.width - 1 - _STEPS, zeros)
    leading = code.lshr(last, shift)
    rounded = code.maximum(code.shl(code.add(leading, 1), shift), size)
    return code.add(code.shl(shift, _STEPS), leading), rounded


def _list_head(code: Code, pool: Value, number: Value, kind: int) -> Value:
    return code.gep(PTR, code.address(pool, _Pool.LISTS), [code.add(code.mul(number, 2), kind)])


def _add_chunk(code: Code, state: Value, size: Value) -> Value:
    chunk = chunks.acquire(code.runtime, code, size)
    code.set(chunk, Chunk.NEXT, code.get(state, State.POOL_CHUNKS))
    code.set(chunk, Chunk.PREVIOUS, zero(PTR))
    code.set(chunk, Chunk.RESUME, chunks.data(code, chunk))
    code.set(state, State.POOL_CHUNKS, chunk)
    return chunk


@routine("pool.create", cold=True)
def _create(code: Code, state: Value) -> None:
    size = code.runtime.size(_pool_bytes(code))
    chunk = _add_chunk(code, state, size)
    pool = chunks.data(code, chunk)
    code.runtime.clear(code, pool, size)
    code.set(pool, _Pool.TOP, code.ptr_add(pool, size))
    code.set(pool, _Pool.CHUNK, chunk)
    code.set(state, State.POOL, pool)


def _pool_of(code: Code, state: Value) -> Value:
    with code.when(code.is_null(code.get(state, State.POOL))):
        _create(code.runtime, code, state)
    return code.get(state, State.POOL)


def _header(code: Code, block: Value) -> Value:
    return code.runtime.offset(code, block, -_HEADER)


@routine("pool.new_block", PTR)
def _new_block(code: Code, state: Value, size: Value, clears: Value) -> Value:
    """`size` is a multiple of the alignment. A block that is made a second time is not cleared."""
    gap = code.select(code.icmp("ult", size, _LARGE), code.runtime.size(0), _STAGGER)
    pool, total = _pool_of(code, state), code.maximum(code.add(code.add(size, _HEADER), gap), size)
    full = code.get(pool, _Pool.CHUNK)
    room = code.distance(code.get(pool, _Pool.TOP), code.get(full, Chunk.END))
    with code.when(code.icmp("ult", room, total)):
        with code.when(code.is_null(code.get(full, Chunk.PREVIOUS))):
            code.set(full, Chunk.PREVIOUS, _add_chunk(code, state, total))
        newer = code.get(full, Chunk.PREVIOUS)
        _update(code, state, code.address(pool, _Pool.CHUNK), newer)
        _update(code, state, code.address(pool, _Pool.TOP), chunks.data(code, newer))
    chunk, header = code.get(pool, _Pool.CHUNK), code.get(pool, _Pool.TOP)
    block, end = code.ptr_add(header, _HEADER), code.ptr_add(header, total)
    _update(code, state, code.address(pool, _Pool.TOP), end)
    with code.when(code.icmp("uge", header, code.get(chunk, Chunk.RESUME))):
        code.set(chunk, Chunk.RESUME, end)
        code.set(header, _Block.SIZE, size)
        with code.when(clears):
            code.runtime.clear(code, block, size)
    return block


def _take(code: Code, state: Value, size: Value, kind: int) -> Value:
    number, rounded = _size_class(code, size)
    head = _list_head(code, _pool_of(code, state), number, kind)
    first = code.load(PTR, head)
    block = code.variable(first)
    with code.when(code.is_not_null(first)):
        _update(code, state, head, code.get(_header(code, first), _Block.NEXT_FREE))
    with code.when(code.is_null(first)):
        clears = TRUE if kind == _SHADOWS else FALSE
        code.store(_new_block(code.runtime, code, state, rounded, clears), block)
    return code.read(block)


def _give_back(code: Code, state: Value, block: Value, kind: int) -> None:
    code.return_if(code.is_null(block))
    header = _header(code, block)
    number, _ = _size_class(code, code.get(header, _Block.SIZE))
    head = _list_head(code, _pool_of(code, state), number, kind)
    _update(code, state, code.address(header, _Block.NEXT_FREE), code.load(PTR, head))
    _update(code, state, head, block)


# Shadows


@routine("shadow.take", PTR, plain=lambda code, state, size: code.runtime.allocate(code, size))
def take(code: Code, state: Value, size: Value) -> Value:
    """A block of zeros."""
    return _take(code, state, size, _SHADOWS)


@routine("shadow.give_back", plain=do_nothing)
def give_back(code: Code, state: Value, block: Value) -> None:
    """Let later allocations use a block of zeros. It may be null."""
    _give_back(code, state, block, _SHADOWS)


def _clear(code: Code, block: Value) -> None:
    code.runtime.clear(code, block, code.get(_header(code, block), _Block.SIZE))


@routine("shadow.clear_and_give_back", plain=do_nothing)
def clear_and_give_back(code: Code, state: Value, block: Value) -> None:
    """The same for a block in which the forward sweep has stored pointers."""
    # A segment that runs again would clear the adjoints in it.
    if code.runtime.has_checkpoints:
        return
    code.return_if(code.is_null(block))
    _clear(code, block)
    give_back(code.runtime, code, state, block)


@routine("shadow.wipe", plain=lambda code, block: code.runtime.free(code, block))
def wipe(code: Code, block: Value) -> None:
    """The reverse of `take`."""
    _clear(code, block)


# The program's own temporaries


def _allocate_plainly(code: Code, state: Value, size: Value, zeroes: Value) -> Value:
    return code.runtime.allocate(code, size)


def _free_plainly(code: Code, state: Value, block: Value) -> None:
    code.runtime.free(code, block)


@routine("temporary.allocate", PTR, plain=_allocate_plainly)
def allocate(code: Code, state: Value, size: Value, zeroes: Value) -> Value:
    """`malloc` or `calloc` under checkpoints."""
    block = _take(code, state, size, _TEMPORARIES)
    with code.when(zeroes):
        undo_log.save(code.runtime, code, state, block, size)
        code.runtime.clear(code, block, size)
    return block


@routine("temporary.free", plain=_free_plainly)
def free(code: Code, state: Value, block: Value) -> None:
    _give_back(code, state, block, _TEMPORARIES)


class _Retained:
    """In the plain bodies, retained memory is on a list that takes the pool's place."""

    NEXT, MEMORY = Field(0), Field(1)


def _retain_plainly(code: Code, state: Value, size: Value, zeroes: Value) -> Value:
    node = code.libc("malloc", PTR, code.runtime.size(2 * code.runtime.word_bytes))
    memory = code.runtime.allocate(code, size)
    code.set(node, _Retained.NEXT, code.get(state, State.POOL))
    code.set(node, _Retained.MEMORY, memory)
    code.set(state, State.POOL, node)
    return memory


@routine("temporary.retain", PTR, plain=_retain_plainly)
def retain(code: Code, state: Value, size: Value, zeroes: Value) -> Value:
    """`malloc` or `calloc` of memory that stays until the gradient ends."""
    rounded = code.maximum(code.and_(code.add(size, ALIGN - 1), -ALIGN), size)
    return _new_block(code.runtime, code, state, rounded, zeroes)


def _free_retained_plainly(code: Code, state: Value) -> None:
    with code.each_node(code.get(state, State.POOL), _Retained.NEXT) as node:
        code.runtime.free(code, code.get(node, _Retained.MEMORY))
        code.runtime.free(code, node)


@routine("temporary.free_retained", plain=_free_retained_plainly)
def free_retained(code: Code, state: Value) -> None:
    """Nothing is left to do, since they go with the pool's chunks."""


def _owns_plainly(code: Code, state: Value, memory: Value) -> Value:
    return FALSE


@routine("temporary.is_pooled", I1, plain=_owns_plainly, cold=True)
def owns(code: Code, state: Value, memory: Value) -> Value:
    """For a `free` in a landing pad, which must not get a block of the pool."""
    with code.each_node(code.get(state, State.POOL_CHUNKS), Chunk.NEXT) as chunk:
        offset = code.distance(chunks.data(code, chunk), memory)
        code.return_if(code.icmp("ule", offset, chunks.capacity(code, chunk)), TRUE)
    return FALSE
