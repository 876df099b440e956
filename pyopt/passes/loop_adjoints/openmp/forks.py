"""Turns the calls that stand for parallel regions back into forks.

Each becomes a call of a wrapper with the same signature. The wrapper puts the arguments in a record
and forks; each thread takes them out and calls the function. In reverse mode a thread calls it with
a tape of its own, and the reverse half runs on as many threads as the forward half did. Gradients
that the threads return, as those of `firstprivate` numbers, are summed.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

from pyopt.ir import (
    I32,
    PTR,
    TRUE,
    VOID,
    Builder,
    ConstantInt,
    Function,
    FunctionType,
    Instruction,
    StructType,
    Value,
    zero,
)
from pyopt.pass_api.quiet import quietly
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.runtime import pack, returned_values
from pyopt.passes.loop_adjoints.openmp import calls
from pyopt.passes.loop_adjoints.reverse.tape import ALIGN, Tape
from pyopt.passes.loop_adjoints.routines import teams
from pyopt.passes.loop_adjoints.routines.definition import Code
from pyopt.passes.loop_adjoints.routines.stack import State
from pyopt.passes.mem2reg import promote

# The library gives each thread these first parameters: two pointers to its numbers.
_OWN = 2
_FEWER_THREADS = "the reverse sweep of a parallel region got fewer threads than the forward sweep"


class Sweep(Enum):
    """What a function in a parallel region has to do with the tape."""

    NONE = auto()
    FORWARD = auto()
    REVERSE = auto()


def fork(context: Context, call: Instruction, location: Value, sweep: Sweep) -> None:
    """Have a team of threads make a call."""
    wrapper = _Wrapper(context, call, location, sweep).function
    if call.bundles:
        call.replace_with(Builder(call).call(wrapper, call.arguments))
    else:
        call.callee = wrapper


def restore_forks(context: Context, functions: Iterable[Function]) -> None:
    """For the regions that have no derivative, and so are still the calls that they became."""
    for call in [each for function in functions for each in function.find("call")]:
        if (location := calls.region_location(call)) is not None:
            fork(context, call, location, Sweep.NONE)


class _Wrapper:
    """The record has the arguments, then the gradients, then the size of the team."""

    def __init__(self, context: Context, call: Instruction, location: Value, sweep: Sweep) -> None:
        callee = call.called_function
        assert callee is not None
        self._attributes = call.function.attributes
        self._context, self._runtime = context, context.runtime
        self._callee, self._location, self._sweep = callee, location, sweep
        self._passed = [each.type for each in callee.arguments[_OWN:]]
        result = callee.return_type
        self._gradients = list(result.elements[:-1]) if isinstance(result, StructType) else []
        self._record = StructType([*self._passed, *self._gradients, I32])
        self.function = self._add("parallel", callee.function_type)
        self._build_wrapper(Code(self._runtime, self.function.add_block()))

    def _add(self, suffix: str, type: FunctionType) -> Function:
        function = self._callee.module.add_function(
            f"{self._callee.name}.{suffix}", type, "internal"
        )
        function.attributes = self._attributes
        return function

    def _field(self, code: Code, record: Value, index: int) -> Value:
        return code.gep(self._record, record, [0, index % self._record.element_count])

    def _gradient_fields(self, code: Code, record: Value) -> list[Value]:
        first = len(self._passed)
        return [self._field(code, record, first + each) for each in range(len(self._gradients))]

    def _build_wrapper(self, code: Code) -> None:
        record, arguments = code.alloca(self._record), self.function.arguments
        for index, argument in enumerate(arguments[_OWN:]):
            code.store(argument, self._field(code, record, index))
        if self._sweep is Sweep.NONE:
            self._fork(code, record)
            code.ret()
            return
        tape, size = (
            Tape(self._context, self.function, arguments[-1]),
            self._field(code, record, -1),
        )
        tape.take_over(code, arguments[-2])
        gradients = self._gradient_fields(code, record)
        if self._sweep is Sweep.FORWARD:
            self._fork(code, record)
            forked = code.load(I32, size)
            tape.reserve(forked, self._runtime.size(ALIGN))
            tape.write(code, tape.push(code, ALIGN), 0, forked)
        else:
            team = tape.read(code, tape.pop(code, ALIGN), 0, I32)
            tape.unreserve(code.store(team, size))
            for type, field in zip(self._gradients, gradients, strict=True):
                code.store(zero(type), field)
            thread = teams.thread_id(code, self._location)
            code.libc("__kmpc_push_num_threads", VOID, self._location, thread, team)
            self._fork(code, record)
        sums = [code.load(*each) for each in zip(self._gradients, gradients, strict=True)]
        code.ret(pack(code, [*sums, tape.top(code)]))
        tape.finish()
        with quietly():
            promote(self.function, [tape.top_variable], warn=False)

    def _fork(self, code: Code, record: Value) -> None:
        thread = self._add("thread", FunctionType(VOID, [PTR, PTR, PTR]))
        self._build_thread(Code(self._runtime, thread.add_block()), *thread.arguments)
        type = FunctionType(VOID, [PTR, I32, PTR], is_vararg=True)
        fork_call = self._runtime.module.declare_function(calls.FORK, type)
        code.call(fork_call, [self._location, ConstantInt(I32, 1), thread, record])

    def _build_thread(self, code: Code, global_id: Value, local_id: Value, record: Value) -> None:
        given = [code.load(t, self._field(code, record, at)) for at, t in enumerate(self._passed)]
        if self._sweep is Sweep.NONE:
            code.call(self._callee, [global_id, local_id, *given])
            code.ret()
            return
        *shared, _, parent = given
        self._gather(code, parent, self._field(code, record, -1))
        state = teams.worker(self._runtime, code, parent)
        arguments = [global_id, local_id, *shared, code.get(state, State.TOP), state]
        *gradients, top = returned_values(code, code.call(self._callee, arguments))
        code.set(state, State.TOP, top)
        for gradient, field in zip(gradients, self._gradient_fields(code, record), strict=True):
            self._runtime.add_atomically(code, field, gradient)
        code.ret()

    def _gather(self, code: Code, parent: Value, size: Value) -> None:
        """Only inside the region is it known how many threads there are."""
        team = code.libc("omp_get_num_threads", I32)
        if self._sweep is Sweep.REVERSE:
            self._runtime.stop_if(code, code.icmp("ne", team, code.load(I32, size)), _FEWER_THREADS)
            return
        with code.when(code.is_null(code.libc("omp_get_thread_num", I32))):
            code.store(team, size)
            teams.add_workers(self._runtime, code, parent, team)
        teams.barrier(self._runtime, code, self._location, TRUE)
