"""Finds the values that a program may compute and then discard.

Data that a program masks out is often NaN or infinite, as for a missing sample or an absent bound.
The adjoint of what was computed from it is 0, and must stay 0 when it is multiplied by that data.
A guard on every product would cost a quarter more time, so only the values found here get one:

- Everything that flows into one side of a mask. A mask is a condition on data that has no
  derivative, such as `valid[i]`, or a test for NaN or infinity.
- The expression behind any other choice, such as `fmin(w * y[i], 2)`, as far back as a sum that
  is carried around a loop or kept in memory. That keeps guards out of the sum before a ReLU.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.natural_loops import loops
from pyopt.ir import Block, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.regions import Region
from pyopt.passes.loop_adjoints.analysis.singularities import is_not_finite
from pyopt.passes.loop_adjoints.program import ReturningBody
from pyopt.passes.loop_adjoints.type_analysis.type_inference import Node

# How many values behind a condition are looked at.
_LONGEST_CONDITION = 32


def maskable(activity: Activity) -> defaultdict[Node, int]:
    """The bytes whose adjoint may be 0 because they are discarded."""
    seeds: dict[Node, int] = {}
    for body in activity.program.bodies.values():
        for node in _behind_masks(activity, body):
            seeds[node] = activity.active(node) if isinstance(node, Value) else 1
    found = activity.reaching(seeds)
    for body in activity.program.bodies.values():
        for value in _behind_choices(activity, body):
            found[value] = activity.active(value)
    return found


def _behind_choices(activity: Activity, body: ReturningBody) -> Iterator[Value]:
    """The values that a comparison tests or a selection may drop, and the expressions for them."""
    forest = loops(body.function)
    pending = [value for each in body.instructions for value in _alternatives(activity, each)]
    seen: set[Value] = set()
    stored = _stored_products(activity, body) if pending else {}
    while pending:
        value = pending.pop()
        if value in seen or not isinstance(value, Instruction) or not activity.active(value):
            continue
        seen.add(value)
        yield value
        if value.opcode == "load":
            regions = activity.points_to.targets(value.pointer)
            pending += [each for region in regions for each in stored.pop(region, ())]
        loop = forest.loop_of(value.block)
        is_carried = value.opcode == "phi" and loop is not None and loop.header is value.block
        if not is_carried:
            operands = (each for each in value.operands if isinstance(each, Instruction))
            pending += [each for each in operands if forest.loop_of(each.block) is loop]


def _stored_products(activity: Activity, body: ReturningBody) -> dict[Region, list[Value]]:
    """The products that go straight into each region. A sum in memory is not among them."""
    found: dict[Region, list[Value]] = defaultdict(list)
    for store in body.instructions:
        value = store.operand(0) if store.opcode == "store" else None
        if isinstance(value, Instruction) and value.opcode == "fmul":
            for region in activity.points_to.targets(store.pointer):
                found[region].append(value)
    return found


def _alternatives(activity: Activity, instruction: Instruction) -> tuple[Value, ...]:
    rule = activity.rules.get(instruction)
    is_choice = instruction.opcode in ("select", "fcmp") or (rule is not None and rule.is_choice)
    return instruction.operands if is_choice else ()


def _behind_masks(activity: Activity, body: ReturningBody) -> Iterator[Node]:
    forks = {block for block in body.blocks if _ends_in_mask(activity, body, block)}
    tree = dominator_tree(body.function)
    # For each block, the first block of the innermost side of a mask that it is on.
    sides: dict[Block | None, Block | None] = {None: None}
    for block in body.blocks:
        above = tree.parent[block]
        is_first = above in forks and set(body.predecessors(block)) == {above}
        sides[block] = block if is_first else sides[above]
    for user in body.instructions:
        side = sides[user.block]
        if user.opcode == "phi":
            yield from (v for v, source in user.incoming if source in forks or sides.get(source))
        elif user.opcode == "select" and _is_mask(activity, user.operand(0)):
            yield from user.operands[1:]
        elif side is not None:
            for each in user.operands:
                if not isinstance(each, Instruction) or sides[each.block] is not side:
                    yield each
                if each.type.is_pointer and user.opcode.reads_memory:
                    yield from activity.points_to.targets(each)


def _ends_in_mask(activity: Activity, body: ReturningBody, block: Block) -> bool:
    branch = block.terminator
    targets = {each for each in block.successors if each in body.blocks}
    if branch.opcode not in ("br", "switch") or len(targets) < 2:
        return False
    loop = loops(body.function).loop_of(block)
    ends_loop = loop is not None and not all(each in loop for each in targets)
    return _is_mask(activity, branch.operand(0), counts_integers=not ends_loop)


def _is_mask(activity: Activity, condition: Value, counts_integers: bool = True) -> bool:
    """Whether a condition comes from data without a derivative, or tests for NaN or infinity."""
    pending = [condition]
    for value in pending:
        if not isinstance(value, Instruction) or not value.type.scalar.is_integer:
            continue
        operands = value.operands[:_LONGEST_CONDITION]
        floats = [each for each in operands if each.type.scalar.is_float]
        if floats:
            if _tests_finiteness(value) or not any(activity.varied[each] for each in floats):
                return True
        elif value.opcode == "load":
            if counts_integers:
                return True
        elif len(pending) < _LONGEST_CONDITION:
            pending += [each for each in operands if each not in pending]
    return False


def _tests_finiteness(test: Instruction) -> bool:
    if test.opcode != "fcmp":
        return test.opcode.is_call or test.opcode == "bitcast"
    left, right = test.operands
    return (
        test.predicate in ("ord", "uno") or left is right or any(map(is_not_finite, (left, right)))
    )
