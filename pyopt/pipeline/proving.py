"""Checks, after each pass, that every function it changed refines what it was before."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import Constant, Function, GlobalValue, Module
from pyopt.pipeline.observer import Observer, Unit
from pyopt.pipeline.steps import Step
from pyopt.prove.snapshot import Snapshot, mentioned_globals
from pyopt.prove.verdict import Verdict
from pyopt.verify import verify_module

_ACROSS = "changes across functions are not modelled"


class Result(NamedTuple):
    verdict: Verdict
    # None if the verdict is on a change outside the bodies of functions.
    function: Function | None
    pass_name: str


class _Known(NamedTuple):
    """A global as it was after the last pass that changed it."""

    # All that its users can depend on.
    interface: Hashable
    revision: int
    body: Snapshot | None


class Prover(Observer):
    """Keeps one copy of each function, and renews it whenever a pass has changed the function.

    `announce` hears of each check before it starts, and `report` of its result.
    """

    reads_ir = True

    def __init__(
        self,
        timeout: float,
        report: Callable[[Result], None],
        announce: Callable[[Function], None] = lambda function: None,
    ) -> None:
        self._timeout, self._report, self._announce = timeout, report, announce
        self._module = Module()
        self._known: dict[GlobalValue, _Known] = {}
        self._revision = 0
        self._target: tuple[str | None, str | None] = None, None

    def start(self, module: Module) -> None:
        verify_module(module)
        self._module, self._revision = module, module.revision
        self._target = module.data_layout, module.triple
        self._known = {value: _record(value) for value in module.globals}

    def reloaded(self, module: Module, reason: str) -> None:
        self.start(module)

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        if not changed:
            return
        module = self._module
        edits, self._revision = module.revision - self._revision, module.revision

        # Each edit raises the module's revision, and at most one function's.
        if isinstance(unit, Function) and self._edits_to(unit) == edits:
            values: list[GlobalValue] = [unit]
        else:
            values = list(dict.fromkeys([*self._known, *module.globals]))
            _verify(module, step)
        altered = {value: None for value in values if self._is_altered(value)}
        edited = [v for v in values if isinstance(v, Function) and self._edits_to(v)]
        unexplained = edits - sum(map(self._edits_to, edited))
        is_alone = all(value is unit or value not in self._known for value in (*edited, *altered))
        target, self._target = self._target, (module.data_layout, module.triple)
        old = {value: self._known.get(value) for value in (*edited, *altered)}
        for value in old:
            self._known.pop(value, None)
            if not value.is_erased:
                self._known[value] = _record(value)
        for function in edited:
            before, now = old[function], self._known.get(function)
            if before and before.body and now and now.body:
                self._announce(function)
                verdict = Verdict("unknown", "the module's target or data layout changed too")
                if target == self._target:
                    verdict = self._check(function, before, now, altered, is_alone)
                self._report(Result(verdict, function, step.name))
                old.pop(function)
        others = [value for value in altered if value in old]
        if others or unexplained:
            what = f"'@{shorten(others[0].name)}'" if others else "metadata or a module's setting"
            more = f" and {len(others) - 1} more" * (len(others) > 1)
            reason = (
                f"{what}{more} changed, and {_ACROSS}"
                if others
                else f"{what} changed, which is not modelled"
            )
            self._report(Result(Verdict("unknown", reason), None, step.name))

    def _edits_to(self, function: Function) -> int:
        known = self._known.get(function)
        return function.revision - (known.revision if known else 0)

    def _is_altered(self, value: GlobalValue) -> bool:
        known = self._known.get(value)
        if known is None:
            return not value.is_declaration
        return value.is_erased or known.interface != _interface(value)

    def _check(
        self,
        function: Function,
        before: _Known,
        now: _Known,
        altered: dict[GlobalValue, None],
        is_alone: bool,
    ) -> Verdict:
        from pyopt.prove.check import check_refinement

        source, target = before.body, now.body
        assert source is not None and target is not None
        if _linking(source) != _linking(target):
            return Verdict("unknown", f"its name or linkage changed, and {_ACROSS}")
        if altered and (value := _first_reached([*source.globals(), *target.globals()], altered)):
            return Verdict("unknown", f"it uses '@{shorten(value.name)}', which changed too")
        verdict = check_refinement(self._module, source, target, self._timeout, is_alone=is_alone)
        knows_callers = not is_alone and function.has_local_linkage and function.is_used
        if verdict.status == "refuted" and (
            knows_callers or (function in altered and not is_alone)
        ):
            return Verdict("unknown", f"it is right only for some callers, and {_ACROSS}")
        return verdict


def _verify(module: Module, step: Step) -> None:
    try:
        verify_module(module)
    except PyoptError as error:
        _, message, location, notes = error.diagnostic
        raise PyoptError(
            f"pass '{step.name}' made invalid IR: {message}", location, notes
        ) from None


def _record(value: GlobalValue) -> _Known:
    if not isinstance(value, Function):
        return _Known(_interface(value), 0, None)
    return _Known(
        _interface(value), value.revision, None if value.is_declaration else Snapshot(value)
    )


def _interface(value: GlobalValue) -> Hashable:
    return value.name, value.details, value.operands, value.comdat, value.is_declaration


def _linking(body: Snapshot) -> Hashable:
    blank = type(body.details)()
    return body.name, body.details._replace(
        attributes=blank.attributes,
        return_attributes=blank.return_attributes,
        parameter_attributes=(),
        roles=(),
    )


def _first_reached(
    values: list[GlobalValue], wanted: dict[GlobalValue, None]
) -> GlobalValue | None:
    """One of `wanted` among the values, or among what their initializers lead to."""
    seen = set(values)
    for value in values:
        if value in wanted:
            return value
        if not isinstance(value, Function):
            inside = mentioned_globals(
                [each for each in value.operands if isinstance(each, Constant)]
            )
            values += [each for each in inside if each not in seen]
            seen.update(inside)
    return None
