"""The code that pushes to the tape and pops from it.

The tape is a stack of frames; `routines/stack.py` has its slow paths. Each function keeps the top
in a register, and passes it to and from its callees:

    forward                                      reverse
    if limit - top < 8: top = grow(top, 8)       top -= 8
    store %x, top                                %x = load top
    top += 8                                     if top == base: top = step_back(top)
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pyopt.ir import PTR, ArrayType, Block, Builder, Function, Instruction, Type, Value, zero
from pyopt.passes.loop_adjoints.codegen.alias_scopes import Memory
from pyopt.passes.loop_adjoints.codegen.context import Context
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot, returned_values
from pyopt.passes.loop_adjoints.routines import stack
from pyopt.passes.loop_adjoints.routines.definition import Code
from pyopt.passes.loop_adjoints.routines.stack import State

# The size of a frame is a multiple of this.
ALIGN = 4
STATE_TYPE = ArrayType(PTR, State.WORDS)


class Tape:
    """One function's view of the tape. Without a `state`, the function owns one, in its frame."""

    def __init__(self, context: Context, function: Function, state: Value | None = None) -> None:
        self._context, self._runtime, self._function = context, context.runtime, function
        self._state = state
        self.top_variable = new_slot(function, PTR, zero(PTR))
        # The tests that still lack their branches, each with what gives the new top if it holds.
        self._tests: list[tuple[Instruction, Callable[[Builder, Value], Value]]] = []
        # In each block where the top comes from another function, the last place where it does.
        self.takeovers: dict[Block, Instruction] = {}

    @property
    def state(self) -> Value:
        if self._state is None:
            self._state = new_slot(self._function, STATE_TYPE, zero(STATE_TYPE))
        return self._state

    def top(self, builder: Builder) -> Value:
        return builder.load(PTR, self.top_variable)

    def _set_top(self, builder: Builder, top: Value) -> Instruction:
        return builder.store(top, self.top_variable)

    def take_over(self, builder: Builder, top: Value) -> None:
        """Go on from a top that a caller or a callee has left."""
        self.takeovers[builder.block] = self._set_top(builder, top)

    def call(self, builder: Builder, callee: Function, arguments: list[Value]) -> Instruction:
        """Call a function that also takes the top and the state, and returns the top last."""
        call = builder.call(callee, [*arguments, self.top(builder), self.state])
        self.take_over(builder, returned_values(builder, call)[-1])
        return call

    def release(self, builder: Builder) -> None:
        if self._state is not None:
            stack.release(self._runtime, builder, self._state)

    def reserve(self, position: Instruction, size: Value) -> None:
        """Make sure of room for `size` more bytes in the current chunk."""
        code = Code(self._runtime, position)
        room = code.distance(self.top(code), code.get(self.state, State.LIMIT))

        def grow(builder: Builder, top: Value) -> Value:
            return stack.grow(self._runtime, builder, self.state, top, size)

        self._tests.append((code.icmp("ult", room, size), grow))

    def unreserve(self, position: Instruction) -> None:
        """The reverse of `reserve`, once all that was pushed after it has been popped."""
        code, state = Code(self._runtime, position), self.state
        is_empty = code.icmp("eq", self.top(code), code.get(state, State.BASE))
        self._tests.append((is_empty, partial(self._step_back, state)))

    def _step_back(self, state: Value, builder: Builder, top: Value) -> Value:
        return stack.step_back(self._runtime, builder, state, top)

    def push(self, builder: Builder, size: int | Value) -> Value:
        frame = self.top(builder)
        self._set_top(builder, self._runtime.offset(builder, frame, size))
        return frame

    def pop(self, builder: Builder, size: int | Value) -> Value:
        step = -size if isinstance(size, int) else builder.neg(size)
        frame = self._runtime.offset(builder, self.top(builder), step)
        self._set_top(builder, frame)
        return frame

    def write(
        self, builder: Builder, frame: Value, offset: int | Value, value: Value, alone: bool = False
    ) -> None:
        """With `alone`, LLVM may not combine this store and its neighbours into a vector's."""
        address = self._runtime.offset(builder, frame, offset)
        store = builder.store(value, address, align=self._align(value.type), volatile=alone)
        self._mark(store, value.type)

    def read(self, builder: Builder, frame: Value, offset: int | Value, type: Type) -> Value:
        address = self._runtime.offset(builder, frame, offset)
        return self._mark(builder.load(type, address, align=self._align(type)), type)

    def _align(self, type: Type) -> int:
        return min(ALIGN, self._context.layout.data_layout.abi_align(type))

    def _mark(self, access: Instruction, type: Type) -> Instruction:
        self._context.scopes.note(access, Memory.TAPE)
        return self._runtime.as_integer(access) if type.scalar.is_integer else access

    def finish(self) -> None:
        """Give the tests their branches. Until now, the blocks had to stay as they were."""
        # Splitting a block moves its tail, so going backwards moves each instruction once.
        for test, new_top in reversed(self._tests):
            with self._runtime.rarely_if(test) as builder:
                self._set_top(builder, new_top(builder, self.top(builder)))
        self._tests = []
