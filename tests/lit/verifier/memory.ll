; Allocas, atomic accesses, and the types that memory can hold.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A struct that mixes scalable and fixed members has no layout.
define void @f() {
  ; expected-error @+1 {{'alloca' needs a type with a size, not}}
  %slot = alloca { i32, <vscale x 1 x i32> }
  ret void
}

; -----
; Nor has a target type that LLVM knows nothing about.
define void @f(ptr %p) {
  ; expected-error @+1 {{'load' needs a type with a size, not 'target("mine")'}}
  %v = load target("mine"), ptr %p
  ret void
}

; -----
; A tile lives in registers.
define void @f() {
  ; expected-error @+1 {{'x86_amx' cannot be allocated}}
  %slot = alloca x86_amx
  ret void
}

; -----
; The stack of an AMD GPU is an address space of its own.
target triple = "amdgcn-amd-amdhsa"
define void @f() {
  ; expected-error @+1 {{on AMDGPU, an alloca must be in address space 5}}
  %slot = alloca i32, addrspace(1)
  ret void
}

; -----
; The offset of the second member is not a constant.
define void @f(ptr %p) {
  ; expected-error @+1 {{'getelementptr' cannot index a struct that holds a scalable vector}}
  %q = getelementptr { <vscale x 1 x i32>, <vscale x 1 x i32> }, ptr %p, i32 0, i32 1
  ret void
}

; -----
; Whether an access can be atomic depends on its alignment.
define void @f(ptr %p) {
  ; expected-error @+1 {{an atomic 'load' must state its alignment}}
  %v = load atomic i32, ptr %p monotonic
  ret void
}

; -----
; An aggregate is not accessed at once.
define void @f(ptr %p) {
  ; expected-error @+1 {{this 'store' cannot access}}
  store atomic { i32 } zeroinitializer, ptr %p monotonic, align 4
  ret void
}

; -----
; Processors access whole bytes, in powers of two.
define void @f(ptr %p) {
  ; expected-error @+1 {{the bytes of an atomic access must be a power of two, not 24 bits}}
  %v = load atomic i24, ptr %p monotonic, align 4
  ret void
}

; -----
; `cmpxchg` compares bits.
define void @f(ptr %p) {
  ; expected-error @+1 {{'cmpxchg' needs an integer or a pointer, not 'float'}}
  %v = cmpxchg ptr %p, float 0.0, float 1.0 monotonic monotonic
  ret void
}

; -----
; It reads the latest value, which needs an order.
define void @f(ptr %p) {
  ; expected-error @+1 {{'cmpxchg' cannot be unordered}}
  %v = cmpxchg ptr %p, i32 0, i32 1 unordered monotonic
  ret void
}

; -----
; A failed exchange stores nothing.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'cmpxchg' that fails cannot release}}
  %v = cmpxchg ptr %p, i32 0, i32 1 seq_cst release
  ret void
}

; -----
; `atomicrmw` needs an order too.
define void @f(ptr %p) {
  ; expected-error @+1 {{'atomicrmw' cannot be unordered}}
  %v = atomicrmw add ptr %p, i32 1 unordered
  ret void
}

; -----
; `ptrtoaddr` neither extends nor truncates.
define void @f(ptr %p) {
  ; expected-error @+1 {{'ptrtoaddr' must give an integer as wide as an address, which is i64}}
  %a = ptrtoaddr ptr %p to i32
  ret void
}
