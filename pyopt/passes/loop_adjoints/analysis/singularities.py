"""Where infinities and NaNs come from.

Guarding a product against `0 * inf` costs time, so it is left out where neither factor can be
infinite. These predicates tell the constants and divisions that are sure to be finite.
"""

from __future__ import annotations

from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Constant, ConstantFloat, ConstantInt, Instruction, Value

# For a comparison with a constant, the successor of a branch on it where the other side is not 0.
_NOT_ZERO = {("sgt", 0): 0, ("ugt", 0): 0, ("ne", 0): 0, ("slt", 1): 1, ("eq", 0): 1}
_MOST_USERS = 32


def _lanes(value: Value) -> list[Constant | None]:
    if not isinstance(value, Constant) or not value.type.scalar.is_float:
        return []
    return [value.element(index) for index in range(value.type.element_count)] or [value]


def _exponent(number: ConstantFloat) -> int:
    bits = number.type.exponent_bits
    return number.bits >> number.type.width - 1 - bits & (1 << bits) - 1


def is_not_finite(value: Value) -> bool:
    numbers = (lane for lane in _lanes(value) if isinstance(lane, ConstantFloat))
    return any(_exponent(each) == (1 << each.type.exponent_bits) - 1 for each in numbers)


def is_harmless_division(division: Instruction) -> bool:
    """Whether the divisor is not 0 wherever the result is used, as with a step of `1.0 / n`."""
    divisor = division.operand(1)
    if isinstance(divisor, Constant):
        return all(isinstance(lane, ConstantFloat) and _exponent(lane) for lane in _lanes(divisor))
    if not isinstance(divisor, Instruction) or divisor.opcode not in ("sitofp", "uitofp"):
        return False
    count, tree = divisor.operand(0), dominator_tree(division.function)
    for test in count.instruction_users[:_MOST_USERS]:
        bound = test.operands[-1]
        if test.opcode != "icmp" or not isinstance(bound, ConstantInt):
            continue
        side = _NOT_ZERO.get((test.predicate, bound.value))
        for branch in test.instruction_users[:_MOST_USERS] if side is not None else ():
            if branch.opcode == "br" and all(
                tree.edge_dominates(branch.block, branch.successors[side or 0], user.block)
                for user in division.instruction_users
            ):
                return True
    return False
