"""The order in which the rules are applied, and what is remembered between runs.

A module keeps its verifier, so a function is checked again only after an edit, and whatever many
instructions share is checked once. Each group of rules is imported when a module first needs it.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from pyopt.diagnostics import Diagnostic, PyoptError
from pyopt.ir import Function, GlobalAlias, GlobalIFunc, GlobalValue, GlobalVariable, Module
from pyopt.verify.bodies import check_body
from pyopt.verify.errors import BrokenDebugInfo, placed
from pyopt.verify.globals import GlobalChecker, is_reserved
from pyopt.verify.instructions import InstructionChecker

if TYPE_CHECKING:
    from pyopt.verify.attributes import AttributeChecker
    from pyopt.verify.calls import CallChecker
    from pyopt.verify.debug_info import DebugInfoChecker
    from pyopt.verify.metadata.attachments import AttachmentChecker

# Nodes are most of a module's text, and building them all would cost more than the rest of a run.
# A file longer than this was written by a compiler, so its own metadata is taken on trust.
MOST_LINES_CHECKED_IN_FULL = 5000
_DROPPED = Diagnostic("note", "LLVM will drop all the debug info of this module")


class Verifier:
    """Checks one module, again and again as it is edited."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.warnings: list[Diagnostic] = []
        # Only `of_input` has one.
        self.error: PyoptError | None = None
        source = module._source
        self.trusts_input = bool(source and source.statement_count() > MOST_LINES_CHECKED_IN_FULL)
        # Set by whichever rule first meets a `!dbg` attachment.
        self.has_debug_info = False
        # LLVM drops the debug info of a broken input, so no pass can make it worse.
        self._came_with_broken_debug_info = False
        # Keywords that the input has and the attribute table lacks.
        self.foreign_attributes: set[str] = set()
        # The intrinsics, and the functions that have a parameter such as `swifterror`.
        self.callees_with_rules: dict[Function, None] = {}
        self._globals = GlobalChecker(self)
        self._instructions = InstructionChecker(self)
        self._edited_nodes: list[object] = []
        self._has_checked_variables = False

    @staticmethod
    def of(module: Module) -> Verifier:
        if module._verifier_state is None:
            module._verifier_state = Verifier(module)
        verifier: Verifier = module._verifier_state
        return verifier

    @property
    def trusts_attachments(self) -> bool:
        """Whether the nodes on an unedited instruction need no check."""
        return self.trusts_input and not self.module._edited_nodes

    @cached_property
    def attributes(self) -> AttributeChecker:
        from pyopt.verify.attributes import AttributeChecker

        return AttributeChecker(self)

    @cached_property
    def calls(self) -> CallChecker:
        from pyopt.verify.calls import CallChecker

        return CallChecker(self)

    @cached_property
    def attachments(self) -> AttachmentChecker:
        from pyopt.verify.metadata.attachments import AttachmentChecker

        return AttachmentChecker()

    @cached_property
    def debug_info(self) -> DebugInfoChecker:
        from pyopt.verify.debug_info import DebugInfoChecker

        return DebugInfoChecker(self.module, self.trusts_input)

    @cached_property
    def of_input(self) -> Verifier:
        """A thorough verifier that has run on the text that the module was read from.

        It tells a fault that a pass inherited from one that the pass made. It is costly, so it is
        asked only once a fault has been found.
        """
        source = self.module._source
        verifier = Verifier.of(source.read_again() if source else Module())
        try:
            verifier.verify_module(thorough=True)
        except PyoptError as error:
            verifier.error = error
        return verifier

    def verify_module(self, thorough: bool) -> None:
        module = self.module
        if self._have_nodes_changed() or (thorough and self.trusts_input):
            self.trusts_input = self.trusts_input and not thorough
            self._start_afresh()
        if module.named_metadata:
            from pyopt.verify.metadata.named import check_named_metadata, lists_debug_info

            check_named_metadata(module)
            self.has_debug_info |= lists_debug_info(module)
        stale = []
        for value in module.globals:
            if not isinstance(value, Function):
                if not self._is_settled(value):
                    self._check_global(value)
            elif value._verified_revision != value.revision:
                self._check_global(value)
                stale.append(value)
        for function in stale:
            self._check_code(function)
        # Few callees have rules, so it is quicker to find their calls from that side.
        for callee in self.callees_with_rules:
            self.calls.check_calls_of(callee)
        for function in stale:
            function._verified_revision = function.revision
        self._has_checked_variables = True
        if self.has_debug_info:
            self._check_debug_info(None)

    def _is_settled(self, value: GlobalValue) -> bool:
        """Whether this is an ordinary variable that was found valid, and has not changed."""
        is_unchanged = self._has_checked_variables and not value._is_edited
        return is_unchanged and isinstance(value, GlobalVariable) and not is_reserved(value)

    def verify_function(self, function: Function) -> None:
        if function._verified_revision == function.revision:
            return
        self._check_global(function)
        self._check_code(function)
        self._check_calls_in(function)
        if function._is_edited:
            self._check_users(function)
        function._verified_revision = function.revision

    def _check_code(self, function: Function) -> None:
        if function.blocks.first is not None:
            check_body(function)
            self._instructions.check_function(function)
        if self.has_debug_info:
            self._check_debug_info(function)

    def _check_calls_in(self, function: Function) -> None:
        for call in function.find("call", "invoke", "callbr"):
            callee = call._operands[-1]
            if callee in self.callees_with_rules or is_reserved(callee):
                self.calls.check_callee(call)

    def _check_users(self, function: Function) -> None:
        """A new header can break calls and aliases that have not changed themselves."""
        if function in self.callees_with_rules:
            self.calls.check_calls_of(function)
        for user in function._users:
            if isinstance(user, GlobalAlias | GlobalIFunc):
                self._check_global(user)

    def _check_global(self, value: GlobalValue) -> None:
        try:
            self._globals.check(value)
            for kind, node in value._attachments:
                if kind == "dbg":
                    self.has_debug_info = True
                else:
                    self.attachments.check_on_global(value, kind, node)
        except PyoptError as error:
            raise placed(error, value) from None

    def _check_debug_info(self, function: Function | None) -> None:
        """Check a function's debug info, or with None the module's own."""
        if self._came_with_broken_debug_info:
            return
        try:
            if function is None:
                self.debug_info.check_module()
            else:
                self.debug_info.check_function(function)
        except BrokenDebugInfo as error:
            if self.module.revision == 0:
                _, message, location, notes = error.diagnostic
                self.warnings.append(Diagnostic("warning", message, location, (*notes, _DROPPED)))
            elif self.of_input._came_with_broken_debug_info:
                self.warnings += [w for w in self.of_input.warnings if w not in self.warnings]
            else:
                raise
            self._came_with_broken_debug_info = True

    def _have_nodes_changed(self) -> bool:
        """Whether a metadata node was edited in place. Nothing records who uses a node."""
        before = self._edited_nodes
        self._edited_nodes = [(n, n.elements, dict(n.fields)) for n in self.module._edited_nodes]
        return self._edited_nodes != before

    def _start_afresh(self) -> None:
        """Forget all that was found valid and may depend on the contents of a node."""
        for name in ("attachments", "debug_info"):
            vars(self).pop(name, None)
        self._instructions, self._has_checked_variables = InstructionChecker(self), False
        for function in self.module.functions:
            function._verified_revision = -1
