"""Edits instructions, constants and metadata to hold the replacement chosen for each undef."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt.ir import (
    Block,
    Builder,
    Constant,
    DebugRecord,
    Function,
    GlobalAlias,
    GlobalIFunc,
    GlobalValue,
    GlobalVariable,
    Instruction,
    MDNode,
    Poison,
    Undef,
    Value,
    ValueAsMetadata,
    zero,
)
from pyopt.ir.metadata import Item
from pyopt.passes.undef_to_poison.occurrences import UndefStatement, UndefUse


def replace_undefs(statement: UndefStatement, choices: Sequence[str]) -> None:
    """`choices` has "keep", "poison", "zero" or "freeze" for each occurrence."""
    remaining = iter(choices)
    owner = statement.owner
    is_phi = isinstance(owner, Instruction) and owner.opcode == "phi"
    incoming = owner.incoming if isinstance(owner, Instruction) and is_phi else []
    # A phi's entries for one predecessor must stay equal, however each is spelt.
    by_source: dict[Block, Value] = {}
    in_nodes: dict[MDNode, dict[Value, Value]] = {}
    for use in statement.uses:
        chosen = [next(remaining) for _ in use.occurrences]
        if isinstance(use.user, MDNode):
            in_nodes.setdefault(use.user, {})[use.value] = _rebuilt(use.value, iter(chosen))
        elif incoming:
            source = incoming[use.operand_index][1]
            if source not in by_source:
                by_source[source] = _replacement(use, chosen)
            _set_operand(use, by_source[source])
        else:
            _set_operand(use, _replacement(use, chosen))
    for node, replacements in in_nodes.items():
        _edit_node(node, replacements)


def _replacement(use: UndefUse, choices: list[str]) -> Value:
    if choices != ["freeze"]:
        return _rebuilt(use.value, iter(choices))
    user = use.user
    assert isinstance(user, Instruction)
    builder = Builder(user)
    if user.opcode == "phi":
        builder.move_to(user.function.entry.terminator)
        builder.debug_loc = None
    # With a name, it leaves the numbers of the function's other values as they are.
    return builder.freeze(Poison(use.value.type), "frozen")


def _rebuilt(value: Value, choices: Iterator[str]) -> Value:
    """A constant with each undef in it replaced by the next of `choices`."""
    if isinstance(value, Undef):
        choice = next(choices)
        if choice == "keep":
            return value
        return Poison(value.type) if choice == "poison" else zero(value.type)
    if isinstance(value, GlobalValue) or not isinstance(value, Constant | ValueAsMetadata):
        return value
    old = value.operands
    new = tuple([_rebuilt(each, choices) for each in old])
    if new == old:
        return value
    if isinstance(value, ValueAsMetadata):
        return ValueAsMetadata(new, value.is_list)
    return value.with_operands(new)


def _set_operand(use: UndefUse, value: Value) -> None:
    user = use.user
    if value is use.value:
        return
    if isinstance(user, Instruction | DebugRecord):
        user.set_operand(use.operand_index, value)
        return
    assert isinstance(value, Constant)
    if isinstance(user, GlobalVariable):
        user.initializer = value
    elif isinstance(user, GlobalAlias):
        user.aliasee = value
    elif isinstance(user, GlobalIFunc):
        user.resolver = value
    elif isinstance(user, Function):
        constants = user.header_constants
        user.header_constants = {**constants, list(constants)[use.operand_index]: value}


def _edit_node(node: MDNode, replacements: dict[Value, Value]) -> None:
    def replaced(item: Item) -> Item:
        if isinstance(item, tuple):
            return tuple(map(replaced, item))
        return replacements.get(item, item) if isinstance(item, Value) else item

    if (elements := tuple(map(replaced, node.elements))) != node.elements:
        node.elements = elements
    for name, item in list(node.fields.items()):
        if replaced(item) != item:
            node.set_field(name, replaced(item))
