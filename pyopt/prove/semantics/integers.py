"""Integer instructions and intrinsics, one lane at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection

import z3

from pyopt.prove.semantics.machine import Machine
from pyopt.prove.terms import (
    NO,
    Lane,
    Term,
    any_of,
    bit,
    both,
    choose,
    differ,
    either,
    is_negative,
    is_set,
    join,
    known_value,
    negate,
    number,
    resize,
)
from pyopt.prove.verdict import NotModelled

Binary = Callable[[Term, Term], Term]

_MAX_PRODUCT_WIDTH = 256
DIVISIONS = ("udiv", "sdiv", "urem", "srem")
BINARY: dict[str, Binary] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "udiv": z3.UDiv,
    "sdiv": operator.truediv,
    "urem": z3.URem,
    "srem": z3.SRem,
    "shl": operator.lshift,
    "lshr": z3.LShR,
    "ashr": operator.rshift,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
PREDICATES: dict[str, Binary] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "ugt": z3.UGT,
    "uge": z3.UGE,
    "ult": z3.ULT,
    "ule": z3.ULE,
    "sgt": operator.gt,
    "sge": operator.ge,
    "slt": operator.lt,
    "sle": operator.le,
}
EXTREMES = {"smin": "slt", "smax": "sgt", "umin": "ult", "umax": "ugt"}


def least_signed(width: int) -> Term:
    return number(1 << width - 1, width)


def _check_size(opcode: str, a: Term, b: Term) -> None:
    """z3 builds a circuit of quadratic size for these, and heeds no timeout while it does."""
    if a.size() <= _MAX_PRODUCT_WIDTH or (opcode != "mul" and opcode not in DIVISIONS):
        return
    left, right = known_value(a), known_value(b)
    is_shift = right is not None and right.bit_count() <= 1 and opcode[0] != "s"
    if not is_shift and (left is None or right is None):
        raise NotModelled(
            f"'{opcode}' on more than {_MAX_PRODUCT_WIDTH} bits is too large to solve"
        )


def overflows(opcode: str, a: Term, b: Term, *, signed: bool) -> Term:
    """Whether an `add`, `sub`, `mul` or `shl` loses bits."""
    _check_size(opcode, a, b)
    if opcode == "shl":
        return BINARY["ashr" if signed else "lshr"](a << b, b) != a
    if opcode == "mul" and not signed:
        return negate(z3.BVMulNoOverflow(a, b, False))
    width = a.size() * 2 if opcode == "mul" else a.size() + 1
    exact = BINARY[opcode](resize(a, width, signed=signed), resize(b, width, signed=signed))
    return exact != resize(BINARY[opcode](a, b), width, signed=signed)


def binary(machine: Machine, opcode: str, flags: Collection[str], left: Lane, right: Lane) -> Lane:
    a, b, width = left.bits, right.bits, left.bits.size()
    _check_size(opcode, a, b)
    result, poison = BINARY[opcode](a, b), [left.poison, right.poison]
    if opcode in DIVISIONS:
        machine.undefined_if(either(right.poison, b == 0), "divides by zero or by poison")
        if opcode[0] == "s":
            is_least = either(left.poison, a == least_signed(width))
            machine.undefined_if(both(is_least, ~b == 0), "overflows")
        if "exact" in flags:
            poison.append(BINARY[opcode[0] + "rem"](a, b) != 0)
    elif opcode in ("shl", "lshr", "ashr"):
        poison.append(z3.UGE(b, number(width, width)))
        if "exact" in flags:
            poison.append(result << b != a)
    if "nsw" in flags:
        poison.append(overflows(opcode, a, b, signed=True))
    if "nuw" in flags:
        poison.append(overflows(opcode, a, b, signed=False))
    if "disjoint" in flags:
        poison.append(a & b != 0)
    return Lane(result, any_of(poison))


def compare(predicate: str, flags: Collection[str], left: Lane, right: Lane) -> Lane:
    a, b = left.bits, right.bits
    mixed = differ(is_negative(a), is_negative(b)) if "samesign" in flags else NO
    return Lane(bit(PREDICATES[predicate](a, b)), either(left.poison, right.poison, mixed))


def cast(opcode: str, flags: Collection[str], lane: Lane, width: int) -> Lane:
    a = lane.bits
    result, poison = resize(a, width, signed=opcode == "sext"), [lane.poison]
    if "nneg" in flags:
        poison.append(is_negative(a))
    if "nuw" in flags:
        poison.append(resize(result, a.size()) != a)
    if "nsw" in flags:
        poison.append(resize(result, a.size(), signed=True) != a)
    return Lane(result, any_of(poison))


def extreme(name: str, a: Term, b: Term) -> Term:
    return choose(PREDICATES[EXTREMES[name]](a, b), a, b)


def saturate(opcode: str, a: Term, b: Term, *, signed: bool) -> Term:
    width = a.size()
    if signed:
        limit = choose(is_negative(a), least_signed(width), ~least_signed(width))
    else:
        limit = number(0 if opcode == "sub" else -1, width)
    return choose(overflows(opcode, a, b, signed=signed), limit, BINARY[opcode](a, b))


def count_zeros(a: Term, *, leading: bool) -> Term:
    width = a.size()
    result = number(width, width)
    for count in reversed(range(width)):
        place = width - 1 - count if leading else count
        result = choose(is_set(a, place), number(count, width), result)
    return result


def count_ones(a: Term) -> Term:
    width = a.size()
    ones = [resize(z3.Extract(i, i, a), width.bit_length()) for i in range(width)]
    return resize(sum(ones[1:], ones[0]), width)


def reverse(a: Term, step: int) -> Term:
    return join([z3.Extract(low + step - 1, low, a) for low in range(0, a.size(), step)])


def funnel_shift(a: Term, b: Term, amount: Term, *, left: bool) -> Term:
    width = a.size()
    shift, whole = resize(z3.URem(amount, number(width, width)), 2 * width), z3.Concat(a, b)
    if left:
        return z3.Extract(2 * width - 1, width, whole << shift)
    return resize(z3.LShR(whole, shift), width)


def three_way(a: Term, b: Term, width: int, *, signed: bool) -> Term:
    is_less = a < b if signed else z3.ULT(a, b)
    return choose(is_less, number(-1, width), resize(bit(a != b), width))
