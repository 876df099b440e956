"""Calls to the C library, to callees with attributes, and to functions of the module."""

import pytest
from prove.pairs import PRELUDE, verdict_on

DECLARATIONS = """
@text = constant [3 x i8] c"ab\\00"
declare i32 @abs(i32)
declare i32 @ffs(i32)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @putchar(i32)
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @look(ptr) memory(read)
define internal i8 @clamp(i8 noundef %x) {
  %low = icmp slt i8 %x, 0
  br i1 %low, label %zero, label %same
zero:
  ret i8 0
same:
  ret i8 %x
}
"""
X, PQ = "i32 (i32 noundef %x)", "i1 (ptr %p, ptr %q)"
COMPARE = "%c = call i32 @memcmp(ptr %p, ptr %q, i64 {}); %r = icmp {} i32 %c, 0; ret i1 %r"
BYTES = "%a = load i8, ptr %p; %b = load i8, ptr %q; %r = icmp {} i8 %a, %b; ret i1 %r"
PRINT = "%n = call i32 (ptr, ...) @printf(ptr @text, i32 {}); ret i32 0"
CLAMP = "%r = call i8 @clamp(i8 %x); ret i8 %r"
ZEROED = (
    "%p = call ptr @calloc(i64 1, i64 4); %v = load i8, ptr %p; store i8 {}, ptr @g; ret ptr %p"
)
FILLED = "%p = call ptr @malloc(i64 4); store i8 {}, ptr %p; ret ptr %p"
READ = "%r = load i8, ptr %p; ret i8 %r"

# fmt: off
CASES = [
    ("proved", X, "%r = call i32 @abs(i32 %x); ret i32 %r",
     "%r = call i32 @llvm.abs(i32 %x, i1 1); ret i32 %r"),
    ("proved", X, "%r = call i32 @ffs(i32 24); ret i32 %r", "ret i32 4"),
    ("refuted", X, "%r = call i32 @ffs(i32 24); ret i32 %r", "ret i32 3"),
    ("unknown", X, "%r = call i32 @ffs(i32 24) nobuiltin; ret i32 %r", "ret i32 4"),
    ("unknown", X + ' "no-builtins"', "%r = call i32 @ffs(i32 24); ret i32 %r", "ret i32 4"),
    ("proved", "i64 ()", "%r = call i64 @strlen(ptr @text); ret i64 %r", "ret i64 2"),
    ("refuted", "i64 ()", "%r = call i64 @strlen(ptr @text); ret i64 %r", "ret i64 3"),
    ("unknown", "i64 (ptr %p)", "%r = call i64 @strlen(ptr %p); ret i64 %r",
     "%n = call i64 @strlen(ptr %p); %r = and i64 %n, 255; ret i64 %r"),
    ("proved", PQ, COMPARE.format(1, "slt"), BYTES.format("ult")),
    ("refuted", PQ, COMPARE.format(1, "slt"), BYTES.format("slt")),
    ("refuted", PQ, COMPARE.format(2, "eq"), BYTES.format("eq")),
    ("proved", "ptr ()", ZEROED.format("%v"), ZEROED.format("0")),
    ("refuted", "ptr ()", FILLED.format(1), FILLED.format(2)),
    ("proved", "void ()", "%p = call ptr @malloc(i64 4); call void @free(ptr null); ret void",
     "ret void"),
    ("unknown", "void ()", "%p = call ptr @malloc(i64 4); call void @free(ptr %p); ret void",
     "ret void"),
    ("refuted", X, "%r = call i32 @putchar(i32 65); ret i32 0",
     "%r = call i32 @putchar(i32 66); ret i32 0"),
    ("refuted", X, PRINT.format(1), PRINT.format(2)),
    ("unknown", X, PRINT.format(1), "%r = call i32 @putchar(i32 65); ret i32 0"),
    ("proved", "i8 (ptr %p)", "store i8 1, ptr %p; call void @look(ptr %p);" + READ,
     "store i8 1, ptr %p; call void @look(ptr %p); ret i8 1"),
    ("proved", "i8 (i8 %x)", CLAMP, "%r = call i8 @llvm.smax(i8 %x, i8 0); ret i8 %r"),
    ("refuted", "i8 (i8 %x)", CLAMP, "%r = call i8 @llvm.smin(i8 %x, i8 0); ret i8 %r"),
    ("proved", "i8 (ptr %p)", READ, READ,
     "i8 (ptr readonly captures(none) %p) nofree nosync nounwind willreturn norecurse"
     " memory(argmem: read)"),
]
# fmt: on


@pytest.mark.parametrize("case", CASES)
def test_calls_with_a_known_meaning(case):
    status, header, source, target, *target_header = case
    prelude = PRELUDE + DECLARATIONS
    verdict = verdict_on(header, source, target, next(iter(target_header), None), prelude)
    assert verdict.status == status, verdict.detail
