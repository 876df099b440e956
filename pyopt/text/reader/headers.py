"""Reads the statement of a variable, alias, ifunc or function, without making the global itself.

Function headers repeat as instructions do, so they too are read once for each shape.
"""

from __future__ import annotations

from typing import Any

from pyopt.diagnostics import shorten
from pyopt.ir.attributes import Attribute, AttributeSet
from pyopt.ir.checks import check_alignment
from pyopt.ir.details import GlobalDetails
from pyopt.ir.types import PTR, FunctionType, PointerType, Type
from pyopt.ir.values import Value
from pyopt.text.literals import read_metadata_name, read_name, read_string
from pyopt.text.reader.frames import REFUSALS, Parts, has_arguments
from pyopt.text.reader.shapes import Holes, Shaped, Shapes, parse_shape
from pyopt.text.reader.values import ValueReader
from pyopt.text.source import ReadError
from pyopt.text.syntax.parser import Statement, Tree

_ONE_WORD = ("linkage", "preemption", "visibility", "dll_storage", "unnamed_addr")
_DEFAULTS = ("default", "dso_preemptable")
_SANITIZERS = (
    *("no_sanitize_address", "no_sanitize_hwaddress"),
    *("sanitize_memtag", "sanitize_address_dyninit"),
)
_ALIGNMENTS = {"align": "align", "prefalign": "preferred_align"}
_TLS_MODELS = ("localdynamic", "initialexec", "localexec")

# The kind of each metadata attachment, with its hole or the tree of its node.
Attachments = list[tuple[str, int | Tree]]

_STAND_IN = "\ndeclare void "


class Header:
    """What the statement of a global says. `holes` is None unless it is a function's.

    Its constants are left as trees, since they may name globals that do not exist yet.
    """

    def __init__(self, reader: ValueReader, statement: Statement, holes: Holes | None) -> None:
        self.reader, self.holes = reader, holes
        self.tokens, tree = statement
        reader.tokens = self.tokens
        self.kind: str = tree[0]
        self.fields: dict[str, Any] = {}
        self.address_space: int | None = None
        # "" stands for the comdat named as the global is.
        self.comdat: str | None = None
        self.attachments: Attachments = []
        self.constant_trees: list[Tree] = []
        self.constants: list[Value] | None = None
        # The hole of each parameter's name, if it has one.
        self.argument_holes: list[int | None] = []
        # The tokens directly under the statement: the name, and a keyword such as `constant`.
        self.words: list[int] = []
        self.groups: dict[str, list[Tree]] = {"attribute": [], "return_attribute": []}
        self.value_type: Type = PTR
        for child in tree[1:]:
            if isinstance(child, int):
                self.words.append(child)
            else:
                self._part(child)
        self.name_hole = holes.take(self.words[0]) if holes else 0
        self._attributes()
        self.details = GlobalDetails(**self.fields)
        default = reader.module._address_space("P") if holes else 0
        self.type = PointerType(default if self.address_space is None else self.address_space)

    def _part(self, tree: Tree) -> None:
        kind, reader, fields = tree[0], self.reader, self.fields
        word = self.tokens[tree[1]] if len(tree) > 1 and isinstance(tree[1], int) else ""
        if kind in _ONE_WORD:
            fields[kind] = "" if word in _DEFAULTS else word
        elif kind in self.groups:
            self.groups[kind].append(tree if kind == "attribute" else tree[1])
        elif kind == "value_type":
            self.value_type = reader.type(tree[1])
        elif kind == "parameters":
            self._parameters(tree)
        elif kind == "align":
            fields["align"] = reader.integer(tree[2])
        elif kind == "comdat":
            self.comdat = str(read_name(word)) if word else ""
        elif kind == "attachment":
            is_hole = self.holes is not None and tree[2][0] == "node_id"
            node = self.holes.take(tree[2][1]) if self.holes and is_hole else tree[2]
            self.attachments.append((read_metadata_name(word), node))
        elif kind in ("initializer", "aliasee", "header_constant"):
            self.constant_trees.append(tree[-1])
            if word:
                fields["roles"] = (*fields.get("roles", ()), word)
        elif kind == "text_trait":
            fields[word] = read_string(self.tokens[tree[2]])
        elif kind == "address_space":
            self.address_space = reader.address_space(tree)
        elif kind == "thread_local":
            if word and word not in _TLS_MODELS:
                raise ReadError(f"a thread-local model is one of {', '.join(_TLS_MODELS)}", tree[1])
            fields[kind] = word or "generaldynamic"
        elif kind == "sanitizer":
            if word not in _SANITIZERS:
                raise ReadError(f"a global has no property '{shorten(word)}'", tree[1])
            fields["sanitizers"] = (*fields.get("sanitizers", ()), word)
        else:
            fields[kind] = True

    def _parameters(self, tree: Tree) -> None:
        assert self.holes is not None
        parameters, is_vararg = self.reader.without_ellipsis(tree[1:])
        types, sets = [], []
        for _, type, *rest in parameters:
            is_named = bool(rest) and isinstance(rest[-1], int)
            self.argument_holes.append(self.holes.take(rest.pop()) if is_named else None)
            types.append(self.reader.type(type))
            sets.append(self.reader.attributes(rest))
        self.value_type = FunctionType(self.value_type, types, is_vararg)
        self.fields["parameter_attributes"] = tuple(sets)

    def _attributes(self) -> None:
        fields, reader = self.fields, self.reader
        if self.groups["return_attribute"]:
            convention, rest = reader.convention_and_attributes(self.groups["return_attribute"])
            fields["calling_convention"], fields["return_attributes"] = convention, rest
        kept = []
        for tree in self.groups["attribute"]:
            attribute = reader.attribute(tree)
            # The grammar cannot tell a function's alignments from its attributes.
            field = _ALIGNMENTS.get(self.tokens[tree[1]]) if self.holes else None
            if field is not None and isinstance(attribute, Attribute):
                fields[field] = attribute.value
            else:
                kept.append(attribute)
        if kept:
            fields["attributes"] = AttributeSet(kept)
        for field in _ALIGNMENTS.values():
            if field in fields:
                check_alignment(fields[field])
        if self.kind == "variable":
            fields["is_constant"] = self.tokens[self.words[1]] == "constant"


class FunctionTemplate(Shaped):
    """What the function headers of one shape have in common.

    For a composed template `header` is only that of the frame, and the other fields have the
    parameters added.
    """

    __slots__ = ("argument_holes", "attachments", "details", "header", "signature")

    def __init__(self, header: Header) -> None:
        assert isinstance(header.value_type, FunctionType)
        self.header, self.signature, self.details = header, header.value_type, header.details
        self.argument_holes, self.attachments = header.argument_holes, header.attachments
        self.parts = ()


class FunctionTemplates(Shapes[FunctionTemplate]):
    """The table of one module's function headers."""

    def __init__(self, reader: ValueReader) -> None:
        super().__init__(self._make, reader.source.is_split_by_grammar)
        self._reader = reader

    def find(self, shape: str, names: list[str]) -> FunctionTemplate:
        template = self.simple.get(shape) or self.template(shape, names)
        for hole in template.argument_holes:
            # An unnamed parameter with a string attribute has the shape of a named one.
            if hole is not None and names[hole][0] == '"':
                return self._parsed(shape, names)
        return template

    def _make(self, shape: str, names: list[str]) -> FunctionTemplate:
        if not self._by_grammar and has_arguments(shape, _STAND_IN):
            try:
                if template := _composed(Parts(self, shape, names, _STAND_IN), len(names)):
                    return template
            except REFUSALS:
                pass
        return self._parsed(shape, names)

    def _parsed(self, shape: str, names: list[str]) -> FunctionTemplate:
        statement, holes = parse_shape(shape, names)
        if statement.tree[0] not in ("define", "declare"):
            raise ReadError("expected a top-level entity")
        template = FunctionTemplate(Header(self._reader, statement, holes))
        holes.describe(template)
        return template


def _composed(parts: Parts[FunctionTemplate], width: int) -> FunctionTemplate | None:
    header = parts.frame.header
    if header.name_hole != parts.callee:
        return None
    template = FunctionTemplate(header)
    template.width, template.fixed, template.argument_holes = width, parts.fixed, []
    template.parts = (parts.frame,)
    types: list[Type] = []
    sets: list[AttributeSet] = []
    for parameter, shift in parts.arguments:
        if len(parameter.argument_holes) != 1:
            return None
        # A definition prints the names of its parameters, and a declaration does not.
        template.parts += ((header.kind, parameter),)
        types += parameter.signature.parameters
        sets += parameter.details.parameter_attributes
        hole = parameter.argument_holes[0]
        template.argument_holes.append(None if hole is None else hole + shift)
    template.signature = FunctionType(template.signature.result, types)
    template.details = header.details._replace(parameter_attributes=tuple(sets))
    if header.attachments:
        template.attachments = [
            (kind, parts.frame_hole(node) if isinstance(node, int) else node)
            for kind, node in header.attachments
        ]
    return template
