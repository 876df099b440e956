; Line ends mean nothing to LLVM. The reader takes each line for a statement only while that works.
; RUN: pyopt %s | filecheck %s

; A line that looks complete may go on, and two statements may share a line.
; CHECK-LABEL: @wrapped(
; CHECK-NEXT: %a = alloca i32, align 16
; CHECK-NEXT: call void @wrapped() cold
; CHECK-NEXT: ret void
define void @wrapped() {
  %a = alloca i32
    , align 16
  call void @wrapped()
    cold /* a comment with a } in it */ ret void }
