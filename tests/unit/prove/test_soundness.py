"""Pairs that are made to mislead the prover. Each wrong one computes what its source computes."""

import shutil
import subprocess

import pytest
from prove.pairs import PRELUDE, verdict_on

from pyopt.prove.bounded.library_names import is_library_name

DECLARATIONS = """
@inner = internal global i8 0
@padded = constant {i8, i16} zeroinitializer
@one = private unnamed_addr constant i8 1
@uno = private unnamed_addr constant i8 1
@port = external global i8, !absolute_symbol !{i64 0, i64 16}
@mine = thread_local global i8 0
declare void @once() noduplicate
declare void @barrier() convergent
declare i32 @setjmp(ptr) returns_twice
declare i32 @chmod(ptr, i32)
declare void @leak(i64)
declare void @llvm.debugtrap() memory(none) willreturn nounwind
define weak i8 @replaceable() {
  ret i8 5
}
define void @spin(i1 %c) {
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}
declare ptr @malloc(i64)
!20 = distinct !{!20, !{!"llvm.loop.mustprogress"}}
"""
P, VOID = "i8 (ptr %p)", "void ()"
TOUCH, LOAD = "call void @touch(ptr %p);", "%r = load i8, ptr %p; ret i8 %r"
SPIN = "br label %l; l: br i1 %c, label %l, label %e{}; e: ret void"
SPLIT = "br i1 %c, label %a, label %b; a: {0} ret void; b: {0} ret void"
JOINED = "br i1 %c, label %a, label %b; a: br label %b; b: {0} ret void"
LOCAL = "%{} = call ptr @llvm.threadlocal.address(ptr @mine);"
START, END = (f"call void @llvm.lifetime.{each}(ptr %{{}});" for each in ("start", "end"))
TWO = "%a = alloca i8; %b = alloca i8;"
LEAK = "%i{0} = ptrtoint ptr %{0} to i64; call void @leak(i64 %i{0});"

# fmt: off
WRONG = {
    "a stack alignment is part of the call": (
        VOID, "call void @use(i8 alignstack(16) 1); ret void", "call void @use(i8 1); ret void"),
    "so is the alignment of a copy": (
        "void (ptr %p)", "call void @touch(ptr byval(i8) align 16 %p); ret void",
        "call void @touch(ptr byval(i8) %p); ret void"),
    "and that of a copied parameter": (
        "i8 (ptr byval(i8) align 16 %p)", LOAD, LOAD, "i8 (ptr byval(i8) %p)"),
    "a noduplicate call is copied": (
        "void (i1 %c)", JOINED.format("call void @once();"), SPLIT.format("call void @once();")),
    "a convergent call is split": (
        "void (i1 %c) convergent", JOINED.format("call void @barrier();"),
        SPLIT.format("call void @barrier();")),
    "a pointer replaces poison and is captured": (
        "void (ptr captures(none) %p, ptr %q)", "store ptr poison, ptr %q; ret void",
        "store ptr %p, ptr %q; ret void"),
    "an argument does not stay dereferenceable": (
        P, "%r = load i8, ptr %p;" + TOUCH + "ret i8 %r",
        "%r = load i8, ptr %p;" + TOUCH + "ret i8 %r",
        "i8 (ptr dereferenceable(1) %p)"),
    "a weak body gains an attribute": (
        "weak i8 ()", "ret i8 1", "ret i8 1", "weak i8 () nounwind"),
    "so does one of many copies": (
        "linkonce_odr i8 ()", "ret i8 1", "ret i8 1", "linkonce_odr noundef i8 ()"),
    "a weak callee is inlined": ("i8 ()", "%r = call i8 @replaceable(); ret i8 %r", "ret i8 5"),
    "a function loses its metadata": (
        "void () !kcfi_type !{i32 7}", "ret void", "ret void", VOID),
    "an intrinsic's declaration says nothing": (
        VOID, "call void @llvm.debugtrap(); ret void", "ret void"),
    "a coroutine may change threads": (
        "ptr () presplitcoroutine", LOCAL.format("a")
        + "call void @use(i8 0);" + LOCAL.format("b") + "ret ptr %b",
        LOCAL.format("a") + "call void @use(i8 0); ret ptr %a"),
    "the padding of a constant is zero": (
        "i8 ()", "%p = getelementptr i8, ptr @padded, i64 1;" + LOAD, "ret i8 9"),
    "a stored pointer has provenance": (
        "void (ptr noundef %p, ptr %q)",
        "%i = ptrtoint ptr %p to i64; store i64 %i, ptr %q, align 8; ret void",
        "store ptr %p, ptr %q; ret void"),
    "ptrtoaddr exposes nothing": (
        VOID, "%a = alloca i8;" + LEAK.format("a") + "ret void",
        "%a = alloca i8;" + LEAK.format("a").replace("ptrtoint", "ptrtoaddr") + "ret void"),
    "lifetimes let allocas share an address": (
        VOID, TWO + LEAK.format("a") + LEAK.format("b") + "ret void",
        TWO + START.format("a") + LEAK.format("a")
        + END.format("a") + START.format("b") + LEAK.format("b") + "ret void"),
    "a slot is used before its lifetime": (
        "i8 ()", "ret i8 1", "%p = alloca i8; store i8 1, ptr %p; %r = load i8, ptr %p;"
        + START.format("p") + "ret i8 %r"),
    "another thread may have an escaped alloca": (
        VOID, "%p = alloca i8;" + TOUCH + "call void @use(i8 0); ret void",
        "%p = alloca i8;" + TOUCH
        + "%v = load i8, ptr %p; store i8 %v, ptr %p; call void @use(i8 0); ret void"),
    "a loop is promised to end": (
        "void (i1 noundef %c)", SPIN.format(""), SPIN.format(", !llvm.loop !20")),
    "so is a function": (
        "void (i1 noundef %c)", SPIN.format(""), SPIN.format(""),
        "void (i1 noundef %c) willreturn"),
    "longjmp sees the latest value of a slot": (
        "i8 (ptr %b)",
        "%p = alloca i8; store i8 1, ptr %p; %j = call i32 @setjmp(ptr %b); %r = load i8, ptr %p;"
        "store i8 2, ptr %p; call void @use(i8 0); ret i8 %r",
        "%j = call i32 @setjmp(ptr %b); call void @use(i8 0); ret i8 1"),
    "a pointer to a slot is chosen at run time": (
        "i8 (i1 noundef %c, ptr %q)",
        "%a = alloca i8; store i8 1, ptr %a; %p = select i1 %c, ptr %a, ptr %q;"
        "%v = load i8, ptr %q; store i8 2, ptr %p; %r = load i8, ptr %a; ret i8 %r",
        "store i8 2, ptr %q; ret i8 1"),
    "a wide load spreads poison": (
        P, "%a = alloca i16; call void @llvm.memcpy(ptr %a, ptr %p, i64 2, i1 0);"
        " %r = load i8, ptr %a; ret i8 %r",
        "%w = load i16, ptr %p, align 1; %r = trunc i16 %w to i8; ret i8 %r"),
    "a tail call is given an alloca": (
        "i8 (i64 %n)",
        "%p = alloca i8; call void @llvm.memset(ptr %p, i8 1, i64 %n, i1 0); ret i8 0",
        "%p = alloca i8; tail call void @llvm.memset(ptr %p, i8 1, i64 %n, i1 0); ret i8 0"),
    "a function that reads is said not to": (P, LOAD, LOAD, "i8 (ptr %p) memory(argmem: write)"),
    "a loop is inlined into a function that must make progress": (
        "void (i1 noundef %c) mustprogress", "call void @spin(i1 %c); ret void", SPIN.format("")),
    "a noalias argument is read where another may write": (
        "void (ptr noalias dereferenceable(1) %p, ptr %q)", "store i8 1, ptr %q; ret void",
        "%v = load i8, ptr %p; store i8 1, ptr %q; ret void"),
    "malloc may set errno": (
        "ptr (ptr %p)", "store i8 0, ptr %p; %m = call ptr @malloc(i64 1); %v = load i8, ptr %p;"
        "store i8 %v, ptr @g; ret ptr %m",
        "store i8 0, ptr %p; %m = call ptr @malloc(i64 1); store i8 0, ptr @g; ret ptr %m"),
    "a callee may free": ("void (ptr %p)", TOUCH + "ret void", TOUCH + "ret void",
        "void (ptr %p) nofree"),
}

RIGHT = {
    "nothing outside can point to an internal variable": (
        P, "store i8 1, ptr @inner; store i8 2, ptr %p; %r = load i8, ptr @inner; ret i8 %r",
        "store i8 1, ptr @inner; store i8 2, ptr %p; ret i8 1"),
    "nor can a callee write to it": (
        "i8 ()",
        "store i8 1, ptr @inner; call void @use(i8 0); %r = load i8, ptr @inner; ret i8 %r",
        "store i8 1, ptr @inner; call void @use(i8 0); ret i8 1"),
    "equal constants may be merged": ("ptr ()", "ret ptr @one", "ret ptr @uno"),
    "and may then compare equal": ("i1 ()", "%r = icmp eq ptr @one, @uno; ret i1 %r", "ret i1 1"),
    "an absolute symbol has a range": (
        "i1 ()", "%i = ptrtoint ptr @port to i64; %r = icmp ult i64 %i, 16; ret i1 %r", "ret i1 1"),
    "the library only reads a path": (
        P, "store i8 0, ptr %p; %c = call i32 @chmod(ptr %p, i32 0);" + LOAD,
        "store i8 0, ptr %p; %c = call i32 @chmod(ptr %p, i32 0); ret i8 0"),
    "calls without effects may change places": (
        "i8 (i8 %x)",
        "%a = call i8 @pure(i8 1); %b = call i8 @pure(i8 %x); %r = sub i8 %a, %b; ret i8 %r",
        "%b = call i8 @pure(i8 %x); %a = call i8 @pure(i8 1); %r = sub i8 %a, %b; ret i8 %r"),
    "LLVM copies a few bytes as an integer": (
        "void (ptr noalias %p, ptr %q)",
        "call void @llvm.memcpy(ptr %p, ptr %q, i64 2, i1 0); ret void",
        "%v = load i16, ptr %q, align 1; store i16 %v, ptr %p, align 1; ret void"),
}
# fmt: on


def status_of(header, source, target, target_header=None):
    return verdict_on(header, source, target, target_header, PRELUDE + DECLARATIONS).status


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_change_is_not_proved(name):
    assert status_of(*WRONG[name]) != "proved"


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_change_is_not_refuted(name):
    assert status_of(*RIGHT[name]) != "refuted"


def test_the_address_of_a_pointer_that_may_move_is_not_taken_again():
    first = "%i = ptrtoint ptr addrspace(1) %p to i64; call void @leak(i64 %i);"
    source = first + "call void @leak(i64 %i); ret void"
    target = first + first.replace("%i", "%j") + "ret void"
    prelude = 'target datalayout = "ni:1"\ndeclare void @leak(i64)\n'
    verdict = verdict_on("void (ptr addrspace(1) noundef %p)", source, target, None, prelude)
    assert verdict.status == "unknown"


def test_every_function_that_llvm_knows_is_taken_for_the_library():
    tool = shutil.which("llvm-tli-checker-22") or pytest.skip("needs llvm-tli-checker-22")
    command = [tool, "--dump-tli", "--triple=x86_64-linux-gnu"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    names = [line.split("'")[1] for line in listing.splitlines() if ": '" in line]
    assert len(names) > 500
    assert [name for name in names if not is_library_name(name)] == []
