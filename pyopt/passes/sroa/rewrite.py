"""Gives each piece a slot of its own, and makes every access use those."""

from __future__ import annotations

from pyopt.analysis.alloca_uses import AllocaAccess, AllocaUses
from pyopt.ir import (
    I8,
    Attribute,
    AttributeSet,
    Builder,
    ConstantInt,
    Instruction,
    IntType,
    PointerType,
    Poison,
    TargetType,
    Type,
    Undef,
    Value,
    stack,
)
from pyopt.ir.block import erase_instructions
from pyopt.ir.constant_memory import load_constant
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.fold import has_undef
from pyopt.passes.sroa.bits import Bits
from pyopt.passes.sroa.fields import Field
from pyopt.passes.sroa.fragments import describe_pieces
from pyopt.passes.sroa.pieces import Partition, Piece


def rewrite(slot: Instruction, uses: AllocaUses, partition: Partition, layout: DataLayout) -> None:
    align = slot.align or layout.preferred_align(slot.source_type)
    for piece in partition.pieces:
        piece.slot = _new_slot(slot, piece.type, piece.start, _common_alignment(align, piece.start))
    describe_pieces(uses.pointers, partition.pieces)
    replaced = list(uses.pointers)
    for access in uses.accesses:
        if access.kind in ("start", "end"):
            _mark_pieces(access, partition.pieces)
            replaced.append(access.instruction)
        elif not _point_at_piece(access, partition):
            _Rewriter(access, partition, layout).run()
    erase_instructions(replaced)


def give_fields_slots(uses: AllocaUses, fields: list[Field]) -> list[Instruction]:
    """Move each of these fields to a new slot, which is sure to be promoted. Gives those slots."""
    old, slots = uses.pointers[0], []
    starts = [access.instruction for access in uses.accesses if access.kind == "start"]
    for field in fields:
        slot = _new_slot(old, field.type, field.start, align=1)
        for load in field.loads:
            load.set_operand(0, slot)
        for store in field.stores:
            store.set_operand(1, slot)
        for start in starts:
            stack.mark_lifetime(Builder(start), "start", slot)
        slots.append(slot)
    return slots


def _new_slot(old: Instruction, type: Type, offset: int, align: int) -> Instruction:
    assert isinstance(old.type, PointerType)
    name = old.name and f"{old.name}.sroa.{offset}"
    return Builder(old).alloca(type, name=name, align=align, address_space=old.type.address_space)


def _mark_pieces(marker: AllocaAccess, pieces: list[Piece]) -> None:
    """A piece that will be promoted needs only the start, which tells that its value is gone."""
    marked = [piece for piece in pieces if marker.kind == "start" or piece.stays_in_memory]
    if marked:
        builder = Builder(marker.instruction)
        for piece in marked:
            stack.mark_lifetime(builder, marker.kind, _slot(piece))


def _point_at_piece(access: AllocaAccess, partition: Partition) -> bool:
    """A load or store of just one piece, as its own type, needs only a new address."""
    if access.kind not in ("load", "store"):
        return False
    pieces, old = partition.within(access.start, access.end), access.instruction
    operands = old.operands
    value = old if access.kind == "load" else operands[0]
    if len(pieces) != 1 or pieces[0].type is not value.type or isinstance(value, Undef):
        return False
    # Such a piece stays in memory, where the alignment and metadata would have to be right.
    if pieces[0].stays_in_memory or isinstance(value.type, TargetType):
        return False
    slot = _slot(pieces[0])
    if operands[-1].type is not slot.type:
        return False
    old.set_operand(len(operands) - 1, slot)
    return True


class _Rewriter:
    """Replaces one access to the slot by accesses to the pieces that it covers."""

    def __init__(self, access: AllocaAccess, partition: Partition, layout: DataLayout) -> None:
        self._access, self._old = access, access.instruction
        self._partition, self._layout = partition, layout
        self._build = Bits(access.instruction)

    def run(self) -> None:
        kind = self._access.kind
        if kind == "load":
            self._old.replace_all_uses_with(self._load())
        elif kind == "store":
            self._store()
        else:
            for piece in self._partition.within(self._access.start, self._access.end):
                if kind == "copy out":
                    self._copy_out(piece)
                elif kind == "fill":
                    self._fill(piece)
                elif piece.is_read:
                    self._copy_in(piece)
        self._old.erase()

    def _load(self) -> Value:
        build = self._build
        result: Value = Poison(self._old.type)
        vector: Value = result
        for leaf in self._partition.leaves[self._old]:
            pieces = self._partition.within(leaf.start, leaf.end)
            value = build.join([self._read(piece) for piece in pieces], leaf, pieces)
            if leaf.lane is not None:
                type = self._old.type
                for index in leaf.path:
                    type = type.element_type(index)
                before = vector if leaf.lane else Poison(type)
                value = vector = build.insert_element(before, value, leaf.lane)
                if leaf.lane < type.element_count - 1:
                    continue
            result = build.insert_value(result, value, leaf.path) if leaf.path else value
        return result

    def _store(self) -> None:
        for leaf in self._partition.leaves[self._old]:
            pieces = self._partition.within(leaf.start, leaf.end)
            parts = self._build.split(self._build.member(self._old.operand(0), leaf), leaf, pieces)
            for part, piece in zip(parts, pieces, strict=True):
                self._write(part, piece)

    def _fill(self, piece: Piece) -> None:
        byte = self._old.operand(1)
        if piece.type.is_aggregate:
            fill = stack.fill_memory(
                self._build, _slot(piece), byte, piece.size, self._old.intrinsic
            )
            _align(fill, _slot(piece).align)
        else:
            self._write(self._build.repeat(byte, piece), piece)

    def _copy_in(self, piece: Piece) -> None:
        source, align = self._other_side(1, piece)
        if piece.stays_in_memory:
            copy = self._copy(_slot(piece), source, piece.size)
            _align(copy, _slot(piece).align, align)
            return
        value: Value | None = load_constant(source, piece.type, self._layout)
        if value is None or has_undef(value):
            value = self._build.load(piece.type, source, align=align)
        self._write(value, piece)
        if isinstance(source, Instruction) and not source.is_used:
            source.erase()

    def _copy_out(self, piece: Piece) -> None:
        target, align = self._other_side(0, piece)
        if piece.stays_in_memory:
            copy = self._copy(target, _slot(piece), piece.size)
            _align(copy, align, _slot(piece).align)
        else:
            self._build.store(self._read(piece), target, align=align)

    def _copy(self, target: Value, source: Value, size: int) -> Instruction:
        """`llvm.memcpy.inline` promises that no library function is called, so it stays."""
        name = "llvm.memcpy" if self._old.intrinsic == "llvm.memmove" else self._old.intrinsic
        return stack.copy_memory(self._build, target, source, size, name)

    def _other_side(self, index: int, piece: Piece) -> tuple[Value, int]:
        """The address that a piece is copied from or to, and its alignment."""
        pointer, offset = self._old.operand(index), piece.start - self._access.start
        stated = self._old.argument_attributes(index).get("align")
        align = _common_alignment(stated if isinstance(stated, int) else 1, offset)
        if offset:
            assert isinstance(pointer.type, PointerType)
            step = ConstantInt(
                IntType(self._layout.index_width(pointer.type.address_space)), offset
            )
            pointer = self._build.gep(I8, pointer, [step], flags=["inbounds"])
        return pointer, align

    def _read(self, piece: Piece) -> Value:
        return self._build.load(piece.type, _slot(piece), align=_slot(piece).align)

    def _write(self, value: Value, piece: Piece) -> None:
        self._build.store(value, _slot(piece), align=_slot(piece).align)


def _slot(piece: Piece) -> Instruction:
    assert piece.slot is not None
    return piece.slot


def _common_alignment(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def _align(call: Instruction, *alignments: int | None) -> None:
    for index, align in enumerate(alignments):
        call.set_argument_attributes(index, AttributeSet([Attribute("align", align)]))
