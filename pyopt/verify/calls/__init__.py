"""The rules for calls, invokes and callbrs.

The rules of a call come from two places. Its shape gives those of its attributes, its bundles and
its `musttail`. Its callee gives those of an intrinsic, or of a parameter such as `swifterror`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import Function, InlineAsm, Instruction
from pyopt.ir.types import LABEL, METADATA, TOKEN, Type
from pyopt.verify.errors import Rule, invalid, placed, require
from pyopt.verify.globals import check_use_of_reserved, is_reserved
from pyopt.verify.globals.functions import INTRINSIC_TYPES
from pyopt.verify.queries import AMX, has_attributes, scalar_width, strip_casts

if TYPE_CHECKING:
    from pyopt.verify.intrinsics import IntrinsicChecker
    from pyopt.verify.verifier import Verifier

_NEED_THE_CALLEE = frozenset(["immarg", "elementtype", "speculatable"])
_STACK_ARGUMENTS = frozenset(["swifterror", "inalloca", "preallocated"])
# Only the hardware or an intrinsic enters such a function. Kernels are left out, since compilers
# called one from another until LLVM 21.
_UNCALLABLE = (
    *("amdgpu_cs_chain", "amdgpu_cs_chain_preserve", "amdgpu_gfx_whole_wave"),
    *("amdgpu_cs", "amdgpu_es", "amdgpu_gs", "amdgpu_hs", "amdgpu_ls", "amdgpu_ps", "amdgpu_vs"),
)


class CallChecker:
    """Lists the rules of each shape of call, and applies those of the callee."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._intrinsics: dict[Function, IntrinsicChecker] = {}

    def check_shape(self, call: Instruction) -> list[Rule]:
        """Check what all calls of this shape share. Returns the rules that each must pass too."""
        details, signature = call._details, call.function_type
        found: frozenset[str] = frozenset()
        if has_attributes(details):
            found = self._verifier.attributes.check_call(call)
        if details.calling_convention in _UNCALLABLE:
            raise invalid(f"the convention '{details.calling_convention}' is not for calls")
        rules: list[Rule] = []
        if isinstance(call._operands[-1], InlineAsm):
            from pyopt.verify.calls.inline_asm import check_inline_asm

            check_inline_asm(call)
        elif call.opcode == "callbr":
            rules.append(_check_callbr)
        has_intrinsic_types = not INTRINSIC_TYPES.isdisjoint(signature.parameters)
        if has_intrinsic_types or signature.result in INTRINSIC_TYPES:
            rules.append(_check_intrinsic_types)
        for type in (signature.result, *signature.parameters):
            if type is LABEL or (type.is_vector and _is_too_aligned(type)):
                raise invalid(f"a call cannot pass or return '{shorten(type)}'")
        if not found.isdisjoint(_NEED_THE_CALLEE):
            rules.append(_check_attributes_against_callee)
        if not found.isdisjoint(_STACK_ARGUMENTS):
            from pyopt.verify.calls.stack_arguments import check_stack_arguments

            rules.append(check_stack_arguments)
        if details.bundles:
            from pyopt.verify.calls.bundles import check_bundles

            rules.append(check_bundles)
        if details.tail == "musttail":
            from pyopt.verify.calls.tail_calls import check_musttail

            rules.append(check_musttail)
        return rules

    def check_calls_of(self, callee: Function) -> None:
        """Apply the rules of one callee to all its calls. An intrinsic can have no other use."""
        self._intrinsics.pop(callee, None)
        is_intrinsic = is_reserved(callee)
        for user in dict.fromkeys(callee._users):
            if is_intrinsic:
                check_use_of_reserved(callee, user)
            if not isinstance(user, Instruction) or user.parent is None:
                continue
            if user.opcode.is_call and user._operands[-1] is callee:
                self.check_callee(user)

    def check_callee(self, call: Instruction) -> None:
        """Apply the rules of a callee that is an intrinsic, or that takes a stack argument."""
        callee = call._operands[-1]
        assert isinstance(callee, Function)
        checker = self._intrinsics.get(callee)
        try:
            if checker is not None and checker.full_name is callee._name:
                checker.check(call)
            elif callee.intrinsic:
                from pyopt.verify.intrinsics import IntrinsicChecker

                checker = self._intrinsics[callee] = IntrinsicChecker(callee)
                checker.check(call)
            else:
                from pyopt.verify.calls.stack_arguments import check_stack_arguments

                check_stack_arguments(call)
        except PyoptError as error:
            raise placed(error, call) from None


def _is_too_aligned(vector: Type) -> bool:
    """A vector is aligned to its size, and no alignment is above 2^32 bytes."""
    return vector.element_count * scalar_width(vector) > 8 << 32


def _calls_intrinsic(call: Instruction) -> bool:
    callee = strip_casts(call.callee)
    return isinstance(callee, Function) and callee.name.startswith("llvm.")


def _check_callbr(call: Instruction) -> None:
    require(call.intrinsic == "llvm.amdgcn.kill", "'callbr' can only call inline assembly")


def _check_intrinsic_types(call: Instruction) -> None:
    if _calls_intrinsic(call):
        return
    for type in call.function_type.parameters:
        require(type not in (METADATA, TOKEN), f"only an intrinsic can be passed '{type}'")
    require(call.type not in (TOKEN, AMX), f"only an intrinsic can return '{call.type}'")


def _check_attributes_against_callee(call: Instruction) -> None:
    if _calls_intrinsic(call):
        return
    callee = strip_casts(call.callee)
    if "speculatable" in call.attributes:
        is_allowed = isinstance(callee, Function) and "speculatable" in callee.attributes
        require(is_allowed, "a call can be 'speculatable' only if its callee is")
    for attributes in call._details.parameter_attributes:
        require("immarg" not in attributes, "only an intrinsic can have an 'immarg' argument")
        if "elementtype" in attributes and not isinstance(callee, InlineAsm):
            raise invalid("'elementtype' is only for intrinsics and inline assembly")
