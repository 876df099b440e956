"""What the attributes of a call say about it, and when one call may stand for another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Literal

from pyopt.ir import Attribute
from pyopt.ir.details import attributes_at
from pyopt.prove.semantics import attributes, promises
from pyopt.prove.semantics.attributes import AccessKind, binding, meaningful, names
from pyopt.prove.snapshot import Node, Snapshot

TRANSFERS = ("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove")
FILLS = ("llvm.memset", "llvm.memset.inline")
LIFETIME_MARKERS = ("llvm.lifetime.start", "llvm.lifetime.end")
TRAPS = ("llvm.trap", "llvm.ubsantrap")
SCOPE_DECLARATION = "llvm.experimental.noalias.scope.decl"

_WELL_BEHAVED = frozenset(
    map(Attribute, ("nounwind", "willreturn", "nofree", "nosync", "nocallback"))
)
_ON_ARGUMENTS_ONLY = _WELL_BEHAVED | {Attribute("memory", "argmem: readwrite")}
_WITHOUT_EFFECTS = _WELL_BEHAVED | {Attribute("memory", "none")}
# LLVM ignores the attributes on the declaration of an intrinsic, so the prover does too.
_OF_INTRINSICS = {
    **dict.fromkeys((*TRANSFERS, *FILLS, *LIFETIME_MARKERS), _ON_ARGUMENTS_ONLY),
    **dict.fromkeys(TRAPS, frozenset(map(Attribute, ("nounwind", "noreturn")))),
    **dict.fromkeys(
        ("llvm.threadlocal.address", "llvm.eh.typeid.for", "llvm.vscale"), _WITHOUT_EFFECTS
    ),
    SCOPE_DECLARATION: _WELL_BEHAVED | {Attribute("memory", "inaccessiblemem: readwrite")},
}
# A call may lose these. It may gain them only where the other side's call has them.
_PROMISES_OF_CALLS = attributes.ON_FUNCTIONS | {"speculatable"}
# Metadata that only promises something. Other kinds, known or not, must stay as they are.
_DROPPABLE_METADATA = frozenset(
    {"tbaa", "tbaa.struct", "alias.scope", "noalias", "invariant.load", "invariant.group"}
    | {"llvm.access.group", "llvm.mem.parallel_loop_access", "callees", "captures", "fpmath"}
    | {"noalias.addrspace", "nofree"}
)


def function_attributes(call: Node) -> frozenset[Attribute]:
    """Those at the call and those of its callee."""
    if call.intrinsic:
        declared = _OF_INTRINSICS.get(call.intrinsic, frozenset())
        if is_volatile(call):
            declared = frozenset([Attribute("nounwind")])
        return meaningful(call.details.attributes) | declared
    return meaningful([*call.details.attributes, *call.declared.attributes])


def is_volatile(call: Node) -> bool:
    """Whether this is a volatile `llvm.memcpy` or the like."""
    if call.intrinsic not in (*TRANSFERS, *FILLS):
        return False
    return not getattr(call.arguments[-1], "is_zero", False)


def may_access(call: Node, kind: AccessKind) -> bool:
    """Whether the call may read, or write, any memory at all."""
    written = function_attributes(call)
    if call.details.bundles:
        return True
    places = attributes.memory_places(written)
    if any(attributes.may_access(written, kind, place) for place in places):
        return True
    # The copy of a `byval` argument is the caller's read, which the callee need not own up to.
    passed = (promises.argument_attributes(call, i) for i in range(len(call.arguments)))
    return kind == "read" and any(names(each) & attributes.COPIED for each in passed)


def memory_use(call: Node, body: Snapshot) -> Literal["none", "read", "write"]:
    """How a call uses memory. One that must stay where it is counts as writing."""
    promised = names(function_attributes(call))
    if call.opcode != "call" or call.details.tail == "musttail" or may_access(call, "write"):
        return "write"
    if not promised >= {"willreturn", "nounwind"} or is_tied_to_control_flow(call):
        return "write"
    if is_coroutine(body):
        # It may go on in another thread, where even a function without effects answers otherwise.
        return "write"
    return "read" if may_access(call, "read") else "none"


def is_coroutine(body: Snapshot) -> bool:
    written = body.details.attributes
    return "presplitcoroutine" in written or written.get_string("coroutine.presplit") is not None


def has_attribute(call: Node, name: str) -> bool:
    """Whether the call or its callee has the keyword, be it a hint, a setting or a promise."""
    written = [call.details.attributes, call.declared.attributes]
    if call.callee is not None:
        written.append(call.callee.attributes)
    return any(name in each for each in written)


def is_tied_to_control_flow(call: Node) -> bool:
    """Whether the meaning of the call depends on the shape of the code around it."""
    return has_attribute(call, "convergent") or has_attribute(call, "returns_twice")


def never_unwinds(call: Node, body: Snapshot) -> bool:
    """Whether it is undefined for an exception to leave the function through this call."""
    return "nounwind" in names(function_attributes(call)) or "nounwind" in body.details.attributes


def returned_argument(call: Node) -> int | None:
    """The place of the argument that the callee promises to give back."""
    for index, argument in enumerate(call.arguments):
        if argument.type is call.type and "returned" in names(
            promises.argument_attributes(call, index)
        ):
            return index
    return None


def has_copied_arguments(body: Snapshot) -> bool:
    return any(names(each) & attributes.COPIED for each in body.details.parameter_attributes)


def may_replace(old: Node, new: Node, source: Snapshot, is_frame_shared: bool) -> bool:
    """Whether `new` does what `old` does, given the same callee and arguments.

    The promises about single values, such as `nonnull`, are left to the caller. `is_frame_shared`
    tells whether a callee could get at the target's stack, which a tail call promises not to.
    """
    before, after = old.details, new.details
    if before.tail != after.tail:
        if "musttail" in (before.tail, after.tail) or before.tail == "notail":
            return False
        if after.tail == "tail" and is_frame_shared:
            return False
    kept = function_attributes(old)
    if old.opcode == "call" and never_unwinds(old, source):
        kept |= {Attribute("nounwind")}
    if any(each.name in _PROMISES_OF_CALLS and each not in kept for each in after.attributes):
        return False
    if _convention(old) != _convention(new) or not has_no_new_metadata(old, new):
        return False
    for index in range(len(new.arguments)):
        written = attributes_at(after.parameter_attributes, index)
        promised = {each for each in written if each.name in attributes.ON_ARGUMENTS}
        if not promised <= {*promises.argument_attributes(old, index)}:
            return False
    is_fresh = "noalias" in names(promises.result_attributes(old))
    return is_fresh or "noalias" not in after.return_attributes


def has_no_new_metadata(old: Node, new: Node) -> bool:
    """Promises about the value, such as `!range`, are left to the caller."""
    before, after = (
        {each for each in node.metadata if each[0] not in promises.NAMES} for node in (old, new)
    )
    return after <= before and all(kind in _DROPPABLE_METADATA for kind, _ in before - after)


def _convention(call: Node) -> Hashable:
    """All about a call that is no promise, and so must stay as it is."""
    details = call.details
    own = frozenset(e for e in binding(details.attributes) if e.name not in _PROMISES_OF_CALLS)
    values = [
        details.return_attributes,
        *(attributes_at(details.parameter_attributes, i) for i in range(len(call.arguments))),
    ]
    types = tuple(each.type for each in call.operands)
    kind = details.source_type, details.calling_convention, details.flags, details.bundles
    return kind, types, own, tuple(map(passing_attributes, values))


def passing_attributes(written: Iterable[Attribute]) -> frozenset[Attribute]:
    """Those attributes of a parameter or a result that are no promises."""
    kept = binding(written)
    droppable = promises.NAMES | attributes.ON_ARGUMENTS
    if names(kept) & attributes.IN_MEMORY:
        droppable -= {"align"}
    return frozenset(each for each in kept if each.is_string or each.name not in droppable)
