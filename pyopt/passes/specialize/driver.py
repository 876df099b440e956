"""Visits callers before callees, and every clone, until no call is left to specialize."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Sequence

from pyopt.analysis.direct_calls import CallGraph, direct_calls
from pyopt.analysis.frames import FrameBudget
from pyopt.diagnostics import shorten
from pyopt.ir import Constant, Function, Instruction, Module
from pyopt.pass_api import report
from pyopt.passes.dce import dce
from pyopt.passes.instsimplify import instsimplify
from pyopt.passes.mem2reg import promote
from pyopt.passes.sccp import sccp
from pyopt.passes.simplifycfg import simplifycfg
from pyopt.passes.specialize.arrays import fix_arrays
from pyopt.passes.specialize.clones import Clones, redirect
from pyopt.passes.specialize.constants import Binding, is_complete
from pyopt.passes.specialize.legality import why_not_redirectable
from pyopt.passes.specialize.profitability import Trials
from pyopt.passes.specialize.propagation import ARRAY_SIZE, DIRECT_CALL, Outcome, Question, Sweep
from pyopt.passes.specialize.recursion import changed_by_recursion, changed_in_cycle, is_recursive
from pyopt.transforms.local import erase_if_dead

# These gains come first, so that deciding branches cannot use up the caps.
_MAJOR_GAINS = (DIRECT_CALL, ARRAY_SIZE)
# A caller is looked at again when a clone turns out to return a constant, but not without end.
_MOST_VISITS = 16


class Specializer:
    def __init__(self, module: Module, clones: Clones, always: bool) -> None:
        self._clones, self._always, self._trials = clones, always, Trials()
        self._frames = FrameBudget(module)
        graph = CallGraph(module)
        cycles = [component for component in graph.components if len(component) > 1]
        self._changed_in_cycles = {each for cycle in cycles for each in changed_in_cycle(cycle)}
        self._pending = deque(reversed(graph.bottom_up))
        self._queued = set(self._pending)
        self._visits = Counter[Function]()
        # Calls that wait until no major gain is left to have.
        self._minor: deque[tuple[Instruction, Question]] = deque()
        self._unfolded: set[Function] = set()
        # The originals and clones that may lose their last call.
        self._replaceable: dict[Function, None] = {}
        self._has_major_gain: set[Function] = set()
        self._passed_over: dict[Instruction, str] = {}

    def run(self) -> None:
        while self._pending or self._minor:
            if self._pending:
                function = self._pending.popleft()
                self._queued.remove(function)
                if not self._is_dead(function) and "optnone" not in function.attributes:
                    self._visit(function)
                continue
            call, question = self._minor.popleft()
            if (
                call.parent
                and call.callee is question.function
                and not self._is_dead(call.function)
            ):
                self._consider(call, question, is_last_chance=True)
        self._erase_dead()
        for call, message in self._passed_over.items():
            if call.parent is not None:
                report.remark(message, report.in_source(call), "missed", function=call.function)

    def _enqueue(self, function: Function) -> None:
        if function not in self._queued and self._visits[function] < _MOST_VISITS:
            self._queued.add(function)
            # A clone goes first, so that what it calls is settled before the callees' own turn.
            self._pending.appendleft(function)

    def _visit(self, function: Function) -> None:
        self._visits[function] += 1
        if function in self._unfolded:
            self._unfolded.remove(function)
            self._fold(function)
            sweep = self._trials.sweep(function)
            self._wake_callers(function)
        else:
            sweep = self._trials.sweep(function)
        self._resolve(function, sweep)
        for call, question in sweep.calls.items():
            if call.parent is not None and question.bindings and call.callee is question.function:
                self._consider(call, question, is_last_chance=False)

    def _fold(self, clone: Function) -> None:
        for value, (constant, _) in self._trials.sweep(clone).known.items():
            if is_complete(constant):
                value.replace_all_uses_with(constant)
        promote(clone, [slot for slot in clone.find("alloca") if not slot.operands], warn=False)
        for clean_up in (sccp, instsimplify, simplifycfg, dce):
            clean_up(clone)
        fix_arrays(clone, clone.find("alloca"), self._frames)

    def _wake_callers(self, clone: Function) -> None:
        outcome = self._trials.outcome(Question(clone, ()))
        if outcome is not None and outcome.result:
            for call in clone.instruction_users:
                if call.is_used:
                    self._enqueue(call.function)

    def _resolve(self, function: Function, sweep: Sweep) -> None:
        """Make the calls direct, and the arrays fixed, that need no further binding for it."""
        arrays = []
        opcodes = ["call", "invoke"]
        if self._why_no_frame_room(function, sweep.outcome) is None:
            opcodes.append("alloca")
        for user in function.find(*opcodes):
            old = user.operand(-1) if user.parent and user.operands else None
            if old is None or old not in sweep.known:
                continue
            constant = sweep.known[old].constant
            if not is_complete(constant) or any(t == "ptrauth" for t, _ in user.details.bundles):
                continue
            user.set_operand(-1, constant)
            erase_if_dead([old])
            if user.opcode == "alloca":
                arrays.append(user)
            elif isinstance(constant, Function):
                report.count("calls made direct")
                message = f"the call of '{constant.name}' is now direct"
                report.remark(message, report.in_source(user), function=function)
        fix_arrays(function, [each for each in arrays if each.parent], self._frames)

    def _consider(self, call: Instruction, question: Question, is_last_chance: bool) -> None:
        callee, bindings = question
        obstacle = self._trials.obstacle(callee) or why_not_redirectable(call, callee)
        outcome = None if obstacle else self._trials.outcome(question)
        if outcome is None:
            self._pass_over(call, obstacle or "it has been tried with too many constants")
            return
        gains = {"was asked for": -1} if self._always else dict(outcome.gains)
        if (reason := self._why_no_frame_room(callee, outcome)) is not None:
            # Any constant length would do harm: later passes make such an array part of the frame.
            gains = _without_bindings(gains, outcome.array_mask)
            if not _chosen(bindings, gains):
                self._pass_over(call, reason)
                return
        major = {kind: mask for kind, mask in gains.items() if kind in _MAJOR_GAINS}
        if not self._always and (major or callee in self._has_major_gain):
            # A counter that each level changes would keep recursion from reusing the clone.
            steady = self._steady_bindings(callee, bindings)
            gains = {kind: mask if kind in major else mask & steady for kind, mask in gains.items()}
        chosen = _chosen(bindings, gains)
        if not chosen:
            if callee not in self._clones:
                self._pass_over(
                    call, "its constant arguments decide no call, size, branch or index"
                )
        elif not major and not is_last_chance:
            self._minor.append((call, question))
        else:
            is_tight = self._clones.why_no_room(callee, share=0.5) is not None
            if major and is_tight and self._clones.find(callee, chosen) is None:
                chosen, gains = _chosen(bindings, major), major
            self._specialize(call, callee, chosen, [kind for kind in gains if gains[kind]])

    def _why_no_frame_room(self, function: Function, outcome: Outcome) -> str | None:
        if not outcome.array_bytes:
            return None
        return self._frames.why_no_room(function, outcome.array_bytes, is_variable=True)

    def _steady_bindings(self, function: Function, bindings: Sequence[Binding]) -> int:
        """The mask of the parameters that recursion hands on unchanged."""
        original, _, parameters = self._clones.lineage(function)
        return sum(
            1 << bit
            for bit, each in enumerate(bindings)
            if each.parameter not in function.cached(changed_by_recursion)
            and (original, parameters[each.parameter]) not in self._changed_in_cycles
        )

    def _specialize(
        self, call: Instruction, callee: Function, bindings: list[Binding], gains: list[str]
    ) -> None:
        clone = self._clones.find(callee, bindings)
        if clone is callee:
            return
        if clone is None:
            if (reason := self._clones.why_no_room(callee)) is not None:
                self._pass_over(call, reason)
                return
            clone = self._clones.make(callee, bindings)
            self._frames.inherit(clone, callee)
            self._unfolded.add(clone)
            self._replaceable.update({callee: None, clone: None})
            if callee in self._has_major_gain or any(kind in _MAJOR_GAINS for kind in gains):
                self._has_major_gain.add(clone)
            report.count("functions cloned")
            if report.wants_remarks():
                message = (
                    f"'{callee.name}' cloned as '{clone.name}' for {_spell(callee, bindings)},"
                    f" which {' and '.join(gains)}"
                )
                report.remark(message, report.in_source(call), function=call.function)
        elif report.wants_remarks():
            message = f"this call of '{callee.name}' reuses '{clone.name}'"
            report.remark(message, report.in_source(call), function=call.function)
        call = redirect(call, clone, bindings)
        report.count("calls redirected")
        if clone in self._unfolded:
            self._enqueue(clone)

    def _pass_over(self, call: Instruction, reason: str) -> None:
        """Reported at the end, since the call may yet be specialized, or erased."""
        if report.wants_remarks("missed"):
            self._passed_over[call] = f"'{call.callee.name}' not specialized: {reason}"

    def _is_dead(self, function: Function) -> bool:
        if function not in self._replaceable or not function.has_local_linkage or function.comdat:
            return False
        if not function.is_used:
            return True
        return function.cached(is_recursive) and all(
            isinstance(user, Instruction) and user.function is function for user in function.users
        )

    def _erase_dead(self) -> None:
        candidates = deque(self._replaceable)
        queued = set(candidates)
        while candidates:
            function = candidates.popleft()
            queued.remove(function)
            if not function.is_erased and self._is_dead(function):
                callees = dict.fromkeys(callee for _, callee in direct_calls(function))
                function.erase()
                candidates += [callee for callee in callees if callee not in queued]
                queued.update(callees)


def _without_bindings(gains: dict[str, int], mask: int) -> dict[str, int]:
    """What is left of the gains when the bindings in `mask` are not made."""
    return {kind: needed & ~mask for kind, needed in gains.items() if needed & ~mask}


def _chosen(bindings: Sequence[Binding], gains: dict[str, int]) -> list[Binding]:
    masks = gains.values()
    return [each for bit, each in enumerate(bindings) if any(m >> bit & 1 for m in masks)]


def _spell(function: Function, bindings: Sequence[Binding]) -> str:
    def spell(parameter: int, path: tuple[int, ...], constant: Constant) -> str:
        fields = "".join(f".{index}" for index in path)
        value = f"@{constant.name}" if constant.name else shorten(constant)
        return f"{function.arguments[parameter].label}{fields} = {value}"

    return ", ".join(spell(*binding) for binding in bindings)
