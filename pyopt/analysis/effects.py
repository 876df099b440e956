"""What an instruction may do besides giving a value."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.identity_cache import cached_by_identity
from pyopt.analysis.mod_ref import has_hidden_effects, passes_by_value, stated_effects
from pyopt.analysis.permissions import why_not_movable
from pyopt.ir import (
    TRUE,
    AttributeSet,
    ConstantInt,
    Instruction,
    Poison,
    Undef,
    intrinsics,
)
from pyopt.ir.intrinsics import LIFETIME_MARKERS

_ARITHMETIC_INTRINSICS = intrinsics.having("arithmetic")


class CallEffects(NamedTuple):
    """What a call may do, without regard to which memory it touches."""

    reads: bool
    writes: bool
    # It may unwind, or never come back.
    may_leave: bool
    returns_twice: bool = False


_NONE, _ANY = CallEffects(False, False, False), CallEffects(True, True, True)


def may_read_memory(instruction: Instruction) -> bool:
    """A volatile or ordered store counts, since it must keep its place among reads."""
    opcode = instruction.opcode
    if opcode.is_call:
        return call_effects(instruction).reads
    return opcode.reads_memory or (opcode.writes_memory and _is_ordered(instruction))


def may_write_memory(instruction: Instruction) -> bool:
    """A volatile or ordered load counts, since it must keep its place among writes."""
    opcode = instruction.opcode
    if opcode.is_call:
        return call_effects(instruction).writes
    return opcode.writes_memory or (opcode.reads_memory and _is_ordered(instruction))


def has_side_effects(instruction: Instruction) -> bool:
    """Whether it may write memory, unwind or never return. Branching is not an effect."""
    opcode = instruction.opcode
    if opcode.is_call:
        effects = call_effects(instruction)
        return effects.writes or effects.may_leave
    if opcode.is_terminator and opcode in ("resume", "cleanupret", "catchswitch"):
        return True
    return opcode.writes_memory or (opcode.reads_memory and _is_ordered(instruction))


def is_removable(instruction: Instruction) -> bool:
    """Whether the instruction could be erased if nothing used its result."""
    opcode = instruction.opcode
    if opcode.is_terminator or opcode.is_pad:
        return False
    if not opcode.is_call:
        return not (opcode.writes_memory or (opcode.reads_memory and _is_ordered(instruction)))
    details, name = instruction.details, instruction.intrinsic
    if details.tail == "musttail":
        return False
    if not name:
        effects = call_effects(instruction)
        return not (effects.writes or effects.may_leave)
    if name == "llvm.assume":
        return instruction.arguments == (TRUE,) and not details.bundles
    if name in LIFETIME_MARKERS:
        return any(isinstance(each, Poison | Undef) for each in instruction.arguments)
    intrinsic = intrinsics.describe(name)
    if "removable" in intrinsic.traits:
        return True
    return intrinsic.is_known and not has_side_effects(instruction)


def is_trivially_dead(instruction: Instruction) -> bool:
    """Whether nothing uses the instruction and it may be erased."""
    return not instruction.is_used and is_removable(instruction)


def is_speculatable(instruction: Instruction) -> bool:
    """Whether it may run where the program would not have run it. It may still give poison."""
    return is_harmless(instruction) and why_not_movable(instruction) is None


def is_harmless(instruction: Instruction) -> bool:
    """Whether the operation itself has no effect and cannot trap, whatever is attached to it."""
    opcode = instruction.opcode
    if opcode == "call":
        return _is_harmless_call(instruction)
    if opcode.is_binary and opcode.may_trap:
        divisor = instruction.operand(1)
        unsafe = (0, -1) if opcode[0] == "s" else (0,)
        return isinstance(divisor, ConstantInt) and divisor.signed not in unsafe
    if opcode.is_terminator or opcode.is_pad or opcode in ("phi", "alloca"):
        return False
    return not (opcode.may_trap or opcode.reads_memory or opcode.writes_memory)


def _is_harmless_call(call: Instruction) -> bool:
    details, callee = call.details, call.called_function
    if callee is None or details.bundles or details.tail == "musttail":
        return False
    if callee.intrinsic not in _ARITHMETIC_INTRINSICS and "speculatable" not in callee.attributes:
        return False
    # `!noundef` would turn a harmless poison into undefined behaviour.
    return call_effects(call) == _NONE and "noundef" not in call.metadata


def _is_ordered(access: Instruction) -> bool:
    details = access.details
    return "volatile" in details.flags or details.orderings not in ((), ("unordered",))


def call_effects(call: Instruction) -> CallEffects:
    """All that a call, invoke or callbr may do, going by its own and its callee's attributes."""
    details, callee = call.details, call.called_function
    attributes = details.attributes
    declared = attributes if callee is None else callee.attributes
    effects = _from_attributes(attributes, declared)
    if (details.bundles or callee is None) and has_hidden_effects(call):
        return _ANY._replace(returns_twice=effects.returns_twice)
    if callee and callee.intrinsic in _ARITHMETIC_INTRINSICS and "strictfp" not in attributes:
        return _NONE
    if not effects.reads and passes_by_value(call):
        return effects._replace(reads=True)
    return effects


@cached_by_identity
def _from_attributes(at_call: AttributeSet, at_callee: AttributeSet) -> CallEffects:
    def has(name: str) -> bool:
        return name in at_call or name in at_callee

    if has("returns_twice"):
        return _ANY._replace(returns_twice=True)
    access = stated_effects(at_call).overall & stated_effects(at_callee).overall
    may_leave = not (has("nounwind") and has("willreturn"))
    return CallEffects(access.reads, access.writes, may_leave)
