"""The type rule of each operand form, shared by the reader, the builder and the verifier."""

from collections.abc import Callable, Sequence

from pyopt.diagnostics import IRError, did_you_mean, shorten
from pyopt.ir.checks import check_alignment
from pyopt.ir.constants import (
    Constant,
    ConstantAggregate,
    ConstantInt,
    ConstantZero,
    Poison,
    Undef,
)
from pyopt.ir.details import Details
from pyopt.ir.opcodes import FAST_MATH_FLAGS, PREDICATES, Opcode
from pyopt.ir.types import (
    I1,
    I32,
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    VOID,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    SpecialType,
    StructType,
    Type,
    VectorType,
    member_types,
)
from pyopt.ir.values import Value


class _Operation:
    """An operation whose types are being checked, with the checks that the rules share."""

    __slots__ = ("details", "opcode", "operands", "stated")

    def __init__(
        self, opcode: Opcode, operands: Sequence[Value], details: Details, stated: Type | None
    ) -> None:
        self.opcode, self.operands, self.details, self.stated = opcode, operands, details, stated

    def types(self, count: int) -> list[Type]:
        if len(self.operands) != count:
            raise IRError(f"'{self.opcode}' takes {count} operands, not {len(self.operands)}")
        return [operand.type for operand in self.operands]

    def need(self, holds: bool, what: str, found: Type) -> None:
        if not holds:
            raise IRError(f"'{self.opcode}' needs {what}, not '{shorten(found)}'")

    def same(self, first: Type, second: Type) -> None:
        if first is not second:
            self.need(False, f"a value of type '{shorten(first)}'", second)

    def labels(self, operands: Sequence[Value]) -> None:
        for operand in operands:
            self.need(operand.type is LABEL, "a label", operand.type)

    def result(self) -> Type:
        if self.stated is None:
            raise IRError(f"'{self.opcode}' needs a result type")
        self.need(_is_value_type(self.stated), "a first-class type", self.stated)
        return self.stated


def result_type(
    opcode: Opcode, operands: Sequence[Value], details: Details, stated: Type | None = None
) -> Type:
    """The type of an operation, or an IRError that says why it is ill-typed.

    `stated` is the result type of those that name one: casts, loads, phis and so on.
    """
    result = _RULES[opcode.form](_Operation(opcode, operands, details, stated))
    if details.flags:
        check_flags(opcode, details.flags, result)
    if details.align is not None:
        check_alignment(details.align)
    return result


def check_flags(opcode: Opcode, flags: frozenset[str], result: Type) -> None:
    for flag in sorted(flags.difference(opcode.allowed_flags)):
        hint = did_you_mean(flag, opcode.allowed_flags)
        raise IRError(f"'{opcode}' has no flag '{shorten(flag)}'{hint}")
    if opcode in ("phi", "select", "call") and not flags.isdisjoint(FAST_MATH_FLAGS):
        while member_types(result):
            result = member_types(result)[0]
        if not result.scalar.is_float:
            raise IRError(f"fast-math flags on '{opcode}' need a floating-point result")


def _is_value_type(type: Type) -> bool:
    return type is not VOID and type is not METADATA and not isinstance(type, FunctionType)


def _lanes(type: Type) -> tuple[int, bool] | None:
    return (type.count, type.scalable) if isinstance(type, VectorType) else None


def _width(type: Type) -> int:
    if isinstance(type, VectorType):
        return type.count * _width(type.element)
    if isinstance(type, SpecialType):
        return {"x86_mmx": 64, "x86_amx": 8192}.get(type.name, 0)
    return type.width if isinstance(type, IntType | ByteType | FloatType) else 0


def _arithmetic(op: _Operation, type: Type) -> None:
    if op.opcode.is_float:
        op.need(type.scalar.is_float, "floating-point operands", type)
    else:
        op.need(type.scalar.is_integer, "integer operands", type)


def _unary(op: _Operation) -> Type:
    (type,) = op.types(1)
    if op.opcode.is_float:
        _arithmetic(op, type)
    op.need(_is_value_type(type), "a first-class operand", type)
    return type


def _binary(op: _Operation) -> Type:
    left, right = op.types(2)
    op.same(left, right)
    _arithmetic(op, left)
    return left


def _compare(op: _Operation) -> Type:
    left, right = op.types(2)
    op.same(left, right)
    if op.opcode.is_float or not left.scalar.is_pointer:
        _arithmetic(op, left)
    predicate, known = op.details.predicate, PREDICATES[op.opcode]
    if predicate not in known:
        hint = did_you_mean(predicate, known)
        raise IRError(f"'{op.opcode}' has no predicate '{shorten(predicate)}'{hint}")
    return left.with_scalar(I1)


_CASTS: dict[str, Callable[[Type, Type], bool]] = {
    "trunc": lambda a, b: a.is_integer and b.is_integer and _width(a) > _width(b),
    "zext": lambda a, b: a.is_integer and b.is_integer and _width(a) < _width(b),
    "sext": lambda a, b: a.is_integer and b.is_integer and _width(a) < _width(b),
    "fptrunc": lambda a, b: a.is_float and b.is_float and _width(a) > _width(b),
    "fpext": lambda a, b: a.is_float and b.is_float and _width(a) < _width(b),
    "fptoui": lambda a, b: a.is_float and b.is_integer,
    "fptosi": lambda a, b: a.is_float and b.is_integer,
    "uitofp": lambda a, b: a.is_integer and b.is_float,
    "sitofp": lambda a, b: a.is_integer and b.is_float,
    "ptrtoint": lambda a, b: a.is_pointer and b.is_integer,
    "ptrtoaddr": lambda a, b: a.is_pointer and b.is_integer,
    "inttoptr": lambda a, b: a.is_integer and b.is_pointer,
    "addrspacecast": lambda a, b: a.is_pointer and b.is_pointer and a is not b,
}


def is_valid_cast(opcode: str, source: Type, target: Type) -> bool:
    """Whether the cast `opcode` can take `source` to `target`."""
    if opcode != "bitcast":
        return _lanes(source) == _lanes(target) and _CASTS[opcode](source.scalar, target.scalar)
    from_lanes, to_lanes = _lanes(source) or (1, False), _lanes(target) or (1, False)
    if source.scalar.is_pointer or target.scalar.is_pointer:
        if isinstance(source.scalar, ByteType) or isinstance(target.scalar, ByteType):
            return True  # Only the data layout knows how wide a pointer is.
        return source.scalar is target.scalar and from_lanes == to_lanes
    if source.is_aggregate or target.is_aggregate:
        return False
    return _width(source) == _width(target) and from_lanes[1] == to_lanes[1]


def _cast(op: _Operation) -> Type:
    (source,), target = op.types(1), op.result()
    if not is_valid_cast(op.opcode, source, target):
        raise IRError(f"cannot {op.opcode} '{shorten(source)}' to '{shorten(target)}'")
    return target


def _select(op: _Operation) -> Type:
    condition, chosen, other = op.types(3)
    op.same(chosen, other)
    op.need(chosen is not TOKEN, "values that can be chosen", chosen)
    op.need(
        condition in (I1, chosen.with_scalar(I1)),
        "an i1 condition, or one for each lane",
        condition,
    )
    return chosen


def _extractelement(op: _Operation) -> Type:
    vector, index = op.types(2)
    op.need(vector.is_vector, "a vector", vector)
    op.need(index.is_integer, "an integer index", index)
    return vector.scalar


def _insertelement(op: _Operation) -> Type:
    vector, lane, index = op.types(3)
    op.need(vector.is_vector, "a vector", vector)
    op.same(vector.scalar, lane)
    op.need(index.is_integer, "an integer index", index)
    return vector


def _shufflevector(op: _Operation) -> Type:
    first, second, mask_type = op.types(3)
    op.need(first.is_vector, "vectors", first)
    op.same(first, second)
    op.need(mask_type.is_vector and mask_type.scalar is I32, "a mask of i32 lanes", mask_type)
    mask = op.operands[2]
    if not isinstance(mask, Constant):
        raise IRError("the mask of 'shufflevector' must be a constant")
    for lane in mask.operands if isinstance(mask, ConstantAggregate) else [mask.element(0)]:
        in_range = isinstance(lane, ConstantInt) and lane.value < 2 * first.element_count
        if not in_range and not isinstance(lane, Undef | Poison):
            raise IRError("the mask of 'shufflevector' selects a lane that does not exist")
    return mask_type.with_scalar(first.scalar)


def _member(op: _Operation, aggregate: Type) -> Type:
    if not op.details.indices:
        raise IRError(f"'{op.opcode}' needs an index")
    for index in op.details.indices:
        op.need(aggregate.is_aggregate, "a struct or array to index", aggregate)
        if not 0 <= index < aggregate.element_count:
            raise IRError(f"index {index} is outside '{shorten(aggregate)}'")
        aggregate = aggregate.element_type(index)
    return aggregate


def _insertvalue(op: _Operation) -> Type:
    aggregate, member = op.types(2)
    op.same(_member(op, aggregate), member)
    return aggregate


def _bit_field(op: _Operation, whole: Type, field: Type, offset: Type) -> None:
    op.need(isinstance(whole, ByteType), "a byte type", whole)
    is_scalar = field.is_pointer or isinstance(field, IntType | ByteType | FloatType)
    op.need(is_scalar or field.is_vector, "a number, a pointer or a byte as its field", field)
    op.need(offset.is_integer, "an integer offset", offset)


def _bitextract(op: _Operation) -> Type:
    whole, offset = op.types(2)
    _bit_field(op, whole, op.result(), offset)
    return op.result()


def _bitinsert(op: _Operation) -> Type:
    whole, field, offset = op.types(3)
    _bit_field(op, whole, field, offset)
    return whole


def _alloca(op: _Operation) -> Type:
    allocated = op.details.source_type or VOID
    op.need(allocated.is_sized, "a type with a size", allocated)
    for count in op.types(min(len(op.operands), 1)):
        op.need(count.is_integer, "an integer count", count)
    return op.stated or PTR


def _access(op: _Operation, pointer: Type, value: Type, orderings: int) -> None:
    op.need(pointer.is_pointer, "a pointer", pointer)
    op.need(value.is_sized, "a type with a size", value)
    if len(op.details.orderings) != orderings:
        raise IRError(f"this '{op.opcode}' takes {orderings or 'no'} memory ordering(s)")
    if "elementwise" in op.details.flags:
        is_fixed_vector = isinstance(value, VectorType) and not value.scalable
        op.need(is_fixed_vector and orderings > 0, "an atomic vector to be 'elementwise'", value)


def _load(op: _Operation) -> Type:
    _access(op, op.types(1)[0], op.result(), 1 if "atomic" in op.details.flags else 0)
    if op.details.orderings in (("release",), ("acq_rel",)):
        raise IRError("a load cannot have release ordering")
    return op.result()


def _store(op: _Operation) -> Type:
    value, pointer = op.types(2)
    _access(op, pointer, value, 1 if "atomic" in op.details.flags else 0)
    if op.details.orderings in (("acquire",), ("acq_rel",)):
        raise IRError("a store cannot have acquire ordering")
    return VOID


def _fence(op: _Operation) -> Type:
    op.types(0)
    if op.details.orderings not in (("acquire",), ("release",), ("acq_rel",), ("seq_cst",)):
        raise IRError("a fence is acquire, release, acq_rel or seq_cst")
    return VOID


def _cmpxchg(op: _Operation) -> Type:
    pointer, expected, new = op.types(3)
    op.same(expected, new)
    _access(op, pointer, new, 2)
    return StructType([new, I1])


_ATOMIC_OPERATIONS = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"),
    *("fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum", "fmaximumnum", "fminimumnum"),
    *("uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"),
)


def _atomicrmw(op: _Operation) -> Type:
    pointer, value = op.types(2)
    _access(op, pointer, value, 1)
    operation = op.details.predicate
    if operation not in _ATOMIC_OPERATIONS:
        hint = did_you_mean(operation, _ATOMIC_OPERATIONS)
        raise IRError(f"'atomicrmw' has no operation '{shorten(operation)}'{hint}")
    if operation.startswith("f"):
        op.need(value.scalar.is_float, "a floating-point operand", value)
    elif operation != "xchg":
        op.need(value.scalar.is_integer, "an integer operand", value)
    return value


def _getelementptr(op: _Operation) -> Type:
    base, *indices = op.operands
    result, indexed = base.type, op.details.source_type or VOID
    op.need(result.scalar.is_pointer, "a pointer", result)
    op.need(not indices or indexed.is_sized, "a type with a size", indexed)
    for position, index in enumerate(indices):
        op.need(index.type.scalar.is_integer, "integer indices", index.type)
        if index.type.is_vector:
            fits = _lanes(result) in (None, _lanes(index.type))
            op.need(fits, "vectors of one length", index.type)
            result = index.type.with_scalar(result.scalar)
        if position:
            field = struct_field(index) if isinstance(indexed, StructType) else 0
            indexed = indexed.element_type(field)
    return result


def struct_field(index: Value) -> int:
    """The field that a getelementptr index selects: an i32 constant, or a vector of one."""
    if isinstance(index, ConstantZero) and index.type.scalar is I32:
        return 0
    lanes = set(index.operands) if isinstance(index, ConstantAggregate) else {index}
    lane = lanes.pop()
    if isinstance(lane, Constant) and lane.type.is_vector:
        lane = lane.element(0) or lane
    if lanes or not isinstance(lane, ConstantInt) or lane.type is not I32:
        raise IRError("a struct is indexed by an i32 constant")
    return lane.value


def _phi(op: _Operation) -> Type:
    result = op.result()
    op.need(result is not TOKEN, "a type that can be merged", result)
    for value in op.operands[::2]:
        op.same(result, value.type)
    op.labels(op.operands[1::2])
    return result


def _call(op: _Operation) -> Type:
    signature, details, callee = op.details.source_type, op.details, op.operands[-1]
    if not isinstance(signature, FunctionType):
        raise IRError(f"'{op.opcode}' needs a function type")
    op.need(callee.type.is_pointer, "a pointer to call", callee.type)
    if details.destinations:
        op.labels(op.operands[-1 - details.destinations : -1])
    given = len(op.operands) - 1 - details.destinations
    for _, count in details.bundles:
        given -= count
    wanted = len(signature.parameters)
    if given < wanted or (given > wanted and not signature.is_vararg):
        raise IRError(f"'{shorten(signature)}' takes {wanted} arguments, not {given}")
    for parameter, argument in zip(signature.parameters, op.operands, strict=False):
        op.same(parameter, argument.type)
    return signature.result


def _br(op: _Operation) -> Type:
    if len(op.operands) == 1:
        op.labels(op.operands)
    else:
        op.same(I1, op.types(3)[0])
        op.labels(op.operands[1:])
    return VOID


def _switch(op: _Operation) -> Type:
    tested, seen = op.operands[0].type, set()
    op.need(tested.is_integer, "an integer", tested)
    op.labels(op.operands[1::2])
    for case in op.operands[2::2]:
        op.same(tested, case.type)
        if not isinstance(case, ConstantInt):
            raise IRError("a case of 'switch' must be an integer constant")
        if case in seen:
            raise IRError(f"'switch' has two cases for {shorten(case)}")
        seen.add(case)
    return VOID


def _indirectbr(op: _Operation) -> Type:
    op.need(op.operands[0].type.is_pointer, "a pointer", op.operands[0].type)
    op.labels(op.operands[1:])
    return VOID


def _funclet(result: Type) -> Callable[[_Operation], Type]:
    def rule(op: _Operation) -> Type:
        op.same(TOKEN, op.operands[0].type)
        if op.opcode.is_terminator:
            op.labels(op.operands[1:])
        return result

    return rule


def _landingpad(op: _Operation) -> Type:
    op.types(len(op.details.clauses))
    if not all(isinstance(clause, Constant) for clause in op.operands):
        raise IRError("the clauses of 'landingpad' must be constants")
    if not op.operands and "cleanup" not in op.details.flags:
        raise IRError("'landingpad' needs a clause or 'cleanup'")
    return op.result()


_RULES: dict[str, Callable[[_Operation], Type]] = {
    "ret": lambda op: VOID,
    "br": _br,
    "switch": _switch,
    "indirectbr": _indirectbr,
    "resume": lambda op: VOID,
    "unreachable": lambda op: VOID,
    "catchswitch": _funclet(TOKEN),
    "catchret": _funclet(VOID),
    "cleanupret": _funclet(VOID),
    "pad": _funclet(TOKEN),
    "landingpad": _landingpad,
    "unary": _unary,
    "binary": _binary,
    "compare": _compare,
    "cast": _cast,
    "select": _select,
    "extractelement": _extractelement,
    "insertelement": _insertelement,
    "shufflevector": _shufflevector,
    "extractvalue": lambda op: _member(op, op.types(1)[0]),
    "insertvalue": _insertvalue,
    "bitextract": _bitextract,
    "bitinsert": _bitinsert,
    "alloca": _alloca,
    "load": _load,
    "store": _store,
    "fence": _fence,
    "cmpxchg": _cmpxchg,
    "atomicrmw": _atomicrmw,
    "getelementptr": _getelementptr,
    "phi": _phi,
    "call": _call,
    "va_arg": lambda op: op.result(),
    "blockaddress": lambda op: op.operands[0].type,
    "wrapper": lambda op: op.operands[0].type,
    "ptrauth": lambda op: op.operands[0].type,
}
