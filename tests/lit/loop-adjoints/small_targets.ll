; Where the heap is small, the tape's chunks come straight from `malloc`, and nothing is cached.
; RUN: pyopt -passes='loop-adjoints<func=f>' %s | filecheck %s
target datalayout = "e-p:16:8"

; CHECK-NOT: @pyopt.chunks
; CHECK: define double @f.grad(
; CHECK: call ptr @malloc(i16
define double @f(double %x) {
entry:
  br label %loop
loop:
  %r = phi double [ %x, %entry ], [ %product, %loop ]
  %product = fmul double %r, %x
  %more = fcmp olt double %product, 100.0
  br i1 %more, label %loop, label %done
done:
  ret double %product
}
