"""Funclets: the exception handlers of Windows and WebAssembly, which are compiled as functions.

A call inside one must name its pad in a "funclet" operand bundle. LLVM's back end takes a call that
does not for unreachable, and deletes it.
"""

from __future__ import annotations

from pyopt.analysis.cfg import block_of, control_flow
from pyopt.ir import Block, Function, Instruction, Value


def funclet_bundles(place: Block | Instruction) -> list[tuple[str, list[Value]]]:
    """The `bundles` that a new call in this place needs. Outside a funclet there are none."""
    block = block_of(place)
    if block.function.personality is None:
        return []
    pad = block.function.cached(_enclosing_pads, flow_only=True).get(block)
    return [] if pad is None else [("funclet", [pad])]


def _enclosing_pads(function: Function) -> dict[Block, Instruction | None]:
    pads: dict[Block, Instruction | None] = {}
    for block, source in control_flow(function).search_parents.items():
        first = block.first_non_phi
        if first is not None and first.opcode in ("catchpad", "cleanuppad"):
            pads[block] = first
        elif source is None:
            pads[block] = None
        elif source.terminator.opcode == "catchret":
            pads[block] = _pad_around_catch(source.terminator.operand(0))
        else:
            pads[block] = pads[source]
    return pads


def _pad_around_catch(catchpad: Value) -> Instruction | None:
    """The funclet that a `catchret` goes back to, which is the parent of its `catchswitch`."""
    switch = catchpad.operand(0) if isinstance(catchpad, Instruction) else None
    parent = switch.operand(0) if isinstance(switch, Instruction) else None
    return parent if isinstance(parent, Instruction) else None
