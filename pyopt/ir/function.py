"""Functions and their arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pyopt.diagnostics import IRError, Location
from pyopt.ir.attributes import AttributeSet
from pyopt.ir.block import Block, _leave_function, erase_blocks
from pyopt.ir.constants import Constant
from pyopt.ir.details import Detail, attributes_at, with_attributes_at
from pyopt.ir.globals import GlobalValue
from pyopt.ir.instructions import Instruction, intrinsic_name
from pyopt.ir.locals import NO_OPERANDS, Local
from pyopt.ir.metadata import MDNode, source_location
from pyopt.ir.opcodes import Opcode
from pyopt.ir.sequences import Children
from pyopt.ir.types import FunctionType, PointerType, Type
from pyopt.ir.values import User

if TYPE_CHECKING:
    from pyopt.ir.module import UseListOrder

T = TypeVar("T")
U = TypeVar("U", bound="Updatable")


class Updatable(Protocol):
    """An analysis that can catch up with edits to the control-flow graph."""

    def update(self, edited: list[Block]) -> None: ...


class Argument(Local):
    """A function's parameter."""

    __slots__ = ("index", "parent")

    def __init__(self, parent: Function, index: int, type: Type) -> None:
        self.parent, self.index, self._type = parent, index, type
        self._users, self._operands = [], NO_OPERANDS
        self._name = self._statement = None

    @property
    def attributes(self) -> AttributeSet:
        return attributes_at(self.parent._details.parameter_attributes, self.index)

    @attributes.setter
    def attributes(self, attributes: AttributeSet) -> None:
        if attributes != self.attributes:
            details = self.parent.details
            sets = with_attributes_at(details.parameter_attributes, self.index, attributes)
            self.parent.details = details._replace(parameter_attributes=sets)

    def _owner(self) -> Function:
        return self.parent

    def _touch(self) -> None:
        self.parent._touch()


class Function(GlobalValue):
    """A definition, or a declaration when it has no blocks. See `Module.add_function`."""

    __slots__ = (
        *("_analyses", "_flow_revision", "_has_gaps", "_is_implicit", "_names", "_suffix"),
        *("_keeps_numbers", "_maintained"),
        "_uses_to_verify",
        *("_use_list_orders", "_verified_revision", "arguments", "blocks", "revision"),
    )
    _is_function = True
    value_type: FunctionType
    arguments: tuple[Argument, ...]
    blocks: Children[Block]
    # Grows with every edit to this function; 0 for one as it was read.
    revision: int
    _analyses: dict[object, tuple[int, Any]] | None
    # Each maintained analysis, with the blocks that have been edited since it was last asked for.
    _maintained: dict[object, tuple[Any, dict[Block, None]]] | None
    # The locals by name. This is built when a name is first added.
    _names: dict[str, Local] | None
    # Pairs of a value and its user, or of None and a phi or pad; see `locals.py`.
    _uses_to_verify: list[tuple[Any, Any]]
    _use_list_orders: tuple[UseListOrder, ...]

    calling_convention = Detail[str]()
    return_attributes = Detail[AttributeSet]()
    gc = Detail[str | None]()

    def __init__(self, value_type: FunctionType, type: PointerType) -> None:
        super().__init__(value_type, type)
        parameters = enumerate(value_type.parameters)
        self.arguments = tuple([Argument(self, index, each) for index, each in parameters])
        self.blocks = Children(self)
        self.revision = self._flow_revision = self._suffix = 0
        self._verified_revision = -1
        self._analyses = self._maintained = self._names = None
        self._use_list_orders = ()
        # An intrinsic that is called without a declaration is implicit.
        self._is_implicit = False
        # Whether no value has come, gone or moved since reading, and whether numbers were skipped.
        self._keeps_numbers = self._has_gaps = False

    @property
    def function_type(self) -> FunctionType:
        return self.value_type

    @property
    def return_type(self) -> Type:
        return self.value_type.result

    @property
    def is_declaration(self) -> bool:
        return self.blocks.first is None

    @property
    def entry(self) -> Block:
        if self.blocks.first is None:
            raise IRError(f"{self!r} is only declared")
        return self.blocks.first

    @property
    def instructions(self) -> Iterator[Instruction]:
        """Every instruction, block by block. Erasing while looping is safe."""
        for block in self.blocks:
            for instruction in block.instructions._list():
                if instruction.parent is block:
                    yield instruction

    def find(self, *opcodes: str) -> list[Instruction]:
        """The instructions that have one of these opcodes, in order."""
        wanted, found = _opcode_set(opcodes), []
        block = self.blocks.first
        while block is not None:
            instruction = block.instructions.first
            while instruction is not None:
                if instruction.opcode in wanted:
                    found.append(instruction)
                instruction = instruction.next
            block = block.next
        return found

    @property
    def intrinsic(self) -> str:
        """The name without type suffixes (`llvm.smax`) for an intrinsic; else the empty string."""
        return intrinsic_name(self._name)

    @property
    def subprogram(self) -> MDNode | None:
        """The `!dbg` attachment."""
        return self.metadata.get("dbg") if self._attachments else None

    @property
    def source_location(self) -> Location | None:
        """The place in the C, C++ or Rust source, when there is debug info."""
        return source_location(self.subprogram)

    @property
    def personality(self) -> Constant | None:
        return self.header_constants.get("personality") if self._operands else None

    @personality.setter
    def personality(self, value: Constant | None) -> None:
        others = {role: c for role, c in self.header_constants.items() if role != "personality"}
        self.header_constants = others if value is None else {**others, "personality": value}

    @property
    def header_constants(self) -> dict[str, Constant]:
        """The "prefix", "prologue" and "personality" constants that this function has."""
        if not self._operands:
            return {}
        return dict(zip(self._details.roles, self._operands, strict=False))  # type: ignore[arg-type]

    @header_constants.setter
    def header_constants(self, constants: dict[str, Constant]) -> None:
        if constants != self.header_constants:
            self._details = self._details._replace(roles=tuple(constants))
            self._assign(constants.values())

    def add_block(
        self, name: str = "", *, after: Block | None = None, before: Block | None = None
    ) -> Block:
        """A new empty block, by default at the end."""
        for anchor in (after, before):
            if anchor is not None and anchor.parent is not self:
                raise IRError(f"{anchor!r} is not in {self!r}")
        block = Block(name)
        block._is_renamed = True
        self._claim_name(block)
        self._link(block, after.next if after else before)
        return block

    def drop_definition(self) -> None:
        """Turn this into a declaration."""
        if not self.is_declaration:
            self._names = None
            erase_blocks(self.blocks._list())
            self.header_constants, self.comdat, self.linkage = {}, None, "external"
            self.metadata.clear()

    def cached(self, analysis: Callable[[Function], T], *, flow_only: bool = False) -> T:
        """`analysis(self)`, computed again only after an edit.

        With `flow_only`, only edits to blocks and terminators count.
        """
        revision = self._flow_revision if flow_only else self.revision
        if self._analyses is None:
            self._analyses = {}
        entry = self._analyses.get(analysis)
        if entry is None or entry[0] != revision:
            entry = self._analyses[analysis] = revision, analysis(self)
        result: T = entry[1]
        return result

    def maintained(self, analysis: Callable[[Function], U]) -> U:
        """`analysis(self)`, made once and then brought up to date each time it is asked for.

        Its `update` is given the blocks that have come, gone or had their successors changed.
        """
        if self._maintained is None:
            self._maintained = {}
        if analysis not in self._maintained:
            self._maintained[analysis] = analysis(self), {}
        self.update_analyses()
        result: U = self._maintained[analysis][0]
        return result

    def update_analyses(self) -> None:
        """Have the maintained analyses catch up now, so that what they have handed out does too."""
        for result, edited in (self._maintained or {}).values():
            if edited:
                result.update(list(edited))
                edited.clear()

    def _place(self, block: Block, before: Block | None) -> None:
        old_owner = block.parent
        if old_owner is self:
            self._keeps_numbers = False
            self.blocks._unlink(block)
        else:
            if old_owner is not None:
                old_owner._remove(block)
            for value in (block, *block.instructions._list()):
                _leave_function(value)
                self._claim_name(value)
            for instruction in block.instructions._list():
                for record in instruction.debug_records:
                    _leave_function(record)
        self._link(block, before)

    def _link(self, block: Block, before: Block | None) -> None:
        if self.blocks.first is None:
            self._touch()
        self.blocks._link(block, before)
        self._touch_body()
        self._touch_flow(block)

    def _remove(self, block: Block) -> None:
        self._keeps_numbers = False
        if self._names is not None:
            for value in (block, *block.instructions._list()):
                if value._name is not None:
                    self._release_name(value)
        self.blocks._unlink(block)
        self._touch_body()
        self._touch_flow(block)
        if self.blocks.first is None:
            self._touch()

    def _claim_name(self, value: Local) -> None:
        """Note that `value` is now in this function, and rename it if its name is in use."""
        self._keeps_numbers = False
        name = wanted = value._name
        if not isinstance(name, str):
            return
        if self._names is None:
            self._names = self._named_values(excluding=value)
        while self._names.setdefault(name, value) is not value:
            self._suffix += 1
            name = f"{wanted}{self._suffix}"
        if name != wanted:
            value._name = name
            value._respell()

    def _index_names(self) -> None:
        if self._names is None:
            self._names = self._named_values(excluding=None)

    def _named_values(self, excluding: Local | None) -> dict[str, Local]:
        values: list[Local] = [*self.arguments, *self.blocks._list()]
        for block in self.blocks._list():
            values += block.instructions._list()
        return {v._name: v for v in values if isinstance(v._name, str) and v is not excluding}

    def _release_name(self, value: Local) -> None:
        self._keeps_numbers = False
        name = value._name
        if self._names is not None and isinstance(name, str) and self._names.get(name) is value:
            del self._names[name]

    def _contains(self, user: User) -> bool:
        return isinstance(user, Instruction) and user._owner() is self

    def _touch(self) -> None:
        self._is_edited = True
        self._touch_body()

    def _touch_body(self) -> None:
        self.revision += 1
        if self._module is not None:
            self._module.revision += 1

    def _touch_flow(self, block: Block) -> None:
        self._flow_revision += 1
        if self._maintained is not None:
            for _, edited in self._maintained.values():
                edited[block] = None


@functools.cache
def _opcode_set(names: tuple[str, ...]) -> frozenset[Opcode]:
    return frozenset(map(Opcode, names))
