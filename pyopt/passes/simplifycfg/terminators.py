"""Terminators that can be replaced by simpler ones."""

from __future__ import annotations

from pyopt.ir import (
    I32,
    TOKEN,
    Block,
    Builder,
    Constant,
    ConstantInt,
    Function,
    Instruction,
    MDNode,
    MDString,
    Poison,
)
from pyopt.pass_api import report
from pyopt.passes.simplifycfg.graph import Graph
from pyopt.transforms.calls import change_to_call
from pyopt.transforms.cfg import decided_target, drop_edge, jump_to, replace_terminator

SIMPLIFIED_TERMINATORS = frozenset(("br", "switch", "indirectbr", "invoke"))
# Under Windows's SEH, a `nounwind` call may still reach a handler.
_ASYNCHRONOUS_PERSONALITIES = ("__C_specific_handler", "_except_handler")


def simplify_terminator(graph: Graph, terminator: Instruction, successors: list[Block]) -> bool:
    """For any terminator but a plain jump. True if it was replaced."""
    block = terminator.parent
    if terminator.opcode == "invoke":
        if _cannot_unwind(terminator):
            change_to_call(terminator)
    elif (target := _only_target(terminator, successors)) is not None:
        jump_to(terminator, target)
    elif terminator.opcode == "switch":
        _shrink_switch(terminator, successors[0])
    if terminator.parent is not None or block is None:
        return False
    report.count("terminators simplified")
    graph.unlink(block, successors)
    graph.link(block, block.successors)
    graph.erase_orphans(successors)
    return True


def _only_target(branch: Instruction, successors: list[Block]) -> Block | None:
    """The one block that a branch or switch can usefully go to, if there is just one."""
    if isinstance(branch.operand(0), Constant) and (target := decided_target(branch)) is not None:
        return target
    if branch.opcode != "br":
        return successors[0] if len(set(successors)) == 1 else None
    if_true, if_false = successors
    for side, other in ((if_true, if_false), (if_false, if_true)):
        first = side.instructions.first
        if side is other or (first is not None and first.opcode == "unreachable"):
            return other
    return None


def _cannot_unwind(invoke: Instruction) -> bool:
    if not invoke.has_attribute("nounwind"):
        return False
    function = invoke.function
    personality = function.personality
    if not isinstance(personality, Function) or function.module.flag("eh-asynch"):
        return False
    return not personality.name.startswith(_ASYNCHRONOUS_PERSONALITIES)


def _shrink_switch(switch: Instruction, default: Block) -> None:
    """Drop the cases that go where the default does. One case left is a comparison."""
    cases = switch.cases
    kept = [index for index, (_, target) in enumerate(cases) if target is not default]
    if len(kept) == len(cases) > 1:
        return
    for _ in range(len(cases) - len(kept)):
        drop_edge(switch.block, default)
    value, weights = switch.operand(0), _weights(switch, kept)
    if len(kept) == 1:
        constant, target = cases[kept[0]]
        new = Instruction("br", (Builder(switch).icmp("eq", value, constant), target, default))
        weights.reverse()
    else:
        new = Instruction("switch", (value, default, *(each for i in kept for each in cases[i])))
    if weights:
        new.metadata["prof"] = MDNode([MDString("branch_weights"), *weights])
    if (hint := switch.metadata.get("unpredictable")) is not None:
        new.metadata["unpredictable"] = hint
    replace_terminator(switch, new)


def _weights(switch: Instruction, kept: list[int]) -> list[ConstantInt]:
    """The branch weights of the default, which takes over the dropped cases, and the kept cases."""
    profile = switch.metadata.get("prof")
    given = [] if profile is None else [w for w in profile.elements if isinstance(w, ConstantInt)]
    if len(given) != len(switch.successors):
        return []
    weights = [given[index + 1] for index in kept]
    rest = sum(each.value for each in given) - sum(each.value for each in weights)
    return [ConstantInt(I32, min(rest, (1 << 32) - 1)), *weights]


def end_blocks_at_noreturn(function: Function) -> None:
    """Put `unreachable` after each call that never returns, in place of what followed."""
    before_token: set[Instruction] = set()
    for call in function.find("call"):
        following = call.next
        if following is None or following.opcode == "unreachable":
            continue
        if not call.has_attribute("noreturn") or call.tail == "musttail":
            continue
        if call.intrinsic == "llvm.experimental.deoptimize" or following in before_token:
            continue
        block = call.block
        rest = [following]
        while rest[-1].next is not None:
            rest.append(rest[-1].next)
        # A token cannot be poison.
        if tokens := [index for index, each in enumerate(rest) if each.type is TOKEN]:
            before_token.update(rest[: tokens[-1] + 1])
            continue
        for successor in block.successors:
            drop_edge(block, successor)
        for instruction in reversed(rest):
            for record in instruction.debug_records:
                record.erase()
            if instruction.is_used:
                instruction.replace_all_uses_with(Poison(instruction.type))
            instruction.erase()
        builder = Builder(block)
        builder.debug_loc = call.debug_loc
        builder.unreachable()
        report.count("blocks cut short")
