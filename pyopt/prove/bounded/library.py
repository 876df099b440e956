"""The functions of the C library that only compute or read, such as `abs`, `strlen` and `memcmp`.

A call has this meaning only if the callee is a declaration with the standard signature, and
neither the call nor the function that it is in has opted out with `nobuiltin` or `"no-builtins"`.
"""

from __future__ import annotations

import z3

from pyopt.ir import I8, I32, FloatType, FunctionType
from pyopt.prove.bounded.accesses import Accesses
from pyopt.prove.semantics import calls, integers
from pyopt.prove.semantics.attributes import meaningful
from pyopt.prove.semantics.floats import Float
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import address_of, block_of, pointer
from pyopt.prove.snapshot import Node
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    bit,
    both,
    choose,
    choose_lane,
    decide,
    either,
    is_negative,
    known_value,
    negate,
    number,
    resize,
)

# How many bytes of a string or a buffer are looked at. Longer ones give `unknown`.
_MAX_BYTES, _MAX_FIXED_BYTES = 12, 64

# In a signature, `i` is `int`, `z` is `size_t`, `l` is a `long` of any width, `p` is a pointer,
# `f` and `d` are `float` and `double`, and `v` is `void`. The result comes first.
_SIGNATURES = {
    "abs": "ii",
    "labs": "ll",
    "llabs": "ll",
    "ffs": "ii",
    "ffsl": "il",
    "ffsll": "il",
    "fls": "ii",
    "flsl": "il",
    "flsll": "il",
    "isdigit": "ii",
    "isascii": "ii",
    "toascii": "ii",
    "fabs": "dd",
    "fabsf": "ff",
    "strlen": "zp",
    "memcmp": "ippz",
    "bcmp": "ippz",
    "malloc": "pz",
    "calloc": "pzz",
    "free": "vp",
    "fwrite": "zpzzp",
}
_WITH_EFFECTS = ("malloc", "calloc", "free", "fwrite")
# Attributes that say no more than the standard does.
_IMPLIED = frozenset(
    {"nounwind", "willreturn", "mustprogress", "nofree", "nosync", "nocallback", "norecurse"}
    | {"memory", "readonly", "readnone", "argmemonly", "builtin", "allocsize", "allockind"}
    | {"alloc-family", "nocreateundeforpoison", "speculatable"}
)


def library_name(machine: Machine, call: Node) -> str:
    """The name of the modelled function that this calls, or else the empty string."""
    callee, details = call.callee, call.details
    if callee is None or not callee.is_declaration or callee.name not in _SIGNATURES:
        return ""
    if call.opcode != "call" or details.tail == "musttail" or details.bundles or details.flags:
        return ""
    if calls.has_attribute(call, "nobuiltin") or details.calling_convention or call.metadata:
        return ""
    written = [*machine.body.details.attributes, *details.attributes]
    if any(each.name in ("no-builtins", f"no-builtin-{callee.name}") for each in written):
        return ""
    if any(
        each.name not in _IMPLIED for each in meaningful([*callee.attributes, *details.attributes])
    ):
        return ""
    return (
        callee.name
        if _has_signature(machine, callee.function_type, _SIGNATURES[callee.name])
        else ""
    )


def _has_signature(machine: Machine, type: FunctionType, letters: str) -> bool:
    size = f"i{machine.world.objects.width}"
    spellings = {"i": ["i32"], "z": [size], "l": ["i32", "i64"], "p": ["ptr"], "v": ["void"]}
    spellings |= {"f": ["float"], "d": ["double"]}
    types = [type.result, *type.parameters]
    if type.is_vararg or len(types) != len(letters) or (letters == "ll" and len({*types}) > 1):
        return False
    return all(str(each) in spellings[letter] for each, letter in zip(types, letters, strict=True))


def has_effects(name: str) -> bool:
    return name in _WITH_EFFECTS


class Library:
    """Runs those functions for one side."""

    def __init__(self, machine: Machine, accesses: Accesses) -> None:
        self._machine, self._accesses = machine, accesses

    def evaluate(self, name: str, call: Node, arguments: list[Lanes]) -> Lane:
        if name == "strlen":
            return self._length(call, arguments[0])
        if name in ("memcmp", "bcmp"):
            return self._compare(name, call, arguments)
        ((bits, poison),) = arguments[0]
        if isinstance(call.type, FloatType):
            return Lane(Float(bits, call.type).with_sign(NO), poison)
        if name.endswith("abs"):
            is_least = bits == integers.least_signed(bits.size())
            return Lane(choose(is_negative(bits), -bits, bits), either(poison, is_least))
        return Lane(resize(_of_integer(name, bits), I32.width), poison)

    def _length(self, call: Node, string: Lanes) -> Lane:
        machine, width = self._machine, self._machine.world.objects.width
        start = machine.require_defined(string)[0].bits
        length, goes_on = number(0, width), YES
        for offset in range(_MAX_FIXED_BYTES):
            with machine.only_if(goes_on):
                self._accesses.check_bytes(
                    call, 0, [Lane(_advanced(start, offset))], number(1, width)
                )
                (byte,) = self._read(call, 0, start, offset)
                # The function branches on each byte.
                (is_more,) = machine.require_defined([Lane(bit(byte.bits != 0), byte.poison)])
            goes_on = decide(both(goes_on, is_more.bits == 1))
            length = choose(goes_on, number(offset + 1, width), length)
            if goes_on is NO or (goes_on is not YES and offset >= _MAX_BYTES):
                break
        machine.give_up(goes_on, "a string is longer than the model of 'strlen' goes")
        return Lane(length)

    def _compare(self, name: str, call: Node, arguments: list[Lanes]) -> Lane:
        machine = self._machine
        size = machine.require_defined(arguments[2])[0].bits
        known = known_value(size)
        with machine.only_if(decide(size != 0)):
            starts = [self._accesses.check_bytes(call, i, arguments[i], size) for i in (0, 1)]
        if known == 0 or (machine.side == "source" and starts[0].eq(starts[1])):
            return Lane(number(0, I32.width))
        count = _MAX_BYTES if known is None else min(known, _MAX_FIXED_BYTES)
        # Only the sign of the result is specified, and for `bcmp` only whether it is zero.
        free = machine.choices.make("frozen", "memcmp", I32.width)
        above = choose(free > 0, free, number(1, I32.width))
        below = choose(free < 0, free, number(-1, I32.width))
        if name == "bcmp":
            above = below = choose(free != 0, free, number(1, I32.width))
        result, is_same = Lane(number(0, I32.width)), YES
        for offset in reversed(range(count)):
            is_read = decide(z3.UGT(size, offset))
            with machine.only_if(is_read):
                (a,), (b,) = (self._read(call, i, starts[i], offset) for i in (0, 1))
            differs = Lane(choose(z3.ULT(a.bits, b.bits), below, above), either(a.poison, b.poison))
            is_last = either(a.bits != b.bits, differs.poison)
            result = choose_lane(both(is_read, is_last), differs, result)
            is_same = both(is_same, negate(is_last))
        reason = f"a buffer is longer than the model of '{name}' goes"
        machine.give_up(decide(both(is_same, z3.UGT(size, count))), reason)
        return result

    def _read(self, call: Node, position: int, start: Term, offset: int) -> Lanes:
        return self._accesses.read(call.operands[position], _advanced(start, offset), I8)


def _advanced(bits: Term, offset: int) -> Term:
    return pointer(block_of(bits), address_of(bits) + offset)


def _of_integer(name: str, bits: Term) -> Term:
    width = bits.size()
    if name.startswith("ffs"):
        return choose(bits == 0, bits, integers.count_zeros(bits, leading=False) + 1)
    if name.startswith("fls"):
        return width - integers.count_zeros(bits, leading=True)
    if name == "toascii":
        return bits & 0x7F
    return bit(z3.ULT(bits - ord("0"), 10) if name == "isdigit" else z3.ULT(bits, 0x80))
