"""The two built-in functions that the SPIR-V translator turns into spec constants."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    ArrayType,
    Constant,
    ConstantInt,
    Instruction,
    StructType,
    Type,
    Value,
    VectorType,
)

SCALAR = "_Z20__spirv_SpecConstant"
COMPOSITE = "_Z29__spirv_SpecConstantComposite"

_CODES: dict[Type, str] = {I1: "b", I8: "a", I16: "s", I32: "i", I64: "x"}
_CODES |= {HALF: "Dh", FLOAT: "f", DOUBLE: "d"}


class NoCode(Exception):
    """The translator has no name for the type in `args[0]`."""


def scalar_name(type: Type) -> str:
    return SCALAR + _code(I32) + _code(type)


def composite_name(type: Type) -> str:
    members = (_code(type.element_type(index)) for index in range(type.element_count))
    return f"{COMPOSITE}{''.join(members)}_R{_code(type)}"


def read_scalar(call: Instruction) -> tuple[int, Constant] | None:
    """The id and the default, if this is a well-formed call for a scalar."""
    arguments = _arguments(call, SCALAR)
    if arguments is None or len(arguments) != 2:
        return None
    id, default = arguments
    if isinstance(id, ConstantInt) and isinstance(default, Constant) and default.type is call.type:
        return id.value, default
    return None


def is_composite(call: Instruction) -> bool:
    """Whether this is a well-formed call that puts members together."""
    members, type = _arguments(call, COMPOSITE), call.type
    if members is None or not isinstance(type, StructType | ArrayType | VectorType):
        return False
    if len(members) != type.element_count or (isinstance(type, VectorType) and type.scalable):
        return False
    return all(member.type is type.element_type(index) for index, member in enumerate(members))


def _arguments(call: Instruction, prefix: str) -> Sequence[Value] | None:
    callee = call.called_function if call.opcode in ("call", "invoke") else None
    if callee is None or not callee.name.startswith(prefix) or not callee.is_declaration:
        return None
    return call.arguments


def _code(type: Type) -> str:
    """How a function's name spells a type.

    A struct without a name, as inside `std::complex`, is spelled by its members, so that different
    ones do not share a function.
    """
    codes: list[str] = []
    pending: list[Type | str] = [type]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            codes.append(part)
        elif isinstance(part, ArrayType | VectorType):
            codes.append(f"{'Dv' if part.is_vector else 'A'}{part.count}_")
            pending.append(part.element)
        elif isinstance(part, StructType) and part.name:
            codes.append(part.name)
        elif isinstance(part, StructType):
            codes.append("P" if part.packed else "S")
            pending += ["E", *reversed(part.elements)]
        elif part in _CODES:
            codes.append(_CODES[part])
        else:
            raise NoCode(part)
    return "".join(codes)
