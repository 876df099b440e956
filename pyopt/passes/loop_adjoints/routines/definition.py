"""How a routine of the run-time library is written, called and simplified.

A routine is a Python function that emits a body. Most have a second, plain body, which gives the
same gradient with nothing but `malloc` and `free`. When a gradient is differentiated in turn, its
calls are switched to the plain bodies, so the analyses never meet a cache or a free list.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from inspect import signature
from typing import NamedTuple

from pyopt.ir import (
    NO_ATTRIBUTES,
    PTR,
    VOID,
    Attribute,
    AttributeSet,
    Block,
    Builder,
    Function,
    FunctionType,
    Instruction,
    Type,
    Value,
)
from pyopt.pass_api.quiet import quietly
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, new_slot, only_if, target_attributes
from pyopt.passes.mem2reg import promote
from pyopt.transforms.inlining.splice import inline_call

# The attribute that names the routine in a function. It outlives printing and optimization.
_ROUTINE = "pyopt-routine"
# These have a small heap that many threads share, and run no destructors.
_GPU_TARGETS = ("nvptx", "amdgcn", "spir")
# With narrower pointers, a chunk would be larger than all memory.
_NARROWEST_WORD = 32
_ROUTINES: dict[str, Routine] = {}


class Field(NamedTuple):
    """One word of a record in memory: a pointer, or else an unsigned integer."""

    position: int
    is_pointer: bool = True


class Code(Builder):
    """A builder with structured control flow, and with access to the fields of records."""

    def __init__(self, runtime: Runtime, position: Instruction | Block) -> None:
        super().__init__(position)
        self.runtime, self.word = runtime, runtime.word

    def address(self, record: Value, field: Field) -> Value:
        return self.runtime.offset(self, record, field.position * self.runtime.word_bytes)

    def get(self, record: Value, field: Field) -> Instruction:
        if field.is_pointer:
            return self.load(PTR, self.address(record, field))
        return self.runtime.as_integer(self.load(self.word, self.address(record, field)))

    def set(self, record: Value, field: Field, value: Value) -> None:
        store = self.store(value, self.address(record, field))
        if not field.is_pointer:
            self.runtime.as_integer(store)

    def distance(self, start: Value, end: Value) -> Value:
        return self.sub(self.ptrtoint(end, self.word), self.ptrtoint(start, self.word))

    def maximum(self, left: Value, right: Value | int) -> Value:
        return self.select(self.icmp("ult", left, right), right, left)

    def libc(self, name: str, result: Type, *arguments: Value) -> Instruction:
        return self.runtime.call(self, name, result, *arguments)

    def checked(self, memory: Value) -> Value:
        """The result of an allocation. The program stops if it has failed."""
        self.runtime.stop_if(self, self.is_null(memory), "out of memory in a gradient")
        return memory

    def variable(self, initial: Value) -> Instruction:
        slot = new_slot(self.block.function, initial.type)
        self.store(initial, slot)
        return slot

    def read(self, variable: Instruction) -> Value:
        return self.load(variable.source_type, variable)

    # Control flow. The builder must be at the end of an unfinished block.

    def when(self, condition: Value) -> AbstractContextManager[None]:
        return only_if(self, condition)

    def return_if(self, condition: Value, result: Value | None = None) -> None:
        leave, rest = (self.block.function.add_block() for _ in range(2))
        self.cond_br(condition, leave, rest)
        self.move_to(leave)
        self.ret(result)
        self.move_to(rest)

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        test, body, rest = (self.block.function.add_block() for _ in range(3))
        self.br(test)
        self.move_to(test)
        self.cond_br(condition(), body, rest)
        self.move_to(body)
        yield
        self.br(test)
        self.move_to(rest)

    @contextmanager
    def each_node(self, first: Value, link: Field) -> Iterator[Value]:
        """A loop over a linked list. Its body may free the node."""
        cursor = self.variable(first)
        with self.repeat_while(lambda: self.is_not_null(self.read(cursor))):
            node = self.read(cursor)
            self.store(self.get(node, link), cursor)
            yield node


# It takes a `Code` and the parameters, and gives the result.
Body = Callable[..., Value | None]


class Routine:
    """A function of the run-time library. Calling this object emits a call of it."""

    def __init__(
        self, name: str, result: Type | None, body: Body, plain: Body | None, cold: bool
    ) -> None:
        self._name, self._result, self._body, self._plain = name, result, body, plain
        self._is_cold = cold
        _ROUTINES[name] = self

    def __call__(self, runtime: Runtime, builder: Builder, *arguments: Value) -> Instruction:
        is_gpu = (runtime.module.triple or "").startswith(_GPU_TARGETS)
        is_plain = is_gpu or runtime.word.width < _NARROWEST_WORD
        types = [each.type for each in arguments]
        return builder.call(self.function(runtime, types, is_plain=is_plain), arguments)

    def function(
        self,
        runtime: Runtime,
        types: list[Type],
        *,
        is_plain: bool = False,
        target: AttributeSet = NO_ATTRIBUTES,
    ) -> Function:
        body = self._plain if is_plain and self._plain is not None else self._body
        key = self._name, body, target
        if key not in runtime.helpers:
            function = runtime.helpers[key] = runtime.module.add_function(
                f"pyopt.{self._name}", FunctionType(self._result or runtime.word, types), "internal"
            )
            function.attributes = target.adding("nounwind", "noinline")
            if self._is_cold:
                function.attributes = function.attributes.adding("cold")
            if body is not self._plain:
                name = Attribute(_ROUTINE, self._name, is_string=True)
                function.attributes = function.attributes.adding(name)
            code = Code(runtime, function.add_block())
            code.ret(body(code, *function.arguments))
            with quietly():
                promote(function, warn=False)
        return runtime.helpers[key]

    def simplify(self, runtime: Runtime, call: Instruction) -> None:
        """Switch a call to the plain body, unless an optimizer has changed the signature."""
        if self._plain is None or call.type is not (self._result or runtime.word):
            return
        if len(call.arguments) == len(signature(self._body).parameters) - 1:
            types, target = [each.type for each in call.arguments], target_attributes(call.function)
            call.callee = self.function(runtime, types, is_plain=True, target=target)
            call.calling_convention = ""
            # Most plain bodies are trivial, and what depends on them is then folded away.
            if not self._is_cold:
                inline_call(call)


def routine(
    name: str, result: Type | None = VOID, *, plain: Body | None = None, cold: bool = False
) -> Callable[[Body], Routine]:
    """A decorator for the body. A `result` of None stands for the integer type of a word."""
    return lambda body: Routine(name, result, body, plain, cold)


def do_nothing(code: Code, *arguments: Value) -> None:
    """The plain body of a routine that only saves time or memory."""


def is_routine_call(value: Value) -> bool:
    if not isinstance(value, Instruction) or not value.opcode.is_call:
        return False
    callee = value.called_function
    return callee is not None and callee.attributes.get_string(_ROUTINE) is not None


def is_slow_path(function: Function) -> bool:
    """Whether a function is a cold routine, whose many calls are better not inlined."""
    return "cold" in function.attributes and function.name.startswith("pyopt.")


def use_plain_routines(function: Function, runtime: Runtime) -> None:
    """Make a private copy of generated code fit to be differentiated."""
    for call in reversed(function.find("call")):
        callee = call.called_function
        name = callee.attributes.get_string(_ROUTINE) if callee is not None else None
        if name in _ROUTINES:
            _ROUTINES[name].simplify(runtime, call)
