"""A caller's and a callee's attributes under inlining, by the rules of the attribute table."""

from __future__ import annotations

from functools import lru_cache

from pyopt.analysis.identity_cache import cached_by_identity
from pyopt.analysis.permissions import spell_attribute
from pyopt.ir import Attribute, AttributeSet
from pyopt.ir.attribute_table import KEYWORD_RULES, is_in_force, rule_for

# From weak to strong.
_PROTECTORS = [name for name, rule in KEYWORD_RULES.items() if rule.inline == "strongest"]


@cached_by_identity
@lru_cache(maxsize=1024)
def why_incompatible(caller: AttributeSet, callee: AttributeSet) -> str | None:
    """Why the callee's code would not mean the same under the caller's attributes."""
    for attribute in caller:
        if not rule_for(attribute).is_known:
            return f"the caller has {spell_attribute(attribute)}"
    ours, theirs = _in_force(caller), _in_force(callee)
    for name, attribute in (ours | theirs).items():
        rule = rule_for(attribute).inline
        must_agree = rule == "equal" or (rule == "required" and name in theirs)
        if must_agree and ours.get(name) != theirs.get(name):
            return f"it differs from the caller in {spell_attribute(attribute)}"
    return None


@cached_by_identity
def merge_attributes(caller: AttributeSet, callee: AttributeSet) -> AttributeSet:
    """What the caller's attributes become once the callee's code is part of it."""
    if caller == callee:
        return caller
    ours, theirs = _in_force(caller), _in_force(callee)
    merged = caller
    for name, attribute in (ours | theirs).items():
        own = ours.get(name)
        wanted = _merged(attribute, own, theirs.get(name))
        if wanted != own:
            merged = merged.without(name) if wanted is None else merged.adding(wanted)
    return _with_strongest_protector(merged, callee)


def _in_force(attributes: AttributeSet) -> dict[str, Attribute]:
    return {each.name: each for each in attributes if is_in_force(each)}


def _merged(either: Attribute, own: Attribute | None, theirs: Attribute | None) -> Attribute | None:
    match rule_for(either).inline:
        case "both":
            return own if own == theirs else None
        case "either":
            return own or theirs
        case "least":
            return min(own, theirs, key=_number) if own and theirs else either
        case "greatest":
            return max(own, theirs, key=_number) if own and theirs else None
    return own


def _number(attribute: Attribute) -> int:
    """As LLVM reads the value: decimal or hexadecimal, and 0 if it is no number."""
    try:
        return int(str(attribute.value), 0)
    except ValueError:
        return 0


def _with_strongest_protector(caller: AttributeSet, callee: AttributeSet) -> AttributeSet:
    # As in LLVM, a caller with no protector at all is taken to have asked for none.
    if not any(name in caller for name in _PROTECTORS):
        return caller
    strongest = [name for name in _PROTECTORS if name in caller or name in callee][-1]
    return caller if strongest in caller else caller.without(*_PROTECTORS).adding(strongest)
