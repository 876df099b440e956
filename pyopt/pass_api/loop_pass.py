"""The decorator for a pass that works on one loop at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable

from pyopt.analysis.tracking import tracker
from pyopt.ir import Block, Function
from pyopt.pass_api import report
from pyopt.pass_api.definition import Run, function_pass
from pyopt.pass_api.places import note_place
from pyopt.transforms.loop_forms import form_lcssa, simplify_loop, why_not_simplify_loop


def loop_pass(name: str, *, lcssa: bool = False, optimization: bool = True) -> Callable[[Run], Run]:
    """Make `run(loop, *, option=...)` a pass over each loop, innermost first.

    Each loop is first put in simplified form, and with `lcssa` in loop-closed SSA form as well. One
    that cannot be simplified is passed over with a missed remark. Loops that the pass makes are not
    visited, nor are those that it has done away with.
    """
    if not isinstance(name, str):
        raise TypeError('a pass needs a name: write @loop_pass("my-pass")')

    def define(run: Run) -> Run:
        @functools.wraps(run)
        def run_on_function(function: Function, /, **options: object) -> None:
            for header in [loop.header for loop in tracker(function).loops.postorder]:
                try:
                    _visit(function, header, functools.partial(run, **options), lcssa)
                except Exception as error:
                    note_place(error, header.location)
                    raise

        function_pass(name, optimization=optimization)(run_on_function)
        return run

    return define


def _visit(function: Function, header: Block, run: Callable[..., object], lcssa: bool) -> None:
    loop = tracker(function).loops.loop_of(header)
    if loop is None or loop.header is not header:
        return
    if (reason := why_not_simplify_loop(loop)) is not None:
        report.remark(f"the loop cannot be simplified: {reason}", header, "missed")
        return
    simplify_loop(loop)
    if lcssa:
        form_lcssa(loop)
    run(tracker(function).loops.loop_of(header))
