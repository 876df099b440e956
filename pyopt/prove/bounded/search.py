"""Bounded model checking: runs both functions whole, with their loops unrolled to a bound.

Each attempt asks two questions. The first is whether any input could break refinement, counting
every doubt against the target; if not, and no path was cut short, that is a proof. The second is
whether some input surely breaks it, counting every doubt in the target's favour.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import z3

from pyopt.ir import Module
from pyopt.prove.bounded.comparison import Comparison
from pyopt.prove.bounded.counterexample import Counterexample
from pyopt.prove.bounded.environment import Environment, Undefs
from pyopt.prove.bounded.execution import BOUND_REACHED, Execution
from pyopt.prove.bounded.sampling import Sampler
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
from pyopt.prove.terms import YES, Term, all_of, any_of, both, either, negate
from pyopt.prove.verdict import Deadline, NotModelled, OutOfTime, Verdict

# How many backward jumps are followed: with any inputs, and with plain ones at first and later.
_BOUNDS, _SHALLOW_BOUNDS, _DEEP_BOUNDS = (2, 8, 32), (1, 2), (4, 9, 18, 36)
_SAMPLED_BOUND = 40
# A counterexample is told with numbers below one of these, if it can be.
_SMALL_NUMBERS = (8, 256)
_PARTLY_UNDEF = "the answer depends on whether an input is undef in only some bits"
_COPIED_POISON = "the answer depends on whether memory that is copied or compared holds poison"
_PROVED = Verdict("proved")
_AT_BOUND = Verdict("unknown", BOUND_REACHED)


class BoundedCheck:
    """With `is_alone`, nothing that other functions do may count towards the target's right."""

    def __init__(self, module: Module, source: Snapshot, target: Snapshot, is_alone: bool) -> None:
        self._module, self._bodies, self._is_alone = module, (source, target), is_alone
        self.has_loops = source.has_loops or target.has_loops
        # What is known so far, in case time runs out.
        self.progress = ""
        # The greatest bound within which plain inputs show no difference.
        self._cleared = self._samples = 0

    @property
    def is_clear(self) -> bool:
        """Whether a search with plain inputs has come to its end without a counterexample."""
        return self._cleared > 0

    def run_samples(self, deadline: Deadline, count: int) -> Verdict | None:
        """Run both functions on concrete inputs. That follows one path, so it can go far."""
        with contextlib.suppress(OutOfTime, NotModelled):
            for _ in range(count):
                self._samples += 1
                sampler = Sampler(self._samples, self._bodies)
                attempt = self._attempt(_SAMPLED_BOUND, Undefs.PLAIN, deadline, sampler)
                if found := attempt.refute(deadline):
                    return found
        return None

    def search_plainly(self, deadline: Deadline, *, is_deep: bool) -> Verdict | None:
        """Look for a counterexample whose inputs are all well defined, in separate objects.

        Most faults have one, and its formula is far smaller than that for all inputs.
        """
        bounds = (*_SHALLOW_BOUNDS, *_DEEP_BOUNDS) if is_deep else _SHALLOW_BOUNDS
        with contextlib.suppress(OutOfTime, NotModelled):
            for bound in (each for each in bounds if each > self._cleared):
                attempt = self._attempt(bound, Undefs.PLAIN, deadline)
                if found := attempt.refute(deadline):
                    return found
                self._cleared = bound if attempt.is_cut_short else _DEEP_BOUNDS[-1]
                if not attempt.is_cut_short:
                    break
        return None

    def run(self, deadline: Deadline) -> Verdict:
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

    def _attempt(
        self, bound: int, undefs: Undefs, deadline: Deadline, sampler: Sampler | None = None
    ) -> _Attempt:
        world = World(self._module, deadline, is_plain=undefs is Undefs.PLAIN)
        environment = Environment(undefs, sampler)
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
    """Both functions, run to one bound with one kind of inputs."""

    def __init__(
        self, environment: Environment, source: Execution, target: Execution, window: int
    ) -> None:
        self.environment, self._source, self._target = environment, source, target
        old, new = source.machine, target.machine
        self._comparison = Comparison(source, target, window)
        self._refinement = Refinement(old.choices, new.choices, self._comparison.look)
        self._facts, self._is_excused = (
            all_of([*old.world.objects.facts, *environment.facts]),
            any_of(old.undefined),
        )
        unfinished = [*old.unfinished, *new.unfinished]
        self._against_proof = [*unfinished, *new.risks]
        self._against_refutation = [
            *unfinished,
            *self._comparison.confusions,
            *old.risks,
            *old.approximations,
            *new.approximations,
            Doubt(any_of(environment.partly_undef), _PARTLY_UNDEF),
        ]
        if source.accesses.has_read_bytes:
            # LLVM turns small copies and comparisons into integer accesses, which spread poison.
            self._against_refutation.append(Doubt(any_of(environment.poison_bytes), _COPIED_POISON))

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
        search = self._refinement.search(self._certain())
        reason = self._reason(Counterexample(model, search.instantiations[0], self._source))
        return self.refute(deadline, model) or Verdict("unknown", reason)

    @property
    def is_cut_short(self) -> bool:
        """Whether some path has more backward jumps than were followed."""
        return any(reason == BOUND_REACHED for _, reason in self._against_proof)

    def refute(self, deadline: Deadline, candidate: Model | None = None) -> Verdict | None:
        formula = self._certain()
        search, model = self._refinement.search(formula), candidate
        if model is None or not search.accepts(model, deadline):
            model = search.run(deadline)
        if model is None:
            return None
        return Verdict(
            "refuted", self._describe(search, self._plainer(model, formula, search, deadline))
        )

    def _certain(self) -> Term:
        """When the two differ in a way that a real caller could see, with no doubt about it."""
        old, new = self._source.machine, self._target.machine
        return both(
            self._facts,
            negate(self._is_excused),
            leeway_for_refutation(old, new),
            all_of(old.world.objects.realism),
            negate(_any(self._against_refutation)),
            either(*new.undefined, *self._comparison.certain),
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
        """A counterexample that is easier to read, as far as one is quick to find."""
        if self.environment.is_concrete:
            return model
        deadline = deadline.share(0.5)
        for wish in self._wishes():
            plainer = model
            if not Counterexample(model, search.instantiations[0], self._source).holds(wish):
                try:
                    plainer = self._refinement.search(both(formula, wish)).run(deadline.share(0.4))
                except OutOfTime:
                    continue
            if plainer is not None:
                model, formula = plainer, both(formula, wish)
        return model

    def _wishes(self) -> Iterator[Term]:
        """No undef or poison, pointers near the starts of objects, and small numbers."""
        environment = self.environment
        yield negate(any_of(environment.oddities))
        yield all_of(offset == 0 for offset in environment.offsets)
        yield all_of(_is_below(offset, _SMALL_NUMBERS[-1]) for offset in environment.offsets)
        loaded = [step.values[0] for step in self._source.trace.inputs]
        numbers = [lanes[0].bits for lanes, type in loaded if type.is_integer]
        for group in (environment.numbers, numbers):
            for limit in _SMALL_NUMBERS:
                yield all_of(_is_below(each, limit) for each in group)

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
        told = f"inputs: {inputs}; source: {old}; target: {new}"
        cause = example.cause(self._target, [lane for look in looks for lane in look.target])
        return f"{told}; {cause}" if cause else told


def _is_below(bits: Term, limit: int) -> Term:
    """Whether a number is less than the limit away from zero."""
    if limit >> bits.size() - 1:
        return YES
    return z3.ULT(bits + (limit - 1), 2 * limit - 1)


def _any(doubts: list[Doubt]) -> Term:
    return any_of(doubt.condition for doubt in doubts)
