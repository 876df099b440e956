"""What can be seen of a run from outside."""

from pyopt.diagnostics import Diagnostic
from pyopt.ir import Function, Module
from pyopt.pipeline.syntax import Step

Unit = Module | Function


class Remark:
    """A remark, with its kind ("passed", "missed" or "analysis") and where it came from."""

    def __init__(
        self, diagnostic: Diagnostic, kind: str, pass_name: str, function: Function | None
    ) -> None:
        self.diagnostic, self.kind = diagnostic, kind
        self.pass_name, self.function = pass_name, function


class Observer:
    """Watches a run. Override what is of interest."""

    def start(self, module: Module) -> None:
        """The pipeline is about to run."""

    def allows(self, step: Step, unit: Unit) -> bool:
        """Whether a pass may run on a function or module."""
        return True

    def skipped(self, step: Step, unit: Unit) -> None:
        """A pass was not allowed to run, or the function is `optnone`."""

    def before(self, step: Step, unit: Unit) -> None:
        """A pass is about to run."""

    def after(self, step: Step, unit: Unit, changed: bool) -> None:
        """A pass has run; `changed` tells whether it edited anything in the module."""

    def broke(self, step: Step, unit: Unit) -> None:
        """A pass has left invalid IR, which ends the run. This takes the place of `after`."""

    def finish(self, module: Module) -> None:
        """The pipeline has run, and its result is valid."""

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        """A warning, or by default a remark."""

    def wants_remarks(self, pass_name: str, kind: str) -> bool:
        return False

    def remark(self, remark: Remark) -> None:
        """A remark of a kind that this wants."""
        self.diagnostic(remark.diagnostic)

    def statistic(self, pass_name: str, what: str, amount: int) -> None:
        """A pass counted something."""

    def timing(self, step: Step, seconds: float) -> None:
        """How long one run of a pass took, without the verifier and the observers."""

    def output(self, text: str) -> None:
        """A printing pass has a result to show."""


def unit_name(unit: Unit) -> str:
    """As `opt` names what a pass runs on."""
    return "[module]" if isinstance(unit, Module) else unit.name or "<unnamed>"
