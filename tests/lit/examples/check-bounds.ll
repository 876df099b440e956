; RUN: pyopt -load-pass-plugin=%examples/check_bounds.py -passes=check-bounds %s | filecheck %s

@table = global [10 x i32] zeroinitializer
@elsewhere = external global [0 x i32]

; CHECK-LABEL: @variable(
; CHECK-NEXT:    %p = getelementptr i32, ptr @table, i64 %i
; CHECK:         %outside = icmp ugt i64 {{%.*}}, 36
; CHECK-NEXT:    br i1 %outside, label %trap, label %trap.end, !prof
; CHECK:       trap:
; CHECK-NEXT:    call void @llvm.trap()
; CHECK-NEXT:    unreachable
; CHECK:       trap.end:
; CHECK-NEXT:    store i32 0, ptr %p
define void @variable(i64 %i) {
  %p = getelementptr inbounds i32, ptr @table, i64 %i
  store i32 0, ptr %p
  ret void
}

; A constant offset is decided at once.
; CHECK-LABEL: @constant(
; CHECK-NOT:     br
; CHECK:         store i8 0, ptr %last
; CHECK-NEXT:    br i1 true, label %trap
define void @constant() {
  %slot = alloca i32
  %last = getelementptr i8, ptr %slot, i64 3
  store i8 0, ptr %last
  store i16 0, ptr %last
  ret void
}

; The size of neither object is known.
; CHECK-LABEL: @unknown(
; CHECK-NOT:     br
; CHECK:         ret void
define void @unknown(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr @elsewhere, i64 %i
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  ret void
}
