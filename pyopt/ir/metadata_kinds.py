"""One row for each kind of metadata attachment: where it may stand, and what passes may do with it.

A kind that is not here may mean anything. An instruction that has one is merged only with another
that has the same node, and is not moved. A function that has one is not inlined or specialized.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

# When an earlier instruction comes to stand for a later, equal one.
MergeRule = Literal[
    # It still holds, as long as the earlier instruction stays where it is.
    "keep",
    # It is a promise or a hint, and is kept only if both have the same node.
    "common",
    # It is part of what the instruction means, so the two merge only if they have the same node.
    "equal",
]
# When an instruction comes to run where the program would not have run it.
MoveRule = Literal["keep", "drop", "refuse"]
# When the function that has it is cloned. It is dropped if it belongs to the original symbol.
CloneRule = Literal["keep", "drop", "refuse"]


class MetadataKind(NamedTuple):
    """What the table says of one kind."""

    # The opcodes that may have it, with "function" and "variable" for globals. Empty if any may.
    places: tuple[str, ...] = ()
    merge: MergeRule = "common"
    move: MoveRule = "drop"
    clone: CloneRule = "keep"
    # Whether a call or callee that has it may be inlined, which loses the attachment.
    inlines: bool = True
    is_known: bool = True


_CALLS = ("call", "invoke", "callbr")
_ACCESSES = ("load", "store", "atomicrmw", "cmpxchg", "call")
_HINT = MetadataKind()
_MEANING = MetadataKind(merge="equal", move="keep")
_OF_THE_SYMBOL = MetadataKind(clone="drop")

# A name that ends in `*` stands for all that begin with it.
_TABLE = {
    # Debug info. A clone gets a subprogram of its own.
    "dbg": MetadataKind(merge="keep", clone="drop"),
    "DIAssignID heapallocsite srcloc annotation": MetadataKind(merge="keep", move="keep"),
    # A value that breaks one of these promises is poison.
    "range": MetadataKind(("load", *_CALLS), move="keep"),
    "nonnull align nofpclass": MetadataKind(("load",), move="keep"),
    "fpmath": MetadataKind(move="keep"),
    # Breaking one of these is undefined behaviour.
    "noundef": MetadataKind(merge="keep"),
    "tbaa": MetadataKind((*_ACCESSES, "va_arg"), merge="keep"),
    "dereferenceable dereferenceable_or_null": MetadataKind(("load", "inttoptr")),
    "invariant.group": MetadataKind(("load", "store")),
    "captures": MetadataKind(("store",)),
    "nofree": MetadataKind(("inttoptr",)),
    "noalias.addrspace": MetadataKind(_ACCESSES),
    "callees": _HINT,
    "tbaa.struct invariant.load alias.scope noalias": _HINT,
    "llvm.access.group llvm.mem.parallel_loop_access": _HINT,
    # Hints about speed. A clone runs less often than the profile says of the original.
    "prof": MetadataKind(clone="drop"),
    "unpredictable make.implicit irr_loop nontemporal riscv-nontemporal-domain": _HINT,
    "memprof callsite": MetadataKind(_CALLS),
    "inline_history mem.cache_hint section_prefix": _HINT,
    "amdgpu.uniform amdgpu.noclobber amdgpu.last.use": _HINT,
    "amdgpu.no.fine.grained.memory amdgpu.no.remote.memory amdgpu.ignore.denormal.mode": _HINT,
    "clang.imprecise_release clang.arc.no_objc_arc_exceptions clang.arc.copy_on_escape": _HINT,
    # They say what a branch is to become, so it stays a branch.
    "llvm.loop hlsl.controlflow.hint": MetadataKind(merge="equal", move="refuse"),
    # Later stages need these to build the right code.
    "llvm.preserve.access.index nosanitize pcsections mmra coro.outside.frame": _MEANING,
    "callee_type call_target alloc_token": MetadataKind(_CALLS, merge="equal", move="keep"),
    "spirv.Decorations": MetadataKind(merge="equal", move="refuse", clone="refuse", inlines=False),
    # They are about a symbol, or its signature.
    "type vcall_visibility kcfi_type func_sanitize callback guid": _OF_THE_SYMBOL,
    "absolute_symbol exclude PGOFuncName PGOName thinlto_src_module": _OF_THE_SYMBOL,
    "thinlto_src_file": _OF_THE_SYMBOL,
    "associated elf_section_properties": MetadataKind(("function", "variable")),
    # It keeps another symbol alive for as long as the function's code is.
    "implicit.ref": MetadataKind(("function", "variable"), inlines=False),
    # They describe an entry point of a GPU program.
    "kernel_arg_* reqd_work_group_size work_group_size_hint vec_type_hint": _OF_THE_SYMBOL,
    "max_work_group_size sycl_kernel_omit_args": _OF_THE_SYMBOL,
    "intel_reqd_sub_group_size sycl_fixed_targets": _HINT,
}

_UNKNOWN = MetadataKind(merge="equal", move="refuse", clone="refuse", inlines=False, is_known=False)
KINDS = {name: kind for names, kind in _TABLE.items() for name in names.split()}
_FAMILIES = {name[:-1]: kind for name, kind in KINDS.items() if name.endswith("*")}


def describe_kind(name: str) -> MetadataKind:
    if name in KINDS:
        return KINDS[name]
    for prefix, kind in _FAMILIES.items():
        if name.startswith(prefix):
            return kind
    return _UNKNOWN
