"""Calls to functions whose bodies are not looked at, and what is treated as such a call."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import NamedTuple

from pyopt.diagnostics import shorten
from pyopt.ir import Attribute, Function, Type
from pyopt.prove.provenance import Provenance
from pyopt.prove.semantics import promises
from pyopt.prove.semantics.attributes import (
    ABOUT_CALLS,
    COPIED,
    PASSING,
    binding,
    meaningful,
    not_modelled,
)
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.snapshot import BasicBlock, Node, Snapshot
from pyopt.prove.terms import Lanes, Term
from pyopt.prove.verdict import NotModelled

# Intrinsics that behave as any other function might.
TRAPS = ("llvm.trap", "llvm.ubsantrap")
_UNPREDICTABLE = (*TRAPS, "llvm.debugtrap")
# These do too, but an optimizer knows what they do.
_PREDICTABLE = (
    *("llvm.sideeffect", "llvm.prefetch", "llvm.threadlocal.address", "llvm.eh.typeid.for"),
    *("llvm.va_start", "llvm.va_copy", "llvm.va_end"),
)
_NOUNWIND = Attribute("nounwind")
# An optimizer may know what these do: the C library, and the names reserved to implementations.
_LIBRARY = re.compile(
    r"""_[_A-Y].* | _Z(n[wa]|d[la]|N?K?St|\d+__).* | (str|stp|mem|wcs|wmem)[a-z_]+
    | isw?(ascii|digit|alnum|alpha|lower|upper|space) | tow?(ascii|lower|upper)
    | [a-z_]*(printf|scanf|alloc|free|memalign)\w* | b(copy|cmp|zero) | ato(i|l|ll|f)
    | (l|ll|imax)?abs | f?(put|get)(c|s|char)(_unlocked)? | f[fl]sl?l? | hton[ls] | ntoh[ls]
    | f(read|write|open|close|flush|error|eof)\w* | exit | abort | atexit | perror | qsort
    | fork | exec\w+ | setjmp
    | (a?(sin|cos|tan)h? | atan2 | sincos | exp(2|10|m1)? | log(2|10|1p|b)? | ilogb | pow | sqrt
       | cbrt | hypot | [fc]abs | fmod | fm(in|ax)\w* | fma | fdim | floor | ceil | trunc
       | l?l?(round|rint) | roundeven | nearbyint | copysign | ldexp | frexp | modf | scalbl?n
       | rem(ainder|quo) | nan | erfc? | [tl]gamma | next(after|toward))[fl]?""",
    re.VERBOSE,
)


class Call(NamedTuple):
    """One run of a call instruction."""

    guard: Term
    number: Term
    # All that two calls must have in common, besides their operands.
    signature: Hashable
    # The arguments, the operands of any bundles, and the callee.
    operands: list[tuple[Lanes, Type]]
    # How many entries the history of memory had, and which allocas were alive.
    moment: int
    lives: dict[int, Term]
    given: list[Term]
    # How many conditions for undefined behaviour had been noted.
    undefined: int
    # Whether it is undefined for this to throw.
    never_unwinds: bool

    def unlikeness(self, other: Call) -> tuple[bool, bool]:
        callee, other_callee = (call.operands[-1][0][0].bits for call in (self, other))
        return not callee.eq(other_callee), not self.guard.eq(other.guard)


def is_opaque(node: Node) -> bool:
    """Whether this is an instruction that the environment answers, as it does a call."""
    if node.opcode in ("load", "store"):
        return bool(node.details.flags)
    return node.opcode in ("atomicrmw", "cmpxchg", "fence", "resume")


def function_attributes(call: Node) -> frozenset[Attribute]:
    declared = call.callee.attributes if call.callee else ()
    return meaningful([*call.details.attributes, *declared])


def has_copied_arguments(body: Snapshot) -> bool:
    return any(name in each for each in body.details.parameter_attributes for name in COPIED)


def never_unwinds(node: Node, body: Snapshot) -> bool:
    return node.is_call and _NOUNWIND in (*function_attributes(node), *body.details.attributes)


def may_catch(call: Node, body: Snapshot) -> bool:
    """Whether this is an `invoke` that can do more with an exception than a `call` does."""
    if call.opcode != "invoke" or _NOUNWIND in function_attributes(call):
        return False
    block = _unwind_block(call, body)
    pad, *rest = (node for node in block.nodes if node.opcode != "extractvalue")
    passes_on = [(node.opcode, node.operands) for node in rest] == [("resume", [pad])]
    return bool(pad.operands) or not passes_on


def _unwind_block(invoke: Node, body: Snapshot) -> BasicBlock:
    return body.blocks[body.blocks[invoke.block].successors[1]]


def shares_frame(body: Snapshot, provenance: Provenance) -> bool:
    """Whether a callee could get at the function's stack, which a tail call promises not to."""
    return (
        body.type.is_vararg
        or has_copied_arguments(body)
        or any(isinstance(root, Node) and root.opcode == "alloca" for root in provenance.escaping)
    )


def signature(call: Node, body: Snapshot, is_frame_shared: bool) -> Hashable:
    details = call.details
    tail = "" if details.tail == "tail" and not is_frame_shared else details.tail
    metadata = frozenset(each for each in call.metadata if each[0] not in promises.NAMES)
    kind = details.source_type, details.calling_convention, tail, details.flags
    own = frozenset(each for each in binding(details.attributes) if each != _NOUNWIND)
    written = own, _value_attributes(call)
    return kind, details.bundles, written, metadata, may_catch(call, body) and _handler(call, body)


def _handler(invoke: Node, body: Snapshot) -> Hashable:
    """All that decides which exceptions an `invoke` stops for, and what it is told of them."""
    pad = _unwind_block(invoke, body).nodes[0]
    if pad.opcode != "landingpad":
        raise NotModelled(f"'{pad.opcode}' is not modelled")
    return body.header_constants.get("personality"), pad.type, pad.details, *pad.operands


def note_limits(machine: Machine, call: Node) -> None:
    """Say so unless the callee could be any function at all, as the environment takes it to be."""
    callee, names = call.callee, {each.name for each in function_attributes(call)}
    if call.intrinsic and call.intrinsic not in (*_UNPREDICTABLE, *_PREDICTABLE):
        raise NotModelled(f"the intrinsic '{shorten(call.intrinsic)}' is not modelled")
    if special := names & {"convergent", "returns_twice"}:
        raise NotModelled(not_modelled(min(special)))
    details = call.details
    if call.opcode == "callbr" or details.tail == "musttail" or details.flags or details.bundles:
        raise NotModelled("this kind of call is not modelled")
    names |= {each.name for one in _value_attributes(call) for each in one}
    names -= ABOUT_CALLS | PASSING | {"noreturn"}
    if callee is None or callee.calling_convention != details.calling_convention:
        machine.approximate("what an indirect call does is not modelled")
    elif not callee.is_declaration or _is_library(callee):
        machine.approximate(f"the answer may depend on what '@{shorten(callee.name)}' does")
    elif names:
        machine.approximate(not_modelled(min(names)))
    elif any(kind not in promises.NAMES for kind, _ in call.metadata):
        machine.approximate("the metadata on a call is not modelled")


def returned_argument(call: Node) -> int | None:
    """The place of the argument that the callee promises to give back."""
    for index, argument in enumerate(call.arguments):
        names = [each.name for each in promises.argument_attributes(call, index)]
        if "returned" in names and argument.type is call.type:
            return index
    return None


def _is_library(callee: Function) -> bool:
    return callee.intrinsic in _PREDICTABLE or _LIBRARY.fullmatch(callee.name) is not None


def _value_attributes(call: Node) -> tuple[frozenset[Attribute], ...]:
    """For the result and each argument, the attributes that are no promises."""
    declared = call.callee.return_attributes if call.callee else ()
    sets = [[*call.details.return_attributes, *declared]]
    sets += [promises.argument_attributes(call, i) for i in range(len(call.arguments))]
    return tuple(meaningful(a for a in each if a.name not in promises.NAMES) for each in sets)
