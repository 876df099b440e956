"""Identity functions that tell the analyses what a value means for the derivative.

The preparation puts calls of them into private copies. They last while derivatives are built, so
that a second derivative sees them too, and `remove_barriers` then replaces each by its last
operand.
"""

from __future__ import annotations

from pyopt.ir import (
    PTR,
    VOID,
    Attribute,
    AttributeSet,
    Builder,
    FunctionType,
    Instruction,
    Module,
    Type,
    Value,
)
from pyopt.ir.signatures import overloaded_name

STOP_GRADIENT = "pyopt.stop_gradient"
EXTERNAL = "pyopt.external"
WITH_VALUE = "pyopt.with_value"
RELEASE = "pyopt.release"
ALLOCATED, REALLOCATED = "pyopt.allocated", "pyopt.reallocated"
_BARRIERS = (STOP_GRADIENT, EXTERNAL, WITH_VALUE, RELEASE, ALLOCATED, REALLOCATED)
_PURE = AttributeSet(["nounwind", "readnone", "willreturn"])
# Enzyme's string attribute for a function or call that has no derivative.
INACTIVE = "enzyme_inactive"


def stop_gradient(builder: Builder, value: Value) -> Value:
    """The same value, without a derivative. If it is a pointer, it has no shadow."""
    if not value.type.scalar.is_float:
        return _call(builder, STOP_GRADIENT, value)
    # This form stays in the output, so a later run of the pass respects it too.
    call = fence(builder, value)
    mark_inactive(call)
    return call


def external(builder: Builder, pointer: Value) -> Value:
    """The same address, as that of text, a stream or other data that holds no active numbers."""
    return pointer if is_barrier(pointer, EXTERNAL) else _call(builder, EXTERNAL, pointer)


def with_value(builder: Builder, value: Value, model: Value) -> Value:
    """`value`, with the derivative of `model`: another way to compute the same number."""
    return _call(builder, WITH_VALUE, model, value)


def allocated(builder: Builder, size: Value, memory: Value) -> Value:
    """`memory`, as a new allocation that code without a body has just made."""
    return _memory_event(builder, ALLOCATED, PTR, size, memory)


def reallocated(builder: Builder, old: Value, size: Value, memory: Value) -> Value:
    """`memory`, as what such code has just resized `old` to."""
    return _memory_event(builder, REALLOCATED, PTR, old, size, memory)


def release(builder: Builder, pointer: Value) -> None:
    """Say that such code frees memory here, so that its shadow can be freed too."""
    _memory_event(builder, RELEASE, VOID, pointer)


def _memory_event(builder: Builder, name: str, result: Type, *operands: Value) -> Instruction:
    signature = FunctionType(result, [each.type for each in operands])
    event = builder.block.function.module.declare_function(name, signature)
    event.attributes = AttributeSet(["nounwind"])
    return builder.call(event, operands)


def fence(builder: Builder, number: Value) -> Instruction:
    """The same number, in a form that LLVM does not reassociate across."""
    name = overloaded_name("llvm.arithmetic.fence", [number.type])
    signature = FunctionType(number.type, [number.type])
    return builder.call(builder.block.function.module.declare_function(name, signature), [number])


def mark_inactive(call: Instruction) -> None:
    call.attributes = call.attributes.adding(Attribute(INACTIVE, None, is_string=True))


def is_barrier(value: Value, name: str) -> bool:
    if not isinstance(value, Instruction) or value.opcode != "call":
        return False
    return value.callee.name.startswith(f"{name}.")


def _call(builder: Builder, name: str, *operands: Value) -> Instruction:
    type = operands[0].type
    signature = FunctionType(type, [type] * len(operands))
    barrier = builder.block.function.module.declare_function(
        overloaded_name(name, [type]), signature
    )
    barrier.attributes = _PURE
    return builder.call(barrier, operands)


def remove_barriers(module: Module) -> None:
    for function in module.functions:
        if function.is_declaration and function.name.startswith(_BARRIERS):
            for call in function.instruction_users:
                if call.parent is not None:
                    if call.is_used:
                        call.replace_all_uses_with(call.arguments[-1])
                    call.erase()
