; Branches on constants are folded, and the blocks that this cuts off are erased.
; RUN: pyopt -passes=sccp %s | filecheck %s

declare void @work()

; The flag is only set on a path that needs it to be set already, so it never is.
; CHECK-LABEL: @flag_in_loop(
; CHECK-NOT:     phi
; CHECK-NOT:     @work
; CHECK:         ret i1 false
define i1 @flag_in_loop(i1 %again) {
entry:
  br label %loop
loop:
  %flag = phi i1 [ false, %entry ], [ %next, %latch ]
  br i1 %flag, label %set, label %latch
set:
  call void @work()
  br label %latch
latch:
  %next = phi i1 [ true, %set ], [ %flag, %loop ]
  br i1 %again, label %loop, label %exit
exit:
  ret i1 %next
}

; The condition is constant on the first trip only, so both edges stay.
; CHECK-LABEL: @decided_at_first(
; CHECK:         br i1 %done, label %exit, label %loop
define void @decided_at_first() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 9
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @computed_goto(
; CHECK-NEXT:    br label %second
; CHECK-NOT:     ret i32 1
; CHECK:         ret i32 2
define i32 @computed_goto() {
  indirectbr ptr blockaddress(@computed_goto, %second), [label %first, label %second]
first:
  ret i32 1
second:
  ret i32 2
}

; A branch on undef keeps all its edges.
; CHECK-LABEL: @on_undef(
; CHECK-NEXT:    br i1 undef
define i32 @on_undef() {
  br i1 undef, label %first, label %second
first:
  ret i32 1
second:
  ret i32 2
}
