; An undef in a metadata node that is written inline is found once for each place that has it.
; RUN: pyopt -passes=lint-undef -disable-output %s 2>&1 | grep warning: | filecheck %s

define void @f() {
  call void @f(), !note !{i8 undef}
  call void @f(), !note !{i8 undef}
  ret void
}

; CHECK:      inline-metadata.ll:5:30: warning:
; CHECK-NEXT: inline-metadata.ll:6:30: warning:
; CHECK-NOT:  warning
