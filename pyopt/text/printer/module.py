"""A whole module as text, laid out as `opt -S` does but without comments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from pyopt.ir.attributes import AttributeGroup
from pyopt.ir.debug_records import RECORD_ARGUMENTS, DebugRecord
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalValue
from pyopt.ir.instructions import Instruction
from pyopt.ir.metadata import MDNode
from pyopt.ir.module import Module
from pyopt.ir.values import Value
from pyopt.text.literals import spell_metadata_name, spell_name, spell_string
from pyopt.text.printer.numbering import (
    has_inline_node,
    mentioning,
    renumber_globals,
    renumber_locals,
)
from pyopt.text.printer.statements import StatementPrinter
from pyopt.text.printer.values import (
    spell_attribute,
    spell_struct_body,
    words,
)
from pyopt.text.source import Source

HEADER_FIELDS = ("source_filename", "data_layout", "triple", "assembly")
_KEYWORDS = {
    "source_filename": "source_filename =",
    "data_layout": "target datalayout =",
    "triple": "target triple =",
}


def print_module(module: Module, reprint: bool = False) -> str:
    """With `reprint`, nothing is copied from the source."""
    return ModulePrinter(module, reprint).text()


def source_of(module: Module) -> Source | None:
    return module._source if isinstance(module._source, Source) else None


class ModulePrinter(StatementPrinter):
    """Prints from the objects, but copies a statement from the source if that gives the same text.

    A statement may be copied if it has not been edited, if it is not `stale` (it mentions no value
    whose number has changed), and if its shape is *verbatim*: an earlier statement of that shape
    came out of the printer exactly as it was written. A composed shape is verbatim once all of its
    parts have been seen to be.
    """

    def __init__(self, module: Module, reprint: bool = False) -> None:
        self.source = source_of(module)
        super().__init__(module, first_free_node(module))
        self.module: Module = module
        self.reprint = reprint
        self.stale: set[Value] = set()
        self.may_copy = False
        self._verbatim_shapes: set[object] = set()

    def assign_numbers(self, ordered_globals: list[GlobalValue], close_gaps: bool) -> None:
        """Number the unnamed values, and decide which statements may be copied.

        Without `close_gaps`, numbers that skip ahead in the source stay where they still can.
        """
        module = self.module
        if close_gaps or any(v._name is None for v in ordered_globals):
            self.numbers = renumber_globals(ordered_globals)
        for function in module.functions:
            if not function._keeps_numbers or (close_gaps and function._has_gaps):
                self.numbers.update(renumber_locals(function))
        self.stale = mentioning(self.numbers)
        inline_changed = has_inline_node([*module._edited_nodes, *self.stale])
        # The text leaves out the address spaces that the data layout implies.
        spaces = module._address_spaces()
        has_same_spaces = self.source is not None and self.source.address_spaces == spaces
        self.may_copy = has_same_spaces and not self.reprint and not inline_changed

    def text(self) -> str:
        module = self.module
        kinds: list[list[GlobalValue]] = [[*module.variables], [*module.aliases], [*module.ifuncs]]
        functions = [function for function in module.functions if not function._is_implicit]
        self.assign_numbers([*kinds[0], *kinds[1], *kinds[2], *functions], close_gaps=True)
        self.may_copy &= self.source is not None and self.source.has_usual_names
        sections = [
            [line for field in _KEYWORDS for line in header_lines(module, field)],
            header_lines(module, "assembly"),
            [self.type_definition(name) for name in module._structs],
            *([self.comdat(name)] for name in module._comdats),
            *(list(map(self.global_line, values)) for values in kinds),
            *map(self.function, functions),
            [self.use_list_order(o) for o in module._use_list_orders if o.holds(module)],
        ]
        sections += [
            *([line] for line in self.missing_declarations()),
            list(map(_attribute_group, module._attribute_groups.values())),
            [self.named_metadata(name) for name in module.named_metadata],
            [*self._source_nodes(), *self.new_node_definitions()],
            [f"^{number} = {text}" for number, text in module._valid_summaries()],
        ]
        lines: list[str] = []
        for section in filter(None, sections):
            lines += section
            lines.append("")
        return "\n".join(lines)

    def type_definition(self, name: str | int) -> str:
        return f"%{spell_name(name)} = type {spell_struct_body(self.module._structs[name])}"

    def comdat(self, name: str) -> str:
        return f"${spell_name(name)} = comdat {self.module._comdats[name].selection}"

    def named_metadata(self, name: str) -> str:
        nodes = ", ".join(map(self.node, self.module.named_metadata[name]))
        return f"{spell_metadata_name(name)} = !{{{nodes}}}"

    def missing_declarations(self) -> list[str]:
        """Declarations for the debug intrinsics that are called. LLVM 15 to 18 need them."""
        kinds = dict(self.debug_intrinsics)
        if self.source is not None:
            declared = {value.name for value in self.source.globals}
            for kind in self.source.debug_intrinsics:
                if f"llvm.dbg.{kind}" in declared:
                    kinds[kind] = None
                else:
                    kinds.pop(kind, None)
        return [
            f"declare void @llvm.dbg.{kind}({', '.join(['metadata'] * len(arguments))})"
            for kind, arguments in RECORD_ARGUMENTS.items()
            if kind in kinds and self.module.get_global(f"llvm.dbg.{kind}") is None
        ]

    def changed_nodes(self) -> set[int]:
        """The numbers of the source's nodes whose text no longer holds."""
        assert self.source is not None
        nodes = self.source.nodes
        if not self.may_copy:
            return set(nodes.statements)
        stale = [value for value in self.stale if isinstance(value, MDNode)]
        changed = (*self.module._edited_nodes, *stale)
        return {node._number for node in changed if node._number in nodes.statements}

    def node_definition(self, number: int) -> str:
        assert self.source is not None
        return f"!{number} = {self.node_body(self.source.nodes.node(number))}"

    def _source_nodes(self) -> list[str]:
        if self.source is None:
            return []
        statements, nodes = self.source.statements, self.source.nodes
        printed = self.changed_nodes() | nodes.to_reprint
        return [
            self.node_definition(number) if number in printed else statements[statement]
            for number, statement in nodes.statements.items()
        ]

    def new_node_definitions(self) -> Iterator[str]:
        # Printing one node may add others to the list.
        for node in self.new_nodes:
            yield f"{self.node(node)} = {self.node_body(node)}"

    def function(self, function: Function) -> list[str]:
        lines = [self.global_line(function)]
        if function.is_declaration:
            return lines
        self._add_body(function, lines.append)
        orders = [order for order in function._use_list_orders if order.holds(self.module)]
        if orders:
            lines += ["", *("  " + self.use_list_order(order) for order in orders)]
        lines.append("}")
        return lines

    def _add_body(self, function: Function, add: Callable[[str], None]) -> None:
        statements = self.source.statements if self.source else []
        verbatim, stale = self._verbatim_shapes, self.stale
        for block in function.blocks._list():
            if block.previous is not None:
                is_same_number = block._name.__class__ is int and block not in stale
                add(f"\n{block._name if is_same_number else self.name(block)}:")
            elif block.name:
                add(f"{self.name(block)}:")
            for instruction in block.instructions._list():
                if instruction._records:
                    for record in instruction._records:
                        shape = record._origin
                        if shape in verbatim and record not in stale:
                            add(statements[record._statement])  # type: ignore[index]
                        else:
                            add(self._copy_or_print(record, shape, self.indent(record)))
                shape = instruction._origin
                if shape in verbatim and instruction not in stale:
                    add(statements[instruction._statement])  # type: ignore[index]
                else:
                    add(self._copy_or_print(instruction, shape, "  "))

    def _copy_or_print(
        self, item: Instruction | DebugRecord | GlobalValue, shape: Any, indent: str = ""
    ) -> str:
        """A statement whose shape is not yet known to be verbatim. An edited one has no shape."""
        if shape is None or not self.may_copy or item in self.stale:
            return indent + self.printed(item)
        assert self.source is not None and item._statement is not None
        written, parts = self.source.statements[item._statement], shape.spelling_parts()
        if not self._verbatim_shapes.issuperset(parts):
            printed = indent + self.printed(item)
            if printed != written:
                return printed
        self._verbatim_shapes.update(parts, [shape])
        return written

    def printed(self, item: Instruction | DebugRecord | GlobalValue) -> str:
        if isinstance(item, Instruction):
            return self.instruction(item)
        return self.record(item) if isinstance(item, DebugRecord) else self.global_statement(item)

    def header_is_stale(self, value: GlobalValue) -> bool:
        if not self.may_copy or value._is_edited or value in self.stale:
            return True
        return isinstance(value, Function) and not self.stale.isdisjoint(value.arguments)

    def global_line(self, value: GlobalValue) -> str:
        if self.source is None or value._statement is None or self.header_is_stale(value):
            return self.global_statement(value)
        shape = self.source.header_shapes.get(value)
        if shape in self._verbatim_shapes:
            return self.source.statements[value._statement]
        return self._copy_or_print(value, shape)


def header_lines(module: Module, field: str) -> list[str]:
    value = getattr(module._details, field)
    if field == "assembly":
        return _assembly_statements(value)
    return [] if value is None else [f"{_KEYWORDS[field]} {spell_string(value)}"]


def _assembly_statements(lines: tuple[str, ...]) -> list[str]:
    statements = []
    for properties, run in groupby(lines, lambda line: getattr(line, "properties", None)):
        strings = map(spell_string, run)
        if properties is None:
            statements += [f"module asm {string}" for string in strings]
        else:
            listed = ", ".join(f"{key}: {spell_string(text)}" for key, text in properties)
            head = f"module asm({listed})" if listed else "module asm"
            statements.append("\n    ".join([head, *strings]))
    return statements


def _attribute_group(group: AttributeGroup) -> str:
    attributes = (spell_attribute(attribute, in_group=True) for attribute in group.attributes)
    return words(f"attributes #{group.number} = {{", *attributes, "}")


def first_free_node(module: Module | None) -> int:
    source = source_of(module) if module else None
    return source.nodes.first_free if source else 0
