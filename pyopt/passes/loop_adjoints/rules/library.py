"""What calls of the C, C++ and Rust libraries, and of intrinsics, mean for a derivative."""

from __future__ import annotations

from enum import Enum, auto

from pyopt.analysis.effects import may_read_memory, may_write_memory
from pyopt.ir import Function, Instruction, MDNode, MDString, Value
from pyopt.passes.loop_adjoints.rules.table import added_rule, is_defined_elsewhere, rule_for


class Role(Enum):
    ALLOCATE = auto()
    REALLOCATE = auto()
    FREE = auto()
    COPY = auto()
    FILL = auto()
    # It has a row in the derivative table.
    RULE = auto()
    # It returns its first argument.
    IDENTITY = auto()
    # It changes no number that the program can read back: printing, say.
    INERT = auto()
    # It has no derivative, though it may write to memory.
    INACTIVE = auto()
    # It computes integers from integers.
    INTEGER = auto()
    # A private copy, which is differentiated with its caller.
    PRIVATE_COPY = auto()
    UNKNOWN = auto()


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
}
_NEW = ("_Znwm", "_Znam", "_Znwj", "_Znaj")
_DELETE = ("_ZdlPv", "_ZdaPv")
_BY_NAME = {
    **dict.fromkeys(_ALLOCATORS, Role.ALLOCATE),
    **dict.fromkeys(("realloc", "__rust_realloc"), Role.REALLOCATE),
    **dict.fromkeys(("free", "__rust_dealloc"), Role.FREE),
    **dict.fromkeys(("memcpy", "memmove", "__memcpy_chk", "__memmove_chk"), Role.COPY),
    **dict.fromkeys(("llvm.memcpy", "llvm.memmove", "llvm.memcpy.inline"), Role.COPY),
    **dict.fromkeys(("memset", "__memset_chk", "llvm.memset", "llvm.memset.inline"), Role.FILL),
    **dict.fromkeys(("llvm.launder.invariant.group", "llvm.strip.invariant.group"), Role.IDENTITY),
    **dict.fromkeys(("llvm.threadlocal.address", "llvm.ssa.copy"), Role.IDENTITY),
    **dict.fromkeys(("sprintf", "snprintf", "__sprintf_chk", "__snprintf_chk"), Role.INACTIVE),
    **dict.fromkeys(("pthread_mutex_lock", "pthread_mutex_unlock"), Role.INACTIVE),
    **dict.fromkeys(("time", "clock_gettime", "gettimeofday", "rand_r"), Role.INACTIVE),
    **dict.fromkeys(
        (
            *("printf", "fprintf", "dprintf", "__printf_chk", "__fprintf_chk", "puts", "fputs"),
            *("putchar", "putc", "fputc", "fwrite", "fflush", "perror", "write", "strlen"),
            *("strcmp", "strncmp", "memcmp", "bcmp", "rand", "srand", "random", "srandom"),
            *("drand48", "lrand48", "srand48", "clock", "abs", "labs", "llabs", "usleep"),
            *("__isnan", "__isnanf", "__isinf", "__isinff", "__finite", "__fpclassify", "isnan"),
            *("isinf", "finite", "__cxa_guard_acquire", "__cxa_guard_release", "__cxa_atexit"),
            *("__rust_no_alloc_shim_is_unstable_v2", "llvm.assume", "llvm.stacksave"),
            *("llvm.stackrestore", "llvm.prefetch", "llvm.objectsize", "llvm.is.constant"),
            *("llvm.sideeffect", "llvm.donothing", "llvm.fake.use", "llvm.var.annotation"),
            *(
                "_ZNKSt5ctypeIcE13_M_widen_initEv",
                "_ZNSt9basic_iosIcSt11char_traitsIcEE5clearESt12_Ios_Iostate",
            ),
        ),
        Role.INERT,
    ),
}
# Printing in libstdc++, and printing and formatting in Rust.
_PRINTING_PREFIXES = ("_ZNSo", "_ZSt16__ostream_insert", "_ZStlsISt11char_traitsIcE", "_ZSt4endl")
_PRINTING_PARTS = tuple(
    f"3std2io5stdio{each}" for each in ("6_print", "6__print", "7_eprint", "7__eprint")
)


def _library_name(callee: Function) -> str:
    """rustc puts a mangled path before the names of its allocator."""
    name = callee.intrinsic or callee.name
    return name[name.rfind("__rust_") :] if "__rust_" in name else name


def library_role(call: Instruction) -> Role:
    """The role of a call, whatever body the module has for its callee."""
    callee = call.called_function
    if callee is None:
        return Role.UNKNOWN
    added = added_rule(callee.name)
    is_marked = any(
        a.get_string("enzyme_inactive") is not None for a in (call.attributes, callee.attributes)
    )
    if is_marked or (added is not None and not any(added.formulas)):
        return Role.INACTIVE
    if rule_for(call) is not None:
        return Role.RULE
    name = _library_name(callee)
    if name.startswith(_PRINTING_PREFIXES) or any(part in name for part in _PRINTING_PARTS):
        return Role.INERT
    if name.startswith((*_NEW, *_DELETE)) and not name.endswith(("mPv", "jPv", "PvS_")):
        return Role.ALLOCATE if name.startswith(_NEW) else Role.FREE
    if name in _BY_NAME and (is_defined_elsewhere(callee) or name.startswith("__rust_")):
        return _BY_NAME[name] if _fits(call, _BY_NAME[name], name) else Role.UNKNOWN
    if callee.intrinsic and not (may_read_memory(call) or may_write_memory(call)):
        types = [each.type.scalar for each in call.arguments]
        if all(each.is_integer for each in types) and not call.type.scalar.is_float:
            return Role.INTEGER
    return Role.UNKNOWN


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


def size_factors(allocation: Instruction) -> list[Value]:
    callee = allocation.called_function
    assert callee is not None
    return [allocation.arguments[index] for index in _ALLOCATORS.get(_library_name(callee), (0,))]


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
