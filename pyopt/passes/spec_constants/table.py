"""print<spec-constants>: a table of each constant's scalars and padding.

Symbol  Id  Offset  Size  Default
config   0       0     1  i8 1
         -       1     3  (padding)
         1       4     4  float 2.500000e+00
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from pyopt.diagnostics import shorten
from pyopt.ir import Constant, Module
from pyopt.ir.constant_memory import read_bytes
from pyopt.ir.data_layout import DataLayout
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.spec_constants import spirv
from pyopt.passes.spec_constants.calls import calls_to, declarations
from pyopt.passes.spec_constants.getters import getter_calls, read_getter
from pyopt.passes.spec_constants.matching import member_at, spell
from pyopt.passes.spec_constants.plan import Planner
from pyopt.passes.spec_constants.records import PADDING_ID, Entry, Records, runtime_layout

Row = tuple[str, str, str, str, str]
_HEADINGS = ("Symbol", "Id", "Offset", "Size", "Default")


@module_pass("print<spec-constants>", optimization=False)
def print_spec_constants(module: Module) -> None:
    """Show each spec constant's ids, offsets, sizes and defaults."""
    layout = runtime_layout(module)
    # What is not lowered yet is shown as native mode would lower it.
    planner = Planner(module, layout)
    for call in getter_calls(module):
        getter = read_getter(call, layout)
        if getter.symbol not in planner.earlier_symbols:
            planner.native_steps(getter)
    scalars = _native_scalars(module)
    rows = list(_rows(planner.records, scalars, layout))
    report.output(_draw([_HEADINGS, *rows]) if rows else "No specialization constants.\n")


def _native_scalars(module: Module) -> dict[int, Constant]:
    calls = (call for f in declarations(module, (spirv.SCALAR,)) for call in calls_to(f))
    return dict(reversed([scalar for scalar in map(spirv.read_scalar, calls) if scalar]))


def _rows(records: Records, scalars: dict[int, Constant], layout: DataLayout) -> Iterator[Row]:
    starts = [0, *accumulate(layout.store_size(each.type) for each in records.defaults)]
    base = 0
    for entry in records.entries:
        symbol = _printable(entry.symbol)
        for id, offset, size in _with_gaps(entry):
            if id == PADDING_ID:
                yield symbol, "-", str(offset), str(size), "(padding)"
            else:
                index, default = bisect_right(starts, base + offset) - 1, "?"
                if index < len(records.defaults):
                    inside = base + offset - starts[index]
                    default = _default(records.defaults[index], inside, size, layout)
                yield symbol, str(id), str(offset), str(size), default
            symbol = ""
        base += entry.size
    recorded = {id for entry in records.entries for id in entry.ids}
    for id in sorted(scalars.keys() - recorded):
        size = layout.store_size(scalars[id].type) if layout.has_fixed_size(scalars[id].type) else 0
        yield "(no symbol)", str(id), "0", str(size), shorten(spell(scalars[id]))


def _with_gaps(entry: Entry) -> Iterator[tuple[int, int, int]]:
    """The descriptors of the scalars, with one for each run of bytes between and after them."""
    end = 0
    for descriptor in entry.descriptors:
        if descriptor.id != PADDING_ID:
            if descriptor.offset > end:
                yield PADDING_ID, end, descriptor.offset - end
            yield descriptor
            end = descriptor.end
    if entry.size > end:
        yield PADDING_ID, end, entry.size - end


def _default(whole: Constant, offset: int, size: int, layout: DataLayout) -> str:
    """The innermost member that is exactly these bytes, or else the bytes themselves."""
    found, start = None, offset
    constant: Constant | None = whole
    while constant is not None:
        if start == 0 and layout.store_size(constant.type) == size:
            found = constant
        member = member_at(constant.type, start, layout)
        if member is None:
            break
        constant, start = constant.element(member[0]), start - member[1]
    if found is None and offset == 0 and size > layout.store_size(whole.type):
        found = whole
    if found is not None:
        return shorten(spell(found))
    data = read_bytes(whole, offset, min(size, 32), layout)
    return "?" if data is None else shorten(f"bytes {data.hex(' ')}")


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _draw(rows: list[Row]) -> str:
    first, *numbers = (max(len(row[column]) for row in rows) for column in range(4))
    return "".join(
        "  ".join([symbol.ljust(first), *map(str.rjust, cells, numbers), default]) + "\n"
        for symbol, *cells, default in rows
    )
