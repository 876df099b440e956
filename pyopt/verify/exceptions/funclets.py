"""Funclets, the handlers of Windows-style exceptions.

    dispatch:  %switch = catchswitch within none [label %handler] unwind to caller
    handler:   %catch = catchpad within %switch [ptr null, i32 64, ptr null]
               call void @report() [ "funclet"(token %catch) ]
               catchret from %catch to label %done

Each pad names its parent, so the pads of a function form a tree. An unwind edge leaves any number
of pads and enters exactly one. The run-time system has one table entry for each funclet, so all the
edges that leave a funclet must go to the same pad.
"""

from __future__ import annotations

from pyopt.analysis.scc import nodes_in_cycles
from pyopt.diagnostics import PyoptError
from pyopt.ir import Block, ConstantZero, Function, Instruction, Value
from pyopt.verify.errors import invalid, placed, require
from pyopt.verify.exceptions import check_pad, check_unwind_edge, unwind_target
from pyopt.verify.queries import bundle_operands, is_instruction

_FUNCLET_PADS = ("catchpad", "cleanuppad")
# The opcodes that the first operand of each instruction may have. "none" is the function itself.
_PARENTS = {
    "catchswitch": (*_FUNCLET_PADS, "none"),
    "cleanuppad": (*_FUNCLET_PADS, "none"),
    "catchpad": ("catchswitch",),
    "catchret": ("catchpad",),
    "cleanupret": ("cleanuppad",),
}


def check_funclet_instruction(instruction: Instruction) -> None:
    """Check all the funclets of this instruction's function, once for each revision."""
    instruction.function.cached(_check_function)


def _check_function(function: Function) -> None:
    for instruction in function.find(*_PARENTS):
        _check_alone(instruction)
    pads = function.find("catchswitch", *_FUNCLET_PADS)
    _reject_cycles({pad: _parent(pad) for pad in pads}, "a pad cannot be nested within itself")
    # Where the unwind edges that leave each pad go. None stands for the caller.
    exits: dict[Instruction, Instruction | None] = {}
    for terminator in function.find("invoke", "catchswitch", "cleanupret"):
        _check_edge(terminator, exits)
    for pad in pads:
        if pad.opcode == "catchpad" and pad in exits:
            message = "an edge out of a catchpad must unwind to where its catchswitch does"
            require(exits[pad] is _target_pad(pad._operands[0]), message, pad)
    _reject_cycles(exits, "these pads unwind to each other in a cycle")


def _reject_cycles(following: dict[Instruction, Instruction | None], message: str) -> None:
    edges = {pad: [each] if each in following else [] for pad, each in following.items()}
    cyclic = nodes_in_cycles(edges)
    for pad in following:
        require(pad not in cyclic, message, pad)


def _check_alone(instruction: Instruction) -> None:
    opcode, parent = instruction.opcode, instruction._operands[0]
    allowed = _PARENTS[opcode]
    if not is_instruction(parent, *allowed) and not ("none" in allowed and _is_none(parent)):
        raise invalid(f"'{opcode}' must name {' or '.join(map(repr, allowed))}", instruction)
    try:
        if opcode.is_pad:
            check_pad(instruction)
        check_unwind_edge(instruction)
    except PyoptError as error:
        raise placed(error, instruction) from None
    if opcode == "catchswitch":
        handlers = [b for b in instruction.successors if b is not unwind_target(instruction)]
        are_catches = all(is_instruction(block.first_non_phi, "catchpad") for block in handlers)
        require(
            handlers and are_catches,
            "a catchswitch needs handlers that start with 'catchpad'",
            instruction,
        )
    elif opcode in _FUNCLET_PADS:
        for user in instruction.instruction_users:
            is_proper = user.opcode in ("call", "invoke", *_PARENTS)
            require(is_proper, f"'{user.opcode}' cannot use the token of a pad", user)


def _is_none(token: Value) -> bool:
    return isinstance(token, ConstantZero)


def _parent(pad: Instruction) -> Instruction | None:
    parent = pad._operands[0]
    return parent if isinstance(parent, Instruction) else None


def _target_pad(terminator: Value) -> Instruction | None:
    assert isinstance(terminator, Instruction)
    target = unwind_target(terminator)
    return None if target is None else target.first_non_phi


def _source_pad(terminator: Instruction) -> Instruction | None:
    """The innermost pad that an unwind edge starts in."""
    if terminator.opcode == "catchswitch":
        return terminator
    if terminator.opcode == "cleanupret":
        return _parent(terminator)
    for pad in bundle_operands(terminator, "funclet") or ():
        if is_instruction(pad, *_FUNCLET_PADS):
            return pad
    return None


def _check_edge(terminator: Instruction, exits: dict[Instruction, Instruction | None]) -> None:
    """Follow one unwind edge out of the pads that it leaves, and note where they unwind to."""
    pad, target = _source_pad(terminator), _target_pad(terminator)
    if target is None and terminator.opcode == "catchswitch":
        return  # It has no way to say that it never unwinds, so this promises nothing.
    if target is not None and not is_instruction(target, "catchswitch", "cleanuppad"):
        return  # The rules of that pad apply.
    if pad is None and terminator.intrinsic:
        return  # The markers of `__try` scopes are invoked without a bundle.
    shared = None if target is None else _parent(target)
    if terminator.opcode == "cleanupret":
        require(pad is not shared, "a cleanupret must leave its cleanuppad", terminator)
    while pad is not shared:
        if pad is None:
            raise invalid("an unwind edge can enter only one pad", terminator)
        require(pad is not target, "a pad cannot handle its own exceptions", terminator)
        message = "all the unwind edges out of a funclet must go to the same pad"
        require(exits.setdefault(pad, target) is target, message, terminator)
        pad = _parent(pad)


def check_runtime_call(call: Instruction) -> None:
    """An intrinsic that becomes a real call needs the bundle that a real call would have."""
    if bundle_operands(call, "funclet") is None:
        is_outside = call.block not in call.function.cached(_blocks_in_funclets, flow_only=True)
        require(is_outside, 'inside a funclet, this intrinsic needs a "funclet" bundle')


def _blocks_in_funclets(function: Function) -> set[Block]:
    pending = [pad.block for pad in function.find(*_FUNCLET_PADS)]
    found = set(pending)
    while pending:
        terminator = pending.pop().terminator
        if terminator.opcode == "catchret" and _returns_to_function(terminator):
            continue
        for successor in terminator.successors:
            first = successor.first_non_phi
            if successor not in found and first is not None and not first.opcode.is_pad:
                found.add(successor)
                pending.append(successor)
    return found


def _returns_to_function(catchret: Instruction) -> bool:
    catch = _parent(catchret)
    switch = catch and _parent(catch)
    return switch is None or _parent(switch) is None
