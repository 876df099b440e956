"""Whether a call is worth inlining: what it adds to the caller's code, and to its stack frame."""

from __future__ import annotations

from pyopt.analysis.copying import body_summary, byval_parameters
from pyopt.analysis.frames import FrameBudget
from pyopt.analysis.identity_cache import cached_by_identity
from pyopt.ir import AttributeSet, Function, Instruction
from pyopt.ir.data_layout import data_layout

# Inlining the only call of a local function adds no code, so it may be this many times larger.
_ONLY_CALL_FACTOR = 5
_HINT_FACTOR = 2


def why_too_costly(
    call: Instruction, callee: Function, threshold: int, frames: FrameBudget, joins: int
) -> str | None:
    """`joins` are the ends of bodies that the callee has taken in. Each counts as a branch."""
    wish = _wish(call.attributes, callee.attributes)
    if wish in ("noinline", "optnone"):
        return f"it is '{wish}'"
    body, is_forced = body_summary(callee), wish == "alwaysinline"
    if body.has_dynamic_alloca:
        # A constant argument would make the array part of the caller's frame, whatever its size.
        if not is_forced:
            return "it has a variable-length array"
        return frames.why_no_room(call.function, 0, is_variable=True)
    if is_forced:
        return None
    size, limit = body.size + joins, _size_limit(callee, threshold)
    if size > limit:
        return f"it has {size} instructions, and the limit is {limit}"
    return frames.why_no_room(call.function, frame_bytes(callee), is_variable=False)


@cached_by_identity
def _wish(at_call: AttributeSet, at_callee: AttributeSet) -> str | None:
    """The attribute that says whether to inline, whatever the cost. A refusal comes first."""
    for name in ("noinline", "optnone", "alwaysinline"):
        if name in at_call or name in at_callee:
            return name
    return None


def _size_limit(callee: Function, threshold: int) -> int:
    if callee.has_local_linkage and callee.has_one_use:
        return threshold * _ONLY_CALL_FACTOR
    if "inlinehint" in callee.attributes:
        return threshold * _HINT_FACTOR
    return threshold


def frame_bytes(callee: Function) -> int:
    """What inlining adds to a frame: the callee's own slots, and copies of `byval` arguments."""
    size = body_summary(callee).stack_bytes
    for _, copied in byval_parameters(callee):
        layout = data_layout(callee.module)
        if layout.has_fixed_size(copied):
            size += layout.alloc_size(copied)
    return size
