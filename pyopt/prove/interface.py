"""Differences between two functions that running them would not show.

Each is a way in which the target may be wrong although it computes what the source does: it is
called differently, it misleads callers, or it breaks a rule about copying code. Any of them rules
out a proof, and leaves a refutation standing.
"""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.ir import AttributeSet
from pyopt.ir.details import attributes_at
from pyopt.prove.semantics import attributes, calls, promises
from pyopt.prove.semantics.attributes import binding, meaningful, names
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.snapshot import Node, Snapshot


def obstacle_to_proof(source: Snapshot, target: Snapshot) -> str:
    """The reason why no proof may be given, or else the empty string."""
    return next(_obstacles(source, target), "")


def value_attributes(body: Snapshot) -> list[AttributeSet]:
    """Those of the result, and then those of each parameter."""
    details = body.details
    places = range(len(body.arguments))
    return [
        details.return_attributes,
        *(attributes_at(details.parameter_attributes, i) for i in places),
    ]


def _obstacles(source: Snapshot, target: Snapshot) -> Iterator[str]:
    old, new = source.details, target.details
    if (old.calling_convention, old.gc) != (new.calling_convention, new.gc):
        yield "the calling conventions differ"
    if _code_before(source) != _code_before(target):
        yield "prefix and prologue data are not modelled"
    for kind in sorted(kind for kind, _ in source.metadata ^ target.metadata):
        yield f"a change to the function's metadata '!{kind}' is not modelled"
    for name in sorted(_changed_settings(source, target)):
        yield f"a change to the attribute '{name}' is not modelled"
    if not target.is_exact:
        for name in sorted(_new_promises(source, target)):
            yield f"'{name}' is new, and the linker may pick another body that does not keep it"
    if _is_newly_dereferenceable(source, target) and any(map(may_free, target.nodes)):
        yield "an argument is newly 'dereferenceable', and a callee may free it"
    if _count(target, "noduplicate") > _count(source, "noduplicate"):
        yield "a call that is 'noduplicate' has been copied"


def _code_before(body: Snapshot) -> dict[str, object]:
    return {role: value for role, value in body.header_constants.items() if role != "personality"}


def _changed_settings(source: Snapshot, target: Snapshot) -> set[str]:
    changed = binding(source.details.attributes) ^ binding(target.details.attributes)
    found = {e.name for e in changed if e.is_string or e.name not in attributes.ON_FUNCTIONS}
    for before, after in zip(value_attributes(source), value_attributes(target), strict=True):
        changed = calls.passing_attributes(before) ^ calls.passing_attributes(after)
        found |= {each.name for each in changed}
    return found


def _new_promises(source: Snapshot, target: Snapshot) -> set[str]:
    before = [source.details.attributes, *value_attributes(source)]
    after = [target.details.attributes, *value_attributes(target)]
    pairs = zip(before, after, strict=True)
    return {each.name for old, new in pairs for each in meaningful(new) - meaningful(old)}


def _is_newly_dereferenceable(source: Snapshot, target: Snapshot) -> bool:
    """LLVM takes the attribute on an argument to hold until the function returns."""
    pairs = zip(value_attributes(source)[1:], value_attributes(target)[1:], strict=True)
    return not all(
        promises.read_promises(old).covers_bytes_of(promises.read_promises(new))
        for old, new in pairs
    )


def may_free(node: Node) -> bool:
    if not node.is_call:
        return bool(node.details.orderings)
    if is_computation(node) or not calls.may_access(node, "write"):
        return False
    return not names(calls.function_attributes(node)) >= {"nofree", "nosync"}


def _count(body: Snapshot, attribute: str) -> int:
    return sum(1 for node in body.nodes if node.is_call and calls.has_attribute(node, attribute))
