"""Floating-point arithmetic: computed on exact fractions, then rounded once to the format.

A NaN operand comes out quiet with its sign and payload. A new NaN is the positive quiet one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from pyopt.ir.constants import FALSE, TRUE, Constant, ConstantFloat, ConstantInt, Poison
from pyopt.ir.floats import PPC_FP128, X86_FP80, from_ratio, non_finite, quiet_bit, unpack
from pyopt.ir.fold.environment import keeps_denormals, rounds_by_default
from pyopt.ir.fold.integers import ORDERS
from pyopt.ir.fold.scalars import Operation
from pyopt.ir.types import FloatType, IntType, Type

_TO_WHOLE: dict[str, Callable[[Fraction], int]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
    **dict.fromkeys(("roundeven", "rint", "nearbyint"), round),
}


class _Real(NamedTuple):
    """An exact number with a signed zero, an infinity or a NaN."""

    negative: bool
    # None for an infinity or a NaN.
    size: Fraction | None
    # A NaN's fraction bits as a share of one, so that they line up across formats.
    payload: Fraction | None = None

    @property
    def is_nan(self) -> bool:
        return self.payload is not None

    @property
    def value(self) -> Fraction:
        assert self.size is not None
        return -self.size if self.negative else self.size

    @property
    def rank(self) -> tuple[int, Fraction]:
        """Orders the numbers. The two zeros are equal."""
        if self.size is None:
            return -1 if self.negative else 1, Fraction()
        return 0, self.value


_NAN = _Real(False, None, Fraction(1, 2))


def fold_reals(operation: Operation, operands: Sequence[Constant]) -> Constant | None:
    """Fold an operation that takes or gives floats."""
    name, type, flags = operation.name, operation.type, operation.flags
    if PPC_FP128 in (type, operands[0].type):
        return None
    floats = [each for each in operands if isinstance(each, ConstantFloat)]
    if not all(map(_is_valid, floats)):
        return None
    if name in ("fneg", "fabs", "copysign"):
        result: Constant | None = _set_sign(name, floats)
    elif rounds_by_default(operation.function):
        result = _compute(operation, operands)
    else:
        return None
    if result is None:
        return None
    involved = [*floats, result] if isinstance(result, ConstantFloat) else floats
    if not keeps_denormals(operation.function) and any(map(_is_tiny, involved)):
        return None
    if flags:
        for real in map(_decode, involved):
            promise = "nnan" if real.is_nan else "ninf"
            if real.size is None and (promise in flags or "fast" in flags):
                return Poison(type)
    return result


def _set_sign(name: str, operands: Sequence[ConstantFloat]) -> Constant:
    type, bits = operands[0].type, operands[0].bits
    sign = 1 << type.width - 1
    wanted = {"fneg": ~bits, "fabs": 0, "copysign": operands[-1].bits}[name]
    return ConstantFloat.from_bits(type, bits & ~sign | wanted & sign)


def _compute(operation: Operation, operands: Sequence[Constant]) -> Constant | None:
    name, type, first = operation.name, operation.type, operands[0]
    if isinstance(first, ConstantInt):
        if "nneg" in operation.flags and first.signed < 0:
            return Poison(type)
        whole = first.signed if name == "sitofp" else first.value
        return _encode(_Real(whole < 0, Fraction(abs(whole))), type)
    reals = [_decode(each) for each in operands if isinstance(each, ConstantFloat)]
    if name == "fcmp":
        return TRUE if _compare(operation.predicate, *reals) else FALSE
    if isinstance(type, IntType):
        return _to_integer(reals[0], type, name == "fptosi")
    assert isinstance(type, FloatType)
    nans = [real for real in reals if real.is_nan]
    if name in ("minnum", "maxnum"):
        # LLVM's versions disagree about signalling NaNs and about the two zeros.
        if any(2 * (nan.payload or 0) < 1 for nan in nans) or _are_opposite_zeros(*reals):
            return None
        if len(nans) == 1:
            return operands[1] if reals[0].is_nan else operands[0]
    if nans:
        return _encode(nans[0], type)
    result = _encode(_arithmetic(name, reals, type), type)
    if name == "fmuladd":
        # The target may or may not fuse, so both must agree.
        product = _encode(_multiply(*reals[:2]), type)
        is_flushed = _is_tiny(product) and not keeps_denormals(operation.function)
        unfused = _decode(product)
        if is_flushed or unfused.is_nan or _encode(_add(unfused, reals[2]), type) is not result:
            return None
    return result


def _are_opposite_zeros(a: _Real, b: _Real) -> bool:
    return a.size == b.size == 0 and a.negative != b.negative


def _compare(predicate: str, a: _Real, b: _Real) -> bool:
    if predicate in ("true", "false"):
        return predicate == "true"
    if a.is_nan or b.is_nan:
        return predicate[0] == "u"
    if predicate in ("ord", "uno"):
        return predicate == "ord"
    return ORDERS[predicate[1:]](a.rank, b.rank)


def _to_integer(real: _Real, type: IntType, is_signed: bool) -> Constant:
    if real.size is None:
        return Poison(type)
    whole = math.trunc(real.value)
    result = ConstantInt(type, whole)
    return result if whole == (result.signed if is_signed else result.value) else Poison(type)


def _arithmetic(name: str, reals: Sequence[_Real], type: FloatType) -> _Real:
    """The unrounded result, for operands that are not NaN."""
    a, b = reals[0], reals[-1]
    match name:
        case "fadd":
            return _add(a, b)
        case "fsub":
            return _add(a, b._replace(negative=not b.negative))
        case "fmul":
            return _multiply(a, b)
        case "fdiv":
            return _multiply(a, _reciprocal(b))
        case "frem":
            if a.size is None or b.size == 0:
                return _NAN
            return a if b.size is None else _Real(a.negative, a.size % b.size)
        case "fma" | "fmuladd":
            product = _multiply(a, reals[1])
            return product if product.is_nan else _add(product, b)
        case "minnum" | "minimum" | "maxnum" | "maximum":
            choose = min if name.startswith("min") else max
            return choose(reals, key=lambda real: (real.rank, not real.negative))
        case "sqrt":
            return _square_root(a, type)
        case "fpext" | "fptrunc":
            return a
    return a if a.size is None else _Real(a.negative, Fraction(abs(_TO_WHOLE[name](a.value))))


def _add(a: _Real, b: _Real) -> _Real:
    if a.size is None:
        return _NAN if b.size is None and a.negative != b.negative else a
    if b.size is None:
        return b
    total = a.value + b.value
    return _Real(total < 0 if total else a.negative and b.negative, abs(total))


def _multiply(a: _Real, b: _Real) -> _Real:
    if a.size is None or b.size is None:
        return _NAN if 0 in (a.size, b.size) else _Real(a.negative != b.negative, None)
    return _Real(a.negative != b.negative, a.size * b.size)


def _reciprocal(real: _Real) -> _Real:
    if real.size is None:
        return _Real(real.negative, Fraction())
    return _Real(real.negative, 1 / real.size if real.size else None)


def _square_root(real: _Real, type: FloatType) -> _Real:
    """A number that rounds as the true root does: it has spare bits, and then a sticky bit."""
    if not real.size or real.negative:
        return _NAN if real.negative and real.size != 0 else real
    scale = real.size.denominator << type.fraction_bits + 3
    square = int(real.size * scale * scale)
    root = math.isqrt(square)
    sticky_bit = 0 if root * root == square else 1
    return _Real(False, Fraction(2 * root + sticky_bit, 2 * scale))


def _is_valid(constant: ConstantFloat) -> bool:
    """`x86_fp80` stores its leading bit, which must be set unless the exponent is zero."""
    if constant.type is not X86_FP80:
        return True
    has_leading_bit, has_exponent = constant.bits >> 63 & 1, constant.bits >> 64 & 0x7FFF
    return bool(has_leading_bit) == bool(has_exponent)


def _is_tiny(constant: ConstantFloat) -> bool:
    """Whether flushing denormals could have changed this, or the value it was rounded from."""
    _, significand, exponent = unpack(constant.bits, constant.type)
    _, _, least_exponent = unpack(0, constant.type)
    is_at_most_least_normal = (
        exponent == least_exponent and significand <= 1 << constant.type.fraction_bits
    )
    return constant.bits != 0 and is_at_most_least_normal


def _decode(constant: ConstantFloat) -> _Real:
    negative, significand, exponent = unpack(constant.bits, constant.type)
    if exponent is None:
        return _Real(
            negative, None, Fraction(significand, 1 << constant.type.fraction_bits) or None
        )
    return _Real(negative, significand * Fraction(2) ** exponent)


def _encode(real: _Real, type: Type) -> ConstantFloat:
    """Round to nearest, with ties to even. A NaN comes out quiet."""
    assert isinstance(type, FloatType)
    if real.size is not None:
        bits = from_ratio(real.negative, real.size.numerator, real.size.denominator, type)
    elif real.payload is None:
        bits = non_finite(real.negative, 0, type)
    else:
        fraction = int(real.payload * (1 << type.fraction_bits))
        bits = non_finite(real.negative, fraction | quiet_bit(type), type)
    return ConstantFloat.from_bits(type, bits)
