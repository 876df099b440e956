"""The iterative solver for monotone dataflow problems, forward and backward.

A problem gives a state to the start and the end of each block. `transfer` takes a state across a
block, and `join` merges those that meet. The solver visits the blocks in reverse post-order, or in
its reverse, until no state changes. States are compared with `==`, so never change one in place.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from heapq import heappop, heappush
from typing import Generic, NamedTuple, TypeVar

from pyopt.analysis.cfg import control_flow
from pyopt.diagnostics import IRError
from pyopt.ir import Block, Function

State = TypeVar("State")
# A block that changes this often is taken to show a problem without a fixed point.
_MOST_CHANGES = 10_000


class DataflowResult(NamedTuple, Generic[State]):
    """The state at the start and at the end of each reachable block."""

    before: dict[Block, State]
    after: dict[Block, State]


def solve_forward(
    function: Function,
    transfer: Callable[[Block, State], State],
    join: Callable[[State, State], State],
    *,
    entry: State,
    edge: Callable[[Block, Block, State], State] | None = None,
) -> DataflowResult[State]:
    """`transfer(block, before)` gives the state after a block, and `entry` is the first.

    An edge that has not been reached yet counts for nothing, so no top element is needed.
    `edge(source, target, state)` may adjust a state for one edge, as for a phi or a condition.
    """
    flow = control_flow(function)
    order = flow.reverse_postorder

    def incoming(block: Block, after: Mapping[Block, State]) -> State:
        states = [
            edge(source, block, after[source]) if edge else after[source]
            for source in dict.fromkeys(flow.predecessors[block])
            if source in after
        ]
        return reduce(join, states) if states else entry

    return DataflowResult(*_solve(order, flow.successors, incoming, transfer))


def solve_backward(
    function: Function,
    transfer: Callable[[Block, State], State],
    join: Callable[[State, State], State],
    *,
    exit: State,
    initial: State,
    edge: Callable[[Block, Block, State], State] | None = None,
) -> DataflowResult[State]:
    """`transfer(block, after)` gives the state before a block, and `exit` is that after the last.

    `initial` is assumed for a block until it is visited, since a loop may never reach an exit. It
    must leave any state unchanged when joined with it: the empty set, if `join` is a union.
    """
    flow = control_flow(function)

    def incoming(block: Block, before: Mapping[Block, State]) -> State:
        states = []
        for target in dict.fromkeys(flow.successors[block]):
            state = before.get(target, initial)
            states.append(edge(block, target, state) if edge else state)
        return reduce(join, states) if states else exit

    after, before = _solve(flow.reverse_postorder[::-1], flow.predecessors, incoming, transfer)
    return DataflowResult(before, after)


def _solve(
    order: list[Block],
    dependents: Mapping[Block, list[Block]],
    incoming: Callable[[Block, Mapping[Block, State]], State],
    transfer: Callable[[Block, State], State],
) -> tuple[dict[Block, State], dict[Block, State]]:
    """The state that goes into each block, and the one that comes out."""
    rank = {block: index for index, block in enumerate(order)}
    inputs: dict[Block, State] = {}
    outputs: dict[Block, State] = {}
    changes = dict.fromkeys(order, 0)
    # Blocks wait as (sweep, rank), so a change along a back edge is left to the next sweep.
    queue, queued = [(0, index) for index in range(len(order))], set(order)
    while queue:
        sweep, index = heappop(queue)
        block = order[index]
        queued.remove(block)
        inputs[block] = incoming(block, outputs)
        state = transfer(block, inputs[block])
        if block in outputs and outputs[block] == state:
            continue
        outputs[block] = state
        changes[block] += 1
        if changes[block] > _MOST_CHANGES:
            raise IRError(f"the state of {block!r} keeps changing; is the problem monotone?")
        for each in dependents[block]:
            if each in rank and each not in queued:
                queued.add(each)
                heappush(queue, (sweep if rank[each] > index else sweep + 1, rank[each]))
    return inputs, outputs
