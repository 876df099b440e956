"""Chooses the loops that get checkpoints, and says why the others do not."""

from __future__ import annotations

from pyopt.analysis.natural_loops import Loop
from pyopt.ir import Function
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.checkpoints.plan import Obstacle, Plan
from pyopt.passes.loop_adjoints.errors import spell
from pyopt.passes.loop_adjoints.reverse.remarks import loop_location
from pyopt.passes.loop_adjoints.reverse.sweeps import Sweeps
from pyopt.passes.loop_adjoints.reverse.temporaries import Temporaries


def _candidates(root: Sweeps) -> list[Loop]:
    return [loop for loop in root.reverse_cfg.forest.top_level if loop in root.caching.writing]


def _why_none(root: Sweeps) -> str | None:
    program = root.reverse_cfg.context.program
    if program.goal.is_split:
        return "split mode has none"
    if root.reverse_cfg.context.threads.regions:
        return "the function has parallel regions"
    return None if root.reverse_cfg.body.is_reducible else "a cycle has more than one entry"


def _plan(root: Sweeps, temporaries: Temporaries, loops: list[Loop]) -> Plan | str:
    """The plan, or why there is none."""
    if reason := _why_none(root):
        return reason
    try:
        return Plan(root.lanes[0], temporaries, loops)
    except Obstacle as obstacle:
        return f"'{spell(obstacle.instruction)}' is in the way, since {obstacle.reason}"


def choose_loops(root: Sweeps, temporaries: Temporaries, original: Function) -> Plan | None:
    """All outermost loops that push to the tape, or else those that have no obstacle."""
    loops, reasons = _candidates(root), dict[Loop, str]()
    plan = _plan(root, temporaries, loops)
    if isinstance(plan, str):
        alone = {loop: _plan(root, temporaries, [loop]) for loop in loops}
        reasons = {loop: each for loop, each in alone.items() if isinstance(each, str)}
        plan = _plan(root, temporaries, [loop for loop in loops if loop not in reasons])
    for loop in loops:
        reason = reasons.get(loop, plan)
        where, name = loop_location(loop), f"loop in '{original.name}'"
        if isinstance(reason, str):
            report.warning(f"{name} keeps its whole tape, without checkpoints: {reason}", where)
        else:
            report.remark(f"{name} has checkpoints", where, function=original)
    return plan if isinstance(plan, Plan) and plan.loops else None


def suggest_loops(root: Sweeps, temporaries: Temporaries, original: Function) -> None:
    """Remark on the loops whose inner loops or calls push to the tape on every trip."""
    caching = root.caching
    for loop in _candidates(root) if report.wants_remarks() else ():
        if loop not in caching.reserved and isinstance(_plan(root, temporaries, [loop]), Plan):
            report.remark(
                f"the tape grows with the trips of this loop in '{original.name}'; with "
                "'loop-adjoints<checkpoint>' it would grow with their square root",
                loop_location(loop),
                function=original,
            )
