"""Derivatives that the source provides as functions, in Enzyme's convention.

The metadata `!enzyme_derivative` on a function names its tangent. `!enzyme_augment` and
`!enzyme_gradient` name the forward and reverse halves of its gradient.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import VOID, Attribute, AttributeSet, Builder, Function, Instruction
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.rules.library import USES_CUSTOM_RULE

TANGENT, AUGMENTED, REVERSE = "enzyme_derivative", "enzyme_augment", "enzyme_gradient"
_MARK = Attribute(USES_CUSTOM_RULE, None, is_string=True)


class CustomRule(NamedTuple):
    """What is called in the forward sweep and, in reverse mode, in the reverse sweep."""

    forward: Function
    reverse: Function | None = None


def custom_rule(function: Function, is_forward: bool) -> CustomRule | None:
    kinds = (TANGENT,) if is_forward else (AUGMENTED, REVERSE)
    if not any(kind in function.metadata for kind in kinds):
        return None
    halves = []
    for kind in kinds:
        node = function.metadata.get(kind)
        half = node.elements[0] if node is not None and len(node.elements) == 1 else None
        if not isinstance(half, Function):
            message = f"'{function.name}' needs '!{kind}' to name one function"
            raise report.error(message, report.in_source(function))
        halves.append(half)
    return CustomRule(*halves)


def choose_custom_rule(call: Instruction, is_forward: bool) -> None:
    """Mark a direct call in a private copy, if its callee has a rule for this mode."""
    callee = call.called_function
    if callee is not None and custom_rule(callee, is_forward) is not None:
        call.attributes = call.attributes.adding(_MARK)


def forget_custom_rules(copy: Function) -> None:
    """A copy has no rule of its own, and its calls may have been marked for the other mode."""
    for kind in (TANGENT, AUGMENTED, REVERSE):
        copy.metadata.pop(kind, None)
    for call in copy.find("call", "invoke"):
        if _MARK in tuple(call.attributes):
            call.attributes = AttributeSet(each for each in call.attributes if each != _MARK)


def calling_stub(function: Function) -> Function:
    """A function that only calls this one, so that a request for it uses its rule."""
    stub = function.module.add_function(f"{function.name}.stub", function.function_type, "internal")
    builder = Builder(stub.add_block())
    call = builder.call(function, stub.arguments)
    call.calling_convention = function.calling_convention
    for argument in function.arguments:
        call.set_argument_attributes(argument.index, argument.attributes)
    builder.ret(None if call.type is VOID else call)
    return stub
