"""Replaces a request by a call of the derivative, converting between the two conventions."""

from __future__ import annotations

from pyopt.ir import (
    I8,
    ArrayType,
    Builder,
    Function,
    Instruction,
    IntType,
    StructType,
    Type,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, new_slot, returned_values
from pyopt.passes.loop_adjoints.enzyme.requests import Request, request_error
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.transforms.aggregates import extract_bytes, insert_bytes
from pyopt.transforms.cfg import split_predecessors
from pyopt.transforms.local import erase_if_dead


class CallSite:
    def __init__(self, request: Request, runtime: Runtime, layout: ByteLayout) -> None:
        self._request, self._runtime, self._layout = request, runtime, layout
        self._call, self._goal = request.call, request.goal
        # The results that the derivative leaves in memory, by parameter.
        self._in_memory: dict[int, list[Instruction]] = {}

    def replace(self, derivative: Function) -> None:
        call = self._call
        builder = Builder(call)
        arguments = self._arguments(builder)
        if call.opcode == "invoke":
            after = split_predecessors(call.successors[0], [call.block])
            new = builder.invoke(derivative, arguments, after, call.successors[1])
            builder.move_to(after.terminator)
        else:
            new = builder.call(derivative, arguments)
        results, place = self._results(builder, new), self._request.result
        if place is not None:
            type = call.argument_attributes(0).get("sret")
            if not isinstance(type, Type):
                type = call.callee.arguments[0].attributes.get("sret")  # type: ignore[attr-defined]
            builder.store(self._deliver(builder, results, type), place, align=1)
        elif call.is_used:
            call.replace_all_uses_with(self._deliver(builder, results, call.type))
        operands = call.operands
        call.erase()
        # The loads of markers must go, or a marker that is only declared would not link.
        erase_if_dead(operands)

    def _arguments(self, builder: Builder) -> list[Value]:
        found: list[Value] = []
        for argument, parameter, given in zip(
            self._goal.function.arguments,
            self._goal.parameters,
            self._request.operands,
            strict=True,
        ):
            values = [_convert(builder, each.value, argument.type) for each in given or ()]
            if parameter.passing is Passing.DUP and len(values) < 2:
                type = given[0].byval if given else argument.attributes.get("sret")
                assert isinstance(type, Type)
                slots = [
                    self._zeroed(builder, type, argument.attributes.get("align"))
                    for _ in range(2 - len(values))
                ]
                self._in_memory[argument.index] = slots[not (given or self._goal.returns_primal) :]
                values += slots
            found += values
        return found

    def _zeroed(self, builder: Builder, type: Type, align: object) -> Instruction:
        slot = new_slot(self._call.function, type)
        slot.align = max(
            align if isinstance(align, int) else 1, self._layout.data_layout.abi_align(type)
        )
        self._runtime.clear(builder, slot, self._runtime.size(self._layout.size(type)))
        return slot

    def _results(self, builder: Builder, call: Instruction) -> list[Value]:
        goal = self._goal
        rest = returned_values(builder, call)
        count = len(rest) - sum(each.passing is Passing.OUT for each in goal.parameters)
        results, rest = rest[:count], rest[count:][::-1]
        for index, parameter in enumerate(goal.parameters):
            results += [
                builder.load(slot.source_type, slot) for slot in self._in_memory.get(index, ())
            ]
            results += [rest.pop()] if parameter.passing is Passing.OUT else []
        return results

    def _deliver(self, builder: Builder, results: list[Value], type: Type) -> Value:
        """The results as the type that the caller declared."""
        layout = self._layout
        if not results or results[0].type is type:
            return results[0] if results else zero(type)
        given = [(value, leaf) for value in results for leaf in layout.leaves(value.type)]
        wanted = layout.leaves(type)
        if type.is_float or (not type.element_count and results[0].type.is_integer):
            given = given[:1]
        whole: Value = zero(type)
        if len(given) == len(wanted) and all(
            _is_alike(a[1].type, b.type) for a, b in zip(given, wanted, strict=True)
        ):
            for (value, leaf), slot in zip(given, wanted, strict=True):
                part = _convert(builder, extract_bytes(builder, value, *leaf), slot.type)
                whole = insert_bytes(builder, whole, slot.offset, part)
            return whole
        packed = StructType([each.type for each in results])
        is_bytes = all(slot.type.is_integer for slot in wanted)
        if not is_bytes or not 0 <= layout.size(type) - layout.size(packed) < layout.size(
            layout.word
        ):
            shown = ", ".join(str(leaf.type) for _, leaf in given)
            raise request_error(
                self._call,
                f"the result is {{ {shown} }}, but the call is declared to return '{type}'",
            )
        # The ABI passes the struct as integers, or as bytes in memory.
        room = new_slot(
            self._call.function, StructType([packed, ArrayType(I8, layout.size(layout.word))])
        )
        self._runtime.clear(builder, room, self._runtime.size(layout.size(type)))
        for value, member in zip(results, layout.members(packed), strict=True):
            builder.store(value, self._runtime.offset(builder, room, member.offset))
        return builder.load(type, room, align=1)


def _is_alike(first: Type, second: Type) -> bool:
    return (first.is_float, first.is_pointer) == (second.is_float, second.is_pointer)


def _convert(builder: Builder, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    if isinstance(type, IntType) and isinstance(value.type, IntType):
        opcode = (
            "trunc"
            if type.width < value.type.width
            else "zext"
            if value.type.width == 1
            else "sext"
        )
        return builder.cast(opcode, value, type)
    return (
        Calculator(builder, type).real(value)
        if type.is_float
        else builder.cast("addrspacecast", value, type)
    )
