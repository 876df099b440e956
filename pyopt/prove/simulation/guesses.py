"""What is likely to be true of a loop. A guess is checked before it is relied on."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from pyopt.ir import I1
from pyopt.prove.semantics import calls
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.simulation.expressions import Expression, Expressions
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.simulation.merging import (
    Location,
)
from pyopt.prove.simulation.state import Pair, Path, Side
from pyopt.prove.snapshot import Node

# Instructions of a loop, each with the value that it would have at the cut point.
Preview = list[tuple[Node, Expression]]


def next_test(source: Side, preview: Preview) -> Iterator[tuple[Hashable, PathFact]]:
    """In a rotated loop, the target has already passed the test that the source makes next."""
    for node, condition in preview:
        if node.opcode == "br" and node.block == source.block:
            yield ("true", node), PathFact("true", condition)
            yield ("false", node), PathFact("false", condition)


def bounds(
    expressions: Expressions, variable: Expression, first: Expression, tests: Preview
) -> Iterator[tuple[Hashable, PathFact]]:
    """That a variable is not poison, and how it compares with zero, its first value and limits."""
    if not variable.may_vary:
        yield "defined", PathFact("defined", variable)
    if not variable.type.is_integer or variable.type is I1:
        return
    zero = expressions.number(variable.type, 0)
    candidates: dict[Hashable, tuple[str, Expression]] = {
        "not negative": ("sge", zero),
        "positive": ("sgt", zero),
        "rises": ("sge", first),
        "falls": ("sle", first),
    }
    for node, test in tests:
        operands = expressions.literal(test)[0].operands
        sign = "u" if node.details.predicate.startswith("u") else "s"
        for counter, limit in (operands, operands[::-1]) if len(operands) == 2 else ():
            is_stepped = counter.name == "add" and variable in counter.operands
            if (counter is variable or is_stepped) and limit is not zero and not limit.may_vary:
                for order in ("lt", "le", "gt", "ge"):
                    candidates[node, order] = sign + order, limit
    for name, (predicate, limit) in candidates.items():
        yield name, PathFact("unless poison", expressions.comparison(predicate, variable, limit))


def _stored_cell(pair: Pair, side: Side, store: Node) -> Location | None:
    """The cell of a slot that a store plainly writes."""
    place = side.program.frame.places.get(store.operands[1])
    if place is None or place[0] in pair.objects or place[1] < 0:
        return None
    return Location(side.program.is_target, *place, store.operands[0].type)


def stored_cells(pair: Pair, path: Path) -> Iterator[Location]:
    """The cells that the loops plainly set and that are live, even if they are undef yet."""
    for side in path.sides:
        flow = side.program.flow
        dead = flow.scalar_slots - flow.live_at(side.block, side.position)
        for node in flow.loop_nodes(side.block):
            cell = _stored_cell(pair, side, node) if node.opcode == "store" else None
            if cell is not None and cell.node not in dead:
                yield cell


def writes_memory(pair: Pair, side: Side) -> bool:
    """Whether the loop around a side plainly changes the shared memory."""
    for node in side.program.flow.loop_nodes(side.block):
        if node.opcode == "store" and _stored_cell(pair, side, node) is None:
            return True
        is_effect = node.is_call and not is_computation(node)
        if is_effect and calls.memory_use(node, side.program.body) == "write":
            return True
    return False
