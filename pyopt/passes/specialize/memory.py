"""What is in memory at one point of a function, as far as it can decide a call.

Only objects that have not escaped are tracked: stack slots, fresh allocations, and those of a
caller that it has vouched for. The invariant is that every pointer to a tracked object, whether in
a register or in memory, is known as such. So code that is given no such pointer cannot change the
object, and neither can another thread. As soon as a pointer would be lost sight of, its object
escapes, together with all that the object points to, and nothing is known of it from then on.

Of an object's contents only cells are kept: fields that hold a pointer into a tracked object, or
the address of a function or of a table of functions.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from pyopt.analysis.object_pointers import ObjectPointer
from pyopt.analysis.type_based_aliasing import access_type, types_may_alias
from pyopt.ir import Instruction, MDNode, Type
from pyopt.passes.specialize.known import ANYTHING, Known, join, renamed, widen

# These keep the cost of an instruction constant. What does not fit is not tracked.
_MOST_OBJECTS, _MOST_CELLS, _MOST_PASSED_OBJECTS = 512, 64, 32


class Cell(NamedTuple):
    """The bytes from `start` to `end` of an object hold a value of `type`."""

    start: int
    end: int
    type: Type
    known: Known
    # The `!tbaa` types of stores that may have hit these bytes. The value still holds for a load
    # that cannot alias any of them.
    hazards: frozenset[MDNode] = frozenset()


class Contents(NamedTuple):
    """An object's size, if that is known, and its cells in order."""

    size: int | None
    cells: tuple[Cell, ...] = ()

    @property
    def pointers(self) -> list[ObjectPointer]:
        return [pointer for cell in self.cells for pointer in cell.known.pointers]

    def mapped(self, change: Callable[[Known], Known]) -> Contents:
        """With the value of each cell changed. A cell of which nothing is known is dropped."""
        cells = [cell._replace(known=change(cell.known)) for cell in self.cells]
        return Contents(self.size, tuple(cell for cell in cells if cell.known != ANYTHING))


class Memory:
    """The tracked objects, by name. Methods that may let one escape are told `at` what."""

    def __init__(self) -> None:
        self.objects: dict[Hashable, Contents] = {}
        self.escapes: dict[Hashable, Instruction] = {}
        # The object of every change so far, on any path. All copies share this list.
        self.changes: list[Hashable] = []
        self._capacity = _MOST_OBJECTS

    @staticmethod
    def untracked() -> Memory:
        """A memory that has no room for any object."""
        memory = Memory()
        memory._capacity = 0
        return memory

    def copy(self) -> Memory:
        other = Memory()
        other.objects, other.escapes = self.objects.copy(), self.escapes.copy()
        other.changes, other._capacity = self.changes, self._capacity
        return other

    @property
    def is_full(self) -> bool:
        return len(self.objects) + len(self.escapes) >= self._capacity

    def allocate(self, name: Hashable, size: int | None) -> Known:
        """Start to track a new object, and give a pointer to it."""
        if self.is_full:
            return ANYTHING
        self.objects[name] = Contents(size)
        return Known((ObjectPointer(name),))

    def update(self, name: Hashable, contents: Contents) -> None:
        self.objects[name] = contents
        self.changes.append(name)

    def tracked(self, known: Known) -> Known:
        """The same value, in which pointers to objects that are no longer tracked are unknown."""
        objects = [each.object for each in known.pointers]
        if all(name in self.objects for name in objects):
            return known
        return renamed(known, {name: name for name in objects if name in self.objects}, known.mask)

    def escape(self, pointers: Iterable[ObjectPointer], at: Instruction) -> None:
        pending = list(pointers)
        while pending:
            name = pending.pop().object
            if name in self.objects:
                pending += self.objects.pop(name).pointers
                self.escapes[name] = at
                self.changes.append(name)

    # Reading and writing

    def cells_at(self, pointer: ObjectPointer, size: int | None) -> list[Cell]:
        """The cells that an access may touch."""
        contents = self.objects.get(pointer.object)
        cells = contents.cells if contents is not None else ()
        return [cell for cell in cells if pointer.may_touch(size, cell.start, cell.end)]

    def read(self, pointer: ObjectPointer, size: int, type: Type, at: Instruction) -> Known:
        result = ANYTHING
        for cell in self.cells_at(pointer, size):
            if _is_cell_at(cell, pointer, type) and _is_unharmed_for(cell, at):
                result = cell.known
            else:
                self.escape(cell.known.pointers, at)
        return result

    def read_blindly(self, source: Known, size: int | None, at: Instruction) -> None:
        """Allow for a read whose result is not followed."""
        for pointer in source.pointers:
            for cell in self.cells_at(pointer, size):
                self.escape(cell.known.pointers, at)

    def write(self, target: Known, size: int, type: Type, value: Known, at: Instruction) -> None:
        """A strong update if `target` is one certain place, and otherwise a weak one."""
        places = [each for each in target.pointers if each.is_exact]
        if len(places) < len(target.options) or not all(map(self._has_room, places)):
            self.clobber(target, size, at)
            self.escape(value.pointers, at)
            return
        for place in places:
            held = value
            if len(places) > 1:
                # What may stay in the place is either part of the join, or escapes by this read.
                held = join(self.read(place, size, type, at), value)
            self._remove_cells(place, size, at, is_certain=True)
            self._add_cell(Cell(place.offset, place.offset + size, type, held), place.object, at)

    def clobber(self, target: Known, size: int | None, at: Instruction) -> None:
        """Allow for a write of unknown bytes."""
        for pointer in target.pointers:
            self._remove_cells(pointer, size, at, is_certain=len(target.options) == 1)

    def add_hazard(self, target: Known, size: int, type: MDNode) -> None:
        """Allow for a store of this `!tbaa` type whose place in the object is not certain."""
        for pointer in target.pointers:
            hit = [cell for cell in self.cells_at(pointer, size) if type not in cell.hazards]
            if hit:
                old = self.objects[pointer.object]
                marked = {cell: cell._replace(hazards=cell.hazards | {type}) for cell in hit}
                cells = tuple(marked.get(cell, cell) for cell in old.cells)
                self.update(pointer.object, Contents(old.size, cells))

    def _has_room(self, place: ObjectPointer) -> bool:
        contents = self.objects.get(place.object)
        return contents is not None and len(contents.cells) < _MOST_CELLS

    def _remove_cells(
        self, pointer: ObjectPointer, size: int | None, at: Instruction, is_certain: bool
    ) -> None:
        removed = self.cells_at(pointer, size)
        if not removed:
            return
        old = self.objects[pointer.object]
        kept = tuple(cell for cell in old.cells if cell not in removed)
        self.update(pointer.object, Contents(old.size, kept))
        for cell in removed:
            # A pointer that may survive the write could still be loaded, as an unknown value.
            if not (is_certain and is_within(cell, pointer, size)):
                self.escape(cell.known.pointers, at)

    def _add_cell(self, cell: Cell, name: Hashable, at: Instruction) -> None:
        if name not in self.objects:
            self.escape(cell.known.pointers, at)
        elif cell.known != ANYTHING:
            size, cells = self.objects[name]
            self.update(name, Contents(size, _in_order([*cells, cell])))

    # Joining paths

    def absorb(self, other: Memory) -> None:
        """Keep what holds on this path and on that of `other`.

        An object that only one path has allocated stays as it is there, since no pointer from the
        other path can lead to it.
        """
        for name, theirs in other.objects.items():
            ours = self.objects.setdefault(name, theirs)
            if ours is not theirs:
                self.objects[name] = _join_contents(ours, theirs)
        escapes = other.escapes | self.escapes
        for name in [name for name in self.objects if name in escapes]:
            self.escape([ObjectPointer(name)], escapes[name])
        self.escapes.update(escapes)

    def forget_newer(self, older: Memory, carried: list[ObjectPointer], at: Instruction) -> None:
        """Drop the objects that a loop has allocated, whose names its next trip will use again.

        Those that the next trip can still reach, by a `carried` pointer or from memory, escape.
        """
        newer = {name for name in (*self.objects, *self.escapes) if not older._has_seen(name)}
        if not newer:
            return
        held = [
            p for name, each in self.objects.items() if name not in newer for p in each.pointers
        ]
        self.escape([pointer for pointer in (*carried, *held) if pointer.object in newer], at)
        for name in newer:
            self.objects.pop(name, None)
            self.escapes.pop(name, None)
        self.objects = {name: each.mapped(self.tracked) for name, each in self.objects.items()}

    def widen_changes(self, assumed: Memory, passes: int) -> None:
        """Generalize the cells that a loop has changed from what was `assumed` at its header."""
        for name, (size, cells) in self.objects.items():
            steady = assumed.objects[name].cells
            widened = [
                cell if cell in steady else cell._replace(known=widen(cell.known, passes))
                for cell in cells
            ]
            self.objects[name] = Contents(size, tuple(c for c in widened if c.known != ANYTHING))

    def _has_seen(self, name: Hashable) -> bool:
        return name in self.objects or name in self.escapes

    # Crossing calls

    def number(self, roots: Iterable[ObjectPointer]) -> dict[Hashable, Hashable] | None:
        """Number the tracked objects that `roots` lead to. None if there are too many."""
        numbers: dict[Hashable, Hashable] = {}
        pending = list(roots)
        for name, _, _ in pending:
            if name in self.objects and name not in numbers:
                numbers[name] = len(numbers)
                pending += self.objects[name].pointers
                if len(numbers) > _MOST_PASSED_OBJECTS:
                    return None
        return numbers


def is_within(cell: Cell, pointer: ObjectPointer, size: int | None) -> bool:
    """Whether an access is sure to cover a whole cell."""
    if not pointer.is_exact or size is None:
        return False
    return pointer.offset <= cell.start and cell.end <= pointer.offset + size


def _is_cell_at(cell: Cell, pointer: ObjectPointer, type: Type) -> bool:
    return pointer.is_exact and cell.start == pointer.offset and cell.type is type


def _is_unharmed_for(cell: Cell, reader: Instruction) -> bool:
    type = access_type(reader) if cell.hazards and reader.opcode == "load" else None
    return not any(types_may_alias(hazard, type) for hazard in cell.hazards)


def _in_order(cells: Iterable[Cell]) -> tuple[Cell, ...]:
    return tuple(sorted(cells, key=lambda cell: cell.start))


def _join_contents(first: Contents, second: Contents) -> Contents:
    if first == second:
        return first
    ours = {(cell.start, cell.type): cell for cell in first.cells}
    theirs = {(cell.start, cell.type): cell for cell in second.cells}
    cells = []
    for place, cell in (ours | theirs).items():
        nothing = cell._replace(known=ANYTHING)
        one, other = ours.get(place, nothing), theirs.get(place, nothing)
        known, hazards = join(one.known, other.known), one.hazards | other.hazards
        cells.append(cell._replace(known=known, hazards=hazards))
    size = first.size if first.size == second.size else None
    return Contents(size, _in_order(cell for cell in cells if cell.known != ANYTHING))
