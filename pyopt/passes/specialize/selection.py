"""Which bindings of a call's context are worth a clone."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.direct_calls import CallGraph
from pyopt.analysis.frames import FrameBudget
from pyopt.ir import Function
from pyopt.passes.specialize.clones import Clones
from pyopt.passes.specialize.contexts import ARRAY_SIZE, DIRECT_CALL, Context, Summary
from pyopt.passes.specialize.recursion import changed_by_recursion, changed_in_cycle

# These gains come first, so that deciding branches cannot use up the caps.
_MAJOR_GAINS = (DIRECT_CALL, ARRAY_SIZE)
_EVERY_BINDING = -1


class Selection(NamedTuple):
    """The context to clone for, and the kinds of gain that it brings."""

    context: Context
    gains: list[str]

    @property
    def is_major(self) -> bool:
        return any(kind in _MAJOR_GAINS for kind in self.gains)


class Selector:
    """The policy: bind what gains something, and nothing that keeps calls from sharing a clone."""

    def __init__(self, graph: CallGraph, clones: Clones, frames: FrameBudget, always: bool) -> None:
        self._clones, self._frames, self._always = clones, frames, always
        cycles = [component for component in graph.components if len(component) > 1]
        self._changed_in_cycles = {each for cycle in cycles for each in changed_in_cycle(cycle)}
        # The clones that were made for a major gain, or from such a clone.
        self._major_clones: set[Function] = set()

    def note_clone(self, clone: Function, selection: Selection) -> None:
        if selection.is_major or selection.context.function in self._major_clones:
            self._major_clones.add(clone)

    def why_no_frame_room(self, function: Function, summary: Summary) -> str | None:
        """Why the function's variable-length arrays may not get the fixed sizes of this summary."""
        if not summary.array_bytes:
            return None
        return self._frames.why_no_room(function, summary.array_bytes, is_variable=True)

    def select(self, context: Context, summary: Summary) -> Selection | None:
        callee = context.function
        gains = {"was asked for": _EVERY_BINDING} if self._always else dict(summary.gains)
        # An assumption is made only for the sake of a direct call.
        excluded = context.assumption_mask & ~summary.gains.get(DIRECT_CALL, 0)
        if self._clones.assumptions(callee).objects:
            # Its objects were settled when it was made.
            excluded |= context.mask_of(set(range(len(context.objects))))
        if self.why_no_frame_room(callee, summary) is not None:
            # Any constant length would do harm: later passes make such an array part of the frame.
            excluded |= summary.array_mask
        gains = {kind: mask & ~excluded for kind, mask in gains.items()}
        major = {kind: mask for kind, mask in gains.items() if mask and kind in _MAJOR_GAINS}
        if not self._always and (major or callee in self._major_clones):
            # A counter that each level changes would keep recursion from reusing the clone.
            steady = self._steady_bindings(context)
            gains = {kind: mask if kind in major else mask & steady for kind, mask in gains.items()}
        selection = _selection(context, gains)
        is_tight = self._clones.why_no_room(callee, share=0.5) is not None
        if major and is_tight and selection and self._clones.find(selection.context) is None:
            return _selection(context, major)
        return selection

    def _steady_bindings(self, context: Context) -> int:
        """The mask of the parameters that recursion hands on unchanged."""
        function = context.function
        return sum(
            1 << bit
            for bit, each in enumerate(context.bindings)
            if each.parameter not in function.cached(changed_by_recursion)
            and self._clones.original_parameter(function.arguments[each.parameter])
            not in self._changed_in_cycles
        )


def _selection(context: Context, gains: dict[str, int]) -> Selection | None:
    needed = 0
    for mask in gains.values():
        needed |= mask
    restricted = context.restricted(needed)
    if not restricted.bindings:
        return None
    return Selection(restricted, [kind for kind, mask in gains.items() if mask])
