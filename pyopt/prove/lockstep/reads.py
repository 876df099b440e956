"""What a read that the target has dropped would have given, from the target's earlier accesses."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from pyopt.ir import ConstantInt, GlobalVariable
from pyopt.ir.data_layout import DataLayout
from pyopt.prove.lockstep.expressions import Expression, Expressions
from pyopt.prove.lockstep.pairing import memory_use
from pyopt.prove.provenance import Provenance, Root
from pyopt.prove.semantics.promises import Promises, result_promises
from pyopt.prove.snapshot import BasicBlock, Node, Operand, Snapshot

# How far to look back: over writes, over like reads, and along a chain of getelementptr.
_MAX_STEPS = 256


class MemoryVersion:
    """A state of memory. It follows from the one before by `write`, unless paths have met."""

    def __init__(self, write: Node | None = None, before: MemoryVersion | None = None) -> None:
        self.write, self.before = write, before


class _Known(NamedTuple):
    era: MemoryVersion
    # The load, store or call that shows it.
    access: Node
    value: Expression


class Reads:
    def __init__(self, body: Snapshot, values: Expressions, layout: DataLayout) -> None:
        self._body, self._values, self._layout = body, values, layout
        self._known: dict[Hashable, list[_Known]] = {}
        self._eras: dict[int, MemoryVersion] = {}

    def enter(self, block: BasicBlock) -> None:
        predecessors = set(block.predecessors)
        is_join = len(predecessors) != 1
        self._eras[block.index] = MemoryVersion() if is_join else self._eras[predecessors.pop()]

    def record(self, effect: Node) -> None:
        """Take note of an effect of the target."""
        era, values = self._eras[effect.block], self._values
        if memory_use(effect) == "write":
            era = self._eras[effect.block] = MemoryVersion(effect, era)
        if effect.opcode == "store" and not effect.details.flags:
            stored, pointer = effect.operands
            key: Hashable = values.get(pointer), stored.type, Promises()
            self._known.setdefault(key, []).append(_Known(era, effect, values.get(stored)))
        elif effect.opcode != "alloca" and memory_use(effect) != "write":
            known = _Known(era, effect, values.of[effect])
            self._known.setdefault(self._keys(effect)[0], []).append(known)

    def value_of(self, read: Node) -> Expression | None:
        """For a load or a call of the source that writes nothing."""
        for key in self._keys(read):
            for known in self._known.get(key, [])[:-_MAX_STEPS:-1]:
                if self._body.dominates(known.access.block, read.block):
                    if memory_use(read) == "none" or self._lasts(known, self._eras[read.block]):
                        return known.value
                    break
        return None

    def _keys(self, read: Node) -> list[Hashable]:
        """The key of this read, and then those of others whose result would serve for it."""
        operands = [self._values.get(each) for each in read.operands]
        if read.is_call:
            return [(read.details._replace(tail=""), read.metadata, *operands)]
        promised = result_promises(read)
        # A broken promise gives poison, unless with `noundef` it is undefined behaviour.
        choices = [Promises()] if promised.noundef else [promised, Promises()]
        return [(*operands, read.type, each) for each in choices]

    def _lasts(self, known: _Known, era: MemoryVersion) -> bool:
        for _ in range(_MAX_STEPS):
            if era is known.era:
                return True
            if era.write is None or era.before is None or not self._spares(era.write, known.access):
                return False
            era = era.before
        return False

    @cached_property
    def _provenance(self) -> Provenance:
        return Provenance(self._body)

    def _spares(self, write: Node, access: Node) -> bool:
        """Whether the write leaves alone the memory of a load or a store."""
        if access.is_call:
            return False
        provenance = self._provenance
        roots = provenance.roots(access.operands[-1])
        if all(_is_alloca(root) and root not in provenance.escaping for root in roots):
            pointers = (each for each in write.operands if each.type.scalar.is_pointer)
            if not any(root in roots for pointer in pointers for root in provenance.roots(pointer)):
                return True
        if write.opcode != "store" or write.details.flags:
            return False
        others = provenance.roots(write.operands[1])
        if all(_are_distinct(root, other) for root in roots for other in others):
            return True
        return self._are_disjoint(write, access)

    def _are_disjoint(self, first: Node, second: Node) -> bool:
        """Whether two accesses are at constant distances from one pointer, and do not overlap."""
        spans, bases = [], set()
        for access in first, second:
            type = access.type if access.opcode == "load" else access.operands[0].type
            if not self._layout.has_fixed_size(type):
                return False
            base, offset = self._base_and_offset(access.operands[-1])
            bases.add(self._values.get(base))
            spans.append((offset, offset + self._layout.store_size(type)))
        (start, end), (other_start, other_end) = sorted(spans)
        # Far apart, the two could meet again by wrapping around a narrow address space.
        return len(bases) == 1 and end <= other_start and other_end - start < 1 << 15

    def _base_and_offset(self, pointer: Operand) -> tuple[Operand, int]:
        offset = 0
        for _ in range(_MAX_STEPS):
            if not isinstance(pointer, Node) or pointer.opcode != "getelementptr":
                break
            indices = [each for each in pointer.operands[1:] if isinstance(each, ConstantInt)]
            source, space = pointer.details.source_type, getattr(pointer.type, "address_space", 0)
            is_constant = source is not None and len(indices) == len(pointer.operands) - 1
            step = (
                self._layout.gep_offset(source, indices, space) if source and is_constant else None
            )
            if step is None or self._layout.index_width(space) < 16:
                break
            pointer, offset = pointer.operands[0], offset + step
        return pointer, offset


def _is_alloca(root: Root) -> bool:
    return isinstance(root, Node) and root.opcode == "alloca"


def _are_distinct(first: Root, second: Root) -> bool:
    if first is None or second is None or first is second:
        return False
    if _is_alloca(first) or _is_alloca(second):
        return True
    return isinstance(first, GlobalVariable) and isinstance(second, GlobalVariable)
