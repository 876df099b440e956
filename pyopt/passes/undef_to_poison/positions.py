"""For each position that an operand can be in: whether undef may become poison there, and why."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.demanded_lanes import Operation
from pyopt.ir import Instruction, IntType, VectorType


class Position(NamedTuple):
    """A place for an operand, as the reasons to give for replacing or keeping an undef there."""

    # Why poison could be told from undef in a lane that is demanded.
    observed: str
    # Why poison is sound in a lane that is not.
    unobserved: str = "nothing observes this value"
    # Why poison is sound in any lane, if it is. This does not reach into a constant expression:
    # `and undef, 1` is not undef.
    harmless: str = ""


INITIALIZER = Position("a load can read an initializer and mask it")
HEADER = Position("it is part of a global's definition")
METADATA = Position("metadata other than a debug location can give it any meaning")
_NO_LOCATION = "both mean 'no location' in debug info"
DEBUG_LOCATION = Position("", _NO_LOCATION)
UNREACHABLE = Position("", "this block is never reached")
DEAD_EDGE = Position("", "this edge is never taken")

_ALREADY_UNDEFINED = "{} is already undefined behaviour"
_OBSERVED = {
    "phi": "it comes in on a live edge, and what uses the phi can mask it",
    "select": "a select passes poison on, where undef could have been harmless",
    "store": "a stored value can be loaded and masked",
    "ret": "without noundef, the caller can mask a returned value",
    "shufflevector": "the mask selects a lane of it that is observed",
    "extractelement": "the extracted lane is observed",
    "extractvalue": "the extracted field is observed",
}
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")


def operand_positions(user: Operation, indices: list[int]) -> list[Position]:
    """The positions of some operands of a constant expression, or of an instruction that runs."""
    arguments = len(user.arguments) if isinstance(user, Instruction) and user.opcode.is_call else 0
    count = len(user.operands)
    return [
        _lanes(user, index, arguments)._replace(harmless=_harmless(user, index, count, arguments))
        for index in indices
    ]


def _lanes(user: Operation, index: int, arguments: int) -> Position:
    opcode = user.opcode
    if index < arguments:
        return Position("without noundef, the callee can mask an argument")
    if opcode in ("insertelement", "insertvalue") and index == 0:
        part = "lane" if opcode == "insertelement" else "field"
        return Position(
            f"a {part} of it may be observed before it is overwritten",
            f"every {part} of it is overwritten or never observed",
        )
    if opcode.form in ("insertelement", "extractelement") and index == len(user.operands) - 1:
        return Position("its type may be too narrow for an index that is out of range")
    if opcode in _DIVISIONS:
        return Position("a division of poison can be undefined behaviour")
    if opcode == "shufflevector":
        return Position(_OBSERVED[opcode], "the mask selects no lane of it that is observed")
    return Position(_OBSERVED.get(opcode, f"this '{opcode}' would tell poison from undef"))


def _harmless(user: Operation, index: int, count: int, arguments: int) -> str:
    """Why poison is as good as undef for this operand, whatever is demanded; or else empty."""
    opcode, is_last = user.opcode, index == count - 1
    if opcode == "freeze":
        return "freezing either gives any one value"
    if opcode == "shufflevector" and is_last:
        return "both mean 'no lane' in a mask"
    if opcode in ("shl", "lshr", "ashr") and is_last:
        return "shifting by undef can already give poison"
    if opcode in ("insertelement", "extractelement") and is_last and _can_be_out_of_range(user):
        return "an undef index can be out of range, which already gives poison"
    if opcode in _DIVISIONS and is_last:
        return _ALREADY_UNDEFINED.format("dividing by undef")
    if not isinstance(user, Instruction):
        return ""
    if opcode in ("br", "switch", "indirectbr"):
        return _ALREADY_UNDEFINED.format("branching on undef")
    address_index = 1 if opcode == "store" else 0
    if opcode in ("load", "store", "cmpxchg", "atomicrmw") and index == address_index:
        return _ALREADY_UNDEFINED.format("an undef address")
    if opcode.is_call and is_last:
        return _ALREADY_UNDEFINED.format("calling undef")
    # LLVM gives `llvm.assume` the attribute, whatever its declaration says.
    if index < arguments and (
        user.argument_has_attribute(index, "noundef") or user.intrinsic == "llvm.assume"
    ):
        return _ALREADY_UNDEFINED.format("undef in a noundef argument")
    if opcode == "ret" and "noundef" in user.function.return_attributes:
        return _ALREADY_UNDEFINED.format("undef in a noundef return value")
    return ""


def _can_be_out_of_range(access: Operation) -> bool:
    vector, index = access.operands[0].type, access.operands[-1].type
    assert isinstance(vector, VectorType) and isinstance(index, IntType)
    most = vector.count * (_largest_vscale(access) if vector.scalable else 1)
    return index.width >= most.bit_length()


def _largest_vscale(access: Operation) -> int:
    bounds = (
        access.function.attributes.get("vscale_range") if isinstance(access, Instruction) else 0
    )
    # It is `(both)` or `(least, most)`, and a most of 0 means no bound.
    most = str(bounds).rpartition(",")[2].strip()
    return (int(most) if most.isdecimal() else 0) or (1 << 32) - 1
