"""What a call tells its callee, and what analysing the callee tells the call."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Protocol

from pyopt.ir import Constant, Function
from pyopt.passes.specialize.constants import Path
from pyopt.passes.specialize.known import ANYTHING, Fields, Known, Option, renamed
from pyopt.passes.specialize.memory import Contents, Memory

# The kinds of gain, worded to end a remark.
DIRECT_CALL, ARRAY_SIZE = "makes a call direct", "fixes an array's size"
BRANCH, TABLE_INDEX = "decides a branch", "decides a table index"


class Binding(NamedTuple):
    """A parameter, or a field of one, and what a call may pass for it.

    A single constant is substituted into a clone. Anything else is an assumption: the parameter
    stays, and only calls that meet the assumption are sent to the clone.
    """

    parameter: int
    path: Path
    options: tuple[Option, ...]

    @property
    def known(self) -> Known:
        return Known(self.options)

    @property
    def constant(self) -> Constant | None:
        return self.known.constant

    def points_into(self, objects: set[Hashable]) -> bool:
        return any(pointer.object in objects for pointer in self.known.pointers)


class Context(NamedTuple):
    """A function with what is known on entry to it. A mask has one bit for each binding."""

    function: Function
    bindings: tuple[Binding, ...] = ()
    # The objects that the bindings lead to, each named by its index. The function has no other way
    # to reach them.
    objects: tuple[Contents, ...] = ()

    @property
    def assumption_mask(self) -> int:
        """The bindings that are not single constants."""
        return sum(1 << bit for bit, each in enumerate(self.bindings) if each.constant is None)

    def objects_with_tables(self) -> set[Hashable]:
        """The objects that hold a function or a table, or lead to one that does."""
        if not self.objects:
            return set()
        return self._leading_to(
            index
            for index, contents in enumerate(self.objects)
            if any(isinstance(o, Constant) for cell in contents.cells for o in cell.known.options)
        )

    def mask_of(self, objects: set[Hashable]) -> int:
        """The bindings that point into these objects."""
        return sum(1 << bit for bit, each in enumerate(self.bindings) if each.points_into(objects))

    def _leading_to(self, targets: Iterable[Hashable]) -> set[Hashable]:
        holders: dict[Hashable, list[int]] = {}
        for index, contents in enumerate(self.objects):
            for pointer in contents.pointers:
                holders.setdefault(pointer.object, []).append(index)
        found = list(targets)
        for name in found:
            found += holders.pop(name, ())
        return set(found)

    def restricted(self, mask: int) -> Context:
        """Only the bindings in `mask`, so that more calls can share a clone.

        An object that is kept must keep every pointer to it, or the clone could miss a write.
        """
        chosen = [each for bit, each in enumerate(self.bindings) if mask >> bit & 1]
        kept = self._leading_to(p.object for each in chosen for p in each.known.pointers)
        if not kept.isdisjoint(with_tables := self.objects_with_tables()):
            kept |= with_tables
        memory = Memory()
        for number, (size, cells) in enumerate(self.objects):
            if number in kept:
                # The size serves only to bound an index into an array of cells.
                memory.objects[number] = Contents(size if len(cells) > 1 else None, cells)
        bindings = [each for each in self.bindings if each in chosen or each.points_into(kept)]
        context = context_of(self.function, bindings, memory)
        assert context is not None
        return context[0]


def context_of(
    function: Function, bindings: list[Binding], memory: Memory
) -> tuple[Context, list[Hashable]] | None:
    """The context for bindings that point into `memory`, and the name there of each object.

    Objects are numbered as they are reached, so equal situations give equal contexts. The result is
    None if there are too many.
    """
    numbers = memory.number(pointer for each in bindings for pointer in each.known.pointers)
    if numbers is None:
        return None
    if not numbers:
        return Context(function, tuple(bindings)), []

    def numbered(known: Known) -> Known:
        return renamed(known, numbers, 0)

    renumbered = tuple(each._replace(options=numbered(each.known).options) for each in bindings)
    assert all(each.known != ANYTHING for each in renumbered)
    objects = tuple(memory.objects[name].mapped(numbered) for name in numbers)
    return Context(function, renumbered, objects), list(numbers)


class MemoryOnReturn(NamedTuple):
    """What a function leaves in memory, under the names that its own analysis uses."""

    # The objects that the caller can reach afterwards: those of the context that have not escaped,
    # and new ones.
    objects: dict[Hashable, Contents]
    # Whether an object of the context is changed, or escapes, at any time and on any path.
    changes_context: bool


class Summary:
    """What a function does in one context, and what a clone for that context would gain."""

    def __init__(self) -> None:
        # For each kind of gain, the bindings that it needs.
        self.gains: dict[str, int] = {}
        self.result: Fields = {}
        # None if it is not known, and then the caller goes by the attributes of the call.
        self.memory: MemoryOnReturn | None = None
        # The bytes of the function's own arrays that get a fixed size, and the bindings that do it.
        self.array_bytes = self.array_mask = 0

    def gain(self, kind: str, mask: int) -> None:
        if mask:
            self.gains[kind] = self.gains.get(kind, 0) | mask


class Progress(Protocol):
    """What the analysis of one body may ask about all the analyses so far."""

    def level_above(self, callee: Function) -> Context | None:
        """For a recursive call, the context in which the callee or a clone of it is analysed."""

    def has_room_for(self, context: Context) -> bool:
        """Whether a context with objects has a summary, or there is still time to compute one."""
