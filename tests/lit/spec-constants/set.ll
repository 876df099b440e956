; Values are given by symbol or by id. The other constants take their defaults, or stay symbolic.
; RUN: pyopt -passes='spec-constants,set-spec-constants' %s | filecheck %s --check-prefix=DEFAULTS
; RUN: pyopt -passes='spec-constants,set-spec-constants<module=0x10;flag=false;3=-0.5>' %s | filecheck %s
; RUN: pyopt -passes='spec-constants,set-spec-constants<module=3;3=4;keep-unset>' %s | filecheck %s --check-prefix=KEEP
; RUN: not pyopt -passes='spec-constants,set-spec-constants<flog=1>' %s 2>&1 | filecheck %s --check-prefixes=UNKNOWN,LIST
; RUN: not pyopt -passes='spec-constants,set-spec-constants<2=256>' %s 2>&1 | filecheck %s --check-prefixes=RANGE,LIST
; RUN: not pyopt -passes='spec-constants,set-spec-constants<flag=2>' %s 2>&1 | filecheck %s --check-prefixes=BOOL,LIST
; RUN: not pyopt -passes='spec-constants,set-spec-constants<pair=1>' %s 2>&1 | filecheck %s --check-prefixes=WHOLE,LIST
; RUN: not pyopt -passes='spec-constants,set-spec-constants<module=1;0=2>' %s 2>&1 | filecheck %s --check-prefix=TWICE
; RUN: not pyopt -passes='spec-constants<mode=emulation>,set-spec-constants<flag=1>' %s 2>&1 | filecheck %s --check-prefix=EMU
; RUN: pyopt -disable-output -passes=set-spec-constants %s 2>&1 | filecheck %s --check-prefix=EARLY

; UNKNOWN: set.ll: error: unknown spec constant 'flog'; did you mean 'flag'?
; RANGE: error: the value '256' does not fit spec constant '2', of type 'i8'
; BOOL: error: the value '2' does not fit spec constant 'flag', of type 'bool'
; WHOLE: error: spec constant 'pair' is a composite; set its members by id
; LIST: note: known: id 0 or 'module', default i32 4
; LIST: note: known: id 1 or 'flag', default i8 1
; LIST: note: known: id 2 in 'pair', default i8 7
; LIST: note: known: id 3 in 'pair', default float 1.500000e+00
; TWICE: error: spec constant 0 is given two values
; EMU: error: no native call in this module reads spec constant 'flag'
; EARLY: warning: this spec constant gets no value

%Pair = type { i8, float }
@size = private constant [6 x i8] c"module"
@size.default = private constant { i32 } { i32 4 }
@flag = private constant [4 x i8] c"flag"
@flag.default = private constant { i8 } { i8 1 }
@pair = private constant [4 x i8] c"pair"
@pair.default = private constant { %Pair } { %Pair { i8 7, float 1.5 } }

declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIi(ptr, ptr, ptr)
declare i1 @_Z37__sycl_getScalar2020SpecConstantValueIb(ptr, ptr, ptr)
declare %Pair @_Z40__sycl_getComposite2020SpecConstantValueIP(ptr, ptr, ptr)
declare void @use(ptr, ptr, i1, %Pair)

; DEFAULTS: define void @kernel(
; DEFAULTS-NEXT: %array = alloca float, i64 8
; DEFAULTS-NEXT: %other = alloca i32, i8 7
; DEFAULTS-NEXT: call void @use(ptr %array, ptr %other, i1 true, %Pair { i8 7, float 1.500000e+00 })
; DEFAULTS-NOT: __spirv
; CHECK: %array = alloca float, i64 32
; CHECK: call void @use(ptr %array, ptr %other, i1 false, %Pair { i8 7, float -5.000000e-01 })
; KEEP: %array = alloca float, i64 6
; KEEP-NEXT: %1 = call i8 @_Z20__spirv_SpecConstantia(i32 1, i8 1)
; KEEP: %3 = call %Pair @_Z29__spirv_SpecConstantCompositeaf_RPair(i8 %2, float 4.000000e+00)
define void @kernel() {
  %n = call i32 @_Z37__sycl_getScalar2020SpecConstantValueIi(ptr @size, ptr @size.default, ptr null)
  %twice = add nsw i32 %n, %n
  %count = zext i32 %twice to i64
  %array = alloca float, i64 %count
  %flag = call i1 @_Z37__sycl_getScalar2020SpecConstantValueIb(ptr @flag, ptr @flag.default, ptr null)
  %pair = call %Pair @_Z40__sycl_getComposite2020SpecConstantValueIP(ptr @pair, ptr @pair.default, ptr null)
  %field = extractvalue %Pair %pair, 0
  %other = alloca i32, i8 %field
  call void @use(ptr %array, ptr %other, i1 %flag, %Pair %pair)
  ret void
}
