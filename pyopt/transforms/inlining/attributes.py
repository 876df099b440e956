"""What a caller's attributes must become once a callee's code is part of it."""

from __future__ import annotations

from pyopt.ir import Attribute, AttributeSet

# Licences, which hold for the joined body only if both had them.
_ONLY_IF_BOTH = (
    *("mustprogress", "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math"),
    *("approx-func-fp-math", "no-signed-zeros-fp-math", "unsafe-fp-math", "no-trapping-math"),
)
# Demands, which hold if either made them.
_IF_EITHER = (
    *("noimplicitfloat", "speculative_load_hardening", "no-jump-tables", "probe-stack"),
    "stack-probe-size",
)
_STACK_PROTECTORS = ("ssp", "sspstrong", "sspreq")
_VECTOR_WIDTH = "min-legal-vector-width"


def merge_attributes(caller: AttributeSet, callee: AttributeSet) -> AttributeSet:
    if caller == callee:
        return caller
    theirs, ours = {a.name: a for a in callee}, {a.name: a for a in caller}
    merged = caller.without(*(name for name in _ONLY_IF_BOTH if ours.get(name) != theirs.get(name)))
    added = [theirs[name] for name in _IF_EITHER if name in theirs and name not in ours]
    # As in LLVM, a caller with no protector at all is taken to have asked for none.
    if any(name in ours for name in _STACK_PROTECTORS):
        strongest = [name for name in _STACK_PROTECTORS if name in ours or name in theirs][-1]
        if strongest not in ours:
            merged = merged.without(*_STACK_PROTECTORS)
            added.append(Attribute(strongest))
    if _VECTOR_WIDTH in ours:
        if _VECTOR_WIDTH not in theirs:
            merged = merged.without(_VECTOR_WIDTH)
        elif _number(theirs[_VECTOR_WIDTH]) > _number(ours[_VECTOR_WIDTH]):
            added.append(theirs[_VECTOR_WIDTH])
    return merged.adding(*added) if added else merged


def _number(attribute: Attribute) -> int:
    digits = str(attribute.value)
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0
