"""Functions that have no derivative, because the source says so or because they only print.

A call of such a function is normally left as it is. That is wrong if the function overwrites active
memory, because the derivative of the old contents has to end there. So a body that may store
numbers is differentiated after all, with every number that enters it made a constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pyopt.analysis.effects import may_write_memory
from pyopt.ir import Builder, ConstantExpr, Function, GlobalVariable, Instruction, Value
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.rules.barriers import (
    INACTIVE,
    external,
    mark_inactive,
    stop_gradient,
)
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_PRINTING_ROLES = (Role.INERT, Role.NON_NUMERIC, Role.INTEGER, Role.INACTIVE, Role.BARRIER)
_ARGUMENT_LISTS = ("llvm.va_start", "llvm.va_end", "llvm.va_copy")
# Gives the tidy copy of a function.
Templates = Callable[[Function], Function]


def may_store_numbers(function: Function, template: Templates) -> bool:
    """Whether it or a function that it calls may store a float or pointer outside its frame."""
    for instruction in _instructions_from(function, template):
        if instruction.opcode == "store":
            is_small_integer = _is_counter(instruction.operand(0))
            if not is_small_integer and not _is_local(instruction.pointer):
                return True
        elif instruction.opcode.is_call:
            writes_block = library_role(instruction) in (Role.COPY, Role.FILL)
            if writes_block and not _is_local(instruction.operand(0)):
                return True
    return False


def only_prints(function: Function, template: Templates) -> bool:
    """Whether nothing that a function is given can come back as a number."""
    if function.return_type.is_sized and not function.return_type.is_integer:
        return False
    for instruction in _instructions_from(function, template):
        if instruction.opcode.is_call and may_write_memory(instruction):
            is_known = instruction.intrinsic in _ARGUMENT_LISTS or _has_body(instruction)
            if not is_known and library_role(instruction) not in (*_PRINTING_ROLES, Role.FILL):
                return False
    return not may_store_numbers(function, template)


def leave_alone(call: Instruction) -> None:
    """Mark the call of a function that stores no numbers, and so no pointers either."""
    mark_inactive(call)
    for index, argument in enumerate(call.arguments):
        if argument.type.is_pointer:
            call.set_operand(index, external(Builder(call), argument))


def freeze_inactive_globals(function: Function) -> None:
    """This must precede tidying, which would forward a stored value to its load."""
    for load in function.find("load"):
        variable = _object_of(load.pointer)
        is_inactive = isinstance(variable, GlobalVariable) and INACTIVE in variable.metadata
        if is_inactive and load.type.scalar.is_float:
            _stop_at(load, builder_after(load))


def make_inputs_constant(function: Function, layout: ByteLayout) -> None:
    """Stop the derivative of each argument and load. Pointers keep their shadows."""
    for instruction in function.instructions:
        role = library_role(instruction) if instruction.opcode.is_call else None
        if role is Role.COPY:
            instruction.set_operand(1, stop_gradient(Builder(instruction), instruction.operand(1)))
        elif role is Role.UNKNOWN and not instruction.intrinsic:
            mark_inactive(instruction)
    start = next(each for each in function.entry.instructions if each.opcode != "alloca")
    for value in (*function.arguments, *function.find("load")):
        if value.is_used and not layout.has_pointers(value.type):
            _stop_at(
                value, builder_after(value) if isinstance(value, Instruction) else Builder(start)
            )


def _stop_at(value: Value, builder: Builder) -> None:
    users, stopped = value.instruction_users, stop_gradient(builder, value)
    for user in users:
        user.replace_operand(value, stopped)


def _instructions_from(root: Function, template: Templates) -> Iterator[Instruction]:
    functions = [root]
    for function in functions:
        for instruction in template(function).instructions:
            yield instruction
            callee = instruction.called_function
            if callee is not None and _has_body(instruction) and callee not in functions:
                functions.append(callee)


def _has_body(call: Instruction) -> bool:
    callee = call.called_function
    if callee is None or callee.is_declaration:
        return False
    return library_role(call) in (Role.UNKNOWN, Role.INACTIVE)


def _is_counter(value: Value) -> bool:
    """Whether this is an integer that was computed, and so is no copy of a float's bits."""
    if not value.type.is_integer:
        return False
    return not isinstance(value, Instruction) or value.opcode not in ("load", "bitcast", "phi")


def _object_of(pointer: Value) -> Value:
    while isinstance(pointer, Instruction | ConstantExpr) and pointer.opcode == "getelementptr":
        pointer = pointer.operands[0]
    return pointer


def _is_local(pointer: Value) -> bool:
    pointer = _object_of(pointer)
    if not isinstance(pointer, Instruction):
        return False
    is_external = pointer.opcode.is_call and library_role(pointer) is Role.BARRIER
    return is_external or pointer.opcode == "alloca"
