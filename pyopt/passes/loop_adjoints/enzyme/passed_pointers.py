"""What the code around a request shows about the memory that it passes."""

from __future__ import annotations

from pyopt.analysis.pointer_uses import pointer_uses
from pyopt.ir import I8, ArrayType, Constant, GlobalVariable, Instruction, Type, Value, stack
from pyopt.ir.constant_memory import base_and_offset
from pyopt.passes.loop_adjoints.analysis.origins import origins
from pyopt.passes.loop_adjoints.enzyme.markers import sources
from pyopt.passes.loop_adjoints.program import PassedGlobal
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout


def passed_globals(pointer: Value, layout: ByteLayout) -> tuple[PassedGlobal, ...]:
    """The globals that a pointer may lead to: directly, or through a local struct."""
    found = []
    for origin, offset in origins(pointer, layout):
        found += _as_global(origin, offset, layout)
        if isinstance(origin, Instruction) and origin.opcode == "alloca":
            for held in _pointers_stored_in(origin, layout):
                for inner, _ in origins(held, layout):
                    found += _as_global(inner, None, layout)
    return tuple(dict.fromkeys(found))


def _as_global(origin: Value, offset: int | None, layout: ByteLayout) -> list[PassedGlobal]:
    if isinstance(origin, GlobalVariable):
        return [PassedGlobal(origin, offset)]
    if isinstance(origin, Constant):
        return []
    # An optimizer passes the pointer that was stored in a global, without loading it again.
    stores = (each for each in origin.instruction_users if each.opcode == "store")
    accesses = [store for store in stores if store.operand(0) is origin]
    if isinstance(origin, Instruction) and origin.opcode == "load":
        accesses.append(origin)
    cells = (base_and_offset(each.pointer, layout.data_layout) for each in accesses)
    return [
        PassedGlobal(holder, at, is_loaded=True)
        for holder, at in cells
        if isinstance(holder, GlobalVariable)
    ]


def _pointers_stored_in(alloca: Instruction, layout: ByteLayout) -> list[Value]:
    users = (use.user for use in pointer_uses(alloca, layout.data_layout).uses)
    return [
        each.operand(0)
        for each in users
        if each.opcode == "store" and each.operand(0).type.is_pointer
    ]


def whole_global(pointer: Value, shadow: Value, layout: ByteLayout) -> GlobalVariable | None:
    """The global that a pointer is sure to be, if its shadow is sure to be as large."""
    found, shadows = origins(pointer, layout), origins(shadow, layout)
    if len(found) != 1 or not isinstance(variable := found[0][0], GlobalVariable):
        return None
    size = layout.size(variable.value_type)
    fits = all(offset == 0 and _size_of(each, layout) >= size for each, offset in shadows)
    return variable if found[0][1] == 0 and size and fits else None


def _size_of(origin: Value, layout: ByteLayout) -> int:
    if isinstance(origin, GlobalVariable):
        return layout.size(origin.value_type)
    if isinstance(origin, Instruction) and origin.opcode == "alloca":
        return stack.allocated_bytes(origin) or 0
    return 0


def is_own_object(pointer: Value, others: list[Value], layout: ByteLayout) -> bool:
    """Whether a pointer leads to a variable or allocation that none of the others leads to."""
    own = {origin for origin, _ in origins(pointer, layout)}
    rest = {origin for each in others for origin, _ in origins(each, layout)}
    return all(map(_is_object, own | rest)) and own.isdisjoint(rest)


def _is_object(origin: Value) -> bool:
    if isinstance(origin, Instruction) and origin.opcode.is_call:
        return library_role(origin) is Role.ALLOCATE
    is_alloca = isinstance(origin, Instruction) and origin.opcode == "alloca"
    return is_alloca or isinstance(origin, Constant)


def element_type(pointer: Value, layout: ByteLayout) -> Type | None:
    """The type that a pointer leads to an array of, if it is into a variable of that type."""
    found = sources(pointer, layout)
    base, offset = (
        base_and_offset(found[0], layout.data_layout) if len(found) == 1 else (pointer, 1)
    )
    if isinstance(base, GlobalVariable):
        type = base.value_type
    elif isinstance(base, Instruction) and base.opcode == "alloca":
        type = base.source_type
    else:
        return None
    while isinstance(type, ArrayType):
        type = type.element
    size = layout.size(type)
    return (
        type
        if size and type is not I8 and offset % layout.data_layout.alloc_size(type) == 0
        else None
    )
