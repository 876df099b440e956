"""The attributes whose rules involve more than one parameter, or the function itself."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.diagnostics import shorten
from pyopt.ir import Function
from pyopt.ir.attributes import AttributeSet
from pyopt.ir.details import Details, GlobalDetails
from pyopt.ir.types import VOID, FunctionType, Type, VectorType
from pyopt.verify.attributes.values import integers_in
from pyopt.verify.errors import invalid, quoted_name, require
from pyopt.verify.queries import scalar_width

_ON_ONE_PARAMETER = ("nest", "returned", "sret", "swiftself", "swiftasync", "swifterror")
# A signature or a call that has none of these needs none of the rules in this file.
KEYWORDS = frozenset(
    [
        *_ON_ONE_PARAMETER,
        *("inalloca", "preallocated", "immarg", "elementtype", "writable"),
        *("allocsize", "builtin", "jumptable", "naked", "speculatable"),
    ]
)


def check_signature(
    details: Details | GlobalDetails,
    signature: FunctionType,
    types: Sequence[Type],
    found: frozenset[str],
) -> None:
    """The rules that functions and calls share. `types` include a call's variable arguments."""
    for name in sorted(found):
        indices = [i for i, each in enumerate(details.parameter_attributes) if name in each]
        if name in _ON_ONE_PARAMETER:
            require(len(indices) == 1, f"only one parameter can be '{name}'")
        if name == "sret":
            is_early = indices[0] < min(2, len(signature.parameters))
            require(is_early, "'sret' must be on the first or second of the fixed parameters")
        elif name == "inalloca":
            last = (len(signature.parameters) - 1, len(types) - 1)
            require(all(i in last for i in indices), "'inalloca' must be on the last parameter")
        elif name == "returned" and not _can_be_returned(types[indices[0]], signature.result):
            given, result = shorten(types[indices[0]]), shorten(signature.result)
            raise invalid(f"a parameter of type '{given}' cannot be 'returned' as '{result}'")
        elif name == "writable" and not _may_write_arguments(details.attributes):
            raise invalid("a 'writable' parameter needs a function that may write its arguments")
        elif name == "allocsize":
            for index in integers_in(details.attributes.get(name)):
                is_integer = 0 <= index < len(signature.parameters) and types[index].is_integer
                require(is_integer, f"'allocsize' needs parameter {index} to be an integer")


def _can_be_returned(parameter: Type, result: Type) -> bool:
    if isinstance(parameter, VectorType) and isinstance(result, VectorType):
        bits = [each.count * scalar_width(each) for each in (parameter, result)]
        return bits[0] == bits[1] and parameter.scalable == result.scalable
    return parameter is result


def _may_write_arguments(attributes: AttributeSet) -> bool:
    if any(name in attributes for name in ("readnone", "readonly", "inaccessiblememonly")):
        return False
    memory = attributes.get("memory")
    if memory is None:
        return True
    # The parts are as in `read, argmem: write`, where the one without a place is the default.
    parts = [part.rpartition(":") for part in str(memory).split(",")]
    accesses = {place.strip(): access.strip() for place, _, access in parts}
    return "write" in accesses.get("argmem", accesses.get("", ""))


def check_function(function: Function, found: frozenset[str], is_intrinsic: bool) -> None:
    """The rules of a declaration or definition that a call does not have."""
    for name in ("builtin", "elementtype"):
        require(name not in found, f"the attribute '{name}' can only be on a call")
    if "immarg" in found:
        require(is_intrinsic, "only an intrinsic can have an 'immarg' parameter")
    if "sret" in found:
        require(function.return_type is VOID, "a function with 'sret' must return 'void'")
    if "jumptable" in found:
        require(function.unnamed_addr == "unnamed_addr", "'jumptable' needs 'unnamed_addr' too")
    if "naked" in found:
        for argument in function.arguments:
            if argument.is_used:
                message = f"a 'naked' function cannot use {quoted_name(argument)}"
                raise invalid(message, argument.instruction_users[0])
    if "swifterror" in found:
        from pyopt.verify.calls.stack_arguments import check_swifterror_uses

        for argument in function.arguments:
            if "swifterror" in argument.attributes:
                check_swifterror_uses(argument)
