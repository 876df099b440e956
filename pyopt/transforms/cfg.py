"""Edits to terminators that keep the phis of their successors right."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.executable import target_for
from pyopt.ir import Block, Builder, ConstantExpr, ConstantInt, Instruction, Value
from pyopt.transforms.local import erase_if_dead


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
    """Tell the phis of `target` that one edge from `source` is going."""
    for phi in target.phis:
        phi.remove_incoming(source)


def jump_to(terminator: Instruction, target: Block) -> None:
    """Replace a terminator by a plain branch along one of its edges."""
    lost = terminator.successors
    lost.remove(target)
    for successor in lost:
        drop_edge(terminator.block, successor)
    if any(successor is not target for successor in lost):
        # The edge that is left may close another loop than the one this described.
        terminator.metadata.pop("llvm.loop", None)
    replace_terminator(terminator, Instruction("br", [target]))


def replace_terminator(old: Instruction, new: Instruction) -> None:
    """Phis are left alone. A condition that is no longer needed is erased."""
    Builder(old).insert(new)
    if (loop := old.metadata.get("llvm.loop")) is not None and new.successors:
        new.metadata["llvm.loop"] = loop
    inputs = old.operands[:1]
    old.erase()
    erase_if_dead(inputs)


def split_predecessors(block: Block, predecessors: Sequence[Block]) -> Block:
    """A new block through which all of `predecessors` go to `block`."""
    middle, members = block.function.add_block(before=block), set(predecessors)
    builder = Builder(middle)
    for phi in block.phis:
        moved = [pair for pair in phi.incoming if pair[1] in members]
        is_one = all(value is moved[0][0] for value, _ in moved)
        value = moved[0][0] if is_one else builder.phi(phi.type, moved, phi.name)
        phi.incoming = [*(pair for pair in phi.incoming if pair[1] not in members), (value, middle)]
    builder.debug_loc = predecessors[0].terminator.debug_loc
    builder.br(block)
    for source in predecessors:
        source.terminator.replace_operand(block, middle)
    return middle
