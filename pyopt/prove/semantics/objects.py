"""Memory objects, which are called blocks, and what a pointer is.

A pointer is a block's number, which is its provenance, followed by an address. Block 0 is null's.
The number also tells what kind of object a block is: the ranges start at the constants below.
"""

from __future__ import annotations

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import Function, GlobalValue, GlobalVariable
from pyopt.ir.data_layout import DataLayout
from pyopt.prove.terms import (
    NO,
    YES,
    Term,
    both,
    choose,
    decide,
    known_value,
    negate,
    number,
    numeral,
)
from pyopt.prove.verdict import NotModelled

BLOCK_BITS = 12
FIRST_VARIABLE = 1
# Variables that other modules cannot name.
FIRST_INTERNAL = 256
# Constants and functions.
FIRST_CONSTANT = 512
# Constants whose address does not matter, so that two of them may become one.
FIRST_MERGEABLE = 768
FIRST_HEAP = 1024
# Allocas that escape, and allocas that do not.
FIRST_ESCAPING, FIRST_PRIVATE = 2048, 3072
_MAX_GLOBALS = 254
# The width of the count of calls made so far.
COUNT_BITS = 16
# How large a counterexample takes a function or a variable of opaque type to be.
_UNSIZED_BYTES = 1
# How large each of the caller's objects is in a plain layout.
_PLAIN_BYTES = 1 << 16


def pointer(block: Term, address: Term) -> Term:
    return z3.Concat(block, address)


def block_of(bits: Term) -> Term:
    return z3.simplify(z3.Extract(bits.size() - 1, bits.size() - BLOCK_BITS, bits))


def address_of(bits: Term) -> Term:
    return z3.simplify(z3.Extract(bits.size() - BLOCK_BITS - 1, 0, bits))


def is_in_range(block: Term, first: int, end: int) -> Term:
    if (known := numeral(block)) is not None:
        return YES if first <= known < end else NO
    # Each range is a power of two long and starts at a multiple of that.
    low = (end - first).bit_length() - 1
    return decide(z3.Extract(BLOCK_BITS - 1, low, block) == first >> low)


def is_local(block: Term) -> Term:
    return is_in_range(block, FIRST_ESCAPING, 1 << BLOCK_BITS)


def is_private(block: Term) -> Term:
    return is_in_range(block, FIRST_PRIVATE, 1 << BLOCK_BITS)


def is_internal(block: Term) -> Term:
    return is_in_range(block, FIRST_INTERNAL, FIRST_CONSTANT)


def is_mergeable(block: Term) -> Term:
    return is_in_range(block, FIRST_MERGEABLE, FIRST_HEAP)


def is_heap(block: Term) -> Term:
    return is_in_range(block, FIRST_HEAP, FIRST_ESCAPING)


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
        self._writable = z3.Function("writable", block, z3.BoolSort())
        self._exposed = z3.Function("exposed", word, block)
        self._live = z3.Function("live", z3.BitVecSort(COUNT_BITS), block, z3.BoolSort())
        self._sizes: dict[int, Term] = {}
        self.globals: dict[GlobalValue, int] = {}
        # What is known of the blocks that have names.
        self.facts: list[Term] = []
        # What a counterexample should also satisfy, so that a real caller could set it up.
        self.realism: list[Term] = []

    def base(self, block: Term) -> Term:
        return choose(decide(block == 0), number(0, self.width), self._base(block))

    def size(self, block: Term, local_sizes: dict[int, Term]) -> Term:
        known = known_value(block)
        if known is None or known >= FIRST_ESCAPING:
            return self._checked_size(block, known, local_sizes)
        if known not in self._sizes:
            self._sizes[known] = self._checked_size(block, known, local_sizes)
        return self._sizes[known]

    def _checked_size(self, block: Term, known: int | None, local_sizes: dict[int, Term]) -> Term:
        if known in local_sizes:
            size = local_sizes[known]
        else:
            size = self._foreign_size(block)
            if known is None and is_local(block) is not NO:
                for local, local_size in local_sizes.items():
                    size = choose(block == local, local_size, size)
        return choose(self._fits(self.base(block), size), size, number(0, self.width))

    def is_writable(self, block: Term) -> Term:
        return self._writable(block)

    def is_freed(self, block: Term, call_count: Term) -> Term:
        return both(is_heap(block), negate(self._live(call_count, block)))

    def exposed(self, address: Term) -> Term:
        """The block that a pointer made from an integer belongs to."""
        return choose(decide(address == 0), number(0, BLOCK_BITS), visible(self._exposed(address)))

    def place(self, block: int, size: Term, align: int) -> Term:
        """Note that a block exists, and return a pointer to its start."""
        known = known_value(size)
        if max(known or 0, align) >> self.width - 2:
            raise NotModelled("an object is too large for its address space")
        identity = number(block, BLOCK_BITS)
        base = self.base(identity)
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
        return pointer(block, self.base(block))

    def _foreign_size(self, block: Term) -> Term:
        """The size of a block that is no alloca."""
        return self._size(block)

    def _add_global(self, value: GlobalValue) -> None:
        if not has_plain_address(value):
            raise NotModelled(f"the address of '@{shorten(value.name)}' is not modelled")
        if len(self.globals) == _MAX_GLOBALS:
            raise NotModelled("there are too many globals")
        block = len(self.globals) + _first_block(value)
        identity, layout = number(block, BLOCK_BITS), self._layout
        has_size = layout.has_fixed_size(value.value_type)
        least = number(layout.alloc_size(value.value_type) if has_size else 0, self.width)
        if has_size and layout.alloc_size(value.value_type) >> self.width:
            raise NotModelled("an object is too large for its address space")
        align = value.align or (layout.abi_align(value.value_type) if has_size else 1)
        # The address of aligned code may still have low bits set, as it does for Arm's Thumb.
        self.place(block, least, 1 if isinstance(value, Function) else align)
        self.globals[value] = block
        base, size = self.base(identity), self._foreign_size(identity)
        # The definition that the linker picks may be larger.
        is_exact = has_size and not value.is_declaration and not value.is_interposable
        self.facts.append(size == least if is_exact else z3.UGE(size, least))
        self.facts.append(self._fits(base, size))
        self.realism.append(size == (least if has_size else _UNSIZED_BYTES))
        if not value.align or isinstance(value, Function):
            # LLVM may count on more alignment than the type needs.
            preferred = layout.preferred_align(value.value_type) if has_size else align
            self.realism.append(base & max(preferred, 16) - 1 == 0)
        writable = self.is_writable(identity)
        self.facts.append(writable if block < FIRST_CONSTANT else negate(writable))

    def _fits(self, base: Term, size: Term) -> Term:
        return decide(both(base != 0, size >= 0, z3.ULE(base, base + size)))


class PlainObjects(Objects):
    """One ordinary layout out of all that `Objects` allows, for a quick search for counterexamples.

    Each block is at a fixed address. The caller's objects are large, writable and never freed, so
    most tests of bounds fold away.
    """

    def __init__(self, layout: DataLayout) -> None:
        super().__init__(layout)
        if self.width < 32:
            raise NotModelled("the address space is too small for a plain layout")
        self._offsets: dict[int, int] = {}

    def base(self, block: Term) -> Term:
        width, known = self.width - BLOCK_BITS, known_value(block)
        if known is not None:
            return number(known << width | self._offsets.get(known, 0), self.width)
        offset = number(0, width)
        if is_local(block) is not NO:
            for local, own in self._offsets.items():
                offset = choose(block == local, number(own, width), offset)
        return z3.simplify(z3.Concat(block, offset))

    def is_apart(self, block: Term, size: Term) -> Term:
        return YES if is_heap(block) is YES else super().is_apart(block, size)

    def is_writable(self, block: Term) -> Term:
        return negate(is_in_range(block, FIRST_CONSTANT, FIRST_HEAP))

    def is_freed(self, block: Term, call_count: Term) -> Term:
        return NO

    def place(self, block: int, size: Term, align: int) -> Term:
        if block >= FIRST_ESCAPING:
            if align >> self.width - BLOCK_BITS - 1:
                raise NotModelled("an alloca is too aligned for a plain layout")
            self._offsets[block] = align
        return super().place(block, size, align)

    def _foreign_size(self, block: Term) -> Term:
        return choose(is_heap(block), number(_PLAIN_BYTES, self.width), self._size(block))


def has_plain_address(value: GlobalValue) -> bool:
    """Whether a global is an object of its own, somewhere in address space 0."""
    if not isinstance(value, GlobalVariable | Function) or value.linkage == "extern_weak":
        return False
    return not value.type.address_space and "absolute_symbol" not in value.metadata


def _first_block(value: GlobalValue) -> int:
    if not isinstance(value, GlobalVariable):
        return FIRST_CONSTANT
    if value.is_constant:
        return FIRST_MERGEABLE if value.unnamed_addr else FIRST_CONSTANT
    return FIRST_INTERNAL if value.has_local_linkage else FIRST_VARIABLE
