; What goes on the tape, and where the code tests for room.
; RUN: pyopt -passes='loop-adjoints<func=counted>' %s | filecheck %s --check-prefix=COUNTED
; RUN: pyopt -passes='loop-adjoints<func=linear>' %s | filecheck %s --check-prefix=LINEAR
; RUN: pyopt -passes='loop-adjoints<func=power>' %s | filecheck %s --check-prefix=POWER

; The trip count is known, so there is one test for room, before the loop, and one for an empty
; chunk, after its reverse. A destructor gives the cached chunks back.
; COUNTED: @llvm.global_dtors = {{.*}} @pyopt.chunk.free_all
; COUNTED-LABEL: define double @counted.grad(
; COUNTED: [[BYTES:%[0-9]+]] = mul i64 {{.*}}, 8
; COUNTED: icmp ult i64 {{.*}}, [[BYTES]]
; COUNTED: {{^}}loop:
; COUNTED-NOT: br
; COUNTED: store double %r,
; COUNTED: br i1 %more, label %loop
; COUNTED: call void @pyopt.tape.release(
; COUNTED-DAG: call ptr @pyopt.tape.grow({{.*}}, i64 [[BYTES]])
; COUNTED-DAG: call ptr @pyopt.tape.step_back(
define double @counted(double %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi double [ 1.0, %entry ], [ %product, %loop ]
  %product = fmul double %r, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret double %product
}

; A linear loop needs no values, so the module gets no tape at all.
; LINEAR-NOT: @pyopt.
; LINEAR: define double @linear.grad(
; LINEAR-NOT: @pyopt.
define double @linear(double %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi double [ 1.0, %entry ], [ %sum, %loop ]
  %half = fmul double %r, 0.5
  %sum = fadd double %half, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret double %sum
}

; A recursive call saves only its callee's value. The reverse half is given %x and %n again.
; POWER-LABEL: define internal {{.*}} @power.forward(
; POWER: icmp ult i64 {{.*}}, 8
; POWER: store double
; POWER-NOT: store
; POWER-LABEL: define internal {{.*}} @power.reverse(double %0, i32 %1, double %2, ptr %3, ptr %4)
; POWER: %less = sub i32 %1, 1
; POWER: call {{.*}} @power.reverse(double %0, i32 %less,
define double @power(double %x, i32 %n) {
entry:
  %is_last = icmp eq i32 %n, 0
  br i1 %is_last, label %done, label %again
again:
  %less = sub i32 %n, 1
  %rest = call double @power(double %x, i32 %less)
  %product = fmul double %rest, %x
  br label %done
done:
  %result = phi double [ 1.0, %entry ], [ %product, %again ]
  ret double %result
}
