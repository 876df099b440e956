"""Both sweeps of one function in reverse mode, and the order in which they are built.

The root of a gradient is *fused*: its reverse sweep follows the forward sweep in one function. Any
other function has two halves, and only the tape and the reverse half's parameters connect them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyopt.ir import PTR, Argument, Builder, Function, Instruction, Poison, Value, stack, zero
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.codegen import signatures
from pyopt.passes.loop_adjoints.codegen.buffers import LentBuffers
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.runtime import only_if, pack
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.reverse.adjoints import Adjoints
from pyopt.passes.loop_adjoints.reverse.augmented import Augmented
from pyopt.passes.loop_adjoints.reverse.caching import Caching
from pyopt.passes.loop_adjoints.reverse.postponed_frees import postpone
from pyopt.passes.loop_adjoints.reverse.remarks import describe_loops
from pyopt.passes.loop_adjoints.reverse.rematerialization import Reloads, Rematerialization
from pyopt.passes.loop_adjoints.reverse.reverse_cfg import ReverseCFG, Seed
from pyopt.passes.loop_adjoints.reverse.snapshots import Snapshots
from pyopt.passes.loop_adjoints.reverse.tape import STATE_TYPE, Tape
from pyopt.passes.loop_adjoints.routines import pool, segments, teams
from pyopt.passes.loop_adjoints.routines.definition import Code
from pyopt.passes.loop_adjoints.routines.stack import Handle, State
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.transforms.aggregates import extract_bytes


class Sweeps:
    """Construction adds the shadows and the adjoint code. The other steps follow in order."""

    def __init__(
        self,
        lanes: Sequence[Context],
        function: Function,
        reloads: Reloads,
        *,
        recompute: bool,
    ) -> None:
        self._context = context = lanes[0]
        self._goal, self._reloads = context.program.goal, reloads
        self.function, self._halves = function, context.halves[function]
        self._is_root = function is context.program.root
        self._leaving = context.program.bodies[function].returns[0]
        builder = Builder(function.entry.instructions[0])
        self.forward_tape = self._open_forward_tape(builder)
        self.lanes = [Augmented(each, function, self.forward_tape) for each in lanes]
        self._lent: list[LentBuffers] = []
        for sweep in self.lanes:
            signatures.define_parameters(sweep, builder)
            self._lent.append(LentBuffers(sweep, builder))
            sweep.build()
            self._lent[-1].move_seeds(Builder(self._leaving))
        self._reverse_tape = self._open_reverse_tape()
        tapes = self.forward_tape, self._reverse_tape
        home = self._halves.reverse or function
        self._adjoints = [Adjoints(sweep, home) for sweep in self.lanes]
        self.reverse_cfg = ReverseCFG(self._adjoints, home, tapes)
        self.reverse_cfg.build(self._seeds())
        end = Builder(self.reverse_cfg.mirrors[function.entry])
        self._gradients = self._take_gradients(end)
        self._end = end.unreachable()
        self._snapshots = Snapshots(self.reverse_cfg, self.forward_tape)
        self.rematerialization = Rematerialization(
            self.lanes, self.reverse_cfg, reloads, self._snapshots, self.passed(), always=recompute
        )
        self.caching = Caching(self.reverse_cfg, self.rematerialization, tapes)
        self.has_checkpoints = False
        # The calls of `free` that are postponed even if the reverse sweep loads nothing there.
        self.must_postpone: set[Instruction] = set()
        # The stack slots that are to become registers.
        self.variables: list[Instruction] = []

    def passed(self) -> dict[Value, Argument]:
        """For each parameter of the forward sweep, the one by which the reverse half gets it."""
        forward, reverse = self._halves
        if reverse is None or self._is_root:
            return {}
        primals = self.function.arguments
        own = [*primals, *forward.arguments[len(primals) : -2]]
        return dict(zip(own, reverse.arguments, strict=False))

    # The start of each sweep

    def _open_forward_tape(self, builder: Builder) -> Tape:
        context, runtime = self._context, self._context.runtime
        if not self._is_root:
            *_, top, given = self._halves.forward.arguments
            tape = Tape(context, self.function, given)
            tape.take_over(builder, top)
            return tape
        if not self._goal.is_split:
            return Tape(context, self.function)
        shadows = self._goal.width * len(self._goal.parameters)
        size = runtime.size((Handle.SHADOWS.position + shadows) * runtime.word_bytes)
        state = runtime.allocate(builder, size)
        runtime.stop_if(builder, builder.is_null(state), "out of memory in a gradient")
        tape = Tape(context, self.function, state)
        tape.take_over(builder, zero(PTR))
        return tape

    def _open_reverse_tape(self) -> Tape:
        context, half = self._context, self._halves.reverse
        if half is None:
            return self.forward_tape
        code = Code(context.runtime, half.add_block())
        if not self._is_root:
            tape = Tape(context, half, half.arguments[-1])
            tape.take_over(code, half.arguments[-2])
            return tape
        # The sweep works on a copy of the state, so that it can run again for other seeds.
        tape = Tape(context, half)
        code.store(code.load(STATE_TYPE, half.arguments[-2]), tape.state)
        tape.take_over(code, code.get(tape.state, State.TOP))
        for sweep in self.lanes:
            sweep.context.reset_globals(code)
        return tape

    def _seeds(self) -> list[Seed]:
        half, results = self._halves.reverse, self._leaving.operands
        if self._is_root and not self._goal.has_active_result:
            return []
        floats = self._context.activity.float_parts
        places = [
            (lane, result, part)
            for lane in range(self._goal.width)
            for result in results
            for part in floats(result)
        ]
        builder = Builder(self._leaving if half is None else half.entry)
        seeds = []
        for index, (lane, result, part) in enumerate(places, len(self.passed())):
            if half is not None and not self._is_root:
                adjoint: Value = half.arguments[index]
            elif half is not None:
                adjoint = extract_bytes(builder, half.arguments[lane], *part)
            else:
                adjoint = Calculator(builder, part.type).real(1)
            seeds.append(Seed(self._adjoints[lane], result, part, adjoint))
        return seeds

    def _take_gradients(self, end: Builder) -> list[Value]:
        arguments, floats = self.function.arguments, self._context.activity.float_parts
        taken = {
            (lane, argument): [
                (part, lane.take(end, argument, part) or zero(part.type))
                for part in floats(argument)
            ]
            for lane in self._adjoints
            for argument in arguments
        }
        if not self._is_root:
            return [adjoint for parts in taken.values() for _, adjoint in parts]
        return [
            signatures.assemble(end, argument.type, taken[lane, argument])
            for argument, parameter in zip(arguments, self._goal.parameters, strict=True)
            if parameter.passing is Passing.OUT
            for lane in self._adjoints
        ]

    # The tape

    def plan_tape(self) -> None:
        """Decide what the reverse sweep computes again, and where it finds the rest."""
        self.rematerialization.run()
        self._reloads.retention.is_used |= self._snapshots.erase_unused()
        self.caching.plan()

    def emit_tape(self, original: Function) -> None:
        self.caching.emit()
        describe_loops(self.caching, self.reverse_cfg, original)
        self.variables += [*self.caching.variables, *self.reverse_cfg.indices.values()]
        self.variables += [self.forward_tape.top_variable, self._reverse_tape.top_variable]
        for sweep, adjoints in zip(self.lanes, self._adjoints, strict=True):
            self.variables += [*sweep.variables, *adjoints.variables.values()]

    # The end of each sweep

    def finish(self) -> None:
        """Add the returns, once all functions have their tapes."""
        end, leaving, half = Builder(self._end.block), self._leaving, self._halves.reverse
        self._end.erase()
        first_mirror = self.reverse_cfg.mirrors[leaving.block]
        if half is None:
            self._end_gradient(end)
            Builder(leaving).br(first_mirror)
        else:
            Builder(half.entry).br(first_mirror)
            self._end_reverse_half(end, half)
            self._end_forward_half(Code(self._context.runtime, leaving))
        leaving.erase()
        _hoist_allocas(self.function)
        self.forward_tape.finish()
        self._reverse_tape.finish()

    def _end_gradient(self, end: Builder) -> None:
        if self.has_checkpoints:
            segments.restore(self._context.runtime, end, self.forward_tape.state)
        for lent in self._lent:
            lent.give_back(end)
        self._release(end, self.forward_tape)
        for call in self._context.postponed_frees:
            if call in self.must_postpone or self._reloads.overwrites.is_reloaded(call.operand(0)):
                self.variables += postpone(call, end)
        value = self._leaving.operands if self._goal.returns_primal else ()
        end.ret(pack(end, [*value, *self._gradients]))

    def _release(self, end: Builder, tape: Tape) -> None:
        if self._reloads.retention.is_used:
            pool.free_retained(self._context.runtime, end, tape.state)
        if self._context.threads.regions:
            teams.release_workers(self._context.runtime, end, tape.state)
        tape.release(end)

    def _end_reverse_half(self, end: Builder, half: Function) -> None:
        if not self._is_root:
            end.ret(pack(end, [*self._gradients, self._reverse_tape.top(end)]))
            return
        *_, handle, keeps_tape = half.arguments
        if self._context.threads.regions:
            where = report.in_source(self._goal.function)
            message = f"{where}: error: 'enzyme_nofree' is not supported with parallel regions"
            self._context.runtime.stop_if(end, keeps_tape, message)
        with only_if(end, end.not_(keeps_tape)):
            self._release(end, self._reverse_tape)
            self._context.runtime.free(end, handle)
        end.ret(pack(end, self._gradients))

    def _end_forward_half(self, code: Code) -> None:
        tape, value = self.forward_tape, self._leaving.operands
        lanes = self.lanes
        if not self._is_root:
            code.ret(pack(code, [*value, *signatures.result_shadows(lanes, code), tape.top(code)]))
            return
        code.set(tape.state, State.TOP, tape.top(code))
        is_pointer = self.function.return_type.is_pointer
        shadows = signatures.result_shadows(lanes, code) if is_pointer else []
        code.ret(pack(code, [tape.state, *value, *shadows]))


def _hoist_allocas(function: Function) -> None:
    """A static alloca must stay in the entry block when that is split."""
    entry = function.entry
    for alloca in reversed(list(filter(stack.is_static_alloca, entry.instructions))):
        if alloca is not entry.instructions[0]:
            alloca.insert_before(entry.instructions[0])


def pass_only_what_is_needed(functions: Sequence[Sweeps]) -> None:
    """Give poison to each parameter of a reverse half that nothing is computed from.

    A reverse half takes its forward half's arguments again, since the caller can mostly compute
    them for free. This is the liveness analysis that keeps the others off the caller's tape.
    """
    pending: list[tuple[Sweeps, Value]] = []
    # For each parameter not yet known to be needed, the calls that give it a value.
    waiting: dict[Value, list[tuple[Sweeps, Instruction, int]]] = defaultdict(list)
    passed = {sweeps: sweeps.passed() for sweeps in functions}
    for sweeps in functions:
        calls = sweeps.reverse_cfg.calls
        for mirror in sweeps.reverse_cfg.mirrors.values():
            for instruction in mirror.instructions:
                count, callee = calls.get(instruction, 0), instruction.called_function
                pending += [(sweeps, each) for each in instruction.operands[count:]]
                for parameter in callee.arguments[:count] if callee else ():
                    waiting[parameter].append((sweeps, instruction, parameter.index))
    seen: set[Value] = set()
    while pending:
        sweeps, value = pending.pop()
        if value in seen or sweeps.rematerialization.origin(value) is None:
            continue
        seen.add(value)
        pending += [(sweeps, each) for each in sweeps.rematerialization.recipe(value) or ()]
        if value in passed[sweeps]:
            givers = waiting.pop(passed[sweeps][value], ())
            pending += [(caller, call.operand(index)) for caller, call, index in givers]
    for givers in waiting.values():
        for _, call, index in givers:
            call.set_operand(index, Poison(call.operand(index).type))
