; NOTE: pyopt-update-checks wrote the assertions in this file.
; RUN: pyopt -prove -Werror -passes=dce %s | filecheck %s

; The sum is needed only by the quotient, which nothing needs.
; CHECK-LABEL: define i32 @chain(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    ret i32 [[A]]{{$}}
; CHECK-NEXT:  }
define i32 @chain(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %quotient = udiv i32 %sum, %b
  ret i32 %a
}

; The phi and the addition use each other, and nothing else uses either.
; CHECK-LABEL: define void @cycle(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]{{$}}
; CHECK:       {{^}}[[LOOP]]:
; CHECK-NEXT:    br i1 [[C]], label %[[LOOP]], label %[[EXIT:.*]]{{$}}
; CHECK:       {{^}}[[EXIT]]:
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @cycle(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
