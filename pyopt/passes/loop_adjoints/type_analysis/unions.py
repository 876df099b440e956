"""Tells the integer member of a tagged union from the bits of a float.

In `std::variant<long, double>` or a Rust enum, the same bytes are now a float and later an integer.
Arithmetic on the integer then looks like a trick with the float's bits, which has no
derivative rule. It is taken for what it is if a test of the union's tag guards it:

    %payload = load i64, ptr %union           the tag comes from the same memory as the payload,
    %tag = load i8, ptr %union.tag            or from the same phis, selects or call
    %is_long = icmp eq i8 %tag, 0
    br i1 %is_long, label %long, label %double
  long:
    %number = sitofp i64 %payload to double   this has no derivative, and needs none
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Argument, Block, Constant, ConstantInt, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.program import Program

# How many values or blocks one search looks at.
_MOST_STEPS = 32
_TESTS = (
    "icmp",
    "trunc",
    "zext",
    "sext",
    "and",
    "or",
    "xor",
    "add",
    "lshr",
    "extractvalue",
    "freeze",
)
# Tricks with a float's bits need constants that reach its exponent.
_LARGEST_CONSTANT, _LONGEST_SHIFT = 1 << 22, 22


class TaggedUnions:
    """Answers for the integer operations of one program."""

    def __init__(self, program: Program, points_to: PointsTo) -> None:
        self._program, self._points_to = program, points_to

    def reads_integer(self, user: Instruction, payload: Value) -> bool:
        """Whether an operation is sure to get the integer member of a union as this operand."""
        if not payload.type.is_integer or _looks_like_bit_trick(user):
            return False
        loads: set[Value] = set()
        homes = set(self._payload_homes(payload, loads))
        return bool(homes) and any(
            not homes.isdisjoint(self._tag_homes(condition, loads)) for condition in _guards(user)
        )

    def _home(self, value: Value) -> Iterator[object]:
        """What a payload shares with its tag, if they travel together."""
        if isinstance(value, Argument):
            yield value.parent
        elif isinstance(value, Instruction) and value.opcode == "load":
            yield from self._points_to.targets(value.pointer)
        elif isinstance(value, Instruction) and value.opcode == "phi":
            yield value.block
        elif isinstance(value, Instruction) and value.opcode == "select":
            yield value.operand(0)
        elif isinstance(value, Instruction) and (
            value.opcode.is_call or value.opcode in ("fcmp", "icmp")
        ):
            yield value

    def _payload_homes(self, payload: Value, loads: set[Value]) -> Iterator[object]:
        pending = [payload]
        for value in pending:
            yield from self._home(value)
            if isinstance(value, Instruction) and value.opcode == "load" and value.type.is_integer:
                loads.add(value)
            moves = self._program.moves.get(value, ()) if isinstance(value, Instruction) else ()
            for move in moves if len(pending) < _MOST_STEPS else ():
                if not move.operand.type.scalar.is_float and move.operand not in pending:
                    pending.append(move.operand)

    def _tag_homes(self, condition: Value, payloads: set[Value]) -> Iterator[object]:
        pending = [condition]
        for value in pending:
            if value not in payloads and not value.type.is_pointer:
                yield from self._home(value)
            if not isinstance(value, Instruction) or len(pending) >= _MOST_STEPS:
                continue
            # A tag is compared with constants, unlike the counter of a loop.
            is_test = value.opcode in _TESTS and (
                value.opcode != "icmp" or isinstance(value.operand(1), Constant)
            )
            if is_test or value.opcode in ("phi", "select"):
                pending += [each for each in value.operands if each not in pending]
            # `get_if` turns the tag into a pointer that is null or not.
            if value.opcode == "phi" and value.type.is_pointer:
                above = (islice(_conditions_above(source), 1) for _, source in value.incoming)
                pending += [each for found in above for each in found if each not in pending]


def _looks_like_bit_trick(operation: Instruction) -> bool:
    """Whether it has a large constant, or its result is soon taken for a float again."""
    pending = [operation]
    for each in pending:
        if not each.type.is_integer:
            if each.opcode == "bitcast":
                return True
            continue
        limit = _LONGEST_SHIFT if each.opcode in ("shl", "lshr", "ashr") else _LARGEST_CONSTANT
        constants = (e for e in each.operands if isinstance(e, ConstantInt))
        if each is operation and any(abs(constant.signed) > limit for constant in constants):
            return True
        if len(pending) < _MOST_STEPS:
            pending += [e for e in each.instruction_users if e.opcode.is_binary or e.opcode.is_cast]
    return False


def _guards(operation: Instruction) -> Iterator[Value]:
    """The conditions that decide whether an operation runs, or whether its result is used."""
    yield from _conditions_above(operation.block)
    pending = [operation]
    for value in pending:
        for user in value.instruction_users if len(pending) < _MOST_STEPS else ():
            if user.opcode == "select":
                yield user.operand(0)
            elif user.opcode == "phi":
                for incoming, source in user.incoming:
                    if incoming is value and len(source.successors) > 1:
                        yield source.terminator.operand(0)
            elif user.parent is not operation.parent:
                yield from _conditions_above(user.block)
            elif user.opcode.is_binary or user.opcode.is_cast:
                pending.append(user)


def _conditions_above(block: Block) -> Iterator[Value]:
    tree = dominator_tree(block.function)
    for _ in range(_MOST_STEPS):
        above = tree.parent.get(block)
        if above is None:
            return
        is_fork = above.terminator.opcode in ("br", "switch") and len(above.successors) > 1
        if is_fork and set(block.predecessors) == {above}:
            yield above.terminator.operand(0)
        block = above
