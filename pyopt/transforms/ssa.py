"""Repairs SSA form when a variable has several definitions, by placing phis where they meet.

    left:   %a = ...                        left:   %a = ...
    right:  %b = ...              ==>       right:  %b = ...
    join:   ret i32 %a                      join:   %r = phi i32 [ %a, %left ], [ %b, %right ]
                                                    ret i32 %r

The algorithm is that of Braun and others. It walks back from a use until every path has met a
definition, assumes a phi in each block on the way, and then removes those with only one input.
Only the phis that are left become instructions. It needs no dominator tree.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection

from pyopt.analysis.union_find import representative
from pyopt.diagnostics import IRError, shorten
from pyopt.ir import LABEL, TOKEN, VOID, Block, Instruction, Poison, Type, Value
from pyopt.ir.checks import expect
from pyopt.ir.intrinsics import LIFETIME_MARKERS

# For each block on the walk, what comes in along each edge. A block in place of a value stands for
# the value at the start of that block, which is not known yet.
_Inputs = dict[Block, list[tuple[Value, Block]]]


class SSAUpdater:
    """The value of one variable anywhere in a function, given where it is defined.

    Give all definitions first, and leave the control flow alone while asking. On a path without a
    definition the value is poison. A block in `phi_blocks` gets a phi even if it has one input.
    """

    def __init__(self, type: Type, name: str = "", *, phi_blocks: Collection[Block] = ()) -> None:
        if expect(type, Type, "a variable's type") in (VOID, LABEL):
            raise IRError(f"there is no variable of type '{type}'")
        self._type, self._name, self._phi_blocks = type, name, phi_blocks
        self._at_end: dict[Block, Value] = {}
        self._at_start: dict[Block, Value] = {}
        self.inserted_phis: list[Instruction] = []

    def add_available_value(self, block: Block, value: Value) -> None:
        """Say that the variable is `value` at the end of `block`."""
        if expect(value, Value, "a definition").type is not self._type:
            raise IRError(f"{value!r} does not have the variable's type '{shorten(self._type)}'")
        if self._at_start:
            raise IRError("give an SSAUpdater all of its definitions before asking for a value")
        self._at_end[expect(block, Block, "the place of a definition")] = value

    def value_at_end_of(self, block: Block) -> Value:
        """The definition in a block if it has one, or else what reaches the block."""
        return self._at_end.get(block) or self.value_at_start_of(block)

    def value_at_start_of(self, block: Block) -> Value:
        """What reaches a block from its predecessors, whatever the block itself defines."""
        if block not in self._at_start:
            inputs = self._walk_back(block)
            self._insert_phis(inputs, self._trivial_phis(inputs))
        return self._at_start[block]

    def rewrite_uses(
        self, value: Instruction, users: Collection[Instruction] | None = None
    ) -> None:
        """Make the users of `value`, or these among them, use whichever definition reaches them.

        Without `users`, debug records are rewritten too. They get poison if they would need a phi
        of their own, since debug info must not change the code.
        """
        for user in value.instruction_users if users is None else users:
            if user.opcode == "phi":
                self._rewrite_phi(value, user)
            else:
                found = self._defined_before(user) or self.value_at_start_of(user.block)
                user.replace_operand(value, found)
        if users is None:
            self._rewrite_records(value)

    def _rewrite_phi(self, value: Instruction, phi: Instruction) -> None:
        for index, (incoming, source) in enumerate(phi.incoming):
            if incoming is value:
                found = self._on_edge(source, phi.block)
                if isinstance(found, Block):
                    found = self.value_at_start_of(found)
                phi.set_operand(index, found)

    def _rewrite_records(self, value: Instruction) -> None:
        for record in value.debug_users:
            place = record.instruction
            if place is not None:
                found = self._defined_before(place) or self._without_new_phis(place.block)
                for index, operand in enumerate(record.operands):
                    if operand is value:
                        record.set_operand(index, found)

    def _without_new_phis(self, block: Block) -> Value:
        if block in self._at_start:
            return self._at_start[block]
        found = representative(block, self._trivial_phis(self._walk_back(block)))
        return Poison(self._type) if isinstance(found, Block) else found

    def _defined_before(self, user: Instruction) -> Value | None:
        """The definition in a user's own block, if it comes earlier than the user."""
        value = self._at_end.get(user.block)
        if isinstance(value, Instruction) and value.parent is user.parent:
            return value if value.comes_before(user) else None
        return None

    def _on_edge(self, source: Block, target: Block) -> Value:
        value = self._at_end.get(source)
        if value is None or _unwinds_along(value, source, target):
            return self._at_start.get(source, source)
        return value

    def _walk_back(self, start: Block) -> _Inputs:
        inputs: _Inputs = {start: []}
        pending = [start]
        for block in pending:
            for source in block.predecessors:
                value = self._on_edge(source, block)
                inputs[block].append((value, source))
                if isinstance(value, Block) and value not in inputs:
                    inputs[value] = []
                    pending.append(value)
        return inputs

    def _trivial_phis(self, inputs: _Inputs) -> dict[Value, Value]:
        """For each block whose phi would have only one input besides itself, that input."""
        same: dict[Value, Value] = {}
        users: dict[Value, list[Block]] = {}
        for block, incoming in inputs.items():
            for value, _ in incoming:
                users.setdefault(value, []).append(block)
        queue, queued = deque(reversed(inputs)), set(inputs)
        while queue:
            block = queue.popleft()
            queued.remove(block)
            values = {representative(value, same) for value, _ in inputs[block]} - {block}
            if len(values) > 1 or (values and block in self._phi_blocks):
                continue
            only = same[block] = values.pop() if values else Poison(self._type)
            waiting = [each for each in users.pop(block, ()) if each not in same]
            users.setdefault(only, []).extend(waiting)
            for user in waiting:
                if user not in queued:
                    queued.add(user)
                    queue.append(user)
        return same

    def _insert_phis(self, inputs: _Inputs, same: dict[Value, Value]) -> None:
        joins = [block for block in inputs if block not in same]
        if joins and self._type is TOKEN:
            raise IRError(f"a token would need a phi in {joins[0]!r}")
        phis = {block: Instruction("phi", (), type=self._type, name=self._name) for block in joins}

        def known(value: Value) -> Value:
            value = representative(value, same)
            return phis[value] if isinstance(value, Block) else value

        for block, phi in phis.items():
            phi.insert_before(block.instructions[0])
            for value, source in inputs[block]:
                for _ in range(source.successors.count(block)):
                    phi.add_incoming(known(value), source)
        self.inserted_phis += phis.values()
        self._at_start.update((block, known(block)) for block in inputs)


def _unwinds_along(value: Value, source: Block, target: Block) -> bool:
    """Whether `value` is an invoke, and this the edge on which it has no result."""
    if not isinstance(value, Instruction) or value.opcode != "invoke":
        return False
    return value.parent is source and value.successors[1] is target


def why_not_in_phi(value: Instruction) -> str | None:
    """Why some user of an instruction could not be given a phi of it in its place."""
    if value.type is TOKEN:
        return f"{value.label} is a token"
    if value.opcode == "alloca":
        is_marked = any(user.intrinsic in LIFETIME_MARKERS for user in value.instruction_users)
        if is_marked or value.flags:
            return f"{value.label} is an alloca that its users must name"
    return None


def repair_ssa(original: Instruction, *copies: Value) -> list[Instruction]:
    """Make each user of an instruction use whichever of it and its copies ran last.

    Each must be in a block of its own. Gives the phis that this took.
    """
    if original.type is VOID:
        return []
    updater = SSAUpdater(original.type, original.name)
    definitions = [expect(each, Instruction, "a copy") for each in (original, *copies)]
    if len({each.block for each in definitions}) < len(definitions):
        raise IRError(f"{original!r} and its copies must be in different blocks")
    reason = why_not_in_phi(original)
    if reason and any(user.block is not original.block for user in original.instruction_users):
        raise IRError(f"cannot repair SSA form: {reason}")
    for each in definitions:
        updater.add_available_value(each.block, each)
    updater.rewrite_uses(original)
    return updater.inserted_phis
