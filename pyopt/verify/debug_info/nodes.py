"""The contents of debug nodes: each field against the table, and the rules that join fields."""

from __future__ import annotations

import re
from collections.abc import Callable

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import ConstantInt, MDNode, Module
from pyopt.ir.metadata import Item, Symbol
from pyopt.verify.debug_info.expressions import check_expression, check_fragment
from pyopt.verify.debug_info.fields import FIELDS, NULL, NUMBER, TAGS, TYPES, Field
from pyopt.verify.debug_info.scopes import Scopes, kind_of
from pyopt.verify.errors import BrokenDebugInfo, Where, broken_debug_info, node_location, placed

_EXCLUSIVE_FLAGS = (
    {"DIFlagLValueReference", "DIFlagRValueReference"},
    {"DIFlagTypePassByValue", "DIFlagTypePassByReference"},
    {"DIFlagBigEndian", "DIFlagLittleEndian"},
)
_CHECKSUM_DIGITS = {"CSK_MD5": 32, "CSK_SHA1": 40, "CSK_SHA256": 64}
_SET_ENCODINGS = [
    f"DW_ATE_{name}" for name in ("unsigned", "signed", "unsigned_char", "signed_char", "boolean")
]
_POINTER_TAGS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")


class NodeChecker:
    """Checks each node that a given node leads to, once."""

    def __init__(self, module: Module, scopes: Scopes, checks_input: bool) -> None:
        self._module, self._scopes, self._checks_input = module, scopes, checks_input
        self._seen: set[MDNode] = set()

    def wants(self, node: MDNode) -> bool:
        """Whether a node is to be checked, and not taken on trust as part of a large input."""
        if self._checks_input or node._module is not self._module or not node.is_numbered:
            return True
        return node in self._module._edited_nodes

    def check(self, root: MDNode, user: Where) -> None:
        """A fault is reported at the nearest node that has a line, or else at `user`."""
        if root in self._seen or not self.wants(root):
            return
        self._seen.add(root)
        pending = [(root, root)]
        while pending:
            node, anchor = pending.pop()
            if node.is_numbered:
                anchor = node
            try:
                self._check_node(node)
            except BrokenDebugInfo as error:
                self._seen.clear()
                raise placed(error, node_location(anchor) or user) from None
            for operand in node.operands:
                if (
                    isinstance(operand, MDNode)
                    and operand not in self._seen
                    and self.wants(operand)
                ):
                    self._seen.add(operand)
                    pending.append((operand, anchor))

    def _check_node(self, node: MDNode) -> None:
        kind = node.kind
        if not kind:
            return
        for name, field in FIELDS.get(kind, {}).items():
            self._check_field(node, name, field)
        tag = node.fields.get("tag")
        if kind in TAGS and isinstance(tag, Symbol) and tag not in TAGS[kind]:
            raise _fault(node, f"cannot have the tag {shorten(tag)}")
        for flags in _EXCLUSIVE_FLAGS:
            if "flags" in node.fields and flags <= _words(node, "flags"):
                raise _fault(node, f"cannot have both {' and '.join(sorted(flags))}")
        if kind == "DISubprogram":
            self._check_retained_nodes(node)
        elif kind == "DICompileUnit":
            if node not in self._module.named_metadata.get("llvm.dbg.cu", ()):
                raise _fault(node, "must be listed in '!llvm.dbg.cu'")
        elif kind in ("DILocation", "DILexicalBlock", "DILexicalBlockFile"):
            self._check_place(node)
        if kind in _RULES:
            _RULES[kind](node)

    def _check_field(self, node: MDNode, name: str, field: Field) -> None:
        item = node.fields.get(name)
        if item is None:
            if field.is_required:
                raise _fault(node, f"needs the field '{name}'")
            return
        if self._sort_of(item) not in field.kinds:
            raise _fault(node, f"cannot have {kind_of(item)} as its '{name}'")
        if field.items is not None and isinstance(item, MDNode):
            for member in item.elements:
                if self._sort_of(member) not in field.items:
                    raise _fault(node, f"cannot have {kind_of(member)} among its '{name}'")

    def _sort_of(self, item: Item) -> str | None:
        if isinstance(item, MDNode):
            return self._scopes.outline(item).kind
        if isinstance(item, int | ConstantInt):
            return NUMBER
        return NULL if item is None else None

    def _check_place(self, node: MDNode) -> None:
        scope = node.node_field("scope")
        assert scope is not None
        outline = self._scopes.outline(scope)
        if outline.kind == "DISubprogram" and not outline.is_distinct:
            raise _fault(node, "cannot be in a subprogram that is only declared")
        if (
            node.kind == "DILexicalBlock"
            and node.fields.get("column")
            and not node.fields.get("line")
        ):
            raise _fault(node, "cannot have a column without a line")
        if node.fields.get("atomGroup"):
            subprogram = self._scopes.subprogram_of(scope)
            if subprogram.fields.get("keyInstructions") != "true":
                raise _fault(node, "with an 'atomGroup' needs a subprogram with 'keyInstructions'")

    def _check_retained_nodes(self, subprogram: MDNode) -> None:
        for node in _members(subprogram, "retainedNodes"):
            is_local = node.kind in ("DILocalVariable", "DILabel", "DIImportedEntity")
            if is_local and self._scopes.subprogram_around(node) is not subprogram:
                raise _fault(subprogram, f"cannot retain {kind_of(node)} of another function")


def _fault(node: MDNode, complaint: str) -> PyoptError:
    return broken_debug_info(f"a '!{node.kind}' {complaint}")


def _words(node: MDNode, name: str) -> set[str]:
    """The flags in a field such as `DIFlagArtificial | DIFlagVector`."""
    return set(str(node.fields.get(name)).split(" | "))


def _members(node: MDNode, name: str) -> list[MDNode]:
    members = node.node_field(name)
    return [each for each in members.elements if isinstance(each, MDNode)] if members else []


def _is_definition(node: MDNode) -> bool:
    flags = node.fields.get("spFlags")
    if flags is None:
        return node.fields.get("isDefinition") != "false"
    if isinstance(flags, int):
        return bool(flags & 8)
    return "DISPFlagDefinition" in _words(node, "spFlags")


def _check_subprogram(node: MDNode) -> None:
    fields, declaration = node.fields, node.node_field("declaration")
    if fields.get("line") and fields.get("file") is None:
        raise _fault(node, "cannot have a line without a file")
    if declaration is not None and _is_definition(declaration):
        raise _fault(node, "cannot have a definition as its 'declaration'")
    if _is_definition(node):
        if not node.is_distinct or fields.get("unit") is None:
            raise _fault(node, "that is a definition must be distinct and have a 'unit'")
    elif fields.get("unit") or declaration or "DIFlagAllCallsDescribed" in _words(node, "flags"):
        raise _fault(node, "that is a declaration cannot have a unit, a declaration or calls")


def _check_unit(node: MDNode) -> None:
    file = node.node_field("file")
    if not node.is_distinct or not (file and file.fields.get("filename")):
        raise _fault(node, "must be distinct, and have a file with a name")
    if any(each.fields.get("tag") != "DW_TAG_enumeration_type" for each in _members(node, "enums")):
        raise _fault(node, "can have only enumerations among its 'enums'")
    for each in _members(node, "retainedTypes"):
        if each.kind == "DISubprogram" and _is_definition(each):
            raise _fault(node, "cannot have a definition among its 'retainedTypes'")


def _check_file(node: MDNode) -> None:
    digits = _CHECKSUM_DIGITS.get(str(node.fields.get("checksumkind")))
    if digits and not re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", str(node.fields.get("checksum"))):
        raise _fault(node, f"needs a checksum of {digits} hexadecimal digits")


def _check_derived_type(node: MDNode) -> None:
    tag, base, extra = (
        node.fields.get("tag"),
        node.node_field("baseType"),
        node.fields.get("extraData"),
    )
    if node.fields.get("dwarfAddressSpace") is not None and tag not in _POINTER_TAGS:
        raise _fault(node, "can have an address space only as a pointer or a reference")
    if tag == "DW_TAG_variable" and "DIFlagStaticMember" not in _words(node, "flags"):
        raise _fault(node, "can be a variable only as a static member")
    is_class = isinstance(extra, MDNode) and extra.kind in TYPES
    if tag == "DW_TAG_ptr_to_member_type" and extra is not None and not is_class:
        raise _fault(node, "that points to a member needs a type as its 'extraData'")
    if tag == "DW_TAG_set_type" and base is not None and not _is_enumerable(base):
        raise _fault(node, "that is a set needs an enumeration or an integer as its base")


def _is_enumerable(type: MDNode) -> bool:
    if type.kind == "DIBasicType":
        return type.fields.get("encoding") in _SET_ENCODINGS
    return type.kind == "DISubrangeType" or type.fields.get("tag") == "DW_TAG_enumeration_type"


def _check_composite_type(node: MDNode) -> None:
    fields, tag = node.fields, node.fields.get("tag")
    if tag == "DW_TAG_array_type" and fields.get("baseType") is None:
        raise _fault(node, "that is an array needs a 'baseType'")
    for name in ("dataLocation", "associated", "allocated", "rank"):
        if fields.get(name) is not None and tag != "DW_TAG_array_type":
            raise _fault(node, f"can have '{name}' only as an array")
    if fields.get("discriminator") is not None and tag != "DW_TAG_variant_part":
        raise _fault(node, "can have a 'discriminator' only as a variant part")
    if "DIFlagReservedBit4" in _words(node, "flags"):
        raise _fault(node, "cannot have DIFlagReservedBit4, whose meaning is gone")
    elements = node.node_field("elements")
    if elements is not None and None in elements.elements:
        raise _fault(node, "cannot have null among its 'elements'")
    kinds = [each.kind for each in _members(node, "elements")]
    if "DIFlagVector" in _words(node, "flags") and kinds not in (
        ["DISubrange"],
        ["DISubrangeType"],
    ):
        raise _fault(node, "that is a vector needs exactly one subrange")


def _check_subrange(node: MDNode) -> None:
    count = node.fields.get("count")
    if count is not None and node.fields.get("upperBound") is not None:
        raise _fault(node, "cannot have both a 'count' and an 'upperBound'")
    if isinstance(count, int) and count < -1:
        raise _fault(node, "cannot have a count below -1")


def _check_global_variable(node: MDNode) -> None:
    if _is_definition(node) and node.fields.get("type") is None:
        raise _fault(node, "that is a definition needs a 'type'")


def _check_variable_and_expression(node: MDNode) -> None:
    variable, expression = node.node_field("var"), node.node_field("expr")
    if variable is not None and expression is not None:
        check_fragment(variable, expression)


def _check_name(node: MDNode) -> None:
    if not node.fields.get("name"):
        raise _fault(node, "needs a name")


def _check_macro(node: MDNode) -> None:
    _check_name(node)
    if node.fields.get("type") not in ("DW_MACINFO_define", "DW_MACINFO_undef", 1, 2):
        raise _fault(node, "must define or undefine")


def _check_assignment_id(node: MDNode) -> None:
    if not node.is_distinct:
        raise _fault(node, "must be distinct")


_RULES: dict[str, Callable[[MDNode], None]] = {
    "DISubprogram": _check_subprogram,
    "DICompileUnit": _check_unit,
    "DIFile": _check_file,
    "DIDerivedType": _check_derived_type,
    "DICompositeType": _check_composite_type,
    "DISubrange": _check_subrange,
    "DIGenericSubrange": _check_subrange,
    "DIGlobalVariable": _check_global_variable,
    "DIGlobalVariableExpression": _check_variable_and_expression,
    "DIExpression": check_expression,
    "DIModule": _check_name,
    "DIMacro": _check_macro,
    "DIAssignID": _check_assignment_id,
}
