"""The structure of a function's body: blocks, phis, and the dominance of each use.

The reader checks the names and types of what it reads. It also lists the few things that are not
plainly in order: the phis, the pads, and the uses of a value from another block. For a function as
it was read, only that list is checked. After an edit, the same list is made here.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.diagnostics import Diagnostic, IRError, shorten
from pyopt.ir.block import Block
from pyopt.ir.constants import Constant, ConstantExpr
from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import Local
from pyopt.ir.metadata import ValueAsMetadata
from pyopt.ir.opcodes import OPCODES
from pyopt.ir.type_rules import result_type
from pyopt.ir.values import Value
from pyopt.verify.errors import invalid, quoted_name
from pyopt.verify.globals import belongs_to, check_use_of_reserved, is_reserved

_PHI = OPCODES["phi"]
_SHORT_RUN = 8
# A use as (value, user), or a phi or pad as (None, instruction).
UsesToVerify = list[tuple[Any, Any]]


def check_body(function: Function) -> None:
    uses = function._uses_to_verify if function.revision == 0 else _check_edits(function)
    for user in function.blocks._list()[0]._users:
        if isinstance(user, ConstantExpr):
            raise invalid("the address of the entry block cannot be taken", function)
        if isinstance(user, Instruction) and user.opcode.is_terminator and user.parent:
            raise invalid("the entry block cannot be branched to", user)
    if uses:
        _check_uses(function, uses)
        function._uses_to_verify = []


def _check_uses(function: Function, uses: UsesToVerify) -> None:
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


def _check_edits(function: Function) -> UsesToVerify:
    """Check what the reader would have checked, and list the uses to verify as it does."""
    uses: UsesToVerify = []
    usable_everywhere: set[Value] = {*function.arguments, *function.blocks._list()}
    for block in function.blocks._list():
        instructions, defined_here = block.instructions._list(), set[Value]()
        if not block.is_terminated:
            where = instructions[-1] if instructions else block
            raise invalid(f"the block {quoted_name(block)} does not end in a terminator", where)
        for instruction in instructions:
            opcode = instruction.opcode
            if opcode.is_terminator and instruction.next is not None:
                raise invalid("a terminator must be the last instruction of its block", instruction)
            if opcode is _PHI:
                uses.append((None, instruction))
            for operand in instruction._operands:
                if operand in defined_here or operand in usable_everywhere:
                    continue
                _check_reference(function, operand, instruction)
                if isinstance(operand, Instruction):
                    uses.append((operand, instruction))
                elif is_reserved(operand):
                    check_use_of_reserved(operand, instruction)
                else:
                    usable_everywhere.add(operand)
            if instruction._origin is None:
                _check_types(instruction)
            if instruction._records:
                _check_records(function, instruction._records, instruction)
            defined_here.add(instruction)
        if block.previous is None:
            usable_everywhere.update(instructions[:-1])
    return uses


def _check_types(instruction: Instruction) -> None:
    opcode, stated = instruction.opcode, instruction.type
    try:
        actual = result_type(opcode, instruction._operands, instruction._details, stated)
    except IRError as error:
        raise invalid(str(error), instruction) from None
    except IndexError:
        raise invalid(f"this '{opcode}' was erased, or lacks operands", instruction) from None
    if actual is not stated:
        raise invalid(f"this gives '{shorten(actual)}', not '{shorten(stated)}'", instruction)


def _check_records(function: Function, records: list[DebugRecord], where: Instruction) -> None:
    if where.opcode is _PHI:
        raise invalid("a debug record cannot come before a phi", where)
    for record in records:
        if record._origin is None:
            for operand in record._operands:
                _check_reference(function, operand, where)


def _check_reference(function: Function, operand: Value, where: Instruction) -> None:
    if isinstance(operand, Local):
        if operand._owner() is not function:
            raise invalid(f"the operand {quoted_name(operand)} is not in this function", where)
    elif isinstance(operand, ValueAsMetadata):
        for value in operand._operands:
            _check_reference(function, value, where)
    elif isinstance(operand, Constant) and not belongs_to(operand, function._module):
        raise invalid("an operand was erased or is in another module", where)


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
    for block in edges - listed:
        raise invalid(f"this phi lacks an entry for an edge from {quoted_name(block)}", phi)
    for block in listed - edges:
        raise invalid(f"this phi has an entry too many for {quoted_name(block)}", phi)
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
