"""The table of debug nodes: the tags of each kind, and what each of its fields may refer to.

A kind or a field that is not listed is not checked, since a newer LLVM may have written it.
"""

from __future__ import annotations

from typing import NamedTuple

# These stand for items that are not debug nodes.
TUPLE, NUMBER, NULL = "", "a number", "null"

TYPES = frozenset(
    [
        *("DIBasicType", "DIDerivedType", "DICompositeType", "DISubroutineType"),
        *("DIStringType", "DISubrangeType", "DIFixedPointType"),
    ]
)
LOCAL_SCOPES = frozenset(["DISubprogram", "DILexicalBlock", "DILexicalBlockFile"])
_SCOPES = (
    TYPES | LOCAL_SCOPES | {"DIFile", "DICompileUnit", "DINamespace", "DIModule", "DICommonBlock"}
)
_VARIABLES = frozenset(["DILocalVariable", "DIGlobalVariable"])
_COMPUTED = _VARIABLES | {"DIExpression", NUMBER}
_ENTITIES = _SCOPES | _VARIABLES | {"DIImportedEntity", "DILabel", "DIEnumerator", "DIObjCProperty"}


class Field(NamedTuple):
    """What one field may hold."""

    kinds: frozenset[str]
    # For a tuple, what its items may be. None if they may be anything.
    items: frozenset[str] | None = None
    is_required: bool = False


def _one_of(*kinds: str) -> Field:
    return Field(frozenset(kinds))


def _required(*kinds: str) -> Field:
    return Field(frozenset(kinds), is_required=True)


def _list_of(*kinds: str) -> Field:
    return Field(frozenset([TUPLE]), frozenset(kinds))


_FILE, _TYPE, _SCOPE, _BOUND = _one_of("DIFile"), Field(TYPES), Field(_SCOPES), Field(_COMPUTED)
_LOCAL_SCOPE = _required(*LOCAL_SCOPES)
_TEMPLATE_PARAMETERS = _list_of("DITemplateTypeParameter", "DITemplateValueParameter")
_MACROS = _list_of("DIMacro", "DIMacroFile")
_BOUNDS = dict.fromkeys(("count", "lowerBound", "upperBound", "stride"), _BOUND)
_OF_A_TYPE = {"scope": _SCOPE, "file": _FILE, "baseType": _TYPE, "size": _BOUND}

FIELDS: dict[str, dict[str, Field]] = {
    "DILocation": {"scope": _LOCAL_SCOPE, "inlinedAt": _one_of("DILocation")},
    "DILexicalBlock": {"scope": _LOCAL_SCOPE},
    "DILexicalBlockFile": {"scope": _LOCAL_SCOPE},
    "DILabel": {"scope": _LOCAL_SCOPE, "file": _FILE},
    "DILocalVariable": {
        "scope": _LOCAL_SCOPE,
        "file": _FILE,
        "type": Field(TYPES - {"DISubroutineType"}),
    },
    "DIGlobalVariable": {
        "scope": _SCOPE,
        "file": _FILE,
        "type": _TYPE,
        "declaration": _one_of("DIDerivedType"),
    },
    "DIGlobalVariableExpression": {
        "var": _required("DIGlobalVariable"),
        "expr": _one_of("DIExpression"),
    },
    "DISubprogram": {
        "scope": _SCOPE,
        "file": _FILE,
        "type": _one_of("DISubroutineType"),
        "containingType": _TYPE,
        "templateParams": _TEMPLATE_PARAMETERS,
        "declaration": _one_of("DISubprogram"),
        "unit": _one_of("DICompileUnit"),
        # Since LLVM 23, a function also retains its own types and static variables.
        "retainedNodes": _list_of(
            "DILocalVariable", "DILabel", "DIImportedEntity", "DIGlobalVariableExpression", *TYPES
        ),
        "thrownTypes": _list_of(*TYPES),
    },
    "DICompileUnit": {
        "file": _required("DIFile"),
        "enums": _list_of("DICompositeType"),
        "retainedTypes": _list_of("DISubprogram", *TYPES),
        "globals": _list_of("DIGlobalVariableExpression"),
        "imports": _list_of("DIImportedEntity"),
        "macros": _MACROS,
    },
    "DIBasicType": {"size": _one_of(NUMBER)},
    "DIDerivedType": _OF_A_TYPE,
    "DICompositeType": {
        **_OF_A_TYPE,
        "elements": _one_of(TUPLE),
        "vtableHolder": _TYPE,
        "templateParams": _TEMPLATE_PARAMETERS,
        "discriminator": _one_of("DIDerivedType"),
    },
    "DISubroutineType": {"types": _list_of(NULL, *TYPES)},
    "DISubrange": _BOUNDS,
    "DIGenericSubrange": {
        **_BOUNDS,
        "lowerBound": _required(*_COMPUTED),
        "stride": _required(*_COMPUTED),
    },
    "DISubrangeType": {"baseType": _TYPE, "stride": _BOUND, "bias": _BOUND},
    "DITemplateTypeParameter": {"type": _TYPE},
    "DITemplateValueParameter": {"type": _TYPE},
    "DINamespace": {"scope": _SCOPE},
    "DICommonBlock": {"scope": _SCOPE, "declaration": _one_of("DIGlobalVariable")},
    "DIImportedEntity": {"scope": _SCOPE, "entity": Field(_ENTITIES | {"GenericDINode"})},
    "DIObjCProperty": {"type": _TYPE, "file": _FILE},
    "DIMacroFile": {"file": _FILE, "nodes": _MACROS},
}

_TAGS = {
    "DIBasicType": "base_type unspecified_type string_type",
    "DIStringType": "string_type",
    "DIDerivedType": "typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type"
    " const_type immutable_type volatile_type restrict_type atomic_type LLVM_ptrauth_type"
    " member variable inheritance friend set_type template_alias",
    "DICompositeType": "array_type structure_type union_type enumeration_type class_type"
    " variant_part variant namelist",
    "DITemplateValueParameter": "template_value_parameter GNU_template_template_param"
    " GNU_template_parameter_pack",
    "DIImportedEntity": "imported_module imported_declaration",
}
TAGS = {kind: [f"DW_TAG_{tag}" for tag in tags.split()] for kind, tags in _TAGS.items()}
