"""`str()` of any IR object. All but a module are printed from the objects alone."""

from __future__ import annotations

from pyopt.ir.attributes import AttributeSet
from pyopt.ir.block import Block
from pyopt.ir.debug_records import DebugRecord
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalValue
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import Local
from pyopt.ir.metadata import MDNode
from pyopt.ir.module import Module
from pyopt.ir.types import Type
from pyopt.ir.values import Value
from pyopt.text.printer.module import first_free_node, print_module
from pyopt.text.printer.numbering import renumber_locals
from pyopt.text.printer.statements import StatementPrinter
from pyopt.text.printer.values import spell_attributes, spell_type


def render(item: object) -> str:
    if isinstance(item, Type):
        return spell_type(item)
    if isinstance(item, AttributeSet):
        return spell_attributes(item)
    if isinstance(item, Module):
        return print_module(item)
    assert isinstance(item, Value)
    local = item.instruction if isinstance(item, DebugRecord) else item
    function = local._owner() if isinstance(local, Local) else local
    module = getattr(function, "_module", None)
    printer = StatementPrinter(module, first_free_node(module))
    if isinstance(function, Function):
        printer.numbers = function.cached(renumber_locals)
    if isinstance(item, Function | Block):
        return "\n".join(_lines(printer, item))
    if isinstance(item, Instruction):
        return printer.instruction(item)
    if isinstance(item, DebugRecord):
        return printer.record(item)
    if isinstance(item, GlobalValue):
        return printer.global_statement(item)
    return printer.node_body(item) if isinstance(item, MDNode) else printer.typed(item)


def _lines(printer: StatementPrinter, item: Function | Block) -> list[str]:
    if isinstance(item, Function):
        lines = [printer.global_statement(item)]
        for block in item.blocks:
            label, *body = _lines(printer, block)
            if block.previous:
                lines.append("")
            if block.previous or block.name:
                lines.append(label)
            lines += body
        return lines if item.is_declaration else [*lines, "}"]
    lines = [f"{printer.name(item)}:"]
    for instruction in item.instructions:
        for record in instruction.debug_records:
            lines.append(printer.indent(record) + printer.record(record))
        lines.append("  " + printer.instruction(instruction))
    return lines
