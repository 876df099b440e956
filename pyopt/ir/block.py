"""Basic blocks."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError
from pyopt.ir.constants import ConstantExpr, ConstantInt, Poison
from pyopt.ir.debug_records import DebugRecord, DebugRecordList, join_records
from pyopt.ir.details import NO_DETAILS
from pyopt.ir.globals import replace_constants
from pyopt.ir.instructions import ERASED, Instruction
from pyopt.ir.locals import NO_OPERANDS, Local, derived_statement
from pyopt.ir.sequences import Children
from pyopt.ir.types import I32, LABEL, VOID
from pyopt.ir.values import User, Value

if TYPE_CHECKING:
    from pyopt.ir.function import Function


class Block(Local):
    """Instructions that end in a terminator. Make one with `Function.add_block`.

    Its users are the terminators that go to it, the phis that name it, and any `blockaddress`.
    """

    __slots__ = ("_is_renamed", "_trailing", "instructions", "next", "parent", "previous")
    instructions: Children[Instruction]
    parent: Function | None
    previous: Block | None
    next: Block | None
    # Debug records left at the end while the block has no terminator.
    _trailing: DebugRecordList | None

    def __init__(self, name: str = "") -> None:
        self._type = LABEL
        self._users = []
        self._operands = NO_OPERANDS
        self._name = name or None
        self.instructions = Children(self)
        self.parent = self.previous = self.next = self._statement = self._trailing = None
        self._is_renamed = False

    @property
    def terminator(self) -> Instruction:
        last = self.instructions.last
        if last is None or not last.opcode.is_terminator:
            raise IRError(f"{self!r} has no terminator")
        return last

    @property
    def is_terminated(self) -> bool:
        last = self.instructions.last
        return last is not None and last.opcode.is_terminator

    @property
    def successors(self) -> list[Block]:
        """The blocks that this can go to, once for each edge."""
        last = self.instructions.last
        return last.successors if last else []

    @property
    def predecessors(self) -> list[Block]:
        """The blocks that can go here, each once."""
        users: Any = dict.fromkeys(self._users)
        return [
            user.parent
            for user in users
            if user._is_instruction and user.opcode.is_terminator and user.parent is not None
        ]

    @property
    def has_address_taken(self) -> bool:
        return ConstantExpr in map(type, self._users)

    @property
    def phis(self) -> list[Instruction]:
        found, instruction = [], self.instructions.first
        while instruction is not None and instruction.opcode == "phi":
            found.append(instruction)
            instruction = instruction.next
        return found

    @property
    def first_non_phi(self) -> Instruction | None:
        phis = self.phis
        return phis[-1].next if phis else self.instructions.first

    @property
    def first_insertion_point(self) -> Instruction | None:
        """The first instruction after the phis and any exception pad."""
        first = self.first_non_phi
        return first.next if first is not None and first.opcode.is_pad else first

    def append(self, instruction: Instruction) -> None:
        """Put an instruction at the end, moving it if it is somewhere else."""
        self._place(instruction, None)

    def absorb(self, other: Block) -> None:
        """Move all of `other`'s instructions, with their debug records, to the end of this."""
        self._take(other.instructions.first)
        self._trailing, other._trailing = join_records(self._trailing, other._trailing, None), None

    def split_before(self, instruction: Instruction, name: str = "") -> Block:
        """Move `instruction` and what follows to a new block, and branch to it from this one."""
        if instruction.parent is not self or instruction.opcode == "phi":
            raise IRError(f"cannot split {self!r} before {instruction!r}")
        tail = self.function.add_block(name, after=self)
        move_rest(instruction, tail)
        branch = Instruction._trusted("br", VOID, [tail], NO_DETAILS)
        if (location := instruction.debug_loc) is not None:
            branch.debug_loc = location
        self.append(branch)
        return tail

    def move_after(self, anchor: Block) -> None:
        """Put this block after `anchor`, in this function or another."""
        if anchor is not self and anchor.next is not self:
            anchor.function._place(self, anchor.next)

    def move_before(self, anchor: Block) -> None:
        """Put this block before `anchor`, in this function or another."""
        if anchor is not self:
            anchor.function._place(self, anchor)

    def erase(self) -> None:
        """Delete this block, which no other block may still go to; see `erase_blocks`."""
        if self._users or self.instructions.first or self._trailing:
            erase_blocks([self])
        elif self.parent is not None:
            self.parent._remove(self)

    def _take(self, first: Instruction | None) -> None:
        """Move `first` and all after it, with their debug records, to the end of this."""
        if first is None:
            return
        source, function = first.block, self.parent
        if function is not None and source.parent is function and not self._trailing:
            self.instructions._take_from(source.instructions, first)
            function._keeps_numbers = False
            function._touch_body()
            function._touch_flow(source)
            function._touch_flow(self)
            return
        instruction: Instruction | None = first
        while instruction is not None:
            following, records = instruction.next, instruction._records
            instruction._records = None
            self._place(instruction, None)
            if records:
                instruction._records = join_records(instruction._records, records, instruction)
            instruction = following

    def _place(
        self, instruction: Instruction, before: Instruction | None, takes_records: bool = True
    ) -> None:
        """Insert an instruction before another, or at the end, taking it from where it was."""
        if instruction._records is ERASED:
            raise IRError(f"{instruction!r} has been erased; to move one, just insert it elsewhere")
        old_block = instruction.parent
        if old_block is not None:
            old_block._remove(instruction)
            if old_block.parent is not None and old_block.parent is not self.parent:
                _leave_function(instruction)
        if self.parent is not None:
            self.parent._claim_name(instruction)
            self.parent._touch_body()
            if instruction.opcode.is_terminator:
                self.parent._touch_flow(self)
        self.instructions._link(instruction, before)
        # Debug records stay at their place in the block, so they now come before the new
        # instruction. Phis and pads cannot have any.
        if instruction.opcode.leads_block:
            return
        if before is None:
            records, self._trailing = self._trailing, None
        elif takes_records:
            records, before._records = before._records, None
        else:
            return
        if records:
            instruction._records = join_records(records, instruction._records, instruction)

    def _remove(self, instruction: Instruction) -> None:
        records, instruction._records = instruction._records, None
        following = instruction.next
        if records and following is not None:
            following._records = join_records(records, following._records, following)
        elif records:
            self._trailing = join_records(records, self._trailing, None)
        if self.parent is not None:
            self.parent._release_name(instruction)
            self.parent._touch_body()
            if instruction.opcode.is_terminator:
                self.parent._touch_flow(self)
        self.instructions._unlink(instruction)

    def _add_use(self, user: User) -> None:
        self._users.append(user)
        self._note_edge(user)

    def _drop_use(self, user: User) -> None:
        super()._drop_use(user)
        self._note_edge(user)

    def _note_edge(self, user: User) -> None:
        if isinstance(user, Instruction) and user.opcode.is_terminator and user.parent:
            function = user.parent.parent
            if function is not None:
                function._touch_flow(user.parent)

    def _owner(self) -> Function | None:
        return self.parent

    def _touch(self) -> None:
        self._is_renamed = True
        if self.parent is not None:
            self.parent._touch_body()

    def _summary(self) -> str:
        return self.label


def _leave_function(value: Local | DebugRecord) -> None:
    """Forget the source text and number of a value, which mean nothing in another function."""
    value._statement = derived_statement(value._statement)
    if isinstance(value, Local) and not value.name:
        value._name = None
    value._touch()
    value._touch_users()


def move_rest(first: Instruction, target: Block) -> None:
    """Move `first` and the rest of its block to the end of `target`, which takes over the edges."""
    source = first.block
    target._take(first)
    for successor in dict.fromkeys(target.successors):
        for phi in successor.phis:
            phi.replace_operand(source, target)


def erase_blocks(blocks: Iterable[Block]) -> None:
    """Delete a set of blocks that no block outside it goes to, such as the unreachable ones.

    Phis elsewhere lose their entries for them, and any other use of their values becomes poison.
    """
    doomed = dict.fromkeys(blocks)
    uses_elsewhere = [
        (block, user)
        for block in doomed
        for user in block._users
        if isinstance(user, Instruction) and user.parent not in doomed
    ]
    for block, user in uses_elsewhere:
        if user.opcode.is_terminator and user.parent is not None:
            raise IRError(f"cannot erase {block!r}: {user.parent!r} still goes to it")
    for block, user in uses_elsewhere:
        if user.opcode == "phi":
            while user._positions_of(block):
                user.remove_incoming(block)
    instructions = [each for block in doomed for each in block.instructions._list()]
    for instruction in instructions:
        if instruction._records:
            for record in instruction._records[::-1]:
                record.erase()
    _drop_operands(instructions)
    addresses = [user for each in doomed for user in each._users if isinstance(user, ConstantExpr)]
    if addresses:
        # LLVM's stand-in for the address of a deleted block is not null, and is never jumped to.
        one = ConstantInt(I32, 1)
        replace_constants({a: ConstantExpr("inttoptr", [one], type=a.type) for a in addresses})
    for block in doomed:
        while block._trailing:
            block._trailing[-1].erase()
        if block.parent is not None:
            block.parent._remove(block)
        block.instructions._unlink_all()


def erase_instructions(instructions: Iterable[Instruction]) -> None:
    """Delete instructions, none a terminator, that only one another use. Their debug records stay.

    They may come in any order. This is much quicker than erasing them one by one.
    """
    doomed = dict.fromkeys(instructions)
    if not doomed:
        return
    for instruction in doomed:
        for user in instruction._users:
            if user not in doomed and not user._is_weak:
                raise IRError(f"cannot erase {instruction!r}: it is still used by {user!r}")
    edited: dict[Function | None, None] = {}
    for instruction in doomed:
        block = instruction.parent
        if block is None:
            continue
        if instruction._records or instruction._name.__class__ is str:
            block._remove(instruction)
        else:
            block.instructions._unlink(instruction)
            edited[block.parent] = None
    _drop_operands(doomed)
    for function in filter(None, edited):
        function._keeps_numbers = False
        function._touch_body()


def _drop_operands(instructions: Collection[Instruction]) -> None:
    """Mark instructions as erased. Whatever else still uses one of them gets poison instead."""
    doomed: set[Value] = set(instructions)
    for instruction in instructions:
        if not doomed.issuperset(instruction._users):
            instruction.replace_all_uses_with(Poison(instruction.type))
    for instruction in instructions:
        for operand in instruction._operands:
            # The use lists of the doomed are dropped whole.
            if operand not in doomed:
                operand._drop_use(instruction)
        instruction._operands, instruction._users = [], []
        instruction._origin, instruction._records = None, ERASED
