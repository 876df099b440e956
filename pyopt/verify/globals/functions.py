"""The rules for a function's header: its signature, attributes and calling convention."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.ir import Function, PointerType
from pyopt.ir.types import I1, LABEL, METADATA, TOKEN, VOID
from pyopt.verify.errors import invalid, quoted_name, require
from pyopt.verify.queries import AMX, has_attributes

if TYPE_CHECKING:
    from pyopt.verify.verifier import Verifier

# Only an intrinsic takes or returns these.
INTRINSIC_TYPES = frozenset([METADATA, TOKEN, AMX])
_NO_PARAMETERS = INTRINSIC_TYPES | {LABEL}

_CHAINS = ("amdgpu_cs_chain", "amdgpu_cs_chain_preserve")
_KERNELS = ("amdgpu_kernel", "spir_kernel", *_CHAINS)
_SHADERS = ("amdgpu_vs", "amdgpu_hs", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs")
_NO_VARARGS = (
    *(*_KERNELS, *_SHADERS, "amdgpu_gfx_whole_wave"),
    *("fastcc", "coldcc", "intel_ocl_bicc", "ptx_kernel", "ptx_device"),
)


def check_header(function: Function, verifier: Verifier) -> bool:
    """Returns whether the verdict holds for any function with this header, whatever its body."""
    details, signature = function._details, function.value_type
    if "personality" in details.roles:
        require(not function.is_declaration, "a declaration cannot have a personality")
    is_intrinsic = function.name.startswith("llvm.")
    if is_intrinsic:
        require(function.is_declaration, "an intrinsic cannot have a body")
    elif signature.result in INTRINSIC_TYPES:
        raise invalid(f"only an intrinsic can return '{signature.result}'")
    elif not _NO_PARAMETERS.isdisjoint(signature.parameters):
        type = next(each for each in signature.parameters if each in _NO_PARAMETERS)
        raise invalid(f"only an intrinsic can take '{type}'")
    if details.calling_convention:
        _check_convention(function, details.calling_convention)
    if not has_attributes(details):
        return True
    found = verifier.attributes.check_function(function, is_intrinsic)
    if "swifterror" in found or "preallocated" in found:
        verifier.callees_with_rules[function] = None
        return False
    return "naked" not in found


def _check_convention(function: Function, convention: str) -> None:
    subject, arguments = f"a function with the convention '{convention}'", function.arguments
    if convention in _NO_VARARGS and function.value_type.is_vararg:
        raise invalid(f"{subject} cannot take variable arguments")
    if convention in _KERNELS and function.return_type is not VOID:
        raise invalid(f"{subject} must return 'void'")
    if convention == "x86_intrcc" and arguments and "byval" not in arguments[0].attributes:
        raise invalid(f"{subject} must take its first parameter 'byval'")
    if convention == "amdgpu_gfx_whole_wave":
        has_mask = arguments and arguments[0].type is I1 and "inreg" not in arguments[0].attributes
        require(has_mask, f"{subject} must first take an 'i1' that is not 'inreg'")
    if convention not in _KERNELS and convention not in _SHADERS:
        return
    # The hardware starts such a function, so it has no caller whose stack it could read.
    forbidden = ["sret"]
    if convention != "spir_kernel":
        forbidden += ["byval", "preallocated", "inalloca"]
    stack = PointerType(function.module._address_space("A"))
    for argument in arguments:
        for name in forbidden:
            require(name not in argument.attributes, f"{subject} cannot have a '{name}' parameter")
        if convention != "spir_kernel" and argument.type is stack:
            message = f"{subject} cannot take {quoted_name(argument)} 'byref' from the stack"
            require("byref" not in argument.attributes, message)
