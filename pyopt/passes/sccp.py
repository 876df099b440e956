"""sccp: sparse conditional constant propagation.

    loop:                                                   loop:
      %x = phi i32 [ 1, %entry ], [ %y, %loop ]     ==>       br i1 %c, label %loop, label %exit
      %y = mul i32 %x, %x                                   exit:
      br i1 %c, label %loop, label %exit                      ret i32 1
    exit:
      ret i32 %y

This is Wegman and Zadeck's algorithm. It assumes that phis are constant and that blocks are
unreachable, until it is shown otherwise. A value only moves down the lattice, from poison to one
constant to varying, so each is looked at a few times at most. `undef` counts as varying.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    Block,
    Constant,
    ConstantInt,
    Function,
    Instruction,
    Poison,
    Value,
    erase_blocks,
)
from pyopt.ir.block import erase_instructions
from pyopt.ir.fold import FOLDED_INTRINSICS, fold, has_undef
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.transforms.cfg import decided_target, jump_to

_NOT_EVALUATED = frozenset(
    (
        *("phi", "alloca", "store", "fence", "cmpxchg", "atomicrmw", "va_arg"),
        *("landingpad", "catchpad", "cleanuppad"),
    )
)
_PARTLY_FOLDED = frozenset(("select", "and", "mul", "or"))
_FOLDED_INTRINSICS = frozenset(FOLDED_INTRINSICS)
_CHOICES = frozenset(("br", "switch", "indirectbr"))


@function_pass("sccp")
def sccp(function: Function) -> None:
    """Propagate constants through phis and branches, and erase the blocks that cannot run."""
    if function.is_declaration:
        return
    solver = _Solver(function.entry)
    for instruction, constant in solver.constants.items():
        instruction.replace_all_uses_with(constant)
    erase_instructions([each for each in solver.constants if isinstance(each, Instruction)])
    for terminator in solver.may_be_decided:
        if (target := decided_target(terminator)) is not None:
            jump_to(terminator, target)
    report.count("instructions folded", len(solver.constants))
    if len(solver.reached) < len(function.blocks):
        dead = [block for block in function.blocks if block not in solver.reached]
        erase_blocks(dead)
        report.count("blocks erased", len(dead))


class _Solver:
    """Finds the reachable blocks and the constant instructions. It edits nothing."""

    def __init__(self, entry: Block) -> None:
        # An instruction of a reached block that is not here is varying.
        self.constants: dict[Value, Constant] = {}
        self.reached: dict[Block, None] = {}
        # The terminators that have at some time had a constant condition.
        self.may_be_decided: dict[Instruction, None] = {}
        # The edges into blocks with phis that can be taken.
        self._edges: set[tuple[Block, Block]] = set()
        # For each block found reachable, what each of its predecessors hands to each of its phis.
        self._handed: dict[Block, dict[Block, list[tuple[Instruction, Value]]]] = {}
        # The phis that receive a constant along an edge that can be taken.
        self._receivers: dict[Value, list[Instruction]] = {}
        self._changed: list[Instruction] = []
        self._blocks = [entry]
        while self._changed or self._blocks:
            if self._changed:
                self._pass_on(self._changed.pop())
            else:
                self._visit(self._blocks.pop())

    def _visit(self, block: Block) -> None:
        """Evaluate a block that has just become reachable."""
        self.reached[block] = None
        constants = self.constants
        *body, terminator = block.instructions[:]
        for instruction in body:
            opcode = instruction.opcode
            if opcode in _NOT_EVALUATED:
                continue
            if opcode.is_call and instruction.intrinsic not in _FOLDED_INTRINSICS:
                continue
            # Most instructions are ruled out by their first operand alone.
            first = instruction.operand(0)
            may_fold = first in constants or isinstance(first, Constant) or opcode in _PARTLY_FOLDED
            if may_fold and (constant := self._evaluate(instruction)) is not None:
                constants[instruction] = constant
        self._branch(terminator)

    def _evaluate(self, instruction: Instruction) -> Constant | None:
        operands = [self.constants.get(operand, operand) for operand in instruction.operands]
        return fold(instruction, operands) or _partly_folded(instruction.opcode, operands)

    def _branch(self, terminator: Instruction) -> None:
        source, successors = terminator.block, terminator.successors
        if terminator.opcode in _CHOICES:
            condition = terminator.operand(0)
            condition = self.constants.get(condition, condition)
            if isinstance(condition, Constant):
                self.may_be_decided[terminator] = None
                if (target := decided_target(terminator, condition)) is not None:
                    successors = [target]
        for successor in successors:
            first = successor.instructions.first
            if first is not None and first.opcode == "phi":
                self._take_edge(source, successor)
            elif successor not in self._handed:
                self._handed[successor] = {}
                self._blocks.append(successor)

    def _take_edge(self, source: Block, target: Block) -> None:
        """Note that an edge can be taken, and give its values to the phis of its target."""
        if (source, target) in self._edges:
            return
        self._edges.add((source, target))
        handed = self._handed.get(target)
        if handed is None:
            handed = self._handed[target] = {}
            self._blocks.append(target)
            for phi in target.phis:
                self.constants[phi] = Poison(phi.type)
                for value, block in phi.incoming:
                    handed.setdefault(block, []).append((phi, value))
        for phi, value in handed.get(source, ()):
            if value in self.constants:
                self._receivers.setdefault(value, []).append(phi)
            self._merge(phi, self.constants.get(value, value))

    def _merge(self, instruction: Instruction, new: Value | None) -> None:
        """Lower an instruction in the lattice, now that it may also be `new`."""
        old = self.constants.get(instruction)
        if old is None or new is old or isinstance(new, Poison):
            return
        if isinstance(old, Poison) and isinstance(new, Constant) and not has_undef(new):
            self.constants[instruction] = new
        else:
            del self.constants[instruction]
        self._changed.append(instruction)

    def _pass_on(self, changed: Instruction) -> None:
        """Look again at whatever depends on an instruction that has been lowered."""
        for phi in self._receivers.get(changed, ()):
            self._merge(phi, self.constants.get(changed, changed))
        for user in changed.instruction_users:
            if user in self.constants:
                if user.opcode != "phi":
                    self._merge(user, self._evaluate(user))
            elif user.opcode in _CHOICES and user.parent in self.reached:
                self._branch(user)


def _partly_folded(opcode: str, operands: Sequence[Value]) -> Constant | None:
    """A result that one constant operand decides, whatever the others are."""
    if opcode == "select":
        condition, if_true, if_false = operands
        if isinstance(condition, ConstantInt):
            if_true = if_false = if_true if condition.value else if_false
        if if_true is if_false and isinstance(if_true, Constant) and not has_undef(if_true):
            return if_true
    elif opcode in ("and", "mul", "or"):
        absorbing = -1 if opcode == "or" else 0  # x | -1 is -1; x & 0 and x * 0 are 0.
        for operand in operands:
            if isinstance(operand, ConstantInt) and operand.signed == absorbing:
                return operand
    return None
