"""The functions whose behaviour an optimizer may know by their names alone.

A counterexample may not have one of these do just anything. The list covers all that LLVM's
`TargetLibraryInfo` knows, which a test checks, and errs on the side of having too many.
"""

from __future__ import annotations

import re

from pyopt.ir import Function

_FAMILIES = re.compile(
    r"""
    # Names that are reserved to the implementation, and the operators and library of C++.
    _[_A-Y].* | _Z(n[wa]|d[la]|N?K?St|\d+__).* | \?\?(2|3|_U|_V)@.*
    | (str|stp|mem|wcs|wmem)[a-z_]+\d* | b(copy|cmp|zero)
    | isw?(ascii|digit|alnum|alpha|lower|upper|space) | tow?(ascii|lower|upper)
    | v?(f|s|sn|d|as)?i?(printf|scanf) | ato(i|l|ll|f) | (l|ll|imax)?abs | f[fl]sl?l?
    | hton[ls] | ntoh[ls] | exec[lv]\w*
    | (vec_|aligned_|posix_)?([mcv]?alloc|pvalloc|realloc(f|array)?|free(_\w*sized)?|memalign)
    | f?(put|get)(c|s|char)(_unlocked)? | f(read|write|open|close|flush|error|eof)(_unlocked|64)?
    | [fl]?stat(vfs)?(64)? | f(seek|tell)(o|o64)?
    | (a?(sin|cos|tan)h? | atan2 | sincos | exp(2|10|m1)? | log(2|10|1p|b)? | ilogb | pow | sqrt
       | cbrt | hypot | [fc]abs | fmod | fm(in|ax)\w* | fma | fdim | floor | ceil | trunc
       | l?l?(round|rint) | roundeven | nearbyint | copysign | ldexp | frexp | modf | scalbl?n
       | rem(ainder|quo) | nan | erfc? | [tl]gamma | next(after|toward))[fl]?
    """,
    re.VERBOSE,
)
_OTHERS = """
    abort atexit exit qsort setjmp getenv unsetenv system fork uname perror
    clearerr ctermid fdopen fgetpos fsetpos fileno flockfile ftrylockfile funlockfile pclose popen
    remove rename rewind setbuf setvbuf tmpfile tmpfile64 ungetc
    access chmod chown lchown mkdir rmdir opendir closedir readlink realpath unlink utime utimes
    open open64 read write pread pwrite
    getitimer setitimer gettimeofday mktime times getlogin_r getpwnam
"""
_NAMES = frozenset(_OTHERS.split())


def is_library_function(function: Function) -> bool:
    return is_library_name(function.name)


def is_library_name(name: str) -> bool:
    name = name.removeprefix("\x01")
    return name in _NAMES or _FAMILIES.fullmatch(name) is not None
