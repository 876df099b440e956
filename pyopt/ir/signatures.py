"""The signatures of overloaded intrinsics: matching a type against one, and spelling the name.

    {I, mask(I)} (I, I)          llvm.sadd.with.overflow
    void (P, Q, I, imm i1)       llvm.memcpy

A capital letter is an overloaded type, and the same letter is the same type. The name of the
intrinsic has one suffix for each letter, in the order of their first appearance.

    I J      an integer, or a vector of them      mask(V)       `i1`, with as many lanes as V
    F G      a float, or a vector of them         element(V)    the type of V's lanes
    V W X    a vector                             part2(V)      V with half as many lanes
    P Q      a pointer                            pointers(V)   a pointer a lane; it is overloaded
    T        any type                             imm           the argument must be a literal
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pyopt.ir.types import (
    DOUBLE,
    I1,
    METADATA,
    PTR,
    TOKEN,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    StructType,
    TargetType,
    Type,
    VectorType,
)

_FIXED_TYPES: dict[str, Type] = {
    **{f"i{width}": IntType(width) for width in (1, 8, 16, 32, 64)},
    "double": DOUBLE,
    "ptr": PTR,
    "token": TOKEN,
    "metadata": METADATA,
}
_CONSTRAINTS: dict[str, Callable[[Type], bool]] = {
    **dict.fromkeys("IJ", lambda type: type.scalar.is_integer),
    **dict.fromkeys("FG", lambda type: type.scalar.is_float),
    **dict.fromkeys("VWX", lambda type: type.is_vector),
    **dict.fromkeys("PQ", lambda type: type.is_pointer),
    "T": lambda type: True,
    "pointers(V)": lambda type: type.is_vector and type.scalar.is_pointer,
}


class Signature(NamedTuple):
    """A parsed signature. Each result and parameter is a term of the notation."""

    # Several results are returned as a struct.
    results: tuple[str, ...]
    parameters: tuple[str, ...]
    # The indices of the parameters that are `immarg`.
    immediates: tuple[int, ...]
    is_vararg: bool

    @property
    def overloaded(self) -> list[str]:
        """The terms that the name has a suffix for, in order."""
        terms = dict.fromkeys((*self.results, *self.parameters))
        return [term for term in terms if term in _CONSTRAINTS]

    def match(self, type: FunctionType) -> list[Type] | None:
        """The overloaded types with which `type` has this signature, or None if it does not."""
        actual = dict(self._pair_terms(type))
        if any(term not in actual for term in self.overloaded):
            return None
        overloads = [actual[term] for term in self.overloaded]
        return overloads if self.instantiate(overloads) is type else None

    def instantiate(self, overloads: Sequence[Type]) -> FunctionType | None:
        """The function type for these overloaded types, or None if they do not fit."""
        if len(overloads) != len(self.overloaded):
            return None
        bound = dict(zip(self.overloaded, overloads, strict=True))
        if not all(_CONSTRAINTS[term](type) for term, type in bound.items()):
            return None
        types = []
        for term in (*self.results, *self.parameters):
            type = _resolve(term, bound)
            if type is None:
                return None
            types.append(type)
        results, parameters = types[: len(self.results)], types[len(self.results) :]
        if len(results) > 1:
            results = [StructType(results)]
        return FunctionType(results[0] if results else VOID, parameters, self.is_vararg)

    def _pair_terms(self, type: FunctionType) -> Iterator[tuple[str, Type]]:
        results: Sequence[Type] = [type.result]
        if len(self.results) > 1 and isinstance(type.result, StructType):
            results = type.result.elements
        yield from zip(self.results, results, strict=False)
        yield from zip(self.parameters, type.parameters, strict=False)


@functools.cache
def parse_signature(text: str) -> Signature:
    result, _, parameters = text.removesuffix(")").partition(" (")
    results = [] if result == "void" else result.strip("{}").split(", ")
    terms = [term for term in parameters.split(", ") if term not in ("", "...")]
    return Signature(
        results=tuple(results),
        parameters=tuple(term.removeprefix("imm ") for term in terms),
        immediates=tuple(index for index, term in enumerate(terms) if term.startswith("imm ")),
        is_vararg=parameters.endswith("..."),
    )


def _resolve(term: str, bound: Mapping[str, Type]) -> Type | None:
    if term in _FIXED_TYPES:
        return _FIXED_TYPES[term]
    operator, _, letter = term.removesuffix(")").partition("(")
    if not letter:
        return bound[term]
    base = bound[letter]
    if operator == "mask":
        return base.with_scalar(I1)
    if operator == "element":
        return base.scalar
    if operator == "pointers":
        return bound[term] if bound[term] is base.with_scalar(bound[term].scalar) else None
    assert isinstance(base, VectorType)
    lanes, remainder = divmod(base.count, int(operator.removeprefix("part")))
    return None if remainder else VectorType(base.element, lanes, base.scalable)


def overloaded_name(name: str, overloads: Sequence[Type]) -> str:
    """An intrinsic's full name, such as `llvm.smax.v4i32`."""
    return ".".join([name, *map(type_suffix, overloads)])


def type_suffix(type: Type) -> str:
    """How the name of an intrinsic spells a type."""
    match type:
        case IntType():
            return f"i{type.width}"
        case FloatType():
            return {"bfloat": "bf16", "ppc_fp128": "ppcf128"}.get(type.name, f"f{type.width}")
        case PointerType():
            return f"p{type.address_space}"
        case VectorType():
            return f"{'nxv' if type.scalable else 'v'}{type.count}{type_suffix(type.element)}"
        case ArrayType():
            return f"a{type.count}{type_suffix(type.element)}"
        case StructType() if type.is_literal:
            return f"sl_{''.join(map(type_suffix, type.elements))}s"
        case StructType():
            return f"s_{type.name}s"
        case TargetType():
            parameters = [*map(type_suffix, type.types), *map(str, type.integers)]
            return f"t{'_'.join([type.name, *parameters])}t"
    return {"void": "isVoid", "metadata": "Metadata"}.get(str(type), str(type))
