"""Builds function bodies from templates and names.

This is the reader's hot loop, so it fills the slots of new objects directly instead of calling
their constructors; the template has already been type-checked. A local that is defined above its
use is linked at once. Globals and forward references wait in a list until the end of the body.

Along the way it lists the uses whose dominance is not obvious, so that the verifier need look at no
others. `ir/locals.py` describes this and the other things that the reader leaves on an object.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from pyopt.diagnostics import shorten
from pyopt.ir.block import Block
from pyopt.ir.debug_records import DebugRecord, DebugRecordList
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.metadata import ValueAsMetadata
from pyopt.ir.module import UseListOrder
from pyopt.ir.types import LABEL, VOID, FunctionType, PointerType, Type
from pyopt.ir.values import User
from pyopt.text.literals import read_name, spell_name
from pyopt.text.reader.lines import LineReader
from pyopt.text.reader.templates import NEXT, UNNAMED, Template
from pyopt.text.reader.values import ValueReader, mismatch
from pyopt.text.source import ReadError, bare_statement
from pyopt.text.syntax.parser import parse_statement

# A function's values, by the usual spelling of their names: `%x` or `%5`.
Scope = dict[str, Any]
# A use of a name that was not in scope: the user, the operand's position, the name and its type.
Pending = tuple[Any, int, str, Type]

# Shared by all that has no result, and so can never be an operand.
_NO_USERS: Any = ()


class BodyReader:
    """Reads the bodies of one module's functions, which share their templates."""

    def __init__(self, reader: ValueReader) -> None:
        self._reader = reader
        self._lines = LineReader(reader)
        # What is left to do at the end of the function that is being read.
        self._pending: list[Pending] = []
        self._wrapping: list[tuple[User, Template]] = []
        self._directives: list[int] = []

    def read(self, function: Function, start: int, end: int) -> None:
        """Read the statements from `start` up to the closing brace at `end`."""
        scope: Scope = {}
        number = 0
        for argument in function.arguments:
            name = argument._name
            if isinstance(name, int):
                scope[f"%{name}"], number = argument, name + 1
            else:
                scope["%" + spell_name(name or "")] = argument
        self._pending, self._wrapping, self._directives = [], [], []
        self._create(function, scope, number, start, end)
        self._resolve(function, scope)
        for call, template in self._wrapping:
            _wrap_metadata_arguments(call, template)
        if self._directives:
            function._use_list_orders = tuple(self._order(i, scope) for i in self._directives)

    def _create(self, function: Function, scope: Scope, number: int, start: int, end: int) -> None:
        """Make the blocks and instructions. `number` is the next one for an unnamed value."""
        lines, pending, new = self._lines, self._pending, object.__new__
        reader = self._reader
        known, defined, nodes = lines.known, reader.local_names, reader.nodes
        shapes, names = lines.split(start, end)
        uses_to_verify = function._uses_to_verify = []
        blocks: list[Block] = []
        instructions: list[Instruction] = []
        records: DebugRecordList | None = None
        block: Block | None = None
        # The entry block, once it is complete. Its values then dominate every later use.
        entry: Block | None = None
        previous: Instruction | None = None
        value: Any
        name: Any
        following = 0
        for index, shape in enumerate(shapes, start):
            if not shape:
                continue
            at = following
            template = known.get(shape) or lines.template(index, at)
            following += template.width
            opcode = template.opcode

            # Blank lines, labels, and the start of a block that has no label.
            if block is None or opcode is None:
                is_label = template.label is not None
                if opcode is None and not is_label and not template.record:
                    if template.is_directive:
                        self._directives.append(index)
                    continue
                if block is None:
                    spelt, name = template.label or UNNAMED
                    if name.__class__ is int:
                        if name != number:
                            spelt, name = _renumber(function, name, number, index)
                        number = name + 1
                    elif spelt in scope:
                        raise _defined_twice(spelt, index)
                    block = scope[spelt] = Block()
                    block._name, block.parent = name, function
                    blocks.append(block)
                    instructions, previous = [], None
                    if is_label:
                        block._statement = index
                        continue
                elif is_label:
                    raise _no_terminator(block, index)

            # What instructions and debug records share: operands and attachments.
            value = new(DebugRecord if opcode is None else Instruction)
            operands = template.operands.copy()
            for position, hole, expected in template.holes:
                operand = scope.get(names[at + hole])
                if operand is None:
                    pending.append((value, position, names[at + hole], expected))
                    continue
                if operand._type is not expected:
                    raise mismatch(names[at + hole], operand.type, expected, index)
                operands[position] = operand
                operand._users.append(value)
                home = operand.parent
                if home is not block and home is not entry and home is not function and opcode:
                    uses_to_verify.append((operand, value))
            if template.symbolic:
                for constant in template.symbolic:
                    constant._add_use(value)
            attachments: Any = ()
            if template.attachments:
                reader.statement, attachments = index, []
                for kind, node in template.attachments:
                    attachments.append(
                        (kind, nodes[names[at + node]] if node.__class__ is int else node)
                    )
                attachments = tuple(attachments)

            # Python makes a store fast for one class only, so each branch has its own.
            if opcode is None:
                value._details, value._origin, value._statement = template.details, template, index
                value._operands, value._attachments = operands, attachments
                value._type, value.kind, value._users = VOID, template.record, _NO_USERS
                if records is None:
                    records = DebugRecordList()
                records.append(value)
                value._list = records
                continue

            # Link an instruction into its block, and bring its name into scope.
            value._details, value._origin, value._statement = template.details, template, index
            value._operands, value._attachments = operands, attachments
            value._type = type = template.type
            value._opcode = opcode
            value.parent = block
            value.previous = previous
            value.next = None
            value._records = records
            if records is not None:
                records.instruction = value
                records = None
            if previous is not None:
                previous.next = value
            previous = value
            instructions.append(value)
            if type is VOID:
                value._name = None
                value._users = _NO_USERS
            else:
                if template.is_named:
                    spelt, name = defined.get(names[at]) or reader.local_name(names[at], index)
                else:
                    spelt, name = UNNAMED
                if name.__class__ is int:
                    if name != number:
                        spelt, name = _renumber(function, name, number, index)
                    number = name + 1
                elif spelt in scope:
                    raise _defined_twice(spelt, index)
                scope[spelt] = value
                value._name = name
                value._users = []
            if template.is_special:
                if template.wrapped:
                    self._wrapping.append((value, template))
                if opcode.leads_block:
                    uses_to_verify.append((None, value))
                if opcode.is_terminator:
                    block.instructions._adopt(instructions)
                    if block is blocks[0] and type is VOID:
                        entry = block
                    block = None

        if block is not None:
            raise _no_terminator(block, end)
        if not blocks:
            raise ReadError("a function's body needs at least one block", None, end)
        for before, after in pairwise(blocks):
            before.next, after.previous = after, before
        function.blocks._adopt(blocks)

    def _resolve(self, function: Function, scope: Scope) -> None:
        """Fill in the globals, and the locals that are defined further down."""
        globals, uses_to_verify = self._reader.names, function._uses_to_verify
        for user, position, token, expected in self._pending:
            if token[0] == "@":
                value = globals.get(token) or self._global(user, position, token, expected)
            else:
                value = scope.get(token) or self._local(scope, token, expected, user._statement)
                if expected is not LABEL:
                    uses_to_verify.append((value, user))
            if value._type is not expected:
                raise mismatch(token, value.type, expected, user._statement)
            user._operands[position] = value
            value._users.append(user)

    def _local(self, scope: Scope, token: str, expected: Type, statement: int) -> Any:
        """A local that is spelt in an unusual way, or is a mistake."""
        if token[0] != "%":
            raise ReadError("expected a value", token, statement)
        value = scope.get(self._reader.local_name(token, statement)[0])
        if value is None:
            what = "label" if expected is LABEL else "value"
            raise ReadError(f"use of undefined {what} '{shorten(token)}'", token, statement)
        return value

    def _global(self, user: Any, position: int, token: str, type: Type) -> Any:
        """A global that is spelt in an unusual way, an undeclared intrinsic, or a mistake."""
        reader, template = self._reader, user._origin
        reader.statement, signature = user._statement, template.details.source_type
        if token.startswith(("@llvm.", '@"llvm.')) and isinstance(signature, FunctionType):
            name = str(read_name(token))
            callee = len(template.operands) - 1 - sum(count for _, count, _ in template.wrapped)
            if position == callee and name not in reader.names.globals:
                # LLVM lets an intrinsic be called without a declaration.
                assert isinstance(type, PointerType)
                function = reader.module._add(Function(signature, type), name)
                function._is_implicit, function._is_edited, function.revision = True, False, 0
                reader.names.globals[name] = function
        return reader.names[token]

    def _order(self, index: int, scope: Scope) -> UseListOrder:
        reader = self._reader
        reader.statement = index
        reader.tokens, tree = parse_statement(bare_statement(reader.source.statements[index]))
        _, type, operand = tree[1]
        if operand[0] != "local":
            value = reader.typed_constant(tree[1])
        else:
            token, expected = reader.tokens[operand[1]], reader.type(type)
            value = self._local(scope, token, expected, index)
            if value._type is not expected:
                raise mismatch(token, value.type, expected)
        return UseListOrder(value, tuple(map(reader.integer, tree[2:])), None, index)


def _wrap_metadata_arguments(call: User, template: Template) -> None:
    """Move the values of arguments such as `metadata i32 %x` into their wrappers."""
    operands = call._operands
    for index, count, is_list in reversed(template.wrapped):
        values = operands[len(operands) - count :]
        del operands[len(operands) - count :]
        operands[index] = ValueAsMetadata(values, is_list)
        operands[index]._add_use(call)
        for value in values:
            value._drop_use(call)


def _renumber(function: Function, given: int, number: int, index: int) -> tuple[str, int]:
    """The spelling and number of an unnamed value that does not state the expected `number`."""
    if given == NEXT:
        given = number
    elif given < number:
        raise ReadError(f"this value must be numbered '%{number}' or higher", None, index)
    else:
        function._has_gaps = True
    return f"%{given}", given


def _defined_twice(spelt: str, index: int) -> ReadError:
    return ReadError(f"'{shorten(spelt)}' is defined twice", None, index)


def _no_terminator(block: Block, index: int) -> ReadError:
    name = shorten(spell_name(block._name or 0))
    return ReadError(f"the block '%{name}' ends here without a terminator", None, index)
