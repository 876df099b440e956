"""The operand bundles that LLVM gives a meaning. Any other tag is the front end's own business."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir import Function, Instruction, Value
from pyopt.ir.types import I32, I64, VOID
from pyopt.verify.errors import require
from pyopt.verify.queries import is_call_of, is_instruction, is_integer_constant

Operands = tuple[Value, ...]

_ARC_FUNCTIONS = (
    "retainAutoreleasedReturnValue",
    "claimAutoreleasedReturnValue",
    "unsafeClaimAutoreleasedReturnValue",
)


def check_bundles(call: Instruction) -> None:
    seen = set()
    for tag, operands in call.bundles:
        if tag not in _BUNDLES:
            continue
        require(tag not in seen, f'a call can have only one "{tag}" bundle')
        seen.add(tag)
        count, rule = _BUNDLES[tag]
        require(count in (None, len(operands)), f'a "{tag}" bundle takes {count} operand(s)')
        if rule is not None:
            rule(call, operands)


def _check_funclet(call: Instruction, operands: Operands) -> None:
    is_pad = is_instruction(operands[0], "catchpad", "cleanuppad")
    require(is_pad, 'a "funclet" bundle must name a catchpad or a cleanuppad')


def _check_ptrauth(call: Instruction, operands: Operands) -> None:
    key, discriminator = operands
    is_typed = is_integer_constant(key, I32) and discriminator.type is I64
    require(is_typed, 'a "ptrauth" bundle takes an i32 constant and an i64')
    require(call.called_function is None, 'a direct call cannot have a "ptrauth" bundle')


def _check_kcfi(call: Instruction, operands: Operands) -> None:
    require(is_integer_constant(operands[0], I32), 'a "kcfi" bundle takes an i32 constant')


def _check_preallocated(call: Instruction, operands: Operands) -> None:
    setup = "llvm.call.preallocated.setup"
    require(is_call_of(operands[0], setup), f'a "preallocated" bundle takes the token of {setup}')


def _check_attached_call(call: Instruction, operands: Operands) -> None:
    never_returns = call.type is VOID and call.has_attribute("noreturn")
    require(call.type.is_pointer or never_returns, "an attached call needs a pointer result")
    name = operands[0].name.removeprefix("llvm.objc.").removeprefix("objc_")
    is_known = isinstance(operands[0], Function) and name in _ARC_FUNCTIONS
    require(is_known, "an attached call must retain or claim the autoreleased result")


def _check_convergence_control(call: Instruction, operands: Operands) -> None:
    from pyopt.verify.calls.convergence import check_convergence

    check_convergence(call)


# Each tag, with its number of operands if that is fixed, and the rule for them.
_BUNDLES: dict[str, tuple[int | None, Callable[[Instruction, Operands], None] | None]] = {
    "deopt": (None, None),
    "gc-transition": (None, None),
    "gc-live": (None, None),
    "cfguardtarget": (1, None),
    "funclet": (1, _check_funclet),
    "ptrauth": (2, _check_ptrauth),
    "kcfi": (1, _check_kcfi),
    "preallocated": (1, _check_preallocated),
    "clang.arc.attachedcall": (1, _check_attached_call),
    "convergencectrl": (1, _check_convergence_control),
}
