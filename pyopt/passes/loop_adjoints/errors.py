"""The one shape of error: the instruction, its place in the source, and the reason."""

from __future__ import annotations

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import Instruction
from pyopt.pass_api import report


def spell(instruction: Instruction) -> str:
    """The instruction as the user's file has it: a private copy has other names."""
    location = instruction.location
    line = (location.source_line or "").strip() if location else ""
    if not line or line.startswith("define "):
        line = str(instruction).strip()
    return shorten(line.partition(", !")[0], 120)


def refusal(instruction: Instruction, reason: str) -> PyoptError:
    message = f"cannot differentiate '{spell(instruction)}': {reason}"
    if instruction.source_location is None:
        return report.error(message, instruction)
    notes = [report.note("the instruction is here", instruction)]
    return report.error(message, instruction.source_location, notes)
