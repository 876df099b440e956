"""Types, attributes, constants and metadata as text."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from pyopt.ir.attributes import Attribute, AttributeGroup, AttributeSet
from pyopt.ir.constants import (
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
)
from pyopt.ir.details import Details
from pyopt.ir.globals import GlobalValue
from pyopt.ir.locals import Local
from pyopt.ir.metadata import Item, MDNode, MDString, Symbol, ValueAsMetadata
from pyopt.ir.module import Module
from pyopt.ir.opcodes import Opcode
from pyopt.ir.types import (
    I1,
    METADATA,
    TOKEN,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    SpecialType,
    StructType,
    TargetType,
    Type,
    VectorType,
)
from pyopt.ir.values import Value
from pyopt.text.literals import (
    MAX_LITERAL_LENGTH,
    spell_bytes,
    spell_integer,
    spell_name,
    spell_string,
)


@functools.cache
def spell_type(type: Type) -> str:
    if isinstance(type, IntType):
        return f"i{type.width}"
    if isinstance(type, PointerType):
        return f"ptr addrspace({type.address_space})" if type.address_space else "ptr"
    if isinstance(type, ByteType):
        return f"b{type.width}"
    if isinstance(type, FloatType | SpecialType):
        return type.name
    if isinstance(type, StructType):
        return spell_struct_body(type) if type._name is None else "%" + spell_name(type._name)
    if isinstance(type, ArrayType):
        return f"[{type.count} x {spell_type(type.element)}]"
    if isinstance(type, VectorType):
        count = f"vscale x {type.count}" if type.scalable else type.count
        return f"<{count} x {spell_type(type.element)}>"
    if isinstance(type, FunctionType):
        parameters = list(map(spell_type, type.parameters))
        if type.is_vararg:
            parameters.append("...")
        return f"{spell_type(type.result)} ({', '.join(parameters)})"
    assert isinstance(type, TargetType)
    parts = [spell_string(type.name), *map(spell_type, type.types), *map(str, type.integers)]
    return f"target({', '.join(parts)})"


def spell_struct_body(type: StructType) -> str:
    return "opaque" if type.is_opaque else _braces(map(spell_type, type.elements), type.packed)


def _braces(members: Iterable[str], packed: bool) -> str:
    inside = ", ".join(members)
    text = f"{{ {inside} }}" if inside else "{}"
    return f"<{text}>" if packed else text


def spell_attribute(attribute: Attribute | AttributeGroup, in_group: bool = False) -> str:
    if isinstance(attribute, AttributeGroup):
        return f"#{attribute.number}"
    name, value, is_string = attribute
    if is_string:
        return spell_string(name) + (f"={spell_string(str(value))}" if value else "")
    if value is None:
        return name
    if in_group and name in ("align", "alignstack"):
        return f"{name}={value}"
    if isinstance(value, int):
        value = spell_integer(value)
    if name == "align":
        return f"align {value}"
    return f"{name}({spell_type(value) if isinstance(value, Type) else value})"


def spell_attributes(attributes: AttributeSet) -> str:
    if attributes._text is None:
        attributes._text = " ".join(map(spell_attribute, attributes._written))
    return attributes._text


def spell_flags(opcode: Opcode, details: Details) -> str:
    """The opcode, its flags and its predicate."""
    if not details.flags and not details.predicate:
        return opcode
    return _spell_flags(opcode, details.flags, details.predicate)


@functools.cache
def _spell_flags(opcode: Opcode, flags: frozenset[str], predicate: str) -> str:
    return words(opcode, *(flag for flag in opcode.allowed_flags if flag in flags), predicate)


def _spell_number(number: ConstantInt) -> str:
    signed = number.signed
    # Decimal takes quadratic time, and could be too long to read back.
    if signed.bit_length() > 3 * MAX_LITERAL_LENGTH:
        return f"u0x{number.value:X}"
    return spell_integer(signed)


def words(*parts: str) -> str:
    """The parts that are not empty, with spaces between them."""
    return " ".join(filter(None, parts))


class ValuePrinter:
    """Spells operands. New metadata nodes are numbered as they are met."""

    def __init__(self, module: Module | None, first_free_node: int = 0) -> None:
        self.module = module
        # The numbers of the unnamed values that no longer have their source's.
        self.numbers: dict[Value, int] = {}
        self.new_nodes: list[MDNode] = []
        self.node_numbers: dict[MDNode, int] = {}
        self._first_free_node = first_free_node
        # Most operands are printed several times. `numbers` must be set before the first.
        self._typed: dict[Value, str] = {}

    def typed(self, value: Value) -> str:
        text = self._typed.get(value)
        if text is None:
            text = self._typed[value] = f"{spell_type(value.type)} {self.value(value)}"
        return text

    def typed_list(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.typed, values))

    def name(self, value: Local | GlobalValue) -> str:
        """Without the sigil."""
        name = value._name
        if isinstance(name, str):
            return spell_name(name)
        number = self.numbers.get(value, name)
        return "<badref>" if number is None else str(number)

    def value(self, value: Value) -> str:
        if isinstance(value, Local):
            number = self.numbers.get(value, value._name)
            return f"%{number if number.__class__ is int else self.name(value)}"
        if isinstance(value, ConstantInt):
            if value.type is I1:
                return "true" if value.value else "false"
            return _spell_number(value)
        if isinstance(value, GlobalValue):
            return "@" + self.name(value)
        if value.type is METADATA:
            return self.item(value)
        if isinstance(value, ConstantZero):
            if value.type.is_pointer:
                return "null"
            return "none" if value.type is TOKEN else "zeroinitializer"
        if isinstance(value, Undef | Poison):
            return "undef" if isinstance(value, Undef) else "poison"
        if isinstance(value, ConstantFloat):
            from pyopt.text.float_literals import spell_classic, spell_modern

            is_modern = self.module is not None and self.module._uses_modern_floats
            return (spell_modern if is_modern else spell_classic)(value.bits, value.type)
        if isinstance(value, ConstantByte):
            return _spell_number(ConstantInt(IntType(value.type.width), value.value))
        if isinstance(value, ConstantString):
            return "c" + spell_bytes(value.data)
        if isinstance(value, ConstantAggregate):
            elements = list(map(self.typed, value._operands))
            if isinstance(value.type, StructType):
                return _braces(elements, value.type.packed)
            return ("<{}>" if value.type.is_vector else "[{}]").format(", ".join(elements))
        if isinstance(value, ConstantSplat):
            return f"splat ({self.typed(value._operands[0])})"
        if isinstance(value, ConstantExpr):
            return self._expression(value)
        assert isinstance(value, InlineAsm)
        strings = f"{spell_string(value.assembly)}, {spell_string(value.constraints)}"
        return words("asm", *value.flags, strings)

    def _expression(self, value: ConstantExpr) -> str:
        opcode, details = value.opcode, value.details
        if opcode == "blockaddress":
            return f"blockaddress({', '.join(map(self.value, value._operands))})"
        if opcode.form == "wrapper":
            return f"{opcode} {self.value(value._operands[0])}"
        head, operands = spell_flags(opcode, details), list(map(self.typed, value._operands))
        if opcode.is_cast:
            return f"{head} ({operands[0]} to {spell_type(value.type)})"
        if isinstance(details.inrange, int):
            operands[details.inrange] = "inrange " + operands[details.inrange]
        elif details.inrange:
            head += " inrange({}, {})".format(*map(spell_integer, details.inrange))
        if details.source_type is not None:
            operands.insert(0, spell_type(details.source_type))
        return f"{head} ({', '.join(operands)})"

    def item(self, item: Item) -> str:
        if isinstance(item, MDNode):
            return self.node(item)
        if isinstance(item, str):
            return item if isinstance(item, Symbol) else spell_string(item)
        if isinstance(item, int):
            return str(item).lower() if isinstance(item, bool) else spell_integer(item)
        if item is None:
            return "null"
        if isinstance(item, MDString):
            return "!" + spell_string(item.text)
        if isinstance(item, tuple):
            return f"{{{', '.join(map(self.item, item))}}}"
        if isinstance(item, ValueAsMetadata):
            return self.located(item._operands, item.is_list)
        return self.typed(item)

    def located(self, values: Iterable[Value], is_list: bool) -> str:
        return f"!DIArgList({self.typed_list(values)})" if is_list else self.typed_list(values)

    def node(self, node: MDNode) -> str:
        """A reference to a node."""
        number = node._number
        if number == MDNode.INLINE:
            return self.node_body(node)
        if number is None or node._module is not self.module:
            number = self.node_numbers.get(node)
            if number is None:
                number = self.node_numbers[node] = self._first_free_node + len(self.new_nodes)
                self.new_nodes.append(node)
        return f"!{number}"

    def node_body(self, node: MDNode) -> str:
        items = list(map(self.item, node.elements))
        for name, item in node._fields.items():
            items.append(f"{name}: {self.item(item)}")
        inside = ", ".join(items)
        body = f"!{node._kind}({inside})" if node._kind else f"!{{{inside}}}"
        return "distinct " + body if node._distinct else body
