"""A `musttail` call reuses its caller's frame, so it must end the function and look like it.

%result = musttail call i32 @next(ptr %state)
ret i32 %result
"""

from __future__ import annotations

from pyopt.ir import Function, InlineAsm, Instruction, Poison, Undef
from pyopt.ir.attributes import Attribute, AttributeSet
from pyopt.verify.errors import require
from pyopt.verify.queries import is_instruction

# The attributes that decide where an argument is passed.
_ABI_ATTRIBUTES = (
    *("sret", "byval", "byref", "inalloca", "preallocated", "inreg", "alignstack"),
    *("swiftself", "swiftasync", "swifterror"),
)
# With these conventions the callee pops its own arguments, so the two signatures may differ.
_CALLEE_POPS = ("tailcc", "swifttailcc")
_NOT_WHEN_CALLEE_POPS = ("inalloca", "inreg", "swifterror", "preallocated", "byref")


def check_musttail(call: Instruction) -> None:
    caller = call.function
    ours, theirs = caller.function_type, call.function_type
    require(not isinstance(call.callee, InlineAsm), "inline assembly cannot be 'musttail'")
    _require_same(ours.is_vararg == theirs.is_vararg, "variable arguments")
    _require_same(ours.result is theirs.result, "result type")
    _require_same(_may_be_equal(caller.calling_convention, call.calling_convention), "convention")
    _check_return(call)
    if call.calling_convention in _CALLEE_POPS:
        _check_callee_pops(call, caller)
        return
    if not call.intrinsic:
        _require_same(ours.parameters == theirs.parameters, "parameter types")
    for argument in caller.arguments:
        passed = call.argument_attributes(argument.index)
        is_same = _abi_attributes(argument.attributes) == _abi_attributes(passed)
        _require_same(is_same, f"way of passing parameter {argument.index}")


def _require_same(holds: bool, what: str) -> None:
    require(holds, f"a 'musttail' call must have the same {what} as its function")


def _may_be_equal(first: str, second: str) -> bool:
    """A convention has a name and a number, such as `fastcc` and `cc8`."""
    is_mixed = first and second and first[2:].isdigit() != second[2:].isdigit()
    return first == second or bool(is_mixed)


def _check_return(call: Instruction) -> None:
    result, following = call, call.next
    if is_instruction(following, "bitcast") and following._operands[0] is call:
        result, following = following, following.next
    require(is_instruction(following, "ret"), "a 'musttail' call must be followed by 'ret'")
    assert following is not None
    for returned in following._operands:
        is_result = returned is result or isinstance(returned, Undef | Poison)
        require(is_result, "the result of a 'musttail' call must be what is returned")


def _check_callee_pops(call: Instruction, caller: Function) -> None:
    subject = f"a 'musttail' call with '{call.calling_convention}'"
    require(not caller.function_type.is_vararg, f"{subject} cannot have variable arguments")
    for attributes in (*caller.details.parameter_attributes, *call.details.parameter_attributes):
        for name in _NOT_WHEN_CALLEE_POPS:
            require(name not in attributes, f"neither {subject} nor its function can use '{name}'")


def _abi_attributes(attributes: AttributeSet) -> set[Attribute]:
    names = _ABI_ATTRIBUTES
    if "byval" in attributes or "byref" in attributes:
        return {each for each in attributes if each.name in (*names, "align")}
    return {each for each in attributes if each.name in names}
