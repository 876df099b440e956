"""Small pieces of generated code: calls of libc, helpers, branches, loops and variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pyopt.ir import (
    FALSE,
    I8,
    I32,
    I64,
    PTR,
    VOID,
    Attribute,
    AttributeSet,
    Builder,
    ConstantInt,
    ConstantString,
    Function,
    FunctionType,
    GlobalVariable,
    Instruction,
    IntType,
    MDNode,
    MDString,
    Module,
    Poison,
    StructType,
    Type,
    Value,
    zero,
)
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.rules.library import TAPE_INTEGER
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

# Marks a `free` of memory that a derivative allocated, for when it is differentiated in turn.
OWN_MEMORY = "pyopt-own-memory"
_INHERITED = ("target-", "tune-cpu", "denormal", "sanitize_", "strictfp", "null_pointer_is_valid")
_STDERR = 2
_RARE = (1, 2000)


class Runtime:
    """What the derivatives of one module share, so that each helper is built only once."""

    def __init__(self, module: Module, layout: ByteLayout, *, has_checkpoints: bool) -> None:
        self.module, self.word, self.has_checkpoints = module, layout.word, has_checkpoints
        self.word_bytes = layout.size(layout.word)
        self.helpers: dict[object, Function] = {}
        # The variable of `routines/chunks.py`, once it is needed.
        self.cache: GlobalVariable | None = None
        self._messages: dict[str, GlobalVariable] = {}
        self._rarely = MDNode(
            [MDString("branch_weights"), *(ConstantInt(I32, each) for each in _RARE)]
        )
        root = MDNode([MDString("pyopt tape")])
        integer = MDNode([MDString(TAPE_INTEGER), root, ConstantInt(I64, 0)])
        self._integer_tag = MDNode([integer, integer, ConstantInt(I64, 0)])

    def size(self, number: int) -> ConstantInt:
        return ConstantInt(self.word, number)

    def as_integer(self, access: Instruction) -> Instruction:
        """Tell a second derivative that a load or store never moves a float or a pointer."""
        access.metadata["tbaa"] = self._integer_tag
        return access

    def to_word(self, builder: Builder, number: Value) -> Value:
        assert isinstance(number.type, IntType)
        if isinstance(number, ConstantInt):
            return self.size(number.value)
        return builder.zext_or_trunc(number, self.word)

    def offset(self, builder: Builder, pointer: Value, by: int | Value) -> Value:
        if by == 0:
            return pointer
        return builder.gep(I8, pointer, [self.size(by) if isinstance(by, int) else by])

    def call(self, builder: Builder, name: str, result: Type, *arguments: Value) -> Instruction:
        """Call libc or an intrinsic, whatever the module may have declared it as."""
        signature = FunctionType(result, [each.type for each in arguments])
        known = self.module.get_global(name)
        if known is not None and known.has_local_linkage:
            known.name = f"{name}.local"
            known = None
        return builder.call(
            known or self.module.add_function(name, signature), arguments, type=signature
        )

    def minimum(self, builder: Builder, left: Value, right: Value) -> Value:
        return builder.select(builder.icmp("ult", left, right), left, right)

    def clear(self, builder: Builder, pointer: Value, size: Value) -> None:
        name = overloaded_name("llvm.memset", [pointer.type, size.type])
        self.call(builder, name, VOID, pointer, zero(I8), size, FALSE)

    def copy(self, builder: Builder, target: Value, source: Value, size: Value) -> None:
        name = overloaded_name("llvm.memmove", [target.type, source.type, size.type])
        self.call(builder, name, VOID, target, source, size, FALSE)

    def add_atomically(self, builder: Builder, pointer: Value, term: Value) -> None:
        """Add a float, or each lane of a vector of floats, to memory that threads share."""
        if not term.type.is_vector:
            builder.atomicrmw("fadd", pointer, term, ordering="monotonic")
        for lane in range(term.type.element_count):
            address = builder.gep(term.type.scalar, pointer, [lane])
            self.add_atomically(builder, address, builder.extract_element(term, lane))

    def allocate(self, builder: Builder, size: Value) -> Value:
        """Zeroed memory."""
        return self.call(builder, "calloc", PTR, size, self.size(1))

    def free(self, builder: Builder, pointer: Value) -> None:
        call = self.call(builder, "free", VOID, pointer)
        call.attributes = AttributeSet([Attribute(OWN_MEMORY, None, is_string=True)])

    def helper(
        self,
        builder: Builder,
        name: str,
        arguments: Sequence[Value],
        build: Callable[..., None],
        attributes: Sequence[str] = ("alwaysinline",),
        key: object = None,
    ) -> Function:
        """The function that `build(builder, *parameters)` writes, made once for a name and key.

        It is for the same target as the function of `builder`, so that it can be inlined there.
        """
        signature = FunctionType(VOID, [each.type for each in arguments])
        inherited = target_attributes(builder.block.function)
        key = name, key, signature, inherited
        if key not in self.helpers:
            function = self.module.add_function(f"pyopt.{name}", signature, "internal")
            function.attributes = inherited.adding("nounwind", *attributes)
            builder = Builder(function.add_block())
            build(builder, *function.arguments)
            builder.ret()
            self.helpers[key] = function
        return self.helpers[key]

    def stop_if(self, builder: Builder, condition: Value, message: str) -> None:
        """End the program with a message."""

        def build(builder: Builder, condition: Value, text: Value, length: Value) -> None:
            stop, rest = (builder.block.function.add_block() for _ in range(2))
            builder.cond_br(condition, stop, rest)
            builder.move_to(stop)
            self.call(builder, "write", self.word, ConstantInt(I32, _STDERR), text, length)
            self.call(builder, "abort", VOID)
            builder.unreachable()
            builder.move_to(rest)

        data = ConstantString(f"{message}\n".encode(errors="replace"))
        if message not in self._messages:
            self._messages[message] = self.module.add_variable(
                "pyopt.message", data.type, data, linkage="private", is_constant=True
            )
        arguments = [condition, self._messages[message], self.size(len(data.data))]
        builder.call(self.helper(builder, "stop_if", arguments, build), arguments)

    @contextmanager
    def rarely_if(self, test: Instruction) -> Iterator[Builder]:
        """A builder for a slow path, which runs right after an `i1` instruction that gives true."""
        block = test.block
        assert test.next is not None
        rest, slow = block.split_before(test.next), block.function.add_block()
        block.terminator.erase()
        builder = Builder(block)
        builder.debug_loc = test.debug_loc
        builder.cond_br(test, slow, rest).metadata["prof"] = self._rarely
        builder.move_to(slow)
        yield builder
        builder.br(rest)


def target_attributes(function: Function) -> AttributeSet:
    """Those that another function must share with this one, to be inlined into it."""
    return AttributeSet(each for each in function.attributes if each.name.startswith(_INHERITED))


@contextmanager
def only_if(builder: Builder, condition: Value) -> Iterator[None]:
    """For a builder at the end of an unfinished block."""
    function = builder.block.function
    inside, after = function.add_block(), function.add_block()
    builder.cond_br(condition, inside, after)
    builder.move_to(inside)
    yield
    builder.br(after)
    builder.move_to(after)


@contextmanager
def counting(builder: Builder, end: Value, step: int) -> Iterator[Value]:
    """A loop over 0, `step`, ... below `end`, for a builder at the end of an unfinished block."""
    with only_if(builder, builder.icmp("ne", end, zero(end.type))):
        before, function = builder.block, builder.block.function
        header, after = function.add_block(), function.add_block()
        builder.br(header)
        builder.move_to(header)
        index = builder.phi(end.type, [(zero(end.type), before)])
        yield index
        following = builder.binary("add", index, ConstantInt(end.type, step), flags="nuw")
        index.add_incoming(following, builder.block)
        builder.cond_br(builder.icmp("ult", following, end), header, after)
        builder.move_to(after)


def pack_type(types: Sequence[Type]) -> Type:
    """How a generated function returns any number of values. A lone struct is wrapped too."""
    if not types:
        return VOID
    if len(types) == 1 and not isinstance(types[0], StructType):
        return types[0]
    return StructType(types)


def pack(builder: Builder, values: Sequence[Value]) -> Value | None:
    type = pack_type([each.type for each in values])
    if not isinstance(type, StructType):
        return values[0] if values else None
    whole: Value = Poison(type)
    for index, value in enumerate(values):
        whole = builder.insert_value(whole, value, index)
    return whole


def returned_values(builder: Builder, call: Instruction) -> list[Value]:
    """The reverse of `pack`."""
    if isinstance(call.type, StructType):
        return [builder.extract_value(call, index) for index in range(call.type.element_count)]
    return [] if call.type is VOID else [call]


def new_slot(function: Function, type: Type, initial: Value | None = None) -> Instruction:
    """A stack slot at the start of a function."""
    first = function.entry.instructions.first
    builder = Builder(first or function.entry)
    builder.debug_loc = None
    slot = builder.alloca(type)
    if initial is not None:
        builder.store(initial, slot)
    return slot


def after(instruction: Instruction) -> Builder:
    """A builder for what follows an instruction, and the other phis if it is one."""
    following = instruction.next
    if instruction.opcode == "phi":
        following = instruction.block.first_non_phi
    builder = Builder(following or instruction.block)
    builder.debug_loc = instruction.debug_loc
    return builder
