; RUN: pyopt -passes=loop-adjoints %s | filecheck %s
; LLVM may sink two requests into one call. It is split again, by the edge that was taken.

declare double @__enzyme_autodiff(...)
declare double @llvm.sin.f64(double)

define double @square(double %x) {
  %r = fmul double %x, %x
  ret double %r
}

define double @sine(double %x) {
  %r = call double @llvm.sin.f64(double %x)
  ret double %r
}

; CHECK-LABEL: define double @either(
; CHECK: phi i32 [ 0, %entry ], [ 1, %other ]
; CHECK: %[[FIRST:.*]] = call double @square.gradient(double %x)
; CHECK: %[[SECOND:.*]] = call double @sine.gradient(double %x)
; CHECK: phi double [ %[[FIRST]], {{.*}} ], [ %[[SECOND]], {{.*}} ]
define double @either(i1 %c, double %x) {
entry:
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %f = phi ptr [ @square, %entry ], [ @sine, %other ]
  %d = call double (...) @__enzyme_autodiff(ptr %f, double %x)
  ret double %d
}
