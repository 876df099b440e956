"""SSA form: a definition dominates its uses, and a phi has one value for each edge."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.diagnostics import Diagnostic
from pyopt.ir import Block, Constant, ConstantExpr, Function, Instruction, Value
from pyopt.ir.opcodes import OPCODES
from pyopt.verify.errors import invalid, quoted_name

if TYPE_CHECKING:
    from pyopt.verify.bodies import UsesToVerify

_PHI = OPCODES["phi"]
_SHORT_RUN = 8


def check_uses(function: Function, uses: UsesToVerify) -> None:
    tree = None
    for value, user in uses:
        if value is None:
            if user.opcode is _PHI:
                _check_phi(function, user)
        elif value.__class__ is Instruction and user._is_instruction and user.opcode is not _PHI:
            if tree is None:
                if _follows_directly(value, user.parent):
                    continue
                tree = dominator_tree(function)
            if not tree.is_available(value, user):
                _reject_use(value, user)


def _follows_directly(value: Instruction, block: Block) -> bool:
    """Whether `block` ends a short run of blocks with one edge into each, which `value` precedes.

    That settles most uses in unoptimized code, and spares those functions a dominator tree.
    """
    for _ in range(_SHORT_RUN):
        if len(block._users) != 1 or block is value.parent:
            return False
        (edge,) = block._users
        if not isinstance(edge, Instruction) or not edge.opcode.is_terminator or not edge.parent:
            return False
        if edge.parent is value.parent:
            return edge is not value or block is value.successors[0]
        block = edge.parent
    return False


def _check_phi(function: Function, phi: Instruction) -> None:
    if phi.previous is not None and phi.previous.opcode is not _PHI:
        raise invalid("a phi must come before all other instructions of its block", phi)
    operands: list[Any] = phi._operands
    predecessors = control_flow(function).predecessors[phi.block]
    listed, sources = operands[1::2], set(predecessors)
    if not len(listed) == len(predecessors) == len(sources) or sources != set(listed):
        _check_edges(phi, Counter(predecessors))
    for value, source in zip(operands[::2], listed, strict=True):
        if value.__class__ is not Instruction:
            continue
        if value.parent is source and value.next is not None:
            continue
        if not dominator_tree(function).is_available_on_edge(value, source, phi.block):
            _reject_use(value, phi)


def _check_edges(phi: Instruction, edges: Counter[Block]) -> None:
    listed = Counter(block for _, block in phi.incoming)
    missing, surplus = list(edges - listed), list(listed - edges)
    if missing:
        raise invalid(f"this phi lacks an entry for an edge from {quoted_name(missing[0])}", phi)
    if surplus:
        raise invalid(f"this phi has an entry too many for {quoted_name(surplus[0])}", phi)
    chosen: dict[Block, Value] = {}
    for value, block in phi.incoming:
        other = chosen.setdefault(block, value)
        if other is not value and not _may_be_equal(other, value):
            raise invalid(f"this phi has two values for {quoted_name(block)}", phi)


def _may_be_equal(first: Value, second: Value) -> bool:
    """Whether two objects may be spellings of what LLVM sees as one constant."""
    if not isinstance(first, Constant) or not isinstance(second, Constant):
        return False
    is_compound = first.type.is_vector or first.type.is_aggregate
    return is_compound or isinstance(first, ConstantExpr) or isinstance(second, ConstantExpr)


def _reject_use(value: Instruction, user: Instruction) -> None:
    if value not in user._operands:
        return  # It is only mentioned by a metadata argument.
    # LLVM 22 rewrites or drops the older markers, which have a size, before it verifies.
    is_old_marker = user.intrinsic.startswith("llvm.lifetime.") and len(user.arguments) == 2
    if is_old_marker and value.opcode != "alloca":
        return
    if value is not user or user.opcode is _PHI:
        message = "is used here, but its definition does not dominate this use"
        definition = Diagnostic("note", "it is defined here", value.location)
        raise invalid(f"{quoted_name(value)} {message}", user, definition)
    notes = []
    if user._origin is None:
        advice = "replace_all_uses_with also changes the new value's own operands"
        notes.append(Diagnostic("note", advice))
    raise invalid("only a phi may use its own result", user, *notes)
