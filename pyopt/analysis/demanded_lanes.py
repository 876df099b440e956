"""Which lanes and fields of each value can be observed.

A lane that is not demanded may be poison without changing what the function does. Demand starts
at the users that this does not understand, and flows backwards to a fixed point. It is never
finer than a lane, since `and poison, 0` is poison.

Demand is a bit mask with one bit for each scalar in a value, in order. A scalable vector has a
single bit, and so has any type of more than `MOST_LANES` scalars.
"""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import accumulate

from pyopt.analysis.executable import executable
from pyopt.ir import (
    ArrayType,
    Constant,
    ConstantExpr,
    ConstantInt,
    Function,
    Instruction,
    Poison,
    Type,
    Undef,
    Value,
    ValueAsMetadata,
    VectorType,
    intrinsics,
)
from pyopt.ir.types import member_types

Operation = Instruction | ConstantExpr

MOST_LANES = 1 << 16

_LANE_WISE_INTRINSICS = intrinsics.having("lane-wise")
_LANE_WISE_FORMS = ("unary", "binary", "compare", "cast", "getelementptr")


class DemandedLanes:
    """The demand on each instruction of a function, found with a worklist."""

    def __init__(self, function: Function) -> None:
        self._executable = running = executable(function)
        self._demand: dict[Value, int] = {}
        # Users come before their operands, so code without loops is visited once.
        order = [each for block in running.blocks for each in block.instructions][::-1]
        rank: dict[Value, int] = {each: index for index, each in enumerate(order)}
        pending, is_pending = list(range(len(order))), [True] * len(order)
        while pending:
            index = heappop(pending)
            is_pending[index] = False
            user = order[index]
            for value, lanes in _unwrapped(user.operands, self.of_operands(user)):
                if value in rank and lanes & ~self.of(value):
                    self._demand[value] = lanes | self.of(value)
                    if not is_pending[rank[value]]:
                        is_pending[rank[value]] = True
                        heappush(pending, rank[value])

    def of(self, instruction: Value) -> int:
        """The demanded lanes of an instruction's result."""
        return self._demand.get(instruction, 0)

    def of_operands(self, user: Instruction) -> list[int]:
        """The lanes that one user demands of each of its operands."""
        block = user.block
        if block not in self._executable.blocks:
            return [0] * len(user.operands)
        demands = operand_demands(user, self.of(user))
        if user.opcode != "phi":
            return demands
        edges = self._executable.edges
        pairs = zip(demands, user.incoming, strict=True)
        return [lanes if (source, block) in edges else 0 for lanes, (_, source) in pairs]


def demanded_lanes(function: Function) -> DemandedLanes:
    return function.cached(DemandedLanes)


def _unwrapped(operands: tuple[Value, ...], demands: list[int]) -> list[tuple[Value, int]]:
    """Each operand with its demand, and each value that one of them passes as metadata."""
    pairs = list(zip(operands, demands, strict=True))
    for operand in operands:
        if isinstance(operand, ValueAsMetadata):
            pairs += [(value, all_lanes(value.type)) for value in operand.operands]
    return pairs


# Lanes

# For each aggregate: how many lanes it has, and a struct's first lane of each field. None if it
# has too many.
_layouts: dict[Type, tuple[int, tuple[int, ...]] | None] = {}


def _layout(root: Type) -> tuple[int, tuple[int, ...]] | None:
    pending = [root]
    while root not in _layouts:
        type = pending[-1]
        members = member_types(type)
        if missing := [each for each in members if each.is_aggregate and each not in _layouts]:
            pending += dict.fromkeys(missing)
            continue
        starts = (0, *accumulate(map(lane_count, members)))
        count = starts[-1] * (type.count if isinstance(type, ArrayType) else 1)
        _layouts[pending.pop()] = (count, starts) if count <= MOST_LANES else None
    return _layouts[root]


def has_separate_lanes(type: Type) -> bool:
    """Whether demand tells the members of a vector or an aggregate apart."""
    if isinstance(type, VectorType):
        return not type.scalable and type.count <= MOST_LANES
    return type.is_aggregate and _layout(type) is not None


def lane_count(type: Type) -> int:
    if type.is_aggregate:
        layout = _layout(type)
        return 1 if layout is None else layout[0]
    return type.element_count if has_separate_lanes(type) else 1


def all_lanes(type: Type) -> int:
    return (1 << lane_count(type)) - 1


def member_demand(type: Type, index: int, demand: int) -> int:
    """The part of a value's demand that falls on one lane, element or field."""
    lanes = all_lanes(type.element_type(index))
    if not has_separate_lanes(type):
        return lanes if demand else 0
    return demand >> _first_lane(type, index) & lanes


def _first_lane(type: Type, index: int) -> int:
    layout = _layout(type) if type.is_aggregate else None
    if layout is None:
        return index
    return index * layout[1][1] if isinstance(type, ArrayType) else layout[1][index]


def _locate(type: Type, path: tuple[int, ...]) -> tuple[int, bool]:
    """The first lane of a nested member, and whether it has its lanes to itself."""
    first = 0
    for index in path:
        if not has_separate_lanes(type):
            return first, False
        first += _first_lane(type, index)
        type = type.element_type(index)
    return first, True


# One operation


def operand_demands(user: Operation, demand: int) -> list[int]:
    """The lanes of each operand that are demanded when these lanes of the result are."""
    opcode, operands = user.opcode, user.operands
    if opcode == "shufflevector":
        return _shuffle(user, demand)
    if opcode in ("extractvalue", "insertvalue"):
        return _member_access(operands, user.details.indices, demand)
    if _is_scalable(user.type) or (operands and _is_scalable(operands[0].type)):
        return _everything(operands)
    if opcode == "phi":
        return [demand] * len(operands)
    if opcode == "select":
        return _select(operands, demand)
    if opcode == "bitcast":
        return [_overlapping(demand, lane_count(user.type), lane_count(operands[0].type))]
    if opcode in ("extractelement", "insertelement"):
        index = operands[-1]
        if isinstance(index, ConstantInt) and index.value < operands[0].type.element_count:
            return [*_member_access(operands[:-1], (index.value,), demand), 1]
    elif (opcode.form in _LANE_WISE_FORMS and not opcode.may_trap) or _is_lane_wise_call(user):
        if user.type.is_aggregate:
            demand = member_demand(user.type, 0, demand) | member_demand(user.type, 1, demand)
        # A scalar operand of a vector operation goes into every lane.
        demands = [demand if each.type.element_count else _any(demand) for each in operands]
        return [*demands[:-1], 1] if opcode.is_call else demands
    return _everything(operands)


def _any(demand: int) -> int:
    """The demand on a single lane that all of these depend on."""
    return 1 if demand else 0


def _everything(operands: tuple[Value, ...]) -> list[int]:
    return [all_lanes(operand.type) for operand in operands]


def _is_scalable(type: Type) -> bool:
    return isinstance(type, VectorType) and type.scalable


def _is_lane_wise_call(user: Operation) -> bool:
    if not isinstance(user, Instruction) or user.opcode != "call" or user.details.bundles:
        return False
    callee = user.called_function
    if callee is None or callee.intrinsic not in _LANE_WISE_INTRINSICS:
        return False
    # With noundef, a poison lane is undefined behaviour even if nothing reads it.
    promises = (user.return_attributes, callee.return_attributes, user.metadata)
    return not any("noundef" in each for each in promises) and not any(
        user.argument_has_attribute(index, "noundef") for index in range(len(user.arguments))
    )


def _member_access(operands: tuple[Value, ...], path: tuple[int, ...], demand: int) -> list[int]:
    """For an extraction from `operands[0]`, or an insertion of `operands[1]` into it."""
    first, is_exact = _locate(operands[0].type, path)
    if len(operands) == 1:
        return [(demand if is_exact else _any(demand)) << first]
    lanes = all_lanes(operands[1].type)
    if is_exact:
        return [demand & ~(lanes << first), demand >> first & lanes]
    return [demand, lanes if demand >> first & 1 else 0]


def _select(operands: tuple[Value, ...], demand: int) -> list[int]:
    condition = operands[0]
    if not condition.type.is_vector:
        chosen = condition.value if isinstance(condition, ConstantInt) else None
        return [_any(demand), 0 if chosen == 0 else demand, 0 if chosen == 1 else demand]
    # The lanes in which the condition is known to be false, and true.
    known = [0, 0]
    if isinstance(condition, Constant) and has_separate_lanes(condition.type):
        for lane in _lanes_of(demand):
            if isinstance(bit := condition.element(lane), ConstantInt):
                known[bit.value] |= 1 << lane
    return [demand, demand & ~known[0], demand & ~known[1]]


def _shuffle(user: Operation, demand: int) -> list[int]:
    first, _, mask = operands = user.operands
    count = first.type.element_count
    if not isinstance(mask, Constant):
        return _everything(operands)
    if not has_separate_lanes(first.type) or not has_separate_lanes(mask.type):
        # A scalable mask can only repeat the first lane, or select none.
        demands = _everything(operands)
        if mask.is_zero:
            demands[1] = 0
        elif isinstance(mask, Undef | Poison):
            demands[0] = demands[1] = 0
        return demands
    sources = 0
    for lane in _lanes_of(demand):
        source = mask.element(lane)
        if isinstance(source, ConstantInt) and source.value < 2 * count:
            sources |= 1 << source.value
        elif not isinstance(source, Undef | Poison):
            return _everything(operands)
    return [sources & all_lanes(first.type), sources >> count, all_lanes(mask.type)]


def _overlapping(demand: int, count: int, source_count: int) -> int:
    """The lanes that share bits with the demanded ones, when a bitcast changes the lanes."""
    sources = 0
    for lane in _lanes_of(demand):
        start, stop = lane * source_count // count, -(-(lane + 1) * source_count // count)
        sources |= (1 << stop - start) - 1 << start
    return sources


def _lanes_of(demand: int) -> list[int]:
    return [lane for lane, bit in enumerate(f"{demand:b}"[::-1]) if bit == "1"]
