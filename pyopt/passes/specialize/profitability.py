"""Answers "what would binding these arguments gain?" across calls, without cloning anything."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator

from pyopt.analysis.copying import why_not_cloneable
from pyopt.ir import Function
from pyopt.passes.specialize.legality import is_exact
from pyopt.passes.specialize.propagation import Outcome, Question, Sweep

# A function is tried with this many sets of constants, or with more while it takes few steps.
_LEAST_TRIALS, _SPARE_STEPS = 64, 50_000
# `f(n)` may call `f(n + 1)` without end.
_DEEPEST_RECURSION = 16


def size_of(function: Function) -> int:
    return sum(len(block.instructions) for block in function.blocks)


class Trials:
    """Answers stay true while bodies are edited, as no edit changes what a body means."""

    def __init__(self) -> None:
        self._outcomes: dict[Question, Outcome] = {}
        self._trials, self._depths = Counter[Function](), Counter[Function]()
        self._obstacles: dict[Function, str | None] = {}

    def obstacle(self, function: Function) -> str | None:
        if function not in self._obstacles:
            self._obstacles[function] = why_not_cloneable(function)
        return self._obstacles[function]

    def sweep(self, function: Function) -> Sweep:
        """What is constant in a body as it now stands."""
        question, outcome = Question(function, ()), Outcome()
        sweep = Sweep(question, outcome)
        self._outcomes[question] = outcome
        self._drive(question, sweep.run())
        return sweep

    def outcome(self, question: Question) -> Outcome | None:
        """None if the function has been tried too often."""
        if question not in self._outcomes and (steps := self._start(question)) is not None:
            self._drive(question, steps)
        return self._outcomes.get(question)

    def _start(self, question: Question) -> Generator[Question, Outcome, None] | None:
        function = question.function
        if self.obstacle(function) or self._depths[function] >= _DEEPEST_RECURSION:
            return None
        spare = self._trials[function] - _LEAST_TRIALS
        if spare > 0 and spare * function.cached(size_of) > _SPARE_STEPS:
            return None
        self._trials[function] += 1
        # A recursive question gets the gains found so far, and no result.
        outcome = self._outcomes[question] = Outcome()
        return Sweep(question, outcome).run()

    def _drive(self, root: Question, steps: Generator[Question, Outcome, None]) -> None:
        """Run a sweep and those that it asks for, on a stack of our own: calls nest deeply."""
        stack = [(root, steps)]
        self._depths[root.function] += 1
        answer: Outcome | None = None
        while stack:
            question, steps = stack[-1]
            try:
                asked = next(steps) if answer is None else steps.send(answer)
            except StopIteration:
                stack.pop()
                self._depths[question.function] -= 1
                answer = self._outcomes[question]
                if not is_exact(question.function):
                    answer.result = {}
                continue
            if asked not in self._outcomes and (inner := self._start(asked)) is not None:
                stack.append((asked, inner))
                self._depths[asked.function] += 1
                answer = None
            else:
                answer = self._outcomes.get(asked) or Outcome()
