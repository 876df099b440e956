"""The unsigned forms that LLVM gives operations whose operands it knows not to be negative.

On such operands each form equals a signed one, so both sides can be put into that form:

    zext nneg %i                       is  sext %i
    getelementptr inbounds nuw %p, %i  is  getelementptr inbounds %p, %i

That takes one small query about the operand. Whatever is built on it is then the same expression
on both sides, and the solver never sees a comparison of two addresses or two products.
"""

from __future__ import annotations

import copy

from pyopt.prove.snapshot import Node, Snapshot

_FLAGS = frozenset({"nneg", "nuw", "samesign"})
_SIGNED_OPCODES = {"zext": "sext", "udiv": "sdiv", "urem": "srem", "uitofp": "sitofp"}


def has_new_flags(source: Snapshot, target: Snapshot) -> bool:
    """Whether the target has more flags that rest on a number not being negative."""
    before, after = (
        sum(len(node.details.flags & _FLAGS) for node in body.nodes) for body in (source, target)
    )
    return after > before


def signed_form(node: Node) -> tuple[Node, slice] | None:
    """The operation that gives the same if some operands are not negative, and which those are."""
    opcode, details, operands = node.opcode, node.details, slice(None)
    if not node.operands or node.type.is_vector or node.operands[0].type.is_vector:
        return None
    if opcode in _SIGNED_OPCODES:
        opcode = _SIGNED_OPCODES[opcode]
    elif opcode == "icmp" and details.predicate[0] == "u" and node.operands[0].type.is_integer:
        details = details._replace(predicate="s" + details.predicate[1:])
    elif opcode == "getelementptr" and "nuw" in details.flags and details.flags - _FLAGS:
        operands = slice(1, None)
    elif opcode not in ("add", "mul", "shl") or not details.flags >= {"nsw", "nuw"}:
        return None
    signed = copy.copy(node)
    signed.opcode, signed.details = opcode, details._replace(flags=details.flags - _FLAGS)
    return signed, operands
