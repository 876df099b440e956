"""The augmented forward sweep of reverse mode: the primal, with the shadows of its allocations.

A shadow that the caller never sees comes from the pool in `routines/pool.py`. It is given back
where the program frees the memory, and wiped by the reverse of the allocation. Giving one back only
saves memory, so it is left out wherever a `free` may be of something else.
"""

from __future__ import annotations

from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import PTR, Builder, Function, Instruction, Value, stack, zero
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind
from pyopt.passes.loop_adjoints.codegen.context import SIZE_HEADER, Context
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.reverse.tape import Tape
from pyopt.passes.loop_adjoints.routines import pool
from pyopt.passes.loop_adjoints.rules.library import Role, may_overlap_itself

# A larger shadow could overflow a stack that holds the primal well enough.
_LARGEST_ON_STACK = 1 << 16


class Augmented(ShadowBuilder):
    """Adds the shadow pointers of one lane to a private copy."""

    def __init__(self, context: Context, function: Function, tape: Tape) -> None:
        super().__init__(context, function)
        self._tape = tape
        # The block of the pool that the reverse of each allocation wipes.
        self.pooled: dict[Instruction, Value] = {}
        # For each `realloc`: the new shadow, the old one, and the bytes that they share.
        self.resizes: dict[Instruction, tuple[Value, Value, Value]] = {}
        # The variables that this sweep has added, which are to become registers.
        self.variables: list[Instruction] = []

    def allocate(self, builder: Builder, allocation: Instruction) -> Value:
        context, runtime = self.context, self.runtime
        is_lasting = allocation in context.program.lasting_allocas
        if is_lasting and (stack.allocated_bytes(allocation) or 0) <= _LARGEST_ON_STACK:
            return self.stack_shadow(builder, allocation)
        region = context.points_to.regions[allocation]
        size = self.allocated_size(builder, allocation)
        has_header = region in context.resized
        total = builder.add(size, SIZE_HEADER) if has_header else size
        if allocation.opcode == "alloca" or self._is_pooled(region):
            block: Value = pool.take(runtime, builder, self._tape.state, total)
            self.pooled[allocation] = block
        else:
            block = runtime.allocate(builder, total)
        if allocation.opcode == "alloca" and not is_lasting:
            self._give_back_with_frame(builder, allocation, block)
        if not has_header:
            return block
        runtime.as_integer(builder.store(size, block))
        shadow = runtime.offset(builder, block, SIZE_HEADER)
        if context.program.roles.get(allocation) is Role.REALLOCATE:
            self._resize(builder, allocation, shadow, size)
        return shadow

    def _is_pooled(self, region: Region) -> bool:
        is_seen = region in self.activity.outliving and region not in self.context.buffers.private
        return region.kind is RegionKind.HEAP and not is_seen

    def _resize(self, builder: Builder, call: Instruction, shadow: Value, size: Value) -> None:
        """The reverse sweep moves the adjoints from the new shadow to the old one."""
        old, runtime = self.shadow_pointer(builder, call.operand(0)), self.runtime
        if old is None:
            return
        is_first = builder.is_null(call.operand(0))
        header = runtime.offset(
            builder, builder.select(is_first, shadow, old.pointer), -SIZE_HEADER
        )
        kept = runtime.minimum(builder, runtime.as_integer(builder.load(size.type, header)), size)
        kept = builder.select(is_first, zero(size.type), kept)
        self.resizes[call] = shadow, old.pointer, kept
        memory_layout = self.context.memory_layouts.of(call)
        self.context.mem_intrinsics.copy_pointers(
            builder, memory_layout, shadow, old.pointer, kept, False
        )
        # When `realloc` fails, the old memory lives on.
        self._give_back_heap(builder, call, builder.or_(is_first, builder.is_null(call)))

    def free(self, builder: Builder, call: Instruction) -> None:
        self._give_back_heap(builder, call, builder.is_null(call.operand(0)))

    def _give_back_heap(self, builder: Builder, call: Instruction, is_skipped: Value) -> None:
        context, pointer = self.context, call.operand(0)
        regions = [
            region
            for region in context.points_to.targets(pointer)
            if region in self.activity.shadowed and region.kind is not RegionKind.STACK
        ]
        headers = {region in context.resized for region in regions}
        if len(headers) != 1 or not all(map(self._is_pooled, regions)):
            return
        # The reverse sweep may load pointers again from the shadow of a postponed `free`.
        if call in context.postponed_frees and any(map(self.is_written_forward, regions)):
            return
        shadow = self.shadow_pointer(builder, pointer)
        assert shadow is not None
        if shadow.is_absent is not None:
            is_skipped = builder.or_(is_skipped, shadow.is_absent)
        block = self.runtime.offset(builder, shadow.pointer, -SIZE_HEADER if headers.pop() else 0)
        self._give_back(builder, builder.select(is_skipped, zero(PTR), block), regions)

    def scope_ends(self, alloca: Instruction) -> list[Instruction]:
        """The calls of `stackrestore` that are sure to end the life of an alloca."""
        tree, ends = dominator_tree(self.function), []
        for restore in self.body.stack_restores if not stack.is_static_alloca(alloca) else ():
            save = restore.operand(0)
            is_save = isinstance(save, Instruction) and save.intrinsic == "llvm.stacksave"
            if is_save and tree.dominates(save, alloca) and tree.dominates(alloca, restore):
                ends.append(restore)
        return ends

    def _give_back_with_frame(self, builder: Builder, alloca: Instruction, block: Value) -> None:
        """Stack memory dies at the return, or at the end of a scope around it."""
        has_halves = self.context.halves[self.function].reverse is not None
        ends = self.scope_ends(alloca) + (self.body.returns if has_halves else [])
        latest = new_slot(self.function, PTR, zero(PTR))
        self.variables.append(latest)
        builder.store(block, latest)
        for end in ends:
            builder = Builder(end)
            regions = [self.context.points_to.regions[alloca]]
            self._give_back(builder, builder.load(PTR, latest), regions)
            builder.store(zero(PTR), latest)

    def _give_back(self, builder: Builder, block: Value, regions: list[Region]) -> None:
        is_dirty = any(map(self.is_written_forward, regions))
        give_back = pool.clear_and_give_back if is_dirty else pool.give_back
        give_back(self.runtime, builder, self._tape.state, block)

    def is_written_forward(self, region: Region) -> bool:
        """Whether the forward sweep may put anything but zeros in the shadow."""
        facts = self.context.types.about(region).facts
        return region in self.context.resized or any(fact.type.is_pointer for fact in facts)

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
            memory_layout = memory_layouts.of(call)
            pointers = source.pointer if source else call.operand(1)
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
