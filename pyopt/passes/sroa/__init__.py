"""sroa: scalar replacement of aggregates. Splits stack slots and promotes the pieces.

    %p = alloca { i32, i32 }
    call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
    %y = getelementptr i8, ptr %p, i64 4
    store i32 %a, ptr %y                        =>     %s = add i32 0, %a
    %u = load i32, ptr %p
    %v = load i32, ptr %y
    %s = add i32 %u, %v

A slot is split by the byte offsets of its accesses, whatever type it was declared with.
`pieces.py` decides where to split, `rewrite.py` gives each piece a slot of its own, and mem2reg
turns those into SSA values. `fields.py` is a short way for the simplest slots, and `choices.py`
first frees slots from phis and selects of their addresses.
"""

from __future__ import annotations

from collections import deque

from pyopt.analysis.alloca_uses import AllocaUses, find_uses
from pyopt.ir import Function, Instruction, Value, stack
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.passes.mem2reg import promote
from pyopt.passes.sroa.choices import resolve_choices
from pyopt.passes.sroa.fields import Field, find_fields, forward_fields
from pyopt.passes.sroa.pieces import Partition
from pyopt.passes.sroa.rewrite import give_fields_slots, rewrite
from pyopt.transforms.store_forwarding import StoreForwarding

# Promoting a piece that held another slot's address lets that one be split in the next round.
_MOST_ROUNDS = 8
_LONGEST_CHAIN = 16


@function_pass("sroa")
def sroa(function: Function, *, modify_cfg: bool = False, preserve_cfg: bool = False) -> None:
    """Split structs, arrays and unions on the stack, and promote them to SSA values.

    modify-cfg and preserve-cfg are accepted for opt's sake. This pass never changes control flow.
    """
    slots = function.find("alloca")
    if not slots:
        return
    _promote(function, [slot for slot in slots if not slot.source_type.is_aggregate])
    for _ in range(_MOST_ROUNDS):
        slots = [slot for slot in slots if slot.parent is not None]
        if not slots or not _split_and_promote(function, slots):
            break


def _split_and_promote(function: Function, slots: list[Instruction]) -> bool:
    """One round. True if a piece was a pointer, which may have held another slot's address."""
    layout = data_layout(function.module)
    uses = {slot: find_uses(slot, layout) for slot in slots if _is_splittable(slot)}
    if resolve_choices([slot for slot in uses if uses[slot] is None], layout):
        uses = {slot: find_uses(slot, layout) for slot in uses}
    forwarding = StoreForwarding(function)
    simple: list[tuple[AllocaUses, list[Field]]] = []
    others: dict[Instruction, AllocaUses] = {}
    has_pointers = False
    for slot, found in uses.items():
        if found is None:
            continue
        if (fields := find_fields(found)) is None:
            others[slot] = found
        else:
            simple.append((found, forward_fields(found, fields, forwarding)))
            has_pointers = has_pointers or any(field.type.is_pointer for field in fields)
    # Nothing is inserted until all the stores have been looked at, which keeps that quick.
    pieces = _Splitter(others, layout).run()
    has_pointers = has_pointers or any(piece.source_type.is_pointer for piece in pieces)
    for found, left in simple:
        if left:
            pieces += give_fields_slots(found, left)
        markers = [each.instruction for each in found.accesses if each.kind in ("start", "end")]
        forwarding.erase(found.pointers + markers)
    forwarding.apply()
    report.count("slots split", len(simple))
    _promote(function, pieces + [slot for slot in slots if slot.parent is not None])
    return has_pointers


def _is_splittable(slot: Instruction) -> bool:
    return stack.is_static_alloca(slot) and not slot.flags


def _promote(function: Function, slots: list[Instruction]) -> None:
    # Padding is copied without ever being set, so a warning of that would often be wrong.
    if slots:
        promote(function, slots, warn=False)


class _Splitter:
    """Splits slots in an order that finds types for as many pieces as it can.

    Splitting the slot on one side of a `memcpy` turns the copy into typed loads and stores of the
    other side. So a slot whose bytes are only copied in and out waits for those neighbours.
    """

    def __init__(self, uses: dict[Instruction, AllocaUses], layout: DataLayout) -> None:
        self._uses, self._layout = uses, layout
        self._ready = deque(uses)
        self._waiting: dict[Instruction, None] = {}
        self._pieces: list[Instruction] = []

    def run(self) -> list[Instruction]:
        """Split what can be split, and give the new slots."""
        last_resort: deque[Instruction] = deque()
        while self._ready or last_resort:
            if self._ready:
                slot = self._ready.popleft()
                if not self._split(slot, may_wait=True):
                    self._waiting[slot] = None
                    last_resort.append(slot)
            elif (slot := last_resort.popleft()) in self._waiting:
                del self._waiting[slot]
                self._split(slot, may_wait=False)
        return self._pieces

    def _split(self, slot: Instruction, may_wait: bool) -> bool:
        """Split one slot, if it can be split. False if it should wait for a neighbour."""
        uses: AllocaUses | None = self._uses[slot]
        if any(access.instruction.parent is None for access in self._uses[slot].accesses):
            # Splitting a neighbour has replaced a copy between the two.
            uses = find_uses(slot, self._layout)
        if uses is None:
            return True
        partition = Partition(slot, uses.accesses, self._layout)
        if not partition.is_possible:
            return True
        pieces = partition.pieces
        if may_wait and any(piece.passes_through for piece in pieces):
            return False
        if pieces and all(piece.stays_in_memory for piece in pieces):
            return True
        self._wake_neighbours(uses)
        rewrite(slot, uses, partition, self._layout)
        self._pieces += [piece.slot for piece in pieces if piece.slot is not None]
        report.count("slots split")
        return True

    def _wake_neighbours(self, uses: AllocaUses) -> None:
        for access in uses.accesses:
            if access.kind in ("copy in", "copy out"):
                target, source = access.instruction.arguments[:2]
                other = _origin(source if access.kind == "copy in" else target)
                if isinstance(other, Instruction) and other in self._waiting:
                    del self._waiting[other]
                    self._ready.append(other)


def _origin(pointer: Value) -> Value:
    """The value that a pointer is computed from, if that takes few steps."""
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(pointer, Instruction):
            break
        if pointer.opcode not in ("getelementptr", "bitcast", "addrspacecast"):
            break
        pointer = pointer.operand(0)
    return pointer
