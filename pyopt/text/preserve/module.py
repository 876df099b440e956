"""`-preserve-text`: prints a module as its source text, edited only where the module has changed.

Each object knows the statement that it was read from. The statement of an erased object is deleted,
that of an edited one is merged with its new text (`merge.py`), and a new object is printed after
the one before it. In a function, the statements that stay in place are a longest subsequence that
is still in source order. The others have moved, and take their comments with them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalValue
from pyopt.ir.instructions import Instruction
from pyopt.ir.module import Module
from pyopt.text.preserve.longest_increasing import longest_increasing
from pyopt.text.preserve.splice import Splicer
from pyopt.text.printer.module import (
    HEADER_FIELDS,
    ModulePrinter,
    header_lines,
    print_module,
    source_of,
)
from pyopt.text.reader.module import read_module
from pyopt.text.source import Source, bare_statement

# New things go after the last thing of their own section, or else of an earlier one.
_SECTIONS = (
    *("header", "type", "comdat", "variable", "function"),
    *("attributes", "named_metadata", "node"),
)


class _Line(NamedTuple):
    """One statement of a function's body."""

    # Where it was in the source, if it was.
    statement: int | None
    # None if the source text still holds.
    printed: str | None
    is_label: bool = False


def print_preserving(module: Module) -> str:
    source = source_of(module)
    if source is None:
        return print_module(module)
    return _Preserver(module, source).text() if module.revision else source.text


class _UneditedPrinter:
    """The source read once more, when needed, to print its statements without any edits."""

    def __init__(self, source: Source) -> None:
        self._source = source

    @cached_property
    def _printers(self) -> dict[int | None, Callable[[], str]]:
        module = read_module(self._source.text, self._source.name)
        printer = ModulePrinter(module, reprint=True)
        items: list[GlobalValue | Instruction | DebugRecord] = list(module.globals)
        for function in module.functions:
            for instruction in function.instructions:
                items += instruction, *instruction.debug_records
        found: dict[int | None, Callable[[], str]] = {
            item._statement: partial(printer.printed, item) for item in items
        }
        for number, statement in self._source.nodes.statements.items():
            found[statement] = partial(printer.node_definition, number)
        return found

    def printed(self, statement: int) -> str:
        return self._printers.get(statement, str)()


class _Preserver:
    """Compares a module with its source, and tells a `Splicer` the differences."""

    def __init__(self, module: Module, source: Source) -> None:
        self.module, self.source = module, source
        self.printer, self.splicer = (
            ModulePrinter(module),
            Splicer(source, _UneditedPrinter(source).printed),
        )
        # For each section: the lines to add to it, and its last statement in the source.
        self.added: dict[str, list[str]] = {section: [] for section in _SECTIONS}
        self.last: dict[str, int] = {}

    def text(self) -> str:
        module, printer = self.module, self.printer
        for (section, _), statements in self.source.places.items():
            self._note(section, statements[-1])
        for value in self.source.globals:
            if value._statement is not None:
                self._note(_section(value), self.source.body_ends.get(value, value._statement))
        self._note("node", max(self.source.nodes.statements.values(), default=-1))

        def position(value: GlobalValue) -> tuple[int, int]:
            if value._statement is not None:
                return value._statement, 0
            # After one statement, new variables go before new functions.
            return self._anchor(_section(value)), 2 if isinstance(value, Function) else 1

        printer.assign_numbers(sorted(module.globals, key=position), close_gaps=False)
        self._definitions()
        self._globals()
        for line in printer.missing_declarations():
            self.added["function"] += "", line
        self._metadata()
        for section, lines in self.added.items():
            anchor = self._anchor(section)
            if lines and lines[0] and section not in self.last and anchor >= 0:
                lines.insert(0, "")  # An empty line sets off a new section.
            self.splicer.insert_after(None if anchor < 0 else anchor, lines)
        return self.splicer.result()

    def _note(self, section: str, statement: int) -> None:
        if statement > self.last.get(section, -1):
            self.last[section] = statement

    def _anchor(self, section: str) -> int:
        """The statement after which the new things of a section go; -1 for the top of the file."""
        earlier = _SECTIONS[: _SECTIONS.index(section) + 1]
        return max(self.last.get(each, -1) for each in earlier)

    def _update(self, section: str, name: object, lines: list[str]) -> None:
        """Put `lines` in the place of the statements that defined `name`."""
        statements = self.source.places.get((section, name), [])
        if not statements:
            self.added[section] += lines
            return
        if lines:
            first, *statements = statements
            self.splicer.replace(first, lines[0])
            self.splicer.insert_after(first, lines[1:])
        for statement in statements:
            self.splicer.delete(statement)

    def _definitions(self) -> None:
        module, places = self.module, self.source.places
        for field in HEADER_FIELDS:
            if getattr(module._details, field) != getattr(self.source.details, field):
                self._update("header", field, header_lines(module, field))
        for name in module._structs:
            if ("type", name) not in places:
                self.added["type"].append(self.printer.type_definition(name))
        for name in module._comdats:
            if ("comdat", name) not in places:
                self.added["comdat"].append(self.printer.comdat(name))
        for section, key in places:
            if section == "comdat" and key not in module._comdats:
                self._update(section, key, [])
            elif section == "summary" and not module._valid_summaries():
                for statement in places[section, key]:
                    self.splicer.delete(statement, keep_comment=False)

    def _globals(self) -> None:
        printer, splicer = self.printer, self.splicer
        for value in self.source.globals:
            start, end = value._statement, self.source.body_ends.get(value)
            if start is None:
                continue
            if value.is_erased:
                splicer.delete_range(start, start if end is None else end)
                continue
            if printer.header_is_stale(value):
                splicer.replace(start, printer.global_statement(value))
            if isinstance(value, Function):
                self._body(value, start, end)
        for value in self.module.globals:
            if value._statement is not None:
                continue
            if not isinstance(value, Function):
                self.added["variable"].append(printer.global_statement(value))
            elif not value._is_implicit:
                self.added["function"] += "", *printer.function(value)
        for order in self.module._use_list_orders:
            if not order.holds(self.module):
                splicer.delete(order._statement)
            elif order.value in printer.stale or order.function in printer.stale:
                splicer.replace(order._statement, printer.use_list_order(order))

    def _metadata(self) -> None:
        printer, old, new = self.printer, self.source.named_metadata, self.module.named_metadata
        for name in {**old, **new}:
            if old.get(name) != new.get(name) or not printer.may_copy:
                lines = [printer.named_metadata(name)] if name in new else []
                self._update("named_metadata", name, lines)
        for number in sorted(printer.changed_nodes()):
            self.splicer.replace(
                self.source.nodes.statements[number], printer.node_definition(number)
            )
        self.added["node"] += printer.new_node_definitions()

    def _body(self, function: Function, header: int, end: int | None) -> None:
        printer, splicer = self.printer, self.splicer
        if end is None:
            splicer.insert_after(header, printer.function(function)[1:])
            return
        may_differ = function.revision or printer.stale or function._use_list_orders
        if printer.may_copy and not may_differ:
            return
        lines = list(self._lines(function))
        places = [line.statement for line in lines if line.statement is not None]
        staying = {places[index] for index in longest_increasing(places)}
        moving = {line.statement for line in lines} - staying
        # A definition that has become a declaration loses its closing brace as well.
        for old in range(header + 1, end + 1 if function.is_declaration else end):
            if old not in staying and (text := bare_statement(self.source.statements[old])):
                # A label's comment is LLVM's list of its predecessors.
                is_label = text.endswith(":")
                splicer.delete(old, keep_comment=old not in moving and not is_label)
        written = (
            i._statement for i in function.instructions if _own_statement(i._statement) is not None
        )
        first = next(written, None)
        indentation = None if first is None else splicer.indentation(first)
        anchor, pending = header, list[str]()
        for statement, printed, is_label in lines:
            if statement is not None and statement in staying:
                splicer.insert_after(anchor, pending)
                anchor, pending = statement, []
                if printed is not None:
                    splicer.replace(statement, printed)
                continue
            if statement is not None:
                printed = splicer.respelt(statement, printed) + splicer.trailing_comment(statement)
            if not is_label:
                pending.append(f"{indentation or '  '}{printed}")
            elif anchor == header and not pending:
                pending.append(f"{printed}")
            else:
                pending.append(f"\n{printed}")
        splicer.insert_after(anchor, pending)

    def _lines(self, function: Function) -> Iterator[_Line]:
        printer = self.printer

        def holds(item: object, origin: object) -> bool:
            return origin is not None and printer.may_copy and item not in printer.stale

        for block in function.blocks:
            statement = _own_statement(block._statement)
            if statement is not None:
                changed = block._is_renamed or block in printer.numbers
                yield _Line(statement, f"{printer.name(block)}:" if changed else None, True)
            elif block.name or (block.previous is not None and block._name is None):
                yield _Line(None, f"{printer.name(block)}:", True)
            for instruction in block.instructions:
                for record in instruction.debug_records:
                    printed = None if holds(record, record._origin) else printer.record(record)
                    if (
                        printed
                        and _own_statement(record._statement) is None
                        and not printer.is_call(record)
                    ):
                        printed = "  " + printed
                    yield _Line(_own_statement(record._statement), printed)
                same = holds(instruction, instruction._origin)
                yield _Line(
                    _own_statement(instruction._statement),
                    None if same else printer.instruction(instruction),
                )
        for order in function._use_list_orders:
            if order.holds(self.module) and not function.is_declaration:
                stale = order.value in printer.stale
                yield _Line(order._statement, printer.use_list_order(order) if stale else None)


def _section(value: GlobalValue) -> str:
    return "function" if isinstance(value, Function) else "variable"


def _own_statement(statement: int | None) -> int | None:
    """The statement that an object was itself read from, rather than copied from."""
    return statement if statement is not None and statement >= 0 else None
