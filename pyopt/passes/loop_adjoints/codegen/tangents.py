"""Forward mode: each active value gets a tangent beside it, and shadow memory holds tangents.

There is one sweep and no tape. A shadow is allocated and freed together with its primal.
"""

from __future__ import annotations

from pyopt.ir import PTR, VOID, Builder, Instruction, Value, stack, zero
from pyopt.passes.loop_adjoints.codegen.runtime import OWN_MEMORY, new_slot
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.rules.library import (
    Role,
    is_delete,
    is_new,
    plain_delete,
    plain_new,
)


class Tangents(ShadowBuilder):
    """Adds the tangents and shadow pointers of one lane to a private copy."""

    def allocate(self, builder: Builder, allocation: Instruction) -> Value:
        if allocation.opcode == "alloca":
            return self._allocate_local(builder, allocation)
        size = self.allocated_size(builder, allocation)
        if is_new(allocation):
            # The caller's shadow container may come to own this, and delete it.
            shadow = self.runtime.call(builder, plain_new(allocation), PTR, size)
            self.runtime.clear(builder, shadow, size)
            return shadow
        if self.context.program.roles[allocation] is Role.ALLOCATE:
            return self.runtime.allocate(builder, size)
        old = self.shadow_pointer(builder, allocation.operand(0))
        return self.runtime.call(builder, "realloc", PTR, old.pointer if old else zero(PTR), size)

    def _allocate_local(self, builder: Builder, alloca: Instruction) -> Value:
        """An array of variable length may fill the stack, so its shadow goes on the heap.

        A scope has one such array at a time, and each shadow is freed when the next is needed.
        `alloca()` in a loop has no scope, and all its arrays stay alive.
        """
        is_scoped = alloca.block not in self.body.cyclic or bool(self.body.stack_restores)
        if stack.alloca_count(alloca) is not None or alloca.type is not PTR or not is_scoped:
            return self.stack_shadow(builder, alloca)
        latest = new_slot(self.function, PTR, zero(PTR))
        self.runtime.free(builder, builder.load(PTR, latest))
        shadow = self.runtime.allocate(builder, self.allocated_size(builder, alloca))
        builder.store(shadow, latest)
        leaving = Builder(self.body.returns[0])
        self.runtime.free(leaving, leaving.load(PTR, latest))
        return shadow

    def free(self, builder: Builder, call: Instruction) -> None:
        shadow = self.shadow_pointer(builder, call.operand(0))
        if shadow is None or self._is_the_callers(call):
            return
        pointer = shadow.pointer
        if shadow.is_absent is not None:
            pointer = builder.select(shadow.is_absent, zero(PTR), pointer)
        if is_delete(call):
            self.runtime.call(builder, plain_delete(call), VOID, pointer)
        else:
            self.runtime.free(builder, pointer)

    def _is_the_callers(self, free: Instruction) -> bool:
        """The caller frees its own shadows. A vector cannot, once its buffer is replaced."""
        if free.attributes.get_string(OWN_MEMORY) is not None:
            return False
        regions = [each for each in self.context.points_to.targets(free.operand(0)) if each.is_dup]
        if is_delete(free):
            return not self.context.buffers.of_vectors.issuperset(regions)
        return bool(regions)

    def write_block(self, builder: Builder, call: Instruction) -> None:
        target, source = [*self.access_shadows[call], None][:2]
        assert target is not None
        size = self.length(builder, call, target)
        if source is not None:
            copied = self.length(builder, call, target, source)
            self.runtime.copy(builder, target.pointer, source.pointer, copied)
            if source.is_absent is None:
                return
            size = builder.binary("sub", size, copied)
        self.runtime.clear(builder, target.pointer, size)
        memory_layouts = self.context.memory_layouts
        if self.context.program.roles[call] is Role.COPY and memory_layouts.may_hold_pointers(call):
            memory_layout = memory_layouts.of(call)
            self.context.mem_intrinsics.copy_pointers(
                builder, memory_layout, target.pointer, call.operand(0), size, False
            )
