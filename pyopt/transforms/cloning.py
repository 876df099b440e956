"""Copying blocks within their function, as peeling, unrolling and jump threading do.

    body:                                 body.copy:
      %y = add i32 %x, 1          ==>       %y.copy = add i32 %x, 1
      br label %join                        br label %join
                                          join:
                                            phi i32 [ %y, %body ], [ %y.copy, %body.copy ]

The copies start out unreachable, so the function stays valid. A pass then sends edges to them with
`redirect_edge`, and calls `repair_ssa` for the values that are used outside.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import TypeVar

from pyopt.analysis.permissions import spell_intrinsic
from pyopt.diagnostics import IRError
from pyopt.ir import TOKEN, Block, Instruction, MDNode, Value, ValueAsMetadata, intrinsics
from pyopt.ir.metadata import Item
from pyopt.transforms.refusal import refuse
from pyopt.transforms.ssa import why_not_in_phi

V = TypeVar("V", bound=Value)
_SCOPE_DECLARATION = "llvm.experimental.noalias.scope.decl"


class ValueMap(dict[Value, Value]):
    """The copy of each block and instruction. Any other value stands for itself."""

    def __getitem__(self, original: V) -> V:
        return self.get(original, original)  # type: ignore[return-value]


def why_not_clone_blocks(blocks: Iterable[Block]) -> str | None:
    """Why these blocks may not be duplicated."""
    chosen = dict.fromkeys(blocks)
    for block in chosen:
        if block.has_address_taken:
            return f"the address of {block.label} is taken"
        for instruction in block.instructions:
            if (reason := _why_not_duplicate(instruction)) is not None:
                return reason
            if any(_is_outer_token(each, chosen) for each in instruction.operands):
                return f"{block.label} uses a token from another block"
            reason = why_not_in_phi(instruction)
            if reason and any(user.block is not block for user in instruction.instruction_users):
                return f"{reason}, and it is used in another block"
    return None


def _is_outer_token(value: Value, blocks: Container[Block]) -> bool:
    """Most tokens allow only one user of a kind. That of a funclet may have any number."""
    if value.type is not TOKEN or not isinstance(value, Instruction):
        return False
    return not value.opcode.is_pad and value.block not in blocks


def _why_not_duplicate(instruction: Instruction) -> str | None:
    opcode = instruction.opcode
    if opcode.is_pad and opcode != "landingpad":
        return f"{instruction.block.label} starts with a '{opcode}'"
    if opcode == "indirectbr":
        return f"{instruction.block.label} ends in an 'indirectbr'"
    if not opcode.is_call:
        return None
    for name in ("noduplicate", "convergent"):
        if instruction.has_attribute(name):
            return f"{instruction.block.label} makes a '{name}' call"
    name = instruction.intrinsic
    if name and not intrinsics.describe(name).allows_cloning:
        return f"{instruction.block.label} calls {spell_intrinsic(name)}"
    return None


def clone_blocks(blocks: Iterable[Block], suffix: str = ".copy") -> ValueMap:
    """Copy blocks of one function, and put the copies after the last of them.

    The copies use each other where the originals do. They have their own debug records, and new
    `noalias` scopes for those declared in the blocks. A copied phi keeps only its edges from other
    copies, and a phi in a block that a copy goes to gains an entry for it.
    """
    originals = list(dict.fromkeys(blocks))
    if len({block.function for block in originals}) != 1:
        raise IRError("clone_blocks takes one or more blocks of one function")
    refuse("clone the blocks from", originals[0], why_not_clone_blocks(originals))
    copies, place = ValueMap(), originals[-1]
    for block in originals:
        place = block.function.add_block(block.name and block.name + suffix, after=place)
        copies[block] = place
        for instruction in block.instructions:
            copy = copies[instruction] = instruction.copy()
            copy.name = instruction.name and instruction.name + suffix
            place.append(copy)
    instructions = [each for block in originals for each in block.instructions]
    for instruction in instructions:
        _remap(instruction, copies)
    _renew_alias_scopes([copies[each] for each in instructions])
    for block in originals:
        for successor in block.successors:
            for phi in successor.phis if successor not in copies else ():
                phi.add_incoming(copies[phi.incoming_value(block)], copies[block])
    return copies


def _remap(original: Instruction, copies: ValueMap) -> None:
    copy = copies[original]
    if copy.opcode == "phi":
        kept = [(value, block) for value, block in original.incoming if block in copies]
        copy.incoming = [(copies[value], copies[block]) for value, block in kept]
        return
    for index, operand in enumerate(original.operands):
        if isinstance(operand, ValueAsMetadata):
            wrapped = [copies[each] for each in operand.operands]
            copy.set_operand(index, ValueAsMetadata(wrapped, operand.is_list))
        elif operand in copies:
            copy.set_operand(index, copies[operand])
    for record in original.debug_records:
        record.copy([copies[each] for each in record.operands]).insert_before(copy)


def _renew_alias_scopes(instructions: list[Instruction]) -> None:
    """A scope's promise holds for one run of its declaration, so it must not link two copies."""
    declarations = [each for each in instructions if each.intrinsic == _SCOPE_DECLARATION]
    scopes: dict[Item, Item] = {}
    for declaration in declarations:
        for scope in _elements(declaration.operand(0)):
            if scope not in scopes:
                fresh = scopes[scope] = MDNode(distinct=True)
                fresh.elements = (fresh, *_elements(scope)[1:])
    lists: dict[Value, MDNode] = {}

    def renewed(node: Value) -> MDNode:
        if node not in lists:
            lists[node] = MDNode(scopes.get(scope, scope) for scope in _elements(node))
        return lists[node]

    for declaration in declarations:
        declaration.set_operand(0, renewed(declaration.operand(0)))
    for instruction in instructions if scopes else ():
        for kind in ("alias.scope", "noalias"):
            node = instruction.metadata.get(kind)
            if node is not None and any(scope in scopes for scope in node.elements):
                instruction.metadata[kind] = renewed(node)


def _elements(item: Item) -> tuple[Item, ...]:
    return item.elements if isinstance(item, MDNode) else ()
