"""Andersen-style points-to analysis, with offsets.

It finds which regions of memory each pointer may point to, and where in them. It ignores the order
of instructions, and repeats its rules until nothing changes. The invariant is that every address a
value can hold at run time lies in one of its targets. Pointers are followed through memory, through
`memcpy`, and through integers, vectors and aggregates.

The caller's memory is discovered as it is read: the first load of a pointer from a cell "opens" the
cell, which gives a region to whatever it pointed to before the call.
"""

from __future__ import annotations

from collections.abc import Collection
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
from pyopt.passes.loop_adjoints.analysis.global_uses import assigned_before_use, is_never_written
from pyopt.passes.loop_adjoints.analysis.offsets import ANYWHERE, START, Offset, spaced
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, Targets, reachable
from pyopt.passes.loop_adjoints.analysis.sentinels import HashTables, impossible_targets
from pyopt.passes.loop_adjoints.program import Passing, Program
from pyopt.passes.loop_adjoints.rules.barriers import EXTERNAL, INACTIVE, is_barrier
from pyopt.passes.loop_adjoints.rules.library import (
    TAPE_INTEGER,
    Role,
    changes_links,
    link_offsets,
    type_tag,
)

# A short copy is followed cell by cell; a longer one from an array is taken to go anywhere.
SHORT_COPY = 256
_LARGEST_ALIGNMENT = 4096


class PointsTo:
    """The targets of all pointers in a program, and of those in its memory."""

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
        # Text, streams and files; see `prepare/non_numeric.py`.
        self.external = Region(RegionKind.UNKNOWN, program.root)
        self.all_regions = [self.unknown, self.external]
        for argument, parameter in zip(
            program.root.arguments, program.goal.parameters, strict=True
        ):
            is_dup = parameter.passing is Passing.DUP
            for offset, type in self._layout.leaves(argument.type):
                if type.is_pointer or (is_dup and type is argument.type is self._layout.word):
                    region = self._new(RegionKind.CALLER, argument)
                    region.is_dup = is_dup
                    self._add(argument, offset, {region: START})
        # The targets that an address computation must drop; see `sentinels.py`.
        self._impossible: dict[Instruction, set[Region]] = {}
        # The loads of any type that type analysis has found to read a pointer in a union.
        self.union_loads: Collection[Value] = ()
        self._hash_tables = HashTables(program)
        self.solve()
        if self._hash_tables.places:
            self._forget()
            self.solve()
        self._impossible = impossible_targets(program, self)
        if self._impossible:
            self._forget()
            self.solve()

    def _forget(self) -> None:
        """Go back to the start, but keep the regions."""
        parameters = (each for each in self._program.root.arguments if each in self._held)
        self._held = {each: self._held[each] for each in parameters}
        for region in self.all_regions:
            if region is not self.unknown:
                region.cells, region.spread_cells = {}, {}
                region.opened = {cell: old for cell, old in region.opened.items() if old is None}
            if region.kind is RegionKind.GLOBAL:
                self._unread.append(region)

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
        # One region for each reader, so that a linked list is not endless.
        key = reader, region.root
        if key not in self._children:
            self._children[key] = self._new(RegionKind.CALLER, region.origin, region)
        region.opened[cell] = self._children[key]
        self._write(region, cell, {self._children[key]: START})
        return True

    def adopt_strays(self) -> bool:
        """An address made from an unknown integer is elsewhere. False if there is none."""
        casts = (each for each in self._program.instructions if each.opcode == "inttoptr")
        # A constant address is Rust's stand-in for an empty buffer.
        computed = (each for each in casts if not isinstance(each.operand(0), ConstantInt))
        strays = [each for each in computed if not self.held(each) and each not in self.union_loads]
        for stray in strays:
            for offset, _ in self._layout.leaves(stray.type):
                self._add(stray, offset, {self.unknown: ANYWHERE})
        return self._adopt_library_pointers() or bool(strays)

    def _adopt_library_pointers(self) -> bool:
        """A pointer that no store has set, as a stream's vtable, may have been set by a library."""
        barriers = (
            each for each in self._program.calls(Role.BARRIER) if is_barrier(each, EXTERNAL)
        )
        handed_out = {region for each in barriers for region in self.targets(each.operand(0))}
        loads = (each for each in self._program.instructions if each.opcode == "load")
        unset = [
            load
            for load in loads
            if load.type.is_pointer and not self.held(load)
            if not handed_out.isdisjoint(self.targets(load.pointer))
        ]
        for load in unset:
            self._add(load, 0, {self.external: ANYWHERE})
        return bool(unset)

    def _new(self, kind: RegionKind, origin: Value, parent: Region | None = None) -> Region:
        self.all_regions.append(Region(kind, origin, parent))
        return self.all_regions[-1]

    def _region_of(self, origin: Value, kind: RegionKind) -> Targets:
        if origin not in self.regions:
            region = self.regions[origin] = self._new(kind, origin)
            if isinstance(origin, GlobalVariable):
                region.has_history = not is_never_written(origin)
                region.is_dup = "enzyme_shadow" in origin.metadata
                region.is_inactive = INACTIVE in origin.metadata
                for offset in assigned_before_use(origin, self._program):
                    region.opened[Offset(offset)] = None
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
        # The low bits of an address only tell how it is aligned.
        mask = operands[-1] if instruction.opcode in ("and", "urem") else None
        is_remainder = isinstance(mask, ConstantInt) and mask.value <= _LARGEST_ALIGNMENT
        if instruction.type.scalar.is_float or is_difference or is_remainder:
            return
        regions = [region for operand in operands for region in self.all_targets(operand)]
        for offset, _ in self._layout.leaves(instruction.type) if regions else ():
            self._add(instruction, offset, dict.fromkeys(regions, ANYWHERE))

    def _visit_gep(self, gep: Instruction) -> None:
        held, step = self.held(gep.pointer), self._layout.gep_step(gep)
        dropped, tables = self._impossible.get(gep, ()), self._hash_tables
        for offset, _ in self._layout.leaves(gep.type):
            targets = held.get(offset if gep.pointer.type.is_vector else 0, {})
            moved: Targets = {}
            for region, at in targets.items():
                end = tables.stepped(gep, region, at, step) if tables.places else at.plus(step)
                if end is not None and region not in dropped:
                    moved[region] = end
            self._add(gep, offset, moved)

    def _visit_load(self, load: Instruction) -> None:
        is_bytes = load.type.is_vector and load.type.scalar.is_integer
        for offset, type in [(0, load.type)] if is_bytes else self._layout.leaves(load.type):
            if not type.is_pointer and (
                not (type.scalar.is_integer or load in self.union_loads)
                or self._layout.size(type) < self._pointer_size
                or type_tag(load)[0] == TAPE_INTEGER
            ):
                continue
            for region, at in list(self.targets(load.pointer).items()):
                if region is self.external:
                    if type.is_pointer:
                        self._add(load, offset, {region: ANYWHERE})
                    continue
                for inner in range(offset, offset + self._layout.size(type), self._pointer_size):
                    cell = at.plus(Offset(inner))
                    if type.is_pointer:
                        self.open_cell(region, cell, (load, inner))
                    for targets in self.read(region, cell):
                        self._add(load, inner, targets)

    def _visit_store(self, value: Value, pointer: Value) -> None:
        for offset, targets in self.held(value).items():
            for region, at in self.targets(pointer).items():
                cell = at.plus(Offset(offset))
                self._hash_tables.note_store(region, cell, targets)
                self._write(region, cell, targets)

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
        elif role is Role.NON_NUMERIC or is_barrier(call, EXTERNAL):
            for offset, type in self._layout.leaves(call.type):
                if type.is_pointer:
                    self._add(call, offset, {self.external: ANYWHERE})
        elif role is Role.BARRIER:
            for offset in list(self.held(call.operand(0))):
                self._add(call, offset, {self.unknown: ANYWHERE})
        elif role is Role.LINK:
            self._visit_links(call)
        elif role in (Role.INERT, Role.RULE, Role.CUSTOM):
            self._visit_outside_call(call, may_keep=False)
        elif role is Role.INACTIVE or self.is_opaque(call):
            self._visit_outside_call(call, may_write_memory(call))

    def linked_nodes(self, call: Instruction) -> Targets:
        """All the nodes of the lists or trees that a call of the library is given."""
        nodes: Targets = {}
        pending = [place for each in call.arguments for place in self.targets(each).items()]
        while pending:
            region, at = pending.pop()
            joined = nodes[region].join(at) if region in nodes else at
            if nodes.get(region) != joined:
                nodes[region] = joined
                for link in link_offsets(call):
                    cell = joined.plus(Offset(link))
                    self.open_cell(region, cell, call)
                    pending += [place for each in self.read(region, cell) for place in each.items()]
        return nodes

    def _visit_links(self, call: Instruction) -> None:
        nodes = self.linked_nodes(call)
        if call.type.is_pointer:
            self._add(call, 0, nodes)
        for region, at in nodes.items() if changes_links(call) else ():
            for link in link_offsets(call):
                self._write(region, at.plus(Offset(link)), nodes)

    def is_opaque(self, call: Instruction) -> bool:
        """Whether a call may run code that is not known."""
        if self._program.roles[call] is not Role.UNKNOWN:
            return False
        if isinstance(call.callee, Constant):
            return True
        return any(each.kind is not RegionKind.FUNCTION for each in self.targets(call.callee))

    def _visit_outside_call(self, call: Instruction, may_keep: bool) -> None:
        outside = {self.unknown: ANYWHERE}
        passed = (region for each in call.arguments for region in self.all_targets(each))
        given = reachable(region for region in passed if region is not self.external)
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
            for cell, targets in origin.all_cells() if origin is not self.external else ():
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
