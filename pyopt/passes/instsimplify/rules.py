"""The table of rules, constant folding as the first of them, and helpers for the others."""

from __future__ import annotations

from pyopt.ir import Constant, ConstantInt, Instruction, Poison, Type, Value, VectorType, splat
from pyopt.ir.fold import FOLDED_INTRINSICS, fold
from pyopt.ir.fold.aggregates import MOST_ELEMENTS, MOVES
from pyopt.ir.opcodes import OPCODES
from pyopt.pass_api.peephole import Patterns

RULES = Patterns()
_ARITHMETIC = [op for op in OPCODES.values() if op.form in ("binary", "compare", "cast", "unary")]


_WITH_TWO_OPERANDS = [op for op in _ARITHMETIC if op.form in ("binary", "compare")]
_OTHER_FOLDED = [
    *(op for op in _ARITHMETIC if op not in _WITH_TWO_OPERANDS),
    *(*sorted(MOVES), "select", "getelementptr", "load", *FOLDED_INTRINSICS),
]


@RULES.on(*_OTHER_FOLDED)
def constant_operands(instruction: Instruction) -> Value | None:
    return fold(instruction) if isinstance(instruction.operand(0), Constant) else None


@RULES.on(*_WITH_TWO_OPERANDS)
def constant_or_poison_operands(instruction: Instruction) -> Value | None:
    left, right = instruction.operands
    if isinstance(left, Constant) and (folded := fold(instruction)) is not None:
        return folded
    is_poison = isinstance(left, Poison) or isinstance(right, Poison)
    return Poison(instruction.type) if is_poison and not instruction.opcode.may_trap else None


def integer(type: Type, value: int) -> Constant | None:
    """`value` in every lane, unless that has no short spelling that every LLVM reads."""
    if value and isinstance(type, VectorType) and (type.scalable or type.count > MOST_ELEMENTS):
        return None
    return splat(type, ConstantInt(type.scalar, value))


def truth(type: Type, is_true: bool) -> Constant | None:
    """The result of a comparison that has the same answer in every lane."""
    return integer(type, 1 if is_true else 0)


def operands_of(value: Value, opcode: str, flag: str = "") -> tuple[Value, ...]:
    """The operands of `value` if it is such an instruction, with `flag` if one is given."""
    if isinstance(value, Instruction) and value.opcode == opcode:
        return value.operands if not flag or flag in value.details.flags else ()
    return ()
