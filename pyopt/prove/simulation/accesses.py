"""Runs the loads, stores and memory intrinsics of one side."""

from __future__ import annotations

from typing import Literal

from pyopt.ir import I8, Type
from pyopt.prove.semantics import calls
from pyopt.prove.semantics.promises import access_tags
from pyopt.prove.simulation.expressions import Expression, Mismatch
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.simulation.memory import may_be_equal
from pyopt.prove.simulation.slots import Cells, is_raw
from pyopt.prove.simulation.state import Effect, Load, Pair, Path, Side
from pyopt.prove.snapshot import Node

_MAX_LOADS_TRIED = 4


class Accesses:
    """Sends each access to a stack slot or to the shared memory, as its pointer says."""

    def __init__(self, pair: Pair) -> None:
        self._pair, self._memories, self._contents = pair, pair.memories, pair.contents

    def slot_address(self, alloca: Node, offset: int) -> Expression:
        place = alloca, offset
        return self._pair.expressions.make(
            "slot", alloca.type, place, detail=place, never_poison=True, is_private=True
        )

    def within_slot(self, side: Side, node: Node, operands: list[Expression]) -> Expression | None:
        """The result of a `getelementptr` on a slot, if it stays inside and so is not poison."""
        indices = [each.integer for each in operands[1:] if each.integer is not None]
        if len(indices) < len(operands) - 1 or node.details.inrange is not None or node.metadata:
            return None
        goes_back = any(each.signed < 0 for each in indices)
        if goes_back and (len(indices) > 1 or "nuw" in node.details.flags):
            return None
        if any(each.signed.bit_length() > 24 for each in indices) or not node.type.is_pointer:
            return None
        address = self._memories.address(self._pair.expressions.apply(node, operands))
        if address.root is not operands[0]:
            return None
        alloca, start = operands[0].detail
        if not 0 <= start + address.offset <= side.program.frame.sizes[alloca]:
            return None
        return self.slot_address(alloca, start + address.offset)

    def allocate(self, side: Side, alloca: Node) -> Expression:
        """An alloca whose size is fixed."""
        if alloca in self._pair.objects:
            if side.program.flow.nests[side.block]:
                raise Mismatch("an alloca that stays in memory has moved out of a loop")
            return self._pair.objects[alloca]
        if not self._pair.may_have_slots:
            raise Mismatch("a function that calls `setjmp` has lost or gained an alloca")
        side.slots.pop(alloca, None)
        if alloca not in side.program.frame.provenance.born_dead:
            side.alive |= {alloca}
        return self.slot_address(alloca, 0)

    def load(self, path: Path, side: Side, node: Node, pointer: Expression) -> Expression:
        if pointer.is_private:
            alloca, start = self._slot(side, node, pointer, self._contents.size(node.type))
            return self._contents.read(side.slots.get(alloca, {}), start, node.type)
        self._access(path, side, "read", pointer, self._memories.size(node.type), node.type)
        value = self._memories.load(side.memory, pointer, node.type)
        waiting = path.other(side).unmatched_loads
        if value not in waiting and side is path.source:
            counterpart = path.pointers.get(self._memories.address(pointer), pointer)
            value = self._memories.load(side.memory, counterpart, node.type)
        if value not in waiting and value.kind == "load":
            value = self._equal_load(path, side, pointer, node.type) or value
        if waiting.pop(value, None) is None:
            side.unmatched_loads[value] = Load(side.memory, pointer)
        return value

    def store(self, path: Path, side: Side, pointer: Expression, value: Expression) -> None:
        if pointer.is_private:
            self._write_slot(side, pointer, self._contents.size(value.type), {0: value})
            return
        self.check_store(path, side, pointer, value)
        is_idle = self._memories.load(side.memory, pointer, value.type) is value
        if not is_idle or side is path.target or self._pair.has_initializes:
            side.memory = self._memories.store(side.memory, pointer, value)

    def check_store(self, path: Path, side: Side, pointer: Expression, value: Expression) -> None:
        """Note what a store to the shared memory requires."""
        require_shared(value)
        self._access(path, side, "write", pointer, self._memories.size(value.type), value.type)

    def intrinsic_on_slot(
        self, path: Path, side: Side, call: Node, arguments: list[Expression]
    ) -> None:
        """A lifetime marker, `memset` or `memcpy` that has a slot among its arguments."""
        # clang writes `nounwind` on these calls, which is true of the intrinsics in any case.
        attributes = call.details.attributes.without("nounwind")
        is_plain = not (call.details.tail or attributes or call.details.bundles)
        if side is path.target and not is_plain:
            raise Mismatch(f"the attributes of a call to '{call.intrinsic}' are not modelled")
        if call.intrinsic in calls.LIFETIME_MARKERS:
            self._mark_lifetime(side, call, arguments)
            return
        destination, origin, length = arguments[:3]
        if length.integer is None or calls.is_volatile(call):
            raise Mismatch("a stack slot is copied or filled with a length that is not fixed")
        size = length.integer.value
        if call.intrinsic in calls.FILLS:
            cells = {0: self._contents.filled(origin, size)}
        elif origin.is_private:
            alloca, start = self._slot(side, call, origin, size)
            is_within = destination.kind == "slot" and destination.detail[0] is alloca
            if side is path.target and is_within:
                raise Mismatch("a stack slot is copied to itself")
            cells = self._contents.extract(side.slots.get(alloca, {}), start, size)
        else:
            self._access(path, side, "read", origin, size, I8)
            cells = {0: self._contents.copied(side.memory, origin, size)}
        if destination.is_private:
            self._write_slot(side, destination, size, cells if size else {})
        else:
            self._copy_out(path, side, destination, size, cells)

    def _copy_out(
        self, path: Path, side: Side, destination: Expression, size: int, cells: Cells
    ) -> None:
        sizes = [self._contents.size(value.type) for value in cells.values()]
        if sum(sizes) != size or any(map(is_raw, cells.values())):
            raise Mismatch("bytes without a type are copied out of a stack slot")
        self._access(path, side, "write", destination, size, I8)
        for offset, value in sorted(cells.items()):
            pointer = self._memories.advanced(destination, offset)
            side.memory = self._memories.store(side.memory, pointer, require_shared(value))

    def _mark_lifetime(self, side: Side, call: Node, arguments: list[Expression]) -> None:
        pointer = arguments[-1]
        if (
            pointer.kind != "slot"
            or pointer.detail[1]
            or call.arguments[-1] is not pointer.detail[0]
        ):
            raise Mismatch("a lifetime marker is not on an alloca")
        alloca = call.arguments[-1]
        assert isinstance(alloca, Node)
        for stated in arguments[:-1]:
            if stated.integer is None or stated.integer.signed not in (
                -1,
                side.program.frame.sizes[alloca],
            ):
                raise Mismatch("a lifetime marker is on a part of an alloca")
        side.slots.pop(alloca, None)
        if call.intrinsic == "llvm.lifetime.start":
            side.alive |= {alloca}
        else:
            side.alive -= {alloca}

    def _write_slot(self, side: Side, pointer: Expression, size: int, cells: Cells) -> None:
        alloca, start = self._slot(side, side.node, pointer, size)
        side.slots[alloca] = self._contents.written(side.slots.get(alloca, {}), start, size, cells)

    def _slot(self, side: Side, node: Node, pointer: Expression, size: int) -> tuple[Node, int]:
        """The alloca and the offset of an access, which is checked to be valid."""
        if pointer.kind != "slot":
            raise Mismatch("an alloca that only one side has is accessed at an unknown offset")
        alloca, start = pointer.detail
        frame = side.program.frame
        if start + size > frame.sizes[alloca]:
            raise Mismatch(f"an access goes past the end of {alloca.label}")
        if side.program.is_target:
            type = node.operands[0].type if node.opcode == "store" else node.type
            align = self._alignment(node, pointer, type)
            if alloca not in side.alive or align > frame.aligns[alloca] or start % align:
                raise Mismatch(
                    f"an access to {alloca.label} may be misaligned or out of its lifetime"
                )
            if access_tags(node) and alloca not in frame.uniformly_tagged:
                raise Mismatch(f"the metadata on an access to {alloca.label} is not modelled")
        return alloca, start

    def _access(
        self,
        path: Path,
        side: Side,
        kind: Literal["read", "write"],
        pointer: Expression,
        size: int | None,
        type: Type,
    ) -> None:
        if size == 0:
            raise Mismatch("an access of no bytes is not modelled")
        align = self._alignment(side.node, pointer, type)
        memory = side.memory if self._pair.has_initializes else None
        path.require(side, Effect(kind, pointer, size, align, access_tags(side.node), memory))
        if side is path.source:
            path.facts.add(PathFact("defined", pointer))
            path.facts.add(PathFact("in bounds", pointer, size or 0, align))

    def _alignment(self, node: Node, pointer: Expression, type: Type) -> int:
        if not node.is_call:
            return node.details.align or self._pair.layout.abi_align(type)
        # The `align` of an intrinsic's argument has become a promise on the pointer.
        return max(pointer.detail.align, 1) if pointer.kind == "promise" else 1

    def _equal_load(
        self, path: Path, side: Side, pointer: Expression, type: Type
    ) -> Expression | None:
        """A load of the other side whose pointer looks different and is the same."""
        address = self._memories.address
        candidates = [
            (value, load.pointer)
            for value, load in path.other(side).unmatched_loads.items()
            if load.memory is side.memory
            and value.type is type
            and may_be_equal(address(pointer), address(load.pointer))
        ]
        for value, other in candidates[:_MAX_LOADS_TRIED]:
            old, new = (pointer, other) if side is path.source else (other, pointer)
            if self._pair.oracle.refines(old, new, path.facts):
                path.pointers[address(old)] = new
                return value
        return None


def require_shared(value: Expression) -> Expression:
    if value.is_private:
        raise Mismatch("the address of an alloca that only one side has escapes")
    return value
