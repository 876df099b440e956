"""The builder: makes instructions at a position, and hands a debug location on to them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, partialmethod
from typing import Any

from pyopt.diagnostics import IRError
from pyopt.ir.attributes import AttributeSet
from pyopt.ir.block import Block
from pyopt.ir.checks import expect
from pyopt.ir.constants import Constant, ConstantAggregate, ConstantInt, Poison, constant, zero
from pyopt.ir.details import NO_DETAILS, Details, flag_set
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.locals import derived_statement
from pyopt.ir.metadata import MDNode
from pyopt.ir.type_rules import is_valid_cast
from pyopt.ir.types import I1, I8, I32, I64, TOKEN, FunctionType, PointerType, Type, VectorType
from pyopt.ir.values import Value

# A Python number stands for a constant of the type that the instruction needs in its place.
Operand = Value | int | float
Bundles = Iterable[tuple[str, Sequence[Value]]]


class Builder:
    """Inserts before an instruction, or at the end of a block. It never folds.

    New instructions get `debug_loc`, which starts as that of the instruction given.
    """

    def __init__(self, position: Instruction | Block) -> None:
        self.debug_loc: MDNode | None = None
        self._statement: int | None = None
        self.move_to(position)

    def move_to(self, position: Instruction | Block) -> None:
        """Build before an instruction, taking its debug location, or at the end of a block."""
        if not isinstance(position, (Instruction, Block)):
            raise IRError(f"a builder works before an instruction or in a block, not {position!r}")
        self._position = position
        if isinstance(position, Instruction):
            self.debug_loc = position.debug_loc
            self._statement = derived_statement(position._statement)

    def __repr__(self) -> str:
        where = "at the end of" if isinstance(self._position, Block) else "before"
        return f"<Builder {where} {self._position!r}>"

    @property
    def block(self) -> Block:
        position = self._position
        return position if isinstance(position, Block) else position.block

    def insert(self, instruction: Instruction) -> Instruction:
        """Place an instruction made elsewhere, such as a copy."""
        position = self._position
        if self.debug_loc is not None and instruction.debug_loc is None:
            instruction._attachments = (("dbg", self.debug_loc), *instruction._attachments)
            instruction._origin = None
        if instruction._statement is None:
            instruction._statement = self._statement
        if isinstance(position, Instruction):
            instruction.insert_before(position)
        elif position.is_terminated:
            raise IRError(f"{position!r} already ends in {position.terminator!r}")
        else:
            position.append(instruction)
        return instruction

    def _make(
        self,
        opcode: str,
        operands: Iterable[Value],
        name: str = "",
        details: Details = NO_DETAILS,
        type: Type | None = None,
    ) -> Instruction:
        return self.insert(Instruction(opcode, operands, details, type, name))

    # Arithmetic

    def binary(
        self,
        opcode: str,
        left: Operand,
        right: Operand,
        name: str = "",
        *,
        flags: Iterable[str] = (),
    ) -> Instruction:
        """`add`, `fmul`, `shl` and so on."""
        return self._make(opcode, _of_one_type(left, right), name, Details(flag_set(flags)))

    add = partialmethod(binary, "add")
    sub = partialmethod(binary, "sub")
    mul = partialmethod(binary, "mul")
    udiv = partialmethod(binary, "udiv")
    sdiv = partialmethod(binary, "sdiv")
    urem = partialmethod(binary, "urem")
    srem = partialmethod(binary, "srem")
    shl = partialmethod(binary, "shl")
    lshr = partialmethod(binary, "lshr")
    ashr = partialmethod(binary, "ashr")
    and_ = partialmethod(binary, "and")
    or_ = partialmethod(binary, "or")
    xor = partialmethod(binary, "xor")
    fadd = partialmethod(binary, "fadd")
    fsub = partialmethod(binary, "fsub")
    fmul = partialmethod(binary, "fmul")
    fdiv = partialmethod(binary, "fdiv")
    frem = partialmethod(binary, "frem")

    def neg(self, value: Value, name: str = "", *, flags: Iterable[str] = ()) -> Instruction:
        return self.binary("sub", 0, value, name, flags=flags)

    def not_(self, value: Value, name: str = "") -> Instruction:
        return self.binary("xor", value, -1, name)

    def fneg(self, value: Value, name: str = "", *, flags: Iterable[str] = ()) -> Instruction:
        return self._make("fneg", (value,), name, Details(flag_set(flags)))

    def icmp(
        self,
        predicate: str,
        left: Operand,
        right: Operand,
        name: str = "",
        *,
        flags: Iterable[str] = (),
    ) -> Instruction:
        operands = _of_one_type(left, right)
        return self._make("icmp", operands, name, Details(flag_set(flags), predicate))

    def is_null(self, value: Value, name: str = "") -> Instruction:
        return self.icmp("eq", value, 0, name)

    def is_not_null(self, value: Value, name: str = "") -> Instruction:
        return self.icmp("ne", value, 0, name)

    def fcmp(
        self,
        predicate: str,
        left: Operand,
        right: Operand,
        name: str = "",
        *,
        flags: Iterable[str] = (),
    ) -> Instruction:
        operands = _of_one_type(left, right)
        return self._make("fcmp", operands, name, Details(flag_set(flags), predicate))

    def cast(
        self, opcode: str, value: Value, type: Type, name: str = "", *, flags: Iterable[str] = ()
    ) -> Instruction:
        """`trunc`, `bitcast`, `sitofp` and so on."""
        return self._make(opcode, (value,), name, Details(flag_set(flags)), type)

    trunc = partialmethod(cast, "trunc")
    zext = partialmethod(cast, "zext")
    sext = partialmethod(cast, "sext")
    fptrunc = partialmethod(cast, "fptrunc")
    fpext = partialmethod(cast, "fpext")
    fptoui = partialmethod(cast, "fptoui")
    fptosi = partialmethod(cast, "fptosi")
    uitofp = partialmethod(cast, "uitofp")
    sitofp = partialmethod(cast, "sitofp")
    ptrtoint = partialmethod(cast, "ptrtoint")
    inttoptr = partialmethod(cast, "inttoptr")
    bitcast = partialmethod(cast, "bitcast")
    addrspacecast = partialmethod(cast, "addrspacecast")

    def zext_or_trunc(self, value: Value, type: Type, name: str = "") -> Value:
        """An unsigned integer at another width; `value` itself if it has that type already."""
        return self._resize("zext", value, type, name)

    def sext_or_trunc(self, value: Value, type: Type, name: str = "") -> Value:
        """A signed integer at another width; `value` itself if it has that type already."""
        return self._resize("sext", value, type, name)

    def _resize(self, extension: str, value: Value, type: Type, name: str) -> Value:
        if value.type is type:
            return value
        opcode = "trunc" if is_valid_cast("trunc", value.type, type) else extension
        return self.cast(opcode, value, type, name)

    def select(
        self,
        condition: Value,
        if_true: Operand,
        if_false: Operand,
        name: str = "",
        *,
        flags: Iterable[str] = (),
    ) -> Instruction:
        operands = (condition, *_of_one_type(if_true, if_false))
        return self._make("select", operands, name, Details(flag_set(flags)))

    def freeze(self, value: Value, name: str = "") -> Instruction:
        return self._make("freeze", (value,), name)

    def phi(
        self, type: Type, incoming: Iterable[tuple[Operand, Block]] = (), name: str = ""
    ) -> Instruction:
        operands = [each for value, block in incoming for each in (_typed(value, type), block)]
        return self._make("phi", operands, name, type=type)

    # Vectors and aggregates

    def extract_element(self, vector: Value, index: Value | int, name: str = "") -> Instruction:
        return self._make("extractelement", (vector, _index(index)), name)

    def insert_element(
        self, vector: Value, lane: Operand, index: Value | int, name: str = ""
    ) -> Instruction:
        operands = vector, _typed(lane, vector.type.scalar), _index(index)
        return self._make("insertelement", operands, name)

    def vector_splat(self, type: VectorType, lane: Operand, name: str = "") -> Instruction:
        """A vector with `lane` in every lane."""
        first = self.insert_element(Poison(type), lane, 0)
        return self.shuffle_vector(first, Poison(type), zero(type.with_scalar(I32)), name)

    def shuffle_vector(
        self, first: Value, second: Value, mask: Constant | Sequence[int | None], name: str = ""
    ) -> Instruction:
        """A lane of None in `mask` is poison."""
        if not isinstance(mask, Constant):
            lanes = [Poison(I32) if lane is None else ConstantInt(I32, lane) for lane in mask]
            mask = ConstantAggregate(VectorType(I32, len(lanes)), lanes)
        return self._make("shufflevector", (first, second, mask), name)

    def extract_value(
        self, aggregate: Value, indices: int | Iterable[int], name: str = ""
    ) -> Instruction:
        return self._make("extractvalue", (aggregate,), name, _path(indices))

    def insert_value(
        self, aggregate: Value, member: Operand, indices: int | Iterable[int], name: str = ""
    ) -> Instruction:
        details, type = _path(indices), aggregate.type
        if not isinstance(member, Value):
            for index in details.indices:
                type = type.element_type(index)
            member = _typed(member, type)
        return self._make("insertvalue", (aggregate, member), name, details)

    # Memory

    def alloca(
        self,
        type: Type,
        count: Value | int | None = None,
        name: str = "",
        *,
        align: int | None = None,
        address_space: int | None = None,
    ) -> Instruction:
        """The address space is by default the data layout's for allocas."""
        if address_space is None:
            address_space = self.block.function.module._address_space("A")
        details = Details(source_type=type, align=align)
        operands = () if count is None else (_index(count),)
        return self._make("alloca", operands, name, details, PointerType(address_space))

    def load(
        self,
        type: Type,
        pointer: Value,
        name: str = "",
        *,
        align: int | None = None,
        volatile: bool = False,
        ordering: str = "",
    ) -> Instruction:
        return self._make("load", (pointer,), name, _access(align, volatile, ordering), type)

    def store(
        self,
        value: Value,
        pointer: Value,
        *,
        align: int | None = None,
        volatile: bool = False,
        ordering: str = "",
    ) -> Instruction:
        return self._make("store", (value, pointer), "", _access(align, volatile, ordering))

    def gep(
        self,
        type: Type,
        pointer: Value,
        indices: Iterable[Value | int],
        name: str = "",
        *,
        flags: Iterable[str] = (),
    ) -> Instruction:
        """`getelementptr`. A Python integer index is an `i32`, or an `i64` if it needs one."""
        details = Details(flag_set(flags), source_type=type)
        return self._make("getelementptr", (pointer, *map(_index, indices)), name, details)

    def ptr_add(
        self, pointer: Value, offset: Value | int, name: str = "", *, flags: Iterable[str] = ()
    ) -> Instruction:
        """`pointer` moved by `offset` bytes."""
        return self.gep(I8, pointer, [offset], name, flags=flags)

    def fence(self, ordering: str) -> Instruction:
        return self._make("fence", (), "", Details(orderings=(ordering,)))

    def cmpxchg(
        self,
        pointer: Value,
        expected: Operand,
        new: Operand,
        name: str = "",
        *,
        success: str = "seq_cst",
        failure: str = "seq_cst",
        align: int | None = None,
    ) -> Instruction:
        details = Details(orderings=(success, failure), align=align)
        return self._make("cmpxchg", (pointer, *_of_one_type(expected, new)), name, details)

    def atomicrmw(
        self,
        operation: str,
        pointer: Value,
        value: Value,
        name: str = "",
        *,
        ordering: str = "seq_cst",
        align: int | None = None,
    ) -> Instruction:
        details = Details(predicate=operation, orderings=(ordering,), align=align)
        return self._make("atomicrmw", (pointer, value), name, details)

    def va_arg(self, arguments: Value, type: Type, name: str = "") -> Instruction:
        return self._make("va_arg", (arguments,), name, type=type)

    # Calls

    def call(
        self,
        callee: Value,
        arguments: Iterable[Operand] = (),
        name: str = "",
        *,
        type: FunctionType | None = None,
        flags: Iterable[str] = (),
        bundles: Bundles = (),
    ) -> Instruction:
        """`type` is needed for an indirect call. A direct one follows its callee's convention."""
        return self._call("call", callee, arguments, (), name, type, bundles, flags)

    def invoke(
        self,
        callee: Value,
        arguments: Iterable[Operand],
        normal: Block,
        unwind: Block,
        name: str = "",
        *,
        type: FunctionType | None = None,
        bundles: Bundles = (),
    ) -> Instruction:
        return self._call("invoke", callee, arguments, (normal, unwind), name, type, bundles)

    def callbr(
        self,
        callee: Value,
        arguments: Iterable[Operand],
        destinations: Sequence[Block],
        name: str = "",
        *,
        type: FunctionType | None = None,
    ) -> Instruction:
        """The first destination is the one that control falls through to."""
        return self._call("callbr", callee, arguments, destinations, name, type, ())

    def _call(
        self,
        opcode: str,
        callee: Value,
        arguments: Iterable[Operand],
        destinations: Sequence[Block],
        name: str,
        type: FunctionType | None,
        bundles: Bundles,
        flags: Iterable[str] = (),
    ) -> Instruction:
        given = list(bundles)
        details = Details(
            flag_set(flags),
            bundles=tuple([(tag, len(values)) for tag, values in given]),
            destinations=len(destinations),
            **_convention_of(callee, type),
        )
        bundled = [value for _, values in given for value in values]
        passed = _as_arguments(arguments, details.source_type)
        call = self._make(opcode, (*passed, *bundled, *destinations, callee), name, details)
        function = call._owner()
        if function is not None and function.subprogram is not None and call.debug_loc is None:
            # LLVM discards all debug info if an inlinable call has no location.
            call.debug_loc = line_zero(function.subprogram)
        return call

    # Terminators

    def ret(self, value: Operand | None = None) -> Instruction:
        if isinstance(value, int | float):
            value = constant(self.block.function.return_type, value)
        return self._make("ret", () if value is None else (value,))

    def br(self, target: Block) -> Instruction:
        return self._make("br", (target,))

    def cond_br(self, condition: Value | bool, if_true: Block, if_false: Block) -> Instruction:
        return self._make("br", (_typed(condition, I1), if_true, if_false))

    def switch(
        self, value: Value, default: Block, cases: Iterable[tuple[ConstantInt | int, Block]] = ()
    ) -> Instruction:
        operands = [value, default]
        for case, target in cases:
            operands += _typed(case, value.type), target
        return self._make("switch", operands)

    def indirectbr(self, address: Value, targets: Iterable[Block]) -> Instruction:
        return self._make("indirectbr", (address, *targets))

    def unreachable(self) -> Instruction:
        return self._make("unreachable", ())

    # Exceptions. A `parent` of None is `none`, and an `unwind` of None is the caller.

    def landingpad(
        self, type: Type, clauses: Iterable[Constant] = (), name: str = "", *, cleanup: bool = False
    ) -> Instruction:
        """A clause that is an array is a filter; any other is a catch."""
        given = list(clauses)
        kinds = tuple("filter" if clause.type.is_aggregate else "catch" for clause in given)
        details = Details(frozenset(["cleanup"] if cleanup else []), clauses=kinds)
        return self._make("landingpad", given, name, details, type)

    def resume(self, exception: Value) -> Instruction:
        return self._make("resume", (exception,))

    def catchswitch(
        self, parent: Value | None, handlers: Iterable[Block], unwind: Block | None, name: str = ""
    ) -> Instruction:
        operands = (parent or zero(TOKEN), *handlers, *([unwind] if unwind else []))
        return self._make("catchswitch", operands, name, Details(destinations=1 if unwind else 0))

    def catchpad(self, switch: Value, arguments: Iterable[Value], name: str = "") -> Instruction:
        return self._make("catchpad", (switch, *arguments), name)

    def cleanuppad(
        self, parent: Value | None, arguments: Iterable[Value] = (), name: str = ""
    ) -> Instruction:
        return self._make("cleanuppad", (parent or zero(TOKEN), *arguments), name)

    def catchret(self, pad: Value, target: Block) -> Instruction:
        return self._make("catchret", (pad, target))

    def cleanupret(self, pad: Value, unwind: Block | None) -> Instruction:
        return self._make("cleanupret", (pad, unwind) if unwind else (pad,))


def line_zero(scope: MDNode) -> MDNode:
    """The debug location of code that belongs to no line of a function."""
    return MDNode(kind="DILocation", fields={"line": 0, "scope": scope})


def _convention_of(callee: Value, signature: FunctionType | None) -> dict[str, Any]:
    """The details in which a call must agree with its callee."""
    if not isinstance(callee, Function):
        return {"source_type": signature}
    return {
        "source_type": signature or callee.function_type,
        "calling_convention": callee.calling_convention,
        "return_attributes": _abi_only(callee.return_attributes),
        "parameter_attributes": tuple([_abi_only(each.attributes) for each in callee.arguments]),
    }


def _abi_only(attributes: AttributeSet) -> AttributeSet:
    """The attributes that a call must repeat for its arguments to be passed correctly."""
    if not attributes._written:
        return attributes
    # Imported here, since a run on a small file may never need the table.
    from pyopt.ir.attribute_table import ABI_ATTRIBUTES

    kept = ABI_ATTRIBUTES | {"align"} if "byval" in attributes else ABI_ATTRIBUTES
    return AttributeSet(a for a in attributes if a.name in kept and not a.is_string)


def _typed(operand: Operand, type: Type) -> Value:
    return constant(type, operand) if isinstance(operand, int | float) else operand


def _of_one_type(left: Operand, right: Operand) -> tuple[Value, Value]:
    """Two operands, of which one may be a Python number that takes the other's type."""
    if isinstance(left, Value):
        return left, _typed(right, left.type)
    if isinstance(right, Value):
        return _typed(left, right.type), right
    raise IRError(f"neither {left!r} nor {right!r} has a type; write constant(type, {left!r})")


def _as_arguments(arguments: Iterable[Operand], signature: Type | None) -> list[Value]:
    parameters = signature.parameters if isinstance(signature, FunctionType) else ()
    values = []
    for index, argument in enumerate(arguments):
        if index < len(parameters):
            values.append(_typed(argument, parameters[index]))
        else:
            values.append(expect(argument, Value, "an argument without a declared type"))
    return values


def _index(index: Value | int) -> Value:
    if not isinstance(index, int):
        return index
    return constant(I32 if -(1 << 31) <= index < 1 << 31 else I64, index)


def _path(indices: int | Iterable[int]) -> Details:
    return Details(indices=(indices,) if isinstance(indices, int) else tuple(indices))


# Loads and stores then share their records, as those that were read do.
@lru_cache(typed=True)
def _access(align: int | None, volatile: bool, ordering: str) -> Details:
    if ordering and align is None:
        raise IRError("an atomic access needs an alignment")
    flags = frozenset(flag for flag, on in (("volatile", volatile), ("atomic", ordering)) if on)
    return Details(flags, align=align, orderings=(ordering,) if ordering else ())
