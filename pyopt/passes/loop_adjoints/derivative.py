"""Builds one derivative: prepares, analyses, and turns each private copy into its derivative."""

from __future__ import annotations

from pyopt.ir import (
    I1,
    PTR,
    TRUE,
    VOID,
    Argument,
    Builder,
    Function,
    FunctionType,
    Instruction,
    Type,
    Value,
    stack,
    zero,
)
from pyopt.pass_api import report
from pyopt.pass_api.quiet import quietly
from pyopt.passes.dce import dce
from pyopt.passes.instsimplify import instsimplify
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.legality import LegalityCheck
from pyopt.passes.loop_adjoints.analysis.missing_shadows import MissingShadowCheck
from pyopt.passes.loop_adjoints.analysis.overwrites import Overwrites
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.codegen.context import Context, Halves
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, new_slot, only_if, pack, pack_type
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.codegen.tangents import Tangents
from pyopt.passes.loop_adjoints.prepare.canonical import canonicalize, restore_invoke
from pyopt.passes.loop_adjoints.prepare.private_copies import Preparation
from pyopt.passes.loop_adjoints.program import Goal, Passing, Program
from pyopt.passes.loop_adjoints.reverse.adjoints import Adjoints
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.reverse.caching import Caching
from pyopt.passes.loop_adjoints.reverse.rematerialization import Rematerialization
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG
from pyopt.passes.loop_adjoints.reverse.tape import Tape
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout, Slot
from pyopt.passes.mem2reg import promote
from pyopt.passes.simplifycfg import simplifycfg
from pyopt.transforms.aggregates import extract_bytes, insert_bytes


def result_types(goal: Goal) -> list[Type]:
    """The value if it is asked for, then the tangent or the gradients of the `out` parameters."""
    function = goal.function
    result = [] if function.return_type is VOID else [function.return_type]
    pairs = zip(function.arguments, goal.parameters, strict=True)
    outs = [argument.type for argument, each in pairs if each.passing is Passing.OUT]
    return result * goal.returns_primal + (result if goal.is_forward else outs)


class Derivative:
    """`function` takes the goal's parameters, each `dup` one followed by its shadow."""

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
        self._goal, self._originals, self._recompute = goal, preparation.functions, recompute
        self._tapes: dict[Function, Tape] = {}
        self._unwindings = {function: canonicalize(function) for function in self._originals}
        self._program = program = Program(self._originals, goal, layout)
        if not program.bodies[program.root].returns:
            raise report.error(
                f"cannot differentiate '{goal.function.name}': it never returns",
                report.in_source(goal.function),
            )
        self._activity = activity = Activity(program, PointsTo(program))
        LegalityCheck(activity).check()
        doubtful = MissingShadowCheck(activity, is_nested).check()
        self._context = context = Context(activity, runtime, doubtful)
        context.accesses += [
            (each, "primal") for each in program.instructions if each.opcode in ("load", "store")
        ]
        root = program.bodies[program.root]
        invoked = {each.call for each in self._unwindings[program.root]}
        # Freed last, the memory can still be read by the reverse sweep.
        frees = (call for call in program.calls(Role.FREE) if call.function is program.root)
        self._postponed = [
            c for c in frees if c.block not in root.cyclic and c not in invoked and not c.is_used
        ]
        self._overwrites = None if goal.is_forward else Overwrites(activity, set(self._postponed))
        has_cycles = len(program.bodies) > 1 or bool(root.cyclic)
        for function in self._involved():
            context.halves[function] = self._declare(function)
        sweeps = [self._differentiate(function) for function in context.halves]
        self.function = context.halves[program.root].forward
        for sweep, variables in sweeps:
            self._finish(sweep, variables)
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
            for function in filter(
                None, (each for pair in context.halves.values() for each in pair)
            ):
                instsimplify(function)
                simplifycfg(function, selects=False)

    def _separate_memory(self) -> None:
        for access, kind in self._context.accesses:
            if access.parent is not None:
                self._context.runtime.separate(access, kind)
        # Inlined in a loop, one call's shadow might be the next call's primal.
        self.function.attributes = self.function.attributes.adding("noinline")

    def _involved(self) -> list[Function]:
        """The root, and the copies that have or call anything with a derivative."""
        program, activity = self._program, self._activity
        found = [program.root]
        for function, body in list(program.bodies.items())[1:]:
            values = (each for i in body.instructions for each in (i, *i.operands))
            if body.returns and any(
                activity.active(each) or activity.pointer_parts(each) for each in values
            ):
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

    def _declare(self, function: Function) -> Halves:
        context, goal = self._context, self._goal
        name = self._originals[function].name

        def add(suffix: str, results: list[Type], parameters: list[Type]) -> Function:
            new = function.module.add_function(
                f"{name}.{suffix}", FunctionType(pack_type(results), parameters), "internal"
            )
            new.attributes = function.attributes
            return new

        if function is self._program.root:
            pairs = zip(function.arguments, goal.parameters, strict=True)
            types = [a.type for a, each in pairs for _ in range(1 + (each.passing is Passing.DUP))]
            return Halves(
                add("tangent" if goal.is_forward else "gradient", result_types(goal), types)
            )
        results, floats = context.program.bodies[function].results, self._activity.float_parts
        returned = [each.type for each in results] + [
            p.type for each in results for p in context.shadow_parts(each)
        ]
        taken = [a.type for a in function.arguments] + [
            p.type for a in function.arguments for p in context.shadow_parts(a)
        ]
        if goal.is_forward:
            return Halves(add("tangent", returned, taken))
        gradients = [part.type for argument in function.arguments for part in floats(argument)]
        seeds = [part.type for each in results for part in floats(each)]
        return Halves(
            add("forward", returned, [*taken, PTR]), add("reverse", gradients, [*seeds, PTR])
        )

    def _primal_arguments(self, function: Function) -> list[Argument]:
        """What stands for each of a copy's parameters in its derivative."""
        arguments = iter(self._context.halves[function].forward.arguments)
        found = []
        for index in range(len(function.arguments)):
            found.append(next(arguments))
            if (
                function is self._program.root
                and self._goal.parameters[index].passing is Passing.DUP
            ):
                next(arguments)
        return found

    def _define_parameters(self, sweep: ShadowBuilder, builder: Builder) -> None:
        function, context = sweep.function, self._context
        new = context.halves[function].forward.arguments
        if function is not self._program.root:
            parts = [
                (each, part) for each in function.arguments for part in context.shadow_parts(each)
            ]
            for (argument, part), shadow in zip(
                parts, new[len(function.arguments) :], strict=False
            ):
                sweep.define(argument, part, shadow)
            return
        position = 0
        for argument, parameter in zip(function.arguments, self._goal.parameters, strict=True):
            position += 1 + (parameter.passing is Passing.DUP)
            for part in context.shadow_parts(argument):
                sweep.define(argument, part, extract_bytes(builder, new[position - 1], *part))
        context.reset_globals(builder)

    def _differentiate(self, function: Function) -> tuple[ShadowBuilder, list[Instruction]]:
        context, is_root = self._context, function is self._program.root
        halves, builder = context.halves[function], Builder(function.entry.instructions[0])
        if self._goal.is_forward:
            tangents = Tangents(context, function)
            self._define_parameters(tangents, builder)
            tangents.build()
            self._return_shadows(tangents)
            return tangents, []
        tape = Tape(context, function, None if is_root else halves.forward.arguments[-1])
        sweep = Augmented(context, function, tape)
        if not is_root:
            tape.take_over(builder)
        self._define_parameters(sweep, builder)
        sweep.build()
        return sweep, self._reverse(sweep, tape)

    def _return_shadows(self, sweep: ShadowBuilder) -> None:
        context, leaving = self._context, sweep.body.returns[0]
        builder, results = Builder(leaving), sweep.body.results
        shadows = [
            (p, sweep.shadow_of(builder, each, p))
            for each in results
            for p in context.shadow_parts(each)
        ]
        if sweep.function is not self._program.root:
            returned = results + [shadow for _, shadow in shadows]
        else:
            returned = results * self._goal.returns_primal + [
                self._assemble(builder, each.type, shadows) for each in results
            ]
        builder.ret(pack(builder, returned))
        leaving.erase()

    def _assemble(self, builder: Builder, type: Type, parts: list[tuple[Slot, Value]]) -> Value:
        whole: Value = zero(type)
        for part, value in parts:
            whole = insert_bytes(builder, whole, part.offset, value)
        return whole

    def _reverse(self, sweep: Augmented, tape: Tape) -> list[Instruction]:
        """Add the reverse sweep, and give the variables that are to become registers."""
        context, function, leaving = self._context, sweep.function, sweep.body.returns[0]
        half, floats = context.halves[function].reverse, self._activity.float_parts
        parts = [(each, part) for each in leaving.operands for part in floats(each)]
        if half is None:
            back_tape = tape
            ones = [Calculator(Builder(leaving), part.type).real(1) for _, part in parts]
        else:
            start = Builder(half.add_block())
            back_tape, ones = Tape(context, half, half.arguments[-1]), list(half.arguments[:-1])
            back_tape.take_over(start)
        adjoints = Adjoints(sweep, half or function, back_tape)
        reverse_cfg = ReverseCFG(sweep, adjoints, half or function)
        reverse_cfg.build(
            [(each, part, one) for (each, part), one in zip(parts, ones, strict=True)]
        )
        end = Builder(reverse_cfg.mirrors[function.entry])
        taken = {
            a: [(p, adjoints.take(end, a, p) or zero(p.type)) for p in floats(a)]
            for a in function.arguments
        }
        if half is None:
            pairs = zip(function.arguments, self._goal.parameters, strict=True)
            outs = [
                self._assemble(end, a.type, taken[a])
                for a, each in pairs
                if each.passing is Passing.OUT
            ]
        else:
            outs = [adjoint for each in taken.values() for _, adjoint in each]
        placeholder = end.unreachable()
        assert self._overwrites is not None
        rematerialization = Rematerialization(sweep, reverse_cfg, self._overwrites, self._recompute)
        rematerialization.run()
        caching = Caching(sweep, reverse_cfg, rematerialization, (tape, back_tape))
        caching.run()
        caching.describe_loops(self._originals[function])
        placeholder.erase()
        variables = [
            *caching.variables,
            *adjoints.variables.values(),
            *reverse_cfg.indices.values(),
            *tape.variables,
            *back_tape.variables,
        ]
        if half is None:
            tape.release(end)
            variables += self._free_last(end)
            end.ret(pack(end, [*leaving.operands * self._goal.returns_primal, *outs]))
            Builder(leaving).br(reverse_cfg.mirrors[leaving.block])
            leaving.erase()
        else:
            start.br(reverse_cfg.mirrors[leaving.block])
            back_tape.hand_over(end)
            end.ret(pack(end, outs))
            tape.hand_over(Builder(leaving))
            self._return_shadows(sweep)
        self._tapes[function] = tape
        return variables

    def _free_last(self, end: Builder) -> list[Instruction]:
        root, variables = self._program.root, []
        for call in self._postponed:
            slots = [new_slot(root, each.type, zero(each.type)) for each in (TRUE, *call.arguments)]
            for value, slot in zip((TRUE, *call.arguments), slots, strict=True):
                Builder(call).store(value, slot)
            with only_if(end, end.load(I1, slots[0])):
                arguments = [end.load(slot.source_type, slot) for slot in slots[1:]]
                end.insert(call.copy([*arguments, call.callee]))
            call.erase()
            variables += slots
        return variables

    def _finish(self, sweep: ShadowBuilder, variables: list[Instruction]) -> None:
        """Move the code into the function that has the derivative's signature."""
        function, halves = sweep.function, self._context.halves[sweep.function]
        allocas = list(filter(stack.is_static_alloca, function.entry.instructions))
        for alloca in reversed(allocas):
            alloca.insert_before(function.entry.instructions.first or alloca)
        if function in self._tapes:
            self._tapes[function].finish()
        for call, (_, result) in sweep.calls.items():
            call.erase() if result is None else call.replace_with(result)
        for unwinding in self._unwindings[function]:
            restore_invoke(unwinding, sweep.calls.get(unwinding.call, [unwinding.call])[0])
        new = halves.forward
        anchor = new.add_block()
        for block in list(function.blocks):
            block.move_before(anchor)
        anchor.erase()
        for argument, counterpart in zip(
            function.arguments, self._primal_arguments(function), strict=True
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
