"""The rules of the intrinsics for vectors and matrices."""

from __future__ import annotations

from pyopt.ir import ConstantInt, Instruction, Type, VectorType
from pyopt.ir.type_rules import is_valid_cast
from pyopt.ir.types import I1
from pyopt.verify.attributes.values import integers_in
from pyopt.verify.intrinsics.operands import check_predicate, check_same_lanes
from pyopt.verify.intrinsics.registry import checks, demand, number
from pyopt.verify.queries import is_power_of_two, is_scalable, scalar_width


def _either_name(*names: str) -> str:
    """These had `experimental.` before their names, which LLVM still reads."""
    return " ".join(f"{name} experimental.{name}" for name in names)


@checks("vector.reduce.")
def _check_reduction(call: Instruction) -> None:
    if call.intrinsic.startswith("llvm.vector.reduce.f"):
        demand(call, call.type.is_float, "a vector of floats")
    else:
        demand(call, call.type.is_integer, "a vector of integers")


@checks("vector.partial.reduce.add vector.partial.reduce.fadd")
def _check_partial_reduction(call: Instruction) -> None:
    lanes, accumulators = call._operands[1].type.element_count, call.type.element_count
    demand(call, accumulators and lanes % accumulators == 0, "a multiple of its result's lanes")


@checks(_either_name("vector.insert"))
def _check_insert(call: Instruction) -> None:
    _check_subvector(call, call.type, call._operands[1].type, number(call, 2))


@checks(_either_name("vector.extract"))
def _check_extract(call: Instruction) -> None:
    _check_subvector(call, call._operands[0].type, call.type, number(call, 1))


def _check_subvector(call: Instruction, whole: Type, part: Type, index: int) -> None:
    demand(call, whole.scalar is part.scalar, "two vectors of one element type")
    demand(
        call, index % part.element_count == 0, "an index that is a multiple of the part's length"
    )
    if is_scalable(whole) == is_scalable(part):
        fits = 0 <= index <= whole.element_count - part.element_count
        demand(call, fits, "a part that lies within the whole vector")


@checks(_either_name("vector.splice"), "experimental.vp.splice")
def _check_splice(call: Instruction) -> None:
    lanes = _least_lanes(call)
    demand(call, -lanes <= number(call, 2) < lanes, f"an index from {-lanes} to {lanes - 1}")


def _least_lanes(call: Instruction) -> int:
    vscale = integers_in(call.function.attributes.get("vscale_range"))
    if vscale and is_scalable(call.type):
        return call.type.element_count * vscale[0]
    return call.type.element_count


@checks(_either_name("stepvector"))
def _check_step_vector(call: Instruction) -> None:
    is_wide = call.type.scalar.is_integer and scalar_width(call.type) >= 8
    demand(call, is_wide, "lanes that are integers of at least eight bits")


@checks("get.active.lane.mask")
def _check_lane_mask(call: Instruction) -> None:
    demand(call, call.type.scalar is I1, "a result of 'i1' lanes")


@checks("experimental.get.vector.length")
def _check_vector_length(call: Instruction) -> None:
    demand(call, number(call, 1) > 0, "a positive vectorization factor")


@checks("experimental.vector.match")
def _check_match(call: Instruction) -> None:
    searched, needles = call._operands[0].type, call._operands[1].type
    demand(
        call,
        searched.scalar.is_integer and needles.scalar is searched.scalar,
        "lanes of one integer type",
    )
    demand(call, not is_scalable(needles), "a second vector of fixed length")


@checks("masked.load masked.store masked.gather masked.scatter")
def _check_masked_alignment(call: Instruction) -> None:
    """Up to LLVM 21 the alignment was an argument. A gather or scatter could leave it as 0."""
    if len(call.arguments) == 4:
        align = number(call, 1 if call.type.is_vector else 2)
        demand(call, align == 0 or is_power_of_two(align), "an alignment that is a power of two")


@checks("vp.trunc vp.zext vp.sext vp.fptrunc vp.fpext vp.inttoptr vp.ptrtoint")
@checks("vp.fptosi vp.fptoui vp.sitofp vp.uitofp vp.lrint vp.llrint")
def _check_predicated_cast(call: Instruction) -> None:
    check_same_lanes(call)
    operation = call.intrinsic.removeprefix("llvm.vp.")
    opcode = "fptosi" if operation.endswith("rint") else operation
    is_valid = is_valid_cast(opcode, call._operands[0].type, call.type)
    demand(call, is_valid, f"types that '{opcode}' could convert")


@checks("vp.icmp vp.fcmp")
def _check_predicated_comparison(call: Instruction) -> None:
    check_predicate(call, call.intrinsic.removeprefix("llvm.vp."))


@checks("matrix.multiply")
def _check_matrix_product(call: Instruction) -> None:
    rows, inner, columns = number(call, 2), number(call, 3), number(call, 4)
    left, right = call._operands[0].type, call._operands[1].type
    _check_matrix(call, left, rows, inner)
    _check_matrix(call, right, inner, columns)
    _check_matrix(call, call.type, rows, columns)
    demand(call, left.scalar is right.scalar is call.type.scalar, "matrices of one element type")


@checks("matrix.transpose")
def _check_matrix_transpose(call: Instruction) -> None:
    _check_matrix(call, call.type, number(call, 1), number(call, 2))


@checks("matrix.column.major.load matrix.column.major.store")
def _check_matrix_access(call: Instruction) -> None:
    count = len(call.arguments)
    stride, rows, columns = (
        call._operands[count - 4],
        number(call, count - 2),
        number(call, count - 1),
    )
    _check_matrix(call, call.type if call.type.is_vector else call._operands[0].type, rows, columns)
    if isinstance(stride, ConstantInt):
        demand(call, stride.value >= rows, "a stride of at least the number of rows")


def _check_matrix(call: Instruction, type: Type, rows: int, columns: int) -> None:
    assert isinstance(type, VectorType)
    demand(call, type.element.is_integer or type.element.is_float, "integer or float elements")
    demand(call, type.count == rows * columns, f"a vector of {rows} by {columns} elements")
