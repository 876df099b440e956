"""Instructions. One class serves every opcode; the opcode table says what applies to each.

Operands are in the order of the text, except that a call lists its arguments, its bundle
operands, its destinations, and then the callee. A phi's operands are its values only.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError, Location
from pyopt.ir.attributes import AttributeSet
from pyopt.ir.checks import expect
from pyopt.ir.constants import ConstantInt
from pyopt.ir.details import NO_DETAILS, Detail, Details, attributes_at, with_attributes_at
from pyopt.ir.guards import Guarded
from pyopt.ir.locals import Local, derived_statement
from pyopt.ir.metadata import AttachmentList, Attachments, MDNode, source_location
from pyopt.ir.opcodes import OPCODES, Opcode, swapped_predicate
from pyopt.ir.type_rules import check_flags, result_type
from pyopt.ir.types import LABEL, VOID, FunctionType, Type
from pyopt.ir.values import Value, check_operand

if TYPE_CHECKING:
    from pyopt.ir.block import Block
    from pyopt.ir.debug_records import DebugRecord, DebugRecordList
    from pyopt.ir.function import Function

_PHI, _BR = OPCODES["phi"], OPCODES["br"]
# The `_records` of an erased instruction.
ERASED: Any = ()
_ATOMIC_FORMS = ("load", "store", "cmpxchg", "atomicrmw")
_OPCODES_WITH_POINTER = frozenset((*_ATOMIC_FORMS, "getelementptr"))
# The forms that have each detail. The other details belong to calls.
_FORMS_WITH = {
    "predicate": ("compare", "atomicrmw"),
    "align": ("alloca", *_ATOMIC_FORMS),
    "indices": ("extractvalue", "insertvalue"),
    "orderings": ("fence", *_ATOMIC_FORMS),
    "sync_scope": ("fence", *_ATOMIC_FORMS),
}


class Instruction(Local):
    """One operation in a block. `Builder` is the convenient way to make one."""

    __slots__ = (
        *("_attachments", "_details", "_origin", "_records"),
        *("next", "_opcode", "parent", "previous"),
    )
    _is_instruction = True
    _opcode: Opcode
    # These three are for reading. `parent` is None once the instruction is erased.
    parent: Block | None
    previous: Instruction | None
    next: Instruction | None
    _details: Details
    _attachments: AttachmentList
    _records: DebugRecordList | None
    # The reader's template, until the first edit; see `locals.py`.
    _origin: object

    flags = Detail[frozenset[str]]()
    predicate = Detail[str]()
    align = Detail[int | None]()
    indices = Detail[tuple[int, ...]]()
    orderings = Detail[tuple[str, ...]]()
    sync_scope = Detail[str | None]()
    tail = Detail[str]()
    calling_convention = Detail[str]()
    attributes = Detail[AttributeSet]()
    return_attributes = Detail[AttributeSet]()

    def __init__(
        self,
        opcode: str,
        operands: Iterable[Value],
        details: Details = NO_DETAILS,
        type: Type | None = None,
        name: str = "",
    ) -> None:
        """An instruction that is in no block yet. `type` is for opcodes that state one.

        A phi is given its values and blocks alternately.
        """
        self._opcode, given = Opcode(opcode), list(operands)
        for operand in given:
            check_operand(operand)
        for stated in (type, details.source_type):
            if stated is not None and not isinstance(stated, Type):
                expect(stated, Type, f"the type for '{opcode}'")
        self._start(result_type(self.opcode, given, details, type), given, details, name)

    @staticmethod
    def _trusted(opcode: str, type: Type, operands: list[Value], details: Details) -> Instruction:
        """A new instruction that is known to be well typed, and so is not checked."""
        instruction = object.__new__(Instruction)
        instruction._opcode = OPCODES[opcode]
        instruction._start(type, operands, details, "")
        return instruction

    def _start(self, type: Type, operands: list[Value], details: Details, name: str) -> None:
        self._details, self._attachments = details, ()
        self._name = expect(name, str, "a name") if name and type is not VOID else None
        self.parent = self.previous = self.next = None
        self._records = self._origin = self._statement = None
        self._type, self._users, self._operands = type, [], operands
        for operand in operands:
            operand._add_use(self)

    def _set_opcode(self, name: str) -> None:
        old, new = self._opcode, Opcode(name)
        if new is old:
            return
        if new.form != old.form or new.form not in ("binary", "cast"):
            raise IRError(f"{self!r} cannot become a '{new}'; build one and use replace_with")
        result_type(new, self._operands, self._details, self._type)
        self._opcode = new
        self._touch()

    # It may be assigned, to turn one binary operation or cast into another.
    opcode = Guarded[Opcode](_set_opcode)

    def copy(self, operands: Iterable[Value] | None = None) -> Instruction:
        """A copy that is in no block. It has the same name and metadata, but no debug records.

        `operands` stand in for this one's, one for one. A phi keeps its incoming blocks.
        """
        given = self._operands.copy()
        if operands is not None:
            given[:: 2 if self.opcode is _PHI else 1] = operands
        copy = object.__new__(Instruction)
        copy._opcode = self.opcode
        copy._start(self.type, given, self._details, self.name)
        copy._attachments, copy._statement = self._attachments, derived_statement(self._statement)
        return copy

    # Operands

    @property
    def operands(self) -> tuple[Value, ...]:
        return tuple(self._operands[::2] if self.opcode is _PHI else self._operands)

    def operand(self, index: int) -> Value:
        """`operands[index]`, in constant time."""
        return self._operands[2 * index if self.opcode is _PHI else index]

    def set_operand(self, index: int, value: Value) -> None:
        """Change one operand to another value of its type."""
        try:
            self.operand(index)._check_replacement(value)
        except IndexError:
            raise IRError(f"{self!r} has no operand {index}") from None
        self._store(2 * index if self.opcode is _PHI else index, value)

    def replace_operand(self, old: Value, new: Value) -> None:
        """Use `new` wherever this uses `old`, which may be a successor or an incoming block."""
        old._check_replacement(new)
        self._substitute(old, new)

    def swap_operands(self) -> None:
        """Exchange the first two operands, and mirror the predicate of a comparison."""
        operands = self._operands
        operands[0]._check_replacement(operands[1])
        first, second = operands[:2]
        operands[0], operands[1] = second, first
        if self.opcode.form == "compare":
            mirrored = swapped_predicate(self.predicate)
            self._details = self._details._replace(predicate=mirrored)
        self._touch_order(harmless=self.opcode.form in ("binary", "compare"))

    def reorder_arguments(self, order: Sequence[int]) -> None:
        """Give a call's argument `order[i]`, with its attributes, the place `i`."""
        arguments = self.arguments
        if sorted(order) != list(range(min(len(order), len(arguments)))):
            raise IRError(f"{list(order)} is not an order for the first arguments of {self!r}")
        for new, old in enumerate(order):
            arguments[new]._check_replacement(arguments[old])
        sets = tuple(map(self.argument_attributes, order))
        rest = self._details.parameter_attributes[len(order) :]
        self._details = self._details._replace(parameter_attributes=sets + rest)
        for new, old in enumerate(order):
            self._operands[new] = arguments[old]
        from pyopt.ir.intrinsics import COMMUTATIVE_INTRINSICS

        self._touch_order(harmless=len(order) <= 2 and self.intrinsic in COMMUTATIVE_INTRINSICS)

    def _touch_order(self, harmless: bool) -> None:
        """Note that operands were exchanged. If `harmless`, the function stays verified."""
        owner = self._owner()
        was_valid = owner is not None and owner._verified_revision == owner.revision
        self._touch()
        if owner is not None and was_valid and harmless:
            owner._verified_revision = owner.revision

    def _set_details(self, details: Details) -> None:
        raise AttributeError("'details' is read-only; assign one of its fields, such as 'flags'")

    # Everything but the opcode, type and operands, as one hashable record.
    details = Guarded[Details](_set_details)

    @property
    def source_type(self) -> Type:
        """What an alloca allocates, what a getelementptr indexes, or a call's signature."""
        if self._details.source_type is None:
            raise self._misuse("source_type", "alloca, getelementptr and calls")
        return self._details.source_type

    @property
    def pointer(self) -> Value:
        """The address that a load, store, atomic operation or getelementptr works on."""
        if self.opcode not in _OPCODES_WITH_POINTER:
            raise self._misuse("pointer", "memory accesses and getelementptr")
        return self._operands[1 if self.opcode == "store" else 0]

    def _misuse(self, what: str, users: str) -> IRError:
        return IRError(f"'{what}' is for {users}, not for {self!r}")

    # Calls, invokes and callbrs

    @property
    def callee(self) -> Value:
        if not self.opcode.is_call:
            raise self._misuse("callee", "calls")
        return self._operands[-1]

    @callee.setter
    def callee(self, callee: Value) -> None:
        self.callee._check_replacement(callee)
        self._store(-1, callee)

    @property
    def called_function(self) -> Function | None:
        """The function that this calls directly and with its own signature, if any."""
        if self.opcode.is_call:
            callee: Any = self._operands[-1]
            # An intrinsic that was never declared has no signature of its own to disagree with.
            if callee._is_function and (
                callee.value_type is self._details.source_type or callee._is_implicit
            ):
                function: Function = callee
                return function
        return None

    @property
    def intrinsic(self) -> str:
        """The intrinsic called, without type suffixes (`llvm.smax`); else the empty string."""
        if self.opcode.is_call:
            callee: Any = self._operands[-1]
            is_direct = callee._is_function and (
                callee.value_type is self._details.source_type or callee._is_implicit
            )
            if is_direct:
                return intrinsic_name(callee._name)
        return ""

    @property
    def function_type(self) -> FunctionType:
        if not isinstance(self._details.source_type, FunctionType):
            raise self._misuse("function_type", "calls")
        return self._details.source_type

    @property
    def arguments(self) -> tuple[Value, ...]:
        if not self.opcode.is_call:
            raise self._misuse("arguments", "calls")
        details = self._details
        rest = 1 + details.destinations
        for _, count in details.bundles:
            rest += count
        return tuple(self._operands[:-rest])

    @property
    def bundles(self) -> list[tuple[str, tuple[Value, ...]]]:
        """The tag and operands of each operand bundle."""
        found, start = [], len(self.arguments)
        for tag, count in self._details.bundles:
            found.append((tag, tuple(self._operands[start : start + count])))
            start += count
        return found

    def argument_attributes(self, index: int) -> AttributeSet:
        """The attributes written on one argument of this call."""
        return attributes_at(self._details.parameter_attributes, index)

    def set_argument_attributes(self, index: int, attributes: AttributeSet) -> None:
        if attributes != self.argument_attributes(index):
            sets = with_attributes_at(self._details.parameter_attributes, index, attributes)
            self._details = self._details._replace(parameter_attributes=sets)
            self._touch()

    def has_attribute(self, name: str) -> bool:
        """Whether this call, or the function that it calls, has a function attribute."""
        if name in self._details.attributes:
            return True
        function = self.called_function
        return function is not None and name in function._details.attributes

    def argument_has_attribute(self, index: int, name: str) -> bool:
        """Whether an argument, or the parameter that receives it, has an attribute."""
        function = self.called_function
        declared = function._details.parameter_attributes if function else ()
        return name in self.argument_attributes(index) or name in attributes_at(declared, index)

    # Phis

    @property
    def incoming(self) -> list[tuple[Value, Block]]:
        """A phi's (value, block) pairs. There is one for each edge, so a block may appear twice."""
        if self.opcode is not _PHI:
            raise self._misuse("incoming", "phis")
        return list(zip(self._operands[::2], self._operands[1::2], strict=True))  # type: ignore[arg-type]

    @incoming.setter
    def incoming(self, pairs: Iterable[tuple[Value, Block]]) -> None:
        if self.opcode is not _PHI:
            raise self._misuse("incoming", "phis")
        operands: list[Value] = [each for pair in pairs for each in pair]
        result_type(_PHI, operands, self._details, self.type)
        self._assign(operands)

    def add_incoming(self, value: Value, block: Block) -> None:
        if self.opcode is not _PHI:
            raise self._misuse("add_incoming", "phis")
        check_operand(value)
        expect(block, Value, "an incoming block")
        result_type(_PHI, (value, block), NO_DETAILS, self.type)
        self._extend((value, block))

    def incoming_value(self, block: Block) -> Value:
        """The value that a phi takes when control comes from `block`."""
        position = self._edge_position(block)
        return self._operands[position - 1]

    def remove_incoming(self, block: Block) -> None:
        """Drop a phi's entry for one edge from `block`.

        The other entries keep their order, except in a very wide phi, where the last fills the gap.
        """
        position = self._edge_position(block)
        operands = self._operands
        for operand in operands[position - 1 : position + 1]:
            operand._drop_use(self)
        if operands.__class__ is list:
            del operands[position - 1 : position + 1]
        else:
            operands[position - 1], operands[position] = operands[-2:]
            operands.pop()
            operands.pop()
        self._touch()

    def _edge_position(self, block: Block) -> int:
        if self.opcode is not _PHI:
            raise self._misuse("an incoming block", "phis")
        for position in reversed(self._positions_of(block)):
            return position
        raise IRError(f"{self!r} has no entry for {block!r}")

    def _extend(self, operands: Sequence[Value]) -> None:
        for operand in operands:
            self._operands.append(operand)
            operand._add_use(self)
        self._touch()

    # Terminators

    @property
    def successors(self) -> list[Block]:
        """Where a terminator can go, once for each edge. A switch lists its default first."""
        opcode = self.opcode
        operands: list[Any] = self._operands
        if opcode is _BR:
            return operands[-2:]
        if not opcode.is_terminator:
            return []
        if opcode.is_call:
            return operands[-1 - self._details.destinations : -1]
        return [operand for operand in operands if operand.type is LABEL]

    @property
    def cases(self) -> list[tuple[ConstantInt, Block]]:
        """A switch's (value, block) pairs, without the default."""
        if self.opcode != "switch":
            raise self._misuse("cases", "switches")
        return list(zip(self._operands[2::2], self._operands[3::2], strict=True))  # type: ignore[arg-type]

    def add_case(self, value: ConstantInt, block: Block) -> None:
        if self.opcode != "switch":
            raise self._misuse("add_case", "switches")
        result_type(self.opcode, (*self._operands[:2], value, block), NO_DETAILS)
        self._extend((value, block))

    # Metadata

    @property
    def metadata(self) -> Attachments:
        return Attachments(self)

    @property
    def debug_loc(self) -> MDNode | None:
        """The `!dbg` attachment."""
        for kind, node in self._attachments:
            if kind == "dbg":
                return node
        return None

    @debug_loc.setter
    def debug_loc(self, node: MDNode | None) -> None:
        if node is None:
            self.metadata.pop("dbg", None)
        else:
            self.metadata["dbg"] = node

    @property
    def source_location(self) -> Location | None:
        """The place in the C, C++ or Rust source, when there is debug info."""
        return source_location(self.debug_loc)

    @property
    def debug_records(self) -> tuple[DebugRecord, ...]:
        """The records directly before this instruction."""
        return tuple(self._records or ())

    # Placement

    @property
    def block(self) -> Block:
        """`parent`, for an instruction that is known to be in a block."""
        if self.parent is None:
            raise IRError(f"{self!r} is not in a block")
        return self.parent

    def comes_before(self, other: Instruction) -> bool:
        """Whether this is earlier in its block than `other`. Constant time between edits."""
        if other.parent is not self.block:
            raise IRError(f"{self!r} and {other!r} are in different blocks")
        positions = self.block.instructions._positions()
        return positions[self] < positions[other]

    def insert_before(self, anchor: Instruction) -> None:
        """Put this directly before `anchor`, moving it if it is somewhere else."""
        if expect(anchor, Instruction, "the anchor") is not self:
            anchor.block._place(self, anchor)

    def insert_after(self, anchor: Instruction) -> None:
        """Put this directly after `anchor`, moving it if it is somewhere else."""
        if expect(anchor, Instruction, "the anchor") is not self and self is not anchor.next:
            anchor.block._place(self, anchor.next, takes_records=False)

    def erase(self) -> None:
        """Delete this instruction, which nothing may still use. Its debug records stay."""
        if self._users:
            self._check_unused()
        if self.parent is not None:
            self.parent._remove(self)
        self._drop_operands()
        if self._users:
            self._release_weak_users()
        self._origin, self._records = None, ERASED

    def replace_with(self, value: Value) -> None:
        """Make all users use `value`, then erase this instruction."""
        if value is not self:
            self.replace_all_uses_with(value)
            self.erase()

    def _is_erased(self) -> bool:
        return self._records is ERASED

    def _accepted(self, field: str, value: Any) -> Any:
        """Check a value that is being assigned to one of the details."""
        opcode = self.opcode
        if field == "flags":
            check_flags(opcode, value, self.type)
        elif opcode.form not in _FORMS_WITH.get(field, ("call",)):
            raise IRError(f"'{opcode}' has no '{field}'")
        elif field in ("predicate", "indices"):
            details = self._details._replace(**{field: value})
            if result_type(opcode, self._operands, details) is not self.type:
                raise IRError(f"that would change the type of {self!r}")
        return value

    def _owner(self) -> Function | None:
        return self.parent.parent if self.parent is not None else None

    def _touch(self) -> None:
        self._origin = None
        block = self.parent
        if block is not None and block.parent is not None:
            block.parent._touch_body()


@functools.lru_cache(maxsize=50_000)
def intrinsic_name(name: str | int | None) -> str:
    """A function's name without type suffixes if it is an intrinsic's, and otherwise empty."""
    if not isinstance(name, str) or not name.startswith("llvm."):
        return ""
    suffix = r"\.(?:(?:nx)?v\d+|a\d+)*(?:i\d+|b?f\d+|ppcf128|p\d+|s_|sl_|isVoid)(?![a-z]+(?:\.|$))"
    typed_pointer = r"\.(?:v\d+)?p\d+[a-z]"
    found = re.search(f"{suffix}|{typed_pointer}", name)
    return name[: found.start()] if found else name
