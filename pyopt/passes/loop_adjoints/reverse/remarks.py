"""Remarks that tell what each loop puts on the tape."""

from __future__ import annotations

from pyopt.analysis.natural_loops import Loop
from pyopt.diagnostics import Location
from pyopt.ir import I1, Function, Instruction, Value
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.reverse.caching import Caching
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG


def loop_location(loop: Loop) -> Location | None:
    branch = loop.latches[0].terminator
    located = (each for each in (branch, *loop.header.instructions) if each.source_location)
    return report.in_source(next(located, loop.header.terminator))


def describe_loops(caching: Caching, reverse_cfg: ReverseCFG, original: Function) -> None:
    for loop in reverse_cfg.forest.preorder if report.wants_remarks() else ():
        if loop.header in reverse_cfg.body.blocks:
            message = f"loop in '{original.name}' {_describe(caching, reverse_cfg, loop)}"
            report.remark(message, loop_location(loop), function=original)


def _describe(caching: Caching, reverse_cfg: ReverseCFG, loop: Loop) -> str:
    if loop in reverse_cfg.idle:
        return "saves nothing: it is inactive, so the reverse sweep skips it"
    values = caching.saved_in(loop)
    if not values:
        return "saves nothing per trip"
    room = "is sized up front" if loop in caching.reserved else "grows as needed"
    names = ", ".join(_name(reverse_cfg, each) for each in values)
    return f"saves {caching.bytes_per_trip(loop)} bytes per trip ({names}); the tape {room}"


def _name(reverse_cfg: ReverseCFG, value: Value) -> str:
    assert isinstance(value, Instruction)
    if value in reverse_cfg.indices:
        return "the trip count of an inner loop"
    if value.type is I1 or value in reverse_cfg.selectors:
        return "a decision"
    if value.type.is_pointer:
        return "a pointer"
    callee = value.called_function if value.opcode.is_call else None
    name = (callee.intrinsic.removeprefix("llvm.") or callee.name) if callee else value.opcode
    what = f"{value.type} {name}"
    return f"{what} at line {value.source_location.line}" if value.source_location else what
