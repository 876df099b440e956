"""Forward mode: each active value gets a tangent beside it, and shadow memory holds tangents."""

from __future__ import annotations

from pyopt.ir import PTR, Builder, Instruction, Value, zero
from pyopt.passes.loop_adjoints.codegen.runtime import OWN_MEMORY
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.rules.library import Role


class Tangents(ShadowBuilder):
    def allocate(self, builder: Builder, allocation: Instruction) -> Value:
        if allocation.opcode == "alloca":
            return self.stack_shadow(builder, allocation)
        size = self.allocated_size(builder, allocation)
        if self.context.program.roles[allocation] is Role.ALLOCATE:
            return self.runtime.allocate(builder, size)
        old = self.shadow_pointer(builder, allocation.operand(0))
        return self.runtime.call(builder, "realloc", PTR, old.pointer if old else zero(PTR), size)

    def free(self, builder: Builder, call: Instruction) -> None:
        regions = self.context.points_to.targets(call.operand(0))
        # The caller's shadows are the caller's to free.
        if call.attributes.get_string(OWN_MEMORY) is not None or not any(r.is_dup for r in regions):
            shadow = self.shadow_pointer(builder, call.operand(0))
            if shadow is not None and shadow.is_absent is not None:
                self.runtime.free(
                    builder, builder.select(shadow.is_absent, zero(PTR), shadow.pointer)
                )
            elif shadow is not None:
                self.runtime.free(builder, shadow.pointer)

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
