; A load that comes to stand for two keeps only the promises that both made.
; RUN: pyopt -passes=early-cse %s | filecheck %s

; CHECK:      %a = load ptr, ptr %p, !align !{{[0-9]+$}}
; CHECK-NEXT: store ptr %a, ptr %a
define ptr @f(ptr %p) {
  %a = load ptr, ptr %p, !nonnull !0, !align !1
  %b = load ptr, ptr %p, !align !1
  store ptr %a, ptr %b
  ret ptr %b
}

!0 = !{}
!1 = !{i64 8}
