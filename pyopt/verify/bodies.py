"""The rules for a function's body."""

from __future__ import annotations

from collections import Counter
from typing import Any

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import DominatorTree, dominator_tree
from pyopt.diagnostics import Diagnostic, IRError, PyoptError, shorten
from pyopt.ir.block import Block
from pyopt.ir.constants import Constant, ConstantExpr
from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import Local
from pyopt.ir.metadata import ValueAsMetadata
from pyopt.ir.opcodes import OPCODES
from pyopt.ir.type_rules import result_type
from pyopt.ir.types import VOID
from pyopt.ir.values import Value
from pyopt.verify.globals import belongs_to

_PHI, _RET, _BR = OPCODES["phi"], OPCODES["ret"], OPCODES["br"]


def verify_body(function: Function) -> None:
    blocks = function.blocks._list()
    # Of a function as it was read, the reader has checked the types and names.
    uses_to_verify = function._uses_to_verify if function.revision == 0 else _check_edits(function)
    for user in blocks[0]._users:
        if isinstance(user, Instruction) and user.opcode.is_terminator and user.parent:
            raise _error("the entry block cannot be branched to", user)
    for block in blocks:
        terminator = block.instructions.last
        if terminator is not None and terminator.opcode is not _BR:
            _check_terminator(function, terminator)
    _check_uses_to_verify(function, uses_to_verify)
    function._uses_to_verify = []


def _check_uses_to_verify(function: Function, uses_to_verify: list[tuple[Any, Any]]) -> None:
    tree = None
    predecessors: dict[Block, list[Block]] = {}
    for value, user in uses_to_verify:
        if value is None and user.opcode is not _PHI:
            _check_pad(function, user)
            continue
        if tree is None:
            tree, predecessors = dominator_tree(function), control_flow(function).predecessors
        if value is None:
            _check_phi(user, predecessors[user.parent], tree)
        elif (
            user._is_instruction and user.opcode is not _PHI and not tree.is_available(value, user)
        ):
            _reject_use(value, user)


def _error(message: str, where: Instruction | Block, *notes: Diagnostic) -> PyoptError:
    if isinstance(where, Instruction) and where._origin is None:
        notes = (Diagnostic("note", f"the instruction is: {shorten(where, 200)}"), *notes)
    return PyoptError(message, where.location, notes)


def _spelt(value: Local) -> str:
    return f"'{shorten(value.label)}'"


def _check_edits(function: Function) -> list[tuple[Any, Any]]:
    """Check what the reader would have, and list the uses to verify as it does."""
    uses_to_verify: list[tuple[Any, Any]] = []
    everywhere: set[Value] = {*function.arguments, *function.blocks._list()}
    for block in function.blocks._list():
        instructions, here = block.instructions._list(), set[Value]()
        if not block.is_terminated:
            where = instructions[-1] if instructions else block
            raise _error(f"the block {_spelt(block)} does not end in a terminator", where)
        for instruction in instructions:
            opcode = instruction.opcode
            if opcode.is_terminator and instruction.next is not None:
                raise _error("a terminator must be the last instruction of its block", instruction)
            if opcode.leads_block:
                uses_to_verify.append((None, instruction))
            for operand in instruction._operands:
                if operand not in here and operand not in everywhere:
                    _check_reference(function, operand, instruction)
                    if isinstance(operand, Instruction):
                        uses_to_verify.append((operand, instruction))
                    else:
                        everywhere.add(operand)
            if instruction._origin is None:
                _check_types(instruction)
            if instruction._records:
                _check_records(function, instruction._records, instruction)
            here.add(instruction)
        if block.previous is None:
            everywhere.update(instructions[:-1])
    return uses_to_verify


def _check_types(instruction: Instruction) -> None:
    opcode, stated = instruction.opcode, instruction.type
    try:
        actual = result_type(opcode, instruction._operands, instruction._details, stated)
    except IRError as error:
        raise _error(str(error), instruction) from None
    except IndexError:
        raise _error(f"this '{opcode}' was erased, or lacks operands", instruction) from None
    if actual is not stated:
        raise _error(f"this gives '{shorten(actual)}', not '{shorten(stated)}'", instruction)


def _check_records(function: Function, records: list[DebugRecord], where: Instruction) -> None:
    if where.opcode is _PHI:
        raise _error("a debug record cannot come before a phi", where)
    for record in records:
        if record._origin is None:
            for operand in record._operands:
                _check_reference(function, operand, where)


def _check_reference(function: Function, operand: Value, where: Instruction) -> None:
    if isinstance(operand, Local):
        if operand._owner() is not function:
            raise _error(f"the operand {_spelt(operand)} is not in this function", where)
    elif isinstance(operand, ValueAsMetadata):
        for value in operand._operands:
            _check_reference(function, value, where)
    elif isinstance(operand, Constant) and not belongs_to(operand, function._module):
        raise _error("an operand was erased or is in another module", where)


def _check_terminator(function: Function, terminator: Instruction) -> None:
    if terminator.opcode is _RET:
        returned = terminator._operands[0].type if terminator._operands else VOID
        if returned is not function.value_type.result:
            wanted = shorten(function.return_type)
            raise _error(f"this function returns '{wanted}', not '{shorten(returned)}'", terminator)
    elif terminator.opcode == "resume" and "personality" not in function._details.roles:
        raise _error("'resume' needs its function to have a personality", terminator)
    elif (target := _unwind_target(terminator)) is not None:
        pad = target.instructions.first
        while pad is not None and pad.opcode is _PHI:
            pad = pad.next
        if pad is None or not pad.opcode.is_pad:
            raise _error(f"{_spelt(target)} is unwound to, so it must start with a pad", terminator)


def _unwind_target(terminator: Instruction) -> Block | None:
    opcode, target = terminator.opcode, None
    if opcode == "invoke":
        target = terminator._operands[-2]
    elif opcode == "cleanupret" or (opcode == "catchswitch" and terminator._details.destinations):
        target = terminator._operands[-1]
    return target if isinstance(target, Block) else None


def _check_pad(function: Function, pad: Instruction) -> None:
    opcode, block = pad.opcode, pad.block
    if pad.previous is not None and pad.previous.opcode is not _PHI:
        raise _error(f"only phis may come before '{opcode}' in its block", pad)
    if "personality" not in function._details.roles:
        raise _error(f"'{opcode}' needs its function to have a personality", pad)
    if block.previous is None:
        raise _error(f"'{opcode}' cannot be in the entry block", pad)
    for edge in block._users:
        if not isinstance(edge, Instruction) or not edge.opcode.is_terminator or not edge.parent:
            continue
        if edge.opcode == "invoke":
            is_proper = opcode != "catchpad" and edge._operands[-3] is not block
        elif opcode == "catchpad":
            is_proper = edge.opcode == "catchswitch"
        else:
            is_proper = opcode != "landingpad" and _unwind_target(edge) is block
        if not is_proper:
            raise _error(f"a block that starts with '{opcode}' can only be unwound to", edge)


def _check_phi(phi: Instruction, predecessors: list[Block], tree: DominatorTree) -> None:
    if phi.previous is not None and phi.previous.opcode is not _PHI:
        raise _error("a phi must come before all other instructions of its block", phi)
    operands: list[Any] = phi._operands
    listed, sources = operands[1::2], set(predecessors)
    if not len(listed) == len(predecessors) == len(sources) or sources != set(listed):
        _check_edges(phi, Counter(predecessors))
    for value, source in zip(operands[::2], listed, strict=True):
        if value.__class__ is Instruction and value.parent is source and value.next is not None:
            continue
        if value.__class__ is Instruction and not tree.is_available_on_edge(
            value, source, phi.block
        ):
            _reject_use(value, phi)


def _check_edges(phi: Instruction, edges: Counter[Block]) -> None:
    listed = Counter(block for _, block in phi.incoming)
    for block in edges - listed:
        raise _error(f"this phi lacks an entry for an edge from {_spelt(block)}", phi)
    for block in listed - edges:
        raise _error(f"this phi has an entry too many for {_spelt(block)}", phi)
    chosen: dict[Block, Value] = {}
    for value, block in phi.incoming:
        other = chosen.setdefault(block, value)
        if other is not value and not _may_be_equal(other, value):
            raise _error(f"this phi has two values for {_spelt(block)}", phi)


def _may_be_equal(first: Value, second: Value) -> bool:
    """Whether two objects may be spellings of what LLVM sees as one constant."""
    if not isinstance(first, Constant) or not isinstance(second, Constant):
        return False
    is_compound = first.type.is_vector or first.type.is_aggregate
    return is_compound or isinstance(first, ConstantExpr) or isinstance(second, ConstantExpr)


def _reject_use(value: Instruction, user: Instruction) -> None:
    if value not in user._operands:
        return  # It is only mentioned by a metadata argument.
    # LLVM 22 rewrites or drops these older markers as it reads, before it verifies.
    is_old_marker = user.intrinsic.startswith("llvm.lifetime.") and len(user.arguments) == 2
    if is_old_marker and value.opcode != "alloca":
        return
    if value is user and user.opcode is not _PHI:
        advice = Diagnostic(
            "note", "replace_all_uses_with also changes the new value's own operands"
        )
        raise _error("only a phi may use its own result", user, *[advice] * (user._origin is None))
    message = f"{_spelt(value)} is used here, but its definition does not dominate this use"
    raise _error(message, user, Diagnostic("note", "it is defined here", value.location))
