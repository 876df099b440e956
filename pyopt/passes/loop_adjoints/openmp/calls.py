"""The functions of LLVM's OpenMP library, by what they mean for a derivative."""

from __future__ import annotations

from pyopt.ir import Instruction, Value

FORK = "__kmpc_fork_call"
BARRIER = "__kmpc_barrier"
CRITICAL, END_CRITICAL = "__kmpc_critical", "__kmpc_end_critical"
# The operand bundle of a call that a team of threads runs. It holds the source location.
PARALLEL = "pyopt.parallel"

ACQUIRES = (
    *(CRITICAL, "__kmpc_critical_with_hint", "__kmpc_ordered"),
    *("omp_set_lock", "omp_set_nest_lock", "pthread_mutex_lock"),
)
RELEASES = (
    *(END_CRITICAL, "__kmpc_end_ordered"),
    *("omp_unset_lock", "omp_unset_nest_lock", "pthread_mutex_unlock"),
)
# Prefixes of those that share out work. Each thread's tape records what it was given.
WORKSHARING = ("__kmpc_for_static_init", "__kmpc_dispatch_init", "__kmpc_single")
_HARMLESS = (
    *(
        "__kmpc_for_static_fini",
        "__kmpc_dispatch_",
        "__kmpc_end_single",
        "__kmpc_global_thread_num",
    ),
    *("__kmpc_master", "__kmpc_end_master", "__kmpc_masked", "__kmpc_end_masked"),
    *("__kmpc_serialized_parallel", "__kmpc_end_serialized_parallel"),
    *("__kmpc_push_num_threads", "__kmpc_push_proc_bind", "omp_get_", "omp_in_parallel"),
    *("omp_set_num_threads", "omp_init_", "omp_destroy_"),
)


def is_library_call(call: Instruction) -> bool:
    callee = call.called_function
    is_declared = callee is not None and callee.is_declaration
    return is_declared and call.callee.name.startswith(("__kmpc_", "omp_"))


def is_supported(call: Instruction) -> bool:
    """Whether a call is into the library, and touches no numbers but loop bounds."""
    if not is_library_call(call):
        return False
    name = call.callee.name
    return name in (BARRIER, *ACQUIRES, *RELEASES) or name.startswith(WORKSHARING + _HARMLESS)


def region_location(call: Instruction) -> Value | None:
    """The library's source location for a call that is a parallel region, and None for others."""
    return next((values[0] for tag, values in call.bundles if tag == PARALLEL), None)
