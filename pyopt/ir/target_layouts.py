"""The layouts that `opt` 22 assumes for a module that has a triple but no `target datalayout`.

Only the parts that bear on sizes, alignments and address spaces are listed.
"""

from __future__ import annotations

import re

_X86_POINTERS = "p270:32:32-p271:32:32-p272:64:64"
_X86_32 = f"p:32:32-{_X86_POINTERS}"
_WIDE = "i64:64-i128:128"
_SMALL_INTEGERS = "i8:8:32-i16:16:32"
_GPU = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
_AMD_POINTERS = (
    "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32"
)
_POWER_VECTORS = "v256:256-v512:512"
_SYSTEM_Z = "E-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16"
_WASM = f"p10:8:8-p20:8:8-{_WIDE}-ni:1:10:20"
_APPLE = "darwin|macos|ios|tvos|watchos|xros|driverkit|bridgeos"
_WINDOWS = "windows|win32"

# Each row has a pattern for the architecture, and a layout for each variant of it. A variant is a
# pattern to find in the rest of the triple, and the first one that is found decides.
_ARCHITECTURES: dict[str, dict[str, str]] = {
    "x86_64h?|amd64": {
        "x32$": f"{_X86_32}-{_WIDE}-f80:128",
        "": f"{_X86_POINTERS}-{_WIDE}-f80:128",
    },
    "(aarch64|arm64)_32": {_APPLE: f"{_X86_32}-{_WIDE}"},
    "aarch64(_be)?|arm64(e|ec)?": {
        f"{_APPLE}|{_WINDOWS}|macho|uefi": f"{_X86_POINTERS}-{_WIDE}",
        "ilp32": f"{_X86_32}-{_SMALL_INTEGERS}-{_WIDE}",
        "": f"{_X86_POINTERS}-{_SMALL_INTEGERS}-{_WIDE}",
    },
    r"spir(64)?|spirv64(v[\d.]+)?": {
        "amdhsa": f"{_GPU}-G1-P4",
        "^intel": f"{_GPU}-G1-P9",
        "": f"{_GPU}-G1",
    },
    r"spirv32(v[\d.]+)?": {"": f"p:32:32-{_GPU}-G1"},
    r"spirv[\d.]*": {"": f"{_GPU}-G10"},
    "nvptx64": {"": f"p6:32:32-{_WIDE}-i256:256-v16:16-v32:32"},
    "nvptx": {"": f"p:32:32-{_WIDE}-i256:256-v16:16-v32:32"},
    r"amdgcn|amdgpu[\d.]*": {"": f"{_AMD_POINTERS}-{_GPU}-v2048:2048-A5-G1-ni:7:8:9"},
    "r600": {"": f"p:32:32-{_GPU}-v2048:2048-A5-G1"},
    r"dxil(v[\d.]+)?": {"": "p:32:32-i1:32-i64:64-v48:16-v96:32-v192:64"},
    "i[3-9]86": {
        "elfiamcu": f"{_X86_32}-i64:32-f64:32-f128:32-a:0:32",
        f"({_WINDOWS})-(gnu|itanium|cygnus)": f"{_X86_32}-{_WIDE}-f80:32-a:0:32",
        _WINDOWS: f"{_X86_32}-{_WIDE}-f80:128-a:0:32",
        _APPLE: f"{_X86_32}-i128:128-f64:32:64-f80:128",
        "": f"{_X86_32}-i128:128-f64:32:64-f80:32",
    },
    "(arm|thumb)v7k": {_APPLE: "p:32:32-i64:64-a:0:32"},
    r"(arm|thumb)v[\d.]+e?m(\.\w+)?": {_APPLE: "p:32:32-i64:64-v128:64:128-a:0:32"},
    r"(arm|thumb|xscale)(eb)?(v[\w.]+)?": {
        f"({_APPLE}|netbsd)(?!.*eabi)": "p:32:32-f64:32:64-v64:32:64-v128:32:128-a:0:32",
        "": "p:32:32-i64:64-v128:64:128-a:0:32",
    },
    "(riscv32|loongarch32)(be)?": {"": "p:32:32-i64:64"},
    "(riscv64|loongarch64)(be)?|bpf(e[bl])?|sparc(v9|64)": {"": _WIDE},
    "sparc(el)?": {"": f"p:32:32-{_WIDE}-f128:64"},
    "(powerpc|ppc)64(le)?": {
        "aix": f"{_WIDE}-f64:32:64-{_POWER_VECTORS}",
        "linux": f"{_WIDE}-{_POWER_VECTORS}",
        "lv2": f"p:32:32-{_WIDE}",
        "": _WIDE,
    },
    "(powerpc|ppc)(32|spe)?(le)?": {"aix": "p:32:32-i64:64-f64:32:64", "": "p:32:32-i64:64"},
    "s390x|systemz": {"zos": f"{_SYSTEM_Z}-p1:32:32", "": _SYSTEM_Z},
    "mips(isa)?64(r6)?(el)?": {
        "abin32": f"p:32:32-{_SMALL_INTEGERS}-{_WIDE}",
        "": f"{_SMALL_INTEGERS}-{_WIDE}",
    },
    "mips(isa32)?(r6)?(el)?|xtensa": {"": f"p:32:32-{_SMALL_INTEGERS}-i64:64"},
    "wasm32": {"emscripten": f"p:32:32-{_WASM}-f128:64", "": f"p:32:32-{_WASM}"},
    "wasm64": {"emscripten": f"{_WASM}-f128:64", "": _WASM},
    "avr": {"": "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:8"},
    "msp430": {"": "p:16:16-i32:16-i64:16-f32:16-f64:16-a:8"},
    "m68k": {"": "E-p:32:16:32-i32:16:32-a:0:16"},
    "lanai": {"": "E-p:32:32-i64:64-a:0:32"},
    "hexagon": {"": "p:32:32-a:0-i64:64-v32:32-v512:512-v1024:1024-v2048:2048"},
    "csky": {"": "p:32:32-i64:32-f64:32-v64:32-v128:32-a:0:32"},
    "arc|xcore": {"": f"p:32:32-i1:8:32-{_SMALL_INTEGERS}-i64:32-f64:32-a:0:32"},
    "ve": {"": "i64:64-" + "-".join(f"v{64 << power}:64" for power in range(9))},
    # No target at all, which is the same as having no triple.
    "(unknown)?": {"": ""},
}
# The architectures that share a row with one of the other byte order.
_BIG_ENDIAN = r".*(eb|be)(v.*)?|(mips|sparc|powerpc|ppc).*(?<!el)(?<!le)"


def layout_for_triple(triple: str) -> str | None:
    """The layout string for a target, or None if the target is not known."""
    architecture, _, system = triple.partition("-")
    for family, variants in _ARCHITECTURES.items():
        if re.fullmatch(family, architecture):
            for variant, layout in variants.items():
                if re.search(variant, system):
                    return f"E-{layout}" if re.fullmatch(_BIG_ENDIAN, architecture) else layout
    return None
