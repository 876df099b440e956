"""What can be seen of a run from outside."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import Diagnostic
from pyopt.ir import Function, Module
from pyopt.pipeline.steps import Step

if TYPE_CHECKING:
    from pyopt.llvm.run_log import PassRun

Unit = Module | Function


class Remark:
    """A remark, with its kind ("passed", "missed" or "analysis") and where it came from."""

    def __init__(
        self,
        diagnostic: Diagnostic,
        kind: str,
        pass_name: str,
        function: Function | None,
        name: str = "Remark",
    ) -> None:
        self.diagnostic, self.kind = diagnostic, kind
        self.pass_name, self.function = pass_name, function
        # LLVM has a word for each sort of remark, such as "Hoisted".
        self.name = name


class Observer:
    """Watches a run. Override what is of interest."""

    # Whether this looks at the IR in `before` and `after`. If so, LLVM's passes are run one by one
    # for it, each with the module as its unit. If not, it hears of them only through `llvm_ran`.
    reads_ir = False

    def start(self, module: Module) -> None:
        """The pipeline is about to run."""

    def allows(self, step: Step, unit: Unit) -> bool:
        """Whether one of pyopt's passes may run on a function or module."""
        return True

    def runs_left(self) -> int | None:
        """How many more runs LLVM's passes may make; -1 for any, or None if none are counted."""
        return None

    def skipped(self, step: Step, unit: Unit) -> None:
        """A pass was not allowed to run, or the function is `optnone`."""

    def before(self, step: Step, unit: Unit) -> None:
        """A pass is about to run."""

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        """A pass has run; `changed` tells whether it edited anything in the module."""

    def broke(self, step: Step, unit: Unit) -> None:
        """A pass has left invalid IR, which ends the run. This takes the place of `after`."""

    def llvm_ran(self, run: PassRun) -> None:
        """LLVM has run or skipped one of its passes."""

    def reloaded(self, module: Module, reason: str) -> None:
        """The module has new contents that are not the work of a pass."""

    def finish(self, module: Module) -> None:
        """The pipeline has run, and its result is valid."""

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        """A warning, or by default a remark."""

    def wants_any_remarks(self) -> bool:
        return False

    def wants_remarks(self, pass_name: str, kind: str) -> bool:
        return self.wants_any_remarks()

    def remark(self, remark: Remark) -> None:
        """A remark of a kind that this wants."""
        self.diagnostic(remark.diagnostic)

    def statistic(self, pass_name: str, what: str, amount: int) -> None:
        """A pass counted something."""

    def timing(self, pass_name: str, seconds: float, runs: int = 1) -> None:
        """How long some runs of a pass took, without the verifier and the observers."""

    def output(self, text: str) -> None:
        """A printing pass has a result to show."""


def hooks_of(observers: Sequence[Observer], name: str) -> list[Callable[..., Any]]:
    """The overridden methods of this name. The rest would cost a call for each function."""
    unused = getattr(Observer, name)
    return [getattr(each, name) for each in observers if getattr(type(each), name) is not unused]


def unit_name(unit: Unit) -> str:
    """As `opt` names what a pass runs on."""
    return "[module]" if isinstance(unit, Module) else unit.name or "<unnamed>"
