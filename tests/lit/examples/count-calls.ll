; RUN: pyopt -load-pass-plugin=%examples/count_calls.py -passes=count-calls %s | filecheck %s

; CHECK: @llvm.global_dtors = appending global {{.*}} ptr @print_counts

; It now writes memory, so it may no longer promise not to.
; CHECK-LABEL: define i32 @pure(i32 %x) nounwind {
; CHECK-NEXT:    atomicrmw add ptr @count.pure, i64 1 monotonic
define i32 @pure(i32 %x) nounwind memory(none) {
  ret i32 %x
}

; CHECK-LABEL: @naked(
; CHECK-NEXT:    unreachable
define void @naked() naked {
  unreachable
}

; CHECK-LABEL: define internal void @print_counts(
; CHECK:         [[N:%.*]] = load i64, ptr @count.pure
; CHECK-NEXT:    @dprintf(i32 2, ptr @.str, ptr {{.*}}, i64 [[N]])
; CHECK-NEXT:    ret void
