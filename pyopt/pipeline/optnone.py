"""Notices a run that did nothing because every function is `optnone`, as after `clang -O0`."""

from __future__ import annotations

from pyopt.diagnostics import Diagnostic
from pyopt.ir import Function, Module
from pyopt.pipeline.steps import OwnStep


def is_optnone(function: Function) -> bool:
    return "optnone" in function.attributes


class OptnoneWatch:
    """The runner tells this of each stage that it has run."""

    def __init__(self, unit: Module | Function) -> None:
        functions = unit.functions if isinstance(unit, Module) else []
        defined = [function for function in functions if not function.is_declaration]
        # Empty once it is clear that there will be nothing to say.
        self._functions = defined if all(map(is_optnone, defined)) else []
        self._place = self._functions[0].location if self._functions else None
        self._edits = self._count_edits()
        self._has_skipped = False

    @property
    def is_watching(self) -> bool:
        return bool(self._functions)

    def after_own_stage(self, stage: list[OwnStep]) -> None:
        if not self._functions:
            return
        earlier, self._edits = self._edits, self._count_edits()
        if any(step.definition.is_optimization for step in stage):
            self._has_skipped = True
            # A module pass is trusted to skip these functions itself, and it may choose not to.
            if not stage[0].is_local and self._edits != earlier:
                self._functions = []

    def after_llvm_stage(self, has_skipped: bool) -> None:
        self._edits = self._count_edits()
        self._has_skipped |= has_skipped

    def warning(self, module: Module) -> Diagnostic | None:
        if not self._functions or not self._has_skipped:
            return None
        if not all(is_optnone(each) or each.is_declaration for each in module.functions):
            return None
        message = "every function is 'optnone', so the optimizations skipped them all"
        advice = Diagnostic("note", "at -O0, give clang '-Xclang -disable-O0-optnone'")
        return Diagnostic("warning", message, self._place, (advice,))

    def _count_edits(self) -> int:
        return sum(function.revision for function in self._functions)
