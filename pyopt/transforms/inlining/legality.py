"""Whether a call can be replaced by its callee's body without changing what the program does."""

from __future__ import annotations

from pyopt.analysis.copying import body_summary, byval_parameters, why_body_may_differ
from pyopt.analysis.permissions import forbidding_attribute, spell_attribute, spell_kind
from pyopt.ir import Function, Instruction, Type
from pyopt.ir.data_layout import data_layout
from pyopt.ir.metadata_kinds import describe_kind
from pyopt.ir.stack import stack_pointer_type
from pyopt.transforms.inlining.attributes import why_incompatible


def why_not_inlinable(call: Instruction, exception_type: Type | None = None) -> str | None:
    """What stands in the way of inlining a call, if anything. Cost and `noinline` do not count.

    `exception_type` is that of the caller's landing pads, if it is already known.
    """
    callee, caller = call.called_function, call.function
    if callee is None:
        return "its body is not known"
    if callee is caller:
        return "it is recursive"
    return (
        callee.cached(_callee_problem)
        or _call_problem(call, callee)
        or _caller_problem(caller, callee)
        or _exception_problem(caller, callee, exception_type)
    )


def _callee_problem(callee: Function) -> str | None:
    if (reason := why_body_may_differ(callee)) is not None:
        return reason
    if (obstacle := _forbidden_by_tables(callee)) is not None:
        return f"it has {obstacle}"
    body = body_summary(callee)
    return body.why_not_cloneable or body.why_only_cloneable


def _forbidden_by_tables(owner: Function | Instruction) -> str | None:
    if (attribute := forbidding_attribute(owner, "inline")) is not None:
        return spell_attribute(attribute)
    for kind, _ in owner.metadata.pairs():
        if not describe_kind(kind).inlines:
            return spell_kind(kind)
    return None


def _call_problem(call: Instruction, callee: Function) -> str | None:
    if call.opcode == "callbr" or call.tail == "musttail":
        return f"the call is a '{call.tail or call.opcode}'"
    if call.calling_convention != callee.calling_convention:
        return "the call has another calling convention"
    if call.details.bundles:
        return "the call has an operand bundle"
    if (obstacle := _forbidden_by_tables(call)) is not None:
        return f"the call has {obstacle}"
    if body_summary(callee).has_convergent_call and not call.has_attribute("convergent"):
        return "it makes a 'convergent' call without being 'convergent' itself"
    if call.opcode == "invoke":
        pad = call.successors[1].first_non_phi
        if pad is None or pad.opcode != "landingpad":
            return "the caller handles exceptions with funclets"
    declared = byval_parameters(callee)
    if not set(byval_parameters(call)).issubset(declared):
        return "the call and the callee disagree on 'byval'"
    for index, copied in declared:
        if not _can_copy(copied, callee.arguments[index].type, callee):
            return "its 'byval' parameter cannot be copied to the stack"
    return None


def _can_copy(type: Type, pointer: Type, callee: Function) -> bool:
    module = callee.module
    return data_layout(module).has_fixed_size(type) and pointer is stack_pointer_type(module)


def _caller_problem(caller: Function, callee: Function) -> str | None:
    if callee.gc != caller.gc:
        return "its garbage collector differs from the caller's"
    # LLVM cannot split a coroutine whose frame has no fixed size.
    if "presplitcoroutine" in caller.attributes and body_summary(callee).has_dynamic_alloca:
        return "a coroutine cannot hold its variable-length array"
    return why_incompatible(caller.attributes, callee.attributes)


def _exception_problem(caller: Function, callee: Function, known_type: Type | None) -> str | None:
    if not callee.personality or not caller.personality:
        return None
    if callee.personality is not caller.personality:
        return "its personality differs from the caller's"
    callee_type = body_summary(callee).exception_type
    if callee_type is None:
        return None
    caller_type = known_type or body_summary(caller).exception_type
    if caller_type not in (None, callee_type):
        return "its landing pads have another type than the caller's"
    return None
