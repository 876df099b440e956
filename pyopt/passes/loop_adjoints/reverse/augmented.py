"""Reverse mode's forward sweep: the primal, with shadows that live until the reverse sweep."""

from __future__ import annotations

from pyopt.ir import PTR, Builder, Function, Instruction, Value, stack, zero
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.reverse.tape import Tape
from pyopt.passes.loop_adjoints.rules.library import Role, may_overlap_itself

# A larger shadow could overflow a stack that holds the primal well enough.
_LARGEST_ON_STACK = 1 << 16
# Before a shadow that may be resized. It holds the size, and keeps `malloc`'s alignment.
_HEADER = 16


class Augmented(ShadowBuilder):
    def __init__(self, context: Context, function: Function, tape: Tape) -> None:
        super().__init__(context, function)
        self._tape = tape
        # What the reverse of each allocation frees.
        self.owned: dict[Instruction, Value] = {}
        # For each `realloc`: the new shadow, the old one, and the bytes that they share.
        self.resizes: dict[Instruction, tuple[Value, Value, Value]] = {}

    def allocate(self, builder: Builder, allocation: Instruction) -> Value:
        context, runtime = self.context, self.runtime
        lasts = self.function is context.program.root and stack.is_static_alloca(allocation)
        if lasts and (stack.allocated_bytes(allocation) or 0) <= _LARGEST_ON_STACK:
            return self.stack_shadow(builder, allocation)
        region, size = (
            context.points_to.regions[allocation],
            self.allocated_size(builder, allocation),
        )
        has_header = region in context.resized
        total = builder.binary("add", size, runtime.size(_HEADER)) if has_header else size
        block = runtime.allocate(builder, total)
        if allocation.opcode == "alloca" or region not in self.activity.outliving:
            self.owned[allocation] = block
        if not has_header:
            return block
        self._plain(builder.store(size, block))
        shadow = runtime.offset(builder, block, _HEADER)
        if context.program.roles[allocation] is Role.REALLOCATE:
            self._resize(builder, allocation, shadow, size)
        return shadow

    def _plain(self, access: Instruction) -> Instruction:
        access.metadata["tbaa"] = self.runtime.tape_integer
        return access

    def _resize(self, builder: Builder, call: Instruction, shadow: Value, size: Value) -> None:
        """The old shadow stays, as earlier instructions will look for their adjoints there."""
        old, runtime = self.shadow_pointer(builder, call.operand(0)), self.runtime
        if old is None:
            return
        is_first = builder.icmp("eq", call.operand(0), zero(PTR))
        header = runtime.offset(builder, builder.select(is_first, shadow, old.pointer), -_HEADER)
        kept = runtime.minimum(builder, self._plain(builder.load(size.type, header)), size)
        kept = builder.select(is_first, zero(size.type), kept)
        self.resizes[call] = shadow, old.pointer, kept
        memory_layout = self.context.memory_layouts.of(call)
        self.context.mem_intrinsics.copy_pointers(
            builder, memory_layout, shadow, old.pointer, kept, False
        )

    def free(self, builder: Builder, call: Instruction) -> None:
        """A shadow is freed by the reverse of its allocation."""

    def write_block(self, builder: Builder, call: Instruction) -> None:
        memory_layouts, mem_intrinsics = self.context.memory_layouts, self.context.mem_intrinsics
        if not memory_layouts.may_hold_pointers(call):
            return
        target, source = [*self.access_shadows[call], None][:2]
        assert target is not None
        size = self.length(builder, call, target)
        if memory_layouts.can_clear_all(call):
            self.runtime.clear(builder, target.pointer, size)
        elif self.context.program.roles[call] is Role.FILL:
            mem_intrinsics.clear(builder, memory_layouts.of(call), True, target.pointer, size)
        else:
            memory_layout, pointers = (
                memory_layouts.of(call),
                source.pointer if source else call.operand(1),
            )
            mem_intrinsics.copy_pointers(
                builder, memory_layout, target.pointer, pointers, size, self.may_overlap(call)
            )

    def may_overlap(self, copy: Instruction) -> bool:
        written, read = (self.context.points_to.targets(each) for each in copy.operands[:2])
        pairs = ((first, second) for first in written for second in read)
        return may_overlap_itself(copy) and any(
            a is b or (a.is_shared and b.is_shared) for a, b in pairs
        )

    def call_half(self, builder: Builder, callee: Function, arguments: list[Value]) -> Instruction:
        return self._tape.call(builder, callee, arguments)
