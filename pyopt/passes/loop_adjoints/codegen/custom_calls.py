"""Calls of the derivatives that the source registers, in Enzyme's convention.

    function     parameters                                   result
    tangent      each float and pointer, then its shadow      the tangent, or {value, tangent}
    augmented    each pointer, then its shadow                nothing, a tape, the value, or
                                                              {tape, value}
    reverse      the same, the result's adjoint, the tape     the gradients of the floats

The tangent or augmented function takes the place of the call. If it does not return the value, the
call is made as well. An integer may be followed by a second one, which gets the same value.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pyopt.diagnostics import PyoptError
from pyopt.ir import VOID, Argument, Builder, Function, Instruction, Type, Value, stack, zero
from pyopt.ir.constant_memory import base_and_offset
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.missing_shadows import describe, written_pointer
from pyopt.passes.loop_adjoints.analysis.regions import RegionKind
from pyopt.passes.loop_adjoints.codegen.context import DerivedCall
from pyopt.passes.loop_adjoints.codegen.runtime import after, new_slot
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.rules.custom import custom_rule
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot
from pyopt.transforms.aggregates import extract_bytes, insert_bytes

if TYPE_CHECKING:
    from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
    from pyopt.passes.loop_adjoints.reverse.adjoints import Adjoints

# The reverse function sees a local variable up to this size as the call left it.
_LARGEST_SNAPSHOT = 512


class _Operand(NamedTuple):
    """An argument of a registered function: argument `position` of the call, or its shadow."""

    value: Value
    position: int
    is_shadow: bool = False


class CustomCall:
    """One lane's derivative of one call."""

    def __init__(self, sweep: ShadowBuilder, call: Instruction) -> None:
        self._sweep, self._call, self._layout = sweep, call, sweep.layout
        self._context, self._activity = sweep.context, sweep.activity
        assert call.called_function is not None
        self._function = call.called_function
        rule = custom_rule(self._function, sweep.context.is_forward)
        assert rule is not None
        self._rule = rule
        self._operands: list[_Operand] = []
        self._tape: list[Value] = []
        # By the position of a pointer argument: the variable that it is into, and how far.
        self._snapshots: dict[int, tuple[Value, int]] = {}

    def build_forward(self) -> None:
        call, context, builder = self._call, self._context, Builder(self._call)
        if self._layout.has_pointers(call.type):
            raise refusal(call, "a registered derivative cannot return a pointer")
        if context.lane and any(each.type.is_pointer for each in call.arguments):
            raise refusal(call, "its registered derivative takes the shadows of only one lane")
        self._operands = self._gather_operands(builder)
        new, results = self._invoke(builder, self._rule.forward, [e.value for e in self._operands])
        value = (
            self._split_tangent(builder, results)
            if context.is_forward
            else self._split_tape(builder, results)
        )
        if not context.lane and (value is not None or not call.is_used):
            context.custom_calls[call] = DerivedCall(new, value)
        if self._rule.reverse is not None:
            self._keep_memory(builder, self._rule.reverse)

    def build_reverse(self, builder: Builder, adjoints: Adjoints) -> None:
        call, reverse, layout = self._call, self._rule.reverse, self._layout
        assert reverse is not None
        arguments = [self._in_reverse(builder, each) for each in self._operands]
        seed: Value = zero(call.type) if call.type is not VOID else call
        for part in self._activity.float_parts(call):
            adjoint = adjoints.take(builder, call, part) or zero(part.type)
            seed = insert_bytes(builder, seed, part.offset, adjoint)
        arguments += [extract_bytes(builder, seed, *each) for each in self._seed_slots()]
        if len(arguments) < len(self._parameters(reverse)):
            arguments += self._tape or [zero(reverse.arguments[-1].type)]
        _, gradients = self._invoke(builder, reverse, arguments)
        places = [
            (argument, leaf)
            for argument in call.arguments
            for leaf in layout.leaves(argument.type)
            if leaf.type.is_float
        ]
        self._expect(reverse, gradients, [leaf.type for _, leaf in places])
        for (argument, leaf), gradient in zip(places, gradients, strict=True):
            adjoints.add(builder, argument, leaf, gradient)

    # Arguments

    def _parameters(self, half: Function) -> list[Argument]:
        """Without the address for a result that only the registered function returns in memory."""
        returns_in_memory = _result_in_memory(half) and not _result_in_memory(self._function)
        return list(half.arguments[1:] if returns_in_memory else half.arguments)

    def _gather_operands(self, builder: Builder) -> list[_Operand]:
        arguments, is_forward = self._call.arguments, self._context.is_forward
        has_shadow = [
            e.type.is_pointer or (is_forward and e.type.scalar.is_float) for e in arguments
        ]
        if len(arguments) + sum(has_shadow) != len(self._parameters(self._rule.forward)):
            has_shadow = [is_forward or not each.type.scalar.is_float for each in arguments]
        found = []
        for position, argument in enumerate(arguments):
            found.append(_Operand(argument, position))
            if has_shadow[position]:
                self._check_shadow(argument, len(found))
                shadow = argument
                if not argument.type.is_integer:
                    shadow = self._sweep.shadow_of(builder, argument, Slot(0, argument.type))
                found.append(_Operand(shadow, position, is_shadow=True))
        return found

    def _check_shadow(self, pointer: Value, index: int) -> None:
        """Memory without a shadow is given as its own, so the rule had better not look at it."""
        if not any(self._is_read(half, index) for half in self._rule if half is not None):
            return
        for region in self._context.points_to.targets(pointer):
            if region not in self._activity.shadowed and region.kind is not RegionKind.FUNCTION:
                reason = f"its registered derivative needs a shadow for {describe(region)}"
                raise refusal(self._call, f"{reason}; pass that with 'enzyme_dup'")

    def _is_read(self, half: Function, index: int) -> bool:
        """Unoptimized code stores every parameter in a variable, whether or not it is used."""
        parameters = self._parameters(half)
        if half.is_declaration or index >= len(parameters):
            return True
        return not all(map(_is_dead_store, parameters[index].instruction_users))

    def _invoke(
        self, builder: Builder, half: Function, arguments: list[Value]
    ) -> tuple[Instruction, list[Value]]:
        """The call, and the scalars in its result."""
        parameters = self._parameters(half)
        wanted = [each.type for each in arguments]
        if [each.type for each in parameters] != wanted:
            raise self._mismatch(half, "take", wanted)
        slots = []
        if len(parameters) < len(half.arguments):
            type = _result_in_memory(half)
            assert type is not None
            slots.append(new_slot(builder.block.function, type))
        new = builder.call(half, [*slots, *arguments])
        new.calling_convention = half.calling_convention
        for parameter in half.arguments:
            new.set_argument_attributes(parameter.index, parameter.attributes)
        result = builder.load(slots[0].source_type, slots[0]) if slots else new
        return new, [extract_bytes(builder, result, *e) for e in self._layout.leaves(result.type)]

    # Results

    def _value_types(self) -> list[Type]:
        return [leaf.type for leaf in self._layout.leaves(self._call.type)]

    def _seed_slots(self) -> list[Slot]:
        """A struct is passed as its members."""
        type = self._call.type
        members = self._layout.members(type) if type.is_aggregate else [Slot(0, type)]
        return [each for each in members if each.type.scalar.is_float]

    def _assemble(self, builder: Builder, scalars: list[Value]) -> Value:
        whole: Value = zero(self._call.type)
        for leaf, scalar in zip(self._layout.leaves(self._call.type), scalars, strict=True):
            whole = insert_bytes(builder, whole, leaf.offset, scalar)
        return whole

    def _split_tangent(self, builder: Builder, results: list[Value]) -> Value | None:
        """Define the result's tangent, and give the value if that is returned too."""
        types = self._value_types()
        if not self._seed_slots():
            has_value = bool(types) and [each.type for each in results[: len(types)]] == types
            return self._assemble(builder, results[: len(types)]) if has_value else None
        has_value = len(results) > len(types)
        self._expect(self._rule.forward, results, types + types if has_value else types)
        tangent = self._assemble(builder, results[-len(types) :])
        for part in self._context.shadow_parts(self._call):
            self._sweep.define(self._call, part, extract_bytes(builder, tangent, *part))
        return self._assemble(builder, results[: len(types)]) if has_value else None

    def _split_tape(self, builder: Builder, results: list[Value]) -> Value | None:
        """Keep what the reverse function takes as its tape, and give any value that follows."""
        assert self._rule.reverse is not None
        types, taken = self._value_types(), self._parameters(self._rule.reverse)
        tape_length = len(taken) - len(self._operands) - len(self._seed_slots())
        if [each.type for each in results] == types:
            tape_length = 0
        elif tape_length <= 0 and results and not types:
            return None
        elif tape_length <= 0 and results and results[0].type is not types[0]:
            tape_length = 1
        self._tape, rest = results[: max(tape_length, 0)], results[max(tape_length, 0) :]
        if not rest or not types:
            return None
        self._expect(self._rule.forward, rest[: len(types)], types)
        return self._assemble(builder, rest[: len(types)])

    def _expect(self, half: Function, results: list[Value], types: list[Type]) -> None:
        if [each.type for each in results] != types:
            raise self._mismatch(half, "return", types)

    def _mismatch(self, half: Function, verb: str, types: list[Type]) -> PyoptError:
        listed = ", ".join(map(str, types))
        return refusal(
            self._call, f"its registered derivative '{half.name}' must {verb} ({listed})"
        )

    # The memory that the reverse function reads

    def _keep_memory(self, builder: Builder, reverse: Function) -> None:
        builder = builder if self._call in self._context.custom_calls else after(self._call)
        for index, operand in enumerate(self._operands):
            if operand.is_shadow or not operand.value.type.is_pointer:
                continue
            if not self._is_read(reverse, index):
                continue
            base, offset = base_and_offset(operand.value, self._layout.data_layout)
            if _is_small_variable(base):
                assert isinstance(base, Instruction)
                self._snapshots[operand.position] = builder.load(base.source_type, base), offset
            elif not self._tape and self._may_change_later(operand.value):
                report.warning(
                    f"'{reverse.name}' reads parameter {operand.position} of "
                    f"'{self._function.name}' in the reverse sweep, when that memory may have "
                    "changed; if so, keep what it needs in a tape",
                    report.in_source(self._call),
                )

    def _may_change_later(self, pointer: Value) -> bool:
        program, targets = self._context.program, self._context.points_to.targets
        for writer in program.instructions:
            is_write = program.roles.get(writer) in (Role.COPY, Role.FILL, Role.FREE)
            if (
                is_write or writer.opcode == "store"
            ) and writer not in self._context.postponed_frees:
                is_later = program.times[writer][1] >= program.times[self._call][0]
                if is_later and not targets(pointer).keys().isdisjoint(
                    targets(written_pointer(writer))
                ):
                    return True
        return False

    def _in_reverse(self, builder: Builder, operand: _Operand) -> Value:
        if operand.is_shadow or operand.position not in self._snapshots:
            return operand.value
        contents, offset = self._snapshots[operand.position]
        variable = new_slot(builder.block.function, contents.type)
        builder.store(contents, variable)
        return self._context.runtime.offset(builder, variable, offset)


def _result_in_memory(function: Function) -> Type | None:
    type = function.arguments[0].attributes.get("sret") if function.arguments else None
    return type if isinstance(type, Type) else None


def _is_small_variable(pointer: Value) -> bool:
    if not isinstance(pointer, Instruction) or pointer.opcode != "alloca":
        return False
    return (
        stack.alloca_count(pointer) == 1
        and 0 < (stack.allocated_bytes(pointer) or 0) <= _LARGEST_SNAPSHOT
    )


def _is_dead_store(user: Instruction) -> bool:
    if user.opcode != "store" or not isinstance(user.pointer, Instruction):
        return False
    return user.pointer.opcode == "alloca" and user.pointer.instruction_users == [user]
