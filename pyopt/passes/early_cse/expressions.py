"""When two instructions compute the same value."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.analysis.permissions import why_not_mergeable
from pyopt.ir import TOKEN, VOID, Instruction
from pyopt.ir.opcodes import swapped_predicate
from pyopt.pass_api import report
from pyopt.transforms.merging import merge_instructions


def expression_key(instruction: Instruction) -> Hashable:
    """Equal for instructions that differ only in flags, metadata or the order of operands."""
    opcode, details, operands = instruction.opcode, instruction.details, instruction.operands
    predicate = details.predicate
    # Any fixed order of the operands will do. It is only in the key, so the output does not vary.
    if (opcode.is_commutative or predicate) and id(operands[0]) > id(operands[1]):
        operands, predicate = operands[::-1], predicate and swapped_predicate(predicate)
    return opcode, instruction.type, operands, predicate, details.source_type, details.indices


def call_key(call: Instruction) -> Hashable | None:
    """For a call that writes no memory. None if even an identical call may give something else."""
    details = call.details
    if call.type in (VOID, TOKEN) or details.bundles or details.tail == "musttail":
        return None
    if "noalias" in details.return_attributes:
        return None
    # A coroutine may wake up on another thread, with other thread-local addresses.
    if "presplitcoroutine" in call.function.attributes:
        return None
    return details._replace(flags=frozenset(), tail=""), call.operands


def try_to_reuse(earlier: Instruction, later: Instruction) -> bool:
    """Replace `later` by an equal instruction, unless what is attached to them forbids it."""
    reason = why_not_mergeable(earlier, later)
    if reason is None:
        merge_instructions(earlier, later)
    elif report.wants_remarks("missed"):
        message = f"an equal '{later.opcode}' is not reused: {reason}"
        report.remark(message, report.in_source(later), "missed", function=later.function)
    return reason is None
