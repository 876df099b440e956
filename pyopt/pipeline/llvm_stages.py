"""Runs the stages of a pipeline that are LLVM's, and shows them to the observers.

A stage is one process. LLVM itself then tells of each run of a pass, and of its times and remarks.
An observer that reads the IR between passes needs more, so for it each pass gets a process of its
own. `default<O3>` and other compound steps are then taken apart. That is not quite the same, since
the inliner and the loop passes take turns with the passes around them. So such a step is also run
whole, and if that gives other code, this code is the result and the observers are shown it too.
"""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Sequence
from time import perf_counter

from pyopt.diagnostics import Diagnostic, PyoptError
from pyopt.ir import Module
from pyopt.llvm.nesting import LLVMStep
from pyopt.llvm.options import LLVMOptions
from pyopt.llvm.output import without_use_list_orders
from pyopt.llvm.toolchain import Request, Result, Toolchain
from pyopt.pipeline.observer import Observer, Remark, hooks_of
from pyopt.text.reread import is_same_code, reread

_OVERHEAD = "(starting LLVM, and passing it the module)"


class LLVMRunner:
    """Serves one run of a pipeline on one module."""

    def __init__(
        self,
        module: Module,
        options: LLVMOptions,
        observers: Sequence[Observer],
        verifier_flags: Sequence[str],
    ) -> None:
        self._module, self._observers = module, observers
        self._toolchain, self._flags = Toolchain(options), verifier_flags
        self._input_flags = options.input_flags
        self._warned: set[str] = set()
        # The observers that look at the IR between passes.
        self._readers = [each for each in observers if each.reads_ir]
        # The module's text as of a revision, and whether LLVM would read and print it unchanged.
        self._text, self._revision, self._is_normal = "", -1, False
        # Whether `run` is to find out if LLVM skips a function for being `optnone`, and if it has.
        self.looks_for_optnone = self.has_skipped_optnone = False

    def run(self, steps: Sequence[LLVMStep]) -> None:
        if self._readers:
            if not steps:
                self._normalize()
            for step in steps:
                self._show(step)
        elif self._run_limit() is not None and steps:
            # Apart, so that the runs have the same numbers whether or not the IR is being read.
            for step in steps:
                self._apply([step])
        else:
            self._apply(steps)

    def _is_read_only(self, steps: Sequence[LLVMStep]) -> bool:
        return not self._input_flags and all(step.is_read_only for step in steps)

    def _normalize(self) -> None:
        """LLVM respells some of what it reads. Do that first, so that no pass seems to have."""
        text = self._current_text()
        if not self._is_normal:
            self._reload(self._quietly([], text, self._take_flags()), "LLVM's reader")

    def _show(self, step: LLVMStep) -> None:
        """Run a step as single passes that the readers see, and end with what it gives whole."""
        # Bisection counts the runs of the whole step, so that it finds the fault of the real thing.
        if not step.is_compound or self._run_limit() is not None:
            self._show_single(step)
            return
        self._normalize()
        start, parts = self._text, self._toolchain.expand(step)
        if parts == [step]:
            self._show_single(step)
            return
        for part in parts:
            self._show_single(part)
        whole = self._quietly([step], start, self._flags)
        if is_same_code(*map(without_use_list_orders, (whole, self._text))):
            self._reload(whole, step.name)
        else:
            self._reload(start, f"going back to run {step.name} whole")
            self._tell_before(step)
            self._tell_after(step, self._load(whole, step.name))

    def _show_single(self, step: LLVMStep) -> None:
        if not self._is_read_only([step]):
            self._normalize()
        intrinsics = {each: each.revision for each in self._module.functions if each.intrinsic}
        self._tell_before(step)
        self._tell_after(step, self._apply([step]))
        # The old bodies are cyclic garbage, and the command has paused the collector.
        gc.collect()
        # LLVM's reader will undo what a pass has done to the attributes of an intrinsic.
        if any(each.revision != revision for each, revision in intrinsics.items()):
            self._is_normal = False

    def _tell_before(self, step: LLVMStep) -> None:
        for observer in self._readers:
            observer.before(step, self._module)

    def _tell_after(self, step: LLVMStep, changed: bool) -> None:
        for observer in reversed(self._readers):
            observer.after(step, self._module, changed)

    def _apply(self, steps: Sequence[LLVMStep]) -> bool:
        """Run steps in one process, and tell of it. Returns whether they changed the module."""
        start, text = perf_counter(), self._current_text()
        is_read_only = self._is_read_only(steps)
        result = self._toolchain.run(self._request(steps), self._module, text)
        changed = not is_read_only and self._load(result.text, steps[-1].name if steps else "LLVM")
        self._report(result, perf_counter() - start)
        return changed

    def _request(self, steps: Sequence[LLVMStep]) -> Request:
        wants_times = bool(hooks_of(self._observers, "timing"))
        wants_log = wants_times or self.looks_for_optnone or hooks_of(self._observers, "llvm_ran")
        limit = self._run_limit()
        if limit is None and wants_log:
            limit = -1
        wants_remarks = any(each.wants_any_remarks() for each in self._observers)
        is_apart = bool(self._readers) or self._run_limit() is not None
        return Request(steps, self._take_flags(), limit, wants_times, wants_remarks, is_apart)

    def _take_flags(self) -> list[str]:
        """The flags for the next process. Only the first gets those that edit the input."""
        input_flags, self._input_flags = self._input_flags, ()
        return [*self._flags, *input_flags]

    def _run_limit(self) -> int | None:
        limits = (observer.runs_left() for observer in self._observers)
        return next((limit for limit in limits if limit is not None), None)

    def _quietly(self, steps: Sequence[LLVMStep], text: str, flags: Sequence[str]) -> str:
        """The text after a run that the observers do not hear of."""
        request = Request(steps, flags, wants_use_list_orders=True)
        result = self._toolchain.run(request, self._module, text)
        if not steps:
            self._warn(result.warnings)
        return result.text

    def _current_text(self) -> str:
        if self._revision != self._module.revision:
            self._text, self._revision = str(self._module), self._module.revision
            self._is_normal = False
        return self._text

    def _load(self, text: str, after: str) -> bool:
        """Give the module this text of LLVM's. Returns whether that changed it."""
        module, revision = self._module, self._module.revision
        old, new = without_use_list_orders(self._text), without_use_list_orders(text)
        if new != old:
            try:
                reread(module, old, new, f"{module.name} after {after}")
            except PyoptError as error:
                _, reason, place, notes = error.diagnostic
                message = f"pyopt cannot read what LLVM has written: {reason}"
                raise PyoptError(message, place, notes) from None
        self._text, self._revision, self._is_normal = text, module.revision, True
        return module.revision != revision

    def _reload(self, text: str, reason: str) -> None:
        self._load(text, reason)
        for observer in self._readers:
            observer.reloaded(self._module, reason)

    def _report(self, result: Result, seconds: float) -> None:
        self.has_skipped_optnone |= any(run.is_optnone for run in result.runs)
        self._warn(result.warnings)
        runs = Counter(run.name for run in result.runs if run.has_run)
        for observer in self._observers:
            for run in result.runs:
                observer.llvm_ran(run)
            if result.output:
                observer.output(result.output)
            for name, spent in result.seconds.items():
                observer.timing(name, spent, runs[name])
            observer.timing(_OVERHEAD, seconds - sum(result.seconds.values()))
        for kind, pass_name, name, function_name, place, message in result.remarks:
            function = self._module.get_function(function_name)
            if place is None and function is not None:
                place = function.location
            remark = Remark(Diagnostic("remark", message, place), kind, pass_name, function, name)
            for observer in self._observers:
                if observer.wants_remarks(pass_name, kind):
                    observer.remark(remark)

    def _warn(self, warnings: list[Diagnostic]) -> None:
        """Give each warning once, although each process repeats it."""
        for warning in warnings:
            if warning.message not in self._warned:
                self._warned.add(warning.message)
                for observer in self._observers:
                    observer.diagnostic(warning)
