"""One row for each attribute: where it may stand, and what passes may do about it.

The rows cover LLVM's keyword attributes, and the string attributes that LLVM, clang and rustc give
a meaning. An attribute that is not here may mean anything, so code that carries one is not
inlined, specialized, merged or moved.
"""

from __future__ import annotations

import functools
from types import NoneType
from typing import Literal, NamedTuple

from pyopt.ir.attributes import Attribute
from pyopt.ir.types import Type

# What inlining does about an attribute of the callee or the caller.
InlineRule = Literal[
    # It speaks of the function as a whole, and does not matter once the call is gone.
    "ignore",
    # A callee or call that has it is never inlined.
    "never",
    # Both must have the same value, or both lack it.
    "equal",
    # If the callee has it, the caller must have it too.
    "required",
    # It is a licence, which the caller keeps only if the callee had it too.
    "both",
    # It is a demand, which the caller takes over.
    "either",
    # The caller gets the smaller number.
    "least",
    # The caller gets the larger number. A function without one has no bound.
    "greatest",
    # A caller that has a stack protector gets the stronger one. The rows go from weak to strong.
    "strongest",
]
# What a clone does: keep it, drop it since it belongs to the original symbol, or not be made.
CloneRule = Literal["keep", "drop", "refuse"]
Place = Literal["function", "parameter", "result"]
# The types of the parameters and results that may have it. The plural takes vectors too.
TypeRule = Literal["any", "integer", "integers", "floats", "pointer", "pointers"]


class AttributeRule(NamedTuple):
    """What the table says of one attribute. "function" includes the attributes of a call."""

    places: tuple[Place, ...] = ("function",)
    types: TypeRule = "any"
    inline: InlineRule = "ignore"
    clone: CloneRule = "keep"
    # Whether one call may stand for an equal one that also has it.
    merges: bool = True
    # Whether a call that has it may run where the program would not have run it.
    moves: bool = True
    # Whether a parameter that has it may be replaced by the constant that is passed for it.
    binds: bool = True
    # Whether it decides how a value is passed, so that a call must agree with its callee.
    is_abi: bool = False
    # The value of a string attribute that means the same as its absence.
    default: str = "false"
    is_known: bool = True


_PARAMETER: tuple[Place, ...] = ("parameter",)
_VALUE: tuple[Place, ...] = ("parameter", "result")
_PLAIN = AttributeRule()
_EQUAL = AttributeRule(inline="equal")
_OF_THE_SYMBOL = AttributeRule(clone="drop")
_PASSED_POINTER = AttributeRule(_PARAMETER, "pointer", binds=False, is_abi=True)
_STAYS_WHOLE = AttributeRule(inline="never", clone="refuse")

_KEYWORDS = {
    # Promises about what a function does.
    "memory nocallback nocreateundeforpoison nodivergencesource norecurse noreturn": _PLAIN,
    "nosync nounwind speculatable willreturn": _PLAIN,
    "argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly": _PLAIN,
    "nofree": AttributeRule(("function", "parameter")),
    "readnone readonly": AttributeRule(("function", "parameter"), "pointer"),
    "writeonly": AttributeRule(("function", "parameter")),
    "mustprogress": AttributeRule(inline="both"),
    "allockind allocsize vscale_range": _PLAIN,
    # Hints and requests to the optimizer and the code generator.
    "alwaysinline inlinehint noinline cold hot minsize optsize optdebug optforfuzzing": _PLAIN,
    "builtin nobuiltin nonlazybind noredzone nocf_check uwtable fn_ret_thunk_extern": _PLAIN,
    "coro_elide_safe nooutline flatten": _PLAIN,
    "alignstack": AttributeRule(("function", "parameter", "result"), is_abi=True),
    "jumptable": _OF_THE_SYMBOL,
    "optnone": AttributeRule(clone="refuse"),
    "noimplicitfloat speculative_load_hardening": AttributeRule(inline="either"),
    "ssp sspstrong sspreq": AttributeRule(inline="strongest"),
    # They change what the instructions of a body mean, or what they become.
    "null_pointer_is_valid": AttributeRule(inline="required"),
    "strictfp": AttributeRule(inline="equal", merges=False),
    "denormal_fpenv safestack shadowcallstack noprofile skipprofile": _EQUAL,
    "sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread": _EQUAL,
    "sanitize_type sanitize_numerical_stability sanitize_alloc_token": _EQUAL,
    "nosanitize_bounds nosanitize_coverage disable_sanitizer_instrumentation": _EQUAL,
    # The sanitizer checks the entry to such a function.
    "sanitize_realtime": _EQUAL,
    "sanitize_realtime_blocking": AttributeRule(inline="never"),
    # Limits on calls.
    "convergent": AttributeRule(merges=False, moves=False),
    "nomerge": AttributeRule(merges=False),
    "noduplicate": AttributeRule(moves=False),
    "returns_twice": AttributeRule(inline="never", merges=False, moves=False),
    "naked presplitcoroutine coro_only_destroy_when_complete hybrid_patchable noipa": _STAYS_WHOLE,
    # How a parameter or result is passed.
    "zeroext signext": AttributeRule(_VALUE, "integer", is_abi=True),
    "inreg noext": AttributeRule(_VALUE, is_abi=True),
    "byval byref sret nest": _PASSED_POINTER,
    "swiftself": _PASSED_POINTER._replace(types="any"),
    "swiftasync": _PASSED_POINTER._replace(types="any", inline="never"),
    "inalloca swifterror": _PASSED_POINTER._replace(inline="never"),
    "preallocated": _PASSED_POINTER._replace(places=("function", "parameter"), inline="never"),
    # What an intrinsic or inline assembly needs of an argument.
    "immarg": AttributeRule(_PARAMETER),
    "elementtype": AttributeRule(_PARAMETER, "pointer"),
    # A value that breaks one of these promises is poison.
    "nonnull": AttributeRule(_VALUE, "pointer"),
    "align": AttributeRule(("function", "parameter", "result"), "pointers"),
    "range": AttributeRule(_VALUE, "integers"),
    "nofpclass": AttributeRule(_VALUE, "floats"),
    # Breaking one of these is undefined behaviour, and they may hold only where the call stands.
    "noundef": AttributeRule(_VALUE, moves=False),
    "dereferenceable dereferenceable_or_null": AttributeRule(_VALUE, "pointer", moves=False),
    "writable initializes": AttributeRule(_PARAMETER, "pointer", moves=False),
    # What is done with a parameter.
    "noalias": AttributeRule(_VALUE, "pointer"),
    "captures nocapture allocptr": AttributeRule(_PARAMETER, "pointer"),
    "dead_on_unwind dead_on_return": AttributeRule(_PARAMETER, "pointer"),
    "returned": AttributeRule(_PARAMETER),
    "allocalign": AttributeRule(_PARAMETER, "integer"),
}

# A name that ends in `*` stands for all that begin with it.
_STRINGS = {
    # The processor, and how it computes.
    "target-cpu target-features target-abi use-soft-float split-stack": _EQUAL,
    "denormal-fp-math denormal-fp-math-f32": AttributeRule(inline="equal", default="ieee,ieee"),
    "denorms-are-zero correctly-rounded-divide-sqrt-fp-math nvptx-f32ftz": _EQUAL,
    "reciprocal-estimates mips16 nomips16 micromips nomicromips": _EQUAL,
    "tune-cpu prefer-vector-width": _PLAIN,
    "min-legal-vector-width": AttributeRule(inline="greatest"),
    "less-precise-fpmad no-infs-fp-math no-nans-fp-math": AttributeRule(inline="both"),
    "no-signed-zeros-fp-math approx-func-fp-math": AttributeRule(inline="both"),
    "unsafe-fp-math no-trapping-math": AttributeRule(inline="both"),
    "no-builtins no-builtin-* null-pointer-is-valid": AttributeRule(inline="required"),
    # The frame.
    "frame-pointer no-frame-pointer-elim no-frame-pointer-elim-non-leaf backchain": _PLAIN,
    "stackrealign no-realign-stack packed-stack disable-tail-calls warn-stack-size": _PLAIN,
    "stack-protector-buffer-size no-stack-arg-probe zero-call-used-regs": _PLAIN,
    "no_caller_saved_registers no_callee_saved_registers long-call short-call": _PLAIN,
    "probe-stack no-jump-tables profile-sample-accurate": AttributeRule(inline="either"),
    "stack-probe-size": AttributeRule(inline="least"),
    # Hardening.
    "sign-return-address": AttributeRule(inline="equal", default="none"),
    "sign-return-address-key branch-target-enforcement branch-protection-pauth-lr": _EQUAL,
    "guarded-control-stack ptrauth-* aarch64-jump-table-hardening hw-shadow-stack": _EQUAL,
    "guard_nocf cmse_nonsecure_call": _PLAIN,
    # Instrumentation. Inlining would lose the events of a function's entry and exit.
    "instrument-function-entry instrument-function-exit": AttributeRule(inline="never"),
    "instrument-function-entry-inlined instrument-function-exit-inlined": _PLAIN,
    "function-instrument xray-* fentry-call mnop-mcount mrecord-mcount": _PLAIN,
    "patchable-function patchable-function-entry patchable-function-prefix": _PLAIN,
    "patchable-function-entry-section sample-profile-suffix-elision-policy": _PLAIN,
    "use-sample-profile sanitize_thread_no_checking_at_run_time hwasan-abi": _EQUAL,
    "no-inline-line-tables trap-func-name implicit-section-name nooutline": _PLAIN,
    "bss-section data-section rodata-section relro-section": _PLAIN,
    # The compiler reports each call that is left of such a function, by its name.
    "dontcall-error dontcall-warn": _STAYS_WHOLE,
    # Something other than a call enters the function, or replaces it at run time.
    "interrupt signal thunk loader-replaceable marked_for_windows_hot_patching": _STAYS_WHOLE,
    "allow_direct_access_in_hot_patch_function": _EQUAL,
    "coroutine.presplit": _STAYS_WHOLE,
    # What the symbol is known as, or the properties of an entry point.
    "wasm-export-name wasm-import-name wasm-import-module cmse_nonsecure_entry": _OF_THE_SYMBOL,
    "hlsl.shader hlsl.numthreads hlsl.wavesize hlsl.export": _OF_THE_SYMBOL,
    "kernel omp_target_num_teams omp_target_thread_limit": _OF_THE_SYMBOL,
    "nvvm.maxntid nvvm.reqntid nvvm.minctasm nvvm.maxnreg": _OF_THE_SYMBOL,
    "nvvm.maxclusterrank nvvm.cluster_dim nvvm.blocksareclusters": _OF_THE_SYMBOL,
    "sycl-module-id referenced-indirectly fmv-features": _OF_THE_SYMBOL,
    "entry_point required_num_qubits required_num_results": _OF_THE_SYMBOL,
    "qir_profiles output_labeling_schema": _OF_THE_SYMBOL,
    # They describe the parameters, which a clone may not have.
    "alloc-family alloc-variant-zeroed vector-function-abi-variant modular-format": _OF_THE_SYMBOL,
    "commutative": _OF_THE_SYMBOL,
    # A callee that starts Arm's ZA or ZT0 state afresh would overwrite its caller's.
    "aarch64_new_za aarch64_new_zt0 aarch64_pstate_za_new": AttributeRule(inline="never"),
    "aarch64_in_za aarch64_out_za aarch64_inout_za aarch64_preserves_za": _EQUAL,
    "aarch64_in_zt0 aarch64_out_zt0 aarch64_inout_zt0 aarch64_preserves_zt0": _EQUAL,
    "aarch64_pstate_za_shared aarch64_pstate_za_preserved aarch64_za_state_agnostic": _EQUAL,
    "aarch64_pstate_sm_enabled aarch64_pstate_sm_compatible aarch64_pstate_sm_body": _EQUAL,
    # GPUs.
    "amdgpu-ieee amdgpu-dx10-clamp": AttributeRule(inline="equal", default="true"),
    "amdgpu-unsafe-fp-atomics": AttributeRule(inline="both"),
    "amdgpu-no-* amdgpu-agpr-alloc amdgpu-num-sgpr amdgpu-num-vgpr amdgpu-waves-per-eu": _PLAIN,
    "amdgpu-flat-work-group-size amdgpu-max-num-workgroups amdgpu-cluster-dims": _PLAIN,
    "amdgpu-implicitarg-num-bytes amdgpu-memory-bound amdgpu-wave-limiter": _PLAIN,
    "uniform-work-group-size sycl-optlevel llvm.assume": _PLAIN,
    "nvvm.grid_constant": AttributeRule(_PARAMETER, binds=False),
    # Garbage collection and deoptimization.
    "gc-leaf-function statepoint-id statepoint-num-patch-bytes deopt-lowering": _PLAIN,
}

# The keywords that have an argument, by the class of `Attribute.value`. Text is for lists and the
# like. All other keywords stand alone.
_ARGUMENTS: dict[str, tuple[type, ...]] = {
    "byval byref sret inalloca preallocated elementtype": (Type,),
    "align alignstack dereferenceable dereferenceable_or_null": (int,),
    "allockind captures denormal_fpenv initializes memory range": (str,),
    "allocsize nofpclass vscale_range": (int, str),
    "uwtable": (str, NoneType),
    "dead_on_return": (int, NoneType),
}
# A parameter, a result or a function may have at most one attribute of each group.
_EXCLUSIVE_KEYWORDS = (
    "byval byref inalloca preallocated nest sret",
    "byval byref inalloca preallocated nest inreg",
    "inalloca readonly",
    "sret returned",
    "zeroext signext",
    "readnone readonly writeonly",
    "readnone readonly writable",
    "noinline alwaysinline",
    "optnone optdebug optsize",
    "optnone optdebug minsize",
    "sanitize_realtime sanitize_realtime_blocking",
)
_ARM_STATES = ("new", "in", "out", "inout", "preserves")
_EXCLUSIVE_STRINGS = (
    "aarch64_pstate_sm_enabled aarch64_pstate_sm_compatible",
    " ".join(["aarch64_za_state_agnostic", *(f"aarch64_{state}_za" for state in _ARM_STATES)]),
    " ".join(["aarch64_za_state_agnostic", *(f"aarch64_{state}_zt0" for state in _ARM_STATES)]),
)
_BOOLEAN = ("", "true", "false")
# The string attributes of a function whose value is one of a few words.
_WORDS = {
    "frame-pointer": ("all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"),
    "sign-return-address": ("all", "non-leaf", "none"),
    "sign-return-address-key": ("a_key", "b_key"),
    "branch-target-enforcement branch-protection-pauth-lr guarded-control-stack": _BOOLEAN,
    "less-precise-fpmad no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math": _BOOLEAN,
    "no-inline-line-tables no-jump-tables profile-sample-accurate use-sample-profile": _BOOLEAN,
    "loader-replaceable marked_for_windows_hot_patching": _BOOLEAN,
    "allow_direct_access_in_hot_patch_function": _BOOLEAN,
}

_UNKNOWN = AttributeRule(
    places=("function", "parameter", "result"),
    inline="never",
    clone="refuse",
    merges=False,
    moves=False,
    binds=False,
    is_known=False,
)
KEYWORD_RULES = {name: rule for names, rule in _KEYWORDS.items() for name in names.split()}
ABI_ATTRIBUTES = frozenset(name for name, rule in KEYWORD_RULES.items() if rule.is_abi)
_STRING_RULES = {name: rule for names, rule in _STRINGS.items() for name in names.split()}
_FAMILIES = {name[:-1]: rule for name, rule in _STRING_RULES.items() if name.endswith("*")}
ARGUMENT_CLASSES = {name: each for names, each in _ARGUMENTS.items() for name in names.split()}
EXCLUSIVE_KEYWORDS = [frozenset(group.split()) for group in _EXCLUSIVE_KEYWORDS]
EXCLUSIVE_STRINGS = [frozenset(group.split()) for group in _EXCLUSIVE_STRINGS]
STRING_VALUES = {key: words for keys, words in _WORDS.items() for key in keys.split()}


def rule_for(attribute: Attribute) -> AttributeRule:
    if attribute.is_string:
        return _rule_for_string(attribute.name)
    return KEYWORD_RULES.get(attribute.name, _UNKNOWN)


@functools.cache
def _rule_for_string(key: str) -> AttributeRule:
    for prefix, rule in _FAMILIES.items():
        if key.startswith(prefix):
            return rule
    return _STRING_RULES.get(key, _UNKNOWN)


def is_in_force(attribute: Attribute) -> bool:
    """False for one such as `"no-nans-fp-math"="false"`, which says what its absence would."""
    return not attribute.is_string or attribute.value != rule_for(attribute).default
