"""The rules that all globals share: linkage, visibility, comdats, and what they may mention."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.ir import Constant, Function, GlobalValue, GlobalVariable, Instruction, Value
from pyopt.ir.values import User
from pyopt.verify.errors import invalid, quoted_name, require
from pyopt.verify.globals.functions import check_header

if TYPE_CHECKING:
    from pyopt.verify.verifier import Verifier

# The variables that only LLVM itself may read.
SPECIAL_VARIABLES = ("llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used")
_ONLY_DECLARED = ("external", "extern_weak")
_NOT_COFF = ("-elf", "-macho")


def check_global(value: GlobalValue, verifier: Verifier) -> None:
    _check_linkage(value)
    if value._details.dll_storage:
        _check_dll_storage(value)
    if value._comdat is not None:
        _check_comdat(value)
    if verifier.module.revision:
        for operand in value._operands:
            require(
                belongs_to(operand, value._module),
                "this mentions a global or block that was erased or is in another module",
            )
    if is_reserved(value):
        for user in value._users:
            check_use_of_reserved(value, user)
    if isinstance(value, Function):
        check_header(value, verifier)
    else:
        from pyopt.verify.globals.variables import check_variable_or_alias

        check_variable_or_alias(value)


def _check_linkage(value: GlobalValue) -> None:
    details = value._details
    linkage = details.linkage
    if linkage == "external":
        return
    if value.is_declaration and linkage not in _ONLY_DECLARED:
        raise invalid(f"a declaration cannot have '{linkage}' linkage")
    if linkage == "extern_weak" and not value.is_declaration:
        raise invalid("a definition cannot have 'extern_weak' linkage")
    if (details.visibility or details.dll_storage) and value.has_local_linkage:
        exposure = details.visibility or details.dll_storage
        raise invalid(f"a global with local linkage cannot be '{exposure}'")
    if linkage in ("appending", "common") and not isinstance(value, GlobalVariable):
        raise invalid(f"only a variable can have '{linkage}' linkage")


def _check_dll_storage(value: GlobalValue) -> None:
    if value.dll_storage == "dllexport":
        require(value.visibility != "hidden", "a 'dllexport' global cannot be 'hidden'")
        return
    require(not value.visibility, f"a 'dllimport' global cannot be '{value.visibility}'")
    require(value.preemption != "dso_local", "a 'dllimport' global cannot be 'dso_local'")
    require(is_defined_elsewhere(value), "a 'dllimport' global cannot be defined here")


def _check_comdat(value: GlobalValue) -> None:
    require(not is_defined_elsewhere(value), "a global defined elsewhere cannot be in a comdat")
    if value.linkage == "private" and value.name in value.module.comdats:
        triple = value.module.triple or ""
        is_windows = any(system in triple for system in ("windows", "win32", "mingw", "cygwin"))
        is_coff = triple.endswith("-coff") or (is_windows and not triple.endswith(_NOT_COFF))
        require(not is_coff, "on COFF, the global that names a comdat cannot be 'private'")


def is_defined_elsewhere(value: GlobalValue) -> bool:
    """Whether the linker takes this for a declaration."""
    return value._details.linkage == "available_externally" or value.is_declaration


def is_reserved(value: Value) -> bool:
    """Whether this is an intrinsic, or a variable such as `llvm.used`. Neither has an address."""
    if not isinstance(value, GlobalValue) or not value.name.startswith("llvm."):
        return False
    return isinstance(value, Function) or value.name in SPECIAL_VARIABLES


def check_use_of_reserved(value: Value, user: User) -> None:
    assert isinstance(value, GlobalValue)
    if user._is_weak:
        return
    where = user if isinstance(user, Instruction | GlobalValue) else value
    if not isinstance(value, Function):
        raise invalid(f"{quoted_name(value)} is for LLVM alone, and cannot be used", where)
    if isinstance(user, Instruction) and user.opcode.is_call:
        if value not in user._operands[:-1]:
            return
        # This bundle names the function that the back end is to call next.
        if ("clang.arc.attachedcall", (value,)) in user.bundles:
            return
    raise invalid(
        f"the intrinsic {quoted_name(value)} has no address, so it can only be called", where
    )


def belongs_to(constant: Value, module: object) -> bool:
    """Whether all that a constant mentions is still in `module`."""
    if isinstance(constant, GlobalValue):
        return constant._module is module
    pending, seen = [constant], set()
    while pending:
        value = pending.pop()
        if isinstance(value, GlobalValue):
            if value._module is not module:
                return False
        elif not isinstance(value, Constant):
            # The block of a `blockaddress`.
            if getattr(value, "parent", module) is None:
                return False
        elif not value.is_literal and value not in seen:
            seen.add(value)
            pending += value._operands
    return True
