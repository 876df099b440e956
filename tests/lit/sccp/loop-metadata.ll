; The edge that is left closes the outer loop, which did not make the promise of the inner one.
; RUN: pyopt -passes=sccp %s | filecheck %s

; CHECK:      inner:
; CHECK-NEXT:   br label %outer{{$}}
define void @folded_latch() {
  br label %outer
outer:
  br label %inner
inner:
  br i1 false, label %inner, label %outer, !llvm.loop !0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
