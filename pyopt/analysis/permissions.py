"""Whether instructions may be merged or moved, according to the tables in `pyopt.ir`.

The tables of intrinsics, attributes and metadata kinds say what is allowed, and what they do not
list is not. Each `why_not_...` function gives None, or a reason that can end a missed remark.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from pyopt.analysis.identity_cache import cached_by_identity
from pyopt.ir import Attribute, AttributeSet, Function, Instruction, intrinsics
from pyopt.ir.attribute_table import AttributeRule, is_in_force, rule_for
from pyopt.ir.details import Details, GlobalDetails
from pyopt.ir.metadata_kinds import describe_kind

Action = Literal["inline", "clone", "bind", "merge", "move"]


def why_not_mergeable(earlier: Instruction, later: Instruction) -> str | None:
    """For two instructions that compute the same: why the first may not stand for both."""
    for one, other in ((earlier, later), (later, earlier)):
        for kind, node in one.metadata.pairs():
            if describe_kind(kind).merge == "equal" and other.metadata.get(kind) is not node:
                return f"they differ in {spell_kind(kind)}"
    if not later.opcode.is_call:
        return None
    if later.intrinsic and not intrinsics.describe(later.intrinsic).allows_merging:
        return f"it calls {spell_intrinsic(later.intrinsic)}"
    return _why_call_forbids(later, "merge")


def why_not_movable(instruction: Instruction) -> str | None:
    """Why an instruction may not go to a block that runs more often, its effects aside."""
    for kind, _ in instruction.metadata.pairs():
        if describe_kind(kind).move == "refuse":
            return f"it has {spell_kind(kind)}"
    if not instruction.opcode.is_call:
        return None
    name = instruction.intrinsic
    if name and not intrinsics.describe(name).allows_moving:
        return f"it calls {spell_intrinsic(name)}"
    # After a suspension it may run on another thread, with other thread-local addresses.
    is_arithmetic = bool(name) and "arithmetic" in intrinsics.describe(name).traits
    if not is_arithmetic and "presplitcoroutine" in instruction.function.attributes:
        return "it is a call in a coroutine"
    return _why_call_forbids(instruction, "move")


def _why_call_forbids(call: Instruction, action: Action) -> str | None:
    callee = call.called_function
    found = forbidding_attribute(call, action)
    if found is None and callee is not None:
        found = forbidding_attribute(callee, action)
    return None if found is None else f"it has {spell_attribute(found)}"


def forbidding_attribute(owner: Function | Instruction, action: Action) -> Attribute | None:
    """An attribute that rules the action out, in any position of a function or a call."""
    return _forbidding_attribute(owner.details, action)


@cached_by_identity
def _forbidding_attribute(details: Details | GlobalDetails, action: Action) -> Attribute | None:
    for attributes in (
        details.attributes,
        details.return_attributes,
        *details.parameter_attributes,
    ):
        if (found := forbidding_in(attributes, action)) is not None:
            return found
    return None


@lru_cache(maxsize=4096)
def forbidding_in(attributes: AttributeSet, action: Action) -> Attribute | None:
    for attribute in attributes:
        rule = rule_for(attribute)
        if not _allows(rule, action) and (not rule.is_known or is_in_force(attribute)):
            return attribute
    return None


def _allows(rule: AttributeRule, action: Action) -> bool:
    match action:
        case "inline":
            return rule.inline != "never"
        case "clone":
            return rule.clone != "refuse"
        case "bind":
            return rule.binds
        case "merge":
            return rule.merges
        case "move":
            return rule.moves


def spell_attribute(attribute: Attribute) -> str:
    return _spell("attribute", attribute.name, rule_for(attribute).is_known)


def spell_kind(kind: str) -> str:
    return _spell("metadata", f"!{kind}", describe_kind(kind).is_known)


def spell_intrinsic(name: str) -> str:
    return _spell("intrinsic", name, intrinsics.describe(name).is_known)


def _spell(noun: str, name: str, is_known: bool) -> str:
    return f"the {noun} '{name}'" if is_known else f"the unknown {noun} '{name}'"
