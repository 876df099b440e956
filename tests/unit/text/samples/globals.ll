source_filename = "odd \22name\22.c"
target datalayout = "e-m:e-p:64:64-i64:64-A5"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"
module asm "\09.text"

%pair = type { i32, ptr }
%packed = type <{ i8, i32 }>
%empty = type {}
%later = type { %0, [2 x %"with space"] }
%"with space" = type { <4 x float> }
%0 = type { i1 }
%hidden = type opaque
%alias = type i16

$any = comdat any
$"quoted name" = comdat exactmatch
$big = comdat largest
$once = comdat nodeduplicate
$same = comdat samesize

@0 = private unnamed_addr constant [4 x i8] c"a\00\\\FF"
@1 = internal local_unnamed_addr global %alias 7
@any = weak_odr dso_local global i32 0, comdat, align 4
@in.quoted = linkonce_odr hidden global i8 1, section ".data.x", partition "part", comdat($"quoted name")
@big = weak protected global i8 1, comdat
@once = linkonce global i8 1, comdat
@same = global i8 1, comdat
@common = common global i64 0, align 8
@appended = appending global [1 x i8] [i8 1]
@elsewhere = available_externally global i1 true
@maybe = extern_weak global %hidden
@imported = external dllimport global i8
@exported = dllexport global i8 0, code_model "large"
@tls.a = thread_local global i8 0
@tls.b = thread_local(localdynamic) global i8 0
@tls.c = external thread_local(initialexec) global i8
@tls.d = thread_local(localexec) addrspace(3) externally_initialized global i8 undef
@symbolic = addrspace("A") global i8 poison
@plain = dso_preemptable default global i8 0, no_sanitize_address, no_sanitize_hwaddress
@tagged = global i8 0, sanitize_address_dyninit, sanitize_memtag, align 16, !type !0, !type !1 #0
@keyed = global i8 0 "key"="value"
@"caf\C3\A9 \E9" = global ptr @"caf\C3\A9 \E9"
@a$b = global %later zeroinitializer
@aggregates = global { %pair, %packed, %empty, [0 x i8], <{}> } { %pair { i32 -1, ptr @0 }, %packed <{ i8 255, i32 u0xFF }>, %empty {}, [0 x i8] [], <{}> <{}> }
@wide = global [4 x i128] [i128 -170141183460469231731687303715884105728, i128 s0xFF, i128 s0x0FF, i128 s0x7F]
@floats = global { half, half, bfloat, float, float, float, double, double, double } { half 0xH7C01, half 1.5, bfloat 0xRFF80, float 0x7FF4000020000000, float -0.0, float 0x36A0000000000000, double 1.0e-310, double 0.1, double +1.e10 }
@long = global { x86_fp80, fp128, ppc_fp128 } { x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@vectors = global { <2 x i8>, <2 x ptr>, <3 x float> } { <2 x i8> splat (i8 3), <2 x ptr> <ptr null, ptr @any>, <3 x float> <float undef, float poison, float 2.0> }
@offset = global i64 sub nsw (i64 ptrtoint (ptr @any to i64), i64 add nuw (i64 ptrtoint (ptr @big to i64), i64 4))
@narrow = global i32 trunc (i64 xor (i64 ptrtoaddr (ptr @any to i64), i64 1) to i32)
@field = global ptr getelementptr inbounds nuw inrange(-8, 8) (%pair, ptr @aggregates, i32 0, i32 1)
@cast = global ptr addrspace(2) addrspacecast (ptr inttoptr (i64 16 to ptr) to ptr addrspace(2))
@lane = global i32 extractelement (<2 x i32> bitcast (i64 ptrtoint (ptr @any to i64) to <2 x i32>), i32 1)
@wrapped = global [3 x ptr] [ptr dso_local_equivalent @resolve, ptr no_cfi @resolve, ptr ptrauth (ptr @any, i32 2, i64 7, ptr @wrapped)]
@labels = global [2 x ptr] [ptr blockaddress(@jump, %named), ptr blockaddress(@jump, %2)]

@other = weak hidden unnamed_addr alias i32, ptr @any
@inner = internal alias ptr, getelementptr (%pair, ptr @aggregates, i32 0, i32 1), partition "part"
@picked = ifunc void (), ptr @resolve

define ptr @resolve() {
  ret ptr null
}

define void @jump(ptr %0) {
  indirectbr ptr %0, [label %named, label %2]

named:
  store ptr blockaddress(@jump, %2), ptr %0
  ret void

2:
  ret void
}

define linkonce_odr dso_local hidden x86_64_sysvcc noundef signext i8 @2(ptr byval(%pair) align(8) %p, i32 range(i32 -1, 5), ...) unnamed_addr addrspace(0) #1 nounwind "a"="b" section "s" partition "p" comdat($any) align 32 gc "shadow-stack" prefix i32 1 prologue i8 -112 personality ptr @resolve !note !0 {
  ret i8 0
}

declare !note !1 extern_weak cc 10 void @numbered_convention(ptr sret(%pair) captures(address, ret: none), ptr initializes((0, 4), (8, 12)), float nofpclass(nan inf), ptr dereferenceable_or_null(8))
declare cc11 ptr @allocate(i64, i64 allocalign) allocsize(0, 1) allockind("alloc,zeroed") alignstack(16) memory(read, argmem: readwrite) uwtable(sync) vscale_range(1, 16)
declare spir_func target("spirv.Image", void, i32, 1, 0) @image(target("spirv.Event"), <vscale x 4 x i32>, ptr addrspace(1))

attributes #0 = { "bss-section"="x" }
attributes #1 = { noinline alignstack=8 "flag" memory(argmem: read) }

!0 = !{i64 0, !"first"}
!1 = !{i64 8, !"second"}
