; NOTE: pyopt-update-checks wrote the assertions in this file.
; A load from a constant global is folded by byte offset.
; RUN: pyopt -prove -Werror -passes=instsimplify %s | filecheck %s

@table = constant [2 x i32] [i32 5, i32 7]
@replaceable = weak constant i32 1
@mutable = global i32 1

; CHECK-LABEL: define i32 @folded() {
; CHECK-NEXT:    ret i32 7{{$}}
; CHECK-NEXT:  }
define i32 @folded() {
  %p = getelementptr i8, ptr @table, i64 4
  %r = load i32, ptr %p
  ret i32 %r
}

; A volatile load must happen, the linker may replace a weak global, and @mutable may be written.
; CHECK-LABEL: define i32 @kept() {
; CHECK-NEXT:    [[A:%.*]] = load volatile i32, ptr @table{{$}}
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr @replaceable{{$}}
; CHECK-NEXT:    [[C:%.*]] = load i32, ptr @mutable{{$}}
; CHECK-NEXT:    [[R:%.*]] = add i32 [[B]], [[C]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @kept() {
  %a = load volatile i32, ptr @table
  %b = load i32, ptr @replaceable
  %c = load i32, ptr @mutable
  %r = add i32 %b, %c
  ret i32 %r
}
