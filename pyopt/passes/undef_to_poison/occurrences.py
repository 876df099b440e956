"""Finds each written `undef` of a module, with what may replace it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from pyopt.analysis.demanded_lanes import all_lanes, demanded_lanes, member_demand, operand_demands
from pyopt.analysis.executable import executable
from pyopt.diagnostics import Location
from pyopt.ir import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    DebugRecord,
    Function,
    GlobalValue,
    GlobalVariable,
    Instruction,
    MDNode,
    Module,
    Undef,
    User,
    Value,
    ValueAsMetadata,
)
from pyopt.ir.fold.aggregates import COMPOUND
from pyopt.ir.metadata import Item
from pyopt.passes.undef_to_poison import alternatives, positions
from pyopt.passes.undef_to_poison.positions import Position, operand_positions

Alternative = Literal["zero", "freeze"]

_MAY_HOLD_UNDEF = frozenset((Undef, *COMPOUND, ValueAsMetadata, MDNode))


class Occurrence(NamedTuple):
    """One `undef` in the text."""

    allows_poison: bool
    # Why it does, or why not.
    reason: str
    # The other replacements that are usable here.
    alternatives: tuple[Alternative, ...]


class UndefUse(NamedTuple):
    """An operand that is or holds undef. In a metadata node, the index means nothing."""

    user: User
    operand_index: int
    value: Value
    occurrences: list[Occurrence]


class UndefStatement(NamedTuple):
    """An instruction, debug record, global or node, and its undefs in the order of the text."""

    module: Module
    owner: Instruction | DebugRecord | GlobalValue | MDNode
    function: Function | None
    uses: list[UndefUse]

    @property
    def occurrences(self) -> list[Occurrence]:
        return [each for use in self.uses for each in use.occurrences]

    def locations(self) -> list[Location | None]:
        """The place of each occurrence, or of the statement if an earlier pass has edited it."""
        places, count = self.module.word_locations(self.owner, "undef"), len(self.occurrences)
        if len(places) == count:
            return list(places)
        if isinstance(self.owner, MDNode):
            return [places[0] if places else Location(self.module.name)] * count
        return [self.owner.location] * count


def find_undefs(module: Module) -> Iterator[UndefStatement]:
    """The statements that hold undef. Do not edit the module until all have been taken."""
    search = _Search()
    for value in module.globals:
        function = value if isinstance(value, Function) else None
        if uses := search.in_global(value):
            yield UndefStatement(module, value, function, uses)
        for instruction in function.instructions if function else ():
            for record in instruction.debug_records:
                if uses := search.in_record(record):
                    yield UndefStatement(module, record, function, uses)
            if uses := search.in_instruction(instruction):
                yield UndefStatement(module, instruction, function, uses)
    listed = (node for nodes in module.named_metadata.values() for node in nodes)
    for node in (*module.constant_nodes, *(each for each in listed if not each.is_numbered)):
        if uses := search.in_node(node):
            yield UndefStatement(module, node, None, uses)


class _Search:
    """Finds and judges the undefs of each kind of statement. A `demand` is a mask of lanes."""

    def __init__(self) -> None:
        self._holds: dict[Value, bool] = {}
        self._visited: set[MDNode] = set()

    def in_global(self, value: GlobalValue) -> list[UndefUse]:
        is_variable = isinstance(value, GlobalVariable)
        position = positions.INITIALIZER if is_variable else positions.HEADER
        may_be_zero = True
        if isinstance(value, GlobalVariable):
            may_be_zero = alternatives.can_be_initialized(value)
        # Even an initializer of no size is left alone.
        uses = [
            self._use(value, index, each, position, all_lanes(each.type) or 1, may_be_zero)
            for index, each in enumerate(value.operands)
            if self._holds_undef(each)
        ]
        return uses + self._in_attachments(value)

    def in_record(self, record: DebugRecord) -> list[UndefUse]:
        uses = [
            self._use(record, index, each, positions.DEBUG_LOCATION, 0)
            for index, each in enumerate(record.operands)
            if self._holds_undef(each)
        ]
        return uses + self._in_attachments(record)

    def in_instruction(self, instruction: Instruction) -> list[UndefUse]:
        operands = instruction.operands
        if _MAY_HOLD_UNDEF.isdisjoint(map(type, operands)):
            return self._in_attachments(instruction)
        indices = [index for index, each in enumerate(operands) if self._holds_undef(each)]
        if instruction.opcode.is_call and indices[-1:] == [len(operands) - 1]:
            # The callee is written first.
            indices.insert(0, indices.pop())
        uses = list(self._in_operands(instruction, indices)) if indices else []
        for operand in operands:
            if isinstance(operand, MDNode) and not operand.is_numbered:
                uses += self.in_node(operand)
        return uses + self._in_attachments(instruction)

    def in_node(self, root: MDNode) -> list[UndefUse]:
        """The undefs in a node and in those written inside it."""
        uses, walked = [], []
        stack: list[tuple[MDNode, Item]] = [(root, root)]
        while stack:
            node, item = stack.pop()
            if isinstance(item, MDNode):
                if item not in self._visited and (item is root or not item.is_numbered):
                    self._visited.add(item)
                    walked.append(item)
                    stack.append((item, (*item.elements, *item.fields.values())))
            elif isinstance(item, tuple):
                stack += [(node, each) for each in reversed(item)]
            elif isinstance(item, Constant) and self._holds_undef(item):
                uses.append(self._use(node, 0, item, positions.METADATA, all_lanes(item.type) or 1))
        if uses:
            # Statements that spell a tuple alike share one node, and each has its own undefs.
            self._visited.difference_update(node for node in walked if not node.kind)
        return uses

    def _in_attachments(self, owner: Instruction | DebugRecord | GlobalValue) -> list[UndefUse]:
        uses = []
        for _, node in owner.metadata.pairs():
            if not node.is_numbered and node not in self._visited:
                uses += self.in_node(node)
        return uses

    def _in_operands(self, user: Instruction, indices: list[int]) -> Iterator[UndefUse]:
        running, operands = executable(user.function), user.operands
        demands = demanded_lanes(user.function).of_operands(user)
        sources = [block for _, block in user.incoming] if user.opcode == "phi" else []
        may_be_zero = alternatives.accepts_zero(user)
        for index, position in zip(indices, operand_positions(user, indices), strict=True):
            value, demand = operands[index], demands[index]
            if user.block not in running.blocks:
                position = positions.UNREACHABLE
            elif sources and (sources[index], user.block) not in running.edges:
                position = positions.DEAD_EDGE
            elif isinstance(value, ValueAsMetadata):
                is_debug = user.intrinsic.startswith("llvm.dbg.")
                position = positions.DEBUG_LOCATION if is_debug else positions.METADATA
                demand = 0 if is_debug else 1
            may_freeze = isinstance(value, Undef) and alternatives.accepts_freeze(user, index)
            yield self._use(user, index, value, position, demand, may_be_zero, may_freeze)

    def _use(
        self,
        user: User,
        index: int,
        value: Value,
        position: Position,
        demand: int,
        may_be_zero: bool = True,
        may_freeze: bool = False,
    ) -> UndefUse:
        occurrences = []
        for undef, allows_poison, reason in self._judge(value, position, demand):
            usable: list[Alternative] = []
            if may_be_zero and alternatives.has_zero(undef.type):
                usable.append("zero")
            if may_freeze:
                usable.append("freeze")
            occurrences.append(Occurrence(allows_poison, reason, tuple(usable)))
        return UndefUse(user, index, value, occurrences)

    def _judge(
        self, value: Value, position: Position, demand: int
    ) -> Iterable[tuple[Undef, bool, str]]:
        """Each undef in a constant, whether it may be poison, and why."""
        if isinstance(value, Undef):
            reason = position.harmless or ("" if demand else position.unobserved)
            return [(value, bool(reason), reason or position.observed)]
        assert isinstance(value, User)
        parts = value.operands
        indices = [index for index, part in enumerate(parts) if self._holds_undef(part)]
        inner = [position] * len(indices)
        if isinstance(value, ConstantAggregate):
            demands = [member_demand(value.type, index, demand) for index in indices]
        elif isinstance(value, ConstantExpr) and (demand or value.opcode.may_trap):
            inner, of_all = operand_positions(value, indices), operand_demands(value, demand)
            demands = [of_all[index] for index in indices]
        else:
            demands = [all_lanes(parts[index].type) if demand else 0 for index in indices]
        found: list[tuple[Undef, bool, str]] = []
        for index, where, lanes in zip(indices, inner, demands, strict=True):
            found += self._judge(parts[index], where, lanes)
        return found

    def _holds_undef(self, value: Value) -> bool:
        if not isinstance(value, (*COMPOUND, ValueAsMetadata)):
            return isinstance(value, Undef)
        if value not in self._holds:
            self._holds[value] = any(map(self._holds_undef, value.operands))
        return self._holds[value]
