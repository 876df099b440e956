"""Reverse mode for all the functions of one derivative, step by step."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from pyopt.ir import Function, Instruction
from pyopt.passes.loop_adjoints.analysis.overwrites import Overwrites
from pyopt.passes.loop_adjoints.checkpoints.choice import choose_loops, suggest_loops
from pyopt.passes.loop_adjoints.checkpoints.plan import Plan
from pyopt.passes.loop_adjoints.checkpoints.replay import Replay
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.openmp.forks import Sweep, fork
from pyopt.passes.loop_adjoints.reverse.postponed_frees import postponable_frees
from pyopt.passes.loop_adjoints.reverse.rematerialization import Reloads
from pyopt.passes.loop_adjoints.reverse.retention import Retention
from pyopt.passes.loop_adjoints.reverse.sweeps import Sweeps, pass_only_what_is_needed
from pyopt.passes.loop_adjoints.reverse.temporaries import Temporaries
from pyopt.passes.loop_adjoints.routines import pool


class Gradient:
    """Construction builds both sweeps. `finish` follows once the old calls are gone."""

    def __init__(
        self,
        context: Context,
        originals: Mapping[Function, Function],
        invoked: Collection[Instruction],
        *,
        recompute: bool,
    ) -> None:
        """`invoked` are the calls that stand for an `invoke`."""
        self._context, self._originals = context, originals
        context.postponed_frees.update(dict.fromkeys(postponable_frees(context.program, invoked)))
        self._temporaries = Temporaries(context, invoked)
        retention = Retention(context, self._temporaries)
        reloads = Reloads(Overwrites(context.activity, context.postponed_frees), retention)
        lanes = context.lanes()
        self._functions = functions = {
            function: Sweeps(lanes, function, reloads, recompute=recompute)
            for function in context.halves
        }
        pass_only_what_is_needed(list(functions.values()))
        for sweeps in functions.values():
            sweeps.plan_tape()
        plan = self._plan_checkpoints()
        for function, sweeps in functions.items():
            sweeps.emit_tape(originals[function])
        tapes = {function: sweeps.forward_tape for function, sweeps in functions.items()}
        self._temporaries.move(retention.retained, tapes, pool.retain, None)
        self._replay = Replay(plan, functions) if plan is not None else None
        if plan is not None and self._replay is not None:
            self._replay.add_logging()
            self._temporaries.move(plan.moved, tapes, pool.allocate, pool.free)
        for sweeps in functions.values():
            sweeps.finish()
        self._fork_regions()

    def _fork_regions(self) -> None:
        context = self._context
        for call, location in context.threads.regions.items():
            if call not in context.calls:
                continue
            reverse_call = self._functions[call.function].reverse_cfg.reversed_calls[call]
            fork(context, context.calls[call].call, location, Sweep.FORWARD)
            fork(context, reverse_call, location, Sweep.REVERSE)

    def _plan_checkpoints(self) -> Plan | None:
        root = self._functions[self._context.program.root]
        original = self._originals[root.function]
        if not self._context.runtime.has_checkpoints:
            suggest_loops(root, self._temporaries, original)
            return None
        plan = choose_loops(root, self._temporaries, original)
        # Room for all trips is just what such a loop is not to take.
        for loop in plan.loops if plan is not None else ():
            root.caching.reserved.pop(loop, None)
        return plan

    def finish(self) -> dict[Function, list[Instruction]]:
        """Gives each function's variables, which are to become registers."""
        if self._replay is not None:
            self._replay.add_replays()
        return {function: sweeps.variables for function, sweeps in self._functions.items()}
