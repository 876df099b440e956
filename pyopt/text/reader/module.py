"""Reads a whole module, in the order in which its parts depend on each other.

The statements are first sorted by kind. Then come the target, types and attribute groups, the
headers of all globals, their initializers, the function bodies, and last what only refers to those.
So a name can be used before it is defined without any placeholder, except in a `blockaddress`.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence

from pyopt.diagnostics import IRError, PyoptError, shorten
from pyopt.ir.attributes import Attribute, AttributeGroup
from pyopt.ir.details import AssemblyLine
from pyopt.ir.function import Function
from pyopt.ir.globals import Comdat
from pyopt.ir.module import Module, UseListOrder
from pyopt.ir.types import StructType, find_struct_cycle
from pyopt.text.literals import (
    defined_name,
    join_tokens,
    read_metadata_name,
    read_name,
    read_string,
)
from pyopt.text.reader.bodies import BodyReader
from pyopt.text.reader.globals import GlobalReader
from pyopt.text.reader.objects import NewObjects
from pyopt.text.reader.shapes import parse_shape, split_names
from pyopt.text.reader.values import ValueReader
from pyopt.text.source import ReadError, Source, bare_statement
from pyopt.text.syntax.parser import NotOneStatement, Statement, Tree

_COMDAT_SELECTIONS = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")
_USUAL_COMDAT = " = comdat any"
# As a string, the definition of a numbered metadata node compares between these two.
_FIRST_NODE, _PAST_NODES = "!0", "!:"


def read_module(
    text: str,
    name: str,
    first_line: int = 1,
    objects: NewObjects | None = None,
    *,
    by_grammar: bool = False,
) -> Module:
    """Raises PyoptError, with a location, for text that is not IR.

    `by_grammar` skips the attempt to read the text line by line, which changes only the time taken.
    """
    objects = objects or NewObjects()
    collecting = gc.isenabled()
    gc.disable()
    try:
        if not by_grammar and not _has_lone_carriage_return(text):
            try:
                return _ModuleReader(
                    Source(text, name, first_line, by_grammar=False), objects
                ).read()
            except (NotOneStatement, PyoptError):
                # The layout may be to blame, so only grammar splitting can tell what is wrong.
                pass
        return _ModuleReader(Source(text, name, first_line, by_grammar=True), objects).read()
    except PyoptError as error:
        from pyopt.text.producers import with_version_note

        error.diagnostic = with_version_note(error.diagnostic, text)
        raise
    finally:
        if collecting:
            gc.enable()


def _has_lone_carriage_return(text: str) -> bool:
    """LLVM takes one for the end of a line, but line splitting does not."""
    return "\r" in text and text.count("\r") != text.count("\r\n")


class _ModuleReader:
    """One attempt to read a text that has been split into statements."""

    def __init__(self, source: Source, objects: NewObjects) -> None:
        self.source, self.objects = source, objects
        self.module = objects.module(source.name)
        self.module._source = source
        self.values = ValueReader(self.module, source)
        self.node_definitions: list[int] = []
        # The statements of the globals, in file order.
        self.globals: list[int] = []
        self.body_ends: dict[int, int] = {}
        self.by_kind: dict[str, list[tuple[int, Statement]]] = {}

    def read(self) -> Module:
        try:
            self._read()
        except ReadError as error:
            raise self.source.error(error, self.values.statement) from None
        except IRError as error:
            raise self.source.error(ReadError(str(error)), self.values.statement) from None
        return self.module

    def _read(self) -> None:
        module, source, values = self.module, self.source, self.values
        self._sort_statements()
        self._module_details()
        self._types()
        self._attribute_groups()
        if self.node_definitions:
            from pyopt.text.reader.metadata_checks import NodeChecker

            NodeChecker(source, values.nodes).check(self.node_definitions)
        definitions = self._globals()
        for number in values.nodes.with_constants:
            values.nodes.node(number)._built()
        bodies = BodyReader(values)
        for function, start in definitions:
            bodies.read(function, start + 1, source.body_ends[function])
        values.resolve_early_blocks()
        self._named_metadata()
        self._directives([function for function, _ in definitions])
        source.address_spaces = module._address_spaces()
        source.details, source.globals, module.revision = module._details, module.globals, 0

    def _sort_statements(self) -> None:
        """Sort the top-level statements by kind, and step over the function bodies."""
        statements, index = self.source.statements, -1
        last, mixed_until = len(statements) - 1, 0
        while index < last:
            index += 1
            text = statements[index]
            if not text or text[0] == ";":
                continue
            text = statements[index] = bare_statement(text)
            self.values.statement = index
            if _FIRST_NODE <= text < _PAST_NODES:
                # LLVM prints all nodes in one run of lines, which can be taken in one step.
                # If a run turns out to hold other things, its lines are taken one at a time.
                end = index + 1
                if index >= mixed_until:
                    mixed_until = _next_empty(statements, index)
                    run = statements[index:mixed_until]
                    if min(run) >= _FIRST_NODE and max(run) < _PAST_NODES:
                        end = mixed_until
                self.node_definitions += range(index, end)
                index = end - 1
            elif text.startswith(("define", "declare")) and text[-1] != ":":
                self.globals.append(index)
                if text.startswith("define"):
                    start, index = index, self._closing_brace(index)
                    self.body_ends[start] = index
            elif text.startswith("@"):
                self.globals.append(index)
            elif text.endswith(_USUAL_COMDAT) and _is_comdat_name(text[: -len(_USUAL_COMDAT)]):
                self._comdat(text[: -len(_USUAL_COMDAT)], "any")
            elif text:
                if text.startswith("module") and not self.source.is_split_by_grammar:
                    text = self._join_assembly_block(index)
                shape, names = split_names(text)
                self._sort_parsed(index, parse_shape(shape, names)[0])

    def _join_assembly_block(self, start: int) -> str:
        """The strings of `module asm` may follow on lines of their own."""
        statements, end = self.source.statements, start + 1
        while end < len(statements) and statements[end].lstrip(" \t").startswith('"'):
            end += 1
        self.source.join(start, end)
        statements[start] = bare_statement(statements[start])
        return statements[start]

    def _sort_parsed(self, index: int, statement: Statement) -> None:
        tokens, tree = statement
        if tree[0] in ("variable", "indirect_symbol"):
            raise NotOneStatement  # What LLVM takes for space comes before the name.
        if tree[0] == "comdat_definition":
            self._comdat(defined_name(tokens[0]), tokens[tree[2]])
        elif tree[0] in ("instruction", "label", "debug_record", "end", "define", "declare"):
            raise ReadError("expected a top-level entity; this belongs inside a function")
        else:
            self.by_kind.setdefault(tree[0], []).append((index, statement))

    def _closing_brace(self, header: int) -> int:
        try:
            return self.source.statements.index("}", header)
        except ValueError:
            raise ReadError("this function has no closing '}'") from None

    def _each(self, kind: str) -> Iterator[Tree]:
        """The trees of one kind of statement. Each becomes the current statement in its turn."""
        for index, (tokens, tree) in self.by_kind.get(kind, ()):
            self.values.statement, self.values.tokens = index, tokens
            yield tree

    def _place(self, section: str, name: object) -> None:
        self.source.places.setdefault((section, name), []).append(self.values.statement)

    def _comdat(self, token: str, selection: str) -> None:
        name = str(read_name(token))
        if selection not in _COMDAT_SELECTIONS:
            raise ReadError(f"a comdat is one of {', '.join(_COMDAT_SELECTIONS)}", selection)
        if name in self.module._comdats:
            raise ReadError(f"'{shorten(token)}' is defined twice")
        self.module._comdats[name] = Comdat(name, selection)
        self._place("comdat", name)

    def _module_details(self) -> None:
        module, values = self.module, self.values
        for tree in self._each("source_filename"):
            module.source_filename = read_string(values.tokens[tree[1]])
            self._place("header", "source_filename")
        for tree in self._each("target"):
            field = "triple" if values.tokens[tree[1]] == "triple" else "data_layout"
            try:
                setattr(module, field, read_string(values.tokens[tree[2]]))
            except PyoptError as error:
                raise ReadError(error.diagnostic.message, tree[2]) from None
            self._place("header", field)
        assembly: list[str] = []
        for tree in self._each("module_asm"):
            assembly += self._assembly_lines(tree)
            self._place("header", "assembly")
        module.assembly = tuple(assembly)

    def _assembly_lines(self, tree: Tree) -> Sequence[str]:
        tokens = self.values.tokens
        texts = [read_string(tokens[child]) for child in tree[1:] if isinstance(child, int)]
        if len(tree) == 2:
            return texts  # One string without properties is the form that every LLVM reads.
        properties = [child for child in tree[1:] if not isinstance(child, int)]
        lines = list(map(AssemblyLine, texts))
        for line in lines:
            line.properties = tuple(
                (tokens[key][:-1], read_string(tokens[text])) for _, key, text in properties
            )
        return lines

    def _types(self) -> None:
        values, structs = self.values, self.module._structs
        seen = set()
        for tree in self._each("type_definition"):
            token = defined_name(values.tokens[0])
            name = read_name(token)
            if name in seen:
                raise ReadError(f"'{shorten(token)}' is defined twice")
            seen.add(name)
            self._place("type", name)
            if len(tree) == 2 or tree[2][0] in ("struct_type", "packed_struct_type"):
                values.named_types[name] = structs[name] = self.objects.struct(name)
        for tree in self._each("type_definition"):
            if len(tree) > 2:
                name, body = read_name(defined_name(values.tokens[0])), values.type(tree[2])
                if name in structs:
                    assert isinstance(body, StructType)
                    structs[name]._define(body)
                else:
                    values.define_alias(name, body)
                    # The printer spells out what an alias stands for.
                    self.source.has_usual_names = False
        cyclic = find_struct_cycle(structs.values())
        if cyclic is not None:
            statement = self.source.places["type", cyclic._name][0]
            raise ReadError(f"the type '{shorten(cyclic)}' contains itself", None, statement)

    def _attribute_groups(self) -> None:
        groups, values = self.module._attribute_groups, self.values
        for tree in self._each("attribute_group"):
            number = int(values.tokens[tree[1]][1:])
            group = groups.setdefault(number, AttributeGroup(number))
            attributes = [a for a in map(values.attribute, tree[2:]) if isinstance(a, Attribute)]
            if len(attributes) < len(tree) - 2:
                raise ReadError("an attribute group cannot refer to another")
            group.attributes += tuple(attributes)
            self._place("attributes", number)

    def _globals(self) -> list[tuple[Function, int]]:
        reader, definitions = GlobalReader(self.values, self.objects), []
        for index in self.globals:
            self.values.statement, text = index, self.source.statements[index]
            if text[0] == "@":
                reader.variable(text)
                continue
            function = reader.function(text)
            if index in self.body_ends:
                self.source.body_ends[function] = self.body_ends[index]
                definitions.append((function, index))
        reader.finish()
        return definitions

    def _named_metadata(self) -> None:
        lists = self.module.named_metadata._lists
        for tree in self._each("named_metadata"):
            name = read_metadata_name(self.values.tokens[0])
            lists[name] = (*lists.get(name, ()), *map(self.values.node, tree[2:]))
            self._place("named_metadata", name)
        self.source.named_metadata = dict(lists)

    def _directives(self, functions: list[Function]) -> None:
        module, values = self.module, self.values
        for _ in self._each("summary"):
            number = int(defined_name(values.tokens[0])[1:])
            module._summaries.append((number, join_tokens(values.tokens[1:])))
            self._place("summary", number)
        orders = module._use_list_orders
        for tree in self._each("use_list_order"):
            indices = tuple(map(values.integer, tree[2:]))
            orders.append(
                UseListOrder(values.typed_constant(tree[1]), indices, None, values.statement)
            )
        for tree in self._each("use_list_order_bb"):
            function, block = values.function_and_block(tree[1], tree[2])
            indices = tuple(map(values.integer, tree[3:]))
            orders.append(UseListOrder(block, indices, function, values.statement))
        for order in (*orders, *(o for function in functions for o in function._use_list_orders)):
            order._uses = order.value._use_counts()


def _is_comdat_name(text: str) -> bool:
    return text[:1] == "$" and text.isascii() and text[1:].isidentifier()


def _next_empty(statements: list[str], start: int) -> int:
    try:
        return statements.index("", start)
    except ValueError:
        return len(statements)
