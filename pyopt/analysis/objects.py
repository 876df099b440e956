"""The objects that pointers point into: which they are, how large, and who can reach them.

An object is what one alloca, global variable or allocation provides. Arithmetic on a pointer never
makes it a pointer into another object, so the object can be found by walking back from the pointer.
"""

from __future__ import annotations

from pyopt.analysis.mod_ref import may_capture_argument
from pyopt.analysis.pointer_uses import PointerUse, pointer_uses
from pyopt.ir import (
    Argument,
    AttributeSet,
    ConstantExpr,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    Type,
    Value,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.ir.pointer_steps import ACROSS_ADDRESS_SPACES, is_step
from pyopt.ir.stack import allocated_bytes

# The search through phis and selects stops after this many values, which keeps each query short.
_MOST_CHOICES = 16
# These report even a harmless load that the program did not make.
_SANITIZERS = ("sanitize_address", "sanitize_hwaddress", "sanitize_memtag", "sanitize_thread")


def underlying_object(pointer: Value) -> Value:
    """The value behind all offsets, casts and aliases of a pointer.

    That is an alloca or a global where one can be told, and otherwise the argument, load, call or
    phi that the pointer comes from.
    """
    # Unreachable code may compute a pointer from itself.
    seen: set[Value] = set()
    while pointer not in seen:
        seen.add(pointer)
        if isinstance(pointer, GlobalAlias) and not pointer.is_interposable:
            pointer = pointer.aliasee
        elif isinstance(pointer, Instruction | ConstantExpr) and is_step(
            pointer, ACROSS_ADDRESS_SPACES
        ):
            pointer = pointer.operands[0]
    return pointer


def underlying_objects(pointer: Value) -> list[Value]:
    """As `underlying_object`, but it also looks through phis and selects, up to a limit."""
    candidates, objects = [underlying_object(pointer)], []
    for candidate in candidates:
        choices = _choices(candidate)
        if not choices or len(candidates) + len(choices) > _MOST_CHOICES:
            objects.append(candidate)
            continue
        for each in map(underlying_object, choices):
            if each not in candidates:
                candidates.append(each)
    return objects or candidates[:1]


def _choices(value: Value) -> tuple[Value, ...]:
    if not isinstance(value, Instruction) or value.opcode not in ("phi", "select"):
        return ()
    return value.operands if value.opcode == "phi" else value.operands[1:]


def is_local_object(value: Value) -> bool:
    """Whether it starts with no other pointer to it: an alloca, a `noalias` result or argument."""
    if isinstance(value, Argument):
        return "noalias" in value.attributes or "byval" in value.attributes
    if not isinstance(value, Instruction):
        return False
    if value.opcode.is_call:
        return any("noalias" in each for each in _result_attributes(value))
    return value.opcode == "alloca"


def is_identified_object(value: Value) -> bool:
    """Whether it is a local object or a global variable. Two different ones never overlap."""
    if isinstance(value, GlobalVariable):
        # GPUs lay all external arrays of their shared address space over one another.
        return not (value.is_declaration and value.type.address_space)
    return is_local_object(value)


def object_size(value: Value) -> int | None:
    """The exact size in bytes of an alloca, a global variable or a `byval` argument, if known."""
    if isinstance(value, Instruction):
        return allocated_bytes(value) if value.opcode == "alloca" else None
    if isinstance(value, Argument):
        type, module = value.attributes.get("byval"), value.function.module
    elif isinstance(value, GlobalVariable) and _has_final_size(value):
        type, module = value.value_type, value.module
    else:
        return None
    layout = data_layout(module)
    if not isinstance(type, Type) or not layout.has_fixed_size(type):
        return None
    return layout.alloc_size(type)


def _has_final_size(variable: GlobalVariable) -> bool:
    """The linker may put a larger definition in place of any other variable."""
    is_replaceable = variable.is_declaration or variable.is_interposable
    return not is_replaceable and variable.linkage != "appending"


def may_escape(pointer: Value) -> bool:
    """Whether the function may leave a copy of a pointer where its uses cannot be followed.

    Storing or returning it does, as does turning it into an integer or passing it to a function
    that may capture it. So does a volatile or atomic access, which others are meant to see.
    """
    if not isinstance(pointer, Instruction | Argument):
        return True
    layout = data_layout(pointer.function.module)
    roots: list[Instruction | Argument] = [pointer]
    seen = set(roots)
    for root in roots:
        for use in pointer_uses(root, layout, ACROSS_ADDRESS_SPACES).uses:
            if not _choices(use.user):
                if _lets_escape(use):
                    return True
            elif use.user not in seen:
                seen.add(use.user)
                roots.append(use.user)
    return False


def _lets_escape(use: PointerUse) -> bool:
    user, pointer = use.user, use.pointer
    if user.opcode == "load":
        return bool(user.flags)
    if user.opcode == "store":
        return bool(user.flags) or user.operand(0) is pointer
    if user.opcode.is_call:
        arguments = user.arguments
        if pointer in user.operands[len(arguments) :]:
            return True
        places = (index for index, each in enumerate(arguments) if each is pointer)
        return any(may_capture_argument(user, index) for index in places)
    return user.opcode != "icmp"


def is_safe_to_load(load: Instruction) -> bool:
    """Whether a load may be speculated: it cannot trap wherever its pointer is available."""
    function = load.function
    layout = data_layout(function.module)
    if load.flags or not layout.has_fixed_size(load.type):
        return False
    if any(name in function.attributes for name in _SANITIZERS):
        return False
    base, offset = base_and_offset(load.pointer, layout)
    if not 0 <= offset <= _dereferenceable_bytes(base) - layout.store_size(load.type):
        return False
    needed = load.align or layout.abi_align(load.type)
    return offset % needed == 0 and _alignment(base, layout) >= needed


def _dereferenceable_bytes(base: Value) -> int:
    stated = base.attributes.get("dereferenceable") if isinstance(base, Argument) else None
    if isinstance(stated, int):
        return stated
    if isinstance(base, Instruction) and not _is_in_frame(base):
        return 0
    return object_size(base) or 0


def _is_in_frame(slot: Instruction) -> bool:
    """Any other alloca may have been freed by `llvm.stackrestore`."""
    return slot.block is slot.function.entry and not slot.flags


def _alignment(base: Value, layout: DataLayout) -> int:
    if isinstance(base, Argument):
        stated = base.attributes.get("align")
        return stated if isinstance(stated, int) else 1
    if isinstance(base, GlobalVariable):
        return base.align or layout.abi_align(base.value_type)
    if isinstance(base, Instruction) and base.opcode == "alloca":
        return base.align or layout.abi_align(base.source_type)
    return 1


def _result_attributes(call: Instruction) -> list[AttributeSet]:
    callee = call.called_function
    return [call.return_attributes, *([callee.return_attributes] if callee else [])]
