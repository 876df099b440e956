"""IEEE arithmetic on the bits of floats, with LLVM's rules for NaNs and fast-math flags."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import z3

from pyopt.ir import FloatType, Type
from pyopt.ir.opcodes import FAST_MATH_FLAGS
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Term,
    any_of,
    bit,
    both,
    choose,
    either,
    is_negative,
    is_set,
    known_value,
    negate,
    number,
    resize,
)
from pyopt.prove.verdict import NotModelled

NEAREST = z3.RNE()
# These allow rewrites, and so have no meaning for one instruction by itself.
REWRITE_FLAGS = ("reassoc", "arcp", "contract", "afn")
ARITHMETIC = {"fadd": z3.fpAdd, "fsub": z3.fpSub, "fmul": z3.fpMul, "fdiv": z3.fpDiv}
_ORDERS = {"eq": z3.fpEQ, "gt": z3.fpGT, "ge": z3.fpGEQ, "lt": z3.fpLT, "le": z3.fpLEQ}


class Float(NamedTuple):
    """The bits of a float, with the tests that can be made of them."""

    bits: Term
    type: FloatType

    @property
    def value(self) -> Term:
        """The number as z3 has it, with one NaN for all."""
        # Looking through `encode` keeps a chain of operations free of conversions.
        bits = self.bits
        if z3.is_app_of(bits, z3.Z3_OP_ITE) and z3.is_app_of(bits.arg(2), z3.Z3_OP_FPA_TO_IEEE_BV):
            inner = bits.arg(2).arg(0)
            if inner.sort() == sort_of(self.type) and bits.arg(0).eq(z3.fpIsNaN(inner)):
                return inner
        return z3.fpBVToFP(bits, sort_of(self.type))

    @property
    def magnitude(self) -> Term:
        return z3.Extract(self.type.width - 2, 0, self.bits)

    @property
    def is_nan(self) -> Term:
        return z3.fpIsNaN(self.value)

    @property
    def is_infinite(self) -> Term:
        return z3.fpIsInf(self.value)

    @property
    def is_zero(self) -> Term:
        return z3.fpIsZero(self.value)

    @property
    def is_signalling(self) -> Term:
        return both(self.is_nan, negate(is_set(self.bits, self.type.fraction_bits - 1)))

    def with_sign(self, is_minus: Term) -> Term:
        return z3.Concat(bit(is_minus), self.magnitude)


def float_type(type: Type) -> FloatType:
    if not isinstance(type, FloatType) or type.name in ("x86_fp80", "ppc_fp128"):
        raise NotModelled(f"arithmetic on '{type}' is not modelled")
    return type


def sort_of(type: FloatType) -> Any:
    return z3.FPSort(type.exponent_bits, type.fraction_bits + 1)


def expand_flags(flags: Collection[str]) -> Collection[str]:
    return FAST_MATH_FLAGS if "fast" in flags else flags


def encode(machine: Machine, value: Term, type: FloatType, inputs: Sequence[Float]) -> Term:
    """The bits of a result. A NaN is the preferred one or an input's, with either sign."""
    return z3.If(z3.fpIsNaN(value), some_nan(machine, type, inputs), z3.fpToIEEEBV(value))


def some_nan(machine: Machine, type: FloatType, inputs: Sequence[Float]) -> Term:
    # Choosing zero passes the first NaN among the inputs on unchanged.
    count = len(inputs).bit_length() or 1
    choice = machine.choices.pick("nan", count + 2)
    pick, size = z3.Extract(count + 1, 2, choice), type.fraction_bits
    quiet = number(1 << size - 1, size)
    fraction, is_minus = quiet, NO
    for place, each in reversed(list(enumerate(inputs))):
        is_picked = both(each.is_nan, z3.ULE(pick, place))
        padded = z3.Concat(resize(each.bits, each.type.fraction_bits), number(0, size))
        payload = z3.Extract(padded.size() - 1, padded.size() - size, padded)
        fraction = choose(is_picked, payload, fraction)
        is_minus = choose(is_picked, is_negative(each.bits), is_minus)
    if machine.world.has_extra_nans:
        extra = machine.choices.pick("payload", size)
        fraction = choose(both(machine.leeway(), extra != 0), extra | quiet, fraction)
    fraction = choose(either(is_set(choice, 1), fraction == 0), fraction | quiet, fraction)
    sign = bit(is_minus) ^ z3.Extract(0, 0, choice)
    return z3.Concat(sign, number(-1, type.exponent_bits), fraction)


def arithmetic(machine: Machine, opcode: str, a: Float, b: Float) -> Term:
    if opcode == "frem":
        return encode(machine, _remainder(machine, a, b), a.type, [a, b])
    x, y = a.value, b.value
    if opcode in ("fadd", "fmul") and x.hash() > y.hash():
        # z3 would need minutes to see that the order does not matter.
        x, y = y, x
    return encode(machine, ARITHMETIC[opcode](NEAREST, x, y), a.type, [a, b])


def _remainder(machine: Machine, a: Float, b: Float) -> Term:
    x, y = known_value(a.magnitude), known_value(b.magnitude)
    infinity = (1 << a.type.exponent_bits) - 1 << a.type.fraction_bits
    if x is not None and y is not None and x < infinity and 0 < y < infinity:
        size = a.type.fraction_bits
        rest = _count_of_least(x, size) % _count_of_least(y, size)
        shift = max(rest.bit_length() - size - 1, 0)
        magnitude = number((shift << size) + (rest >> shift), a.type.width - 1)
    else:
        machine.approximate("'frem' is only modelled on constants")
        magnitude = uninterpreted(f"frem {a.type}", [a.magnitude, b.magnitude], a.type.width - 1)
        magnitude = choose(z3.ULT(magnitude, b.magnitude), magnitude, magnitude ^ magnitude)
        magnitude = choose(z3.ULT(a.magnitude, b.magnitude), a.magnitude, magnitude)
    result = Float(z3.Concat(bit(is_negative(a.bits)), magnitude), a.type)
    is_invalid = either(a.is_nan, b.is_nan, a.is_infinite, b.is_zero)
    return z3.If(is_invalid, z3.fpNaN(sort_of(a.type)), result.value)


def _count_of_least(magnitude: int, fraction_bits: int) -> int:
    """A finite magnitude, in units of the least subnormal number."""
    shift = max((magnitude >> fraction_bits) - 1, 0)
    return magnitude - (shift << fraction_bits) << shift


def uninterpreted(name: str, arguments: Sequence[Term], width: int) -> Term:
    """A result of which we know only that equal arguments give it again."""
    sorts = [argument.sort() for argument in arguments]
    return z3.Function(name, *sorts, z3.BitVecSort(width))(*arguments)


def compare(predicate: str, a: Float, b: Float) -> Term:
    unordered, order = either(a.is_nan, b.is_nan), predicate[1:]
    fixed = {"true": YES, "false": NO, "uno": unordered, "ord": negate(unordered)}
    if predicate in fixed:
        return fixed[predicate]
    if order == "ne":
        holds = both(negate(unordered), negate(z3.fpEQ(a.value, b.value)))
    else:
        holds = _ORDERS[order](a.value, b.value)
    return either(holds, unordered) if predicate[0] == "u" else holds


def in_classes(a: Float, mask: int) -> Term:
    """Whether the number is in one of the classes of `llvm.is.fpclass`."""
    value, is_minus = a.value, is_negative(a.bits)
    sizes = [a.is_zero, z3.fpIsSubnormal(value), z3.fpIsNormal(value), a.is_infinite]
    classes = [
        a.is_signalling,
        both(a.is_nan, negate(a.is_signalling)),
        *(both(is_minus, size) for size in reversed(sizes)),
        *(both(negate(is_minus), size) for size in sizes),
    ]
    return any_of(each for place, each in enumerate(classes) if mask >> place & 1)


def to_integer(a: Float, width: int, *, signed: bool) -> Lane:
    """The number without its fraction; poison if that does not fit."""
    whole = z3.fpRoundToIntegral(z3.RTZ(), a.value)
    limit = _power_of_two(width - 1 if signed else width, a.type)
    is_high_enough = z3.fpGEQ(whole, z3.fpNeg(limit) if signed else z3.fpPlusZero(limit.sort()))
    fits = both(is_high_enough, z3.fpLT(whole, limit), negate(a.is_infinite))
    # z3 leaves the conversion unspecified where it does not fit, and is unreliable on few bits.
    bits = z3.fpToSBV(z3.RTZ(), a.value, z3.BitVecSort(max(width + 1, 8)))
    return Lane(choose(fits, resize(bits, width), number(0, width)), negate(fits))


def _power_of_two(exponent: int, type: FloatType) -> Term:
    top = (1 << type.exponent_bits) - 1
    return Float(
        number(min(exponent + top // 2, top) << type.fraction_bits, type.width), type
    ).value


def from_integer(bits: Term, type: FloatType, *, signed: bool) -> Term:
    wide = resize(bits, max(bits.size() if signed else bits.size() + 1, 8), signed=signed)
    value = z3.fpSignedToFP(NEAREST, wide, sort_of(type))
    return z3.If(z3.fpIsNaN(value), number(-1, type.width), z3.fpToIEEEBV(value))


def convert(machine: Machine, a: Float, type: FloatType) -> Term:
    return encode(machine, z3.fpFPToFP(NEAREST, a.value, sort_of(type)), type, [a])


def with_flags(
    machine: Machine,
    name: str,
    written: Collection[str],
    inputs: Sequence[tuple[Lane, Type]],
    result_type: Type,
    compute: Callable[[list[Term]], Term],
    *,
    flips_inputs: bool = True,
) -> Lane:
    """`compute` on the bits of the inputs, under fast-math flags."""
    with machine.choices.operating_on([Lane(lane.bits) for lane, _ in inputs]):
        flags = expand_flags(written)
        poison = [lane.poison for lane, _ in inputs]
        arguments = []
        for lane, type in inputs:
            bits = lane.bits
            if type.is_float:
                poison.append(_is_excluded(Float(bits, float_type(type)), flags))
                if "nsz" in flags and flips_inputs:
                    bits = _any_zero(machine, Float(bits, float_type(type)), YES)
            arguments.append(bits)
        result = compute(arguments)
        rewrites = [flag for flag in REWRITE_FLAGS if flag in flags]
        if rewrites:
            machine.approximate(f"what '{rewrites[0]}' allows is not modelled")
            title = " ".join([name, *rewrites, str(result_type)])
            is_rewritten = machine.choices.pick(title, 1) == 1
            result = choose(is_rewritten, uninterpreted(title, arguments, result.size()), result)
        if result_type.is_float:
            poison.append(_is_excluded(Float(result, float_type(result_type)), flags))
            if "nsz" in flags:
                # LangRef has wavered on whether the sign of a zero result is free too.
                result = _any_zero(
                    machine, Float(result, float_type(result_type)), machine.leeway()
                )
        return Lane(result, any_of(poison))


def _is_excluded(a: Float, flags: Collection[str]) -> Term:
    return either(a.is_nan if "nnan" in flags else NO, a.is_infinite if "ninf" in flags else NO)


def _any_zero(machine: Machine, a: Float, is_allowed: Term) -> Term:
    flips = machine.choices.pick(("nsz", is_allowed is YES), 1) == 1
    flipped = a.with_sign(negate(is_negative(a.bits)))
    return choose(both(is_allowed, flips, a.magnitude == 0), flipped, a.bits)
