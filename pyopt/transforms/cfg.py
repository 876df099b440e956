"""Removing and redirecting edges. Each phi keeps exactly one entry for each edge to its block."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.executable import target_for
from pyopt.diagnostics import IRError
from pyopt.ir import (
    Block,
    Builder,
    ConstantExpr,
    ConstantInt,
    Function,
    Instruction,
    Value,
    erase_blocks,
)
from pyopt.transforms.local import erase_if_dead
from pyopt.transforms.refusal import refuse
from pyopt.transforms.splitting import pad_of


def decided_target(terminator: Instruction, condition: Value | None = None) -> Block | None:
    """Where a branch on a constant goes. `condition` stands in for the branch's own."""
    opcode = terminator.opcode
    if opcode not in ("br", "switch", "indirectbr"):
        return None
    if condition is None:
        condition = terminator.operand(0)
    if isinstance(condition, ConstantInt):
        return target_for(terminator, condition)
    target: Value | None = None
    if isinstance(condition, ConstantExpr) and condition.opcode == "blockaddress":
        target = condition.operands[1] if condition.operands[1] in terminator.successors else None
    return target if isinstance(target, Block) else None


def drop_edge(source: Block, target: Block) -> None:
    """Remove the entries for one edge from `source` from the phis of `target`."""
    for phi in target.phis:
        phi.remove_incoming(source)


def jump_to(terminator: Instruction, target: Block) -> None:
    """Replace a terminator by a plain branch along one of its edges."""
    lost = terminator.successors
    if terminator.opcode not in ("br", "switch", "indirectbr") or target not in lost:
        raise IRError(f"{terminator!r} is not a branch with an edge to {target!r}")
    lost.remove(target)
    for successor in lost:
        drop_edge(terminator.block, successor)
    if any(successor is not target for successor in lost):
        # The edge that is left may close another loop than the one this described.
        terminator.metadata.pop("llvm.loop", None)
    replace_terminator(terminator, Instruction("br", [target]))


def replace_terminator(old: Instruction, new: Instruction) -> None:
    """Put `new` in place of `old`, and erase a condition that is now dead. Phis are left alone."""
    Builder(old).insert(new)
    if (loop := old.metadata.get("llvm.loop")) is not None and new.successors:
        new.metadata["llvm.loop"] = loop
    inputs = old.operands[:1]
    old.erase()
    erase_if_dead(inputs)


def redirect_edge(source: Block, old: Block, new: Block, values: Sequence[Value] = ()) -> None:
    """Make `source` go to `new` wherever it went to `old`.

    `values` has what each phi of `new` takes from `source`, in order. The phis of `old` lose their
    entries for `source`.
    """
    refuse("redirect an edge of", source, _why_not_redirect(source, old, new, values))
    for _ in range(source.successors.count(old)):
        drop_edge(source, old)
        for phi, value in zip(new.phis, values, strict=True):
            phi.add_incoming(value, source)
    source.terminator.replace_operand(old, new)


def _why_not_redirect(source: Block, old: Block, new: Block, values: Sequence[Value]) -> str | None:
    if old not in source.successors:
        return f"it does not go to {old.label}"
    if new.parent is not source.parent or new is source.function.entry:
        return f"{new.label} cannot be branched to"
    if source.terminator.opcode == "indirectbr":
        return "it jumps to an address"
    if getattr(pad_of(old), "opcode", None) != getattr(pad_of(new), "opcode", None):
        return "only an edge to an exception pad can go to one, of the same kind"
    if [value.type for value in values] != [phi.type for phi in new.phis]:
        return f"each phi of {new.label} needs a value of its type"
    if new in source.successors and list(values) != incoming_values(new, source):
        return f"it goes to {new.label} already, with other values for the phis"
    return None


def incoming_values(block: Block, source: Block) -> list[Value]:
    """What each phi of `block` takes from `source`, in order."""
    return [phi.incoming_value(source) for phi in block.phis]


def erase_unreachable_blocks(function: Function) -> int:
    """Erase the blocks that no path from the entry leads to. Gives their number."""
    flow = control_flow(function)
    dead = [block for block in function.blocks if not flow.is_reachable(block)]
    erase_blocks(dead)
    return len(dead)
