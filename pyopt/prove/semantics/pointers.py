"""Arithmetic, comparisons and casts on pointers."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import PointerType, StructType, Type
from pyopt.prove.semantics import integers
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of, block_of, is_local, is_mergeable, pointer
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Term,
    any_of,
    both,
    decide,
    either,
    is_negative,
    known_value,
    negate,
    number,
    poisoned,
    resize,
)
from pyopt.prove.verdict import NotModelled

LOCAL_ADDRESS = "the result may depend on the address of an alloca"
MERGED = "two constants that are 'unnamed_addr' may have one address"


def require_known_layout(machine: Machine) -> None:
    if not machine.world.layout.is_known:
        raise NotModelled("the target is unknown, so add a 'target datalayout'")


def require_plain(machine: Machine, type: Type) -> None:
    """Blocks are only modelled where null is no address and a pointer is just an integer."""
    scalar, layout = type.scalar, machine.world.layout
    require_known_layout(machine)
    if not isinstance(scalar, PointerType) or scalar.address_space:
        raise NotModelled(f"memory at a '{scalar}' is not modelled")
    if layout.index_width() != layout.pointer_width() or layout.is_non_integral(0):
        raise NotModelled("pointers that are more than an address are not modelled")
    if "null_pointer_is_valid" in machine.body.details.attributes:
        raise NotModelled("'null_pointer_is_valid' is not modelled")


def size_of(machine: Machine, type: Type) -> int:
    if not machine.world.layout.has_fixed_size(type):
        raise NotModelled(f"the size of '{shorten(type)}' is not known")
    return machine.world.layout.alloc_size(type)


def has_whole_bytes(machine: Machine, vector: Type) -> bool:
    """Whether the lanes of a vector lie in memory as the elements of an array would."""
    layout = machine.world.layout
    return layout.size_in_bits(vector.scalar) == 8 * size_of(machine, vector.scalar)


def holds(machine: Machine, bits: Term, size: int | Term) -> Term:
    """Whether the pointer's block has `size` bytes from its address on."""
    objects, block = machine.world.objects, block_of(bits)
    if isinstance(size, int):
        size = number(min(size, (1 << objects.width) - 1), objects.width)
    room = objects.size(block, machine.in_sight(machine.local_sizes))
    if is_local(block) is not NO and known_value(block) is None:
        machine.approximate(
            "which alloca a pointer is into is not known", _is_stray(machine, block)
        )
    objects.realism.append(either(block == 0, objects.is_apart(block, room)))
    offset = address_of(bits) - objects.base(block)
    return both(z3.ULE(size, room), z3.ULE(offset, room - size))


def can_access(machine: Machine, bits: Term, size: int | Term) -> Term:
    block = block_of(bits)
    is_freed = machine.world.objects.is_freed(block, machine.call_count)
    machine.approximate("which calls free memory is not modelled", is_freed)
    lives = machine.in_sight(machine.local_lives)
    machine.risk("an alloca is used outside its lifetime", is_dead(lives, block))
    return both(holds(machine, bits, size), negate(is_freed))


def is_dead(lives: dict[int, Term], block: Term) -> Term:
    known = known_value(block)
    if known is not None:
        return negate(lives.get(known, YES))
    return decide(any_of(both(block == local, negate(life)) for local, life in lives.items()))


def _is_stray(machine: Machine, block: Term) -> Term:
    known = machine.in_sight(machine.local_sizes)
    return both(is_local(block), *(block != local for local in known))


def element_pointer(
    machine: Machine, source: Type, flags: Collection[str], base: Lane, indices: Sequence[Lane]
) -> Lane:
    block, address = block_of(base.bits), address_of(base.bits)
    width, layout = address.size(), machine.world.layout
    # Whether each kind of wrapping that makes the result poison is signed.
    kinds = [True] if "inbounds" in flags or "nusw" in flags else []
    if "nuw" in flags:
        kinds.append(False)
    poison, stops, total = [base.poison, poisoned(indices)], [address], number(0, width)
    for place, (index, _) in enumerate(indices):
        count = resize(index, width, signed=True)
        if place and isinstance(source, StructType):
            field = known_value(index)
            if field is None:
                raise NotModelled("the index of a field is not a constant")
            size_of(machine, source)
            step, source = (
                number(layout.field_offsets(source)[field], width),
                source.elements[field],
            )
        else:
            if place and source.is_vector and not has_whole_bytes(machine, source):
                raise NotModelled(f"the layout of '{shorten(source)}' is not modelled")
            source = source.element_type(0) if place else source
            stride = size_of(machine, source)
            if stride >> width - 1:
                raise NotModelled("an object is too large for its address space")
            step = count * number(stride, width)
            for signed in kinds:
                poison.append(resize(count, index.size(), signed=signed) != index)
                poison.append(_scaling_overflows(count, stride, signed))
        for signed in kinds:
            poison.append(integers.overflows("add", total, step, signed=signed))
            poison.append(_wraps(address, step, signed=signed, is_inbounds="inbounds" in flags))
        total, address = total + step, address + step
        stops.append(address)
    if "inbounds" in flags:
        leaves = any_of(negate(holds(machine, pointer(block, stop), 0)) for stop in stops)
        poison.append(both(any_of(index.bits != 0 for index in indices), leaves))
    return Lane(pointer(block, address), decide(any_of(poison)))


def _wraps(address: Term, step: Term, *, signed: bool, is_inbounds: bool) -> Term:
    if is_inbounds:
        # No object wraps around, so a step that stays inside one wraps only as a negative number.
        return NO if signed else is_negative(step)
    carries = z3.ULT(address + step, address)
    return z3.Xor(carries, is_negative(step)) if signed else carries


def _scaling_overflows(count: Term, stride: int, signed: bool) -> Term:
    width, stride = count.size(), max(stride, 1)
    if not signed:
        return z3.UGT(count, number(((1 << width) - 1) // stride, width))
    half = 1 << width - 1
    return either(
        count > number((half - 1) // stride, width), count < number(-(half // stride), width)
    )


def compare(
    machine: Machine, predicate: str, flags: Collection[str], left: Lane, right: Lane
) -> Lane:
    first, second = block_of(left.bits), block_of(right.bits)
    a, b = address_of(left.bits), address_of(right.bits)
    is_relative = first == second
    if predicate not in ("eq", "ne") or flags:
        inside = both(holds(machine, left.bits, 0), holds(machine, right.bits, 0))
        is_relative = both(is_relative, inside) if predicate[0] == "u" and not flags else NO
    machine.approximate(
        LOCAL_ADDRESS, both(either(is_local(first), is_local(second)), negate(is_relative))
    )
    machine.approximate(
        MERGED, both(is_mergeable(first), is_mergeable(second), decide(first != second))
    )
    for bits in (left.bits, right.bits):
        # Asking about a block is what keeps it apart from the others in a counterexample.
        holds(machine, bits, 0)
    return integers.compare(predicate, flags, Lane(a, left.poison), Lane(b, right.poison))


def to_integer(machine: Machine, lane: Lane, width: int) -> Lane:
    machine.approximate(LOCAL_ADDRESS, is_local(block_of(lane.bits)))
    machine.approximate(MERGED, is_mergeable(block_of(lane.bits)))
    holds(machine, lane.bits, 0)
    return Lane(resize(address_of(lane.bits), width), lane.poison)


def masked(machine: Machine, type: Type, lane: Lane, mask: Lane) -> Lane:
    """The result of `llvm.ptrmask`."""
    require_plain(machine, type)
    machine.approximate(LOCAL_ADDRESS, is_local(block_of(lane.bits)))
    address = address_of(lane.bits) & mask.bits
    return Lane(pointer(block_of(lane.bits), address), either(lane.poison, mask.poison))


def from_integer(machine: Machine, lane: Lane) -> Lane:
    objects = machine.world.objects
    address = resize(lane.bits, objects.width)
    machine.approximate("what a pointer made from an integer may access is not modelled")
    return Lane(pointer(objects.exposed(address), address), lane.poison)
