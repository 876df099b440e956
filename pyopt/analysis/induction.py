"""Induction variables, and the trip counts that follow from them.

    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]         ; starts at 0, and steps by 2
      %next = add nsw i32 %i, 2
      %more = icmp slt i32 %next, 10
      br i1 %more, label %loop, label %exit                ; the header runs 5 times

These are the affine recurrences of LLVM's scalar evolution that are phis of a loop's header.
"""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.natural_loops import Loop
from pyopt.analysis.tracking import current_loop, tracker
from pyopt.ir import I8, Block, ConstantInt, Instruction, IntType, PointerType, Value
from pyopt.ir.data_layout import data_layout, wrap_signed
from pyopt.ir.fold.integers import ORDERS
from pyopt.ir.opcodes import inverse_predicate, swapped_predicate
from pyopt.ir.pointer_steps import is_step, step_offset

_LONGEST_CHAIN = 16


class InductionVariable(NamedTuple):
    """A phi that is `start + step * n` after `n` back edges, wrapping as `add` does.

    `step` is an integer that is the same on every trip. For a pointer it counts bytes.
    """

    phi: Instruction
    start: Value
    step: Value
    # What the phi takes along the back edge.
    increment: Instruction


class TripCount(NamedTuple):
    """A loop that goes on while `variable + ahead` is `predicate` to `bound`.

    The variable's step is constant, and the test fails before the tested value wraps around.
    """

    loop: Loop
    variable: InductionVariable
    ahead: int
    predicate: str
    bound: Value
    # How often the header runs, if that is a constant. It is one more than the back edges taken.
    constant: int | None


class _Distance(NamedTuple):
    """A constant that is added in one or more steps, and how it is promised not to wrap."""

    amount: int
    # It has "s" if the sum does not wrap as a signed number, and "u" if not as an unsigned one.
    no_wrap: frozenset[str]


def induction_variables(loop: Loop) -> list[InductionVariable]:
    """The integer and pointer phis of a loop's header that change by a fixed amount each trip."""
    return find_induction_variables(current_loop(loop))


def trip_count(loop: Loop, exiting: Block | None = None) -> TripCount | None:
    """When a loop's only exiting block leaves it, or None if that is not known.

    Given one of several exiting blocks, it tells when that one would, which is an upper limit.
    A call that throws or never returns may still end the loop early.
    """
    loop = current_loop(loop)
    if exiting is None:
        exiting, *others = loop.exiting or [loop.header]
        if others:
            return None
    return find_trip_count(loop, exiting, tracker(loop.function).dominator_tree)


def find_induction_variables(loop: Loop) -> list[InductionVariable]:
    """As `induction_variables`, for a loop that is taken as it is given."""
    found = (_as_induction(phi, loop) for phi in loop.header.phis)
    return [variable for variable in found if variable is not None]


def find_trip_count(
    loop: Loop, exiting: Block, tree: DominatorTree, *, is_finite: bool = False
) -> TripCount | None:
    """As `trip_count`. With `is_finite`, the loop may be assumed to leave by `exiting`."""
    test = _exit_test(loop, exiting, tree)
    if test is None:
        return None
    tested, predicate, bound = test
    for variable in find_induction_variables(loop):
        ahead, step = _distance(variable.phi, tested), _distance(variable.phi, variable.increment)
        if ahead is None or step is None or not step.amount:
            continue
        count = TripCount(loop, variable, ahead.amount, predicate, bound, None)
        if isinstance(variable.start, ConstantInt) and isinstance(bound, ConstantInt):
            back_edges = _solve(variable.start.value + ahead.amount, step.amount, predicate, bound)
            return None if back_edges is None else count._replace(constant=back_edges + 1)
        # After one way round, a step that is a power of two only repeats the same values.
        must_meet = is_finite and predicate == "ne" and abs(step.amount).bit_count() == 1
        if must_meet or _ends_in_time(predicate, step.amount, ahead.no_wrap & step.no_wrap):
            return count
    return None


def _as_induction(phi: Instruction, loop: Loop) -> InductionVariable | None:
    starts = {value for value, source in phi.incoming if source not in loop}
    increments = {value for value, source in phi.incoming if source in loop}
    if len(starts) != 1 or len(increments) != 1 or not (phi.type.is_integer or phi.type.is_pointer):
        return None
    (start,), (increment,) = starts, increments
    if not isinstance(increment, Instruction) or increment is phi:
        return None
    if (distance := _distance(phi, increment)) is not None:
        return InductionVariable(
            phi, start, ConstantInt(_step_type(phi), distance.amount), increment
        )
    is_byte_step = increment.opcode == "getelementptr" and increment.source_type is I8
    if (increment.opcode == "add" or is_byte_step) and phi in increment.operands:
        first, second = increment.operands
        step = second if first is phi else first
        if loop.is_invariant(step) and step.type is _step_type(phi):
            return InductionVariable(phi, start, step, increment)
    return None


def _step_type(phi: Instruction) -> IntType:
    if isinstance(phi.type, PointerType):
        return IntType(data_layout(phi.function.module).index_width(phi.type.address_space))
    assert isinstance(phi.type, IntType)
    return phi.type


def _distance(phi: Instruction, value: Value) -> _Distance | None:
    """The constant that has been added to a phi to give `value`."""
    total, no_wrap = 0, frozenset("su")
    for _ in range(_LONGEST_CHAIN):
        if value is phi:
            wrapped = wrap_signed(total, _step_type(phi).width)
            return _Distance(wrapped, no_wrap if wrapped == total else frozenset())
        found = _constant_step(value) if isinstance(value, Instruction) else None
        if found is None:
            break
        value, step = found
        total, no_wrap = total + step.amount, no_wrap & step.no_wrap
    return None


def _constant_step(instruction: Instruction) -> tuple[Value, _Distance] | None:
    """The operand to which an instruction adds a constant, and that constant."""
    opcode, flags = instruction.opcode, instruction.flags
    if opcode == "getelementptr" and is_step(instruction):
        offset = step_offset(instruction, data_layout(instruction.function.module))
        no_wrap = frozenset("u" if flags & {"inbounds", "nusw"} else "")
        return None if offset is None else (instruction.pointer, _Distance(offset, no_wrap))
    if opcode == "or" and "disjoint" in flags:
        flags = frozenset(("nuw", "nsw"))
    elif opcode not in ("add", "sub"):
        return None
    operand, constant = instruction.operands
    if opcode != "sub" and isinstance(operand, ConstantInt):
        operand, constant = constant, operand
    if not isinstance(constant, ConstantInt):
        return None
    promised = {"s"} if "nsw" in flags else set()
    # With `nuw` a negative constant counts as a large positive one, which is another amount.
    if "nuw" in flags and constant.signed >= 0:
        promised.add("u")
    amount = -constant.signed if opcode == "sub" else constant.signed
    return operand, _Distance(amount, frozenset(promised))


def _exit_test(loop: Loop, exiting: Block, tree: DominatorTree) -> tuple[Value, str, Value] | None:
    """The comparison with an invariant bound that must hold, once a trip, for the loop to go on."""
    branch = exiting.terminator
    if branch.opcode != "br" or exiting not in loop.own_blocks:
        return None
    if not all(tree.dominates(exiting, latch) for latch in loop.latches):
        return None
    test, stays = branch.operand(0), [target in loop for target in branch.successors]
    if not isinstance(test, Instruction) or test.opcode != "icmp" or all(stays):
        return None
    predicate = test.predicate if stays[0] else inverse_predicate(test.predicate)
    left, right = test.operands
    if loop.is_invariant(right):
        return left, predicate, right
    return (right, swapped_predicate(predicate), left) if loop.is_invariant(left) else None


def _ends_in_time(predicate: str, step: int, no_wrap: frozenset[str]) -> bool:
    """Whether the test must fail before the tested value wraps, for any start and bound."""
    if predicate == "ne":
        return abs(step) == 1 or bool(no_wrap)
    strict, inclusive = ("lt", "le") if step > 0 else ("gt", "ge")
    if predicate[1:] == strict and abs(step) == 1:
        return True
    return predicate[1:] in (strict, inclusive) and predicate[0] in no_wrap


def _solve(first: int, step: int, predicate: str, bound: ConstantInt) -> int | None:
    """The least `n` for which `first + step * n` is not `predicate` to `bound`."""
    width = bound.type.width
    span = 1 << width
    if predicate == "ne":
        common, gap = gcd(step, span), (bound.value - first) % span
        period = span // common
        return None if gap % common else gap // common * pow(step // common, -1, period) % period
    floor = -span // 2 if predicate[0] == "s" else 0
    first, limit = ((each - floor) % span + floor for each in (first, bound.value))
    if not ORDERS[predicate[-2:]](first, limit):
        return 0
    if predicate == "eq":
        return 1
    if predicate[1] != ("l" if step > 0 else "g"):
        return None
    last_passing = abs(limit - first) if predicate[2] == "e" else abs(limit - first) - 1
    count = last_passing // abs(step) + 1
    return count if floor <= first + count * step < floor + span else None
