"""What a call or a function may do to memory and to its pointer arguments, going by attributes.

    declare void @fill(ptr writeonly captures(none)) memory(argmem: readwrite)

`@fill` touches only what its argument points to, only writes to it, and keeps no copy of it.
"""

from __future__ import annotations

import enum
from functools import lru_cache
from typing import NamedTuple

from pyopt.ir import AttributeSet, Function, InlineAsm, Instruction, intrinsics
from pyopt.ir.intrinsics import LIFETIME_MARKERS, MEM_INTRINSICS


class ModRef(enum.Flag):
    """Whether some memory may be read (referenced), written (modified), both or neither."""

    NO_MOD_REF = 0
    REF = 1
    MOD = 2
    MOD_REF = 3

    @property
    def reads(self) -> bool:
        return ModRef.REF in self

    @property
    def writes(self) -> bool:
        return ModRef.MOD in self


class MemoryEffects(NamedTuple):
    """What may happen to each of the three kinds of memory that LLVM tells apart."""

    # What is reached through the pointer arguments.
    arguments: ModRef
    # What no pointer in the module can reach, such as the state of the allocator.
    inaccessible: ModRef
    other: ModRef

    @property
    def overall(self) -> ModRef:
        return self.arguments | self.inaccessible | self.other


_NEITHER, _BOTH = ModRef.NO_MOD_REF, ModRef.MOD_REF
_NO_EFFECTS = MemoryEffects(_NEITHER, _NEITHER, _NEITHER)
_ANY_EFFECTS = MemoryEffects(_BOTH, _BOTH, _BOTH)
_ARGUMENTS_ONLY = MemoryEffects(_BOTH, _NEITHER, _NEITHER)
_ACCESS_WORDS = {"none": _NEITHER, "read": ModRef.REF, "write": ModRef.MOD}
_ACCESS_LIMITS = {"readnone": _NEITHER, "readonly": ModRef.REF, "writeonly": ModRef.MOD}
# How LLVM 15 spelt what is now `memory(...)`.
_OLD_SPELLINGS = {
    **{name: MemoryEffects(limit, limit, limit) for name, limit in _ACCESS_LIMITS.items()},
    "argmemonly": _ARGUMENTS_ONLY,
    "inaccessiblememonly": MemoryEffects(_NEITHER, _BOTH, _NEITHER),
    "inaccessiblemem_or_argmemonly": MemoryEffects(_BOTH, _BOTH, _NEITHER),
}
_INERT_BUNDLES = ("funclet", "convergencectrl")
_ARITHMETIC_INTRINSICS = intrinsics.having("arithmetic")


def memory_effects(code: Instruction | Function) -> MemoryEffects:
    """What a call, or any call of a function, may read and write."""
    if isinstance(code, Function):
        return stated_effects(code.attributes)
    if has_hidden_effects(code) or code.has_attribute("returns_twice"):
        return _ANY_EFFECTS
    name, callee = code.intrinsic, code.called_function
    if name in _ARITHMETIC_INTRINSICS and "strictfp" not in code.attributes:
        return _NO_EFFECTS
    if name in LIFETIME_MARKERS:
        return _ARGUMENTS_ONLY
    if name in MEM_INTRINSICS:
        return _ANY_EFFECTS if is_volatile_intrinsic(code) else _ARGUMENTS_ONLY
    effects = stated_effects(code.attributes)
    if callee is not None:
        effects = _intersection(effects, stated_effects(callee.attributes))
    if not effects.arguments.reads and passes_by_value(code):
        return effects._replace(arguments=effects.arguments | ModRef.REF)
    return effects


def argument_mod_ref(call: Instruction, index: int) -> ModRef:
    """What a call may do through the pointer that is its argument `index`."""
    if call.argument_has_attribute(index, "byval"):
        return ModRef.REF
    result = memory_effects(call).arguments
    if call.intrinsic in MEM_INTRINSICS:
        return result & (ModRef.MOD if index == 0 else ModRef.REF)
    for name, limit in _ACCESS_LIMITS.items():
        if call.argument_has_attribute(index, name):
            result &= limit
    return result


def may_capture_argument(call: Instruction, index: int) -> bool:
    """Whether a copy of a pointer argument that can reach memory may outlive a call.

    Returning the pointer counts. Merely comparing its address does not.
    """
    if call.intrinsic in LIFETIME_MARKERS:
        return False
    if call.intrinsic in MEM_INTRINSICS:
        return is_volatile_intrinsic(call)
    callee, stated = call.called_function, [call.argument_attributes(index)]
    if callee is not None and index < len(callee.arguments):
        stated.append(callee.arguments[index].attributes)
    return not any(map(_forbids_capture, stated))


def has_hidden_effects(call: Instruction) -> bool:
    """Whether operand bundles or assembly let a call do more than its attributes say."""
    if any(tag not in _INERT_BUNDLES for tag, _ in call.details.bundles):
        return True
    return isinstance(call.callee, InlineAsm) and "sideeffect" in call.callee.flags


def passes_by_value(call: Instruction) -> bool:
    """Whether the caller reads some argument's memory, to make the copy that `byval` asks for."""
    return any(call.argument_has_attribute(i, "byval") for i in range(len(call.arguments)))


def is_volatile_intrinsic(call: Instruction) -> bool:
    """For a call of `llvm.memcpy`, `llvm.memset` or their kin."""
    return not getattr(call.arguments[-1], "is_zero", False)


@lru_cache(maxsize=1024)
def stated_effects(attributes: AttributeSet) -> MemoryEffects:
    """What one set of function attributes allows."""
    memory = attributes.get("memory")
    effects = _parse(memory) if isinstance(memory, str) else _ANY_EFFECTS
    for name, limit in _OLD_SPELLINGS.items():
        if name in attributes:
            effects = _intersection(effects, limit)
    return effects


def _parse(text: str) -> MemoryEffects:
    """The argument of `memory(...)`, such as "read, argmem: readwrite"."""
    stated: dict[str, ModRef] = {}
    for part in text.split(","):
        place, _, word = part.rpartition(":")
        stated[place.strip(" (")] = _ACCESS_WORDS.get(word.strip(" ()"), _BOTH)
    other = default = stated.pop("", _NEITHER)
    arguments, inaccessible = stated.pop("argmem", default), stated.pop("inaccessiblemem", default)
    # Any further place, such as `errnomem`, may be something that the program points to.
    for access in stated.values():
        other |= access
    return MemoryEffects(arguments, inaccessible, other)


def _intersection(first: MemoryEffects, second: MemoryEffects) -> MemoryEffects:
    return MemoryEffects(*(a & b for a, b in zip(first, second, strict=True)))


def _forbids_capture(attributes: AttributeSet) -> bool:
    if "nocapture" in attributes or "byval" in attributes:
        return True
    return "captures" in attributes and "provenance" not in str(attributes.get("captures"))
