; A call that becomes an invoke loses the metadata that only a plain call may have.
; RUN: pyopt -passes=inline %s | filecheck %s

declare void @may_throw(ptr)

define internal void @callee(ptr %p) {
  call void @may_throw(ptr %p), !tbaa !0, !noalias.addrspace !2
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK: invoke void @may_throw(ptr %p)
; CHECK-NEXT: unwind label %pad{{$}}
define void @caller(ptr %p) personality ptr @may_throw {
  invoke void @callee(ptr %p) to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad i8 cleanup
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !{!"root"}}
!2 = !{i32 1, i32 2}
