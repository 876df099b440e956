; RUN: pyopt -load-pass-plugin=%examples/duplicate_blocks.py -passes=duplicate-blocks %s | filecheck %s

declare void @once() noduplicate

; The alloca stays in the entry block, and only the value that is used later gets a phi.
; CHECK-LABEL: @triple(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    %slot = alloca i32
; CHECK:         br i1 %odd, label %body, label %body.copy
; CHECK:       body.copy:
; CHECK-NEXT:    %double.copy = add i32 %x, %x
; CHECK-NEXT:    %y.copy = add i32 %double.copy, %x
; CHECK:       rest:
; CHECK-NEXT:    [[Y:%.*]] = phi i32 [ %y, %body ], [ %y.copy, %body.copy ]
; CHECK-NEXT:    ret i32 [[Y]]
define i32 @triple(i32 %x) {
entry:
  %slot = alloca i32
  %double = add i32 %x, %x
  %y = add i32 %double, %x
  ret i32 %y
}

; CHECK-LABEL: @refused(
; CHECK-NEXT:    call void @once()
; CHECK-NEXT:    ret void
define void @refused() {
  call void @once()
  ret void
}
