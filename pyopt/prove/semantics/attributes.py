"""What the prover does about each attribute.

An attribute is a hint, a setting, a way of passing a value, or a promise. One that is on none of
these lists may mean anything: it must be the same on both sides, and a verdict that could depend
on it is `unknown`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from pyopt.ir import Attribute
from pyopt.ir.attribute_table import rule_for

AccessKind = Literal["read", "write"]

# Advice to the optimizer, which may come and go.
_HINTS = frozenset(
    {"alwaysinline", "cold", "hot", "inlinehint", "minsize", "noinline", "optdebug", "optnone"}
    | {"optsize", "optforfuzzing", "nomerge", "nooutline", "immarg", "flatten"}
)
# Orders to the code generator, and the like. They must stay, but give no instruction a new meaning.
_SETTINGS = frozenset(
    {"uwtable", "ssp", "sspreq", "sspstrong", "noredzone", "noimplicitfloat", "nonlazybind"}
    | {"noprofile", "skipprofile", "nocf_check", "alignstack", "safestack", "shadowcallstack"}
    | {"sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_thread"}
    | {"noduplicate", "nobuiltin", "vscale_range"}
)
# Promises that only a call, a loop or an atomic instruction can break.
ABOUT_CALLS = frozenset(
    {"nounwind", "willreturn", "mustprogress", "nofree", "nosync", "norecurse", "nocallback"}
)
# Promises about which memory a function accesses.
ABOUT_MEMORY = frozenset(
    {"memory", "readnone", "readonly", "writeonly", "argmemonly", "inaccessiblememonly"}
    | {"inaccessiblemem_or_argmemonly"}
)
ON_FUNCTIONS = ABOUT_CALLS | ABOUT_MEMORY | {"noreturn"}
# Promises about what a function does with one argument.
ON_ARGUMENTS = frozenset(
    {"readonly", "writeonly", "readnone", "nocapture", "captures", "noalias", "nofree"}
    | {"returned", "initializes"}
)
# These say how a value is passed, and must stay as they are.
PASSING = frozenset({"signext", "zeroext", "noext", "inreg", "alignstack"})
# The callee gets its own copy of what such an argument points to.
COPIED = frozenset({"byval", "inalloca", "preallocated"})
# Beside one of these, `align` is part of the calling convention and is no mere promise.
IN_MEMORY = COPIED | {"byref"}
# Keywords whose meaning, whatever it is, does not touch instructions that only compute.
_APART_FROM_ARITHMETIC = frozenset(
    {"noreturn", "speculatable", "convergent", "builtin", "allocsize", "allockind", "naked"}
    | {"returns_twice", "null_pointer_is_valid", "presplitcoroutine", "nocreateundeforpoison"}
    | {"commutative", "alloc-family"}
)
_MEANINGFUL_STRINGS = frozenset(
    {"commutative", "null-pointer-is-valid", "alloc-family", "coroutine.presplit"}
    | {"denorms-are-zero", "nvptx-f32ftz", "reciprocal-estimates"}
)
_FORBIDS = {"readonly": ("write",), "writeonly": ("read",), "readnone": ("read", "write")}


def binding(attributes: Iterable[Attribute]) -> frozenset[Attribute]:
    """The attributes that a pass may not change at will."""
    return frozenset(each for each in attributes if each.is_string or each.name not in _HINTS)


def meaningful(attributes: Iterable[Attribute]) -> frozenset[Attribute]:
    """The attributes that can bear on behaviour."""
    return frozenset(each for each in attributes if _is_meaningful(each))


def names(attributes: Iterable[Attribute]) -> frozenset[str]:
    """The names of the keyword attributes."""
    return frozenset(each.name for each in attributes if not each.is_string)


def _is_meaningful(attribute: Attribute) -> bool:
    name, value, is_string = attribute
    if not is_string:
        return name not in _HINTS and name not in _SETTINGS
    if name.startswith("denormal-fp-math"):
        return value not in ("ieee", "ieee,ieee")
    if name.endswith("-fp-math") or name == "less-precise-fpmad":
        return value != "false"
    if name.startswith("amdgpu-") and rule_for(attribute).default == "true":
        return value != "true"
    return name in _MEANINGFUL_STRINGS


def float_mode(attributes: Iterable[Attribute]) -> str:
    """The name of a function attribute that may change floating-point arithmetic, if any."""
    known = ABOUT_CALLS | ABOUT_MEMORY | _APART_FROM_ARITHMETIC
    return min((each.name for each in meaningful(attributes) if each.name not in known), default="")


def forbids(attributes: Iterable[Attribute], kind: AccessKind) -> bool:
    """Whether `readonly`, `writeonly` or `readnone` rules the access out."""
    return any(kind in _FORBIDS.get(name, ()) for name in names(attributes))


def may_access(attributes: Iterable[Attribute], kind: AccessKind, place: str) -> bool:
    """Whether a function with these attributes may access a place that `memory(...)` names.

    The place "" is all memory that has no name of its own, such as globals.
    """
    for name, value, is_string in attributes:
        if is_string:
            continue
        if kind in _FORBIDS.get(name, ()):
            return False
        if name.endswith("memonly") and (not place or place not in name):
            return False
        if name == "memory" and kind not in _effect(str(value), place):
            return False
    return True


def memory_places(attributes: Iterable[Attribute]) -> set[str]:
    """All the places that `may_access` could tell apart for these attributes."""
    places = {"", "argmem", "inaccessiblemem", "errnomem"}
    for each in attributes:
        if each.name == "memory" and not each.is_string:
            places.update(_effects(str(each.value)))
    return places


def _effects(text: str) -> dict[str, str]:
    parts = (part.rpartition(":") for part in text.split(","))
    return {place.strip(): effect for place, _, effect in parts}


def _effect(text: str, place: str) -> str:
    effects = _effects(text)
    return effects.get(place, effects.get("", ""))


def not_modelled(name: str) -> str:
    return f"the attribute '{name}' is not modelled"
