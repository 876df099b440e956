"""Whether a function's body can be copied: to a clone, or into a caller.

One cached summary of each body serves inlining, specialization and differentiation. Each of them
adds its own policy on top.
"""

from __future__ import annotations

from pyopt.analysis.identity_cache import cached_by_identity
from pyopt.analysis.permissions import (
    forbidding_attribute,
    spell_attribute,
    spell_intrinsic,
    spell_kind,
)
from pyopt.ir import AttributeSet, Function, Instruction, Type, intrinsics
from pyopt.ir.metadata_kinds import describe_kind
from pyopt.ir.opcodes import OPCODES
from pyopt.ir.stack import allocated_bytes, is_static_alloca

# Parts of the names of calling conventions that prescribe a signature, or mark an entry point.
_FIXED_CONVENTIONS = ("kernel", "intr", "signal", "amdgpu_", "ghc", "thiscall")
_NOTED_OPCODES = {"alloca", "ret", *(op for op in OPCODES.values() if op.is_call or op.is_pad)}


class BodySummary:
    """What one walk over a body finds. A reason is a phrase that starts with "it" or "the"."""

    def __init__(self, function: Function) -> None:
        self.why_not_cloneable: str | None = None
        # What rules out inlining, though the body could be cloned.
        self.why_only_cloneable: str | None = None
        # The number of instructions that are likely to cost something at run time.
        self.size = 0
        # The size of the fixed frame.
        self.stack_bytes = 0
        self.has_dynamic_alloca = False
        self.has_convergent_call = False
        self.has_funclets = False
        self.calls_setjmp = False
        # The type of its landing pads, if it has any.
        self.exception_type: Type | None = None
        self.returns: list[Instruction] = []
        # The allocas of the fixed frame.
        self.slots: list[Instruction] = []
        instructions: list[Instruction] = []
        for block in function.blocks[:]:
            if block.previous is not None and block.has_address_taken:
                self.why_not_cloneable = "the address of one of its blocks is taken"
            instructions += block.instructions[:]
        self.size = len(instructions)
        for instruction in [each for each in instructions if each.opcode in _NOTED_OPCODES]:
            opcode = instruction.opcode
            if opcode.is_call:
                self._note_call(function, instruction)
            elif opcode == "alloca":
                self._note_alloca(instruction)
            elif opcode == "ret":
                self.returns.append(instruction)
            elif opcode == "landingpad":
                self.exception_type = instruction.type
            else:
                self.has_funclets = True
                self.why_only_cloneable = "it handles exceptions with funclets"

    def _note_call(self, function: Function, call: Instruction) -> None:
        name = call.intrinsic
        if name in intrinsics.LIFETIME_MARKERS:
            self.size -= 1
            return
        details, callee = call.details, call.called_function
        if name:
            self._note_intrinsic(name)
        elif call.operand(-1) is function:
            self.why_only_cloneable = "it is recursive"
        if details.tail == "musttail":
            self.why_not_cloneable = "it makes a 'musttail' call"
        declared = details.attributes if callee is None else callee.attributes
        noted = _noted_attributes(details.attributes, declared)
        if "noduplicate" in noted:
            self.why_not_cloneable = "it makes a 'noduplicate' call"
        if "returns_twice" in noted:
            self.calls_setjmp = True
            self.why_only_cloneable = "it makes a 'returns_twice' call"
        if "convergent" in noted:
            self.has_convergent_call = True

    def _note_intrinsic(self, name: str) -> None:
        intrinsic = intrinsics.describe(name)
        if not intrinsic.allows_cloning:
            self.why_not_cloneable = f"it calls {spell_intrinsic(name)}"
        elif not intrinsic.allows_inlining:
            self.why_only_cloneable = f"it calls {spell_intrinsic(name)}"
        elif "assume-like" in intrinsic.traits:
            self.size -= 1

    def _note_alloca(self, alloca: Instruction) -> None:
        if is_static_alloca(alloca):
            self.slots.append(alloca)
            self.stack_bytes += allocated_bytes(alloca) or 0
        else:
            self.has_dynamic_alloca = True


@cached_by_identity
def _noted_attributes(at_call: AttributeSet, at_callee: AttributeSet) -> list[str]:
    names = ("noduplicate", "returns_twice", "convergent")
    return [name for name in names if name in at_call or name in at_callee]


def body_summary(function: Function) -> BodySummary:
    return function.cached(BodySummary)


def byval_parameters(owner: Function | Instruction) -> list[tuple[int, Type]]:
    """The index and the copied type of each `byval` parameter of a function or a call."""
    return _typed_attributes(owner.details.parameter_attributes, "byval")


@cached_by_identity
def _typed_attributes(parameters: tuple[AttributeSet, ...], name: str) -> list[tuple[int, Type]]:
    types = enumerate(attributes.get(name) for attributes in parameters)
    return [(index, type) for index, type in types if isinstance(type, Type)]


def why_body_may_differ(function: Function) -> str | None:
    """Why a copy of the body at hand may not stand for a call of the function."""
    if function.is_declaration:
        return "its body is not known"
    if function.is_interposable:
        return "the linker may replace it"
    if function.function_type.is_vararg:
        return "it takes a variable number of arguments"
    if "prologue" in function.header_constants:
        return "it has prologue data"
    return None


def why_not_cloneable(function: Function) -> str | None:
    """Why calls of a function may not be sent to a clone with fewer parameters."""
    if (reason := why_body_may_differ(function)) is not None:
        return reason
    if (attribute := forbidding_attribute(function, "clone")) is not None:
        return f"it has {spell_attribute(attribute)}"
    for kind, _ in function.metadata.pairs():
        if describe_kind(kind).clone == "refuse":
            return f"it has {spell_kind(kind)}"
    if any(word in function.calling_convention for word in _FIXED_CONVENTIONS):
        return f"its calling convention is '{function.calling_convention}'"
    if "prefix" in function.header_constants:
        return "it has prefix data"
    return body_summary(function).why_not_cloneable
