"""Builds the shadows of the forward sweep: shadow pointers, and in forward mode tangents.

Shadow memory is laid out like the memory that it belongs to. So pointer arithmetic is repeated on
the shadow, and storing a pointer stores its shadow in the shadow:

    %q = getelementptr double, ptr %p, i64 %i       %dq = getelementptr double, ptr %dp, i64 %i
    store ptr %q, ptr %holder                       store ptr %dq, ptr %dholder

A pointer to memory that has no shadow is its own shadow, which is how code tells at run time.
"""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from pyopt.ir import (
    VOID,
    AttributeSet,
    Block,
    Builder,
    Constant,
    Function,
    Instruction,
    Poison,
    Type,
    Value,
    zero,
)
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.missing_shadows import describe
from pyopt.passes.loop_adjoints.codegen.alias_scopes import Memory
from pyopt.passes.loop_adjoints.codegen.context import Context, DerivedCall
from pyopt.passes.loop_adjoints.codegen.custom_calls import CustomCall
from pyopt.passes.loop_adjoints.codegen.mem_intrinsics import looks_like_pointer
from pyopt.passes.loop_adjoints.codegen.runtime import after, new_slot, returned_values
from pyopt.passes.loop_adjoints.errors import refusal, spell
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.rules.library import Role, size_factors
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Move, Slot, carried_type
from pyopt.transforms.aggregates import extract_bytes

_DEEPEST_INDEXING = 8


class ShadowPointer(NamedTuple):
    """The shadow of a pointer that is about to be used."""

    pointer: Value
    # An `i1` that is true if there is no shadow after all; None if there always is one.
    is_absent: Value | None


class ShadowBuilder:
    """Adds shadows to one private copy. Subclasses say what happens to blocks of memory."""

    def __init__(self, context: Context, function: Function) -> None:
        self.context, self.function = context, function
        self.activity, self.layout, self.runtime = context.activity, context.layout, context.runtime
        self.body = context.program.bodies[function]
        # By value and offset, and whether it is a pointer: a word of a union has both kinds.
        self._shadows: dict[tuple[Value, int, bool], Value] = {}
        self._scratch: dict[tuple[Function, Type], Value] = {}
        # The shadows that each access works on: that of its target, then that of its source.
        self.access_shadows: dict[Instruction, list[ShadowPointer | None]] = {}
        # The forward sweep's stores to the shadow of each store.
        self.shadow_stores: dict[Instruction, list[Instruction]] = {}
        # The load that each load of a shadow goes with.
        self.loaded_with: dict[Instruction, Instruction] = {}
        # The calls that use a registered derivative.
        self.custom_calls: dict[Instruction, CustomCall] = {}

    def define(self, value: Value, part: Slot, shadow: Value) -> None:
        self._shadows[value, part.offset, part.type.is_pointer] = shadow

    def shadow_of(self, builder: Builder, value: Value, slot: Slot) -> Value:
        """The shadow of any pointer, float or vector of floats in a value."""
        if slot.type.is_pointer:
            if isinstance(value, Constant):
                return extract_bytes(builder, self.context.constant_shadow(value), *slot)
            found = self._shadows.get((value, slot.offset, True)) or extract_bytes(
                builder, value, *slot
            )
            return (
                found
                if found.type is slot.type
                else builder.cast("addrspacecast", found, slot.type)
            )
        if not self.activity.active(value) & self.layout.mask(slot):
            return zero(slot.type)
        if value.type.scalar.is_float:
            return extract_bytes(builder, self._shadows[value, 0, False], *slot)
        if not slot.type.is_vector:
            found = self._shadows.get((value, slot.offset, False), zero(slot.type))
            return found if found.type is slot.type else zero(slot.type)
        return self._gather(
            builder, slot.type, [Move(value, slot.offset, 0, self.layout.size(slot.type))], 0
        )

    def build(self) -> None:
        phis: list[tuple[Instruction, Slot, Instruction]] = []
        for instruction in self.body.instructions:
            if instruction.opcode == "phi":
                for part in self.context.shadow_parts(instruction):
                    shadow = Builder(instruction).phi(part.type)
                    self.define(instruction, part, shadow)
                    phis.append((instruction, part, shadow))
            elif not instruction.opcode.is_terminator:
                self._visit(instruction, after(instruction))
        for phi, part, shadow in phis:
            edges: dict[Block, Value] = {}
            for value, block in phi.incoming:
                if block not in edges:
                    edges[block] = self.shadow_of(Builder(block.terminator), value, part)
            shadow.incoming = [(edges[block], block) for _, block in phi.incoming]

    def _visit(self, instruction: Instruction, builder: Builder) -> None:
        context, opcode = self.context, instruction.opcode
        role = context.program.roles.get(instruction)
        if opcode in ("load", "store"):
            if self.activity.has_shadow(instruction.pointer):
                self._note_shadows(builder, instruction, instruction.pointer)
                if opcode == "store":
                    self._store(builder, instruction)
        elif role in (Role.COPY, Role.FILL) and self.activity.has_shadow(instruction.operand(0)):
            pointers = instruction.operands[: 2 if role is Role.COPY else 1]
            self._note_shadows(builder, instruction, *pointers)
            if not context.memory_layouts.holds_only_integers(instruction):
                self.write_block(builder, instruction)
        elif role is Role.FREE:
            self.free(builder, instruction)
        elif role is Role.PRIVATE_COPY and instruction.callee in context.halves:
            self._call(instruction)
            return
        elif role is Role.CUSTOM and self.activity.needs_custom_rule(instruction):
            self.custom_calls[instruction] = CustomCall(self, instruction)
            self.custom_calls[instruction].build_forward()
            return
        elif role is Role.LINK and any(map(self.activity.has_shadow, instruction.arguments)):
            self._link_shadows(builder, instruction)
            return
        for part in context.shadow_parts(instruction):
            self.define(instruction, part, self._compute(builder, instruction, part))

    def _link_shadows(self, builder: Builder, call: Instruction) -> None:
        """The shadows of a list's or tree's nodes form one of the same shape."""
        arguments = [
            self.shadow_of(builder, each, Slot(0, each.type)) if each.type.is_pointer else each
            for each in call.arguments
        ]
        shadow = builder.call(call.callee, arguments)
        shadow.attributes = AttributeSet(["nounwind"])
        for index in range(len(arguments)):
            shadow.set_argument_attributes(index, call.argument_attributes(index))
        for part in self.context.shadow_parts(call):
            self.define(call, part, shadow)

    def _compute(self, builder: Builder, instruction: Instruction, part: Slot) -> Value:
        program, opcode = self.context.program, instruction.opcode
        role = program.roles.get(instruction)
        if opcode == "select":
            arms = [self.shadow_of(builder, each, part) for each in instruction.operands[1:]]
            return builder.select(self.condition(builder, instruction, part), arms[0], arms[1])
        if instruction.intrinsic == "llvm.threadlocal.address":
            return builder.call(
                instruction.callee, [self.shadow_of(builder, instruction.operand(0), part)]
            )
        if instruction in program.moves:
            return self._gather(
                builder, part.type, program.moves[instruction], part.offset, instruction
            )
        if opcode == "getelementptr":
            return self._gep(builder, instruction, part)
        if opcode == "load":
            return self._load(builder, instruction, part)
        if opcode == "alloca" or role in (Role.ALLOCATE, Role.REALLOCATE):
            return self.allocate(builder, instruction)
        if role in (Role.COPY, Role.FILL):
            return self.shadow_of(builder, instruction.operand(0), part)
        if not part.type.is_pointer:
            return self._tangent(builder, instruction)
        return self._computed_address(builder, instruction, part)

    def _computed_address(self, builder: Builder, result: Instruction, part: Slot) -> Value:
        """Arithmetic on an address stays in its object, so the shadow moves by the same distance.

        Often the integers only seem to be addresses, because they are stored beside one. Then any
        shadow will do.
        """
        word = self.layout.word
        operands = result.arguments if result.opcode.is_call else result.operands
        addresses = [each for each in operands if self.context.points_to.held(each)]
        is_arithmetic = (
            result.opcode.is_binary or self.context.program.roles.get(result) is Role.INTEGER
        )
        if is_arithmetic and all(each.type is word for each in (result, *addresses)):
            if len(addresses) == 1:
                distance = builder.sub(result, addresses[0])
                return builder.ptr_add(self.shadow_of(builder, addresses[0], part), distance)
            if not any(map(_comes_from_pointer, addresses)) and not _becomes_pointer(result):
                return builder.inttoptr(result, part.type)
        reason = "the shadow of the address that it computes is not known"
        return self._missing(builder, result, part, reason)

    def _missing(
        self, builder: Builder, instruction: Instruction, part: Slot, reason: str
    ) -> Value:
        stand_in = builder.freeze(Poison(part.type))
        self.context.missing[stand_in] = refusal(instruction, reason)
        return stand_in

    def condition(self, builder: Builder, select: Instruction, part: Slot) -> Value:
        """The condition that chooses one part of a `select`'s result."""
        condition = select.operand(0)
        if not condition.type.is_vector or part.type.is_vector:
            return condition
        return builder.extract_element(
            condition, part.offset // self.layout.size(select.type.scalar)
        )

    def _gather(
        self,
        builder: Builder,
        type: Type,
        moves: list[Move],
        offset: int,
        primal: Instruction | None = None,
    ) -> Value:
        """The shadow of what moves put at an offset."""
        size = self.layout.size(type)
        for operand, source, target, length in moves:
            if (
                target <= offset
                and offset + size <= target + length
                and (not type.is_vector or operand.type is type)
            ):
                return self.shadow_of(builder, operand, Slot(offset - target + source, type))
        if type.is_pointer and primal is not None:
            return self._missing(
                builder, primal, Slot(offset, type), "it puts an address together from pieces"
            )
        whole: Value = zero(type)
        for index, lane in enumerate(self.layout.members(type)):
            whole = builder.insert_element(
                whole, self._gather(builder, lane.type, moves, offset + lane.offset), index
            )
        return whole

    def _gep(self, builder: Builder, gep: Instruction, part: Slot) -> Value:
        lane = part.offset // self.layout.size(part.type)
        offset = part.offset if gep.pointer.type.is_vector else 0
        base = self.shadow_of(builder, gep.pointer, Slot(offset, part.type))
        indices = [_lane_of(builder, each, lane) for each in gep.operands[1:]]
        return builder.gep(gep.source_type, base, indices, flags=gep.flags)

    def _tangent(self, builder: Builder, instruction: Instruction) -> Value:
        total = None
        for index, operand in enumerate(instruction.operands):
            if operand.type.scalar.is_float and self.activity.active(operand):
                given = self.shadow_of(builder, operand, Slot(0, operand.type))
                term = self.context.contribution(builder, instruction, index, given)
                if term is not None:
                    total = term if total is None else builder.fadd(total, term)
        return total or Calculator(builder, instruction.type).real(0)

    # Memory

    def shadow_pointer(self, builder: Builder, pointer: Value) -> ShadowPointer | None:
        if not self.activity.has_shadow(pointer):
            return None
        shadow = self.shadow_of(builder, pointer, Slot(0, pointer.type))
        if not self.activity.is_mixed(pointer):
            return ShadowPointer(shadow, None)
        # A test of the array rather than of the element is the same on all trips of a loop.
        base = pointer
        for _ in range(_DEEPEST_INDEXING):
            if isinstance(base, Instruction) and base.opcode == "getelementptr":
                base = base.pointer
        base_shadow = self.shadow_of(builder, base, Slot(0, base.type))
        return ShadowPointer(shadow, builder.icmp("eq", base_shadow, base))

    def _note_shadows(self, builder: Builder, access: Instruction, *pointers: Value) -> None:
        shadows = self.access_shadows[access] = [
            self.shadow_pointer(builder, each) for each in pointers
        ]
        if access in self.context.doubtful and shadows[0] and shadows[0].is_absent:
            message = f"cannot differentiate '{spell(access)}': {self.context.doubtful[access]}"
            self.runtime.stop_if(
                builder, shadows[0].is_absent, f"{report.in_source(access)}: error: {message}"
            )

    def address(self, builder: Builder, access: Instruction, part: Slot) -> tuple[Value, int]:
        """Where the shadow of part of a load or store is, and its alignment. It may be written."""
        shadow, function = self.access_shadows[access][0], builder.block.function
        assert shadow is not None
        address = self.runtime.offset(builder, shadow.pointer, part.offset)
        if (is_absent := self.absence(builder, access, part)) is not None:
            if (function, part.type) not in self._scratch:
                self._scratch[function, part.type] = new_slot(function, part.type, zero(part.type))
            scratch = self._scratch[function, part.type]
            if scratch.type is not address.type:
                scratch = builder.cast("addrspacecast", scratch, address.type)
            address = builder.select(is_absent, scratch, address)
        return address, self._align(access, part)

    def absence(self, builder: Builder, access: Instruction, part: Slot) -> Value | None:
        """An `i1` that is true if part of an access has no shadow. None if it always has one.

        Of the pointer and the `double` in a union, a store writes the one that its bits look like.
        """
        shadow = self.access_shadows[access][0]
        assert shadow is not None
        is_store = access.opcode == "store"
        if not is_store or not self.context.types.inferred(access).either & self.layout.mask(part):
            return shadow.is_absent
        word = extract_bytes(builder, access.operand(0), part.offset, self.layout.word)
        is_pointer = looks_like_pointer(builder, word)
        is_other = builder.not_(is_pointer) if part.type.is_pointer else is_pointer
        return is_other if shadow.is_absent is None else builder.or_(shadow.is_absent, is_other)

    def _align(self, access: Instruction, part: Slot) -> int:
        """A shadow is only trusted to be aligned as its scalars are."""
        natural = self.layout.data_layout.abi_align(part.type.scalar)
        carried = carried_type(access)
        return gcd(natural, access.align or self.layout.data_layout.abi_align(carried), part.offset)

    def in_shadow(self, access: Instruction, primal: Instruction) -> Instruction:
        """Note that an access is to the shadow of a load or store."""
        return self.context.scopes.note(access, Memory.SHADOW, primal.pointer, self.context.lane)

    def _load(self, builder: Builder, load: Instruction, part: Slot) -> Value:
        shadow = self.access_shadows.get(load, [None])[0]
        for region in self.context.points_to.targets(load.pointer) if part.type.is_pointer else ():
            if region not in self.activity.shadowed and any(
                each in self.activity.shadowed for each in region.pointees()
            ):
                reason = f"it reads a pointer to active memory from {describe(region)}"
                return self._missing(builder, load, part, f"{reason}, which has no shadow")
        assert shadow is not None
        address = self.runtime.offset(builder, shadow.pointer, part.offset)
        loaded = builder.load(part.type, address, align=self._align(load, part))
        self.loaded_with[loaded] = load
        if shadow.is_absent is None:
            return self.in_shadow(loaded, load)
        return (
            loaded
            if part.type.is_pointer
            else builder.select(shadow.is_absent, zero(part.type), loaded)
        )

    def stored_parts(self, store: Instruction) -> list[Slot]:
        """The floats that a store overwrites; an integer if it is not known which they are."""
        type, mask = store.operand(0).type, self.activity.stored_floats(store)
        if not mask:
            return []
        inferred = self.context.types.inferred(store)
        if type.scalar.is_float and not inferred.either:
            return [Slot(0, type)]
        slots, known = inferred.slots, inferred.floats | inferred.pointers
        others = [
            leaf
            for leaf in self.layout.leaves(type)
            if self.layout.mask(leaf) & mask and not self.layout.mask(leaf) & known
        ]
        return [slot for slot in slots if slot.type.is_float] + others

    def stored_pointers(self, store: Instruction) -> list[Slot]:
        return [slot for slot in self.context.types.inferred(store).slots if slot.type.is_pointer]

    def write(self, builder: Builder, store: Instruction, part: Slot, value: Value) -> None:
        """Put a value in the shadow of part of a store."""
        address, align = self.address(builder, store, part)
        written = self.in_shadow(builder.store(value, address, align=align), store)
        if builder.block is store.block:
            self.shadow_stores.setdefault(store, []).append(written)

    def _is_bookkeeping(self, store: Instruction) -> bool:
        """Whether a store is of a size or colour that the shadow container must have too."""
        value, regions = store.operand(0), self.context.points_to.targets(store.pointer)
        if not value.type.is_integer or self.context.containers.isdisjoint(regions):
            return False
        return not self.stored_parts(store) and not self.stored_pointers(store)

    def _store(self, builder: Builder, store: Instruction) -> None:
        if self._is_bookkeeping(store):
            self.write(builder, store, Slot(0, store.operand(0).type), store.operand(0))
        for part in self.stored_pointers(store):
            self.write(builder, store, part, self.shadow_of(builder, store.operand(0), part))
        for part in self.stored_parts(store):
            if self.context.is_forward and not part.type.is_integer:
                self.write(builder, store, part, self.shadow_of(builder, store.operand(0), part))
            elif self.context.is_forward or self.context.types.is_reused(store, part):
                self.write(builder, store, part, zero(part.type))

    def length(self, builder: Builder, call: Instruction, *shadows: ShadowPointer) -> Value:
        """The bytes that a call works on, or 0 if one of these shadows is absent."""
        size = self.runtime.to_word(builder, self.context.types.length(call))
        for shadow in shadows:
            if shadow.is_absent is not None:
                size = builder.select(shadow.is_absent, zero(size.type), size)
        return size

    def allocated_size(self, builder: Builder, allocation: Instruction) -> Value:
        if allocation.opcode == "alloca":
            factors = [
                self.runtime.size(self.layout.data_layout.alloc_size(allocation.source_type)),
                *allocation.operands,
            ]
        else:
            factors = size_factors(allocation)
        size, *others = (self.runtime.to_word(builder, each) for each in factors)
        return builder.binary("mul", size, others[0]) if others else size

    def stack_shadow(self, builder: Builder, alloca: Instruction) -> Value:
        shadow = builder.insert(alloca.copy())
        self.runtime.clear(builder, shadow, self.allocated_size(builder, alloca))
        return shadow

    def allocate(self, builder: Builder, allocation: Instruction) -> Value:
        """The zeroed shadow of an alloca, a `malloc` or a `realloc`."""
        raise NotImplementedError

    def free(self, builder: Builder, call: Instruction) -> None:
        raise NotImplementedError

    def write_block(self, builder: Builder, call: Instruction) -> None:
        """Mirror a `memcpy`, `memmove` or `memset`."""
        raise NotImplementedError

    # Calls

    def call_half(self, builder: Builder, callee: Function, arguments: list[Value]) -> Instruction:
        return builder.call(callee, arguments)

    def _call(self, call: Instruction) -> None:
        """The first lane makes the new call, and each lane fills in its own shadows.

        The old call stays until all code is built, since the analyses know it.
        """
        context, body = self.context, self.context.program.callee(call)
        passed = [
            (given, part)
            for parameter, given in zip(body.function.arguments, call.arguments, strict=True)
            for part in context.shadow_parts(parameter)
        ]
        if call not in context.calls:
            unset = [Poison(part.type) for _, part in passed] * context.program.goal.width
            builder, half = Builder(call), context.halves[body.function].forward
            new = self.call_half(builder, half, [*call.arguments, *unset])
            value = None if call.type is VOID else returned_values(builder, new)[0]
            context.calls[call] = DerivedCall(new, value)
        new = context.calls[call].call
        first = len(call.arguments) + context.lane * len(passed)
        for index, (given, part) in enumerate(passed, first):
            new.set_operand(index, self.shadow_of(Builder(new), given, part))
        parts = [part for each in body.results for part in context.shadow_parts(each)]
        first = len(body.results) + context.lane * len(parts)
        shadows = dict(zip(parts, returned_values(Builder(call), new)[first:], strict=False))
        for part in context.shadow_parts(call):
            self.define(call, part, shadows.get(part) or zero(part.type))


def _lane_of(builder: Builder, index: Value, lane: int) -> Value:
    """One lane of an index, which must stay a constant if it selects a field."""
    if not index.type.is_vector:
        return index
    element = index.element(lane) if isinstance(index, Constant) else None
    return element or builder.extract_element(index, lane)


def _comes_from_pointer(number: Value) -> bool:
    return isinstance(number, Instruction) and number.opcode == "ptrtoint"


def _becomes_pointer(number: Value) -> bool:
    return any(user.opcode == "inttoptr" for user in number.instruction_users)
