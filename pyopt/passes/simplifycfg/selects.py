"""If-conversion: where both sides of a branch do little, both are run, and selects choose."""

from __future__ import annotations

from pyopt.analysis.effects import is_harmless
from pyopt.analysis.permissions import why_not_movable
from pyopt.ir import TOKEN, Block, Builder, Instruction, Poison
from pyopt.pass_api import report
from pyopt.passes.simplifycfg.graph import Graph, jump_target
from pyopt.transforms.cfg import replace_terminator
from pyopt.transforms.merging import drop_conditional_metadata

_MOST_SPECULATED = 2
_MOST_SELECTS = 3
_COSTLY = ("call", "udiv", "sdiv", "urem", "srem", "fdiv", "frem")


def branch_to_selects(graph: Graph, block: Block) -> bool:
    """Flatten an if-then or if-then-else that ends `block`, which must not end in a plain jump."""
    branch = block.terminator
    if branch.opcode != "br":
        return False
    targets = branch.successors
    join = _end_of_side(graph, targets[0])
    if join is targets[0] and len(graph.sources[join]) == 1:
        return False
    if _end_of_side(graph, targets[1]) is not join or targets[0] is targets[1]:
        return False
    if join in graph.headers or join is block:
        return False
    sides = [target for target in targets if target is not join]
    hoisted = [each for side in sides for each in side.instructions[:-1]]
    if not all(each.opcode not in _COSTLY and is_harmless(each) for each in hoisted):
        return False
    sources = [block if target is join else target for target in targets]
    if_true, if_false = sources
    choices = [(p, p.incoming_value(if_true), p.incoming_value(if_false)) for p in join.phis]
    differing = [phi for phi, a, b in choices if a is not b]
    if len(differing) > _MOST_SELECTS or any(phi.type is TOKEN for phi in differing):
        return False
    if hoisted and "strictfp" in graph.function.attributes:
        return False
    if not _may_flatten(branch, sides):
        return False

    for side in sides:
        _forget_variables(side, branch)
    for instruction in hoisted:
        drop_conditional_metadata(instruction)
        instruction.insert_before(branch)
    builder = Builder(branch)
    for phi, value, other in choices:
        if value is not other:
            value = builder.select(branch.operand(0), value, other)
            for kind in ("prof", "unpredictable"):
                if kind in branch.metadata:
                    value.metadata[kind] = branch.metadata[kind]
        for source in sources:
            phi.remove_incoming(source)
        phi.add_incoming(value, block)
        if len(graph.sources[join]) == 2:
            name = phi.name
            phi.replace_with(Poison(phi.type) if value is phi else value)
            if phi in differing and isinstance(value, Instruction):
                value.name = name
    replace_terminator(branch, Instruction("br", [join]))
    graph.unlink(block, targets)
    graph.link(block, [join])
    graph.erase_orphans(sides)
    report.count("branches turned into selects")
    return True


def _may_flatten(branch: Instruction, sides: list[Block]) -> bool:
    """Whether the attributes and metadata of the code allow it to lose its branches."""
    for instruction in (branch, *(each for side in sides for each in side.instructions)):
        if (reason := why_not_movable(instruction)) is not None:
            cause = f"because of its '{instruction.opcode}': {reason}"
            message = f"a branch is not turned into selects, {cause}"
            report.remark(message, report.in_source(branch), "missed", function=branch.function)
            return False
    return True


def _end_of_side(graph: Graph, side: Block) -> Block:
    """Where a short side of a branch goes; any other block is its own end."""
    target = jump_target(side) if len(graph.sources[side]) == 1 else None
    if target is None or len(side.instructions) > _MOST_SPECULATED + 1 or side.has_address_taken:
        return side
    return target


def _forget_variables(side: Block, branch: Instruction) -> None:
    """What a side said about a variable held on that side only, so now its value is unknown."""
    for instruction in side.instructions:
        for record in instruction.debug_records:
            if record.kind == "value":
                for index, value in enumerate(record.values):
                    record.set_operand(index, Poison(value.type))
            if record.kind in ("value", "declare"):
                record.insert_before(branch)
            else:
                record.erase()
