"""The constant folder: what an instruction gives when its operands are constants.

It is exact. A broken `nsw`, `exact` or `nnan` promise gives poison, and floats are rounded in
their own format. It leaves undefined behaviour, `undef`, and whatever depends on the target.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir.constant_memory import load_constant
from pyopt.ir.constants import TRUE, Constant, ConstantInt, Poison, Undef
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.ir.fold import aggregates, pointers
from pyopt.ir.fold.aggregates import has_undef, is_well_defined, uniform_lane
from pyopt.ir.fold.scalars import (
    LANEWISE_INTRINSICS,
    Operation,
    fold_scalars,
    is_lanewise_intrinsic,
)
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalVariable
from pyopt.ir.instructions import Instruction
from pyopt.ir.types import Type
from pyopt.ir.values import Value

__all__ = ["fold", "has_undef", "is_well_defined", "uniform_lane"]

# A larger table would be written out again at each of its uses.
_MOST_BYTES_LOADED = 4096
_EXPECTATIONS = ("expect", "expect.with.probability")
FOLDED_INTRINSICS = [
    f"llvm.{name}" for name in (*LANEWISE_INTRINSICS, *_EXPECTATIONS, "is.constant")
]
_FOLDED_FORMS = frozenset(
    (
        *("binary", "unary", "compare", "cast", "select", "getelementptr", "load", "call"),
        *("extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"),
    )
)


def fold(instruction: Instruction, operands: Sequence[Value] | None = None) -> Constant | None:
    """The constant that may replace `instruction`, or None. The result holds no `undef`.

    `operands` stand in for the instruction's own, one for one. Nothing is edited.
    """
    if instruction.opcode.form not in _FOLDED_FORMS:
        return None
    given = instruction.operands if operands is None else operands
    for operand in given:
        if not isinstance(operand, Constant):
            return None
    result = _fold_constants(instruction, given)  # type: ignore[arg-type]
    return None if result is None or has_undef(result) else result


def _fold_constants(instruction: Instruction, operands: Sequence[Constant]) -> Constant | None:
    opcode, type, details = instruction.opcode, instruction.type, instruction.details
    if opcode.is_call:
        return _fold_call(instruction, operands)
    if opcode == "freeze":
        return operands[0] if is_well_defined(operands[0]) else None
    if opcode in aggregates.MOVES:
        return aggregates.move(opcode, type, details.indices, operands)
    if opcode == "select" and not operands[0].type.is_vector:
        return _choose(operands)
    if opcode == "select":
        return aggregates.map_lanes(type, operands, _choose)
    if opcode == "load" and isinstance(operands[0], GlobalVariable) and not operands[0].is_constant:
        return None
    block = instruction.parent
    function = None if block is None else block.parent
    layout = _known_layout(function)
    if opcode == "load":
        if layout is None or details.flags:
            return None
        if type.is_aggregate and not _is_small(type, layout):
            return None
        return load_constant(operands[0], type, layout)
    if opcode == "getelementptr":
        return pointers.offset_address(type, details, operands, layout)
    if opcode == "bitcast":
        return aggregates.reinterpret(operands[0], type, layout)
    operation = Operation(opcode, type.scalar, details.flags, details.predicate, function, layout)
    if not type.is_vector:
        return fold_scalars(operation, operands)
    return aggregates.map_lanes(type, operands, lambda lanes: fold_scalars(operation, lanes))


def _known_layout(function: Function | None) -> DataLayout | None:
    if function is None or function.is_erased:
        return None
    layout = data_layout(function.module)
    return layout if layout.is_known else None


def _is_small(type: Type, layout: DataLayout) -> bool:
    return layout.has_fixed_size(type) and layout.store_size(type) <= _MOST_BYTES_LOADED


def _choose(operands: Sequence[Constant]) -> Constant | None:
    condition, if_true, if_false = operands
    if isinstance(condition, ConstantInt):
        return if_true if condition.value else if_false
    return Poison(if_true.type) if isinstance(condition, Poison) else None


def _fold_call(call: Instruction, operands: Sequence[Constant]) -> Constant | None:
    name, details, type = call.intrinsic, call.details, call.type
    if not name or call.opcode != "call" or details.bundles or details.tail == "musttail":
        return None
    arguments = operands[:-1]
    if not arguments or operands[-1] is not call.callee or "strictfp" in details.attributes:
        return None
    name = name.removeprefix("llvm.")
    if name == "is.constant":
        is_number = arguments[0].is_literal and not isinstance(arguments[0], Undef)
        return TRUE if is_number and type is TRUE.type else None
    if name in _EXPECTATIONS:
        return arguments[0] if type is arguments[0].type else None
    if not is_lanewise_intrinsic(name, type, arguments):
        return None
    function = None if call.parent is None else call.parent.parent
    operation = Operation(name, type.scalar, details.flags, "", function, None)
    return aggregates.map_lanes(type, arguments, lambda lanes: fold_scalars(operation, lanes))
