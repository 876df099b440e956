"""Allocas, and the intrinsics that manage and copy stack memory, in the module's own spelling."""

from __future__ import annotations

from pyopt.ir.builder import Builder
from pyopt.ir.constants import FALSE, ConstantInt
from pyopt.ir.data_layout import data_layout
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.module import Module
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
    layout, count = data_layout(alloca.function.module), alloca_count(alloca)
    if count is None or not layout.has_fixed_size(alloca.source_type):
        return None
    return count * layout.alloc_size(alloca.source_type)


def is_static_alloca(instruction: Instruction) -> bool:
    """Whether this is an alloca that is part of its function's fixed frame."""
    if instruction.opcode != "alloca" or "inalloca" in instruction.flags:
        return False
    return instruction.block.previous is None and alloca_count(instruction) is not None


def mark_lifetime(builder: Builder, edge: str, alloca: Instruction) -> Instruction:
    """Call `llvm.lifetime.start` or `llvm.lifetime.end`; `edge` is "start" or "end"."""
    module, suffix = alloca.function.module, pointer_suffix(alloca.type)
    known = (module.get_function(f"llvm.lifetime.{e}{suffix}") for e in (edge, "start", "end"))
    # LLVM 22 dropped the size, but it still reads the older form.
    with_size = FunctionType(VOID, (I64, alloca.type))
    signature = next((each.function_type for each in known if each is not None), with_size)
    marker = module.declare_function(f"llvm.lifetime.{edge}{suffix}", signature)
    size = ConstantInt(I64, allocated_bytes(alloca) or -1)
    return builder.call(marker, (size, alloca)[-len(signature.parameters) :])


def copy_memory(builder: Builder, target: Value, source: Value, size: int) -> Instruction:
    """Call `llvm.memcpy`."""
    name = f"llvm.memcpy{pointer_suffix(target.type)}{pointer_suffix(source.type)}.i64"
    signature = FunctionType(VOID, (target.type, source.type, I64, I1))
    memcpy = builder.block.function.module.declare_function(name, signature)
    return builder.call(memcpy, (target, source, ConstantInt(I64, size), FALSE))


def fill_memory(builder: Builder, target: Value, byte: Value, size: int) -> Instruction:
    """Call `llvm.memset`."""
    name = f"llvm.memset{pointer_suffix(target.type)}.i64"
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
    if pointer.address_space or module.get_function(name + pointer_suffix(pointer)):
        name += pointer_suffix(pointer)
    return module.declare_function(name, signature)


def pointer_suffix(pointer: Type) -> str:
    """How the name of an intrinsic spells a pointer type."""
    assert isinstance(pointer, PointerType)
    return f".p{pointer.address_space}"
