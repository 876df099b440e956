"""Types. All but named structs are interned, so compare them with `is`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

from pyopt.diagnostics import IRError
from pyopt.display import Printable
from pyopt.ir.checks import expect

MAX_INTEGER_WIDTH = 1 << 23

_interned: dict[tuple[object, ...], Any] = {}


class Type(Printable):
    """The base of all types."""

    __slots__ = ()

    is_integer: ClassVar[bool] = False
    is_float: ClassVar[bool] = False
    is_pointer: ClassVar[bool] = False
    is_vector: ClassVar[bool] = False
    is_aggregate: ClassVar[bool] = False

    @classmethod
    def _intern(cls, **fields: object) -> Self:
        key = (cls, *fields.values())
        found: Self = _interned.get(key)  # type: ignore[assignment]
        if found is None:
            found = object.__new__(cls)
            for name, value in fields.items():
                setattr(found, name, value)
            found = _interned.setdefault(key, found)
        return found

    @property
    def scalar(self) -> Type:
        """A vector's element type, or else this type."""
        return self

    def with_scalar(self, scalar: Type) -> Type:
        """`scalar`, as a vector of the same length if this is a vector."""
        return scalar

    @property
    def element_count(self) -> int:
        """How many lanes, elements or fields there are; 0 for a scalar."""
        return 0

    def element_type(self, index: int) -> Type:
        """The type of one lane, element or field."""
        raise IRError(f"'{self}' has no elements")

    @property
    def is_sized(self) -> bool:
        """Whether a value of this type can be in memory."""
        return True


class SpecialType(Type):
    """`void`, `label`, `metadata`, `token`, `x86_amx` or `x86_mmx`."""

    __slots__ = ("name",)
    name: str

    def __new__(cls, name: str) -> Self:
        return cls._intern(name=name)

    @property
    def is_sized(self) -> bool:
        return self.name.startswith("x86")


class IntType(Type):
    """An integer of `width` bits."""

    __slots__ = ("width",)
    width: int
    is_integer = True

    def __new__(cls, width: int) -> Self:
        known: Self | None = _interned.get((cls, width))
        if known is not None:
            return known
        if not 1 <= width <= MAX_INTEGER_WIDTH:
            raise IRError(f"an integer type has from 1 to {MAX_INTEGER_WIDTH} bits")
        return cls._intern(width=width)


class ByteType(Type):
    """`b8`, `b64` and so on: raw memory, whose bits may each be poison or part of a pointer.

    It has no arithmetic, and is deliberately not an `IntType`.
    """

    __slots__ = ("width",)
    width: int

    def __new__(cls, width: int) -> Self:
        if not 1 <= width <= MAX_INTEGER_WIDTH:
            raise IRError(f"a byte type has from 1 to {MAX_INTEGER_WIDTH} bits")
        return cls._intern(width=width)


class FloatType(Type):
    """A floating-point format. `fraction_bits` leaves out the hidden bit."""

    __slots__ = ("exponent_bits", "fraction_bits", "name", "width")
    name: str
    width: int
    exponent_bits: int
    fraction_bits: int
    is_float = True

    _FORMATS: ClassVar = {
        "half": (16, 5, 10),
        "bfloat": (16, 8, 7),
        "float": (32, 8, 23),
        "double": (64, 11, 52),
        "x86_fp80": (80, 15, 63),
        "fp128": (128, 15, 112),
        "ppc_fp128": (128, 11, 105),
    }

    def __new__(cls, name: str) -> Self:
        if name not in cls._FORMATS:
            raise IRError(f"'{name}' is not a floating-point type")
        width, exponent, fraction = cls._FORMATS[name]
        return cls._intern(name=name, width=width, exponent_bits=exponent, fraction_bits=fraction)


class PointerType(Type):
    """An opaque pointer."""

    __slots__ = ("address_space",)
    address_space: int
    is_pointer = True

    def __new__(cls, address_space: int = 0) -> Self:
        known: Self | None = _interned.get((cls, address_space))
        if known is not None:
            return known
        if not 0 <= address_space < 1 << 24:
            raise IRError("an address space must fit in 24 bits")
        return cls._intern(address_space=address_space)


class VectorType(Type):
    """`count` lanes, times the target's `vscale` if `scalable`."""

    __slots__ = ("count", "element", "scalable")
    element: Type
    count: int
    scalable: bool
    is_vector = True

    def __new__(cls, element: Type, count: int, scalable: bool = False) -> Self:
        if not isinstance(element, IntType | ByteType | FloatType | PointerType | TargetType):
            raise IRError(f"a vector cannot hold '{element}'")
        if not 0 < count < 1 << 32:
            raise IRError("a vector's length must be positive and fit in 32 bits")
        return cls._intern(element=element, count=count, scalable=scalable)

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Type:
        return VectorType(scalar, self.count, self.scalable)

    @property
    def element_count(self) -> int:
        return self.count

    def element_type(self, index: int) -> Type:
        return self.element


class ArrayType(Type):
    """`count` elements of one type."""

    __slots__ = ("count", "element")
    element: Type
    count: int
    is_aggregate = True

    def __new__(cls, element: Type, count: int) -> Self:
        known: Self | None = _interned.get((cls, element, count))
        if known is not None:
            return known
        _check_member(element, "an array")
        if not 0 <= count < 1 << 64:
            raise IRError("an array's length must fit in 64 bits")
        return cls._intern(element=element, count=count)

    @property
    def element_count(self) -> int:
        return self.count

    def element_type(self, index: int) -> Type:
        return self.element

    @property
    def is_sized(self) -> bool:
        return _is_sized_aggregate(self)


class StructType(Type):
    """A literal struct, or a named one made by `Module.add_struct`."""

    __slots__ = ("_name", "elements", "is_opaque", "packed")
    _name: str | int | None
    elements: tuple[Type, ...]
    packed: bool
    is_opaque: bool
    is_aggregate = True

    def __new__(cls, elements: Iterable[Type], packed: bool = False) -> Self:
        members = tuple(elements)
        known: Self | None = _interned.get((cls, None, members, packed, False))
        if known is not None:
            return known
        for member in members:
            _check_member(member, "a struct")
        return cls._intern(_name=None, elements=members, packed=packed, is_opaque=False)

    @classmethod
    def _identified(cls, name: str | int) -> Self:
        struct = object.__new__(cls)
        struct._name, struct.elements, struct.packed, struct.is_opaque = name, (), False, True
        return struct

    def _define(self, body: StructType) -> None:
        self.elements, self.packed, self.is_opaque = body.elements, body.packed, False

    @property
    def name(self) -> str:
        """The name without its `%`; empty for a literal or numbered struct."""
        return self._name if isinstance(self._name, str) else ""

    @property
    def is_literal(self) -> bool:
        return self._name is None

    @property
    def element_count(self) -> int:
        return len(self.elements)

    def element_type(self, index: int) -> Type:
        if not 0 <= index < len(self.elements):
            raise IRError(f"'{self}' has no field {index}")
        return self.elements[index]

    @property
    def is_sized(self) -> bool:
        return _is_sized_aggregate(self)


class FunctionType(Type):
    """A signature."""

    __slots__ = ("is_vararg", "parameters", "result")
    result: Type
    parameters: tuple[Type, ...]
    is_vararg: bool

    def __new__(cls, result: Type, parameters: Iterable[Type], is_vararg: bool = False) -> Self:
        taken = tuple(parameters)
        known: Self | None = _interned.get((cls, result, taken, is_vararg))
        if known is not None:
            return known
        if isinstance(result, FunctionType) or result in (LABEL, METADATA):
            raise IRError(f"a function cannot return '{result}'")
        for each in (result, *taken):
            expect(each, Type, "a function's result or parameter")
        for parameter in taken:
            if parameter is VOID or isinstance(parameter, FunctionType):
                raise IRError(f"a function cannot take '{parameter}'")
        return cls._intern(result=result, parameters=taken, is_vararg=is_vararg)

    @property
    def is_sized(self) -> bool:
        return False


class TargetType(Type):
    """`target("name", types..., integers...)`."""

    __slots__ = ("integers", "name", "types")
    name: str
    types: tuple[Type, ...]
    integers: tuple[int, ...]

    def __new__(cls, name: str, types: Iterable[Type] = (), integers: Iterable[int] = ()) -> Self:
        return cls._intern(name=name, types=tuple(types), integers=tuple(integers))


VOID = SpecialType("void")
LABEL = SpecialType("label")
METADATA = SpecialType("metadata")
TOKEN = SpecialType("token")
I1, I8, I16, I32, I64 = IntType(1), IntType(8), IntType(16), IntType(32), IntType(64)
HALF, FLOAT, DOUBLE = FloatType("half"), FloatType("float"), FloatType("double")
PTR = PointerType()


def _check_member(member: Type, container: str) -> None:
    expect(member, Type, f"an element of {container}")
    if member in (VOID, LABEL, METADATA, TOKEN) or isinstance(member, FunctionType):
        raise IRError(f"{container} cannot hold '{member}'")


def member_types(type: Type) -> tuple[Type, ...]:
    """The types directly inside an aggregate, with an array's element type listed once."""
    if isinstance(type, StructType):
        return type.elements
    return (type.element,) if isinstance(type, ArrayType) else ()


_sized: set[Type] = set()


def _is_sized_aggregate(root: Type) -> bool:
    """Whether no struct inside is opaque or holds itself. This is a depth-first search."""
    if root in _sized:
        return True
    path, open_types = [(root, iter(member_types(root)))], {root}
    while path:
        current, members = path[-1]
        if isinstance(current, StructType) and current.is_opaque:
            return False
        member = next((m for m in members if m.is_aggregate and m not in _sized), None)
        if member is None:
            _sized.add(path.pop()[0])
        elif member in open_types:
            return False
        else:
            open_types.add(member)
            path.append((member, iter(member_types(member))))
    return True


def find_struct_cycle(structs: Iterable[StructType]) -> StructType | None:
    """A named struct that holds itself by value, if there is one."""
    # A depth-first search. A type is open while it is on the path, and closed once it is done.
    is_open: dict[Type, bool] = {}
    for root in structs:
        path: list[tuple[Type, Iterator[Type]]] = [(root, iter(root.elements))]
        is_open[root] = True
        while path:
            member = next((m for m in path[-1][1] if m.is_aggregate and is_open.get(m, True)), None)
            if member is None:
                is_open[path.pop()[0]] = False
            elif member in is_open:
                return next(
                    t for t, _ in path[::-1] if isinstance(t, StructType) and not t.is_literal
                )
            else:
                is_open[member] = True
                path.append((member, iter(member_types(member))))
    return None
