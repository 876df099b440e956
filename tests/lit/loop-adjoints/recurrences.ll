; RUN: pyopt -passes='loop-adjoints<func=coupled>' %s | filecheck %s --check-prefix=COUPLED
; RUN: pyopt -passes='loop-adjoints<func=delayed>' %s | filecheck %s --check-prefix=DELAYED

; The stores of two state variables stay apart, or LLVM would pack the recurrence into a vector.
; COUPLED-LABEL:   define {{.*}} @coupled.grad(
; COUPLED-COUNT-2:   store volatile double
; COUPLED-NOT:       volatile
define double @coupled(double %start, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %a = phi double [ %start, %entry ], [ %a.next, %loop ]
  %b = phi double [ 1.0, %entry ], [ %b.next, %loop ]
  %a.next = fmul double %a, %b
  %b.next = fsub double %b, %a
  %i.next = add nuw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret double %a.next
}

; A value that is only handed to the next trip is no recurrence, so this loop can still be vectorized.
; DELAYED-LABEL: define {{.*}} @delayed.grad(
; DELAYED-NOT:     volatile
define void @delayed(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %last = phi double [ 1.0, %entry ], [ %this, %loop ]
  %place = getelementptr double, ptr %x, i64 %i
  %this = load double, ptr %place
  %product = fmul double %this, %last
  store double %product, ptr %place
  %i.next = add nuw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
