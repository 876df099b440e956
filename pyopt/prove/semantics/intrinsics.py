"""The intrinsics that only compute: they touch no memory and always return."""

from __future__ import annotations

import functools

import z3

from pyopt.ir import I8, Constant, ConstantFloat, ConstantInt, Type
from pyopt.prove.semantics import float_intrinsics, floats, integers, pointers
from pyopt.prove.semantics.floats import Float, float_type
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.promises import Promises, apply_promises
from pyopt.prove.snapshot import Node
from pyopt.prove.terms import (
    NO,
    Lane,
    Lanes,
    Term,
    any_of,
    bit,
    both,
    choose,
    decide,
    either,
    is_negative,
    known_value,
    negate,
    number,
    poisoned,
    scalars,
)
from pyopt.prove.verdict import NotModelled

_SIGNED = [sign + opcode for sign in "su" for opcode in ("add", "sub", "mul", "shl")]
_SATURATING = [f"{name}.sat" for name in _SIGNED if "mul" not in name]
_CHECKED = [f"{name}.with.overflow" for name in _SIGNED if "shl" not in name]
_LANEWISE = (
    *("abs", "ctlz", "cttz", "ctpop", "bswap", "bitreverse", "fshl", "fshr", "scmp", "ucmp"),
    *(*integers.EXTREMES, *_SATURATING),
)
_FLOAT_REDUCTIONS = {
    "fmin": "minnum",
    "fmax": "maxnum",
    "fminimum": "minimum",
    "fmaximum": "maximum",
}
_REDUCTIONS = (*("add", "mul", "and", "or", "xor", "fadd", "fmul"), *integers.EXTREMES)
_COPIES = ("expect", "expect.with.probability", "ssa.copy", "arithmetic.fence")
_SHUFFLES = (
    *("vector.reverse", "vector.extract", "vector.insert"),
    *(f"vector.{way}interleave{count}" for way in ("", "de") for count in range(2, 9)),
)
PREDICATED = frozenset(f"llvm.vp.{opcode}" for opcode in integers.BINARY)
_NAMES = PREDICATED | frozenset(
    f"llvm.{name}"
    for name in (
        *(*_LANEWISE, *_CHECKED, *_COPIES, *_SHUFFLES, *float_intrinsics.NAMES),
        *(f"vector.reduce.{name}" for name in (*_REDUCTIONS, *_FLOAT_REDUCTIONS)),
        *("assume", "donothing", "is.constant", "frexp", "ptrmask"),
    )
)


def is_computation(call: Node) -> bool:
    if call.intrinsic == "llvm.sideeffect":
        return call.details.attributes.get("memory") == "none"
    return call.intrinsic in _NAMES


def evaluate(machine: Machine, call: Node, arguments: list[Lanes]) -> Lanes:
    name, types = call.intrinsic.removeprefix("llvm."), [each.type for each in call.arguments]
    if name == "assume":
        machine.undefined_if(machine.require_defined(arguments[0])[0].bits == 0, "is false")
    if name in ("assume", "donothing", "sideeffect"):
        return []
    if call.details.flags and name in (*_COPIES, *_SHUFFLES):
        raise NotModelled(f"fast-math flags on '{call.intrinsic}' are not modelled")
    if name == "arithmetic.fence" and any(map(_allows_rewrites, machine.body.nodes)):
        raise NotModelled(f"which rewrites '{call.intrinsic}' forbids is not modelled")
    if name in _COPIES:
        return arguments[0]
    if call.intrinsic in PREDICATED:
        return _predicated(machine, name.removeprefix("vp."), *arguments)
    if name == "is.constant":
        return [_is_constant(machine, call)]
    if name in _SHUFFLES:
        return _shuffle(name, arguments, len(scalars(call.type)))
    if name.startswith("vector.reduce."):
        return [_reduce(machine, call, name.rpartition(".")[2], arguments)]
    count = len(arguments[0])
    rows = [[each[i if len(each) > 1 else 0] for each in arguments] for i in range(count)]
    if name in _CHECKED or name == "frexp":
        pairs = [(_two_results(machine, call, name, row), poisoned(row)) for row in rows]
        return [Lane(pair[field], poison) for field in (0, 1) for pair, poison in pairs]
    result = call.type.scalar
    if name == "ptrmask":
        return [pointers.masked(machine, result, *row) for row in rows]
    if name in _LANEWISE:
        return [_integer(name, row, machine.world.width(result)) for row in rows]
    inputs = [[(lane, t.scalar) for lane, t in zip(row, types, strict=True)] for row in rows]
    return [float_intrinsics.apply(machine, name, call.details.flags, i, result) for i in inputs]


def assume_bundles(machine: Machine, call: Node, operands: list[Lanes]) -> None:
    """The effect of the operand bundles on `llvm.assume`."""
    start = len(call.arguments)
    for tag, count in call.details.bundles:
        values, types = operands[start : start + count], call.operands[start : start + count]
        start += count
        amount = known_value(values[1][0].bits) if count > 1 and values[1] else None
        promises = Promises(noundef=True)
        if tag == "ignore":
            continue
        if tag == "nonnull" and count == 1:
            promises = promises._replace(nonnull=True)
        elif tag == "align" and amount and amount.bit_count() == 1 and values[1][0].poison is NO:
            promises = promises._replace(align=amount)
            if count > 2:
                # It is the pointer less this offset that is aligned.
                back = Lane(-values[2][0].bits, values[2][0].poison)
                values[0] = [pointers.element_pointer(machine, I8, (), values[0][0], [back])]
        elif tag != "noundef" or count != 1:
            machine.risk(f"the operand bundle '{tag}' is not modelled")
            continue
        apply_promises(machine, promises, values[0], types[0].type)


def _allows_rewrites(node: Node) -> bool:
    return any(flag in floats.REWRITE_FLAGS for flag in floats.expand_flags(node.details.flags))


def _is_constant(machine: Machine, call: Node) -> Lane:
    operand = call.arguments[0]
    if isinstance(operand, ConstantInt | ConstantFloat):
        return Lane(number(1, 1))
    if isinstance(operand, Constant):
        machine.approximate("'llvm.is.constant' is only modelled on numbers")
    # It may always say no, and yes only where inlining has made the operand a constant.
    is_folded = z3.Bool("is folded")
    machine.approximate("what later passes fold is not known", negate(is_folded))
    return Lane(bit(is_folded) & machine.choices.make("frozen", "is.constant", 1))


def _predicated(machine: Machine, opcode: str, *arguments: Lanes) -> Lanes:
    """An operation on the lanes that a mask and a length enable. The others are poison."""
    left, right, mask, (length,) = arguments
    lanes = []
    is_unclear = decide(machine.is_ill_defined([*mask, length]))
    machine.risk("the mask or length of a vector operation may be undef or poison", is_unclear)
    machine.undefined_if(
        both(negate(length.poison), z3.UGT(length.bits, len(left))), "has too great a length"
    )
    for place, (a, b, switch) in enumerate(zip(left, right, mask, strict=True)):
        is_on = both(switch.bits == 1, z3.UGT(length.bits, place))
        with machine.only_if(both(is_on, negate(is_unclear))):
            bits, poison = integers.binary(machine, opcode, (), a, b)
        lanes.append(Lane(bits, either(poison, switch.poison, length.poison, negate(is_on))))
    return lanes


def _integer(name: str, row: Lanes, width: int) -> Lane:
    a, *rest = (lane.bits for lane in row)
    poison = NO
    if name == "abs":
        result = choose(is_negative(a), -a, a)
        poison = both(rest[0] == 1, a == integers.least_signed(width))
    elif name in ("ctlz", "cttz"):
        result, poison = integers.count_zeros(a, leading=name == "ctlz"), both(rest[0] == 1, a == 0)
    elif name == "ctpop":
        result = integers.count_ones(a)
    elif name in ("bswap", "bitreverse"):
        result = integers.reverse(a, 8 if name == "bswap" else 1)
    elif name in ("fshl", "fshr"):
        result = integers.funnel_shift(a, rest[0], rest[1], left=name == "fshl")
    elif name in ("scmp", "ucmp"):
        result = integers.three_way(a, rest[0], width, signed=name == "scmp")
    elif name in integers.EXTREMES:
        result = integers.extreme(name, a, rest[0])
    else:
        result = integers.saturate(name[1:4], a, rest[0], signed=name[0] == "s")
        if "shl" in name:
            poison = z3.UGE(rest[0], number(width, width))
    return Lane(result, either(poisoned(row), poison))


def _two_results(machine: Machine, call: Node, name: str, row: Lanes) -> tuple[Term, Term]:
    if name == "frexp":
        if call.details.flags:
            raise NotModelled("fast-math flags on 'llvm.frexp' are not modelled")
        fraction, exponent = (call.type.element_type(field).scalar for field in (0, 1))
        value = Float(row[0].bits, float_type(fraction))
        return float_intrinsics.split_exponent(machine, value, machine.world.width(exponent))
    opcode, (a, b) = name[1:4], (lane.bits for lane in row)
    overflows = integers.overflows(opcode, a, b, signed=name[0] == "s")
    return integers.BINARY[opcode](a, b), bit(overflows)


def _shuffle(name: str, arguments: list[Lanes], count: int) -> Lanes:
    first = arguments[0]
    if name == "vector.reverse":
        return first[::-1]
    if name.startswith("vector.interleave"):
        return [lane for row in zip(*arguments, strict=True) for lane in row]
    if name.startswith("vector.deinterleave"):
        ways = int(name[-1])
        return [lane for way in range(ways) for lane in first[way::ways]]
    start = known_value(arguments[-1][0].bits)
    length = count if name == "vector.extract" else len(arguments[1])
    if start is None or start % length or start + length > len(first):
        raise NotModelled(f"the index of 'llvm.{name}' is not valid")
    if name == "vector.extract":
        return first[start : start + length]
    return [*first[:start], *arguments[1], *first[start + length :]]


def _reduce(machine: Machine, call: Node, name: str, arguments: list[Lanes]) -> Lane:
    lanes = [lane for argument in arguments for lane in argument]
    if call.type.is_float:
        return _reduce_floats(machine, name, call.details.flags, lanes, call.type)
    combine = integers.BINARY.get(name) or functools.partial(integers.extreme, name)
    return Lane(functools.reduce(combine, (lane.bits for lane in lanes)), poisoned(lanes))


def _reduce_floats(
    machine: Machine, name: str, flags: frozenset[str], lanes: Lanes, scalar: Type
) -> Lane:
    type = float_type(scalar)

    def compute(arguments: list[Term]) -> Term:
        numbers = [Float(bits, type) for bits in arguments]
        result, any_zero = numbers[0], "nsz" in floats.expand_flags(flags)
        for each in numbers[1:]:
            if name in _FLOAT_REDUCTIONS:
                operation = _FLOAT_REDUCTIONS[name]
                bits = float_intrinsics.extreme(machine, operation, result, each, any_zero)
            else:
                bits = floats.arithmetic(machine, name, result, each)
            result = Float(bits, type)
        if name not in ("fmin", "fmax"):
            return result.bits
        # The order is free, so a signalling NaN can knock out any of the other lanes.
        signals = both(machine.leeway(), any_of(each.is_signalling for each in numbers))
        pick = machine.choices.pick("survivor", len(numbers).bit_length())
        bits = result.bits
        for place, each in enumerate(numbers, 1):
            bits = choose(both(signals, pick == place), each.bits, bits)
        return bits

    inputs = [(lane, scalar) for lane in lanes]
    flips = name not in _FLOAT_REDUCTIONS
    title = f"reduce.{name}"
    return floats.with_flags(machine, title, flags, inputs, type, compute, flips_inputs=flips)
