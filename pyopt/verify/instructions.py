"""The loop over a function's instructions, and the rules of those that touch memory.

A rule is of one of two sorts. Some look only at the opcode, the details and the types, which all
the instructions read from one shape of line have in common. Those are checked for the first such
instruction. The others look at operands, metadata or neighbours, and that first check lists the
ones that apply. For most shapes the list is empty, so an instruction costs one lookup.

The reader has checked the types of what it read. Those of an edited instruction are checked here.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.diagnostics import IRError, PyoptError, shorten
from pyopt.ir.constants import (
    ConstantAggregate,
    ConstantInt,
    ConstantSplat,
    ConstantZero,
    InlineAsm,
    Poison,
    Undef,
)
from pyopt.ir.details import Details
from pyopt.ir.function import Function
from pyopt.ir.instructions import Instruction
from pyopt.ir.type_rules import result_type
from pyopt.ir.types import (
    VOID,
    ByteType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from pyopt.verify.errors import Rule, invalid, placed, require
from pyopt.verify.queries import (
    has_size,
    holds_amx,
    index_width,
    is_power_of_two,
    is_scalable,
    scalar_width,
)

if TYPE_CHECKING:
    from pyopt.verify.verifier import Verifier

_LITERALS = {ConstantInt, ConstantAggregate, ConstantZero, ConstantSplat, InlineAsm, Poison, Undef}
_UNWINDING = ("invoke", "resume", "catchret", "cleanupret")
_AMDGPU_STACK = PointerType(5)


class InstructionChecker:
    """Applies to each instruction the rules that its shape calls for."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._rules_by_origin: dict[object, list[Rule]] = {}
        self._origins_without_rules: set[object] = set()
        # An edited instruction has no origin. The details are kept so that their `id` is too.
        self._rules_by_edited_shape: dict[object, tuple[Details, list[Rule]]] = {}

    def check_function(self, function: Function) -> None:
        without_rules = self._origins_without_rules
        instructions = [
            instruction
            for block in function.blocks._list()
            for instruction in block.instructions._list()
            if instruction._origin not in without_rules
        ]
        for instruction in instructions:
            try:
                rules = self._rules_by_origin.get(instruction._origin)
                for rule in self._rules_of(instruction) if rules is None else rules:
                    rule(instruction)
            except PyoptError as error:
                raise placed(error, instruction) from None

    def _rules_of(self, instruction: Instruction) -> list[Rule]:
        origin, details = instruction._origin, instruction._details
        if origin is not None:
            rules = self._rules_by_origin[origin] = self._check_shape(instruction)
            if not rules:
                self._origins_without_rules.add(origin)
            return rules
        # A literal can decide a type, as a struct's index does, so it is part of the shape.
        operands = [
            operand if operand.__class__ in _LITERALS else operand.type
            for operand in instruction._operands
        ]
        kinds = dict(instruction._attachments)
        shape = instruction.opcode, id(details), instruction.type, *operands, *kinds
        known = self._rules_by_edited_shape.get(shape)
        if known is None:
            _check_types(instruction)
            known = self._rules_by_edited_shape[shape] = details, self._check_shape(instruction)
        return known[1]

    def _check_shape(self, instruction: Instruction) -> list[Rule]:
        opcode, verifier = instruction.opcode, self._verifier
        rules: list[Rule] = []
        if opcode.is_call:
            rules += verifier.calls.check_shape(instruction)
        elif opcode in _SHAPE_RULES:
            _SHAPE_RULES[opcode](instruction)
        elif opcode == "ret":
            rules.append(_check_return)
        for operand in instruction._operands[:-1] if opcode.is_call else instruction._operands:
            if operand.__class__ is InlineAsm:
                raise invalid("inline assembly can only be called")
        if "swifterror" in instruction._details.flags:
            from pyopt.verify.calls.stack_arguments import check_swifterror_slot

            rules.append(check_swifterror_slot)
        if opcode.is_pad or opcode in _UNWINDING:
            from pyopt.verify.exceptions import rule_for

            rules.append(rule_for(opcode))
        is_trusted = instruction._origin is not None and verifier.trusts_attachments
        for kind, _ in instruction._attachments:
            if kind == "dbg":
                verifier.has_debug_info = True
            else:
                rules += verifier.attachments.check_place(instruction, kind, is_trusted)
        return rules


def _check_types(instruction: Instruction) -> None:
    opcode, stated = instruction.opcode, instruction.type
    try:
        actual = result_type(opcode, instruction._operands, instruction._details, stated)
    except IRError as error:
        raise invalid(str(error)) from None
    except (IndexError, ValueError):
        raise invalid(f"this '{opcode}' was erased, or lacks operands") from None
    if actual is not stated:
        raise invalid(f"this gives '{shorten(actual)}', not '{shorten(stated)}'")


def _check_return(ret: Instruction) -> None:
    returned = ret._operands[0].type if ret._operands else VOID
    wanted = ret.function.value_type.result
    if returned is not wanted:
        raise invalid(f"this function returns '{shorten(wanted)}', not '{shorten(returned)}'")


def _require_size(instruction: Instruction, type: Type) -> None:
    if not has_size(type):
        raise invalid(f"'{instruction.opcode}' needs a type with a size, not '{shorten(type)}'")


def _check_alloca(alloca: Instruction) -> None:
    _require_size(alloca, alloca.source_type)
    require(not holds_amx(alloca.source_type), "'x86_amx' cannot be allocated")
    if alloca.type is not _AMDGPU_STACK and _targets_amdgpu(alloca):
        raise invalid("on AMDGPU, an alloca must be in address space 5")


def _targets_amdgpu(instruction: Instruction) -> bool:
    return (instruction.function.module.triple or "").startswith(("amdgcn", "r600"))


def _check_getelementptr(gep: Instruction) -> None:
    indexed = gep.source_type
    if isinstance(indexed, StructType) and is_scalable(indexed):
        raise invalid("'getelementptr' cannot index a struct that holds a scalable vector")
    _require_size(gep, indexed)


def _check_load_or_store(access: Instruction) -> None:
    type = access.type if access.opcode == "load" else access._operands[0].type
    if type.is_aggregate or not scalar_width(type):
        _require_size(access, type)
    if "atomic" not in access.flags:
        require(access.sync_scope is None, "only an atomic access can have a 'syncscope'")
        return
    require(access.align is not None, f"an atomic '{access.opcode}' must state its alignment")
    _check_atomic_type(access, type, allows_vector=True)


def _check_cmpxchg(exchange: Instruction) -> None:
    type, (success, failure) = exchange._operands[1].type, exchange.orderings
    if not type.is_integer and not type.is_pointer:
        raise invalid(f"'cmpxchg' needs an integer or a pointer, not '{shorten(type)}'")
    require("unordered" not in (success, failure), "'cmpxchg' cannot be unordered")
    require(failure not in ("release", "acq_rel"), "a 'cmpxchg' that fails cannot release")
    _check_atomic_type(exchange, type, allows_vector=False)


def _check_atomicrmw(update: Instruction) -> None:
    require(update.orderings != ("unordered",), "'atomicrmw' cannot be unordered")
    _check_atomic_type(update, update.type, allows_vector=update.predicate != "xchg")


def _check_atomic_type(access: Instruction, type: Type, allows_vector: bool) -> None:
    if "elementwise" in access.flags:
        type = type.scalar
    is_fixed_vector = isinstance(type, VectorType) and not type.scalable
    scalar = type.scalar if allows_vector and is_fixed_vector else type
    if not (isinstance(scalar, IntType | ByteType | FloatType | PointerType)):
        raise invalid(f"this '{access.opcode}' cannot access '{shorten(type)}' atomically")
    if type.scalar.is_pointer:
        from pyopt.ir.data_layout import data_layout

        layout = data_layout(access.function.module)
        if not layout.has_fixed_size(type):
            return
        bits = layout.size_in_bits(type)
    else:
        bits = scalar_width(type) * max(type.element_count, 1)
    if bits < 8 or not is_power_of_two(bits):
        raise invalid(f"the bytes of an atomic access must be a power of two, not {bits} bits")


def _check_ptrtoaddr(cast: Instruction) -> None:
    width = index_width(cast._operands[0].type, cast.function.module)
    if width not in (None, scalar_width(cast.type)):
        raise invalid(f"'ptrtoaddr' must give an integer as wide as an address, which is i{width}")


_SHAPE_RULES: dict[str, Rule] = {
    "alloca": _check_alloca,
    "getelementptr": _check_getelementptr,
    "load": _check_load_or_store,
    "store": _check_load_or_store,
    "cmpxchg": _check_cmpxchg,
    "atomicrmw": _check_atomicrmw,
    "ptrtoaddr": _check_ptrtoaddr,
}
