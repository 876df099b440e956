"""Spells out what the precompiled parts of Rust's `Vec` do with memory.

Below `opt-level=2`, rustc calls the standard library's own copies of the methods of `RawVecInner`,
a capacity and a pointer. Each call stays as it is, and gets a barrier that tells the analyses what
it has allocated, resized or freed:

    %old = load ptr, ptr %vector.pointer
    call @grow_amortized(ptr %vector, ..., i64 %element_size)
    %new = call ptr @pyopt.reallocated(ptr %old, i64 %bytes, ptr <the vector's new pointer>)
    store ptr %new, ptr %vector.pointer
"""

from __future__ import annotations

import re

from pyopt.ir import PTR, Builder, Instruction, Value, zero
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.prepare.inactive import leave_alone
from pyopt.passes.loop_adjoints.rules.barriers import allocated, external, reallocated, release
from pyopt.passes.loop_adjoints.rules.library import is_marked_inactive
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_METHOD = re.compile(
    r"5alloc7raw_vec.*RawVecInner.*\d(deallocate|try_allocate_in|finish_grow|grow_amortized"
    r"|grow_exact|do_reserve_and_handle|(?:try_)?reserve(?:_exact)?|shrink(?:_unchecked)?)"
)


def lower_vector_method(call: Instruction, layout: ByteLayout) -> None:
    callee = call.called_function
    method = _METHOD.search(callee.name) if callee is not None and callee.is_declaration else None
    sizes = [each for each in call.arguments if each.type is layout.word]
    if method is None or not sizes or is_marked_inactive(call):
        return
    word, first = layout.size(layout.word), call.operand(0)
    before, after = Builder(call), builder_after(call)

    def word_at(builder: Builder, record: Value, index: int) -> Value:
        return builder.load(layout.word, builder.ptr_add(record, index * word))

    def old_buffer(vector: Value) -> Value:
        """An empty vector has a pointer that is not null, and must not be freed."""
        is_empty = before.icmp("eq", before.mul(word_at(before, vector, 0), sizes[-1]), 0)
        return before.select(is_empty, zero(PTR), before.load(PTR, before.ptr_add(vector, word)))

    def new_buffer(place: Value) -> Value:
        return after.load(PTR, external(after, place))

    def if_ok(size: Value) -> Value:
        """A `Result` in memory starts with a tag, which is 0 on success."""
        return after.select(after.icmp("eq", word_at(after, first, 0), 0), size, 0)

    if method[1] == "deallocate":
        release(before, old_buffer(first))
    elif method[1] == "try_allocate_in":
        place = after.ptr_add(first, 2 * word)
        size: Value = after.mul(word_at(after, first, 1), sizes[-1])
        after.store(allocated(after, if_ok(size), new_buffer(place)), place)
    else:
        if method[1] == "finish_grow":
            old, size = old_buffer(call.operand(1)), if_ok(word_at(after, first, 2))
        else:
            old, size = old_buffer(first), after.mul(word_at(after, first, 0), sizes[-1])
        place = after.ptr_add(first, word)
        after.store(reallocated(after, old, size, new_buffer(place)), place)
    leave_alone(call)
