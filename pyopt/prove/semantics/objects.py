"""Memory objects, which are called blocks, and what a pointer is.

A pointer is a block's number (its provenance) followed by an address. Block 0 is null's. Then come
global variables, constants, the heap, allocas that escape, and allocas that do not.
"""

from __future__ import annotations

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import Function, GlobalValue, GlobalVariable
from pyopt.ir.data_layout import DataLayout
from pyopt.prove.terms import NO, Term, both, choose, decide, is_set, known_value, negate, number
from pyopt.prove.verdict import NotModelled

BLOCK_BITS = 12
FIRST_CONSTANT, FIRST_HEAP, FIRST_ESCAPING, FIRST_PRIVATE = 512, 1024, 2048, 3072
# The width of the count of calls made so far.
COUNT_BITS = 16
# How large a counterexample takes a function or a variable of opaque type to be.
_UNSIZED_BYTES = 1


def pointer(block: Term, address: Term) -> Term:
    return z3.Concat(block, address)


def block_of(bits: Term) -> Term:
    return z3.simplify(z3.Extract(bits.size() - 1, bits.size() - BLOCK_BITS, bits))


def address_of(bits: Term) -> Term:
    return z3.simplify(z3.Extract(bits.size() - BLOCK_BITS - 1, 0, bits))


def is_local(block: Term) -> Term:
    return decide(is_set(block, BLOCK_BITS - 1))


def is_private(block: Term) -> Term:
    return decide(z3.Extract(BLOCK_BITS - 1, BLOCK_BITS - 2, block) == 3)


def visible(block: Term) -> Term:
    """Any block that code outside the function could name, given any block at all."""
    return choose(is_private(block), number(0, BLOCK_BITS), block)


class Objects:
    """The blocks of address space 0. The caller decides where they are and how large."""

    def __init__(self, layout: DataLayout) -> None:
        self._layout, self.width = layout, layout.pointer_width()
        block, word = z3.BitVecSort(BLOCK_BITS), z3.BitVecSort(self.width)
        self._base = z3.Function("base", block, word)
        self._size = z3.Function("size", block, word)
        self.is_writable = z3.Function("writable", block, z3.BoolSort())
        self._exposed = z3.Function("exposed", word, block)
        self._live = z3.Function("live", z3.BitVecSort(COUNT_BITS), block, z3.BoolSort())
        self.globals: dict[GlobalValue, int] = {}
        # What is known of the blocks that have names.
        self.facts: list[Term] = []
        # What a counterexample should also satisfy, so that a real caller could set it up.
        self.realism: list[Term] = []

    def base(self, block: Term) -> Term:
        return choose(decide(block == 0), number(0, self.width), self._base(block))

    def size(self, block: Term, local_sizes: dict[int, Term]) -> Term:
        known = known_value(block)
        if known in local_sizes:
            size = local_sizes[known]
        else:
            size = self._size(block)
            if known is None and is_local(block) is not NO:
                for local, local_size in local_sizes.items():
                    size = choose(block == local, local_size, size)
        return choose(self._fits(self.base(block), size), size, number(0, self.width))

    def is_freed(self, block: Term, call_count: Term) -> Term:
        is_heap = decide(z3.ULT(block - FIRST_HEAP, FIRST_ESCAPING - FIRST_HEAP))
        return both(is_heap, negate(self._live(call_count, block)))

    def exposed(self, address: Term) -> Term:
        """The block that a pointer made from an integer belongs to."""
        return choose(decide(address == 0), number(0, BLOCK_BITS), visible(self._exposed(address)))

    def place(self, block: int, size: Term, align: int) -> Term:
        """Note that a block exists, and return a pointer to its start."""
        known = known_value(size)
        if max(known or 0, align) >> self.width - 2:
            raise NotModelled("an object is too large for its address space")
        identity = number(block, BLOCK_BITS)
        base = self._base(identity)
        self.facts += [base & align - 1 == 0, self._fits(base, number(known or 0, self.width))]
        self.realism.append(self.is_apart(identity, size))
        if block >= FIRST_ESCAPING:
            # The source may put an alloca at the least convenient address.
            self.realism.append(base & align != 0)
        return pointer(identity, base)

    def is_apart(self, block: Term, size: Term) -> Term:
        """Whether the block lies within a region of its own, so that it overlaps no other."""
        base, low = self.base(block), self.width - BLOCK_BITS
        if low < 4:
            return block == 0
        ends = (z3.Extract(self.width - 1, low, end) == block for end in (base, base + size))
        return both(*ends)

    def pointer_to(self, value: GlobalValue) -> Term:
        if value not in self.globals:
            self._add_global(value)
        block = number(self.globals[value], BLOCK_BITS)
        return pointer(block, self._base(block))

    def _add_global(self, value: GlobalValue) -> None:
        is_plain = isinstance(value, GlobalVariable | Function) and value.linkage != "extern_weak"
        if not is_plain or value.type.address_space:
            raise NotModelled(f"the address of '@{shorten(value.name)}' is not modelled")
        if len(self.globals) + 1 == FIRST_CONSTANT:
            raise NotModelled("there are too many globals")
        is_variable = isinstance(value, GlobalVariable) and not value.is_constant
        block = len(self.globals) + (1 if is_variable else FIRST_CONSTANT)
        identity, layout = number(block, BLOCK_BITS), self._layout
        has_size = layout.has_fixed_size(value.value_type)
        least = number(layout.alloc_size(value.value_type) if has_size else 0, self.width)
        if has_size and layout.alloc_size(value.value_type) >> self.width:
            raise NotModelled("an object is too large for its address space")
        align = value.align or (layout.abi_align(value.value_type) if has_size else 1)
        # The address of aligned code may still have low bits set, as it does for Arm's Thumb.
        self.place(block, least, 1 if isinstance(value, Function) else align)
        self.globals[value] = block
        size = self._size(identity)
        # The definition that the linker picks may be larger.
        is_exact = has_size and not value.is_declaration and not value.is_interposable
        self.facts.append(size == least if is_exact else z3.UGE(size, least))
        self.facts.append(self._fits(self._base(identity), size))
        self.realism.append(size == (least if has_size else _UNSIZED_BYTES))
        if not value.align or isinstance(value, Function):
            # LLVM may count on more alignment than the type needs.
            preferred = layout.preferred_align(value.value_type) if has_size else align
            self.realism.append(self._base(identity) & max(preferred, 16) - 1 == 0)
        writable = self.is_writable(identity)
        self.facts.append(writable if is_variable else negate(writable))

    def _fits(self, base: Term, size: Term) -> Term:
        return both(base != 0, size >= 0, z3.ULE(base, base + size))
