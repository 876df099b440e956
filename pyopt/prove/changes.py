"""What one pass has done to a module, and how far each function can be judged by itself.

A function is checked in the module as it was before the pass: a callee that has gained attributes
is taken not to have them yet. Its verdict then rests on no other verdict, so there is no circle.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import NamedTuple

from pyopt.diagnostics import shorten
from pyopt.ir import Constant, Function, GlobalValue, Instruction, Module
from pyopt.ir.details import GlobalDetails
from pyopt.prove.snapshot import Snapshot, mentioned_globals
from pyopt.prove.verdict import Deadline, Verdict

ACROSS_FUNCTIONS = "changes across functions are not modelled"
_MAX_CALLERS_TRIED = 4
_QUICK_SECONDS = 0.25


class Record(NamedTuple):
    """A global as it was after the last pass that changed it."""

    details: GlobalDetails
    # All that its users can depend on, with the details.
    interface: Hashable
    # That without the attributes of a function, and without `unnamed_addr`.
    identity: Hashable
    revision: int
    body: Snapshot | None

    @classmethod
    def of(cls, value: GlobalValue) -> Record:
        blank = GlobalDetails()
        plain = value.details._replace(unnamed_addr="")
        revision, body = 0, None
        if isinstance(value, Function):
            revision, body = value.revision, None if value.is_declaration else Snapshot(value)
            plain = plain._replace(
                attributes=blank.attributes,
                return_attributes=blank.return_attributes,
                parameter_attributes=(),
                roles=(),
            )
        identity = _linking(value), plain, () if isinstance(value, Function) else value.operands
        return cls(value.details, cls.interface_of(value), identity, revision, body)

    @staticmethod
    def interface_of(value: GlobalValue) -> Hashable:
        return _linking(value), value.details, value.operands


class ModuleChange:
    """`before` has the old records of the globals that changed, and `after` the records of all.

    `altered` are the globals whose interface changed. With `is_alone`, the pass has looked at one
    function at a time.
    """

    def __init__(
        self,
        module: Module,
        before: Mapping[GlobalValue, Record | None],
        after: Mapping[GlobalValue, Record],
        altered: Collection[GlobalValue],
        *,
        is_alone: bool,
    ) -> None:
        self._module, self._before, self._after = module, before, after
        self._altered, self._is_alone = set(altered), is_alone

    def has_bodies(self, function: Function) -> bool:
        return self._old_body(function) is not None and self._new_body(function) is not None

    def is_covered_by_verdict(self, value: GlobalValue) -> bool:
        """Whether the verdict on a function tells of all that has changed in its interface."""
        if not isinstance(value, Function) or not self.has_bodies(value):
            return False
        old = self._before[value]
        is_as_named = old is not None and old.details.unnamed_addr == value.details.unnamed_addr
        return is_as_named or not self._keeps_identity(value)

    def quick_verdict(self, function: Function, timeout: float) -> Verdict | None:
        """The verdict, if it needs no solver."""
        from pyopt.prove.check import is_plainly_refined

        if reason := self._obstacle(function):
            return Verdict("unknown", reason)
        with self._bodies(function) as (source, target):
            is_proved = is_plainly_refined(
                self._module, source, target, min(timeout, _QUICK_SECONDS)
            )
        return Verdict("proved") if is_proved else None

    def verdict(self, function: Function, timeout: float) -> Verdict:
        deadline = Deadline(timeout)
        verdict = self._check(function, timeout, only_refutes=False)
        if verdict.status != "refuted" or self._is_alone:
            return verdict
        if declaration := self._altered_declaration(function):
            return Verdict("unknown", _changed_too(declaration))
        if function.has_local_linkage and function.is_used:
            return self._confirmed_by_caller(function, verdict, deadline)
        return verdict

    def _check(self, function: Function, timeout: float, *, only_refutes: bool) -> Verdict:
        from pyopt.prove.check import check_refinement

        with self._bodies(function) as (source, target):
            return check_refinement(
                self._module,
                source,
                target,
                timeout,
                is_alone=self._is_alone,
                definitions=(self._old_callee, self._new_callee),
                only_refutes=only_refutes,
            )

    def _confirmed_by_caller(self, function: Function, own: Verdict, deadline: Deadline) -> Verdict:
        """A module pass may know an internal function's callers, so one must show the fault."""
        reached, tries = [function], 0
        for callee in reached:
            for caller in _callers(callee):
                if caller in reached or not self.has_bodies(caller):
                    continue
                reached.append(caller)
                is_judged = not (self._obstacle(caller) or self._altered_declaration(caller))
                if caller.has_local_linkage or not is_judged or tries == _MAX_CALLERS_TRIED:
                    continue
                tries += 1
                seen = self._check(caller, deadline.remaining / 2, only_refutes=True)
                if seen.status == "refuted":
                    return Verdict("refuted", f"in its caller @{caller.name}: {seen.detail}")
        return Verdict("unknown", f"it is right only for some callers, and {ACROSS_FUNCTIONS}")

    @contextlib.contextmanager
    def _bodies(self, function: Function) -> Iterator[tuple[Snapshot, Snapshot]]:
        """The two bodies, whose calls see the attributes that their callees had before the pass."""
        source, target = self._old_body(function), self._new_body(function)
        assert source is not None and target is not None
        calls = []
        for node in (*source.nodes, *target.nodes) if self._altered else ():
            callee = node.callee if node.is_call else None
            if callee is not None and callee in self._altered and (old := self._before[callee]):
                node.declaration = old.details
                calls.append(node)
        try:
            yield source, target
        finally:
            for node in calls:
                node.declaration = None

    def _old_body(self, function: Function) -> Snapshot | None:
        record = self._before[function] if function in self._before else self._after.get(function)
        return record.body if record else None

    def _new_body(self, function: Function) -> Snapshot | None:
        return self._after[function].body if function in self._after else None

    def _keeps_identity(self, value: GlobalValue) -> bool:
        old, new = self._before.get(value), self._after.get(value)
        return old is not None and new is not None and old.identity == new.identity

    def _obstacle(self, function: Function) -> str:
        """Why a function cannot be judged by itself, or else the empty string."""
        if function in self._altered and not self._keeps_identity(function):
            return f"its name or linkage changed, and {ACROSS_FUNCTIONS}"
        for value in self._reached(function, through_callees=False):
            if value in self._altered and not (self._keeps_identity(value) or self._is_gone(value)):
                return _changed_too(value)
        return ""

    def _old_callee(self, function: Function) -> Snapshot | None:
        """The body that a check may put in place of a call: one that uses nothing that changed."""
        used = self._reached(function, through_callees=False)[1:]
        if any(each in self._altered and not self._is_gone(each) for each in used):
            return None
        return self._old_body(function)

    def _new_callee(self, function: Function) -> Snapshot | None:
        return self._new_body(function) if self._old_callee(function) else None

    def _is_gone(self, value: GlobalValue) -> bool:
        """Whether this is a function with a body that was erased, as it is after inlining."""
        old = self._before.get(value)
        return value.is_erased and old is not None and old.body is not None

    def _altered_declaration(self, function: Function) -> GlobalValue | None:
        """A callee without a body that has gained attributes, which the pass may have relied on."""
        reached = (
            each for each in self._reached(function, through_callees=True) if each in self._altered
        )
        return next((each for each in reached if not each.is_erased and each.is_declaration), None)

    def _reached(self, function: Function, *, through_callees: bool) -> list[GlobalValue]:
        """The function, the globals that it mentions, and what their initializers lead to."""
        if not self._altered:
            return []
        values: list[GlobalValue] = [function]
        seen = set(values)
        for value in values:
            if isinstance(value, Function):
                if value is not function and not through_callees:
                    continue
                bodies = {self._old_body(value), self._new_body(value)} - {None}
                inside = [each for body in bodies if body for each in body.globals()]
            else:
                inside = mentioned_globals([e for e in value.operands if isinstance(e, Constant)])
            values += [each for each in dict.fromkeys(inside) if each not in seen]
            seen.update(inside)
        return values


def _linking(value: GlobalValue) -> Hashable:
    comdat = value.comdat
    return value.name, value.is_declaration, comdat and (comdat.name, comdat.selection)


def _changed_too(value: GlobalValue) -> str:
    return f"it uses '@{shorten(value.name)}', which changed too"


def _callers(function: Function) -> list[Function]:
    calls = (each for each in function.users if isinstance(each, Instruction))
    return list(dict.fromkeys(call.function for call in calls))
