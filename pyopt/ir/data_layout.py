"""Sizes, alignments and offsets, by LLVM's rules. All are in bytes unless a name says bits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pyopt.diagnostics import IRError, shorten
from pyopt.ir.constants import ConstantInt
from pyopt.ir.layout_string import Alignment, LayoutRules, parse_layout_string, target_rules
from pyopt.ir.types import (
    ArrayType,
    ByteType,
    FloatType,
    IntType,
    PointerType,
    SpecialType,
    StructType,
    TargetType,
    Type,
    VectorType,
    member_types,
)
from pyopt.ir.values import Value

if TYPE_CHECKING:
    from pyopt.ir.module import Module

# The other SPIR-V types are handles, laid out as pointers.
_SPIRV_NON_HANDLES = ("spirv.Type", "spirv.Padding", "spirv.IntegralConstant", "spirv.Literal")


class _Measure(NamedTuple):
    """The size and alignment of a type, and for a struct the offsets of its fields."""

    # None if the size depends on `vscale` or on an unknown target, or does not fit in 64 bits.
    bits: int | None
    align: Alignment
    offsets: tuple[int, ...] = ()


def align_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def data_layout(module: Module, *, infer: bool = True) -> DataLayout:
    """The module's layout.

    If it states none, `infer` takes that of its triple, as `opt` does; else LLVM's defaults apply.
    """
    details = module._details
    return _shared_layout(details.data_layout, details.triple if infer else None)


@lru_cache(maxsize=32)
def _shared_layout(text: str | None, triple: str | None) -> DataLayout:
    return DataLayout(target_rules(text, triple))


class DataLayout:
    """What a `target datalayout` string says about each type.

    Sizes and offsets raise `IRError` for a type without a fixed size, so ask `has_fixed_size`.

    `is_known` is false if the module states no layout, and its triple is not one that pyopt knows.
    Then no type has a fixed size and no pointer is integral, so that passes leave alone whatever
    depends on the target. Byte order, pointer widths and alignments are LLVM's defaults.
    """

    def __init__(self, text: str | LayoutRules = "") -> None:
        self._rules = parse_layout_string(text) if isinstance(text, str) else text
        self._measures: dict[Type, _Measure | None] = {}
        self._store_sizes: dict[Type, int] = {}
        self._alloc_sizes: dict[Type, int] = {}
        self._gep_offsets: dict[tuple[Type, int, tuple[Value | int, ...]], int] = {}
        self.is_big_endian = self._rules.is_big_endian
        self.is_known = self._rules.is_known

    def pointer_width(self, space: int = 0) -> int:
        """The bits in a pointer."""
        return self._rules.pointer(space).width

    def index_width(self, space: int = 0) -> int:
        """The bits in which `getelementptr` computes."""
        return self._rules.pointer(space).index_width

    def is_non_integral(self, space: int) -> bool:
        """Whether a pointer is more than, or other than, a stable integer address."""
        return space in self._rules.non_integral or not self.is_known

    def has_fixed_size(self, type: Type) -> bool:
        """False for unsized and scalable types, and for target types of unknown layout."""
        measure = self._measures.get(type) or self._measure(type)
        return measure is not None and measure.bits is not None

    def __repr__(self) -> str:
        order = "big" if self.is_big_endian else "little"
        return f"<DataLayout {order}-endian, {self.pointer_width()}-bit pointers>"

    def size_in_bits(self, type: Type) -> int:
        measure = self._measures.get(type) or self._measure(type)
        if measure is None or measure.bits is None:
            raise self._unsized(type)
        return measure.bits

    def store_size(self, type: Type) -> int:
        """The bytes that a store may overwrite."""
        size = self._store_sizes.get(type)
        if size is None:
            size = self._store_sizes[type] = (self.size_in_bits(type) + 7) // 8
        return size

    def alloc_size(self, type: Type) -> int:
        """The distance between neighbours in an array."""
        size = self._alloc_sizes.get(type)
        if size is None:
            size = self._alloc_sizes[type] = align_up(self.store_size(type), self.abi_align(type))
        return size

    def abi_align(self, type: Type) -> int:
        """The alignment of a field, and of a load or store that states none."""
        return self._alignment(type).abi

    def preferred_align(self, type: Type) -> int:
        """The alignment of an alloca that states none."""
        return self._alignment(type).preferred

    def field_offsets(self, struct: StructType) -> tuple[int, ...]:
        measure = self._measure(struct)
        if measure is None or measure.bits is None:
            raise self._unsized(struct)
        return measure.offsets

    def element_offset(self, type: Type, index: int) -> int | None:
        """Where a field, element or lane starts; None if that is not a fixed, whole byte."""
        if index == 0:
            return 0
        if isinstance(type, StructType):
            return self.field_offsets(type)[index] if self.has_fixed_size(type) else None
        element = type.element_type(index)
        if not self.has_fixed_size(element):
            return None
        stride = self.alloc_size(element)
        # Lanes are packed bit to bit, and LLVM versions disagree on indexing them if that shows.
        if type.is_vector and self.size_in_bits(element) != 8 * stride:
            return None
        return index * stride

    def gep_offset(
        self, source_type: Type, indices: Iterable[Value | int], space: int = 0
    ) -> int | None:
        """The signed offset that a `getelementptr` adds, wrapped to the index width.

        None unless every index is a scalar constant and every step has a fixed size.
        """
        key = source_type, space, tuple(indices)
        offset = self._gep_offsets.get(key)
        if offset is None and (offset := self._sum_of_steps(*key)) is not None:
            self._gep_offsets[key] = offset
        return offset

    def _sum_of_steps(
        self, source_type: Type, space: int, indices: Iterable[Value | int]
    ) -> int | None:
        offset, width = 0, self.index_width(space)
        container: Type | None = None
        for index in indices:
            if isinstance(index, ConstantInt):
                index = index.signed
            if not isinstance(index, int):
                return None
            if container is not None:
                step = self.element_offset(container, index)
                container = container.element_type(index)
            elif index and not self.has_fixed_size(source_type):
                return None
            else:
                step = index * self.alloc_size(source_type) if index else 0
                container = source_type
            if step is None:
                return None
            offset += step
        return wrap_signed(offset, width)

    def _unsized(self, type: Type) -> IRError:
        advice = "" if self.is_known else "; the target is unknown, so add a 'target datalayout'"
        return IRError(f"'{shorten(type)}' has no fixed size{advice}")

    def _alignment(self, type: Type) -> Alignment:
        measure = self._measures.get(type) or self._measure(type)
        if measure is None:
            raise IRError(f"'{shorten(type)}' has no known alignment")
        return measure.align

    def _measure(self, root: Type) -> _Measure | None:
        """Measure members before the types that hold them, without recursion. None if unsized."""
        known = self._measures
        if root in known:
            return known[root]
        # A type counts as unsized while its members are measured, which also ends any cycle.
        known[root] = None
        path = [(root, iter(member_types(root)))]
        while path:
            type, members = path[-1]
            member = next((each for each in members if each not in known), None)
            if member is not None:
                known[member] = None
                path.append((member, iter(member_types(member))))
                continue
            path.pop()
            measure = self._from_members(type) if type.is_aggregate else self._of_leaf(type)
            if measure is not None and (not self.is_known or (measure.bits or 0) >> 64):
                measure = _Measure(None, measure.align)
            known[type] = measure
        return known[root]

    def _from_members(self, type: Type) -> _Measure | None:
        members = member_types(type)
        if any(self._measures[member] is None for member in members):
            return None
        is_fixed = all(map(self.has_fixed_size, members))
        if isinstance(type, ArrayType):
            bits = 8 * type.count * self.alloc_size(type.element) if is_fixed else None
            return _Measure(bits, self._alignment(type.element))
        assert isinstance(type, StructType)
        return None if type.is_opaque else self._of_struct(members, type.packed, is_fixed)

    def _of_struct(self, members: Sequence[Type], packed: bool, is_fixed: bool) -> _Measure:
        aligns = [1 if packed else self.abi_align(member) for member in members]
        strictest, least = max(aligns, default=1), self._rules.aggregate
        abi = 1 if packed else max(strictest, least.abi)
        alignment = Alignment(abi, max(strictest, least.preferred))
        if not is_fixed:
            return _Measure(None, alignment)
        offsets, end = [], 0
        for member, align in zip(members, aligns, strict=True):
            offsets.append(align_up(end, align))
            end = offsets[-1] + self.alloc_size(member)
        return _Measure(8 * align_up(end, strictest), alignment, tuple(offsets))

    def _of_leaf(self, type: Type) -> _Measure | None:
        rules = self._rules
        if isinstance(type, IntType | ByteType):
            wide_enough = (width for width in rules.integers if width >= type.width)
            nearest = min(wide_enough, default=max(rules.integers))
            return _Measure(type.width, rules.integers[nearest])
        if isinstance(type, FloatType):
            return _Measure(type.width, rules.floats.get(type.width) or _natural(type.width))
        if isinstance(type, PointerType):
            pointer = rules.pointer(type.address_space)
            return _Measure(pointer.width, pointer.align)
        if isinstance(type, VectorType):
            lane = self._of_leaf(type.element)
            if lane is None or lane.bits is None:
                return None
            bits = type.count * lane.bits
            default = lane.align if rules.aligns_vectors_by_element else _natural(bits)
            alignment = rules.vectors.get(bits) or default
            return _Measure(None if type.scalable else bits, alignment)
        if isinstance(type, TargetType):
            is_handle = type.name.startswith("spirv.") and type.name not in _SPIRV_NON_HANDLES
            return self._of_leaf(PointerType()) if is_handle else None
        if type is SpecialType("x86_mmx"):
            return self._of_leaf(VectorType(IntType(64), 1))
        return _Measure(8192, Alignment(64, 64)) if type is SpecialType("x86_amx") else None


def wrap_signed(value: int, width: int) -> int:
    """`value` as a two's complement number of `width` bits."""
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def _natural(bits: int) -> Alignment:
    power_of_two = 1 << ((bits + 7) // 8 - 1).bit_length()
    return Alignment(power_of_two, power_of_two)
