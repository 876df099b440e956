"""Allocas, and the intrinsics that manage and copy stack memory, in the module's own spelling."""

from __future__ import annotations

from pyopt.ir.builder import Builder
from pyopt.ir.constants import FALSE, ConstantInt
from pyopt.ir.data_layout import data_layout
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.module import Module
from pyopt.ir.signatures import overloaded_name
from pyopt.ir.types import I1, I64, VOID, FunctionType, PointerType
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
    module = alloca.function.module
    names = [overloaded_name(f"llvm.lifetime.{e}", [alloca.type]) for e in (edge, "start", "end")]
    known = map(module.get_function, names)
    # LLVM 22 dropped the size, but it still reads the older form.
    with_size = FunctionType(VOID, (I64, alloca.type))
    signature = next((each.function_type for each in known if each is not None), with_size)
    marker = module.declare_function(names[0], signature)
    size = ConstantInt(I64, allocated_bytes(alloca) or -1)
    return builder.call(marker, (size, alloca)[-len(signature.parameters) :])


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
