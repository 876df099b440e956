"""Arguments that must be a particular stack slot: `swifterror`, `inalloca` and `preallocated`."""

from __future__ import annotations

from pyopt.ir import Argument, ConstantInt, Instruction, Value
from pyopt.verify.errors import invalid, require
from pyopt.verify.queries import bundle_operands, is_instruction, strip_casts


def check_stack_arguments(call: Instruction) -> None:
    if "preallocated" in call.attributes:
        is_allowed = call.intrinsic == "llvm.call.preallocated.arg"
        require(is_allowed, "only a call of llvm.call.preallocated.arg can be 'preallocated'")
    for index, argument in enumerate(call.arguments[: len(call.function_type.parameters)]):
        slot = strip_casts(argument, offsets=True)
        if call.argument_has_attribute(index, "inalloca") and is_instruction(slot, "alloca"):
            require("inalloca" in slot.flags, "an 'inalloca' argument needs an 'alloca inalloca'")
        if call.argument_has_attribute(index, "swifterror"):
            message = "a 'swifterror' argument must be a 'swifterror' alloca or parameter"
            require(_is_swifterror(slot), message)
        if call.argument_has_attribute(index, "preallocated"):
            has_bundle = bundle_operands(call, "preallocated") is not None
            message = "a 'preallocated' argument needs either its bundle or a 'musttail' call"
            require(has_bundle != (call.tail == "musttail"), message)


def _is_swifterror(slot: Value) -> bool:
    if isinstance(slot, Argument):
        return "swifterror" in slot.attributes
    return is_instruction(slot, "alloca") and "swifterror" in slot.flags


def check_swifterror_slot(alloca: Instruction) -> None:
    is_single = all(isinstance(n, ConstantInt) and n.value == 1 for n in alloca._operands)
    is_one_pointer = alloca.source_type.is_pointer and is_single
    require(is_one_pointer, "a 'swifterror' alloca must hold one pointer")
    check_swifterror_uses(alloca)


def check_swifterror_uses(slot: Value) -> None:
    """The back end keeps such a slot in a register, so its address may not be a value."""
    for user in slot.instruction_users:
        if user.opcode in ("call", "invoke"):
            indices = [i for i, argument in enumerate(user.arguments) if argument is slot]
            is_proper = all(user.argument_has_attribute(i, "swifterror") for i in indices)
        else:
            is_proper = user.opcode in ("load", "store") and user.pointer is slot
        if not is_proper:
            message = "a 'swifterror' slot can only be loaded, stored to, or passed as 'swifterror'"
            raise invalid(message, user)
