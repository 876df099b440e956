"""The states of a team's threads, and their synchronization in the reverse sweep.

A thread's state lasts from one parallel region to the next, so its tape is one stack for all.
Entering and leaving a critical section each draw a ticket from one counter. The reverse sweep
counts it down, and a thread passes such a point only when its ticket is up.
"""

from __future__ import annotations

from pyopt.ir import I32, PTR, VOID, Value
from pyopt.passes.loop_adjoints.openmp.calls import BARRIER
from pyopt.passes.loop_adjoints.routines import pool, stack
from pyopt.passes.loop_adjoints.routines.definition import Code, routine
from pyopt.passes.loop_adjoints.routines.stack import State


def thread_id(code: Code, location: Value) -> Value:
    """The library's own number for the running thread."""
    return code.libc("__kmpc_global_thread_num", I32, location)


@routine("team.barrier")
def barrier(code: Code, location: Value, has_team: Value) -> None:
    with code.when(has_team):
        code.libc(BARRIER, VOID, location, thread_id(code, location))


def _leader(code: Code, state: Value) -> Value:
    """The state of the thread that called the gradient."""
    leader = code.get(state, State.LEADER)
    return code.select(code.is_null(leader), state, leader)


@routine("team.add_workers")
def add_workers(code: Code, parent: Value, count: Value) -> None:
    """Make sure that there are states for `count` threads."""
    link, left = code.variable(code.address(parent, State.WORKERS)), code.variable(count)
    with code.repeat_while(lambda: code.icmp("sgt", code.read(left), 0)):
        with code.when(code.is_null(code.load(PTR, code.read(link)))):
            size = code.runtime.size(State.WORDS * code.runtime.word_bytes)
            code.store(code.checked(code.runtime.allocate(code, size)), code.read(link))
        code.store(code.address(code.load(PTR, code.read(link)), State.SIBLING), link)
        code.store(code.sub(code.read(left), 1), left)


@routine("team.worker", PTR)
def worker(code: Code, parent: Value) -> Value:
    """The state of the running thread."""
    state = code.variable(code.get(parent, State.WORKERS))
    left = code.variable(code.libc("omp_get_thread_num", I32))
    with code.repeat_while(lambda: code.icmp("sgt", code.read(left), 0)):
        code.store(code.get(code.read(state), State.SIBLING), state)
        code.store(code.sub(code.read(left), 1), left)
    code.set(code.read(state), State.LEADER, _leader(code, parent))
    return code.read(state)


@routine("team.release")
def release_workers(code: Code, parent: Value) -> None:
    runtime = code.runtime
    with code.each_node(code.get(parent, State.WORKERS), State.SIBLING) as state:
        code.call(code.block.function, [state])
        pool.free_retained(runtime, code, state)
        stack.release(runtime, code, state)
        runtime.free(code, state)


@routine("team.draw_ticket", None)
def draw_ticket(code: Code, state: Value) -> Value:
    counter = code.address(_leader(code, state), State.EVENTS)
    return code.atomicrmw("add", counter, code.runtime.size(1), ordering="monotonic")


@routine("team.await_turn")
def await_turn(code: Code, state: Value, ticket: Value) -> None:
    counter, align = code.address(_leader(code, state), State.EVENTS), code.runtime.word_bytes

    def is_early() -> Value:
        drawn = code.runtime.as_integer(
            code.load(code.word, counter, align=align, ordering="acquire")
        )
        return code.icmp("ne", drawn, code.add(ticket, 1))

    with code.repeat_while(is_early):
        code.libc("sched_yield", I32)
    code.runtime.as_integer(code.store(ticket, counter, align=align, ordering="release"))
