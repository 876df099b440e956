"""Linking one module into another, by the rules of `llvm-link`.

Globals of one name become one. A definition wins over a declaration and a strong one over a weak
one; of two weak ones, the destination's stays. Local globals are renamed where names clash.
"""

from __future__ import annotations

from pyopt.ir import Comdat, Constant, GlobalValue, Module
from pyopt.ir.checks import expect
from pyopt.ir.clone_module import ModuleCopier
from pyopt.ir.data_layout import data_layout
from pyopt.transforms.globals import array_entries, set_array
from pyopt.transforms.module_flags import link_flags, why_flags_conflict
from pyopt.transforms.refusal import refuse

# How strong a claim each linkage has to its name. Any other definition has the strongest.
_CLAIMS = {
    "available_externally": 1,
    "linkonce": 2,
    "linkonce_odr": 2,
    "weak": 3,
    "weak_odr": 3,
    "common": 4,
}
_STRONGEST = 5
# From the least restrictive to the most.
_VISIBILITIES = ("", "protected", "hidden")
_ADDRESS_PROMISES = ("unnamed_addr", "local_unnamed_addr", "")


def why_not_link(destination: Module, source: Module) -> str | None:
    """Why `source` cannot be linked into `destination`."""
    expect(destination, Module, "what is linked into")
    if expect(source, Module, "what is linked") is destination:
        return "they are the same module"
    if destination.data_layout and source.data_layout not in (None, "", destination.data_layout):
        return "their data layouts differ"
    for name, comdat in source.comdats.items():
        known = destination.comdats.get(name)
        if known is not None and not _comdats_agree(known, comdat):
            return f"both have the comdat '${name}', and it is not one of which any copy will do"
    for new in source.globals:
        old = _same_symbol(new, destination)
        if old is not None and (reason := _why_symbols_conflict(old, new)) is not None:
            return f"'@{new.name}' {reason}"
    return why_flags_conflict(destination, source)


def link_module(destination: Module, source: Module) -> None:
    """Add a copy of all that `source` has to `destination`. `source` is left as it is.

    A declaration that gains a definition is replaced, so look it up by its name afterwards.
    """
    refuse("link", source, why_not_link(destination, source))
    destination.data_layout = destination.data_layout or source.data_layout
    destination.triple = destination.triple or source.triple
    copier = ModuleCopier(destination)
    rivals = {new: _same_symbol(new, destination) for new in source.globals}
    losers = {new: old for new, old in rivals.items() if old is not None and not _wins(new, old)}
    copier.values.update(losers.items())
    for new, old in losers.items():
        _combine_properties(old, new)
    copies = {
        new: _declare(new, old, copier, destination)
        for new, old in rivals.items()
        if new not in losers
    }
    for new, copy in copies.items():
        copier.define(new, copy)
    for new, old in losers.items():
        if new.linkage == "appending":
            _append_entries(new, old, losers, copier)
    for name, nodes in source.named_metadata.items():
        if name != "llvm.module.flags":
            known = destination.named_metadata.get(name, ())
            destination.named_metadata[name] = (*known, *map(copier.node, nodes))
    link_flags(destination, source, copier)
    destination.assembly += source.assembly


def _comdats_agree(first: Comdat, second: Comdat) -> bool:
    """The other kinds of comdat choose by size or by contents, which only a linker can compare."""
    return first.selection == second.selection and first.selection in ("any", "nodeduplicate")


def _same_symbol(new: GlobalValue, destination: Module) -> GlobalValue | None:
    old = destination.get_global(new.name)
    return None if old is None or old.has_local_linkage or new.has_local_linkage else old


def _claim(value: GlobalValue) -> int:
    if value.is_declaration:
        return -1 if value.linkage == "extern_weak" else 0
    return _CLAIMS.get(value.linkage, _STRONGEST)


def _is_in_shared_comdat(new: GlobalValue, old: GlobalValue) -> bool:
    """Whether both belong to a group that is kept whole, from one module or the other."""
    if new.comdat is None or old.comdat is None:
        return False
    return new.comdat.name == old.comdat.name and new.comdat.selection == "any"


def _why_symbols_conflict(old: GlobalValue, new: GlobalValue) -> str | None:
    if old.type is not new.type:
        return "is in different address spaces"
    if "appending" in (old.linkage, new.linkage):
        is_alike = old.linkage == new.linkage and _entry_type(old) == _entry_type(new)
        return None if is_alike else "is not an appending array of one type in both"
    if _claim(old) == _claim(new) == _STRONGEST and not _is_in_shared_comdat(new, old):
        return "is defined in both"
    if bool(old.thread_local) != bool(new.thread_local):
        return "is thread-local in only one"
    return None


def _entry_type(array: GlobalValue) -> str:
    """As text, since each module has its own named structs."""
    return str(array.value_type.element_type(0))


def _wins(new: GlobalValue, old: GlobalValue) -> bool:
    if _is_in_shared_comdat(new, old):
        return False
    if old.linkage == new.linkage == "common":
        layout = data_layout(old.module)
        return layout.alloc_size(new.value_type) > layout.alloc_size(old.value_type)
    return _claim(new) > _claim(old)


def _declare(
    new: GlobalValue, old: GlobalValue | None, copier: ModuleCopier, destination: Module
) -> GlobalValue:
    # A local global gives up its name to one that other modules know by it.
    holder = None if new.has_local_linkage else destination.get_global(new.name)
    if holder is not None:
        holder.name = ""
    copy = copier.declare(new, new.name)
    if old is not None:
        _combine_properties(copy, old)
        old.replace_all_uses_with(copy)
        old.erase()
    elif holder is not None:
        holder.name = new.name
    return copy


def _combine_properties(kept: GlobalValue, dropped: GlobalValue) -> None:
    kept.visibility = max(kept.visibility, dropped.visibility, key=_VISIBILITIES.index)
    kept.unnamed_addr = max(kept.unnamed_addr, dropped.unnamed_addr, key=_ADDRESS_PROMISES.index)
    if kept.linkage == dropped.linkage == "common":
        kept.align = max(kept.align or 0, dropped.align or 0) or None


def _append_entries(
    new: GlobalValue, old: GlobalValue, losers: dict[GlobalValue, GlobalValue], copier: ModuleCopier
) -> None:
    entries = array_entries(old.module, old.name)
    for entry in array_entries(new.module, new.name):
        key = _constructed_global(entry)
        if key is None or key not in losers or key.is_declaration:
            copy = copier.value(entry)
            assert isinstance(copy, Constant)
            entries.append(copy)
    if entries:
        set_array(old.module, old.name, entries)


def _constructed_global(entry: Constant) -> GlobalValue | None:
    """The global that a constructor or destructor is for. It must not run for a dropped copy."""
    key = entry.element(2) if entry.type.element_count == 3 else None
    return key if isinstance(key, GlobalValue) else None
