"""The way into the prover: which methods are tried on a pair of functions, and for how long.

The simulation comes first, since it proves most changes in milliseconds. If it fails, a short
bounded search looks for an ordinary counterexample. Then the simulation guesses harder, and last
the bounded search goes as deep as the time allows.
"""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator

from pyopt.ir import Function, Module
from pyopt.prove.bounded.search import BoundedCheck
from pyopt.prove.expansion import Definitions, can_expand, expand_calls, is_exact_callee
from pyopt.prove.inferred import without_obeyed
from pyopt.prove.interface import obstacle_to_proof
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.simulation.induction import Simulation
from pyopt.prove.simulation.signs import has_new_flags
from pyopt.prove.snapshot import Node, Snapshot
from pyopt.prove.verdict import Deadline, NotModelled, OutOfTime, Verdict, out_of_time

_PROVED = Verdict("proved")
_FIRST_SAMPLES, _LATER_SAMPLES = 4, 16
_CONTROL = ("phi", "br", "switch", "ret", "unreachable")


def check_refinement(
    module: Module,
    source: Snapshot,
    target: Snapshot,
    timeout: float = 10.0,
    *,
    is_alone: bool = True,
    definitions: tuple[Definitions, Definitions] | None = None,
    only_refutes: bool = False,
) -> Verdict:
    """Whether `target` may replace `source`. Both use the module's globals as they are now.

    Without `is_alone`, the change may rest on knowledge of the whole module, so a counterexample
    that the rest of the module might rule out does not count. `definitions` gives the bodies that
    the callees of each side have, by default those in the module. `only_refutes` skips the
    simulation, which takes a call to mean the same on both sides.
    """
    if source.type is not target.type:
        return Verdict("unknown", "the two functions have different types")
    if definitions is None:
        current = functools.cache(_current_definition)
        definitions = current, current
    try:
        check = _Check(module, source, target, definitions, is_alone)
        return check.run(timeout, only_refutes=only_refutes)
    except NotModelled as error:
        return Verdict("unknown", str(error))
    except (RecursionError, MemoryError):
        return Verdict("unknown", "the functions are too large to encode")


def is_plainly_refined(module: Module, source: Snapshot, target: Snapshot, timeout: float) -> bool:
    """Whether the simulation finds a proof without asking the solver anything."""
    if source.type is not target.type or obstacle_to_proof(source, target):
        return False
    simulation = Simulation(module, source, without_obeyed(target, source), uses_solver=False)
    with contextlib.suppress(OutOfTime, RecursionError):
        return not simulation.attempt(Deadline(timeout), is_thorough=False)
    return False


class _Check:
    """One pair of functions."""

    def __init__(
        self,
        module: Module,
        source: Snapshot,
        target: Snapshot,
        definitions: tuple[Definitions, Definitions],
        is_alone: bool,
    ) -> None:
        self._module, self._definitions, self._is_alone = module, definitions, is_alone
        self._obstacle = obstacle_to_proof(source, target)
        self._source, self._target = source, without_obeyed(target, source)
        self._has_loops = source.has_loops or target.has_loops
        # Why the simulation has failed.
        self._reason = ""

    def run(self, timeout: float, *, only_refutes: bool) -> Verdict:
        deadline = Deadline(timeout)
        simulations = [] if self._obstacle or only_refutes else list(self._simulations())
        # The bounded search decides all there is to know about arithmetic without loops.
        is_arithmetic = not self._has_loops and all(map(_is_arithmetic, self._source.nodes))
        # A new flag in a loop, such as `nneg`, rests on a fact that only a thorough attempt finds.
        is_thorough = self._has_loops and has_new_flags(self._source, self._target)
        if self._proves(simulations, deadline.share(0.15 if is_arithmetic else 0.35), is_thorough):
            return _PROVED
        bounded = self._bounded()
        if not is_arithmetic:
            found = bounded.run_samples(deadline.share(0.25), _FIRST_SAMPLES)
            if found := found or bounded.search_plainly(deadline.share(0.3), is_deep=False):
                return found
            if self._proves(simulations, deadline.share(0.6 if bounded.is_clear else 0.3), True):
                return _PROVED
        if bounded.has_loops:
            # Little hope is left, so the rest is kept short.
            deadline = deadline.share(0.5)
            found = bounded.run_samples(deadline.share(0.4), _LATER_SAMPLES)
            if found := found or bounded.search_plainly(deadline.share(0.5), is_deep=True):
                return found
        try:
            verdict = bounded.run(deadline)
        except OutOfTime:
            reason = self._reason if self._has_loops else ""
            parts = [reason or out_of_time(timeout), bounded.progress]
            verdict = Verdict("unknown", "; ".join(filter(None, parts)))
        else:
            if verdict.status == "unknown" and self._reason and self._has_loops:
                verdict = Verdict("unknown", f"{self._reason}; {verdict.detail}")
        if self._obstacle and verdict.status != "refuted":
            return Verdict("unknown", self._obstacle)
        return verdict

    def _proves(self, simulations: list[Simulation], deadline: Deadline, is_thorough: bool) -> bool:
        with contextlib.suppress(OutOfTime):
            for simulation in simulations:
                self._reason = simulation.attempt(deadline, is_thorough=is_thorough)
                if not self._reason:
                    return True
        return False

    def _simulations(self) -> Iterator[Simulation]:
        """If the target has lost calls, it may have inlined them, so the source does that too."""
        source, target = self._source, self._target
        lost = _callees(source) - _callees(target)
        kept = {node.origin for node in target.nodes if node.is_call}
        remaining = _callees(target)
        callees: list[Snapshot] = []

        def body_for(call: Node) -> Snapshot | None:
            function = call.callee
            if function is None or (call.origin in kept and not call.is_inlined):
                return None
            is_lost = function not in remaining or (function in lost and not call.is_inlined)
            callee = self._definitions[0](function) if is_lost else None
            if callee is None or not can_expand(call, callee, source):
                return None
            callees.append(callee)
            return callee

        expanded = expand_calls(source, body_for) if lost else source
        if any(e.has_loops and "mustprogress" not in e.details.attributes for e in callees):
            # The caller's `mustprogress` does not extend to the loops of its callees.
            weaker = source.details.attributes.without("mustprogress")
            expanded = expanded.replacing(details=source.details._replace(attributes=weaker))
        yield Simulation(self._module, source, target)
        if expanded is not source:
            yield Simulation(self._module, expanded, target)

    def _bounded(self) -> BoundedCheck:
        source = _with_exact_callees(self._source, self._definitions[0])
        target = _with_exact_callees(self._target, self._definitions[1])
        return BoundedCheck(self._module, without_obeyed(source, target), target, self._is_alone)


def _current_definition(function: Function) -> Snapshot | None:
    return None if function.is_declaration else Snapshot(function)


def _is_arithmetic(node: Node) -> bool:
    return is_computation(node) or node.opcode in _CONTROL


def _callees(body: Snapshot) -> Counter[Function]:
    return Counter(node.callee for node in body.nodes if node.is_call and node.callee is not None)


def _with_exact_callees(body: Snapshot, definitions: Definitions) -> Snapshot:
    def body_for(call: Node) -> Snapshot | None:
        callee = definitions(call.callee) if call.callee is not None else None
        if callee is None or call.callee in _callees(callee) or not can_expand(call, callee, body):
            return None
        return callee if is_exact_callee(call, callee) else None

    return expand_calls(body, body_for)
