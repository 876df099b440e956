"""Where each kind of metadata may be attached, and whether its node fits what it is attached to.

`ir/metadata_kinds.py` says which instructions may have a kind. What a node must hold wherever it
stands is in `contents.py`, and is checked once for each node.
"""

from __future__ import annotations

from collections.abc import Callable

from pyopt.diagnostics import shorten
from pyopt.ir import Constant, ConstantInt, Function, GlobalValue, Instruction, MDNode, Type
from pyopt.ir.metadata_kinds import describe_kind
from pyopt.ir.types import I32, IntType, StructType
from pyopt.verify.errors import Rule, invalid, require
from pyopt.verify.metadata import are_integers, element, string_of
from pyopt.verify.metadata.contents import CONTENT_RULES, check_ranges
from pyopt.verify.metadata.tbaa import TBAAChecker
from pyopt.verify.queries import index_width, is_integer_constant, strip_casts

_OF_POINTERS = ("nonnull", "align", "dereferenceable", "dereferenceable_or_null", "nofree")
_ENTRY_COUNTS = ("function_entry_count", "synthetic_function_entry_count")
# The kinds of value profile, of which the first two are for calls.
_CALL_PROFILES, _ALL_PROFILES = (0, 1), (0, 1, 2)


class AttachmentChecker:
    """Checks attachments, and remembers the nodes that it has found valid for each kind."""

    def __init__(self) -> None:
        self._content_rules = {**CONTENT_RULES, "tbaa": TBAAChecker().check_tag}
        self._valid: set[tuple[str, MDNode]] = set()

    def check_place(self, instruction: Instruction, kind: str, is_trusted: bool) -> list[Rule]:
        """Check that this shape may have this kind. Returns the rules for the attached nodes."""
        places, opcode = describe_kind(kind).places, instruction.opcode
        if places and opcode not in places and "function" not in places:
            raise invalid(f"'!{kind}' cannot be attached to '{opcode}'")
        type = instruction._operands[0].type if kind == "captures" else instruction.type
        if kind in (*_OF_POINTERS, "captures") and not type.is_pointer:
            raise invalid(f"'!{kind}' needs a pointer, not '{shorten(type)}'")
        if kind == "mmra" and not (opcode.reads_memory or opcode.writes_memory):
            raise invalid(f"'!mmra' cannot be attached to '{opcode}', which touches no memory")
        if kind == "fpmath" and not _is_floating(type):
            raise invalid(f"'!fpmath' needs a floating-point result, not '{shorten(type)}'")
        if not is_trusted and (kind in self._content_rules or kind in _INSTRUCTION_RULES):
            return [self._check_nodes]
        return []

    def _check_nodes(self, instruction: Instruction) -> None:
        for attachment in instruction._attachments:
            if attachment in self._valid:
                continue
            kind, node = attachment
            if kind in _INSTRUCTION_RULES:
                _INSTRUCTION_RULES[kind](instruction, node)
            elif kind in self._content_rules:
                self._content_rules[kind](node)
                self._valid.add(attachment)

    def check_on_global(self, value: GlobalValue, kind: str, node: MDNode) -> None:
        if kind in ("associated", "implicit.ref"):
            _check_other_global(value, kind, node)
        elif kind == "absolute_symbol":
            _check_absolute_symbol(value, node)
        elif kind in ("prof", "kcfi_type") and isinstance(value, Function):
            kinds = [each for each, _ in value._attachments]
            require(kinds.count(kind) == 1, f"a function can have only one '!{kind}'")
            if kind == "prof":
                _check_entry_count(value, node)
            else:
                is_hash = len(node.elements) == 1 and is_integer_constant(node.elements[0], I32)
                require(is_hash, "'!kcfi_type' must hold one i32")


def _is_floating(type: Type) -> bool:
    if isinstance(type, StructType) and type.elements:
        return all(each.scalar.is_float for each in type.elements)
    return type.scalar.is_float


def _check_range(instruction: Instruction, node: MDNode) -> None:
    check_ranges(node, "range", instruction.type.scalar)


def _check_profile(instruction: Instruction, node: MDNode) -> None:
    name, items = string_of(element(node, 0)), node.elements[1:]
    if name == "VP":
        _check_value_profile(instruction, node)
        return
    counts = _weight_counts(instruction)
    if name not in ("branch_weights", "unknown"):
        raise invalid('\'!prof\' must start with "branch_weights", "VP" or "unknown"')
    require(counts, f"'{instruction.opcode}' cannot have branch weights")
    if name == "unknown":
        _check_unknown_profile(node)
        return
    # A string after the name tells where the weights came from.
    weights = items[1:] if len(items) > 1 and string_of(items[0]) is not None else items
    if len(weights) not in counts:
        raise invalid(
            f"this '{instruction.opcode}' needs {counts[-1]} branch weight(s), not {len(weights)}"
        )
    require(are_integers(weights), "branch weights must be integer constants")


def _weight_counts(instruction: Instruction) -> tuple[int, ...]:
    """How many branch weights an instruction may have."""
    if instruction.opcode in ("br", "switch", "indirectbr", "callbr"):
        return (len(instruction.successors),)
    return {"call": (1,), "invoke": (1, 2), "select": (2,)}.get(instruction.opcode, ())


def _check_unknown_profile(node: MDNode) -> None:
    has_name = len(node.elements) == 2 and string_of(node.elements[1])
    require(has_name, "an unknown '!prof' must name the pass that left it")


def _check_value_profile(instruction: Instruction, node: MDNode) -> None:
    items = node.elements[1:]
    is_paired = len(items) >= 4 and len(items) % 2 == 0 and isinstance(items[0], ConstantInt)
    require(is_paired, "a value profile holds a kind, a total, and pairs of a value and a count")
    assert isinstance(items[0], ConstantInt)
    require(items[0].value in _ALL_PROFILES, "this is not a kind of value profile")
    if items[0].value in _CALL_PROFILES:
        require(instruction.opcode.is_call, "this kind of value profile is for calls")


_INSTRUCTION_RULES: dict[str, Callable[[Instruction, MDNode], None]] = {
    "range": _check_range,
    "prof": _check_profile,
}


def _check_entry_count(function: Function, node: MDNode) -> None:
    require(not function.is_declaration, "a declaration cannot have '!prof'")
    name, count = string_of(element(node, 0)), element(node, 1)
    if name == "unknown":
        _check_unknown_profile(node)
    else:
        is_count = name in _ENTRY_COUNTS and isinstance(count, ConstantInt)
        require(
            is_count, "the '!prof' of a function must hold \"function_entry_count\" and a number"
        )


def _check_other_global(value: GlobalValue, kind: str, node: MDNode) -> None:
    other = node.elements[0] if len(node.elements) == 1 else None
    if not isinstance(other, Constant) or not other.type.is_pointer:
        raise invalid(f"'!{kind}' must hold one pointer to a global")
    require(strip_casts(other) is not value, f"'!{kind}' must name another global than its own")
    if kind == "implicit.ref":
        require(not value.is_declaration, "a declaration cannot have '!implicit.ref'")


def _check_absolute_symbol(value: GlobalValue, node: MDNode) -> None:
    width = index_width(value.type, value.module)
    if width is not None:
        check_ranges(node, "absolute_symbol", IntType(width))
