"""Checks refinement on whole executions, with more unrolling until that settles it."""

from __future__ import annotations

import contextlib

import z3

from pyopt.ir import Module
from pyopt.prove.bounded.comparison import Comparison
from pyopt.prove.bounded.contract import check_headers
from pyopt.prove.bounded.counterexample import Counterexample
from pyopt.prove.bounded.environment import Environment, Undefs
from pyopt.prove.bounded.execution import BOUND_REACHED, Execution
from pyopt.prove.refinement import Refinement
from pyopt.prove.semantics.machine import (
    Doubt,
    Machine,
    World,
    leeway_for_proof,
    leeway_for_refutation,
)
from pyopt.prove.snapshot import Snapshot
from pyopt.prove.solver import Model, Search
from pyopt.prove.terms import Term, all_of, any_of, both, either, negate
from pyopt.prove.verdict import Deadline, NotModelled, OutOfTime, Verdict

_BOUNDS = (2, 8, 32)
_PARTLY_UNDEF = "the answer depends on whether an input is undef in only some bits"
_PROVED = Verdict("proved")
_AT_BOUND = Verdict("unknown", BOUND_REACHED)


class BoundedCheck:
    """With `is_alone`, nothing that other functions do may count towards the target's right."""

    def __init__(self, module: Module, source: Snapshot, target: Snapshot, is_alone: bool) -> None:
        self._module, self._bodies, self._is_alone = module, (source, target), is_alone
        # What is known so far, in case time runs out.
        self.progress = ""

    def run(self, deadline: Deadline) -> Verdict:
        check_headers(*self._bodies)
        for bound in _BOUNDS:
            # Most counterexamples need no undef input, and the formulas without are far simpler.
            attempt = self._attempt(bound, Undefs.NONE, deadline)
            verdict = attempt.run(deadline)
            if verdict == _PROVED:
                return self._with_undef(attempt, bound, deadline)
            is_open = verdict.status == "unknown" and attempt.environment.could_have_undef
            if verdict == _AT_BOUND:
                self.progress = f"there is no counterexample within {bound} loop iterations"
            if is_open and bound == _BOUNDS[0]:
                with contextlib.suppress(OutOfTime, NotModelled):
                    share = deadline.share(0.25)
                    other = self._attempt(bound, Undefs.WHOLE, share).run(share)
                    if other.status == "refuted":
                        return other
            if verdict != _AT_BOUND:
                return verdict
        return Verdict("unknown", self.progress)

    def _with_undef(self, proved: _Attempt, bound: int, deadline: Deadline) -> Verdict:
        """Extend a proof to the uses of undef that it left out."""
        if proved.environment.could_have_undef:
            self.progress = "it holds for inputs that are not undef"
            proved = self._attempt(bound, Undefs.WHOLE, deadline)
            if (verdict := proved.run(deadline)) != _PROVED:
                return verdict
            self.progress = "it holds unless a value is undef in only some bits"
        if proved.is_complete:
            return _PROVED
        return self._attempt(bound, Undefs.SOME_BITS, deadline).run(deadline)

    def _attempt(self, bound: int, undefs: Undefs, deadline: Deadline) -> _Attempt:
        world, environment = World(self._module, deadline), Environment(undefs)
        old, new = self._bodies
        source = Execution(Machine(world, old, "source"), environment, new)
        target = Execution(Machine(world, new, "target"), environment, old)
        source.run(bound)
        target.run(bound)
        if not self._is_alone:
            source.distrust_private_globals()
        # The bytes of a value that is partly undef may depend on each other.
        window = source.accesses.widest_varying if undefs is Undefs.SOME_BITS else 1
        return _Attempt(environment, source, target, window)


class _Attempt:
    def __init__(
        self, environment: Environment, source: Execution, target: Execution, window: int
    ) -> None:
        self.environment, self._source, self._target = environment, source, target
        old, new = source.machine, target.machine
        self._comparison = Comparison(source, target, window)
        self._refinement = Refinement(old.choices, new.choices, self._comparison.look)
        self._facts, self._is_excused = all_of(old.world.objects.facts), any_of(old.undefined)
        unfinished = [*source.unfinished, *target.unfinished]
        self._against_proof = [*unfinished, *new.risks]
        self._against_refutation = [
            *unfinished,
            *self._comparison.confusions,
            *old.risks,
            *old.approximations,
            *new.approximations,
            Doubt(any_of(environment.partly_undef), _PARTLY_UNDEF),
        ]

    @property
    def is_complete(self) -> bool:
        """Whether the proof that `run` found also covers values that are partly undef."""
        searches, is_wide = self._refinement.proof, self._source.accesses.widest_varying > 1
        # With several instantiations, each byte of a stored value may have needed a different one.
        return all(
            s.follows_inputs and not (is_wide and len(s.instantiations) > 1) for s in searches
        )

    def run(self, deadline: Deadline) -> Verdict:
        old, new = self._source.machine, self._target.machine
        is_undefined = any_of(new.undefined)
        failure = either(is_undefined, _any(self._against_proof))
        # Callees answer the target's calls. A source that has frozen other values, and made other
        # calls with them, would have got other answers, so these cannot make it undefined.
        counts = either(negate(self._is_excused), *self._comparison.strays)
        given = both(self._facts, counts, leeway_for_proof(old, new))
        model = self._violation(given, failure, deadline)
        if model is None:
            return _PROVED
        certain = both(
            self._facts,
            negate(self._is_excused),
            leeway_for_refutation(old, new),
            all_of(old.world.objects.realism),
            negate(_any(self._against_refutation)),
            either(is_undefined, *self._comparison.certain),
        )
        search = self._refinement.search(certain)
        reason = self._reason(Counterexample(model, search.instantiations[0], self._source))
        if not search.accepts(model, deadline):
            model = search.run(deadline)
        if model is None:
            return Verdict("unknown", reason)
        return Verdict(
            "refuted", self._describe(search, self._plainer(model, certain, search, deadline))
        )

    def _violation(self, given: Term, failure: Term, deadline: Deadline) -> Model | None:
        """Inherited risks are harmless if the target adds no access, or else if it runs none."""
        excess = any_of(self._comparison.excesses)
        model = self._refinement.violation(given, either(failure, excess), deadline)
        if model is None or not z3.is_true(model.eval(excess, model_completion=True)):
            return model
        risk = _any(self._target.machine.inherited_risks)
        return self._refinement.violation(given, either(failure, risk), deadline)

    def _reason(self, example: Counterexample) -> str:
        doubts = [*self._against_proof, *self._against_refutation, *self._comparison.doubts]
        doubts += self._target.machine.inherited_risks
        doubts.append(
            Doubt(self._is_excused, "the answer depends on what a callee makes of a freeze")
        )
        reasons = (reason for condition, reason in doubts if example.holds(condition))
        return next(
            reasons,
            "the answer depends on the version of LLVM, the target or the addresses of objects",
        )

    def _plainer(self, model: Model, formula: Term, search: Search, deadline: Deadline) -> Model:
        """A counterexample without undef, poison or odd pointers, if one is quick to find."""
        for is_odd in map(any_of, (self.environment.oddities, self.environment.offsets)):
            wish, plainer = both(formula, negate(is_odd)), model
            if Counterexample(model, search.instantiations[0], self._source).holds(is_odd):
                try:
                    plainer = self._refinement.search(wish).run(deadline.share(0.1))
                except OutOfTime:
                    break
            if plainer is not None:
                model, formula = plainer, wish
        return model

    def _describe(self, search: Search, model: Model) -> str:
        example = Counterexample(model, search.instantiations[0], self._source)
        count, looks = len(self._source.result), self._refinement.looks
        inputs = example.inputs(self.environment)
        old = example.outcome(self._source, [looks[0].source[:count]])
        new = example.outcome(self._target, [look.target[:count] for look in looks])
        if not example.holds(any_of(self._target.machine.undefined)):
            for differs, place, before, after in self._comparison.bytes:
                if example.holds(differs):
                    old += f" ({example.byte(place, before)})"
                    new += f" ({example.byte(place, after)})"
                    break
        return f"inputs: {inputs}; source: {old}; target: {new}"


def _any(doubts: list[Doubt]) -> Term:
    return any_of(doubt.condition for doubt in doubts)
