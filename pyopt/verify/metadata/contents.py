"""What the node of each kind of attachment must hold, whatever it is attached to."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from pyopt.diagnostics import shorten
from pyopt.ir import ConstantFloat, ConstantInt, MDNode, MDString, Type
from pyopt.ir.metadata import Item
from pyopt.ir.types import FLOAT, I32, I64
from pyopt.verify.errors import invalid, require
from pyopt.verify.metadata import are_integers, are_strings, string_of
from pyopt.verify.queries import is_integer_constant, is_power_of_two

_CAPTURES = ("address", "address_is_null", "provenance", "read_provenance")


def check_ranges(node: MDNode, kind: str, type: Type) -> None:
    """Pairs of a first value and the value after the last. A range may wrap around."""
    ends = [item for item in node.elements if isinstance(item, ConstantInt)]
    are_pairs = ends and len(ends) == len(node.elements) and len(ends) % 2 == 0
    require(are_pairs, f"'!{kind}' must hold pairs of integers")
    for end in ends:
        if end.type is not type:
            raise invalid(f"'!{kind}' must have the type '{shorten(type)}', not '{end.type}'")
    ranges = list(zip(ends[::2], ends[1::2], strict=True))
    for low, high in ranges:
        is_whole = kind == "absolute_symbol" and low.signed == -1
        require(low is not high or is_whole, f"a range of '!{kind}' cannot be empty or full")
    for (low, _), (next_low, _) in pairwise(ranges):
        require(low.signed < next_low.signed, f"the ranges of '!{kind}' must be in rising order")
    if len(ranges) > 1:
        modulus = 1 << ends[0].type.width
        for (low, high), (next_low, _) in pairwise([*ranges, ranges[0]]):
            has_gap = (high.value - low.value) % modulus < (next_low.value - low.value) % modulus
            require(has_gap, f"the ranges of '!{kind}' cannot overlap or touch")


def check_alias_scopes(node: MDNode) -> None:
    """A list of scopes. A scope is a name, a domain and perhaps a description."""
    for scope in node.elements:
        if not isinstance(scope, MDNode):
            raise invalid("a list of alias scopes must hold nodes")
        has_domain = len(scope.elements) >= 2 and isinstance(scope.elements[1], MDNode)
        require(
            has_domain and _is_described(scope, 2), "an alias scope must hold a name and a domain"
        )
        require(
            _is_described(scope.elements[1], 1), "the domain of an alias scope must hold a name"
        )


def _is_described(node: Item, length: int) -> bool:
    """Whether a node has a name, `length` items in all, and then at most a description."""
    if not isinstance(node, MDNode) or len(node.elements) not in (length, length + 1):
        return False
    # A node that names itself is unique without a string.
    has_name = node.elements[0] is node or isinstance(node.elements[0], MDString)
    return has_name and are_strings(node.elements[length:])


def _check_access_groups(node: MDNode) -> None:
    for group in node.elements:
        is_group = isinstance(group, MDNode) and group.is_distinct and not group.elements
        require(is_group, "'!llvm.access.group' must be an empty distinct node, or a list of them")


def _check_empty(kind: str, node: MDNode) -> None:
    require(not node.elements, f"'!{kind}' must be empty")


def _check_size(kind: str, node: MDNode) -> None:
    is_size = len(node.elements) == 1 and is_integer_constant(node.elements[0], I64)
    require(is_size, f"'!{kind}' must hold one i64")


def _check_alignment(node: MDNode) -> None:
    _check_size("align", node)
    align = node.elements[0]
    is_alignment = (
        isinstance(align, ConstantInt) and is_power_of_two(align.value) and align.value <= 1 << 32
    )
    require(is_alignment, "'!align' must be a power of two, at most 2^32")


def _check_accuracy(node: MDNode) -> None:
    error = node.elements[0] if len(node.elements) == 1 else None
    is_positive = (
        isinstance(error, ConstantFloat) and error.type is FLOAT and 0 < error.value < math.inf
    )
    require(is_positive, "'!fpmath' must hold one positive float")


def _check_captures(node: MDNode) -> None:
    is_known = node.elements and all(string_of(item) in _CAPTURES for item in node.elements)
    require(is_known, f"'!captures' must list some of {', '.join(_CAPTURES)}")


def _check_annotation(node: MDNode) -> None:
    require(node.elements and not node.kind, "'!annotation' must hold at least one string")
    for item in node.elements:
        words = item.elements if isinstance(item, MDNode) and not item.kind else (item,)
        require(are_strings(words), "'!annotation' can hold only strings and tuples of them")


def _check_memory_model_tags(node: MDNode) -> None:
    def is_tag(item: Item) -> bool:
        return isinstance(item, MDNode) and len(item.elements) == 2 and are_strings(item.elements)

    is_list = not node.kind and all(map(is_tag, node.elements))
    require(is_tag(node) or is_list, "'!mmra' must be a pair of strings, or a list of such pairs")


def _check_call_stack(node: Item) -> None:
    is_stack = isinstance(node, MDNode) and node.elements and are_integers(node.elements)
    require(is_stack, "a call stack of a memory profile must hold one or more integers")


def _check_memory_profile(node: MDNode) -> None:
    require(node.elements, "'!memprof' must hold at least one record")
    for record in node.elements:
        if not isinstance(record, MDNode) or len(record.elements) < 2:
            raise invalid("a record of '!memprof' must hold a call stack and a string")
        stack, behaviour, *sizes = record.elements
        _check_call_stack(stack)
        require(isinstance(behaviour, MDString), "a record of '!memprof' must have a string second")
        for size in sizes:
            is_pair = (
                isinstance(size, MDNode) and len(size.elements) == 2 and are_integers(size.elements)
            )
            require(is_pair, "a record of '!memprof' can end only in pairs of integers")


def _check_callee_types(node: MDNode) -> None:
    for type in node.elements:
        is_type = isinstance(type, MDNode) and type.elements and are_strings(type.elements[-1:])
        require(is_type, "'!callee_type' must list type nodes")


def _check_allocation_token(node: MDNode) -> None:
    is_pair = (
        len(node.elements) == 2
        and are_strings(node.elements[:1])
        and are_integers(node.elements[1:])
    )
    require(is_pair, "'!alloc_token' must hold a string and an integer")


CONTENT_RULES: dict[str, Callable[[MDNode], None]] = {
    "alias.scope": check_alias_scopes,
    "noalias": check_alias_scopes,
    "noalias.addrspace": partial(check_ranges, kind="noalias.addrspace", type=I32),
    "llvm.access.group": _check_access_groups,
    "nonnull": partial(_check_empty, "nonnull"),
    "nofree": partial(_check_empty, "nofree"),
    "dereferenceable": partial(_check_size, "dereferenceable"),
    "dereferenceable_or_null": partial(_check_size, "dereferenceable_or_null"),
    "align": _check_alignment,
    "fpmath": _check_accuracy,
    "captures": _check_captures,
    "annotation": _check_annotation,
    "mmra": _check_memory_model_tags,
    "callsite": _check_call_stack,
    "memprof": _check_memory_profile,
    "callee_type": _check_callee_types,
    "alloc_token": _check_allocation_token,
}
