"""The rules that all globals share: linkage, visibility, comdats, and what they may mention."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.ir import Constant, Function, GlobalValue, GlobalVariable, Instruction, Value
from pyopt.ir.details import GlobalDetails
from pyopt.ir.types import Type
from pyopt.ir.values import User
from pyopt.verify.errors import invalid, quoted_name, require
from pyopt.verify.globals.functions import check_header

if TYPE_CHECKING:
    from pyopt.verify.verifier import Verifier

# The variables that only LLVM itself may read.
SPECIAL_VARIABLES = ("llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used")
_ONLY_DECLARED = ("external", "extern_weak")
_NOT_COFF = ("-elf", "-macho")


class GlobalChecker:
    """Checks globals, and remembers the function headers that many functions share."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        # By identity, since it takes long to hash all the attributes.
        self._valid_headers: dict[int, tuple[GlobalDetails, Type, bool]] = {}

    def check(self, value: GlobalValue) -> None:
        if value._operands and self._verifier.module.revision:
            for operand in value._operands:
                message = "this mentions a global or block that was erased or is in another module"
                require(belongs_to(operand, value._module), message)
        if value._comdat is not None:
            _check_comdat(value)
        if not isinstance(value, Function):
            self._check_variable_or_alias(value)
        elif value.name.startswith("llvm."):
            self._verifier.callees_with_rules[value] = None
            _check_linkage(value)
            check_header(value, self._verifier)
        else:
            details = value._details
            header = details, value.value_type, value.blocks.first is None
            if self._valid_headers.get(id(details)) != header:
                _check_linkage(value)
                if check_header(value, self._verifier):
                    self._valid_headers[id(details)] = header

    def _check_variable_or_alias(self, value: GlobalValue) -> None:
        from pyopt.verify.globals.variables import check_variable_or_alias

        if value.name in SPECIAL_VARIABLES:
            for user in value._users:
                check_use_of_reserved(value, user)
        _check_linkage(value)
        check_variable_or_alias(value)


def _check_linkage(value: GlobalValue) -> None:
    details = value._details
    linkage = details.linkage
    if details.dll_storage:
        _check_dll_storage(value)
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
    if is_defined_elsewhere(value):
        raise invalid("a global that is defined elsewhere cannot be in a comdat")
    if value._details.linkage == "private" and value.name in value.module.comdats:
        triple = value.module.triple or ""
        is_windows = any(system in triple for system in ("windows", "win32", "mingw", "cygwin"))
        is_coff = triple.endswith("-coff") or (is_windows and not triple.endswith(_NOT_COFF))
        require(not is_coff, "on COFF, the global that names a comdat cannot be 'private'")


def is_defined_elsewhere(value: GlobalValue) -> bool:
    """Whether the linker takes this for a declaration."""
    return value._details.linkage == "available_externally" or value.is_declaration


def is_reserved(value: Value) -> bool:
    """Whether this is an intrinsic, or a variable such as `llvm.used`. Neither has an address."""
    name = value._name if isinstance(value, GlobalValue) else None
    if not isinstance(name, str) or name[:5] != "llvm.":
        return False
    return isinstance(value, Function) or name in SPECIAL_VARIABLES


def check_use_of_reserved(value: Value, user: User) -> None:
    if isinstance(user, Instruction) and user.opcode.is_call and isinstance(value, Function):
        if value not in user._operands[:-1]:
            return
        # This bundle names the function that the back end is to call next.
        if ("clang.arc.attachedcall", (value,)) in user.bundles:
            return
    if user._is_weak:
        return
    assert isinstance(value, GlobalValue)
    name, where = quoted_name(value), user if isinstance(user, Instruction | GlobalValue) else value
    if isinstance(value, Function):
        raise invalid(f"the intrinsic {name} has no address, so it can only be called", where)
    raise invalid(f"{name} is for LLVM alone, and cannot be used", where)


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
