"""The shadow's side of `memcpy` and `memset` in reverse mode.

Floats and pointers need opposite treatment. The shadows of pointers are copied in the forward
sweep, like the pointers themselves. The adjoints of floats move from the target to the source in
the reverse sweep. So each operation goes over the runs of one kind in the memory's layout.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.ir import Builder, Type, Value, zero
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, counting, only_if
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.passes.loop_adjoints.type_analysis.memory_layout import MemoryLayout, Run

_RunAction = Callable[[Builder, Type, Value, Sequence[Value]], None]


def looks_like_pointer(builder: Builder, word: Value) -> Value:
    """Whether 64 bits are a pointer that is not null. As a `double`, it would be subnormal."""
    return builder.icmp("ult", builder.sub(word, 1), (1 << 52) - 1)


class MemIntrinsicBuilder:
    """Emits the code for blocks of shadow memory."""

    def __init__(self, runtime: Runtime, layout: ByteLayout, *, is_atomic: bool = False) -> None:
        """With `is_atomic`, adjoints are added as to memory that threads share."""
        self._runtime, self._layout, self._is_atomic = runtime, layout, is_atomic

    def clear(
        self,
        builder: Builder,
        memory_layout: MemoryLayout,
        pointers: bool,
        target: Value,
        size: Value,
    ) -> None:
        """Zero the pointers, or else the floats."""
        self._each_run(builder, self._clear, memory_layout, pointers, size, [target])

    def copy_pointers(
        self,
        builder: Builder,
        memory_layout: MemoryLayout,
        target: Value,
        source: Value,
        size: Value,
        overlap: bool,
    ) -> None:
        self._between(builder, self._copy, memory_layout, True, size, source, target, overlap)

    def move_adjoints(
        self,
        builder: Builder,
        memory_layout: MemoryLayout,
        target: Value,
        source: Value,
        size: Value,
        overlap: bool,
    ) -> None:
        """The reverse of a copy: add the adjoints of its target to its source, and zero them."""
        step = self._drain_overlapping if overlap and _is_uniform(memory_layout) else self._drain
        self._between(builder, step, memory_layout, False, size, target, source, overlap)

    def _between(
        self,
        builder: Builder,
        step: _RunAction,
        memory_layout: MemoryLayout,
        pointers: bool,
        size: Value,
        start: Value,
        end: Value,
        overlap: bool,
    ) -> None:
        if not _runs(memory_layout, pointers):
            return
        if not overlap or _is_uniform(memory_layout):
            self._each_run(builder, step, memory_layout, pointers, size, [start, end])
            return
        # One run could overwrite what another has yet to read.
        middle = self._runtime.allocate(builder, size)
        self._each_run(builder, step, memory_layout, pointers, size, [start, middle])
        self._each_run(builder, step, memory_layout, pointers, size, [middle, end])
        self._runtime.free(builder, middle)

    def _each_run(
        self,
        builder: Builder,
        step: _RunAction,
        memory_layout: MemoryLayout,
        pointers: bool,
        size: Value,
        places: list[Value],
    ) -> None:
        runs, runtime = _runs(memory_layout, pointers), self._runtime

        def build(builder: Builder, size: Value, *places: Value) -> None:
            with counting(builder, size, memory_layout.period) as base:
                for run in runs:
                    start = builder.binary("add", base, runtime.size(run.offset))
                    left = builder.binary("sub", size, runtime.minimum(builder, start, size))
                    length = runtime.minimum(builder, left, runtime.size(run.size))
                    action = self._for_union(step) if run.is_union else step
                    action(
                        builder,
                        run.type,
                        length,
                        [runtime.offset(builder, each, start) for each in places],
                    )

        if runs and _is_uniform(memory_layout):
            step(builder, runs[0].type, size, places)
        elif runs:
            key = step, memory_layout.period, runs
            builder.call(
                runtime.helper(builder, "each_field", [size, *places], build, key=key),
                [size, *places],
            )

    def _for_union(self, action: _RunAction) -> _RunAction:
        """The action on one word of a union, if the shadow shows that word to be of its kind."""

        def act(builder: Builder, type: Type, size: Value, places: Sequence[Value]) -> None:
            with only_if(builder, builder.icmp("eq", size, self._layout.size(type))):
                words = [builder.load(self._layout.word, each, align=1) for each in places]
                applies = looks_like_pointer(builder, words[0])
                if not type.is_pointer:
                    applies = builder.not_(applies)
                elif len(places) > 1:
                    # A number or null that replaces a pointer has no adjoint yet.
                    with only_if(builder, looks_like_pointer(builder, words[1])):
                        self._clear(builder, type, size, places[1:])
                with only_if(builder, applies):
                    action(builder, type, size, places)

        return act

    def _clear(self, builder: Builder, type: Type, size: Value, places: Sequence[Value]) -> None:
        self._runtime.clear(builder, places[0], size)

    def _copy(self, builder: Builder, type: Type, size: Value, places: Sequence[Value]) -> None:
        self._runtime.copy(builder, places[1], places[0], size)

    def _drain(self, builder: Builder, type: Type, size: Value, places: Sequence[Value]) -> None:
        def build(builder: Builder, size: Value, full: Value, sink: Value) -> None:
            self._drain_loop(builder, type, size, full, sink, downwards=False)

        arguments = [size, *places]
        drain = self._runtime.helper(
            builder, f"drain.{type}", arguments, build, key=self._is_atomic
        )
        builder.call(drain, arguments)

    def _drain_overlapping(
        self, builder: Builder, type: Type, size: Value, places: Sequence[Value]
    ) -> None:
        def build(builder: Builder, size: Value, full: Value, sink: Value) -> None:
            for predicate in ("ult", "uge"):
                with only_if(builder, builder.icmp(predicate, full, sink)):
                    self._drain_loop(builder, type, size, full, sink, downwards=predicate == "ult")

        arguments = [size, *places]
        builder.call(
            self._runtime.helper(
                builder, f"drain_overlapping.{type}", arguments, build, (), self._is_atomic
            ),
            arguments,
        )

    def _drain_loop(
        self, builder: Builder, type: Type, size: Value, full: Value, sink: Value, downwards: bool
    ) -> None:
        runtime = self._runtime
        count = builder.binary(
            "udiv", size, runtime.size(self._layout.data_layout.alloc_size(type))
        )
        last = builder.binary("sub", count, runtime.size(1))
        with counting(builder, count, 1) as step:
            index = builder.binary("sub", last, step) if downwards else step
            source, target = (builder.gep(type, each, [index]) for each in (full, sink))
            adjoint = builder.load(type, source, align=1)
            builder.store(zero(type), source, align=1)
            if self._is_atomic:
                runtime.add_atomically(builder, target, adjoint)
            else:
                builder.store(
                    builder.fadd(builder.load(type, target, align=1), adjoint), target, align=1
                )


def _runs(memory_layout: MemoryLayout, pointers: bool) -> tuple[Run, ...]:
    return tuple(run for run in memory_layout.runs if run.type.is_pointer == pointers)


def _is_uniform(memory_layout: MemoryLayout) -> bool:
    return len(memory_layout.runs) == 1 and memory_layout.runs[0].size == memory_layout.period
