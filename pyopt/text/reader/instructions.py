"""Makes the template of an instruction or debug record from its tree, and checks its types."""

from __future__ import annotations

from typing import Any

from pyopt.diagnostics import IRError, shorten
from pyopt.ir.attributes import AttributeSet
from pyopt.ir.constants import Constant
from pyopt.ir.debug_records import ARGUMENT_LIST, RECORD_ARGUMENTS
from pyopt.ir.details import NO_DETAILS, Details
from pyopt.ir.metadata import MDNode
from pyopt.ir.opcodes import FAST_MATH_FLAGS, OPCODES, Opcode
from pyopt.ir.type_rules import result_type
from pyopt.ir.types import LABEL, METADATA, TOKEN, VOID, FunctionType, PointerType, Type
from pyopt.ir.values import Value
from pyopt.text.literals import read_metadata_name, read_string
from pyopt.text.reader.shapes import Holes
from pyopt.text.reader.templates import Template, trimmed
from pyopt.text.reader.values import ValueReader
from pyopt.text.source import ReadError
from pyopt.text.syntax.parser import Statement, Tree


class _Hole(Value):
    """Stands for a named operand while a template's types are checked."""

    __slots__ = ("hole",)

    def __init__(self, type: Type, hole: int) -> None:
        self._type, self.hole = type, hole


def make_template(reader: ValueReader, statement: Statement, holes: Holes) -> Template:
    reader.tokens, tree = statement
    maker = _TemplateMaker(reader, holes)
    if tree[0] == "instruction":
        maker.instruction(tree)
    elif tree[0] == "debug_record":
        maker.record(tree)
    elif tree[0] == "use_list_order":
        maker.template.is_directive = True
    else:
        raise ReadError("expected an instruction or '}'")
    return maker.finish()


def read_attachment(reader: ValueReader, tree: Tree, holes: Holes) -> int | MDNode:
    return holes.take(tree[1]) if tree[0] == "node_id" else reader.node(tree)


class _TemplateMaker:
    """Walks one tree, and collects its operands and the `fields` of its `Details`."""

    def __init__(self, reader: ValueReader, holes: Holes) -> None:
        self.reader, self.holes, self.tokens = reader, holes, reader.tokens
        template = self.template = Template()
        template.attachments, template.wrapped = [], []
        self.operands: list[Value] = []
        self.wrapped_values: list[Value] = []
        self.fields: dict[str, Any] = {}
        # The fields that are tuples, while they grow.
        self.lists: dict[str, list[object]] = {}
        self.details: Details | None = None
        # The result type, for an opcode whose text states one.
        self.stated: Type | None = None

    def finish(self) -> Template:
        template = self.template
        template.details = self.details or Details(**self.fields)
        opcode = template.opcode
        template.is_special = opcode is not None and (
            opcode.is_terminator or opcode.leads_block or bool(template.wrapped)
        )
        template.operands, template.holes, template.symbolic = self.operands, [], []
        template.operands += self.wrapped_values
        for index, operand in enumerate(template.operands):
            if isinstance(operand, _Hole):
                template.holes.append((index, operand.hole, operand.type))
            elif isinstance(operand, Constant) and not operand.is_literal:
                template.symbolic.append(operand)
        self.holes.describe(template)
        return template

    def value(self, type: Type, tree: Tree, fixed: bool = False) -> Value:
        if tree[0] == "local" or tree[0] == "global":
            return _Hole(type, self.holes.take(tree[1], fixed))
        return self.reader.constant(type, tree)

    def typed(self, tree: Tree) -> Value:
        return self.value(self.reader.type(tree[1]), tree[-1])

    def extend(self, field: str, item: object) -> None:
        self.lists.setdefault(field, []).append(item)

    def instruction(self, tree: Tree) -> None:
        template, rest = self.template, []
        at = 0
        for child in tree[1:]:
            if isinstance(child, int):
                at = child
            elif child[0] == "result":
                template.is_named = True
                self.holes.take(child[1])
            elif child[0] == "attachment":
                node = read_attachment(self.reader, child[2], self.holes)
                template.attachments.append((read_metadata_name(self.tokens[child[1]]), node))
            else:
                rest.append(child)
        opcode = template.opcode = OPCODES[self.tokens[at]]
        try:
            if opcode.is_call:
                if self.call(rest):
                    return
            else:
                for child in rest:
                    self.part(opcode, child)
            for field, items in self.lists.items():
                self.fields[field] = tuple(items)
            self.details = Details(**self.fields) if self.fields else NO_DETAILS
            template.type = result_type(opcode, self.operands, self.details, self.stated)
        except IRError as error:
            raise ReadError(str(error), at) from None
        if template.is_named and template.type is VOID:
            raise ReadError(f"this '{opcode}' has no result to name")

    def part(self, opcode: Opcode, tree: Tree) -> None:
        kind, reader, fields, operands = tree[0], self.reader, self.fields, self.operands
        if kind == "typed":
            operands.append(self.typed(tree))
        elif kind == "flags":
            words = [self.tokens[index] for index in tree[1:]]
            if words and opcode.form in ("compare", "atomicrmw"):
                fields["predicate"] = words.pop()
            if words:
                fields["flags"] = frozenset(words)
        elif kind == "align":
            fields["align"] = reader.integer(tree[2])
        elif kind == "stated":
            self.stated = reader.type(tree[1])
        elif kind == "source":
            fields["source_type"] = reader.type(tree[1])
        elif kind == "same":
            operands.append(self.value(operands[0].type, tree[1]))
        elif kind == "incoming":
            operands += self.value(self.stated or VOID, tree[1]), self.value(LABEL, tree[2])
        elif kind == "index":
            self.extend("indices", reader.integer(tree[1]))
        elif kind == "address_space":
            self.stated = PointerType(reader.address_space(tree))
        elif kind == "ordering":
            self.extend("orderings", self.tokens[tree[1]])
        elif kind == "sync_scope":
            fields["sync_scope"] = read_string(self.tokens[tree[1]])
        elif kind == "cleanup":
            fields["flags"] = frozenset(["cleanup"])
        elif kind == "clause":
            self.extend("clauses", self.tokens[tree[1]])
            operands.append(reader.typed_constant(tree[2]))
        elif kind == "pad":
            operands.append(self.value(TOKEN, tree[1]))
        elif kind == "destination":
            fields["destinations"] = fields.get("destinations", 0) + 1
            operands.append(self.typed(tree[1]))
        else:
            self.argument(tree)

    def argument(self, tree: Tree) -> None:
        if tree[0] == "argument":
            self.operands.append(self.typed(tree))
            return
        values = self.located_values(tree[2])
        if values is None:
            item = self.reader.item(tree[2])
            assert isinstance(item, Value)
            self.operands.append(item)
        else:
            self.template.wrapped.append((len(self.operands), len(values), tree[2][0] != "typed"))
            self.wrapped_values += values
            self.operands.append(MDNode())

    def located_values(self, tree: Tree) -> list[Value] | None:
        """The values in `i32 %x` or in a `!DIArgList`; None for other metadata."""
        if tree[0] == "typed":
            return [self.typed(tree)]
        if not self.is_argument_list(tree):
            return None
        if any(child[0] != "typed" for child in tree[2:]):
            raise ReadError("a '!DIArgList' holds only typed values", tree[1])
        return [self.typed(child) for child in tree[2:]]

    def is_argument_list(self, tree: Tree) -> bool:
        return tree[0] == "specialized" and self.tokens[tree[1]] == "!DIArgList"

    def call(self, children: list[Tree]) -> bool:
        """Returns whether the call turned out to be a debug record."""
        reader, fields = self.reader, self.fields
        parts: dict[str, list[Tree]] = {}
        for child in children:
            kind = "argument" if child[0] in ("metadata_argument", "ellipsis") else child[0]
            parts.setdefault(kind, []).append(child)
        self.call_qualifiers(parts)
        arguments, _ = reader.without_ellipsis(tuple(parts.get("argument", ())))
        _, stated, callee = parts["callee"][0]
        takes_metadata = any(argument[0] == "metadata_argument" for argument in arguments)
        if takes_metadata and "bundle" not in parts and self.debug_intrinsic(callee, arguments):
            return True
        sets: list[AttributeSet] = []
        for argument in arguments:
            self.argument(argument)
            sets.append(reader.attributes(argument[2:-1]))
        fields["parameter_attributes"] = trimmed(sets)
        signature = reader.type(stated)
        if not isinstance(signature, FunctionType):
            signature = FunctionType(signature, [operand.type for operand in self.operands])
            self.template.implies_signature = True
        fields["source_type"] = signature
        for bundle in parts.get("bundle", ()):
            self.extend("bundles", (read_string(self.tokens[bundle[1]]), len(bundle) - 2))
            for argument in bundle[2:]:
                self.argument(argument)
        for destination in parts.get("destination", ()):
            self.part(OPCODES["invoke"], destination)
        spaces = [reader.address_space(tree) for tree in parts.get("address_space", ())]
        pointer = PointerType(spaces[-1] if spaces else reader.module._address_space("P"))
        # Whether a call with metadata is a debug record depends on its callee.
        self.operands.append(self.value(pointer, callee, fixed=takes_metadata))
        return False

    def call_qualifiers(self, parts: dict[str, list[Tree]]) -> None:
        fields, flags, words = self.fields, [], []
        for _, attribute in parts.get("return_attribute", ()):
            if self.tokens[attribute[1]] in FAST_MATH_FLAGS:
                flags.append(self.tokens[attribute[1]])
            else:
                words.append(attribute)
        if flags:
            fields["flags"] = frozenset(flags)
        if words:
            convention, attributes = self.reader.convention_and_attributes(words)
            fields["calling_convention"], fields["return_attributes"] = convention, attributes
        if "tail" in parts:
            fields["tail"] = self.tokens[parts["tail"][0][1]]
        if "attribute" in parts:
            fields["attributes"] = self.reader.attributes(parts["attribute"])

    def debug_intrinsic(self, callee: Tree, arguments: Tree) -> bool:
        """Read a call to `llvm.dbg.*` as a debug record. Returns False if it is not one."""
        template = self.template
        name = self.tokens[callee[1]] if callee[0] == "global" else ""
        kind = name.removeprefix("@llvm.dbg.")
        if kind not in RECORD_ARGUMENTS or template.is_named or template.opcode != "call":
            return False
        trees = [argument[2] for argument in arguments if argument[0] == "metadata_argument"]
        has_place = any(attached == "dbg" for attached, _ in template.attachments)
        if len(trees) != len(arguments) or not has_place or self.has_wrong_arguments(kind, trees):
            return False
        self.fields["source_type"] = FunctionType(VOID, [METADATA] * len(trees))
        self.reader.source.debug_intrinsics[kind] = None
        self.record_arguments(kind, trees)
        return True

    def record(self, tree: Tree) -> None:
        kind = self.tokens[tree[1]].removeprefix("#dbg_")
        if kind not in RECORD_ARGUMENTS:
            raise ReadError(f"there is no debug record '#dbg_{shorten(kind)}'")
        *trees, place = tree[2:]
        if self.has_wrong_arguments(kind, trees) or not self.is_node(place):
            raise ReadError(f"'#dbg_{kind}' takes: {', '.join(RECORD_ARGUMENTS[kind])}, place")
        self.reader.module._uses_debug_intrinsics = False
        self.record_arguments(kind, trees)
        self.template.attachments.append(("dbg", read_attachment(self.reader, place, self.holes)))

    def is_node(self, tree: Tree) -> bool:
        return tree[0] not in ("typed", "metadata_string") and not self.is_argument_list(tree)

    def has_wrong_arguments(self, kind: str, trees: list[Tree]) -> bool:
        roles = RECORD_ARGUMENTS[kind]
        return len(trees) != len(roles) or not all(map(self.fits_role, trees, roles))

    def fits_role(self, tree: Tree, role: str) -> bool:
        if tree[0] == "typed":
            return role in ("location", "address")
        return role == "location" if self.is_argument_list(tree) else self.is_node(tree)

    def record_arguments(self, kind: str, trees: list[Tree]) -> None:
        template = self.template
        template.opcode, template.record = None, kind
        for role, tree in zip(RECORD_ARGUMENTS[kind], trees, strict=True):
            values = self.located_values(tree)
            if values is None:
                template.attachments.append((role, read_attachment(self.reader, tree, self.holes)))
            else:
                self.operands += values
                if tree[0] != "typed":
                    self.fields["flags"] = frozenset([ARGUMENT_LIST])
