"""Calls to functions whose bodies are not looked at, and what is treated as such a call.

For a proof, a callee may do anything, and the two sides must make the same calls. A refutation
must pick a callee that could exist, and a difference that an optimizer may not make. `Callee` says
how far that can go for one call.
"""

from __future__ import annotations

import enum
from collections.abc import Hashable
from typing import NamedTuple

from pyopt.diagnostics import shorten
from pyopt.ir import Function, Type
from pyopt.prove.bounded.library_names import is_library_function
from pyopt.prove.semantics import attributes, calls, promises
from pyopt.prove.semantics.attributes import meaningful, names, not_modelled
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.snapshot import BasicBlock, Node, Snapshot
from pyopt.prove.terms import Lanes, Term
from pyopt.prove.verdict import NotModelled

# Intrinsics that behave as any other function might.
_UNPREDICTABLE = (*calls.TRAPS, "llvm.debugtrap")
# These do too, but an optimizer knows what they do.
_PREDICTABLE = (
    *("llvm.sideeffect", "llvm.prefetch", "llvm.threadlocal.address", "llvm.eh.typeid.for"),
    *("llvm.va_start", "llvm.va_copy", "llvm.va_end"),
)
# Functions of the C library that touch no memory of the program's, and that LLVM leaves alone.
_PLAIN_INPUT_AND_OUTPUT = ("putchar", "getchar")
# A callee that touches no memory keeps all of these promises.
_KEPT_BY_DOING_NOTHING = (
    attributes.ABOUT_MEMORY
    | attributes.ON_ARGUMENTS
    | {"byval", "sret", "dead_on_unwind", "writable"}
) - {"returned", "initializes"}


class Callee(enum.IntEnum):
    """What a counterexample may make of a call. Each kind allows less than the one before."""

    # It may read and write all memory that has escaped.
    ANY = enum.auto()
    # It must leave memory alone, and so it cannot see a difference there.
    PASSIVE = enum.auto()
    # An optimizer may also call something else for some formats, but must print the same numbers.
    PRINTF = enum.auto()
    # An optimizer may also drop, repeat or move the call, so the two sides must make it alike.
    REMOVABLE = enum.auto()


class Call(NamedTuple):
    """One run of a call, or of an instruction that the environment answers like one."""

    node: Node
    guard: Term
    number: Term
    callee: Callee
    # The arguments, the operands of any bundles, and the callee.
    operands: list[tuple[Lanes, Type]]
    # How many entries the history of memory had, and which allocas were alive.
    moment: int
    lives: dict[int, Term]
    given: list[Term]
    # How many conditions for undefined behaviour had been noted.
    undefined: int

    def unlikeness(self, other: Call) -> tuple[bool, bool]:
        callee, other_callee = (call.operands[-1][0][0].bits for call in (self, other))
        return not callee.eq(other_callee), not self.guard.eq(other.guard)


def is_opaque(node: Node) -> bool:
    """Whether this is an instruction that the environment answers, as it does a call."""
    if node.opcode in ("load", "store"):
        return bool(node.details.flags)
    return node.opcode in ("atomicrmw", "cmpxchg", "fence", "resume")


def may_catch(call: Node, body: Snapshot) -> bool:
    """Whether this is an `invoke` that can do more with an exception than a `call` does."""
    if call.opcode != "invoke" or "nounwind" in names(calls.function_attributes(call)):
        return False
    block = _unwind_block(call, body)
    pad, *rest = (node for node in block.nodes if node.opcode != "extractvalue")
    passes_on = [(node.opcode, node.operands) for node in rest] == [("resume", [pad])]
    return bool(pad.operands) or not passes_on


def may_replace(
    old: Node, new: Node, bodies: tuple[Snapshot, Snapshot], is_frame_shared: bool
) -> bool:
    """Whether the environment may answer `new` as it does `old`, given the same operands."""
    source, target = bodies
    if not (old.is_call and new.is_call):
        is_alike = (old.opcode, old.type, old.details) == (new.opcode, new.type, new.details)
        return is_alike and calls.has_no_new_metadata(old, new)
    # What the declaration of a callee says is true of an indirect call to it as well.
    is_new_promise = "nounwind" in target.details.attributes or new.callee is old.callee
    if is_new_promise and calls.never_unwinds(new, target) and not calls.never_unwinds(old, source):
        return False
    if _handler(old, source) != _handler(new, target):
        return False
    return calls.may_replace(old, new, source, is_frame_shared)


def _is_external(function: Function) -> bool:
    return function.is_declaration and not function.is_erased


def _unwind_block(invoke: Node, body: Snapshot) -> BasicBlock:
    return body.blocks[body.blocks[invoke.block].successors[1]]


def _handler(call: Node, body: Snapshot) -> Hashable:
    """All that decides which exceptions an `invoke` stops for, and what it is told of them."""
    if not may_catch(call, body):
        return None
    pad = _unwind_block(call, body).nodes[0]
    if pad.opcode != "landingpad":
        raise NotModelled(f"'{pad.opcode}' is not modelled")
    return body.header_constants.get("personality"), pad.type, pad.details, *pad.operands


def classify(machine: Machine, call: Node) -> Callee:
    """Note what rules out a refutation. Raises NotModelled for what rules out a proof too."""
    callee, details = call.callee, call.details
    if call.intrinsic and call.intrinsic not in (*_UNPREDICTABLE, *_PREDICTABLE):
        raise NotModelled(f"the intrinsic '{shorten(call.intrinsic)}' is not modelled")
    if calls.is_tied_to_control_flow(call):
        raise NotModelled("a call that is 'convergent' or 'returns_twice' is not modelled")
    if call.opcode == "callbr" or details.tail == "musttail" or details.flags or details.bundles:
        raise NotModelled("this kind of call is not modelled")

    promised = {each.name for each in calls.function_attributes(call)}
    on_values = {each.name for each in meaningful(promises.result_attributes(call))}
    if "noalias" in on_values:
        machine.approximate(not_modelled("noalias"))
    for index in range(len(call.arguments)):
        on_values |= {each.name for each in meaningful(promises.argument_attributes(call, index))}
    restrictions = promised | on_values
    restrictions -= attributes.ABOUT_CALLS | attributes.PASSING | promises.NAMES | {"noreturn"}
    if callee is None or callee.calling_convention != details.calling_convention:
        machine.approximate("what an indirect call does is not modelled")
    elif callee.name in _PLAIN_INPUT_AND_OUTPUT and _is_external(callee):
        return Callee.PASSIVE
    elif callee.name == "printf" and _is_external(callee) and not machine.body.is_used(call):
        return Callee.PRINTF
    elif not _is_external(callee) or call.intrinsic in _PREDICTABLE or is_library_function(callee):
        machine.approximate(f"the answer may depend on what '@{shorten(callee.name)}' does")
    elif unknown := restrictions - _KEPT_BY_DOING_NOTHING:
        machine.approximate(not_modelled(min(unknown)))
    elif promises.access_tags(call):
        machine.approximate("the metadata on a call is not modelled")
    if not restrictions:
        return Callee.ANY
    must_return = promised | names(machine.body.details.attributes)
    return Callee.REMOVABLE if must_return & {"willreturn", "mustprogress"} else Callee.PASSIVE
