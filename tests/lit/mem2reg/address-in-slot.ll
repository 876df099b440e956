; A slot whose address is only kept in another slot is promoted after that one.
; RUN: pyopt -passes='mem2reg<no-warn>' %s | filecheck %s

; The pointer is set on one path only. On the other it may be taken for the same address.
; CHECK-LABEL: @set_on_one_path(
; CHECK-NOT: alloca
; CHECK: ret i64 %n
define i64 @set_on_one_path(i64 %n, i1 %c) {
entry:
  %cell = alloca i64
  %ref = alloca ptr
  br i1 %c, label %join, label %assign
assign:
  store ptr %cell, ptr %ref
  br label %join
join:
  %p = load ptr, ptr %ref
  store i64 %n, ptr %p
  %r = load i64, ptr %cell
  ret i64 %r
}

; An alloca that does not dominate the join cannot stand for the unset pointer.
; CHECK-LABEL: @made_on_one_path(
; CHECK: phi ptr [ %ref.uninit, %entry ], [ %cell, %assign ]
define ptr @made_on_one_path(i1 %c) {
entry:
  %ref = alloca ptr
  br i1 %c, label %join, label %assign
assign:
  %cell = alloca i64
  store ptr %cell, ptr %ref
  br label %join
join:
  %p = load ptr, ptr %ref
  ret ptr %p
}
