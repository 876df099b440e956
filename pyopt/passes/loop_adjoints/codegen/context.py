"""What all the functions of one derivative share while their code is built."""

from __future__ import annotations

from copy import copy
from typing import NamedTuple

from pyopt.diagnostics import IRError, PyoptError
from pyopt.ir import (
    Builder,
    Constant,
    Function,
    GlobalAlias,
    GlobalValue,
    GlobalVariable,
    Instruction,
    Value,
    zero,
)
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.escapes import confined_regions
from pyopt.passes.loop_adjoints.analysis.masks import maskable
from pyopt.passes.loop_adjoints.analysis.offsets import Offset
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind
from pyopt.passes.loop_adjoints.analysis.replaced_buffers import ReplacedBuffers
from pyopt.passes.loop_adjoints.analysis.singularities import is_not_finite
from pyopt.passes.loop_adjoints.codegen.alias_scopes import AliasScopes
from pyopt.passes.loop_adjoints.codegen.mem_intrinsics import MemIntrinsicBuilder
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.openmp.threads import Threads
from pyopt.passes.loop_adjoints.rules.formulas import OPERAND_NAMES, Calculator, parse_formula
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot
from pyopt.passes.loop_adjoints.type_analysis.type_facts import declared_facts

_MOST_GLOBAL_POINTERS = 1024
# The shadows in `Context.resized` have a header with their size. This keeps `malloc`'s alignment.
SIZE_HEADER = 16


class Halves(NamedTuple):
    """What a private copy becomes. In reverse mode, all but a fused root have two functions."""

    forward: Function
    reverse: Function | None = None


class DerivedCall(NamedTuple):
    """The call of a derivative, and what stands for the value of the call that it replaces."""

    call: Instruction
    value: Value | None


class Context:
    """The analyses of one derivative, and the functions, calls and globals made for it."""

    def __init__(
        self,
        activity: Activity,
        runtime: Runtime,
        doubtful: dict[Instruction, str],
        threads: Threads,
    ) -> None:
        self.activity, self.runtime, self.doubtful = activity, runtime, doubtful
        self.program, self.layout = activity.program, activity.layout
        self.points_to, self.types = activity.points_to, activity.types
        self.memory_layouts = activity.memory_layouts
        self.is_forward = self.program.goal.is_forward
        # Forward mode discards a tangent together with its value.
        self._maskable = {} if self.is_forward else maskable(activity)
        self.mem_intrinsics = MemIntrinsicBuilder(runtime, self.layout)
        self.atomic_mem_intrinsics = MemIntrinsicBuilder(runtime, self.layout, is_atomic=True)
        self.threads = threads
        self.halves: dict[Function, Halves] = {}
        self.confined = confined_regions(self.program, self.points_to)
        self.scopes = AliasScopes(self.points_to, self.confined)
        # Stand-ins for shadows that cannot be had, each with the error to raise if it is needed.
        self.missing: dict[Instruction, PyoptError] = {}
        # The allocations whose shadows record their size, for `realloc`.
        self.resized = {
            r for call in self.program.calls(Role.REALLOCATE) for r in self.points_to.targets(call)
        }
        # The calls of `free` that may move behind the reverse sweep.
        self.postponed_frees: dict[Instruction, None] = {}
        # For each call of a private copy, the call of its derivative, which all lanes share.
        self.calls: dict[Instruction, DerivedCall] = {}
        # The same for the calls of functions with a registered derivative.
        self.custom_calls: dict[Instruction, DerivedCall] = {}
        self.buffers = ReplacedBuffers(activity)
        self.resized |= self.buffers.sized
        # The memory whose integers are repeated in the shadow, so that it stays a valid container.
        self.containers = set(self.buffers.holders if self.is_forward else ())
        for call in self.program.calls(Role.LINK):
            self.containers.update(self.points_to.linked_nodes(call))
        self._start_lane(0)

    def lanes(self) -> list[Context]:
        """A context for each lane of vector mode. They differ only in the shadows of globals."""
        lanes = [self]
        for lane in range(1, self.program.goal.width):
            lanes.append(copy(self))
            lanes[-1]._start_lane(lane)
        return lanes

    def _start_lane(self, lane: int) -> None:
        self.lane = lane
        self._globals: dict[Value, Constant] = {}
        for region in self.activity.shadowed:
            if region.kind is RegionKind.GLOBAL and isinstance(region.origin, GlobalVariable):
                self._globals[region.origin] = self._shadow_variable(region.origin)

    def shadow_parts(self, value: Value) -> list[Slot]:
        """The parts of a value that have a shadow in the forward sweep."""
        floats = self.activity.float_parts(value) if self.is_forward else []
        return self.activity.pointer_parts(value) + floats

    def contribution(
        self, builder: Builder, instruction: Instruction, index: int, g: Value
    ) -> Value | None:
        """`g` times the derivative of an instruction by one operand, in the result's type."""
        rule = self.activity.rules[instruction]
        formula = rule.formulas[index] if index < len(rule.formulas) else None
        if formula is None:
            return None
        operands = instruction.arguments if instruction.opcode.is_call else instruction.operands
        values = dict(zip(OPERAND_NAMES, operands, strict=False), r=instruction)
        calculator = Calculator(builder, instruction.type)
        factors = [values[name] for name in parse_formula(formula).names if name in values]
        try:
            result = calculator.build(formula, {**values, "g": calculator.real(g)})
        except IRError as error:
            raise refusal(instruction, f"its rule '{formula}' does not fit: {error}") from None
        singular = self.activity.singular
        is_masked = bool(self._maskable.get(instruction))
        if rule.is_singular or any(
            is_not_finite(each) if isinstance(each, Constant) else is_masked or singular[each]
            for each in factors
        ):
            result = calculator.build("zero_if_absorbed(g, r)", {"g": g, "r": result})
        if self.is_forward and rule.can_saturate and singular[operands[index]]:
            saturation = {"a": operands[index], "r": instruction, "p": result}
            result = calculator.build("zero_if_saturated(a, r, p)", saturation)
        return result

    # Globals

    def _shadow_variable(self, variable: GlobalVariable) -> Constant:
        given = variable.metadata.get("enzyme_shadow")
        if given is not None:
            if self.lane:
                message = f"'!enzyme_shadow' gives '@{variable.name}' a shadow for only one lane"
                raise report.error(message, variable)
            if (
                len(given.elements) != 1
                or not isinstance(given.elements[0], Constant)
                or given.elements[0].type is not variable.type
            ):
                raise report.error(
                    f"'!enzyme_shadow' on '@{variable.name}' must name one global", variable
                )
            return given.elements[0]
        type, space = variable.value_type, variable.type.address_space
        shadow = variable.module.add_variable(
            f"{variable.name}.shadow", type, zero(type), linkage="internal", address_space=space
        )
        shadow.thread_local, shadow.align = variable.thread_local, variable.align
        return shadow

    def constant_shadow(self, constant: Constant) -> Constant:
        """The constant with each global that has a shadow replaced by that."""
        if isinstance(constant, GlobalAlias):
            return self.constant_shadow(constant.aliasee)
        if constant.is_literal or isinstance(constant, GlobalValue):
            return self._globals.get(constant, constant)
        return constant.with_operands(
            self.constant_shadow(each) if isinstance(each, Constant) else each
            for each in constant.operands
        )

    def reset_globals(self, builder: Builder) -> None:
        """What a global holds when the derivative is called is a constant."""
        for variable, shadow in self._globals.items():
            assert isinstance(variable, GlobalVariable)
            region = self.points_to.regions[variable]
            if not region.is_dup:
                self.runtime.clear(
                    builder, shadow, self.runtime.size(self.layout.size(variable.value_type))
                )
                for offset in self._pointer_offsets(variable, region):
                    pointer = builder.load(
                        builder.block.function.type,
                        self.runtime.offset(builder, variable, offset),
                        align=1,
                    )
                    target = self._look_up(builder, pointer, region, offset)
                    builder.store(target, self.runtime.offset(builder, shadow, offset), align=1)

    def _pointer_offsets(self, variable: GlobalVariable, region: Region) -> list[int]:
        facts = [
            *declared_facts(variable.value_type, self.layout),
            *self.types.facts_about(region),
        ]
        room = self.layout.size(variable.value_type) - self.layout.size(self.layout.word)
        found: dict[int, None] = {}
        for fact in facts if region.all_cells() else ():
            if fact.type.is_pointer and fact.last is not None:
                if len(fact.places()) > _MOST_GLOBAL_POINTERS:
                    message = f"it holds over {_MOST_GLOBAL_POINTERS} pointers"
                    raise report.error(f"cannot shadow '@{variable.name}': {message}", variable)
                found.update(dict.fromkeys(at for at in fact.places() if 0 <= at <= room))
        return list(found)

    def _look_up(self, builder: Builder, pointer: Value, holder: Region, offset: int) -> Value:
        """The shadow of a pointer that may point into a global with a shadow."""
        cells = self.points_to.read(holder, Offset(offset))
        known = dict.fromkeys(
            r.origin for each in cells for r in each if r.kind is RegionKind.GLOBAL
        )
        shadow, word = pointer, self.layout.word
        # A pointer just past one global may also point to the next, which then wins.
        for predicate in ("ule", "ult"):
            for variable in filter(self._globals.__contains__, known):
                assert isinstance(variable, GlobalVariable)
                address, start = (
                    builder.cast("ptrtoint", each, word) for each in (pointer, variable)
                )
                distance = builder.binary("sub", address, start)
                is_inside = builder.icmp(
                    predicate, distance, self.runtime.size(self.layout.size(variable.value_type))
                )
                shadow = builder.select(
                    is_inside,
                    self.runtime.offset(builder, self._globals[variable], distance),
                    shadow,
                )
        return shadow
