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
"""

from __future__ import annotations

from pyopt.ir import FALSE, PTR, Value
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.routines import chunks
from pyopt.passes.loop_adjoints.routines.chunks import Chunk
from pyopt.passes.loop_adjoints.routines.definition import Code, Field, do_nothing, routine
from pyopt.passes.loop_adjoints.routines.stack import State

# A header of this size keeps `malloc`'s alignment.
_HEADER = 16
# There are 2 ** _STEPS size classes between one power of two and the next.
_STEPS, _SMALLEST = 2, 64


class _Block:
    """The header before a block."""

    SIZE, NEXT_FREE = Field(0, is_pointer=False), Field(1)


class _Pool:
    """It lies at the start of its first chunk. The heads of the free lists follow these fields."""

    TOP, LIMIT, LISTS = Field(0), Field(1), Field(2)


def _pool_bytes(code: Code) -> int:
    return (_Pool.LISTS.position + (code.word.width << _STEPS)) * code.runtime.word_bytes


def _size_class(code: Code, size: Value) -> tuple[Value, Value]:
    """The number of the class that holds `size` bytes, and the size of its blocks."""
    last = code.sub(code.maximum(size, _SMALLEST + 1), 1)
    zeros = code.libc(overloaded_name("llvm.ctlz", [code.word]), code.word, last, FALSE)
    shift = code.sub(code.word.width - 1 - _STEPS, zeros)
    leading = code.lshr(last, shift)
    rounded = code.maximum(code.shl(code.add(leading, 1), shift), size)
    return code.add(code.shl(shift, _STEPS), leading), rounded


def _list_head(code: Code, pool: Value, number: Value) -> Value:
    return code.gep(PTR, code.address(pool, _Pool.LISTS), [number])


def _add_chunk(code: Code, state: Value, size: Value) -> Value:
    chunk = chunks.acquire(code.runtime, code, size)
    code.set(chunk, Chunk.NEXT, code.get(state, State.POOL_CHUNKS))
    code.set(state, State.POOL_CHUNKS, chunk)
    return chunk


def _pool_of(code: Code, state: Value) -> Value:
    with code.when(code.is_null(code.get(state, State.POOL))):
        size = code.runtime.size(_pool_bytes(code) + -_pool_bytes(code) % _HEADER)
        chunk = _add_chunk(code, state, size)
        pool = chunks.data(code, chunk)
        code.runtime.clear(code, pool, size)
        code.set(pool, _Pool.TOP, code.ptr_add(pool, size))
        code.set(pool, _Pool.LIMIT, code.get(chunk, Chunk.END))
        code.set(state, State.POOL, pool)
    return code.get(state, State.POOL)


def _header(code: Code, block: Value) -> Value:
    return code.runtime.offset(code, block, -_HEADER)


def _new_block(code: Code, state: Value, pool: Value, size: Value) -> Value:
    total = code.maximum(code.add(size, _HEADER), size)
    room = code.distance(code.get(pool, _Pool.TOP), code.get(pool, _Pool.LIMIT))
    with code.when(code.icmp("ult", room, total)):
        chunk = _add_chunk(code, state, total)
        code.set(pool, _Pool.TOP, chunks.data(code, chunk))
        code.set(pool, _Pool.LIMIT, code.get(chunk, Chunk.END))
    header = code.get(pool, _Pool.TOP)
    code.set(pool, _Pool.TOP, code.ptr_add(header, total))
    code.set(header, _Block.SIZE, size)
    block = code.ptr_add(header, _HEADER)
    code.runtime.clear(code, block, size)
    return block


@routine("shadow.take", PTR, plain=lambda code, state, size: code.runtime.allocate(code, size))
def take(code: Code, state: Value, size: Value) -> Value:
    """A block of zeros."""
    pool = _pool_of(code, state)
    number, rounded = _size_class(code, size)
    head = _list_head(code, pool, number)
    block = code.load(PTR, head)
    with code.when(code.is_not_null(block)):
        code.store(code.get(_header(code, block), _Block.NEXT_FREE), head)
    code.return_if(code.is_not_null(block), block)
    return _new_block(code, state, pool, rounded)


@routine("shadow.give_back", plain=do_nothing)
def give_back(code: Code, state: Value, block: Value) -> None:
    """Let later allocations use a block of zeros. It may be null."""
    code.return_if(code.is_null(block))
    header = _header(code, block)
    number, _ = _size_class(code, code.get(header, _Block.SIZE))
    head = _list_head(code, _pool_of(code, state), number)
    code.set(header, _Block.NEXT_FREE, code.load(PTR, head))
    code.store(block, head)


def _clear(code: Code, block: Value) -> None:
    code.runtime.clear(code, block, code.get(_header(code, block), _Block.SIZE))


@routine("shadow.clear_and_give_back", plain=do_nothing)
def clear_and_give_back(code: Code, state: Value, block: Value) -> None:
    """The same for a block in which the forward sweep has stored pointers."""
    code.return_if(code.is_null(block))
    _clear(code, block)
    give_back(code.runtime, code, state, block)


@routine("shadow.wipe", plain=lambda code, block: code.runtime.free(code, block))
def wipe(code: Code, block: Value) -> None:
    """The reverse of `take`."""
    _clear(code, block)
