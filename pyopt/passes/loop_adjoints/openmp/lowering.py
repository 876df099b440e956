"""Rewrites OpenMP's regions, reductions and atomic sums into what the analyses know.

    call @__kmpc_fork_call(%loc, 1, @body, %x)
      =>  call @body(%id, %id, %x) [ "pyopt.parallel"(%loc) ]
    %how = call @__kmpc_reduce_nowait(...)
      =>  call @__kmpc_critical(...), and %how is 1

The library may choose among three ways to reduce. The first, in which each thread adds its share
inside a critical section, is always right, and leaves all arithmetic in the program.
"""

from __future__ import annotations

from pyopt.ir import I32, VOID, Builder, Constant, ConstantInt, Function, Instruction, zero
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, new_slot
from pyopt.passes.loop_adjoints.openmp import calls

_BY_CRITICAL_SECTION = ConstantInt(I32, 1)


def lower_openmp(function: Function, runtime: Runtime) -> None:
    for call in filter(calls.is_library_call, function.find("call")):
        name, builder = call.callee.name, Builder(call)
        if name == calls.FORK:
            _lower_fork(call)
        elif name in ("__kmpc_reduce", "__kmpc_reduce_nowait") and call.type is I32:
            location, thread, *_, lock = call.arguments
            runtime.call(builder, calls.CRITICAL, VOID, location, thread, lock)
            call.replace_with(_BY_CRITICAL_SECTION)
        elif name in ("__kmpc_end_reduce", "__kmpc_end_reduce_nowait"):
            runtime.call(builder, calls.END_CRITICAL, VOID, *call.arguments)
            if name == "__kmpc_end_reduce":
                runtime.call(builder, calls.BARRIER, VOID, *call.arguments[:2])
            call.erase()


def _lower_fork(fork: Instruction) -> None:
    location, _, body, *shared = fork.arguments
    if not isinstance(body, Function) or not isinstance(location, Constant):
        return
    # It stands for both of the pointers to its number that each thread gets.
    number = new_slot(fork.function, I32, zero(I32))
    arguments = [number, number, *shared]
    if body.return_type is VOID and [a.type for a in body.arguments] == [a.type for a in arguments]:
        Builder(fork).call(body, arguments, bundles=[(calls.PARALLEL, [location])])
        fork.erase()


def lower_atomic_sums(functions: list[Function]) -> list[Instruction]:
    """Replace `atomicrmw fadd` by a store of what is added. Gives those stores.

    For the analyses the two are alike: a number flows into memory. No pass may tidy the code until
    `restore_atomic_sum` has undone this.
    """
    found: list[Instruction] = []
    if not any(calls.region_location(call) for each in functions for call in each.find("call")):
        return found
    for function in functions:
        for update in function.find("atomicrmw"):
            is_sum = update.predicate in ("fadd", "fsub") and update.type.is_float
            if is_sum and not update.is_used and update.details.orderings == ("monotonic",):
                builder, term = Builder(update), update.operand(1)
                if update.predicate == "fsub":
                    term = builder.fneg(term)
                found.append(builder.store(term, update.pointer, align=update.align))
                update.erase()
    return found


def restore_atomic_sum(store: Instruction) -> None:
    Builder(store).atomicrmw("fadd", store.pointer, store.operand(0), ordering="monotonic")
    store.erase()
