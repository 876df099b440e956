"""Keeps `sroa` from cutting numbers into single bytes, none of which has a derivative.

It would for bytes that only pass through a slot. So a short `memcpy` between two allocas becomes
loads and stores of its fields, and an access to a vector of bytes one to an integer.
"""

from __future__ import annotations

from pyopt.ir import FALSE, I8, Builder, ConstantInt, Function, Instruction, IntType, Value
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.intrinsics import MEM_TRANSFERS
from pyopt.passes.loop_adjoints.analysis.offsets import Offset
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout, Slot, carried_type
from pyopt.passes.loop_adjoints.type_analysis.type_facts import (
    Weight,
    clipped,
    declared_facts,
    shifted,
    weigh,
)

_LONGEST = 256
_CHUNK = 8


def expand_local_copies(function: Function, layout: ByteLayout) -> None:
    for access in function.find("load", "store"):
        type = carried_type(access)
        if type.scalar is I8 and 1 < layout.size(type) <= _LONGEST and not access.flags:
            _retype(access, layout.size(type))
    for call in function.find("call"):
        if call.intrinsic in MEM_TRANSFERS and call.operand(3) is FALSE:
            slots = _fields(call, layout)
            if slots is not None:
                builder, (target, source) = Builder(call), call.operands[:2]
                values = [
                    builder.load(type, _at(builder, source, at), align=1) for at, type in slots
                ]
                for slot, value in zip(slots, values, strict=True):
                    builder.store(value, _at(builder, target, slot.offset), align=1)
                call.erase()


def _retype(access: Instruction, size: int) -> None:
    builder, number = Builder(access), IntType(8 * size)
    if access.opcode == "load":
        load = builder.load(number, access.pointer, align=access.align or 1)
        access.replace_with(builder.cast("bitcast", load, access.type))
    else:
        value = builder.cast("bitcast", access.operand(0), number)
        builder.store(value, access.pointer, align=access.align or 1)
        access.erase()


def _at(builder: Builder, pointer: Value, offset: int) -> Value:
    return builder.gep(I8, pointer, [offset]) if offset else pointer


def _fields(copy: Instruction, layout: ByteLayout) -> list[Slot] | None:
    """The declared floats and pointers, and integers for the bytes between them."""
    length, facts = copy.operand(2), []
    if not isinstance(length, ConstantInt) or length.value > _LONGEST:
        return None
    for pointer in copy.operands[:2]:
        base, start = base_and_offset(pointer, layout.data_layout)
        if not isinstance(base, Instruction) or base.opcode != "alloca":
            return None
        declared = declared_facts(base.source_type, layout)
        facts += [each for fact in declared for each in shifted(fact, Offset(-start))]
    facts = list(filter(None, (clipped(each, length.value, layout) for each in facts)))
    inferred = weigh(facts, layout)
    if inferred.conflict is not None:
        return None
    # Integer fields stay apart, so that each is still known for what it is.
    fields = [each for each in facts if each.weight is Weight.FIRM]
    cuts = {at + end for f in fields for at in f.places() for end in (0, layout.size(f.type))}
    cuts |= {length.value, *range(-start % _CHUNK, length.value, _CHUNK)}
    typed, found, done = dict(inferred.slots), [], 0
    while done < length.value:
        type = typed.get(done) or IntType(8 * (min(cut for cut in cuts if cut > done) - done))
        found.append(Slot(done, type))
        done += layout.size(type)
    return found
