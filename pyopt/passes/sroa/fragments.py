"""Debug info for a slot that is split: each piece holds a fragment of the slot's variables."""

from __future__ import annotations

from pyopt.ir import DebugRecord, Instruction, MDNode, Symbol
from pyopt.passes.sroa.pieces import Piece
from pyopt.transforms.debug_info import declarations, split_fragment

_FRAGMENT = Symbol("DW_OP_LLVM_fragment")


def describe_pieces(pointers: list[Instruction], pieces: list[Piece]) -> None:
    """Declare the variables of the slot, which is the first of `pointers`, in its pieces."""
    if not pointers[0].debug_users:
        return
    described = set()
    for declaration in declarations(pointers[0]):
        assert declaration.instruction is not None
        for piece in pieces:
            expression = _expression(declaration, piece)
            if expression is not None and piece.slot is not None:
                variable, place = declaration.variable, declaration.debug_loc
                record = DebugRecord(
                    "declare", [piece.slot], variable=variable, expression=expression, dbg=place
                )
                record.insert_before(declaration.instruction)
                described.add(variable)
        declaration.erase()
    # Each store to a piece will get a value record, which these would only hide.
    for pointer in pointers:
        for record in pointer.debug_users:
            is_address = record.kind == "assign" and pointer not in record.values
            if is_address and record.variable in described:
                record.erase()


def _expression(declaration: DebugRecord, piece: Piece) -> MDNode | None:
    """Which fragment of a declared variable a piece holds, or None if that cannot be said."""
    steps, fragment = split_fragment(declaration.expression)
    bits = _size_in_bits(declaration.variable)
    base, size = fragment[1:] or (0, bits)
    if declaration.kind == "assign":
        steps = declaration.metadata["address_expression"].elements
    skipped: object = 0
    if len(steps) == 2 and steps[0] == "DW_OP_plus_uconst":
        skipped, steps = steps[-1], ()
    if steps or not (isinstance(base, int) and isinstance(size, int) and isinstance(skipped, int)):
        return None
    start = 8 * (piece.start - skipped)
    length = min(8 * piece.size, size - start)
    if start < 0 or length <= 0:
        return None
    # LLVM rejects a fragment that is all of its variable.
    fragment = () if length == bits else (_FRAGMENT, base + start, length)
    return MDNode(fragment, kind="DIExpression")


def _size_in_bits(variable: MDNode) -> int | None:
    type, seen = variable.node_field("type"), set()
    while type is not None and type not in seen:
        size = type.fields.get("size")
        if isinstance(size, int) and size:
            return size
        seen.add(type)
        type = type.node_field("baseType") if type.kind == "DIDerivedType" else None
    return None
