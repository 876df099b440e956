"""Activity analysis: finds what both depends on an input and can reach an output.

The first property is called varied and the second useful. What has both is active, and only that
gets derivative code. Both are reachability in one dependence graph, forwards from the inputs and
backwards from the outputs. Its nodes are values, which are followed byte by byte, and regions of
memory. An operation without a derivative still has edges, so that `legality.py` can tell when it
matters.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from pyopt.ir import (
    Constant,
    ConstantInt,
    GlobalVariable,
    Instruction,
    Poison,
    Undef,
    Value,
)
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.analysis.singularities import is_harmless_division, is_not_finite
from pyopt.passes.loop_adjoints.program import Passing, Program
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.rules.table import Rule, rule_for
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot, byte_mask, carried_type
from pyopt.passes.loop_adjoints.type_analysis.memory_layout import MemoryLayouts
from pyopt.passes.loop_adjoints.type_analysis.type_facts import WIDEST_FLOAT
from pyopt.passes.loop_adjoints.type_analysis.type_inference import Node, TypeInference
from pyopt.passes.loop_adjoints.type_analysis.unions import TaggedUnions


class _Edge(NamedTuple):
    """Bytes of one node affect `other`: each its own byte `shift` away, or all of `to` if None."""

    mask: int
    other: Node
    to: int
    shift: int | None


_Graph = dict[Node, list[_Edge]]
_WIDEST_PACKED = 16
_MOST_COMPANIONS = 8


class Activity:
    """What is varied, useful and shadowed in a program. A set of bytes is the bits of an `int`."""

    def __init__(
        self, program: Program, points_to: PointsTo, types: TypeInference | None = None
    ) -> None:
        self.program, self.points_to, self.layout = program, points_to, program.layout
        self.types = types or TypeInference(program, points_to)
        self.memory_layouts = MemoryLayouts(program, self.types)
        self.unions = TaggedUnions(program, points_to)
        self.rules: dict[Instruction, Rule] = {}
        self._forwards: _Graph = defaultdict(list)
        self._backwards: _Graph = defaultdict(list)
        for instruction in program.instructions:
            self._add_edges(instruction)
        # The caller may come across these through any name it has for its own memory.
        dups = reachable(region for region in points_to.all_regions if region.is_dup)
        results = program.bodies[program.root].results
        returned = [r for each in results for r in points_to.all_targets(each)]
        # The regions whose shadows the caller gets to see.
        returns_shadow = program.goal.is_forward or program.goal.is_split
        self.outliving = dict.fromkeys(dups + reachable(returned if returns_shadow else ()))
        inputs: dict[Node, int] = {region: 1 for region in dups if self.can_vary(region)}
        outputs: dict[Node, int] = {r: 1 for r in self.outliving if self.can_vary(r)}
        for argument, parameter in zip(
            program.root.arguments, program.goal.parameters, strict=True
        ):
            if parameter.passing is not Passing.CONST:
                inputs[argument] = self.types.inferred(argument).floats
        outputs.update({each: self.types.inferred(each).floats for each in results})
        self.varied = _propagate(self._forwards, inputs)
        self.useful = _propagate(self._backwards, outputs)
        # What may be infinite or NaN, so that a zero adjoint must not be multiplied by it.
        self.singular = _propagate(self._forwards, self._singular_seeds())
        self.shadowed = self._find_shadowed()

    # Questions

    def active(self, value: Value) -> int:
        return self.varied[value] & self.useful[value]

    def varied_floats(self, value: Value) -> int:
        varied = self.varied[value]
        return varied & self.types.inferred(value).floats if varied else 0

    def float_parts(self, value: Value) -> list[Slot]:
        """The parts of a value that carry derivatives. A vector of floats is one part."""
        mask = self.active(value)
        if not mask:
            return []
        if value.type.scalar.is_float:
            return [Slot(0, value.type)]
        slots = self.types.inferred(value).slots
        return [slot for slot in slots if slot.type.is_float and mask & self.layout.mask(slot)]

    def pointer_parts(self, value: Value) -> list[Slot]:
        """The pointers in a value that may have a shadow."""
        held = self.points_to.held(value)
        offsets = [at for at in held if any(region in self.shadowed for region in held[at])]
        if not offsets or value.type.is_pointer:
            return [Slot(0, value.type)] if offsets else []
        return [
            slot for at in sorted(offsets) if (slot := self._pointer_slot(value, at)) is not None
        ]

    def _pointer_slot(self, value: Value, offset: int) -> Slot | None:
        inferred = self.types.inferred(value)
        for slot in inferred.slots:
            if slot.offset == offset and slot.type.is_pointer:
                return slot
        slot = Slot(offset, self.program.root.type)
        is_free = self.layout.whole(value.type) & ~inferred.floats
        return None if self.layout.mask(slot) & ~is_free else slot

    def has_shadow(self, pointer: Value) -> bool:
        return any(region in self.shadowed for region in self.points_to.targets(pointer))

    def is_mixed(self, pointer: Value) -> bool:
        """Whether a pointer with a shadow may, on some paths, point to memory without one."""
        targets = self.points_to.targets(pointer)
        return any(
            each not in self.shadowed and each.kind is not RegionKind.FUNCTION for each in targets
        )

    def stored_floats(self, store: Instruction) -> int:
        """The bytes of a store that may overwrite floats in memory that has a shadow."""
        mask = 0
        for region, at in self.points_to.targets(store.pointer).items():
            if region in self.shadowed:
                mask |= self.types.may_store_floats(store, region, at)
        return mask

    def reaching(self, seeds: dict[Node, int]) -> defaultdict[Node, int]:
        """The bytes that can affect these bytes."""
        return _propagate(self._backwards, seeds)

    def integers_from(self, seeds: dict[Node, int]) -> defaultdict[Node, int]:
        """The bytes of integers that are computed from these bytes."""
        edges = {
            node: [e for e in each if isinstance(e.other, Value) and e.other.type.scalar.is_integer]
            for node, each in self._forwards.items()
        }
        return _propagate(edges, seeds)

    def can_have_shadow(self, region: Region) -> bool:
        if region.is_inactive:
            return False
        if isinstance(region.origin, GlobalVariable) and region.kind is RegionKind.GLOBAL:
            return region.is_dup or self.layout.size(region.origin.value_type) > 0
        return region.is_dup or region.kind in (RegionKind.STACK, RegionKind.HEAP)

    def can_vary(self, region: Region) -> bool:
        return self.can_have_shadow(region) and (region.is_dup or not region.is_constant)

    # The graph

    def _edge(
        self, source: Node, mask: int, target: Node, to: int, shift: int | None = None
    ) -> None:
        if mask and to and not isinstance(source, Constant):
            self._forwards[source].append(_Edge(mask, target, to, shift))
            self._backwards[target].append(
                _Edge(to, source, mask, None if shift is None else -shift)
            )

    def _regions(self, pointer: Value) -> list[Region]:
        return [region for region in self.points_to.targets(pointer) if self.can_vary(region)]

    def _add_edges(self, instruction: Instruction) -> None:
        program, opcode, whole = self.program, instruction.opcode, self.layout.whole
        for receiver, (operand, source, target, size) in program.flows(instruction):
            self._edge(
                operand, byte_mask(source, size), receiver, byte_mask(target, size), target - source
            )
        role = program.roles.get(instruction)
        if instruction in program.moves or role in (Role.PRIVATE_COPY, Role.INERT, Role.INACTIVE):
            return
        if opcode == "load":
            if instruction not in self.types.plain:
                inferred = self.types.inferred(instruction)
                mask = whole(instruction.type) & ~inferred.pointers | inferred.either
                for region in self._regions(instruction.pointer):
                    self._edge(region, 1, instruction, mask)
        elif opcode == "store":
            value = instruction.operand(0)
            for region, at in self.points_to.targets(instruction.pointer).items():
                if self.can_vary(region):
                    self._edge(
                        value, self.types.may_store_floats(instruction, region, at), region, 1
                    )
        elif role in (Role.COPY, Role.REALLOCATE):
            ends = instruction.operands[:2] if role is Role.COPY else (instruction, instruction)
            for written, read in product(*map(self._regions, ends)):
                self._edge(read, 1, written, 1)
        elif role is Role.CUSTOM:
            self._add_custom_edges(instruction)
        elif (rule := rule_for(instruction)) is not None:
            self.rules[instruction] = rule
            for operand, formula in zip(instruction.operands, rule.formulas, strict=False):
                if formula is not None and operand.type.scalar.is_float:
                    self._add_lane_edges(operand, instruction)
        elif opcode not in ("icmp", "getelementptr", "alloca") and role in (
            None,
            Role.INTEGER,
            Role.UNKNOWN,
        ):
            self._add_opaque_edges(instruction)

    def memory_given(self, call: Instruction) -> list[Region]:
        """The memory that a call can reach through its arguments."""
        return reachable(r for each in call.arguments for r in self.points_to.all_targets(each))

    def needs_custom_rule(self, call: Instruction) -> bool:
        """Whether a call of a function with a registered derivative has anything active."""
        nodes: list[Node] = [call, *self.memory_given(call)]
        return any(self.varied[each] & self.useful[each] for each in nodes)

    def _add_custom_edges(self, call: Instruction) -> None:
        """Whatever a registered function is given may affect whatever it returns or can write."""
        regions = filter(self.can_vary, self.memory_given(call))
        inputs: dict[Node, int] = {e: self.types.inferred(e).floats for e in call.arguments}
        outputs: dict[Node, int] = {call: self.types.inferred(call).floats}
        for region in regions:
            inputs[region] = outputs[region] = 1
        for source, target in product(inputs, outputs):
            self._edge(source, inputs[source], target, outputs[target])

    def _add_lane_edges(self, operand: Value, result: Instruction) -> None:
        layout = self.layout
        if not result.type.is_vector or operand.type.element_count != result.type.element_count:
            self._edge(operand, layout.whole(operand.type), result, layout.whole(result.type))
            return
        for lane, to in zip(layout.leaves(operand.type), layout.leaves(result.type), strict=True):
            self._edge(operand, layout.mask(lane), result, layout.mask(to))

    def _add_opaque_edges(self, instruction: Instruction) -> None:
        """These have no derivative, and `legality.py` complains if they turn out to need one."""
        to, opcode = self.layout.whole(instruction.type), instruction.opcode
        if not opcode.reads_memory and self._is_on_integer_members(instruction):
            return
        if instruction.type.is_integer and opcode.is_binary and self._add_byte_edges(instruction):
            return
        for operand in instruction.operands if not instruction.type.is_pointer else ():
            self._edge(operand, self.layout.whole(operand.type), instruction, to)
            if opcode.reads_memory:
                for region in reachable(self.points_to.all_targets(operand)):
                    self._edge(region, 1, instruction, to)

    def _is_on_integer_members(self, operation: Instruction) -> bool:
        """Whether the operands that may be floats are all the integers in tagged unions."""
        suspects = [each for each in operation.operands if self.types.inferred(each).floats]
        if not suspects:
            suspects = [each for each in operation.operands if self._is_part_of_float(each)]
        return bool(suspects) and all(self.unions.reads_integer(operation, e) for e in suspects)

    def _is_part_of_float(self, value: Value) -> bool:
        """Whether a value is a narrower integer that is cut from a float, or loaded from one."""
        if not isinstance(value, Instruction) or not value.type.is_integer:
            return False
        if value.opcode == "load":
            places = self.points_to.targets(value.pointer).items()
            views = (self.types.about(region).view(at, WIDEST_FLOAT) for region, at in places)
            return any(fact.type.is_float and not fact.start for view in views for fact in view)
        moves = self.program.moves.get(value, ())
        return any(self.types.inferred(move.operand).floats for move in moves)

    def _add_byte_edges(self, binary: Instruction) -> bool:
        """LLVM works on the integer half of a packed struct without unpacking its float half."""
        size, (left, right) = self.layout.size(binary.type), binary.operands
        whole = byte_mask(0, size)
        if binary.opcode in ("and", "or", "xor"):
            for operand in (left, right):
                self._edge(operand, whole, binary, whole, 0)
        elif binary.opcode in ("add", "sub", "mul") and size <= _WIDEST_PACKED:
            for operand, byte in product((left, right), range(size)):
                self._edge(operand, 1 << byte, binary, whole >> byte << byte)
        elif binary.opcode in ("lshr", "ashr") and isinstance(right, ConstantInt):
            dropped = min(right.value // 8, size)
            self._edge(left, whole >> dropped << dropped, binary, whole)
        else:
            return False
        return True

    def _singular_seeds(self) -> dict[Node, int]:
        seeds: dict[Node, int] = {}
        for instruction in self.program.instructions:
            rule, operands = self.rules.get(instruction), instruction.operands
            is_unset = instruction.opcode in ("freeze", "phi") and any(
                isinstance(each, Poison | Undef) for each in operands
            )
            is_harmless = instruction.opcode == "fdiv" and is_harmless_division(instruction)
            is_singular = rule is not None and rule.is_singular and not is_harmless
            is_custom = self.program.roles.get(instruction) is Role.CUSTOM
            if is_singular or is_custom or is_unset or any(map(is_not_finite, operands)):
                seeds[instruction] = self.layout.whole(instruction.type)
                if instruction.opcode == "store":
                    seeds.update(dict.fromkeys(self._regions(instruction.pointer), 1))
        return seeds

    def _find_shadowed(self) -> dict[Region, None]:
        """Active memory has a shadow, and so has memory that holds pointers to such memory."""
        regions, holders = self.points_to.all_regions, defaultdict(list)
        for region in filter(self.can_have_shadow, regions):
            for pointee in region.pointees():
                holders[pointee].append(region)
        for call in self.program.calls(Role.REALLOCATE):
            group = self._regions(call)
            for first, second in zip(group, group[1:] + group[:1], strict=True):
                holders[first].append(second)
        # A pointer that has a shadow on some paths only is tested on each use, which keeps loops
        # from being vectorized. So the local arrays of numbers behind it all get one.
        accesses = (each for each in self.program.instructions if each.opcode in ("load", "store"))
        numbers = (each for each in accesses if carried_type(each).scalar.is_float)
        for targets in dict.fromkeys(tuple(self._regions(each.pointer)) for each in numbers):
            local = [r for r in targets if not r.is_shared and not r.all_cells()]
            for region in targets if len(targets) <= _MOST_COMPANIONS else ():
                holders[region] += local
        found = [r for r in regions if self.can_vary(r) and self.varied[r] & self.useful[r]]
        found += [r for r in self.outliving if self.can_vary(r)]
        # A registered derivative expects a shadow behind each of its pointers.
        for call in filter(self.needs_custom_rule, self.program.calls(Role.CUSTOM)):
            found += filter(self.can_have_shadow, self.memory_given(call))
        shadowed = dict.fromkeys(found)
        for region in found:
            fresh = [holder for holder in holders[region] if holder not in shadowed]
            shadowed.update(dict.fromkeys(fresh))
            found += fresh
        return shadowed


def _propagate(graph: _Graph, seeds: dict[Node, int]) -> defaultdict[Node, int]:
    masks = defaultdict(int, seeds)
    pending = list(seeds)
    while pending:
        node = pending.pop()
        for mask, other, to, shift in graph.get(node, ()):
            reached = masks[node] & mask
            if reached and shift is not None:
                to = reached << shift if shift >= 0 else reached >> -shift
            if reached and to & ~masks[other]:
                masks[other] |= to
                pending.append(other)
    return masks
