"""The structure of a function's body: its blocks, and what its instructions refer to.

The reader checks the names and types of what it reads. It also lists the few things that are not
plainly in order: the phis, the pads, and the uses of a value from another block. For a function as
it was read, only that list goes to `ssa.py`. After an edit, the same list is made here.
"""

from __future__ import annotations

from typing import Any

from pyopt.ir.constants import Constant, ConstantExpr
from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import Local
from pyopt.ir.metadata import ValueAsMetadata
from pyopt.ir.opcodes import OPCODES
from pyopt.ir.values import Value
from pyopt.verify.errors import invalid, quoted_name
from pyopt.verify.globals import belongs_to, check_use_of_reserved, is_reserved

_PHI = OPCODES["phi"]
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
        from pyopt.verify.ssa import check_uses

        check_uses(function, uses)
        function._uses_to_verify = []


def _check_edits(function: Function) -> UsesToVerify:
    """Check the references that the reader would have checked, and list the uses to verify."""
    uses: UsesToVerify = []
    usable_everywhere: set[Value] = {*function.arguments, *function.blocks._list()}
    for block in function.blocks._list():
        instructions = block.instructions._list()
        defined_here: set[Value] = set()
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
            if instruction._records:
                _check_records(function, instruction._records, instruction)
            defined_here.add(instruction)
        if block.previous is None:
            usable_everywhere.update(instructions[:-1])
    return uses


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
