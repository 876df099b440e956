"""Whether a call can be replaced by its callee's body without changing what the program does."""

from __future__ import annotations

from functools import lru_cache

from pyopt.ir import AttributeSet, Function, Instruction, Type, Value
from pyopt.ir.data_layout import data_layout
from pyopt.ir.stack import allocated_bytes, is_static_alloca, stack_pointer_type

# Intrinsics that look at their function's own frame, or that unwind in ways of their own.
_FRAME_INTRINSICS = (
    *("llvm.localescape", "llvm.icall.branch.funnel", "llvm.coro.", "llvm.gcroot"),
    *("llvm.returnaddress", "llvm.addressofreturnaddress", "llvm.frameaddress", "llvm.sponentry"),
    *("llvm.stackprotector", "llvm.eh.sjlj.", "llvm.eh.return", "llvm.eh.unwind.init"),
    *("llvm.eh.dwarf.cfa", "llvm.wasm.throw", "llvm.wasm.rethrow", "llvm.seh.", "llvm.swift."),
    *("llvm.experimental.deoptimize", "llvm.experimental.guard", "llvm.experimental.gc."),
    *("llvm.experimental.patchpoint", "llvm.experimental.convergence.", "llvm.call.preallocated"),
)
_UNCOPYABLE_PARAMETERS = ("inalloca", "preallocated", "swifterror", "swiftasync")
# Attributes that change what a body means or which code it may become, so both must agree on them.
_MUST_MATCH = (
    *("target-cpu", "target-features", "use-soft-float", "denormal", "strictfp", "sanitize_"),
    *("safestack", "shadowcallstack", "noprofile", "use-sample-profile", "no-builtin"),
    *("sign-return-address", "branch-", "aarch64_", "ptrauth-", "amdgpu-ieee", "amdgpu-dx10"),
    *("null_pointer_is_valid", "instrument-function-", "split-stack", "disable_sanitizer"),
)


class Body:
    """What inlining needs to know about a function's body."""

    def __init__(self, function: Function) -> None:
        self.obstacle: str | None = None
        # Instructions that are likely to cost something at run time.
        self.size = 0
        self.stack_bytes = 0
        self.has_dynamic_alloca = self.has_convergent_call = False
        self.exception_type: Type | None = None
        # What each `ret` gives.
        self.results: list[Value] = []
        for block in function.blocks:
            if block.has_address_taken:
                self.obstacle = "the address of one of its blocks is taken"
            self.size += len(block.instructions)
            for instruction in block.instructions:
                opcode = instruction.opcode
                if opcode.is_call:
                    self._note_call(function, instruction)
                elif opcode == "alloca":
                    self._note_alloca(instruction)
                elif opcode == "ret":
                    self.results += instruction.operands
                elif opcode == "landingpad":
                    self.exception_type = instruction.type
                elif opcode.is_pad:
                    self.obstacle = "it handles exceptions with funclets"

    def _note_call(self, function: Function, call: Instruction) -> None:
        intrinsic = call.intrinsic
        if intrinsic.startswith(("llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias")):
            self.size -= 1
        elif intrinsic.startswith(_FRAME_INTRINSICS):
            self.obstacle = f"it calls '{intrinsic}'"
        elif call.callee is function:
            self.obstacle = "it is recursive"
        elif call.tail == "musttail":
            self.obstacle = "it makes a 'musttail' call"
        for attribute in ("returns_twice", "noduplicate"):
            if call.has_attribute(attribute):
                self.obstacle = f"it makes a '{attribute}' call"
        self.has_convergent_call |= call.has_attribute("convergent")

    def _note_alloca(self, alloca: Instruction) -> None:
        if is_static_alloca(alloca):
            self.stack_bytes += allocated_bytes(alloca) or 0
        else:
            self.has_dynamic_alloca = True


def body_of(function: Function) -> Body:
    return function.cached(Body)


def why_not_inlinable(call: Instruction, exception_type: Type | None = None) -> str | None:
    """What stands in the way of inlining a call, if anything. Cost and `noinline` do not count.

    `exception_type` is that of the caller's landing pads, if it is already known.
    """
    callee, caller = call.called_function, call.function
    if callee is None or callee.is_declaration:
        return "its body is not known"
    if callee is caller:
        return "it is recursive"
    problem = _callee_problem(callee) or _call_problem(call, callee) or body_of(callee).obstacle
    if problem:
        return problem
    if _must_match(callee.attributes) != _must_match(caller.attributes) or callee.gc != caller.gc:
        return "its target or attributes differ from the caller's"
    body = body_of(callee)
    if body.has_convergent_call and not call.has_attribute("convergent"):
        return "it makes a 'convergent' call without being 'convergent' itself"
    if callee.personality and caller.personality:
        if callee.personality is not caller.personality:
            return "its personality differs from the caller's"
        if body.exception_type is not None:
            own_type = exception_type or body_of(caller).exception_type
            if own_type not in (None, body.exception_type):
                return "its landing pads have another type than the caller's"
    return None


def _callee_problem(callee: Function) -> str | None:
    if callee.is_interposable:
        return "the linker may replace it"
    if callee.function_type.is_vararg:
        return "it takes a variable number of arguments"
    if "prologue" in callee.header_constants:
        return "it has prologue data"
    for attribute in ("naked", "presplitcoroutine", "returns_twice"):
        if attribute in callee.attributes:
            return f"it is '{attribute}'"
    return None


def _call_problem(call: Instruction, callee: Function) -> str | None:
    if call.opcode == "callbr" or call.tail == "musttail":
        return f"the call is a '{call.tail or call.opcode}'"
    if call.calling_convention != callee.calling_convention:
        return "the call has another calling convention"
    if call.details.bundles:
        return "the call has an operand bundle"
    if "returns_twice" in call.attributes:
        return "the call is 'returns_twice'"
    if call.opcode == "invoke":
        pad = call.successors[1].first_non_phi
        if pad is None or pad.opcode != "landingpad":
            return "the caller handles exceptions with funclets"
    for argument in callee.arguments:
        own, given = argument.attributes, call.argument_attributes(argument.index)
        for attribute in _UNCOPYABLE_PARAMETERS:
            if attribute in own or attribute in given:
                return f"it has a parameter that is '{attribute}'"
        copied = own.get("byval")
        if "byval" in given and given.get("byval") is not copied:
            return "the call and the callee disagree on 'byval'"
        if isinstance(copied, Type) and not _can_copy(copied, argument.type, callee):
            return "its 'byval' parameter cannot be copied to the stack"
    return None


def _can_copy(type: Type, pointer: Type, callee: Function) -> bool:
    module = callee.module
    return data_layout(module).has_fixed_size(type) and pointer is stack_pointer_type(module)


@lru_cache(maxsize=256)
def _must_match(attributes: AttributeSet) -> frozenset[object]:
    return frozenset(each for each in attributes if each.name.startswith(_MUST_MATCH))
