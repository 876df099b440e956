; A branch to a block that is only `unreachable` is never taken.
; RUN: pyopt -passes=simplifycfg %s | filecheck %s

declare void @may_exit()

; CHECK-LABEL: @never_taken(
; CHECK-NEXT:    ret i32 %x
define i32 @never_taken(i32 %x) {
  %c = icmp eq i32 %x, 0
  br i1 %c, label %never, label %on
never:
  unreachable
on:
  ret i32 %x
}

; CHECK-LABEL: @one_case(
; CHECK-NEXT:    ret i32 1
define i32 @one_case(i32 %x) {
  switch i32 %x, label %never [ i32 3, label %on ]
never:
  unreachable
on:
  ret i32 1
}

; The call may end the program, so this side is a real one.
; CHECK-LABEL: @does_something_first(
; CHECK-NEXT:    br i1 %c, label %fail, label %on
define i32 @does_something_first(i1 %c) {
  br i1 %c, label %fail, label %on
fail:
  call void @may_exit()
  unreachable
on:
  ret i32 1
}
