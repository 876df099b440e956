"""Forward mode for all the functions of one derivative."""

from __future__ import annotations

from pyopt.ir import Builder, Value
from pyopt.passes.loop_adjoints.codegen import signatures
from pyopt.passes.loop_adjoints.codegen.buffers import match_capacities
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.runtime import pack
from pyopt.passes.loop_adjoints.codegen.tangents import Tangents
from pyopt.passes.loop_adjoints.openmp.forks import Sweep, fork
from pyopt.passes.loop_adjoints.openmp.lowering import restore_atomic_sum


def add_tangents(context: Context) -> None:
    contexts = context.lanes()
    for function in context.halves:
        lanes = [Tangents(each, function) for each in contexts]
        entering = Builder(function.entry.instructions[0])
        for sweep in lanes:
            signatures.define_parameters(sweep, entering)
            match_capacities(sweep, entering)
            sweep.build()
            _make_sums_atomic(sweep)
        leaving = context.program.bodies[function].returns[0]
        builder = Builder(leaving)
        builder.ret(pack(builder, _results(lanes, builder)))
        leaving.erase()
    for call, location in context.threads.regions.items():
        if call in context.calls:
            fork(context, context.calls[call].call, location, Sweep.NONE)


def _make_sums_atomic(sweep: Tangents) -> None:
    """The tangent of an atomic sum is an atomic sum."""
    for store, tangent_stores in sweep.shadow_stores.items():
        if store in sweep.context.threads.atomic_sums:
            for each in tangent_stores:
                restore_atomic_sum(each)


def _results(lanes: list[Tangents], builder: Builder) -> list[Value]:
    program, value = lanes[0].context.program, lanes[0].body.results
    if lanes[0].function is not program.root:
        return value + signatures.result_shadows(lanes, builder)
    goal = program.goal
    tangents = signatures.result_shadows(lanes, builder) if goal.has_active_result else []
    return value + tangents if goal.returns_primal else tangents
