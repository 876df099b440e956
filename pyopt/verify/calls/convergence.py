"""The static rules of convergence control, which say which threads run a call together.

    entry:  %outer = call token @llvm.experimental.convergence.entry()
    loop:   %inner = call token @llvm.experimental.convergence.loop()
                         [ "convergencectrl"(token %outer) ]
            call void @barrier() [ "convergencectrl"(token %inner) ]

A function uses tokens for all its convergent calls or for none. The regions in which tokens are
live nest properly. A token enters a cycle only through the cycle's heart, which is one call of
`convergence.loop` in the block that dominates the cycle.
"""

from __future__ import annotations

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.scc import components
from pyopt.ir import Block, Function, Instruction
from pyopt.verify.errors import invalid, require
from pyopt.verify.queries import bundle_operands, is_call_of

_ENTRY = "llvm.experimental.convergence.entry"
_ANCHOR = "llvm.experimental.convergence.anchor"
_LOOP = "llvm.experimental.convergence.loop"
_DEFINITIONS = (_ENTRY, _ANCHOR, _LOOP)


def check_convergence(call: Instruction) -> None:
    """Check the whole function of a call that makes or uses a token, once for each revision."""
    call.function.cached(_check_function)


def _check_function(function: Function) -> None:
    # The calls that make or use a token, each with the token that it uses.
    controlled: dict[Instruction, Instruction | None] = {}
    uncontrolled = []
    for block in function.blocks:
        is_first = True
        for call in block.instructions:
            if not call.opcode.is_call:
                continue
            token = _used_token(call)
            if call.intrinsic in _DEFINITIONS:
                _check_definition(call, token, is_first)
            is_convergent = call.intrinsic in _DEFINITIONS or call.has_attribute("convergent")
            if call.intrinsic in _DEFINITIONS or token is not None:
                controlled[call] = token
            elif is_convergent:
                uncontrolled.append(call)
            is_first = is_first and not is_convergent
    if uncontrolled:
        message = "this convergent call needs a token, since its function uses them"
        raise invalid(message, uncontrolled[0])
    _check_nesting(function, controlled)
    _check_cycles(function, {call: token for call, token in controlled.items() if token})


def _used_token(call: Instruction) -> Instruction | None:
    operands = bundle_operands(call, "convergencectrl")
    if not operands:
        return None
    token = operands[0]
    message = 'a "convergencectrl" bundle takes the token of a convergence intrinsic'
    require(is_call_of(token, *_DEFINITIONS), message, call)
    assert isinstance(token, Instruction)
    return token


def _check_definition(call: Instruction, token: Instruction | None, is_first: bool) -> None:
    name = call.intrinsic
    if name == _LOOP:
        require(token is not None, f"{name} needs a convergence token", call)
    else:
        require(token is None, f"{name} cannot take a convergence token", call)
    if name != _ANCHOR:
        require(is_first, f"{name} must be the first convergent call of its block", call)
    if name == _ENTRY:
        require(
            "convergent" in call.function.attributes, f"{name} needs a convergent function", call
        )
        require(call.block.previous is None, f"{name} must be in the entry block", call)


def _check_nesting(function: Function, controlled: dict[Instruction, Instruction | None]) -> None:
    """The live tokens form a stack, and to use one ends the life of those above it."""
    flow, tree = control_flow(function), dominator_tree(function)
    live_at_start: dict[Block, list[Instruction]] = {}
    for block in flow.reverse_postorder:
        live = live_at_start.pop(block, [])
        for call in block.instructions:
            token = controlled.get(call)
            if token is not None:
                message = "the regions of convergence tokens must nest, and this token's has ended"
                require(token in live, message, call)
                del live[live.index(token) + 1 :]
            if call in controlled and call.intrinsic in _DEFINITIONS:
                live.append(call)
        for successor in flow.successors[block]:
            candidates = live_at_start.get(successor, live)
            live_at_start[successor] = [
                token
                for token in candidates
                if token in live and tree.dominates(token.block, successor)
            ]


def _check_cycles(function: Function, tokens: dict[Instruction, Instruction]) -> None:
    """Go through the cycles from the outside in.

    A cycle is a strongly connected component. The cycles nested in it are the components that are
    left once its header is taken out.
    """
    flow, tree = control_flow(function), dominator_tree(function)
    order = {block: index for index, block in enumerate(flow.reverse_postorder)}
    users: dict[Block, list[Instruction]] = {}
    for call in tokens:
        users.setdefault(call.block, []).append(call)
    regions = [dict.fromkeys(order)]
    while regions:
        region = regions.pop()
        edges = {
            block: [each for each in flow.successors[block] if each in region] for block in region
        }
        for blocks in components(edges):
            if len(blocks) == 1 and blocks[0] not in edges[blocks[0]]:
                continue
            cycle, header = dict.fromkeys(blocks), min(blocks, key=order.__getitem__)
            calls = [call for block in cycle for call in users.get(block, ())]
            hearts = [call for call in calls if tokens[call].block not in cycle]
            for heart in hearts:
                message = f"a token from outside a cycle can only be used by {_LOOP}"
                require(heart.intrinsic == _LOOP, message, heart)
                dominates = heart.block is header and all(tree.dominates(header, b) for b in cycle)
                require(dominates, "the heart of a cycle must dominate all of the cycle", heart)
            del cycle[header]
            if calls:
                regions.append(cycle)
