"""One step in the computation of an address: a `getelementptr` or a cast of a pointer.

Every walk from a pointer to its base, or from an object to its uses, is made of these steps. The
walks differ only in the opcodes that they cross.
"""

from __future__ import annotations

from collections.abc import Collection

from pyopt.ir.constants import ConstantExpr, ConstantInt
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.instructions import Instruction
from pyopt.ir.types import PointerType

WITHIN_ADDRESS_SPACE = frozenset(("getelementptr", "bitcast"))
ACROSS_ADDRESS_SPACES = WITHIN_ADDRESS_SPACE | {"addrspacecast"}
THROUGH_INTEGERS = ACROSS_ADDRESS_SPACES | {"ptrtoint", "inttoptr", "add"}


def is_step(
    operation: Instruction | ConstantExpr, crossed: Collection[str] = WITHIN_ADDRESS_SPACE
) -> bool:
    """Whether this has a `crossed` opcode, and gives one address from its first operand."""
    if operation.opcode not in crossed or operation.type.is_vector:
        return False
    return operation.opcode != "bitcast" or operation.operands[0].type is operation.type


def step_offset(step: Instruction | ConstantExpr, layout: DataLayout) -> int | None:
    """The signed number of bytes that a step adds to its first operand, if that is constant."""
    source_type = step.details.source_type
    if source_type is not None:
        assert isinstance(step.type, PointerType)
        return layout.gep_offset(source_type, step.operands[1:], step.type.address_space)
    if step.opcode == "add":
        addend = step.operands[1]
        return addend.signed if isinstance(addend, ConstantInt) else None
    return 0
