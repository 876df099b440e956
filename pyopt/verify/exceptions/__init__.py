"""Exception handling: the edges into pads, and landing pads. Funclets have a file of their own.

A pad is the first instruction of a block that is only reached by unwinding. It is a `landingpad`,
or with Windows-style exceptions a `catchswitch`, `catchpad` or `cleanuppad`.
"""

from __future__ import annotations

from pyopt.diagnostics import shorten
from pyopt.ir import Block, Constant, Function, Instruction
from pyopt.ir.types import ArrayType, Type
from pyopt.verify.errors import Rule, invalid, quoted_name, require


def rule_for(opcode: str) -> Rule:
    """The rule for a pad, or for a terminator that unwinds or leaves a funclet."""
    if opcode == "invoke":
        return check_unwind_edge
    if opcode == "landingpad":
        return _check_landingpad
    if opcode == "resume":
        return _check_resume
    from pyopt.verify.exceptions.funclets import check_funclet_instruction

    return check_funclet_instruction


def unwind_target(terminator: Instruction) -> Block | None:
    """The block that a terminator unwinds to. None if it unwinds to the caller, or never."""
    opcode, target = terminator.opcode, None
    if opcode == "invoke":
        target = terminator._operands[-2]
    elif opcode == "cleanupret" or (opcode == "catchswitch" and terminator._details.destinations):
        target = terminator._operands[-1]
    return target if isinstance(target, Block) else None


def check_unwind_edge(terminator: Instruction) -> None:
    target = unwind_target(terminator)
    if target is None:
        return
    pad = target.instructions.first
    while pad is not None and pad.opcode == "phi":
        pad = pad.next
    if pad is None or not pad.opcode.is_pad:
        raise invalid(f"{quoted_name(target)} is unwound to, so it must start with a pad")


def check_pad(pad: Instruction) -> None:
    opcode, block = pad.opcode, pad.block
    if pad.previous is not None and pad.previous.opcode != "phi":
        raise invalid(f"only phis may come before '{opcode}' in its block")
    _require_personality(pad)
    if block.previous is None:
        raise invalid(f"'{opcode}' cannot be in the entry block")
    for edge in block.instruction_users:
        if edge.opcode.is_terminator and edge.parent and not _may_enter(edge, pad):
            raise invalid(f"a block that starts with '{opcode}' can only be unwound to", edge)


def _may_enter(terminator: Instruction, pad: Instruction) -> bool:
    if pad.opcode == "catchpad":
        is_handler = unwind_target(terminator) is not pad.block
        return terminator is pad._operands[0] and is_handler
    if terminator.opcode == "invoke":
        return terminator._operands[-3] is not pad.block
    return pad.opcode != "landingpad" and unwind_target(terminator) is pad.block


def _require_personality(instruction: Instruction) -> None:
    if "personality" not in instruction.function._details.roles:
        raise invalid(f"'{instruction.opcode}' needs its function to have a personality")


def _check_landingpad(pad: Instruction) -> None:
    check_pad(pad)
    _check_exception_type(pad, pad.type)
    for clause, operand in zip(pad._details.clauses, pad._operands, strict=True):
        require(isinstance(operand, Constant), "the clauses of 'landingpad' must be constants")
        if clause == "catch":
            require(operand.type.is_pointer, "a 'catch' clause takes a pointer")
        else:
            require(isinstance(operand.type, ArrayType), "a 'filter' clause takes an array")


def _check_resume(resume: Instruction) -> None:
    _require_personality(resume)
    _check_exception_type(resume, resume._operands[0].type)


def _check_exception_type(instruction: Instruction, type: Type) -> None:
    types = instruction.function.cached(_exception_types)
    types.append(type)
    if type is not types[0]:
        raise invalid(
            f"this function's exceptions are '{shorten(types[0])}', not '{shorten(type)}'"
        )


def _exception_types(function: Function) -> list[Type]:
    """Gathers the types of a function's landing pads and resumed values, as they are checked."""
    return []
