"""Moves large local arrays to the heap.

A derivative needs more stack than its function: each active array gets a shadow, and the arrays of
inlined callees no longer share space. That must not overflow a stack that the function fits in.
"""

from __future__ import annotations

from pyopt.ir import PTR, VOID, Builder, ConstantInt, Function, FunctionType, stack
from pyopt.ir.data_layout import align_up
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_LARGEST_FRAME = 1 << 18
# A smaller array is not worth a call of the allocator.
_SMALLEST_MOVED = 1 << 10
_LEAST_ALIGNMENT = 16


def move_large_arrays(function: Function, layout: ByteLayout, *, is_recursive: bool) -> None:
    """The largest go first, until the rest of the frame is small."""
    limit = _SMALLEST_MOVED if is_recursive else _LARGEST_FRAME
    allocas = [each for each in function.entry.instructions if stack.is_static_alloca(each)]
    sizes = {each: stack.allocated_bytes(each) or 0 for each in allocas if each.type is PTR}
    frame, module, word = sum(sizes.values()), function.module, layout.word
    for alloca in sorted(sizes, key=lambda each: -sizes[each]):
        if frame <= limit or sizes[alloca] < _SMALLEST_MOVED:
            break
        frame -= sizes[alloca]
        align = max(alloca.align or 1, _LEAST_ALIGNMENT)
        allocate = module.declare_function("aligned_alloc", FunctionType(PTR, [word, word]))
        size = ConstantInt(word, align_up(sizes[alloca], align))
        memory = Builder(alloca).call(allocate, [ConstantInt(word, align), size])
        alloca.replace_with(memory)
        free = module.declare_function("free", FunctionType(VOID, [PTR]))
        for leaving in function.find("ret", "resume"):
            Builder(leaving).call(free, [memory])
