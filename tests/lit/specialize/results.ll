; RUN: pyopt -passes='specialize<max-clones=0;max-targets=0>' %s | filecheck %s

declare void @first()
declare void @second()
declare i1 @llvm.is.constant.i32(i32)

define i1 @always_true() {
  ret i1 true
}

; CHECK-LABEL: define void @known(
; CHECK:         call void @first()
define void @known() {
  %c = call i1 @always_true()
  %f = select i1 %c, ptr @first, ptr @second
  call void %f()
  ret void
}

define i1 @save(ptr %buffer) returns_twice {
  call void asm sideeffect "", "r"(ptr %buffer)
  ret i1 true
}

; The second return does not go through the `ret`.
; CHECK-LABEL: define void @twice(
; CHECK:         call void %f()
define void @twice(ptr %buffer) {
  %c = call i1 @save(ptr %buffer)
  %f = select i1 %c, ptr @first, ptr @second
  call void %f()
  ret void
}

define i1 @is_constant(i32 %x) noinline {
  %c = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %c
}

; Without a clone, the call gives false.
; CHECK-LABEL: define i1 @asks(
; CHECK:         call void %f()
define i1 @asks() {
  %c = call i1 @is_constant(i32 1)
  %f = select i1 %c, ptr @first, ptr @second
  call void %f()
  ret i1 %c
}
