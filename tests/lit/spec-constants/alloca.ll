; An array whose length is a spec constant, in each mode of lowering.
; RUN: pyopt -passes=lower-spec-constants %s | filecheck %s --check-prefix=NATIVE
; RUN: pyopt -passes='spec-constants<mode=default>' %s | filecheck %s --check-prefix=FIXED
; RUN: pyopt -passes='spec-constants,set-spec-constants' %s | filecheck %s --check-prefix=FIXED
; RUN: pyopt -passes='spec-constants<mode=emulation>' %s | filecheck %s --check-prefix=KEPT
; RUN: sed s/spir64_gen/nvptx64/ %s | pyopt -passes='spec-constants<mode=emulation>' | filecheck %s --check-prefixes=SLOT,FIXED

target triple = "spir64_gen-unknown-unknown"

@name = private constant [4 x i8] c"size"
@default = private constant { i16 } { i16 12 }

; NATIVE: %1 = call spir_func i16 @_Z20__spirv_SpecConstantis(i32 0, i16 12)
; NATIVE-NEXT: %alloca = alloca { i8, double }, i16 %1, align 32, addrspace(5)
; NATIVE-NEXT: ret ptr addrspace(5) %alloca
; NATIVE-NOT: llvm.sycl
; SLOT: %load = load i16, ptr %bc, align 2
; FIXED: %alloca = alloca { i8, double }, i16 12, align 32, addrspace(5)
; KEPT: %array = call ptr addrspace(5) @llvm.sycl.alloca
; KEPT: !sycl.specialization-constants = !{}
define ptr addrspace(5) @array(ptr %buffer) {
  %array = call ptr addrspace(5) @llvm.sycl.alloca.p5.p0.p0.p0.sl_i8f64s(ptr @name, ptr @default, ptr %buffer, { i8, double } zeroinitializer, i64 32)
  ret ptr addrspace(5) %array
}

declare ptr addrspace(5) @llvm.sycl.alloca.p5.p0.p0.p0.sl_i8f64s(ptr, ptr, ptr, { i8, double }, i64)
