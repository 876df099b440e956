"""What the branches on the way to an instruction tell about an integer.

%small = icmp ult i32 %i, 10
br i1 %small, label %use, label %skip           ; in %use, %i is between 0 and 9
"""

from __future__ import annotations

from pyopt.analysis.tracking import tracker
from pyopt.analysis.value_ranges import ConstantRange, range_of
from pyopt.ir import Instruction, Value
from pyopt.ir.opcodes import inverse_predicate, swapped_predicate


def constant_range(value: Value, at: Instruction | None = None) -> ConstantRange:
    """The least and greatest value of an integer, or of each lane, unless it is poison.

    With `at`, the comparisons of it that decide whether that instruction runs count too.
    """
    found = range_of(value)
    if at is None:
        return found
    for test in value.instruction_users:
        if test.opcode == "icmp" and test.function is at.function:
            predicate, (left, right) = _known_predicate(test, at), test.operands
            if predicate is not None and left is value:
                found = _narrowed(found, predicate, range_of(right))
            elif predicate is not None:
                found = _narrowed(found, swapped_predicate(predicate), range_of(left))
    return found


def _known_predicate(test: Instruction, at: Instruction) -> str | None:
    """The test's own predicate or its inverse, if a branch has shown one of them to hold."""
    tree = tracker(at.function).dominator_tree
    for branch in test.instruction_users:
        if branch.opcode == "br":
            if_true, if_false = branch.successors
            if tree.edge_dominates(branch.block, if_true, at.block):
                return test.predicate
            if tree.edge_dominates(branch.block, if_false, at.block):
                return inverse_predicate(test.predicate)
    return None


def _narrowed(found: ConstantRange, predicate: str, other: ConstantRange) -> ConstantRange:
    if predicate == "eq":
        return found.intersection(other)
    is_signed = predicate[0] == "s"
    least, most = found.signed if is_signed else found.unsigned
    low, high = other.signed if is_signed else other.unsigned
    match predicate[-2:]:
        case "lt":
            most = min(most, high - 1)
        case "le":
            most = min(most, high)
        case "gt":
            least = max(least, low + 1)
        case "ge":
            least = max(least, low)
        case "ne" if low == high == least:
            least += 1
    if least > most:
        return found
    return found.intersection(ConstantRange.between(least, most, found.width))
