; RUN: pyopt -passes='mem2reg<no-warn>' %s | filecheck %s
; Each function has only slots with one store, and each but the first has a load that misses it.

; CHECK-LABEL: @copied(
; CHECK-NEXT:  br label %next
; CHECK:       ret i32 %x
define i32 @copied(i32 %x) {
  %second = alloca i32
  %first = alloca i32
  store i32 %x, ptr %first
  %a = load i32, ptr %first
  store i32 %a, ptr %second
  br label %next
next:
  %b = load i32, ptr %second
  ret i32 %b
}

; CHECK-LABEL: @read_first(
; CHECK:       ret i32 %s.uninit
define i32 @read_first(i32 %x) {
  %s = alloca i32
  %a = load i32, ptr %s
  store i32 %x, ptr %s
  ret i32 %a
}

; CHECK-LABEL: @stored_on_one_path(
; CHECK:       phi i32 [ %s.uninit, %0 ], [ %x, %then ]
define i32 @stored_on_one_path(i32 %x, i1 %c) {
  %s = alloca i32
  br i1 %c, label %then, label %join
then:
  store i32 %x, ptr %s
  br label %join
join:
  %a = load i32, ptr %s
  ret i32 %a
}

; CHECK-LABEL: @unreachable_load(
; CHECK:       ret i32 poison
define i32 @unreachable_load(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  ret i32 0
dead:
  %a = load i32, ptr %s
  ret i32 %a
}

; CHECK-LABEL: @stored_undef(
; CHECK:       ret i32 %s.uninit
define i32 @stored_undef() {
  %s = alloca i32
  store i32 undef, ptr %s
  %a = load i32, ptr %s
  ret i32 %a
}
