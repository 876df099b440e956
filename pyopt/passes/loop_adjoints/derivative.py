"""Builds one derivative: analyses the private copies, and turns each into its derivative."""

from __future__ import annotations

from pyopt.ir import Function, Instruction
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
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.forward_mode import add_tangents
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.openmp.forks import restore_forks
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
        self._originals = preparation.functions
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
        threads = Threads(activity, runtime, atomic_sums)
        self._context = context = Context(activity, runtime, doubtful, threads)
        for function in self._involved():
            name = self._originals[function].name
            context.halves[function] = signatures.declare(context, function, name)
        self.halves = context.halves[program.root]
        has_cycles = len(program.bodies) > 1 or bool(program.bodies[program.root].cyclic)
        variables = self._differentiate(recompute=recompute)
        self._replace_copies(variables)
        if has_cycles:
            self._separate_memory()
        with quietly():
            for pair in context.halves.values():
                for half in filter(None, pair):
                    instsimplify(half)
                    simplifycfg(half, selects=False)

    def _differentiate(self, *, recompute: bool) -> dict[Function, list[Instruction]]:
        """Add the derivative's code to the copies. Gives the stack slots that this has taken."""
        context, gradient = self._context, None
        for access in self._program.instructions:
            if access.opcode in ("load", "store"):
                context.scopes.note(access, Memory.PRIMAL, access.pointer)
        if context.is_forward:
            add_tangents(context)
        else:
            invoked = {each.call for found in self._unwindings.values() for each in found}
            gradient = Gradient(context, self._originals, invoked, recompute=recompute)
        # From here on, the analyses no longer describe the code.
        context.calls.update(context.custom_calls)
        for call, derived in context.calls.items():
            if derived.value is None:
                call.erase()
            else:
                call.replace_with(derived.value)
        for store in context.threads.atomic_sums:
            restore_atomic_sum(store)
        restore_forks(context, self._originals)
        return gradient.finish() if gradient is not None else {}

    def _replace_copies(self, variables: dict[Function, list[Instruction]]) -> None:
        context = self._context
        for function, unwindings in self._unwindings.items():
            for unwinding in unwindings:
                derived = context.calls.get(unwinding.call)
                restore_invoke(unwinding, derived.call if derived else unwinding.call)
            if function in context.halves:
                self._move_into_half(function, variables.get(function, []))
        # A shadow that cannot be had is an error only if something still uses it.
        for stand_in, error in context.missing.items():
            if stand_in.parent is not None:
                raise error
        for function in context.halves:
            function.erase()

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

    def _move_into_half(self, function: Function, variables: list[Instruction]) -> None:
        """Move the code into the function that has the derivative's signature."""
        context, halves = self._context, self._context.halves[function]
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
                slots = [each for each in variables if each.parent and each.function is half]
                promote(half, dict.fromkeys(slots), warn=False)
                dce(half)
