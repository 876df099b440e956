"""Copying code, for inlining, specialization and differentiation.

`clone_function` makes a new function, and `copy_body` and `move_body` put a body into an existing
one. All keep debug info valid; `clone_metadata.py` says what is copied for that.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from pyopt.diagnostics import IRError
from pyopt.ir.attribute_table import rule_for
from pyopt.ir.attributes import NO_ATTRIBUTES, Attribute, AttributeSet
from pyopt.ir.block import Block
from pyopt.ir.clone_metadata import MetadataCopier, NewSubprogram
from pyopt.ir.constants import Constant
from pyopt.ir.debug_records import DebugRecordList, join_records
from pyopt.ir.details import attributes_at
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import NO_OPERANDS, derived_statement
from pyopt.ir.metadata import Item, MDNode, Symbol, ValueAsMetadata
from pyopt.ir.metadata_kinds import describe_kind
from pyopt.ir.types import METADATA, FunctionType
from pyopt.ir.values import Value

_type_of = attrgetter("type")


def clone_function(
    function: Function,
    name: str,
    *,
    bound: Mapping[int, Constant] | None = None,
    type: FunctionType | None = None,
    positions: Sequence[int] | None = None,
    value_map: dict[Value, Value] | None = None,
    linkage: str = "internal",
) -> Function:
    """A copy of a definition, at the end of its module, with a debug subprogram of its own.

    `bound` replaces parameters, by index, with constants; the others are kept. `type` is a new
    signature. The kept parameters come first in it, or else at the indices in `positions`. If its
    result differs, the copied `ret`s are the caller's to replace. `value_map` is filled with the
    copy of each argument, block and instruction.
    """
    if function.is_declaration:
        raise IRError(f"cannot clone {function!r}: it is only declared")
    _check_copyable(function)
    bound = bound or {}
    kept = [argument for argument in function.arguments if argument.index not in bound]
    if type is None:
        parameters = [argument.type for argument in kept]
        type = FunctionType(function.return_type, parameters, function.function_type.is_vararg)
    places = range(len(kept)) if positions is None else positions
    if [type.parameters[p] for p in places if p < len(type.parameters)] != [a.type for a in kept]:
        raise IRError(f"'{type}' has no place for the parameters of {function!r}")
    values: dict[Value, Value] = {} if value_map is None else value_map
    for index, constant in bound.items():
        function.arguments[index]._check_replacement(constant)
        values[function.arguments[index]] = constant

    clone = function.module.add_function(name, type)
    clone._type = function.type
    moved = {argument.index: place for argument, place in zip(kept, places, strict=True)}
    _copy_header(function, clone, moved, linkage)
    clone.attributes = attributes_after_binding(clone.attributes, bound.values())
    for argument in kept:
        copy = values[argument] = clone.arguments[moved[argument.index]]
        copy.name = argument.name
    metadata = MetadataCopier()
    if function.subprogram is not None:
        metadata = NewSubprogram(function.subprogram, _describe(clone, function.subprogram))
        clone.metadata["dbg"] = metadata.subprogram
    copy_body(function, clone, values, metadata)
    return clone


def copy_body(
    source: Function,
    target: Function | Instruction,
    values: dict[Value, Value],
    metadata: MetadataCopier,
    suffix: str = "",
) -> list[Instruction]:
    """Copy the blocks of `source`, and give the new instructions in order.

    They go at the end of a function. If `target` is an instruction, the entry block's instructions,
    terminator included, go before it, and the other blocks after its block. `values` has what
    stands for each argument, and is filled with the copies. Names get `suffix`.
    """
    _check_copyable(source)
    anchor = target if isinstance(target, Instruction) else None
    function = target.function if isinstance(target, Instruction) else target
    blocks = source.blocks._list()
    place = None if anchor is None else anchor.block
    for block in blocks:
        if anchor is None or block.previous is not None:
            place = function.add_block(block.name and _suffixed(block.name, suffix), after=place)
            place._statement = derived_statement(block._statement)
        assert place is not None
        values[block] = place
    originals = [each for block in blocks for each in block.instructions._list()]
    # Operands are filled in afterwards, since they may come later than their users.
    copies = _shells(originals, suffix)
    values.update(zip(originals, copies, strict=True))
    lookup: Any = values.get
    for original, copy in zip(originals, copies, strict=True):
        operands = copy._operands = list(map(lookup, original._operands, original._operands))
        if original.opcode.is_call and METADATA in map(_type_of, operands):
            _copy_metadata_operands(original, operands, values, metadata)
        for operand in operands:
            operand._add_use(copy)
        if original._attachments or original._records or metadata.default_location:
            _copy_metadata(original, copy, values, metadata)
        before = anchor if original.parent is blocks[0] else None
        lookup(original.parent).instructions._link(copy, before)
        if copy._name is not None:
            function._claim_name(copy)
    _finish_insertion(copies[0], anchor)
    return copies


def move_body(
    source: Function,
    anchor: Instruction,
    values: dict[Value, Value],
    metadata: MetadataCopier,
    suffix: str = "",
) -> list[Instruction]:
    """As `copy_body` before an instruction, but `source` loses its body, and must then be erased.

    `values` has what stands for each argument.
    """
    _check_copyable(source)
    function, place = anchor.function, anchor.block
    entry, *blocks = source.blocks._list()
    moved = [each for block in (entry, *blocks) for each in block.instructions._list()]
    for argument in source.arguments:
        argument.replace_all_uses_with(values[argument])
    entry.replace_all_uses_with(place)
    source.blocks._unlink_all()
    source._touch()
    # The names in use must be known before those of the body come in.
    function._index_names()
    for block in blocks:
        block._is_renamed = True
        function._link(block, place.next)
        place = block
    for instruction in entry.instructions._list():
        anchor.block.instructions._link(instruction, anchor)
    _rename_for(function, [*blocks, *moved], suffix)
    for instruction in moved:
        instruction._origin = None
        if instruction.opcode.is_call and METADATA in map(_type_of, instruction._operands):
            operands = list(instruction._operands)
            _copy_metadata_operands(instruction, operands, {}, metadata)
            instruction._assign(operands)
        if instruction._attachments or instruction._records or metadata.default_location:
            records = instruction.debug_records
            _copy_metadata(instruction, instruction, {}, metadata)
            for record in reversed(records):
                record.erase()
    _finish_insertion(moved[0], anchor)
    return moved


def _rename_for(function: Function, values: list[Block | Instruction], suffix: str) -> None:
    """Give values that have moved into a function the names and locations of copies."""
    for value in values:
        value._statement = derived_statement(value._statement)
        if isinstance(value._name, str):
            value._name = _suffixed(value._name, suffix)
            function._claim_name(value)
        else:
            value._name = None


def _copy_metadata(
    original: Instruction, copy: Instruction, values: dict[Value, Value], metadata: MetadataCopier
) -> None:
    copy._attachments = metadata.attachments(original._attachments)
    if metadata.default_location and not copy.debug_loc and copy.opcode != "alloca":
        copy._attachments = (("dbg", metadata.default_location), *copy._attachments)
    if original._records and metadata.keeps_debug_info:
        copy._records = _copy_records(original._records, copy, values, metadata)


def _finish_insertion(first: Instruction, anchor: Instruction | None) -> None:
    if anchor is not None and anchor._records:
        first._records = join_records(anchor._records, first._records, first)
        anchor._records = None
    function = first.function
    function._keeps_numbers = False
    function._touch_body()
    function._touch_flow(first.block)


def renumber_attributes(
    attributes: AttributeSet, parameters: tuple[AttributeSet, ...], moved: Mapping[int, int]
) -> tuple[AttributeSet, tuple[AttributeSet, ...]]:
    """The function and parameter attributes of a definition or call whose parameters have moved.

    `moved` gives the new index of each parameter that is kept.
    """
    placed = [NO_ATTRIBUTES] * (max(moved.values(), default=-1) + 1)
    for old, new in moved.items():
        placed[new] = attributes_at(parameters, old)
    if "allocsize" in attributes:
        sizes = [moved.get(int(index)) for index in str(attributes.get("allocsize")).split(",")]
        attributes = attributes.without("allocsize")
        if None not in sizes:
            value = sizes[0] if len(sizes) == 1 else ",".join(map(str, sizes))
            attributes = attributes.adding(Attribute("allocsize", value))
    # Each variant takes a vector for each of the old parameters.
    attributes = attributes.without("vector-function-abi-variant")
    if "allockind" in attributes:
        # It needs parameters marked `allocptr` or `allocalign`, which may be gone.
        attributes = attributes.without("allockind")
    return attributes, tuple(placed)


def attributes_after_binding(attributes: AttributeSet, bound: Iterable[Constant]) -> AttributeSet:
    """Memory that was reached through a bound pointer no longer counts as argument memory."""
    if not any(constant.type.scalar.is_pointer for constant in bound):
        return attributes
    stale = ["argmemonly", "inaccessiblemem_or_argmemonly"]
    if "argmem" in str(attributes.get("memory")):
        stale.append("memory")
    return attributes.without(*stale)


def _check_copyable(function: Function) -> None:
    # The address of an entry block cannot be taken.
    if any(block.has_address_taken for block in function.blocks[1:]):
        raise IRError(f"cannot copy {function!r}: the address of one of its blocks is taken")


def _copy_header(function: Function, clone: Function, moved: dict[int, int], linkage: str) -> None:
    details = function.details
    of_the_symbol = [each.name for each in details.attributes if rule_for(each).clone == "drop"]
    attributes, parameters = renumber_attributes(
        details.attributes.without(*of_the_symbol), details.parameter_attributes, moved
    )
    details = details._replace(
        linkage=linkage, visibility="", dll_storage="", preemption="", attributes=attributes
    )
    if clone.return_type is not function.return_type:
        details = details._replace(return_attributes=NO_ATTRIBUTES)
        parameters = tuple(each.without("returned") for each in parameters)
    clone.details = details._replace(parameter_attributes=parameters)
    clone.header_constants = function.header_constants
    for kind, node in function.metadata.pairs():
        if describe_kind(kind).clone != "drop":
            clone.metadata.add(kind, node)


def _describe(clone: Function, subprogram: MDNode) -> dict[str, Item]:
    """The fields in which the clone's subprogram differs from the original's."""
    fields, changes = subprogram.fields, dict[str, Item]()
    if "linkageName" in fields:
        changes["linkageName"] = clone.name
    flags = fields.get("spFlags")
    if clone.has_local_linkage and isinstance(flags, Symbol) and "LocalToUnit" not in flags:
        changes["spFlags"] = Symbol(f"DISPFlagLocalToUnit | {flags}")
    return changes


def _suffixed(name: str, suffix: str) -> str:
    """Once only, or a name would grow with each level of inlining."""
    return name if name.rstrip("0123456789").endswith(suffix) else name + suffix


def _shells(originals: list[Instruction], suffix: str) -> list[Instruction]:
    """Copies without operands. This is the inner loop of inlining, so it fills slots directly."""
    copies = list(map(object.__new__, [Instruction] * len(originals)))
    for copy, original in zip(copies, originals, strict=True):
        copy._opcode = original._opcode
        copy._type = original._type
        copy._details = original._details
        name = original._name
        copy._name = _suffixed(name, suffix) if isinstance(name, str) else None
        copy._users, copy._attachments = [], ()
        copy._operands = NO_OPERANDS
        copy.parent = copy.previous = copy.next = copy._records = copy._origin = None
        copy._statement = derived_statement(original._statement)
    return copies


def _copy_metadata_operands(
    call: Instruction, operands: list[Value], values: dict[Value, Value], metadata: MetadataCopier
) -> None:
    for index, operand in enumerate(operands):
        if isinstance(operand, ValueAsMetadata):
            wrapped = [values.get(each, each) for each in operand.operands]
            operands[index] = ValueAsMetadata(wrapped, operand.is_list)
        elif isinstance(operand, MDNode) and call.intrinsic.endswith(".noalias.scope.decl"):
            operands[index] = metadata.alias_scopes(operand)


def _copy_records(
    records: DebugRecordList,
    place: Instruction,
    values: dict[Value, Value],
    metadata: MetadataCopier,
) -> DebugRecordList:
    copies = DebugRecordList()
    copies.instruction = place
    for record in records:
        copy = record.copy([values.get(each, each) for each in record._operands])
        copy._attachments, copy._list = metadata.attachments(record._attachments), copies
        copies.append(copy)
    return copies
