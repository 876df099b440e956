"""What `"denormal-fp-math"` does to the basic arithmetic of a function."""

from __future__ import annotations

from typing import NamedTuple

import z3

from pyopt.prove.semantics.attributes import not_modelled
from pyopt.prove.semantics.floats import ARITHMETIC, Float
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.terms import Term, both, choose, negate, number
from pyopt.prove.verdict import NotModelled

ATTRIBUTE = "denormal-fp-math"
FLUSHING = (*ARITHMETIC, "fcmp")
NEVER_FLUSHING = ("fneg", "llvm.fabs", "llvm.copysign", "llvm.is.fpclass")
_MODES = ("ieee", "preserve-sign", "positive-zero")


class _Modes(NamedTuple):
    """What happens to a denormal result, and to a denormal operand."""

    output: str
    input: str


def flush_input(machine: Machine, a: Float) -> Float:
    mode = _modes(machine, a).input
    if mode == "ieee":
        return a
    # LangRef says that an input must be flushed, but LLVM drops operations that would do it.
    is_kept = both(machine.leeway(), machine.choices.pick("denormal input", 1) == 1)
    return _flush(a, mode, negate(is_kept))


def flush_output(machine: Machine, a: Float) -> Float:
    mode = _modes(machine, a).output
    if mode == "ieee":
        return a
    return _flush(a, mode, machine.choices.pick("denormal output", 1) == 1)


def _modes(machine: Machine, a: Float) -> _Modes:
    written = {each.name: each.value for each in machine.body.details.attributes}
    text = written.get(ATTRIBUTE, "ieee")
    if a.type.name == "float":
        text = written.get(f"{ATTRIBUTE}-f32", text)
    output, _, input = str(text).partition(",")
    modes = _Modes(output, input or output)
    if not all(mode in _MODES for mode in modes):
        raise NotModelled(not_modelled(ATTRIBUTE))
    return modes


def _flush(a: Float, mode: str, happens: Term) -> Float:
    sign = 1 << a.type.width - 1 if mode == "preserve-sign" else 0
    zero = a.bits & number(sign, a.type.width)
    return Float(choose(both(happens, z3.fpIsSubnormal(a.value)), zero, a.bits), a.type)
