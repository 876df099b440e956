"""Which calls and parameters can be specialized."""

from __future__ import annotations

from pyopt.analysis.permissions import forbidding_attribute, forbidding_in, spell_attribute
from pyopt.ir import METADATA, TOKEN, Function, Instruction


def why_not_redirectable(call: Instruction, callee: Function) -> str | None:
    if call.function_type is not callee.function_type:
        return "the call has another type"
    if call.calling_convention != callee.calling_convention:
        return "the call has another calling convention"
    if call.opcode == "callbr" or call.tail == "musttail":
        return f"the call is a '{call.tail or call.opcode}'"
    if any(tag not in ("funclet", "convergencectrl") for tag, _ in call.details.bundles):
        return "the call has an operand bundle"
    if (attribute := forbidding_attribute(call, "clone")) is not None:
        return f"the call has {spell_attribute(attribute)}"
    return None


def is_bindable(call: Instruction, callee: Function, index: int) -> bool:
    parameter = callee.arguments[index]
    if parameter.type is TOKEN or parameter.type is METADATA or not parameter.is_used:
        return False
    sets = parameter.attributes, call.argument_attributes(index)
    return not any(forbidding_in(attributes, "bind") for attributes in sets)


def is_exact(function: Function) -> bool:
    """Whether this very body runs. Another copy of an `_odr` one may settle undef differently."""
    return function.linkage in ("external", "internal", "private") and not function.is_interposable
