"""Affine addresses: the range of memory that a counted loop is about to walk through."""

from __future__ import annotations

from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Builder, ConstantInt, Instruction, StructType, Value, zero
from pyopt.ir.type_rules import struct_field
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.reverse.trip_counts import TripCounter
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_DEEPEST = 12


class Strides:
    """Scalar evolution for one loop: the values that change by a constant on each trip."""

    def __init__(self, counter: TripCounter, runtime: Runtime, layout: ByteLayout) -> None:
        self._counter, self._runtime, self._layout = counter, runtime, layout

    def of(self, value: Value, depth: int = _DEEPEST) -> int | None:
        """What a pointer or a signed integer changes by, if that is a constant."""
        if not isinstance(value, Instruction) or value.block not in self._counter.loop:
            return 0
        if value in self._counter.inductions:
            step = self._counter.inductions[value].step
            is_exact = self._never_wraps(value.incoming_value(self._counter.latch))
            return step.signed if isinstance(step, ConstantInt) and is_exact else None
        if not depth or not self._never_wraps(value):
            return None
        factors = self._factors(value)
        if factors is None:
            return None
        total = 0
        for operand, factor in zip(value.operands, factors, strict=True):
            stride = self.of(operand, depth - 1)
            if stride is None or (stride and factor is None):
                return None
            total += stride * (factor or 0)
        return total

    def _never_wraps(self, value: Value) -> bool:
        """An address may wrap as a word does, but a narrower index must not."""
        if value.type.is_pointer or value.type is self._layout.word:
            return True
        if not isinstance(value, Instruction):
            return False
        return value.opcode.is_cast or bool(value.flags & {"nsw", "disjoint"})

    def _factors(self, value: Instruction) -> list[int | None] | None:
        """What each operand is multiplied by. None for one that must not change."""
        opcode, last = value.opcode, value.operands[-1] if value.operands else None
        constant = last.signed if isinstance(last, ConstantInt) else None
        if opcode == "getelementptr" and not value.type.is_vector:
            return self._gep_factors(value)
        if opcode == "add" or (opcode == "or" and "disjoint" in value.flags):
            return [1, 1]
        if opcode == "sub":
            return [1, -1]
        if opcode == "mul":
            return [constant, None]
        if opcode == "shl" and constant is not None and 0 <= constant < self._layout.word.width:
            return [1 << constant, None]
        if opcode == "sext" or (opcode == "zext" and "nneg" in value.flags):
            return [1]
        return None

    def _gep_factors(self, gep: Instruction) -> list[int | None]:
        type, factors = gep.source_type, list[int | None]([1])
        for position, index in enumerate(gep.operands[1:]):
            if position and isinstance(type, StructType):
                type = type.element_type(struct_field(index))
                factors.append(None)
                continue
            type = type.element_type(0) if position else type
            factors.append(self._layout.data_layout.alloc_size(type))
        return factors

    def at_first_trip(self, builder: Builder, value: Value) -> Value:
        """For a value that has a stride, and a builder in the preheader."""
        if not isinstance(value, Instruction) or value.block not in self._counter.loop:
            return value
        if value in self._counter.inductions:
            return self._counter.inductions[value].start
        copy = value.copy([self.at_first_trip(builder, each) for each in value.operands])
        # The loop may end before it computes the value.
        copy.flags = frozenset()
        return builder.insert(copy)

    def runs_on_each_trip(self, access: Instruction) -> bool:
        tree = dominator_tree(access.function)
        return self._counter.last is not None and tree.dominates(access.block, self._counter.latch)

    def extent(
        self, builder: Builder, access: Instruction, start: Value, stride: int, size: int
    ) -> tuple[Value, Value]:
        """The lowest address and the length of all that is `size` bytes at `start` at first."""
        counter = self._counter
        assert counter.last is not None and counter.exit is not None
        (exiting,) = counter.exit.predecessors
        # The last trip does not get beyond the block that leaves the loop.
        count: Value = counter.last
        if dominator_tree(access.function).dominates(access.block, exiting):
            count = builder.add(count, 1)
        span = builder.mul(builder.sub(count, 1), abs(stride))
        lowest = builder.ptr_add(start, builder.neg(span)) if stride < 0 else start
        length = builder.select(builder.is_null(count), zero(count.type), builder.add(span, size))
        return builder.freeze(lowest), length
