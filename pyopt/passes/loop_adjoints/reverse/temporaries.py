"""Heap temporaries that a gradient may allocate by itself, in place of `malloc` or `new`.

That takes an escape analysis: nothing but the differentiated code may ever see the memory. And as a
`free` can serve only one allocator, the allocations that may reach one `free` move as a group.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from pyopt.ir import (
    FALSE,
    PTR,
    TRUE,
    Argument,
    Builder,
    ConstantInt,
    Function,
    Instruction,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind
from pyopt.passes.loop_adjoints.codegen.context import Context, DerivedCall
from pyopt.passes.loop_adjoints.reverse.tape import Tape
from pyopt.passes.loop_adjoints.routines import pool
from pyopt.passes.loop_adjoints.routines.definition import Routine
from pyopt.passes.loop_adjoints.rules.library import Role, library_name, library_role, size_factors

# The allocators that the pool can stand in for, and whether each gives zeros.
_ZEROES = {
    **dict.fromkeys(("malloc", "_Znwm", "_Znam", "_Znwj", "_Znaj", "__rust_alloc"), False),
    **dict.fromkeys(("calloc", "__rust_alloc_zeroed"), True),
}


class Temporaries:
    """Tells which allocations can move, and moves them."""

    def __init__(self, context: Context, invoked: Collection[Instruction]) -> None:
        """`invoked` are the calls that stand for an `invoke`."""
        self._context, self._program, self._invoked = context, context.program, invoked
        self._points_to = context.points_to
        self._frees: dict[Region, list[Instruction]] = defaultdict(list)
        for call in self._program.calls(Role.FREE):
            for region in self._freed_by(call):
                self._frees[region].append(call)
        self._groups: dict[Region, tuple[Region, ...]] = {}

    def _freed_by(self, call: Instruction) -> list[Region]:
        """A pointer that may be into the stack is only freed when it is not."""
        regions = self._points_to.targets(call.operand(0))
        return [region for region in regions if region.kind is not RegionKind.STACK]

    def group(self, region: Region) -> tuple[Region, ...]:
        """The regions that must move together with this one. Empty if they cannot."""
        if region not in self._groups:
            found, seen = [region], set[Region | Instruction]([region])
            for member in found:
                for call in (each for each in self._frees[member] if each not in seen):
                    fresh = [each for each in self._freed_by(call) if each not in seen]
                    seen.update((call, *fresh))
                    found += fresh
            group = tuple(found) if all(map(self._can_move, found)) else ()
            self._groups.update(dict.fromkeys(found, group))
        return self._groups[region]

    def _can_move(self, region: Region) -> bool:
        call, halves = region.origin, self._context.halves
        if region.kind is not RegionKind.HEAP or region not in self._context.confined:
            return False
        if region in self._context.activity.outliving:
            return False
        assert isinstance(call, Instruction) and call.called_function is not None
        name = library_name(call.called_function)
        if name not in _ZEROES or call.function not in halves or self._cleanups is None:
            return False
        if name.startswith("__rust_"):
            align = call.operand(1)
            if not isinstance(align, ConstantInt) or align.value > pool.ALIGN:
                return False
        return all(
            free.function in halves and not free.is_used and free not in self._invoked
            for free in self._frees[region]
        )

    @cached_property
    def _cleanups(self) -> list[Instruction] | None:
        """The `free`s on paths that never return, which the analyses do not follow.

        None if anything else there may get hold of a temporary.
        """
        frees = []
        for body in self._program.bodies.values():
            for instruction in (each for block in body.other_blocks for each in block.instructions):
                if instruction.opcode == "call" and library_role(instruction) is Role.FREE:
                    frees.append(instruction)
                elif _may_keep_pointer(instruction):
                    return None
        return frees if all(each.function in self._context.halves for each in frees) else None

    def move(
        self,
        regions: Iterable[Region],
        tapes: Mapping[Function, Tape],
        allocate: Routine,
        free: Routine | None,
    ) -> None:
        """Have whole groups allocated and freed by routines. Without `free`, they stay."""
        context, runtime = self._context, self._context.runtime
        frees: dict[Instruction, None] = {}
        for region in regions:
            call = region.origin
            assert isinstance(call, Instruction) and call.called_function is not None
            builder, zeroes = Builder(call), _ZEROES[library_name(call.called_function)]
            size: Value = runtime.size(1)
            for factor in size_factors(call):
                size = builder.mul(size, runtime.to_word(builder, factor))
            state = tapes[call.function].state
            new = allocate(runtime, builder, state, size, TRUE if zeroes else FALSE)
            context.calls[call] = DerivedCall(new, new)
            frees.update(dict.fromkeys(self._frees[region]))
        for call in frees:
            if free is not None and call not in context.postponed_frees:
                free(runtime, Builder(call), tapes[call.function].state, call.operand(0))
            context.postponed_frees.pop(call, None)
            call.erase()
        for call in (self._cleanups or ()) if frees else ():
            builder, memory = Builder(call), call.operand(0)
            is_ours = pool.owns(runtime, builder, tapes[call.function].state, memory)
            call.set_operand(0, builder.select(is_ours, zero(PTR), memory))


def _may_keep_pointer(instruction: Instruction) -> bool:
    if instruction.opcode == "store":
        values = instruction.operands[:1]
    elif instruction.opcode.is_call and not instruction.intrinsic:
        values = instruction.arguments
    else:
        return False
    # What a landing pad gets is the exception, and constants are no temporaries.
    computed = (each for each in values if isinstance(each, Instruction | Argument))
    return any(each.type.is_pointer and not _is_exception(each) for each in computed)


def _is_exception(pointer: Value) -> bool:
    if not isinstance(pointer, Instruction):
        return False
    if pointer.opcode == "extractvalue":
        whole = pointer.operand(0)
        return isinstance(whole, Instruction) and whole.opcode == "landingpad"
    return pointer.opcode.is_call and pointer.callee.name == "__cxa_allocate_exception"
