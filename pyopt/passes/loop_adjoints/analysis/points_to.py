"""Which memory each pointer may point to, and at which offsets.

The analysis ignores the order of instructions. It follows pointers through memory, through
`memcpy`, and through integers, vectors and aggregates.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from math import gcd

from pyopt.analysis.effects import may_write_memory
from pyopt.ir import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantSplat,
    GlobalAlias,
    GlobalValue,
    GlobalVariable,
    Instruction,
    Value,
)
from pyopt.passes.loop_adjoints.analysis.offsets import ANYWHERE, START, Offset, spaced
from pyopt.passes.loop_adjoints.program import Passing, Program
from pyopt.passes.loop_adjoints.rules.library import TAPE_INTEGER, Role, type_tag

# A short copy is followed cell by cell; a longer one from an array is taken to go anywhere.
SHORT_COPY = 256


class RegionKind(Enum):
    STACK = auto()
    HEAP = auto()
    GLOBAL = auto()
    FUNCTION = auto()
    # The caller's memory, reached from a parameter or from a global that holds a pointer.
    CALLER = auto()
    # Whatever an unknown function hands out.
    UNKNOWN = auto()


class Region:
    """All the memory that comes from one alloca, allocation, global or outside pointer."""

    def __init__(self, kind: RegionKind, origin: Value, parent: Region | None = None) -> None:
        self.kind, self.origin = kind, origin
        # The parameter's or global's region that this was reached from.
        self.root: Region = parent.root if parent else self
        # The caller provides a shadow.
        self.is_dup: bool = parent is not None and parent.is_dup
        # It may hold pointers that were stored before the call.
        self.has_history = kind is RegionKind.CALLER
        # Memory of the caller's may be this, under another name.
        self.is_shared = kind in (RegionKind.CALLER, RegionKind.GLOBAL, RegionKind.UNKNOWN)
        # The pointers in it, at known and at varying offsets.
        self.cells: dict[int, Targets] = {}
        self.spread_cells: dict[Offset, Targets] = {}
        # The cells whose pointers from before the call have a region.
        self.opened: set[Offset] = set()

    @property
    def is_constant(self) -> bool:
        """Whether this is a global that nothing writes to."""
        return self.kind is RegionKind.GLOBAL and not self.has_history

    def all_cells(self) -> list[tuple[Offset, Targets]]:
        return [
            *((Offset(at), each) for at, each in self.cells.items()),
            *self.spread_cells.items(),
        ]

    def pointees(self) -> Iterator[Region]:
        return (region for _, targets in self.all_cells() for region in targets)


Targets = dict[Region, Offset]


def reachable(regions: Iterable[Region]) -> list[Region]:
    found = list(dict.fromkeys(regions))
    seen = set(found)
    for region in found:
        for pointee in region.pointees():
            if pointee not in seen:
                seen.add(pointee)
                found.append(pointee)
    return found


def is_never_written(variable: GlobalVariable) -> bool:
    if variable.is_constant:
        return not variable.is_declaration
    if not variable.has_local_linkage or not variable.has_final_initializer:
        return False
    pending: list[Value] = [variable]
    for pointer in pending:
        for user in pointer.users:
            if not isinstance(user, Instruction | ConstantExpr):
                return False
            if user.opcode == "getelementptr":
                pending.append(user)
            elif user.opcode != "load":
                return False
    return True


class PointsTo:
    def __init__(self, program: Program) -> None:
        self._program, self._layout = program, program.layout
        self._pointer_size = self._layout.size(self._layout.word)
        # For each value, what the pointer at each of its offsets may point to.
        self._held: dict[Value, dict[int, Targets]] = {}
        self._children: dict[tuple[object, Region], Region] = {}
        self._unread: list[Region] = []
        self._is_changed = False
        self.regions: dict[Value, Region] = {}
        self.unknown = Region(RegionKind.UNKNOWN, program.root)
        self.unknown.spread_cells[ANYWHERE] = {self.unknown: ANYWHERE}
        self.all_regions = [self.unknown]
        for argument, parameter in zip(
            program.root.arguments, program.goal.parameters, strict=True
        ):
            is_dup = parameter.passing is Passing.DUP
            for offset, type in self._layout.leaves(argument.type):
                if type.is_pointer or (is_dup and type is argument.type is self._layout.word):
                    region = self._new(RegionKind.CALLER, argument)
                    region.is_dup = is_dup
                    self._add(argument, offset, {region: START})
        self.solve()

    def held(self, value: Value) -> dict[int, Targets]:
        if value not in self._held and isinstance(value, Constant) and not value.is_literal:
            self._held[value] = self._in_constant(value)
        return self._held.get(value, {})

    def targets(self, pointer: Value) -> Targets:
        return self.held(pointer).get(0, {})

    def all_targets(self, value: Value) -> list[Region]:
        return [region for targets in self.held(value).values() for region in targets]

    def solve(self) -> None:
        while True:
            self._is_changed = False
            for instruction in self._program.instructions:
                self._visit(instruction)
            while self._unread:
                self._read_initializer(self._unread.pop())
            if not self._is_changed:
                break
        outside = (region for region in self.all_regions if region.is_shared)
        for region in reachable(outside):
            region.is_shared = True

    def open_cell(self, region: Region, cell: Offset, reader: object) -> bool:
        """Give a region to the pointer that a cell held before the call. False if it has one."""
        if not region.has_history or cell in region.opened:
            return False
        region.opened.add(cell)
        # One region for each reader, so that a linked list is not endless.
        key = reader, region.root
        if key not in self._children:
            self._children[key] = self._new(RegionKind.CALLER, region.origin, region)
        self._write(region, cell, {self._children[key]: START})
        return True

    def adopt_strays(self) -> bool:
        """An address made from an unknown integer is elsewhere. False if there is none."""
        casts = (each for each in self._program.instructions if each.opcode == "inttoptr")
        strays = [each for each in casts if not self.held(each)]
        for stray in strays:
            for offset, _ in self._layout.leaves(stray.type):
                self._add(stray, offset, {self.unknown: ANYWHERE})
        return bool(strays)

    def _new(self, kind: RegionKind, origin: Value, parent: Region | None = None) -> Region:
        self.all_regions.append(Region(kind, origin, parent))
        return self.all_regions[-1]

    def _region_of(self, origin: Value, kind: RegionKind) -> Targets:
        if origin not in self.regions:
            region = self.regions[origin] = self._new(kind, origin)
            if isinstance(origin, GlobalVariable):
                region.has_history = not is_never_written(origin)
                region.is_dup = "enzyme_shadow" in origin.metadata
                self._unread.append(region)
        return {self.regions[origin]: START}

    def _read_initializer(self, region: Region) -> None:
        variable = region.origin
        assert isinstance(variable, GlobalVariable)
        # The rest of the program may have pointed it at another global.
        stores = (user for user in variable.instruction_users if user.opcode == "store")
        stored = [store.operand(0) for store in stores if store.pointer is variable]
        for value in (variable.initializer, *stored):
            if isinstance(value, Constant):
                for offset, targets in self.held(value).items():
                    self._write(region, Offset(offset), targets)

    def _in_constant(self, root: Constant) -> dict[int, Targets]:
        found: dict[int, Targets] = {}
        pending: list[tuple[int, Value, Offset]] = [(0, root, START)]
        while pending:
            at, constant, step = pending.pop()
            if not isinstance(constant, Constant) or constant.is_literal:
                continue
            if isinstance(constant, GlobalAlias):
                pending.append((at, constant.aliasee, step))
            elif isinstance(constant, GlobalValue):
                kind = (
                    RegionKind.GLOBAL
                    if isinstance(constant, GlobalVariable)
                    else RegionKind.FUNCTION
                )
                (region,) = self._region_of(constant, kind)
                self._merge(found.setdefault(at, {}), {region: step})
            elif isinstance(constant, ConstantAggregate | ConstantSplat):
                for index, member in enumerate(self._layout.members(constant.type)):
                    pending.append((at + member.offset, constant.element(index), step))
            elif isinstance(constant, ConstantExpr) and constant.opcode == "getelementptr":
                step = step.plus(self._layout.gep_step(constant))
                pending.append((at, constant.operands[0], step))
            else:
                is_cast = isinstance(constant, ConstantExpr) and constant.opcode.is_cast
                pending += [(at, each, step if is_cast else ANYWHERE) for each in constant.operands]
        return found

    def _merge(self, into: Targets, more: Targets) -> None:
        for region, offset in list(more.items()):
            old = into.get(region)
            if old != offset:
                new = into[region] = offset if old is None else old.join(offset)
                self._is_changed |= new != old

    def _add(self, value: Value, offset: int, targets: Targets) -> None:
        if targets:
            self._merge(self._held.setdefault(value, {}).setdefault(offset, {}), targets)

    def _write(self, region: Region, cell: Offset, targets: Targets) -> None:
        if cell.stride:
            self._merge(region.spread_cells.setdefault(cell, {}), targets)
        else:
            self._merge(region.cells.setdefault(cell.start, {}), targets)

    def read(self, region: Region, cell: Offset) -> list[Targets]:
        found = [each for at, each in region.spread_cells.items() if at.may_overlap(1, cell, 1)]
        if cell.stride:
            return found + [
                each for at, each in region.cells.items() if at % cell.stride == cell.start
            ]
        return [*found, region.cells.get(cell.start, {})]

    def _visit(self, instruction: Instruction) -> None:
        for receiver, move in self._program.flows(instruction):
            for offset, targets in list(self.held(move.operand).items()):
                if move.source <= offset < move.source + move.size:
                    self._add(receiver, offset - move.source + move.target, targets)
        opcode = instruction.opcode
        if opcode == "getelementptr":
            self._visit_gep(instruction)
        elif opcode == "load":
            self._visit_load(instruction)
        elif opcode == "store":
            self._visit_store(instruction.operand(0), instruction.pointer)
        elif opcode == "alloca":
            self._add(instruction, 0, self._region_of(instruction, RegionKind.STACK))
        elif opcode.is_call:
            self._visit_call(instruction)
        elif opcode in ("atomicrmw", "cmpxchg"):
            self._visit_store(instruction.operands[-1], instruction.pointer)
            self._visit_load(instruction)
        elif (opcode.is_binary or opcode.is_cast) and instruction not in self._program.moves:
            self._visit_arithmetic(instruction)

    def _visit_arithmetic(self, instruction: Instruction) -> None:
        operands = instruction.operands
        is_difference = instruction.opcode == "sub" and bool(self.held(operands[1]))
        if instruction.type.scalar.is_float or is_difference:
            return
        regions = [region for operand in operands for region in self.all_targets(operand)]
        for offset, _ in self._layout.leaves(instruction.type) if regions else ():
            self._add(instruction, offset, dict.fromkeys(regions, ANYWHERE))

    def _visit_gep(self, gep: Instruction) -> None:
        held, step = self.held(gep.pointer), self._layout.gep_step(gep)
        for offset, _ in self._layout.leaves(gep.type):
            targets = held.get(offset if gep.pointer.type.is_vector else 0, {})
            self._add(gep, offset, {region: at.plus(step) for region, at in targets.items()})

    def _visit_load(self, load: Instruction) -> None:
        is_bytes = load.type.is_vector and load.type.scalar.is_integer
        for offset, type in [(0, load.type)] if is_bytes else self._layout.leaves(load.type):
            if not type.is_pointer and (
                not type.scalar.is_integer
                or self._layout.size(type) < self._pointer_size
                or type_tag(load)[0] == TAPE_INTEGER
            ):
                continue
            for region, at in list(self.targets(load.pointer).items()):
                for inner in range(offset, offset + self._layout.size(type), self._pointer_size):
                    cell = at.plus(Offset(inner))
                    if type.is_pointer:
                        self.open_cell(region, cell, (load, inner))
                    for targets in self.read(region, cell):
                        self._add(load, inner, targets)

    def _visit_store(self, value: Value, pointer: Value) -> None:
        for offset, targets in self.held(value).items():
            for region, at in self.targets(pointer).items():
                self._write(region, at.plus(Offset(offset)), targets)

    def _visit_call(self, call: Instruction) -> None:
        role = self._program.roles[call]
        if role in (Role.ALLOCATE, Role.REALLOCATE):
            self._add(call, 0, self._region_of(call, RegionKind.HEAP))
        if role is Role.COPY:
            self._visit_copy(call)
        if role in (Role.REALLOCATE, Role.COPY, Role.FILL):
            if call.type.is_pointer:
                self._add(call, 0, self.targets(call.operand(0)))
        elif role is Role.INTEGER or call.intrinsic == "llvm.ptrmask":
            regions = [region for each in call.arguments for region in self.all_targets(each)]
            self._add(call, 0, dict.fromkeys(regions, ANYWHERE))
        elif role in (Role.INERT, Role.RULE):
            self._visit_outside_call(call, may_keep=False)
        elif role is Role.INACTIVE or self.is_opaque(call):
            self._visit_outside_call(call, may_write_memory(call))

    def is_opaque(self, call: Instruction) -> bool:
        """Whether a call may run code that is not known."""
        if self._program.roles[call] is not Role.UNKNOWN:
            return False
        if isinstance(call.callee, Constant):
            return True
        return any(each.kind is not RegionKind.FUNCTION for each in self.targets(call.callee))

    def _visit_outside_call(self, call: Instruction, may_keep: bool) -> None:
        outside = {self.unknown: ANYWHERE}
        given = reachable(region for each in call.arguments for region in self.all_targets(each))
        given = [region for region in given if region.kind is not RegionKind.FUNCTION]
        for offset, type in self._layout.leaves(call.type):
            if type.is_pointer:
                self._add(call, offset, outside | dict.fromkeys(given, ANYWHERE))
        for region in given if may_keep else ():
            if not region.is_constant:
                region.is_shared = True
                self._write(region, ANYWHERE, outside)

    def _visit_copy(self, copy: Instruction) -> None:
        target, source, length = copy.arguments[:3]
        size = length.value if isinstance(length, ConstantInt) else None
        for origin, start in list(self.targets(source).items()):
            for cell, targets in origin.all_cells():
                places = _within(cell.plus(spaced(-start.start, start.stride)), size)
                for region, at in list(self.targets(target).items()):
                    # Shifting an array by one, over and over, must come to an end.
                    is_endless = size is None or (size > SHORT_COPY and region is origin)
                    drift = gcd(at.start - start.start) if is_endless else 0
                    for place in places:
                        self._write(region, at.plus(place).plus(Offset(0, drift)), targets)


def _within(place: Offset, size: int | None) -> list[Offset]:
    if not place.stride:
        return [place] if place.start >= 0 and (size is None or place.start < size) else []
    if size is None or size > SHORT_COPY or place.stride < 4:
        return [place]
    return [Offset(at) for at in range(place.start, size, place.stride)]
