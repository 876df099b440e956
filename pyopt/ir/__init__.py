"""The object model: types, values, instructions, functions and modules."""

from typing import TYPE_CHECKING

from pyopt.ir.attributes import NO_ATTRIBUTES, Attribute, AttributeSet
from pyopt.ir.block import Block, erase_blocks
from pyopt.ir.constants import (
    FALSE,
    TRUE,
    Constant,
    ConstantAggregate,
    ConstantByte,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    ConstantSplat,
    ConstantString,
    ConstantZero,
    InlineAsm,
    Poison,
    Undef,
    constant,
    splat,
    zero,
)
from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.details import Details
from pyopt.ir.function import Argument, Function
from pyopt.ir.globals import Comdat, GlobalAlias, GlobalIFunc, GlobalValue, GlobalVariable
from pyopt.ir.instructions import Instruction
from pyopt.ir.metadata import MDNode, MDString, Symbol, ValueAsMetadata
from pyopt.ir.module import Module
from pyopt.ir.opcodes import Opcode
from pyopt.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    VOID,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    StructType,
    TargetType,
    Type,
    VectorType,
)
from pyopt.ir.values import User, Value

if TYPE_CHECKING:
    from pyopt.ir.builder import Builder
else:

    def __getattr__(name):
        """The builder is imported on first use, since many runs build nothing."""
        if name != "Builder":
            raise AttributeError(f"module 'pyopt.ir' has no attribute '{name}'")
        from pyopt.ir.builder import Builder

        return Builder

    def __dir__():
        return __all__


__all__ = [
    "DOUBLE",
    "FALSE",
    "FLOAT",
    "HALF",
    "I1",
    "I8",
    "I16",
    "I32",
    "I64",
    "LABEL",
    "METADATA",
    "NO_ATTRIBUTES",
    "PTR",
    "TOKEN",
    "TRUE",
    "VOID",
    "Argument",
    "ArrayType",
    "Attribute",
    "AttributeSet",
    "Block",
    "Builder",
    "ByteType",
    "Comdat",
    "Constant",
    "ConstantAggregate",
    "ConstantByte",
    "ConstantExpr",
    "ConstantFloat",
    "ConstantInt",
    "ConstantSplat",
    "ConstantString",
    "ConstantZero",
    "DebugRecord",
    "Details",
    "FloatType",
    "Function",
    "FunctionType",
    "GlobalAlias",
    "GlobalIFunc",
    "GlobalValue",
    "GlobalVariable",
    "InlineAsm",
    "Instruction",
    "IntType",
    "MDNode",
    "MDString",
    "Module",
    "Opcode",
    "PointerType",
    "Poison",
    "StructType",
    "Symbol",
    "TargetType",
    "Type",
    "Undef",
    "User",
    "Value",
    "ValueAsMetadata",
    "VectorType",
    "constant",
    "erase_blocks",
    "splat",
    "zero",
]
