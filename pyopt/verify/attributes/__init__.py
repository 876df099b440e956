"""Attributes against their place, their type and each other. `ir/attribute_table.py` has the facts.

Many parameters and calls share one set of attributes, so a set is checked once for each type that
it stands on. That check also picks out the few attributes, such as `sret` or `allocsize`, whose
rules involve the rest of the signature.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from types import NoneType
from typing import TYPE_CHECKING

from pyopt.diagnostics import Diagnostic, did_you_mean, shorten
from pyopt.ir import Function, Instruction
from pyopt.ir.attribute_table import (
    ARGUMENT_CLASSES,
    EXCLUSIVE_KEYWORDS,
    EXCLUSIVE_STRINGS,
    KEYWORD_RULES,
    Place,
    TypeRule,
)
from pyopt.ir.attributes import Attribute, AttributeSet
from pyopt.ir.details import Details, GlobalDetails
from pyopt.ir.types import VOID, ArrayType, FunctionType, StructType, Type
from pyopt.verify.attributes import signatures, values
from pyopt.verify.errors import invalid, require

if TYPE_CHECKING:
    from pyopt.verify.verifier import Verifier

_NONE: frozenset[str] = frozenset()
# On a function, LLVM reads these as parts of one `memory(...)`, and there they may be combined.
_OLD_MEMORY_ATTRIBUTES = ("readnone", "readonly", "writeonly")


def _holds_floats(type: Type) -> bool:
    if isinstance(type, StructType) and type.is_literal and len(set(type.elements)) == 1:
        return type.elements[0].scalar.is_float
    while isinstance(type, ArrayType):
        type = type.element
    return type.scalar.is_float


_TYPE_RULES: dict[TypeRule, tuple[Callable[[Type], bool], str]] = {
    "any": (lambda type: True, "any type"),
    "integer": (lambda type: type.is_integer, "an integer"),
    "integers": (lambda type: type.scalar.is_integer, "an integer or a vector of them"),
    "floats": (_holds_floats, "a floating-point type"),
    "pointer": (lambda type: type.is_pointer, "a pointer"),
    "pointers": (lambda type: type.scalar.is_pointer, "a pointer or a vector of them"),
}


class AttributeChecker:
    """Checks the attributes of functions and calls, and remembers the sets that it has seen."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        # For a set, its place and its type: the attributes that have rules in `signatures`.
        self._checked: dict[tuple[object, Place, Type | None], frozenset[str]] = {}

    def check_function(self, function: Function, is_intrinsic: bool) -> frozenset[str]:
        """Returns the names of the function's attributes that have rules in `signatures`."""
        signature = function.value_type
        if is_intrinsic and not function._is_edited:
            # LLVM puts the intrinsic's own attributes in place of those that are written.
            return _NONE
        found = self._check_all(function._details, signature, signature.parameters, function)
        if found:
            signatures.check_function(function, found, is_intrinsic)
        return found

    def check_call(self, call: Instruction) -> frozenset[str]:
        """Returns the names of the call's attributes that depend on its callee or arguments."""
        details, signature = call._details, call.function_type
        types = signature.parameters
        if signature.is_vararg:
            types = tuple([argument.type for argument in call.arguments])
        return self._check_all(details, signature, types, call)

    def _check_all(
        self,
        details: Details | GlobalDetails,
        signature: FunctionType,
        types: Sequence[Type],
        owner: Function | Instruction,
    ) -> frozenset[str]:
        sets, checked, found = details.parameter_attributes, self._checked, _NONE
        if len(sets) > len(types) and any(sets[len(types) :]):
            raise invalid("there are attributes for a parameter that does not exist")
        positions: list[tuple[AttributeSet, Place, Type | None]] = [
            (details.attributes, "function", None),
            (details.return_attributes, "result", signature.result),
        ]
        positions += zip(sets, repeat("parameter"), types)
        for attributes, place, type in positions:
            if attributes._written:
                key = attributes._written, place, type
                names = checked.get(key)
                if names is None:
                    names = checked[key] = self._check_set(attributes, place, type, owner)
                if names:
                    found |= names
        if found:
            signatures.check_signature(details, signature, types, found)
        return found

    def _check_set(
        self,
        attributes: AttributeSet,
        place: Place,
        type: Type | None,
        owner: Function | Instruction,
    ) -> frozenset[str]:
        keywords = set()
        for attribute in attributes:
            if attribute.is_string:
                values.check_string(attribute, place, attributes)
            elif attribute.name in KEYWORD_RULES:
                keywords.add(attribute.name)
                _check_keyword(attribute, place, type)
                values.check_keyword(attribute, type, self._verifier.module)
            else:
                self._check_unknown(attribute.name, owner)
        if len(attributes) > 1 or place == "function":
            _check_exclusions(attributes, keywords, place)
        return signatures.KEYWORDS.intersection(keywords)

    def _check_unknown(self, name: str, owner: Function | Instruction) -> None:
        """A keyword of the input may be from a newer LLVM. One that a pass brought is a mistake."""
        verifier = self._verifier
        if name in verifier.foreign_attributes:
            return
        message = f"there is no attribute '{shorten(name)}'"
        if verifier.module.revision == 0:
            from difflib import get_close_matches

            # Only a word that is nearly a known one is more likely a slip than a new attribute.
            close = get_close_matches(name[:100], KEYWORD_RULES, n=1, cutoff=0.85)
            if close:
                message += f"; did you mean '{close[0]}'?"
                verifier.warnings.append(Diagnostic("warning", message, owner.location))
        elif name not in verifier.of_input.foreign_attributes:
            raise invalid(message + did_you_mean(name, KEYWORD_RULES))
        verifier.foreign_attributes.add(name)


def _check_keyword(attribute: Attribute, place: Place, type: Type | None) -> None:
    name, rule = attribute.name, KEYWORD_RULES[attribute.name]
    if place not in rule.places:
        raise invalid(f"'{name}' is not an attribute of a {place}")
    classes = ARGUMENT_CLASSES.get(name, (NoneType,))
    if not isinstance(attribute.value, classes):
        problem = "needs an argument" if attribute.value is None else "cannot have this argument"
        raise invalid(f"the attribute '{name}' {problem}")
    if type is None:
        return
    if type is VOID and name == "noundef":
        raise invalid("the attribute 'noundef' needs a value, not 'void'")
    fits, wanted = _TYPE_RULES[rule.types]
    if not fits(type):
        raise invalid(f"the attribute '{name}' needs {wanted}, not '{shorten(type)}'")


def _check_exclusions(attributes: AttributeSet, keywords: set[str], place: Place) -> None:
    if place == "function":
        keywords = keywords.difference(_OLD_MEMORY_ATTRIBUTES)
        strings = {each.name for each in attributes if each.is_string}
        _check_groups(strings, EXCLUSIVE_STRINGS)
        if "optnone" in keywords:
            require("noinline" in keywords, "the attribute 'optnone' needs 'noinline' too")
    _check_groups(keywords, EXCLUSIVE_KEYWORDS)
    if "immarg" in keywords:
        others = len(attributes) - len(keywords & {"immarg", "range"})
        require(others == 0, "the attribute 'immarg' goes with no other attribute but 'range'")


def _check_groups(names: set[str], groups: list[frozenset[str]]) -> None:
    for group in groups:
        if len(names & group) > 1:
            first, second, *_ = sorted(names & group)
            raise invalid(f"the attributes '{first}' and '{second}' exclude each other")
