"""Modules that grow in one direction each, with something in them for every pass to do."""

from __future__ import annotations

from collections.abc import Callable, Iterable

_GETTER = "@_Z37__sycl_getScalar2020SpecConstantValueIiET_PKcPKvS4_"
_PRELUDE = f"""
@symbol = private constant [2 x i8] c"n\\00"
@default = constant {{ i32 }} {{ i32 3 }}
declare i32 {_GETTER}(ptr, ptr, ptr)
define internal double @half(double %v) {{
  %r = fmul double 0.5, %v
  ret double %r
}}
define internal double @apply(ptr %callback, double %v) {{
  %r = call double %callback(double %v)
  ret double %r
}}
define i32 @size() {{
  %n = call i32 {_GETTER}(ptr @symbol, ptr @default, ptr null)
  ret i32 %n
}}
"""


def _function(lines: Iterable[str], name: str = "f") -> str:
    head = f"define double @{name}(double %x, i32 %n) {{\nentry:\n%slot = alloca double\n"
    tail = "\n%result = load double, ptr %slot\nret double %result\n}\n"
    return head + "store double %x, ptr %slot\n" + "\n".join(lines) + tail


def _work(i: int) -> str:
    return f"""%old{i} = load double, ptr %slot
%zero{i} = add i32 0, %n
%pair{i} = insertvalue {{ double, i32 }} undef, double %old{i}, 0
%part{i} = extractvalue {{ double, i32 }} %pair{i}, 0
%call{i} = call double @apply(ptr @half, double %part{i})
%new{i} = fadd double %call{i}, %x
store double %new{i}, ptr %slot"""


def functions(n: int) -> str:
    calls = (f"%r{i} = call double @g{i}(double %x, i32 %n)" for i in range(n // 2))
    return "".join(_function([_work(0)], f"g{i}") for i in range(n // 2)) + _function(calls)


def one_block(n: int) -> str:
    return _function(map(_work, range(n)))


def slots(n: int) -> str:
    allocas = (f"%s{i} = alloca double" for i in range(n))
    steps = (
        f"%v{i} = load double, ptr %{f's{i - 1}' if i else 'slot'}\n"
        f"store double %v{i}, ptr %s{i}\nbr label %b{i}\nb{i}:"
        for i in range(n)
    )
    return _function([*allocas, *steps, f"store double %v{n - 1}, ptr %slot"])


def blocks(n: int) -> str:
    return _function(
        f"%c{i} = icmp slt i32 {i}, %n\nbr i1 %c{i}, label %t{i}, label %j{i}\n"
        f"t{i}:\n{_work(i)}\nbr label %j{i}\nj{i}:"
        for i in range(n // 2)
    )


def loop_nesting(n: int) -> str:
    depth = range(n // 2)
    heads = (
        f"br label %h{i}\nh{i}:\n"
        f"%i{i} = phi i32 [ 0, %{f'h{i - 1}' if i else 'entry'} ], [ %k{i}, %l{i} ]"
        for i in depth
    )
    latches = (
        f"br label %l{i}\nl{i}:\n%k{i} = add i32 1, %i{i}\n%c{i} = icmp slt i32 %k{i}, %n\n"
        f"br i1 %c{i}, label %h{i}, label %e{i}\ne{i}:"
        for i in reversed(depth)
    )
    return _function([*heads, _work(0), *latches])


def loops(n: int) -> str:
    return _function(
        f"br label %p{i}\np{i}:\nbr label %h{i}\nh{i}:\n"
        f"%i{i} = phi i32 [ 0, %p{i} ], [ %k{i}, %h{i} ]\n{_work(i)}\n"
        f"%k{i} = add i32 1, %i{i}\n%c{i} = icmp slt i32 %k{i}, %n\n"
        f"br i1 %c{i}, label %h{i}, label %e{i}\ne{i}:"
        for i in range(n // 2)
    )


def _switch(n: int) -> str:
    cases = "\n".join(f"    i32 {i}, label %c{i}" for i in range(n))
    return f"switch i32 %n, label %join [\n{cases}\n  ]"


def switch(n: int) -> str:
    cases = (f"c{i}:\nstore double {i}.0, ptr %slot\nbr label %join" for i in range(n))
    return _function([_switch(n), *cases, "join:"])


def phi(n: int) -> str:
    cases = (f"c{i}:\n%v{i} = fadd double {i}.0, 1.0\nbr label %join" for i in range(n))
    edges = ", ".join(f"[ %v{i}, %c{i} ]" for i in range(n))
    merge = f"join:\n%all = phi double [ %x, %entry ], {edges}\nstore double %all, ptr %slot"
    return _function([_switch(n), *cases, merge])


def uses(n: int) -> str:
    sums = (
        f"%u{i} = fmul double 2.0, %x\n%t{i + 1} = fadd double %u{i}, %t{i}" for i in range(2 * n)
    )
    return _function(["%t0 = fneg double %x", *sums, f"store double %t{2 * n}, ptr %slot"])


def second_derivative(n: int) -> str:
    """Loops that each test for room on the tape, in a gradient that is differentiated again."""
    loops = (
        f"br label %p{i}\np{i}:\nbr label %h{i}\nh{i}:\n%old{i} = load double, ptr %slot\n"
        f"%new{i} = fmul double %old{i}, %x\nstore double %new{i}, ptr %slot\n"
        f"%c{i} = fcmp ogt double %new{i}, {i}.0\nbr i1 %c{i}, label %h{i}, label %e{i}\ne{i}:"
        for i in range(n // 4)
    )
    slope = "%d = call double (...) @__enzyme_autodiff(ptr @inner, double %x, i32 %n)"
    return (
        "declare double @__enzyme_autodiff(...)\n"
        + _function(loops, "inner")
        + _function([slope, "store double %d, ptr %slot"])
    )


def initializer(n: int) -> str:
    row = "{ i32, i32, ptr }"
    rows = ", ".join(f"{row} {{ i32 {i}, i32 undef, ptr @half }}" for i in range(n))
    loads = (
        f"%p{i} = getelementptr {row}, ptr @table, i32 {i}\n%v{i} = load i32, ptr %p{i}"
        for i in range(n)
    )
    return f"@table = constant [{n} x {row}] [{rows}]\n" + _function(loads)


def metadata_chain(n: int) -> str:
    scopes = (
        f"!{i + 1} = distinct !DILexicalBlock(scope: !{i}, file: !1)" for i in range(3, 5 * n)
    )
    return "\n".join(
        [
            "define internal double @deep(ptr %callback, double %v) !dbg !3 {",
            f"%r = call double %callback(double %v), !dbg !DILocation(line: 1, scope: !{5 * n})",
            "ret double %r\n}",
            _function(["%d = call double @deep(ptr @half, double %x)\nstore double %d, ptr %slot"]),
            "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}",
            "!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)",
            '!1 = !DIFile(filename: "a.c", directory: "/")',
            '!2 = !{i32 2, !"Debug Info Version", i32 3}',
            '!3 = distinct !DISubprogram(name: "deep", spFlags: DISPFlagDefinition, unit: !0)',
            *scopes,
        ]
    )


DIRECTIONS: dict[str, Callable[[int], str]] = {
    grow.__name__.replace("_", "-"): grow
    for grow in (
        *(functions, one_block, slots, blocks, loops, loop_nesting),
        *(switch, phi, uses, initializer, metadata_chain, second_derivative),
    )
}


def module_text(direction: str, size: int) -> str:
    return _PRELUDE + DIRECTIONS[direction](size)
