"""sort-commutative: puts the operands of commutative operations in one canonical order.

    %m = mul i32 %a, %b             %m = mul i32 %a, %b
    %x = add i32 7, %m        =>    %x = add i32 %m, 7
    %c = icmp slt i32 %x, %a        %c = icmp sgt i32 %a, %x

Arguments and phis come first, then operations, then constants; `keys.py` has the full order.
"""

from __future__ import annotations

from functools import cache, cmp_to_key
from itertools import chain
from typing import Literal

from pyopt.ir import Constant, Function, FunctionType, Instruction
from pyopt.ir.opcodes import OPCODES
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.passes.sort_commutative.keys import OperandOrder

# The tables and the graph are imported where they are needed, since a small file may need none.
_OPCODES = [op for op in OPCODES.values() if op.is_commutative or op.form in ("compare", "call")]


@function_pass("sort-commutative", optimization=False)
def sort_commutative(function: Function, *, ties: Literal["keep", "position"] = "keep") -> None:
    """Put the operands of commutative operations in a canonical order.

    With ties=position, operands with equal keys are ordered too, so a+b and b+a become the same.
    """
    candidates = [
        each
        for each in function.find(*_OPCODES)
        if (_may_commute(each) if each.opcode.is_call else not _ends_in_its_constant(each))
    ]
    if not candidates:
        return
    if len(function.blocks) > 1:
        from pyopt.analysis.cfg import control_flow

        # Operands are final before their users are looked at, so one sweep is enough.
        blocks = control_flow(function).reverse_postorder
        rank = dict(zip(blocks, range(len(blocks)), strict=True))
        candidates = [instruction for instruction in candidates if instruction.parent in rank]
        candidates.sort(key=lambda instruction: rank[instruction.block])
    order, changed = OperandOrder(function, break_ties=ties == "position"), 0
    for instruction in candidates:
        if instruction.opcode.is_call:
            if _sort_arguments(instruction, _commuting_arguments(instruction), order):
                changed += 1
        elif order.compare(instruction.operand(0), instruction.operand(1)) > 0:
            instruction.swap_operands()
            changed += 1
    report.count("instructions reordered", changed)


def _ends_in_its_constant(operation: Instruction) -> bool:
    """Most operations are like `add %x, 1`, which is in order whatever `%x` is."""
    first, second = operation.operands
    return isinstance(second, Constant) and not isinstance(first, Constant)


def _may_commute(call: Instruction) -> bool:
    return _starts_alike(call.details.source_type) and _commuting_arguments(call) > 1


@cache
def _starts_alike(signature: FunctionType) -> bool:
    """Whether a call's first two arguments may have one type. Most are ruled out here."""
    first_two = signature.parameters[:2]
    return signature.is_vararg if len(first_two) < 2 else first_two[0] is first_two[1]


@cache
def _is_commutative_intrinsic(name: str) -> bool:
    from pyopt.ir.intrinsics import COMMUTATIVE_INTRINSICS

    return name in COMMUTATIVE_INTRINSICS


def _commuting_arguments(call: Instruction) -> int:
    """How many leading arguments of a call may be put in any order."""
    callee = call.called_function
    if call.attributes.get_string("commutative") is not None or (
        callee is not None and callee.attributes.get_string("commutative") is not None
    ):
        count = len(call.arguments)
    elif callee is not None and _is_commutative_intrinsic(callee.intrinsic):
        count = 2
    else:
        return 0
    from pyopt.ir.attribute_table import ABI_ATTRIBUTES

    # These decide how an argument is passed, or tie it to its position.
    positional = ABI_ATTRIBUTES | {"immarg", "elementtype"}
    passing = set()
    for index, argument in enumerate(call.arguments[:count]):
        declared = callee.arguments[index : index + 1] if callee else ()
        attributes = chain(call.argument_attributes(index), *(each.attributes for each in declared))
        passing.add((argument.type, frozenset(a for a in attributes if a.name in positional)))
    return count if len(passing) == 1 and len(call.arguments) >= count else 0


def _sort_arguments(call: Instruction, count: int, order: OperandOrder) -> bool:
    """Sort the first `count` arguments of a call. True if any has moved."""
    arguments = call.arguments
    key = cmp_to_key(order.compare)
    places = sorted(range(count), key=lambda index: key(arguments[index]))
    if places == list(range(count)):
        return False
    call.reorder_arguments(places)
    return True
