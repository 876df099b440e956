"""Variables, aliases, ifuncs and function headers.

Each is read in two steps, since it may mention a global that is defined further down: first the
object is made, and later its constants and metadata are filled in.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from pyopt.diagnostics import IRError, shorten
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalAlias, GlobalIFunc, GlobalValue, GlobalVariable
from pyopt.ir.types import PointerType
from pyopt.ir.values import Value
from pyopt.text.reader.headers import Attachments, FunctionTemplates, Header
from pyopt.text.reader.objects import G, NewObjects
from pyopt.text.reader.shapes import split_names
from pyopt.text.reader.templates import NEXT
from pyopt.text.reader.values import ValueReader
from pyopt.text.source import ReadError
from pyopt.text.syntax.parser import Tree

if TYPE_CHECKING:
    from pyopt.text.reader.variables import VariableReader


class GlobalReader:
    """Makes the globals of one module. Call `finish` after the last."""

    def __init__(self, reader: ValueReader, objects: NewObjects) -> None:
        self._reader, self._objects = reader, objects
        self._templates = FunctionTemplates(reader)
        self._unfinished: list[tuple[GlobalValue, Header, Attachments, list[str]]] = []
        # The text of each string or array that its variable's header lacks.
        self._initializers: dict[GlobalValue, str] = {}
        self._number = 0

    def function(self, text: str) -> Function:
        shape, names = split_names(text)
        template = self._templates.find(shape, names)
        header, source = template.header, self._reader.source
        blank = Function(template.signature, header.type)
        function = self._register(blank, header, names[header.name_hole])
        function._details, function._keeps_numbers = template.details, True
        if header.constant_trees or template.attachments:
            self._unfinished.append((function, header, template.attachments, names))
        # How `comdat($name)` prints depends on the function's own name, which a shape lacks.
        if not header.comdat:
            source.header_shapes[function] = template
        known, number, seen = self._reader.local_names, 0, set()
        for argument, hole in zip(function.arguments, template.argument_holes, strict=True):
            token = '%""' if hole is None else names[hole]
            if token[0] != "%":
                raise ReadError("expected a parameter's name", token)
            name = NEXT if hole is None else (known.get(token) or self._reader.local_name(token))[1]
            if name == NEXT:
                name = number
            if isinstance(name, int):
                if name < number:
                    raise ReadError(f"this parameter must be numbered '%{number}' or higher", token)
                if name > number:
                    function._has_gaps = True
                number = name + 1
            elif name in seen:
                raise ReadError(f"'{shorten(token)}' is defined twice", token)
            seen.add(name)
            argument._name = name
        return function

    def variable(self, text: str) -> None:
        name, header, initializer = self._variables.header(text)
        keyword = header.tokens[header.words[1]]
        kind = {"alias": GlobalAlias, "ifunc": GlobalIFunc}.get(keyword, GlobalVariable)
        type = header.type
        if kind is GlobalVariable:
            is_declared = header.fields.get("linkage") in ("external", "extern_weak")
            if is_declared == bool(header.constant_trees):
                raise IRError(
                    "a global has an initializer unless it is 'external' or 'extern_weak'"
                )
        else:
            self._reader.tokens = header.tokens
            type = self._aliasee_type(header.constant_trees[0])
        blank = kind(header.value_type, type)
        value = self._register(blank, header, name)
        self._unfinished.append((value, header, header.attachments, []))
        if initializer:
            self._initializers[value] = initializer

    @cached_property
    def _variables(self) -> VariableReader:
        from pyopt.text.reader.variables import VariableReader

        return VariableReader(self._reader)

    def _aliasee_type(self, tree: Tree) -> PointerType:
        if tree[0] == "expression":
            # A cast states its type, and a getelementptr has that of its first operand.
            stated = [child for child in tree[2:] if child[0] == "stated"]
            tree = stated[0] if stated else next(c for c in tree[2:] if c[0] == "typed")
        type = self._reader.type(tree[1])
        if not isinstance(type, PointerType):
            raise IRError("an alias or ifunc must stand for a pointer")
        return type

    def _register(self, blank: G, header: Header, token: str) -> G:
        reader, module = self._reader, self._reader.module
        if token[0] != "@":
            raise ReadError("expected a global name", token)
        name = reader.names.read(token)
        if name == "":
            name = self._number
        value = self._objects.global_value(blank, name)
        if isinstance(name, int):
            if name < self._number:
                raise ReadError(f"this global must be numbered '@{self._number}' or higher", token)
            self._number = name + 1
        elif module._symbols.setdefault(name, value) is not value:
            raise ReadError(f"'{shorten(token)}' is defined twice", token)
        else:
            reader.names[token] = value
        reader.names.globals[name] = value
        module._globals[value] = None
        value._name, value._module, value._details = name, module, header.details
        value._statement = reader.statement
        if header.comdat is not None:
            comdat = header.comdat or value.name
            if comdat not in module._comdats:
                raise ReadError(f"use of undefined comdat '${shorten(comdat)}'", "comdat")
            value._comdat = module._comdats[comdat]
        return value

    def finish(self) -> None:
        """Fill in the constants and metadata of all globals."""
        reader = self._reader
        for value, header, attachments, names in self._unfinished:
            assert value._statement is not None
            reader.statement, reader.tokens = value._statement, header.tokens
            if attachments:
                value._attachments = tuple(
                    (kind, reader.nodes[names[n]] if isinstance(n, int) else reader.node(n))
                    for kind, n in attachments
                )
            if value in self._initializers:
                text = self._initializers[value]
                value._operands = [self._variables.initializer(header.value_type, text)]
            else:
                if header.constants is None:
                    header.constants = [self._constant(header, t) for t in header.constant_trees]
                value._operands = header.constants.copy()
            for constant in value._operands:
                constant._add_use(value)
        self._unfinished.clear()

    def _constant(self, header: Header, tree: Tree) -> Value:
        if header.kind == "variable":
            return self._reader.constant(header.value_type, tree)
        if tree[0] == "typed":
            return self._reader.typed_constant(tree)
        return self._reader.constant(self._aliasee_type(tree), tree)
