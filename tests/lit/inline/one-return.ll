; What follows a call takes the place of the callee's only `ret`, so no block is added for it.
; RUN: pyopt -passes=inline %s | filecheck %s

declare void @work()

define internal i32 @checked(i1 %c) {
entry:
  br i1 %c, label %slow, label %done
slow:
  call void @work()
  br label %done
done:
  %r = phi i32 [ 1, %slow ], [ 0, %entry ]
  ret i32 %r
}

; The first call inlined gets a copy of the body, and the last the body itself. The alloca stays in
; the entry block, and the phi of the next block follows the branch to it.
; CHECK-NOT:   @checked
; CHECK-LABEL: define i32 @twice(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    %late = alloca i32
; CHECK-NEXT:    br i1 %c
; CHECK:         [[A:%.+]] = phi i32 [ 1, %{{.+}} ], [ 0, %entry ]
; CHECK-NEXT:    br i1 %d
; CHECK:       done.i:
; CHECK-NEXT:    [[B:%.+]] = phi i32
; CHECK-NEXT:    %sum = add i32 [[A]], [[B]]
; CHECK-NEXT:    br label %next
; CHECK:         phi i32 [ %sum, %done.i ]
define i32 @twice(i1 %c, i1 %d) {
entry:
  %a = call i32 @checked(i1 %c)
  %b = call i32 @checked(i1 %d)
  %late = alloca i32
  %sum = add i32 %a, %b
  br label %next
next:
  %p = phi i32 [ %sum, %entry ]
  ret i32 %p
}
