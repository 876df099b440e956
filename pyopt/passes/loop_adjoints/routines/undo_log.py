"""Undo logs: the bytes that memory held before a stretch of the program first overwrote them.

A log is a hash table of *lines*, which are aligned pieces of memory with a bit for each byte. So a
log grows with the memory that is written, not with the number of writes, and undoing it touches no
byte that the program did not write itself.
"""

from __future__ import annotations

from pyopt.ir import FALSE, I8, PTR, VOID, Value, zero
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.routines.definition import Code, Field, do_nothing, routine
from pyopt.passes.loop_adjoints.routines.stack import State

_FEWEST_BUCKETS = 16


class Log:
    """A log starts as zeros. The number of buckets is a power of two."""

    ENTRIES, TABLE = Field(0), Field(1)
    COUNT, BUCKETS = Field(2, is_pointer=False), Field(3, is_pointer=False)
    WORDS = 4


class _Entry:
    """One line. It has as many bytes as a word has bits."""

    NEXT, NEXT_IN_BUCKET, LINE = Field(0), Field(1), Field(2)
    SAVED, BYTES = Field(3, is_pointer=False), Field(4)


def _bucket(code: Code, log: Value, line: Value) -> Value:
    """Neighbouring lines get neighbouring buckets, and the high bits set far arrays apart."""
    number = code.udiv(code.ptrtoint(line, code.word), code.word.width)
    mixed = code.add(number, code.mul(code.lshr(number, 10), 40503))
    index = code.and_(mixed, code.sub(code.get(log, Log.BUCKETS), 1))
    return code.gep(PTR, code.get(log, Log.TABLE), [index])


def _insert(code: Code, log: Value, entry: Value) -> None:
    bucket = _bucket(code, log, code.get(entry, _Entry.LINE))
    code.set(entry, _Entry.NEXT_IN_BUCKET, code.load(PTR, bucket))
    code.store(entry, bucket)


def _widen(code: Code, log: Value) -> None:
    buckets = code.maximum(code.mul(code.get(log, Log.BUCKETS), 4), _FEWEST_BUCKETS)
    table = code.runtime.allocate(code, code.mul(buckets, code.runtime.word_bytes))
    code.libc("free", VOID, code.get(log, Log.TABLE))
    code.set(log, Log.TABLE, code.checked(table))
    code.set(log, Log.BUCKETS, buckets)
    with code.each_node(code.get(log, Log.ENTRIES), _Entry.NEXT) as entry:
        _insert(code, log, entry)


@routine("log.add_line", PTR)
def _add_line(code: Code, state: Value, log: Value, line: Value) -> Value:
    count = code.get(log, Log.COUNT)
    with code.when(code.icmp("eq", count, code.get(log, Log.BUCKETS))):
        _widen(code, log)
    size = code.runtime.size(_Entry.BYTES.position * code.runtime.word_bytes + code.word.width)
    entry = code.checked(code.libc("malloc", PTR, size))
    code.set(entry, _Entry.NEXT, code.get(log, Log.ENTRIES))
    code.set(entry, _Entry.LINE, line)
    code.set(entry, _Entry.SAVED, zero(code.word))
    code.set(log, Log.ENTRIES, entry)
    code.set(log, Log.COUNT, code.add(count, 1))
    code.set(state, State.LOGGED, code.add(code.get(state, State.LOGGED), size))
    _insert(code, log, entry)
    return entry


@routine("log.copy_bytes")
def _copy_bytes(code: Code, target: Value, source: Value, bits: Value) -> None:
    is_whole = code.icmp("eq", bits, -1)
    with code.when(is_whole):
        code.runtime.copy(code, target, source, code.runtime.size(code.word.width))
    code.return_if(is_whole)
    left = code.variable(bits)
    with code.repeat_while(lambda: code.is_not_null(code.read(left))):
        rest = code.read(left)
        byte = code.libc(overloaded_name("llvm.cttz", [code.word]), code.word, rest, FALSE)
        code.store(code.load(I8, code.ptr_add(source, byte)), code.ptr_add(target, byte))
        code.store(code.and_(rest, code.sub(rest, 1)), left)


def _save_line(code: Code, state: Value, log: Value, line: Value, bits: Value) -> None:
    """Save those of these bytes that the log lacks."""
    found = code.variable(zero(PTR))
    with code.when(code.is_not_null(code.get(log, Log.TABLE))):
        first = code.load(PTR, _bucket(code, log, line))
        with code.each_node(first, _Entry.NEXT_IN_BUCKET) as other:
            is_same = code.icmp("eq", code.get(other, _Entry.LINE), line)
            code.store(code.select(is_same, other, code.read(found)), found)
    with code.when(code.is_null(code.read(found))):
        code.store(_add_line(code.runtime, code, state, log, line), found)
    entry = code.read(found)
    saved = code.get(entry, _Entry.SAVED)
    fresh = code.and_(bits, code.not_(saved))
    with code.when(code.is_not_null(fresh)):
        code.set(entry, _Entry.SAVED, code.or_(saved, fresh))
        _copy_bytes(code.runtime, code, code.address(entry, _Entry.BYTES), line, fresh)


@routine("log.save", plain=do_nothing)
def save(code: Code, state: Value, start: Value, size: Value) -> None:
    """Note that `size` bytes are about to be overwritten, if there is a log."""
    log, width = code.get(state, State.LOG), code.word.width
    code.return_if(code.is_null(log))
    done = code.variable(zero(code.word))
    with code.repeat_while(lambda: code.icmp("ult", code.read(done), size)):
        place = code.ptr_add(start, code.read(done))
        skipped = code.urem(code.ptrtoint(place, code.word), width)
        left = code.sub(size, code.read(done))
        length = code.runtime.minimum(code, code.sub(width, skipped), left)
        bits = code.shl(code.lshr(-1, code.sub(width, length)), skipped)
        _save_line(code, state, log, code.ptr_add(place, code.neg(skipped)), bits)
        code.store(code.add(code.read(done), length), done)


@routine("log.undo")
def undo(code: Code, state: Value, log: Value, redo: Value) -> None:
    """Put the saved bytes back. What they replace is saved in `redo`, unless that is null."""
    with code.each_node(code.get(log, Log.ENTRIES), _Entry.NEXT) as entry:
        line, bits = code.get(entry, _Entry.LINE), code.get(entry, _Entry.SAVED)
        with code.when(code.is_not_null(redo)):
            _save_line(code, state, redo, line, bits)
        _copy_bytes(code.runtime, code, line, code.address(entry, _Entry.BYTES), bits)


@routine("log.free")
def free(code: Code, log: Value) -> None:
    """Free a log's entries, and the allocation that starts with it."""
    with code.each_node(code.get(log, Log.ENTRIES), _Entry.NEXT) as entry:
        code.libc("free", VOID, entry)
    code.libc("free", VOID, code.get(log, Log.TABLE))
    code.libc("free", VOID, log)
