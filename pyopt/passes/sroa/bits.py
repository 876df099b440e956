"""Builds the code that reinterprets, splits and joins values as memory would."""

from __future__ import annotations

from pyopt.ir import (
    I32,
    Builder,
    Constant,
    ConstantInt,
    Details,
    Instruction,
    IntType,
    Undef,
    Value,
    zero,
)
from pyopt.passes.sroa.pieces import Leaf, Piece
from pyopt.transforms.aggregates import emit_folded, extract_bytes, join_bytes, reinterpret


class Bits(Builder):
    """A builder that moves values between the leaves of an access and the pieces of a slot."""

    def member(self, value: Value, leaf: Leaf) -> Value:
        """A leaf of a stored value. Undef becomes zero, so that no more of it is written."""
        for index in (*leaf.path, *(() if leaf.lane is None else (leaf.lane,))):
            known = value.element(index) if isinstance(value, Constant) else None
            if known is not None:
                value = known
            elif value.type.is_vector:
                value = self.extract_element(value, ConstantInt(I32, index))
            else:
                value = self.insert(Instruction("extractvalue", [value], Details(indices=(index,))))
        return zero(value.type) if isinstance(value, Undef) else value

    def split(self, value: Value, leaf: Leaf, pieces: list[Piece]) -> list[Value]:
        """The part of a leaf's value that goes in each piece."""
        if len(pieces) == 1:
            return [reinterpret(self, value, pieces[0].type)]
        bits = reinterpret(self, value, IntType(8 * (leaf.end - leaf.start)))
        return [extract_bytes(self, bits, piece.start - leaf.start, piece.type) for piece in pieces]

    def join(self, parts: list[Value], leaf: Leaf, pieces: list[Piece]) -> Value:
        """The reverse of `split`."""
        if len(pieces) == 1:
            return reinterpret(self, parts[0], leaf.type)
        offsets = [piece.start - leaf.start for piece in pieces]
        return join_bytes(self, zip(offsets, parts, strict=True), leaf.type)

    def repeat(self, byte: Value, piece: Piece) -> Value:
        """A piece with `byte` in each of its bytes."""
        if isinstance(byte, Undef) or (isinstance(byte, Constant) and byte.is_zero):
            return zero(piece.type)
        if piece.size > 1:
            whole = IntType(8 * piece.size)
            ones = ConstantInt(whole, int.from_bytes(b"\1" * piece.size))
            byte = emit_folded(self, "mul", emit_folded(self, "zext", byte, type=whole), ones)
        return reinterpret(self, byte, piece.type)
