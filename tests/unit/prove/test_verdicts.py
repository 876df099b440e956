"""Pairs of functions with known answers. A wrong pair sits next to the right one it resembles."""

import pytest
from prove.pairs import PRELUDE, verdict_on

import pyopt
from pyopt.prove.check import check_refinement
from pyopt.prove.snapshot import Snapshot


def check(status, *pair):
    verdict = verdict_on(*pair)
    assert verdict.status == status, verdict.detail


X, XY, DEFINED = "i8 (i8 %x)", "i8 (i8 %x, i8 %y)", "i8 (i8 noundef %x)"
HALF = "half (half %x)"


def unary(operation, type="i8"):
    return f"%r = {operation}; ret {type} %r"


def flushing(mode):
    return f'half () "denormal-fp-math"="{mode}"'


def half(operation):
    return unary(operation, "half")


# fmt: off
UNDEF_AND_POISON = [
    ("proved", X, unary("add nsw i8 %x, 1"), unary("add i8 %x, 1")),
    ("refuted", X, unary("add i8 %x, 1"), unary("add nsw i8 %x, 1")),
    ("proved", X, unary("add i8 %x, %x"), unary("shl i8 %x, 1")),
    ("refuted", X, unary("shl i8 %x, 1"), unary("add i8 %x, %x")),
    ("proved", DEFINED, unary("shl i8 %x, 1"), unary("add i8 %x, %x")),
    ("proved", X, unary("add i8 %x, undef"), "ret i8 undef"),
    ("refuted", X, unary("and i8 %x, undef"), "ret i8 undef"),
    ("proved", X, unary("and i8 %x, undef"), "ret i8 0"),
    ("refuted", X, "ret i8 undef", "ret i8 poison"),
    ("proved", X, "ret i8 %x", unary("freeze i8 %x")),
    ("refuted", X, unary("freeze i8 %x"), "ret i8 %x"),
    ("proved", DEFINED, unary("freeze i8 %x"), "ret i8 %x"),
    ("refuted", X, unary("freeze i8 undef"), "ret i8 undef"),
    ("proved", X, unary("freeze i8 poison"), "ret i8 42"),
    ("proved", X, "%a = freeze i8 %x; %b = freeze i8 %x;" + unary("sub i8 %a, %b"), "ret i8 0"),
    ("refuted", X, "%a = freeze i8 %x;" + unary("sub i8 %a, %a"),
     "%a = freeze i8 %x; %b = freeze i8 %x;" + unary("sub i8 %a, %b")),
    # Any two values of undef are covered by some choice of the freezes, but not all at once.
    ("unknown", "i2 ()",
     "%a = freeze i2 undef; %b = freeze i2 undef;" + unary("select i1 undef, i2 %a, i2 %b", "i2"),
     "ret i2 undef"),
    ("refuted", "i8 (i1 %c, i8 %x)", unary("select i1 %c, i8 %x, i8 undef"), "ret i8 %x"),
    ("refuted", "i1 (i1 %a, i1 %b)", unary("select i1 %a, i1 %b, i1 0", "i1"),
     unary("and i1 %a, %b", "i1")),
    ("proved", XY, "%d = udiv i8 %x, %y; ret i8 0", "ret i8 0"),
    ("refuted", XY, "ret i8 0", "%d = udiv i8 %x, %y; ret i8 0"),
    ("refuted", X, unary("sub i8 0, %x"), unary("sdiv i8 %x, -1")),
    ("proved", "i8 (i1 %c)", "br i1 %c, label %a, label %b; a: ret i8 1; b: ret i8 2",
     unary("select i1 %c, i8 1, i8 2")),
    ("refuted", "i8 (i1 %c)", unary("select i1 %c, i8 1, i8 2"),
     "br i1 %c, label %a, label %b; a: ret i8 1; b: ret i8 2"),
    ("proved", X, "switch i8 %x, label %a [i8 3, label %b]; a: ret i8 0; b: ret i8 %x",
     "switch i8 %x, label %a [i8 3, label %b]; a: ret i8 0; b: ret i8 3"),
    ("refuted", X, "switch i8 %x, label %a [i8 3, label %b]; a: ret i8 0; b: ret i8 %x",
     "switch i8 %x, label %a [i8 4, label %b]; a: ret i8 0; b: ret i8 %x"),
    ("refuted", X, unary("zext i7 -1 to i8"), unary("zext nneg i7 -1 to i8")),
    ("refuted", "i1 (i8 %x)", unary("icmp ult i8 %x, 5", "i1"),
     unary("icmp samesign ult i8 %x, 5", "i1")),
    ("refuted", "i1 (i8 %x, i8 %y)", unary("icmp slt i8 %x, %y", "i1"),
     unary("icmp slt i8 %y, %x", "i1")),
    ("refuted", XY, unary("sub i8 %x, %y"), unary("sub i8 %y, %x")),
]

ATTRIBUTES = [
    ("proved", DEFINED, "ret i8 %x", "ret i8 %x", X),
    ("refuted", X, "ret i8 %x", "ret i8 %x", DEFINED),
    ("refuted", X, "ret i8 %x", "ret i8 %x", "noundef i8 (i8 %x)"),
    ("proved", "i8 (i8 range(i8 0, 4) %x)", unary("and i8 %x, 3"), "ret i8 %x"),
    ("refuted", "i8 (i8 range(i8 0, 5) %x)", unary("and i8 %x, 3"), "ret i8 %x"),
    ("proved", X, unary("call i8 @llvm.ctpop(i8 %x)"),
     unary("call range(i8 0, 9) i8 @llvm.ctpop(i8 %x)")),
    ("refuted", X, unary("call i8 @llvm.ctpop(i8 %x)"),
     unary("call i8 @llvm.ctpop(i8 %x), !range !0")),
    ("proved", "i1 (half nofpclass(nan) %x)", unary("fcmp uno half %x, 0.0", "i1"), "ret i1 0"),
    ("refuted", "i1 (half nofpclass(qnan) %x)", unary("fcmp uno half %x, 0.0", "i1"), "ret i1 0"),
    ("proved", X, "%c = icmp eq i8 %x, 3; call void @llvm.assume(i1 %c); ret i8 %x", "ret i8 3"),
    ("refuted", X, "ret i8 %x", "%c = icmp eq i8 %x, 3; call void @llvm.assume(i1 %c); ret i8 %x"),
    ("proved", "i1 (ptr nonnull %p)", unary("icmp eq ptr %p, null", "i1"), "ret i1 0"),
    ("refuted", "i1 (ptr %p)", unary("icmp eq ptr %p, null", "i1"), "ret i1 0"),
    ("refuted", X, "ret i8 0", "ret i8 0", "i8 (i8 %x) noreturn"),
    ("unknown", X, "ret i8 0", "ret i8 0", "i8 (i8 %x) speculatable"),
    ("unknown", X, "ret i8 0", "ret i8 0", 'i8 (i8 %x) "any"="thing"'),
    ("unknown", X, "ret i8 0", "ret i8 0", "i8 (i8 signext %x)"),
    ("unknown", X, "ret i8 0", "ret i8 0", "i8 (i8 returned %x)"),
    ("unknown", X, unary("add i8 %x, 1"), unary("add i8 %x, 1, !mystery !4")),
    ("unknown", X, "ret i8 0", "ret i16 0", "i16 (i8 %x)"),
]

FLOATS = [
    ("proved", "half ()", half("fneg nsz half 0.0"),
     "%u = and i16 undef, 0; %z = bitcast i16 %u to half;" + half("fneg nsz half %z")),
    ("proved", "half (i1 %c)", half("select nsz i1 %c, half 0.0, half 0.0"),
     half("select i1 %c, half 0.0, half -0.0")),
    ("proved", flushing("preserve-sign"), half("fneg half 0xH0001"), "ret half 0xH8001"),
    ("proved", HALF, half("fadd half %x, -0.0"), "ret half %x"),
    ("refuted", HALF, half("fadd half %x, 0.0"), "ret half %x"),
    ("proved", HALF, half("fadd nsz half %x, 0.0"), "ret half %x"),
    ("proved", HALF, half("fmul half %x, 1.0"), "ret half %x"),
    # Arithmetic may change the bits of a NaN, and a copy may not.
    ("refuted", HALF, "ret half %x", half("fmul half %x, 1.0")),
    ("proved", HALF, half("fsub half -0.0, %x"), half("fneg half %x")),
    ("refuted", HALF, half("fneg half %x"), half("fsub half -0.0, %x")),
    ("proved", HALF, half("fsub nnan half %x, %x"), "ret half 0.0"),
    ("refuted", HALF, half("fsub half %x, %x"), "ret half 0.0"),
    ("refuted", HALF, half("fneg half %x"), half("fneg ninf half %x")),
    ("proved", HALF, half("fdiv half 0.0, 0.0"), "ret half 0xHFE00"),
    ("refuted", HALF, half("fdiv half 0.0, 0.0"), "ret half 0xH7E01"),
    ("proved", "double (double %x, double %y)", unary("fmul fast double %x, %y", "double"),
     unary("fmul fast double %y, %x", "double")),
    ("unknown", HALF, half("fdiv arcp half 5.0, 3.0"), half("fmul half 5.0, 0xH3555")),
    ("unknown", HALF, half("fadd half %x, 1.0"), half("fadd reassoc half %x, 1.0")),
    ("proved", HALF, half("fadd fast half %x, 1.0"), half("fadd half %x, 1.0")),
    ("unknown", HALF, half("call half @llvm.sin(half 0.0)"), "ret half 0.0"),
    ("unknown", HALF, half("call half @llvm.minnum(half 0.0, half -0.0)"), "ret half 0.0"),
    ("refuted", HALF, half("call half @llvm.minimum(half 0.0, half -0.0)"), "ret half 0.0"),
    ("proved", flushing("preserve-sign"), half("fmul half 0xH8001, 1024.0"), "ret half -0.0"),
    ("refuted", flushing("preserve-sign"), half("fmul half 0xH8001, 1024.0"), "ret half 0.0"),
    ("proved", flushing("positive-zero"), half("fmul half 0xH8001, 1024.0"), "ret half 0.0"),
    ("unknown", flushing("preserve-sign"), half("fmul half 0xH0001, 1.0"), "ret half 0xH0001"),
    ("proved", flushing("preserve-sign,ieee"), half("fmul half 0xH0400, 0.5"), "ret half 0.0"),
    ("refuted", flushing("preserve-sign,ieee"), "ret half 0.0", half("fmul half 0xH0400, 0.5")),
    ("unknown", flushing("dynamic"), half("fadd half 0xH0001, 0.0"), "ret half 0.0"),
    ("unknown", HALF, "ret half %x", half("call nnan half @llvm.arithmetic.fence(half %x)")),
    ("proved", HALF, half("call half @llvm.arithmetic.fence(half %x)"), "ret half %x"),
    ("unknown", HALF,
     "%f = call half @llvm.arithmetic.fence(half %x);" + half("fadd reassoc half %f, 1.0"),
     half("fadd reassoc half %x, 1.0")),
    ("unknown", "<1 x half> (<1 x half> %v)", "ret <1 x half> %v",
     unary("call nnan <1 x half> @llvm.vector.reverse(<1 x half> %v)", "<1 x half>")),
    ("unknown", "x86_fp80 (x86_fp80 %x)", unary("fneg x86_fp80 %x", "x86_fp80"),
     "ret x86_fp80 %x"),
]

PAIR = "<2 x i8>"
VECTORS = [
    ("proved", f"{PAIR} (i8 %x)",
     f"%a = insertelement {PAIR} undef, i8 %x, i8 0;"
     + unary(f"insertelement {PAIR} %a, i8 1, i8 1", PAIR),
     f"%a = insertelement {PAIR} poison, i8 %x, i8 0;"
     + unary(f"insertelement {PAIR} %a, i8 1, i8 1", PAIR)),
    ("refuted", f"{PAIR} (i8 %x)", unary(f"insertelement {PAIR} undef, i8 %x, i8 0", PAIR),
     unary(f"insertelement {PAIR} poison, i8 %x, i8 0", PAIR)),
    ("proved", X, unary(f"extractelement {PAIR} <i8 1, i8 2>, i8 2"), "ret i8 poison"),
    ("proved", "i16 ()", unary(f"bitcast {PAIR} <i8 1, i8 2> to i16", "i16"), "ret i16 513"),
    ("refuted", f"i8 ({PAIR} %v)", unary(f"extractelement {PAIR} %v, i8 0"),
     f"%w = bitcast {PAIR} %v to i16;" + unary("trunc i16 %w to i8")),
    ("proved", f"{PAIR} ({PAIR} %v)", unary(f"call {PAIR} @llvm.vector.reverse({PAIR} %v)", PAIR),
     unary(f"shufflevector {PAIR} %v, {PAIR} poison, <2 x i32> <i32 1, i32 0>", PAIR)),
    ("proved", X, unary(f"call i8 @llvm.vector.reduce.umax({PAIR} <i8 1, i8 -2>)"), "ret i8 -2"),
    ("proved", X, "%a = insertvalue {i8, [2 x i8]} poison, i8 %x, 1, 1;"
     + unary("extractvalue {i8, [2 x i8]} %a, 1, 1"), "ret i8 %x"),
    ("refuted", X, "ret i8 %x", "%a = insertvalue {i8, [2 x i8]} poison, i8 %x, 1, 1;"
     + unary("extractvalue {i8, [2 x i8]} %a, 1, 0")),
    ("unknown", "<vscale x 2 x i8> (<vscale x 2 x i8> %v)",
     unary("sub <vscale x 2 x i8> %v, %v", "<vscale x 2 x i8>"), "ret <vscale x 2 x i8> %v"),
]

P, PQ = "i8 (ptr %p, i8 %x)", "i8 (ptr %p, ptr %q)"
LOAD = unary("load i8, ptr %p")
COPY_OUT = ("%a = alloca i8; store i8 1, ptr %a;"
            "{}call void @llvm.memcpy(ptr %p, ptr %a, i64 1, i1 0);")
STORE_ONE = "store i8 1, ptr %p; ret void"
MEMORY = [
    ("refuted", X, "%a = alloca i8, i8 %x; store i8 1, ptr %a;" + unary("load i8, ptr %a"),
     "ret i8 2"),
    ("proved", "void (ptr %p)", COPY_OUT.format("tail ") + "ret void", "unreachable"),
    ("refuted", "void (ptr %p)", STORE_ONE, COPY_OUT.format("tail ") + "ret void"),
    ("proved", "void (ptr %p)", STORE_ONE, COPY_OUT.format("") + "ret void"),
    ("unknown", "void ()", "%a = alloca i8; tail call void @touch(ptr %a); ret void",
     "unreachable"),
    ("refuted", "void (ptr %p)", STORE_ONE, STORE_ONE, "void (ptr readonly %p)"),
    ("refuted", "void (ptr %p)", STORE_ONE, STORE_ONE, "void (ptr %p) memory(argmem: read)"),
    ("unknown", "void (ptr byval(i8) %p) memory(none)", STORE_ONE, "unreachable"),
    ("unknown", "void (ptr %p)", "call void @llvm.memset(ptr %p, i8 undef, i64 2, i1 0); ret void",
     "store i16 undef, ptr %p, align 1; ret void"),
    ("proved", P, "store i8 %x, ptr %p;" + LOAD, "store i8 %x, ptr %p; ret i8 %x"),
    ("refuted", P, "store i8 %x, ptr %p; ret i8 0", "ret i8 0"),
    ("refuted", P, "store i8 1, ptr %p; ret i8 0", "store i8 2, ptr %p; ret i8 0"),
    ("proved", P, "store i8 1, ptr %p; store i8 2, ptr %p; ret i8 0",
     "store i8 2, ptr %p; ret i8 0"),
    ("refuted", PQ, "store i8 1, ptr %p; store i8 2, ptr %q;" + LOAD,
     "store i8 1, ptr %p; store i8 2, ptr %q; ret i8 1"),
    ("proved", "i8 (ptr noalias %p, ptr %q)", "store i8 1, ptr %p; store i8 2, ptr %q;" + LOAD,
     "store i8 1, ptr %p; store i8 2, ptr %q; ret i8 1"),
    ("unknown", PQ, "store i8 1, ptr %p, !tbaa !1; store i8 2, ptr %q, !tbaa !5;" + LOAD,
     "store i8 1, ptr %p, !tbaa !1; store i8 2, ptr %q, !tbaa !5; ret i8 1"),
    ("refuted", P, "store i8 1, ptr %p, !tbaa !1; ret i8 0",
     "store i8 2, ptr %p, !tbaa !1; ret i8 0"),
    ("unknown", P, LOAD, unary("load i8, ptr %p, !invariant.load !4")),
    ("refuted", P, LOAD, unary("load i8, ptr %p, !range !0")),
    ("refuted", P, LOAD, unary("load i8, ptr %p, align 2")),
    ("proved", P, unary("load i8, ptr %p, align 2, !range !0"), unary("load i8, ptr %p, align 1")),
    ("refuted", P, "%a = load i8, ptr %p, !range !0; %b = load i8, ptr %p; ret i8 %b",
     "%a = load i8, ptr %p, !range !0; ret i8 %a"),
    ("proved", X, "store i8 1, ptr @g; store i8 2, ptr @h;" + unary("load i8, ptr @g"),
     "store i8 2, ptr @h; store i8 1, ptr @g; ret i8 1"),
    ("proved", P, "%a = load i8, ptr %p; ret i8 0", "ret i8 0"),
    ("refuted", P, "ret i8 0", "%a = load i8, ptr %p; ret i8 0"),
    ("proved", "i8 (ptr dereferenceable(1) %p)", "ret i8 0", "%a = load i8, ptr %p; ret i8 0"),
    ("refuted", "void (ptr initializes((0, 1)) %p)", "store i8 1, ptr %p; ret void",
     "store i8 2, ptr %p; ret void"),
    ("unknown", "void (ptr initializes((0, 2)) %p)", "store i8 1, ptr %p; ret void",
     "store i8 2, ptr %p; ret void"),
    ("unknown", "void (ptr %p)", "ret void", "ret void", "void (ptr initializes((0, 1)) %p)"),
    ("unknown", P, "%a = load volatile i8, ptr %p; ret i8 0", "ret i8 0"),
    ("unknown", X, "ret i8 0", "%a = load i8, ptr @g; store i8 %a, ptr @g; ret i8 0"),
    ("unknown", "i8 () memory(none)", "ret i8 0", "%a = load i8, ptr @g; ret i8 0"),
    ("proved", X, "%p = alloca i8; store i8 %x, ptr %p;" + LOAD, "ret i8 %x"),
    ("proved", X, "%p = alloca i8;" + LOAD, unary("freeze i8 poison")),
    ("refuted", X, "%p = alloca i8;" + LOAD, "ret i8 poison"),
    ("proved", X, "%p = alloca i16; store i16 513, ptr %p;" + LOAD, "ret i8 1"),
    ("refuted", X, "%p = alloca i16; store i16 513, ptr %p;" + LOAD, "ret i8 2"),
    ("proved", X, "%p = getelementptr i8, ptr @table, i64 2;" + LOAD, "ret i8 4"),
    ("refuted", X, "%p = getelementptr i8, ptr @table, i64 2;" + LOAD, "ret i8 2"),
    ("refuted", "ptr (ptr %p)", unary("getelementptr i8, ptr %p, i64 2", "ptr"),
     unary("getelementptr inbounds i8, ptr %p, i64 2", "ptr")),
    ("proved", "ptr (ptr %p)", unary("getelementptr inbounds i32, ptr %p, i64 2", "ptr"),
     unary("getelementptr inbounds nuw i8, ptr %p, i64 8", "ptr")),
    ("unknown", "ptr (ptr %p)", "%i = ptrtoint ptr %p to i64;"
     + unary("inttoptr i64 %i to ptr", "ptr"), "ret ptr %p"),
    ("unknown", "i1 ()", "%p = alloca i8;" + unary("icmp ult ptr %p, @g", "i1"), "ret i1 0"),
    ("proved", P, "call void @llvm.memset(ptr %p, i8 1, i64 2, i1 0); ret i8 0",
     "store i16 257, ptr %p, align 1; ret i8 0"),
    ("refuted", P, "call void @llvm.memset(ptr %p, i8 1, i64 3, i1 0); ret i8 0",
     "store i16 257, ptr %p, align 1; ret i8 0"),
    ("proved", P, "call void @llvm.memcpy(ptr %p, ptr @table, i64 4, i1 0);" + LOAD,
     "call void @llvm.memcpy(ptr %p, ptr @table, i64 4, i1 0); ret i8 1"),
    ("refuted", PQ, "call void @llvm.memmove(ptr %p, ptr %q, i64 2, i1 0); ret i8 0",
     "call void @llvm.memcpy(ptr %p, ptr %q, i64 2, i1 0); ret i8 0"),
    ("unknown", X, "ret i8 0", "%a = load i8, ptr @use; ret i8 0"),
    ("unknown", X, "ret i8 0", "%a = load i8, ptr @unsized; ret i8 0"),
    ("unknown", X, "%a = ptrtoint ptr @aligned to i8;" + unary("and i8 %a, 1"), "ret i8 0"),
    ("unknown", P, "%a = load i8, ptr %p, !tbaa !7; call void @use(i8 0);" + LOAD,
     "%a = load i8, ptr %p; call void @use(i8 0); ret i8 %a"),
    ("unknown", "void (ptr addrspace(1) %p, i64 %n)",
     "call void @llvm.memset(ptr addrspace(1) %p, i8 0, i64 %n, i1 0); ret void", "ret void"),
    # Each byte could be matched by some frozen value, but no one value matches both.
    ("refuted", X, "%f = freeze i8 undef; store i8 %f, ptr @g; store i8 %f, ptr @h; ret i8 0",
     "store i8 1, ptr @g; store i8 2, ptr @h; ret i8 0"),
]

ECHO = "%r = call i8 @pure(i8 returned %x);"
CALLS = [
    ("proved", X, unary("call i8 @get()"), unary("tail call i8 @get()")),
    ("refuted", X, "call void @use(i8 1); ret i8 0", "tail call void @use(i8 2); ret i8 0"),
    ("unknown", X, "%a = alloca i8; call void @touch(ptr %a);" + unary("call i8 @get()"),
     "%a = alloca i8; call void @touch(ptr %a);" + unary("tail call i8 @get()")),
    ("unknown", "ptr ()", unary("alloca i8", "ptr"), unary("alloca i8", "ptr"),
     "dereferenceable(1) ptr ()"),
    ("proved", "void ()", "call void @llvm.trap(); ret void",
     "call void @llvm.trap(); unreachable"),
    ("refuted", "void ()", "call void @llvm.trap(); unreachable", "ret void"),
    ("unknown", "void ()", "store i8 1, ptr @g; call void @llvm.trap(); unreachable",
     "call void @llvm.trap(); unreachable"),
    ("proved", X, ECHO + "ret i8 %r", ECHO + "ret i8 %x"),
    ("unknown", XY, ECHO + "ret i8 %r", ECHO + "ret i8 %y"),
    ("proved", X, "ret i8 %x", "ret i8 %x", "i8 (i8 returned %x)"),
    ("unknown", X, "ret i8 0", "ret i8 0", "i8 (i8 returned %x)"),
    ("refuted", X, "call void @use(i8 %x); ret i8 0", "ret i8 0"),
    ("refuted", X, "call void @use(i8 1); ret i8 0", "call void @use(i8 2); ret i8 0"),
    ("refuted", X, "call void @use(i8 1); ret i8 0", "call void @other(i8 1); ret i8 0"),
    ("refuted", X, "%a = call i8 @get(); %b = call i8 @get(); ret i8 %b",
     "%a = call i8 @get(); %b = call i8 @get(); ret i8 %a"),
    ("proved", X, "%a = call i8 @pure(i8 %x); %b = call i8 @pure(i8 %x); ret i8 %b",
     "%a = call i8 @pure(i8 %x); ret i8 %a"),
    ("refuted", P, "%a = load i8, ptr %p; call void @use(i8 0);" + LOAD,
     "%a = load i8, ptr %p; call void @use(i8 0); ret i8 %a"),
    ("refuted", X, "store i8 1, ptr @g; call void @use(i8 0); store i8 2, ptr @g; ret i8 0",
     "call void @use(i8 0); store i8 2, ptr @g; ret i8 0"),
    ("proved", X, "%p = alloca i8; store i8 1, ptr %p; call void @use(i8 0);" + LOAD,
     "call void @use(i8 0); ret i8 1"),
    ("refuted", X, "%p = alloca i8; store i8 1, ptr %p; call void @touch(ptr %p);" + LOAD,
     "%p = alloca i8; store i8 1, ptr %p; call void @touch(ptr %p); ret i8 1"),
    # The callee may never return, so the division cannot move above it.
    ("refuted", XY, "call void @use(i8 0);" + unary("udiv i8 %x, %y"),
     "%r = udiv i8 %x, %y; call void @use(i8 0); ret i8 %r"),
    ("proved", X, "call void @stop(); ret i8 1", "call void @stop(); unreachable"),
    ("refuted", X, "call void @use(i8 0); unreachable", "unreachable"),
    ("proved", "i1 (i8 %x)", unary("call i1 @llvm.is.constant(i8 %x)", "i1"), "ret i1 0"),
    ("unknown", "i1 (i8 %x)", unary("call i1 @llvm.is.constant(i8 %x)", "i1"), "ret i1 1"),
    ("proved", X, unary("call i8 @five()"), "ret i8 5"),
    ("refuted", X, unary("call i8 @five()"), "ret i8 6"),
    ("proved", "i64 (ptr %p)", "store i8 0, ptr %p;" + unary("call i64 @strlen(ptr %p)", "i64"),
     "store i8 0, ptr %p; ret i64 0"),
    ("proved", X, "call void @use(i8 0) nounwind willreturn; ret i8 0",
     "call void @use(i8 0); ret i8 0"),
    ("unknown", X, "call void @use(i8 0); ret i8 0", "call void @use(i8 0) nofree; ret i8 0"),
    ("unknown", X, unary("call i8 @llvm.mystery(i8 %x)"), "ret i8 %x"),
    ("unknown", X, "%a = alloca i8; %p = alloca i8; call void @touch(ptr %p);"
     "call void @touch(ptr %a);" + LOAD,
     "%b = alloca i8; %q = alloca i8; call void @touch(ptr %b); call void @touch(ptr %q);"
     + unary("load i8, ptr %b")),
]
# fmt: on


def loop(step, before="", start="0", end="%x"):
    """Counts %i up to `end`; `step` computes %t from the running value %s."""
    return (
        f"entry: {before}; br label %loop;"
        f"loop: %i = phi i8 [0, %entry], [%n, %loop]; %s = phi i8 [{start}, %entry], [%t, %loop];"
        f"{step}; %n = add i8 %i, 1; %c = icmp ult i8 %n, {end}; br i1 %c, label %loop, label %out;"
        "out: ret i8 %t"
    )


# fmt: off
LOOPS = [
    ("proved", X, loop("%t = mul i8 %s, 4", start="1"), loop("%t = shl i8 %s, 2", start="1")),
    ("refuted", X, loop("%t = mul i8 %s, 4", start="1"), loop("%t = shl i8 %s, 1", start="1")),
    ("proved", P, loop("%v = load i8, ptr %p; %t = add i8 %v, %s; call void @use(i8 %t)"),
     loop("%v = load i8, ptr %p; %t = add i8 %s, %v; call void @use(i8 %t)")),
    ("proved", X, loop("%t = mul i8 %s, %s", start="1"), loop("%t = add i8 0, 1", start="1")),
    ("refuted", X, loop("%t = add i8 %s, %s", start="1"), loop("%t = add i8 1, 1", start="1")),
    # These two differ first in the sixth iteration, and those after them in the 128th.
    ("refuted", X, loop("%t = urem i8 %i, 5"), loop("%t = urem i8 %i, 6")),
    ("unknown", X, loop("%t = add i8 %i, 1"), loop("%t = add nsw i8 %i, 1")),
    ("unknown", DEFINED, loop("%t = add i8 %s, 1"), unary("call i8 @llvm.umax(i8 %x, i8 1)")),
    ("proved", X, loop("%t = add i8 %s, 2", end="3"), "ret i8 6"),
    ("refuted", X, loop("%t = add i8 %s, 2", end="3"), "ret i8 8"),
    # One frozen value for all iterations may replace one for each, and not the reverse.
    ("proved", X, loop("%f = freeze i8 undef; %t = xor i8 %s, %f"),
     loop("%t = xor i8 %s, %f", "%f = freeze i8 undef")),
    ("refuted", X, loop("%t = xor i8 %s, %f", "%f = freeze i8 undef"),
     loop("%f = freeze i8 undef; %t = xor i8 %s, %f")),
    ("refuted", P, loop("%t = load i8, ptr %p; store i8 %i, ptr %p", "%v = load i8, ptr %p"),
     loop("%t = add i8 %v, 0; store i8 %i, ptr %p", "%v = load i8, ptr %p")),
    ("unknown", X, "br label %l; l: br label %l", "ret i8 0"),
]
# fmt: on

# What comes between two loads of %q in a loop, and whether the second may reuse the first.
DIAMOND = "e:; br i1 %c, label %a, label %b; a:; br label %b; b:;"
CHOICE = "i8 (i1 %c, i8 %x, i8 %y)"
DROPPED_PHIS = [
    ("refuted", CHOICE, DIAMOND + unary("phi i8 [%x, %e], [%y, %a]"), DIAMOND + "ret i8 %x"),
    ("refuted", CHOICE, DIAMOND + unary("phi i8 [%x, %e], [%y, %a]"), DIAMOND + "ret i8 7"),
    ("refuted", CHOICE, DIAMOND + unary("phi i8 [%x, %e], [undef, %a]"), DIAMOND + "ret i8 %x"),
    ("proved", CHOICE, DIAMOND + unary("phi i8 [%x, %e], [poison, %a]"), DIAMOND + "ret i8 %x"),
    ("proved", CHOICE, DIAMOND + unary("phi i8 [%x, %e], [%x, %a]"), DIAMOND + "ret i8 %x"),
]


def masked(opcode, mask, length):
    operands = f"{PAIR} %v, {PAIR} <i8 1, i8 0>, <2 x i1> {mask}, i32 {length}"
    return unary(f"call {PAIR} @llvm.vp.{opcode}({operands})", PAIR)


LANES, ALL, FIRST = f"{PAIR} ({PAIR} %v)", "<i1 1, i1 1>", "<i1 1, i1 0>"
PREDICATED = [
    ("proved", LANES, masked("udiv", FIRST, 2), f"ret {PAIR} %v"),
    ("proved", LANES, masked("udiv", FIRST, 2), masked("udiv", ALL, 1)),
    ("refuted", LANES, masked("udiv", FIRST, 2), masked("udiv", ALL, 2)),
    ("refuted", LANES, masked("add", ALL, 2), masked("add", FIRST, 2)),
    ("refuted", LANES, f"ret {PAIR} %v", masked("add", ALL, 3).replace("8> %r", "8> %v")),
]

# fmt: off
BELOW_300 = "%v = urem i16 undef, 300; store i16 %v, ptr %p; ret void"
LOW_BIT_IS_DEFINED = "%c = trunc i8 %x to i1; br i1 %c, label %a, label %a; a:"
PARTLY_UNDEF = [
    ("proved", "void (ptr %p)", BELOW_300, "br label %b; b: store i16 299, ptr %p; ret void"),
    # Each byte of 399 is that of some number below 300.
    ("refuted", "void (ptr %p)", BELOW_300, "store i16 399, ptr %p; ret void"),
    ("unknown", X, LOW_BIT_IS_DEFINED + unary("mul i8 %x, 2"), unary("add i8 %x, %x")),
    ("unknown", X, LOW_BIT_IS_DEFINED + unary("freeze i8 %x"), "ret i8 %x"),
    ("proved", X, "switch i8 %x, label %a []; a:" + unary("mul i8 %x, 2"), unary("add i8 %x, %x")),
]
# fmt: on

BETWEEN_LOADS = [
    ("%q = alloca i8", "call void @use(i8 0)", True),
    ("%q = alloca i8", "call void @touch(ptr %q)", False),
    ("%q = alloca i8; call void @touch(ptr %q)", "call void @use(i8 0)", False),
    ("%q = alloca i8; call void @touch(ptr %q)", "store i8 %i, ptr %p", True),
    ("%q = alloca i8", "call void @llvm.memset(ptr %q, i8 %i, i64 1, i1 0)", False),
    ("%q = getelementptr i8, ptr %p, i64 2", "store i16 1, ptr %p", True),
    ("%q = getelementptr i8, ptr %p, i64 1", "store i16 1, ptr %p", False),
    ("%q = getelementptr i8, ptr @g, i64 0", "store i8 %i, ptr @h", True),
    ("%q = getelementptr i8, ptr @g, i64 0", "store i8 %i, ptr %p", False),
]


@pytest.mark.parametrize(("before", "between", "is_right"), BETWEEN_LOADS)
def test_a_load_may_be_dropped_only_if_nothing_writes_in_between(before, between, is_right):
    before += "; store i8 9, ptr %q"
    first = f"%a = load i8, ptr %q; {between};"
    source = loop(first + "%b = load i8, ptr %q; %t = add i8 %s, %b", before)
    check(
        "proved" if is_right else "refuted", P, source, loop(first + "%t = add i8 %s, %a", before)
    )


@pytest.mark.parametrize("case", UNDEF_AND_POISON)
def test_undef_poison_and_undefined_behaviour(case):
    check(*case)


@pytest.mark.parametrize("case", ATTRIBUTES)
def test_attributes_and_metadata(case):
    check(*case)


@pytest.mark.parametrize("case", FLOATS)
def test_floats(case):
    check(*case)


@pytest.mark.parametrize("case", VECTORS)
def test_vectors_and_aggregates(case):
    check(*case)


@pytest.mark.parametrize("case", MEMORY)
def test_memory(case):
    check(*case)


@pytest.mark.parametrize("case", CALLS)
def test_calls(case):
    check(*case)


@pytest.mark.parametrize("case", DROPPED_PHIS)
def test_what_replaces_a_phi_must_suit_every_edge(case):
    check(*case)


def test_a_pointer_need_not_stay_dereferenceable_after_a_call():
    prelude = PRELUDE + "declare void @llvm.assume(i1)\n"
    assume = 'call void @llvm.assume(i1 true) ["dereferenceable"(ptr %p, i64 1)];'
    call, header = "call void @touch(ptr %p);", "void (ptr %p)"
    source = assume + call + "ret void"
    assert verdict_on(header, source, source, None, prelude).status == "proved"
    for target in call + assume, assume + call + assume:
        assert verdict_on(header, source, target + "ret void", None, prelude).status != "proved"


def test_a_call_reads_what_it_passes_by_value():
    prelude = PRELUDE + "declare i8 @copy(ptr byval(i8)) memory(none) nounwind willreturn\n"
    call = "call i8 @copy(ptr byval(i8) %p);"
    start = f"%a = {call} store i8 1, ptr %p;"
    pair = f"{start} %b = {call} ret i8 %b", f"{start} ret i8 %a"
    assert verdict_on("i8 (ptr %p)", *pair, None, prelude).status == "unknown"


@pytest.mark.parametrize(
    "call", ["range(i8 0, 0) i8 @get()", "range(i8 4, 5) i8 @get(), !range !0"]
)
def test_a_promise_that_cannot_be_kept_excuses_nothing_before_it(call):
    source = f"%a = add i8 %x, 1; call void @use(i8 %a); %b = call noundef {call}; ret i8 %a"
    target = f"call void @use(i8 7); %b = call noundef {call}; ret i8 %b"
    check("refuted", X, source, target)


@pytest.mark.parametrize("case", PARTLY_UNDEF)
def test_values_that_are_partly_undef(case):
    check(*case)


@pytest.mark.parametrize(
    ("result", "status"), [("0", "proved"), ("1", "unknown")], ids=["same", "changed"]
)
def test_a_callee_may_answer_a_frozen_value_with_itself(result, status):
    source = (
        "%f = freeze i8 poison; %r = call i8 @answer(i8 %f); %c = icmp eq i8 %r, %f;"
        "call void @llvm.assume(i1 %c); ret i8 0"
    )
    check(status, X, source, f"%r = call i8 @answer(i8 0); br label %b; b: ret i8 {result}")


def test_a_remainder_is_not_that_of_another_type_of_the_same_width():
    body = (
        "%a = bitcast i16 %x to T; %b = bitcast i16 %y to T; %f = frem T %a, %b;"
        "%r = bitcast T %f to i16; ret i16 %r"
    )
    header = "i16 (i16 noundef range(i16 1, 999) %x, i16 noundef range(i16 1, 999) %y)"
    check("unknown", header, body.replace("T", "half"), body.replace("T", "bfloat"))


@pytest.mark.parametrize("case", PREDICATED)
def test_operations_on_some_lanes(case):
    check(*case)


@pytest.mark.parametrize("case", LOOPS)
def test_loops(case):
    check(*case)


@pytest.mark.parametrize(("layout", "first"), [("e", 1), ("E", 2)])
def test_byte_order_follows_the_data_layout(layout, first):
    prelude = f'target datalayout = "{layout}"\n'
    in_memory = "%p = alloca i16; store i16 513, ptr %p;" + LOAD
    in_lanes = f"%v = bitcast i16 513 to {PAIR};" + unary(f"extractelement {PAIR} %v, i8 0")
    for source in in_memory, in_lanes:
        assert verdict_on(X, source, f"ret i8 {first}", prelude=prelude).status == "proved"
        assert verdict_on(X, source, f"ret i8 {3 - first}", prelude=prelude).status == "refuted"


def test_a_counterexample_has_the_inputs_and_both_results():
    verdict = verdict_on(X, unary("add i8 %x, 1"), unary("add nsw i8 %x, 1"))
    assert verdict.detail == (
        "inputs: %x = i8 127; source: returns i8 -128; target: returns i8 poison; "
        "%r is poison, since it breaks 'nsw'"
    )


def test_a_counterexample_tells_of_memory_and_calls():
    target = "store i8 2, ptr %p; call void @use(i8 7); ret void"
    verdict = verdict_on("void (ptr %p)", target.replace("i8 2", "i8 1"), target)
    assert "%p = ptr object1; source: stores i8 1 to object1, calls @use(i8 7)" in verdict.detail
    assert verdict.detail.endswith("(the byte at object1 is 2)")


def test_a_long_block_with_one_change_is_proved():
    chain = "".join(f"%v{i + 1} = mul i8 %v{i}, %y;" for i in range(5000)) + "ret i8 %v5000"
    check("proved", XY, "%v0 = mul i8 %x, 8;" + chain, "%v0 = shl i8 %x, 3;" + chain)


def test_a_hard_question_runs_out_of_time():
    factors = "%a = zext i64 %x to i128; %b = zext i64 %y to i128; %m = mul i128 %a, %b"
    text = f"""
        define i1 @src(i64 noundef %x, i64 noundef %y) {{
          {factors.replace(";", " ")}
          %r = icmp eq i128 %m, {2**127 - 1}
          ret i1 %r
        }}
        define i1 @tgt(i64 noundef %x, i64 noundef %y) {{
          ret i1 false
        }}"""
    module = pyopt.parse(text)
    verdict = check_refinement(module, *map(Snapshot, module.functions), timeout=0.2)
    assert verdict == ("unknown", "no answer within 0.2 s")


def test_a_division_too_wide_for_the_solver_is_not_attempted():
    source, target = (unary(f"{op} i4096 %x, %y", "i4096") for op in ("udiv", "sdiv"))
    assert "too large" in verdict_on("i4096 (i4096 %x, i4096 %y)", source, target).detail
