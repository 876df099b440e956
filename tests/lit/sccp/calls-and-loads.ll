; Intrinsics and loads from constant globals are folded. Other calls and loads vary.
; RUN: pyopt -passes=sccp %s | filecheck %s

@squares = constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
@variable = global i32 1
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @unknown(i32)

; CHECK-LABEL: @folded(
; CHECK-NEXT:    ret i32 9
define i32 @folded() {
  %index = call i32 @llvm.umin.i32(i32 7, i32 3)
  %entry = getelementptr i32, ptr @squares, i32 %index
  %square = load i32, ptr %entry
  ret i32 %square
}

; CHECK-LABEL: @varying(
; CHECK-NEXT:    %a = load i32, ptr @variable
; CHECK-NEXT:    %b = call i32 @unknown(i32 2)
define i32 @varying() {
  %two = add i32 1, 1
  %a = load i32, ptr @variable
  %b = call i32 @unknown(i32 %two)
  %r = add i32 %a, %b
  ret i32 %r
}
