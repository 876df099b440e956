"""Constants. They are immutable and interned, so equal spellings are one object.

The converse does not hold for vectors and aggregates: `zeroinitializer`, `splat (i32 0)` and
`<i32 0, i32 0>` keep their spellings. Read those through `element`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from pyopt.diagnostics import IRError, shorten
from pyopt.ir.checks import expect
from pyopt.ir.details import NO_DETAILS, Details
from pyopt.ir.guards import Guarded
from pyopt.ir.opcodes import Opcode
from pyopt.ir.types import (
    I1,
    I8,
    LABEL,
    METADATA,
    PTR,
    VOID,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    StructType,
    Type,
    VectorType,
)
from pyopt.ir.values import User, Value

_Table = dict[tuple[object, ...], Any]
_literals: _Table = {}
_NOTHING: list[Any] = []


class Constant(User):
    """A value known before the program runs. Globals are constants too."""

    __slots__ = ("_derived",)
    # The table in which the constants built on this one are interned. It is None for a literal,
    # whose table is global. A constant that mentions a global is thus freed with its module.
    _derived: _Table | None

    if not TYPE_CHECKING:
        # `__new__` finds or makes the interned object.
        __init__ = object.__init__

    @classmethod
    def _intern(cls, type: Type, operands: Sequence[Value] = (), **fields: object) -> Self:
        table = _literals
        for operand in operands:
            if isinstance(operand, Constant):
                if table is _literals and operand._derived is not None:
                    table = operand._derived
            elif operand.type is not LABEL:
                raise IRError(f"a constant cannot contain {shorten(repr(operand))}")
        key = (cls, type, *operands, *fields.values())
        found: Self = table.get(key)  # type: ignore[assignment]
        if found is None:
            found = object.__new__(cls)
            found._type, found._operands = type, list(operands) or _NOTHING
            found._derived, found._users = (None, _NOTHING) if table is _literals else ({}, [])
            for name, value in fields.items():
                setattr(found, name, value)
            found = table.setdefault(key, found)
        return found

    @property
    def is_literal(self) -> bool:
        """Whether this mentions no global."""
        return self._derived is None

    @property
    def is_zero(self) -> bool:
        """Whether every bit is zero. Negative zero is not."""
        return False

    def element(self, index: int) -> Constant | None:
        """One lane, element or field, or None if it is not written out (as in an expression)."""
        return None

    def with_operands(self, operands: Iterable[Value]) -> Constant:
        """The same kind of constant with other operands."""
        return self

    def replace_all_uses_with(self, other: Value) -> None:
        if self._derived is None:
            raise IRError(f"the uses of {self!r} are not tracked; use replace_operand on a user")
        super().replace_all_uses_with(other)

    def _add_use(self, user: User) -> None:
        # A constant counts as a user of its operands only while something uses it.
        if self._derived is not None:
            if not self._users:
                for operand in self._operands:
                    operand._add_use(self)
            self._users.append(user)

    def _drop_use(self, user: User) -> None:
        if self._derived is not None:
            super()._drop_use(user)
            if not self._users:
                for operand in self._operands:
                    operand._drop_use(self)

    def _touch(self) -> None:
        self._touch_users()

    def _substitute(self, old: Value, new: Value) -> None:
        rebuilt = self.with_operands(new if each is old else each for each in self._operands)
        self.replace_all_uses_with(rebuilt)


class ConstantInt(Constant):
    """An integer. `value` is unsigned; any Python integer is wrapped to the type's width."""

    __slots__ = ("value",)
    type: IntType
    value: int

    def __new__(cls, type: Type, value: int) -> Self:
        known: Self | None = _literals.get((cls, type, value))
        if known is not None:
            return known
        if not isinstance(type, IntType):
            raise IRError(f"an integer constant cannot have type '{shorten(type)}'")
        wrapped = expect(value, int, "an integer constant") & ((1 << type.width) - 1)
        known = _literals.get((cls, type, wrapped))
        return cls._intern(type, value=wrapped) if known is None else known

    @property
    def signed(self) -> int:
        value, width = self.value, self.type.width
        return value - (1 << width) if value >> (width - 1) else value

    @property
    def is_zero(self) -> bool:
        return self.value == 0


class ConstantByte(Constant):
    """A number of a byte type, such as `b8 42`. `value` is unsigned."""

    __slots__ = ("value",)
    type: ByteType
    value: int

    def __new__(cls, type: ByteType, value: int) -> Self:
        return cls._intern(type, value=value % (1 << expect(type, ByteType, "the type").width))

    @property
    def is_zero(self) -> bool:
        return self.value == 0


class ConstantFloat(Constant):
    """A floating-point number, held as its bits so that NaNs and signed zeros stay exact."""

    __slots__ = ("bits",)
    type: FloatType
    bits: int

    def __new__(cls, type: Type, value: float) -> Self:
        """`value` rounded to the nearest number of `type`. For exact bits, see `from_bits`."""
        from pyopt.ir import floats

        if not isinstance(type, FloatType):
            raise IRError(f"cannot make a constant of type '{shorten(type)}' from a Python float")
        if isinstance(value, int):
            return cls.from_bits(type, floats.from_ratio(value < 0, abs(value), 1, type))
        return cls.from_bits(type, floats.from_double(floats.double_to_bits(value), type))

    @classmethod
    def from_bits(cls, type: FloatType, bits: int) -> Self:
        """The constant that a bitcast of the integer `bits` gives."""
        return cls._intern(type, bits=bits & (1 << type.width) - 1)

    @property
    def value(self) -> float:
        """The exact value, for `double` and narrower types."""
        from pyopt.ir import floats

        if self.type.width > 64:
            raise IRError(f"'{self.type}' does not fit a Python float; use bits")
        return floats.bits_to_double(floats.widen(self.bits, self.type))

    @property
    def is_zero(self) -> bool:
        return self.bits == 0


class _Filled(Constant):
    """A constant whose every element is of its own kind."""

    __slots__ = ()

    def __new__(cls, type: Type) -> Self:
        known: Self | None = _literals.get((cls, type))
        if known is not None:
            return known
        if expect(type, Type, "a constant's type") in (VOID, LABEL, METADATA) or isinstance(
            type, FunctionType
        ):
            raise IRError(f"there is no constant of type '{shorten(type)}'")
        return cls._intern(type)

    def element(self, index: int) -> Constant | None:
        return self.__class__(self.type.element_type(index))


class Undef(_Filled):
    """`undef`."""

    __slots__ = ()


class Poison(_Filled):
    """`poison`."""

    __slots__ = ()


class ConstantZero(_Filled):
    """`null`, `none` or `zeroinitializer`. Make one with `zero`."""

    __slots__ = ()

    @property
    def is_zero(self) -> bool:
        return True

    def element(self, index: int) -> Constant:
        return zero(self.type.element_type(index))


def zero(type: Type) -> Constant:
    """The constant of any type with all bits zero."""
    if isinstance(type, IntType):
        return ConstantInt(type, 0)
    if isinstance(type, ByteType):
        return ConstantByte(type, 0)
    return ConstantFloat.from_bits(type, 0) if isinstance(type, FloatType) else ConstantZero(type)


class ConstantAggregate(Constant):
    """A struct, array or vector written element by element."""

    __slots__ = ()

    def __new__(cls, type: Type, elements: Iterable[Value]) -> Self:
        given = tuple(elements)
        if not isinstance(type, StructType | ArrayType | VectorType):
            raise IRError(f"'{shorten(type)}' has no elements")
        if len(given) != type.element_count:
            raise IRError(f"'{shorten(type)}' has {type.element_count} elements, not {len(given)}")
        for index, element in enumerate(given):
            if not isinstance(element, Value) or element.type is not type.element_type(index):
                expect(element, Value, "an element")
                wanted, found = shorten(type.element_type(index)), shorten(element.type)
                raise IRError(f"element {index} must have type '{wanted}', not '{found}'")
        return cls._intern(type, given)

    @property
    def elements(self) -> tuple[Constant, ...]:
        return tuple(self._operands)  # type: ignore[arg-type]

    @property
    def is_zero(self) -> bool:
        return all(element.is_zero for element in self.elements)

    def element(self, index: int) -> Constant:
        return self._operands[index]  # type: ignore[return-value]

    def with_operands(self, operands: Iterable[Value]) -> Constant:
        return ConstantAggregate(self.type, operands)


class ConstantString(Constant):
    """An array of `i8`, or of `b8`, written as `c"..."`. No terminator is added."""

    __slots__ = ("data",)
    data: bytes

    def __new__(cls, data: bytes, element: Type = I8) -> Self:
        if element is not I8 and element is not ByteType(8):
            raise IRError(f"a string holds 'i8' or 'b8', not '{shorten(element)}'")
        length = len(expect(data, bytes, "a string constant"))
        return cls._intern(ArrayType(element, length), data=data)

    @property
    def is_zero(self) -> bool:
        return not any(self.data)

    def element(self, index: int) -> Constant:
        type = self.type.element_type(index)
        if isinstance(type, ByteType):
            return ConstantByte(type, self.data[index])
        return ConstantInt(type, self.data[index])


class ConstantSplat(Constant):
    """`splat (T x)`, which LLVM reads from version 18 on. New code should use `splat`."""

    __slots__ = ()

    def __new__(cls, type: Type, lane: Value) -> Self:
        if not type.is_vector or type.scalar is not lane.type:
            raise IRError(f"a splat of '{shorten(lane.type)}' cannot have type '{shorten(type)}'")
        return cls._intern(type, (lane,))

    @property
    def is_zero(self) -> bool:
        return self.element(0).is_zero

    def element(self, index: int) -> Constant:
        return self._operands[0]  # type: ignore[return-value]

    def with_operands(self, operands: Iterable[Value]) -> Constant:
        return ConstantSplat(self.type, *operands)


def splat(type: Type, lane: Constant) -> Constant:
    """`lane` in every lane of a vector type, or `lane` itself for a scalar type."""
    if not isinstance(type, VectorType):
        return lane
    if lane.is_zero:
        return zero(type)
    if type.scalable:
        return ConstantSplat(type, lane)
    return ConstantAggregate(type, [lane] * type.count)


def constant(type: Type, number: float) -> Constant:
    """A Python number as a constant of `type`, in every lane if that is a vector.

    An integer must fit the type as a signed or as an unsigned number, and 0 is also the null
    pointer. A floating-point number is rounded.
    """
    scalar = expect(type, Type, "a constant's type").scalar
    if isinstance(scalar, FloatType) and isinstance(number, int | float):
        return splat(type, ConstantFloat(scalar, number))
    if isinstance(scalar, IntType) and isinstance(number, int):
        if not -(1 << scalar.width - 1) <= number < 1 << scalar.width:
            raise IRError(f"{shorten(hex(number))} does not fit in '{scalar}'")
        return splat(type, ConstantInt(scalar, int(number)))
    if scalar.is_pointer and number == 0:
        return zero(type)
    raise IRError(f"{shorten(repr(number))} cannot be a constant of type '{shorten(type)}'")


class ConstantExpr(Constant):
    """An operation on constants, `blockaddress`, `dso_local_equivalent`, `no_cfi` or `ptrauth`."""

    __slots__ = ("_opcode", "details")
    _opcode: Opcode
    details: Details

    def _set_opcode(self, name: str) -> None:
        raise IRError(f"{self!r} is a constant, so it cannot change; build a new one")

    opcode = Guarded[Opcode](_set_opcode)

    def __new__(
        cls,
        opcode: str,
        operands: Iterable[Value],
        details: Details = NO_DETAILS,
        type: Type | None = None,
    ) -> Self:
        """`type` is needed for casts only."""
        from pyopt.ir.type_rules import result_type

        operation, given = Opcode(opcode), tuple(operands)
        result = result_type(operation, given, details, type)
        return cls._intern(result, given, _opcode=operation, details=details)

    def with_operands(self, operands: Iterable[Value]) -> Constant:
        return ConstantExpr(self.opcode, operands, self.details, self.type)

    def _replace_block(self, old: Value, new: Value) -> None:
        """Change a blockaddress in place. Only the reader may, before the real one can exist."""
        function = self._operands[0]
        assert isinstance(function, Constant) and function._derived is not None
        fields = self.opcode, self.details
        del function._derived[ConstantExpr, self.type, function, old, *fields]
        function._derived[ConstantExpr, self.type, function, new, *fields] = self
        self._operands[1] = new
        if self._users:
            new._add_use(self)


class InlineAsm(Constant):
    """The callee of a call to inline assembly."""

    __slots__ = ("assembly", "constraints", "flags")
    assembly: str
    constraints: str
    flags: tuple[str, ...]

    def __new__(
        cls, assembly: str, constraints: str, flags: Iterable[str] = (), type: Type = PTR
    ) -> Self:
        return cls._intern(type, assembly=assembly, constraints=constraints, flags=tuple(flags))


TRUE, FALSE = ConstantInt(I1, 1), ConstantInt(I1, 0)
