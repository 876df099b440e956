"""Copying globals from one module into another, with the types, constants and metadata they use.

Named structs, attribute groups and metadata nodes belong to their module, so each gets a
counterpart in the other. For a struct that is the one with the same name and contents, if any.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from pyopt.ir.attributes import AttributeSet
from pyopt.ir.block import Block
from pyopt.ir.constants import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantZero,
    Poison,
    Undef,
)
from pyopt.ir.details import Details, GlobalDetails
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalValue
from pyopt.ir.instructions import Instruction
from pyopt.ir.metadata import AttachmentList, Item, MDNode, ValueAsMetadata
from pyopt.ir.module import Module
from pyopt.ir.types import ArrayType, FunctionType, StructType, TargetType, Type, member_types
from pyopt.ir.values import Value

T = TypeVar("T")
D = TypeVar("D", Details, GlobalDetails)


class ModuleCopier:
    """Copies into `target`. Give every global its counterpart in `values` before defining any."""

    def __init__(self, target: Module) -> None:
        self._target = target
        self.values: dict[Value, Value] = {}
        self._types: dict[Type, Type] = {}
        # Nodes that have been made, and whose contents are still to be copied.
        self._unfilled: list[tuple[MDNode, MDNode]] = []

    def declare(self, original: GlobalValue, name: str) -> GlobalValue:
        """A new global like `original`, still without its initializer, aliasee or instructions."""
        copy = type(original)(self.type(original.value_type), original.type)
        copy._details = self._details(original.details)
        self.values[original] = self._target._add(copy, name)
        if original.comdat is not None:
            copy.comdat = self._target.add_comdat(original.comdat.name, original.comdat.selection)
        if isinstance(original, Function) and isinstance(copy, Function):
            copy._is_implicit = original._is_implicit
            for argument, counterpart in zip(original.arguments, copy.arguments, strict=True):
                self.values[argument], counterpart.name = counterpart, argument.name
            # The address of a block may be needed before its function is defined.
            self.values.update((block, copy.add_block(block.name)) for block in original.blocks)
        return copy

    def define(self, original: GlobalValue, copy: GlobalValue) -> None:
        copy._assign([self.value(each) for each in original.operands])
        copy._attachments = self._attachments(original._attachments)
        if isinstance(original, Function):
            self._copy_instructions(list(original.instructions))

    def type(self, root: Type) -> Type:
        return _map_bottom_up(root, self._types, _types_in, self._rebuild_type)

    def value(self, root: Value) -> Value:
        """The counterpart of a constant or a metadata node, with all that it refers to."""
        copy = self._value(root)
        while self._unfilled:
            node, counterpart = self._unfilled.pop()
            elements = tuple(map(self._item, node.elements))
            fields = {name: self._item(item) for name, item in node.fields.items()}
            counterpart._fill(node.kind, node.is_distinct, elements, fields)
        return copy

    def _value(self, root: Value) -> Value:
        return _map_bottom_up(root, self.values, _values_in, self._rebuild_value)

    def _item(self, item: Item) -> Item:
        if isinstance(item, tuple):
            return tuple(map(self._item, item))
        return self._value(item) if isinstance(item, Value) else item

    def _rebuild_type(self, type: Type, parts: list[Type]) -> Type:
        match type:
            case StructType() if not type.is_literal:
                return self._named_struct(type, parts)
            case StructType():
                return StructType(parts, type.packed)
            case ArrayType():
                return ArrayType(parts[0], type.count)
            case FunctionType():
                return FunctionType(parts[0], parts[1:], type.is_vararg)
            case TargetType():
                return TargetType(type.name, parts, type.integers)
        return type

    def _named_struct(self, original: StructType, members: list[Type]) -> StructType:
        known = self._target._structs.get(original.name)
        contents = original.is_opaque, original.packed, tuple(members)
        if known is not None and (known.is_opaque, known.packed, known.elements) == contents:
            return known
        struct = self._target.add_struct(original.name or "struct", members, original.packed)
        struct.is_opaque = original.is_opaque
        return struct

    def _rebuild_value(self, value: Value, parts: list[Value]) -> Value:
        match value:
            case MDNode():
                counterpart = MDNode(kind=value.kind, distinct=value.is_distinct)
                self._unfilled.append((value, counterpart))
                return counterpart
            case ValueAsMetadata():
                return ValueAsMetadata(parts, value.is_list)
            case ConstantAggregate():
                return ConstantAggregate(self.type(value.type), parts)
            case ConstantExpr():
                details = self._details(value.details)
                return ConstantExpr(value.opcode, parts, details, self.type(value.type))
            case ConstantZero() | Poison() | Undef():
                return type(value)(self.type(value.type))
        assert isinstance(value, Constant) and not isinstance(value, GlobalValue)
        return value.with_operands(parts)

    def _details(self, details: D) -> D:
        copy = details._replace(
            attributes=self._attributes(details.attributes),
            return_attributes=self._attributes(details.return_attributes),
            parameter_attributes=tuple(map(self._attributes, details.parameter_attributes)),
        )
        if isinstance(copy, Details) and copy.source_type is not None:
            return copy._replace(source_type=self.type(copy.source_type))
        return copy

    def _attributes(self, attributes: AttributeSet) -> AttributeSet:
        return AttributeSet(
            each._replace(value=self.type(each.value)) if isinstance(each.value, Type) else each
            for each in attributes
        )

    def _attachments(self, attachments: AttachmentList) -> AttachmentList:
        return tuple((kind, self.node(node)) for kind, node in attachments)

    def node(self, original: MDNode) -> MDNode:
        copy = self.value(original)
        assert isinstance(copy, MDNode)
        return copy

    def _copy_instructions(self, originals: list[Instruction]) -> None:
        # Operands are filled in afterwards, since they may come later than their users.
        copies = []
        for original in originals:
            copy = self.values[original] = object.__new__(Instruction)
            copy._opcode = original.opcode
            copy._start(
                self.type(original.type), [], self._details(original.details), original.name
            )
            copies.append(copy)
        for original, copy in zip(originals, copies, strict=True):
            copy._assign(map(self.value, original._operands))
            copy._attachments = self._attachments(original._attachments)
            block = self.values[original.block]
            assert isinstance(block, Block)
            block.append(copy)
            for record in original.debug_records:
                counterpart = record.copy(map(self.value, record.operands))
                counterpart._attachments = self._attachments(record._attachments)
                counterpart._statement = None
                counterpart.insert_before(copy)


def _types_in(type: Type) -> Iterable[Type]:
    if isinstance(type, FunctionType):
        return type.result, *type.parameters
    return type.types if isinstance(type, TargetType) else member_types(type)


def _values_in(value: Value) -> Iterable[Value]:
    return value.operands if isinstance(value, Constant | ValueAsMetadata) else ()


def _map_bottom_up(
    root: T,
    known: dict[T, T],
    parts_of: Callable[[T], Iterable[T]],
    rebuild: Callable[[T, list[T]], T],
) -> T:
    """Rebuild `root` from the counterparts of its parts, without recursing."""
    pending = [root]
    while pending:
        item = pending[-1]
        if item in known:
            pending.pop()
        elif missing := [part for part in parts_of(item) if part not in known]:
            pending += missing
        else:
            known[item] = rebuild(item, [known[part] for part in parts_of(item)])
    return known[root]
