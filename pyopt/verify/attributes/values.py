"""The arguments of keyword attributes, and the values of string attributes."""

from __future__ import annotations

import re
from itertools import pairwise

from pyopt.diagnostics import shorten
from pyopt.ir import Module
from pyopt.ir.attribute_table import STRING_VALUES, Place
from pyopt.ir.attributes import Attribute, AttributeSet
from pyopt.ir.data_layout import data_layout
from pyopt.ir.types import Type
from pyopt.verify.errors import invalid, require
from pyopt.verify.queries import has_size, is_power_of_two, scalar_width

_IN_MEMORY = ("byval", "byref", "inalloca", "preallocated")
_NUMBERS = ("patchable-function-prefix", "patchable-function-entry", "warn-stack-size")
_NOT_EMPTY = ("patchable-function-entry-section", "alloc-variant-zeroed")
_DENORMAL_MODES = ("", "ieee", "preserve-sign", "positive-zero", "dynamic")
_ALLOCATOR_ROLES = {"alloc", "realloc", "free"}
_ALLOCATOR_TRAITS = {"uninitialized", "zeroed", "aligned"}
_ALL_FLOAT_CLASSES = 0x3FF


def integers_in(value: object) -> list[int]:
    """The numbers in an argument such as `0,1` or `i8 -1, 5`."""
    return [int(digits) for digits in re.findall(r"(?<!\w)-?[0-9]{1,4000}", str(value))]


def check_keyword(attribute: Attribute, type: Type | None, module: Module) -> None:
    name, value = attribute.name, attribute.value
    if value is None:
        return
    if name in ("align", "alignstack"):
        is_alignment = isinstance(value, int) and is_power_of_two(value) and value <= 1 << 32
        require(is_alignment, f"the attribute '{name}' needs a power of two, at most 2^32")
    elif name.startswith("dereferenceable"):
        require(value, f"the attribute '{name}' needs at least one byte")
    elif name in _IN_MEMORY and isinstance(value, Type) and type is not None:
        _check_copied_type(name, value, module)
    elif name == "range" and type is not None:
        _check_range(str(value), type)
    elif name == "initializes":
        ends = integers_in(value)
        is_ordered = ends and all(first < second for first, second in pairwise(ends))
        require(is_ordered, "the attribute 'initializes' needs separate ranges in rising order")
    elif name == "nofpclass" and isinstance(value, int):
        require(0 < value <= _ALL_FLOAT_CLASSES, "the attribute 'nofpclass' has no such classes")
    elif name == "allockind":
        _check_allocator_kind(set(str(value).strip('"').split(",")))
    elif name == "vscale_range":
        _check_vscale_range(integers_in(value))


def _check_copied_type(name: str, type: Type, module: Module) -> None:
    if not has_size(type):
        raise invalid(f"the attribute '{name}' needs a type with a size, not '{shorten(type)}'")
    layout = data_layout(module)
    if layout.has_fixed_size(type):
        require(layout.alloc_size(type) < 1 << 32, f"a '{name}' argument must be under 4 GiB")


def _check_range(text: str, type: Type) -> None:
    width = scalar_width(type)
    if not text.startswith(f"i{width} "):
        raise invalid(f"the attribute 'range' must have the type i{width}, as its value does")
    ends = {end % (1 << width) for end in integers_in(text)}
    # Equal ends of zero are how LLVM writes a range that has no values.
    require(len(ends) != 1 or ends == {0}, "the attribute 'range' cannot have equal ends")


def _check_allocator_kind(words: set[str]) -> None:
    unknown = words - _ALLOCATOR_ROLES - _ALLOCATOR_TRAITS
    if unknown:
        raise invalid(f"the attribute 'allockind' has no kind '{shorten(min(unknown))}'")
    roles = words & _ALLOCATOR_ROLES
    require(len(roles) == 1, "the attribute 'allockind' needs one of alloc, realloc and free")
    require("free" not in words or words == roles, "an 'allockind' of free can say nothing more")
    is_both = {"zeroed", "uninitialized"} <= words
    require(not is_both, "an 'allockind' cannot be both zeroed and uninitialized")


def _check_vscale_range(bounds: list[int]) -> None:
    require(len(bounds) in (1, 2), "the attribute 'vscale_range' needs one or two numbers")
    least, most = bounds[0], bounds[-1]
    if least == most == 0:
        return  # LLVM reads this as no attribute at all.
    # A maximum of zero means that there is none.
    are_powers = is_power_of_two(least) and (most == 0 or is_power_of_two(most))
    require(are_powers, "the bounds of 'vscale_range' must be powers of two")
    require(most == 0 or least <= most, "the minimum of 'vscale_range' is above its maximum")


def check_string(attribute: Attribute, place: Place, others: AttributeSet) -> None:
    key, value = attribute.name, str(attribute.value or "")
    if place != "function":
        return
    wanted = _what_is_wanted(key, value)
    if wanted is not None:
        raise invalid(f'the attribute "{key}" must be {wanted}, not "{shorten(value)}"')
    if key == "sign-return-address-key" and others.get_string("sign-return-address") is None:
        raise invalid(f'the attribute "{key}" needs "sign-return-address" too')


def _what_is_wanted(key: str, value: str) -> str | None:
    """What the value of a string attribute should have been, or None if it is right."""
    if key in STRING_VALUES and value not in STRING_VALUES[key]:
        return " or ".join(f'"{word}"' for word in STRING_VALUES[key] if word)
    if key in _NUMBERS and not (re.fullmatch("[0-9]{1,20}", value) and int(value) < 1 << 32):
        return "an unsigned 32-bit number"
    if key in _NOT_EMPTY and not value:
        return "a name"
    if key in ("denormal-fp-math", "denormal-fp-math-f32"):
        output, _, input = value.partition(",")
        if output not in _DENORMAL_MODES or input not in _DENORMAL_MODES:
            return f"one or two of {', '.join(_DENORMAL_MODES[1:])}"
    if key == "target-features" and value:
        features = value.removesuffix(",").split(",")
        if not all(feature.startswith(("+", "-")) for feature in features):
            return "a list of features that each start with '+' or '-'"
    return None
