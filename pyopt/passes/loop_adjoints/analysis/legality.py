"""Finds what has no derivative, before any code is built.

Activity analysis lets a derivative flow through every instruction. This check then refuses the
active ones for which the code generators have no rule, so that none is taken for a constant.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.ir import Function, GlobalVariable, InlineAsm, Instruction, Value
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.lost_derivatives import (
    check_passed_globals,
    check_round_trips,
)
from pyopt.passes.loop_adjoints.analysis.missing_shadows import describe
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.prepare.private_copies import why_opaque
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.rules.formulas import OPERAND_NAMES, parse_formula
from pyopt.passes.loop_adjoints.rules.library import Role, changes_links
from pyopt.passes.loop_adjoints.rules.table import added_rule
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot, byte_mask

_BITS = "it manipulates the bits of an active floating-point value"
_UNTYPED = (
    "nothing tells whether the bytes that it moves are floating-point numbers, or of which type"
)


class LegalityCheck:
    """Raises a located error for the first active instruction that cannot be differentiated."""

    def __init__(self, activity: Activity) -> None:
        self._activity, self._program, self._layout = activity, activity.program, activity.layout
        self._points_to, self._types = activity.points_to, activity.types
        self._varied_globals = [
            region.origin
            for region in self._points_to.all_regions
            if region.kind is RegionKind.GLOBAL
            and any(activity.varied[r] for r in reachable([region]))
            if isinstance(region.origin, GlobalVariable)
        ]
        self._raw = self._find_raw()

    def check(self) -> None:
        """Raise the first error, if there is any."""
        self._check_parameters()
        for instruction in self._program.instructions:
            if instruction.opcode.is_call:
                self._check_call(instruction)
            elif instruction.opcode in ("atomicrmw", "cmpxchg"):
                self._check_atomic(instruction)
        # A phi is seldom in the user's source, so it is the last to be blamed.
        for instruction in sorted(
            self._program.instructions, key=lambda each: each.opcode == "phi"
        ):
            self._check_value(instruction)
        self._check_conversions()
        check_round_trips(self._activity)
        check_passed_globals(self._activity)

    def _varied_floats(self, value: Value) -> int:
        varied = self._activity.varied[value]
        return varied & self._types.inferred(value).firm_floats if varied else 0

    def _varied_memory(self, values: Iterable[Value]) -> Region | None:
        regions = reachable(r for value in values for r in self._points_to.all_targets(value))
        return next((region for region in regions if self._activity.varied[region]), None)

    def _check_parameters(self) -> None:
        goal = self._program.goal
        for argument, parameter in zip(self._program.root.arguments, goal.parameters, strict=True):
            if (
                parameter.passing is Passing.DUP
                and not goal.is_forward
                and self._activity.active(argument)
            ):
                message = (
                    f"parameter {argument.index} of '{goal.function.name}' is a number passed by "
                    "value, so a shadow cannot receive its gradient; use 'enzyme_out'"
                )
                raise report.error(message, report.in_source(goal.function))

    # Values

    def _check_conversions(self) -> None:
        """Turning an integer into a float has no derivative, unless it was made from a float."""
        instructions = self._program.instructions
        integers = (each for each in instructions if each.type.scalar.is_integer)
        bits = self._activity.integers_from({each: self._varied_floats(each) for each in integers})
        for each in instructions:
            is_conversion = each.opcode in ("sitofp", "uitofp") and self._activity.useful[each]
            number = each.operand(0) if is_conversion else each
            if (
                is_conversion
                and bits[number]
                and not self._activity.unions.reads_integer(each, number)
            ):
                raise refusal(each, _BITS)

    def _check_value(self, instruction: Instruction) -> None:
        activity, opcode = self._activity, instruction.opcode
        if opcode == "store" and activity.has_shadow(instruction.pointer):
            self._check_conflict(instruction, instruction)
        if opcode == "store" and self._copies_part_of_pointer(instruction):
            raise refusal(instruction, "it copies part of a pointer to active memory")
        is_stray = opcode == "inttoptr" and self._points_to.unknown in self._points_to.targets(
            instruction
        )
        if is_stray and activity.varied[instruction]:
            raise refusal(instruction, "it computes an address from an integer in active memory")
        for receiver, move in self._program.flows(instruction):
            if activity.active(move.operand) and activity.active(receiver):
                self._check_move(instruction, receiver, *move)
        if not activity.active(instruction):
            return
        role = self._program.roles.get(instruction)
        if instruction in activity.rules:
            self._check_rule(instruction)
        elif (
            instruction in self._program.moves
            or opcode == "load"
            or role in (Role.PRIVATE_COPY, Role.CUSTOM)
        ):
            self._check_conflict(instruction, instruction)
            if activity.active(instruction) & ~self._types.inferred(instruction).floats:
                if any(map(self._varied_floats, instruction.operands)):
                    raise refusal(instruction, _BITS)
                raise refusal(self._computation_after(instruction), self._reason_for(instruction))
        elif opcode.is_call and role is not Role.INTEGER:
            raise refusal(instruction, f"{_why_unknown(instruction)}, and its result is active")
        else:
            raise refusal(
                instruction,
                _BITS if instruction.type.scalar.is_integer else "it has no derivative rule",
            )

    def _copies_part_of_pointer(self, store: Instruction) -> bool:
        load, word = store.operand(0), self._layout.size(self._layout.word)
        if not isinstance(load, Instruction) or load.opcode != "load" or load in self._types.plain:
            return False
        size, inferred = self._layout.size(load.type), self._types.inferred(load)
        if size >= word or inferred.floats or (inferred.integers and size > 1):
            return False
        return any(
            at.may_overlap(size, cell, word)
            and any(each in self._activity.shadowed for each in targets)
            for region, at in self._points_to.targets(load.pointer).items()
            for cell, targets in region.all_cells()
        )

    def _computation_after(self, instruction: Instruction) -> Instruction:
        """Arithmetic on bytes of unknown meaning is a better culprit than what fetched them."""
        users = (each for each in instruction.instruction_users if self._activity.active(each))
        return next((each for each in users if each.opcode.is_binary), instruction)

    def _reason_for(self, instruction: Instruction) -> str:
        if self._computation_after(instruction) is instruction:
            return _UNTYPED
        return "it manipulates bits from active memory; pass integer arrays as 'enzyme_const'"

    def _check_conflict(self, instruction: Instruction, value: Value) -> None:
        conflict = self._types.inferred(value).conflict
        if conflict is not None:
            raise refusal(
                instruction, "the same bytes are used as '{}' and as '{}'".format(*conflict)
            )

    def _check_move(
        self,
        instruction: Instruction,
        receiver: Value,
        operand: Value,
        source: int,
        target: int,
        size: int,
    ) -> None:
        moved = self._activity.active(receiver) & byte_mask(target, size)
        moved &= self._activity.varied[operand] >> source << target
        given = set(self._types.inferred(operand).slots)
        for slot in self._types.inferred(receiver).slots:
            mask = self._layout.mask(slot)
            if slot.type.is_pointer and mask & self._types.inferred(receiver).either:
                continue
            if mask & moved and (
                mask & ~byte_mask(target, size)
                or Slot(slot.offset - target + source, slot.type) not in given
            ):
                raise refusal(instruction, _BITS)

    def _check_rule(self, instruction: Instruction) -> None:
        if not instruction.opcode.is_call:
            return
        known = {"g", "r", *OPERAND_NAMES[: len(instruction.arguments)]}
        formulas = self._activity.rules[instruction].formulas
        used = {name for each in filter(None, formulas) for name in parse_formula(each).names}
        if len(formulas) > len(instruction.arguments) or (used - known) & set(OPERAND_NAMES):
            raise refusal(instruction, "its derivative rule is for a function with more parameters")

    # Calls

    def _check_call(self, call: Instruction) -> None:
        role = self._program.roles[call]
        if role is Role.COPY:
            self._check_copy(call)
        elif (
            role is Role.FILL
            and self._activity.varied[call.operand(1)]
            and self._activity.has_shadow(call.operand(0))
        ):
            raise refusal(call, _BITS)
        elif role is Role.REALLOCATE and self._activity.has_shadow(call):
            for region in self._points_to.targets(call):
                if region.kind is not RegionKind.HEAP or (
                    region in self._activity.outliving and not self._program.goal.is_forward
                ):
                    raise refusal(call, "it resizes active memory that belongs to the caller")
        elif role is Role.RULE and added_rule(call.callee.name):
            if self._varied_memory(call.arguments) or (
                not call.type.scalar.is_float and any(map(self._varied_floats, call.arguments))
            ):
                raise refusal(
                    call,
                    "a derivative rule covers only numbers that are passed and returned by value",
                )
        elif role is Role.LINK and changes_links(call):
            nodes = self._points_to.linked_nodes(call)
            if len({each in self._activity.shadowed for each in nodes}) > 1:
                raise refusal(call, "it links active nodes with nodes that have no shadow")
        elif role is Role.UNKNOWN:
            self._check_unknown_call(call)

    def _check_unknown_call(self, call: Instruction) -> None:
        writes, why = may_write_memory(call), _why_unknown(call)
        if writes and any(map(self._varied_floats, call.arguments)):
            raise refusal(call, f"{why}, and it is given an active value")
        if writes and (region := self._varied_memory(call.arguments)):
            raise refusal(call, f"{why}, and it can reach {describe(region)}, which is active")
        callee = call.called_function
        if (
            not may_read_memory(call)
            or call.intrinsic
            or not (writes or self._activity.useful[call])
        ):
            return
        given = (r for each in call.arguments for r in self._points_to.all_targets(each))
        calls_back = (
            callee is None
            or not callee.is_declaration
            or any(r.kind is RegionKind.FUNCTION for r in given)
        )
        for variable in self._varied_globals:
            if calls_back or not variable.has_local_linkage:
                raise refusal(call, f"{why}, and it can reach '@{variable.name}', which is active")

    def _check_atomic(self, atomic: Instruction) -> None:
        is_counter = (
            atomic.opcode == "atomicrmw" and atomic.type.is_integer and atomic.predicate != "xchg"
        )
        operands = atomic.operands
        if any(map(self._varied_floats, operands)) or (
            not is_counter and self._varied_memory(operands)
        ):
            raise refusal(atomic, "atomic updates of active memory are not supported")

    def _find_raw(self) -> set[Region]:
        """The regions that may hold the caller's active bytes as they came."""
        copies: dict[Region, list[Region]] = defaultdict(list)
        for call in self._program.calls(Role.COPY):
            for source in self._points_to.targets(call.operand(1)):
                copies[source] += self._points_to.targets(call.operand(0))
        pending = [region for region in self._points_to.all_regions if region.is_dup]
        raw = set(pending)
        for region in pending:
            fresh = [each for each in dict.fromkeys(copies[region]) if each not in raw]
            raw.update(fresh)
            pending += fresh
        return raw

    def _check_copy(self, copy: Instruction) -> None:
        activity = self._activity
        written, read = (self._points_to.targets(each) for each in copy.operands[:2])
        if not activity.has_shadow(copy.operand(0)):
            return
        for region in read:
            if region not in activity.shadowed and any(
                each in activity.shadowed for each in region.pointees()
            ):
                raise refusal(
                    copy,
                    f"it copies pointers to active memory out of {describe(region)}, "
                    "which has no shadow",
                )
        passes_through = any(each.is_dup for each in written) and any(
            each in self._raw for each in read
        )
        if (
            passes_through
            and not self._program.goal.is_forward
            and activity.memory_layouts.of(copy).has_gaps
        ):
            raise refusal(copy, _UNTYPED)


def _why_unknown(call: Instruction) -> str:
    callee = call.callee
    if isinstance(callee, InlineAsm):
        return "inline assembly has no derivative"
    if not isinstance(callee, Function):
        return "the function that it calls is not known"
    if callee.is_declaration:
        return f"'{callee.name}' has no body and no derivative rule"
    return (
        f"'{callee.name}' {why_opaque(callee) or 'is called with another signature than its own'}"
    )
