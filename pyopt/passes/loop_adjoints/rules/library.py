"""What calls of the C, C++ and Rust libraries, and of intrinsics, mean for a derivative.

Each call has one role, which is found from the callee's name and attributes. A call whose role is
UNKNOWN is differentiated through its body if it has one, and is otherwise refused if it is active.
"""

from __future__ import annotations

import re
from enum import Enum, auto

from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.ir import ConstantString, Function, GlobalVariable, Instruction, MDNode, MDString, Value
from pyopt.ir.intrinsics import ASSUME_LIKE, MEM_SETS, MEM_TRANSFERS
from pyopt.passes.loop_adjoints.openmp import calls as openmp
from pyopt.passes.loop_adjoints.rules.barriers import (
    ALLOCATED,
    EXTERNAL,
    INACTIVE,
    REALLOCATED,
    RELEASE,
    STOP_GRADIENT,
    is_barrier,
)
from pyopt.passes.loop_adjoints.rules.table import added_rule, is_defined_elsewhere, rule_for


class Role(Enum):
    """How the analyses and the code generators treat a call."""

    ALLOCATE = auto()
    REALLOCATE = auto()
    FREE = auto()
    COPY = auto()
    FILL = auto()
    # It has a row in the derivative table.
    RULE = auto()
    # The source registers functions that compute its derivative.
    CUSTOM = auto()
    # It returns its first argument.
    IDENTITY = auto()
    # It changes no number that the program can read back: printing, say.
    INERT = auto()
    # It has no derivative, though it may write to memory.
    INACTIVE = auto()
    # It works on text, streams, files or other data that has no derivative.
    NON_NUMERIC = auto()
    # It is one of the identity functions in `barriers.py` that stop a derivative.
    BARRIER = auto()
    # It reads or changes the links between the nodes of a `std::list` or `std::map`.
    LINK = auto()
    # It computes integers from integers.
    INTEGER = auto()
    # A private copy, which is differentiated with its caller.
    PRIVATE_COPY = auto()
    UNKNOWN = auto()


# The string attribute of a user's allocator. Its value is the index of the size parameter.
CUSTOM_ALLOCATOR = "enzyme_allocator"
# The string attribute of a call in a private copy that is to use a registered derivative.
USES_CUSTOM_RULE = "pyopt-custom-rule"
# The functions that stand for the outcome of an `invoke`; see `prepare/canonical.py`.
UNWINDING = "pyopt.unwinding"
# The string attribute of a gradient that runs parts of its function again from checkpoints.
REPLAYS = "pyopt-replays"
ITERATIONS = "__enzyme_iter"

# The arguments whose product is the size in bytes.
_ALLOCATORS = {
    "malloc": (0,),
    "calloc": (0, 1),
    "aligned_alloc": (1,),
    "memalign": (1,),
    "__rust_alloc": (0,),
    "__rust_alloc_zeroed": (0,),
    "realloc": (1,),
    "__rust_realloc": (3,),
    ALLOCATED: (0,),
    REALLOCATED: (1,),
}
_NEW = ("_Znwm", "_Znam", "_Znwj", "_Znaj")
_DELETE = ("_ZdlPv", "_ZdaPv")
_PLACEMENT = ("mPv", "jPv", "PvS_")
_INERT = (
    *("printf", "__printf_chk", "vprintf", "__vprintf_chk", "puts", "fputs", "putchar", "putc"),
    *("fputc", "fflush", "perror", "strlen", "strcmp", "strncmp", "memcmp", "bcmp", "rand"),
    *("srand", "random", "srandom", "drand48", "lrand48", "srand48", "clock", "abs", "labs"),
    *(
        "llabs",
        "usleep",
        "sched_yield",
        "sleep",
        "getenv",
        "__errno_location",
        "__isnan",
        "__isnanf",
        "__isinf",
    ),
    *("__isinff", "__finite", "__fpclassify", "isnan", "isinf", "finite", "__cxa_atexit"),
    *("__cxa_guard_acquire", "__cxa_guard_release", "__cxa_guard_abort", "__cxa_thread_atexit"),
    *("__cxa_allocate_exception", "__cxa_free_exception", "__cxa_throw", "__cxa_rethrow"),
    *("__cxa_begin_catch", "__cxa_end_catch", "__cxa_get_exception_ptr", "_Unwind_RaiseException"),
    *("__rust_no_alloc_shim_is_unstable_v2", "llvm.stacksave", "llvm.stackrestore"),
    *("llvm.prefetch", "llvm.objectsize", "llvm.is.constant", "llvm.fake.use"),
    *("llvm.var.annotation", "llvm.invariant.start", "_ZSt11_Hash_bytesPKvmm"),
    *ASSUME_LIKE,
)
_BY_NAME = {
    **dict.fromkeys(_ALLOCATORS, Role.ALLOCATE),
    **dict.fromkeys(("realloc", "__rust_realloc", REALLOCATED), Role.REALLOCATE),
    **dict.fromkeys(("free", "__rust_dealloc", RELEASE), Role.FREE),
    **dict.fromkeys(("memcpy", "memmove", "__memcpy_chk", "__memmove_chk"), Role.COPY),
    **dict.fromkeys(MEM_TRANSFERS, Role.COPY),
    **dict.fromkeys(("memset", "__memset_chk", *MEM_SETS), Role.FILL),
    **dict.fromkeys(("llvm.launder.invariant.group", "llvm.strip.invariant.group"), Role.IDENTITY),
    **dict.fromkeys(("llvm.threadlocal.address", "llvm.ssa.copy"), Role.IDENTITY),
    **dict.fromkeys(_INERT, Role.INERT),
}
_NON_NUMERIC_C = re.compile(
    r"""(__isoc\d\d_|__)?(
      v?(f|d|s|sn|as)printf | v?[fs]?scanf | strto(d|f|ld|l|ll|ul|ull) | ato(f|i|l|ll)
    | f(open|open64|close|seek|seeko|tell|eof|error|read|write|gets|getc|ileno) | getc | getline
    | tmpfile | tmpfile64 | rewind | p?read | p?write | open | close | lseek | remove
    | strn?(cpy|cat|dup) | strr?chr | strstr | strtok | strerror
    | time | clock_gettime | gettimeofday | rand_r | [enj]rand48 | pthread_mutex_(un|try)?lock
    )(_chk|_unlocked)?""",
    re.VERBOSE,
)
# The start of a mangled name in libstdc++ or libc++.
_NON_NUMERIC_CPP = re.compile(
    r"""_ZN?K?(
      S[osid] | SaIcE[CD] | 9__gnu_cxx(12__to_xstring|6__stoa)
    | St(3__1|7__cxx11)?(
        \d+(basic_([io]?(string|f)?stream|(string|file|stream)buf|ios|string)I[cw]
           | ios_base | locale | ctype | __basic_file | __ostream_insert | endl | flushI | getlineI
           | to_stringE | sto(d|f|ld|i|l|ll|ul|ull)E | chrono3_V2
           | ([a-z]+_error|invalid_argument|out_of_range|exception)([CD]\d|4what))
      | (ls|rs|pl)I([cw]St11char_traits|St11char_traits)
      | 8__detail20_Prime_rehash_policy)
    )""",
    re.VERBOSE,
)
_RUST_PRINTING = re.compile(r"3std2io5stdio(6__?print|7__?eprint)")
# For each of libstdc++'s routines on nodes, the offsets in a node of the links that it uses.
_TREE_LINKS, _LIST_LINKS = (8, 16, 24), (0, 8)
_LINKS = {
    "_ZSt18_Rb_tree_increment": _TREE_LINKS,
    "_ZSt18_Rb_tree_decrement": _TREE_LINKS,
    "_ZSt29_Rb_tree_insert_and_rebalance": _TREE_LINKS,
    "_ZSt28_Rb_tree_rebalance_for_erase": _TREE_LINKS,
    "_ZNSt8__detail15_List_node_base": _LIST_LINKS,
}


def library_name(callee: Function) -> str:
    """The name that the tables use. rustc puts a mangled path before those of its allocator."""
    name = callee.intrinsic or callee.name
    return name[name.rfind("__rust_") :] if "__rust_" in name else name


def is_marked_inactive(call: Instruction) -> bool:
    callee = call.called_function
    if call.attributes.get_string(INACTIVE) is not None:
        return True
    if callee is None:
        return False
    added = added_rule(callee.name)
    has_empty_rule = added is not None and not any(added.formulas)
    return has_empty_rule or callee.attributes.get_string(INACTIVE) is not None


def library_role(call: Instruction) -> Role:
    """The role of a call, whatever body the module has for its callee."""
    callee = call.called_function
    if is_marked_inactive(call):
        return Role.INACTIVE
    if callee is None:
        return Role.UNKNOWN
    if call.attributes.get_string(USES_CUSTOM_RULE) is not None:
        return Role.CUSTOM
    if is_barrier(call, STOP_GRADIENT) or is_barrier(call, EXTERNAL):
        return Role.BARRIER
    if is_custom_allocation(call):
        return Role.ALLOCATE
    if rule_for(call) is not None:
        return Role.RULE
    if (role := _role_by_name(call, callee)) is not None:
        return role
    if callee.intrinsic and not (may_read_memory(call) or may_write_memory(call)):
        types = [each.type.scalar for each in call.arguments]
        if all(each.is_integer for each in types) and not call.type.scalar.is_float:
            return Role.INTEGER
    return Role.UNKNOWN


def _role_by_name(call: Instruction, callee: Function) -> Role | None:
    name = library_name(callee)
    if name.startswith(UNWINDING) or ITERATIONS in name or _RUST_PRINTING.search(name):
        return Role.INERT
    if openmp.is_supported(call):
        return Role.INERT
    if name.startswith((*_NEW, *_DELETE)) and not name.endswith(_PLACEMENT):
        return Role.ALLOCATE if name.startswith(_NEW) else Role.FREE
    if _NON_NUMERIC_CPP.match(name):
        return Role.NON_NUMERIC
    if not is_defined_elsewhere(callee) and not name.startswith("__rust_"):
        return None
    if name in _BY_NAME:
        return _BY_NAME[name] if _fits(call, _BY_NAME[name], name) else None
    if _NON_NUMERIC_C.fullmatch(name):
        # Only its format tells which of its arguments `scanf` fills with floats.
        return None if "scanf" in name and scanf_format(call) is None else Role.NON_NUMERIC
    return Role.LINK if link_offsets(call) else None


def _fits(call: Instruction, role: Role, name: str) -> bool:
    """Whether a function that has a library's name has its parameters too."""
    types = [each.type for each in call.arguments]
    sizes = (2,) if role in (Role.COPY, Role.FILL) else _ALLOCATORS.get(name, ())
    pointers = {Role.COPY: (0, 1), Role.FILL: (0,), Role.FREE: (0,), Role.REALLOCATE: (0,)}
    return (
        all(index < len(types) and types[index].is_integer for index in sizes)
        and all(index < len(types) and types[index].is_pointer for index in pointers.get(role, ()))
        and (name not in _ALLOCATORS or call.type.is_pointer)
    )


def scanf_format(call: Instruction) -> bytes | None:
    """The last fixed argument of a variadic call, if it is a constant string."""
    signature = call.function_type
    if not signature.is_vararg or not signature.parameters:
        return None
    text = call.operand(len(signature.parameters) - 1)
    if isinstance(text, Instruction) and is_barrier(text, EXTERNAL):
        text = text.operand(0)
    string = text.initializer if isinstance(text, GlobalVariable) and text.is_constant else None
    return string.data if isinstance(string, ConstantString) else None


def link_offsets(call: Instruction) -> tuple[int, ...]:
    """Where the nodes that a call works on keep their links, for 64-bit pointers."""
    name = call.callee.name
    return next((offsets for prefix, offsets in _LINKS.items() if name.startswith(prefix)), ())


def changes_links(call: Instruction) -> bool:
    """False for the routines that only step to a neighbouring node."""
    return "crement" not in call.callee.name


def is_custom_allocation(value: Value) -> bool:
    callee = value.called_function if isinstance(value, Instruction) else None
    return callee is not None and callee.attributes.get_string(CUSTOM_ALLOCATOR) is not None


def is_freed_unseen(value: Value) -> bool:
    """Whether an allocation is by code whose freeing cannot be seen or put off."""
    callee = value.called_function if isinstance(value, Instruction) else None
    return is_custom_allocation(value) or (
        callee is not None and callee.name in (ALLOCATED, REALLOCATED)
    )


def is_delete(call: Instruction) -> bool:
    return call.callee.name.startswith(_DELETE)


def is_new(call: Instruction) -> bool:
    return call.opcode.is_call and call.callee.name.startswith(_NEW)


def plain_new(call: Instruction) -> str:
    """The name of the same operator without its alignment or `nothrow` parameter."""
    return call.callee.name[: len(_NEW[0])]


def plain_delete(call: Instruction) -> str:
    """The name of the same operator without its size or alignment parameter."""
    return call.callee.name[: len(_DELETE[0])]


def size_factors(allocation: Instruction) -> list[Value]:
    callee = allocation.called_function
    assert callee is not None
    if (index := callee.attributes.get_string(CUSTOM_ALLOCATOR)) is not None:
        return [allocation.arguments[int(index)]]
    return [allocation.arguments[index] for index in _ALLOCATORS.get(library_name(callee), (0,))]


def may_overlap_itself(copy: Instruction) -> bool:
    return "memmove" in copy.callee.name


def type_tag(access: Instruction) -> tuple[str, bool]:
    """The scalar type that `!tbaa` names, if any, and whether that is a field of a struct."""
    return read_type_tag(access.metadata.get("tbaa"))


def read_type_tag(tag: object) -> tuple[str, bool]:
    if isinstance(tag, MDNode) and len(tag.elements) >= 3:
        base, scalar = tag.elements[:2]
        name = scalar.elements[0] if isinstance(scalar, MDNode) and scalar.elements else None
        if isinstance(name, MDString):
            is_pointer = name.text.endswith(" pointer") or name.text[:3] in ("p1 ", "p2 ", "p3 ")
            return "pointer" if is_pointer else name.text, base is not scalar
    return "", False


# The tag of the integers that a generated derivative saves; they never hold a float's bits.
TAPE_INTEGER = "tape integer"
INTEGER_TAGS = ("int", "long", "long long", "short", "bool", "_Bool", TAPE_INTEGER)
_DISTINCT_TAGS = ("double", "float", "int", "long", "short", "pointer")


def distinct_type_tag(access: Instruction) -> str:
    """By the rules of C, accesses with two different tags of this kind are to different memory."""
    tag = type_tag(access)[0]
    return tag if tag in _DISTINCT_TAGS and not access.opcode.is_call else ""
