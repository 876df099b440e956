"""The constraints of inline assembly must agree with the call's result, arguments and labels.

    call i32 asm "...", "=r,=*m,r,~{memory}"(ptr elementtype(i32) %p, i32 %x)

`=r` is an output that is returned. `=*m` is an indirect output and `r` an input, and each takes an
argument. `!i` would be a label of a `callbr`, and `~{memory}` is a clobber.
"""

from __future__ import annotations

import re

from pyopt.diagnostics import shorten
from pyopt.ir import InlineAsm, Instruction, StructType
from pyopt.ir.types import VOID
from pyopt.verify.errors import invalid, require

_CONSTRAINT = re.compile(
    r"(=|!|~(?=\{)|(?![=!~]))(\*?)[&%]*(?:\{[^}]*\}|[^{&%*#])(?:\{[^}]*\}|[^{])*"
)


def check_inline_asm(call: Instruction) -> None:
    assembly = call.callee
    assert isinstance(assembly, InlineAsm)
    require(not call.function_type.is_vararg, "inline assembly cannot take variable arguments")
    constraints = _parse(assembly.constraints)
    _check_order(constraints)
    _check_result(call, constraints.count(("=", False)))
    passed = [indirect for sort, indirect in constraints if not sort or (sort == "=" and indirect)]
    _check_arguments(call, passed)
    labels = [sort for sort, _ in constraints].count("!")
    if call.opcode != "callbr":
        require(labels == 0, "only a 'callbr' can have a label constraint")
        return
    require("unwind" not in assembly.flags, "the assembly of a 'callbr' cannot unwind")
    is_matched = labels == len(call.successors) - 1
    require(is_matched, "a 'callbr' needs one label constraint for each of its indirect labels")


def _parse(text: str) -> list[tuple[str, bool]]:
    """The prefix of each constraint, which is empty for an input, and whether it is indirect."""
    constraints: list[tuple[str, bool]] = []
    for part in text.split(",") if text else ():
        match = _CONSTRAINT.fullmatch(part)
        if match is None:
            raise invalid(f"'{shorten(part)}' is not a constraint of inline assembly")
        if re.fullmatch("[0-9]{1,9}", part):
            tied = constraints[int(part) : int(part) + 1]
            require(tied and tied[0][0] == "=", f"the constraint '{part}' is tied to no output")
        constraints.append((match[1], bool(match[2])))
    return constraints


def _check_order(constraints: list[tuple[str, bool]]) -> None:
    seen: set[str] = set()
    for sort, _ in constraints:
        require(sort != "=" or seen <= {"="}, "the outputs of inline assembly must come first")
        require(sort == "~" or "~" not in seen, "the clobbers of inline assembly must come last")
        seen.add(sort)


def _check_result(call: Instruction, outputs: int) -> None:
    if isinstance(call.type, StructType):
        fits = outputs > 1 and outputs == call.type.element_count
    else:
        fits = outputs == (0 if call.type is VOID else 1)
    if not fits:
        raise invalid(f"assembly with {outputs} output(s) cannot return '{shorten(call.type)}'")


def _check_arguments(call: Instruction, passed: list[bool]) -> None:
    arguments = call.arguments
    if len(arguments) != len(passed):
        raise invalid(f"the constraints ask for {len(passed)} argument(s), not {len(arguments)}")
    for index, is_indirect in enumerate(passed):
        has_type = "elementtype" in call.argument_attributes(index)
        if is_indirect:
            require(has_type, "an indirect constraint needs a pointer with 'elementtype'")
        else:
            require(not has_type, "only an indirect constraint takes 'elementtype'")
