"""Partitions a slot into pieces, and picks the type of each.

A piece starts wherever an access begins or ends. The invariant is that every access covers whole
pieces, so no store has to merge its bytes with older ones. That keeps a poison byte out of its
neighbours.

    store i64 %both, ptr %slot          ; bytes 0 to 8
    %high = load i32, ptr %slot.4       ; bytes 4 to 8: the pieces are 0 to 4, and 4 to 8
"""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pyopt.analysis.alloca_uses import AllocaAccess, accessed_type
from pyopt.ir import (
    I8,
    Constant,
    FloatType,
    Instruction,
    IntType,
    PointerType,
    TargetType,
    Type,
    VectorType,
)
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.types import ArrayType, member_types
from pyopt.transforms import aggregates

# A loaded or stored value is taken apart into at most this many members.
_MOST_LEAVES = 64
# Bytes that are only copied or filled become a value if they are at most this many.
_LARGEST_UNTYPED = 16
# A slot is left whole if splitting would turn each access into more than `_GROWTH` of them, unless
# that adds fewer than `_ALLOWANCE` in all.
_GROWTH, _ALLOWANCE = 8, 128
# With only these, a piece that is accessed as one type never has to be seen as bytes.
_TYPED_KINDS = frozenset(("load", "store", "copy out"))


class Leaf(NamedTuple):
    """A scalar or vector within a loaded or stored value."""

    start: int
    end: int
    type: Type
    # The indices that lead to it in an aggregate, and then its lane in a vector that is split.
    path: tuple[int, ...] = ()
    lane: int | None = None


class Piece:
    """Some bytes of the slot, which get a slot of their own."""

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end, self.size = start, end, end - start
        self.kinds: set[str] = set()
        self.leaves: dict[tuple[int, int, Type], None] = {}
        self.type: Type = I8
        self.stays_in_memory = False
        self.slot: Instruction | None = None

    @property
    def is_read(self) -> bool:
        return "load" in self.kinds or "copy out" in self.kinds

    @property
    def passes_through(self) -> bool:
        """Whether unknown bytes are copied in and out again. Any one of them may be poison."""
        return "copy in" in self.kinds and "copy out" in self.kinds


class Partition:
    """The pieces of a slot, which mean something only if `is_possible`."""

    def __init__(self, slot: Instruction, accesses: list[AllocaAccess], layout: DataLayout) -> None:
        self._slot, self._accesses, self._layout = slot, accesses, layout
        self.leaves: dict[Instruction, list[Leaf]] = {}
        self.pieces: list[Piece] = []
        self._starts: list[int] = []
        has_pieces = self._find_leaves() and self._find_pieces()
        if has_pieces and self._split_vectors():
            has_pieces = self._find_pieces()
        self.is_possible = has_pieces and all(map(self._choose_type, self.pieces))

    def within(self, start: int, end: int) -> list[Piece]:
        return self.pieces[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _find_leaves(self) -> bool:
        """Take each loaded or stored value apart. False if one has too many members."""
        for access in self._accesses:
            if access.kind in ("load", "store"):
                leaves = _leaves(accessed_type(access), access.start, self._layout)
                if leaves is None:
                    return False
                self.leaves[access.instruction] = leaves
        return True

    def _find_pieces(self) -> bool:
        """Divide the slot where its accesses begin and end. False if code would grow too much."""
        ranges: list[tuple[AllocaAccess, AllocaAccess | Leaf]] = [
            (access, each)
            for access in self._accesses
            if access.kind not in ("start", "end")
            for each in self.leaves.get(access.instruction, (access,))
        ]
        bounds = sorted({bound for _, each in ranges for bound in (each.start, each.end)})
        self.pieces, self._starts = [Piece(*pair) for pair in pairwise(bounds)], bounds[:-1]
        budget = _ALLOWANCE + _GROWTH * len(ranges)
        for access, each in ranges:
            for piece in self.within(each.start, each.end):
                budget -= 1
                if budget < 0:
                    return False
                piece.kinds.add(access.kind)
                if isinstance(each, Leaf):
                    piece.leaves[each.start, each.end, each.type] = None
                elif access.kind == "fill" and not _fills_with_zero(access.instruction):
                    piece.kinds.add("pattern")
        self.pieces = [piece for piece in self.pieces if piece.leaves or piece.is_read]
        self._starts = [piece.start for piece in self.pieces]
        markers = len([access for access in self._accesses if access.kind in ("start", "end")])
        return markers * len(self.pieces) <= _GROWTH * (budget + markers)

    def _split_vectors(self) -> bool:
        """Take apart the vectors that are also accessed in another way. True if there were any."""
        found = False
        for instruction, leaves in self.leaves.items():
            if any(leaf.type.is_vector for leaf in leaves):
                self.leaves[instruction] = [each for leaf in leaves for each in self._lanes(leaf)]
                found = found or self.leaves[instruction] != leaves
        return found

    def _lanes(self, leaf: Leaf) -> list[Leaf]:
        """The lanes of a vector that shares its bytes with other accesses; else the leaf itself."""
        type, (first, *others) = leaf.type, self.within(leaf.start, leaf.end)
        if not type.is_vector or (not others and len(first.leaves) == 1):
            return [leaf]
        stride = self._layout.element_offset(type, 1)
        if not stride or type.element_count > _MOST_LEAVES:
            return [leaf]
        starts = enumerate(range(leaf.start, leaf.end, stride))
        return [Leaf(at, at + stride, type.scalar, leaf.path, lane) for lane, at in starts]

    def _choose_type(self, piece: Piece) -> bool:
        """Give a piece its type. False if its accesses cannot all be expressed with one."""
        if len(piece.leaves) == 1 and piece.kinds <= _TYPED_KINDS:
            start, end, piece.type = next(iter(piece.leaves))
            if (start, end) == (piece.start, piece.end):
                return True
        whole = [type for *bounds, type in piece.leaves if bounds == [piece.start, piece.end]]
        types = [type for _, _, type in piece.leaves]
        is_uniform = len(whole) == len(types) == 1
        is_plain = all(map(self._is_plain, types))
        if not is_uniform and (not is_plain or any(type.is_vector for type in types)):
            return False
        is_target = any(isinstance(type.scalar, TargetType) for type in types)
        if not is_plain and ("pattern" in piece.kinds or (is_target and "fill" in piece.kinds)):
            return False
        pointers = [type for type in whole if type.scalar.is_pointer]
        if types:
            piece.type = types[0] if is_uniform else next(iter(pointers), IntType(8 * piece.size))
        elif piece.size > _LARGEST_UNTYPED:
            piece.type, piece.stays_in_memory = ArrayType(I8, piece.size), True
            return True
        else:
            piece.type = IntType(8 * piece.size)
        if piece.passes_through and (piece.size > 1 or not is_plain):
            # Only a vector of bytes keeps each byte's poison to itself, and it cannot be a pointer.
            is_pointer = bool(pointers) or (not types and self._smallest_pointer <= piece.size)
            piece.stays_in_memory = is_pointer or not is_plain or piece.size > _LARGEST_UNTYPED
            if not piece.stays_in_memory:
                piece.type = VectorType(I8, piece.size)
        return True

    def _is_plain(self, type: Type) -> bool:
        """Whether a type's bytes in memory are exactly those of an integer of its size."""
        scalar = type.scalar
        if isinstance(scalar, PointerType):
            is_integral = not self._layout.is_non_integral(scalar.address_space)
            return is_integral and scalar is type and self._layout.size_in_bits(type) % 8 == 0
        if isinstance(scalar, FloatType):
            return scalar.name != "ppc_fp128" and (scalar is type or scalar.width != 80)
        fits = self._layout.size_in_bits(type) <= 1 << 16
        return isinstance(scalar, IntType) and scalar.width % 8 == 0 and fits

    @cached_property
    def _smallest_pointer(self) -> float:
        """The bytes of the smallest pointer or handle in the slot's type; infinite if none."""
        smallest = float("inf")
        pending, seen = [self._slot.source_type], {self._slot.source_type}
        while pending:
            type = pending.pop()
            if type.scalar.is_pointer or isinstance(type.scalar, TargetType):
                smallest = min(smallest, self._layout.store_size(type.scalar))
            members = set(member_types(type)) - seen
            pending += members
            seen |= members
        return smallest


def _fills_with_zero(memset: Instruction) -> bool:
    byte = memset.operand(1)
    return isinstance(byte, Constant) and byte.is_zero


def _leaves(type: Type, start: int, layout: DataLayout) -> list[Leaf] | None:
    if not type.is_aggregate:
        return [Leaf(start, start + layout.store_size(type), type)]
    found = aggregates.leaves(type, layout, limit=_MOST_LEAVES)
    if found is None:
        return None
    return [
        Leaf(start + offset, start + offset + layout.store_size(leaf), leaf, path)
        for offset, leaf, path in found
    ]
