"""Finding and removing the calls to a declaration."""

from __future__ import annotations

from pyopt.ir import Function, Instruction, Module
from pyopt.transforms.calls import change_to_call


def declarations(module: Module, prefixes: tuple[str, ...]) -> list[Function]:
    return [f for f in module.functions if f.name.startswith(prefixes) and f.is_declaration]


def calls_to(function: Function) -> list[Instruction]:
    users = function.instruction_users
    return [u for u in users if u.opcode in ("call", "invoke") and u.callee is function]


def erase_call(call: Instruction) -> None:
    """Erase an unused call, or an `invoke` that cannot unwind."""
    if call.opcode == "invoke":
        call = change_to_call(call)
    call.erase()


def erase_if_unused(functions: list[Function]) -> None:
    for function in functions:
        if not function.is_used:
            function.erase()
