"""Context-sensitive function summaries: what a clone would gain, found without making it.

A summary is computed when a call first asks for it, and is kept. It stays true while bodies are
edited, since no edit changes what a body means.

A recursive call asks for a summary that is not finished. It is told that the objects it passes
stay as they are. If the finished summary shows that to be wrong, all that was derived from it is
thrown away, and the body is analysed again without that assumption.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from pyopt.analysis.copying import why_not_cloneable
from pyopt.ir import Function
from pyopt.passes.specialize.calls import Questions
from pyopt.passes.specialize.contexts import Context, MemoryOnReturn, Summary
from pyopt.passes.specialize.legality import is_exact
from pyopt.passes.specialize.propagation import Propagation
from pyopt.passes.specialize.tables import Tables

# A function is analysed in this many contexts, or in more while that takes few steps.
_LEAST_CONTEXTS, _SPARE_STEPS = 64, 50_000
# All contexts with objects may take this many steps, and a few more for each instruction.
_OBJECT_STEPS, _OBJECT_STEPS_PER_INSTRUCTION = 20_000, 2
# `f(n)` may call `f(n + 1)` without end.
_DEEPEST_RECURSION = 16


def size_of(function: Function) -> int:
    return sum(len(block.instructions) for block in function.blocks)


class _Frame(NamedTuple):
    """An analysis that is under way."""

    propagation: Propagation
    questions: Questions
    # How many summaries there were once this one had been entered.
    summary_count: int


class Summaries:
    """The summaries of one module."""

    def __init__(
        self, tables: Tables, module_size: int, original_of: Callable[[Function], Function]
    ) -> None:
        self._tables, self._original_of = tables, original_of
        self._object_steps_left = _OBJECT_STEPS + _OBJECT_STEPS_PER_INSTRUCTION * module_size
        self._summaries: dict[Context, Summary] = {}
        # The contexts of each function are counted apart for those with objects and those without.
        self._counts = Counter[tuple[Function, bool]]()
        # The unfinished analyses of each original and its clones, the innermost last.
        self._levels = defaultdict[Function, list[Context]](list)
        self._obstacles: dict[Function, str | None] = {}
        # For each unfinished summary, whether a recursive call has relied on its assumption.
        self._is_relied_on: dict[Context, bool] = {}

    def obstacle(self, function: Function) -> str | None:
        """Why a function cannot be cloned."""
        if function not in self._obstacles:
            self._obstacles[function] = why_not_cloneable(function)
        return self._obstacles[function]

    def analyse(self, context: Context) -> Propagation:
        """Analyse a body as it now stands, whether or not it has a summary."""
        # The analyses are kept on a stack of our own, since calls may nest deeply.
        stack = [self._start(context, assumes_no_change=True)]
        answer: Summary | None = None
        while True:
            frame = stack[-1]
            try:
                asked = next(frame.questions) if answer is None else frame.questions.send(answer)
            except StopIteration:
                stack.pop()
                if not self._finish(frame):
                    stack.append(self._start(frame.propagation.context, assumes_no_change=False))
                    answer = None
                elif stack:
                    answer = frame.propagation.summary
                else:
                    return frame.propagation
                continue
            if asked not in self._summaries and self._may_analyse(asked):
                stack.append(self._start(asked, assumes_no_change=True))
                answer = None
                continue
            answer = self._summaries.get(asked) or Summary()
            if asked in self._is_relied_on and asked.objects and answer.memory is not None:
                self._is_relied_on[asked] = True

    def summary(self, context: Context) -> Summary | None:
        """None if the function cannot be cloned, or has been analysed too often."""
        if context not in self._summaries and self._may_analyse(context):
            self.analyse(context)
        return self._summaries.get(context)

    def level_above(self, callee: Function) -> Context | None:
        levels = self._levels_of(callee)
        return levels[-1] if levels else None

    def _levels_of(self, function: Function) -> list[Context]:
        return self._levels[self._original_of(function)]

    def has_room_for(self, context: Context) -> bool:
        if context in self._summaries or self.obstacle(context.function):
            return True
        # Part of the time is kept for the contexts that can make a call direct.
        reserve = 0 if context.objects_with_tables() else _OBJECT_STEPS // 2
        return self._object_steps_left > reserve and self._may_analyse(context)

    def _may_analyse(self, context: Context) -> bool:
        function = context.function
        if self.obstacle(function) or len(self._levels_of(function)) >= _DEEPEST_RECURSION:
            return False
        spare = self._counts[function, bool(context.objects)] - _LEAST_CONTEXTS
        return spare <= 0 or spare * function.cached(size_of) <= _SPARE_STEPS

    def _start(self, context: Context, assumes_no_change: bool) -> _Frame:
        function, summary = context.function, Summary()
        self._counts[function, bool(context.objects)] += 1
        if context.objects:
            self._object_steps_left -= function.cached(size_of)
        self._levels_of(function).append(context)
        if assumes_no_change:
            summary.memory = MemoryOnReturn({}, changes_context=False)
        self._summaries[context], self._is_relied_on[context] = summary, False
        propagation = Propagation(context, summary, self._tables, self)
        return _Frame(propagation, propagation.run(), len(self._summaries))

    def _finish(self, frame: _Frame) -> bool:
        """False if a recursive call was told something that has proved wrong."""
        context, summary = frame.propagation.context, frame.propagation.summary
        self._levels_of(context.function).pop()
        if self._is_relied_on.pop(context) and not _leaves_objects_alone(summary):
            while len(self._summaries) > frame.summary_count:
                self._summaries.popitem()
            return False
        if self.obstacle(context.function):
            # Its body was analysed only to be edited. Its callers may run another one.
            del self._summaries[context]
        elif not is_exact(context.function):
            summary.result = {at: known for at, known in summary.result.items() if known.pointers}
        return True


def _leaves_objects_alone(summary: Summary) -> bool:
    if summary.memory is None or summary.memory.changes_context:
        return False
    return not any(known.pointers for known in summary.result.values())
