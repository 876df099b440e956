; A pointer rule of the data layout may name its address space. Names are printed as numbers.
; RUN: pyopt -split-input-file -verify-diagnostics %s | filecheck %s

target datalayout = "p1(shared):32:32-p7(far):64:64-A5"

; CHECK: @near = addrspace(1) global ptr addrspace(7) null
@near = addrspace("shared") global ptr addrspace("far") null

; Two lines that differ only in the name must not be read as the same type.
; CHECK-LABEL: @f(
; CHECK-NEXT: load ptr addrspace(1), ptr %p
; CHECK-NEXT: load ptr addrspace(7), ptr %p
; CHECK-NEXT: alloca i8, addrspace(5)
define void @f(ptr %p) {
  %a = load ptr addrspace("shared"), ptr %p
  %b = load ptr addrspace("far"), ptr %p
  %c = alloca i8, addrspace("A")
  ret void
}

; -----
; expected-error @+1 {{the data layout names no address space "far"}}
@g = addrspace("far") global i8 0

; -----
; expected-error @+1 {{the name 'x' belongs to another address space}}
target datalayout = "p1(x):32:32-p2(x):32:32"
