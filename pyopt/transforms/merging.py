"""What becomes of flags and metadata when instructions are merged or moved."""

from __future__ import annotations

from pyopt.ir import Instruction
from pyopt.ir.metadata_kinds import describe_kind
from pyopt.ir.opcodes import FAST_MATH_FLAGS


def merge_instructions(earlier: Instruction, later: Instruction) -> None:
    """Replace `later` by `earlier`, which keeps only the promises that both made.

    The two must compute the same value, and `why_not_mergeable` must have no objection.
    """
    if earlier.flags != later.flags:
        earlier.flags = _common_flags(earlier.flags, later.flags)
    for kind, node in earlier.metadata.pairs():
        if describe_kind(kind).merge != "keep" and later.metadata.get(kind) is not node:
            del earlier.metadata[kind]
    later.replace_with(earlier)


def drop_conditional_metadata(instruction: Instruction) -> None:
    """Prepare an instruction to run where the program would not have run it.

    Promises that held only under its old conditions go. So does its location, or a debugger would
    step onto a line that does not run.
    """
    for kind, _ in instruction.metadata.pairs():
        if describe_kind(kind).move == "drop":
            del instruction.metadata[kind]


def _common_flags(first: frozenset[str], second: frozenset[str]) -> frozenset[str]:
    common = _with_implied(first) & _with_implied(second)
    if "fast" in common:
        return frozenset(["fast"])
    return common - {"nusw"} if "inbounds" in common else common


def _with_implied(flags: frozenset[str]) -> frozenset[str]:
    if "fast" in flags:
        return flags.union(FAST_MATH_FLAGS)
    return flags | {"nusw"} if "inbounds" in flags else flags
