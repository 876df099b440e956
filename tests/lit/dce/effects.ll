; NOTE: pyopt-update-checks wrote the assertions in this file.
; An unused instruction is erased only if it has no effect.
; RUN: pyopt -prove -passes=dce %s | filecheck %s

declare i32 @harmless() nounwind willreturn memory(read)
declare i32 @may_spin() nounwind memory(none)
declare i32 @may_throw() willreturn memory(none)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.assume(i1)

; A lifetime marker does not keep its alloca alive, and assuming `true` says nothing.
; CHECK-LABEL: define void @erased(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @erased(ptr %p) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %slot)
  %a = load i32, ptr %p
  %b = call i32 @harmless()
  call void @llvm.assume(i1 true)
  ret void
}

; Each of these orders memory, may not return, may unwind, or tells the optimizer something.
; CHECK-LABEL: define void @kept(
; CHECK-SAME: ptr [[P:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load volatile i32, ptr [[P]]{{$}}
; CHECK-NEXT:    [[B:%.*]] = load atomic i32, ptr [[P]] monotonic, align 4{{$}}
; CHECK-NEXT:    [[D:%.*]] = call i32 @may_spin(){{$}}
; CHECK-NEXT:    [[E:%.*]] = call i32 @may_throw(){{$}}
; CHECK-NEXT:    [[F:%.*]] = call i32 @harmless() [ "deopt"() ]{{$}}
; CHECK-NEXT:    call void @llvm.assume(i1 [[C]]){{$}}
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @kept(ptr %p, i1 %c) {
  %a = load volatile i32, ptr %p
  %b = load atomic i32, ptr %p monotonic, align 4
  %d = call i32 @may_spin()
  %e = call i32 @may_throw()
  %f = call i32 @harmless() [ "deopt"() ]
  call void @llvm.assume(i1 %c)
  ret void
}
