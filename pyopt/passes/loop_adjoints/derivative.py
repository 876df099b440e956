"""Builds one derivative: analyses the private copies, and turns each into its derivative."""

from __future__ import annotations

from pyopt.ir import Builder, Function, Instruction, Value
from pyopt.pass_api import report
from pyopt.pass_api.quiet import quietly
from pyopt.passes.dce import dce
from pyopt.passes.instsimplify import instsimplify
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.legality import LegalityCheck
from pyopt.passes.loop_adjoints.analysis.missing_shadows import MissingShadowCheck
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.codegen import signatures
from pyopt.passes.loop_adjoints.codegen.alias_scopes import Memory
from pyopt.passes.loop_adjoints.codegen.buffers import match_capacities
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, pack
from pyopt.passes.loop_adjoints.codegen.tangents import Tangents
from pyopt.passes.loop_adjoints.openmp.calls import region_location
from pyopt.passes.loop_adjoints.openmp.forks import Sweep, fork, restore_forks
from pyopt.passes.loop_adjoints.openmp.lowering import lower_atomic_sums, restore_atomic_sum
from pyopt.passes.loop_adjoints.openmp.threads import Threads
from pyopt.passes.loop_adjoints.prepare.canonical import canonicalize, restore_invoke
from pyopt.passes.loop_adjoints.prepare.private_copies import Preparation
from pyopt.passes.loop_adjoints.program import Goal, Program
from pyopt.passes.loop_adjoints.reverse.gradient import Gradient
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.passes.mem2reg import promote
from pyopt.passes.simplifycfg import simplifycfg


class Derivative:
    """Construction does the work. The result is `halves`, with the types in `signatures.py`."""

    def __init__(
        self,
        goal: Goal,
        preparation: Preparation,
        runtime: Runtime,
        layout: ByteLayout,
        *,
        is_nested: bool,
        recompute: bool,
    ) -> None:
        self._goal, self._originals = goal, preparation.functions
        self._unwindings = {function: canonicalize(function) for function in self._originals}
        atomic_sums = lower_atomic_sums(list(self._originals))
        self._program = program = Program(self._originals, goal, layout)
        if not program.bodies[program.root].returns:
            raise report.error(
                f"cannot differentiate '{goal.function.name}': it never returns",
                report.in_source(goal.function),
            )
        self._activity = activity = Activity(program, PointsTo(program))
        LegalityCheck(activity).check()
        doubtful = MissingShadowCheck(activity, is_nested).check()
        self._context = context = Context(
            activity, runtime, doubtful, Threads(activity, runtime, atomic_sums)
        )
        for access in (each for each in program.instructions if each.opcode in ("load", "store")):
            context.scopes.note(access, Memory.PRIMAL, access.pointer)
        has_cycles = len(program.bodies) > 1 or bool(program.bodies[program.root].cyclic)
        for function in self._involved():
            name = self._originals[function].name
            context.halves[function] = signatures.declare(context, function, name)
        self.halves = context.halves[program.root]
        gradient = None
        if goal.is_forward:
            self._add_tangents()
        else:
            invoked = {each.call for found in self._unwindings.values() for each in found}
            gradient = Gradient(context, self._originals, invoked, recompute=recompute)
        context.calls.update(context.custom_calls)
        for call, derived in context.calls.items():
            if derived.value is None:
                call.erase()
            else:
                call.replace_with(derived.value)
        for store in atomic_sums:
            restore_atomic_sum(store)
        restore_forks(context, self._originals)
        variables = gradient.finish() if gradient is not None else {}
        for function in context.halves:
            self._move_into_half(function, variables.get(function, []))
        for function, unwindings in self._unwindings.items():
            for unwinding in unwindings if function not in context.halves else ():
                restore_invoke(unwinding, unwinding.call)
        for stand_in, error in context.missing.items():
            if stand_in.parent is not None:
                raise error
        for function in context.halves:
            function.erase()
        if has_cycles:
            self._separate_memory()
        with quietly():
            for pair in context.halves.values():
                for half in filter(None, pair):
                    instsimplify(half)
                    simplifycfg(half, selects=False)

    def _separate_memory(self) -> None:
        self._context.scopes.attach()
        # Inlined in a loop, one call's shadow might be the next call's primal.
        for half in filter(None, self.halves):
            half.attributes = half.attributes.adding("noinline")

    def _involved(self) -> list[Function]:
        """The root, and the copies that have or call anything with a derivative."""
        program, activity = self._program, self._activity
        found = [program.root]
        for function, body in list(program.bodies.items())[1:]:
            values = (each for i in body.instructions for each in (i, *i.operands))
            is_active = any(
                activity.active(each) or activity.pointer_parts(each) for each in values
            )
            if body.returns and (is_active or self._context.threads.must_mirror(function)):
                found.append(function)
        known = set(found)
        for function in found:
            callers = (
                call.function for call in function.instruction_users if call in program.roles
            )
            fresh = [each for each in dict.fromkeys(callers) if each not in known]
            known.update(fresh)
            found += fresh
        return found

    def _add_tangents(self) -> None:
        contexts = self._context.lanes()
        for function in self._context.halves:
            lanes = [Tangents(context, function) for context in contexts]
            entering = Builder(function.entry.instructions[0])
            for sweep in lanes:
                signatures.define_parameters(sweep, entering)
                match_capacities(sweep, entering)
                sweep.build()
            leaving = self._program.bodies[function].returns[0]
            builder = Builder(leaving)
            builder.ret(pack(builder, self._tangent_results(lanes, builder)))
            leaving.erase()
            for sweep in lanes:
                for store in filter(
                    self._context.threads.atomic_sums.__contains__, sweep.shadow_stores
                ):
                    for tangent_store in sweep.shadow_stores[store]:
                        restore_atomic_sum(tangent_store)
        for call in filter(self._context.calls.__contains__, self._context.threads.regions):
            location = region_location(call)
            assert location is not None
            fork(self._context, self._context.calls[call].call, location, Sweep.NONE)

    def _tangent_results(self, lanes: list[Tangents], builder: Builder) -> list[Value]:
        goal, value = self._goal, lanes[0].body.results
        if lanes[0].function is not self._program.root:
            return value + signatures.result_shadows(lanes, builder)
        tangents = signatures.result_shadows(lanes, builder) if goal.has_active_result else []
        return value + tangents if goal.returns_primal else tangents

    def _move_into_half(self, function: Function, variables: list[Instruction]) -> None:
        """Move the code into the function that has the derivative's signature."""
        context, halves = self._context, self._context.halves[function]
        for unwinding in self._unwindings[function]:
            derived = context.calls.get(unwinding.call)
            restore_invoke(unwinding, derived.call if derived else unwinding.call)
        new = halves.forward
        anchor = new.add_block()
        for block in list(function.blocks):
            block.move_before(anchor)
        anchor.erase()
        for argument, counterpart in zip(
            function.arguments, signatures.primal_arguments(context, function), strict=True
        ):
            argument.replace_all_uses_with(counterpart)
            counterpart.name = argument.name
        new.personality = function.personality
        if function.subprogram is not None:
            new.metadata["dbg"] = function.metadata.pop("dbg")
        with quietly():
            for half in filter(None, halves):
                promote(
                    half,
                    dict.fromkeys(each for each in variables if each.function is half),
                    warn=False,
                )
                dce(half)
                variables = [each for each in variables if each.parent is not None]
