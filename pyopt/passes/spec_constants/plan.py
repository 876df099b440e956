"""Gives each constant its ids or its buffer slot when it is first met. Nothing is edited."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import I32, Constant, FunctionType, Module, StructType, Type
from pyopt.ir.data_layout import DataLayout, align_up
from pyopt.passes.spec_constants import spirv
from pyopt.passes.spec_constants.calls import calls_to, declarations
from pyopt.passes.spec_constants.getters import Getter
from pyopt.passes.spec_constants.matching import Part, check_nothing_is_lost, match
from pyopt.passes.spec_constants.records import PADDING_ID, Descriptor, Entry, Records

# Offsets become `i32` indices, which are signed.
_LARGEST_BUFFER = (1 << 31) - 1


class PartCall(NamedTuple):
    """The call that builds a part of a constant. Only a scalar has an id, and padding no callee."""

    part: Part
    id: int
    callee: tuple[str, FunctionType] | None


class Planner:
    """Decides how each getter is lowered, and refuses the ones that cannot be."""

    def __init__(self, module: Module, layout: DataLayout) -> None:
        self.records = Records(module, layout)
        self.first_visits: dict[str, Getter] = {}
        self._module, self._layout = module, layout
        self.earlier_symbols = {entry.symbol for entry in self.records.entries}
        # A module that was partly lowered before keeps the ids that it has.
        taken = set(self._ids_in_use())
        self._free_ids = (id for id in itertools.count() if id not in taken)
        self._scalars: dict[str, list[Descriptor]] = {}
        self._steps: dict[tuple[str, Type, Constant], list[PartCall]] = {}
        self._signatures: dict[str, Type] = {}
        self._slots: dict[str, range] = {}
        self._checked: set[tuple[Type, Constant]] = set()

    def native_steps(self, getter: Getter) -> list[PartCall]:
        """The calls that build the constant, members first."""
        key = getter.symbol, getter.type, getter.default
        if key not in self._steps:
            self._steps[key] = self._plan_native(getter)
        return self._steps[key]

    def slot(self, getter: Getter) -> int:
        """The constant's offset in the buffer."""
        layout, records = self._layout, self.records
        size, align = layout.store_size(getter.type), layout.abi_align(getter.type)
        if (getter.type, getter.default) not in self._checked:
            self._checked.add((getter.type, getter.default))
            check_nothing_is_lost(getter, layout)
        first = self._first_visit(getter)
        if first is getter:
            records.skip(align_up(records.size, align) - records.size)
            start, room = records.size, max(size, layout.store_size(getter.default.type))
            self._slots[getter.symbol] = range(start, start + room)
            self._record(getter, [Descriptor(next(self._free_ids), 0, room)])
        slot = self._slots[getter.symbol]
        if size > len(slot) or slot.start % align:
            raise self._conflict(getter, first)
        return slot.start

    def _ids_in_use(self) -> list[int]:
        functions = declarations(self._module, (spirv.SCALAR,))
        scalars = (spirv.read_scalar(call) for f in functions for call in calls_to(f))
        recorded = [id for entry in self.records.entries for id in entry.ids]
        return recorded + [scalar[0] for scalar in scalars if scalar]

    def _first_visit(self, getter: Getter) -> Getter:
        if getter.symbol in self.earlier_symbols:
            raise getter.error("it is already lowered elsewhere in this module")
        return self.first_visits.setdefault(getter.symbol, getter)

    def _record(self, getter: Getter, descriptors: list[Descriptor]) -> None:
        self.records.add(Entry(getter.symbol, tuple(descriptors)), getter.default)
        if self.records.size > _LARGEST_BUFFER:
            raise getter.error("the constants take more than 2 GiB")

    def _plan_native(self, getter: Getter) -> list[PartCall]:
        first = self._first_visit(getter)
        parts = match(getter, self._layout, first.default)
        if first is getter:
            descriptors = self._describe(getter, parts)
            self._scalars[getter.symbol] = [d for d in descriptors if d.id != PADDING_ID]
            self._record(getter, descriptors)
        known = self._scalars[getter.symbol]
        places = [(p.offset, self._layout.store_size(p.type)) for p in parts if p.kind == "scalar"]
        if places != [(each.offset, each.size) for each in known]:
            raise self._conflict(getter, first)
        ids = (each.id for each in known)
        return [
            PartCall(part, next(ids) if part.kind == "scalar" else 0, self._callee(getter, part))
            for part in parts
        ]

    def _describe(self, getter: Getter, parts: list[Part]) -> list[Descriptor]:
        descriptors: list[Descriptor] = []
        described = 0
        for previous, part in zip([None, *parts], parts, strict=False):
            end = part.offset + self._layout.store_size(part.type)
            if part.kind == "scalar":
                descriptors.append(Descriptor(next(self._free_ids), part.offset, end - part.offset))
                described = end
            elif part.kind == "padding":
                next(self._free_ids)
            elif isinstance(part.type, StructType) and part.type.elements and previous:
                # Of several padding members at the end, intel/llvm describes only the last.
                start = previous.offset if previous.kind == "padding" else described
                start = max(start, part.offset)
                if start < end:
                    descriptors.append(Descriptor(PADDING_ID, start, end - start))
                    described = end
        return descriptors

    def _callee(self, getter: Getter, part: Part) -> tuple[str, FunctionType] | None:
        if part.kind == "padding":
            return None
        type = part.type if part.value is None else part.value.type
        try:
            if part.kind == "scalar":
                name, parameters = spirv.scalar_name(type), [I32, type]
            else:
                name = spirv.composite_name(type)
                parameters = [type.element_type(index) for index in range(type.element_count)]
        except spirv.NoCode as problem:
            reason = f"native mode cannot express the type '{shorten(problem.args[0])}'"
            raise getter.error(reason) from None
        signature, present = FunctionType(type, parameters), self._module.get_global(name)
        taken = self._signatures.setdefault(name, present.value_type if present else signature)
        if taken is not signature:
            raise getter.error(f"'@{shorten(name)}' already has the type '{shorten(taken)}'")
        return name, signature

    def _conflict(self, getter: Getter, first: Getter) -> PyoptError:
        types = f"'{shorten(getter.type)}' here, but '{shorten(first.type)}'"
        return getter.error(f"its type is {types} in '@{shorten(first.call.function.name, 200)}'")
