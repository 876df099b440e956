"""Chunks of memory for tapes, and the cache that keeps a bounded amount between calls.

Fresh pages cost more than the arithmetic of most gradients, so released chunks go on one list for
the whole module. A thread that finds the list locked never waits: it uses `malloc` or `free`. A
destructor empties the list, for the sake of leak checkers and of libraries that are unloaded.
"""

from __future__ import annotations

from pyopt.ir import (
    I32,
    PTR,
    VOID,
    ArrayType,
    ConstantAggregate,
    ConstantInt,
    GlobalVariable,
    StructType,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.routines.definition import Code, Field, routine

_SMALLEST = 1 << 20
_MOST_CACHED = 64 << 20
# A chunk has room for this many requests like the one that it is made for, within a limit.
_REQUESTS, _MOST_SPARE = 8, 2 << 20
_HEADER = 64
_DESTRUCTORS, _DEFAULT_PRIORITY = "llvm.global_dtors", 65535


class Chunk:
    """The header of a chunk. Its data follows."""

    NEXT, PREVIOUS, END = Field(0), Field(1), Field(2)
    # Where its owner stopped when it went on to the next chunk.
    RESUME = Field(3)
    # The bytes that its owner has used in earlier chunks.
    POSITION = Field(4, is_pointer=False)


class _Cache:
    """The one global variable."""

    FIRST, BYTES, LOCK = Field(0), Field(1, is_pointer=False), Field(2, is_pointer=False)
    WORDS = 3


def data(code: Code, chunk: Value) -> Value:
    return code.runtime.offset(code, chunk, _HEADER)


def capacity(code: Code, chunk: Value) -> Value:
    return code.distance(data(code, chunk), code.get(chunk, Chunk.END))


def _cache(runtime: Runtime) -> GlobalVariable:
    if runtime.cache is None:
        type = ArrayType(runtime.word, _Cache.WORDS)
        runtime.cache = runtime.module.add_variable(
            "pyopt.chunks", type, zero(type), linkage="internal"
        )
    return runtime.cache


def _try_lock(code: Code, cache: Value) -> Value:
    lock = code.address(cache, _Cache.LOCK)
    return code.is_null(code.atomicrmw("xchg", lock, code.runtime.size(1), ordering="acquire"))


def _unlock(code: Code, cache: Value) -> None:
    lock = code.address(cache, _Cache.LOCK)
    code.store(zero(code.word), lock, align=code.runtime.word_bytes, ordering="release")


@routine("chunk.acquire", PTR)
def acquire(code: Code, size: Value) -> Value:
    """A chunk with room for `size` bytes. Cached chunks that are too small are given up."""
    runtime, cache, found = code.runtime, _cache(code.runtime), code.variable(zero(PTR))

    def is_searching() -> Value:
        has_more = code.is_not_null(code.get(cache, _Cache.FIRST))
        return code.and_(code.is_null(code.read(found)), has_more)

    with code.when(_try_lock(code, cache)):
        with code.repeat_while(is_searching):
            chunk: Value = code.get(cache, _Cache.FIRST)
            room = capacity(code, chunk)
            code.set(cache, _Cache.FIRST, code.get(chunk, Chunk.NEXT))
            code.set(cache, _Cache.BYTES, code.sub(code.get(cache, _Cache.BYTES), room))
            fits = code.icmp("uge", room, size)
            code.store(code.select(fits, chunk, zero(PTR)), found)
            code.libc("free", VOID, code.select(fits, zero(PTR), chunk))
        _unlock(code, cache)
    code.return_if(code.is_not_null(code.read(found)), code.read(found))
    spare = code.mul(runtime.minimum(code, size, runtime.size(_MOST_SPARE // _REQUESTS)), _REQUESTS)
    room = code.maximum(code.maximum(size, spare), _SMALLEST)
    # If the sum wraps around, `malloc` is asked for the impossible size itself.
    total = code.maximum(code.add(room, _HEADER), room)
    chunk = code.checked(code.libc("malloc", PTR, total))
    code.set(chunk, Chunk.END, code.ptr_add(chunk, total))
    return chunk


@routine("chunk.release")
def release(code: Code, first: Value) -> None:
    """Give up a list of chunks."""
    code.return_if(code.is_null(first))
    cache = _cache(code.runtime)
    is_locked = _try_lock(code, cache)
    # They keep their order, so that the next call finds each where it needs it.
    link = code.variable(code.address(cache, _Cache.FIRST))
    with code.each_node(first, Chunk.NEXT) as chunk:
        unwanted = code.variable(chunk)
        with code.when(is_locked):
            total = code.add(code.get(cache, _Cache.BYTES), capacity(code, chunk))
            with code.when(code.icmp("ule", total, _MOST_CACHED)):
                code.set(cache, _Cache.BYTES, total)
                code.set(chunk, Chunk.NEXT, code.load(PTR, code.read(link)))
                code.store(chunk, code.read(link))
                code.store(code.address(chunk, Chunk.NEXT), link)
                code.store(zero(PTR), unwanted)
        code.libc("free", VOID, code.read(unwanted))
    with code.when(is_locked):
        _unlock(code, cache)


@routine("chunk.free_all")
def _free_all(code: Code) -> None:
    """The lock stays taken, so a gradient in a later destructor caches nothing."""
    cache = _cache(code.runtime)
    with (
        code.when(_try_lock(code, cache)),
        code.each_node(code.get(cache, _Cache.FIRST), Chunk.NEXT) as chunk,
    ):
        code.libc("free", VOID, chunk)


def add_destructor(runtime: Runtime) -> None:
    """Have the cache emptied at exit, if the module has one."""
    if runtime.cache is None or runtime.cache not in runtime.module.variables:
        return
    module, destructor = runtime.module, _free_all.function(runtime, [])
    entry_type = StructType([I32, destructor.type, PTR])
    entries = []
    old = module.get_global(_DESTRUCTORS)
    if isinstance(old, GlobalVariable):
        table = old.value_type
        if old.initializer is None or table.element_type(0) is not entry_type:
            return
        entries = [old.initializer.element(index) for index in range(table.element_count)]
        old.erase()
    priority = ConstantInt(I32, _DEFAULT_PRIORITY)
    entries.append(ConstantAggregate(entry_type, [priority, destructor, zero(PTR)]))
    table = ArrayType(entry_type, len(entries))
    module.add_variable(
        _DESTRUCTORS, table, ConstantAggregate(table, filter(None, entries)), linkage="appending"
    )
