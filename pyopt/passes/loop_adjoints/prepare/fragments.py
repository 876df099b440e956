"""Puts a float or pointer that travels as several integers back together.

A `double` that shares a union or a Rust enum with a `char` is cut into an `i8` and an `i56`.
Neither piece has a derivative, so they are replaced by the whole, through phis and selects too:

    %low = phi i8 [ ... ]
    %high = phi i56 [ ... ]                    =>    %number = phi double [ ... ]
    %number = bitcast (%low | %high << 8)
"""

from __future__ import annotations

from pyopt.ir import (
    I64,
    Block,
    Builder,
    Constant,
    ConstantInt,
    Function,
    Instruction,
    IntType,
    Type,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.rules.barriers import stop_gradient
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout, Move
from pyopt.transforms.aggregates import extract_bytes, insert_bytes

_LONGEST_CHAIN = 48
_MERGES = ("phi", "select")
# The pieces of one float: each move's target is an offset in it.
_Pieces = tuple[Move, ...]


class Fragments:
    """Joins the fragments in one function."""

    def __init__(self, function: Function, layout: ByteLayout) -> None:
        self._function, self._layout = function, layout
        self._merges: dict[tuple[_Pieces, Type], Instruction] = {}
        self._unfinished: list[tuple[Instruction, Instruction, _Pieces]] = []
        self._budget = sum(len(block.instructions) for block in function.blocks)

    def join(self) -> None:
        for cast in self._function.find("bitcast", "inttoptr"):
            bits, size = cast.operand(0), self._layout.size(cast.type)
            is_packed = isinstance(bits, Instruction) and bits.opcode in ("or", "bitcast", *_MERGES)
            is_scalar = bits.type.is_integer and (cast.type.is_float or cast.type.is_pointer)
            if is_packed and is_scalar and self._layout.size(bits.type) == size:
                cast.replace_with(self._whole(Builder(cast), (Move(bits, 0, 0, size),), cast.type))
        # A whole union that is only passed on has no cast to show what it holds.
        for packed in self._function.find("or"):
            size = self._layout.size(packed.type)
            is_passed_on = any(not each.opcode.is_binary for each in packed.instruction_users)
            if packed.type is I64 and is_passed_on and self._is_merged_in_pieces(packed):
                whole = self._whole(Builder(packed), (Move(packed, 0, 0, size),), packed.type)
                packed.replace_with(whole)
        while self._unfinished:
            self._finish(*self._unfinished.pop())

    def _is_merged_in_pieces(self, packed: Instruction) -> bool:
        pieces = self._traced((Move(packed, 0, 0, self._layout.size(packed.type)),))
        first = pieces[0].operand
        if len(pieces) < 2 or not isinstance(first, Instruction):
            return False
        is_pending = any(e.operand is packed for _, _, found in self._unfinished for e in found)
        return not is_pending and all(_is_like(first, each.operand) for each in pieces)

    def _traced(self, pieces: _Pieces) -> _Pieces:
        """The same bytes, as near to their source as plain moves lead."""
        found: list[Move] = []
        pending = [(piece, 0) for piece in reversed(pieces)]
        while pending:
            piece, steps = pending.pop()
            earlier = self._earlier(piece) if steps < _LONGEST_CHAIN else None
            if earlier:
                pending += [(each, steps + 1) for each in reversed(earlier)]
            elif (
                found
                and found[-1].operand is piece.operand
                and found[-1].source + found[-1].size == piece.source
            ):
                found[-1] = found[-1]._replace(size=found[-1].size + piece.size)
            else:
                found.append(piece)
        return tuple(found)

    def _earlier(self, piece: Move) -> list[Move] | None:
        value, source, target, size = piece
        if not isinstance(value, Instruction) or not value.type.scalar.is_integer:
            return None
        if value.opcode in (*_MERGES, "freeze", "extractvalue", "ptrtoint"):
            return None
        if value.opcode == "bitcast" and not value.operand(0).type.scalar.is_integer:
            return None
        found = []
        for move in self._layout.moves(value) or ():
            start, end = max(source, move.target), min(source + size, move.target + move.size)
            if start < end:
                found.append(
                    Move(
                        move.operand,
                        start - move.target + move.source,
                        start - source + target,
                        end - start,
                    )
                )
        is_covered = sum(each.size for each in found) == size
        return sorted(found, key=lambda each: each.target) if is_covered else None

    def _whole(
        self, builder: Builder, pieces: _Pieces, type: Type, *, is_merged: bool = False
    ) -> Value:
        pieces = self._traced(pieces)
        if (pieces, type) in self._merges:
            return self._merges[pieces, type]
        values = [piece.operand for piece in pieces if not isinstance(piece.operand, Constant)]
        first = values[0] if values else None
        if (
            isinstance(first, Instruction)
            and self._budget
            and all(_is_like(first, v) for v in values)
        ):
            self._budget -= 1
            if first.opcode == "phi":
                merge = Builder(first).phi(type)
            else:
                last = first
                for each in values:
                    last = (
                        each if isinstance(each, Instruction) and last.comes_before(each) else last
                    )
                merge = Builder(last).select(first.operand(0), zero(type), zero(type))
            self._merges[pieces, type] = merge
            self._unfinished.append((merge, first, pieces))
            return merge
        if len(pieces) == 1:
            return extract_bytes(builder, pieces[0].operand, pieces[0].source, type)
        bits: Value = ConstantInt(IntType(8 * self._layout.size(type)), 0)
        for value, source, target, size in pieces:
            part = extract_bytes(builder, value, source, IntType(8 * size))
            if is_merged and target and _is_left_over(value, pieces[0].operand):
                part = stop_gradient(builder, part)
            bits = insert_bytes(builder, bits, target, part)
        return extract_bytes(builder, bits, 0, type)

    def _finish(self, merge: Instruction, like: Instruction, pieces: _Pieces) -> None:
        def chosen(choice: Block | int) -> _Pieces:
            return tuple(each._replace(operand=_choice(each.operand, choice)) for each in pieces)

        if merge.opcode == "select":
            for index in (1, 2):
                merge.set_operand(
                    index, self._whole(Builder(merge), chosen(index), merge.type, is_merged=True)
                )
            return
        blocks = [block for _, block in like.incoming]
        wholes = {
            b: self._whole(Builder(b.terminator), chosen(b), merge.type, is_merged=True)
            for b in dict.fromkeys(blocks)
        }
        merge.incoming = [(wholes[block], block) for block in blocks]


def _is_left_over(high: Value, low: Value) -> bool:
    """Whether a short integer member has been stored, and the rest is from an earlier member."""
    if not isinstance(high, Instruction):
        return False
    # Clearing the low half of a float is a way to split it, and leaves a float.
    is_cleared = isinstance(low, Constant) and low.is_zero
    return high.opcode in _MERGES or (high.opcode == "bitcast" and not is_cleared)


def _is_like(first: Instruction, other: Value) -> bool:
    """Whether both are integers that are chosen by the same edge or condition."""
    if not isinstance(other, Instruction) or not other.type.scalar.is_integer:
        return False
    if other.opcode is not first.opcode or other.parent is not first.parent:
        return False
    if first.opcode == "phi":
        return not any(
            isinstance(each, Instruction) and each.opcode.is_terminator for each in other.operands
        )
    is_whole = first.opcode == "select" and not first.operand(0).type.is_vector
    return is_whole and first.operand(0) is other.operand(0)


def _choice(value: Value, choice: Block | int) -> Value:
    if not isinstance(value, Instruction):
        return value
    return value.operand(choice) if isinstance(choice, int) else value.incoming_value(choice)
