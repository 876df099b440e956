"""The bits of floating-point numbers, in each of LLVM's formats.

Bits are a Python integer: the one that a `bitcast` of the number gives. Two formats need care.
`x86_fp80` stores the leading bit of its significand, which the others leave out. `ppc_fp128` is
the sum of two doubles, with the larger one in the low 64 bits.
"""

from __future__ import annotations

import math
import struct

from pyopt.ir.types import DOUBLE, FloatType

X86_FP80, PPC_FP128 = FloatType("x86_fp80"), FloatType("ppc_fp128")

_DOUBLE_FRACTION = 52


def double_to_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


def bits_to_double(bits: int) -> float:
    value: float = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return value


def widen(bits: int, type: FloatType) -> int:
    """The same value as a double, for a narrower type. A NaN keeps its payload and quiet bit."""
    if type is DOUBLE:
        return bits
    is_negative, significand, exponent = unpack(bits, type)
    if exponent is None:
        return non_finite(
            is_negative, significand << (_DOUBLE_FRACTION - type.fraction_bits), DOUBLE
        )
    magnitude = math.ldexp(significand, exponent)
    return double_to_bits(-magnitude if is_negative else magnitude)


def from_double(bits: int, type: FloatType) -> int:
    """A double's bits rounded to `type`. A NaN keeps as much of its payload as fits."""
    if type is DOUBLE or type is PPC_FP128:
        return bits
    value, is_negative = bits_to_double(bits), bool(bits >> 63)
    if math.isfinite(value):
        return from_ratio(is_negative, *abs(value).as_integer_ratio(), type)
    payload = bits & ((1 << _DOUBLE_FRACTION) - 1)
    fraction = payload << type.fraction_bits >> _DOUBLE_FRACTION
    if payload and not fraction:
        fraction = quiet_bit(type)  # Without any bit, it would be an infinity.
    return non_finite(is_negative, fraction, type)


def from_ratio(is_negative: bool, numerator: int, denominator: int, type: FloatType) -> int:
    """The number nearest to a non-negative ratio, with the given sign. Ties go to even."""
    if type is PPC_FP128:
        return _pair_of_doubles(is_negative, numerator, denominator)
    exponent = max(_floor_log2(numerator, denominator), 1 - _bias(type))
    significand = _scale_and_round(numerator, denominator, type.fraction_bits - exponent)
    if significand >> (type.fraction_bits + 1):
        significand, exponent = significand >> 1, exponent + 1
    if exponent > _bias(type):
        return non_finite(is_negative, 0, type)
    is_normal, fraction = divmod(significand, 1 << type.fraction_bits)
    return _pack(is_negative, exponent + _bias(type) if is_normal else 0, fraction, type)


def unpack(bits: int, type: FloatType) -> tuple[bool, int, int | None]:
    """Whether a number is negative, and the integers in its magnitude `significand * 2**exponent`.

    An infinity or a NaN gives its fraction, and None for the exponent.
    """
    if type is PPC_FP128:
        return _unpack_pair(bits)
    is_negative, magnitude = divmod(bits, 1 << (type.width - 1))
    stored = magnitude >> (type.width - 1 - type.exponent_bits)
    fraction = bits & ((1 << type.fraction_bits) - 1)
    if stored == _special_exponent(type):
        return bool(is_negative), fraction, None
    significand = fraction | 1 << type.fraction_bits if stored else fraction
    return bool(is_negative), significand, max(stored, 1) - _bias(type) - type.fraction_bits


def _unpack_pair(bits: int) -> tuple[bool, int, int | None]:
    is_negative, high, high_exponent = unpack(bits & ((1 << 64) - 1), DOUBLE)
    is_low_negative, low, low_exponent = unpack(bits >> 64, DOUBLE)
    if high_exponent is None or low_exponent is None or low_exponent > high_exponent:
        return is_negative, high, high_exponent
    high <<= high_exponent - low_exponent
    return (
        is_negative,
        abs(high + low if is_negative == is_low_negative else high - low),
        low_exponent,
    )


def non_finite(is_negative: bool, fraction: int, type: FloatType) -> int:
    """An infinity if `fraction` is zero, and otherwise a NaN."""
    type = DOUBLE if type is PPC_FP128 else type
    return _pack(is_negative, _special_exponent(type), fraction, type)


def quiet_bit(type: FloatType) -> int:
    """The bit of the fraction that makes a NaN quiet. The payload is what lies below it."""
    type = DOUBLE if type is PPC_FP128 else type
    return 1 << (type.fraction_bits - 1)


def _special_exponent(type: FloatType) -> int:
    """The stored exponent of infinities and NaNs."""
    return (1 << type.exponent_bits) - 1


def _bias(type: FloatType) -> int:
    return _special_exponent(type) // 2


def _pack(is_negative: bool, exponent: int, fraction: int, type: FloatType) -> int:
    if type is X86_FP80 and exponent:
        fraction |= 1 << type.fraction_bits
    magnitude = exponent << (type.width - 1 - type.exponent_bits) | fraction
    return magnitude | 1 << (type.width - 1) if is_negative else magnitude


def _floor_log2(numerator: int, denominator: int) -> int:
    estimate = numerator.bit_length() - denominator.bit_length()
    numerator, denominator = _scale(numerator, denominator, -estimate)
    return estimate if numerator >= denominator else estimate - 1


def _scale(numerator: int, denominator: int, power: int) -> tuple[int, int]:
    """A ratio times two to the `power`."""
    if power >= 0:
        return numerator << power, denominator
    return numerator, denominator << -power


def _scale_and_round(numerator: int, denominator: int, power: int) -> int:
    """The integer nearest to a ratio times two to the `power`. Ties go to even."""
    numerator, denominator = _scale(numerator, denominator, power)
    quotient, remainder = divmod(numerator, denominator)
    if 2 * remainder > denominator or (2 * remainder == denominator and quotient % 2):
        return quotient + 1
    return quotient


def _pair_of_doubles(is_negative: bool, numerator: int, denominator: int) -> int:
    """As LLVM does, round to 106 bits first, and then split that into a double and the rest."""
    smallest_step = _bias(DOUBLE) - 1 + _DOUBLE_FRACTION
    power = min(PPC_FP128.fraction_bits - _floor_log2(numerator, denominator), smallest_step)
    numerator, denominator = _scale(_scale_and_round(numerator, denominator, power), 1, -power)
    high = from_ratio(is_negative, numerator, denominator, DOUBLE)
    if math.isinf(bits_to_double(high)):
        return high
    taken, divisor = abs(bits_to_double(high)).as_integer_ratio()
    rest = numerator * divisor - taken * denominator
    if not rest:
        return high
    return (
        from_ratio(is_negative != (rest < 0), abs(rest), denominator * divisor, DOUBLE) << 64 | high
    )
