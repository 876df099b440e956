"""Replaces a request by a call of the derivative, converting between the two conventions."""

from __future__ import annotations

from itertools import islice

from pyopt.ir import (
    I8,
    ArrayType,
    Builder,
    ConstantInt,
    FunctionType,
    Instruction,
    IntType,
    StructType,
    Type,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.codegen.context import Halves
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, new_slot, returned_values
from pyopt.passes.loop_adjoints.codegen.signatures import (
    assemble,
    gradient_types,
    reverse_type,
    seed_types,
)
from pyopt.passes.loop_adjoints.enzyme.requests import Mode, Operand, Request, request_error
from pyopt.passes.loop_adjoints.enzyme.split_calls import hand_out_tape, take_tape
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.routines.definition import Code
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.transforms.aggregates import extract_bytes, insert_bytes
from pyopt.transforms.calls import change_to_call
from pyopt.transforms.local import erase_if_dead
from pyopt.transforms.splitting import split_predecessors


class CallSite:
    """One request, and the conversions of its arguments and results."""

    def __init__(self, request: Request, runtime: Runtime, layout: ByteLayout) -> None:
        self._request, self._runtime, self._layout = request, runtime, layout
        self._call, self._goal = request.call, request.goal
        # The results that the derivative leaves in memory, by parameter.
        self._in_memory: dict[int, list[Instruction]] = {}

    def replace(self, halves: Halves) -> None:
        code = Code(self._runtime, self._call)
        arguments = self._arguments(code)
        results = self._call_instead(code, halves.forward, halves.forward.function_type, arguments)
        if halves.reverse is not None:
            results = hand_out_tape(code, self._request, halves.reverse, arguments, results)
        else:
            results = self._with_results_in_memory(code, results)
        self._finish(code, results)

    def replace_by_reverse_sweep(self) -> None:
        """The tape knows which function reads it, so no derivative is needed here."""
        code = Code(self._runtime, self._call)
        half, last = take_tape(code, self._request, self._arguments(code))
        arguments = [*self._seeds(code), *last]
        self._finish(code, self._call_instead(code, half, reverse_type(self._goal), arguments))

    def _call_instead(
        self, builder: Builder, callee: Value, type: FunctionType, arguments: list[Value]
    ) -> list[Value]:
        """Gives the returned values, and leaves the builder where they can be used."""
        call = self._call
        if call.opcode == "invoke":
            after = split_predecessors(call.successors[0], [call.block])
            new = builder.invoke(callee, arguments, after, call.successors[1], type=type)
            builder.move_to(after.terminator)
        else:
            new = builder.call(callee, arguments, type=type)
        return returned_values(builder, new)

    def replace_by_tape_size(self) -> None:
        """The caller's buffer holds only a pointer to the tape."""
        call = change_to_call(self._call) if self._call.opcode == "invoke" else self._call
        if not call.type.is_integer:
            raise request_error(call, "it must be declared to return an integer")
        self._call = call
        self._finish(Builder(call), [ConstantInt(call.type, self._runtime.word_bytes)])

    def _finish(self, builder: Builder, results: list[Value]) -> None:
        call, place = self._call, self._request.result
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
            values = [
                value for each in given or () for value in self._lanes(builder, each, argument.type)
            ]
            missing = 1 + self._goal.shadow_count(parameter) - len(values)
            if missing:
                type = given[0].byval if given else argument.attributes.get("sret")
                assert isinstance(type, Type)
                align = argument.attributes.get("align")
                slots = [self._zeroed(builder, type, align) for _ in range(missing)]
                values += slots
                # An `sret` value is a result only if it is asked for; its tangents always are.
                is_wanted = given is not None or self._goal.returns_primal
                self._in_memory[argument.index] = slots if is_wanted else slots[1:]
            found += values
        return found

    def _lanes(self, builder: Builder, operand: Operand, type: Type) -> list[Value]:
        """An operand's value. A shadow with a stride gives that of each lane."""
        value = _convert(builder, _fetch(builder, operand), type)
        if operand.stride is None:
            return [value]
        stride = builder.sext_or_trunc(operand.stride, self._layout.word)
        steps = (builder.mul(stride, lane) for lane in range(1, self._goal.width))
        return [value, *(builder.ptr_add(value, step) for step in steps)]

    def _seeds(self, builder: Builder) -> list[Value]:
        """The adjoints of the result, put together from its floats. By default each is 1."""
        request, layout = self._request, self._layout
        types = seed_types(self._goal)
        wanted = [leaf for type in types for leaf in layout.leaves(type) if leaf.type.is_float]
        pieces = [_fetch(builder, each) for each in request.seeds]
        given: list[Value | int] = [
            extract_bytes(builder, piece, *leaf)
            for piece in pieces
            for leaf in layout.leaves(piece.type)
            if leaf.type.is_float
        ]
        if not request.options.has_active_result:
            wanted = []
        if not pieces:
            given = [1] * len(wanted)
        if len(given) != len(wanted) or (pieces and not wanted):
            message = f"the adjoint of the result has {len(wanted)} numbers, not {len(given)}"
            raise request_error(self._call, message)
        seeds, numbers = [], iter(given)
        for type in types:
            floats = [leaf for leaf in layout.leaves(type) if leaf.type.is_float] if given else []
            parts = [(leaf, Calculator(builder, leaf.type).real(next(numbers))) for leaf in floats]
            seeds.append(assemble(builder, type, parts))
        return seeds

    def _zeroed(self, builder: Builder, type: Type, align: object) -> Instruction:
        slot = new_slot(self._call.function, type)
        slot.align = max(
            align if isinstance(align, int) else 1, self._layout.data_layout.abi_align(type)
        )
        self._runtime.clear(builder, slot, self._runtime.size(self._layout.size(type)))
        return slot

    def _with_results_in_memory(self, builder: Builder, returned: list[Value]) -> list[Value]:
        """All results in the order of the parameters, after the function's value."""
        goal = self._goal
        count = len(returned) - len(gradient_types(goal))
        results, gradients = returned[:count], iter(returned[count:])
        for index, parameter in enumerate(goal.parameters):
            slots = self._in_memory.get(index, ())
            results += [builder.load(slot.source_type, slot) for slot in slots]
            if parameter.passing is Passing.OUT:
                results += islice(gradients, goal.width)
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
        is_tape_last = len(given) == len(wanted) == 2 and not wanted[0].type.is_pointer
        if self._request.mode is Mode.FORWARD_SWEEP and is_tape_last and wanted[1].type.is_pointer:
            given.reverse()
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


def _fetch(builder: Builder, operand: Operand) -> Value:
    if operand.referenced is None:
        return operand.value
    return builder.load(operand.referenced, operand.value, align=1)


def _is_alike(first: Type, second: Type) -> bool:
    return (first.is_float, first.is_pointer) == (second.is_float, second.is_pointer)


def _convert(builder: Builder, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    if isinstance(type, IntType) and isinstance(value.type, IntType):
        if value.type.width == 1:
            return builder.zext(value, type)
        return builder.sext_or_trunc(value, type)
    return (
        Calculator(builder, type).real(value)
        if type.is_float
        else builder.cast("addrspacecast", value, type)
    )
