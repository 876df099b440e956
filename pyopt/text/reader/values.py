"""Reads constants and metadata from parse trees, and resolves the names in them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.diagnostics import IRError, shorten
from pyopt.ir.block import Block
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
    zero,
)
from pyopt.ir.details import Details
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalValue
from pyopt.ir.metadata import Item, MDNode, MDString, Symbol
from pyopt.ir.module import Module
from pyopt.ir.types import (
    I1,
    LABEL,
    METADATA,
    TOKEN,
    ArrayType,
    ByteType,
    FloatType,
    StructType,
    Type,
    VectorType,
)
from pyopt.ir.values import Value
from pyopt.text.literals import read_bytes, read_name, read_string, spell_name
from pyopt.text.reader.metadata import NodeTable
from pyopt.text.reader.shapes import parse_shape, split_names
from pyopt.text.reader.templates import UNNAMED, LocalName
from pyopt.text.reader.types import TypeReader, first_token
from pyopt.text.source import ReadError, Source
from pyopt.text.syntax.parser import Tree

_FILLED_CONSTANTS: dict[str, Callable[[Type], Value]] = {
    "undef": Undef,
    "poison": Poison,
    "zeroinitializer": zero,
}
_AGGREGATES = frozenset(("array", "vector", "struct", "packed_struct"))
_ASM_FLAGS = ("sideeffect", "alignstack", "inteldialect", "unwind")


class GlobalNames(dict[str, Any]):
    """The globals by their tokens, such as `@f` or `@"f"`. A missing one raises ReadError."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.globals: dict[str | int, GlobalValue] = {}

    def read(self, token: str) -> str | int:
        first = token[1]
        if first not in '"0' and "$" not in token:
            return int(token[1:]) if first.isdigit() else token[1:]
        name = read_name(token)
        if token[1:] != spell_name(name):
            self._source.has_usual_names = False
        return name

    def __missing__(self, token: str) -> Any:
        found = self.globals.get(self.read(token))
        if found is None:
            raise ReadError(f"use of undefined value '{shorten(token)}'", token)
        self[token] = found
        return found


def mismatch(token: str, actual: Type, expected: Type, statement: int | None = None) -> ReadError:
    has, wanted = shorten(actual), shorten(expected)
    message = f"'{shorten(token)}' has type '{has}', but is used as '{wanted}'"
    return ReadError(message, token, statement)


class ValueReader(TypeReader):
    """Reads the values of the current `statement`. All parts of the reader share one."""

    def __init__(self, module: Module, source: Source) -> None:
        super().__init__(module)
        self.source = source
        self.names = GlobalNames(source)
        self.nodes = source.nodes = NodeTable(source, module, self._load_node)
        # Stand-ins for blocks that a blockaddress named before they were read.
        self._early_blocks: dict[tuple[Function, str | int], tuple[Block, int]] = {}
        self._labels: dict[Function, dict[str | int | None, Block]] = {}
        self.statement = 0
        # What `local_name` has answered so far.
        self.local_names: dict[str, LocalName] = {}

    def local_name(self, token: str, statement: int | None = None) -> LocalName:
        """The usual spelling of a local's name, and the name or number itself."""
        if token[0] != "%":
            raise ReadError("expected a local name", token, statement)
        name = self.names.read(token)
        is_usual = self.source.has_usual_names and name != ""
        found = self.local_names[token] = (token, name) if is_usual else self.label_name(name)
        return found

    def label_name(self, name: str | int) -> LocalName:
        return UNNAMED if name == "" else ("%" + spell_name(name), name)

    # Constants

    def typed_constant(self, tree: Tree) -> Value:
        return self.constant(self.type(tree[1]), tree[2])

    def constant(self, type: Type, tree: Tree) -> Value:
        try:
            value = self._constant(type, tree)
        except IRError as error:
            raise ReadError(str(error), first_token(tree)) from None
        if value is None:
            spelt = tree[0].replace("_", " ")
            raise ReadError(f"'{shorten(type)}' has no {spelt} constant", first_token(tree))
        if value.type is not type:
            if tree[0] == "global":
                raise mismatch(self.tokens[tree[1]], value.type, type)
            has, wanted = shorten(value.type), shorten(type)
            raise ReadError(f"this constant has type '{has}', not '{wanted}'", first_token(tree))
        return value

    def _constant(self, type: Type, tree: Tree) -> Value | None:
        """None if `type` has no constant of this kind."""
        kind, tokens = tree[0], self.tokens
        if kind == "integer":
            if isinstance(type, ByteType):
                return ConstantByte(type, self.wide_integer(tree[1]))
            return ConstantInt(type, self.wide_integer(tree[1])) if type.is_integer else None
        if kind == "global":
            found: Value = self.names[tokens[tree[1]]]
            return found
        if kind in _AGGREGATES:
            if not _spelt_as(type, kind):
                return None
            return ConstantAggregate(type, list(map(self.typed_constant, tree[1:])))
        if kind == "null":
            return ConstantZero(type) if type.is_pointer else None
        if kind == "boolean":
            return ConstantInt(I1, tokens[tree[1]] == "true")
        if kind == "float":
            return self._float(tokens[tree[1]], type) if isinstance(type, FloatType) else None
        if kind in _FILLED_CONSTANTS:
            return _FILLED_CONSTANTS[kind](type)
        if kind == "string":
            if not isinstance(type, ArrayType):
                return None
            return ConstantString(read_bytes(tokens[tree[1]]), type.element)
        if kind == "expression":
            return self.expression(tree)
        if kind == "none":
            return ConstantZero(TOKEN)
        if kind == "splat":
            return ConstantSplat(type, self.typed_constant(tree[1]))
        if kind == "inline_asm":
            *flags, assembly, constraints = (tokens[index] for index in tree[1:])
            if not set(flags).issubset(_ASM_FLAGS):
                raise IRError(f"the flags of inline assembly are {', '.join(_ASM_FLAGS)}")
            return InlineAsm(read_string(assembly), read_string(constraints), flags, type)
        if kind == "wrapper":
            return ConstantExpr(tokens[tree[1]], [self.names[tokens[tree[2]]]])
        if kind == "block_address":
            return ConstantExpr("blockaddress", self.function_and_block(tree[1], tree[2]))
        raise IRError(f"the local value '{shorten(tokens[tree[1]])}' cannot be used here")

    def _float(self, token: str, type: FloatType) -> ConstantFloat:
        from pyopt.text.float_literals import read_classic, read_modern

        bits = read_classic(token, type)
        if bits is None:
            bits = read_modern(token, type)
            self.module._uses_modern_floats = True
        return ConstantFloat.from_bits(type, bits)

    def expression(self, tree: Tree) -> Value:
        opcode = self.tokens[tree[1]]
        words = [self.tokens[index] for index in tree[2][1:]]
        predicate = words.pop() if words and opcode in ("icmp", "fcmp") else ""
        operands: list[Value] = []
        source = stated = None
        inrange: tuple[int, int] | int | None = None
        for child in tree[3:]:
            if child[0] == "typed":
                operands.append(self.constant(self.type(child[1]), child[2]))
            elif child[0] == "source":
                source = self.type(child[1])
            elif child[0] == "stated":
                stated = self.type(child[1])
            elif child[0] == "inrange":
                inrange = self.wide_integer(child[1]), self.wide_integer(child[2])
            else:
                inrange = len(operands)
        details = Details(frozenset(words), predicate, source, inrange=inrange)
        return ConstantExpr(opcode, operands, details, stated)

    def function_and_block(self, function_token: int, block_token: int) -> tuple[Function, Block]:
        function = self.names[self.tokens[function_token]]
        if function not in self.source.body_ends:
            raise ReadError("expected a function that has a body", function_token)
        name = read_name(self.tokens[block_token])
        early = self._early_blocks.get((function, name))
        if early is None and function.is_declaration:
            early = self._early_blocks[function, name] = Block(), self.statement
        return function, early[0] if early else self._block(function, name, self.statement)

    def _block(self, function: Function, name: str | int, statement: int) -> Block:
        if function not in self._labels:
            self._labels[function] = {block._name: block for block in function.blocks}
        if name not in self._labels[function]:
            token = "%" + spell_name(name)
            raise ReadError(f"use of undefined label '{shorten(token)}'", token, statement)
        return self._labels[function][name]

    def resolve_early_blocks(self) -> None:
        """Point each early blockaddress at its real block, which edits nothing that uses it."""
        for (function, name), (stand_in, statement) in self._early_blocks.items():
            block = self._block(function, name, statement)
            address = ConstantExpr("blockaddress", (function, stand_in))
            address._replace_block(stand_in, block)
        self._early_blocks.clear()

    # Metadata

    def node(self, tree: Tree) -> MDNode:
        if tree[0] == "node_id":
            return self.nodes[self.tokens[tree[1]]]
        node = MDNode()
        node._number, node._module = MDNode.INLINE, self.module
        self._fill(node, tree, distinct=False)
        return node

    def item(self, tree: Tree) -> Item:
        kind = tree[0]
        if kind == "symbol":
            words = [self.tokens[index] for index in tree[1:]]
            if len(words) == 1 and words[0][0] in "-0123456789":
                return self.wide_integer(tree[1])
            return Symbol(" | ".join(words))
        if kind in ("quoted", "metadata_string"):
            text = read_string(self.tokens[tree[1]])
            return text if kind == "quoted" else MDString(text)
        if kind == "typed":
            type = self.type(tree[1])
            if type in (METADATA, LABEL):
                raise ReadError(f"metadata cannot hold a '{type}' value", first_token(tree))
            return self.constant(type, tree[2])
        if kind == "braced":
            return tuple(map(self.item, tree[1:]))
        return None if kind == "null" else self.node(tree)

    def _fill(self, node: MDNode, tree: Tree, distinct: bool) -> None:
        if tree[0] == "tuple":
            kind, children = "", tree[1:]
        else:
            kind, children = self.tokens[tree[1]][1:], tree[2:]
        elements, fields = [], {}
        for child in children:
            if child[0] == "field":
                fields[self.tokens[child[1]][:-1]] = self.item(child[2])
            else:
                elements.append(self.item(child))
        node._fill(kind, distinct, tuple(elements), fields)

    def _load_node(self, node: MDNode) -> None:
        assert node._number is not None
        self.statement = self.nodes.statements[node._number]
        self.tokens, tree = parse_shape(*split_names(self.source.statements[self.statement]))[0]
        try:
            self._fill(node, tree[-1], distinct=len(tree) > 3)
        except ReadError as error:
            raise self.source.error(error, self.statement) from None


def _spelt_as(type: Type, brackets: str) -> bool:
    if isinstance(type, StructType):
        return brackets == ("packed_struct" if type.packed else "struct") and not type.is_opaque
    if isinstance(type, VectorType):
        return brackets == "vector" and not type.scalable
    return brackets == "array" and isinstance(type, ArrayType)
