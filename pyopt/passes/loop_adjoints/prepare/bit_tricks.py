"""Gives derivatives to the idioms of SIMD libraries that work on the bits of floats.

An integer operation that keeps a float's mantissa is piecewise linear. It flips or clears the sign,
scales by a power of two, or picks between two numbers. Each such expression keeps its value, and
gets the derivative of a model in floating point:

    %bits = bitcast double %x to i64
    %flip = xor i64 %bits, %sign            =>   the same, with the derivative of %x * %s, where %s
    %r = bitcast i64 %flip to double             is the constant 1 or -1 that the signs call for

An operation that drops the whole mantissa is piecewise constant, and so is rounding by adding and
subtracting a large constant. Any other use of a float's bits is left for `legality.py` to refuse.
"""

from __future__ import annotations

import operator
from functools import reduce
from typing import NamedTuple

from pyopt.ir import (
    Builder,
    Constant,
    ConstantFloat,
    ConstantInt,
    FloatType,
    Function,
    Instruction,
    IntType,
    Type,
    Value,
    zero,
)
from pyopt.ir.constant_memory import read_bytes
from pyopt.ir.fold import uniform_lane
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.rules.barriers import (
    WITH_VALUE,
    is_barrier,
    stop_gradient,
    with_value,
)
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_DEEPEST = 8
_BITWISE = ("and", "or", "xor")
_SIGN_CHANGE = "copysign(1, r) * copysign(1, a)"
_SCALING = "0 if a == 0 else r / a"


class _KnownBits(NamedTuple):
    """What holds for every lane of an integer, when it is cut into lanes of a float's width."""

    may_be_set: int
    are_set: int
    # Each lane is all zeros or all ones, as the result of a SIMD comparison is.
    is_mask: bool = False


def model_bit_tricks(function: Function, layout: ByteLayout) -> None:
    for instruction in function.instructions:
        if instruction.opcode == "bitcast" and _is_ieee(instruction.type):
            _model_cast(instruction, layout)
        elif instruction.opcode in _BITWISE and _is_stored_vector(instruction):
            _model_store(instruction, layout)
        elif _is_rounding(instruction):
            _replace_uses(instruction, stop_gradient(builder_after(instruction), instruction))
    for instruction in function.find("and", "lshr", "ashr"):
        if _drops_mantissa(instruction, layout):
            _replace_uses(instruction, stop_gradient(builder_after(instruction), instruction))


def _is_ieee(type: Type) -> bool:
    return isinstance(type.scalar, FloatType) and type.scalar.width <= 64


def _replace_uses(old: Instruction, new: Value, users: list[Instruction] | None = None) -> None:
    for user in old.instruction_users if users is None else users:
        if user is not new:
            user.replace_operand(old, new)


def _model_cast(cast: Instruction, layout: ByteLayout) -> None:
    users, bits = cast.instruction_users, _without_casts(cast)
    is_done = any(is_barrier(user, WITH_VALUE) and user.operand(1) is cast for user in users)
    if is_done or not isinstance(bits, Instruction) or layout.moves(bits) is not None:
        return
    builder = builder_after(cast)
    model = _FloatModel(builder, cast.type, layout).of(bits)
    if model is not None:
        _replace_uses(cast, with_value(builder, cast, model), users)


def _is_stored_vector(bits: Instruction) -> bool:
    return bits.type.is_vector and any(user.opcode == "store" for user in bits.instruction_users)


def _model_store(bits: Instruction, layout: ByteLayout) -> None:
    """LLVM stores the result as integers if nothing else reads it as floats."""
    sources = (_without_casts(each).type for each in bits.operands)
    type = next((each for each in sources if _is_ieee(each)), None)
    if type is None:
        return
    for store in bits.instruction_users:
        if store.opcode == "store":
            cast = Builder(store).bitcast(bits, type)
            store.set_operand(0, cast)
            _model_cast(cast, layout)


def _without_casts(value: Value) -> Value:
    while isinstance(value, Instruction) and value.opcode == "bitcast":
        value = value.operand(0)
    return value


class _FloatModel:
    """Builds floating-point code with the derivative of an expression in integers."""

    def __init__(self, builder: Builder, type: Type, layout: ByteLayout) -> None:
        assert isinstance(type.scalar, FloatType)
        self._builder, self._type, self._layout = builder, type, layout
        self._width = type.scalar.width
        self._all = (1 << self._width) - 1
        self._sign = 1 << (self._width - 1)
        self._mantissa = (1 << (self._width - 1 - type.scalar.exponent_bits)) - 1

    def of(self, bits: Value, depth: int = _DEEPEST) -> Value | None:
        """None if the bits are not the result of one of the idioms."""
        bits = _without_casts(bits)
        if not isinstance(bits, Instruction) or not bits.type.scalar.is_integer or not depth:
            return None
        source: Value = bits
        changed = 0
        while (step := self._peel(source)) is not None:
            source, changed = step[0], changed | step[1]
        if source is not bits:
            inner = self._float(source, depth)
            formula = _SCALING if changed & ~self._sign else _SIGN_CHANGE
            ends = {"a": self._cast(source), "r": self._cast(bits)}
            slope = Calculator(self._builder, self._type).build(formula, ends)
            return self._builder.fmul(inner, stop_gradient(self._builder, slope))
        if bits.opcode == "and":
            return self._masked(bits, depth)
        if bits.opcode == "or" and all(map(self._is_masked, bits.operands)):
            # In each lane of a blend, one side is zero.
            return self._builder.fadd(*(self._float(each, depth) for each in bits.operands))
        return self._masked(bits, depth) if bits.opcode == "or" else None

    def _float(self, bits: Value, depth: int) -> Value:
        return self.of(bits, depth - 1) or self._cast(bits)

    def _cast(self, bits: Value) -> Value:
        bits = _without_casts(bits)
        return bits if bits.type is self._type else self._builder.bitcast(bits, self._type)

    def _peel(self, bits: Value) -> tuple[Value, int] | None:
        """The operand whose mantissa goes through, and which sign and exponent bits may change."""
        bits = _without_casts(bits)
        if not isinstance(bits, Instruction) or bits.opcode not in (*_BITWISE, "add", "sub"):
            return None
        if bits.opcode not in _BITWISE and bits.type.scalar is not IntType(self._width):
            return None
        left, right = bits.operands
        for source, other in (
            [(left, right)] if bits.opcode == "sub" else [(left, right), (right, left)]
        ):
            if not self._known(source).may_be_set & self._mantissa:
                continue
            known = self._known(other)
            if bits.opcode != "and" and not known.may_be_set & self._mantissa:
                return source, known.may_be_set
            # Clearing only the low end of the mantissa splits a number for extra precision.
            leading = self._mantissa & ~(self._mantissa >> self._width // 4)
            if bits.opcode == "and" and known.are_set & leading == leading:
                return source, self._all & ~known.are_set & ~self._mantissa
        return None

    def _is_masked(self, bits: Value) -> bool:
        bits = _without_casts(bits)
        if not isinstance(bits, Instruction):
            return False
        if bits.opcode == "select":
            return any(isinstance(each, Constant) and each.is_zero for each in bits.operands[1:])
        return bits.opcode == "and" and any(self._known(each).is_mask for each in bits.operands)

    def _masked(self, bits: Instruction, depth: int) -> Value | None:
        """`and` keeps the lanes where a mask is set, and `or` those where it is clear."""
        for source, mask in (bits.operands, bits.operands[::-1]):
            if self._known(mask).is_mask:
                builder, lanes = self._builder, self._type.with_scalar(IntType(self._width))
                integers = mask if mask.type is lanes else builder.bitcast(mask, lanes)
                is_kept = builder.icmp("ne" if bits.opcode == "and" else "eq", integers, 0)
                return builder.select(is_kept, self._float(source, depth), zero(self._type))
        return None

    def has_no_mantissa(self, bits: Value) -> bool:
        return not self._known(bits).may_be_set & self._mantissa

    def _known(self, bits: Value, depth: int = _DEEPEST) -> _KnownBits:
        bits, unknown = _without_casts(bits), _KnownBits(self._all, 0)
        if isinstance(bits, Constant):
            return self._known_in_constant(bits) or unknown
        if not isinstance(bits, Instruction) or not depth:
            return unknown
        if bits.opcode in (*_BITWISE, "select"):
            left, right = (self._known(each, depth - 1) for each in bits.operands[-2:])
            is_mask = left.is_mask and right.is_mask
            either, both = left.may_be_set | right.may_be_set, left.are_set & right.are_set
            if bits.opcode == "and":
                return _KnownBits(left.may_be_set & right.may_be_set, both, is_mask)
            if bits.opcode == "or":
                return _KnownBits(either, left.are_set | right.are_set, is_mask)
            return _KnownBits(either, both if bits.opcode == "select" else 0, is_mask)
        lane = bits.type.scalar
        if not isinstance(lane, IntType) or lane.width < self._width:
            return unknown
        if bits.opcode == "sext" and bits.operand(0).type.scalar is IntType(1):
            return unknown._replace(is_mask=True)
        shift = uniform_lane(bits.operand(1)) if bits.opcode in ("shl", "ashr") else None
        if not isinstance(shift, ConstantInt) or lane.width != self._width:
            return unknown
        if bits.opcode == "shl":
            return _KnownBits((self._all << min(shift.value, self._width)) & self._all, 0)
        return unknown._replace(is_mask=shift.value == self._width - 1)

    def _known_in_constant(self, bits: Constant) -> _KnownBits | None:
        layout, step = self._layout, self._width // 8
        data = read_bytes(bits, 0, layout.size(bits.type), layout.data_layout)
        if data is None or layout.data_layout.is_big_endian:
            return None
        lanes = [int.from_bytes(data[at : at + step], "little") for at in range(0, len(data), step)]
        either, both = reduce(operator.or_, lanes), reduce(operator.and_, lanes)
        return _KnownBits(either, both, set(lanes) <= {0, self._all})


def _float_behind(bits: Value) -> Type | None:
    """The type of the float that some bits come from, through casts and bitwise operations."""
    pending = [bits]
    for value in pending:
        if isinstance(value, Constant):
            continue
        if _is_ieee(value.type):
            return value.type
        if isinstance(value, Instruction) and value.opcode in ("bitcast", *_BITWISE):
            pending += value.operands if len(pending) < 2 * _DEEPEST else ()
    return None


def _drops_mantissa(bits: Instruction, layout: ByteLayout) -> bool:
    """Whether this takes only the sign and exponent from a float."""
    for operand in bits.operands:
        type = _float_behind(operand)
        if type is None:
            continue
        assert isinstance(type.scalar, FloatType)
        if bits.opcode == "and":
            return _FloatModel(Builder(bits), type, layout).has_no_mantissa(bits)
        shift, width = uniform_lane(bits.operand(1)), type.scalar.width
        if isinstance(shift, ConstantInt) and bits.type.scalar is IntType(width):
            return shift.value >= width - 1 - type.scalar.exponent_bits
    return False


def _is_rounding(instruction: Instruction) -> bool:
    """Whether this is `(x + m) - m`, where `m` is so large that no fraction survives the sum."""
    if instruction.opcode not in ("fadd", "fsub") or not _is_ieee(instruction.type):
        return False
    total, magic = instruction.operands
    while isinstance(total, Instruction) and total.intrinsic == "llvm.arithmetic.fence":
        total = total.operand(0)
    if not isinstance(total, Instruction) or not _is_magic(magic):
        return False
    if total.opcode in ("fadd", "fsub"):
        return any(map(_is_magic, total.operands))
    return total.intrinsic in ("llvm.fmuladd", "llvm.fma") and _is_magic(total.operand(2))


def _is_magic(value: Value) -> bool:
    if isinstance(value, Instruction) and value.intrinsic == "llvm.copysign":
        value = value.operand(0)
    lane = uniform_lane(value)
    if not isinstance(lane, ConstantFloat):
        return False
    unit = 2.0 ** (lane.type.width - 1 - lane.type.exponent_bits)
    return abs(lane.value) in (unit, 1.5 * unit)
