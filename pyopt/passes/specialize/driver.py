"""Visits callers before callees, and every clone, until no call is left to specialize."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Sequence

from pyopt.analysis.direct_calls import CallGraph, direct_calls
from pyopt.analysis.frames import FrameBudget
from pyopt.ir import Constant, Function, Instruction, Module, Value
from pyopt.pass_api import report
from pyopt.passes.dce import dce
from pyopt.passes.instsimplify import instsimplify
from pyopt.passes.mem2reg import promote
from pyopt.passes.sccp import sccp
from pyopt.passes.simplifycfg import simplifycfg
from pyopt.passes.specialize.arrays import fix_arrays
from pyopt.passes.specialize.clones import Clones, redirect
from pyopt.passes.specialize.constants import is_complete
from pyopt.passes.specialize.contexts import Context
from pyopt.passes.specialize.legality import why_not_redirectable
from pyopt.passes.specialize.propagation import Propagation
from pyopt.passes.specialize.remarks import Remarks
from pyopt.passes.specialize.selection import Selection, Selector
from pyopt.passes.specialize.summaries import Summaries, size_of
from pyopt.passes.specialize.tables import Tables
from pyopt.transforms.local import erase_if_dead
from pyopt.transforms.versioning import version_call, why_not_versionable

# A caller is looked at again when a clone returns a constant or a call has been versioned, but not
# without end.
_MOST_VISITS = 16
# A comparison, a branch, a call and a jump.
_INSTRUCTIONS_PER_VERSION = 4


class Specializer:
    """One run of the pass."""

    def __init__(self, module: Module, clones: Clones, always: bool, max_targets: int) -> None:
        self._module, self._clones, self._max_targets = module, clones, max_targets
        graph = CallGraph(module)
        self._tables, self._frames = Tables(module, graph), FrameBudget(module)
        size = sum(map(size_of, module.functions))
        self._summaries = Summaries(self._tables, size, clones.original_of)
        self._selector = Selector(graph, clones, self._frames, always)
        self._remarks = Remarks(self._summaries, clones)
        self._pending = deque(reversed(graph.bottom_up))
        self._queued = set(self._pending)
        self._visits = Counter[Function]()
        # For each caller, the calls that wait until no major gain is left to have.
        self._minor: deque[tuple[Function, list[tuple[Instruction, Context]]]] = deque()
        # Calls that are about to branch, each on an operand that is one of some constants.
        self._to_version: list[tuple[Instruction, int, Sequence[Constant]]] = []
        self._unfolded: set[Function] = set()
        # The originals and clones that may lose their last call.
        self._replaceable: dict[Function, None] = {}

    def run(self) -> None:
        self._visit_pending()
        while self._minor:
            caller, calls = self._minor.popleft()
            if self._is_dead(caller):
                continue
            for call, context in calls:
                if _still_calls(call, context):
                    self._consider(call, context, may_wait=False)
                    self._version_calls()
                    self._visit_pending()
        self._erase_dead()
        self._remarks.report_missed(self._module)

    def _visit_pending(self) -> None:
        while self._pending:
            function = self._pending.popleft()
            self._queued.remove(function)
            if not self._is_dead(function) and "optnone" not in function.attributes:
                self._visit(function)

    def _enqueue(self, function: Function) -> None:
        if function not in self._queued and self._visits[function] < _MOST_VISITS:
            self._queued.add(function)
            # A clone goes first, so that what it calls is settled before the callees' own turn.
            self._pending.appendleft(function)

    def _analyse(self, function: Function) -> Propagation:
        return self._summaries.analyse(self._clones.assumptions(function))

    def _visit(self, function: Function) -> None:
        """Fold a new clone, use what is known in the body, and consider each of its calls."""
        self._visits[function] += 1
        is_new_clone = function in self._unfolded
        if is_new_clone:
            self._unfolded.remove(function)
            self._fold(function)
        found = self._analyse(function)
        if is_new_clone and any(known.constant for known in found.summary.result.values()):
            for call in function.instruction_users:
                if call.is_used:
                    self._enqueue(call.function)
        self._resolve_calls(found)
        self._resolve_arrays(found)
        waiting = []
        for call, context in found.calls.contexts.items():
            is_candidate = context.bindings and _still_calls(call, context)
            if is_candidate and not self._consider(call, context, may_wait=True):
                waiting.append((call, context))
        self._version_calls()
        if waiting:
            self._minor.append((function, waiting))

    def _fold(self, clone: Function) -> None:
        values = self._analyse(clone).values
        for value in values.table:
            constant = values.whole(value).constant
            if constant is not None and is_complete(constant):
                value.replace_all_uses_with(constant)
        promote(clone, [slot for slot in clone.find("alloca") if not slot.operands], warn=False)
        for clean_up in (sccp, instsimplify, simplifycfg, dce):
            clean_up(clone)
        fix_arrays(clone, clone.find("alloca"), self._frames)

    # What needs no further clone

    def _resolve_calls(self, found: Propagation) -> None:
        """Make each indirect call direct whose targets are known."""
        for call, targets in found.calls.targets.items():
            is_signed = any(tag == "ptrauth" for tag, _ in call.details.bundles)
            if not targets or is_signed or call.parent is None:
                continue
            if len(targets) == 1:
                pointer, call.callee = call.callee, targets[0]
                erase_if_dead([pointer])
            elif (reason := self._why_not_branch(call, targets, calls_them=True)) is not None:
                self._remarks.stays_indirect(call, reason)
                continue
            else:
                self._plan_versions(call, -1, targets)
            report.count("calls made direct")
            self._remarks.made_direct(call, targets)

    def _resolve_arrays(self, found: Propagation) -> None:
        function = found.context.function
        if self._selector.why_no_frame_room(function, found.summary) is not None:
            return
        arrays = []
        for alloca in function.find("alloca"):
            count = alloca.operand(0) if alloca.parent and alloca.operands else None
            if count is None or isinstance(count, Constant):
                continue
            constant = found.values.whole(count).constant
            if constant is not None and is_complete(constant):
                alloca.set_operand(0, constant)
                erase_if_dead([count])
                arrays.append(alloca)
        fix_arrays(function, [each for each in arrays if each.parent], self._frames)

    def _why_not_branch(
        self, call: Instruction, constants: Sequence[Constant], calls_them: bool
    ) -> str | None:
        if len(constants) > self._max_targets:
            return f"it has {len(constants)} targets, and max-targets={self._max_targets}"
        if calls_them and not all(_has_convention_of(call, each) for each in constants):
            return "one of its targets has another calling convention"
        if not all(map(self._tables.has_one_address, constants)):
            return "another library may have its own copy of one of its targets"
        growth = _INSTRUCTIONS_PER_VERSION * len(constants)
        return why_not_versionable(call) or self._clones.why_no_growth(growth)

    def _plan_versions(self, call: Instruction, index: int, constants: Sequence[Constant]) -> None:
        self._clones.grow(_INSTRUCTIONS_PER_VERSION * len(constants))
        self._to_version.append((call, index, constants))

    def _version_calls(self) -> None:
        """Going backwards, each split of a block moves only the code up to the previous one."""
        while self._to_version:
            call, index, constants = self._to_version.pop()
            if call.parent is not None:
                version_call(call, index, constants)
                report.count("calls versioned")
                self._enqueue(call.function)

    # Cloning

    def _consider(self, call: Instruction, context: Context, may_wait: bool) -> bool:
        """Specialize a call if that is worth it. False if it waits, as its gains are minor."""
        callee = context.function
        obstacle = self._summaries.obstacle(callee) or why_not_redirectable(call, callee)
        summary = None if obstacle else self._summaries.summary(context)
        selection = None if summary is None else self._selector.select(context, summary)
        if selection is not None:
            if may_wait and not selection.is_major:
                return False
            if not self._branch_on_argument(call, selection.context):
                self._specialize(call, selection)
        elif any(each.constant is not None for each in context.bindings):
            if summary is None:
                self._remarks.passed_over(
                    call, obstacle or "it has been tried with too many constants"
                )
            elif (reason := self._selector.why_no_frame_room(callee, summary)) is not None:
                self._remarks.passed_over(call, reason)
            elif callee not in self._clones:
                self._remarks.gains_nothing(call)
        return True

    def _branch_on_argument(self, call: Instruction, context: Context) -> bool:
        """Make one call for each table that an argument may be, so that each gets its own clone.

        Otherwise one clone assumes the set, and branches at each of its indirect calls.
        """
        choices = [each for each in context.bindings if len(each.known.constants) > 1]
        if len(choices) != 1 or choices[0].path or self._visits[call.function] >= _MOST_VISITS:
            return False
        constants = choices[0].known.constants
        if not all(map(self._tables.is_inside, constants)) or self._clones.find(context):
            return False
        if self._clones.why_no_room(context.function, len(constants)):
            return False
        if self._why_not_branch(call, constants, calls_them=False):
            return False
        self._remarks.versioned(call, choices[0])
        self._plan_versions(call, choices[0].parameter, constants)
        return True

    def _specialize(self, call: Instruction, selection: Selection) -> None:
        callee = selection.context.function
        clone = self._clones.find(selection.context)
        if clone is callee:
            return
        if clone is not None:
            self._remarks.reused(call, clone)
        elif (reason := self._clones.why_no_room(callee)) is not None:
            self._remarks.passed_over(call, reason)
            return
        else:
            clone = self._clones.make(selection.context)
            self._frames.inherit(clone, callee)
            self._selector.note_clone(clone, selection)
            self._unfolded.add(clone)
            self._replaceable.update({callee: None, clone: None})
            report.count("functions cloned")
            self._remarks.cloned(call, clone, selection)
        redirect(call, clone, selection.context.bindings)
        report.count("calls redirected")
        if clone in self._unfolded:
            self._enqueue(clone)

    # Erasing what has been replaced

    def _is_dead(self, function: Function) -> bool:
        if function not in self._replaceable or not function.has_local_linkage or function.comdat:
            return False
        return all(_is_in(user, function) for user in function.users)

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


def _still_calls(call: Instruction, context: Context) -> bool:
    return call.parent is not None and call.callee is context.function


def _is_in(user: Value, function: Function) -> bool:
    return isinstance(user, Instruction) and user.function is function


def _has_convention_of(call: Instruction, target: Constant) -> bool:
    return not isinstance(target, Function) or target.calling_convention == call.calling_convention
