"""Allocas, and the intrinsics that manage and copy stack memory, in the module's own spelling."""

from __future__ import annotations

from functools import cache

from pyopt.ir.builder import Builder
from pyopt.ir.constants import FALSE, ConstantInt
from pyopt.ir.data_layout import data_layout
from pyopt.ir.details import Details
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.module import Module
from pyopt.ir.signatures import overloaded_name
from pyopt.ir.types import I1, I64, VOID, FunctionType, PointerType, Type
from pyopt.ir.values import Value


def stack_pointer_type(module: Module) -> PointerType:
    return PointerType(module._address_space("A"))


def alloca_count(alloca: Instruction) -> int | None:
    """How many elements an alloca has, if that is a constant."""
    if not alloca._operands:
        return 1
    count = alloca._operands[0]
    return count.value if isinstance(count, ConstantInt) else None


def allocated_bytes(alloca: Instruction) -> int | None:
    layout, type = data_layout(alloca.function.module), alloca.source_type
    count = alloca_count(alloca) if alloca._operands else 1
    if count is None or not layout.has_fixed_size(type):
        return None
    return count * layout.alloc_size(type)


def is_static_alloca(instruction: Instruction) -> bool:
    """Whether this is an alloca that is part of its function's fixed frame."""
    if instruction.opcode != "alloca" or "inalloca" in instruction.details.flags:
        return False
    is_fixed = not instruction._operands or alloca_count(instruction) is not None
    return is_fixed and instruction.block.previous is None


def mark_lifetime(builder: Builder, edge: str, alloca: Instruction) -> Instruction:
    """Call `llvm.lifetime.start` or `llvm.lifetime.end`; `edge` is "start" or "end"."""
    module = alloca.function.module
    name = _marker_name(edge, alloca.type)
    marker = module.get_function(name) or _declare_marker(module, name, alloca.type)
    operands: list[Value] = [alloca, marker]
    if len(marker.arguments) == 2:
        operands.insert(0, ConstantInt(I64, allocated_bytes(alloca) or -1))
    return builder.insert(
        Instruction._trusted("call", VOID, operands, _plain_call(marker.value_type))
    )


@cache
def _marker_name(edge: str, pointer: Type) -> str:
    return overloaded_name(f"llvm.lifetime.{edge}", [pointer])


@cache
def _plain_call(signature: FunctionType) -> Details:
    return Details(source_type=signature)


def _declare_marker(module: Module, name: str, pointer: Type) -> Function:
    """In the form of the other edge's marker. LLVM 22 dropped the size, but still reads it."""
    known = (module.get_function(_marker_name(edge, pointer)) for edge in ("start", "end"))
    with_size = FunctionType(VOID, (I64, pointer))
    signature = next((each.function_type for each in known if each is not None), with_size)
    return module.declare_function(name, signature)


def copy_memory(
    builder: Builder, target: Value, source: Value, size: int, intrinsic: str = "llvm.memcpy"
) -> Instruction:
    """Call `llvm.memcpy`, or another intrinsic that takes the same arguments."""
    name = overloaded_name(intrinsic, [target.type, source.type, I64])
    signature = FunctionType(VOID, (target.type, source.type, I64, I1))
    memcpy = builder.block.function.module.declare_function(name, signature)
    return builder.call(memcpy, (target, source, ConstantInt(I64, size), FALSE))


def fill_memory(
    builder: Builder, target: Value, byte: Value, size: int, intrinsic: str = "llvm.memset"
) -> Instruction:
    """Call `llvm.memset`, or another intrinsic that takes the same arguments."""
    name = overloaded_name(intrinsic, [target.type, I64])
    signature = FunctionType(VOID, (target.type, byte.type, I64, I1))
    memset = builder.block.function.module.declare_function(name, signature)
    return builder.call(memset, (target, byte, ConstantInt(I64, size), FALSE))


def save_stack(builder: Builder) -> Instruction:
    module = builder.block.function.module
    signature = FunctionType(stack_pointer_type(module), ())
    return builder.call(_stack_intrinsic(module, "llvm.stacksave", signature), (), "stack")


def restore_stack(builder: Builder, saved: Value) -> Instruction:
    module, signature = builder.block.function.module, FunctionType(VOID, (saved.type,))
    return builder.call(_stack_intrinsic(module, "llvm.stackrestore", signature), (saved,))


def _stack_intrinsic(module: Module, name: str, signature: FunctionType) -> Function:
    """These have had a suffix since LLVM 18, which still reads them without it."""
    pointer = stack_pointer_type(module)
    overloaded = overloaded_name(name, [pointer])
    if pointer.address_space or module.get_function(overloaded):
        name = overloaded
    return module.declare_function(name, signature)
