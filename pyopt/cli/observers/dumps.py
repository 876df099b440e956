"""The flags that show the IR as passes run: `-print-before`, `-print-after`, `-print-changed`."""

from __future__ import annotations

from pyopt.cli.flags import split_names
from pyopt.cli.output.rendering import heading, highlight, paint_diff
from pyopt.cli.output.reporter import Reporter
from pyopt.ir import Function, Module
from pyopt.pass_api.names import ALIASES
from pyopt.pipeline.observer import Observer, Unit, unit_name
from pyopt.pipeline.steps import Step


class _Dumper(Observer):
    """Prints a function or a module as `-filter-print-funcs` and `-print-module-scope` ask."""

    reads_ir = True

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self._settings = reporter, reporter.settings
        self._functions = dict.fromkeys(split_names(self._settings.filter_print_funcs))

    def start(self, module: Module) -> None:
        self._module = module
        # The unit, revision and text of the last dump, since the next one is often the same.
        self._last: tuple[Unit | None, int, str] = None, 0, ""

    def reloaded(self, module: Module, reason: str) -> None:
        self._last = None, 0, ""

    def _is_shown(self, unit: Unit) -> bool:
        if not self._functions:
            return True
        if isinstance(unit, Function):
            return unit.name in self._functions
        return any(map(unit.get_function, self._functions))

    def _text(self, unit: Unit) -> str:
        if self._settings.print_module_scope:
            unit = self._module
        if self._last[:2] != (unit, self._module.revision):
            if isinstance(unit, Function):
                text = "" if unit.is_erased else f"{unit}\n"
            elif self._functions and not self._settings.print_module_scope:
                text = "\n".join(f"{f}\n" for f in unit.functions if f.name in self._functions)
            else:
                text = str(unit)
            self._last = unit, self._module.revision, text
        return self._last[2]

    def _show_broken(self, header: str, unit: Unit) -> None:
        """Show invalid IR, whatever the filter says, as far as it can be printed at all."""
        try:
            text = self._text(unit)
        except Exception as error:
            text = f"; this IR cannot be printed: {error!r}\n"
        self._show(header, text)

    def _show(self, header: str, text: str = "") -> None:
        colour = self._reporter.colour
        self._reporter.write(heading(header, colour) + highlight(text, colour))


class PassDumps(_Dumper):
    """`-print-before` and `-print-after`, and their forms for all passes."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__(reporter)
        self._before = _pass_names(self._settings.print_before)
        self._after = _pass_names(self._settings.print_after)

    def before(self, step: Step, unit: Unit) -> None:
        if self._settings.print_before_all or step.name in self._before:
            self._dump("Before", step, unit)

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        if self._settings.print_after_all or step.name in self._after:
            self._dump("After", step, unit)

    def broke(self, step: Step, unit: Unit) -> None:
        if self._settings.print_after_all or step.name in self._after:
            self._show_broken(f"; *** IR Dump After {step.name} on {unit_name(unit)} ***", unit)

    def _dump(self, when: str, step: Step, unit: Unit) -> None:
        if self._is_shown(unit):
            header = f"; *** IR Dump {when} {step.name} on {unit_name(unit)} ***"
            self._show(header, self._text(unit))


class ChangeDumps(_Dumper):
    """`-print-changed`. A change is one to the text, so an edit that is undone is none."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__(reporter)
        mode = self._settings.print_changed or ""
        self._is_quiet, self._is_diff = "quiet" in mode, "diff" in mode
        self._colours_diff = reporter.colour or mode.startswith("cdiff")
        self._old: str | None = None
        # Before a function pass of LLVM's, which takes all at once: each revision and text.
        self._old_functions: dict[Function, tuple[int, str]] = {}
        self._noted_revision = -1

    def start(self, module: Module) -> None:
        super().start(module)
        self._old_functions = {}
        if not self._is_quiet:
            self._show("*** IR Dump At Start ***", self._text(module))

    def before(self, step: Step, unit: Unit) -> None:
        if self._is_shown_by_function(step, unit):
            self._note_functions()
            return
        # Any module pass may add a function that the filter names.
        is_shown = isinstance(unit, Module) or self._is_shown(unit)
        self._old = self._text(unit) if is_shown else None

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        if not self._is_shown_by_function(step, unit):
            self._show_change(step, unit, self._old, changed)
            return
        edited = [f for f, (revision, _) in self._old_functions.items() if f.revision != revision]
        for function in edited:
            self._show_change(step, function, self._old_functions[function][1], True)
        if not edited:
            self._show_change(step, unit, "", False)

    def reloaded(self, module: Module, reason: str) -> None:
        super().reloaded(module, reason)
        self._old_functions = {}

    def _is_shown_by_function(self, step: Step, unit: Unit) -> bool:
        return step.is_local and isinstance(unit, Module) and not self._settings.print_module_scope

    def _note_functions(self) -> None:
        if self._noted_revision == self._module.revision and self._old_functions:
            return
        self._noted_revision = self._module.revision
        shown = (f for f in self._module.functions if not f.is_declaration and self._is_shown(f))
        self._old_functions = {each: (each.revision, self._text(each)) for each in shown}

    def _show_change(self, step: Step, unit: Unit, old: str | None, changed: bool) -> None:
        """`old` is the unit's text before the step, or None if the filter leaves the unit out."""
        header = f"*** IR Dump After {step.name} on {unit_name(unit)}"
        if old is None or not changed or (new := self._text(unit)) == old:
            if not self._is_quiet:
                reason = "filtered out" if old is None else "omitted because no change"
                self._show(f"{header} {reason} ***")
        elif self._is_diff:
            from pyopt.cli.output.line_diff import marked_lines

            lines = marked_lines(old.split("\n")[:-1], new.split("\n")[:-1])
            self._show(f"{header} ***")
            self._reporter.write(paint_diff(lines, self._colours_diff))
        else:
            self._show(f"{header} ***", new)

    def broke(self, step: Step, unit: Unit) -> None:
        self._show_broken(f"*** IR Dump After {step.name} on {unit_name(unit)} ***", unit)


def _pass_names(values: tuple[str, ...]) -> set[str]:
    return {ALIASES.get(name, name) for name in split_names(values)}
