"""Makes a body that replaces an `invoke` unwind to that invoke's landing pad.

Its calls become invokes, its landing pads also catch what the outer one does, and each `resume`
branches to just after the outer pad.
"""

from __future__ import annotations

from pyopt.ir import Builder, InlineAsm, Instruction, Poison, Value, intrinsics
from pyopt.transforms.calls import change_to_invoke
from pyopt.transforms.local import replace_instruction


class OuterPad:
    """The landing pad of an invoke that is being inlined. Make it before the invoke is erased."""

    def __init__(self, invoke: Instruction) -> None:
        self._block = invoke.successors[1]
        pad = self._block.first_non_phi
        assert pad is not None
        self._pad = pad
        self._phis: list[tuple[Instruction, Value]] = []
        for phi in self._block.phis:
            self._phis.append((phi, phi.incoming_value(invoke.block)))
            phi.remove_incoming(invoke.block)

    def receive(self, body: list[Instruction]) -> None:
        """Route all that `body` throws here."""
        resumes = []
        # Going backwards, each split moves only the instructions up to the previous one.
        for instruction in reversed(body):
            if instruction.opcode == "call" and _may_unwind(instruction):
                self._make_invoke(instruction)
            elif instruction.opcode == "landingpad":
                self._add_clauses(instruction)
            elif instruction.opcode == "resume":
                resumes.append(instruction)
        if resumes:
            self._forward(resumes[::-1])
        for phi, _ in self._phis:
            if not self._block.is_used:
                phi.replace_with(Poison(phi.type))

    def _make_invoke(self, call: Instruction) -> None:
        invoke = change_to_invoke(call, self._block, call.name and f"{call.name}.noexc")
        for phi, value in self._phis:
            phi.add_incoming(value, invoke.block)

    def _add_clauses(self, inner: Instruction) -> None:
        outer = self._pad
        clauses = dict.fromkeys(
            pair
            for pad in (inner, outer)
            for pair in zip(pad.details.clauses, pad.operands, strict=True)
        )
        details = inner.details._replace(
            flags=inner.flags | outer.flags, clauses=tuple(kind for kind, _ in clauses)
        )
        operands = tuple(value for _, value in clauses)
        if details != inner.details or operands != inner.operands:
            replace_instruction(inner, Instruction("landingpad", operands, details, inner.type))

    def _forward(self, resumes: list[Instruction]) -> None:
        block, pad = self._block, self._pad
        assert pad.next is not None
        handler = block.split_before(pad.next, block.name and f"{block.name}.body")
        builder = Builder(handler.instructions[0])
        builder.debug_loc = None
        sources = [resume.block for resume in resumes]
        for outer, value in (*self._phis, (pad, None)):
            merged = builder.phi(outer.type, (), outer.name and f"{outer.name}.body")
            outer.replace_all_uses_with(merged)
            thrown = [value or resume.operand(0) for resume in resumes]
            merged.incoming = [(outer, block), *zip(thrown, sources, strict=True)]
        for resume in resumes:
            Builder(resume).br(handler)
            resume.erase()


def _may_unwind(call: Instruction) -> bool:
    callee = call.callee
    if isinstance(callee, InlineAsm):
        return "unwind" in callee.flags
    if call.intrinsic and "may unwind" not in intrinsics.describe(call.intrinsic).traits:
        return False
    return not call.has_attribute("nounwind")
