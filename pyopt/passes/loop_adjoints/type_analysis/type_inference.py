"""Type analysis: finds whether `memcpy` and integer accesses move floats, pointers or integers.

Typed accesses, declared types and `!tbaa` give facts about regions and values, byte by byte. Each
copy links two of them, and facts travel both ways along the links until none is new. Learning that
the caller's bytes hold a pointer gives the points-to analysis more to do, so the two alternate.
"""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from pyopt.ir import (
    DOUBLE,
    FLOAT,
    I8,
    PTR,
    Constant,
    ConstantInt,
    GlobalVariable,
    Instruction,
    IntType,
    Type,
    Value,
)
from pyopt.passes.loop_adjoints.analysis.offsets import START, Offset, known_offset
from pyopt.passes.loop_adjoints.analysis.points_to import SHORT_COPY, PointsTo
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.rules.library import (
    INTEGER_TAGS,
    TAPE_INTEGER,
    Role,
    read_type_tag,
    size_factors,
    type_tag,
)
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot, carried_type
from pyopt.passes.loop_adjoints.type_analysis.pointer_unions import PointerUnions, union_facts
from pyopt.passes.loop_adjoints.type_analysis.type_facts import (
    WIDEST_FLOAT,
    Evidence,
    InferredTypes,
    TypeFact,
    Weight,
    declared_facts,
    is_record,
    single,
    weigh,
)

_TAGGED = {"double": DOUBLE, "float": FLOAT, "pointer": PTR}
_COUNTING = (
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "sext", "icmp", "switch"),
    *("sitofp", "uitofp", "fptosi", "fptoui", "getelementptr"),
)

Node = Region | Value


class _Link(NamedTuple):
    """Bytes of one node are, at some time, copied to or from another."""

    first: Node
    first_at: Offset
    second: Node
    second_at: Offset
    size: int | None


class TypeInference:
    """The facts about each region and value of a program."""

    def __init__(self, program: Program, points_to: PointsTo) -> None:
        self._program, self._points_to, self._layout = program, points_to, program.layout
        self._declared: dict[Type, list[TypeFact]] = {}
        self._inferred: dict[Value, InferredTypes] = {}
        self._unions = PointerUnions(program, points_to)
        while True:
            self._evidence: dict[Node, Evidence] = {}
            self._links: list[_Link] = []
            # Accesses of integer fields, which cannot be moving floats.
            self.plain: dict[Instruction, None] = {}
            self._disguised: set[tuple[Region, Offset]] = set()
            self._gather()
            self._spread()
            if (
                not self._open_cells()
                and not self._unions.find(self._evidence, self.plain)
                and not points_to.adopt_strays()
            ):
                break
            points_to.solve()

    # Results

    def inferred(self, value: Value) -> InferredTypes:
        """What is in a value, or in the bytes that a store writes."""
        if value not in self._inferred:
            facts = self.about(value).view(START, self._layout.size(carried_type(value)))
            self._inferred[value] = weigh(facts, self._layout)
        return self._inferred[value]

    def may_store_floats(self, store: Instruction, region: Region, at: Offset) -> int:
        """The bytes of a store that may be floats in a region, or parts of floats."""
        type, own, layout = store.operand(0).type, self.inferred(store), self._layout
        if store in self.plain:
            return 0
        if not layout.has_integers(type):
            return own.floats
        size, whole = layout.size(type), layout.whole(type)
        around = self.about(region).view(at.plus(Offset(-WIDEST_FLOAT)), size + 2 * WIDEST_FLOAT)
        if own.integers == whole and (type_tag(store)[0] in INTEGER_TAGS or not at.stride):
            # A counter beside an array of floats.
            around = [fact for fact in around if fact.weight is Weight.FIRM]
        near = weigh(around, layout)
        floats = own.floats | near.floats >> WIDEST_FLOAT
        unknown = ~(own.integers | own.pointers) if region.is_dup else 0
        return whole & (floats | unknown) & ~own.pointers | own.either

    def facts_about(self, region: Region) -> list[TypeFact]:
        """Those that accesses and declarations give, without mere hints."""
        return [fact for fact in self.about(region).facts if fact.weight is Weight.FIRM]

    def is_reused(self, store: Instruction, part: Slot) -> bool:
        """Whether local memory holds a pointer at one time and a float at another."""
        places, size = self._places(store.pointer), self._layout.size(part.type)
        return not any(region.is_dup for region, _ in places) and any(
            (fact.type.is_float if part.type.is_pointer else fact.type.is_pointer)
            and at.plus(Offset(part.offset)).may_overlap(
                size, Offset(fact.start, fact.stride), self._layout.size(fact.type)
            )
            for region, at in places
            if region.cells or region.spread_cells
            for fact in self.about(region).near(at.plus(Offset(part.offset)), size)
        )

    def length(self, call: Instruction) -> Value:
        is_realloc = self._program.roles[call] is Role.REALLOCATE
        return size_factors(call)[0] if is_realloc else call.operand(2)

    # Gathering

    def about(self, node: Node) -> Evidence:
        if node not in self._evidence:
            evidence = self._evidence[node] = Evidence(self._layout)
            if isinstance(node, Value):
                evidence.add(self._natural_facts(carried_type(node)), START)
        return self._evidence[node]

    def _natural_facts(self, type: Type) -> list[TypeFact]:
        return [single(*leaf) for leaf in self._layout.leaves(type) if not leaf.type.is_integer]

    def _declared_facts(self, type: Type) -> list[TypeFact]:
        if type not in self._declared:
            self._declared[type] = declared_facts(type, self._layout)
        return self._declared[type]

    def _places(self, pointer: Value) -> list[tuple[Region, Offset]]:
        places = self._points_to.targets(pointer).items()
        return [place for place in places if place[0].kind is not RegionKind.UNKNOWN]

    def _note(self, pointer: Value, facts: list[TypeFact], least: Weight = Weight.LOOSE) -> None:
        for region, at in self._places(pointer) if facts else ():
            self.about(region).add(facts, at, least)

    def _gather(self) -> None:
        program, word = self._program, self._layout.size(self._layout.word)
        for region in self._points_to.all_regions:
            origin = region.origin
            if isinstance(origin, GlobalVariable) and region.kind is RegionKind.GLOBAL:
                self.about(region).add(self._declared_facts(origin.value_type), START)
            elif isinstance(origin, Instruction) and region.kind is RegionKind.STACK:
                self._note_array(origin, origin.source_type, bool(origin.operands), Weight.DECLARED)
            for cell, _ in region.all_cells():
                if not 0 < cell.stride < word:
                    self.about(region).add([single(0, PTR, Weight.HINT)], cell)
        for argument, parameter in zip(
            program.root.arguments, program.goal.parameters, strict=True
        ):
            if parameter.pointee is not None:
                self._note_array(argument, parameter.pointee, True, Weight.HINT)
        for node, at in self._unions.places:
            self.about(node).add(union_facts(), at)
        # Declarations first, since they tell which accesses are plain.
        for instruction in program.instructions:
            if instruction.opcode == "getelementptr" and not instruction.type.is_vector:
                self._gather_from_gep(instruction)
        for instruction in program.instructions:
            self._gather_from(instruction)

    def _note_array(self, pointer: Value, type: Type, repeats: bool, weight: Weight) -> None:
        facts, step = (
            self._declared_facts(type),
            self._layout.size(type) and self._layout.data_layout.alloc_size(type),
        )
        if weight is Weight.HINT:
            facts = [fact._replace(weight=weight) for fact in facts]
            facts += [single(0, type, weight)] if type.is_integer and type is not I8 else []
        for region, at in self._places(pointer) if facts else ():
            self.about(region).add(facts, at.plus(Offset(0, step if repeats else 0)), weight)

    def _gather_from(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        for receiver, (operand, source, target, size) in self._program.flows(instruction):
            if isinstance(operand, ConstantInt):
                self._note_constant(receiver, operand, source, target, size)
            elif self._is_untyped(receiver) or self._is_untyped(operand):
                self._link(operand, Offset(source), receiver, Offset(target), size)
        if opcode in _COUNTING or self._program.roles.get(instruction) is Role.INTEGER:
            for value in (instruction, *instruction.operands):
                self._note_integer(value)
        if opcode in ("load", "store"):
            self._gather_from_access(instruction)
        elif self._program.roles.get(instruction) in (Role.COPY, Role.FILL, Role.REALLOCATE):
            self._gather_from_mem_intrinsic(instruction)

    def _note_constant(
        self, receiver: Value, number: ConstantInt, source: int, target: int, size: int
    ) -> None:
        """No float that anyone writes down has the bits of a small integer other than 0."""
        if (
            not source
            and size == self._layout.size(number.type)
            and 0 < abs(number.signed) < 1 << 12
        ):
            self.about(receiver).add([single(target, number.type, Weight.HINT)], START)

    def _note_integer(self, value: Value) -> None:
        if not value.type.scalar.is_integer or isinstance(value, ConstantInt):
            return
        facts = [single(*leaf, Weight.HINT) for leaf in self._layout.leaves(value.type)]
        self.about(value).add(facts, START)
        if isinstance(value, Instruction) and value.opcode == "zext":
            self._note_integer(value.operand(0))

    def _gather_from_gep(self, gep: Instruction) -> None:
        """Indexing from a pointer declares the type of what it arrives at."""
        type, indices = gep.source_type, gep.operands[1:]
        if not indices or not self._layout.size(type):
            return
        if not type.is_aggregate:
            if type is not I8:
                self._note(gep, [single(*leaf, Weight.HINT) for leaf in self._layout.leaves(type)])
        elif is_record(type):
            start, stride = known_offset(indices[0])
            scale = self._layout.data_layout.alloc_size(type)
            for region, at in self._places(gep.pointer):
                place = at.plus(Offset(start * scale, stride * scale))
                self.about(region).add(self._declared_facts(type), place, Weight.DECLARED)

    def _gather_from_access(self, access: Instruction) -> None:
        type = carried_type(access)
        if not self._layout.has_integers(type):
            self._note(access.pointer, self._natural_facts(type))
            if access in self._unions.carriers:
                self._link_access(access)
        elif self._is_plain(access):
            self.plain[access] = None
            self._note(access.pointer, [single(*leaf) for leaf in self._layout.leaves(type)])
        else:
            self._link_access(access)

    def _link_access(self, access: Instruction) -> None:
        type, tag = carried_type(access), type_tag(access)[0]
        size = self._layout.size(type)
        # Links are kept in the order of the data's travel, so that one sweep gets far.
        if access.opcode == "store":
            value = access.operand(0)
            if isinstance(value, ConstantInt):
                self._note_constant(access, value, 0, 0, size)
            else:
                self._link(value, START, access, START, size)
        for region, at in self._places(access.pointer):
            self._link(region, at, access, START, size)
        if tag in _TAGGED and self._layout.size(_TAGGED[tag]) == size:
            self.about(access).add([single(0, _TAGGED[tag])], START)
        elif tag in INTEGER_TAGS:
            self.about(access).add(
                [single(*leaf, Weight.HINT) for leaf in self._layout.leaves(type)], START
            )

    def _is_plain(self, access: Instruction) -> bool:
        tag, is_field = type_tag(access)
        if tag == TAPE_INTEGER:
            return True
        if access.opcode == "store" and self._points_to.held(access.operand(0)):
            return False
        if any(user.opcode == "inttoptr" for user in access.instruction_users):
            return False
        if is_field and tag in INTEGER_TAGS:
            return True
        type, places = carried_type(access), self._places(access.pointer)
        views = [self.about(region).view(at, self._layout.size(type)) for region, at in places]
        return bool(views) and all(
            any(fact.type is type and fact.weight <= Weight.DECLARED for fact in view)
            for view in views
        )

    def ends(self, call: Instruction) -> list[tuple[Region, Offset]]:
        role = self._program.roles[call]
        pointers = (
            [call] if role is Role.REALLOCATE else call.operands[: 2 if role is Role.COPY else 1]
        )
        return [place for pointer in pointers for place in self._places(pointer)]

    def _gather_from_mem_intrinsic(self, call: Instruction) -> None:
        length, ends = self.length(call), self.ends(call)
        size = length.value if isinstance(length, ConstantInt) else None
        is_fill = self._program.roles[call] is Role.FILL
        # Shifting an array by one, over and over, must come to an end.
        is_shift = size is not None and size > SHORT_COPY and len(dict(ends)) < len(ends)
        drift = (
            gcd(*(at.start - ends[0][1].start for _, at in ends)) if size is None or is_shift else 0
        )
        self._evidence[call] = Evidence(self._layout)
        for region, at in reversed(ends):
            self._links.append(
                _Link(region, at.plus(Offset(0, 0 if is_fill else drift)), call, START, size)
            )
        fields = call.metadata.get("tbaa.struct")
        items = fields.elements if fields is not None else ()
        end = 0
        for offset, width, tag in zip(items[::3], items[1::3], items[2::3], strict=False):
            if isinstance(offset, ConstantInt) and isinstance(width, ConstantInt):
                name = read_type_tag(tag)[0]
                facts = [
                    single(at, I8, Weight.HINT) for at in range(end, offset.value)[:WIDEST_FLOAT]
                ]
                if name in _TAGGED and self._layout.size(_TAGGED[name]) == width.value:
                    facts.append(single(offset.value, _TAGGED[name]))
                elif name in INTEGER_TAGS and 0 < width.value <= WIDEST_FLOAT:
                    facts.append(single(offset.value, IntType(8 * width.value)))
                self.about(call).add(facts, START)
                end = offset.value + width.value

    def _link(
        self, first: Node, first_at: Offset, second: Node, second_at: Offset, size: int
    ) -> None:
        # One value for uninitialized bytes serves for bytes of every type.
        frozen = (
            first.operands if isinstance(first, Instruction) and first.opcode == "freeze" else ()
        )
        if not any(isinstance(each, Constant) for each in frozen):
            self._links.append(_Link(first, first_at, second, second_at, size))

    def _spread(self) -> None:
        links, is_changed = self._links, True
        while is_changed:
            is_changed = False
            for first, first_at, second, second_at, size in (*links, *reversed(links)):
                is_changed |= self._pass(first, first_at, second, second_at, size)
                is_changed |= self._pass(second, second_at, first, first_at, size)
            is_changed = is_changed or self._find_disguises()

    def _find_disguises(self) -> bool:
        """An integer field may be where the bits of a float are kept. False if none is new."""
        for call in self._program.calls(Role.COPY):
            length = self.length(call)
            facts = self.about(call).facts if isinstance(length, ConstantInt) else ()
            sizes = (self._layout.size(each.type) for each in facts if each.type.is_float)
            if any(ConstantInt(length.type, size) is length for size in sizes):
                self._disguised.update(self.ends(call))
        found = list(filter(self._is_disguised, self.plain))
        for access in found:
            del self.plain[access]
            self._link_access(access)
            self._disguised.update(self._places(access.pointer))
        return bool(found)

    def _is_disguised(self, access: Instruction) -> bool:
        if type_tag(access)[0] == TAPE_INTEGER:
            return False
        facts = self.about(access.operand(0) if access.opcode == "store" else access).facts
        counts = any(each.type.is_integer and each.weight is Weight.HINT for each in facts)
        if any(f.type.is_float and (f.weight is Weight.FIRM or not counts) for f in facts):
            return True
        size = self._layout.size(carried_type(access))
        return any(
            self.about(region).has_float_exactly(at)
            or any(
                region is other and at.may_overlap(size, place, 1)
                for other, place in self._disguised
            )
            for region, at in self._places(access.pointer)
        )

    def _pass(self, source: Node, at: Offset, target: Node, to: Offset, size: int | None) -> bool:
        if isinstance(target, Value) and not self._is_open(target):
            return False
        if isinstance(source, Instruction) and self._program.roles.get(source) is Role.FILL:
            return False
        return self.about(target).add(self.about(source).view(at, size), to)

    def _is_open(self, value: Value) -> bool:
        """Whether only its uses and origins can tell what a value holds."""
        if isinstance(value, Instruction):
            if self._program.roles.get(value) in (Role.COPY, Role.FILL, Role.REALLOCATE):
                return True
            if value.opcode in _COUNTING and not self._points_to.held(value):
                return False
        return self._is_untyped(value) and not isinstance(value, Constant)

    def _is_untyped(self, value: Value) -> bool:
        return value in self._unions.carriers or self._layout.has_integers(carried_type(value))

    def _open_cells(self) -> bool:
        """A pointer of the caller's may be copied as bytes before it is loaded as a pointer."""
        opened = False
        for region in list(self._points_to.all_regions):
            for fact in self.about(region).facts if region.has_history else ():
                if fact.type.is_pointer and fact.weight is not Weight.HINT:
                    cell = START.plus(Offset(fact.start, fact.stride))
                    opened |= self._points_to.open_cell(region, cell, cell)
        return opened
