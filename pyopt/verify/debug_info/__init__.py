"""The links between code and its debug info: subprograms, locations and records.

The invariant is that each location in a function leads to that function's own subprogram, by way
of `inlinedAt` and then `scope`. If anything here is broken, LLVM drops all the debug info of the
module, with no more than a warning.

When the input is trusted, only what a pass has made or edited is checked, along with the kind of
each function's subprogram. A location is followed through outlines, so few nodes are built.
"""

from __future__ import annotations

from typing import TypeGuard

from pyopt.diagnostics import shorten
from pyopt.ir import ConstantInt, Function, Instruction, MDNode, Module
from pyopt.ir.debug_records import RECORD_ARGUMENTS, DebugRecord
from pyopt.ir.metadata import Item
from pyopt.verify.debug_info.nodes import NodeChecker
from pyopt.verify.debug_info.records import check_record
from pyopt.verify.debug_info.scopes import LEXICAL_BLOCKS, Scopes, kind_of
from pyopt.verify.errors import (
    BrokenDebugInfo,
    Where,
    broken_debug_info,
    named_metadata_location,
    placed,
    quoted_name,
)

_VERSION = 3
_SCOPE_LINKS = ("DILocation", "DILocalVariable", "DILabel", *LEXICAL_BLOCKS)
_DEBUG_CALLS = tuple(f"llvm.dbg.{kind}" for kind in RECORD_ARGUMENTS)


class DebugInfoChecker:
    """Raises BrokenDebugInfo at the first fault, and remembers what it has found valid."""

    def __init__(self, module: Module, trusts_input: bool) -> None:
        self._module, self._checks_input = module, not trusts_input
        self._scopes = Scopes(module)
        self._nodes = NodeChecker(module, self._scopes, self._checks_input)
        self._functions_by_subprogram: dict[MDNode, Function] = {}
        self._first_subprograms: dict[Function, MDNode | None] = {}
        self._has_edited_scopes = any(node.kind in _SCOPE_LINKS for node in module._edited_nodes)
        # The last instruction, and the last record, that was seen with each `DIAssignID`.
        self._assignments: dict[MDNode, Instruction] = {}
        self._assign_records: dict[MDNode, DebugRecord] = {}
        self._has_version = self._is_version_stated()
        self._units = module.named_metadata.get("llvm.dbg.cu", ())

    def check_module(self) -> None:
        module = self._module
        self._has_version = self._is_version_stated()
        for name, nodes in module.named_metadata.items():
            try:
                self._check_named(name, nodes)
            except BrokenDebugInfo as error:
                raise placed(error, named_metadata_location(module, name)) from None
        for variable in module.variables:
            for kind, node in variable._attachments:
                if kind == "dbg":
                    self._require_version(variable)
                    if self._nodes.wants(node):
                        self._require_kind(node, "DIGlobalVariableExpression", variable)
                        self._nodes.check(node, variable)
        for node in module._edited_nodes:
            self._nodes.check(node, None)
        if module.revision:
            self._check_module_still_describes_functions()

    def _check_named(self, name: str, nodes: tuple[MDNode, ...]) -> None:
        if name.startswith("llvm.dbg."):
            self._require_version(None)
            if name != "llvm.dbg.cu":
                raise broken_debug_info(f"LLVM does not know the debug list '!{shorten(name)}'")
            if any(node.kind != "DICompileUnit" for node in nodes):
                raise broken_debug_info("'!llvm.dbg.cu' can only list compile units")
        for node in nodes:
            self._nodes.check(node, None)

    def _check_module_still_describes_functions(self) -> None:
        """A pass may have taken away the version or a unit, and left the functions as they were."""
        units = self._module.named_metadata.get("llvm.dbg.cu", ())
        if self._has_version and units == self._units:
            return
        for function in self._module.functions:
            if function.subprogram is not None:
                self._require_version(function)
                unit = function.subprogram.node_field("unit")
                if unit is not None and unit not in units:
                    raise broken_debug_info("the compile unit is not in '!llvm.dbg.cu'", function)
        self._units = units

    def _is_version_stated(self) -> bool:
        version = self._module.flag("Debug Info Version")
        return isinstance(version, ConstantInt) and version.value == _VERSION

    def _require_version(self, where: Where) -> None:
        if not self._has_version and not self._is_version_stated():
            message = (
                f'debug info needs the module flag "Debug Info Version" with the value {_VERSION}'
            )
            raise broken_debug_info(message, where)

    def _require_kind(self, node: MDNode, kind: str, where: Where) -> None:
        if self._scopes.outline(node).kind != kind:
            raise broken_debug_info(f"this '!dbg' must be a '!{kind}', not {kind_of(node)}", where)

    def check_function(self, function: Function) -> None:
        subprogram = self._check_subprogram(function)
        if function._is_edited:
            for call in function.instruction_users:
                if call.opcode.is_call and call.debug_loc is None and call._owner():
                    self._check_call_without_location(call)
        # A new subprogram must also fit the locations that have not changed.
        is_new = self._first_subprograms.setdefault(function, subprogram) is not subprogram
        checks_all = self._checks_input or is_new or self._has_edited_scopes
        if checks_all or function.revision:
            self._check_body(function, subprogram, checks_all)

    def _check_subprogram(self, function: Function) -> MDNode | None:
        attached = [node for kind, node in function._attachments if kind == "dbg"]
        if not attached:
            return None
        subprogram = attached[0]
        self._require_version(function)
        self._require_kind(subprogram, "DISubprogram", function)
        is_distinct = self._scopes.outline(subprogram).is_distinct
        if function.is_declaration:
            if is_distinct:
                raise broken_debug_info("a declaration cannot have a distinct subprogram", function)
        elif len(attached) > 1 or not is_distinct:
            raise broken_debug_info("a definition must have one distinct subprogram", function)
        else:
            other = self._functions_by_subprogram.get(subprogram, function)
            if other is not function and not other.is_erased and other.subprogram is subprogram:
                raise broken_debug_info(
                    f"this subprogram describes {quoted_name(other)} too", function
                )
            self._functions_by_subprogram[subprogram] = function
        self._nodes.check(subprogram, function)
        return subprogram

    def _check_body(self, function: Function, subprogram: MDNode | None, checks_all: bool) -> None:
        parameters: dict[object, MDNode] = {}
        for block in function.blocks._list():
            for instruction in block.instructions._list():
                if checks_all or instruction._origin is None:
                    self._check_instruction(instruction, subprogram)
                for record in instruction._records or ():
                    if checks_all or record._origin is None:
                        self._check_record(record, parameters)

    def _check_instruction(self, instruction: Instruction, subprogram: MDNode | None) -> None:
        if instruction.opcode.is_call and instruction.debug_loc is None:
            self._check_call_without_location(instruction)
        for kind, node in instruction._attachments:
            if kind == "dbg":
                self._check_location(node, subprogram, instruction)
            elif kind == "DIAssignID":
                self._check_assignment(instruction, node)
            elif kind == "llvm.loop" or self._nodes.wants(node):
                for location in filter(self._is_location, node.elements):
                    if kind != "llvm.loop":
                        raise broken_debug_info(f"'!{kind}' cannot hold a location", instruction)
                    self._check_location(location, subprogram, instruction)
            self._nodes.check(node, instruction)

    def _is_location(self, item: Item) -> TypeGuard[MDNode]:
        return isinstance(item, MDNode) and self._scopes.outline(item).kind == "DILocation"

    def _check_location(
        self, location: MDNode, subprogram: MDNode | None, user: Instruction
    ) -> None:
        if subprogram is None and user.debug_loc is location:
            self._require_version(user)
        try:
            owner = self._scopes.owner_of(location)
        except BrokenDebugInfo as error:
            raise placed(error, user) from None
        if subprogram is not None and owner is not subprogram:
            name = shorten(owner.fields.get("name", ""))
            raise broken_debug_info(f"this location belongs to another function, '{name}'", user)

    def _check_call_without_location(self, call: Instruction) -> None:
        callee = call.called_function
        if callee is None:
            return
        if callee.name in _DEBUG_CALLS:
            raise broken_debug_info(f"a call of {callee.name} needs a '!dbg' location", call)
        is_inlinable = (
            callee.subprogram and not callee.is_declaration and not callee.is_interposable
        )
        if is_inlinable and call.function.subprogram is not None:
            message = "a call between two functions with debug info needs a '!dbg' location"
            raise broken_debug_info(message, call)

    def _check_record(self, record: DebugRecord, parameters: dict[object, MDNode]) -> None:
        try:
            self._require_version(None)
            for _, node in record._attachments:
                self._nodes.check(node, None)
            check_record(record, self._scopes, parameters)
        except BrokenDebugInfo as error:
            raise placed(error, record) from None
        if record.kind == "assign":
            identity = record.metadata["id"]
            self._assign_records[identity] = record
            self._check_link(identity, record)

    def _check_assignment(self, instruction: Instruction, identity: MDNode) -> None:
        if instruction.opcode not in ("alloca", "store") and not instruction.intrinsic:
            raise broken_debug_info(
                f"'!DIAssignID' cannot be attached to '{instruction.opcode}'", instruction
            )
        self._assignments[identity] = instruction
        self._check_link(identity, instruction)

    def _check_link(self, identity: MDNode, where: Where) -> None:
        """A store and the record of its assignment must be in one function."""
        store, record = self._assignments.get(identity), self._assign_records.get(identity)
        if store is None or record is None or record.instruction is None:
            return
        is_linked = store.metadata.get("DIAssignID") is record.metadata.get("id")
        functions = store._owner(), record.instruction._owner()
        if is_linked and None not in functions and functions[0] is not functions[1]:
            raise broken_debug_info("this '!DIAssignID' is used in another function too", where)
