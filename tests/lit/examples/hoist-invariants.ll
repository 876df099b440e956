; RUN: pyopt -load-pass-plugin=%examples/hoist_invariants.py -passes=hoist-invariants %s | filecheck %s

@size = global i32 0
@total = global i32 0
declare void @unknown()

; An expression leaves both loops, and the load of a global that the loops do not write goes too.
; CHECK-LABEL: @nest(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    %n = load i32, ptr @size
; CHECK-NEXT:    %square = mul i32 %n, %x
; CHECK:       inner:
; CHECK-NEXT:    %old = load i32, ptr @total
define void @nest(i32 %x, i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %n = load i32, ptr @size
  %square = mul i32 %n, %x
  %old = load i32, ptr @total
  %new = add i32 %old, %square
  store i32 %new, ptr @total
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %end
end:
  ret void
}

; Only the first load is certain to run, and the division may be by zero. What may be speculated
; loses the promises that held under its condition.
; CHECK-LABEL: @conditional(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    %always = load i32, ptr %p
; CHECK-NEXT:    %safe = load i32, ptr %r, align 4{{$}}
; CHECK:       then:
; CHECK-NEXT:    %maybe = load i32, ptr %q
; CHECK-NEXT:    %aligned = load i32, ptr %r, align 8
; CHECK-NEXT:    %wide = load i64, ptr %r, align 4
; CHECK-NEXT:    %ratio = udiv i32 1, %always
define void @conditional(ptr %p, ptr %q, ptr align 4 dereferenceable(4) %r, i1 %c) {
entry:
  br label %loop
loop:
  %always = load i32, ptr %p
  br i1 %c, label %then, label %end
then:
  %maybe = load i32, ptr %q
  %safe = load i32, ptr %r, align 4, !noundef !{}
  %aligned = load i32, ptr %r, align 8
  %wide = load i64, ptr %r, align 4
  %ratio = udiv i32 1, %always
  br label %loop
end:
  ret void
}

; The call may change the global, but cannot reach the slot. It may also end the program, so the
; load through the `noalias` pointer is not certain to run.
; CHECK-LABEL: @calls(
; CHECK:         %local = load i32, ptr %slot
; CHECK:       loop:
; CHECK-NEXT:    call void @unknown()
; CHECK-NEXT:    %global = load i32, ptr @size
; CHECK-NEXT:    %given = load i32, ptr %p
define void @calls(ptr noalias %p) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  br label %loop
loop:
  call void @unknown()
  %local = load i32, ptr %slot
  %global = load i32, ptr @size
  %given = load i32, ptr %p
  br label %loop
}
