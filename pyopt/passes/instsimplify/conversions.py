"""Casts that cancel, offsets of zero, and extractions of what has just been inserted."""

from __future__ import annotations

from pyopt.ir import Constant, ConstantInt, Instruction, Poison, Undef, Value
from pyopt.ir.fold import fold, has_undef, is_well_defined
from pyopt.passes.instsimplify.arithmetic import has_plain_floats
from pyopt.passes.instsimplify.rules import RULES, operands_of

# Keeps the cost of a long chain of insertions linear.
_LONGEST_CHAIN = 64
# The casts that another cast undoes, and the flag that says nothing was lost.
_UNDOES = {
    "trunc": [("zext", ""), ("sext", "")],
    "zext": [("trunc", "nuw")],
    "sext": [("trunc", "nsw")],
    "fptrunc": [("fpext", "")],
    "bitcast": [("bitcast", "")],
}


def _as_result(value: Value | None, instruction: Instruction) -> Value | None:
    fits = value is not None and value.type is instruction.type and not has_undef(value)
    return value if fits else None


@RULES.on(*_UNDOES)
def undone_cast(cast: Instruction) -> Value | None:
    value = cast.operand(0)
    if value.type is cast.type:
        return _as_result(value, cast)
    for inverse, flag in _UNDOES[cast.opcode]:
        inner = operands_of(value, inverse, flag)
        if inner and (inverse != "fpext" or has_plain_floats(cast)):
            return _as_result(inner[0], cast)
    return None


@RULES.on("getelementptr")
def zero_offset(address: Instruction) -> Value | None:
    base, *indices = address.operands
    for index in indices:
        if not (isinstance(index, Constant) and index.is_zero):
            return None
    return _as_result(base, address)


def _place(access: Instruction) -> tuple[int, ...] | None:
    """The path to the member or lane that is inserted or extracted, if it is constant."""
    if access.opcode.endswith("value"):
        return access.details.indices
    index = access.operand(-1)
    return (index.value,) if isinstance(index, ConstantInt) else None


@RULES.on("extractvalue", "extractelement")
def inserted_member(extract: Instruction) -> Value | None:
    wanted, (whole, *rest) = _place(extract), extract.operands
    if wanted is None:
        return None
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(whole, Instruction) or not whole.opcode.startswith("insert"):
            return fold(extract, (whole, *rest))
        place = _place(whole)
        if place == wanted:
            return _as_result(whole.operand(1), extract)
        if place is None or place[: len(wanted)] == wanted[: len(place)]:
            return None
        whole = whole.operand(0)
    return None


@RULES.on("insertvalue", "insertelement")
def idle_insertion(insert: Instruction) -> Value | None:
    """Putting in poison, or what was already there."""
    whole, member, *rest = insert.operands
    if isinstance(member, Instruction) and member.opcode.startswith("extract"):
        is_idle = member.operands == (whole, *rest) and member.indices == insert.indices
    else:
        is_idle = isinstance(member, Poison)
    return _as_result(whole, insert) if is_idle else None


@RULES.on("insertvalue", "insertelement")
def fully_overwritten(insert: Instruction) -> Value | None:
    """A chain of insertions into `undef` is a constant once no member of the `undef` is left."""
    chain: list[Instruction] = []
    whole: Value | None = insert
    while isinstance(whole, Instruction) and whole.opcode is insert.opcode:
        if len(chain) == _LONGEST_CHAIN or not isinstance(whole.operand(1), Constant):
            return None
        chain.append(whole)
        whole = whole.operand(0)
    if not isinstance(whole, Undef) or len(chain) < insert.type.element_count:
        return None
    result: Constant | None = Poison(insert.type)
    for link in reversed(chain):
        result = result and fold(link, (result, *link.operands[1:]))
    return result if result is not None and is_well_defined(result) else None
